"""A source's connections: how many there are, how long they live, and how long a call waits for one."""

import itertools
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support import HOST, rows_of, tool, wait_until
from support.databases import PASSWORD
from support.pgbouncer import PgBouncer
from support.relay import Relay
from support.stores import RedisServer
from support.wire import samples_of

pytestmark = pytest.mark.builds("asan", "tsan")

SECONDS = [{"name": "seconds", "type": "float"}]
SLEEP = tool("sleep", "postgres-sql", statement="SELECT pg_backend_pid() AS pid FROM pg_sleep($1)", parameters=SECONDS)
RELOADED = "Reloaded the configuration"
_numbers = itertools.count()


def limited_role(postgres, limit):
    role = f"limited{next(_numbers)}"
    postgres.sql(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}' CONNECTION LIMIT {limit}")
    return role


def gauge(server, name, source="db"):
    return samples_of(server)[f'toolbox_pool_{name}{{source="{source}"}}']


def await_gauge(server, name, value):
    wait_until(lambda: gauge(server, name) == value, f"{value} {name}")


def start(client, count, name="sleep", **arguments):
    return [client.send(client.call_message(name, arguments)) for _ in range(count)]


def finish(client, pending):
    """The rows of calls that must all succeed."""
    return [rows_of(client.finish(call).json["result"]) for call in pending]


def burst(client, name="sleep", **arguments):
    return finish(client, start(client, 16, name, **arguments))


def backend(client):
    return client.rows("sleep", {"seconds": 0})[0]["pid"]


def hang_up(pending):
    for call in pending:
        call.close()


def reload(toolbox, config):
    toolbox.write(config, "next").replace(toolbox.dir / "tools.yaml")


def test_a_role_with_few_connections_serves_a_burst_and_the_pool_grows_again(toolbox, postgres):
    role = limited_role(postgres, 4)
    server = toolbox.serve([postgres.source(user=role), SLEEP], "--defer-source-connect")
    client = server.client()
    pending = start(client, 4, seconds=3600)
    await_gauge(server, "busy_connections", 4)
    waiting = start(client, 16, seconds=0.02)
    server.wait_for_log("connections for now")
    hang_up(pending)
    assert len(finish(client, waiting)) == 16
    assert all(backend(client) for _ in range(5))
    assert postgres.server.log.count(f'too many connections for role "{role}"') < 25

    postgres.sql(f"ALTER ROLE {role} CONNECTION LIMIT -1")
    pending = start(client, 8, seconds=3600)
    await_gauge(server, "busy_connections", 8)
    hang_up(pending)


@pytest.mark.parametrize("limit", [1, 3])
def test_a_mysql_user_with_few_connections_serves_a_burst(toolbox, mariadb, limit):
    user = f"limited{next(_numbers)}"
    account = f"{user}@'{HOST}'"
    mariadb.sql(f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}' WITH MAX_USER_CONNECTIONS {limit}")
    mariadb.sql(f"GRANT SELECT ON {mariadb.name}.* TO {account}")
    tools = [tool("fixed", "mysql-sql", statement="SELECT SLEEP(0.02) AS n, @left := 'behind' AS v")]
    source = mariadb.source(user=user, queryParams={"time_zone": "'+02:00'"})
    client = toolbox.serve([source, *tools, tool("free", "mysql-execute-sql")]).client()
    assert burst(client, "fixed") == [[{"n": 0, "v": "behind"}]] * 16
    # Such a statement gets a session of its own, for which there is no room.
    sql = "SELECT @left IS NULL AND @own IS NULL AS clean, @own := 'é' AS own, @@time_zone AS zone"
    assert burst(client, "free", sql=sql) == [[{"clean": 1, "own": "é", "zone": "+02:00"}]] * 16


def test_a_redis_with_few_clients_serves_a_burst_and_again_after_a_restart(toolbox, tmp_path):
    with RedisServer(tmp_path / "redis", "--maxclients", 3) as redis:
        pause = tool("pause", "redis", commands=[["BLPOP", "nothing", "0.02"]])
        client = toolbox.serve([redis.source(), pause]).client()
        assert len(burst(client, "pause")) == 16
        redis.restart()
        assert len(burst(client, "pause")) == 16


@pytest.mark.parametrize("limit", [{"max_client_conn": 3}, {"pool_mode": "session", "default_pool_size": 1}], ids=str)
def test_a_pooler_with_few_connections_serves_a_burst_and_a_reload(toolbox, postgres, limit):
    with PgBouncer(postgres.server, **limit) as pooler:
        server = toolbox.serve([pooler.front(postgres).source(), SLEEP], "--config=tools.yaml")
        assert len(burst(server.client(), seconds=0.05)) == 16
        reload(toolbox, [pooler.front(postgres).source(maxConnections=7), SLEEP])
        await_gauge(server, "max_connections", 7)
        assert backend(server.client()) and "unable to reload" not in server.log


@pytest.mark.parametrize("name", ["db", "renamed"])
def test_a_reload_takes_over_the_connection_that_the_old_source_holds(toolbox, postgres, name):
    role = limited_role(postgres, 1)
    server = toolbox.serve([postgres.source(user=role), SLEEP], "--config=tools.yaml")
    client, stop = server.client(), threading.Event()

    def keep_calling():
        while not stop.is_set():
            client.rows("sleep", {"seconds": 0.02})

    with ThreadPoolExecutor() as threads:
        callers = [threads.submit(keep_calling) for _ in range(3 if name == "db" else 0)]
        try:
            reload(toolbox, [postgres.source(name, user=role, maxConnections=2), SLEEP | {"source": name}])
            server.wait_for_log(RELOADED)
        finally:
            stop.set()
    assert [caller.exception() for caller in callers if caller.exception()] == []
    assert backend(client) and "unable to reload" not in server.log


def test_a_server_that_others_have_filled_is_an_error_that_says_so(toolbox, postgres):
    role = limited_role(postgres, 0)
    server = toolbox.serve([postgres.source(user=role), SLEEP], "--defer-source-connect")
    assert "too many connections" in server.client().tool_error("sleep", {"seconds": 0})
    assert postgres.server.log.count(f'too many connections for role "{role}"') < 15


def test_the_wait_for_a_connection_ends_and_busy_is_ready(toolbox, postgres):
    long_timeout = postgres.source("long_timeout", maxConnections=1, queueTimeout="300ms", queryTimeout="1h")
    tools = [
        SLEEP,
        SLEEP | {"name": "short_timeout", "queryTimeout": "200ms"},
        SLEEP | {"name": "other", "source": "long_timeout"},
    ]
    server = toolbox.serve([postgres.source(maxConnections=1), long_timeout, *tools])
    client = server.client()
    pending = start(client, 1, seconds=3600) + start(client, 1, "other", seconds=3600)
    wait_until(
        lambda: gauge(server, "busy_connections") and gauge(server, "busy_connections", "long_timeout"), "the calls"
    )
    assert 'source "db" is busy: no connection came free within 200ms' in client.tool_error(
        "short_timeout", {"seconds": 0}
    )
    assert "busy: no connection came free within 300ms" in client.tool_error("other", {"seconds": 0})
    assert server.fetch("GET", "/readyz").json == {"status": "ok", "sources": {"db": "ok", "long_timeout": "ok"}}
    assert gauge(server, "queued_calls") == 0
    hang_up(pending)


def test_a_server_that_has_hung_under_a_call_is_not_ready(toolbox, postgres):
    with Relay(postgres.server.port) as relay:
        server = toolbox.serve([postgres.source(port=relay.port), SLEEP])
        with relay.answering(b""):
            pending = start(server.client(), 1, seconds=0)
            wait_until(lambda: relay.forgeries, "the call to arrive")
            assert server.fetch("GET", "/readyz").status == 503
        hang_up(pending)


@pytest.mark.slow
def test_mongodb_takes_its_idle_time_from_the_uri(toolbox, mongo):
    server = toolbox.serve([mongo.source(uri=f"{mongo.uri}/?appName=tests&maxIdleTimeMS=50")])
    await_gauge(server, "connections", 0)


@pytest.mark.parametrize(
    "fields", [{"maxConnectionIdleTime": "100ms"}, {"queryParams": {"pool_max_conn_idle_time": "100ms"}}], ids=str
)
def test_idle_connections_close(toolbox, postgres, fields):
    server = toolbox.serve([postgres.source(**fields), SLEEP])
    burst(server.client(), seconds=0.01)
    others = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    wait_until(lambda: postgres.sql(others) == "0", "the connections to close")
    assert gauge(server, "connections") == 0 and backend(server.client())


@pytest.mark.parametrize(
    "fields", [{"maxConnectionLifetime": "100ms"}, {"queryParams": {"pool_max_conn_lifetime": "100ms"}}], ids=str
)
def test_an_old_connection_retires_but_not_during_a_call(toolbox, postgres, fields):
    client = toolbox.serve([postgres.source(maxConnections=1, **fields), SLEEP]).client()
    first, second = finish(client, start(client, 2, seconds=0.2))
    assert first != second


def test_closing_idle_connections_loses_nothing_of_sqlite(toolbox, sqlite):
    brief = {"maxConnectionIdleTime": "20ms"}
    private = {"memory": ":memory:", "temporary": "file:"}
    sources = [
        sqlite.source(name, database=path, maxConnectionLifetime="20ms", **brief) for name, path in private.items()
    ]
    tools = [tool(name, "sqlite-execute-sql", name) for name in [*private, "db"]]
    server = toolbox.serve([sqlite.source(**brief), *sources, *tools])
    client = server.client()
    with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as holder:
        holder.executescript("CREATE TABLE locked (n); BEGIN EXCLUSIVE")
        pending = start(client, 3, "db", sql="SELECT count(*) AS n FROM locked")
        wait_until(lambda: gauge(server, "connections") > 1, "the pool to grow")
    finish(client, pending)
    await_gauge(server, "connections", 1)
    for name in *private, "db":
        client.rows(name, {"sql": "CREATE TEMP TABLE kept AS SELECT 7 AS n"})
    wait_until(lambda: not any(gauge(server, "connections", name) for name in private), "the workers to end")
    for name in *private, "db":
        assert client.rows(name, {"sql": "SELECT n FROM kept"}) == [{"n": 7}]


def test_calls_whose_timeout_is_shorter_than_a_login_get_a_connection_in_the_end(toolbox, postgres):
    short_timeout = SLEEP | {"name": "short_timeout", "queryTimeout": "50ms"}
    with Relay(postgres.server.port) as relay:
        accept = relay.finish_request
        relay.finish_request = lambda *request: (time.sleep(0.1), accept(*request))
        client = toolbox.serve([postgres.source(port=relay.port), short_timeout], "--defer-source-connect").client()
        assert "timed out" in client.tool_error("short_timeout", {"seconds": 0})
        wait_until(lambda: not client.call("short_timeout", {"seconds": 0}).get("isError"), "a connection")


def test_no_call_fails_on_the_connections_that_a_restart_has_ended(toolbox, postgres):
    client = toolbox.serve([postgres.source(), SLEEP]).client()
    burst(client, seconds=0.02)
    postgres.server.stop()
    errors = [client.finish(call).json["result"]["content"][0]["text"] for call in start(client, 16, seconds=0)]
    assert all('unable to connect to source "db"' in error for error in errors), errors
    postgres.server.start()
    assert len(burst(client, seconds=0.02)) == 16
