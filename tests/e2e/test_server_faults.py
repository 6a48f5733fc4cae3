"""The server under hostile clients and a machine that runs short."""

import json
import resource
import select
import socket
import time
from contextlib import ExitStack

import pytest

from support import HOST, WAIT_TIMEOUT, rows_of, tool, wait_until
from support.wire import ECHO, KILOBYTES, Wire, descriptors_of, kilobyte_rows, memory_of, post_bytes, rpc
from support.worst_inputs import TAKE, WORST_ARGUMENTS, WORST_FILES, take_message

MIB = 1 << 20
PING = post_bytes(rpc("ping"))


@pytest.fixture
def config(sqlite):
    return [sqlite.source(maxConnections=1), ECHO, KILOBYTES]


@pytest.fixture
def stack():
    """Closes the test's many sockets."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as sockets:
        yield sockets


def limited(kind, soft, hard=None):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (soft, hard or soft))}


CAPPED = limited(resource.RLIMIT_DATA, 256 * MIB)


def assert_serves(server):
    assert server.client().rows("echo", {"word": "a"}) == [{"word": "a"}]


@pytest.mark.builds("release")
def test_ten_thousand_idle_connections_cost_under_a_kilobyte_each(toolbox, config, stack):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    server = toolbox.serve(config, "--log-level=warn", **limited(resource.RLIMIT_NOFILE, 1024, most))
    assert_serves(server)
    before = memory_of(server)
    for _ in range(10_000):
        connection = stack.enter_context(socket.create_connection((HOST, server.port), WAIT_TIMEOUT))
        connection.sendall(PING)
        assert connection.recv(1000).startswith(b"HTTP/1.1 200")
    assert descriptors_of(server) > 10_000 and memory_of(server) - before < 10_000 * 1024
    assert_serves(server)


def test_a_request_that_drips_is_closed_at_thirty_seconds(toolbox, config):
    server, started = toolbox.serve(config), time.monotonic()
    with Wire(server, b"POST /mcp HTTP/1.1\r\nDrip: ") as wire, Wire(server) as idle:
        while not select.select([wire.socket], [], [], 0.7)[0]:
            assert time.monotonic() - started < WAIT_TIMEOUT
            wire.socket.sendall(b"x")
        assert time.monotonic() - started >= 30
        assert wire.response().status == 408
        idle.socket.sendall(PING)
        assert idle.response().status == 200


@pytest.mark.builds("asan", "release")
def test_clients_that_stop_reading_hold_no_worker_and_no_memory(toolbox, config, stack, build):
    server = toolbox.serve(config)
    call = post_bytes(rpc("tools/call", name="kilobytes", arguments={"count": 8000}))
    stalled = [stack.enter_context(Wire(server, call * 20)) for _ in range(4)]
    for wire in stalled:
        assert wire.socket.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert_serves(server)
    assert server.log.count("=> HTTP 200") == len(stalled) + 1
    assert build != "release" or memory_of(server) < 16 * MIB
    assert rows_of(stalled[0].response().json["result"]) == kilobyte_rows(8000)


@pytest.mark.builds("release")
def test_a_stdio_client_that_stops_reading_stops_being_read(toolbox, config):
    server = toolbox.stdio(config)
    line, stdin, sent = json.dumps(rpc("tools/list")).encode() + b"\n", server.process.stdin.raw, 0
    while select.select([], [stdin], [], 1)[1]:
        stdin.write(line)
        sent += 1
        assert sent < 20_000
    assert memory_of(server) < 32 * MIB
    client = server.client()
    assert all("tools" in client.receive()["result"] for _ in range(sent))


@pytest.mark.builds("release")
@pytest.mark.parametrize("route", ["mcp", "api", "stdio"])
def test_the_worst_large_inputs_are_answered_within_256_megabytes(toolbox, config, route):
    start = toolbox.stdio if route == "stdio" else toolbox.serve
    server = start([*config, TAKE], "--enable-api", **CAPPED)
    client = server.client()
    for name, arguments in WORST_ARGUMENTS.items():
        message = take_message(arguments())
        assert len(message) <= 10 * MIB, name
        if route == "stdio":
            client.send(message)
            reply = client.receive()
        else:
            path, body = ("/mcp", message) if route == "mcp" else ("/api/tool/take/invoke", arguments())
            reply = client.fetch("POST", path, body, {"Content-Type": "application/json"}).json
        assert reply.keys() & {"result", "error"}, name
    assert memory_of(server, "VmHWM") < 256 * MIB
    assert client.rows("echo", {"word": "a"}) == [{"word": "a"}]


@pytest.mark.builds("release")
def test_the_worst_large_configurations_are_refused_within_256_megabytes(toolbox):
    for name, text in WORST_FILES.items():
        (toolbox.dir / "tools.yaml").write_text(text())
        done = toolbox.run("--stdio", **CAPPED)
        assert done.returncode == 1 and "tools.yaml:" in done.stderr and len(done.stderr) < 100_000, name


@pytest.mark.builds("release")
def test_many_large_requests_at_once_are_refused_before_memory_runs_out(toolbox, config, stack):
    server, request = toolbox.serve(config, **CAPPED), post_bytes(json.dumps(rpc("ping")).encode().ljust(10 * MIB))
    unfinished = [stack.enter_context(Wire(server, request[:-1])) for _ in range(30)]
    assert_serves(server)
    statuses = set()
    for wire in unfinished:
        wire.socket.sendall(request[-1:])
        statuses.add(wire.response().status)
    assert statuses == {200, 503}
    assert stack.enter_context(Wire(server, request)).response().status == 200


@pytest.mark.builds("asan", "tsan")
def test_slow_queries_stall_nothing_else_and_a_full_queue_says_so(toolbox, config, postgres, stack):
    sleep = tool("sleep", "postgres-sql", "pg", statement="SELECT pg_sleep(3600)")
    server = toolbox.serve([*config, postgres.source("pg", maxConnections=2), sleep], "--log-level=warn")
    call = post_bytes(rpc("tools/call", name="sleep"))
    sleeping = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    for _ in range(200):
        stack.enter_context(Wire(server, call))
    wait_until(lambda: postgres.sql(sleeping) == "2", "both connections to be busy")
    assert server.client(version="2025-11-25").request("ping") == {}
    assert_serves(server)
    poller = select.poll()
    wires = {wire.socket.fileno(): wire for wire in (stack.enter_context(Wire(server, call)) for _ in range(827))}
    for descriptor in wires:
        poller.register(descriptor, select.POLLIN)
    [(refused, _)] = poller.poll(WAIT_TIMEOUT * 1000)
    result = wires[refused].response().json["result"]
    assert result["isError"] and "busy" in result["content"][0]["text"]
    assert_serves(server)
    stack.close()
    wait_until(lambda: postgres.sql(sleeping) == "0", "the queries to end")


@pytest.mark.builds("asan", "release")
def test_running_out_of_descriptors_gives_errors_and_passes(toolbox, config, stack):
    server = toolbox.serve(config, **limited(resource.RLIMIT_NOFILE, 64))
    big_call = post_bytes(rpc("tools/call", name="kilobytes", arguments={"count": 2000}))
    first = stack.enter_context(Wire(server, big_call))
    assert rows_of(first.response().json["result"]) == kilobyte_rows(2000)
    crowd = [stack.enter_context(Wire(server)) for _ in range(100)]
    refusal = crowd[-1].response()
    assert (refusal.status, refusal.json["error"]) == (503, "the server is out of file descriptors")
    first.socket.sendall(big_call + PING)
    assert "Too many open files" in first.response().json["result"]["content"][0]["text"]
    assert first.response().json["result"] == {}
    stack.close()
    wait_until(lambda: descriptors_of(server) < 32, "the connections to close")
    assert server.client().rows("kilobytes", {"count": 2000}) == kilobyte_rows(2000)
    assert server.log.count("unable to accept") == 1


def test_a_full_disk_under_the_spill_file_gives_an_error_and_passes(toolbox, config):
    """A cap on the size of files makes writes fail midway as a full disk does, and needs no privilege."""
    server = toolbox.serve(config, **limited(resource.RLIMIT_FSIZE, 3 * MIB, resource.RLIM_INFINITY))
    client = server.client()
    assert "temporary file" in client.tool_error("kilobytes", {"count": 5000})
    assert_serves(server)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert client.rows("kilobytes", {"count": 5000}) == kilobyte_rows(5000)
