"""ArcadeDB's SQL over HTTP, and where its Bolt differs from Neo4j's."""

import socket
import ssl

import pytest

from support import HOST, tool, wait_until
from support.certificates import make_certificate
from support.cypher import SMALL_GRAPH, free_tool, without_descriptions
from support.ledger import outcome
from support.relay import Relay
from support.stores import HTTP_OK
from support.wire import memory_of

pytestmark = pytest.mark.slow

ENDLESS = "MATCH {type: Item, as: a}, {type: Item, as: endless, where: (n + $matched.a.n < 0)} RETURN count(*)"
COLUMNS = {
    "BOOLEAN": "true",
    "BYTE": "-3",
    "SHORT": "300",
    "INTEGER": "70000",
    "LONG": "4503599627370497",
    "FLOAT": "0.5",
    "DOUBLE": "1.25e30",
    "DECIMAL": "'1.5'",
    "STRING": "'é😀\\n\"],'",
    "BINARY": "[0, 1, 127]",
    "DATE": "'2024-01-02'",
    "DATETIME": "'2024-01-02 03:04:05'",
    "LIST": "[1, [2], 'x']",
    "MAP": "{'result': [1, 2]}",
    "ARRAY_OF_FLOATS": "[0.5, 2.0]",
    "LINK": "#1:0",
}


def sql_tool(name="sql", **fields):
    return tool(name, "arcadedb-execute-sql", **fields)


def add_items(arcadedb, count):
    arcadedb.cypher(f"UNWIND range(1, {count}) AS n CREATE (:Item {{n: n}})")


def types(arcadedb):
    return {each["name"]: len(each["indexes"]) for each in arcadedb.sql("SELECT FROM schema:types")}


def test_upstream_gives_the_same_for_every_type(toolbox, upstream, arcadedb):
    arcadedb.cypher(SMALL_GRAPH)
    arcadedb.sql("CREATE VERTEX TYPE Sample")
    for kind in COLUMNS:
        arcadedb.sql(f"CREATE PROPERTY Sample.a_{kind} {kind}")
    arcadedb.sql("INSERT INTO Sample SET " + ", ".join(f"a_{kind} = {value}" for kind, value in COLUMNS.items()))
    config = [arcadedb.source(), sql_tool(), free_tool(arcadedb)]
    ours, theirs = (each.serve(config).client() for each in (toolbox, upstream))
    for arguments in [
        {"sql": "SELECT FROM Sample"},
        {"sql": "SELECT FROM Person ORDER BY name"},
        {"sql": "SELECT FROM KNOWS"},
        {"sql": "SELECT FROM Person WHERE name = :name", "params": {"name": "' OR true"}},
        {"sql": "SELECT :v AS v", "params": {"v": [1, 2.5, "x", None]}},
        {"sql": "UPDATE Dog SET name = 'Rex'"},
        {"sql": "DELETE FROM Dog", "dry_run": True},
    ]:
        assert ours.rows("sql", arguments) == theirs.rows("sql", arguments), arguments
    assert len(ours.rows("sql", {"sql": "SELECT FROM Sample"})[0]) == len(COLUMNS) + 3
    assert arcadedb.cypher("MATCH (d:Dog) RETURN d.name") == [["Rex"]]
    assert without_descriptions(ours.tools()) == without_descriptions(theirs.tools())

    cypher = {"cypher": "MATCH (s:Sample) WHERE s.a_SHORT = $n RETURN properties(s) AS s", "params": {"n": 300}}
    [[our_row]], [[their_row]] = (each.rows("cypher", cypher) for each in (ours, theirs))
    assert (our_row["s"].pop("a_BINARY"), their_row["s"].pop("a_BINARY")) == ("AAF/", "[0 1 127]")
    assert our_row == their_row


def test_integers_keep_all_their_digits_and_no_row_is_left_out(toolbox, arcadedb):
    add_items(arcadedb, 20_001)  # one more than the server gives unasked
    client = toolbox.serve([arcadedb.source(), sql_tool(), sql_tool("two", maxQueryResultRows=2)]).client()
    assert client.rows("sql", {"sql": "SELECT :n AS n", "params": {"n": 2**63 - 1}}) == [{"n": 2**63 - 1}]
    assert len(client.rows("sql", {"sql": "SELECT n FROM Item"})) == 20_001
    cut = {"_truncated": {"rows": 2, "limit": "maxQueryResultRows"}}
    assert client.rows("two", {"sql": "UPDATE Item SET seen = true RETURN AFTER n"})[2:] == [cut]
    assert client.rows("two", {"sql": "SELECT count(*) AS n FROM Item WHERE seen = true"}) == [{"n": 20_001}]


def test_read_only_sql(toolbox, arcadedb):
    add_items(arcadedb, 2)
    client = toolbox.serve([arcadedb.source(readOnly=True), sql_tool()]).client()
    for sql in "DELETE FROM Item", "PROFILE DELETE FROM Item", "CREATE DOCUMENT TYPE New", "BACKUP DATABASE":
        assert "read-only" in client.tool_error("sql", {"sql": sql}), sql
    for sql in "SELECT FROM (DELETE FROM Item)", "SELECT $a LET $a = (DELETE FROM Item)":
        assert "not idempotent" in client.tool_error("sql", {"sql": sql}), sql
    assert client.rows("sql", {"sql": "/* DELETE */ SELECT count(*) AS n FROM Item"}) == [{"n": 2}]


def test_cypher_that_the_server_would_run_in_spite_of_explain_or_a_rollback(toolbox, arcadedb):
    add_items(arcadedb, 1)
    client = toolbox.serve(
        [arcadedb.source(), free_tool(arcadedb), free_tool(arcadedb, "read", readOnly=True)]
    ).client()
    index = "CREATE INDEX FOR (i:Item) ON (i.n)"
    assert "would run" in client.tool_error("cypher", {"cypher": index, "dry_run": True})
    for cypher in f"EXPLAIN {index}", "CALL merge.node(['New'], {n: 1})", "CREATE (:New)", "INSERT (:New)":
        assert "read-only" in client.tool_error("read", {"cypher": cypher}), cypher
    assert client.records("cypher", {"cypher": "CREATE (:New)", "dry_run": True})
    assert types(arcadedb) == {"Item": 0}
    for cypher in (
        index,
        "SHOW DATABASES",
        "SHOW INDEXES",
        "RETURN 1;",
        "CALL dbms.components()",
        "PROFILE RETURN 1",
        "RETURN 1 // one",
    ):
        client.rows("cypher", {"cypher": cypher})
    assert types(arcadedb) == {"Item": 1}
    half = "UNWIND [1, 0] AS n CALL { WITH n CREATE (:Half {n: 1 / n}) } IN TRANSACTIONS OF 1 ROWS"
    assert outcome(client, "cypher", {"cypher": half}) == "unknown"
    assert arcadedb.cypher("MATCH (h:Half) RETURN count(h)") == [[1]]


def test_an_answer_says_what_became_of_sql(toolbox, arcadedb):
    add_items(arcadedb, 100)
    with Relay(arcadedb.http_port) as relay:
        client = toolbox.serve([arcadedb.source(httpPort=relay.port), sql_tool()], "--max-result-bytes=2000").client()

        def run(sql):
            return outcome(client, "sql", {"sql": sql}), arcadedb.sql("SELECT sum(n) AS n FROM Item")[0]["n"] - 5050

        assert run("UPDATE Item SET n = n + 1 / (n - 50)") == ("failed", 0)
        assert run("UPDATE Nothing SET n = 1") == ("failed", 0)
        assert run("SELECT FROM Item") == ("failed", 0)
        assert run("UPDATE Item SET n = n + 1 RETURN AFTER") == ("undelivered", 100)
        with relay.losing_the_reply_to(b"Item"):
            assert run("UPDATE Item SET n = n + 1") == ("unknown", 200)
            assert run("SELECT count(*) FROM Item") == ("failed", 200)
        with relay.answering(HTTP_OK + b'{"result":[', b'{"n":1},'):
            assert "2000 bytes" in client.tool_error("sql", {"sql": "SELECT 1"})


def test_a_hang_up_ends_sql_also_over_tls(toolbox, arcadedb):
    """The server notices a closed connection only without TLS. To be like that, the relay keeps its own open."""
    add_items(arcadedb, 10_000)
    make_certificate(toolbox.dir, "proxy")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(toolbox.dir / "proxy.pem", toolbox.dir / "proxy.key")
    with Relay(arcadedb.http_port, tls) as http, Relay(arcadedb.port, tls) as bolt:
        source = arcadedb.source(uri=f"bolt+s://{HOST}:{bolt.port}", httpUri=f"https://{HOST}:{http.port}/")
        client = toolbox.serve([source, sql_tool()], env={"SSL_CERT_FILE": "proxy.pem"}).client()
        with socket.create_connection((HOST, arcadedb.http_port)) as kept_open:
            http.on_request = lambda data: kept_open.sendall(data) or b""
            pending = client.send(client.call_message("sql", {"sql": ENDLESS}))
            wait_until(lambda: arcadedb.working_on("endless"), "the work to start")
            pending.close()
            wait_until(lambda: not arcadedb.working_on("endless"), "the work to end")
        http.on_request = bytes
        assert client.rows("sql", {"sql": "SELECT 1 AS n"}) == [{"n": 1}]


def test_a_hang_up_ends_sql_that_the_server_begins_late(toolbox, arcadedb):
    add_items(arcadedb, 10_000)
    held, asked = [], []

    def begin_at_the_second_search(data):
        asked.extend(word for word in (b"SHOW", b"TERMINATE") if word + b" TRANSACTIONS" in data)
        if asked == [b"SHOW"] * 2 and held:
            kept_open.sendall(held.pop())
            wait_until(lambda: arcadedb.working_on("endless"), "the work to start")
        return data

    with (
        Relay(arcadedb.http_port) as http,
        Relay(arcadedb.port) as bolt,
        socket.create_connection((HOST, arcadedb.http_port)) as kept_open,
    ):
        source = arcadedb.source(uri=f"bolt://{HOST}:{bolt.port}", httpUri=f"http://{HOST}:{http.port}/")
        client = toolbox.serve([source, sql_tool()]).client()
        http.on_request, bolt.on_request = lambda data: held.append(data) or b"", begin_at_the_second_search
        pending = client.send(client.call_message("sql", {"sql": ENDLESS}))
        wait_until(lambda: held, "the request")
        pending.close()
        wait_until(lambda: b"TERMINATE" in asked and not arcadedb.working_on("endless"), "the work to end")


@pytest.mark.builds("release")
def test_memory_stays_flat_under_sql(toolbox, arcadedb):
    add_items(arcadedb, 40_000)
    server = toolbox.serve([arcadedb.source(), sql_tool()])
    rows = server.client().rows("sql", {"sql": "SELECT :s AS s FROM Item", "params": {"s": "x" * 1000}})
    assert len(rows) == 40_000 and memory_of(server, "VmHWM") < 32 << 20
