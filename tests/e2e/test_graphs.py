"""What Neo4j, ArcadeDB and FalkorDB have in common beyond test_contract.py. Each also has a folder of its own."""

from dataclasses import dataclass

import pytest

from support import wait_until
from support.cypher import (
    BOLT_QUERIES,
    MOMENTS,
    PLAIN_QUERIES,
    SMALL_GRAPH,
    fixed_tool,
    free_tool,
    without_descriptions,
)
from support.ledger import ROWS, Ledger, hold_trial, outcome
from support.relay import Relay
from support.stores import array_of, params
from support.wire import memory_of

pytestmark = pytest.mark.slow
on_bolt = pytest.mark.parametrize("graph", ["neo4j", "arcadedb"], indirect=True)


@pytest.fixture(params=["neo4j", "arcadedb", "falkordb"])
def graph(request):
    return request.getfixturevalue(request.param)


def source_through(graph, relay):
    return graph.source(
        **{"port": relay.port} if graph.type == "falkordb" else {"uri": f"bolt://127.0.0.1:{relay.port}"}
    )


def count(graph, pattern="(n)"):
    return graph.cypher(f"MATCH {pattern} RETURN count(n) AS n")[0][0]


def test_upstream_gives_the_same_for_every_type(toolbox, upstream, graph):
    graph.cypher(SMALL_GRAPH)
    ours, theirs = (each.serve([graph.source(), free_tool(graph)]).client() for each in (toolbox, upstream))
    for cypher in PLAIN_QUERIES + (["RETURN vecf32([1.1, 2]) AS v"] if graph.type == "falkordb" else BOLT_QUERIES):
        assert ours.rows("cypher", {"cypher": cypher}) == theirs.rows("cypher", {"cypher": cypher}), cypher
    for cypher in "MATCH (n:Dog) RETURN n.name", "CREATE (:Dog)":
        dry_run = {"cypher": cypher, "dry_run": True}
        assert ours.rows("cypher", dry_run) == theirs.rows("cypher", dry_run), cypher
    assert count(graph) == 3
    assert without_descriptions(ours.tools()) == without_descriptions(theirs.tools())


def test_numbers_that_json_lacks_are_strings(toolbox, graph):
    client = toolbox.serve([graph.source(), free_tool(graph)]).client()
    rows = client.records("cypher", {"cypher": "RETURN 0.0 / 0.0 AS a, 1.0 / 0.0 AS b, -1.0 / 0.0 AS c"})
    assert rows == [{"a": "NaN", "b": "Infinity", "c": "-Infinity"}]


@on_bolt
def test_a_moment_comes_back_as_it_was_written(toolbox, graph):
    read = fixed_tool(graph, "read", "RETURN datetime($v) AS v", parameters=params(v="string"))
    client = toolbox.serve([graph.source(), read]).client()
    for moment in MOMENTS:
        assert client.records("read", {"v": moment}) == [{"v": moment}]
    without_zones = toolbox.serve([graph.source(), read], env={"TZDIR": "/nonexistent"}).client()
    assert without_zones.records("read", {"v": MOMENTS[2]}) == [{"v": "2024-10-27T00:30:00Z[Europe/Paris]"}]


def test_arguments_keep_their_types_and_values(toolbox, graph):
    declared = params(n="integer", x="float", b="boolean", l=array_of("string"), m="map", o={"required": False})
    statement = "RETURN $n AS n, $x AS x, $b AS b, $l AS l, $m AS m, $o AS o, 1 / $x AS half, $m.whole / 2 AS rounded"
    client = toolbox.serve([graph.source(), fixed_tool(graph, "echo", statement, parameters=declared)]).client()
    given = {"n": -(2**63), "x": 2.0, "b": True, "l": ["", '"\\', "x" * 70_000]}
    given["m"] = {"whole": 3, "é 'key\"": [None, 1e-7, 2**63 - 1, {"a": False}]}
    assert client.records("echo", given) == [given | {"o": None, "half": 0.5, "rounded": 1}]
    assert "64 bits" in client.tool_error("echo", given | {"m": {"whole": 2**64}})
    assert client.records("echo", given)


WRITES = [
    "CREATE (:Dog)",
    "MATCH (n) SET n.age = 9",
    "MATCH (n) DETACH DELETE n",
    "MATCH (n:Dog) REMOVE n:Dog",
    "MERGE (:Cat)",
    "MATCH (n) FOREACH (x IN [1] | SET n.age = x)",
    "MATCH (n) CALL { CREATE (:Dog) } RETURN 1",
    "RETURN 1 AS a UNION CREATE (:Dog) RETURN 1 AS a",
    "MATCH (a)--(b) /* a read */ sEt a.age = 9 // really",
    "MATCH (n) WHERE n.name <> '//' SET n.age = 9",
    "CREATE INDEX FOR (n:Dog) ON (n.name)",
]
READS = [
    "MATCH (a)--(b) WHERE a.set IS NULL AND b.name <> 'CREATE (n)' RETURN count(*) AS `delete` // DELETE a",
    "MATCH (n:Person) WITH n.age AS age ORDER BY age RETURN {create: collect(age)} AS m",
    "MATCH (p:Person) CALL { WITH p MATCH (p)--(q) RETURN count(q) AS near } RETURN p.name, near",
    "CALL db.labels()",
]


@pytest.mark.parametrize("place", ["source", "tool"])
def test_read_only_refuses_writes_and_no_reads(toolbox, graph, place):
    graph.cypher(SMALL_GRAPH)
    everything = "MATCH (n) RETURN labels(n) AS l, n.age AS age ORDER BY age"
    before = graph.cypher(everything)
    guard = {each: {"readOnly": True} if each == place else {} for each in ("source", "tool")}
    tools = [free_tool(graph, **guard["tool"]), fixed_tool(graph, "fixed", WRITES[0], **guard["tool"])]
    client = toolbox.serve([graph.source(maxConnections=1, **guard["source"]), *tools]).client()
    for cypher in WRITES:
        assert "read-only" in client.tool_error("cypher", {"cypher": cypher}), cypher
    assert "read" in client.tool_error("fixed")
    for cypher in READS:
        assert client.records("cypher", {"cypher": cypher}), cypher
    assert graph.cypher(everything) == before
    assert client.tools()["cypher"]["annotations"]["readOnlyHint"]


def test_a_write_runs_to_its_end_although_its_rows_are_cut(toolbox, graph):
    tools = [free_tool(graph, maxQueryResultRows=2), free_tool(graph, "table", resultFormat="table")]
    client = toolbox.serve([graph.source(maxConnections=1), *tools]).client()
    write = {"cypher": "UNWIND range(1, 2500) AS n CREATE (d:Dog {n: n}) RETURN d.n AS n"}
    assert client.records("cypher", write)[2:] == [{"_truncated": {"rows": 2, "limit": "maxQueryResultRows"}}]
    assert count(graph) == 2500
    [table] = client.rows("table", {"cypher": "MATCH (d:Dog) RETURN d.n AS n ORDER BY n"})
    assert table == {"columns": ["n"], "rows": [[n] for n in range(1, 2501)], "truncated": False}


def test_an_answer_says_what_became_of_a_write(toolbox, graph):
    in_transaction = graph.type != "falkordb"
    with Relay(graph.port) as relay:
        client = toolbox.serve([source_through(graph, relay), free_tool(graph)], "--max-result-bytes=2000").client()

        def run(cypher):
            return outcome(client, "cypher", {"cypher": cypher}), count(graph)

        assert run("CREATE (:Dog)") == ("done", 1)
        assert run("UNWIND [1, 0] AS n CREATE (:Dog {n: 1 / n})") == ("failed", 1)
        with relay.losing_the_reply_to(b"\xb0\x12" if in_transaction else b"GRAPH.QUERY"):  # Bolt's COMMIT
            assert run("CREATE (:Dog)") == ("unknown", 2)
        with relay.losing_the_reply_to(b"\xb0\x12" if in_transaction else b"count"):
            assert run("MATCH (n) RETURN count(n)") == ("failed", 2)
        too_large = run("CREATE (:Dog) RETURN range(1, 1000) AS l")
        assert too_large == (("failed", 2) if in_transaction else ("undelivered", 3))
        if in_transaction:
            with relay.losing_the_reply_to(b"CREATE"):
                assert run("CREATE (:Dog)") == ("failed", 2)


@dataclass
class GraphLedger(Ledger):
    argument = "cypher"
    probe = "RETURN 1"

    def tool(self, name, **fields):
        return free_tool(self.database, name, **fields)

    def fill(self, slots):
        self.database.cypher(f"UNWIND range(0, {slots * ROWS - 1}) AS n CREATE (:Ledger {{slot: n / {ROWS}, mark: 0}})")

    def statement(self, kind, slot, seconds, width):
        change = {"insert": "CREATE (:Ledger {slot: e.slot, mark: 1})", "update": "SET e.mark = e.mark + 1"}
        cypher = f"MATCH (e:Ledger) WHERE e.slot = {slot} WITH collect(e) AS found WHERE {self.pause(seconds)}"
        cypher += f" UNWIND found AS e {change.get(kind, 'DELETE e')}"
        return f"{cypher} RETURN range(1, {width // 6}) AS padding" if width else cypher

    def port(self):
        return self.database.port

    def source_through(self, relay):
        return source_through(self.database, relay)

    def is_busy(self):
        return self.database.working_on("Ledger")

    def totals(self):
        rows = self.database.cypher("MATCH (e:Ledger) RETURN e.slot AS slot, count(e) AS n, sum(e.mark) AS marks")
        return [[int(float(cell)) for cell in row] for row in rows]


def test_the_graph_the_answers_and_the_audit_log_agree(toolbox, graph):
    def pause(seconds):
        return f"size([n IN range(0, {int(seconds * 2e6)}) WHERE n < 0]) = 0"

    hold_trial(toolbox, GraphLedger(graph, graph.type, pause, counts_rows=False), seed=1, calls=100)


@pytest.mark.builds("release")
def test_memory_stays_flat(toolbox, graph):
    tools = [free_tool(graph), free_tool(graph, "capped", maxResultBytes=10_000)]
    server = toolbox.serve([graph.source(), *tools])
    client = server.client()
    kilobyte = "reduce(s = '', i IN range(1, 100) | s + '0123456789')"
    many = {"cypher": f"WITH {kilobyte} AS s UNWIND range(1, 50000) AS n RETURN s"}
    assert len(client.records("cypher", many)) == 50_000
    assert client.records("capped", many)[-1] == {"_truncated": {"rows": 9, "limit": "maxResultBytes"}}
    one = {"cypher": f"WITH {kilobyte} AS s RETURN [n IN range(1, 30000) | s] AS l"}
    assert client.records("capped", one) == [{"_truncated": {"rows": 0, "limit": "maxResultBytes"}}]
    assert memory_of(server, "VmHWM") < 24 << 20
    wait_until(lambda: not graph.working_on("0123456789"), "the work to end")
