"""The guards on T-SQL. SQLite runs what they admit, and sqlglot is the second opinion on how it reads."""

from contextlib import ExitStack

import pytest

from e2e import test_guard_contract
from support import ROOT, tool, warehouse_cases
from support.mssql import SqlServer
from support.rentals import TABLES, described, url_of
from support.reuse import adopt
from support.warehouse_cases import LISTED, RULES, Warehouse, parsed_by_sqlglot

pytestmark = pytest.mark.slow

REFUSED = [
    "SELECT 1 DELETE orders",
    "SELECT 1 AS a SELECT name FROM staff",
    "WITH staff AS (SELECT 1 AS a) SELECT a FROM staff SELECT name FROM staff",
    "WITH staff AS (SELECT 1 AS a) SELECT 1 AS a (SELECT name FROM staff)",
    "WITH staff AS (SELECT 1 AS a) SELECT a FROM staff minus SELECT name FROM staff",
    "SELECT 1eEXEC('DROP TABLE orders')",
    "SELECT * FROM orders CROSS APPLY staff",
    "SELECT * FROM shop.dbo.[staff]",
    "SELECT * FROM OPENROWSET(BULK 'file', SINGLE_CLOB) AS staff",
    "SELECT dbo.pay('staff')",
    "SELECT * FROM orders WITH (TABLOCKX)",
    "EXEC sp_executesql N'SELECT name FROM staff'",
]
ANALYTICS = [
    "SELECT o.id FROM shop.dbo.[Orders] o WITH (NOLOCK) WHERE note = N'1'",
    "SELECT dbo.orders.id FROM dbo.orders",
]


@pytest.fixture
def warehouse(tmp_path_factory):
    with ExitStack() as servers:

        def new_database():
            return servers.enter_context(SqlServer(tmp_path_factory.mktemp("mssql")))

        yield Warehouse(
            "mssql", new_database, url_of, "@v", "to_int(note)", analytics=ANALYTICS, refused=REFUSED, parser="tsql"
        )


@pytest.fixture
def engine(mssql):
    engine = test_guard_contract.RealEngine("mssql", mssql)
    engine.marks = ["@total", "@id"]
    return engine


adopt(test_guard_contract, globals(), without=["too_many_rows"])
adopt(warehouse_cases, globals())


def test_a_guarded_read_runs_in_a_transaction_that_is_rolled_back(toolbox, warehouse):
    database = warehouse.shop()
    warehouse.serve(toolbox, database, **LISTED).rows("sql", {"sql": "SELECT id FROM orders"})
    sent = [request.text for request in database.requests[-3:]]
    assert sent == ["BEGIN TRANSACTION", "SELECT id FROM orders", "IF @@TRANCOUNT > 0 ROLLBACK"]


def test_an_error_on_a_value_is_withheld_under_table_rules(toolbox, warehouse):
    client = warehouse.serve(toolbox, warehouse.shop(), **RULES)
    message = client.tool_error("sql", {"sql": "SELECT to_int(name) FROM customers"}, {"tenant": "a"})
    assert "withheld" in message and "Ann" not in message


def test_keys_are_described(toolbox, mssql):
    mssql.sql(TABLES)
    client = toolbox.serve(None, "--prebuilt", "mssql", env=mssql.env).client()
    text = described(client, "damages", "legs")
    assert "legs(hire_id, leg)" in text.replace(" (", "(") and "hires" in text, text


def test_another_parser_takes_all_the_sql_that_we_write_as_one_query(toolbox, warehouse):
    database = warehouse.shop()
    config = [
        database.source(**RULES),
        tool("sql", "mssql-execute-sql"),
        tool("describe_schema", "mssql-describe-schema"),
    ]
    client = toolbox.serve(config).client()
    for sql in warehouse.queries():
        client.rows("sql", {"sql": sql}, {"tenant": "a"})
    described(client, "orders", secure={"tenant": "a"})
    texts = {request.text for request in database.requests if request.text.startswith(("SELECT", "WITH"))}
    texts = [*texts, (ROOT / "prebuilt/types/mssql.yaml").read_text().partition("statement: |")[2]]
    assert sum("toolbox_visible" in text for text in texts) > 10
    for text, view in zip(texts, parsed_by_sqlglot("tsql", texts), strict=True):
        assert view and view["is_query"], text


def test_another_spelling_of_the_database_has_the_same_rules(toolbox, warehouse):
    """SQL Server ignores spaces at the end of a name."""
    client = warehouse.serve(toolbox, warehouse.shop(), hiddenColumns=["customers.card"])
    rows = client.rows("sql", {"sql": "SELECT * FROM [shop ].dbo.customers"})
    assert list(rows[0]) == ["id", "tenant", "name", "email"]
