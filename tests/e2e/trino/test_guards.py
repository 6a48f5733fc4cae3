"""The guards on the real Trino."""

import pytest

from e2e import test_guard_contract
from support import HOST, warehouse_cases
from support.databases import USER
from support.reuse import adopt
from support.warehouse_cases import Warehouse

pytestmark = pytest.mark.slow

ANALYTICS = [
    "SELECT id, x FROM orders CROSS JOIN UNNEST(ARRAY[1, 2]) WITH ORDINALITY AS u(x, n)"
    " WHERE note IS DISTINCT FROM 'x'",
    "SELECT c.id, q.n FROM customers c, LATERAL (SELECT count(*) AS n FROM orders WHERE customer = c.id) q",
    "WITH RECURSIVE n(i) AS (VALUES 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2) SELECT i, id"
    " FROM n JOIN orders ON id = i",
    "SELECT customer, count(*) FILTER (WHERE total > 9) AS n, listagg(note) WITHIN GROUP (ORDER BY id) AS l"
    " FROM orders GROUP BY ROLLUP (customer)",
    'TABLE "Customers" ORDER BY id FETCH FIRST 1 ROW ONLY',
    "SELECT trim(BOTH 'A' FROM name) AS a, extract(year FROM DATE '2024-01-02') AS y"
    " FROM customers TABLESAMPLE BERNOULLI (100)",
]
REFUSED = [
    "TABLE staff",
    "SELECT * FROM orders, LATERAL (TABLE staff)",
    "SELECT * FROM orders limit, staff",
    "SELECT * FROM TABLE(pg.system.query(query => 'SELECT * FROM staff'))",
    "SELECT * FROM TABLE(exclude_columns(input => TABLE(staff), columns => DESCRIPTOR(name)))",
    "SELECT * FROM system.runtime.queries",
    "SELECT * FROM tpch.tiny.orders",
    "SHOW STATS FOR staff",
    "EXPLAIN ANALYZE INSERT INTO orders SELECT * FROM orders",
    "EXECUTE IMMEDIATE 'SELECT * FROM staff'",
    "CALL system.flush_metadata_cache()",
]


@pytest.fixture
def warehouse(trino_server):
    def url(schema):
        return f"trino://{USER}@{HOST}:{trino_server.port}/pg/{schema.name}"

    return Warehouse("trino", trino_server.new_database, url, analytics=ANALYTICS, refused=REFUSED)


@pytest.fixture
def engine(trino):
    return test_guard_contract.RealEngine("trino", trino)


adopt(test_guard_contract, globals(), without=["too_many_rows"])
adopt(warehouse_cases, globals())


def test_rules_reach_into_another_catalog(toolbox, warehouse, trino):
    rules = {"rowFilters": {"tpch.tiny.nation": "regionkey = 1", "tpch.sf1.*": True}}
    client = warehouse.serve(toolbox, trino, **rules, hiddenColumns=["tpch.tiny.nation.comment"])
    rows = client.rows(
        "sql", {"sql": "SELECT nation.* FROM TPCH.tiny.nation JOIN tpch.sf1.region r ON r.regionkey = nation.regionkey"}
    )
    assert len(rows) == 5 and set(rows[0]) == {"nationkey", "name", "regionkey"}
    assert "not in the allowed list" in client.tool_error("sql", {"sql": "SELECT * FROM tpch.tiny.region"})


def test_another_spelling_of_a_catalog_has_the_same_rules(toolbox, warehouse, trino):
    """To Trino the small letter of the Kelvin sign is k."""
    client = warehouse.serve(toolbox, trino, hiddenColumns=["lake.tiny.region.comment"])
    rows = client.rows("sql", {"sql": 'SELECT * FROM "la\N{KELVIN SIGN}e".tiny.region'})
    assert list(rows[0]) == ["regionkey", "name"]
