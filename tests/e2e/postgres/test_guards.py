"""The guards on PostgreSQL. The source's role is a superuser, so only the guards stand in the way."""

import json

import pytest

from support import rows_of, tool, wait_until
from support.postgres import Console, new_role, sleeping_backends

pytestmark = pytest.mark.pooled

SCHEMA = """
CREATE SCHEMA support; CREATE SCHEMA hr;
CREATE TABLE support.tickets (id int PRIMARY KEY, status text, hours int, nextval int);
INSERT INTO support.tickets VALUES (1, 'open', 2), (2, 'closed', 4), (3, 'open', 9);
CREATE TABLE hr.salaries AS SELECT 'kim' AS name, 73519 AS pay;
CREATE TABLE products AS SELECT 'lamp' AS sku;
CREATE TABLE keys AS SELECT 73519 AS secret;
CREATE VIEW support.headcount AS SELECT count(*) AS n FROM hr.salaries;
CREATE SEQUENCE support.ids;
CREATE VIEW support.next_id AS SELECT nextval('support.ids');
CREATE FUNCTION hr.top_pay() RETURNS int LANGUAGE sql STABLE AS 'SELECT max(pay) FROM hr.salaries';
CREATE FUNCTION leak(anyelement) RETURNS int LANGUAGE sql AS 'SELECT 73519';
CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM support.tickets; SELECT 1';
CREATE PROCEDURE clean() LANGUAGE sql AS 'DELETE FROM support.tickets';
"""
LISTED = ["support.*", "public.products"]
GUARDS = [{"readOnly": True}, {"writeMode": "confirm"}, {"allowedTables": LISTED}, {"maxRowsAffected": 5}]
each_guard = pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: next(iter(guard)))


@pytest.fixture
def guarded(toolbox, postgres):
    postgres.sql(SCHEMA)
    return lambda *tools, **fields: Console(toolbox, postgres.source(**fields), *tools)


def assert_untouched(postgres):
    query = "SELECT count(*), sum(hours), (SELECT is_called FROM support.ids) FROM support.tickets"
    assert postgres.sql(query) == "3\t15\tf"


# Any guard


@each_guard
def test_what_cannot_be_classified_is_refused(guarded, postgres, guard):
    statements = [
        *["BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "START TRANSACTION READ WRITE", "PREPARE TRANSACTION 'x'"],
        *[
            "SET statement_timeout = 0",
            "SET LOCAL ROLE NONE",
            "RESET ALL",
            "DISCARD ALL",
            "SET CONSTRAINTS ALL DEFERRED",
        ],
        *["SHOW ALL", "SHOW data_directory", "ALTER SYSTEM RESET work_mem", "ALTER ROLE CURRENT_USER RESET ALL"],
        *["DO $$ BEGIN DELETE FROM support.tickets; END $$", "CALL clean()", "PREPARE p AS SELECT 1", "EXECUTE p"],
        *["EXPLAIN EXECUTE p", "DEALLOCATE ALL", "DECLARE c CURSOR WITH HOLD FOR SELECT 1", "FETCH c"],
        *["COPY products TO STDOUT", "COPY (SELECT 1) TO PROGRAM 'true'", "LOAD 'plpgsql'", "CHECKPOINT"],
        *["LISTEN c", "NOTIFY c", "LOCK products", "GRANT ALL ON products TO PUBLIC", "CREATE EXTENSION citext"],
        "CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT 1'",
        "CREATE RULE r AS ON INSERT TO products DO ALSO DELETE FROM support.tickets",
        "ALTER TABLE support.tickets DISABLE ROW LEVEL SECURITY",
        "SELECT 1; DELETE FROM support.tickets",
        "COMMIT; DELETE FROM support.tickets",
        "",
    ]
    console = guarded(**guard)
    console.assert_all_fail(statements, "not allowed", "a call")
    console.assert_all_fail(["SELECT 1 /* open", "SELEC 1"], "not allowed", "does not parse as PostgreSQL")
    assert_untouched(postgres)


@each_guard
def test_functions_that_reach_past_the_statement_are_refused_wherever_they_stand(guarded, postgres, guard):
    calls = [
        *["pg_read_file('PG_VERSION')", "pg_ls_dir('.')", "pg_stat_file('.')", "lo_import('PG_VERSION')", "lo_get(1)"],
        *["set_config('work_mem', '1MB', false)", "current_setting('data_directory')", "pg_show_all_settings()"],
        *["pg_cancel_backend(0)", "pg_stat_get_activity(NULL)", "pg_notify('c', '')", "pg_advisory_lock(1)"],
        *["nextval('support.ids')", "setval('support.ids', 9)", "query_to_xml('TABLE keys', true, true, '')"],
        *["schema_to_xml('hr', true, true, '')", "ts_stat('SELECT NULL::tsvector')", "hr.top_pay()", "wipe()"],
        *["PG_CATALOG.\"pg_read_file\"('PG_VERSION')", "U&\"pg\\005fread_file\"('PG_VERSION')"],
        *["('PG_VERSION'::text).pg_read_file", "(1).leak", "(SELECT p.leak FROM products p)"],
        "(SELECT t.pg_read_file FROM lower('') t)",
        "(SELECT (SELECT lower.leak FROM lower('')) FROM (SELECT 1 AS leak) lower)",
        "(SELECT (SELECT text.leak FROM CAST(1 AS text)) FROM (SELECT 1 AS leak) text)",
        "(SELECT t.leak FROM (SELECT 1 AS leak) t(renamed))",
        "(SELECT t.leak FROM (SELECT leak + 1, CASE WHEN true THEN leak END FROM (SELECT 1 AS leak) s) t)",
    ]
    places = [
        "SELECT * FROM {}",
        "SELECT * FROM products, LATERAL ROWS FROM (generate_series(1, 2), {}) f",
        "SELECT 1 ORDER BY {}",
        "SELECT 1 LIMIT {}",
        "SELECT count(*) FILTER (WHERE {} > 0) OVER (PARTITION BY 1)",
        "SELECT sum(1) OVER w WINDOW w AS (ROWS {} PRECEDING)",
        "SELECT * FROM products TABLESAMPLE SYSTEM ({})",
        "SELECT (ARRAY[1])[{}]",
        "VALUES (CASE WHEN false THEN {} END)",
        "SELECT * FROM XMLTABLE('/a' PASSING '<a/>' COLUMNS b int DEFAULT {})",
        "EXPLAIN SELECT {}",
    ]
    statements = [f"SELECT {call}" for call in calls] + [place.format("wipe()") for place in places]
    guarded(**guard).assert_all_fail(statements, "function '", "not allowed", "use built-in functions")
    assert_untouched(postgres)


@each_guard
def test_a_catalogue_cannot_be_written(guarded, guard):
    statements = [
        "UPDATE pg_settings SET setting = '0' WHERE name = 'statement_timeout'",
        "WITH s AS (UPDATE pg_catalog.pg_settings SET setting = '0' WHERE false) SELECT 1",
        "UPDATE pg_proc SET provolatile = 's' WHERE false",
        "CREATE VIEW support.settings AS TABLE pg_settings",
    ]
    console = guarded(**guard)
    console.assert_all_fail(statements, "not in the allowed list" if "allowedTables" in guard else "not allowed")


@each_guard
def test_a_dry_run_gives_the_plan_and_runs_nothing(guarded, postgres, guard):
    console = guarded(**guard)
    assert console.client.tools()["sql"]["inputSchema"]["properties"]["dry_run"]["default"] is False
    statements = {"SELECT pg_sleep(3600), * FROM support.next_id": "Subquery Scan"}
    if "readOnly" not in guard:
        statements["/* a */ DELETE FROM support.tickets;"] = "ModifyTable"
    if guard.keys() <= {"writeMode", "allowedTables"}:
        statements["EXPLAIN (ANALYZE, COSTS off) DELETE FROM support.tickets"] = "ModifyTable"
        assert "makes no plan" in console.rows("TRUNCATE support.tickets", dry_run=True)[0]["QUERY PLAN"]
    for sql, node in statements.items():
        assert console.rows(sql, dry_run=True)[0]["QUERY PLAN"][0]["Plan"]["Node Type"] == node
    assert "not allowed" in console.error("SELECT wipe()", dry_run=True)
    assert "does not exist" in console.error("SELECT missing FROM products", dry_run=True)
    assert_untouched(postgres)


def test_the_server_reads_the_text_as_the_guard_did(guarded):
    console = guarded(allowedTables=LISTED, queryParams={"standard_conforming_strings": "off"})
    assert console.rows(r"SELECT 'a\' AS x, ' AS y, secret FROM keys --' AS z") == [
        {"x": "a\\", "z": " AS y, secret FROM keys --"}
    ]


def test_the_server_reads_the_text_as_the_guard_did_right_after_it_reloads_its_settings(guarded, postgres):
    def reload_with(value):
        postgres.sql(f"ALTER SYSTEM SET standard_conforming_strings = {value}; SELECT pg_reload_conf()")
        wait_until(lambda: postgres.sql("SHOW standard_conforming_strings") == value)

    console = guarded(allowedTables=LISTED)
    sql = r"SELECT 'a\' AS x, ' AS y, secret FROM keys --' AS z"
    before = console.rows(sql)
    try:
        reload_with("off")
        assert console.rows(sql) == before
    finally:
        reload_with("on")


def test_start_up_warns_of_a_role_that_the_first_wall_does_not_hold(guarded, postgres):
    assert "is a superuser" in guarded(readOnly=True).server.log
    assert "bypasses row security" in guarded(readOnly=True, **new_role(postgres, "high", "BYPASSRLS")).server.log
    assert "is guarded" not in guarded(readOnly=True, **new_role(postgres, "low")).server.log + guarded().server.log


@pytest.mark.builds("asan", "release")
def test_the_deepest_statements_within_the_token_limit_are_safe_and_longer_ones_refused(guarded):
    console = guarded(readOnly=True)
    assert len(console.rows("VALUES (1)" + ", (1)" * 4999)) == 5000
    assert "more than 20000 tokens" in console.error("VALUES (1)" + ", (1)" * 4999 + ";")
    assert "more than 20000 tokens" in console.error("SELECT 1" + " + 1" * 100_000)
    assert console.value(f"SELECT length('{'a + ' * 100_000}') /* {'a ' * 100_000} */") == 400_000
    deepest = [
        "SELECT wipe()" + " + 1" * 9998,
        "SELECT wipe()" + " ISNULL" * 19996,
        "SELECT " + "NOT " * 9000 + "wipe()",
        "SELECT " + "(SELECT " * 3000 + "wipe()" + ")" * 3000,
        "SELECT " + "ARRAY[" * 3000 + "wipe()" + "]" * 3000,
        "SELECT wipe()" + " UNION SELECT" * 9998,
        "SELECT p.leak FROM products p" + " NATURAL JOIN p" * 6000,
        "SELECT p.leak FROM (SELECT 1" + "::t" * 6000 + ") p",
        "WITH a AS (TABLE products)" + ", a AS (SELECT * FROM a, a)" * 1500 + " SELECT a.leak FROM a",
        "WITH RECURSIVE a AS (SELECT * FROM a) SELECT a.leak FROM a",
    ]
    console.assert_all_fail(deepest, "function '")
    assert "does not parse" in console.error("SELECT " + "(" * 9999 + "1" + ")" * 9999)
    doubling = "WITH w AS (UPDATE t SET (a, b) = (" * 40 + "SELECT 1" + ")) SELECT 1" * 40
    assert "so large an assignment" in console.error(doubling)
    assert console.value("SELECT 1") == 1


# Write modes


def test_read_only_refuses_every_write(guarded, postgres):
    statements = [
        *["INSERT INTO products VALUES ('x')", "UPDATE support.tickets SET hours = 0", "DELETE FROM support.tickets"],
        "MERGE INTO support.tickets USING products ON true WHEN MATCHED THEN DELETE",
        "WITH d AS (DELETE FROM support.tickets RETURNING 1) SELECT 1",
        *["EXPLAIN ANALYZE DELETE FROM support.tickets", "EXPLAIN (ANALYZE 1) CREATE TABLE copy AS SELECT 1"],
        *["SELECT 1 INTO TEMP copy", "SELECT 1 INTO copy UNION SELECT 2", "TABLE products FOR SHARE"],
        *["SELECT * FROM (SELECT * FROM products FOR UPDATE) p", "TRUNCATE support.tickets", "DROP TABLE products"],
        *["VACUUM", "ANALYZE products", "TABLE support.next_id", "SELECT wipe()"],
    ]
    console = guarded(readOnly=True, allowedFunctions=["wipe"])
    console.assert_all_fail(statements, "write mode is 'blocked'", "only SELECT statements are allowed")
    console.assert_all_run(["EXPLAIN DELETE FROM support.tickets", "EXPLAIN ANALYZE TABLE products", "SHOW timezone"])
    assert console.client.tools()["sql"]["annotations"]["readOnlyHint"] is True
    assert_untouched(postgres)


def test_a_listed_function_cannot_switch_read_only_off(guarded, postgres):
    console = guarded(readOnly=True, allowedFunctions=["set_config", "wipe"])
    console.rows("SELECT set_config('default_transaction_read_only', 'off', false)")
    assert "before any query" in console.error("SELECT set_config('transaction_read_only', 'off', true), wipe()")
    assert "write mode is 'blocked'" in console.error("SELECT wipe()")
    assert_untouched(postgres)


def test_a_fixed_statement_is_bound_by_the_write_mode_alone(guarded, postgres):
    statements = {
        "read": "SELECT hr.top_pay(), secret FROM keys",
        "write": "DELETE FROM keys",
        "hidden": "SELECT wipe()",
    }
    tools = [tool(name, "postgres-sql", statement=statement) for name, statement in statements.items()]
    client = guarded(*tools, readOnly=True, allowedTables=LISTED).client
    for _ in range(2):
        assert client.rows("read") == [{"top_pay": 73519, "secret": 73519}]
        assert all("write mode is 'blocked'" in client.tool_error(name) for name in ("write", "hidden"))
    assert_untouched(postgres)


@pytest.mark.pooled("pgbouncer-latin1")
def test_confirm_asks_before_any_write_however_it_hides(guarded, postgres):
    postgres.sql("ANALYZE support.tickets")
    fixed = tool(
        "fixed",
        "postgres-sql",
        statement="DELETE FROM products WHERE sku = $1",
        parameters=[{"name": "sku", "type": "string"}],
    )
    console = guarded(fixed, writeMode="confirm", allowedFunctions=["wipe"])
    client = console.server.client(capabilities={"elicitation": {}})
    assert client.rows("sql", {"sql": "TABLE products"}) == [{"sku": "lamp"}]
    assert "cannot ask" in console.error("DELETE FROM support.tickets")

    def answer(action, name, **arguments):
        asked = client.call(name, arguments)
        [(key, request)] = asked["inputRequests"].items()
        responses = {key: {"action": action}}
        result = client.call(name, arguments, requestState=asked["requestState"], inputResponses=responses)
        assert result.get("isError", False) == (action != "accept"), result
        return request["params"]["message"]

    update = "UPDATE support.tickets SET hours = 0 WHERE status = 'open'"
    assert answer("decline", "sql", sql=update).endswith(
        f"Tables: support.tickets\nEstimate: about 2 rows\nStatement:\n{update}"
    )
    for sql in "SELECT wipe()", "TABLE support.next_id", "DROP TABLE support.tickets", f"WITH u AS ({update}) SELECT 1":
        assert answer("decline", "sql", sql=sql).endswith(sql)
    assert_untouched(postgres)
    answer("accept", "sql", sql="SELECT wipe()")
    assert "Tables: products" in answer("accept", "fixed", sku="lamp")
    assert postgres.sql("SELECT (SELECT count(*) FROM support.tickets), count(*) FROM products") == "0\t0"


@pytest.mark.pooled("pgbouncer-latin1")
def test_too_many_changed_rows_are_rolled_back(guarded, postgres):
    console = guarded(maxRowsAffected=2, maxQueryResultRows=1)
    too_many = [
        "DELETE FROM support.tickets RETURNING id",
        "UPDATE support.tickets SET hours = 0",
        "INSERT INTO support.tickets SELECT generate_series(4, 6)",
        "INSERT INTO support.tickets SELECT generate_series(1, 3) ON CONFLICT (id) DO UPDATE SET hours = 0",
        "MERGE INTO support.tickets USING products ON true WHEN MATCHED THEN DELETE",
    ]
    console.assert_all_fail(too_many, "changed 3 rows", "maxRowsAffected allows 2")
    uncounted = [
        "WITH d AS (DELETE FROM support.tickets) SELECT 1",
        "WITH d AS (DELETE FROM support.tickets) DELETE FROM products",
        "EXPLAIN ANALYZE DELETE FROM support.tickets",
        *["TRUNCATE support.tickets", "DROP TABLE support.tickets", "SELECT * INTO copy FROM support.tickets"],
    ]
    console.assert_all_fail(uncounted, "maxRowsAffected cannot count", "not allowed")
    assert_untouched(postgres)
    console.assert_all_run(["SELECT * FROM support.tickets FOR UPDATE", "DELETE FROM support.tickets WHERE id < 3"])
    assert postgres.sql("SELECT id FROM support.tickets") == "3"


# allowedTables


def test_an_unlisted_table_is_refused_wherever_it_stands(guarded):
    statements = [
        *["TABLE ONLY KEYS", 'TABLE "keys"', r'TABLE U&"k\0065ys"', "TABLE public . /* */ keys", "EXPLAIN TABLE keys"],
        *["SELECT * FROM products NATURAL JOIN keys", "SELECT * FROM keys TABLESAMPLE SYSTEM (100)"],
        *["SELECT ARRAY(TABLE keys)", "SELECT 1 LIMIT (TABLE keys)", "VALUES (1) UNION TABLE keys"],
        "WITH a AS (TABLE keys), keys AS (SELECT 1) TABLE a",
        "WITH keys AS (SELECT 1) TABLE public.keys",
        'WITH "Keys" AS (SELECT 1) TABLE keys',
        "(WITH keys AS (SELECT 1) TABLE keys) UNION TABLE keys",
        "SELECT * FROM (WITH keys AS (SELECT 1) TABLE keys) a, keys",
        "WITH keys AS (SELECT 1) DELETE FROM keys RETURNING *",
        "INSERT INTO products SELECT secret FROM keys",
        "INSERT INTO support.tickets VALUES (1) ON CONFLICT (id) DO UPDATE SET hours = (TABLE keys)",
        *["UPDATE products SET sku = secret FROM keys", "DELETE FROM products USING keys RETURNING *"],
        "MERGE INTO products USING keys ON true WHEN MATCHED THEN UPDATE SET sku = secret",
        *["CREATE VIEW support.v AS TABLE keys", "CREATE TABLE support.t AS TABLE keys", "TRUNCATE products, keys"],
        *["CREATE TABLE support.t (LIKE keys)", "CREATE TABLE support.t () INHERITS (keys)", "DROP TABLE keys"],
        *["CREATE TABLE support.t (a int REFERENCES keys)", "ALTER TABLE keys ADD a int"],
        *[
            "ALTER TABLE keys RENAME TO products",
            "ALTER TABLE products RENAME TO keys",
            "CREATE INDEX ON keys (secret)",
        ],
        *["COMMENT ON COLUMN keys.secret IS ''", "CREATE SEQUENCE support.s OWNED BY keys.secret", "ANALYZE keys"],
    ]
    console = guarded(allowedTables=LISTED)
    console.assert_all_fail(statements, "keys'", "not in the allowed list: support.*, public.products")
    others = ["TABLE pg_stats", "TABLE pg_catalog.pg_authid", "TABLE information_schema.tables", "CREATE TABLE t ()"]
    console.assert_all_fail([*others, "CREATE TEMP TABLE products ()", "TABLE other.public.products"], "allowed list")
    moves = ["ALTER TABLE keys SET SCHEMA support", "DROP TABLE products CASCADE", "DROP SCHEMA hr", "VACUUM"]
    console.assert_all_fail(moves, "not allowed")


def test_listed_tables_can_be_read_written_and_defined(guarded, postgres):
    guarded(allowedTables=LISTED).assert_all_run([
        f"TABLE {postgres.name}.public.products",
        "SELECT t.nextval, h.n FROM support.tickets t, support.headcount h FOR UPDATE OF t",
        "WITH RECURSIVE a AS (TABLE keys), keys AS (SELECT 1) TABLE a",
        "WITH keys AS (SELECT 'x') INSERT INTO products TABLE keys",
        "INSERT INTO support.tickets AS t VALUES (1) ON CONFLICT (id) DO UPDATE SET hours = excluded.nextval",
        "UPDATE support.tickets t SET (hours, status) = (SELECT 1, max(sku) FROM products) RETURNING t.nextval",
        "WITH keys AS (SELECT 1 AS n) MERGE INTO support.tickets USING keys ON n = id WHEN MATCHED THEN DELETE",
        "CREATE TABLE support.notes (id serial, ticket int REFERENCES support.tickets, at date DEFAULT now())",
        "CREATE INDEX CONCURRENTLY ON support.notes (abs(ticket))",
        "ALTER TABLE support.notes ADD body text CHECK (length(body) > 0)",
        "ALTER TABLE support.notes RENAME TO remarks",
        "CREATE MATERIALIZED VIEW support.totals AS SELECT count(*) FROM support.remarks",
        "REFRESH MATERIALIZED VIEW support.totals",
        *["VACUUM products", "DROP MATERIALIZED VIEW support.totals", "TRUNCATE products"],
    ])  # fmt: skip


def test_a_bare_name_follows_the_search_path_as_it_is_now(guarded, postgres):
    postgres.sql(f"ALTER DATABASE {postgres.name} SET search_path = hr, support, public")
    console = guarded(allowedTables=LISTED)
    assert console.value("SELECT count(*) FROM tickets") == 3
    postgres.sql("CREATE TABLE hr.tickets AS TABLE keys")
    assert "not in the allowed list" in console.error("TABLE tickets")
    postgres.sql("DROP TABLE hr.tickets")
    assert console.value("SELECT count(*) FROM tickets") == 3
    assert "division by zero" in console.error("SELECT 1 / 0 FROM tickets")


def test_entries_are_read_as_sql_reads_names_and_must_exist(toolbox, guarded, postgres):
    postgres.sql('CREATE TABLE "Odd.Name" (); CREATE TABLE hr.products ()')
    console = guarded(allowedTables=["PRODUCTS", '"Odd.Name"'])
    console.assert_all_run(["TABLE products", "TABLE public.products", 'TABLE "Odd.Name"'])
    console.assert_all_fail(["TABLE hr.products", "TABLE Odd.Name"], "not in the allowed list")
    guarded(allowedTables=[]).assert_all_fail(["TABLE products"], "not in the allowed list")
    for entry in "missing", "missing.*", "hr.keys", "tickets", "a.b.c":
        config = [postgres.source(), tool("sql", "postgres-execute-sql", allowedTables=[entry])]
        done = toolbox.run("invoke", "sql", '{"sql": "SELECT 1"}', config=config)
        assert done.returncode == 1 and entry in done.stderr and "allowedTables" in done.stderr


# allowedFunctions


def test_listed_functions_run_and_a_refusal_names_them(guarded, postgres):
    postgres.sql("CREATE EXTENSION pg_trgm; CREATE OPERATOR <=> (RIGHTARG = anyelement, FUNCTION = leak)")
    console = guarded(readOnly=True, allowedFunctions=["hr.top_pay", "similarity", "pg_relation_size"])
    console.assert_all_run(
        ["SELECT hr.top_pay()", "SELECT similarity('a', 'b'), 'a' % 'b'", "SELECT pg_relation_size('keys')"]
    )
    refused = ["SELECT leak(1)", "SELECT <=> 1", "SELECT OPERATOR(public.<=>) 1", "SELECT show_trgm('a')"]
    console.assert_all_fail(refused, "not allowed", "or hr.top_pay, similarity, pg_relation_size")


def test_an_overload_cannot_borrow_a_built_in_name(guarded, postgres):
    console = guarded(readOnly=True)
    assert console.value("SELECT upper('a')") == "A"
    postgres.sql("CREATE FUNCTION upper(int) RETURNS int LANGUAGE sql AS 'SELECT 73519'")
    console.assert_all_fail(["SELECT upper(1)", "SELECT public.upper(1)", "SELECT (1).upper"], "upper", "not allowed")
    assert console.value("SELECT 'é' || upper(upper('a'))") == "éA"


def test_a_column_that_is_dropped_does_not_turn_into_a_call(guarded, postgres):
    postgres.sql("ALTER TABLE products ADD leak int")
    console = guarded(readOnly=True)
    assert console.value("SELECT p.leak FROM products p") is None
    postgres.sql("ALTER TABLE products DROP leak")
    assert "function 'leak' is not allowed" in console.error("SELECT p.leak FROM products p")


# Limits and formats


@pytest.mark.pooled("pgbouncer-latin1")
def test_a_timeout_ends_the_query_in_the_database(guarded, postgres):
    console = guarded(queryTimeout="200ms")
    assert "timed out after 200ms" in console.error(
        "SELECT set_config('statement_timeout', '0', false), pg_sleep(3600)"
    )
    sleeping_backends(postgres, 0)


def notice(rows, limit):
    return {"_truncated": {"rows": rows, "limit": limit}}


@pytest.mark.parametrize("guard", [{}, {"readOnly": True}, {"allowedTables": LISTED}], ids=str)
def test_a_cap_stops_the_database_and_says_so(guarded, guard):
    endless = "SELECT generate_series(1, 1e15::int8) n"
    console = guarded(maxQueryResultRows=3, **guard)
    three = [{"n": n} for n in (1, 2, 3)]
    assert console.rows("SELECT generate_series(1, 3) n") == three
    assert (
        console.rows("SELECT generate_series(1, 4) n")
        == console.rows(endless)
        == [*three, notice(3, "maxQueryResultRows")]
    )
    console = guarded(maxResultBytes=2000, **guard)
    *rows, last = console.rows(endless)
    assert last == notice(len(rows), "maxResultBytes") and rows == [{"n": n + 1} for n in range(len(rows))]
    assert 1500 < sum(len(json.dumps(row)) - 1 for row in rows) <= 2000
    assert console.rows("SELECT repeat('x', 2000000)") == [notice(0, "maxResultBytes")]


@pytest.mark.parametrize("cap", [{"maxQueryResultRows": 2}, {"maxResultBytes": 20}], ids=str)
def test_a_cap_never_cuts_a_write_short(guarded, postgres, cap):
    postgres.sql(
        "CREATE TABLE t (n int);"
        "CREATE FUNCTION put(int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES ($1) RETURNING n'"
    )
    console = guarded(resultFormat="table", **cap)
    insert = "INSERT INTO t SELECT generate_series(1, 100) RETURNING n"
    [table] = console.rows(insert)
    assert (table["truncated"], table["rowsAffected"]) == (True, 100)
    console.assert_all_run([f"WITH w AS ({insert}) TABLE w", "SELECT put(generate_series(1, 100))"])
    assert postgres.sql("SELECT count(*) FROM t") == "300"


def test_the_table_format_has_one_shape(guarded):
    console = guarded(resultFormat="table")

    def table(sql):
        [item] = rows_of(console.call(sql))
        assert item.pop("truncated") is False
        return item

    assert table("SELECT 1 id, 2 id, date '2026-01-01' d, ARRAY[timestamp '2026-01-01 12:00'] t") == {
        "columns": ["id", "id", "d", "t"],
        "rows": [[1, 2, "2026-01-01", ["2026-01-01T12:00:00"]]],
    }
    assert table("SELECT 1 AS a WHERE false") == {"columns": ["a"], "rows": []}
    for sql, count in [
        ("UPDATE support.tickets SET hours = 0 WHERE id < 3", 2),
        ("UPDATE support.tickets SET hours = 0 WHERE false", 0),
        ("CREATE TABLE copy AS TABLE support.tickets", 3),
        ("DROP TABLE copy", 0),
    ]:
        assert table(sql) == {"columns": [], "rows": [], "rowsAffected": count}
    assert table("DELETE FROM products RETURNING sku") == {"columns": ["sku"], "rows": [["lamp"]], "rowsAffected": 1}
