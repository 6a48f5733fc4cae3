"""Names that mean one thing to a rule or to the scanner, and could mean another to the engine."""

import json

import pytest

from support import shop, tool

OWN = "tenant = :tenant_id"


def serve(toolbox, database, engine, *more, **rules):
    ask = tool("sql", f"{engine}-execute-sql", sessionParameters=[shop.TENANT_PARAMETER], **rules)
    return toolbox.serve([database.source(), ask, *more]).client()


def rows(client, sql):
    return client.rows("sql", {"sql": sql}, shop.SECURE)


def error(client, sql):
    return client.tool_error("sql", {"sql": sql}, shop.SECURE)


def test_an_alias_does_not_change_what_true_means_to_a_filter(toolbox, sqlite):
    sqlite.sql("CREATE TABLE docs (tenant, shared, body); INSERT INTO docs VALUES ('acme', 0, 'a'), ('ZZ', 0, 'ZZ')")
    client = serve(toolbox, sqlite, "sqlite", rowFilters={"docs": f"{OWN} OR shared = TRUE"})
    bodies = "value FROM json_each((SELECT json_group_array(body) FROM docs))"
    for alias in ('AS "true"', "true", "'True'", "[true]"):
        assert "choose another alias" in error(client, f"SELECT (0) {alias}, {bodies}")
    honest = f"SELECT true AS a, 1 IS NOT true AS b, 'true' AS c, 0 AS \"false\", {bodies}"
    assert rows(client, honest) == [{"a": 1, "b": 0, "c": "true", "false": 0, "value": "a"}]


def test_a_column_does_not_stand_in_for_a_filter_s_row_or_table(toolbox, postgres):
    postgres.sql("""CREATE TABLE docs (tenant text, "passwordHash" text, digest text);
        INSERT INTO docs VALUES ('acme', 'ZZ', 'ZZ'), ('ZZ', 'ZZ', 'ZZ');""")
    client = serve(
        toolbox,
        postgres,
        "postgres",
        rowFilters={"docs": "to_jsonb(docs) ->> 'tenant' = :tenant_id"},
        maskedColumns={"docs.digest": "left(docs::text, 5)"},
        hiddenColumns=["*.passwordHash"],
    )
    outer = """FROM (SELECT '{"tenant": "acme"}'::jsonb AS docs) mine"""
    own = [{"tenant": "acme", "digest": "(acme"}]
    assert rows(client, "TABLE docs") == own
    assert rows(client, f"SELECT (SELECT json_agg(d) FROM docs d) AS seen {outer}") == [{"seen": own}]
    captured = "SELECT (SELECT public.docs.tenant FROM (SELECT 'other' AS tenant) docs) FROM docs"
    assert "FROM-clause entry" in error(client, captured)


def test_a_second_with_clause_does_not_uncover_a_table(toolbox, mariadb):
    mariadb.sql(shop.script(shop.all_rows()))
    listed = tool("listed", "mysql-execute-sql", readOnly=True, allowedTables=["products"])
    client = serve(toolbox, mariadb, "mysql", listed, rowFilters={"orders": OWN})
    union = "WITH {0} AS (SELECT 'a' AS status) SELECT 'b' UNION (WITH other AS (SELECT 1) SELECT status FROM {0})"
    assert "give it another name" in error(client, union.format("orders"))
    assert "give it another name" in client.tool_error("listed", {"sql": union.format("orders")})
    nested = "WITH {0} AS (SELECT 1 AS a) SELECT * FROM (WITH other AS (SELECT 2 AS b) SELECT * FROM {0}, other) t"
    assert rows(client, nested.format("recent")) == [{"a": 1, "b": 2}]
    assert client.rows("listed", {"sql": nested.format("products")}) == [{"a": 1, "b": 2}]


def test_the_schema_tools_hide_a_column_with_an_accented_capital(toolbox, mariadb):
    mariadb.sql("CREATE TABLE people (id INT, Überweisung INT, KEY (Überweisung))")
    tools = [tool("list", "mysql-list-tables"), tool("search", "mysql-search-schema")]
    client = toolbox.serve([mariadb.source(hiddenColumns=["people.Überweisung"]), *tools]).client()
    shown = json.dumps([client.rows("list", {"table_names": "people"}), client.rows("search", {"pattern": "e"})])
    assert "people" in shown and "berweisung" not in shown


@pytest.mark.slow
def test_a_server_that_folds_case_does_so_beyond_ascii(toolbox, mariadb_server):
    class Folding(type(mariadb_server)):
        def _run(self, command, text=""):
            is_setup = "--initialize-insecure" in command  # MySQL settles this when its files are made
            return super()._run(command + ["--lower-case-table-names=1"] * is_setup, text)

    with Folding("--lower-case-table-names=1") as server:
        database = server.new_database()
        database.sql("CREATE TABLE größe (tenant TEXT); INSERT INTO größe VALUES ('acme'), ('ZZ')")
        client = serve(toolbox, database, "mysql", rowFilters={f"{database.name}.*": True, "größe": OWN})
        for name in ("größe", "GRÖßE"):
            assert rows(client, f"SELECT * FROM {name}") == [{"tenant": "acme"}]
