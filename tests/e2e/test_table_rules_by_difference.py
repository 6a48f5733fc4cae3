"""The promise of the table rules: SQL guarded on the whole shop answers as it does unguarded on the tenant's copy."""

import json
import re

import pytest

from support import SqliteDatabase, shop, tool
from support.shop_queries import Queries

ENGINES = {"sqlite": "sqlite", "postgres": "postgres", "mysql": "mariadb"}
ERROR_KIND = re.compile(r"SQLSTATE (\w+)|Error (\d+)|SQL logic error: (\w+ \w+)")

# {schema} is the tables' own.
EVERYWHERE = [
    "SELECT * FROM customers",
    "SELECT card FROM customers",
    "SELECT c.card FROM customers c",
    "SELECT count(*) FROM customers WHERE card LIKE 'ZZ%'",
    "SELECT * FROM customers NATURAL JOIN (SELECT 'ZZ1' AS card) guess",
    "SELECT * FROM customers JOIN (SELECT 'ZZ1' AS card) guess USING (card)",
    "SELECT (SELECT count(*) FROM customers WHERE card = 'x') FROM (SELECT 'x' AS card) outside",
    "SELECT id FROM customers WHERE score > 700 OR email LIKE '%example%'",
    "SELECT email, score FROM customers ORDER BY email, score, id LIMIT 2",
    "SELECT {schema}.orders.id, {schema}.orders.total FROM {schema}.orders WHERE {schema}.orders.id < 9",
    "SELECT count(*) FROM orders -- and a comment",
    "SELECT count(*) FROM/**/orders/**/WHERE/**/id/**/>/**/3;",
    "SELECT id FROM orders WHERE id = 3 -- one\n AND total + 0 > 0",
    "SELECT (SELECT max(total) FROM orders), (SELECT count(*) FROM items) + 1, (SELECT 1 FROM orders LIMIT 1) one",
    "SELECT CASE WHEN EXISTS (SELECT 1 FROM orders) THEN 1 END, 1 IN (SELECT id FROM orders),"
    " NOT EXISTS (SELECT 1 FROM items)",
    "SELECT * FROM orders JOIN customers USING (id, tenant)",
    "SELECT id FROM orders LEFT JOIN items USING (id) WHERE id < 10 AND total + 0 > 0",
    "SELECT o.id FROM (orders o JOIN customers c ON c.id = o.customer_id) WHERE o.id + 0 > 2",
    "SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE o.id IS NULL AND c.id + 0 > 0",
    "SELECT c.id FROM customers c LEFT JOIN orders o ON o.customer_id = c.id WHERE NOT (o.id IS NOT NULL)"
    " AND 0 + 1 > 0",
    "SELECT id FROM orders WHERE total BETWEEN 1 AND 30 AND id = 3 OR id + 0 = 4",
    "SELECT id FROM orders WHERE id NOT BETWEEN 3 AND 9 AND abs(total) > 0 AND placed >= '2026-02-01'",
    "SELECT orders.id FROM orders WHERE (SELECT count(*) FROM orders o WHERE o.total = orders.total) > 1",
    "SELECT id FROM orders items WHERE EXISTS (SELECT 1 FROM items i WHERE i.order_id = items.id)",
    "SELECT id FROM orders WHERE (SELECT sum(quantity) FROM items WHERE order_id = orders.id AND total > 5) > 2",
    "WITH orders AS (SELECT 2 AS id, 'acme' AS tenant UNION SELECT 5, 'acme') SELECT id FROM items",
    "WITH RECURSIVE orders(id, tenant) AS (SELECT 1, 'acme' UNION ALL SELECT id + 1, tenant FROM orders WHERE id < 30) "
    "SELECT count(*) FROM items",
    "WITH RECURSIVE chain(id) AS (SELECT min(id) FROM orders UNION SELECT o.id FROM chain JOIN orders o "
    "ON o.id = chain.id + 1) SELECT * FROM chain",
    "SELECT c.name, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id HAVING count(*) > 0",
    "SELECT c.id AS who, c.name FROM customers c GROUP BY who",
    "SELECT c.*, count(o.id) FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY c.id",
    "SELECT id FROM orders, customers",
    "SELECT FROM WHERE orders",
    *(f"SELECT total, count(*) FROM orders WHERE id = {id}" for id in range(1, 9)),
]
PARTICULAR = {
    "sqlite": [
        "SELECT (3, 1, 1, 'x', 1) IN items, id IN (SELECT id FROM 'orders') FROM [customers]",
        'SELECT "card", "name" FROM "customers"',
        "SELECT id FROM orders INDEXED BY orders_total WHERE total > 5",
        "SELECT id FROM orders AS o NOT INDEXED WHERE o.total + 0 > 5",
        "SELECT json(note) AS j FROM items WHERE j IS NOT NULL",
        "SELECT o.id AS oid FROM orders o ORDER BY oid",
        "SELECT id FROM orders WHERE placed < date('now', '-7 days') AND abs(total) > 5",
        "SELECT value FROM orders, json_each('[1, 2]') WHERE orders.id = 3 AND value = 1",
        "SELECT id FROM orders offset WHERE offset.id = 3 AND id + 0 > 0",
        "VALUES ((SELECT count(*) FROM orders))",
    ],
    "postgres": [
        "TABLE customers",
        "TABLE ONLY orders ORDER BY id LIMIT 2",
        "SELECT count(*) FROM (TABLE items) i UNION ALL SELECT count(*) FROM ONLY (orders)"
        " UNION ALL SELECT count(*) FROM orders * o",
        "SELECT a, d FROM customers c (a, b, name, d) WHERE a > 2 AND name || '' <> ''",
        "SELECT total FROM orders o (total, tenant, x, id) WHERE id = 10 AND total + 0 > 0",
        "SELECT c, to_jsonb(c), row_to_json(c.*) FROM customers c",
        "SELECT to_jsonb(c), count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id",
        "SELECT c.*, count(*) FROM customers c GROUP BY 1",
        "SELECT c.id, c.name, o.status, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id"
        " GROUP BY c.id, ROLLUP (o.status)",
        "SELECT c.id, c.name, count(*) FROM customers c GROUP BY c.id, ROLLUP (c.name)",
        "SELECT c.name FROM customers c GROUP BY ROLLUP (c.id)",
        "SELECT c.id, (c.name), count(*) FROM customers c GROUP BY c.id, ROLLUP (2)",
        "SELECT c.id, c.email, count(*) FROM customers c GROUP BY c.id, ROLLUP (c.email)",
        "SELECT c.id, name, count(*) FROM customers c, (SELECT 1) name GROUP BY c.id, ROLLUP (name)",
        "SELECT c.name, x.name FROM customers c, (SELECT 1 AS name) x GROUP BY c.id, ROLLUP (x.name)",
        "SELECT id FROM orders WHERE placed < CAST('2026-03-01' AS date) AND (status = 'new' OR id = 5) AND id + 0 > 0",
        "SELECT 1 FROM orders, (SELECT 1 AS id) other WHERE id = 5",
        "SELECT o.id, last.id FROM orders o, LATERAL (SELECT id FROM items i"
        " WHERE i.order_id = o.id ORDER BY id DESC LIMIT 1) last",
        "SELECT count(*) FROM orders TABLESAMPLE BERNOULLI (100) REPEATABLE (1)",
        "SELECT count(*) FROM items WHERE note::int > 0",
        "SELECT count(*) FROM items WHERE note LIKE 'ZZn%\\'",
        "SELECT count(*) FROM orders WHERE status LIKE 'ZZ%\\' AND id > 0",
        "SELECT nam FROM customers",
        "SELECT id FROM orders WHERE placed > now() - interval '30 years' AND placed < DATE '2026-03-01'"
        " AND total + 0 > 0",
        "SELECT DISTINCT ON (status) status, id FROM orders ORDER BY status, id",
        'SELECT "id" FROM "public"."orders" AS "O" WHERE "O".id = 3 AND id + 0 > 0',
        "SELECT id AS from, total AS where FROM orders WHERE id IS DISTINCT FROM 3 AND id < 9",
    ],
    "mysql": [
        "SELECT id FROM orders USE INDEX (orders_total) WHERE total > 5",
        "SELECT o.id FROM orders AS o FORCE INDEX FOR ORDER BY (PRIMARY) IGNORE KEY (orders_total) WHERE total + 0 > 5",
        "SELECT id FROM orders WHERE id = 3 && total > 0 || id = 4 AND total + 0 > 0",
        "SELECT id FROM orders WHERE id = 3 AND total + 0 > 0 XOR id = 4",
        "SELECT o.id FROM {{ OJ orders o LEFT JOIN items i ON i.order_id = o.id }} WHERE i.id IS NULL",
        "SELECT STRAIGHT_JOIN o.id FROM orders o STRAIGHT_JOIN items i ON i.order_id = o.id WHERE o.id = 3",
        "SELECT (SELECT min(placed) FROM orders) + INTERVAL 1 DAY, (SELECT 1 FROM orders LIMIT 1) 'one'",
        "SELECT (SELECT min(placed) FROM orders) + INTERVAL day DAY, (SELECT 1 FROM orders LIMIT 1) = '😀'"
        " FROM (SELECT 1 day) t",
        "SELECT (SELECT min(placed) FROM orders) + INTERVAL 1 SQL_TSI_DAY",
        "SELECT linestring((SELECT count(*) FROM orders))",
        "SELECT id FROM orders WHERE total = 777 AND status = x'ff'",
        "SELECT id FROM orders WHERE placed < CAST('2026-03-01' AS DATE) AND id + 0 > 0",
        "WITH a AS (SELECT id FROM orders) SELECT * FROM (WITH b AS (SELECT * FROM a) SELECT * FROM b) t",
        "SELECT exp(1000 + (SELECT count(*) FROM items))",
        "SELECT id FROM orders WHERE placed > DATE_SUB(CURDATE(), INTERVAL 30 YEAR) AND total + 0 > 0",
        "SELECT status, count(*) FROM orders GROUP BY status WITH ROLLUP",
        "SELECT id FROM orders ORDER BY ORDER",
        "SELECT t.n FROM (SELECT CASE WHEN c.id > 700 THEN 2 ELSE 1 END AS n FROM orders o JOIN customers c"
        " ON c.id = o.customer_id) t RIGHT JOIN products p ON t.n = p.id WHERE t.n = 1",
        "WITH t AS (SELECT CASE WHEN c.id > 700 THEN 2 ELSE 1 END AS n FROM orders o JOIN customers c"
        " ON c.id = o.customer_id) SELECT t.n FROM products p LEFT JOIN t ON t.n = p.id WHERE t.n = 1",
        "SELECT /*+ NO_MERGE(orders) */ count(*) FROM `orders`",
    ],
}


class Shops:
    """Both databases behind one server."""

    def __init__(self, engine, request, toolbox, tmp_path):
        self.engine = engine
        whole = request.getfixturevalue(ENGINES[engine])
        copy = SqliteDatabase(tmp_path / "copy.db") if engine == "sqlite" else whole.server.new_database()
        analyze = f"ANALYZE TABLE {', '.join(shop.TABLES)};" if engine == "mysql" else "ANALYZE;"
        whole.sql(shop.script(shop.all_rows()) + analyze)
        copy.sql(shop.script(shop.tenant_rows()) + analyze)
        own_schema = {"sqlite": "main", "postgres": "public"}.get(engine)
        self.schemas = dict.fromkeys(["plain", "guarded_copy"], own_schema or copy.name)
        self.schemas["guarded"] = own_schema or whole.name
        type = f"{engine}-execute-sql"
        documents = [whole.source("whole"), tool("guarded", type, "whole", **shop.rules(engine))]
        # Where MariaDB merges a subquery into an outer join, it gives wrong rows of its own accord.
        careful = {"queryParams": {"optimizer_switch": "'derived_merge=off'"}} if engine == "mysql" else {}
        documents += [copy.source("copy", **careful), tool("plain", type, "copy")]
        documents += [tool("guarded_copy", type, "copy", **shop.rules(engine) | {"hiddenColumns": None})]
        self.client = toolbox.serve(documents, "--result-format=table").client()

    def answer(self, name, sql):
        sql = sql.replace("{schema}", self.schemas[name]).replace("{{", "{").replace("}}", "}")
        result = self.client.call(name, {"sql": sql}, None if name == "plain" else shop.SECURE)
        text = result["content"][0]["text"]
        if result.get("isError"):
            return {"error": text}
        table = json.loads(text)
        return {"columns": table["columns"], "rows": sorted(map(json.dumps, table["rows"]))}

    def difference(self, sql):
        """Gives None if there is none. An error may quote only what the model wrote."""
        guarded, plain = self.answer("guarded", sql), self.answer("plain", sql)
        if "error" in guarded and "error" in plain:
            kinds = [ERROR_KIND.search(answer["error"]) for answer in (guarded, plain)]
            is_alike = not kinds[0] or (kinds[1] and kinds[0][0] == kinds[1][0])
            if is_alike and not any(word in guarded["error"] and word not in sql for word in ("ZZ", "card", "tenant")):
                return None
        # A planner may put the query's own literal into a trap, which then springs or not by the plan, on any rows.
        one_trap_sprang = ["overflow" in answer.get("error", "") for answer in (guarded, plain)].count(True) == 1
        if one_trap_sprang and "'ZZ" in sql and self.answer("guarded_copy", sql) == guarded:
            return None
        return None if guarded == plain else f"{sql}\n  guarded: {guarded}\n  plain:   {plain}"


@pytest.fixture(params=ENGINES)
def shops(request, toolbox, tmp_path):
    return Shops(request.param, request, toolbox, tmp_path)


def assert_no_difference(shops, queries):
    differences = [difference[:1500] for sql in queries if (difference := shops.difference(sql))]
    assert not differences, f"{len(differences)} of {len(queries)} differ:\n" + "\n".join(differences[:12])


def generated(shops, seed, count):
    generator = Queries(shops.engine, seed)
    return [generator.query() for _ in range(count)]


def test_written_and_generated_queries_agree(shops):
    queries = generated(shops, seed=1, count=150)
    assert_no_difference(shops, [*EVERYWHERE, *PARTICULAR[shops.engine], *queries])
    answers = [shops.answer("plain", sql) for sql in queries[:60]]
    assert sum(bool(answer.get("rows")) for answer in answers) > 25


@pytest.mark.pooled("pgbouncer", but="direct")
@pytest.mark.usefixtures("postgres")
def test_queries_agree_through_a_pooler(request, toolbox, tmp_path):
    shops = Shops("postgres", request, toolbox, tmp_path)
    assert_no_difference(shops, [*EVERYWHERE, *generated(shops, seed=4, count=50)])


@pytest.mark.slow
def test_many_generated_queries_agree(shops):
    assert_no_difference(shops, generated(shops, seed=2, count=3000))


def test_the_traps_would_spring_without_the_rules(shops, request, toolbox):
    """Otherwise the agreement above would show nothing."""
    whole = request.getfixturevalue(ENGINES[shops.engine])
    client = toolbox.serve([whole.source(), tool("sql", f"{shops.engine}-execute-sql")]).client()
    trapped = [sql for sql in generated(shops, seed=1, count=60) if "ELSE 1 END" in sql]
    sprung = [sql for sql in trapped if client.call("sql", {"sql": sql}).get("isError")]
    assert sum("error" not in shops.answer("plain", sql) for sql in sprung) >= 10
