"""PgBouncer in transaction mode changes nothing: a call runs its own statement, in the session it logged in with."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import tool
from support.pgbouncer import PgBouncer
from support.postgres import new_role

ID = [{"name": "id", "type": "integer"}]
ORDERS = "CREATE TABLE orders AS SELECT generate_series(1, 300) AS id"
GET = tool("get", "postgres-sql", statement="SELECT id FROM orders WHERE id = $1", parameters=ID)
REMOVE = tool("remove", "postgres-sql", statement="DELETE FROM orders WHERE id = $1", parameters=ID)
SQL = tool("sql", "postgres-execute-sql")
OTHER_MODES = ["cache_describe", "describe_exec", "exec", "simple_protocol"]


@pytest.fixture(params=["1.18", pytest.param("tracking", marks=pytest.mark.slow)])
def pooler_of(request, postgres_server):
    """Makes a pooler with that many server connections."""
    return lambda size: PgBouncer(postgres_server, request.param == "tracking", default_pool_size=size)


def test_two_processes_on_one_server_connection_each_run_their_own_statement(toolbox, postgres, pooler_of):
    postgres.sql(ORDERS)
    with pooler_of(1) as pooler:
        one, other = (toolbox.serve([pooler.front(postgres).source(), GET, REMOVE]).client() for _ in range(2))
        assert one.rows("get", {"id": 1}) == [{"id": 1}]
        assert other.rows("remove", {"id": 3}) == []
        assert one.rows("get", {"id": 2}) == [{"id": 2}]
    assert postgres.sql("SELECT id FROM orders WHERE id < 5 ORDER BY id").split() == ["1", "2", "4"]


@pytest.mark.parametrize("mode", ["cache_statement", *(pytest.param(m, marks=pytest.mark.slow) for m in OTHER_MODES)])
def test_many_callers_each_run_their_own_statement(toolbox, postgres, pooler_of, mode):
    postgres.sql(ORDERS)
    with pooler_of(3) as pooler, ThreadPoolExecutor(8) as threads:
        client = toolbox.serve([pooler.front(postgres).source(queryExecMode=mode), GET, REMOVE]).client()
        answers = list(threads.map(lambda n: client.rows("get" if n % 3 else "remove", {"id": n}), range(1, 301)))
    assert answers == [[{"id": n}] if n % 3 else [] for n in range(1, 301)]
    assert postgres.sql("SELECT count(*), count(*) FILTER (WHERE id % 3 = 0) FROM orders") == "200\t0"


def test_a_statement_that_a_model_prepares_does_not_outlive_its_call(toolbox, postgres, pooler_of):
    postgres.sql(ORDERS)
    direct = toolbox.serve([postgres.source(maxConnections=1), GET, SQL]).client()
    direct.rows("get", {"id": 1})
    [ours] = direct.rows("sql", {"sql": "SELECT name FROM pg_prepared_statements"})
    with pooler_of(1) as pooler:
        one, other = (toolbox.serve([pooler.front(postgres).source(), GET, SQL]).client() for _ in range(2))
        for name in ours["name"], "PGBOUNCER_1":
            assert one.rows("get", {"id": 1}) == [{"id": 1}]
            other.rows("sql", {"sql": "DO 'BEGIN DEALLOCATE ALL; END'"})
            other.rows("sql", {"sql": f'PREPARE "{name}" (int) AS DELETE FROM orders WHERE id = $1'})
            assert one.rows("get", {"id": 1}) == [{"id": 1}]
            assert one.rows("sql", {"sql": "TABLE pg_prepared_statements"}) == []


STATE = """
    SELECT current_user, session_user, $1::text AS sent, length($1::text), chr(233) AS made, '\\' AS backslash,
      current_setting('TimeZone') AS zone, current_setting('application_name') AS name, date '2024-01-02' AS day,
      0.1::float8 + 0.2 AS sum, current_setting('search_path') AS path, to_regclass('scratch') AS temporary,
      nullif(current_setting('app.tenant', true), '') AS tenant, current_setting('statement_timeout') AS timeout,
      (SELECT count(*) FROM pg_cursors WHERE is_holdable) AS cursors, ARRAY(SELECT pg_listening_channels()) AS channels,
      (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()) AS locks"""


def meddling(role):
    """Statements that try to leave something in the session. Some fail after they have done so."""
    return [
        "SELECT 1",
        "RESET ALL",
        "DISCARD ALL",
        "SET client_encoding = LATIN1",
        "SET TimeZone = 'America/Lima'",
        "SET DateStyle = SQL",
        "SET extra_float_digits = -5",
        "SET standard_conforming_strings = off",
        "SET application_name = other",
        "SET statement_timeout = '1h'",
        f"SET ROLE {role}",
        f"SET SESSION AUTHORIZATION {role}",
        f"SELECT set_config('role', '{role}', false), set_config('TimeZone', 'America/Lima', false)",
        "SELECT set_config('app.tenant', 'a', false), set_config('search_path', 'other', false)",
        "CREATE TEMP TABLE scratch ()",
        "SELECT INTO TEMP scratch",
        "DECLARE c CURSOR WITH HOLD FOR SELECT 1",
        "LISTEN channel",
        "SELECT pg_advisory_lock_shared(1)",
        "SELECT pg_advisory_lock_shared(1), 1 / (random() * 0)::int",
        f"DO 'BEGIN SET ROLE {role}; COMMIT; RAISE ''no''; END' -- {'long ' * 2000}",
        f"SET ROLE {role}; COMMIT; BEGIN",
        f"BEGIN; SET ROLE {role}; COMMIT; BEGIN; SELECT 1 / 0",
    ]


@pytest.mark.parametrize("rounds", [2, pytest.param(30, marks=pytest.mark.slow)])
def test_a_session_is_as_at_login_whatever_other_calls_have_run(toolbox, postgres_server, pooler_of, rounds):
    database = postgres_server.new_database("ENCODING LATIN1 TEMPLATE template0")
    for setting in "DateStyle = German", "extra_float_digits = 0":
        database.sql(f"ALTER DATABASE {database.name} SET {setting}")
    statements = meddling(new_role(database, "other")["user"])
    state = tool("state", "postgres-sql", statement=STATE, parameters=[{"name": "text", "type": "string"}])
    fixed = [tool(f"fixed{n}", "postgres-sql", statement=sql) for n, sql in enumerate(statements)]
    fields = {"queryExecMode": "simple_protocol", "queryParams": {"timezone": "Asia/Tokyo", "application_name": "mine"}}
    expected = toolbox.invoke("state", {"text": "é"}, config=[database.source(**fields), state])
    assert expected[0].items() >= {"made": "é", "length": 1, "zone": "Asia/Tokyo", "sum": 0.1 + 0.2}.items()

    calls = [("sql", {"sql": sql}) for sql in statements] + [(each["name"], {}) for each in fixed]
    calls = list(itertools.chain(*[calls] * rounds))
    random.Random(1).shuffle(calls)
    with pooler_of(2) as pooler, ThreadPoolExecutor(4) as threads:
        client = toolbox.serve([pooler.front(database).source(**fields), state, SQL, *fixed]).client()

        def meddle_and_look(call):
            result = client.call(*call)
            assert not result.get("isError") or any(
                cause in result["content"][0]["text"] for cause in ("by zero", "ERROR: no ", "transaction open")
            ), (call, result)
            assert client.rows("state", {"text": "é"}) == expected, call

        list(threads.map(meddle_and_look, calls))
