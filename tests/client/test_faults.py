"""Servers that are dead, slow, broken or hostile. Each gives an error, and the client stays usable."""

import json
import re
import socket
import ssl
import threading
from contextlib import suppress

import pytest

from support import HOST, free_port
from support.c_client import Driver, command, failure, getter
from support.certificates import make_certificate
from support.relay import Relay
from support.standin import Reply

OK = b"HTTP/1.1 200 OK\r\n"
TIMED_OUT = ("NETWORK", "the request timed out after 200ms")


def test_a_dead_server_is_named_without_the_secrets_in_its_url(c):
    port = free_port()
    dead = failure(c.client(f"http://ann:password@{HOST}:{port}/path?tenant=acme").toolset)
    assert dead.args == ("NETWORK", f"the request to http://{HOST}:{port} failed: Connection refused")


@pytest.mark.builds("asan", "tsan")
@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_a_silent_server_times_out_every_thread(c, version):
    with socket.create_server((HOST, 0)) as silent:
        client = c.client(f"http://{HOST}:{silent.getsockname()[1]}", protocol=version, timeout_ms=200)
        answers = c.together([[command("load_toolset", client.handle)]] * 8)
    assert [answer.args for (answer,) in answers] == [TIMED_OUT] * 8


@pytest.mark.parametrize("head", [OK + b"X: ", OK + b"Content-Length: 99999999\r\n\r\n"])
def test_a_dripping_server_cannot_extend_the_timeout(c, head):
    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(head)
            while not done.wait(0.02):
                connection.sendall(b"1")

    done = threading.Event()
    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        try:
            slow = failure(c.client(f"http://{HOST}:{listener.getsockname()[1]}", timeout_ms=200).toolset)
        finally:
            done.set()
    assert slow.args == TIMED_OUT


def test_the_timeout_covers_all_the_requests_of_a_load(c, peer):
    def slowly(request):  # each answer is in time, and the three together are not
        peer.released.wait(0.1)
        return peer.answer(request)

    peer.routes["/mcp/"] = slowly
    assert failure(c.client(peer.url, protocol="2025-11-25", timeout_ms=200).toolset).args == TIMED_OUT


def test_endless_and_broken_streams_end_at_a_limit(c, peer):
    with Relay(peer.server_port) as relay:
        plain = c.client(f"http://{HOST}:{relay.port}", max_response_bytes=100_000).tool("plain")
        ceiling = "exceeds the limit of 100000 bytes"
        for head, endless, words in [
            (OK + b"\r\n", b"[", ceiling),
            (b"HTTP/1.1 500 Oops\r\n\r\n", b"x", ceiling),
            (OK + b"Content-Length: 9999999999999\r\n\r\n", b" ", ceiling),
            (OK + b"Transfer-Encoding: chunked\r\n\r\n", b"4\r\n    \r\n", ceiling),
            (OK, b"X-Header: again and again and again\r\n", "headers exceed the limit"),
            (b"", b"HTTP/1.1 100 Continue\r\n\r\n", "headers exceed the limit"),
            (OK + b"X: ", b"x", "failed|headers exceed the limit"),  # as libcurl's version has it
            (OK + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", b"", "failed"),
            (b"SSH-2.0-OpenSSH\r\n", b"", "http"),
        ]:
            with relay.answering(head, endless):
                fault = failure(plain.call)
            assert fault.kind == "NETWORK" and re.search(words, fault.message), head
        with relay.down():
            assert failure(plain.call).kind == "NETWORK"
        assert plain.value() == {}


def test_the_ceiling_is_exact(c, peer):
    body = json.dumps({"id": 1, "result": {"tools": []}}).encode()
    peer.answers["tools/list"] = Reply(body)
    assert c.client(peer.url, max_response_bytes=len(body)).toolset() == {}
    assert failure(c.client(peer.url, max_response_bytes=len(body) - 1).toolset).kind == "NETWORK"


def test_a_reply_that_is_not_mcp(c, peer):
    for body, words in [
        (b"", "the text is empty"),
        (b"<html>", "invalid JSON"),
        (b'{"id": 1, "result": {"tools": [{"name": "\xff"}]}}', "not UTF-8"),
        (b"[" * 100_000, "nested deeper"),
        (b"[" + b"0," * 1_000_000 + b"0]", "more than 1000000 values"),
        ([], "no result"),
        ({"id": 1, "result": None}, "no result"),
        ({"id": 2, "result": {"tools": []}}, "another request"),
        ({"result": {"tools": []}}, "another request"),
        ({"id": 1, "result": {"tools": {}}}, "no list of tools"),
        ({"id": 1, "result": {"tools": [7]}}, "no name"),
        ({"id": 1, "result": {"tools": [{"name": "plain\0x"}]}}, "no name"),
        ({"id": 1, "result": {"tools": [{"name": "t"}] * 10_001}}, "limit of 10000 tools"),
        ({"id": 1, "error": {"code": 2**40}}, "MCP request failed: "),
    ]:
        peer.answers["tools/list"] = Reply(body)
        fault = failure(c.client(peer.url).toolset)
        assert (fault.kind, fault.code) == ("RPC", 0) and words in fault.message, words
    peer.answers = {"tools/call": lambda request: peer.result(request, {"resultType": "input_required"})}
    assert "no content" in failure(c.client(peer.url).tool("plain").call).message


def test_odd_entries_are_read_with_care(c, peer):
    both = {"properties": {"id": {"type": "string"}, "odd": 7}, "required": ["absent", 7, "id"]}
    peer.tools = [
        {
            "name": "bare",
            "description": 7,
            "inputSchema": [],
            "_meta": {"toolbox/authInvoke": [], "toolbox/authParam": 1},
        },
        {"name": "both", "inputSchema": both, "secureInputSchema": {"properties": {"id": {}}}},
    ]
    tools = c.client(peer.url).toolset()
    assert tools["bare"].describe() == ("bare", "", {"type": "object", "properties": {}, "required": []})
    assert tools["bare"].value() == tools["both"].value({"odd": [1]}) == {}
    assert (tools["both"].shown, failure(tools["both"].call, {"id": "8"}).kind) == (["odd"], "USAGE")


def test_a_huge_schema_is_no_trouble(c, peer):
    names = [f"p{i}" for i in range(10_000)]
    schema = {"properties": dict.fromkeys(names, 0), "required": names}
    peer.tools = [{"name": "wide", "inputSchema": schema}, {"name": "many", "_meta": {"toolbox/authInvoke": names}}]
    tools = c.client(peer.url).toolset()
    assert tools["wide"].value(dict.fromkeys(names, 1)) == {}
    assert failure(tools["many"].call).kind == "AUTH"


def test_how_items_become_the_text(c, peer):
    plain = c.client(peer.url).tool("plain")
    for items, text in [
        (["{}", ' {"a": 1} '], '[{}, {"a": 1} ]'),
        (["{}", "[]"], "{}[]"),
        (["{}", "{"], "{}{"),
        (["a", "b"], "ab"),
        (["", ""], "null"),
    ]:
        peer.content = [{"type": "image", "text": "x"}, 7, *({"type": "text", "text": item} for item in items)]
        assert plain.call() == {"text": text, "items": items, "is_error": False}
    peer.content = [{"type": "text", "text": "a\0b"}]
    assert plain.call()["text"] == "a\ufffdb"


def test_failures_quote_the_server_on_one_clean_line(c, peer):
    plain = c.client(peer.url).tool("plain")
    http = "API request failed with status {}. Server response: {}".format
    for reply, kind, code, message in [
        (Reply({"error": {"code": -5, "message": "No."}}), "RPC", -5, "MCP request failed with code -5: No."),
        (
            Reply({"error": {"code": -401, "message": "Who?"}}, 401),
            "RPC",
            -401,
            "MCP request failed with code -401: Who?",
        ),
        (Reply({"error": "Gone."}, 404), "HTTP", 404, http("404 (Not Found)", '{"error": "Gone."}')),
        (Reply(b"a\r\n\x1b[0m\xff\n", 502), "HTTP", 502, http("502 (Bad Gateway)", "a   [0m?")),
        (
            Reply(b"a" + "é".encode() * 9999, 500),
            "HTTP",
            500,
            http("500 (Internal Server Error)", "a" + "é" * 216 + "?"),
        ),
    ]:
        peer.answers["tools/call"] = reply
        fault = failure(plain.call)
        assert (fault.kind, fault.code, fault.message) == (kind, code, message)


def test_a_redirect_is_not_followed(c, peer):
    secure = c.client(peer.url).tool("secure", secure={"id": "7"})
    peer.answers["tools/call"] = Reply(status=307, headers={"Location": f"{peer.url}/elsewhere"})
    assert "status 307 (Redirect)" in failure(secure.call).message
    assert peer.asked("/elsewhere") == []


def test_an_error_that_echoes_secrets_loses_them(c, peer):
    client = c.client(peer.url, headers={"Authorization": "Bearer swordfish"})
    peer.tools[1]["_meta"] = {"com.google.cloud/authInvoke": ["staff"]}
    secure = client.tool("secure", secure={"id": getter('acme "north"')}, tokens={"staff": "eyJhbGciOi"})

    def echo(request):
        return f"{request.headers['Authorization']} {request.headers['staff_token']} {request.body[-60:].decode()}"

    for reply in lambda r: Reply(echo(r).encode(), 400), lambda r: Reply({"error": {"code": 1, "message": echo(r)}}):
        peer.answers["tools/call"] = reply
        message = failure(secure.call).message
        assert "secureArguments" in message and "[hidden]" in message
        assert not any(word in message for word in ("swordfish", "eyJ", "acme", "north"))


def test_a_call_that_the_server_may_have_run_is_not_sent_again(c, peer):
    def hang_up(_):
        raise ConnectionError

    client = c.client(peer.url)
    plain = client.tool("plain")  # this leaves a connection open, as libcurl needs for a silent retry
    peer.answers["tools/call"] = hang_up
    assert failure(plain.call).kind == "NETWORK"
    assert peer.methods.count("tools/call") == 1

    client.toolset()
    peer.answers["tools/list"] = lambda _: hang_up(peer.answers.clear())
    assert client.toolset()  # a load changes nothing, so it survives a connection that has gone stale


def test_certificates_are_verified(c, peer, driver_program, tmp_path):
    make_certificate(tmp_path, "server")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    trust = {"SSL_CERT_FILE": str(tmp_path / "server.pem")}
    with Relay(peer.server_port, context) as relay, Driver(driver_program, tmp_path / "log", trust) as trusting:
        url = f"https://{HOST}:{relay.port}"
        assert "certificate" in failure(c.client(url).toolset).message
        assert failure(trusting.client(url.replace(HOST, "localhost")).toolset).kind == "NETWORK"
        assert peer.requests == []
        assert trusting.client(url).tool("plain").value() == {}
