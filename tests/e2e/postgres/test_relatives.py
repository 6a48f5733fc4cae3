"""What the cockroachdb and yugabytedb sources add. PostgreSQL stands in for both."""

import json

import pytest

from support import HOST, free_port, tool
from support.postgres import Console
from support.relay import Relay


@pytest.fixture
def cockroach(postgres):
    postgres.sql("CREATE SCHEMA shop; CREATE TABLE shop.t AS SELECT generate_series(1, 5) AS n")
    return lambda **fields: postgres.source(type="cockroachdb", **fields)


def test_cockroachdb_is_read_only_and_limits_rows_as_upstream_does(toolbox, upstream, cockroach):
    config = [cockroach(maxRowLimit=2), tool("sql", "cockroachdb-execute-sql")]
    for launcher in toolbox, upstream:
        client = launcher.serve(config).client()
        assert client.rows("sql", {"sql": "SELECT n FROM shop.t"}) == [{"n": 1}, {"n": 2}]
        assert len(client.rows("sql", {"sql": "SELECT n FROM shop.t LIMIT 4"})) == 4
        assert "CRDB_READONLY_VIOLATION" in client.tool_error("sql", {"sql": "DELETE FROM shop.t"})


def test_cockroachdb_has_the_database_catch_a_hidden_write_and_reports_a_cut(toolbox, cockroach):
    console = Console(toolbox, cockroach(maxRowLimit=2))
    assert "enableWriteMode" in console.error("WITH d AS (DELETE FROM shop.t) SELECT 1")
    assert console.call("TABLE shop.t")["_meta"]["toolbox/truncated"]["rows"] == 2


def test_cockroachdb_writes_when_told_to_and_keeps_its_statements_across_resets(toolbox, cockroach):
    count = tool("count", "cockroachdb-sql", statement="SELECT count(*) AS n FROM shop.t")
    console = Console(toolbox, cockroach(enableWriteMode=True, queryTimeoutSec=3600, maxRowLimit=1), count)
    for left in 3, 1:
        console.rows(f"DELETE FROM shop.t WHERE n > {left}")
        assert console.client.rows("count") == [{"n": left}]
    assert "timed out after 1s" in Console(toolbox, cockroach(queryTimeoutSec=1)).error("SELECT pg_sleep(3600)")


def test_cockroachdb_lists_schemas_and_tables(toolbox, cockroach):
    tools = [tool(name, f"cockroachdb-list-{name}") for name in ("schemas", "tables")]
    client = Console(toolbox, cockroach(), *tools).client
    assert [row["schema_name"] for row in client.rows("schemas")] == ["public", "shop"]
    assert client.rows("tables", {"output_format": "simple"}) == [
        {"schema_name": "shop", "object_name": "t", "object_details": {"name": "t"}}
    ]


def test_cockroachdb_lists_procedures(toolbox, postgres, cockroach):
    postgres.sql("CREATE PROCEDURE shop.idle() LANGUAGE sql AS 'SELECT 1'")
    client = Console(toolbox, cockroach(), tool("list", "postgres-list-stored-procedure")).client
    assert "idle" in str(client.rows("list"))


def test_cockroachdb_tries_its_first_connection_again(toolbox, postgres, cockroach):
    def refusals():
        return postgres.server.log.count('database "not_yet" does not exist')

    before = refusals()
    config = [cockroach(database="not_yet", maxRetries=3, retryBaseDelay="1ms"), tool("sql", "cockroachdb-execute-sql")]
    assert toolbox.run("invoke", "sql", json.dumps({"sql": "SELECT 1"}), config=config).returncode == 1
    assert refusals() - before == 4


def test_yugabytedb_spreads_connections_by_topology(toolbox, postgres):
    with Relay(postgres.server.port) as a, Relay(postgres.server.port) as b, Relay(postgres.server.port) as far:
        places = {a.port: "east.a", b.port: "east.b", far.port: "west.a", free_port(): "north.a"}
        rows = ", ".join(f"('{HOST}', {port}, 'c', '{place[:-2]}', '{place[-1]}')" for port, place in places.items())
        postgres.sql(f"""CREATE FUNCTION yb_servers()
            RETURNS TABLE (host text, port int, cloud text, region text, zone text)
            LANGUAGE sql AS $$ VALUES {rows} $$""")
        drop = tool("drop", "yugabytedb-sql", statement="SELECT pg_terminate_backend(pg_backend_pid())")
        one = tool("one", "yugabytedb-sql", statement="SELECT 1 AS n")

        def config(**fields):
            return [postgres.source(type="yugabytedb", maxConnections=1, **fields), one, drop]

        def used(**fields):
            server, seen = toolbox.serve(config(**fields)), set()
            for _ in range(2):
                older = a.clients | b.clients | far.clients
                assert "57P01" in server.client().tool_error("drop")
                assert server.client().rows("one") == [{"n": 1}]
                seen |= {places[relay.port] for relay in (a, b, far) if relay.clients - older}
            return seen

        assert used() == set()
        assert used(loadBalance=True, topologyKeys="c.east.*") == {"east.a", "east.b"}
        assert used(loadBalance=True, topologyKeys="c.east.a:3, c.north.a:1, c.west.a:2") == {"west.a"}
        strict = config(loadBalance=True, topologyKeys="c.south.*", fallbackToTopologyKeysOnly=True)
        assert "no server matches" in toolbox.run("invoke", "one", config=strict).stderr
