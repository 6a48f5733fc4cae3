"""`boundValue` and `boundHeader`: a tenant for clients that know no secure parameters."""

import http.client
import json

import pytest

from support import HOST, MODERN, VERSIONS, WAIT_TIMEOUT, RpcError, rows_of, tool
from support.approver import Approver
from support.wire import open_sse

TENANT, OTHER = "acme_corp_4711", "globex_inc_0815"
HEADER = "X-Tenant-Id"
BY_VALUE, BY_HEADER = {"boundValue": "${TENANT}"}, {"boundHeader": HEADER}
ENV = {"TENANT": TENANT}
SCHEMA = f"""CREATE TABLE notes (tenant varchar(20), body varchar(20));
             INSERT INTO notes VALUES ('{TENANT}', 'ours'), ('{OTHER}', 'theirs')"""

both_ways = pytest.mark.parametrize("binding", [BY_VALUE, BY_HEADER], ids=["value", "header"])


def tenant(binding, **fields):
    return {"name": "tenant", "type": "string", "description": "The tenant.", **binding, **fields}


def mine(binding, **fields):
    statement = "SELECT body FROM notes WHERE tenant = ?"
    return tool("mine", "sqlite-sql", statement=statement, parameters=[tenant(binding)], **fields)


@pytest.fixture
def source(sqlite):
    sqlite.sql(SCHEMA)
    return sqlite.source()


@both_ways
def test_every_client_gets_the_tool_and_none_sees_the_parameter(toolbox, source, binding):
    server = toolbox.serve([source, mine(binding | {"secure": True})], "--enable-api", env=ENV)
    for version in VERSIONS:
        client = server.client(version=version, extension=False, headers={HEADER.lower(): TENANT})
        assert "tenant" not in json.dumps(client.tools()["mine"])
        assert client.rows("mine") == [{"body": "ours"}]
    assert "tenant" not in json.dumps(server.client().tools()["mine"])
    assert server.fetch("GET", "/api/tool/mine").json["tools"]["mine"]["parameters"] == []
    assert "ours" in server.fetch("POST", "/api/tool/mine/invoke", {}, {HEADER: TENANT}).text


@both_ways
def test_no_client_can_set_it(toolbox, source, binding):
    server = toolbox.serve([source, mine(binding)], "--enable-api", env=ENV)
    headers = {HEADER: TENANT}
    client = server.client(headers=headers)
    for value in [OTHER, TENANT, None]:  # the same answer, or a model could test its guesses
        assert "is set by the server" in client.tool_error("mine", {"tenant": value})
    with pytest.raises(RpcError, match="is not secure"):
        client.call("mine", secure={"tenant": OTHER})
    assert "is set by the server" in server.client(path=f"/mcp?tenant={OTHER}", headers=headers).tool_error("mine")
    assert "is set by the server" in server.fetch("POST", "/api/tool/mine/invoke", {"tenant": OTHER}, headers).text


def test_the_header_comes_exactly_once(toolbox, source):
    server = toolbox.serve([source, mine(BY_HEADER)], "--enable-api")
    client = server.client()

    def call_with(*values):
        message = client.call_message("mine")
        body = json.dumps(message).encode()
        connection = http.client.HTTPConnection(HOST, server.port, timeout=WAIT_TIMEOUT)
        connection.putrequest("POST", "/mcp")
        for name, value in [*client.headers_for(message).items(), ("Content-Length", len(body)), *values]:
            connection.putheader(name, value)
        connection.endheaders(body)
        return client.finish(connection).json["result"]

    assert rows_of(call_with((HEADER, OTHER))) == [{"body": "theirs"}]
    for values, fault in [
        ([], "is missing"),
        ([(HEADER, "")], "is empty"),
        ([(HEADER, b"caf\xe9")], "is not UTF-8"),
        ([(HEADER, TENANT), (HEADER.upper(), OTHER)], "more than once"),
        ([(HEADER, ""), (HEADER, OTHER)], "more than once"),
        ([(HEADER, TENANT), (HEADER, TENANT)], "more than once"),
    ]:
        result = call_with(*values)
        assert result["isError"] and fault in result["content"][0]["text"], values
    assert server.fetch("POST", "/api/tool/mine/invoke", {}).status == 401

    preflight = {"Origin": "http://localhost", "Access-Control-Request-Method": "POST"}
    reply = server.fetch("OPTIONS", "/mcp", None, preflight | {"Access-Control-Request-Headers": HEADER})
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_stdio_and_the_command_line(toolbox, source):
    by_header = mine(BY_HEADER) | {"name": "gated"}
    server = toolbox.stdio([source, mine(BY_VALUE), by_header], env=ENV)
    client = server.client(version="2025-06-18", extension=False)
    client.initialize()
    assert client.rows("mine") == [{"body": "ours"}]
    assert "is missing" in client.tool_error("gated")
    assert "so every call of these tools will fail: gated" in server.log

    assert toolbox.invoke("mine", env=ENV) == [{"body": "ours"}]
    assert "is set by the server" in toolbox.run("invoke", "mine", json.dumps({"tenant": OTHER}), env=ENV).stderr
    assert toolbox.invoke("gated", {"tenant": OTHER}, env=ENV) == [{"body": "theirs"}]


def test_text_becomes_the_declared_type(toolbox, source):
    config = """
        kind: tool
        name: typed
        type: sqlite-sql
        source: db
        description: A tool.
        statement: SELECT ? AS code, ? AS n, ? AS listed, ? AS h, ? AS copy
        parameters:
          - {name: code, type: string, description: d, boundValue: 007}
          - {name: n, type: integer, description: d, boundValue: "${N}"}
          - {name: listed, type: array, description: d, boundValue: [1, 2], items: {name: i, type: integer, description: d}}
          - {name: h, type: integer, description: d, boundHeader: X-N, maxValue: 9000}
          - {name: copy, type: integer, description: d, valueFromParam: h}
    """  # noqa: E501
    server = toolbox.serve([source, config], env={"N": "010"})
    row = {"code": "007", "n": 10, "listed": [1, 2], "h": 42, "copy": 42}
    assert server.client(headers={"X-N": "42"}).rows("typed") == [row]
    for text in ["9001", "x9001"]:
        assert "900" not in server.client(headers={"X-N": text}).tool_error("typed")


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb"])
def test_it_filters_rows_as_a_session_parameter(request, toolbox, engine):
    database = request.getfixturevalue(engine)
    database.sql(SCHEMA)
    type = database.source()["type"]
    config = []
    for name, binding in [("value", BY_VALUE), ("header", BY_HEADER)]:
        rules = {"sessionParameters": [tenant(binding)], "rowFilters": {"notes": "tenant = :tenant"}}
        config += [database.source(name, **rules), tool(name, f"{type}-execute-sql", source=name)]
    client = toolbox.serve(config, env=ENV).client(version="2025-06-18", extension=False, headers={HEADER: OTHER})
    sql = {"sql": "SELECT body FROM notes WHERE 1 = 0 OR 1 = 1"}
    assert (client.rows("value", sql), client.rows("header", sql)) == ([{"body": "ours"}], [{"body": "theirs"}])


def test_a_fixed_statement_shares_it_only_if_it_is_bound_the_same(toolbox, source):
    source |= {"sessionParameters": [tenant(BY_HEADER)], "rowFilters": {"notes": "tenant = :tenant"}}
    assert toolbox.serve([source, mine(BY_HEADER)]).client(headers={HEADER: TENANT}).rows("mine") == [{"body": "ours"}]
    for other in [{}, {"boundHeader": "X-Other"}, {"boundValue": OTHER}]:
        assert "declared twice" in toolbox.run("validate", config=[source, mine(other)]).stderr


@both_ways
def test_it_leaks_nowhere(toolbox, postgres, binding):
    postgres.sql(SCHEMA)
    bound, pasted = [tenant(binding)], [tenant(binding, escape="single-quotes")]
    insert = "INSERT INTO notes VALUES ({{.tenant}}, 'new')"
    with Approver() as approver:
        config = [
            postgres.source(callerLimits={"by": "tenant", "callsPerMinute": 8}),
            tool("cast", "postgres-sql", statement="SELECT $1::text::int", parameters=bound),
            tool("paste", "postgres-sql", statement="SELECT * FROM {{.tenant}}", templateParameters=bound),
            tool("ask", "postgres-sql", statement=insert, templateParameters=pasted, writeMode="confirm"),
            tool("hook", "postgres-sql", statement=insert, templateParameters=pasted, confirmWebhook=approver.webhook),
        ]
        flags = ["--enable-api", "--ui", "--log-level=debug", "--audit-log=audit.jsonl", "--audit-arguments"]
        server = toolbox.serve(config, *flags, env=ENV | approver.env)
        approver.answer({"approved": False, "reason": f"{TENANT} is frozen"})
        headers = {HEADER: TENANT}
        client = server.client(headers=headers, capabilities={"elicitation": {}})
        said = [json.dumps(client.call(name)) for name in ["cast", "paste", "ask", "hook"]]
        said += [server.fetch("POST", f"/api/tool/{name}/invoke", {}, headers).text for name in ["cast", "paste"]]
        stream, older = open_sse(server, headers=headers)
        older.post(older.call_message("cast"))
        said.append(json.dumps(stream.receive()))
        stream.close()
        said += [approver.requests[0].body.decode()]
    assert all("[hidden]" in text for text in said), said
    client.call("cast")
    said.append(client.tool_error("cast"))
    assert "limit of 8 calls" in said[-1]
    paths = ["/metrics", "/readyz", "/ui/catalog.json", "/api/toolset"]
    said += [server.fetch("GET", path, None, headers).text for path in paths]
    said += [json.dumps(client.tools()), server.log, (toolbox.dir / "audit.jsonl").read_text()]
    assert [text for text in said if "acme" in text or "4711" in text] == []


def test_a_confirmation_fits_only_its_own_tenant(toolbox, sqlite, source):
    wipe = mine(BY_HEADER, writeMode="confirm") | {"statement": "DELETE FROM notes WHERE tenant = ?"}
    server = toolbox.serve([source, wipe])

    def client(name):
        return server.client(version=MODERN, headers={HEADER: name}, capabilities={"elicitation": {}})

    state = client(TENANT).call("mine")["requestState"]
    yes = {"requestState": state, "inputResponses": {"confirm": {"action": "accept"}}}
    with pytest.raises(RpcError, match="was not issued for"):
        client(OTHER).call("mine", **yes)
    rows_of(client(TENANT).call("mine", **yes))
    assert sqlite.sql("SELECT body FROM notes") == "theirs"


def test_a_skill_holds_no_bound_value(toolbox, source):
    def generate(*tools, env=None):
        return toolbox.run("skills-generate", "--name=notes", config=[source, *tools], env=env)

    for value in [TENANT, f"${{TENANT:{TENANT}}}"]:
        refused = generate(mine({"boundValue": value}))
        assert (refused.returncode, "write it as a variable" in refused.stderr) == (1, True)
        assert not (toolbox.dir / "skills").exists()
    for env in [None, ENV]:
        assert (
            "leaves out the tool gated" in generate(mine(BY_VALUE), mine(BY_HEADER) | {"name": "gated"}, env=env).stderr
        )
        files = {path.name: path.read_text() for path in (toolbox.dir / "skills").rglob("*") if path.is_file()}
        assert sorted(files) == ["SKILL.md", "mine.js", "tools.yaml"]
        assert "tenant" not in files["SKILL.md"] and TENANT not in "".join(files.values())


def test_a_faulty_binding_does_not_load(toolbox, source):
    item = {"name": "i", "type": "string", "description": "d"}
    cases = [
        ({"boundValue": "${EMPTY}"}, '"boundValue" is empty'),
        ({"boundValue": None}, '"boundValue" is empty'),
        ({"boundHeader": "${EMPTY}"}, '"boundHeader" is empty'),
        ({"boundHeader": "X Tenant:"}, "must be the name of a header"),
        ({"boundHeader": "Mcp-Name"}, "one of MCP's own"),
        (BY_VALUE | BY_HEADER, 'cannot go with "boundHeader"'),
        (BY_HEADER | {"default": "a"}, 'cannot go with "default"'),
        (BY_HEADER | {"required": False}, 'cannot go with "required: false"'),
        (BY_HEADER | {"authServices": [{"name": "a", "field": "b"}]}, 'cannot go with "authServices"'),
        (BY_VALUE | {"type": "integer"}, 'the value is not type "integer"'),
        (BY_VALUE | {"allowedValues": ["a"]}, "the value is not an allowed value"),
        ({"type": "array", "items": item | BY_VALUE}, "belongs on the array"),
    ]
    tools = [mine(binding) | {"name": f"t{n}"} for n, (binding, _) in enumerate(cases)]
    prompt = {"kind": "prompt", "name": "p", "messages": [{"content": "a"}], "arguments": [item | BY_VALUE]}
    lines = toolbox.run("validate", config=[source, *tools, prompt], env=ENV | {"EMPTY": ""}).stderr.splitlines()
    for n, (_, message) in enumerate(cases):
        assert any(f'"t{n}"' in line and message in line for line in lines), (message, lines)
    assert any('prompt "p"' in line and 'unknown field "boundValue"' in line for line in lines)
    assert TENANT not in "".join(lines)


def test_a_sensitive_argument_comes_from_the_model_and_is_never_repeated(toolbox, postgres):
    postgres.sql("CREATE TABLE pins (pin int)")
    pin = [{"name": "pin", "type": "string", "sensitive": True}]
    with Approver() as approver:
        add = tool("add", "postgres-sql", statement="INSERT INTO pins VALUES ($1::text::int)", parameters=pin)
        config = [postgres.source(confirmWebhook=approver.webhook), add]
        client = toolbox.serve(config, "--audit-log=audit.jsonl", "--audit-arguments", env=approver.env).client()
        assert client.tools()["add"]["inputSchema"]["required"] == ["pin"]
        client.rows("add", {"pin": "73915582"})
        said = [client.tool_error("add", {"pin": value}) for value in ["73915582x", 73915582]]
    assert postgres.sql("TABLE pins") == "73915582"
    assert "73915582" not in str([said, approver.questions, (toolbox.dir / "audit.jsonl").read_text()])
