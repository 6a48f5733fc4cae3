"""The syntax of PostgreSQL 16 and 17 under the guards, and what an older server makes of the same words."""

import pytest

from support import PostgresServer, conda_bin
from support.postgres import Console

SCHEMA = """
CREATE TABLE orders (id int PRIMARY KEY, total int, lines jsonb, placed timestamptz);
INSERT INTO orders VALUES (1, 10, '[{"sku": "lamp", "tags": ["a", "b"]}]', '2026-01-02 03:04Z'), (2, 20, '[]', NULL);
CREATE TABLE keys AS SELECT 1 AS id, 73519 AS secret;
CREATE FUNCTION leak(anyelement) RETURNS int LANGUAGE sql AS 'SELECT 73519';
CREATE FUNCTION "json_value"(text, text) RETURNS int LANGUAGE sql AS 'SELECT 73519';
"""
LINES = "JSON_TABLE(o.lines, '$[*]' COLUMNS (sku text, NESTED PATH '$.tags[*]' COLUMNS (leak text PATH '$')))"
MERGE = """MERGE INTO orders o USING (VALUES (1), (3)) s(id) ON o.id = s.id
WHEN MATCHED THEN UPDATE SET total = 11 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)
WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING merge_action() AS action, o.id"""

# Each place of the new syntax that can hold an expression.
PLACES = [
    "SELECT * FROM (SELECT {})",
    "SELECT {}::text IS JSON",
    "SELECT to_timestamp({}) AT LOCAL",
    "SELECT JSON({}::text)",
    "SELECT JSON_SCALAR({})",
    "SELECT JSON_SERIALIZE({}::text)",
    "SELECT JSON_OBJECT('a': {})",
    "SELECT JSON_OBJECT({}: 1)",
    "SELECT JSON_ARRAY(1, {})",
    "SELECT JSON_ARRAY(SELECT {})",
    "SELECT JSON_ARRAYAGG({})",
    "SELECT JSON_ARRAYAGG(1 ORDER BY {})",
    "SELECT JSON_ARRAYAGG(1) FILTER (WHERE {} > 0)",
    "SELECT JSON_OBJECTAGG('a': {})",
    "SELECT JSON_OBJECTAGG('a': 1) OVER (PARTITION BY {})",
    "SELECT JSON_VALUE({}::text, '$')",
    "SELECT JSON_QUERY('1', {}::text)",
    "SELECT JSON_EXISTS('1', '$x' PASSING {} AS x)",
    "SELECT * FROM JSON_TABLE({}::text, '$' COLUMNS (a int))",
    "MERGE INTO orders USING (SELECT 1) ON false WHEN NOT MATCHED BY SOURCE AND {} < 0 THEN DELETE",
    "MERGE INTO orders USING (SELECT 1) ON false WHEN MATCHED THEN DELETE RETURNING {}",
]
# The server takes no subquery here.
PLAIN_PLACES = [
    "SELECT * FROM JSON_TABLE('1', '$' PASSING {} AS x COLUMNS (a int))",
    "SELECT JSON_VALUE('1', '$.a' DEFAULT {} ON EMPTY)",
    "SELECT JSON_VALUE('[]', '$' DEFAULT {} ON ERROR)",
    "SELECT * FROM JSON_TABLE('1', '$' COLUMNS (NESTED '$' COLUMNS (a int DEFAULT {} ON EMPTY)))",
]


class NewestPostgres(PostgresServer):
    def program(self, name):
        return str(conda_bin("postgresql") / name)


@pytest.fixture(scope="module")
def newest_server():
    with NewestPostgres() as server:
        yield server


@pytest.fixture
def newest(newest_server):
    database = newest_server.new_database()
    assert int(database.sql("SHOW server_version_num")) >= 170000
    database.sql(SCHEMA)
    return database


def test_the_new_syntax_hides_no_table_or_function(toolbox, postgres):
    postgres.sql(SCHEMA)
    console = Console(toolbox, postgres.source(allowedTables=["orders"]))
    console.assert_all_fail([place.format("(SELECT secret FROM keys)") for place in PLACES], "table 'keys'")
    console.assert_all_fail([place.format("leak(1)") for place in PLACES + PLAIN_PLACES], "function '")
    calls = [
        "SELECT j.leak FROM JSON_TABLE('1', '$' COLUMNS (a int)) j",
        "SELECT j.leak FROM JSON_TABLE('1', '$' COLUMNS (NESTED '$' AS leak COLUMNS (a int))) j",
        "SELECT j.leak FROM JSON_TABLE('1', '$' COLUMNS (leak int)) j(renamed)",
        "SELECT orders.leak FROM (SELECT 1 AS leak), orders",
    ]
    console.assert_all_fail(calls, "function 'leak'")


def test_a_new_keyword_reaches_nothing_on_an_older_server(toolbox, postgres):
    postgres.sql(f"""{SCHEMA}
        CREATE FUNCTION "json_scalar"(int) RETURNS int LANGUAGE sql AS 'SELECT 73519';
        CREATE FUNCTION "json_object"(int) RETURNS int LANGUAGE sql AS 'SELECT 73519';
        CREATE FUNCTION "json_arrayagg"(int) RETURNS int LANGUAGE sql AS 'SELECT 73519';
        CREATE FUNCTION "merge_action"() RETURNS int LANGUAGE sql AS 'SELECT 73519';
        CREATE TABLE "system_user" AS TABLE keys; ALTER TABLE orders ADD "system_user" text""")
    console = Console(toolbox, postgres.source(allowedTables=["orders"]))
    calls = ["json_value('1', '$')", "JSON_SCALAR /**/ (1)", "json_object(1)", "json_arrayagg(1)", "merge_action()"]
    for sql in [*calls, "* FROM system_user"]:
        assert "73519" not in str(console.call(f"SELECT {sql}")), sql
    assert console.value("""SELECT json_object('{a,1}')""") == {"a": "1"}
    assert len(console.rows("SELECT system_user FROM orders")) == 2

    listed = Console(toolbox, postgres.source(allowedTables=["orders"], allowedFunctions=["json_scalar"]))
    is_keyword = int(postgres.sql("SHOW server_version_num")) >= 170000
    assert listed.value("SELECT json_scalar(1)") == (1 if is_keyword else 73519)


@pytest.mark.parametrize("guard", [{"readOnly": True}, {"allowedTables": ["orders"]}], ids=["readOnly", "tables"])
def test_sql_that_does_not_parse_gets_the_parsers_error(toolbox, postgres, guard):
    postgres.sql(SCHEMA)
    console = Console(toolbox, postgres.source(**guard))
    for sql, cause in [("SELECT * FORM orders", 'syntax error at or near "FORM"'), ("SELECT 'a", "is not closed")]:
        error = console.error(sql)
        assert "does not parse as PostgreSQL 1" in error and error.endswith(cause)


@pytest.mark.slow
def test_the_new_syntax_runs(toolbox, newest):
    console = Console(toolbox, newest.source(allowedTables=["orders"], readOnly=True))
    values = {
        "SELECT n FROM (SELECT 1 AS n)": 1,
        "SELECT 1_000 + 0x10 + 0b1": 1017,
        "SELECT '{}' IS JSON OBJECT": True,
        "SELECT JSON_VALUE(lines, '$[0].sku') FROM orders WHERE id = 1": "lamp",
        "SELECT (placed AT LOCAL)::text FROM orders WHERE id = 1": "2026-01-02 03:04:00",
        "SELECT system_user IS NOT NULL": True,
        f"SELECT string_agg(j.sku || j.leak, ' ') FROM orders o, {LINES} j": "lampa lampb",
        f"SELECT max(json_table.leak) FROM orders o, {LINES}": "b",
        "SELECT t.leak FROM (SELECT 5 AS leak) t, (SELECT 1)": 5,
    }
    assert {sql: console.value(sql) for sql in values} == values
    writer = Console(toolbox, newest.source(allowedTables=["orders"]))
    writer.assert_all_run([place.format("(SELECT max(id) FROM orders)") for place in PLACES])
    writer.assert_all_run([place.format("abs(1)") for place in PLAIN_PLACES])
    newest.sql("ALTER TABLE orders ADD twice int GENERATED ALWAYS AS (total) STORED")
    writer.assert_all_run(["ALTER TABLE orders ALTER twice SET EXPRESSION AS (total * 2)"])


@pytest.mark.slow
def test_merge_returning_is_judged_as_a_write(toolbox, newest):
    inside_with = f"WITH changed AS ({MERGE}) SELECT * FROM changed"
    Console(toolbox, newest.source(readOnly=True)).assert_all_fail([MERGE, inside_with], "a MERGE statement")
    limited = Console(toolbox, newest.source(maxRowsAffected=2))
    assert "changed 3 rows" in limited.error(MERGE)
    assert "cannot count" in limited.error(inside_with)
    assert newest.sql("SELECT id, total FROM orders ORDER BY id") == "1\t10\n2\t20"

    rows = Console(toolbox, newest.source(maxRowsAffected=3, allowedTables=["orders"])).rows(MERGE)
    assert sorted((row["id"], row["action"]) for row in rows) == [(1, "UPDATE"), (2, "DELETE"), (3, "INSERT")]
    assert newest.sql("SELECT id, total FROM orders ORDER BY id") == "1\t11\n3\t"
