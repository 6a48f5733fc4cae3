"""What is the same for every tool: narrowing guards, hints, SQL Commenter, and `wait`."""

import re
from urllib.parse import unquote_plus

import pytest

from support import tool

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"


@pytest.mark.parametrize(
    ("on_source", "narrower", "wider"),
    [
        ({"readOnly": True}, {"writeMode": "blocked"}, {"readOnly": False}),
        ({"writeMode": "confirm"}, {"readOnly": True}, {"writeMode": "allowed"}),
        ({"allowedTables": ["main.*"]}, {"allowedTables": ["main.a"]}, {"allowedTables": ["mainly.a"]}),
        ({"allowedTables": ["a", "b"]}, {"allowedTables": []}, {"allowedTables": ["a", "c"]}),
        ({"allowedFunctions": ["f", "g"]}, {"allowedFunctions": ["g"]}, {"allowedFunctions": ["h"]}),
        ({"queryTimeout": "10s"}, {"queryTimeout": "1s"}, {"queryTimeout": "1m"}),
        ({"maxQueryResultRows": 5}, {"maxQueryResultRows": 4}, {"maxQueryResultRows": -1}),
        ({"maxResultBytes": 500}, {"maxResultBytes": 500}, {"maxResultBytes": 501}),
        ({"maxRowsAffected": 0}, {"maxRowsAffected": 0}, {"maxRowsAffected": 1}),
    ],
)
def test_a_tool_can_only_narrow_its_source(toolbox, sqlite, on_source, narrower, wider):
    def validate(fields):
        return toolbox.run("validate", config=[sqlite.source(**on_source), tool("t", "sqlite-execute-sql", **fields)])

    assert validate(narrower).returncode == 0
    refused = validate(wider)
    assert refused.returncode == 1 and "can only narrow" in refused.stdout + refused.stderr


def test_an_empty_list_takes_the_functions_of_its_source_from_a_tool(toolbox, sqlite):
    source = sqlite.source(readOnly=True, allowedFunctions=["sqlite_log"])
    tools = tool("inherits", "sqlite-execute-sql"), tool("none", "sqlite-execute-sql", allowedFunctions=[])
    client = toolbox.serve([source, *tools]).client()
    arguments = {"sql": "SELECT sqlite_log(0, 'x') AS a"}
    assert client.rows("inherits", arguments) == [{"a": None}]
    refusal = client.tool_error("none", arguments)
    assert "function 'sqlite_log' is not allowed" in refusal and '"allowedFunctions"' in refusal


def test_validate_tells_of_a_list_that_binds_nothing(toolbox, sqlite):
    fixed = tool("t", "sqlite-sql", statement="SELECT 1", allowedTables=["a"])
    done = toolbox.run("validate", config=[sqlite.source(), fixed])
    assert done.returncode == 0 and "no effect on this tool" in done.stdout + done.stderr


def test_only_a_statement_that_found_nothing_gives_the_error_for_that(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1)")
    tools = {
        "none": {"statement": "SELECT a FROM t WHERE a = 0"},
        "cut": {"statement": "SELECT 'too long' AS a", "maxResultBytes": 5},
        "write": {"statement": "UPDATE t SET a = 2"},
    }
    config = [tool(name, "sqlite-sql", errorIfEmpty="no such row", **fields) for name, fields in tools.items()]
    client = toolbox.serve([sqlite.source(), *config]).client()
    assert client.tool_error("none").endswith("no such row")
    assert client.rows("cut") == [{"_truncated": {"rows": 0, "limit": "maxResultBytes"}}]
    assert client.call("write")["_meta"]["toolbox/rowsAffected"] == 1


def test_a_limit_is_not_raised_for_a_write(toolbox, sqlite):
    sqlite.sql("CREATE TABLE jobs (id); INSERT INTO jobs VALUES (1), (2), (3)")
    statement = "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs LIMIT ?) RETURNING id"
    most = {"name": "most", "type": "integer", "description": "How many."}
    take = tool("take", "sqlite-sql", statement=statement, parameters=[most], limitedBy="most")
    assert len(toolbox.invoke("take", {"most": 1}, config=[sqlite.source(), take])) == 1
    assert sqlite.sql("SELECT count(*) FROM jobs") == "2"


def test_a_misspelt_argument_is_pointed_out_and_a_foreign_one_is_not(toolbox, sqlite):
    parameters = [{"name": "status", "type": "string", "default": "any"}]
    find = tool("find", "sqlite-sql", statement="SELECT ? AS status", parameters=parameters)
    client = toolbox.serve([sqlite.source(), find]).client()

    assert 'did you mean "status"' in client.call("find", {"stauts": "open"})["_meta"]["toolbox/notice"]
    assert "toolbox/notice" not in client.call("find", {"toolCallId": "c1"})["_meta"]


def comment_seen_by(postgres, launcher, *flags, **source):
    own_text = tool("own", "postgres-sql", statement="SELECT current_query() AS q")
    client = launcher.serve([postgres.source(**source), own_text], *flags).client()
    attributes = {"client.user.id": "o'hara */ DROP", "client.model": "m 1"}
    meta = {"traceparent": TRACE, "dev.mcp-toolbox/telemetry": attributes}
    text = client.call("own", _meta=meta)["content"][0]["text"]
    comment = re.search(r"/\*(.*?)\*/ SELECT", text)
    return comment and {key: unquote_plus(value) for key, value in re.findall(r"([\w.]+)='([^']*)'", comment[1])}


def test_sql_commenter_sends_what_upstream_does_and_as_text(toolbox, upstream, postgres):
    ours, theirs = (comment_seen_by(postgres, launcher, "--sql-commenter") for launcher in (toolbox, upstream))

    assert ours["client.user.id"] == "o'hara */ DROP"
    assert ours.pop("traceparent")[:35] == theirs.pop("traceparent")[:35] == TRACE[:35]
    assert theirs.pop("server").startswith(ours.pop("server"))
    assert ours == theirs


def test_a_source_overrides_the_commenter_flag(toolbox, postgres):
    assert comment_seen_by(postgres, toolbox, "--sql-commenter", sqlCommenter=False) is None
    assert comment_seen_by(postgres, toolbox, sqlCommenter=True)["tool.name"] == "own"


def test_wait_answers_as_upstream_does(toolbox, upstream):
    config = [tool("pause", "wait", None, timeout="5ms")]
    ours, theirs = (launcher.serve(config).client() for launcher in (toolbox, upstream))

    for duration in ("1.5ms", "0s", "1001ms", "20us", "7ns"):
        assert ours.rows("pause", {"duration": duration}) == theirs.rows("pause", {"duration": duration})
    assert "duration" in ours.tool_error("pause", {"duration": "soon"})
    assert ours.rows("pause", {"duration": ""}) == ["Wait for 5ms completed successfully."]


@pytest.mark.builds("asan", "tsan")
def test_a_wait_can_be_cancelled(toolbox):
    server = toolbox.stdio([tool("pause", "wait", None, timeout="1s")])
    client = server.client()
    call = client.call_message("pause", {"duration": "24h"})
    client.send(call)
    client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": call["id"]}})

    assert server.stop() == 0 and client.receive() is None
