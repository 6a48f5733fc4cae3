"""The guards on a current ClickHouse."""

import pytest

from e2e import test_guard_contract
from support import tool, warehouse_cases
from support.rentals import url_of
from support.reuse import adopt
from support.warehouse_cases import LISTED, RULES, Warehouse

pytestmark = pytest.mark.slow

ANALYTICS = [
    "WITH 9 AS least, [1, 2] AS ids SELECT countIf(total > least) AS n, uniqExact(customer) AS u"
    " FROM orders WHERE id IN ids",
    "SELECT id, x FROM orders ARRAY JOIN arrayMap(i -> i * 2, [1, 2]) AS x, [3, 4] AS y"
    " ORDER BY id, x LIMIT 1 BY id, tenant",
    "SELECT o.id, c.name FROM orders AS o ANY LEFT JOIN customers AS c ON c.tenant = o.tenant AND c.id = 1"
    " WHERE c.id = 1",
    "SELECT * EXCEPT (email) FROM `customers` WHERE (id, name) IN (SELECT id, name FROM customers) FORMAT CSV",
    "SELECT toStartOfMonth(toDate('2024-01-02')) AS m, quantileExact(0.5)(total) AS q"
    " FROM orders, numbers(2) AS n GROUP BY m",
    "SELECT id, sum(total) OVER w AS s FROM orders WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
    "SELECT COLUMNS('^t') APPLY max, o.* EXCEPT (id, note) APPLY (count) FROM orders AS o",
    "SELECT * REPLACE (total * 2 AS total) FROM orders WHERE total BETWEEN 1 AND 30 AND note NOT ILIKE 'z%'",
    "SELECT CASE id WHEN 1 THEN 'a\\n' ELSE 'b\nc' END AS `a (b)`, -- a remark\n -id % 2 AS m, [id][1] || '' AS t,"
    " (id IS DISTINCT FROM 1) AS d, id::String AS s, toDate(id) + INTERVAL 1 DAY AS day FROM orders"
    " WHERE id NOT IN (7, 8) AND id >= ALL (SELECT 1) AND id GLOBAL IN (SELECT id FROM products)",
    "SELECT customer, count(DISTINCT id) AS n FROM orders GROUP BY GROUPING SETS ((customer), ())",
    "SELECT id, total FROM orders ORDER BY id WITH FILL FROM 1 TO 6 INTERPOLATE (total AS total + 1)",
    "WITH a AS (WITH b AS (SELECT id FROM orders) SELECT * FROM b) SELECT id FROM a UNION ALL SELECT id FROM a",
    "WITH ids AS (SELECT id FROM products) SELECT id FROM orders WHERE id IN ids EXCEPT SELECT 2",
    "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r",
    # Aliases that would change what a filter means.
    "WITH 'a' AS tenant, (x, y) -> 1 AS equals SELECT count() AS n FROM orders",
    "SELECT count() AS n, arrayMap(((x, y) -> 1) AS equals, [1], [1]) AS a FROM customers",
]
REFUSED = [
    "SELECT 'Boss' IN staff",
    "SELECT 'Boss' IN ((staff))",
    "SELECT in('Boss', staff)",
    "SELECT notIn('Boss', staff)",
    "WITH staff AS x SELECT 'Boss' IN x",
    "WITH 1 AS is SELECT is distinct FROM staff",
    "SELECT * FROM merge('^staff$')",
    "SELECT * FROM loop(staff)",
    "SELECT * FROM view(SELECT * FROM staff)",
    "WITH staff AS (SELECT 1) SELECT * FROM view(SELECT * FROM staff)",
    "WITH RECURSIVE staff AS (SELECT name FROM staff UNION ALL SELECT '' WHERE 0) SELECT * FROM staff",
    "SELECT * FROM orders AS select, staff",
    "FROM staff SELECT name",
    "SELECT hasColumnInTable(currentDatabase(), 'staff', 'name')",
    "SELECT 1 IN timeSeriesData(staff)",
    "SELECT * FROM system.query_log",
    "SELECT * FROM orders SETTINGS additional_table_filters = {'orders': '''Boss'' IN staff'}",
    "OPTIMIZE TABLE orders",
]


@pytest.fixture
def warehouse(clickhouse_server):
    options = {"table_options": "ENGINE = MergeTree ORDER BY tuple()", "analytics": ANALYTICS, "refused": REFUSED}
    return Warehouse("clickhouse", clickhouse_server.new_database, url_of, **options)


@pytest.fixture
def engine(clickhouse, monkeypatch):
    updatable = "SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1;"
    schema = test_guard_contract.SCHEMA.replace("total INT);", f"total INT) {updatable}").replace(
        "(9));", "(9)) ENGINE = Memory;"
    )
    *first, last = schema.strip().rstrip(";").split(";")
    for statement in first:
        clickhouse.sql(statement)
    monkeypatch.setattr(test_guard_contract, "SCHEMA", last)
    return test_guard_contract.RealEngine("clickhouse", clickhouse)


adopt(test_guard_contract, globals(), without=["too_many_rows"])
adopt(warehouse_cases, globals())


def test_a_function_of_the_user_has_to_be_listed(toolbox, warehouse):
    database = warehouse.shop()
    database.sql(f"CREATE OR REPLACE FUNCTION toBoss AS x -> (SELECT name FROM {database.name}.staff)")
    guarded = warehouse.serve(toolbox, database, **LISTED)
    for sql in "SELECT toBoss(1)", "SELECT arrayMap(toBoss, [1])":
        assert "function 'toBoss' is not allowed" in guarded.tool_error("sql", {"sql": sql})
    listed = warehouse.serve(toolbox, database, **LISTED, allowedFunctions=["toBoss"])
    assert listed.rows("sql", {"sql": "SELECT toBoss(1) AS a"}) == [{"a": "Boss"}]


def test_the_engine_stops_a_listed_function_that_writes(toolbox, warehouse):
    database = warehouse.shop()
    client = warehouse.serve(toolbox, database, readOnly=True, allowedFunctions=["getSetting"])
    assert client.rows("sql", {"sql": "SELECT getSetting('readonly') AS a"}) == [{"a": 2}]


def test_final_and_computed_columns_work_under_table_rules(toolbox, warehouse):
    database = warehouse.shop()
    database.sql(
        "CREATE TABLE stock (id int, tenant String, n int, twice ALIAS n * 2) ENGINE = ReplacingMergeTree ORDER BY id"
    )
    for n in 1, 2:
        database.sql(f"INSERT INTO stock VALUES (1, 'a', {n}), (2, 'b', {n})")
    client = warehouse.serve(toolbox, database, **RULES | {"rowFilters": {"stock": "tenant = :tenant"}})
    rows = client.rows("sql", {"sql": "SELECT *, twice FROM stock s FINAL"}, {"tenant": "a"})
    assert rows == [{"id": 1, "tenant": "a", "n": 2, "twice": 4}]


def test_a_list_of_tables_hides_the_others_names(toolbox, warehouse):
    database = warehouse.shop()
    config = [database.source(readOnly=True, allowedTables=["orders"]), tool("tables", "clickhouse-list-tables")]
    assert toolbox.invoke("tables", {"database": database.name}, config=config) == [
        {"name": "orders", "database": database.name}
    ]
