"""On PostgreSQL the answer says what happened to the data, directly and behind PgBouncer."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import rows_of, tool
from support.postgres import sleeping_backends
from support.relay import Relay

UNKNOWN = "the outcome is unknown"
SCHEMA = """
    CREATE TABLE t AS SELECT generate_series(1, 40) AS id, 0 AS n, repeat('x', 50000) AS pad;
    CREATE FUNCTION bump() RETURNS SETOF t LANGUAGE sql AS 'UPDATE t SET n = n + 1 RETURNING *';
    CREATE VIEW bumping AS SELECT * FROM bump();
    CREATE PROCEDURE bump_and_tell(INOUT pad text) LANGUAGE plpgsql
      AS 'BEGIN UPDATE t SET n = n + 1; COMMIT; pad := repeat(pad, 2000000); END';
    CREATE PROCEDURE bump_and_fail() LANGUAGE plpgsql AS 'BEGIN UPDATE t SET n = n + 1; COMMIT; RAISE ''no''; END';
"""


class Bench:
    """Runs statements that add one to every row of t, and tells what the answer claimed and what really happened."""

    def __init__(self, toolbox, database, *flags, env=None, **fields):
        self.database, self.audit = database, toolbox.dir / "audit.jsonl"
        config = [database.source(maxConnections=1, **fields), tool("sql", "postgres-execute-sql")]
        self.client = toolbox.serve(config, "--audit-log", self.audit, *flags, env=env).client()

    def run(self, sql):
        before = self.database.sql("SELECT sum(n) FROM t")
        self.result = self.client.call("sql", {"sql": sql})
        self.text = self.result["content"][0]["text"] if self.result["content"] else ""
        self.line = json.loads(self.audit.read_text().splitlines()[-1])
        claim = "ok" if not self.result.get("isError") else "unknown" if UNKNOWN in self.text else "failed"
        assert (self.line["outcome"] == "ok") == (claim == "ok")
        assert self.line.get("outcomeUnknown", False) == (claim == "unknown")
        assert claim == "failed" or "ask for less" not in self.text
        return claim, "changed" if self.database.sql("SELECT sum(n) FROM t") != before else "unchanged"


@pytest.fixture
def database(postgres):
    postgres.sql(SCHEMA)
    return postgres


@pytest.mark.pooled
@pytest.mark.parametrize("obstacle", ["ceiling", "no temporary folder"])
def test_a_write_whose_rows_cannot_be_delivered(toolbox, database, obstacle):
    flags, env = (["--max-result-bytes=1500000"], {}) if obstacle == "ceiling" else ([], {"TMPDIR": "/nonexistent"})
    bench = Bench(toolbox, database, *flags, env=env, queryExecMode="simple_protocol")
    for sql in [
        "UPDATE t SET n = n + 1 RETURNING *",
        "UPDATE t SET n = n + 1 RETURNING *;",
        "WITH u AS (UPDATE t SET n = n + 1 RETURNING *) TABLE u",
        "COPY (UPDATE t SET n = n + 1 RETURNING id) TO STDOUT",
        "SELECT *, generate_series(1, 1e15::int8) FROM bump()",
        "SELECT repeat('x', 2000000)",
    ]:
        assert bench.run(sql) == ("failed", "unchanged"), sql
    for sql in [
        "SELECT * FROM bump()",
        "TABLE bumping",
        "CALL bump_and_tell('x')",
        "UPDATE t SET n = n + 1 RETURNING *; SELECT 1",
    ]:
        assert bench.run(sql) == ("ok", "changed"), sql
        [notice] = rows_of(bench.result)
        assert "is committed" in notice["_truncated"]["notice"]
        assert notice["_truncated"]["limit"] == bench.line["truncatedBy"] == "undelivered"
    assert notice["_truncated"]["rowsAffected"] == bench.line["rowsAffected"] == 40


@pytest.mark.pooled("pgbouncer")
def test_a_failure_after_a_commit_of_its_own_says_that_a_part_may_have_lasted(toolbox, database):
    bench = Bench(toolbox, database, queryExecMode="simple_protocol")
    for sql, expected in {
        "CALL bump_and_fail()": ("unknown", "changed"),
        "DO 'BEGIN UPDATE t SET n = n + 1; COMMIT; RAISE ''no''; END'": ("unknown", "changed"),
        "UPDATE t SET n = n + 1; COMMIT; SELECT 1 / 0": ("unknown", "changed"),
        "BEGIN; UPDATE t SET n = n + 1; COMMIT; BEGIN": ("unknown", "changed"),
        "CALL no_such_procedure()": ("failed", "unchanged"),
        "DO 'BEGIN UPDATE t SET n = n + 1; RAISE ''no''; END'": ("failed", "unchanged"),
        "BEGIN; UPDATE t SET n = n + 1; SELECT 1 / 0; COMMIT": ("failed", "unchanged"),
        "BEGIN; UPDATE t SET n = n + 1": ("failed", "unchanged"),
        "UPDATE t SET n = n + 1 WHERE pg_terminate_backend(pg_backend_pid())": ("failed", "unchanged"),
    }.items():
        assert bench.run(sql) == expected, sql


def test_a_connection_that_is_lost_at_the_commit_leaves_the_outcome_unknown(toolbox, postgres):
    postgres.sql(SCHEMA)
    postgres.sql("""
        CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3600); RETURN NULL; END';
        CREATE CONSTRAINT TRIGGER nap AFTER DELETE ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION nap()""")
    with Relay(postgres.server.port) as relay, ThreadPoolExecutor() as threads:
        bench = Bench(toolbox, postgres, port=relay.port)
        for sql, claim in {
            "DELETE FROM t": "unknown",
            "DELETE FROM t RETURNING id": "unknown",
            "UPDATE t SET n = 1 RETURNING pg_sleep(3600)": "failed",  # no commit was sent yet
        }.items():
            pending = threads.submit(bench.run, sql)
            [pid] = sleeping_backends(postgres, 1)
            with relay.down():
                assert pending.result()[0] == claim, sql
            postgres.sql(f"SELECT pg_terminate_backend({pid})")
            sleeping_backends(postgres, 0)


@pytest.mark.slow
def test_a_prepared_statement_follows_a_wider_column_within_a_minute(toolbox, postgres):
    postgres.sql("CREATE TABLE prices (amount real)")
    amount = [{"name": "amount", "type": "string"}]
    add = tool("add", "postgres-sql", statement="INSERT INTO prices VALUES ($1) RETURNING amount", parameters=amount)
    client = toolbox.serve([postgres.source(maxConnections=1), add]).client()
    client.rows("add", {"amount": "1"})
    postgres.sql("ALTER TABLE prices ALTER amount TYPE numeric")
    for _ in range(60):  # in use all the while
        client.rows("add", {"amount": "1"})
        time.sleep(1)
    assert client.rows("add", {"amount": "1234567.891"}) == [{"amount": 1234567.891}]
