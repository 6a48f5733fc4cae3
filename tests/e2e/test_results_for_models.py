"""What tells a model how to go on: cut cells, advice, descriptions, counts and instructions."""

import base64
import json
import re

import pytest

from support import tool
from support.bigquery import page
from support.rentals import TABLES


@pytest.fixture(params=["sqlite", "postgres", pytest.param("mariadb", marks=pytest.mark.slow)])
def database(request):
    return request.getfixturevalue(request.param)


def serve(toolbox, database, *tools, flags=(), **fields):
    source = database.source(**fields)
    return toolbox.serve([source, tool("sql", f"{source['type']}-execute-sql"), *tools], *flags).client()


def description(client):
    return client.tools()["sql"]["inputSchema"]["properties"]["sql"]["description"]


def test_a_long_cell_is_cut_at_a_character(toolbox, database):
    client = serve(toolbox, database, maxCellBytes=5, maxResultBytes=200)
    row = client.rows("sql", {"sql": "SELECT 'éééé' AS a, 'exact' AS b, 1234567890 AS n, NULL AS z"})
    assert row == [{"a": "éé...[cut from 8 bytes]", "b": "exact", "n": 1234567890, "z": None}]
    is_sqlite = database.source()["type"] == "sqlite"
    huge = "hex(zeroblob(1500000))" if is_sqlite else "repeat('0', 3000000)"
    assert client.rows("sql", {"sql": f"SELECT {huge} AS a"}) == [{"a": "00000...[cut from 3000000 bytes]"}]


def test_cells_that_are_no_text(toolbox, postgres):
    sql = """SELECT '{"key": "value"}'::jsonb AS j, '[1]'::jsonb AS short, ARRAY[100, 200, 300] AS a,
        'abcdefghij'::bytea AS b, date '2024-01-02' AS d"""
    (table,) = serve(toolbox, postgres, maxCellBytes=8, resultFormat="table").rows("sql", {"sql": sql})
    start = base64.b64encode(b"abcdef").decode()
    cells = ['{"key":"...[cut from 15 bytes]', [1], "[100,200...[cut from 13 bytes]", f"{start}...[cut from 10 bytes]"]
    assert table["rows"] == [[*cells, "2024-01-02"]]


def test_bigquery_cuts_a_cell_and_not_its_row(toolbox, google):
    google.results = page() | {"schema": {"fields": [{"name": "s", "type": "STRING"}]}}
    google.results["rows"] = [{"f": [{"v": "x" * 2_000_000}]}]
    client = google.serve(toolbox, maxCellBytes=3, maxResultBytes=100).client()
    assert client.rows("sql", {"sql": "SELECT 1"}) == [{"s": "xxx...[cut from 2000000 bytes]"}]
    assert description(client).endswith(
        "The dialect is GoogleSQL. A result is cut after 50 rows or 100 bytes. A cell is cut after 3 bytes."
    )


def test_a_tool_can_only_shorten_its_source_s_cells(toolbox, sqlite):
    config = [sqlite.source(maxCellBytes=10), tool("sql", "sqlite-execute-sql", maxCellBytes=11)]
    assert '"maxCellBytes" widens it' in toolbox.run("validate", config=config).stderr


def test_only_a_model_s_own_read_gets_advice(toolbox, sqlite):
    sqlite.sql(TABLES)
    fixed = tool("fixed", "sqlite-sql", statement="SELECT id FROM shops")
    client = serve(toolbox, sqlite, fixed, maxQueryResultRows=1, resultFormat="table")
    assert "ORDER BY and OFFSET" in client.rows("sql", {"sql": "SELECT id FROM shops"})[0]["notice"]
    assert "notice" not in client.rows("sql", {"sql": "SELECT 1"})[0]
    for (table,) in client.rows("fixed"), client.rows("sql", {"sql": "DELETE FROM damages RETURNING leg"}):
        assert table["truncated"] and "notice" not in table


def test_the_argument_tells_the_dialect_and_the_caps(toolbox, database):
    assert description(serve(toolbox, database)) == "The sql to execute."
    caps = {"maxQueryResultRows": 20, "maxResultBytes": 900, "queryTimeout": "5s"}
    dialect, rest = re.search(r"The dialect is (.*?)\. (.*)", description(serve(toolbox, database, **caps))).groups()
    assert rest == "A result is cut after 20 rows or 900 bytes. A statement may run for 5s."
    name, version = dialect.split()
    asked = {"SQLite": "SELECT sqlite_version()"}.get(name, "SELECT version()")
    assert version in serve(toolbox, database).rows("sql", {"sql": f"{asked} AS v"})[0]["v"]
    unconnected = serve(toolbox, database, flags=["--defer-source-connect"], **caps)
    assert re.search(r"The dialect is (SQLite|PostgreSQL|MySQL)\. A result", description(unconnected))


def test_a_write_reports_its_rows_beside_the_result(toolbox, database):
    database.sql(TABLES)
    client = serve(toolbox, database)

    def count(sql):
        result = client.call("sql", {"sql": sql})
        assert not result.get("isError"), result
        return result.get("_meta", {}).get("toolbox/rowsAffected")

    assert count("SELECT * FROM damages") is None
    assert [count("DELETE FROM damages"), count("DELETE FROM damages")] == [2, 0]


def test_a_refusal_names_the_schema_tool(toolbox, sqlite):
    sqlite.sql(TABLES)
    schema = tool("look", "sqlite-describe-schema")
    advice = "; call look to see the tables and columns"
    cases = [
        ({"allowedTables": ["hires"]}, "SELECT * FROM sqlite_master"),
        ({"rowFilters": {"hires": True}}, "SELECT * FROM shops"),
        ({"rowFilters": {"hires": True}}, "PRAGMA table_info(hires)"),
        ({"hiddenColumns": ["*.email"]}, "SELECT * FROM emails"),
    ]
    for guards, sql in cases:
        assert serve(toolbox, sqlite, schema, **guards).tool_error("sql", {"sql": sql}).endswith(advice)
    elsewhere = sqlite.source("other"), schema | {"source": "other"}
    guards, sql = cases[0]
    assert "look" not in serve(toolbox, sqlite, *elsewhere, **guards).tool_error("sql", {"sql": sql})


def test_a_list_says_when_its_limit_cut_it(toolbox, postgres):
    postgres.sql("CREATE VIEW a AS SELECT 1; CREATE MATERIALIZED VIEW b AS SELECT 2")
    client = serve(toolbox, postgres, tool("views", "postgres-list-views"))
    whole, cut = (client.call("views", {"limit": limit}) for limit in (2, 1))
    assert [json.loads(item["text"])["view_name"] for item in whole["content"]] == ["a", "b"]
    assert "toolbox/truncated" not in whole.get("_meta", {})
    assert cut["content"] == whole["content"][:1]
    assert cut["_meta"]["toolbox/truncated"] == {"rows": 1, "limit": "limit"}
    config = [postgres.source(), tool("t", "postgres-sql", statement="SELECT 1", limitedBy="most")]
    assert '"limitedBy" must name an integer' in toolbox.run("validate", config=config).stderr


def test_the_nameless_group_s_description_is_the_instructions(toolbox, sqlite):
    glossary = 'A "hire" is one rental.\nDistances are in km.'
    config = [sqlite.source(), {"kind": "group", "description": glossary}, {"kind": "group", "name": "other"}]
    server = toolbox.serve(config)
    for path in "/mcp", "/mcp/other":
        assert server.client(path=path, version="2025-06-18").initialize()["instructions"] == glossary
        assert server.client(path=path).request("server/discover")["instructions"] == glossary
    assert "instructions" not in toolbox.serve([sqlite.source()]).client(version="2025-06-18").initialize()
