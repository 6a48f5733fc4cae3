"""Helps the folders of tests/e2e fit their engines to the contract suites."""

from typing import Any

from support.process import tool
from support.stores import params
from support.wire import memory_of

FIVE = " UNION ALL ".join(f"""SELECT '{letter}' AS "v"{{0}}""" for letter in "abcde")
WAREHOUSE_GUARDS = {"readOnly", "writeMode", "allowedTables", "resultFormat"}
ONLY_FOR_OTHERS = ["a_library_loads", "wire_compatible"]


def contract_tools(type: str, echo: str, slow: str, fail: str, source_of_one_row: str = "") -> list[dict[str, Any]]:
    five = f'SELECT "v" FROM ({FIVE.format(source_of_one_row)}) t ORDER BY "v"'
    statements = {"echo": f'SELECT {echo} AS "v"{source_of_one_row}', "five": five, "slow": slow, "fail": fail}
    return [
        tool(
            name, f"{type}-sql", statement=statement, parameters=params(v="string") if name in ("echo", "fail") else []
        )
        for name, statement in statements.items()
    ]


def assert_memory_stays_flat(server: Any, sql: str, rows: int) -> None:
    """The statement's rows come to at least 30 MB. The server has the tool `sql`."""
    client = server.client()
    client.tool_error("sql", {"sql": "not a statement"})
    before = memory_of(server, "VmHWM")
    result = client.call("sql", {"sql": sql})
    assert len(result["content"]) == rows and sum(len(block["text"]) for block in result["content"]) > 30e6
    assert memory_of(server, "VmHWM") - before < 15 << 20
