"""Tokens and tool definitions as real issuers write them, and as real models' APIs take them."""

import base64

import pytest

from support import tool
from support.issuer import DISCOVERY, Issuer
from support.standin import Reply

SOURCE = {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"}
FLAGS = ("--toolbox-url", "https://toolbox.example")
ONE = tool("one", "sqlite-sql", statement="SELECT 1 AS n")
RFC_8414 = "/.well-known/oauth-authorization-server"


@pytest.fixture
def issuer():
    with Issuer() as running:
        yield running


def status(server, token, name="one"):
    client = server.client(headers={"Authorization": f"Bearer {token}"})
    return client.post(client.call_message(name)).status


def from_claim(name, field, type="string", **fields):
    parameter = {"name": "who", "type": type, "authServices": [{"name": "staff", "field": field}], **fields}
    return tool(name, "sqlite-sql", statement="SELECT ? AS who", parameters=[parameter])


def test_scopes_count_in_either_claim_as_text_or_a_list(toolbox, issuer):
    config = [SOURCE, issuer.service(mcpEnabled=True, scopesRequired=["read"]), ONE | {"scopesRequired": ["write"]}]
    server = toolbox.serve(config, *FLAGS)
    for name in ["scope", "scp"]:
        for scopes, expected in [
            ("write read", 200),
            (["write", 7, "read"], 200),
            ("read", 403),
            (["read", "writer"], 403),
            (["rea", "d", "write"], 403),
            ([], 403),
            ({"read": True, "write": True}, 403),
        ]:
            assert status(server, issuer.token(**{name: scopes})) == expected, (name, scopes)
    assert status(server, issuer.token(scope="read", scp=["write"])) == 200


def test_a_claim_is_found_by_its_path_and_converted(toolbox, issuer):
    item = {"name": "i", "type": "integer", "description": "d"}
    cases = [
        ("app_metadata.store", {}, {"app_metadata": {"store": "north"}}, "north"),
        ("a.b", {}, {"a.b": "whole", "a": {"b": "path"}}, "whole"),
        ("https://example.com/app.a.b", {}, {"https://example.com/app": {"a": {"b": "deep"}}}, "deep"),
        ("a.b", {}, {"a": "text"}, None),
        ("a.b", {}, {"a": {"c": "other"}}, None),
        ("store", {"type": "integer"}, {"store": "2"}, 2),
        ("store", {"type": "integer"}, {"store": "2 OR 1=1"}, None),
        ("store", {"type": "integer"}, {"store": ""}, None),
        ("store", {"type": "integer", "maxValue": 1}, {"store": "2"}, None),
        ("store", {}, {"store": 9007199254740993}, "9007199254740993"),
        ("store", {}, {"store": {"id": 2}}, None),
        ("share", {"type": "float"}, {"share": "0.5"}, 0.5),
        ("verified", {"type": "boolean"}, {"verified": "true"}, 1),
        ("stores", {"type": "array", "items": item}, {"stores": ["1", 2]}, [1, 2]),
    ]
    tools = [from_claim(f"t{n}", field, **fields) for n, (field, fields, _, _) in enumerate(cases)]
    server = toolbox.serve([SOURCE, issuer.service(), *tools])
    for n, (_, _, claims, expected) in enumerate(cases):
        client = server.client(headers={"staff_token": issuer.token(**claims)})
        if expected is None:
            assert "2" not in client.tool_error(f"t{n}"), claims
        else:
            assert client.rows(f"t{n}") == [{"who": expected}]


def test_a_confirmation_is_tied_to_a_claim_at_a_path(toolbox, issuer, sqlite):
    sqlite.sql("CREATE TABLE t (a)")
    add = from_claim("add", "app.store") | {"statement": "INSERT INTO t VALUES (?)", "writeMode": "confirm"}
    server = toolbox.serve([sqlite.source(), issuer.service(), add])

    def call(store, **more):
        client = server.client(
            headers={"staff_token": issuer.token(app={"store": store})}, capabilities={"elicitation": {}}
        )
        return client.exchange(client.call_message("add", **more))

    yes = {"requestState": call("1")["result"]["requestState"], "inputResponses": {"confirm": {"action": "accept"}}}
    assert "was not issued for" in call("2", **yes)["error"]["message"]
    call("1", **yes)
    assert sqlite.sql("SELECT a FROM t") == "1"


@pytest.mark.parametrize(
    ("path", "place"), [("", RFC_8414), ("/a/b/", f"{RFC_8414}/a/b"), ("/a", f"/a{RFC_8414}"), ("/a", f"{DISCOVERY}/a")]
)
@pytest.mark.slow
def test_metadata_is_found_where_rfc_8414_puts_it(toolbox, issuer, path, place):
    issuer.routes[place] = issuer.routes.pop(DISCOVERY)
    server = toolbox.serve(
        [SOURCE, issuer.service(mcpEnabled=True, authorizationServer=issuer.url + path), ONE], *FLAGS
    )
    assert [status(server, issuer.token(aud=audience)) for audience in ["app", "other"]] == [200, 401]


@pytest.mark.parametrize("method", ["client_secret_basic", "client_secret_post"])
def test_introspection_with_client_credentials_and_no_keys(toolbox, issuer, method):
    secret = toolbox.dir / "secret"

    def introspect(request):
        if method == "client_secret_basic":
            is_known = request.headers["Authorization"] == f"Basic {base64.b64encode(b'my%3Aapp:s+%26%25').decode()}"
        else:
            is_known = (request.form.get("client_id"), request.form.get("client_secret")) == ("my:app", "s &%")
        return issuer.claims(active=request.form["token"] == token) if is_known else Reply(status=401)

    token = issuer.token()
    metadata = {
        "introspection_endpoint": f"{issuer.url}/check",
        "introspection_endpoint_auth_methods_supported": [method],
    }
    issuer.routes = {RFC_8414: {"issuer": issuer.url} | metadata, "/check": introspect}
    client = {"introspectionClientId": "my:app", "introspectionClientSecret": {"file": str(secret)}}
    secret.write_text("outdated\n")
    server = toolbox.serve([SOURCE, issuer.service(mcpEnabled=True, **client), ONE], *FLAGS)
    assert status(server, token) == 401
    assert "introspectionClientId" in server.log and "outdated" not in server.log
    secret.write_text("s &%\n")
    assert [status(server, each) for each in [token, issuer.token(sub="8"), "opaque"]] == [200, 401, 401]

    half = issuer.service(mcpEnabled=True, introspectionClientId="app")
    assert "go together" in toolbox.run("validate", config=[half]).stderr


def test_what_the_bearer_token_fills_is_not_required(toolbox, issuer):
    server = toolbox.serve([SOURCE, issuer.service(mcpEnabled=True), from_claim("me", "email")], *FLAGS)
    client = server.client(headers={"Authorization": f"Bearer {issuer.token()}"})
    assert client.tools()["me"]["inputSchema"]["required"] == []
    assert client.rows("me") == client.rows("me", {"who": "bob"}) == [{"who": "ann@example.com"}]
    lacking = server.client(headers={"Authorization": f"Bearer {issuer.token(email=None)}"})
    assert "which the token lacks" in lacking.tool_error("me", {"who": "bob"})


def test_only_strings_have_an_enum(toolbox):
    item = {"name": "i", "type": "integer", "description": "An id.", "allowedValues": [1, "2"]}
    parameters = [
        {"name": "s", "type": "string", "allowedValues": ["a", "b"]},
        {"name": "n", "type": "integer", "allowedValues": [1, 2, 3], "excludedValues": [3]},
        {"name": "f", "type": "float", "allowedValues": [0.5]},
        {"name": "b", "type": "boolean", "allowedValues": [True]},
        {"name": "a", "type": "array", "items": item},
    ]
    server = toolbox.serve([SOURCE, tool("t", "sqlite-sql", statement="SELECT ?, ?, ?, ?, ?", parameters=parameters)])
    properties = server.client().tools()["t"]["inputSchema"]["properties"]
    assert properties.pop("s") == {"type": "string", "description": "A value.", "enum": ["a", "b"]}
    assert "enum" not in str(properties)
    assert [each.get("items", each)["description"] for each in properties.values()] == [
        "A value. (allowed values: 1, 2)",
        "A value. (allowed values: 0.5)",
        "A value. (allowed values: true)",
        "An id. (allowed values: 1, 2)",
    ]


def test_validate_warns_of_names_that_models_refuse(toolbox):
    names = {"shop.orders": 'refuse a "."', "a" * 65: "more than 64", "a-_" * 21 + "z": None}
    done = toolbox.run("validate", config=[SOURCE, *(ONE | {"name": name} for name in names)])
    assert done.returncode == 0
    for line, (name, warning) in zip(done.stderr.splitlines(), list(names.items())[:2], strict=True):
        assert name in line and warning in line


def test_validate_finds_a_placeholder_in_the_place_of_a_name(toolbox):
    misplaced = [
        "SELECT * FROM $1",
        "SELECT * FROM a JOIN $1 USING (id)",
        "SELECT * FROM shop.$1",
        "SELECT (SELECT 1 FROM /* it */ $1)",
        "INSERT INTO $1 VALUES (1)",
        "UPDATE $1 SET a = 1",
        "delete from $1",
        "SELECT * FROM a ORDER BY $1 DESC",
        "SELECT 1 FROM a GROUP BY $1",
    ]
    honest = [
        "SELECT extract(year FROM $1), substring('a' FROM $1), trim(BOTH FROM $1)",
        "SELECT 1 FROM a WHERE b IS NOT DISTINCT FROM $1",
        "SELECT 'FROM $1', $1 -- FROM $1",
        "SELECT * FROM unnest($1) ORDER BY $1 <-> v LIMIT $1",
        "SELECT " + "(" * 300 + "$1" + ")" * 300,
    ]
    source = {"kind": "source", "name": "db", "type": "postgres", "host": "h", "port": 1, "database": "d", "user": "u"}
    parameters = [{"name": "x", "type": "string"}]
    tools = [
        tool(f"t{n}", "postgres-sql", statement=sql, parameters=parameters) for n, sql in enumerate(misplaced + honest)
    ]
    lines = toolbox.run("validate", config=[source | {"password": "p"}, *tools]).stderr.splitlines()
    for n, line in zip(range(len(misplaced)), lines, strict=True):
        assert f'"t{n}"' in line and "templateParameters" in line


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb"])
@pytest.mark.slow
def test_the_error_of_such_a_statement_names_what_to_use(request, toolbox, engine):
    source = request.getfixturevalue(engine).source()
    statement = f"SELECT * FROM {'$1' if engine == 'postgres' else '?'}"
    rows = tool("rows", f"{source['type']}-sql", statement=statement, parameters=[{"name": "table", "type": "string"}])
    client = toolbox.serve([source, rows, rows | {"name": "guarded", "readOnly": True}]).client()
    for name in ["rows", "guarded"]:
        assert '"templateParameters"' in client.tool_error(name, {"table": "orders"})
