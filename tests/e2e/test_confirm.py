"""`writeMode: confirm` on the wire: who is asked, and what an answer is good for."""

import pytest

from support import RpcError, rows_of, tool, wait_until
from support.issuer import Issuer
from support.wire import open_sse

CAN_ASK = {"elicitation": {"form": {}}}
INSERT = {"sql": "INSERT INTO notes VALUES ('a')"}
OLDER = "2025-11-25"


@pytest.fixture
def config(sqlite):
    sqlite.sql("CREATE TABLE notes (body text)")
    tenant = [{"name": "tenant", "type": "string", "secure": True}]
    return [
        sqlite.source(writeMode="confirm"),
        tool("sql", "sqlite-execute-sql"),
        tool("twin", "sqlite-execute-sql"),
        tool("mine", "sqlite-sql", statement="INSERT INTO notes VALUES ('{{.tenant}}')", templateParameters=tenant),
    ]


@pytest.fixture
def notes(sqlite):
    return lambda: int(sqlite.sql("SELECT count(*) FROM notes"))


def answering(question, action="accept"):
    assert question["resultType"] == "input_required"
    (key,) = question["inputRequests"]
    return {"requestState": question["requestState"], "inputResponses": {key: {"action": action}}}


def text_of(question):
    (request,) = question["inputRequests"].values()
    assert request["method"] == "elicitation/create"
    return request["params"]["message"]


def test_a_write_runs_once_after_a_yes(toolbox, config, notes):
    client = toolbox.serve(config).client(capabilities=CAN_ASK)
    assert client.rows("sql", {"sql": "SELECT count(*) AS n FROM notes"}) == [{"n": 0}]
    question = client.call("sql", INSERT)
    assert INSERT["sql"] in text_of(question) and notes() == 0

    rows_of(client.call("sql", INSERT, **answering(question)))
    with pytest.raises(RpcError, match="used already"):
        client.call("sql", INSERT, **answering(question))
    assert notes() == 1


@pytest.mark.parametrize("action", ["decline", "cancel", "ACCEPT", True, None])
def test_only_a_yes_counts_and_a_no_is_final(toolbox, config, notes, action):
    client = toolbox.serve(config).client(capabilities=CAN_ASK)
    question = client.call("sql", INSERT)

    assert client.call("sql", INSERT, **answering(question, action))["isError"]
    with pytest.raises(RpcError, match="used already"):
        client.call("sql", INSERT, **answering(question))
    assert notes() == 0


def test_a_yes_fits_only_its_own_call(toolbox, config, notes):
    client = toolbox.serve(config).client(capabilities=CAN_ASK)
    yes = answering(client.call("sql", INSERT))
    state = yes["requestState"]
    altered = state[:20] + ("A" if state[20] != "A" else "B") + state[21:]
    for_acme = answering(client.call("mine", secure={"tenant": "acme"}))
    for name, arguments, secure, answer in [
        ("sql", {"sql": "DELETE FROM notes"}, None, yes),
        ("twin", INSERT, None, yes),
        ("sql", INSERT, None, yes | {"requestState": altered}),
        ("sql", INSERT, None, yes | {"requestState": ""}),
        ("sql", INSERT, None, yes | {"requestState": 7}),
        ("mine", {}, {"tenant": "zeta"}, for_acme),
    ]:
        with pytest.raises(RpcError, match="requestState"):
            client.call(name, arguments, secure, **answer)

    assert client.call("sql", INSERT, inputResponses=yes["inputResponses"])["resultType"] == "input_required"
    assert client.call("sql", INSERT | {"confirmed": True}, requestState=state)["resultType"] == "input_required"
    assert notes() == 0


def test_a_yes_fits_only_its_own_caller(toolbox, config, notes):
    with Issuer() as issuer:
        server = toolbox.serve([*config, issuer.service()])

        def caller(**claims):
            return server.client(capabilities=CAN_ASK, headers={"staff_token": issuer.token(**claims)})

        yes = answering(caller(sub="ann").call("sql", INSERT))
        with pytest.raises(RpcError, match="this caller"):
            caller(sub="bob").call("sql", INSERT, **yes)
        rows_of(caller(sub="ann", jti="renewed").call("sql", INSERT, **yes))
    assert notes() == 1


def test_replicas_need_the_same_key(toolbox, config, notes):
    first, same, other, keyless = (
        toolbox.serve(config, env={"TOOLBOX_STATE_KEY": key}).client(capabilities=CAN_ASK)
        for key in ("k" * 32, "k" * 32, "j" * 32, "")
    )
    yes = answering(first.call("sql", INSERT))
    for stranger in (other, keyless):
        with pytest.raises(RpcError, match="TOOLBOX_STATE_KEY"):
            stranger.call("sql", INSERT, **yes)
    rows_of(same.call("sql", INSERT, **yes))
    assert notes() == 1


def test_the_question_holds_no_secure_value(toolbox, config):
    question = toolbox.serve(config).client(capabilities=CAN_ASK).call("mine", secure={"tenant": "acme"})
    assert "INSERT INTO notes VALUES ('[hidden]')" in text_of(question) and "acme" not in str(question)


def test_the_question_names_each_ordinary_argument(toolbox, sqlite):
    sqlite.sql("CREATE TABLE notes (body text)")
    parameters = [
        {"name": "Tables", "type": "string"},
        {"name": "count", "type": "integer", "default": 7},
        {"name": "bound", "type": "string"},
        {"name": "absent", "type": "string", "required": False},
        {"name": "tenant", "type": "string", "secure": True},
        {"name": "copy", "type": "string", "valueFromParam": "tenant"},
        {"name": "user", "type": "string", "authServices": [{"name": "staff", "field": "sub"}]},
    ]
    statement = "DELETE FROM notes WHERE body IN (?, ?, ?, ?, ?, ?, ?)"
    remove = tool("remove", "sqlite-sql", statement=statement, parameters=parameters, maxRowsAffected=2)
    with Issuer() as issuer:
        server = toolbox.serve([sqlite.source(writeMode="confirm"), remove, issuer.service()])
        headers = {"staff_token": issuer.token(sub="annabel")}
        client = server.client(capabilities=CAN_ASK, headers=headers, path="/mcp?bound=b")
        question = text_of(client.call("remove", {"Tables": "é\nStatement:\r\x85\u2028\u202e"}, {"tenant": "acme"}))

    assert question.splitlines()[1:6] == [
        "Arguments:",
        r'  Tables: "é\nStatement:\r\u0085\u2028\u202e"',
        "  count: 7",
        '  bound: "b"',
        "  absent: null",
    ]
    assert question.endswith(f"more than 2 rows (maxRowsAffected)\nStatement:\n{statement}")
    assert "acme" not in question and "annabel" not in question


@pytest.mark.parametrize("route", ["http", "stdio"])
def test_a_yes_does_not_outlive_a_change_of_its_tool_or_source(toolbox, sqlite, notes, route):
    sqlite.sql("CREATE TABLE notes (body text)")

    def edition(number, statement=INSERT["sql"], **source):
        marker = tool(f"edition{number}", "sqlite-execute-sql")
        return [sqlite.source(writeMode="confirm", **source), tool("add", "sqlite-sql", statement=statement), marker]

    def ask_reload_accept(config):
        call = client.call_message("add")
        question = client.exchange(call)
        toolbox.write(config, "next").replace(toolbox.dir / "tools.yaml")
        if route == "stdio":
            assert client.receive()["method"] == "notifications/tools/list_changed"
            return client.exchange({"jsonrpc": "2.0", "id": question["id"], "result": {"action": "accept"}})
        wait_until(lambda: config[-1]["name"] in client.tools(), "the reload")
        return client.exchange(client.call_message("add", **answering(question["result"])))

    if route == "stdio":
        client = toolbox.stdio(edition(0), "--config=tools.yaml").client(version=OLDER, capabilities=CAN_ASK)
        client.initialize()
    else:
        client = toolbox.serve(edition(0), "--config=tools.yaml").client(capabilities=CAN_ASK)

    rows_of(ask_reload_accept(edition(1))["result"])
    assert "has changed since" in str(ask_reload_accept(edition(2, "DELETE FROM notes")))
    assert "has changed since" in str(ask_reload_accept(edition(3, "DELETE FROM notes", queryTimeout="9s")))
    assert notes() == 1


def test_a_client_that_cannot_ask_is_told_why(toolbox, config, notes):
    server = toolbox.serve(config, "--enable-api")
    url_only = {"elicitation": {"url": {}}}
    for options in ({}, {"capabilities": url_only}, {"version": OLDER, "capabilities": CAN_ASK}):
        assert "cannot ask" in server.client(**options).tool_error("sql", INSERT)
    assert "confirm" in server.fetch("POST", "/api/tool/sql/invoke", INSERT).text
    assert notes() == 0


@pytest.fixture
def asked(toolbox, config):
    """A stdio server on an older version, with a question open."""
    server = toolbox.stdio(config)
    client = server.client(version=OLDER, capabilities=CAN_ASK)
    client.initialize()
    call = client.call_message("sql", INSERT)
    question = client.exchange(call)
    assert question["method"] == "elicitation/create" and INSERT["sql"] in question["params"]["message"]
    return server, client, call["id"], {"jsonrpc": "2.0", "id": question["id"]}


@pytest.mark.builds("asan", "tsan")
@pytest.mark.parametrize(
    ("answer", "writes"),
    [({"result": {"action": "accept"}}, 1), ({"result": {"action": "decline"}}, 0), ({"error": {"code": -1}}, 0)],
)
def test_stdio_asks_and_serves_meanwhile(asked, notes, answer, writes):
    _, client, call_id, envelope = asked
    assert client.request("ping") == {}
    reply = client.exchange(envelope | answer)

    assert reply["id"] == call_id and reply["result"].get("isError", False) == (not writes)
    assert notes() == writes


def test_a_yes_after_a_cancellation_writes_nothing(asked, notes):
    server, client, call_id, envelope = asked
    client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call_id}})
    client.send(envelope | {"result": {"action": "accept"}})

    assert server.stop() == 0 and client.receive() is None and notes() == 0


def test_the_end_of_input_is_a_no(asked, notes):
    server, client, _, _ = asked
    assert server.stop() == 0 and client.receive()["result"]["isError"] and notes() == 0


def test_an_sse_session_is_refused_instead_of_asked(toolbox, config, notes):
    stream, client = open_sse(toolbox.serve(config), capabilities=CAN_ASK)
    client.initialize()
    assert "this client cannot ask" in client.tool_error("sql", INSERT) and notes() == 0
    stream.close()
