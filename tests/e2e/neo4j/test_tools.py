"""Neo4j's schema tool, prebuilt set, and what readOnly has to refuse beyond writes to the graph."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support import tool
from support.cypher import SMALL_GRAPH, fixed_tool, free_tool, without_descriptions
from support.databases import PASSWORD, USER
from support.stores import params

pytestmark = pytest.mark.slow


def test_the_prebuilt_set_is_upstreams(toolbox, upstream, neo4j):
    env = {"NEO4J_URI": neo4j.source()["uri"], "NEO4J_DATABASE": "neo4j", "NEO4J_USERNAME": USER}
    env["NEO4J_PASSWORD"] = PASSWORD
    for statement in (
        "RETURN 'an empty graph'",
        SMALL_GRAPH,
        "CREATE CONSTRAINT one_name FOR (p:Person) REQUIRE p.name IS UNIQUE",
    ):
        neo4j.cypher(statement)
        neo4j.cypher("CALL db.awaitIndexes()")
        ours, theirs = (each.serve(None, "--prebuilt", "neo4j", env=env).client() for each in (toolbox, upstream))
        assert ours.rows("get_schema") == theirs.rows("get_schema"), statement
    assert without_descriptions(ours.tools()) == without_descriptions(theirs.tools())

    guarded = toolbox.serve(None, "--prebuilt", "neo4j", env=env | {"NEO4J_READONLY": "true"}).client()
    assert "read-only" in guarded.tool_error("execute_cypher", {"cypher": SMALL_GRAPH})


def test_the_schema_counts_each_element_once_and_takes_any_name(toolbox, neo4j):
    odd = ["two words", "a`b", "a\\u0060) DETACH DELETE x //"]
    neo4j.cypher("CREATE (a:A:B)-[:`NEXT TO`]->(b), (a)-[:`NEXT TO`]->(b), (b)-[:`NEXT TO`]->(a)")
    for label in odd:
        neo4j.cypher("CREATE (:`{}` {{n: 1}})".format(label.replace("`", "``").replace("\\", "\\u005C")))
    [schema] = toolbox.serve([neo4j.source(), tool("schema", "neo4j-schema")]).client().rows("schema")
    assert schema["statistics"]["nodesByLabel"] == dict.fromkeys(["A", "B", *odd], 1)
    assert (schema["statistics"]["totalNodes"], schema["statistics"]["totalRelationships"]) == (5, 3)
    assert schema["relationships"] == [{"type": "NEXT TO", "count": 3, "startNode": "A", "properties": []}]


@pytest.mark.builds("asan", "tsan")
def test_the_schema_is_cached_unless_that_is_turned_off(toolbox, neo4j):
    tools = [tool("cached", "neo4j-schema"), tool("fresh", "neo4j-schema", cacheExpireMinutes=0)]
    client = toolbox.serve([neo4j.source("neo4j"), *tools]).client()

    def nodes(name):
        return client.rows(name)[0]["statistics"]["totalNodes"]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(nodes, ["cached", "fresh"] * 4)) == [0] * 8
    neo4j.cypher(SMALL_GRAPH)
    assert (nodes("cached"), nodes("fresh")) == (0, 3)


def test_read_only_refuses_what_a_read_transaction_would_allow(toolbox, neo4j):
    (neo4j.home / "rows.csv").write_text("a\n")
    client = toolbox.serve([neo4j.source(), free_tool(neo4j, readOnly=True), free_tool(neo4j, "free")]).client()
    harmless_here = [
        "LOAD CSV FROM 'file:///rows.csv' AS line RETURN line",
        "RETURN COUNT { LOAD CSV FROM 'file:///rows.csv' AS line RETURN line } AS n",
        "TERMINATE TRANSACTIONS 'neo4j-transaction-999999'",
        "SHOW TRANSACTIONS YIELD transactionId AS id WHERE id = '' TERMINATE TRANSACTIONS id YIELD message RETURN id",
        "SHOW TRANSACTIONS YIELD parameters",
        "CALL dbms.killConnection('none')",
        "CALL dbms.components() YIELD name CALL `dbms`.killConnection(name) YIELD message RETURN message",
        "CALL db.resampleOutdatedIndexes()",
    ]
    for cypher in harmless_here:
        client.rows("free", {"cypher": cypher})
        assert "read-only" in client.tool_error("cypher", {"cypher": cypher}), cypher
    for cypher in [
        "CREATE USER intruder SET PASSWORD 'long enough'",
        f"ALTER CURRENT USER SET PASSWORD FROM '{PASSWORD}' TO 'long enough'",
        "CALL db.createLabel('New')",
        "PROFILE CREATE (:Dog)",
    ]:
        assert "read-only" in client.tool_error("cypher", {"cypher": cypher}), cypher
    for cypher in "SHOW INDEXES", "SHOW DATABASES", "CALL dbms.components()", "PROFILE WITH 1 AS set RETURN set":
        assert client.records("cypher", {"cypher": cypher}), cypher


def test_writes_that_deadlock_each_happen_once(toolbox, neo4j):
    neo4j.cypher("CREATE (:Side {name: 'a', n: 0}), (:Side {name: 'b', n: 0})")
    pause = "WITH a WHERE size([i IN range(1, 100000) WHERE i < a.n - 99]) = 0"
    statement = f"MATCH (a {{name: $first}}) SET a.n = a.n + 1 {pause} MATCH (b:Side) WHERE b <> a SET b.n = b.n + 1"
    add = fixed_tool(neo4j, "add", statement, parameters=params(first="string"))
    client = toolbox.serve([neo4j.source(), add]).client()
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda first: client.rows("add", {"first": first}), "ab" * 6))
    assert neo4j.cypher("MATCH (s:Side) RETURN s.n") == [[12], [12]]
