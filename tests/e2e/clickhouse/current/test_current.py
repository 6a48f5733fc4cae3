"""The clickhouse source's tests again, but for those that need an old server or rows before a query has ended."""

import pytest

from e2e import test_contract, test_outcomes
from e2e.clickhouse import test_clickhouse
from e2e.test_contract import relay  # noqa: F401
from support.ledger import hold_trial
from support.rentals import described, lines_of, url_of
from support.reuse import adopt
from support.warehouse_contract import ONLY_FOR_OTHERS

pytestmark = pytest.mark.slow


@pytest.fixture
def engine(clickhouse):
    return test_contract.clickhouse_engine("clickhouse", clickhouse)


adopt(test_contract, globals(), without=[*ONLY_FOR_OTHERS, "upstream_gives"])
adopt(test_clickhouse, globals(), without=["upstream_gives", "endless_query", "without_syntax_trees"])


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, clickhouse):
    hold_trial(toolbox, test_outcomes.clickhouse_engine(clickhouse), 1, 100)


def test_a_url_gives_a_guarded_tool_that_says_its_limits(toolbox, clickhouse):
    clickhouse.sql("CREATE TABLE rides (id UInt32, note String) ENGINE = MergeTree ORDER BY id")
    client = toolbox.serve(None, "--database", url_of(clickhouse)).client()
    assert "note String" in lines_of(described(client))["rides"]
    said = client.tools()["execute_sql"]["inputSchema"]["properties"]["sql"]["description"]
    assert said.startswith("The SQL statement to execute. In 'blocked' mode")
    assert "The dialect is ClickHouse" in said and "200 rows" in said
    assert "only SELECT" in client.tool_error("execute_sql", {"sql": "DROP TABLE rides"})
