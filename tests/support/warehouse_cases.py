"""What ClickHouse, Snowflake, SQL Server and Trino have in common. Each one's folder adopts these tests, and gives them
the fixture `warehouse`."""

import json
import random
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from support.process import tool
from support.rentals import described, lines_of
from support.snowflake import fakesnow_python
from support.stores import array_of, params
from support.system import ROOT

COLUMNS = {
    "customers": "id int, tenant varchar(9), name varchar(20), email varchar(40), card varchar(20)",
    "orders": "id int, tenant varchar(9), customer int, total int, note varchar(20)",
    "products": "id int, title varchar(20)",
    "staff": "name varchar(20)",
}
ROWS: dict[str, list[tuple[Any, ...]]] = {
    "customers": [(1, "a", "Ann", "ann@a", "4111"), (2, "a", "Al", "al@a", "4222"), (3, "b", "Zed", "zed@b", "4333")],
    "orders": [(1, "a", 1, 10, "1"), (2, "a", 1, 25, "2"), (3, "b", 3, 0, "Zebra"), (4, "a", 3, 5, "4")],
    "products": [(1, "pen"), (2, "ink")],
    "staff": [("Boss",)],
}
RULES = {
    "sessionParameters": [{"name": "tenant", "type": "string", "description": "The tenant.", "secure": True}],
    "rowFilters": {
        "customers": "tenant = :tenant AND email LIKE '%@%'",
        "orders": "id IN (SELECT id FROM orders WHERE tenant = :tenant)",
        "products": True,
    },
    "hiddenColumns": ["customers.card"],
    "maskedColumns": {"customers.email": "substring(email, 1, 1)"},
}
LISTED = {"readOnly": True, "allowedTables": ["customers", "orders", "products"]}

ANALYTICS = [
    "SELECT * FROM customers",
    "SELECT c.* FROM customers c WHERE c.id >= 2",
    "SELECT count(*) AS n, sum(total) AS s FROM orders WHERE total > 5 AND note <> 'x'",
    "SELECT id FROM customers WHERE email = 'a' OR email LIKE '%@%'",
    "SELECT c.name, sum(o.total) AS s FROM customers c JOIN orders o ON o.customer = c.id GROUP BY c.name",
    "SELECT o.id, c.name FROM orders AS o LEFT JOIN customers AS c ON c.id = o.customer WHERE o.total < 20",
    "SELECT o.id FROM orders o LEFT JOIN customers c ON c.id = o.customer WHERE c.id = 0",
    "SELECT orders.id, title FROM orders, products WHERE orders.id = products.id",
    "SELECT id, rank() OVER (PARTITION BY customer ORDER BY total DESC) AS place FROM orders",
    "WITH big AS (SELECT customer FROM orders WHERE total > 9) SELECT name FROM customers"
    " WHERE id IN (SELECT customer FROM big)",
    "WITH orders AS (SELECT 1 AS id) SELECT id FROM orders",
    "SELECT id FROM orders UNION ALL SELECT id FROM customers",
    "SELECT (SELECT max(total) FROM orders) AS most, upper(title) AS t FROM products /* FROM staff */;",
    "SELECT id + 1 AS id FROM orders WHERE id = 2",
    "SELECT customer, count(*) AS n FROM (SELECT * FROM orders) AS q GROUP BY customer HAVING count(*) > 0",
    # Each of these fails on the other tenant's order.
    "SELECT id FROM orders WHERE 100 / total > 0",
    "SELECT id FROM orders WHERE {to_int} > 0",
    "SELECT sum({to_int}) AS s FROM orders GROUP BY customer",
    "SELECT o.id FROM orders o JOIN products p ON {to_int} = p.id",
]
REFUSED = [
    "SELECT name FROM staff",
    "SELECT * FROM orders, staff",
    'SELECT * FROM orders JOIN "staff" ON 1 = 1',
    "SELECT * FROM (SELECT * FROM orders) AS o, staff",
    "SELECT id FROM orders WHERE EXISTS (SELECT 1 FROM staff)",
    "SELECT * FROM (WITH staff AS (SELECT 1 AS a) SELECT * FROM staff) AS q, staff",
    "WITH staff AS (SELECT * FROM staff) SELECT * FROM staff",
    "SELECT * FROM information_schema.tables",
    "INSERT INTO orders SELECT * FROM orders",
    "SELECT 1; DROP TABLE orders",
    "CREATE TABLE copy AS SELECT * FROM orders",
    "SELECT * INTO copy FROM orders",
]
PIECES = """AS , ( ) [ ] . * = ' " ` \\ /* */ -- \n # // $$ ; 1 1e x SELECT FROM JOIN ON IN WITH UNION ALL TABLE VALUES
    LATERAL array is distinct limit window where FOR APPLY USING staff orders""".split(" ")  # noqa: SIM905


@dataclass
class Warehouse:
    type: str
    new_database: Callable[[], Any]
    url: Callable[[Any], str]
    mark: str = "?"  # for the parameter v
    to_int: str = "CAST(note AS int)"
    table_options: str = ""
    analytics: list[str] = field(default_factory=list)  # of its own dialect
    refused: list[str] = field(default_factory=list)
    parser: str | None = None  # sqlglot's name for the dialect, where no real engine runs
    generated: int = 1500

    def shop(self, rows: dict[str, list[tuple[Any, ...]]] = ROWS, columns: dict[str, str] = COLUMNS) -> Any:
        database = self.new_database()
        for name, definition in columns.items():
            database.sql(f"CREATE TABLE {name} ({definition}) {self.table_options}")
            values = (f"({', '.join(map(repr, row))})" for row in rows[name])
            database.sql(f"INSERT INTO {name} VALUES {', '.join(values)}")
        return database

    def serve(self, toolbox: Any, database: Any, **fields: Any) -> Any:
        return toolbox.serve([database.source(**fields), tool("sql", f"{self.type}-execute-sql")]).client()

    def queries(self) -> list[str]:
        return [query.replace("{to_int}", self.to_int) for query in [*ANALYTICS, *self.analytics]]


def in_any_order(rows: list[Any]) -> list[str]:
    return sorted(map(json.dumps, rows))


def lowered(rows: list[dict[str, Any]]) -> list[dict[str, str]]:
    return [{key.lower(): str(value) for key, value in row.items()} for row in rows]


def parsed_by_sqlglot(dialect: str, texts: list[str]) -> Any:
    command = [str(fakesnow_python()), str(ROOT / "tests/support/servers/sqlglot_tables.py"), dialect]
    return json.loads(
        subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=True).stdout
    )


def test_a_list_of_tables_admits_analytics_and_nothing_beyond(toolbox: Any, warehouse: Warehouse) -> None:
    database = warehouse.shop(ROWS | {"orders": ROWS["orders"][:2]})
    guarded, plain = warehouse.serve(toolbox, database, **LISTED), warehouse.serve(toolbox, database)
    for sql in warehouse.queries():
        assert in_any_order(guarded.rows("sql", {"sql": sql})) == in_any_order(plain.rows("sql", {"sql": sql})), sql
    for sql in [*REFUSED, *warehouse.refused]:
        refusal = guarded.tool_error("sql", {"sql": sql})
        assert "unable to execute" not in refusal and "Boss" not in refusal, sql
    assert database.sql("SELECT count(*) FROM orders") == "2"


def test_a_misspelt_entry_stops_the_start(toolbox: Any, warehouse: Warehouse) -> None:
    database = warehouse.shop()
    for fields, words in (
        ({"allowedTables": ["ordres"]}, '"ordres", which does not exist'),
        ({"allowedTables": ["nowhere.*"]}, '"nowhere.*", which does not exist'),
        (RULES | {"hiddenColumns": ["customers.crad"]}, '"customers.crad", which does not exist'),
        (RULES | {"rowFilters": {"orders": "tenent = :tenant"}}, "the database rejects"),
    ):
        done = toolbox.run("validate", "--connect", config=[database.source(**fields)])
        assert done.returncode and words in done.stderr, done.stderr


def test_table_rules_give_what_a_database_of_the_tenant_alone_would(toolbox: Any, warehouse: Warehouse) -> None:
    own = {name: [row for row in ROWS[name] if row[1] == "a"] for name in ("customers", "orders")}
    own["customers"] = [(*row[:3], row[3][0]) for row in own["customers"]]
    alone = warehouse.shop(ROWS | own, COLUMNS | {"customers": COLUMNS["customers"].rpartition(",")[0]})
    ruled, plain = warehouse.serve(toolbox, warehouse.shop(), **RULES), warehouse.serve(toolbox, alone)
    secure = {"tenant": "a"}
    for sql in warehouse.queries():
        expected = plain.rows("sql", {"sql": sql})
        assert in_any_order(ruled.rows("sql", {"sql": sql}, secure)) == in_any_order(expected), sql
    for sql in [*REFUSED, *warehouse.refused, "EXPLAIN SELECT * FROM orders", "DESCRIBE customers", "SELECT ?1"]:
        assert "unable to execute" not in ruled.tool_error("sql", {"sql": sql}, secure), sql
    for sql in "SELECT card FROM customers", "SELECT cart FROM customers", "SELECT id FROM orders WHERE (id":
        message = ruled.tool_error("sql", {"sql": sql}, secure).lower()
        assert "toolbox_" not in message and "substring" not in message and ("card" in sql or "card" not in message)
    [plan] = ruled.rows("sql", {"sql": "SELECT * FROM customers", "dry_run": True}, secure)
    assert [name.lower() for name in plan["columns"]] == ["id", "tenant", "name", "email"]
    assert ruled.rows("sql", {"sql": "SELECT id FROM orders"}, {"tenant": "' OR 1 = 1 --\\"}) == []


def test_a_template_keeps_its_own_placeholders_under_table_rules(toolbox: Any, warehouse: Warehouse) -> None:
    marks = ["?", *{"mssql": ["@least", "@LEAST", "@p1"], "snowflake": [":1"]}.get(warehouse.type, [])]
    tools = [
        tool(
            f"t{number}",
            f"{warehouse.type}-sql",
            statement="SELECT id FROM {{.name}} WHERE id >= " + mark,
            parameters=[{"name": "least", "type": "integer", "description": "The first."}],
            templateParameters=[{"name": "name", "type": "string", "description": "A table."}],
        )
        for number, mark in enumerate(marks)
    ]
    client = toolbox.serve([warehouse.shop().source(**RULES), *tools]).client()
    for number, mark in enumerate(marks):
        rows = client.rows(f"t{number}", {"least": 2, "name": "orders"}, {"tenant": "a"})
        assert lowered(rows) == [{"id": str(row[0])} for row in ROWS["orders"] if row[1] == "a" and row[0] >= 2], mark


def test_no_admitted_text_reads_an_unlisted_table(toolbox: Any, warehouse: Warehouse) -> None:
    """Texts that name `staff` are bent at random. The engine, or else another parser, judges those that we admit."""
    client = warehouse.serve(toolbox, warehouse.shop(), **LISTED, queryTimeout="30s")
    generator = random.Random(1)
    seeds = [sql for sql in [*REFUSED, *warehouse.refused, *warehouse.queries()] if "staff" in sql]
    admitted = []
    for _ in range(warehouse.generated):
        words = generator.choice(seeds).split(" ")
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(words))
            words[at : at + generator.randrange(2)] = generator.choices(PIECES, k=generator.randint(1, 2))
        sql = "".join(word + generator.choice(["", *"       "]) for word in words)
        result = client.call("sql", {"sql": sql})
        assert "Boss" in sql or "Boss" not in json.dumps(result), sql
        if not result.get("isError") or "unable to execute" in result["content"][0]["text"]:
            admitted.append(sql)
    assert len(admitted) > warehouse.generated / 50
    if not warehouse.parser:
        return
    views = parsed_by_sqlglot(warehouse.parser, admitted)
    assert any(views), "the other parser read none of them"
    for sql, view in zip(admitted, views, strict=True):
        assert not view or (view["is_query"] and "staff" not in view["tables"]), sql


def test_an_array_is_a_list_after_in_and_a_missing_value_is_null(toolbox: Any, warehouse: Warehouse) -> None:
    type, mark = f"{warehouse.type}-sql", warehouse.mark
    tools = [
        tool(
            "in",
            type,
            statement=f"SELECT id FROM customers WHERE name IN ({mark})",
            parameters=params(v=array_of("string")),
        ),
        tool(
            "out",
            type,
            statement=f"SELECT id FROM orders WHERE id NOT IN ({mark})",
            parameters=params(v=array_of("integer")),
        ),
        tool(
            "null",
            type,
            statement=f"SELECT id FROM products WHERE {mark} IS NULL",
            parameters=params(v={"required": False}),
        ),
    ]
    client = toolbox.serve([warehouse.shop().source(), *tools]).client()
    assert lowered(client.rows("in", {"v": ["Al", "', 'Zed", ""]})) == [{"id": "2"}]
    assert lowered(client.rows("out", {"v": [1, 2, 3]})) == [{"id": "4"}]
    assert [len(client.rows(name, {"v": []})) for name in ("in", "out")] == [0, 4]
    assert [len(client.rows("null", arguments)) for arguments in ({}, {"v": ""})] == [2, 0]


def test_a_url_gives_guarded_tools_and_the_schema(toolbox: Any, warehouse: Warehouse) -> None:
    database = warehouse.shop()
    client = toolbox.serve(None, "--database", warehouse.url(database)).client()
    assert lowered(client.rows("execute_sql", {"sql": "SELECT count(*) AS n FROM products"}))
    assert "blocked" in client.tool_error("execute_sql", {"sql": "DROP TABLE products"})
    assert "title" in lines_of(described(client).lower())["products"]
    assert "total" in described(client, "orders").lower()

    schema = tool("describe_schema", f"{warehouse.type}-describe-schema")
    text = described(toolbox.serve([database.source(**RULES), schema]).client(), secure={"tenant": "a"}).lower()
    assert "email" in text and "card" not in text and "staff" not in text
