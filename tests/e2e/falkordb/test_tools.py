"""FalkorDB's own tools, its compact replies, and its timeouts."""

import ssl

import pytest

from support import HOST, tool, wait_until
from support.certificates import make_certificate
from support.cypher import SMALL_GRAPH, fixed_tool, free_tool, without_descriptions
from support.databases import PASSWORD
from support.graphs import FalkorServer
from support.ledger import outcome
from support.relay import Relay
from support.stores import params

pytestmark = pytest.mark.slow

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS endless WITH count(a) AS n"


def test_the_prebuilt_set_is_upstreams(toolbox, upstream, falkordb):
    env = {"FALKORDB_HOST": HOST, "FALKORDB_PORT": str(falkordb.port), "FALKORDB_PASSWORD": PASSWORD}
    env["FALKORDB_GRAPH"] = "new"
    ours, theirs = (each.serve(None, "--prebuilt", "falkordb", env=env).client() for each in (toolbox, upstream))
    assert without_descriptions(ours.tools()) == without_descriptions(theirs.tools())
    assert ours.rows("get_schema") == theirs.rows("get_schema")
    assert ours.rows("list_graphs") == theirs.rows("list_graphs") == [{"graphs": ["shop"]}]

    answers = []
    for client in ours, theirs:
        falkordb.cli("GRAPH.DELETE", "new")
        for cypher in SMALL_GRAPH, "CREATE INDEX FOR (p:Person) ON (p.name)", "MATCH (d:Dog) SET d.n = 1":
            [answer] = client.rows("execute_cypher", {"cypher": cypher})
            assert answer["stats"].pop("executionTimeMs") > 0
            answers.append(answer)
    assert answers[:3] == answers[3:]
    falkordb.cli("GRAPH.CONSTRAINT", "CREATE", "new", "UNIQUE", "NODE", "Person", "PROPERTIES", 1, "name")
    wait_until(lambda: "OPERATIONAL" in str(falkordb.cypher("CALL db.constraints()", "new")), "the constraint")
    assert ours.rows("get_schema") == theirs.rows("get_schema")

    guarded = toolbox.serve(None, "--prebuilt", "falkordb", env=env | {"FALKORDB_READONLY": "true"}).client()
    assert "read-only" in guarded.tool_error("execute_cypher", {"cypher": SMALL_GRAPH})


def test_dates_and_durations_which_upstream_drops(toolbox, falkordb):
    client = toolbox.serve([falkordb.source(), free_tool(falkordb)]).client()
    texts = {"date": "1969-02-28", "localtime": "23:04:05", "localdatetime": "2024-01-02T03:04:05"}
    for function, text in (texts | {"duration": "P1Y2M3DT4H5M6S"}).items():
        assert client.records("cypher", {"cypher": f"RETURN {function}('{text}') AS v"}) == [{"v": text}]


def test_short_texts_after_a_cut_are_passed_over(toolbox, falkordb):
    client = toolbox.serve([falkordb.source(maxQueryResultRows=1, queryTimeout="5s"), free_tool(falkordb)]).client()
    rows = client.records("cypher", {"cypher": "UNWIND ['a', 'b', '', 'c', 'DE', 'Bob', 'Anna'] AS v RETURN v"})
    assert rows == [{"v": "a"}, {"_truncated": {"rows": 1, "limit": "maxQueryResultRows"}}]


def test_names_are_right_after_a_graph_is_made_again(toolbox, falkordb):
    client = toolbox.serve([falkordb.source(maxConnections=1), free_tool(falkordb)]).client()
    for label, key in ("Dog", "name"), ("Cat", "age"):
        falkordb.cli("GRAPH.DELETE", "shop")
        [row] = client.records("cypher", {"cypher": f"CREATE (n:{label} {{{key}: 1}}) RETURN n"})
        assert row["n"] == {"id": 0, "labels": [label], "properties": {key: 1}}


def test_only_a_tool_that_allows_it_reaches_another_graph(toolbox, falkordb):
    falkordb.cypher("CREATE (:Secret)", "other")
    tools = [free_tool(falkordb), free_tool(falkordb, "any", allowGraphOverride=True)]
    client = toolbox.serve([falkordb.source(), *tools]).client()
    arguments = {"cypher": "MATCH (n) RETURN count(n) AS n", "graph": "other"}
    assert (client.records("any", arguments), client.records("cypher", arguments)) == ([{"n": 1}], [{"n": 0}])


def test_an_argument_that_the_server_cannot_take_is_refused(toolbox, falkordb):
    echo = fixed_tool(falkordb, "echo", "RETURN $m AS m", parameters=params(m="map"))
    client = toolbox.serve([falkordb.source(), echo]).client()
    assert "backtick" in client.tool_error("echo", {"m": {"a`:1} CREATE (n) //": 1}})
    assert "NUL" in client.tool_error("echo", {"m": {"a": "x\0y"}})


def test_the_servers_timeout_ends_abandoned_reads_and_where_it_is_configured_writes(toolbox, tmp_path):
    with FalkorServer(tmp_path / "falkordb", "TIMEOUT_MAX", 2000) as falkordb:
        falkordb.cypher("RETURN 1")
        tools = [free_tool(falkordb), free_tool(falkordb, "long_timeout", source="plain", queryTimeout="1h")]
        client = toolbox.serve([falkordb.source(queryTimeoutMs=200), falkordb.source(name="plain"), *tools]).client()
        assert "Query timed out" in client.tool_error("cypher", {"cypher": f"{ENDLESS} RETURN n"})
        assert outcome(client, "cypher", {"cypher": f"CREATE (d:Dog) WITH d {ENDLESS} RETURN n"}) == "failed"
        assert client.records("long_timeout", {"cypher": "MATCH (n) RETURN count(n) AS n"}) == [{"n": 0}]
        abandoned = client.send(client.call_message("long_timeout", {"cypher": f"{ENDLESS} RETURN n"}))
        wait_until(lambda: falkordb.working_on("endless"), "the work to start")
        abandoned.close()
        wait_until(lambda: not falkordb.working_on("endless"), "the work to end")


def test_a_user_who_may_only_read_over_tls(toolbox, falkordb):
    falkordb.cypher(SMALL_GRAPH)
    falkordb.cli("ACL", "SETUSER", "reader", "on", ">read-only", "~shop", "+graph.ro_query", "+ping")
    make_certificate(toolbox.dir, "proxy")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(toolbox.dir / "proxy.pem", toolbox.dir / "proxy.key")
    with Relay(falkordb.port, tls) as relay:
        source = falkordb.source(port=relay.port, username="reader", password="read-only", tls={"enabled": True})
        config = [source, free_tool(falkordb), tool("schema", "falkordb-schema")]
        client = toolbox.serve(config, env={"SSL_CERT_FILE": "proxy.pem"}).client()
        assert client.records("cypher", {"cypher": "MATCH (d:Dog) RETURN d"})[0]["d"]["labels"] == ["Dog"]
        assert client.rows("schema")[0]["graphInfo"]["nodeCount"] == 3
        assert outcome(client, "cypher", {"cypher": "CREATE (:Dog)"}) == "failed"
