"""Corners of MCP that the wire cases leave open."""

import pytest

from support import MODERN, RpcError, tool

OLDER = "2025-11-25"
META = "io.modelcontextprotocol/"
CONFIG = [
    {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"},
    tool("t", "sqlite-sql", statement="SELECT 1 AS n", ui={"resource": "app"}),
    {"kind": "resource", "name": "app", "type": "text", "text": "<p>", "ui": True},
    {"kind": "resource", "name": "r", "type": "text", "text": "Hello."},
    {"kind": "prompt", "name": "p", "messages": [{"content": "Hello."}]},
    {"kind": "prompt", "name": "unclosed", "messages": [{"content": "{{"}]},
    {"kind": "prompt", "name": "failing", "messages": [{"content": "{{len 1}}"}]},
]


def meta(**members):
    return {"_meta": {META + key: value for key, value in members.items()}}


ODD_REQUESTS = [
    (OLDER, "initialize", {"protocolVersion": 5}),
    (OLDER, "initialize", {"protocolVersion": OLDER, "capabilities": 5}),
    (OLDER, "initialize", {"protocolVersion": OLDER, "clientInfo": []}),
    (OLDER, "tools/list", meta(protocolVersion="2025-03-26")),
    (OLDER, "tools/list", meta(protocolVersion="other")),
    (OLDER, "tools/call", {"name": "t", "secureArguments": 5}),
    (OLDER, "resources/read", {"uri": "text://r", "arguments": 5}),
    (MODERN, "prompts/get", {"name": "p", "secureArguments": 5}),
    (MODERN, "prompts/get", {"name": "p", "arguments": []}),
    (MODERN, "prompts/get", {"name": "unclosed"}),
    (MODERN, "prompts/get", {"name": "failing"}),
    (MODERN, "tools/list", meta(protocolVersion=5)),
    (MODERN, "tools/list", meta(protocolVersion=OLDER, clientCapabilities=None)),
    (MODERN, "tools/list", meta(clientCapabilities=[])),
    (MODERN, "tools/list", meta(clientInfo=5)),
    (MODERN, "tools/list", meta(clientInfo={"name": "a"})),
    (MODERN, "tools/list", meta(clientInfo={"version": "1"})),
]


def test_odd_requests_end_as_upstreams_do(toolbox, upstream):
    def outcomes(server):
        for version, method, params in ODD_REQUESTS:
            client = server.client(version=version)
            response = client.post(client.message(method, params))
            yield method, params, response.status, response.json.get("error", {}).get("code")

    assert list(outcomes(toolbox.serve(CONFIG))) == list(outcomes(upstream.serve(CONFIG)))


@pytest.mark.parametrize(
    ("flags", "offered"),
    [
        ([], False),
        (["--disable-extension-check"], True),
        (["--disable-extension-check", "--disable-ext", META + "ui"], False),
    ],
)
def test_older_clients_that_do_not_ask_get_apps_only_by_the_flag(toolbox, flags, offered):
    server = toolbox.serve(CONFIG, *flags)
    client = server.client(version=OLDER)
    assert ("extensions" in client.initialize()["capabilities"]) == offered
    assert ("_meta" in client.tools()["t"]) == offered
    assert "_meta" not in server.client().tools()["t"]
    if offered:
        assert client.request("resources/read", {"uri": "ui://app"})["contents"][0]["text"] == "<p>"
    else:
        with pytest.raises(RpcError, match="not found"):
            client.request("resources/read", {"uri": "ui://app"})


APPS = {META + "ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}
APP_OF_THE_TOOL = {"ui": {"resourceUri": "ui://app", "visibility": ["model", "app"]}}


def test_an_older_request_asks_for_apps_wherever_upstream_looks(toolbox, upstream):
    def offered(server):
        client = server.client(version=OLDER)
        for extensions in APPS, {META + "ui": {}}:
            declared = {"extensions": extensions}
            for params in [
                {"_meta": {META + "clientCapabilities": declared}},
                {"_meta": {"clientCapabilities": declared}},
                {"_meta": declared},
                {"capabilities": declared},
            ]:
                yield client.request("tools/list", params)["tools"][0].get("_meta")

    assert list(offered(toolbox.serve(CONFIG))) == list(offered(upstream.serve(CONFIG)))
    assert list(offered(toolbox.serve(CONFIG))) == [APP_OF_THE_TOOL] * 4 + [None] * 4


@pytest.mark.parametrize("transport", ["serve", "stdio"])
def test_an_older_session_keeps_the_apps_that_it_asked_for(toolbox, transport):
    server = getattr(toolbox, transport)(CONFIG)
    client = server.client(version=OLDER)
    greeting = {"protocolVersion": OLDER, "capabilities": {"extensions": APPS}, "clientInfo": {"name": "c"}}
    if transport == "serve":
        response = client.post(client.message("initialize", greeting))
        client = server.client(version=OLDER, headers={"Mcp-Session-Id": response.headers["Mcp-Session-Id"]})
        answer = response.json["result"]
    else:
        answer = client.request("initialize", greeting)
    assert answer["capabilities"]["extensions"] == {META + "ui": {}}
    assert client.tools()["t"]["_meta"] == APP_OF_THE_TOOL
    assert client.request("resources/read", {"uri": "ui://app"})["contents"][0]["text"] == "<p>"
