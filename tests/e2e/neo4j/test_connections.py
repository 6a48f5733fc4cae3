"""Reaching Neo4j: TLS, logins, older versions of Bolt, and routes.

The Community Edition has no clusters. So a stand-in plays the other members, and upstream has to follow it too.
"""

import struct
import threading
from contextlib import ExitStack, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from support import HOST, free_port, rows_of, wait_until
from support.cypher import MOMENTS, SMALL_GRAPH, free_tool
from support.databases import PASSWORD
from support.relay import Relay

pytestmark = pytest.mark.slow

ONE = {"cypher": "RETURN 1 AS n"}
SIGNATURE = b"\x60\x60\xb0\x17"
RESET, RUN, ROUTE, SUCCESS, IGNORED, FAILURE = 0x0F, 0x10, 0x66, 0x70, 0x7E, 0x7F


def test_tls_checks_the_certificate_unless_the_scheme_says_not_to(toolbox, neo4j):
    def client(scheme, host=HOST, **env):
        source = neo4j.source(uri=f"{scheme}://{host}:{neo4j.port}")
        return toolbox.serve([source, free_tool(neo4j)], "--defer-source-connect", env=env).client()

    trust = {"SSL_CERT_FILE": str(neo4j.certificate)}
    for scheme in "bolt", "neo4j":
        assert client(f"{scheme}+s", **trust).records("cypher", ONE) == [{"n": 1}]
        assert client(f"{scheme}+ssc").records("cypher", ONE) == [{"n": 1}]
        assert "certificate is refused" in client(f"{scheme}+s").tool_error("cypher", ONE)
    assert "hostname mismatch" in client("bolt+s", "localhost", **trust).tool_error("cypher", ONE)


def test_a_password_can_be_a_file_and_a_wrong_one_is_not_shown(toolbox, neo4j):
    file = toolbox.dir / "password"
    file.write_text("Wrong-Qx7\n")
    config = [neo4j.source(password={"file": str(file)}), free_tool(neo4j)]
    done = toolbox.run("invoke", "cypher", '{"cypher": "RETURN 1"}', config=config)
    assert "Security.Unauthorized" in done.stderr and "Qx7" not in done.stderr
    file.write_text(f"{PASSWORD}\n")
    assert toolbox.invoke("cypher", ONE) == [{"n": 1}]


def test_the_wrong_port_is_named_as_that(toolbox, neo4j):
    config = [neo4j.source(uri=f"bolt://{HOST}:{neo4j.http_port}"), free_tool(neo4j)]
    assert "is this its Bolt port?" in toolbox.run("invoke", "cypher", '{"cypher": "x"}', config=config).stderr


@pytest.mark.parametrize("version", [(4, 4), (5, 0), (5, 1), (5, 3)])
def test_older_versions_of_bolt_give_the_same(toolbox, neo4j, version):
    neo4j.cypher(SMALL_GRAPH)
    major, minor = version
    with Relay(neo4j.port) as relay:
        offer = SIGNATURE + bytes([0, 0, minor, major]) + bytes(12)
        relay.on_request = lambda data: offer if data.startswith(SIGNATURE) else data
        client = toolbox.serve([neo4j.source(uri=f"neo4j://{HOST}:{relay.port}"), free_tool(neo4j)]).client()
        cypher = f"MATCH p = (:Person)<-[r:OWNS]-(d) RETURN p, r, d, datetime('{MOMENTS[3]}') AS t"
        [row] = client.records("cypher", {"cypher": cypher})
    assert row["p"]["relationships"] == [row["r"]] and row["r"]["startElementId"] == row["d"]["elementId"]
    assert row["d"]["elementId"].isdigit() == (major == 4)
    assert row["t"] == MOMENTS[3]


def pack(value):
    if isinstance(value, int):
        return b"\xca" + struct.pack(">i", value)
    if isinstance(value, str):
        return bytes([0xD0, len(value)]) + value.encode()
    if isinstance(value, list):
        return bytes([0xD4, len(value)]) + b"".join(map(pack, value))
    return bytes([0xD8, len(value)]) + b"".join(pack(key) + pack(item) for key, item in value.items())


class Follower(ThreadingTCPServer):
    """A member of a cluster, which refuses each statement. `routes` has the ports of the writer and the routers."""

    daemon_threads = True

    def __init__(self, stack):
        super().__init__((HOST, 0), FollowerHandler)
        self.port, self.routes, self.refusals = self.server_address[1], None, 0
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(self.server_close)
        stack.callback(self.shutdown)

    def table(self):
        writer, routers = self.routes
        roles = {"WRITE": [writer], "READ": [writer], "ROUTE": routers}
        servers = [{"role": role, "addresses": [f"{HOST}:{port}" for port in ports]} for role, ports in roles.items()]
        return {"rt": {"ttl": 300, "db": "neo4j", "servers": servers}}


class FollowerHandler(StreamRequestHandler):
    def next_tag(self):
        message = b""
        while (size := struct.unpack(">H", self.rfile.read(2))[0]) or not message:
            message += self.rfile.read(size)
        return message[1]

    def answer(self, tag, *body):
        message = bytes([0xB0 + len(body), tag]) + b"".join(map(pack, body))
        self.wfile.write(struct.pack(">H", len(message)) + message + b"\0\0")

    def handle(self):
        self.rfile.read(20)
        self.wfile.write(b"\0\0\4\5")
        has_failed = False
        with suppress(struct.error, OSError):
            while tag := self.next_tag():
                if has_failed and tag != RESET:
                    self.answer(IGNORED)
                    continue
                has_failed = tag == RUN
                if has_failed:
                    self.server.refusals += 1
                    self.answer(FAILURE, {"code": "Neo.ClientError.Cluster.NotALeader", "message": "Not here."})
                else:
                    hello = {"server": "Neo4j/5.26.0", "connection_id": "bolt-1"}
                    self.answer(SUCCESS, self.server.table() if tag == ROUTE else hello)


@pytest.fixture
def stack():
    with ExitStack() as servers:
        yield servers


@pytest.mark.parametrize("program", ["toolbox", "upstream"])
def test_a_write_follows_the_leader_and_happens_once(request, neo4j, stack, program):
    follower = Follower(stack)
    follower.routes = follower.port, [follower.port]
    source = neo4j.source(uri=f"neo4j://{HOST}:{follower.port}")
    client = request.getfixturevalue(program).serve([source, free_tool(neo4j)]).client()
    pending = client.send(client.call_message("cypher", {"cypher": "CREATE (:Dog) RETURN 1 AS n"}))
    wait_until(lambda: follower.refusals, "the former leader to refuse")
    follower.routes = neo4j.port, [follower.port]
    assert rows_of(client.finish(pending).json["result"]) == [[{"n": 1}]]
    assert neo4j.cypher("MATCH (n) RETURN count(n)") == [[1]]


def test_a_direct_connection_does_not_follow(toolbox, neo4j, stack):
    follower = Follower(stack)
    client = toolbox.serve([neo4j.source(uri=f"bolt://{HOST}:{follower.port}"), free_tool(neo4j)]).client()
    assert "NotALeader" in client.tool_error("cypher", ONE)
    assert follower.refusals == 1


def test_another_router_serves_once_the_configured_one_is_down(toolbox, neo4j, stack):
    follower = Follower(stack)
    seed, writer = (stack.enter_context(Relay(port)) for port in (follower.port, neo4j.port))
    follower.routes = writer.port, [free_port(), seed.port, follower.port]
    client = toolbox.serve([neo4j.source(uri=f"neo4j://{HOST}:{seed.port}"), free_tool(neo4j)]).client()
    assert client.records("cypher", ONE) == [{"n": 1}]
    follower.routes = neo4j.port, [follower.port]
    with seed.down(), writer.down():
        wait_until(lambda: not writer.clients, "the idle connection to end")
        assert client.records("cypher", ONE) == [{"n": 1}]
