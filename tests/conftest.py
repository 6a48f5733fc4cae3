"""The fixtures of all tests. docs/development.md says how to use them."""

from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import Launcher, MariaDbServer, PostgresServer, SqliteDatabase, unavailable  # noqa: E402
from support.bigquery import Google  # noqa: E402
from support.cassandra import CassandraServer  # noqa: E402
from support.graphs import ArcadeServer, FalkorServer, Neo4jServer  # noqa: E402
from support.mysql import MySqlServer  # noqa: E402
from support.pgbouncer import ROUTES, PgBouncer, reach  # noqa: E402
from support.process import BUILDS  # noqa: E402
from support.standin import no_metadata_server  # noqa: E402
from support.stores import ClickHouseServer, MongoServer, RedisServer, WebServer  # noqa: E402
from support.toolchains import upstream_program  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--builds", default=",".join(BUILDS), help="run only the tests on these builds (comma list)")
    parser.addoption("--all", action="store_true", help="also run the tests that are marked slow")
    parser.addoption("--mysql", action="store_true", help="use conda-forge's MySQL in place of MariaDB")


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("builds"):
        metafunc.parametrize("build", marker.args, indirect=True)
    if marker := metafunc.definition.get_closest_marker("pooled"):
        quick = {"direct", *marker.args}
        routes = [route for route in ROUTES if route != marker.kwargs.get("but")]
        routes = [pytest.param(route, marks=() if route in quick else pytest.mark.slow) for route in routes]
        metafunc.parametrize("route", routes, indirect=True)


def pytest_collection_modifyitems(config, items):
    def wanted(item):
        if item.get_closest_marker("slow") and not config.getoption("all"):
            return False
        build = item.callspec.params.get("build", "asan") if hasattr(item, "callspec") else "asan"
        return build in config.getoption("builds").split(",")

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = filter(wanted, items)


def pytest_unconfigure(config):
    """Ends the output with one plain line."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
        )
        failed += errors
        reporter.write_line(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))


@pytest.fixture
def build(request) -> str:
    """The name of the build under test: asan, unless the `builds` marker asks for others."""
    return getattr(request, "param", "asan")


@pytest.fixture
def binary(build) -> Path:
    path = BUILDS[build] / "toolbox"
    return path if path.exists() else unavailable(f"{path} is not built")


@pytest.fixture(scope="session")
def upstream_binary() -> Path:
    return upstream_program()


@pytest.fixture(scope="session")
def offline_env():
    with no_metadata_server() as env:
        yield env


@pytest.fixture
def toolbox(binary, tmp_path, offline_env):
    """Runs our binary. Servers still running at the end are stopped, and must exit cleanly."""
    (tmp_path / "toolbox").mkdir()
    with Launcher(binary, tmp_path / "toolbox", offline_env) as launcher:
        yield launcher


@pytest.fixture
def upstream(upstream_binary, tmp_path, offline_env):
    """The same for Google's binary."""
    (tmp_path / "upstream").mkdir()
    with Launcher(upstream_binary, tmp_path / "upstream", offline_env) as launcher:
        yield launcher


@pytest.fixture
def sqlite(tmp_path):
    return SqliteDatabase(tmp_path / "test.db")


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture(scope="session")
def mariadb_server(pytestconfig):
    with (MySqlServer if pytestconfig.getoption("mysql") else MariaDbServer)() as server:
        yield server


@pytest.fixture
def route(request) -> str:
    """How sources reach `postgres`: directly, unless the `pooled` marker asks for the ways through PgBouncer too."""
    return getattr(request, "param", "direct")


@pytest.fixture
def postgres(postgres_server, route):
    """An empty database. A test may stop its server; the next test finds that running again."""
    with reach(postgres_server, route) as database:
        yield database


@pytest.fixture
def pgbouncer(postgres_server):
    """PgBouncer in transaction mode. `pgbouncer.front(postgres)` is that database as seen through it."""
    with PgBouncer(postgres_server) as pooler:
        yield pooler


@pytest.fixture
def mariadb(mariadb_server):
    return mariadb_server.new_database()


@pytest.fixture(scope="session")
def clickhouse_server(tmp_path_factory):
    with ClickHouseServer(tmp_path_factory.mktemp("clickhouse")) as server:
        yield server


@pytest.fixture
def clickhouse(clickhouse_server):
    return clickhouse_server.new_database()


@pytest.fixture(scope="session")
def mongo_server(tmp_path_factory):
    with MongoServer(tmp_path_factory.mktemp("mongodb")) as server, server.client:
        yield server


@pytest.fixture
def mongo(mongo_server):
    """The server, with no database "shop"."""
    mongo_server.start()
    mongo_server.client.drop_database("shop")
    return mongo_server


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        yield server


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    with Neo4jServer(tmp_path_factory.mktemp("neo4j")) as server:
        server.set_up()
        yield server


@pytest.fixture
def neo4j(neo4j_server):
    return neo4j_server.clear()


@pytest.fixture(scope="session")
def arcadedb_server(tmp_path_factory):
    with ArcadeServer(tmp_path_factory.mktemp("arcadedb")) as server:
        yield server


@pytest.fixture
def arcadedb(arcadedb_server):
    return arcadedb_server.clear()


@pytest.fixture
def falkordb(tmp_path):
    with FalkorServer(tmp_path / "falkordb") as server:
        server.cypher("RETURN 1")  # makes the graph
        yield server


@pytest.fixture(scope="session")
def cassandra_server(tmp_path_factory):
    with CassandraServer(tmp_path_factory.mktemp("cassandra")) as server:
        server.set_up()
        yield server


@pytest.fixture
def cassandra(cassandra_server):
    return cassandra_server.clear()


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def google():
    """A stand-in for BigQuery and the services around it."""
    with Google() as standin:
        yield standin
