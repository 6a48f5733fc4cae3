"""The trino source, on the real server: the promises of every source, and what is its own."""

import pytest

from e2e import test_contract
from e2e.test_contract import Engine, relay  # noqa: F401
from support import tool, wait_until
from support.databases import PASSWORD
from support.ledger import Ledger, hold_trial
from support.reuse import adopt
from support.standin import Reply, StandIn
from support.stores import HTTP_OK, array_of, params
from support.warehouse_contract import ONLY_FOR_OTHERS, WAREHOUSE_GUARDS, assert_memory_stays_flat, contract_tools

pytestmark = pytest.mark.slow

EXECUTE = tool("sql", "trino-execute-sql")
FAILS = object()

# An expression, our cell, and upstream's where that differs.
TYPES = [
    ("true", True),
    ("TINYINT '-128'", -128),
    ("SMALLINT '7'", 7),
    ("7", 7),
    ("9223372036854775807", 2**63 - 1),
    ("REAL '0.1'", 0.1),
    ("1e0 / 3", 1 / 3),
    ("nan()", "NaN", FAILS),
    ("DECIMAL '12345678901234567890.50'", "12345678901234567890.50"),
    ("'é😀'", "é😀"),
    ("CAST('a' AS char(2))", "a "),
    ("X'00ff'", "AP8=", "\0\ufffd"),
    ("JSON '{\"a\": 1}'", '{"a":1}'),
    ("DATE '2024-01-02'", "2024-01-02T00:00:00Z"),
    ("TIME '03:04:05.120'", "03:04:05.12", "0000-01-01T03:04:05.12Z"),
    ("TIME '03:04:05 +01:30'", "03:04:05+01:30", "0000-01-01T03:04:05+01:30"),
    ("TIMESTAMP '2024-01-02 03:04:05.100'", "2024-01-02T03:04:05.1Z"),
    ("TIMESTAMP '2024-01-02 03:04:05.123456789'", "2024-01-02T03:04:05.123456789Z"),
    ("TIMESTAMP '2024-01-02 03:04:05 UTC'", "2024-01-02T03:04:05Z"),
    ("TIMESTAMP '2024-07-02 03:04:05 Europe/Paris'", "2024-07-02T03:04:05+02:00"),
    ("TIMESTAMP '2024-01-02 03:04:05 -03:30'", "2024-01-02T03:04:05-03:30"),
    ("INTERVAL '3' MONTH", "0-3"),
    ("INTERVAL '2' DAY", "2 00:00:00.000"),
    ("ARRAY[9223372036854775807, NULL]", [2**63 - 1, None]),
    ("ARRAY[DATE '2024-01-02']", ["2024-01-02"]),
    ("MAP(ARRAY['a'], ARRAY[1.5])", {"a": "1.5"}),
    ("CAST(ROW(1, 'a') AS ROW(x int, y varchar))", [1, "a"]),
    ("IPADDRESS '10.0.0.1'", "10.0.0.1"),
    ("UUID '01234567-89ab-cdef-0123-456789abcdef'", "01234567-89ab-cdef-0123-456789abcdef"),
    ("NULL", None),
]


@pytest.fixture
def engine(trino):
    slow = "SELECT max(comment) FROM tpch.sf100000.lineitem"
    tools = contract_tools("trino", "?", slow, "SELECT CAST(? AS integer)")
    endless = HTTP_OK + b'{"id":"1","columns":[{"name":"v","type":"varchar"}],"data":[', b'["a row"],'
    return Engine(trino.source(), tools, trino.server.running_queries, trino.server.port, WAREHOUSE_GUARDS, endless)


adopt(test_contract, globals(), without=ONLY_FOR_OTHERS)


class TrinoLedger(Ledger):
    def is_busy(self):
        self.database.server.end_abandoned_queries()
        return self.database.server.running_queries()


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, trino):
    writes = ("insert", "delete")  # its connector cannot compute in an UPDATE
    hold_trial(toolbox, TrinoLedger(trino, "trino", lambda _: "true", writes, returning=(), counts_rows=False), 1, 60)


def test_every_type_beside_upstream(toolbox, upstream, trino):
    values = {"string": "it's \\", "integer": -3, "boolean": True}
    tools = [tool(type, "trino-sql", statement="SELECT ? AS a", parameters=params(a=type)) for type in values]
    ours, theirs = (each.serve([trino.source(), EXECUTE, *tools]).client() for each in (toolbox, upstream))
    wrong = []
    for expression, *cells in TYPES:
        for client, cell in (ours, cells[0]), (theirs, cells[-1]):
            arguments = {"sql": f"SELECT {expression} AS a"}
            if cell is not FAILS and (rows := client.rows("sql", arguments)) != [{"a": cell}]:
                wrong.append((expression, client is ours, rows))
    assert not wrong
    trino.sql("CREATE TABLE t (a int)")
    calls = [(type, {"a": value}) for type, value in values.items()]
    for call in [
        *calls,
        ("sql", {"sql": "INSERT INTO t VALUES 1"}),
        ("sql", {"sql": "CREATE SCHEMA IF NOT EXISTS public"}),
    ]:
        assert ours.rows(*call) == theirs.rows(*call), call


def test_parameters_keep_their_types(toolbox, trino):
    types = params(f="float", i="integer", a=array_of("integer"), m="map")
    statement = "SELECT typeof(?) AS f, 1-? AS i, ? AS a, json_extract_scalar(?, '$.k') AS m, '?' AS mark;"
    config = [trino.source(), tool("t", "trino-sql", statement=statement, parameters=types)]
    [row] = toolbox.invoke("t", {"f": 2.5, "i": -1, "a": [1, -2], "m": {"k": "it's"}}, config=config)
    assert row == {"f": "double", "i": 2, "a": [1, -2], "m": "it's", "mark": "?"}


def test_a_cap_ends_an_endless_query(toolbox, trino):
    client = toolbox.serve([trino.source(maxQueryResultRows=2), EXECUTE]).client()
    assert len(client.rows("sql", {"sql": "SELECT orderkey FROM tpch.sf100000.orders"})) == 3
    wait_until(lambda: not trino.server.running_queries(), "the query to end")


def test_a_password_goes_over_verified_tls(toolbox, trino):
    roots = trino.server.roots
    for fields, problem in (
        ({"sslCertPath": str(roots)}, None),
        ({"sslCert": roots.read_text()}, None),
        ({"disableSslVerification": True}, None),
        ({}, "certificate"),
        ({"sslCertPath": str(roots), "password": f"{PASSWORD}2"}, "HTTP 401"),
        ({"kerberosEnabled": True}, "not supported"),
    ):
        source = trino.source(port=trino.server.tls_port, sslEnabled=True, password=PASSWORD) | fields
        done = toolbox.run("validate", "--connect", config=[source])
        assert problem in done.stderr if problem else done.returncode == 0, done.stderr
        assert PASSWORD not in done.stderr


def test_a_busy_gateway_gets_a_read_again_but_no_write(toolbox, trino):
    with StandIn() as gateway:

        def busy_at_first(request):
            is_first = [each.body for each in gateway.requests].count(request.body) == 1
            return Reply(status=503) if is_first else {"id": "1"}

        gateway.fallback = busy_at_first
        source = trino.source(port=gateway.server_port, accessToken="token", password=PASSWORD, maxConnections=1)
        client = toolbox.serve([source, EXECUTE]).client()
        assert client.rows("sql", {"sql": "SELECT 2"}) == []
        assert "the outcome is unknown" in client.tool_error("sql", {"sql": "DELETE FROM t"})
        assert [request.body for request in gateway.requests[2:]] == [b"SELECT 2", b"SELECT 2", b"DELETE FROM t"]
        assert {request.headers["Authorization"] for request in gateway.requests} == {"Bearer token"}


@pytest.mark.builds("release")
def test_memory_stays_flat(toolbox, trino):
    sql = "SELECT rpad(comment, 1000, 'x') AS a FROM tpch.tiny.lineitem LIMIT 40000"
    assert_memory_stays_flat(toolbox.serve([trino.source(), EXECUTE]), sql, 40000)
