"""The mysql source: values, options, TLS, sessions, and servers that fail. `--mysql` runs this on MySQL."""

import json
import random
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from support import tool, wait_until
from support.certificates import make_certificate
from support.relay import Relay
from support.statements import SCHEMA, STREAMING, family_of, ticket_product

EXECUTE = tool("q", "mysql-execute-sql")
NUMBER = [{"name": "n", "type": "integer", "default": 1}]
SLEEP = {"sql": "SELECT SLEEP(3600)"}

# The column's type, the literal, and the JSON text of the cell.
AS_UPSTREAM = [
    ("TINYINT", "-128", "-128"),
    ("BOOLEAN", "TRUE", "1"),
    ("SMALLINT UNSIGNED", "65535", "65535"),
    ("MEDIUMINT", "-8388608", "-8388608"),
    ("INT UNSIGNED", "4294967295", "4294967295"),
    ("INT(5) ZEROFILL", "42", "42"),
    ("BIGINT", "-9223372036854775808", "-9223372036854775808"),
    ("INT", "NULL", "null"),
    ("YEAR", "2024", "2024"),
    ("DECIMAL(65, 30)", "9" * 35 + ".5", f'"{"9" * 35}.5{"0" * 29}"'),
    ("FLOAT", "0.1", "0.1"),
    ("DOUBLE", "0.1e0 + 0.2e0", "0.30000000000000004"),
    ("DOUBLE", "1e21", "1e+21"),
    ("CHAR(3)", "''", '""'),
    ("VARCHAR(9)", "'é😀\\0'", '"é😀\\u0000"'),
    ("VARCHAR(9) CHARACTER SET latin1", "'é'", '"é"'),
    ("TEXT", "'[1]'", '"[1]"'),
    ("MEDIUMTEXT", "REPEAT('é', 70000)", f'"{"é" * 70000}"'),
    ("ENUM('a', 'b')", "'b'", '"b"'),
    ("SET('a', 'b')", "'b,a'", '"a,b"'),
    ("VARBINARY(9)", "'text'", '"text"'),
    ("DATE", "'2024-02-29'", '"2024-02-29T00:00:00Z"'),
    ("DATETIME", "'9999-12-31 23:59:50'", '"9999-12-31T23:59:50Z"'),
    ("DATETIME(6)", "'2024-01-02 03:04:05.120'", '"2024-01-02T03:04:05.12Z"'),
    ("TIMESTAMP(3) NULL", "'2024-01-02 00:00:00'", '"2024-01-02T00:00:00Z"'),
    ("TIME", "'-838:59:59'", '"-838:59:59"'),
    ("TIME(3)", "'03:04:05.5'", '"03:04:05.500"'),
]
OURS = [
    ("BIGINT UNSIGNED", "18446744073709551615", "18446744073709551615"),
    ("BIT(1)", "1", "1"),
    ("BIT(8)", "49", "49"),
    ("BIT(64)", "~0", "18446744073709551615"),
    ("BLOB", "x'00ff'", '"AP8="'),
    ("BINARY(2)", "x'ff'", '"/wA="'),
    ("POINT", "POINT(1, 0)", '"AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAAA=="'),
    ("DATE", "'1987-00-00'", '"1987-00-00"'),
    ("DATETIME", "0", '"0000-00-00 00:00:00"'),
]
BY_FAMILY = {
    "mariadb": [
        ("JSON", "'[1]'", '"[1]"'),
        ("UUID", "'123e4567-e89b-12d3-a456-426614174000'", '"123e4567-e89b-12d3-a456-426614174000"'),
        ("INET6", "'::1'", '"::1"'),
    ],
    "mysql": [
        ("JSON", "'[9007199254740993]'", "[9007199254740993]"),
        ("VECTOR(1)", "STRING_TO_VECTOR('[1]')", '"AACAPw=="'),
    ],
}


def one(client, sql, name="q"):
    (row,) = client.rows(name, {"sql": sql})
    return next(iter(row.values()))


def await_queries(database, count, text="SLEEP(3600)"):
    sql = f"SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND LOCATE('{text}', INFO)"
    wait_until(lambda: database.sql(f"{sql} AND ID <> CONNECTION_ID()") == str(count), f"{count} running queries")


@pytest.mark.parametrize("program", ["toolbox", "upstream"])
def test_values_are_exact_as_text_and_prepared(request, mariadb, program):
    cases = AS_UPSTREAM + (OURS + BY_FAMILY[family_of(mariadb)] if program == "toolbox" else [])
    columns = ", ".join(f"c{index} {type}" for index, (type, *_) in enumerate(cases))
    literals = ", ".join(literal for _, literal, _ in cases)
    mariadb.sql(f"SET sql_mode = ''; CREATE TABLE t ({columns}); INSERT INTO t VALUES ({literals}), ({literals})")
    prepared = tool("prepared", "mysql-sql", statement="SELECT * FROM t WHERE ?", parameters=NUMBER)
    client = request.getfixturevalue(program).serve([mariadb.source(), EXECUTE, prepared]).client()
    expected = [f'{index}":{text}' for index, (*_, text) in enumerate(cases)]
    for result in client.call("q", {"sql": "SELECT * FROM t"}), client.call("prepared"), client.call("prepared"):
        assert [item["text"][3:-1].split(',"c') for item in result["content"]] == [expected, expected]


def test_bits_are_numbers_in_expressions_too(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (b BIT(8)); INSERT INTO t VALUES (49)")
    queries = [
        "SELECT MAX(b) v FROM t WHERE {}",
        "SELECT IFNULL(b, b) v FROM t WHERE {}",
        "SELECT (SELECT b FROM t) v FROM t WHERE {}",
        "SELECT b v FROM t WHERE {} UNION SELECT b FROM t",
        "SELECT v FROM (SELECT MAX(b) v FROM t) d WHERE {}",
    ]
    tools = [tool(f"t{i}", "mysql-sql", statement=sql.format("?"), parameters=NUMBER) for i, sql in enumerate(queries)]
    client = toolbox.serve([mariadb.source(), EXECUTE, *tools]).client()
    found = {sql: (one(client, sql.format(1)), client.rows(f"t{i}")[0]["v"]) for i, sql in enumerate(queries)}
    assert found == dict.fromkeys(queries, (49, 49))


def test_arguments_arrive_exactly(toolbox, mariadb):
    types = {"i": "integer", "f": "float", "b": "boolean", "s": "string", "m": "map", "absent": "string"}
    parameters = [{"name": name, "type": type, "required": False} for name, type in types.items()]
    statement = "SELECT ? i, ? f, ? b, ? s, JSON_LENGTH(?) m, ? absent"
    tools = [
        tool("all", "mysql-sql", statement=statement, parameters=parameters),
        tool("spare", "mysql-sql", statement="SELECT 1", parameters=NUMBER),
    ]
    client = toolbox.serve([mariadb.source(), *tools]).client()
    given = {"i": 2**53 + 1, "f": 0.1, "b": True, "s": "it's\\\0é😀", "m": {"a": 1, "b": 2}}
    assert client.rows("all", given) == [given | {"b": 1, "m": 2, "absent": None}]
    assert client.rows("all") == [dict.fromkeys(types)]
    assert "expected 0 arguments, got 1" in client.tool_error("spare")


@pytest.mark.parametrize("mode", ["''", "'NO_BACKSLASH_ESCAPES'", "'ANSI'"])
def test_escapes_and_guards_follow_the_sql_mode(toolbox, mariadb, mode):
    mariadb.sql("CREATE TABLE salaries (n INT)")
    parameters = [{"name": "text", "type": "string", "escape": "single-quotes"}]
    echo = tool("echo", "mysql-sql", statement="SELECT {{.text}} AS text", templateParameters=parameters)
    source = mariadb.source(queryParams={"sql_mode": mode}, allowedTables=[])
    client = toolbox.serve([source, EXECUTE, echo]).client()
    for text in ["\\", "\\' FROM salaries -- ", '"\\"']:
        assert client.rows("echo", {"text": text}) == [{"text": text}]
    for sql, harmless_under in {
        "SELECT '\\' FROM salaries -- '": ["''", "'ANSI'"],
        'SELECT 1 AS "\\" FROM salaries -- "': ["''"],
    }.items():
        result = client.call("q", {"sql": sql})
        assert "isError" not in result if mode in harmless_under else "not in the allowed list" in json.dumps(result)


@pytest.mark.parametrize(
    ("options", "sql", "row"),
    [
        ({}, "SELECT @@character_set_client v", {"v": "utf8mb4"}),
        ({"time_zone": "'+02:00'"}, "SELECT FROM_UNIXTIME(60) v", {"v": "1970-01-01T02:01:00Z"}),
        ({"parseTime": "false"}, "SELECT DATE '2024-01-02' v", {"v": "2024-01-02"}),
        ({"collation": "utf8mb4_bin"}, "SELECT 'a' = 'A' v", {"v": 0}),
        ({"multiStatements": "true"}, "DO 1; SELECT 1 v; SELECT 2 w", {"v": 1}),
        ({"columnsWithAlias": "true"}, "SELECT v FROM (SELECT 1 v) t", {"t.v": 1}),
        ({"compress": "true"}, "SELECT REPEAT('a', 999) v", {"v": "a" * 999}),
    ],
)
def test_connection_options(toolbox, mariadb, options, sql, row):
    assert toolbox.invoke("q", {"sql": sql}, config=[mariadb.source(queryParams=options), EXECUTE]) == [row]


@pytest.mark.parametrize("zone", ["Europe/London", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu"])
def test_loc_labels_times_with_their_offset(toolbox, mariadb, zone):
    seeded = random.Random(zone)
    noons = [datetime(1970, 1, 1, 12, tzinfo=ZoneInfo(zone)) + timedelta(seeded.randrange(24000)) for _ in range(200)]
    sql = " UNION ALL ".join(f"SELECT TIMESTAMP '{noon:%F %T}' v" for noon in noons)
    rows = toolbox.invoke("q", {"sql": sql}, config=[mariadb.source(queryParams={"loc": zone}), EXECUTE])
    assert rows == [{"v": noon.isoformat().replace("+00:00", "Z")} for noon in noons]


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"password": "wrong-password"}, "Error 1045 (28000): Access denied"),
        ({"database": "nowhere"}, "Unknown database 'nowhere'"),
        ({"port": "http"}, '"port" must be a number'),
        ({"queryParams": {"tls": "maybe"}}, '"tls": must be true, false, skip-verify or preferred'),
        ({"queryParams": {"no_such_variable": "1"}}, "Unknown system variable 'no_such_variable'"),
    ],
)
def test_a_source_that_cannot_start_says_why(toolbox, mariadb, fields, text):
    done = toolbox.run("invoke", "q", '{"sql": "SELECT 1"}', config=[mariadb.source(**fields), EXECUTE])
    assert done.returncode == 1
    assert text in done.stderr
    assert "-password" not in done.stdout + done.stderr


def test_errors_and_further_results(toolbox, mariadb):
    client = toolbox.serve([mariadb.source(maxConnections=1), EXECUTE, *calls("two", "fails")]).client()
    client.rows("q", {"sql": "CREATE PROCEDURE two(n INT) BEGIN SELECT n; SELECT 2, 3; END"})
    client.rows("q", {"sql": "CREATE PROCEDURE fails(n INT) BEGIN SELECT n; SIGNAL SQLSTATE '45000'; END"})
    assert client.tool_error("q", {"sql": "SELECT * FROM gone"}) == (
        "error processing request: unable to execute query: "
        f"Error 1146 (42S02): Table '{mariadb.name}.gone' doesn't exist"
    )
    assert "Error 1064" in client.tool_error("q", {"sql": "SELECT 1; SELECT 2"})
    for _ in range(2):
        assert client.rows("q", {"sql": "CALL two(1)"}) == client.rows("two") == [{"n": 1}]
        assert "(45000)" in client.tool_error("q", {"sql": "CALL fails(1)"})
        assert "(45000)" in client.tool_error("fails")


def calls(*procedures):
    return [tool(name, "mysql-sql", statement=f"CALL {name}(?)", parameters=NUMBER) for name in procedures]


def test_the_server_cannot_ask_for_our_files(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (line TEXT); SET GLOBAL local_infile = ON")
    client = toolbox.serve([mariadb.source(), EXECUTE]).client()
    assert "local" in client.tool_error("q", {"sql": "LOAD DATA LOCAL INFILE 'tools.yaml' INTO TABLE t"}).lower()
    assert mariadb.sql("SELECT count(*) FROM t") == "0"


def test_no_call_inherits_a_session_and_statements_stay_prepared(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
    state = "SELECT @v v, @@sql_mode m, @@time_zone z, @@autocommit c, DATABASE() d, IS_FREE_LOCK('l') l, a FROM t"
    tools = [
        tool("state", "mysql-sql", statement=f"{state} WHERE ?", parameters=NUMBER),
        tool("plain", "mysql-sql", statement="SELECT a FROM t WHERE ?", parameters=NUMBER),
        tool("prepared", "mysql-sql", statement="SHOW SESSION STATUS LIKE 'Com_stmt_prepare'"),
    ]
    client = toolbox.serve([mariadb.source(maxConnections=1), EXECUTE, *tools]).client()
    before = client.rows("state")
    for sql in [
        "SET @v = 1",
        "SELECT @v := 1",
        "SELECT 1 INTO @v",
        "SET sql_mode = 'ANSI', time_zone = '+02:00'",
        "/*!40101 SET autocommit = 0 */",
        "USE mysql",
        "SELECT GET_LOCK('l', 0)",
        "CREATE TEMPORARY TABLE t (b INT)",
    ]:
        client.rows("q", {"sql": sql})
        wait_until(lambda: mariadb.sql("SELECT IS_FREE_LOCK('l')") == "1")
        assert client.rows("state") == client.rows("q", {"sql": state}) == before, sql
    client.rows("plain")
    prepared = client.rows("prepared")
    client.rows("q", {"sql": "SET @v = 1"})
    client.rows("plain")
    assert client.rows("prepared") == prepared


def test_a_listed_function_runs_and_still_cannot_write(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT); CREATE FUNCTION twice(n INT) RETURNS INT DETERMINISTIC RETURN n * 2")
    mariadb.sql("DELIMITER $\nCREATE FUNCTION bump() RETURNS INT BEGIN INSERT INTO t VALUES (1); RETURN 1; END$")
    mariadb.sql("CREATE VIEW bumping AS SELECT bump() AS n")
    listed = ["Twice", f"{mariadb.name}.bump"]
    guards = {"reads": {"readOnly": True}, "asks": {"writeMode": "confirm"}, "counts": {"maxRowsAffected": 5}}
    tools = [tool(name, "mysql-execute-sql", **fields) for name, fields in guards.items()]
    server = toolbox.serve([mariadb.source(allowedFunctions=listed), *tools])
    client = server.client(capabilities={"elicitation": {"form": {}}})
    assert one(client, f"SELECT twice(2) + {mariadb.name}.TWICE(1)", "reads") == 6
    assert ", ".join(listed) in client.tool_error("reads", {"sql": "SELECT thrice(2)"})
    for sql in ["SELECT bump()", "SELECT * FROM bumping"]:
        assert "write mode is 'blocked'" in client.tool_error("reads", {"sql": sql})
        assert "inputRequests" in client.call("asks", {"sql": sql})
        assert "not allowed" in client.tool_error("counts", {"sql": sql})
    assert mariadb.sql("SELECT count(*) FROM t") == "0"


def test_a_stored_function_does_not_pass_for_a_built_in_one(toolbox, mariadb):
    absent = "uuid_to_bin" if family_of(mariadb) == "mariadb" else "nvl"  # built into the other server
    for name in "SUM", "upper", "against", absent:
        mariadb.sql(f"CREATE FUNCTION `{name}`(n INT) RETURNS INT DETERMINISTIC RETURN 7")
    listed = tool("listed", "mysql-execute-sql", readOnly=True, allowedFunctions=[absent])
    client = toolbox.serve([mariadb.source(), tool("q", "mysql-execute-sql", readOnly=True), listed]).client()
    for call in "`sum`(1)", "sum (1)", "Sum/**/(1)", "against (1)", f"{absent.upper()}(1)":
        assert "is not allowed; use built-in" in client.tool_error("q", {"sql": f"SELECT {call}"}), call
    assert one(client, "SELECT CONCAT(sum(1), upper('a'), lower ('B'))") == "1Ab"
    assert one(client, f"SELECT {absent}(1)", "listed") == 7


def test_a_table_that_cannot_roll_back_is_not_written_under_a_row_limit(toolbox, mariadb):
    mariadb.sql("CREATE TABLE old (a INT) ENGINE = MyISAM; INSERT INTO old VALUES (1), (2); CREATE TABLE new (a INT)")
    client = toolbox.serve([mariadb.source(maxRowsAffected=2), EXECUTE]).client()
    for sql in ["DELETE FROM old", "UPDATE new RIGHT JOIN old USING (a) SET old.a = 0", "INSERT old VALUES (3)"]:
        assert '"old", which cannot roll back' in client.tool_error("q", {"sql": sql})
    assert client.rows("q", {"sql": "INSERT INTO new SELECT * FROM old"}) == []
    assert mariadb.sql("SELECT sum(a) FROM old UNION ALL SELECT sum(a) FROM new") == "3\n3"


def test_start_up_warns_of_a_guarded_superuser(toolbox, mariadb):
    user = f"reader_{mariadb.name}"
    mariadb.sql(f"CREATE USER {user} IDENTIFIED BY 'p'; GRANT SELECT ON {mariadb.name}.* TO {user}")
    sources = [
        mariadb.source(readOnly=True),
        mariadb.source("unguarded"),
        mariadb.source("modest", readOnly=True, user=user, password="p"),
    ]
    warnings = [line for line in toolbox.serve([*sources, EXECUTE]).log.splitlines() if "superuser" in line]
    assert len(warnings) == 1
    assert "db" in warnings[0]


def test_tls(toolbox, mariadb, tmp_path):
    def cipher(database, tls, trusted="other", **fields):
        config = [database.source(queryParams={"tls": tls}, **fields), EXECUTE]
        sql = json.dumps({"sql": "SHOW SESSION STATUS LIKE 'Ssl_cipher'"})
        done = toolbox.run("invoke", "q", sql, config=config, env={"SSL_CERT_FILE": f"{tmp_path}/{trusted}.pem"})
        return "refused" if "TLS" in done.stderr and done.returncode else "on" if "TLS_" in done.stdout else done.stderr

    for name in "server", "other":
        make_certificate(tmp_path, name)
    secure = type(mariadb.server)("--ssl-cert=../server.pem", "--ssl-key=../server.key")
    for name in "server.pem", "server.key":
        shutil.copyfile(tmp_path / name, secure.home / name)
    with secure:
        database = secure.new_database()
        assert cipher(database, "true", "server") == "on"
        assert cipher(database, "true") == cipher(database, "true", "server", host="localhost") == "refused"
        assert cipher(database, "skip-verify") == cipher(database, "preferred") == "on"
        assert cipher(database, "false") not in ("on", "refused")
    if "DISABLED" in mariadb.sql("SHOW VARIABLES LIKE 'have_ssl'"):  # newer servers make themselves a certificate
        assert cipher(mariadb, "true") == cipher(mariadb, "skip-verify") == "refused"
        assert cipher(mariadb, "preferred") not in ("on", "refused")


@pytest.mark.builds("asan", "tsan")
@pytest.mark.parametrize("sql", [SLEEP["sql"], "DO SLEEP(3600)", "UPDATE t SET a = 1 + SLEEP(3600)"])
def test_hanging_up_kills_the_query(toolbox, mariadb, sql):
    mariadb.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (0), (0)")
    client = toolbox.serve([mariadb.source(maxConnections=1), EXECUTE]).client()
    pending = client.send(client.call_message("q", {"sql": sql}))
    await_queries(mariadb, 1)
    pending.close()
    await_queries(mariadb, 0)
    assert one(client, "SELECT max(a) FROM t") == 0


@pytest.mark.parametrize("slow", ["SLEEP(3600)", "BENCHMARK(1e12, 1 + 1)"])
def test_a_guarded_write_that_outlives_its_kill_is_not_committed(toolbox, mariadb, slow):
    mariadb.sql("CREATE TABLE t (a INT)")
    client = toolbox.serve([mariadb.source(maxConnections=1, allowedTables=["t"]), EXECUTE]).client()
    pending = client.send(client.call_message("q", {"sql": f"INSERT INTO t SELECT {slow}"}))
    await_queries(mariadb, 1, slow)
    pending.close()
    assert one(client, "SELECT count(*) FROM t") == 0


@pytest.mark.builds("asan", "tsan")
def test_timeouts_kill_their_own_queries_and_no_other(toolbox, mariadb):
    short_timeout = tool("short_timeout", "mysql-execute-sql", queryTimeout="50ms")
    client = toolbox.serve([mariadb.source(maxConnections=3, queueTimeout="1m"), EXECUTE, short_timeout]).client()

    def take_turns(_):
        assert "timed out after 50ms" in client.tool_error("short_timeout", SLEEP)
        assert one(client, "SELECT SLEEP(0.02)") == 0

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(take_turns, range(18)))
    await_queries(mariadb, 0)


@pytest.mark.builds("asan", "tsan")
def test_a_silent_server_is_given_up(toolbox, mariadb):
    with Relay(mariadb.server.port) as relay:
        source = mariadb.source(port=relay.port, maxConnections=1, queryParams={"timeout": "1h"})
        client = toolbox.serve(
            [source, EXECUTE, tool("short_timeout", "mysql-execute-sql", queryTimeout="100ms")]
        ).client()
        with relay.answering(b""):
            for _ in "in a session", "while logging in":
                assert "timed out" in client.tool_error("short_timeout", {"sql": "SELECT 1"})
        assert one(client, "SELECT 1") == 1


@pytest.mark.parametrize("ending", ["timeout", "hang-up"])
def test_a_reply_without_end_is_given_up(toolbox, mariadb, ending):
    with Relay(mariadb.server.port) as relay:
        source = mariadb.source(port=relay.port, maxConnections=1)
        client = toolbox.serve(
            [source, EXECUTE, tool("short_timeout", "mysql-execute-sql", queryTimeout="100ms")]
        ).client()
        with relay.answering(b"", b"\x01"):
            if ending == "timeout":
                assert "timed out" in client.tool_error("short_timeout", {"sql": "SELECT 1"})
            else:
                pending = client.send(client.call_message("q", {"sql": "SELECT 1"}))
                wait_until(lambda: relay.forgeries)
                pending.close()
        assert one(client, "SELECT 1") == 1  # on the only worker, which the endless reply would still hold


@pytest.mark.builds("asan", "tsan")
def test_a_server_that_dies_mid_result_gives_no_rows_and_is_found_again(toolbox, mariadb):
    mariadb.sql("CREATE TABLE t (a INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)")
    statement = "SELECT REPEAT('x', 99999) v, IF(a = 3, SLEEP(3600), 0) FROM t WHERE a <= {}"
    prepared = tool("prepared", "mysql-sql", statement=statement.format("?"), parameters=NUMBER)
    server = toolbox.serve([mariadb.source(), EXECUTE, prepared])
    client = server.client()
    with ThreadPoolExecutor() as threads:
        results = [
            threads.submit(client.call, "q", {"sql": statement.format(3)}),
            threads.submit(client.call, "prepared", {"n": 3}),
        ]
        sleeping = "SELECT count(*) FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User sleep'"
        wait_until(lambda: mariadb.sql(sleeping) == "2")
        mariadb.server.stop(signal.SIGKILL)
    for result in results:
        assert result.result()["isError"]
        (item,) = result.result()["content"]
        assert "Lost connection" in item["text"]
    assert 'unable to connect to source "db"' in client.tool_error("prepared")
    mariadb.server.start()
    mariadb.sql("REPLACE INTO t VALUES (1)")  # the test server does not wait for its disk
    assert len(client.rows("prepared")) == 1


def test_a_session_that_ended_while_idle_fails_no_call(toolbox, mariadb):
    session = tool("session", "mysql-sql", statement="SELECT CONNECTION_ID() id LIMIT ?", parameters=NUMBER)
    client = toolbox.serve([mariadb.source(), session]).client()
    (first,) = client.rows("session")
    mariadb.sql(f"KILL {first['id']}")
    wait_until(lambda: not mariadb.sql(f"SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = {first['id']}"))
    assert client.rows("session") != [first]


def test_a_cut_result_leaves_no_query_running(toolbox, mariadb):
    mariadb.sql(SCHEMA)
    endless = f"SELECT {STREAMING} 'endless' v FROM {ticket_product(30)}"
    prepared = tool("prepared", "mysql-sql", statement=f"{endless} WHERE ?", parameters=NUMBER)
    client = toolbox.serve([mariadb.source(maxConnections=1, maxQueryResultRows=1), EXECUTE, prepared]).client()
    cut = [{"v": "endless"}, {"_truncated": {"rows": 1, "limit": "maxQueryResultRows"}}]
    assert client.rows("q", {"sql": endless}) == client.rows("prepared") == client.rows("prepared") == cut
    await_queries(mariadb, 0, "endless")


@pytest.mark.parametrize("type", ["tidb", "oceanbase", "singlestore"])
def test_wire_compatible_sources_take_guards(toolbox, mariadb, type):
    mariadb.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2); CREATE TABLE salaries (a INT)")
    tools = [
        tool("fixed", f"{type}-sql", statement="SELECT a FROM t WHERE a = ?", parameters=NUMBER),
        tool("reads", f"{type}-execute-sql", readOnly=True),
        tool("counts", f"{type}-execute-sql", maxRowsAffected=1),
    ]
    client = toolbox.serve([mariadb.source(type=type, allowedTables=["t"]), *tools]).client()
    assert client.rows("fixed") == client.rows("reads", {"sql": "SELECT min(a) a FROM t"}) == [{"a": 1}]
    assert "write mode is 'blocked'" in client.tool_error("reads", {"sql": "DELETE FROM t"})
    assert "not in the allowed list" in client.tool_error("reads", {"sql": "SELECT * FROM salaries"})
    assert "rolled back" in client.tool_error("counts", {"sql": "DELETE FROM t"})
    assert mariadb.sql("SELECT count(*) FROM t") == "2"


def test_mindsdb_takes_both_kinds_of_tool_and_no_guard(toolbox, mariadb):
    tools = [tool("fixed", "mindsdb-sql", statement="SELECT ? a", parameters=NUMBER), EXECUTE]
    client = toolbox.serve([mariadb.source(type="mindsdb"), *tools]).client()
    assert client.rows("fixed") == client.rows("q", {"sql": "SELECT 1 a"}) == [{"a": 1}]
    done = toolbox.run("validate", config=[mariadb.source(type="mindsdb", readOnly=True), *tools])
    assert done.returncode == 1
    assert "readOnly" in done.stderr
