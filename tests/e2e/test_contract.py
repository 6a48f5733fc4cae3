"""What every source promises, on each engine that has a server here. A wire-compatible type runs on its stand-in."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

from support import tool, wait_until
from support.databases import PASSWORD
from support.pgbouncer import ROUTES, reach
from support.relay import Relay
from support.standin import Reply
from support.stores import HTTP_OK, params

V = params(v="string")
FIVE = [{"v": letter} for letter in "abcde"]
SELECT_FIVE = f"SELECT v FROM ({' UNION ALL '.join(f'SELECT {letter!r} AS v' for letter in 'abcde')}) t ORDER BY v"

GUARDS = {
    "readOnly": True,
    "writeMode": "confirm",
    "allowedTables": ["t"],
    "maxRowsAffected": 1,
    "resultFormat": "table",
}


@dataclass
class Engine:
    """Each engine has the same four tools:

    echo gives [{"v": v}], five gives FIVE, slow never ends, and fail has the server quote v in an error.
    """

    source: dict[str, Any]
    tools: list[dict[str, Any]]
    running: Callable[[], int] | None  # how many calls of slow the server is working on
    port: int | None
    enforces: set[str]
    endless: tuple[bytes, bytes] = (b"", b"\x01")  # the start of a reply, and what it goes on with
    letters: str = "é😀"  # some that its encoding has

    def config(self, relay=None, secure=False, **fields):
        source, tools = json.dumps(self.source | fields), json.dumps(self.tools)
        if relay:
            source = source.replace(f":{self.port}", f":{relay.port}").replace(f": {self.port}", f": {relay.port}")
        if secure:
            tools = tools.replace('"name": "v"', '"name": "v", "secure": true')
        return [json.loads(source), *json.loads(tools)]


def sql_tools(type, mark, slow, fail):
    statements = {"echo": f"SELECT {mark} AS v", "five": SELECT_FIVE, "slow": slow, "fail": fail}
    return [
        tool(name, f"{type}-sql", statement=statement, parameters=V if mark in statement else [])
        for name, statement in statements.items()
    ]


def sqlite_engine(type, sqlite):
    slow = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"
    return Engine(sqlite.source(), sql_tools(type, "?", slow, "SELECT json_extract('{}', ?)"), None, None, set(GUARDS))


def postgres_engine(type, postgres):
    tools = sql_tools(type, "$1::text", "SELECT pg_sleep(600)", "SELECT $1::text::int")
    count = f"SELECT count(*) FROM pg_stat_activity WHERE datname = '{postgres.name}' AND wait_event = 'PgSleep'"
    source = postgres.source(type=type, **({"maxRetries": 0} if type == "cockroachdb" else {}))
    return Engine(source, tools, lambda: int(postgres.sql(count)), source["port"], set(GUARDS))


def pooled_engine(route, database):
    engine = postgres_engine("postgres", database)
    return replace(engine, letters="éÿ") if route == "pgbouncer-latin1" else engine


def mysql_engine(type, mariadb):
    tools = sql_tools(type, "CAST(? AS CHAR)", "SELECT SLEEP(600)", "SET time_zone = CAST(? AS CHAR)")
    count = f"SELECT count(*) FROM information_schema.processlist WHERE db = '{mariadb.name}' AND state = 'User sleep'"
    enforces = {"resultFormat"} if type == "mindsdb" else set(GUARDS)
    column = b"\x03def\0\0\0\x01v\0\x0c\x2d\0\xff\0\0\0\xfd\0\0\0\0\0"
    head, row = [b"\x01\x01", column, b"\xfe\0\0\x02\0"], b"\x01a"
    head, row = (b"".join(len(data).to_bytes(4, "little") + data for data in packets) for packets in (head, [row]))
    source = mariadb.source(type=type)
    return Engine(source, tools, lambda: int(mariadb.sql(count)), mariadb.server.port, enforces, (head, row))


def clickhouse_engine(type, clickhouse):
    slow = f"SELECT sum(sleep(0.05)) AS {clickhouse.name} FROM system.numbers SETTINGS max_block_size = 1"
    tools = sql_tools(type, "?", slow, "SELECT toDateTime(0, ?)")
    count = f"SELECT count() FROM system.processes WHERE query LIKE 'SELECT sum(%{clickhouse.name} %'"
    endless = HTTP_OK + b'{"meta":[{"name":"v","type":"String"}],"data":[', b'["a row"],'
    port = clickhouse.server.port
    enforces = set(GUARDS) - {"maxRowsAffected"}
    return Engine(clickhouse.source(), tools, lambda: int(clickhouse.sql(count)), port, enforces, endless)


def redis_engine(type, redis):
    as_map = ["EVAL", "return {map={v=ARGV[1]}}", "0"]
    tools = [
        tool("echo", type, commands=[[*as_map, "$v"]], parameters=V),
        tool("five", type, commands=[[*as_map, row["v"]] for row in FIVE]),
        tool("slow", type, commands=[["BLPOP", "nothing", "0"]]),
        tool("fail", type, commands=[["CONFIG", "$v"]], parameters=V),
    ]
    endless = b"*999999999999\r\n", b":1\r\n"
    source = redis.source(type=type)
    return Engine(source, tools, lambda: redis.cli("CLIENT", "LIST").count("flags=b"), redis.port, set(), endless)


def mongodb_engine(type, mongo):
    mongo.client.shop.five.insert_many([{"_id": n, **row} for n, row in enumerate(FIVE)])
    place = {"database": "shop", "collection": "five"}

    def project(name, expression):
        pipeline = '[{"$limit": 1}, {"$project": {"_id": 0, "v": ' + expression + " }}]"
        return tool(name, "mongodb-aggregate", pipelinePayload=pipeline, pipelineParams=V, **place)

    find = {"type": "mongodb-find", "limit": 10, "projectPayload": '{"_id": 0}', **place}
    tools = [
        project("echo", '{"$literal": {{json .v}} }'),
        tool("five", filterPayload="{}", **find),
        tool("slow", filterPayload='{"$where": "sleep(600000)"}', **find),
        project("fail", '{"$toInt": {{json .v}} }'),
    ]

    def running():
        return len(mongo.client.admin.command({"currentOp": 1, "command.filter.$where": {"$exists": True}})["inprog"])

    return Engine(mongo.source(), tools, running, mongo.port, set())


def http_engine(type, web):
    web.routes |= {
        "/echo": lambda request: {"v": request.query.get("v", "")},
        "/five": FIVE,
        "/fail": lambda request: Reply(request.query, 400),
    }
    tools = [
        tool("echo", type, method="GET", path="/echo", queryParams=V),
        tool("five", type, method="GET", path="/five"),
        tool("slow", type, method="GET", path="/wait"),
        tool("fail", type, method="GET", path="/fail", queryParams=V),
    ]
    source = web.source(returnFullError=True, timeout="10m")
    return Engine(source, tools, lambda: len(web.waiting), web.port, set(), (HTTP_OK + b"[", b"1,"))


def graph_engine(type, graph):
    ranges = " ".join(f"UNWIND range(1, 10000) AS {name}" for name in "abc")
    statements = {
        "echo": "RETURN $v AS v",
        "five": "UNWIND ['a', 'b', 'c', 'd', 'e'] AS v RETURN v",
        "slow": f"{ranges} WITH a + b + c AS endless WHERE endless < 0 RETURN count(endless)",
        "fail": "CALL algo.betweenness({nodeLabels: [$v]})" if type == "falkordb" else "RETURN datetime($v)",
    }
    tool_type = "falkordb-cypher" if type == "falkordb" else "neo4j-cypher"
    tools = [tool(name, tool_type, statement=text, parameters=V * ("$v" in text)) for name, text in statements.items()]
    endless = (b"*3\r\n*1\r\n*2\r\n:1\r\n+v\r\n*999999999\r\n", b"*1\r\n*2\r\n:3\r\n:1\r\n")
    if type != "falkordb":
        endless = b"\0\3\xb1\x70\xa0\0\0\0\x0d\xb1\x70\xa1\x86fields\x91\x81v\0\0", b"\0\4\xb1\x71\x91\1\0\0"
    enforces = {"readOnly", "resultFormat"}
    return Engine(graph.source(), tools, lambda: graph.working_on("endless"), graph.port, enforces, endless)


def cassandra_engine(type, cassandra):
    cassandra.add_numbers(20_000)
    cassandra.cql(
        "CREATE TABLE shop.five (k int, v text, PRIMARY KEY (k, v))",
        *(f"INSERT INTO shop.five (k, v) VALUES (0, '{row['v']}')" for row in FIVE),
    )
    statements = {
        "echo": "SELECT (text) ? AS v FROM five LIMIT 1",
        "five": "SELECT v FROM five",
        "slow": "SELECT spin(n, 2) FROM numbers",
        "fail": "SELECT number(?) FROM five",
    }
    tools = [
        tool(name, f"{type}-cql", statement=text, parameters=V * ("?" in text)) for name, text in statements.items()
    ]
    source = cassandra.source(type=type)
    if type == "scylladb":  # upstream's driver for it needs these to take Cassandra
        source |= {"protoVersion": 4, "disableInitialHostLookup": True}
    page = b"\0\0\0\2" + b"\0\0\0\1\0\0\0\1\0\0\0\0\0\1v\0\x0d" + b"\x7f\xff\xff\xff"
    endless = b"\x84\0\0\0\x08\x7f\xff\xff\xff" + page, b"\0\0\0\1a"
    return Engine(source, tools, lambda: cassandra.working_on("spin("), cassandra.port, {"resultFormat"}, endless)


POOLED = [route for route in ROUTES if route != "direct"]
SLOW = {"pgbouncer", "pgbouncer-tracking", "neo4j", "arcadedb", "falkordb", "cassandra", "scylladb"}
ENGINES = {
    "sqlite": (sqlite_engine, "sqlite"),
    **dict.fromkeys(["postgres", "cockroachdb", "yugabytedb"], (postgres_engine, "postgres")),
    **dict.fromkeys(POOLED, (pooled_engine, "postgres_server")),
    **dict.fromkeys(["mysql", "tidb", "oceanbase", "singlestore", "mindsdb"], (mysql_engine, "mariadb")),
    "clickhouse": (clickhouse_engine, "clickhouse"),
    **dict.fromkeys(["redis", "valkey"], (redis_engine, "redis")),
    "mongodb": (mongodb_engine, "mongo"),
    "http": (http_engine, "web"),
    **{type: (graph_engine, type) for type in ("neo4j", "arcadedb", "falkordb")},
    **dict.fromkeys(["cassandra", "scylladb"], (cassandra_engine, "cassandra")),
}


def all_but(*types):
    return [pytest.param(type, marks=pytest.mark.slow if type in SLOW else ()) for type in ENGINES if type not in types]


def on_all_but(*types):
    return pytest.mark.parametrize("engine", all_but(*types), indirect=True)


@pytest.fixture(params=all_but())
def engine(request):
    make, fixture = ENGINES[request.param]
    if request.param in POOLED:
        with reach(request.getfixturevalue(fixture), request.param) as database:
            yield make(request.param, database)
    else:
        yield make(request.param, request.getfixturevalue(fixture))


@pytest.fixture
def relay(engine):
    with Relay(engine.port) as relay:
        yield relay


def echoes(client, value="hello"):
    return client.records("echo", {"v": value}) == [{"v": value}]


def test_a_value_stays_data(toolbox, engine):
    client = toolbox.serve(engine.config()).client()
    for value in [
        "",
        f"{engine.letters}\t",
        "'; DROP TABLE t; --",
        "\\' OR 1 = 1 /*",
        "? $1 $v {{.v}} %s `",
        '", "$ne": "',
        "a\r\nFLUSHALL\r\n",
        "../x?y=1&v=2#%41+",
        "long " * 5000,
    ]:
        assert echoes(client, value), value


def test_a_secure_value_arrives_and_is_never_quoted(toolbox, engine):
    secret = "Qx7Secret9"
    assert secret in json.dumps(toolbox.serve(engine.config()).client().call("fail", {"v": secret}))
    server = toolbox.serve(engine.config(secure=True), "--log-level=debug")
    client = server.client()
    assert client.records("echo", secure={"v": secret}) == [{"v": secret}]
    assert not client.tools()["echo"]["inputSchema"]["properties"]
    failure = json.dumps(client.call("fail", secure={"v": secret}))
    assert "[hidden]" in failure
    assert secret not in failure + server.log and PASSWORD not in server.log


def test_caps_cut_a_result_and_say_so(toolbox, engine):
    five = engine.tools[1]
    caps = {"rows": {"maxQueryResultRows": 3}, "exact": {"maxQueryResultRows": 5}, "bytes": {"maxResultBytes": 30}}
    config = [*engine.config(maxConnections=1), *(five | {"name": name} | cap for name, cap in caps.items())]
    client = toolbox.serve(config).client()
    assert client.records("rows") == [*FIVE[:3], {"_truncated": {"rows": 3, "limit": "maxQueryResultRows"}}]
    *rows, notice = client.records("bytes")
    assert 0 < len(rows) < 5 and rows == FIVE[: len(rows)] and notice["_truncated"]["limit"] == "maxResultBytes"
    assert client.records("exact") == FIVE


def test_a_result_past_the_ceiling_is_an_error(toolbox, engine):
    client = toolbox.serve(engine.config(maxConnections=1), "--max-result-bytes=2000").client()
    assert "2000 bytes" in client.tool_error("echo", {"v": "x" * 3000})
    assert echoes(client)


@pytest.mark.builds("asan", pytest.param("tsan", marks=pytest.mark.slow))
def test_a_timeout_says_so_and_ends_the_work(toolbox, engine):
    config = [each | {"queryTimeout": "300ms"} if each["name"] == "slow" else each for each in engine.config()]
    client = toolbox.serve(config).client()
    assert "timed out after 300ms" in client.tool_error("slow")
    wait_until(lambda: not engine.running or not engine.running(), "the work to end")
    assert echoes(client)


@pytest.mark.builds("asan", "tsan")
@on_all_but("sqlite", "falkordb")  # whose server can end a query only by its timeout
def test_a_hang_up_ends_the_work_while_other_calls_go_on(toolbox, engine):
    client = toolbox.serve(engine.config(maxConnections=4)).client()
    abandoned = client.send(client.call_message("slow"))
    wait_until(engine.running, "the work to start")
    with ThreadPoolExecutor(6) as threads:
        assert all(threads.map(lambda n: echoes(client, f"call {n}"), range(24)))
    abandoned.close()
    wait_until(lambda: not engine.running(), "the work to end")


@pytest.mark.builds("asan", pytest.param("tsan", marks=pytest.mark.slow))
def test_a_cancel_frees_the_only_connection(toolbox, engine):
    client = toolbox.stdio(engine.config(maxConnections=1)).client()
    slow = client.call_message("slow")
    client.send(slow)
    client.request("tools/list")
    wait_until(engine.running or (lambda: True), "the work to start")
    client.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": slow["id"]}})
    assert echoes(client)


@on_all_but("sqlite")
def test_a_source_recovers_when_its_server_comes_back(toolbox, engine, relay):
    with relay.down():
        client = toolbox.serve(engine.config(relay, maxConnections=1), "--defer-source-connect").client()
        assert PASSWORD not in client.tool_error("five")
    assert echoes(client)
    with relay.down():
        wait_until(lambda: not relay.clients, "the idle connection to end")
    assert echoes(client)
    with relay.answering(b""):
        interrupted = client.send(client.call_message("five"))
        wait_until(lambda: relay.forgeries, "the call to arrive")
        with relay.down():
            assert client.finish(interrupted).json["result"]["isError"]
    assert echoes(client)


@on_all_but("sqlite")
def test_a_reply_that_is_malformed_endless_or_missing_is_an_error(toolbox, engine, relay):
    five = engine.tools[1]
    config = [*engine.config(relay, maxConnections=1), five | {"name": "short_timeout", "queryTimeout": "200ms"}]
    client = toolbox.serve(config, "--max-result-bytes=100000").client()
    for forged in (b"", b"\xff\x00nonsense\r\n"), engine.endless:
        assert echoes(client)
        with relay.answering(*forged):
            assert "timed out" not in client.tool_error("five")
    assert echoes(client)
    with relay.answering(b""):
        assert "timed out" in client.tool_error("short_timeout")
    assert echoes(client)


def test_a_guard_that_cannot_be_enforced_does_not_load(toolbox, engine):
    five = engine.tools[1]
    sources = [engine.source | {"name": f"source-{key}", key: value} for key, value in GUARDS.items()]
    tools = [five | {"name": f"tool-{key}", key: value} for key, value in GUARDS.items()]
    done = toolbox.run("validate", config=[engine.source, *sources, *tools])
    faults = [line for line in done.stderr.splitlines() if "cannot enforce" in line]
    for_steps = (
        {"readOnly", "writeMode"} if engine.source["type"] == "http" else set()
    )  # its http-steps tools obey them
    for kind, enforced in ("source", engine.enforces | for_steps), ("tool", engine.enforces):
        refused = {key for key in GUARDS if any(f'"{kind}-{key}"' in line for line in faults)}
        assert refused == GUARDS.keys() - enforced, done.stderr
    for key in for_steps:
        done = toolbox.run("validate", config=[engine.source | {key: GUARDS[key]}, five])
        assert "this type of tool cannot enforce" in done.stderr


# Upstream cannot use the servers of the others here, and has no fixed statements on ArcadeDB. See their own tests.
@on_all_but("singlestore", "clickhouse", "arcadedb", *POOLED)
def test_upstream_gives_the_same(toolbox, upstream, engine):
    ours, theirs = (each.serve(engine.config()).client() for each in (toolbox, upstream))
    for name, arguments in ("echo", {"v": "it's é\\"}), ("five", {}):
        assert ours.rows(name, arguments) == theirs.rows(name, arguments)
    assert ours.tools() == theirs.tools()


LIBRARIES = {
    "sqlite": None,  # small enough to be linked
    "postgres": None,
    "mysql": "libmariadb",
    "clickhouse": "libcurl",
    "http": "libcurl",
    "mongodb": "libmongoc",
    "redis": None,
}


@pytest.mark.builds("release")
@pytest.mark.parametrize("engine", LIBRARIES, indirect=True)
def test_a_library_loads_only_when_its_source_connects(toolbox, engine):
    large = {*filter(None, LIBRARIES.values()), "libbson", "libpg_query", "libssl", "libcrypto"}
    own = LIBRARIES[engine.source["type"]]
    del toolbox.env["MONGOC_DISABLE_SHM"]
    stale = set(Path("/dev/shm").glob("mongoc-*"))  # an earlier process may have had the same id
    server = toolbox.serve(engine.config(), "--defer-source-connect")

    def mapped():
        text = Path(f"/proc/{server.pid}/maps").read_text()
        return {name for name in large if f"/{name}" in text}

    assert server.client().tools() and not mapped()
    assert echoes(server.client())
    assert mapped() & set(LIBRARIES.values()) == {own} - {None}
    assert Path(f"/dev/shm/mongoc-{server.pid}") not in set(Path("/dev/shm").glob("mongoc-*")) - stale


PREBUILT_CALLS = {
    "oceanbase": ("list_tables", {"table_names": "listed"}, {"object_name": "listed"}),
    "singlestore": ("list_tables", {"table_names": "other, listed"}, {"object_name": "listed", "column_name": "a"}),
    "mindsdb": (
        "parameterized_sql",
        {"table_name": "`listed`", "condition_column": "a", "value": "x", "limit": 1},
        {"a": "x"},
    ),
}


@pytest.mark.parametrize("type", PREBUILT_CALLS)
def test_the_prebuilt_set_of_a_wire_compatible_type_runs(toolbox, mariadb, type):
    mariadb.sql("CREATE TABLE listed AS SELECT 'x' AS a; CREATE TABLE unlisted (b INT)")
    env = {key.replace("MYSQL", type.upper()): value for key, value in mariadb.env.items()} | {"MINDSDB_PASS": PASSWORD}
    client = toolbox.serve(None, "--prebuilt", type, env=env).client()
    name, arguments, expected = PREBUILT_CALLS[type]
    rows = client.rows(name, arguments)
    assert rows and all(row.items() >= expected.items() for row in rows)
    assert client.rows("execute_sql", {"sql": "TRUNCATE listed"}) == []
