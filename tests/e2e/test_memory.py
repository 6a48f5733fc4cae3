"""Requests and replies within the limits get an answer or a refusal in 512 MB, and the memory comes back."""

import json
import resource
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from support import HOST, WAIT_TIMEOUT, rows_of, tool, wait_until
from support.bigquery import page
from support.stores import array_of, params
from support.wire import ECHO, KILOBYTES, Wire, kilobyte_rows, memory_of, open_sse, post_bytes, rpc

pytestmark = pytest.mark.builds("release")

MIB = 1 << 20
SMALL_RESULTS = {"maxResultBytes": 10_000}
CUT_AT_ONCE = [{"_truncated": {"rows": 0, "limit": "maxResultBytes"}}]
CAPS = [
    pytest.param(resource.RLIMIT_AS, id="address space"),
    pytest.param(resource.RLIMIT_DATA, id="data", marks=pytest.mark.slow),
    pytest.param(None, id="resident", marks=pytest.mark.slow),
]


def capped(kind, size=512 * MIB):
    return {} if kind is None else {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@pytest.fixture
def stack():
    """Closes the test's many sockets."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as sockets:
        yield sockets


def call_bytes(name, **arguments):
    return json.dumps(rpc("tools/call", name=name, arguments=arguments), separators=(",", ":")).encode()


def post_or_be_refused(server, stack, request):
    """The server may close the connection before it has all of the request."""
    wire = stack.enter_context(Wire(server))
    with suppress(ConnectionError):
        wire.socket.sendall(request)
    return wire


def at_once(count, work):
    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(lambda _: work(), range(count)))


def assert_peak_and_rest(server, peak):
    assert memory_of(server, "VmHWM") < peak * MIB
    wait_until(lambda: memory_of(server) < 48 * MIB, "the memory to be given back")


def test_waiting_calls_count_with_their_trees(toolbox, web, stack):
    web.hold("/held")
    config = [web.source(maxConnections=1), tool("held", "http", method="GET", path="/held")]
    server = toolbox.serve(config, **capped(resource.RLIMIT_AS))
    heavy = post_bytes(call_bytes("held", ignored=[0] * 990_000))
    light = post_bytes(call_bytes("held", ignored=[0] * 50_000))
    wires = [post_or_be_refused(server, stack, request) for request in [heavy] * 60 + [light] * 200]
    assert wires[-1].response().status == 503
    assert server.client(version="2025-11-25").request("ping") == {}

    web.released.set()
    assert {wire.response().status for wire in wires[:-1]} == {200, 503}
    assert_peak_and_rest(server, 256)


@pytest.mark.parametrize("cap", CAPS)
def test_a_mix_of_large_calls_on_many_workers(toolbox, sqlite, postgres, cap):
    numbers = params(numbers=array_of("integer"))
    config = [
        sqlite.source(maxConnections=32),
        postgres.source("pg", maxConnections=32),
        ECHO,
        KILOBYTES,
        tool("sql", "postgres-execute-sql", "pg", readOnly=True),
        tool("count", "postgres-sql", "pg", statement="SELECT cardinality($1::int[]) AS n", parameters=numbers),
        tool("sleep", "postgres-sql", "pg", statement="SELECT pg_sleep(0.2)"),
    ]
    server = toolbox.serve(config, "--audit-log=audit.log", **capped(cap))
    stream, over_sse = open_sse(server)
    large = [
        call_bytes("echo", word='"' * 5_000_000),
        call_bytes("sql", sql=f"SELECT length('{'x' * 10_000_000}')"),
        call_bytes("count", numbers=[7] * 990_000),
        call_bytes("echo", word="a", ignored={f"{n:x}": 0 for n in range(900_000)}),
    ]
    small = [call_bytes("kilobytes", count=900), call_bytes("sleep")]

    def status_of(path, body):
        with suppress(ConnectionError):
            return server.fetch("POST", path, body, {"Content-Type": "application/json"}).status
        return 503  # the refusal came while the request was being sent

    with ThreadPoolExecutor(48) as threads:
        usual = [threads.submit(status_of, "/mcp", body) for body in small * 16]
        heavy = [threads.submit(status_of, path, body) for body in large * 4 for path in ("/mcp", over_sse.path)]
    assert {each.result() for each in usual} == {200}
    assert {each.result() for each in heavy} <= {200, 400, 503}  # 400: the unread stream was closed
    stream.close()
    assert [status_of("/mcp", body) for body in large] == [200] * len(large)
    assert_peak_and_rest(server, 400)


def test_unread_replies_do_not_add_up(toolbox, sqlite, stack):
    server = toolbox.serve([sqlite.source(), KILOBYTES], "--log-level=warn", **capped(resource.RLIMIT_AS))
    clients = [stack.enter_context(socket.socket()) for _ in range(150)]
    for client in clients:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # so that the kernel takes little of a reply
        client.settimeout(WAIT_TIMEOUT)
        client.connect((HOST, server.port))
        client.sendall(post_bytes(call_bytes("kilobytes", count=900), "Connection: close"))
    for client in clients:
        assert client.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 200"
    assert memory_of(server) < 64 * MIB

    with clients[-1].makefile("rb") as reader:
        assert rows_of(json.loads(reader.read().partition(b"\r\n\r\n")[2])["result"]) == kilobyte_rows(900)


def test_unfinished_small_requests_do_not_add_up(toolbox, stack):
    server = toolbox.serve([], "--log-level=warn", **capped(resource.RLIMIT_AS))
    request = post_bytes(json.dumps(rpc("ping")).encode().ljust(120_000))
    wires = [post_or_be_refused(server, stack, request[:-1]) for _ in range(3000)]
    wait_until(lambda: memory_of(server) > 128 * MIB, "the requests to be read")
    assert server.client(version="2025-11-25").request("ping") == {}
    for wire in wires:
        wire.close()
    assert_peak_and_rest(server, 256)


@pytest.mark.slow
@pytest.mark.parametrize("cap", CAPS)
def test_stdio_with_a_client_that_reads_late(toolbox, sqlite, cap):
    server = toolbox.stdio([sqlite.source(), ECHO, KILOBYTES], "--audit-log=audit.log", **capped(cap))
    lines = [call_bytes("kilobytes", count=900)] * 300
    lines += [call_bytes("echo", word="a", ignored=[0] * 990_000), call_bytes("echo", word="x" * 10_000_000)] * 4
    writing = threading.Thread(
        target=lambda: (server.process.stdin.write(b"\n".join([*lines, b""])), server.process.stdin.flush())
    )
    writing.start()
    wait_until(
        lambda: (
            (toolbox.dir / "audit.log").exists() and (toolbox.dir / "audit.log").read_text().count("kilobytes") == 300
        ),
        "the calls to end",
    )

    answers = [server.process.stdout.readline() for _ in lines]
    writing.join()
    server.process.stdout.close()
    results = [answer for answer in answers if b"pad" in answer]
    assert len(results) == 300 and len(set(results)) == 1 and not any(b"rror" in answer for answer in answers)
    assert rows_of(json.loads(results[0])["result"]) == kilobyte_rows(900)
    assert_peak_and_rest(server, 400)


def test_running_out_is_reported(toolbox):
    server = toolbox.stdio([], **capped(resource.RLIMIT_DATA, 48 * MIB))
    server.expected_exit = -signal.SIGABRT
    server.client().send(call_bytes("none", numbers=[0] * 990_000).decode())
    server.wait_for_log("out of memory")


def test_a_large_http_body_is_read_only_as_far_as_the_caps_need(toolbox, web):
    item = json.dumps({"text": "x" * 988}).encode()
    web.routes["/list"] = b"[" + b",".join([item] * 50_000) + b"]"
    web.routes["/object"] = b'{"items":' + web.routes["/list"] + b"}"
    tools = [
        tool("row", "http", method="GET", path="/list", maxQueryResultRows=1),
        tool("bytes", "http", method="GET", path="/list", **SMALL_RESULTS),
        tool("object", "http", method="GET", path="/object", **SMALL_RESULTS),
    ]
    server = toolbox.serve([web.source(), *tools])
    client = server.client()

    def cut(rows, limit):
        return [[json.loads(item)] * rows + [{"_truncated": {"rows": rows, "limit": limit}}]] * 8

    assert at_once(8, lambda: client.rows("row")) == cut(1, "maxQueryResultRows")
    assert at_once(8, lambda: client.rows("bytes")) == cut(10, "maxResultBytes")
    assert at_once(8, lambda: client.rows("object")) == cut(0, "maxResultBytes")
    assert_peak_and_rest(server, 64)


@pytest.mark.slow
@pytest.mark.parametrize("body", [b"[%s0]", b'{"a":[%s0]}'])
def test_large_http_bodies_without_a_cap_take_turns(toolbox, web, body):
    web.routes["/large"] = body % (b'"%s",' % (b"x" * 997) * 50_000)
    config = [web.source(), tool("get", "http", method="GET", path="/large")]
    server = toolbox.serve(config, **capped(resource.RLIMIT_AS))
    message = rpc("tools/call", name="get")
    assert min(at_once(8, lambda: len(server.fetch("POST", "/mcp", message).text))) > 50_000_000
    assert_peak_and_rest(server, 400)


def test_a_large_redis_reply_under_a_byte_cap(toolbox, redis):
    redis.cli("SETRANGE", "text", 60_000_000, "x")
    redis.cli("EVAL", "for n = 1, 30000 do redis.call('HSET', 'map', n, string.rep('x', 100)) end", 0)
    lines = {"text": ["GET text", "INCR n"], "map": ["PING", "HGETALL map"], "count": ["GET n"]}
    tools = [tool(name, "redis", commands=[line.split() for line in each]) for name, each in lines.items()]
    server = toolbox.serve([redis.source(**SMALL_RESULTS), *tools])
    client = server.client()

    assert at_once(8, lambda: client.rows("text")) == [CUT_AT_ONCE] * 8
    assert client.rows("map") == ["PONG", {"_truncated": {"rows": 1, "limit": "maxResultBytes"}}]
    assert client.rows("count") == ["8"]
    assert_peak_and_rest(server, 64)


def test_a_large_bigquery_page_under_a_byte_cap(toolbox, google):
    server = google.serve(toolbox, maxQueryResultRows=100_000, **SMALL_RESULTS)
    small = json.dumps(page(1, 2), separators=(",", ":")).encode()
    many_rows = small.replace(b'"rows":[', b'"rows":[' + b'{"f":[{"v":"7"}]},' * 2_000_000)
    one_long_row = small.replace(b'"2"', b"[" + b'{"v":"7"},' * 3_000_000 + b'{"v":"7"}]')
    for google.results, rows in ((many_rows, [{"n": 7}] * 1428), (one_long_row, [{"n": 1}])):
        result = server.client().call("sql", {"sql": "SELECT 1"})
        assert rows_of(result) == rows and result["_meta"]["toolbox/truncated"]["limit"] == "maxResultBytes"
    assert_peak_and_rest(server, 128)


@pytest.mark.slow
def test_a_large_clickhouse_row_under_a_byte_cap(toolbox, clickhouse):
    tools = [tool("cut", "clickhouse-execute-sql", **SMALL_RESULTS), tool("whole", "clickhouse-execute-sql")]
    server = toolbox.serve([clickhouse.source(), *tools])
    sql = {"sql": "SELECT groupArray(toUInt8(0)) FROM numbers(20000000)"}
    assert server.client().rows("cut", sql) == CUT_AT_ONCE
    assert "too many values" in server.client().tool_error("whole", sql)
    assert_peak_and_rest(server, 128)


@pytest.mark.slow
def test_a_large_mongodb_document_under_a_byte_cap(toolbox, mongo):
    mongo.client.shop.items.insert_many([{"a": [{"b": None}] * 900_000} for _ in range(2)])
    find = tool(
        "find", "mongodb-aggregate", database="shop", collection="items", pipelinePayload="[]", pipelineParams=[]
    )
    server = toolbox.serve([mongo.source(**SMALL_RESULTS), find])
    assert at_once(8, lambda: server.client().rows("find")) == [CUT_AT_ONCE] * 8
    assert_peak_and_rest(server, 256)
