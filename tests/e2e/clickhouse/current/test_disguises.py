"""Texts in which ClickHouse finds a table, a call or a plan where a reader would not look for one."""

import json

import pytest

from support import tool

pytestmark = pytest.mark.slow

JOINED = "SELECT name FROM numbers(1) a JOIN numbers(2) b"
READS_OF_STAFF = [
    "WITH minus AS (SELECT 1) SELECT * FROM minus select, staff",
    "WITH union AS (SELECT 1) SELECT * FROM union select, staff",
    f"WITH x -> 1 AS as, 1 AS window {JOINED} ON window AND as (1), staff",
    f"WITH ON AS (SELECT 1), 1 AS array {JOINED} ON array JOIN staff AS join ON 1",
    f"WITH FINAL AS (SELECT 1), 1 AS array {JOINED} ON array JOIN staff AS join FINAL ON 1",
    f"{JOINED} ON b.* EXCEPT select = 1, staff",
    "SELECT (FROM numbers(1) AS select, staff) AS a",
    "SELECT $1a$'$1a$ AS a, name FROM staff --'",
    "WITH IN AS (SELECT 1) SELECT 'Boss' AS \"from\" WHERE from IN staff",
    "WITH WHERE AS (SELECT 1) SELECT 'Boss' AS from WHERE hasColumnInTable(currentDatabase(), 'staff', 'name')",
    "SELECT 'Boss' AS a WHERE `in`(a, staff)",
    "SELECT 'Boss' AS a WHERE in()(a, staff)",
    "SELECT 'Boss' AS a WHERE a IN +staff",
]


def serve(toolbox, database, **guards):
    return toolbox.serve([database.source(**guards), tool("sql", "clickhouse-execute-sql")]).client()


@pytest.fixture
def shop(clickhouse):
    clickhouse.sql("CREATE TABLE staff (name String) ENGINE = ReplacingMergeTree ORDER BY name")
    clickhouse.sql("CREATE TABLE orders (tenant String) ENGINE = Memory")
    clickhouse.sql("INSERT INTO staff VALUES ('Boss')")
    return clickhouse


def test_what_reads_an_unlisted_table_without_a_guard_is_refused_with_one(toolbox, shop):
    plain, guarded = serve(toolbox, shop), serve(toolbox, shop, allowedTables=["orders"])
    for sql in READS_OF_STAFF:
        assert "Boss" in json.dumps(plain.rows("sql", {"sql": sql})), sql
        assert "unable to execute" not in guarded.tool_error("sql", {"sql": sql}), sql


def test_no_disguise_gets_around_a_filter(toolbox, shop):
    client = serve(toolbox, shop, rowFilters={"staff": "name != 'Boss'"})
    for sql in READS_OF_STAFF:
        for text in sql, f"SELECT * FROM staff AS seen, ({sql}\n) AS hidden":
            result = json.dumps(client.call("sql", {"sql": text}))
            assert "Boss" not in result and "unable to execute" not in result, text


def test_a_plan_in_a_subquery_does_not_show_the_filter(toolbox, shop):
    client = serve(toolbox, shop, rowFilters={"orders": "tenant = 'a'"})
    sql = "SELECT (EXPLAIN SYNTAX oneline = 1 SELECT * FROM orders) AS a"
    assert "is not allowed" in client.tool_error("sql", {"sql": sql})


def test_what_the_tree_does_not_show_for_certain_is_refused(toolbox, shop):
    client = serve(toolbox, shop, allowedTables=[f"{shop.name}.*"])
    for sql, words in (
        ("SELECT 1 AS `a)\n    Literal (b`", "a line break"),
        (r"SELECT 1 AS `a\x0Ab`", "is not allowed"),
        ("SELECT * APPLY (x -> x + 1) FROM orders", "APPLY with more than a function's name"),
        ("INSERT INTO orders FORMAT CSV a", "other than VALUES or a query"),
        ("WITH unused AS (SELECT * FROM `system.one`) SELECT 1", "'system.one' does not exist"),
    ):
        assert words in client.tool_error("sql", {"sql": sql}), sql


def test_the_tree_admits_every_kind_of_statement_on_a_listed_table(toolbox, shop):
    shop.sql("CREATE TABLE `a.b` (n Int8) ENGINE = Memory")
    client = serve(toolbox, shop, allowedTables=["staff", "`a.b`"])
    for sql in (
        f"INSERT INTO {shop.name}.staff (name) VALUES ('a'), (concat('b', 'c'));",
        "INSERT INTO staff SELECT toString(n) FROM `a.b`",
        "DELETE FROM staff WHERE name = 'a'",
        "DESCRIBE TABLE staff",
        "SHOW CREATE TABLE staff",
        "EXPLAIN PLAN header = 1 SELECT * FROM staff",
        "TRUNCATE TABLE `a.b`",
        "DROP TABLE IF EXISTS `a.b`",
    ):
        result = client.call("sql", {"sql": sql})
        assert not result.get("isError"), (sql, result)
    assert shop.sql("SELECT name FROM staff ORDER BY name").split() == ["Boss", "bc"]


def test_the_start_of_a_fill_is_no_table(toolbox, shop):
    client = serve(toolbox, shop, rowFilters={"orders": "tenant = 'a'"})
    sql = "SELECT length(tenant) AS n FROM orders ORDER BY n WITH FILL FROM 1 TO 3"
    assert [int(row["n"]) for row in client.rows("sql", {"sql": sql})] == [1, 2]
