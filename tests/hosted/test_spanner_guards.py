"""Guards and table rules on Spanner. ZetaSQL runs its GoogleSQL, and PostgreSQL its other dialect."""

import json
import re

import pytest

from support import rentals, shop, tool
from support.shop_queries import Queries
from support.spanner import PostgresEngine, Refused, Rows, Spanner, source
from support.spanner_zetasql import GoogleSqlEngine
from support.zetasql_warehouse import Table

pytestmark = pytest.mark.slow

ADMITTED = [
    "SELECT * FROM orders",
    "@{USE_ADDITIONAL_PARALLELISM=TRUE} SELECT * FROM Orders@{FORCE_INDEX=by_total} o JOIN@{JOIN_METHOD=HASH_JOIN}"
    " `items` i ON i.order_id = o.id",
    "WITH secrets AS (SELECT * FROM orders) SELECT * FROM secrets",
    "SELECT tag FROM orders o, o.tags tag, UNNEST(o.more)",
    "SELECT NET.HOST(url), SAFE.SUBSTR(url, 1), EXTRACT(DAY FROM placed) FROM archive.orders",
    "INSERT OR UPDATE INTO orders (id) SELECT id FROM items THEN RETURN id",
    "INSERT OR IGNORE orders (id) VALUES (1)",
    "INSERT IGNORE INTO orders (id) VALUES (1)",
    "INSERT UPDATE orders (id) VALUES (1)",
    "INSERT INTO read_marks (read_at) (SELECT placed FROM orders)",
    "DELETE orders WHERE id IN (SELECT order_id FROM items)",
    "SELECT * FROM orders@{FORCE_INDEX=by_total}o",
    "SELECT COUNT(graph) graph, CAST(NULL AS STRUCT<graph STRING>) FROM orders WHERE (graph IS NULL)",
]
REFUSED = [
    "SELECT * FROM secrets",
    "SELECT * FROM orders JOIN@{JOIN_METHOD=HASH_JOIN} secrets ON true",
    "SELECT * FROM orders HASH JOIN secrets ON true",
    "SELECT * FROM orders@{FORCE_INDEX=i}, secrets",
    "SELECT * FROM `secr\\x65ts`",
    "WITH secrets AS (SELECT * FROM secrets) SELECT * FROM secrets",
    "SELECT * FROM (WITH secrets AS (SELECT 1) SELECT * FROM secrets), secrets",
    "SELECT * FROM orders vault, vault.secrets",
    "SELECT ARRAY(SELECT AS STRUCT * FROM vault.secrets) FROM orders",
    "SELECT * FROM information_schema.columns",
    "SELECT text FROM spanner_sys.query_stats_top_minute",
    "SELECT * FROM READ_everything(NULL, NULL, NULL, 1000)",
    "SELECT * FROM read@{FORCE_INDEX=_BASE_TABLE}_marks",
    "SELECT * FROM items, ord@{FORCE_INDEX=_BASE_TABLE}ers",
    "SELECT peek(1)",
    "SELECT SAFE.peek(1)",
    "SELECT (id).peek() FROM orders",
    "SELECT tags[0].name.peek() FROM orders",
    "SELECT (id).(peek)() FROM orders",
    "SELECT VALUE { GRAPH people MATCH (n) RETURN n.id LIMIT 1 }",
    "SELECT * FROM orders WHERE EXISTS { GRAPH people MATCH (n) }",
    "INSERT UPDATE secrets (id) VALUES (1)",
    "SELECT * FROM ML.PREDICT(MODEL m, TABLE orders)",
    "GRAPH people MATCH (n) RETURN n",
    "SELECT * FROM GRAPH_TABLE(people MATCH (n) RETURN n.id)",
    "INSERT OR UPDATE secrets (id) VALUES (1)",
    "UPDATE orders SET total = (SELECT MAX(id) FROM secrets) WHERE true",
    "SELECT 1; SELECT 2",
    "DROP TABLE orders",
    "CALL cancel_query('1')",
]


def catalogue(request):
    if "schemata" in request["sql"]:
        return Rows(["schema_name"], [[name] for name in ("archive", "vault") if name in request["params"]["names"]])
    if "information_schema.tables" in request["sql"]:
        tables = [["", "orders"], ["", "items"], ["", "read_marks"], ["archive", "orders"]]
        return Rows(["table_schema", "table_name", "table_type"], [[*name, "BASE TABLE"] for name in tables])
    if "routines" in request["sql"]:
        return Rows(["routine_name"], [["Peek"]])
    return Rows(["a"])


def test_lists_admit_and_refuse_googlesql(toolbox, hosted):
    hosted.answer = Spanner(catalogue)
    config = [source(allowedTables=["orders", "items", "read_marks", "archive.*"]), tool("sql", "spanner-execute-sql")]
    client = toolbox.serve(config, env=hosted.env).client()
    wrong = [(sql, result) for sql in ADMITTED if (result := client.call("sql", {"sql": sql})).get("isError")]
    wrong += [sql for sql in REFUSED if not client.call("sql", {"sql": sql}).get("isError")]
    assert not wrong
    assert not {asked.content.get("sql") for asked in hosted.log} & set(REFUSED)


def test_a_graph_query_calls_only_listed_functions(toolbox, hosted):
    hosted.answer = Spanner(catalogue)
    config = [source(readOnly=True, allowedFunctions=["geo.near"]), tool("sql", "spanner-execute-sql")]
    client = toolbox.serve(config, env=hosted.env).client()
    query = "GRAPH people MATCH (a)-[e:Knows]->(b) RETURN {}(a.name)"
    for function in "geo.near", "SAFE.geo.near", "SAFE.UPPER", "NET.HOST":
        client.rows("sql", {"sql": query.format(function)})
    for function in "peek", "vault.peek", "`vault.peek`", "SAFE.vault.peek", "ML.PREDICT":
        assert "not allowed" in client.tool_error("sql", {"sql": query.format(function)})


def test_lists_refuse_disguised_names_in_the_postgres_dialect(toolbox, hosted):
    def engine(request):
        if "information_schema.tables" in request["sql"]:
            return Rows(["table_schema", "table_name", "table_type"], [["public", "orders", "BASE TABLE"]])
        return catalogue(request)

    hosted.answer = Spanner(engine)
    config = [source(dialect="postgresql", allowedTables=["public.*"]), tool("sql", "spanner-execute-sql")]
    client = toolbox.serve(config, env=hosted.env).client()
    client.rows("sql", {"sql": "INSERT INTO read_marks (id) SELECT id FROM orders /*@ FORCE_INDEX = by_total */"})
    for sql in "SELECT peek(1)", 'SELECT U&"p\\0065ek"(1)', 'SELECT * FROM "vault.secrets"':
        assert "not allowed" in client.tool_error("sql", {"sql": sql})


def orders_under_a_filter(toolbox, hosted, run):
    def engine(request):
        if "information_schema.columns" in request["sql"]:
            names = ["table_schema", "table_name", "table_type", "column_name", "spanner_type"]
            return Rows(names, [["", "orders", "BASE TABLE", name, "STRING(MAX)"] for name in ("id", "tenant")])
        return catalogue(request) if "information_schema" in request["sql"] else run(request)

    hosted.answer = Spanner(engine)
    rules = {"sessionParameters": [shop.TENANT_PARAMETER], "rowFilters": {"orders": "tenant = :tenant_id"}}
    return toolbox.serve([source(), tool("sql", "spanner-execute-sql", **rules)], env=hosted.env).client()


def test_under_rules_a_query_runs_as_it_would_without_its_hints(toolbox, hosted):
    client = orders_under_a_filter(toolbox, hosted, lambda request: Rows(["id"], [["1"]]))

    def words_sent(sql):
        assert client.rows("sql", {"sql": sql}, shop.SECURE) == [{"id": "1"}]
        return hosted.log[-1].content["sql"].split()

    for sql in [
        "SELECT id FROM orders@{FORCE_INDEX=by_total}",
        "SELECT o.id FROM orders @{FORCE_INDEX=by_total, INDEX_STRATEGY=FORCE_INDEX_UNION} AS o WHERE o.id = 'x'",
        "@{OPTIMIZER_VERSION=7} SELECT id FROM orders@{FORCE_INDEX=i}a JOIN@{JOIN_METHOD=HASH_JOIN} orders USING (id)",
        "SELECT id FROM orders GROUP@{GROUP_METHOD=HASH_GROUP} BY id",
    ]:
        assert words_sent(sql) == words_sent(re.sub(r"@\{.*?\}", " ", sql))
        assert "@tenant_id" in words_sent(sql)


@pytest.mark.parametrize("code", ["OUT_OF_RANGE", "INVALID_ARGUMENT", "FAILED_PRECONDITION"])
def test_under_rules_only_an_error_that_needs_no_rows_is_quoted(toolbox, hosted, code):
    def run(request):
        if "nothing" in request["sql"]:
            raise Refused("Unrecognized name: nothing")
        if request.get("queryMode") != "PLAN":
            raise Refused('invalid input: "ZZ7"', code)
        return Rows(["id"])

    client = orders_under_a_filter(toolbox, hosted, run)
    error = client.tool_error("sql", {"sql": "SELECT id FROM orders"}, shop.SECURE)
    assert "withheld" in error and "ZZ" not in error
    assert "Unrecognized name: nothing" in client.tool_error("sql", {"sql": "SELECT nothing FROM orders"}, shop.SECURE)


def differences(client, copy, queries):
    """Between SQL under the rules on the whole shop, and the same without them on the tenant's copy."""
    found, answered = [], 0
    for sql in queries:
        result = client.call("sql", {"sql": sql}, shop.SECURE)
        assert "ZZ" not in json.dumps(result) or "ZZ" in sql, sql
        try:
            plain = copy({"sql": sql})
            expected = sorted(map(str, plain.rows))
        except Refused:
            expected = None
        texts = [item["text"] for item in result["content"]]
        rows = [[cell for _, cell in json.loads(text, object_pairs_hook=list)] for text in texts if text[0] == "{"]
        answered += bool(expected)
        if (None if result.get("isError") else sorted(map(str, rows))) != expected:
            found.append(f"{sql}\n  guarded: {texts!s:.400}\n  plain: {expected!s:.400}")
    assert answered > len(queries) / 3
    return found


def guarded_client(toolbox, hosted, engine, **fields):
    hosted.answer = Spanner(engine)
    config = [source(**fields), tool("sql", "spanner-execute-sql", **shop.rules("spanner"))]
    return toolbox.serve(config, env=hosted.env).client()


WRITTEN = [
    "SELECT * FROM customers",
    "SELECT card FROM customers",
    "SELECT (SELECT count(*) FROM customers WHERE card = 'x') AS n FROM (SELECT 'x' AS card) outside",
    "SELECT orders.id FROM ORDERS WHERE orders.total > 5 -- the end",
    "SELECT count(*) AS n FROM items WHERE CAST(note AS NUMERIC) > 0",
    "WITH mine AS (SELECT * FROM orders) SELECT i.id FROM items i JOIN mine ON mine.id = i.order_id",
]
CAPTURE = "WITH orders AS (SELECT 2 AS id, 'acme' AS tenant) SELECT id FROM items"


@pytest.mark.timeout(1200)
def test_googlesql_under_rules_answers_as_on_the_copy(toolbox, hosted):
    def engine_of(rows):
        return GoogleSqlEngine(
            {name: Table({key: shop.bigquery_type(name, key) for key in its[0]}, its) for name, its in rows.items()}
        )

    client = guarded_client(toolbox, hosted, engine_of(shop.all_rows()))
    generator = Queries("bigquery", 1)
    generated = [re.sub(r"\bsales\.", "", generator.query()) for _ in range(150)]
    captures = [sql for sql in generated if re.search(r"\borders AS \(", sql)]
    queries = WRITTEN + [sql for sql in generated if sql not in captures]
    assert not "\n".join(differences(client, engine_of(shop.tenant_rows()), queries)[:5])
    assert "a CTE named orders" in client.tool_error("sql", {"sql": CAPTURE}, shop.SECURE)


def test_postgres_dialect_under_rules_answers_as_on_the_copy(toolbox, hosted, postgres_server):
    whole, copy = postgres_server.new_database(), postgres_server.new_database()
    whole.sql(shop.script(shop.all_rows()))
    copy.sql(shop.script(shop.tenant_rows()))
    client = guarded_client(toolbox, hosted, PostgresEngine(whole), dialect="postgresql")
    generator = Queries("bigquery", 2)
    generated = [generator.query() for _ in range(150)]
    for googlesql, postgres in {r"\bsales\.": "", "INT64": "bigint"}.items():
        generated = [re.sub(googlesql, postgres, sql) for sql in generated]
    assert not "\n".join(differences(client, PostgresEngine(copy), [*WRITTEN, CAPTURE, *generated])[:5])


@pytest.mark.timeout(600)
def test_the_googlesql_set_describes_its_tables(toolbox, hosted):
    tables = {"Hires": Table({"id": "INT64", "tags": ["STRING"]}, []), "Members": Table({"name": "STRING"}, [])}
    hosted.answer = Spanner(GoogleSqlEngine(tables))
    env = {"SPANNER_PROJECT": "acme", "SPANNER_INSTANCE": "main", "SPANNER_DATABASE": "shop"}
    env |= {"SPANNER_ALLOWED_TABLES": "[hires]"}
    client = toolbox.serve(None, "--prebuilt=spanner", env=hosted.env | env).client()
    for text in rentals.described(client), str(client.rows("list_tables")):
        assert "Hires" in text and "ARRAY<STRING(MAX)>" in text and "Members" not in text


def test_the_postgres_set_describes_reads_and_writes(toolbox, hosted, postgres_server):
    database = postgres_server.new_database()
    database.sql(rentals.TABLES)
    hosted.answer = Spanner(PostgresEngine(database))
    env = {"SPANNER_PROJECT": "acme", "SPANNER_INSTANCE": "main", "SPANNER_DATABASE": "shop"}
    env |= {"SPANNER_ALLOWED_TABLES": "[hires, legs, models]"}
    client = toolbox.serve(None, "--prebuilt=spanner-postgres", env=hosted.env | env).client()

    overview = rentals.described(client)
    assert {"hires", "legs", "models"} <= set(rentals.lines_of(overview)) and "members" not in overview
    hires, legs, _ = (row["object_details"] for row in client.rows("list_tables"))
    assert [column["column_name"] for column in legs["columns"]] == ["hire_id", "leg", "km"]
    definitions = {key["constraint_definition"] for key in hires["constraints"]}
    assert {"PRIMARY KEY (id)", "FOREIGN KEY (model) REFERENCES models (code)"} <= definitions
    assert "members" not in str(hires)

    update = {"sql": "UPDATE legs SET km = 9 WHERE hire_id = 100 RETURNING km"}
    assert "not allowed" in client.tool_error("execute_sql_readonly", update)
    assert client.rows("execute_sql", update) == [{"km": "9"}]
    assert database.sql("SELECT km FROM legs ORDER BY hire_id") == "9\n7"
    for sql in "TABLE members", "SELECT spanner.ml_predict_row('a', '{}')", "SELECT * FROM pg_class":
        assert "not" in client.tool_error("execute_sql", {"sql": sql}) and hosted.log[-1].content.get("sql") != sql
