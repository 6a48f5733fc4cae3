"""Ending things: however a caller leaves, its query leaves the database too."""

import json
import signal
import socket
import subprocess

import pytest

from support import HOST, WAIT_TIMEOUT, free_port, is_listening, rows_of, tool, wait_until
from support.wire import ECHO, EventStream, Wire, open_sse, post_bytes, rpc, samples_of

pytestmark = pytest.mark.builds("asan", "tsan")

FOREVER = {"seconds": 3600}


class Sleeper:
    """A tool that sleeps in PostgreSQL."""

    def __init__(self, database):
        self.database = database
        parameters = [{"name": "seconds", "type": "float"}]
        statement = "SELECT 1 AS woke FROM pg_sleep($1)"
        self.config = [database.source(), tool("sleep", "postgres-sql", statement=statement, parameters=parameters)]

    def await_sleeping(self, count):
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
        wait_until(lambda: self.database.sql(query) == str(count), f"{count} sleeping queries")


@pytest.fixture
def sleeper(postgres):
    return Sleeper(postgres)


def cancellation(message):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": message["id"]}}


@pytest.mark.parametrize(
    ("path", "body"),
    [("/mcp", rpc("tools/call", name="sleep", arguments=FOREVER)), ("/api/tool/sleep/invoke", FOREVER)],
)
def test_hanging_up_ends_the_query(toolbox, sleeper, path, body):
    server = toolbox.serve(sleeper.config, "--enable-api")
    with Wire(server, post_bytes(body).replace(b"/mcp", path.encode())) as wire:
        sleeper.await_sleeping(1)
        wire.socket.sendall(post_bytes(rpc("ping")))
    sleeper.await_sleeping(0)
    assert server.client().rows("sleep", {"seconds": 0}) == [{"woke": 1}]


def test_a_cancellation_over_http_ends_only_the_call_of_its_own_session(toolbox, sleeper):
    server = toolbox.serve(sleeper.config)

    def in_new_session(version):
        client = server.client(version=version)
        hello = client.message("initialize", {"protocolVersion": version})
        client.headers["Mcp-Session-Id"] = client.post(hello).headers["Mcp-Session-Id"]
        return client

    named = [in_new_session(version) for version in ("2025-03-26", "2025-06-18", "2025-11-25")]
    nameless = server.client(version="2025-11-25")
    call = nameless.call_message("sleep", FOREVER)
    pending = {client: client.send(call) for client in [*named, nameless]}
    sleeper.await_sleeping(4)
    for stranger in nameless, in_new_session("2025-11-25"):
        assert stranger.post(cancellation(call)).status == 202
    for ended, client in enumerate(named, 1):
        assert client.post(cancellation(call)).status == 202
        assert client.finish(pending[client]).status == 202
        sleeper.await_sleeping(4 - ended)
    pending[nameless].close()


def test_hanging_up_behind_more_requests_than_are_read_ends_the_query(toolbox, sleeper):
    with Wire(toolbox.serve(sleeper.config), post_bytes(rpc("tools/call", name="sleep", arguments=FOREVER))) as wire:
        sleeper.await_sleeping(1)
        wire.socket.sendall(post_bytes(b" " * 70_000))
    sleeper.await_sleeping(0)


def test_hanging_up_frees_a_sqlite_connection_and_ends_a_wait(toolbox, sqlite):
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT count(*) FROM c"
    tools = [ECHO, tool("spin", "sqlite-sql", statement=endless), tool("pause", "wait", None, timeout="1h")]
    server = toolbox.serve([sqlite.source(maxConnections=1), *tools])
    client = server.client()
    pending = [client.send(client.call_message(name, {"duration": "1h"})) for name in ("pause", "spin")]
    wait_until(lambda: samples_of(server)['toolbox_pool_busy_connections{source="db"}'], "the query to start")
    for connection in pending:
        connection.close()
    assert client.rows("echo", {"word": "a"}) == [{"word": "a"}]
    assert client.rows("pause", {"duration": "1ms"}) == ["Wait for 1ms completed successfully."]
    cancelled = {f'toolbox_calls_total{{tool="{name}",outcome="cancelled"}}' for name in ("pause", "spin")}
    wait_until(lambda: samples_of(server).keys() >= cancelled, "both calls to end")


def test_a_cancellation_reaches_only_its_own_sse_session(toolbox, sleeper):
    server = toolbox.serve(sleeper.config)
    (stream, client), (_other_stream, other) = open_sse(server), open_sse(server)
    call = client.call_message("sleep", FOREVER)
    pending = client.send(call)
    sleeper.await_sleeping(1)
    assert other.post(cancellation(call)).status == server.fetch("POST", "/mcp", cancellation(call)).status == 202
    assert other.rows("sleep", {"seconds": 0.2}) == [{"woke": 1}]
    sleeper.await_sleeping(1)
    assert client.post(cancellation(call)).status == 202
    sleeper.await_sleeping(0)
    assert client.finish(pending).status == 202
    assert client.request("ping") == stream.receive()["result"] == {}


def test_closing_an_sse_stream_ends_its_queries_and_its_session(toolbox, sleeper):
    stream, client = open_sse(toolbox.serve(sleeper.config))
    pending = client.send(client.call_message("sleep", FOREVER))
    sleeper.await_sleeping(1)
    stream.close()
    sleeper.await_sleeping(0)
    assert client.finish(pending).status == 202
    assert client.post(client.message("ping")).status == 400


def test_stdio_answers_beside_a_slow_call_and_cancels_it(toolbox, sleeper):
    server = toolbox.stdio(sleeper.config)
    client = server.client(version="2025-11-25")
    call = client.call_message("sleep", FOREVER)
    client.send(call)
    sleeper.await_sleeping(1)
    assert client.request("ping") == {}
    client.send(cancellation(call))
    sleeper.await_sleeping(0)
    assert server.stop() == 0
    assert client.receive() is None


@pytest.mark.parametrize("kind", ["pipe", "socket"])
def test_a_closed_stdout_ends_the_query_and_the_process(toolbox, sleeper, kind):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        stdout = theirs if kind == "socket" else subprocess.PIPE
        server = toolbox.spawn("--stdio", config=sleeper.config, stdin=subprocess.PIPE, stdout=stdout)
        server.process.stdin.write(json.dumps(rpc("tools/call", name="sleep", arguments=FOREVER)).encode() + b"\n")
        server.process.stdin.flush()
        sleeper.await_sleeping(1)
        (server.process.stdout or ours).close()
        assert server.process.wait(WAIT_TIMEOUT) == 0
    sleeper.await_sleeping(0)


def test_pending_calls_answer_at_the_end_of_input(toolbox, sleeper):
    server = toolbox.stdio(sleeper.config)
    client = server.client()
    client.send(client.call_message("sleep", {"seconds": 0.3}))
    assert server.stop() == 0
    assert rows_of(client.receive()["result"]) == [{"woke": 1}]


def test_a_file_of_calls_is_answered_in_full(toolbox, sqlite, tmp_path):
    calls = [rpc("tools/call", n, name="echo", arguments={"word": str(n)}) for n in range(3000)]
    (tmp_path / "in").write_text("".join(f"{json.dumps(call)}\n" for call in calls) + json.dumps(rpc("ping", -1)))
    with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
        assert toolbox.run("--stdio", config=[sqlite.source(), ECHO], stdin=stdin, stdout=stdout).returncode == 0
    replies = map(json.loads, (tmp_path / "out").read_text().splitlines())
    assert {r["id"]: rows_of(r["result"]) for r in replies} == {n: [{"word": str(n)}] for n in range(3000)}


def test_sigterm_lets_calls_finish_and_ends_streams(toolbox, sleeper):
    server = toolbox.serve(sleeper.config)
    client, (stream, _) = server.client(), open_sse(server)
    subscription = client.message("subscriptions/listen", {"notifications": {"toolsListChanged": True}})
    listener = EventStream(client.send(subscription))
    with Wire(server, post_bytes(rpc("ping"))) as idle:
        assert idle.response().status == 200
        pending = client.send(client.call_message("sleep", {"seconds": 2}))
        server.process.terminate()
        assert idle.is_closed() and not is_listening(server.port)
    response = client.finish(pending)
    assert (rows_of(response.json["result"]), response.headers["Connection"]) == ([{"woke": 1}], "close")
    assert stream.receive() is None
    assert list(iter(listener.receive, None))[-1]["id"] == subscription["id"]
    assert server.process.wait(WAIT_TIMEOUT) == 0 and "cancelling" not in server.log


def test_sigterm_waits_a_while_for_a_new_connections_request(toolbox):
    server = toolbox.serve("")
    with Wire(server) as late, Wire(server) as silent:
        server.process.terminate()
        wait_until(lambda: not is_listening(server.port), "the port to close")
        late.socket.sendall(post_bytes(rpc("ping")))
        assert late.response().status == 200 and late.is_closed()
        late.close()
        assert silent.is_closed()
    assert server.process.wait(WAIT_TIMEOUT) == 0 and "cancelling" not in server.log


def test_sigterm_cancels_what_outlasts_the_drain(toolbox, sleeper):
    servers = [toolbox.serve(sleeper.config), toolbox.stdio(sleeper.config)]
    clients = [server.client() for server in servers]
    _pending = [client.send(client.call_message("sleep", FOREVER)) for client in clients]
    sleeper.await_sleeping(2)
    for server in servers:
        server.process.terminate()
    assert [server.process.wait(WAIT_TIMEOUT) for server in servers] == [0, 0]
    sleeper.await_sleeping(0)


def test_sighup_ends_nothing_and_a_second_interrupt_cuts_the_drain_short(toolbox, sleeper):
    server = toolbox.serve(sleeper.config)
    client = server.client()
    _pending = client.send(client.call_message("sleep", FOREVER))
    sleeper.await_sleeping(1)
    server.process.send_signal(signal.SIGHUP)
    assert client.rows("sleep", {"seconds": 0}) == [{"woke": 1}]
    server.process.send_signal(signal.SIGINT)
    server.wait_for_log("Shutting down")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(9) == 0
    sleeper.await_sleeping(0)


def test_sigterm_ends_a_start_that_waits_for_a_silent_source(toolbox, postgres):
    with socket.create_server((HOST, 0)) as silent:
        silent.settimeout(WAIT_TIMEOUT)
        server = toolbox.spawn("--port", free_port(), config=[postgres.source(port=silent.getsockname()[1])])
        with silent.accept()[0]:
            server.process.send_signal(signal.SIGHUP)
            assert server.stop() == 0
