"""Tools that an operator writes as steps, on an http source."""

import re
import socket

import pytest

from support import ROOT, tool
from support.standin import Reply, StandIn


@pytest.fixture
def api():
    with StandIn() as standin:
        yield standin


def source(api, **fields):
    return {"kind": "source", "name": "db", "type": "http", "baseUrl": api.url, "allowPrivateNetworks": True, **fields}


def steps(name, *written, **types):
    parameters = [{"name": key, "type": kind, "required": False} for key, kind in types.items()]
    return tool(name, "http-steps", steps=list(written), parameters=parameters)


def hang_up(request):
    request.connection.shutdown(socket.SHUT_RDWR)
    raise ConnectionError


def test_pages_go_by_offset_until_one_has_no_content(toolbox, api):
    api.routes["/all"] = lambda r: {None: [1, 2], "2": [3, 4]}.get(r.query.get("skip"), Reply(status=204))
    pages = {"items": "reply", "next": "seen if size(reply) == 2", "parameter": "skip"}
    client = toolbox.serve([source(api), steps("all", {"get": "/all", "pages": pages})]).client()
    assert client.rows("all") == [[1, 2, 3, 4]]
    assert api.requests[-1].query == {"skip": "4"}


def test_the_manuals_example(toolbox, api):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/rest-tools.md").read_text(), re.DOTALL)[1]
    pages = {
        None: {"orders": [{"id": 1, "state": "open", "cents": 250}, {"id": 2, "state": "sent"}], "cursor": 7},
        "7": {"orders": [{"id": 9007199254740993, "state": "open", "cents": 5}]},
    }
    api.routes["/tenants/t%201/customers"] = lambda r: {"customers": [{"id": "c"}] if "&" in r.query["email"] else []}
    api.routes["/tenants/t%201/customers/c/orders"] = lambda request: pages[request.query.get("after")]
    client = toolbox.serve(example, env={"SHOP_URL": api.url, "SHOP_TOKEN": "{=x"}).client()
    rows = client.rows("open_orders", {"email": "a&b=c"}, {"tenant": "t 1"})
    assert rows == [{"id": 1, "total": 2.5}, {"id": 9007199254740993, "total": 0.05}]
    assert api.requests[0].query == {"email": "a&b=c"}
    assert {request.headers["Authorization"] for request in api.requests} == {"Bearer {=x"}
    assert "no customer has the address" in client.tool_error("open_orders", {"email": "z"}, {"tenant": "t 1"})
    assert client.tools()["open_orders"]["annotations"] == {"readOnlyHint": True}


def test_an_argument_stays_in_its_place(toolbox, api):
    api.fallback = {}
    paths = {"one": "/a/{args.x}/b", "escaped": "/a/{%args.x}/b", "several": "/a/{+args.x}"}
    tools = [steps(name, {"get": path}, x="string") for name, path in paths.items()]
    tools.append(steps("body", {"post": "/b", "body": {"a": "=args.x", "b": "<{args.x}>"}}, x="string"))
    tools.append(steps("header", {"get": "/h", "headers": {"X-A": "=args.x"}}, x="string"))
    client = toolbox.serve([source(api), *tools]).client()
    refused = {
        "one": ["", ".", "..", "a/b", "..\\b", None],
        "escaped": ["", ".."],
        "several": ["a/../b", "/a", "a/..\\b", "a\\.."],
    }
    for name, bad in refused.items():
        for value in bad:
            assert "'x' must be" in client.tool_error(name, {"x": value})
    assert "control character" in client.tool_error("header", {"x": "a\r\nX-B: b"})
    assert not api.requests
    for name, value in [("one", "?#%2e"), ("escaped", "../c"), ("several", "c/d?e"), ("body", '", "c": "{args}')]:
        client.rows(name, {"x": value})
    assert [request.target for request in api.requests] == ["/a/%3F%23%252e/b", "/a/..%2Fc/b", "/a/c/d%3Fe", "/b"]
    assert api.requests[-1].json == {"a": '", "c": "{args}', "b": '<", "c": "{args}>'}


def test_a_write_is_sent_once_and_its_outcome_is_true(toolbox, api):
    tools = steps("write", {"post": "/w"}), steps("both", {"put": "/ok"}, {"delete": "/w"})
    client = toolbox.serve([source(api), *tools, steps("then_read", {"post": "/ok"}, {"get": "/w"})]).client()
    api.routes["/ok"] = {}
    for reply, is_unknown in [(hang_up, True), (Reply(status=502), True), (Reply(status=400), False)]:
        api.routes["/w"] = reply
        api.requests.clear()
        assert ("outcome is unknown" in client.tool_error("write")) == is_unknown
        assert len(api.requests) == 1
    assert "outcome is unknown" in client.tool_error("both")
    assert "committed" in client.call("then_read")["content"][0]["text"]
    replies = iter([Reply(status=429), {"id": 1}])
    api.routes["/w"] = lambda _: next(replies)
    assert client.rows("write") == [{"id": 1}]


def test_read_only_takes_the_writing_tools_away(toolbox, api):
    claimed = steps("claimed", {"post": "/w"}) | {"annotations": {"readOnlyHint": True}}
    tools = claimed, steps("search", {"post": "/s", "writes": False})
    assert set(toolbox.serve([source(api, readOnly=True), *tools]).client().tools()) == {"search"}
    client = toolbox.serve([source(api, writeMode="confirm"), *tools]).client()
    assert "confirm" in client.tool_error("claimed")
    assert not api.requests


def test_polls_operations_and_loops(toolbox, api):
    states = iter([{"state": "RUNNING"}, {"state": "DONE", "n": 3}])
    api.routes["/job"] = lambda _: next(states)
    api.routes["/start"] = {"name": "operations/1"}
    api.routes["/operations/1"] = {"done": True, "response": {"made": True}}
    api.routes["/n/0"], api.routes["/n/2"] = Reply(b"zero"), Reply(b"two")
    poll = {"get": "/job", "poll": {"until": "reply.state == 'DONE'", "delay": "1ms"}}
    turn = {"get": "/n/{n}", "read": "text", "tolerate": [404]}
    loop = {"for": "n in range(reply.n)", "steps": [turn], "collect": "=reply or response.status", "as": "all"}
    tools = [
        steps("poll", poll, loop, {"items": "=all"}),
        steps("start", {"post": "/start", "operation": "/{+reply.name}"}),
        steps("endless", {"get": "/start", "poll": {"until": "false", "delay": "1ms", "tries": 2}}),
    ]
    client = toolbox.serve([source(api), *tools]).client()
    assert client.rows("poll") == ["zero", 404, "two"]
    assert client.rows("start") == [{"made": True}]
    api.routes["/operations/1"] = {"done": True, "error": {"message": "No room."}}
    assert client.tool_error("start").endswith("the operation failed: No room.")
    assert "has not finished" in client.tool_error("endless")


def test_a_failed_operation_does_not_hide_an_earlier_write(toolbox, api):
    api.fallback = {"done": True, "error": {"message": "No room."}}
    start = {"post": "/start", "operation": "/{+reply.name}"}
    client = toolbox.serve([source(api), steps("both", {"delete": "/old"}, start)]).client()
    assert "No room.; the outcome is unknown" in client.tool_error("both")


def test_a_list_names_what_any_of_its_pages_could_not_read(toolbox, api):
    replies = {None: {"items": [1], "lost": ["eu", "us"], "nextPageToken": "n"}, "n": {"items": [2], "lost": ["eu"]}}
    api.fallback = lambda request: replies[request.query.get("pageToken")]
    pages = {"items": "reply.items", "unreachable": "reply.lost"}
    tools = [
        steps("whole", {"get": "/l", "pages": pages}),
        steps("each", {"get": "/l", "pages": pages | {"give": "=item"}}),
    ]
    client = toolbox.serve([source(api), *tools]).client()
    cut = {"limit": "unreachable", "notice": "The list may be incomplete, since the service could not read eu and us."}
    assert client.rows("whole") == [[1, 2], {"_truncated": {"rows": 1} | cut}]
    assert client.rows("each") == [1, 2, {"_truncated": {"rows": 2} | cut}]


def test_a_list_is_whole_or_an_error(toolbox, api):
    listing = steps("list", {"get": "/l", "pages": {"items": "reply.items", "give": "=item"}, "tolerate": [404]})
    client = toolbox.serve([source(api, maxQueryResultRows=3), listing]).client()
    api.routes["/l"] = {"items": [1], "nextPageToken": "same"}
    assert "leads nowhere" in client.tool_error("list")
    api.routes["/l"] = lambda r: Reply(status=404) if r.query else {"items": [1], "nextPageToken": "n"}
    assert "404" in client.tool_error("list")
    api.routes["/l"] = {"items": "no list"}
    assert "malformed" in client.tool_error("list")
    api.routes["/l"] = lambda _: {"items": [1, 2], "nextPageToken": str(len(api.requests))}
    assert "maxQueryResultRows" in client.call("list")["content"][3]["text"]


def test_no_error_shows_a_secure_value(toolbox, api):
    api.fallback = lambda request: Reply({"error": {"message": f"nothing at {request.path}"}}, 404)
    secure = {"parameters": [{"name": "tenant", "type": "string", "description": "T.", "secure": True}]}
    tools = [
        steps("plain", {"get": "/{args.tenant}"}) | secure,
        steps("kept", {"get": "/{args.tenant}", "tolerate": ["any"]}, {"result": "=response.error"}) | secure,
        steps("own", {"fail": "not {args.tenant}"}) | secure,
    ]
    client = toolbox.serve([source(api, returnFullError=True), *tools]).client()
    for name in "plain", "kept", "own":
        text = client.call(name, {}, {"tenant": "tenant-4711"})["content"][0]["text"]
        assert "[hidden]" in text and "4711" not in text
    quiet = toolbox.serve([source(api), *tools]).client()
    assert quiet.tool_error("plain", {}, {"tenant": "t"}).endswith("HTTP status 404")


def test_a_mistake_is_a_load_error_with_its_place(toolbox, api):
    mistakes = {
        'the name "replu" is unknown here; did you mean "reply"?': [{"get": "/"}, {"result": "=replu"}],
        'there is no function "lowr"': [{"result": "=lowr('A')"}],
        "args.missing, which is none of its parameters": [{"get": "/{args.missing}"}],
        'needs the "/" that starts a path': [{"get": "http://other/"}],
        'needs "}" at its character': [{"get": "/{1"}],
        'did you mean "query"': [{"get": "/", "querry": {}}],
        "a step is a map with": [{"fetch": "/"}],
        'needs "writes: false"': [{"post": "/", "pages": {"items": "reply"}}],
        "a variable cannot stand here": [{"get": "/${HOME}"}],
    }
    tools = [steps(f"t{index}", *written) for index, written in enumerate(mistakes.values())]
    done = toolbox.run("validate", config=[source(api), *tools])
    lines = (done.stdout + done.stderr).splitlines()
    for index, message in enumerate(mistakes):
        assert any(re.search(rf'tools.yaml:\d+:\d+: .*tool "t{index}"', line) and message in line for line in lines)
