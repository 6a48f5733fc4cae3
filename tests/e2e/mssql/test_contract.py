"""The promises of every source, on the stand-in."""

import pytest

from e2e import test_contract
from e2e.test_contract import Engine, relay  # noqa: F401
from support import tds
from support.ledger import ROWS, Ledger, hold_trial
from support.reuse import adopt
from support.warehouse_contract import ONLY_FOR_OTHERS, WAREHOUSE_GUARDS, contract_tools

pytestmark = pytest.mark.slow


def packet(tokens):
    return b"\x04\x00" + (8 + len(tokens)).to_bytes(2, "big") + bytes(4) + tokens


@pytest.fixture(params=["disable", "false"])
def engine(request, mssql):
    tools = contract_tools("mssql", "@v", "WAITFOR DELAY '00:10'", "SELECT to_int(@p1)")
    text = tds.type_for([""])
    endless = packet(tds.head([("v", text)])), packet(tds.row([tds.cell(text, "a row")]))
    return Engine(
        mssql.source(encrypt=request.param), tools, lambda: len(mssql.busy), mssql.port, WAREHOUSE_GUARDS, endless
    )


adopt(test_contract, globals(), without=[*ONLY_FOR_OTHERS, "upstream_gives"])


class StandInLedger(Ledger):
    def is_busy(self):
        return self.database.busy


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, mssql):
    def pause(seconds):
        return f"sleep({seconds / ROWS:.4f}) = 0"

    hold_trial(
        toolbox, StandInLedger(mssql, "mssql", pause, padding="hex(zeroblob({} / 2))", counts_rows=False), 1, 200
    )
