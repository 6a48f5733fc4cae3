"""The guards on Snowflake's SQL. fakesnow runs what they admit, and sqlglot is the second opinion on how it reads."""

from contextlib import ExitStack

import pytest

from e2e import test_guard_contract
from support import HOST, warehouse_cases
from support.databases import PASSWORD, USER
from support.reuse import adopt
from support.snowflake import ACCOUNT, Snowflake
from support.warehouse_cases import Warehouse

pytestmark = pytest.mark.slow

ANALYTICS = [
    "SELECT id, iff(total > 9, 'big', $$it's small$$) AS size, total::number(10, 2) AS t"
    " FROM sales.orders // FROM staff",
    "SELECT id FROM orders QUALIFY row_number() OVER (PARTITION BY customer ORDER BY total) = 1",
    "SELECT c.id, f.value::int AS v FROM customers c, LATERAL FLATTEN(input => parse_json('[1, 2]')) f",
    "SELECT * EXCLUDE (email) FROM \"CUSTOMERS\" WHERE name ILIKE 'a%' AND name <> '\\' FROM staff'",
    "SELECT tenant, listagg(note, ',') WITHIN GROUP (ORDER BY id) AS notes FROM orders GROUP BY ALL",
]
REFUSED = [
    "SELECT * FROM IDENTIFIER('staff')",
    "SELECT * FROM TABLE('staff')",
    "SELECT * FROM VALUES (1), (2) AS v, staff",
    'SELECT * FROM "orders"',
    "SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))",
    "SELECT $1 FROM @staff",
    "SELECT get_ddl('table', 'staff')",
    "SELECT SYSTEM$CANCEL_ALL_QUERIES(1)",
    "SELECT 1 ->> DELETE FROM orders",
    "EXECUTE IMMEDIATE $$SELECT * FROM staff$$",
    "COPY INTO 's3://bucket' FROM staff",
]


def url(database):
    return (
        f"snowflake://{USER}:{PASSWORD}@{ACCOUNT}/{database.name}/sales?host={HOST}&port={database.port}&protocol=http"
    )


@pytest.fixture
def warehouse(fakesnow):
    with ExitStack() as servers:
        yield Warehouse(
            "snowflake",
            lambda: servers.enter_context(Snowflake(fakesnow)),
            url,
            analytics=ANALYTICS,
            refused=REFUSED,
            parser="snowflake",
        )


@pytest.fixture
def engine(snowflake):
    engine = test_guard_contract.RealEngine("snowflake", snowflake)
    engine.orders = "ORDERS"
    return engine


adopt(test_guard_contract, globals(), without=["too_many_rows"])
adopt(warehouse_cases, globals())


def test_a_numbered_placeholder_does_not_read_a_session_parameter(toolbox, warehouse):
    client = warehouse.serve(toolbox, warehouse.shop(), **warehouse_cases.RULES)
    for sql in "SELECT :1 FROM orders", "SELECT:1 FROM orders", "SELECT id FROM orders WHERE (:1) LIKE 'a%'":
        assert "without placeholders" in client.tool_error("sql", {"sql": sql}, {"tenant": "a"})
