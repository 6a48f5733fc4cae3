"""Pages, prepared statements, and what becomes of a write."""

from dataclasses import dataclass

import pytest

from support import HOST, tool, wait_until
from support.ledger import ROWS, Ledger, hold_trial, outcome
from support.relay import Relay
from support.stores import array_of, params
from support.wire import memory_of

pytestmark = pytest.mark.slow


def free_tool(name="cql", **fields):
    return tool(name, "cassandra-cql", statement="{{.cql}}", templateParameters=params(cql="string"), **fields)


def through(cassandra, relay, **fields):
    return cassandra.source(hosts=[f"{HOST}:{relay.port}"], **fields)


def test_all_pages_come_and_a_cap_or_a_hang_up_asks_for_no_more(toolbox, cassandra):
    cassandra.add_numbers(5500)
    some = tool("some", "cassandra-cql", statement="SELECT n FROM numbers WHERE k = 0 AND n IN ?")
    some["parameters"] = params(wanted=array_of("integer"))
    with Relay(cassandra.port) as relay:
        tools = [free_tool(), free_tool("capped", maxQueryResultRows=1500), some]
        client = toolbox.serve([through(cassandra, relay, maxConnections=1), *tools]).client()
        everything = {"cql": "SELECT n FROM numbers"}
        assert client.records("cql", everything) == [{"n": n} for n in range(5500)]
        assert client.records("some", {"wanted": list(range(0, 5500, 2))}) == [{"n": n} for n in range(0, 5500, 2)]

        requests = []
        relay.on_request = lambda data: requests.append(data) or data
        assert len(client.records("capped", everything)) == 1501 and len(requests) == 2
        abandoned = client.send(client.call_message("cql", {"cql": "SELECT spin(n, 2) FROM numbers"}))
        wait_until(lambda: cassandra.working_on("spin("), "the work to start")
        abandoned.close()
        assert client.records("cql", {"cql": "SELECT n FROM numbers LIMIT 1"}) == [{"n": 0}]
        wait_until(lambda: not cassandra.working_on("spin("), "the page to end")
        assert sum(b"spin(" in data for data in requests) == 1


def test_a_prepared_statement_outlives_its_table(toolbox, cassandra):
    add = tool("add", "cassandra-cql", statement="INSERT INTO t (k) VALUES (?)", parameters=params(k="integer"))
    client = toolbox.serve([cassandra.source(maxConnections=1), add]).client()
    for kind in "int", "float":
        cassandra.cql("DROP TABLE IF EXISTS shop.t", f"CREATE TABLE shop.t (k {kind} PRIMARY KEY)")
        assert client.rows("add", {"k": 7}) == [None]
        assert cassandra.rows("k FROM shop.t") == [{"k": 7}]


def test_use_does_not_reach_the_next_call(toolbox, cassandra):
    cassandra.add_numbers(1)
    client = toolbox.serve([cassandra.source(maxConnections=1), free_tool()]).client()
    assert "USE" in client.tool_error("cql", {"cql": "USE system"})
    assert client.records("cql", {"cql": "SELECT n FROM numbers"}) == [{"n": 0}]


def test_validate_checks_statements_without_running_them(toolbox, cassandra):
    cassandra.add_numbers(1)
    statements = {"good": "DELETE FROM numbers WHERE k = 0", "typo": "SELECT m FROM numbers"}
    statements["short"] = "SELECT n FROM numbers WHERE k = ?"
    tools = [tool(name, "cassandra-cql", statement=text) for name, text in statements.items()]
    report = toolbox.run("validate", "--connect", config=[cassandra.source(), *tools]).stderr
    assert "Undefined column name m" in report and "1 placeholders for 0 parameters" in report
    assert '"good"' not in report and cassandra.rows("n FROM shop.numbers")


def test_an_answer_says_what_became_of_a_write(toolbox, cassandra):
    cassandra.cql(
        "CREATE TABLE shop.counts (k int PRIMARY KEY, n counter)",
        "CREATE TABLE shop.texts (k int PRIMARY KEY, v text)",
        f"INSERT INTO shop.texts (k, v) VALUES (0, '{'x' * 3000}')",
    )
    add = "UPDATE counts SET n = n + 1 WHERE k = 0"
    with Relay(cassandra.port) as relay:
        client = toolbox.serve([through(cassandra, relay), free_tool()], "--max-result-bytes=2000").client()

        def run(cql):
            return outcome(client, "cql", {"cql": cql}), cassandra.rows("n FROM shop.counts")[0]["n"]

        assert run(add) == ("done", 1)
        for refused in add.replace("k =", "key ="), "UPDATE", "DROP TABLE counts", "SELECT v FROM texts":
            assert run(refused) == ("failed", 1), refused
        assert run("INSERT INTO texts (k) VALUES (0) IF NOT EXISTS") == ("undelivered", 1)
        with relay.losing_the_reply_to(b"counts"):
            assert run(add) == ("unknown", 2)
        with relay.losing_the_reply_to(b"counts"):
            assert run("SELECT n FROM counts") == ("failed", 2)

        cassandra.cql("ALTER KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 3}")
        assert "Cannot achieve consistency level QUORUM" in client.tool_error("cql", {"cql": add})
        assert run(add) == ("failed", 2)


@dataclass
class CounterLedger(Ledger):
    """Counters, since any other write would look the same if it were sent twice."""

    argument = "cql"
    probe = "SELECT key FROM system.local"

    def tool(self, name, **fields):
        return free_tool(name, **fields)

    def fill(self, slots):
        self.database.cql(
            "CREATE TABLE shop.ledger (slot int, n int, mark counter, PRIMARY KEY (slot, n))",
            *(f"UPDATE shop.ledger SET mark = mark + 0 WHERE {self.rows_of(slot, 0)}" for slot in range(slots)),
        )

    def rows_of(self, slot, seconds):
        return f"slot = {slot} AND n IN ({self.pause(seconds)}, {', '.join(map(str, range(1, ROWS)))})"

    def statement(self, kind, slot, seconds, width):
        change = "UPDATE ledger SET mark = mark + 1" if kind == "update" else "DELETE FROM ledger"
        return f"{change} WHERE {self.rows_of(slot, seconds)}"

    def port(self):
        return self.database.port

    def source_through(self, relay):
        return through(self.database, relay)

    def is_busy(self):
        return self.database.working_on("ledger")

    def totals(self):
        return [row.values() for row in self.database.rows("slot, count(*), sum(mark) FROM shop.ledger GROUP BY slot")]


def test_the_table_the_answers_and_the_audit_log_agree(toolbox, cassandra):
    def pause(seconds):
        return f"shop.spin(0, {int(seconds * 1000)})"

    ledger = CounterLedger(cassandra, "cassandra", pause, ("update", "delete"), returning=(), counts_rows=False)
    hold_trial(toolbox, ledger, seed=1, calls=200)


@pytest.mark.builds("release")
def test_memory_stays_flat_however_large_a_page_is(toolbox, cassandra):
    cassandra.cql(
        "CREATE TABLE shop.texts (k int PRIMARY KEY, v text)",
        *(f"INSERT INTO shop.texts (k, v) VALUES ({k}, '{'x' * 100_000}')" for k in range(400)),
    )
    server = toolbox.serve([cassandra.source(), free_tool(), free_tool("capped", maxResultBytes=10_000)])
    everything = {"cql": "SELECT v FROM texts"}
    assert len(server.client().records("cql", everything)) == 400
    assert server.client().records("capped", everything) == [{"_truncated": {"rows": 0, "limit": "maxResultBytes"}}]
    assert memory_of(server, "VmHWM") < 24 << 20
