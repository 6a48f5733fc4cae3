"""The rewrite of GoogleSQL, as Google's own resolver reads it and its reference implementation runs it.

SQL under the rules on the whole shop has to answer as it does without them on the tenant's copy.
"""

import re

import pytest

from support import shop, tool
from support.shop_queries import Queries
from support.zetasql_warehouse import Engine, Rejected, Table, serve_dry_runs

VISITS = {
    "id": "INT64",
    "tenant": "STRING",
    "visits": "INT64",
    "place": {"city": "STRING", "zip": "STRING", "tags": ["STRING"]},
    "secrets": [{"word": "STRING"}],
    "_PARTITIONTIME": "TIMESTAMP",
}
EVENTS = {"id": "INT64", "tenant": "STRING", "_TABLE_SUFFIX": "STRING"}
FORGED = "(SELECT [STRUCT(1 AS id, 'acme' AS tenant), (2, 'acme'), (3, 'acme'), (4, 'acme')] AS orders)"

WRITTEN = [
    "SELECT * FROM sales.customers",
    "SELECT c, TO_JSON_STRING(c) AS j FROM sales.customers c",
    "SELECT card FROM sales.customers",
    "SELECT id,\n\t'é' AS e, crad FROM sales.orders JOIN sales.customers USING (id)",
    "SELECT 1 FROM sales.orders o, sales.items i\r\nWHERE\to.id = i.nothing",
    "SELECT SUM(status) FROM sales.orders",
    "SELECT 1 FROM sales.orders o WHERE",
    "SELECT * EXCEPT (card) FROM sales.customers",
    "SELECT * REPLACE (UPPER(email) AS email) FROM `sales.customers` WHERE score IS NULL;",
    "SELECT `sales.orders`.id FROM `sales.orders` WHERE `sales.orders`.total > 5 -- the end",
    "SELECT (SELECT COUNT(*) FROM sales.customers WHERE card = 'x') FROM (SELECT 'x' AS card)",
    "SELECT o.id FROM (sales.orders o JOIN sales.customers c ON c.id = o.customer_id) WHERE o.id > 2",
    "SELECT c.id FROM sales.customers c LEFT JOIN sales.orders o ON o.customer_id = c.id WHERE o.id IS NULL",
    "SELECT id FROM sales.orders WHERE DATE_TRUNC(placed, MONTH) = DATE('2026-02-01') "
    "QUALIFY RANK() OVER (ORDER BY id) < 3",
    "WITH orders AS (SELECT 2 AS id, 'acme' AS tenant) SELECT id FROM sales.items",
    "WITH RECURSIVE r AS (SELECT MIN(id) AS id FROM sales.orders UNION ALL SELECT o.id FROM r JOIN sales.orders o "
    "ON o.id = r.id + 1) SELECT * FROM r",
    # An alias or a column that could pass for the dataset of a filter's table, or of our own.
    f"SELECT (SELECT COUNT(*) FROM `sales.items`) AS n FROM {FORGED} AS sales",
    f"SELECT (SELECT COUNT(*) FROM `sales.items`) AS n FROM (SELECT f AS sales FROM {FORGED} f)",
    f"SELECT (SELECT COUNT(*) FROM `sales.items`) AS n FROM {FORGED} AS `acme-dw`",
    # Pipes, PIVOT and TABLE.
    "FROM sales.customers",
    "FROM sales.orders |> WHERE total > 5 AND id < 20 |> AGGREGATE COUNT(*) AS n GROUP BY status",
    "FROM sales.orders |> WHERE id > 5 |> WHERE 1 / (777 - total) > 0 |> SELECT id",
    "FROM sales.orders |> SET id = id + 100 |> WHERE id > 110 |> SELECT id",
    "FROM sales.orders |> ORDER BY id |> LIMIT 3 |> WHERE id > 3",
    "SELECT id + 100 AS id FROM sales.orders |> WHERE id > 110",
    "SELECT 500 AS id UNION ALL (FROM sales.orders |> SELECT id) |> WHERE id > 10",
    "WITH p AS (FROM sales.products) FROM sales.items i LEFT JOIN p ON p.id = i.product_id |> WHERE p.id IS NULL",
    "FROM sales.orders o |> JOIN sales.customers c ON c.id = o.customer_id |> SELECT o.id, c.email",
    "SELECT * FROM sales.orders PIVOT (SUM(total) FOR status IN ('new', 'paid')) WHERE id < 10",
    "SELECT * FROM sales.items UNPIVOT (v FOR k IN (quantity, product_id)) u WHERE u.v > 2",
    "SELECT COUNT(*) AS n FROM (TABLE sales.orders)",
    # Arrays, structs, and a column with its table's name.
    "SELECT * FROM sales.visits",
    "SELECT visits FROM sales.visits",
    "SELECT visits FROM `sales.visits` WHERE visits > 1",
    "SELECT visits.visits FROM sales.visits WHERE visits.visits > 1",
    "SELECT place.zip FROM sales.visits",
    "SELECT v.id, tag FROM sales.visits v, v.place.tags tag",
    "SELECT id, tag, (SELECT COUNT(*) FROM place.tags) AS n FROM sales.visits, place.tags tag",
    "SELECT s.word FROM sales.visits v, UNNEST(v.secrets) s",
    # Pseudo-columns.
    "SELECT * FROM sales.visits WHERE _PARTITIONTIME >= TIMESTAMP '2026-01-03 00:00:00+00'",
    "SELECT *, _PARTITIONTIME AS day FROM sales.visits",
    "SELECT v.* EXCEPT (place), o.*, 2 * 3 AS six FROM sales.visits v JOIN sales.orders o USING (id) "
    "WHERE DATE(v._PARTITIONTIME) > '2026-01-01'",
    "SELECT * FROM (SELECT AS STRUCT * FROM sales.visits WHERE _partitiontime IS NOT NULL)",
    "SELECT (SELECT MAX(_PARTITIONTIME) FROM sales.visits) AS last, v.* FROM sales.visits AS v",
    "SELECT DISTINCT * FROM `sales.events_*` WHERE _TABLE_SUFFIX BETWEEN '2' AND '3'",
    "SELECT e._TABLE_SUFFIX AS day, COUNT(*) AS n FROM `sales.events_*` e GROUP BY day",
    "FROM `sales.events_*` |> WHERE _TABLE_SUFFIX > '1' |> EXTEND _TABLE_SUFFIX AS day |> ORDER BY id",
    "FROM `sales.events_*` |> WHERE _TABLE_SUFFIX > '1' |> SELECT *, _TABLE_SUFFIX AS day",
    "FROM `sales.events_*` |> WHERE _TABLE_SUFFIX > '1' |> AS e |> SELECT e",
    "FROM `sales.events_*` |> AGGREGATE COUNT(*) AS n GROUP BY _TABLE_SUFFIX AS day",
]


def tables(rows, is_copy):
    """The shop, and two tables of the kinds that only BigQuery has."""
    shown = {
        name: Table({column: shop.bigquery_type(name, column) for column in its_rows[0]}, its_rows)
        for name, its_rows in rows.items()
    }
    owners = {id: shop.TENANT if id % 3 else "ZZglobex" for id in range(1, 8)}
    common = [{"id": id, "tenant": owner} for id, owner in owners.items() if not is_copy or owner == shop.TENANT]
    visits = [
        row
        | {"visits": row["id"], "_PARTITIONTIME": f"2026-01-0{row['id']}"}
        | {"place": {"city": row["tenant"], "zip": "ZZ", "tags": ["a", row["tenant"]]}}
        | {"secrets": None if is_copy else [{"word": "ZZ"}]}
        for row in common
    ]
    place = {"city": "STRING", "tags": ["STRING"]} if is_copy else VISITS["place"]
    shown["visits"] = Table(VISITS | {"place": place}, visits)
    shown["events_*"] = Table(EVENTS, [row | {"_TABLE_SUFFIX": str(row["id"] % 4)} for row in common])
    return shown


class Shops:
    def __init__(self, toolbox, google):
        whole = tables(shop.all_rows(), is_copy=False)
        self.google, self.whole, self.copy = google, Engine(whole), Engine(tables(shop.tenant_rows(), is_copy=True))
        for name, table in whole.items():
            layout = {"timePartitioning": {"type": "HOUR"}} if name == "visits" else {}
            columns = {column: type for column, type in table.columns.items() if not column.startswith("_")}
            google.add_table(f"sales.{name.replace('*', '1')}", columns, **layout)
        serve_dry_runs(google, self.whole)
        rules = shop.rules("bigquery")
        rules["rowFilters"] |= {"sales.*": "tenant = :tenant_id"}
        rules["maskedColumns"] |= {"visits.place": "(SELECT AS STRUCT place.* EXCEPT (zip))", "*.secrets": None}
        self.client = google.serve(toolbox, tool("guarded", "bigquery-execute-sql", **rules)).client()

    def rewritten(self, sql):
        result = self.client.call("guarded", {"sql": sql}, shop.SECURE)
        if result.get("isError"):
            raise Rejected(result["content"][0]["text"].split("query validation failed: ")[-1])
        return self.google.last_query()["query"]

    def guarded(self, sql):
        text = self.rewritten(sql)
        escaped = {name for name in self.whole.scans(text) if not re.match(r"acme-dw\.|.*products$", name)}
        assert not escaped, sql
        assert self.copy.scans(sql) or not self.whole.scans(text)
        return self.whole.run(text, shop.TENANT)

    def plain(self, sql):
        self.copy.scans(sql)  # for an error in the very text
        return self.copy.run(sql)

    def check(self, queries):
        """Gives the number of those that had rows."""
        differences, answered = [], 0
        for sql in queries:
            answers = []
            for ask in (self.guarded, self.plain):
                try:
                    answers.append(ask(sql))
                except Rejected as error:
                    answers.append(str(error))
            answered += isinstance(answers[1], tuple) and bool(answers[1][1])
            if answers[0] != answers[1]:
                differences.append(f"{sql}\n  guarded: {answers[0]!s:.400}\n  plain:   {answers[1]!s:.400}")
        assert not differences, f"{len(differences)} of {len(queries)} differ:\n" + "\n".join(differences[:12])
        return answered


def generated(seed, count):
    generator = Queries("bigquery", seed)
    return [generator.query() for _ in range(count)]


def check_planner_that_filters_last(shops):
    """Without the subquery's WHERE, as if it were evaluated after all else, no other tenant's value is met."""
    trap = "SELECT id, status FROM sales.orders WHERE IF(status LIKE 'ZZ%', ERROR(status), TRUE)"
    with pytest.raises(Rejected, match="ZZpaid"):
        shops.whole.run(trap)
    unfiltered, changes = re.subn(r"WHERE \(tenant = @tenant_id \)", "WHERE TRUE", shops.rewritten(trap))
    _, rows = shops.whole.run(unfiltered, shop.TENANT)
    assert changes == 1 and len(rows) == len(shop.all_rows()["orders"]) and "ZZ" not in str(rows)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_written_and_generated_queries_agree(toolbox, google):
    """One test, so that one worker compiles ZetaSQL."""
    shops = Shops(toolbox, google)
    assert shops.check(WRITTEN) > len(WRITTEN) * 3 / 4
    check_planner_that_filters_last(shops)
    assert shops.check(generated(seed=1, count=200)) > 70
