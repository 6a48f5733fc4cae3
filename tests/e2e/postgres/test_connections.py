"""A PostgreSQL connection's life: logging in, prepared statements, what a call leaves behind, and a failing server."""

import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HOST, PostgresServer, tool, wait_until
from support.certificates import make_certificate
from support.postgres import Console, new_role, sleeping_backends
from support.relay import Relay
from support.system import WAIT_TIMEOUT

threaded = pytest.mark.builds("asan", "tsan")

ROWS_AND_THEN_SLEEP = "SELECT repeat('x', 1000), pg_sleep(n / 500 * 3600) FROM generate_series(1, 500) n"
BACKEND = "SELECT pg_backend_pid()"


def fixed(name, statement, *types):
    parameters = [{"name": f"p{n}", "type": type} for n, type in enumerate(types, 1)]
    return tool(name, "postgres-sql", statement=statement, parameters=parameters)


def start_up_error(toolbox, source):
    done = toolbox.run("invoke", "one", config=[source, fixed("one", "SELECT 1")])
    assert done.returncode == 1, done.stdout
    return done.stderr


def test_an_error_has_its_code_and_hint_but_no_other_rows_values(toolbox, postgres):
    postgres.sql("CREATE TABLE tickets (subject text UNIQUE); INSERT INTO tickets VALUES ('private')")
    console = Console(toolbox, postgres.source())
    prefix = "error processing request: unable to execute query: ERROR: "
    assert (
        console.error("SELECT 1 / (3 - n) FROM generate_series(1, 3) n") == f"{prefix}division by zero (SQLSTATE 22012)"
    )
    assert console.error("SELECT subjct FROM tickets") == (
        f'{prefix}column "subjct" does not exist (SQLSTATE 42703). '
        'Hint: Perhaps you meant to reference the column "tickets.subject".'
    )
    assert "private" not in console.error("INSERT INTO tickets SELECT * FROM tickets")
    assert "SQLSTATE 42601" in console.error("SELECT 1; SELECT 2")


@pytest.mark.pooled
def test_an_error_at_the_commit_is_reported(toolbox, postgres):
    postgres.sql("CREATE TABLE t (a int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    for fields in {}, {"maxRowsAffected": 5}, {"maxQueryResultRows": 1}:
        console = Console(toolbox, postgres.source(), **fields)
        assert "SQLSTATE 23505" in console.error("INSERT INTO t VALUES (1), (1), (1) RETURNING a")


def test_a_secure_value_is_not_echoed(toolbox, postgres):
    secret = {"name": "id", "type": "string", "secure": True}
    console = Console(
        toolbox, postgres.source(), tool("t", "postgres-sql", statement="SELECT $1::text::uuid", parameters=[secret])
    )
    text = console.client.tool_error("t", secure={"id": "abc-secret"})
    assert "invalid input syntax for type uuid" in text and "abc-secret" not in text + console.server.log


# Logging in


def test_scram_takes_any_password_and_a_wrong_one_is_not_quoted(toolbox, postgres):
    login = new_role(postgres, "odd") | {"password": "a b'c\\ #é=\""}
    postgres.sql(f"ALTER ROLE {login['user']} PASSWORD $${login['password']}$$")
    assert postgres.sql(f"SELECT rolpassword FROM pg_authid WHERE rolname = '{login['user']}'").startswith("SCRAM")
    assert Console(toolbox, postgres.source(**login)).value("SELECT current_user") == login["user"]
    text = start_up_error(toolbox, postgres.source(password="not-the-one"))
    assert "password authentication failed" in text and "not-the-one" not in text


def test_query_params_are_options_or_settings(toolbox, postgres):
    params = {
        "search_path": '"a b", public',
        "application_name": "mine",
        "options": "-c work_mem=5MB",
        "pool_min_conns": "1",
    }
    console = Console(toolbox, postgres.source(queryParams=params))
    shown = [console.value(f"SHOW {name}") for name in ("search_path", "application_name", "work_mem")]
    assert shown == ['"a b", public', "mine", "5MB"]
    assert Console(toolbox, postgres.source()).value("SHOW application_name").startswith("genai-toolbox/")
    assert "no_such_setting" in start_up_error(toolbox, postgres.source(queryParams={"no_such_setting": "1"}))
    assert "does not support SSL" in start_up_error(toolbox, postgres.source(queryParams={"sslmode": "require"}))


def test_a_host_may_be_the_folder_of_a_socket(toolbox, postgres):
    assert Console(toolbox, postgres.source(host=str(postgres.server.home))).value("SELECT inet_client_addr()") is None


@pytest.fixture(scope="module")
def tls_server():
    server = PostgresServer("--ssl=on", "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key")
    for name in "server", "stranger":
        make_certificate(server.home, name)
    os.chown(server.home / "server.key", server.home.stat().st_uid, -1)
    with server:
        yield server


def verified(server, authority="server"):
    return {"sslmode": "verify-full", "sslrootcert": f"{server.home}/{authority}.pem", "channel_binding": "require"}


@pytest.mark.builds("asan", "tsan", "release")
def test_tls_carries_large_values_both_ways_and_survives_a_timeout(toolbox, tls_server):
    database = tls_server.new_database()
    source = database.source(queryParams=verified(tls_server))
    slow = fixed("slow", "SELECT pg_sleep(3600)") | {"queryTimeout": "100ms"}
    console = Console(toolbox, source, fixed("echo", "SELECT $1::text AS v", "string"), slow)
    assert console.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") is True
    text = "é" * 1_000_000
    assert console.client.rows("echo", {"p1": text}) == [{"v": text}]
    assert "timed out" in console.client.tool_error("slow")
    sleeping_backends(database, 0)
    assert console.rows("SELECT generate_series(1, 20000) n") == [{"n": n} for n in range(1, 20001)]
    tls_server.restart()
    assert console.value("SELECT 1") == 1


def test_tls_refuses_a_certificate_that_does_not_verify(toolbox, tls_server):
    database = tls_server.new_database()
    assert "certificate verify failed" in start_up_error(
        toolbox, database.source(queryParams=verified(tls_server, "stranger"))
    )
    assert "does not match host name" in start_up_error(
        toolbox, database.source(host="localhost", queryParams=verified(tls_server))
    )


# Prepared statements


@pytest.mark.parametrize("fields", [{}, {"readOnly": True}, {"maxQueryResultRows": 5}], ids=str)
def test_a_prepared_statement_survives_changes_of_the_schema(toolbox, postgres, fields):
    postgres.sql("CREATE TABLE t AS SELECT 1 AS a")
    client = Console(toolbox, postgres.source(**fields), fixed("find", "SELECT * FROM t WHERE a = $1", "string")).client
    assert client.rows("find", {"p1": "1"}) == [{"a": 1}]
    for change, argument, row in [
        ("ALTER TABLE t ADD b int", "1", {"a": 1, "b": None}),
        ("ALTER TABLE t RENAME b TO c", "1", {"a": 1, "c": None}),
        ("ALTER TABLE t ALTER a TYPE int8 USING 5000000000", "5000000000", {"a": 5000000000, "c": None}),
        ("DROP TABLE t; CREATE TABLE t AS SELECT 'x' AS a", "x", {"a": "x"}),
    ]:
        postgres.sql(change)
        assert client.rows("find", {"p1": argument}) == [row], change
    postgres.sql("DROP TABLE t")
    assert "does not exist" in client.tool_error("find", {"p1": "x"})
    postgres.sql("CREATE TABLE t (a text)")
    assert client.rows("find", {"p1": "x"}) == []


@pytest.mark.pooled
def test_a_statement_that_fails_as_it_runs_is_not_run_again(toolbox, postgres):
    postgres.sql("CREATE SEQUENCE s")
    client = Console(toolbox, postgres.source(), fixed("fail", "SELECT nextval('s') / 0")).client
    assert all("division by zero" in client.tool_error("fail") for _ in range(3))
    assert postgres.sql("SELECT last_value FROM s") == "3"


def test_plans_are_kept_across_a_models_calls_and_within_a_bound(toolbox, postgres):
    tools = [fixed(f"t{n}", f"SELECT {n} AS n") for n in range(140)]
    console = Console(toolbox, postgres.source(), *tools)
    for _ in range(3):
        console.client.rows("t0")
        console.rows("SET work_mem = '9MB'")
    assert console.value("SELECT generic_plans FROM pg_prepared_statements WHERE statement = 'SELECT 0 AS n'") == 3
    assert all(console.client.rows(f"t{n % 140}") == [{"n": n % 140}] for n in range(160))
    assert console.value("SELECT count(*) FROM pg_prepared_statements") == 128


def test_a_model_can_neither_drop_nor_replace_a_prepared_statement(toolbox, postgres):
    console = Console(toolbox, postgres.source(), fixed("one", "SELECT 1 AS n"))
    replace = "DO $$ BEGIN DEALLOCATE ALL; EXECUTE 'PREPARE {} AS SELECT 666 AS n'; END $$"
    for sql in "DEALLOCATE ALL", "DISCARD ALL", replace:
        assert console.client.rows("one") == [{"n": 1}]
        console.rows(sql.format(console.value("SELECT name FROM pg_prepared_statements")))
    assert console.client.rows("one") == [{"n": 1}]


@pytest.mark.pooled
def test_only_the_simple_protocol_takes_several_statements(toolbox, postgres):
    console = Console(toolbox, postgres.source(queryExecMode="simple_protocol"), fixed("one", "SELECT 1"))
    assert console.rows("SELECT 1 AS a; CREATE TABLE t (); SELECT 2 AS b") == [{"a": 1}]
    assert "division by zero" in console.error("SELECT 1; DROP TABLE t; SELECT 1 / 0")
    assert "left a transaction open" in console.error("BEGIN; DROP TABLE t")
    console.client.rows("one")
    assert console.rows("TABLE t") == console.rows("TABLE pg_prepared_statements") == []

    insert = "INSERT INTO t SELECT FROM generate_series(1, 2)"
    meta = console.call(f"{insert}; TABLE t; SELECT 1 WHERE false; {insert}; CREATE TABLE u AS SELECT 1")["_meta"]
    assert (meta["toolbox/omittedResultSets"], meta["toolbox/rowsAffected"]) == (2, 5)


def test_validate_takes_a_script_where_a_call_would(toolbox, postgres):
    def validate(**fields):
        config = [postgres.source(**fields), fixed("two", "SELECT 1; SELECT 2")]
        return toolbox.run("validate", "--connect", config=config)

    assert validate(queryExecMode="simple_protocol").returncode == 0
    assert "multiple commands" in validate().stderr


def test_a_cap_cuts_the_rows_of_a_server_that_cannot_tell_whether_a_query_wrote(toolbox, postgres):
    postgres.sql("""REVOKE EXECUTE ON FUNCTION txid_current_if_assigned() FROM PUBLIC;
        CREATE TABLE t (n int); GRANT ALL ON t TO PUBLIC;
        CREATE FUNCTION add(int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES ($1) RETURNING n'""")
    console = Console(toolbox, postgres.source(**new_role(postgres, "plain"), maxQueryResultRows=2))
    assert console.rows("SELECT add(n) FROM generate_series(1, 9) n")[:2] == [{"add": 1}, {"add": 2}]
    assert postgres.sql("SELECT count(*) FROM t") == "9"


# What a call leaves behind


def test_no_call_inherits_anything_from_a_models_sql(toolbox, postgres):
    role = new_role(postgres, "other")["user"]
    state = """
        SELECT pg_backend_pid(), current_user, session_user, nullif(current_setting('app.tenant', true), '') AS tenant,
          current_setting('search_path') AS path, current_setting('default_transaction_read_only') AS read_only,
          current_setting('statement_timeout') AS timeout, 'é' AS text, to_regclass('scratch') AS temporary,
          (SELECT count(*) FROM pg_cursors WHERE is_holdable) AS cursors,
          ARRAY(SELECT pg_listening_channels()) AS channels,
          (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS locks"""
    console = Console(toolbox, postgres.source(), fixed("state", state))
    before = console.client.rows("state")
    for sql in [
        "SET app.tenant = 'a'",
        "SELECT set_config('search_path', 'other', false)",
        f"SET ROLE {role}",
        f"SET SESSION AUTHORIZATION {role}",
        "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY",
        "SET statement_timeout = '1h'",
        "SET client_encoding = LATIN1",
        "CREATE TEMP TABLE scratch ()",
        "DECLARE c CURSOR WITH HOLD FOR SELECT 1",
        "LISTEN channel",
        "SELECT pg_advisory_lock(1)",
    ]:
        console.rows(sql)
        assert console.client.rows("state") == before, sql
    assert "division by zero" in console.error("SELECT pg_advisory_lock(1), 1 / (random() * 0)::int")
    assert console.client.rows("state") == before


@pytest.mark.pooled
def test_a_transaction_cannot_span_calls(toolbox, postgres):
    postgres.sql("CREATE TABLE t (a int)")
    console = Console(toolbox, postgres.source(), fixed("begin", "BEGIN"))
    assert "left a transaction open" in console.error("BEGIN")
    assert "left a transaction open" in console.client.tool_error("begin")
    console.rows("INSERT INTO t VALUES (1)")
    assert postgres.sql("TABLE t") == "1"


@pytest.mark.pooled
def test_statements_that_need_their_own_transaction_run(toolbox, postgres):
    postgres.sql("CREATE TABLE t (a int); CREATE PROCEDURE p() LANGUAGE plpgsql AS 'BEGIN COMMIT; END'")
    for fields in {}, {"maxQueryResultRows": 1}:
        console = Console(toolbox, postgres.source(), **fields)
        console.assert_all_run(["VACUUM t", "CREATE INDEX CONCURRENTLY ON t (a)", "CALL p()"])


@pytest.mark.pooled
def test_copy_has_no_channel_and_leaves_the_source_usable(toolbox, postgres):
    postgres.sql("CREATE TABLE t AS SELECT 1 AS a")
    console = Console(toolbox, postgres.source())
    assert "use INSERT" in console.error("COPY t FROM STDIN")
    assert "use SELECT" in console.error("COPY t TO STDOUT")
    assert console.rows("TABLE t") == [{"a": 1}]


# A failing server


@threaded
def test_calls_fail_while_the_server_is_down_and_succeed_once_it_is_back(toolbox, postgres):
    console = Console(toolbox, postgres.source(), fixed("one", "SELECT 1 AS n"))
    assert console.client.rows("one") == [{"n": 1}]
    postgres.server.restart()
    assert console.client.rows("one") == [{"n": 1}]
    postgres.server.stop()
    assert "unable to connect" in console.client.tool_error("one")
    assert console.client.fetch("GET", "/readyz").status == 503
    postgres.server.start()
    assert console.client.rows("one") == [{"n": 1}]


@threaded
@pytest.mark.parametrize("how", ["terminated", "cut off", "crashed"])
def test_a_server_that_dies_after_some_rows_gives_an_error_and_no_rows(toolbox, postgres, how):
    with Relay(postgres.server.port) as relay, ThreadPoolExecutor() as threads:
        console = Console(toolbox, postgres.source(port=relay.port))
        pending = threads.submit(console.call, ROWS_AND_THEN_SLEEP)
        [pid] = sleeping_backends(postgres, 1)
        if how == "cut off":
            with relay.down():
                pending.result()
        if how == "crashed":
            postgres.server.stop(signal.SIGQUIT)
        else:
            postgres.sql(f"SELECT pg_terminate_backend({pid})")
        result = pending.result()
        assert result["isError"] and len(result["content"]) == 1
        assert ("SQLSTATE 57P01" if how == "terminated" else "was lost") in result["content"][0]["text"]
        postgres.server.start()
        assert console.value("SELECT 1") == 1


@pytest.mark.pooled
def test_a_write_is_not_sent_again_when_its_answer_is_lost(toolbox, postgres):
    postgres.sql("CREATE SEQUENCE s")
    console = Console(
        toolbox, postgres.source(), fixed("t", "SELECT nextval('s'), pg_terminate_backend(pg_backend_pid())")
    )
    assert "terminating connection" in console.client.tool_error("t")
    assert postgres.sql("SELECT last_value FROM s") == "1"


@threaded
def test_a_silent_server_is_a_timeout_and_does_not_hold_up_the_exit(toolbox, postgres):
    console = Console(
        toolbox, postgres.source(), fixed("short_timeout", ROWS_AND_THEN_SLEEP) | {"queryTimeout": "300ms"}
    )
    frozen = [postgres.server.process.pid, console.value(BACKEND)]  # the first takes the cancel requests
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        assert "timed out" in console.client.tool_error("short_timeout")
        assert "timed out" in console.client.tool_error("short_timeout")
        assert console.server.stop() == 0
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
    postgres.sql(f"SELECT pg_terminate_backend({frozen[1]})")


@pytest.mark.parametrize(
    ("answered", "fields"),
    [(0, {"connectTimeout": 1}), (1, {"connectTimeout": 1, "readOnly": True})],
    ids=["settings", "guards"],
)
def test_a_server_that_greets_and_then_falls_silent_is_given_up_on(toolbox, postgres, answered, fields):
    """As a pooler does whose database is down."""

    def message(kind, body):
        return kind + struct.pack("!I", len(body) + 4) + body

    ready = message(b"Z", b"I")
    greeting = message(b"R", bytes(4)) + message(b"S", b"DateStyle\0ISO\0") + ready

    def pooler():
        with listener.accept()[0] as client:
            for reply in [greeting, *[ready] * answered]:
                client.recv(65536)
                client.sendall(reply)
            while client.recv(65536):
                pass

    with socket.create_server((HOST, 0)) as listener, ThreadPoolExecutor() as threads:
        listener.settimeout(WAIT_TIMEOUT)
        threads.submit(pooler)
        source = postgres.source(port=listener.getsockname()[1]) | fields
        done = toolbox.run("--stdio", config=[source], env={"PGSSLMODE": "disable"})
    assert done.returncode == 1 and "timed out" in done.stderr


def test_a_server_that_never_greets_is_given_up_on(toolbox, postgres):
    with Relay(postgres.server.port) as relay, relay.answering(b""):
        assert "timed out waiting" in start_up_error(toolbox, postgres.source(port=relay.port, connectTimeout=1))


def message(type, body=b""):
    return type + struct.pack("!I", len(body) + 4) + body


def test_malformed_replies_are_errors(toolbox, postgres):
    head = message(b"1") + message(b"2") + message(b"T", b"\0\1a\0" + bytes(6) + struct.pack("!I", 23) + bytes(8))
    row = message(b"D", b"\0\1\0\0\0\x011")
    with Relay(postgres.server.port) as relay:
        console = Console(toolbox, postgres.source(port=relay.port))
        for reply, expected in [
            (head + row + message(b"Z", b"I"), "malformed"),
            (head + row + message(b"D", b"\0\1\0\0\0\x091"), "malformed"),
            (head + row + message(b"D", b"\0\2" + bytes(8)), "malformed"),
            (head + row + b"D\0\0\0\3", "malformed"),
            (head + row + b"D\x7f\xff\xff\xff", "--max-result-bytes"),
        ]:
            assert console.value("SELECT 1") == 1
            with relay.answering(reply):
                assert expected in console.error("SELECT 1")


@threaded
@pytest.mark.pooled("pgbouncer-latin1")
def test_a_cancel_rolls_the_write_back(toolbox, postgres):
    postgres.sql("CREATE TABLE t (a int)")
    for fields in {}, {"maxRowsAffected": 9}, {"maxQueryResultRows": 1}:
        console = Console(toolbox, postgres.source(), **fields)
        sql = "INSERT INTO t SELECT n FROM generate_series(0, 1) n WHERE pg_sleep(n * 3600) IS NOT NULL"
        connection = console.client.send(console.client.call_message("sql", {"sql": sql}))
        sleeping_backends(postgres, 1)
        connection.close()
        sleeping_backends(postgres, 0)
        assert console.rows("TABLE t") == []


@pytest.mark.pooled
def test_an_endless_result_meets_the_ceiling(toolbox, postgres):
    server = toolbox.serve([postgres.source(), tool("sql", "postgres-execute-sql")], "--max-result-bytes=100000")
    endless = {"sql": "SELECT generate_series(1, 1e15::int8)"}
    assert "--max-result-bytes" in server.client().tool_error("sql", endless)
    wait_until(lambda: postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE query ~ '^SELECT generate_'") == "0")
    assert server.client().rows("sql", {"sql": "SELECT 1 AS a"}) == [{"a": 1}]
