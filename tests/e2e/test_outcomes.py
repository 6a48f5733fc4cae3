"""Random writes meet kills, timeouts, size limits and a failing disk. The table, the answers and the audit log agree.

Each call has a slot of the table to itself, so whatever happened to a slot was done by that call.
"""

import json
import random
import re
import resource
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import pytest

from support import tool, wait_until
from support.pgbouncer import ROUTES, reach
from support.relay import Relay

ROWS = 4  # in a slot
HASTY_SECONDS = 0.02
UNKNOWN = "the outcome is unknown"
WRITES = {
    "insert": "INSERT INTO ledger SELECT slot, 1 FROM ledger WHERE {}",
    "update": "UPDATE ledger SET mark = mark + 1 WHERE {}",
    "delete": "DELETE FROM ledger WHERE {}",
}
UNCHANGED = (ROWS, 0)  # a slot's rows, and the sum of their marks
CHANGED = {"insert": (2 * ROWS, ROWS), "update": (ROWS, ROWS), "delete": (0, 0)}


@dataclass
class Engine:
    database: Any
    type: str
    pause: Callable[[float], str]  # a true condition that takes about so many seconds
    writes: tuple[str, ...] = tuple(WRITES)
    returning: tuple[str, ...] = tuple(WRITES)  # the writes that can return rows
    padding: str = "repeat('x', {})"
    table_options: str = ""
    busy: str | None = None  # lists the connections that are in a statement or a transaction
    kill: str | None = None  # ends one of them


def sqlite_engine(database):
    def pause(seconds):
        count = f"SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {int(seconds * 3e6)}"
        return f"(WITH RECURSIVE n(i) AS ({count}) SELECT count(*) FROM n) > 0"

    return Engine(database, "sqlite", pause, padding="hex(zeroblob({} / 2))")


def mysql_engine(database):
    return Engine(
        database,
        "mysql",
        lambda seconds: f"SLEEP({seconds / ROWS:.4f}) >= 0",
        returning=("insert", "delete") if "MariaDB" in database.sql("SELECT version()") else (),
        busy="SELECT id FROM information_schema.processlist"
        " WHERE db = database() AND id <> connection_id() AND command <> 'Sleep'",
        kill="KILL {}",
    )


def postgres_engine(database):
    return Engine(
        database,
        "postgres",
        lambda seconds: f"(SELECT pg_sleep({seconds:.4f})) IS NOT NULL",
        busy="SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        " AND state <> 'idle' AND backend_type = 'client backend'",
        kill="SELECT pg_terminate_backend({})",
    )


def clickhouse_engine(database):
    return Engine(
        database,
        "clickhouse",
        lambda seconds: f"sleep({seconds:.4f}) = 0",
        writes=("insert",),
        returning=(),
        table_options="ENGINE = MergeTree ORDER BY slot",
        busy="SELECT 1 FROM system.processes WHERE query LIKE 'INSERT%'",
    )


ENGINES = {"sqlite": sqlite_engine, "mariadb": mysql_engine, "clickhouse": clickhouse_engine}
SLOW = {"clickhouse", "pgbouncer-latin1", "pgbouncer-tracking"}


@pytest.fixture(params=[pytest.param(n, marks=pytest.mark.slow if n in SLOW else ()) for n in (*ENGINES, *ROUTES)])
def engine(request):
    if request.param in ENGINES:
        yield ENGINES[request.param](request.getfixturevalue(request.param))
    else:
        with reach(request.getfixturevalue("postgres_server"), request.param) as database:
            yield postgres_engine(database)


class Trial:
    """Three servers on one database, each with its own reason why a large result cannot be delivered."""

    def __init__(self, toolbox, engine, relay):
        self.engine, self.relay, self.folder = engine, relay, toolbox.dir
        self.restarting = threading.Lock()
        tools = {"patient": {}, "hasty": {"queryTimeout": f"{HASTY_SECONDS}s"}, "capped": {"maxResultBytes": 1000}}
        if engine.type != "clickhouse":
            tools["counted"] = {"maxRowsAffected": ROWS}
        self.tools = list(tools)
        config = [engine.database.source(**({"port": relay.port} if relay else {}))]
        config += [tool(name, f"{engine.type}-execute-sql", **fields) for name, fields in tools.items()]
        obstacles = [(["--max-result-bytes=100000"], {}), ([], {"TMPDIR": "/nonexistent"}), ([], {})]
        self.servers = [
            toolbox.serve(config, "--log-level=error", f"--audit-log=audit{n}.jsonl", *flags, env=env)
            for n, (flags, env) in enumerate(obstacles)
        ]
        resource.prlimit(self.servers[-1].pid, resource.RLIMIT_FSIZE, (1_000_000,) * 2)  # as a full disk

    def statement(self, generator, slot, kind):
        pause = generator.choice([0, generator.uniform(0.5, 1.2) * HASTY_SECONDS])
        sql = WRITES[kind].format(f"slot = {slot} AND {self.engine.pause(pause)}")
        width = generator.choice([None, 10, 400_000])
        if width and kind in self.engine.returning:
            sql += f" RETURNING slot, {self.engine.padding.format(width)} AS padding"
        return sql

    def disturb(self, generator):
        time.sleep(generator.uniform(0, HASTY_SECONDS))
        if self.engine.kill and generator.random() < 0.5:
            for connection in self.engine.database.sql(self.engine.busy).split():
                with suppress(AssertionError):  # it has ended meanwhile
                    self.engine.database.sql(self.engine.kill.format(connection))
        elif self.relay:
            with self.relay.down():
                pass

    def write(self, seed, slot):
        """The kind of write, and its result; None if the caller hung up."""
        generator = random.Random(f"{seed}/{slot}")
        kind = generator.choice(self.engine.writes)
        client = generator.choice(self.servers).client()
        name = generator.choice([*self.tools, "hasty"])
        pending = client.send(client.call_message(name, {"sql": self.statement(generator, slot, kind)}))
        luck = generator.random()
        if luck < 0.1:
            time.sleep(generator.uniform(0, HASTY_SECONDS))
            pending.close()
            return kind, None
        if luck < 0.2:
            self.disturb(generator)
        result = client.finish(pending).json["result"]
        if "unable to connect" in json.dumps(result):  # the source pauses, and would refuse the next writes unseen
            wait_until(lambda: self.has_recovered(client), "the source to recover")
        return kind, result

    def has_recovered(self, client):
        """PgBouncer 1.18 can crash when a cancel races with a hang-up. To the trial that is one more fault."""
        pooler = getattr(self.engine.database, "pooler", None)
        with self.restarting:
            if pooler and not pooler.running:
                print(pooler.log[-500:])
                pooler.start()
        result = client.call("patient", {"sql": "SELECT 1"})
        if result.get("isError"):
            print(result["content"])
        return not result.get("isError")

    def finish(self):
        """Waits until nothing can change any more. Gives each slot's state, and its line in the audit logs."""
        for server in self.servers:
            server.stop()
        database = self.engine.database
        wait_until(lambda: not self.engine.busy or not database.sql(self.engine.busy), "the database to be idle")
        rows = database.sql("SELECT slot, count(*), sum(mark) FROM ledger GROUP BY slot").splitlines()
        states = {slot: (count, marks) for slot, count, marks in (map(int, row.split()) for row in rows)}
        lines = [json.loads(line) for path in self.folder.glob("audit*") for line in path.read_text().splitlines()]
        slots = (re.search(r"slot = (\d+)", line.get("sql", "")) for line in lines)
        return states, {int(slot[1]): line for slot, line in zip(slots, lines, strict=True) if slot}


def claim_of_line(line):
    """A call that never reached the database has no statement in the log."""
    if not line:
        return "failed"
    return "ok" if line["outcome"] == "ok" else "unknown" if line.get("outcomeUnknown") else "failed"


def claim_of_answer(result):
    if not result.get("isError"):
        return "ok"
    text = result["content"][0]["text"]
    assert UNKNOWN not in text or not re.search("ask for less|try again", text), text
    return "unknown" if UNKNOWN in text else "failed"


@pytest.mark.parametrize(("seed", "calls"), [(1, 60), pytest.param(2, 1000, marks=pytest.mark.slow)])
def test_the_table_the_answers_and_the_audit_log_agree(toolbox, engine, seed, calls):
    integer = "Int32" if engine.type == "clickhouse" else "int"
    engine.database.sql(f"CREATE TABLE ledger (slot {integer}, mark {integer}) {engine.table_options}")
    engine.database.sql("INSERT INTO ledger VALUES " + ", ".join(f"({n // ROWS}, 0)" for n in range(calls * ROWS)))
    if not engine.table_options:
        engine.database.sql("CREATE INDEX slots ON ledger (slot)")
    with ExitStack() as stack:
        port = engine.database.source().get("port")
        trial = Trial(toolbox, engine, stack.enter_context(Relay(port)) if port else None)
        with ThreadPoolExecutor(3) as threads:
            writes = list(threads.map(lambda slot: trial.write(seed, slot), range(calls)))
        states, lines = trial.finish()

    claims = Counter()
    for slot, (kind, result) in enumerate(writes):
        line, state = lines.get(slot), states.get(slot, (0, 0))
        claim = claim_of_line(line)
        story = f"slot {slot} is {state} after {line} and {str(result)[:500]}"
        assert result is None or claim_of_answer(result) == claim, story
        possible = {"ok": [CHANGED[kind]], "failed": [UNCHANGED], "unknown": [CHANGED[kind], UNCHANGED]}
        assert state in possible[claim], story
        assert claim != "ok" or line.get("rowsAffected", ROWS) == ROWS, story
        claims[claim] += 1
    print(dict(claims))
    assert claims["ok"] and claims["ok"] < calls, "the trial needs both writes that succeed and writes that do not"
