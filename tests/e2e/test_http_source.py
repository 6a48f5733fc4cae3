"""The http source and tool. Everything here stays on loopback; the table of addresses has a unit test."""

import gzip
import json
import re
import ssl

import pytest

from support import HOST, tool
from support.certificates import make_certificate
from support.relay import Relay
from support.standin import Reply
from support.stores import HTTP_OK, WebServer, array_of, params, pouring


def http(name, path, method="GET", **fields):
    return tool(name, "http", method=method, path=path, **fields)


def test_requests_and_answers_are_upstreams(toolbox, upstream, web):
    web.routes |= {
        "/v1/list": [1, {"a": [None, "],"]}, "x"],
        "/v1/none": [],
        "/v1/text": b"plain \xc3\xa9",
        "/v1/empty": b"",
        "/v1/number": b" 12 ",
        "/v1/zipped": Reply(gzip.compress(b'{"a": 1}'), headers={"Content-Encoding": "gzip"}),
        "/v1/moved": Reply(status=302, headers={"Location": "/v1/list"}),
        "/v1/missing": Reply(b"private detail", 404),
    }
    tools = [http(path[4:], path[4:]) for path in web.routes if path.startswith("/v1/")]
    tools += [
        http(
            "path",
            "users/{{.id}}/{{pathEscape .name}}?q={{queryEscape .name}}",
            pathParams=params(id="integer", name="string"),
        ),
        http("query", "find?z=1", queryParams=params(q="string", n="integer", on="boolean", no={"required": False})),
        http(
            "headers", "h", "delete", headers={"X-B": "tool", "X-C": "tool"}, headerParams=params(**{"X-C": "string"})
        ),
        http(
            "body",
            "b",
            "put",
            requestBody='{"n": {{.n}}, "s": "{{.s}}", "a": {{json .a}}}',
            bodyParams=params(n="integer", s="string", a=array_of("string")),
        ),
        http("absolute", "/v1/in"),
    ]
    arguments = {
        "path": {"id": 7, "name": "a b/c&d"},
        "query": {"q": "a b&c=é", "n": 5, "on": True},
        "headers": {"X-C": "argument"},
        "body": {"n": 1, "s": "text", "a": ["x", 'y"']},
    }
    headers = {"X-A": "source", "X-B": "source", "User-Agent": "mine"}
    config = [web.source(baseUrl=f"{web.url}/v1/", headers=headers, queryParams={"key": "k"}), *tools]
    ours, theirs = (each.serve(config).client() for each in (toolbox, upstream))
    assert ours.tools() == theirs.tools()
    assert ours.tool_error("missing") == theirs.tool_error("missing")
    for name in ours.tools().keys() - {"missing"}:
        results = [client.rows(name, arguments.get(name)) for client in (ours, theirs)]
        for headers in (
            row["headers"] for rows in results for row in rows if isinstance(row, dict) and "headers" in row
        ):
            agent = headers.pop("user-agent")
            assert agent.startswith("genai-toolbox/") and agent.endswith(" mine")
        assert results[0] == results[1], name


def test_where_upstream_loses_data(toolbox, web):
    web.routes["/big"] = b'{"id": 9007199254740993}'
    optional = params(**{"X-Maybe": {"required": False}})
    config = [
        web.source(),
        http("big", "/big"),
        http("q", "/", queryParams=params(a=array_of("integer")), headerParams=optional),
    ]
    client = toolbox.serve(config).client()
    assert client.rows("big") == [{"id": 9007199254740993}]
    (seen,) = client.rows("q", {"a": [1, 2]})
    assert seen["target"] == "/?a=1&a=2" and "x-maybe" not in seen["headers"]


def test_headers_replace_each_other_in_any_case(toolbox, web):
    """Upstream picks one of two spellings at random."""
    get = http("get", "/", headers={"x-b": "tool", "X-C": "tool"}, headerParams=params(**{"x-c": "string"}))
    toolbox.invoke("get", {"x-c": "argument"}, config=[web.source(headers={"X-B": "source"}), get])
    (request,) = web.requests
    assert [request.headers.get_all(name) for name in ("X-B", "X-C")] == [["tool"], ["argument"]]


def test_a_value_adds_no_segment_header_or_member(toolbox, web):
    v = params(v="string")
    tools = [
        http("path", "users/{{.v}}/posts", pathParams=v),
        http("query", "find?q={{.v}}", pathParams=v),
        http("header", "h", headerParams=v),
        http("body", "b", "POST", requestBody='{"name": "{{.v}}"}', bodyParams=v),
    ]
    client = toolbox.serve([web.source(baseUrl=f"{web.url}/v1/"), *tools]).client()
    assert client.rows("path", {"v": "a/b?c#d"})[0]["target"] == "/v1/users/a%2Fb%3Fc%23d/posts"
    assert client.rows("query", {"v": "a&admin=1 +"})[0]["target"] == "/v1/find?q=a%26admin%3D1+%2B"
    assert client.rows("body", {"v": '", "admin": "1'})[0]["body"] == r'{"name": "\", \"admin\": \"1"}'
    asked = len(web.requests)
    for value in "..", ".", "../x", "..\\x":
        assert "dot segments" in client.tool_error("path", {"v": value})
    assert "control character" in client.tool_error("header", {"v": "a\r\nX-Admin: 1"})
    assert len(web.requests) == asked


def test_a_value_adds_no_field_to_a_form(toolbox, web):
    form = {"content-type": "Application/X-WWW-Form-Urlencoded; charset=utf-8"}
    cases = {
        "source": ("a={{.v}}&b={{urlquery .v}}", {}, "a=x%26b%3D1+%22&b=x%26b%3D1+%22"),
        "key": ("{{.v}}={{json .v}}", form, "x%26b%3D1+%22=%22x%26b%3D1+%5C%22%22"),
        "whole": ("{{.v}}", form, 'x&b=1 "'),
        "json": ('{"a": "={{.v}}"}', form, r'{"a": "=x&b=1 \""}'),
        "other": ("a={{.v}}", {"Content-Type": "text/plain"}, 'a=x&b=1 "'),
    }
    tools = [
        http(name, "/", "POST", requestBody=body, headers=headers, bodyParams=params(v="string"))
        for name, (body, headers, _) in cases.items()
    ]
    client = toolbox.serve([web.source(headers=form), *tools]).client()
    for name, (_, _, sent) in cases.items():
        assert client.rows(name, {"v": 'x&b=1 "'})[0]["body"] == sent


def test_no_error_quotes_a_key_in_the_base_url(toolbox, web):
    web.routes |= {"/botKey1/missing": Reply(status=404), "/botKey1/short": pouring(b"HTTP/1.1")}
    paths = {"outside": "/send", "missing": "missing", "short": "short", "dots": "../x", "escape": "%zz"}
    source = web.source(baseUrl=f"http://user:Key2@{web.host}/botKey1/?key=Key3", queryParams={"key": "Key4"})
    server = toolbox.serve([source, *(http(name, path) for name, path in paths.items())], "--log-level=debug")
    for name in paths:
        assert "Key" not in server.client().tool_error(name) + server.log, name


def test_an_error_that_echoes_the_request_shows_none_of_its_keys(toolbox, web):
    def echo(request):
        text = json.dumps({"message": f"No {request.target} ({request.query}) for {request.headers.items()}"})
        return Reply(text.replace("/", r"\/").encode(), 404)  # as PHP writes JSON

    web.routes["/gone"] = echo
    secrets = {
        "queryParams": {"key": "QUERY+key=", "long": "QUERY-first/QUERY-second", "v": "2"},
        "headers": {"Authorization": "Bearer HEADER.token", "Accept": "application/json"},
    }
    tools = [
        http("plain", "gone", headers={"X-Key": "TOOLS-own-key"}),
        tool("steps", "http-steps", steps=[{"get": "/gone"}]),
        tool("kept", "http-steps", steps=[{"get": "/gone", "tolerate": ["404"]}, {"result": "=response.error"}]),
    ]
    client = toolbox.serve([web.source(returnFullError=True, **secrets), *tools]).client()
    for name in "plain", "steps", "kept":
        text = client.call(name)["content"][0]["text"]
        assert not re.search("QUERY|HEADER|TOOLS", text), text
        assert "key=[hidden]&" in text and "v=2" in text and "application" in text, text


def test_an_error_that_is_cut_inside_a_key_shows_no_piece_of_it(toolbox, web):
    key = "KEY" + "x" * 997
    web.routes["/gone"] = Reply(f"{key} ".encode() * 200, 404)
    config = [web.source(returnFullError=True, headers={"X-Key": key}), http("get", "gone")]
    error = toolbox.serve(config).client().tool_error("get")
    assert "status code: 404" in error and "KEY" not in error


def test_loopback_is_refused_unless_it_is_allowed(toolbox, web):
    def outcome(host, **rules):
        source = web.source(baseUrl=f"http://{host}:{web.port}", **{"allowPrivateNetworks": False, **rules})
        done = toolbox.run("invoke", "get", config=[source, http("get", "/")])
        return done.stderr if done.returncode else "answered"

    assert "points to a blocked internal IP address" in outcome(HOST)
    assert "blocked IP" in outcome("localhost")
    assert "blocked IP" in outcome("127.1")
    assert "blocked IP" in outcome("localhost", allowPrivateNetworks=True, customBlockedIpRanges=["127.0.0.0/8", "::1"])
    assert "no IP address or CIDR range" in outcome(HOST, allowedIpRanges=["127.0.0.1/33"])
    assert not web.requests
    assert outcome("localhost", allowedIpRanges=[HOST], customBlockedIpRanges=["127.0.0.0/8"]) == "answered"


def test_a_redirect_is_judged_and_leaves_credentials_behind(toolbox, web):
    with WebServer() as other:
        targets = {
            "other": other.url,
            "blocked": f"http://127.0.0.2:{other.port}",
            "loop": "/loop",
            "ftp": f"ftp://{other.host}",
        }
        web.routes |= {f"/{name}": Reply(status=307, headers={"Location": url}) for name, url in targets.items()}
        source = web.source(allowPrivateNetworks=False, allowedIpRanges=[HOST], headers={"Authorization": "Bearer x"})
        client = toolbox.serve([source, *(http(name, name) for name in targets)]).client()
        assert "authorization" not in client.rows("other")[0]["headers"]
        assert "blocked IP 127.0.0.2" in client.tool_error("blocked")
        assert "stopped after 10 redirects" in client.tool_error("loop")
        assert "no valid http or https URL" in client.tool_error("ftp")


def test_an_answer_that_is_cut_short_too_large_or_late_is_an_error(toolbox, web):
    web.routes |= {
        "/short": pouring(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n[1]"),
        "/headers": pouring(HTTP_OK[:-2], b"X-More: yes\r\n"),
        "/bomb": Reply(gzip.compress(b" " * 1_000_000), headers={"Content-Encoding": "gzip"}),
    }
    late = [web.source(name="short_timeout", timeout="100ms"), http("wait", "wait", source="short_timeout")]
    config = [web.source(), *late, *(http(name, name) for name in ("short", "headers", "bomb"))]
    client = toolbox.serve(config, "--max-result-bytes=100000").client()
    assert "failed" in client.tool_error("short")
    assert "headers exceed" in client.tool_error("headers")
    assert "limit of 100000 bytes" in client.tool_error("bomb")
    assert "timed out" in client.tool_error("wait")


@pytest.mark.builds("asan", "release")
def test_https_checks_the_certificate(toolbox, web):
    make_certificate(toolbox.dir, "own")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(toolbox.dir / "own.pem", toolbox.dir / "own.key")
    with Relay(web.port, context) as front:

        def get(env=None, **fields):
            config = [web.source(baseUrl=f"https://{HOST}:{front.port}", **fields), http("get", "/")]
            return toolbox.run("invoke", "get", config=config, env=env)

        assert "certificate" in get().stderr and not web.requests
        assert get({"SSL_CERT_FILE": str(toolbox.dir / "own.pem")}).returncode == 0
        assert get(disableSslVerification=True).returncode == 0
