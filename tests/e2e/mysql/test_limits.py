"""On MySQL a call's memory is bounded, its session is its own, and its answer says what became of the data."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import tool, wait_until
from support.programs import find_program
from support.relay import Relay
from support.statements import family_of
from support.wire import memory_of

EXECUTE = tool("q", "mysql-execute-sql")
NUMBER = [{"name": "n", "type": "integer", "description": "A number.", "default": 1}]
UNKNOWN = "the outcome is unknown"
CUT = {"_truncated": {"rows": 0, "limit": "maxResultBytes"}}


def fixed(name, statement):
    return tool(name, "mysql-sql", statement=statement, parameters=NUMBER if "?" in statement else [])


def define(database, *routines):
    database.sql("DELIMITER $\n" + "$\n".join(routines) + "$")


def test_further_sets_of_rows_are_reported(toolbox, mariadb):
    define(
        mariadb, "CREATE PROCEDURE result_sets(n INT) BEGIN SELECT n; IF n THEN SELECT 2; SELECT 3 LIMIT 0; END IF; END"
    )
    table = fixed("table", "CALL result_sets(?)") | {"resultFormat": "table"}
    client = toolbox.serve([mariadb.source(), EXECUTE, fixed("sets", "CALL result_sets(?)"), table]).client()
    for result in client.call("q", {"sql": "CALL result_sets(1)"}), client.call("sets"):
        assert [item["text"] for item in result["content"]] == ['{"n":1}']
        assert result["_meta"]["toolbox/omittedResultSets"] == 2
    assert "toolbox/omittedResultSets" not in client.call("sets", {"n": 0}).get("_meta", {})
    assert client.rows("table")[0]["omittedResultSets"] == 2


def test_slim_zone_files(toolbox, mariadb, tmp_path):
    zones = ["Europe/Berlin", "Europe/Dublin", "America/Nuuk", "America/Santiago", "Australia/Lord_Howe", "Asia/Gaza"]
    zones += ["Africa/Casablanca", "Africa/Cairo", "Asia/Kathmandu"]
    subprocess.run([find_program("zic"), "-b", "slim", "-d", tmp_path, "/usr/share/zoneinfo/tzdata.zi"], check=True)
    config = [mariadb.source(f"s{n}", queryParams={"loc": zone}) for n, zone in enumerate(zones)]
    config += [tool(f"q{n}", "mysql-execute-sql", f"s{n}") for n in range(len(zones))]
    client = toolbox.serve(config, env={"TZDIR": str(tmp_path)}).client()
    for n, name in enumerate(zones):
        with (tmp_path / name).open("rb") as file:
            first = datetime(1970, 1, 1, 12, tzinfo=ZoneInfo.from_file(file))
        days = [*random.Random(name).sample(range(60000), 200), *range(44000, 44366)]
        noons = [first + timedelta(day) for day in days]
        sql = " UNION ALL ".join(f"SELECT TIMESTAMP '{noon:%F %T}' v" for noon in noons)
        expected = [{"v": noon.isoformat().replace("+00:00", "Z")} for noon in noons]
        assert client.rows(f"q{n}", {"sql": sql}) == expected, name


@pytest.mark.builds("release")
@pytest.mark.parametrize("compress", ["false", "true"])
def test_no_reply_takes_much_memory(toolbox, mariadb, compress):
    def cells(count):
        return "SELECT " + ", ".join(f"REPEAT('x', 16000000) c{n}" for n in range(count))

    source = mariadb.source(maxResultBytes=10000, queryParams={"compress": compress})
    tools = [EXECUTE, fixed("one", f"{cells(1)} LIMIT ?"), fixed("many", f"{cells(20)} LIMIT ?")]
    server = toolbox.serve([source, *tools])
    client = server.client()
    calls = [("q", {"sql": cells(20)}), ("many", {}), *[("q", {"sql": cells(1)}), ("one", {})] * 4]
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(lambda call: client.rows(*call), calls)) == [[CUT]] * len(calls)
    assert "too many columns" in client.tool_error("q", {"sql": "SELECT " + ",".join("1" * 300000)})
    assert client.rows("q", {"sql": "SELECT 1 n"}) == [{"n": 1}]
    assert memory_of(server, "VmHWM") < 256 << 20


def test_a_large_row_fits_a_large_cap_and_a_write_finishes_under_a_small_one(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT)")
    client = toolbox.serve([mariadb.source(), EXECUTE, EXECUTE | {"name": "small", "maxResultBytes": 999}]).client()
    [row] = client.rows("q", {"sql": "SELECT REPEAT('x', 9000000) a, REPEAT('y', 9000000) b"})
    assert [len(cell) for cell in row.values()] == [9000000] * 2
    if family_of(mariadb) == "mariadb":
        assert client.rows("small", {"sql": "INSERT INTO t VALUES (1), (2) RETURNING REPEAT('x', 2000000)"}) == [CUT]
        assert mariadb.sql("SELECT count(*) FROM t") == "2"


def test_descriptions_of_columns_without_end_are_given_up(toolbox, mariadb):
    column = b"\x03def\0\0\0\x01v\0\x0c\x2d\0\xff\0\0\0\xfd\0\0\0\0\0"
    with Relay(mariadb.server.port) as relay:
        client = toolbox.serve([mariadb.source(port=relay.port, maxConnections=1), EXECUTE]).client()
        client.rows("q", {"sql": "SELECT 1"})
        with relay.answering(b"\x02\0\0\x01\x01\x01", len(column).to_bytes(4, "little") + column):
            assert "too many columns" in client.tool_error("q", {"sql": "SELECT 1"})
        assert client.rows("q", {"sql": "SELECT 1 n"}) == [{"n": 1}]


def test_the_operators_statements_leave_nothing_either(toolbox, mariadb):
    define(
        mariadb,
        "CREATE TABLE t (a INT PRIMARY KEY AUTO_INCREMENT)",
        "CREATE PROCEDURE p(n INT) BEGIN SET @v = n, time_zone = '+02:00'; CREATE TEMPORARY TABLE t (b INT); END",
        "CREATE FUNCTION f(n INT) RETURNS INT NO SQL BEGIN SET @v = n; RETURN GET_LOCK('own', 0); END",
    )
    state = "SELECT @v v, @@sql_mode, @@time_zone, @@collation_connection, @@character_set_results, @@autocommit, "
    state += "DATABASE(), IS_USED_LOCK('own') = CONNECTION_ID(), (SELECT 0 * count(a) FROM t)"
    statements = ["SET @v = ?", "SELECT @v := ?", "CALL p(?)", "SELECT f(?)", "USE mysql", "SET NAMES latin1"]
    statements += ["CREATE TEMPORARY TABLE t (b INT)", "LOCK TABLES mysql.db READ", "INSERT INTO t VALUES (NULL)"]
    history = "SELECT LAST_INSERT_ID() id"
    tools = [fixed("state", state), fixed("history", history), *(fixed(f"t{n}", s) for n, s in enumerate(statements))]
    source = mariadb.source(maxConnections=1, queryParams={"time_zone": "'+05:00'"})
    client = toolbox.serve([source, EXECUTE, *tools]).client()
    before = client.rows("state")
    for n, statement in enumerate(statements):
        client.rows(f"t{n}")
        assert client.rows("state") == before, statement
    client.rows("q", {"sql": "INSERT INTO t VALUES (NULL)"})
    assert client.rows("q", {"sql": history}) == client.rows("history") == [{"id": 0}]


@contextmanager
def backslashes_made_plain(database):
    mode = database.sql("SELECT @@GLOBAL.sql_mode")
    database.sql("SET GLOBAL sql_mode = 'NO_BACKSLASH_ESCAPES'")
    try:
        yield
    finally:
        database.sql(f"SET GLOBAL sql_mode = '{mode}'")


def test_guards_follow_the_sql_mode_that_a_reset_brings(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT); CREATE TABLE secret AS SELECT 'leaked' s")
    guarded = EXECUTE | {"allowedTables": ["t"]}
    client = toolbox.serve([mariadb.source(maxConnections=1), guarded, fixed("resets", "SELECT @v := ?")]).client()
    string_or_subquery = {"sql": "SELECT 'a\\', (SELECT s FROM secret) -- '"}
    assert "leaked" not in str(client.rows("q", string_or_subquery))
    with backslashes_made_plain(mariadb):
        client.rows("resets")
    assert "secret" in client.tool_error("q", string_or_subquery)


def test_no_value_runs_on_a_session_that_it_was_not_escaped_for(toolbox, mariadb):
    value = {"name": "v", "type": "string", "description": "d", "escape": "single-quotes", "secure": True}
    echo = tool("echo", "mysql-sql", statement="SELECT {{.v}} v, ROW_COUNT() * 0 n", templateParameters=[value])
    client = toolbox.serve([mariadb.source(maxConnections=1), echo]).client()
    secure = {"v": "a\\b"}
    assert client.rows("echo", {}, secure) == [secure | {"n": 0}]
    with backslashes_made_plain(mariadb):
        assert "sql_mode has changed" in client.tool_error("echo", {}, secure)
        assert client.rows("echo", {}, secure) == [secure | {"n": 0}]


def test_prepared_statements_follow_the_table(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
    add = fixed("add", "UPDATE t SET a = ?") | {"parameters": [{"name": "n", "type": "float", "description": "d"}]}
    client = toolbox.serve([mariadb.source(maxConnections=1), fixed("all", "SELECT * FROM t LIMIT ?"), add]).client()
    for change, row in [
        ("COMMENT 'as it was'", {"a": 1}),
        ("MODIFY a DECIMAL(9, 2)", {"a": "1.25"}),
        ("ADD b TEXT FIRST", {"b": None, "a": "1.25"}),
        ("DROP b, MODIFY a DOUBLE", {"a": 1.25}),
    ]:
        mariadb.sql(f"ALTER TABLE t {change}")
        client.rows("add", {"n": 1.25})
        assert client.rows("all") == [row]


@pytest.mark.parametrize("guards", [{}, {"allowedTables": ["t", "old"]}], ids=["unguarded", "guarded"])
def test_a_failed_write_changed_nothing_or_says_so(toolbox, mariadb, guards):
    mariadb.sql("CREATE TABLE t (a INT UNIQUE); CREATE TABLE old (a INT UNIQUE) ENGINE = MyISAM")
    short_timeout = tool("short_timeout", "mysql-execute-sql", queryTimeout="300ms")
    client = toolbox.serve([mariadb.source(**guards), EXECUTE, short_timeout], "--max-result-bytes=2000").client()
    for sql in ["INSERT INTO t VALUES (1), (1)", "INSERT INTO old VALUES (1, 2)", "nonsense", "CREATE TABLE t (a INT)"]:
        assert UNKNOWN not in client.tool_error("q", {"sql": sql}), sql
    assert UNKNOWN in client.tool_error("q", {"sql": "INSERT INTO old VALUES (1), (1)"})
    assert UNKNOWN in client.tool_error(
        "short_timeout", {"sql": "INSERT INTO old VALUES (2), (3 + SLEEP(3600)), (4), (1)"}
    )
    assert mariadb.sql("SELECT count(*) FROM t") == "0"
    if family_of(mariadb) == "mariadb":
        assert "ask for less" in client.tool_error("q", {"sql": "INSERT INTO t VALUES (1) RETURNING REPEAT('x', 3000)"})
        assert mariadb.sql("SELECT count(*) FROM t") == "0"


def test_work_in_several_steps_says_that_a_part_may_have_lasted(toolbox, mariadb):
    define(
        mariadb,
        "CREATE TABLE t (a INT)",
        "CREATE TABLE gone (a INT)",
        "CREATE PROCEDURE fails() BEGIN INSERT INTO t VALUES (1); SIGNAL SQLSTATE '45000'; END",
        "CREATE PROCEDURE talks() BEGIN SELECT REPEAT('x', 3000); INSERT INTO t VALUES (1); END",
    )
    source = mariadb.source(queryParams={"multiStatements": "true"})
    client = toolbox.serve([source, EXECUTE], "--max-result-bytes=2000").client()
    for sql in [
        "CALL fails()",
        "INSERT INTO t VALUES (1); nonsense",
        "BEGIN; INSERT INTO t VALUES (1); CREATE TABLE t (a INT)",
        "DROP TABLE gone, never",
    ]:
        assert UNKNOWN in client.tool_error("q", {"sql": sql}), sql
    for sql in "BEGIN", "SELECT REPEAT('x', 3000)":
        assert UNKNOWN not in client.tool_error("q", {"sql": sql}), sql
    assert client.rows("q", {"sql": "CALL talks()"})[0]["_truncated"]["limit"] == "undelivered"
    assert mariadb.sql("SELECT count(*) FROM t") == "4"


def test_a_write_whose_connection_is_lost_has_an_unknown_outcome(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT)")
    client = toolbox.serve([mariadb.source(), EXECUTE]).client()
    sleeper = "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User sleep'"
    for sql, is_unknown in ("INSERT INTO t SELECT SLEEP(3600)", True), ("SELECT SLEEP(3600)", False):
        with ThreadPoolExecutor() as threads:
            error = threads.submit(client.tool_error, "q", {"sql": sql})
            wait_until(lambda: mariadb.sql(sleeper))
            mariadb.sql(f"KILL {mariadb.sql(sleeper)}")
        assert (UNKNOWN in error.result()) == is_unknown
        wait_until(lambda: not mariadb.sql(sleeper))
