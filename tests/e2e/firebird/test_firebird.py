"""The firebird source, on the real server: the promises of every source, and what is its own."""

import signal
import socket

import pytest

from e2e import test_contract
from e2e.test_contract import Engine, relay  # noqa: F401
from support import HOST, WAIT_TIMEOUT, tool, wait_until
from support.databases import PASSWORD
from support.ledger import ROWS, Ledger, hold_trial
from support.reuse import adopt
from support.stores import array_of, params
from support.warehouse_contract import ONLY_FOR_OTHERS, assert_memory_stays_flat, contract_tools

pytestmark = pytest.mark.slow

EXECUTE = tool("sql", "firebird-execute-sql")
OTHERS = """FROM mon$transactions WHERE mon$attachment_id <> current_connection
    AND mon$attachment_id IN (SELECT mon$attachment_id FROM mon$attachments WHERE mon$system_flag = 0)"""

# A type, a literal, our cell, and upstream's where that differs.
TYPES = [
    ("boolean", "true", True),
    ("smallint", "-32768", -32768),
    ("integer", "7", 7),
    ("bigint", "9223372036854775807", 2**63 - 1),
    ("float", "0.1", 0.1, 0.10000000149011612),
    ("double precision", "1e-300", 1e-300),
    ("numeric(4, 2)", "-0.5", "-0.50", "-0.5"),
    ("decimal(18, 4)", "12345678901234.5678", "12345678901234.5678"),
    ("date", "'0001-01-01'", "0001-01-01T00:00:00Z"),
    ("time", "'03:04:05.1234'", "03:04:05.1234", "0000-01-01T03:04:05.1234Z"),
    ("timestamp", "'1857-01-02 03:04:05.12'", "1857-01-02T03:04:05.12Z"),
    ("char(5)", "'é'", "é"),
    ("varchar(9)", "'😀 '", "😀 "),
    ("varchar(9) character set win1251", "'да'", "да"),
    ("char(2) character set octets", "x'00ff'", "AP8=", "\0\ufffd"),
    ("blob sub_type text", "'text'", "text"),
    ("blob sub_type binary", "'bytes'", "bytes"),
    ("blob sub_type binary", "x'ff'", "/w==", "\ufffd"),
]


@pytest.fixture
def engine(firebird):
    slow = "SELECT count(*) FROM rdb$types a, rdb$types b, rdb$types c, rdb$types d"
    fail = "SELECT CAST(CAST(? AS varchar(50)) AS integer) FROM rdb$database"
    tools = contract_tools("firebird", "CAST(? AS blob sub_type text)", slow, fail, " FROM rdb$database")
    running = f"SELECT count(*) FROM mon$statements WHERE mon$state = 1 AND mon$sql_text = '{slow}'"
    return Engine(firebird.source(), tools, lambda: int(firebird.sql(running)), firebird.server.port, {"resultFormat"})


adopt(test_contract, globals(), without=ONLY_FOR_OTHERS)


class FirebirdLedger(Ledger):
    probe = "SELECT 1 FROM rdb$database"

    def fill(self, slots):
        rows = "".join(f"INSERT INTO ledger VALUES ({n // ROWS}, 0);" for n in range(slots * ROWS))
        self.database.sql(f"CREATE TABLE ledger (slot int, mark int); CREATE INDEX slots ON ledger (slot); {rows}")


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, firebird):
    def pause(seconds):
        return f"(SELECT count(*) FROM (SELECT FIRST {int(seconds * 1e6)} 1 AS a FROM rdb$types, rdb$types b)) >= 0"

    busy, kill = f"SELECT mon$attachment_id {OTHERS}", "DELETE FROM mon$attachments WHERE mon$attachment_id = {}"
    hold_trial(
        toolbox,
        FirebirdLedger(firebird, "firebird", pause, returning=(), busy=busy, kill=kill, counts_rows=False),
        1,
        150,
    )


def test_every_type_beside_upstream(toolbox, upstream, firebird):
    columns = ", ".join(f"c{n} {type}" for n, (type, *_) in enumerate(TYPES))
    values = ", ".join(literal for _, literal, *_ in TYPES)
    firebird.sql(f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({values}); INSERT INTO t DEFAULT VALUES")
    for launcher, which in (toolbox, 0), (upstream, -1):
        full, empty = launcher.serve([firebird.source(), EXECUTE]).client().rows("sql", {"sql": "SELECT * FROM t"})
        assert full == {f"C{n}": cells[which] for n, (_, _, *cells) in enumerate(TYPES)}
        assert set(empty.values()) == {None}


def test_parameters_take_the_types_of_their_columns(toolbox, firebird):
    firebird.sql(
        "CREATE TABLE t (s varchar(2), i bigint, f double precision, b boolean, d date, n numeric(9, 2),"
        " l blob sub_type text)"
    )
    types = params(s="string", i="integer", f="float", b="boolean", d="string", n="float", l="string")
    tools = [
        tool(
            "put",
            "firebird-sql",
            statement="INSERT INTO t VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING s, i, f, b, d, n, l",
            parameters=types,
        ),
        tool(
            "in",
            "firebird-sql",
            statement="SELECT s FROM t WHERE s IN (?) AND ? IS NULL",
            parameters=params(v=array_of("string"), w={"required": False}),
        ),
    ]
    client = toolbox.serve([firebird.source(), *tools]).client()
    row = {"s": "é😀", "i": -(2**53) - 1, "f": 0.1, "b": True, "d": "2024-01-02", "n": 1.25, "l": "long é " * 20000}
    stored = {key.upper(): value for key, value in row.items()} | {"D": "2024-01-02T00:00:00Z", "N": "1.25"}
    assert client.rows("put", row) == [stored]
    assert "truncation" in client.tool_error("put", row | {"s": "abc"})
    found = [client.rows("in", arguments) for arguments in ({"v": ["", "é😀"]}, {"v": []}, {"v": ["é😀"], "w": "x"})]
    assert found == [[{"S": "é😀"}], [], []]


def test_a_write_is_whole_under_a_cap_and_undone_past_the_ceiling(toolbox, firebird):
    firebird.sql("CREATE TABLE t (a int)")
    block = """EXECUTE BLOCK RETURNS (a varchar(900)) AS DECLARE n int = 0; BEGIN WHILE (n < 500) DO BEGIN
        n = n + 1; INSERT INTO t VALUES (:n); a = lpad('', 900); SUSPEND; END END"""
    capped = EXECUTE | {"name": "capped", "maxQueryResultRows": 1}
    client = toolbox.serve([firebird.source(), EXECUTE, capped], "--max-result-bytes=5000").client()
    assert "5000 bytes" in client.tool_error("sql", {"sql": block})
    assert firebird.sql("SELECT count(*) FROM t") == "0"
    assert len(client.rows("capped", {"sql": block})) == 2
    assert firebird.sql("SELECT count(*) FROM t") == "500"


def test_a_procedure_that_writes_between_its_rows_is_whole_under_a_cap(toolbox, firebird):
    firebird.sql("CREATE TABLE t (a int)")
    client = toolbox.serve([firebird.source(), EXECUTE | {"maxQueryResultRows": 1}]).client()
    procedure = """CREATE PROCEDURE fill RETURNS (a varchar(900)) AS DECLARE n int = 0; BEGIN WHILE (n < 5000) DO BEGIN
        n = n + 1; INSERT INTO t VALUES (:n); a = lpad('', 900); SUSPEND; END END"""
    for sql in procedure, "CREATE VIEW filled AS SELECT a FROM fill":
        client.rows("sql", {"sql": sql})
    for name, total in ("fill", "5000"), ("filled", "10000"):
        assert len(client.rows("sql", {"sql": f"SELECT a FROM {name}"})) == 2
        assert firebird.sql("SELECT count(*) FROM t") == total


def test_no_call_leaves_state_to_the_next(toolbox, firebird):
    client = toolbox.serve([firebird.source(maxConnections=1), EXECUTE]).client()
    client.rows("sql", {"sql": "SELECT rdb$set_context('USER_SESSION', 'tenant', 'a') FROM rdb$database"})
    assert client.rows("sql", {"sql": "SELECT rdb$get_context('USER_SESSION', 'tenant') AS a FROM rdb$database"}) == [
        {"A": None}
    ]
    assert "transaction of its own" in client.tool_error("sql", {"sql": "SET TRANSACTION"})


def test_a_call_outlasts_sigterm_when_a_reload_has_brought_the_library(toolbox, engine):
    """The library's signal handlers then come after the server's own. By a race of its own they act in some runs."""
    server = toolbox.serve([], "--config=tools.yaml")
    toolbox.write(engine.config(queryTimeout="4s"), "next").replace(toolbox.dir / "tools.yaml")
    server.wait_for_log("Reloaded the configuration")
    client = server.client()
    pending = client.send(client.call_message("slow"))
    wait_until(engine.running, "the work to start")
    server.process.terminate()
    assert "timed out after 4s" in client.finish(pending).json["result"]["content"][0]["text"]


def test_a_signal_ends_a_command_that_waits_for_a_silent_server(toolbox, firebird):
    with socket.create_server((HOST, 0)) as silent:
        command = toolbox.spawn("validate", "--connect", config=[firebird.source(port=silent.getsockname()[1])])
        command.expected_exit = -signal.SIGTERM
        silent.settimeout(WAIT_TIMEOUT)
        with silent.accept()[0]:
            command.process.terminate()
            assert command.process.wait(5) == -signal.SIGTERM


def test_validate_finds_a_wrong_password_and_a_wrong_statement(toolbox, firebird):
    done = toolbox.run("validate", "--connect", config=[firebird.source(password=f"{PASSWORD}2")])
    assert "user name and password" in done.stderr and PASSWORD not in done.stderr
    wrong = tool("wrong", "firebird-sql", statement="SELECT * FROM nothing")
    assert "Table unknown" in toolbox.run("validate", "--connect", config=[firebird.source(), wrong]).stderr


@pytest.mark.builds("release")
def test_memory_stays_flat(toolbox, firebird):
    sql = "SELECT FIRST 40000 lpad('', 1000, 'x') AS a FROM rdb$types, rdb$types b"
    assert_memory_stays_flat(toolbox.serve([firebird.source(), EXECUTE]), sql, 40000)
