"""The tests of the clickhouse source again, but for those that need rows before a query has ended."""

import pytest
from support.ledger import hold_trial

from e2e import test_clickhouse, test_contract, test_outcomes
from e2e.test_contract import relay  # noqa: F401
from support.reuse import adopt
from support.warehouse_contract import ONLY_FOR_OTHERS

pytestmark = pytest.mark.slow


@pytest.fixture
def engine(clickhouse):
    return test_contract.clickhouse_engine("clickhouse", clickhouse)


adopt(test_contract, globals(), without=[*ONLY_FOR_OTHERS, "upstream_gives"])
adopt(test_clickhouse, globals(), without=["upstream_gives", "endless_query"])


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, clickhouse):
    hold_trial(toolbox, test_outcomes.clickhouse_engine(clickhouse), 1, 100)
