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

from support import tool, wait_until
from support.relay import Relay

ROWS = 4  # in a slot
SHORT_TIMEOUT_SECONDS = 0.02
UNKNOWN = "the outcome is unknown"
WRITES = {
    "insert": "INSERT INTO ledger SELECT slot, 1 FROM ledger WHERE {}",
    "update": "UPDATE ledger SET mark = mark + 1 WHERE {}",
    "delete": "DELETE FROM ledger WHERE {}",
}
UNCHANGED = (ROWS, 0)  # a slot's rows, and the sum of their marks
CHANGED = {"insert": (2 * ROWS, ROWS), "update": (ROWS, ROWS), "delete": (0, 0)}


@dataclass
class Ledger:
    """A table of slots on one engine. A subclass has the statements of a language other than SQL."""

    database: Any
    type: str
    pause: Callable[[float], str]  # a true condition that takes about so many seconds
    writes: tuple[str, ...] = tuple(WRITES)
    returning: tuple[str, ...] = tuple(WRITES)  # the writes that can return rows
    padding: str = "repeat('x', {})"
    table_options: str = ""
    busy: str | None = None  # lists the connections that are in a statement or a transaction
    kill: str | None = None  # ends one of them
    counts_rows: bool = True  # it can enforce maxRowsAffected

    argument = "sql"
    probe = "SELECT 1"

    def tool(self, name, **fields):
        return tool(name, f"{self.type}-execute-sql", **fields)

    def fill(self, slots):
        integer = "Int32" if self.type == "clickhouse" else "int"
        self.database.sql(f"CREATE TABLE ledger (slot {integer}, mark {integer}) {self.table_options}")
        self.database.sql("INSERT INTO ledger VALUES " + ", ".join(f"({n // ROWS}, 0)" for n in range(slots * ROWS)))
        if not self.table_options:
            self.database.sql("CREATE INDEX slots ON ledger (slot)")

    def statement(self, kind, slot, seconds, width):
        """It has to hold "slot = N". With a `width`, each row that it returns has about so many bytes."""
        sql = WRITES[kind].format(f"slot = {slot} AND {self.pause(seconds)}")
        return f"{sql} RETURNING slot, {self.padding.format(width)} AS padding" if width else sql

    def port(self):
        return self.database.source().get("port")

    def source_through(self, relay):
        return self.database.source(**({"port": relay.port} if relay else {}))

    def is_busy(self):
        return self.busy and self.database.sql(self.busy)

    def totals(self):
        """The slot, its rows and the sum of their marks, for each that has rows."""
        rows = self.database.sql("SELECT slot, count(*), sum(mark) FROM ledger GROUP BY slot").splitlines()
        return [map(int, row.split()) for row in rows]


class Trial:
    """Three servers on one database, each with its own reason why a large result cannot be delivered."""

    def __init__(self, toolbox, engine, relay):
        self.engine, self.relay, self.folder = engine, relay, toolbox.dir
        self.restarting = threading.Lock()
        tools = {
            "long_timeout": {},
            "short_timeout": {"queryTimeout": f"{SHORT_TIMEOUT_SECONDS}s"},
            "capped": {"maxResultBytes": 1000},
        }
        if engine.counts_rows:
            tools["counted"] = {"maxRowsAffected": ROWS}
        self.tools = list(tools)
        config = [engine.source_through(relay)]
        config += [engine.tool(name, **fields) for name, fields in tools.items()]
        obstacles = [(["--max-result-bytes=100000"], {}), ([], {"TMPDIR": "/nonexistent"}), ([], {})]
        self.servers = [
            toolbox.serve(config, "--log-level=error", f"--audit-log=audit{n}.jsonl", *flags, env=env)
            for n, (flags, env) in enumerate(obstacles)
        ]
        resource.prlimit(self.servers[-1].pid, resource.RLIMIT_FSIZE, (1_000_000,) * 2)  # as a full disk

    def statement(self, generator, slot, kind):
        pause = generator.choice([0, generator.uniform(0.5, 1.2) * SHORT_TIMEOUT_SECONDS])
        width = generator.choice([None, 10, 400_000])
        return self.engine.statement(kind, slot, pause, width if kind in self.engine.returning else None)

    def disturb(self, generator):
        time.sleep(generator.uniform(0, SHORT_TIMEOUT_SECONDS))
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
        name = generator.choice([*self.tools, "short_timeout"])
        pending = client.send(client.call_message(name, {self.engine.argument: self.statement(generator, slot, kind)}))
        luck = generator.random()
        if luck < 0.1:
            time.sleep(generator.uniform(0, SHORT_TIMEOUT_SECONDS))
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
        result = client.call("long_timeout", {self.engine.argument: self.engine.probe})
        if result.get("isError"):
            print(result["content"])
        return not result.get("isError")

    def finish(self):
        """Waits until nothing can change any more. Gives each slot's state, and its line in the audit logs."""
        for server in self.servers:
            server.stop()
        wait_until(lambda: not self.engine.is_busy(), "the database to be idle")
        states = {slot: (count, marks) for slot, count, marks in self.engine.totals()}
        lines = [json.loads(line) for path in self.folder.glob("audit*") for line in path.read_text().splitlines()]
        slots = (re.search(r"slot = (\d+)", line.get("sql", "")) for line in lines)
        return states, {int(slot[1]): line for slot, line in zip(slots, lines, strict=True) if slot}


def outcome(client, name, arguments=None):
    """Calls a tool, and gives what its answer says of the write."""
    result = client.call(name, arguments)
    text = "".join(item["text"] for item in result["content"])
    if result.get("isError"):
        return "unknown" if UNKNOWN in text else "failed"
    return "undelivered" if '"undelivered"' in text else "done"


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


def hold_trial(toolbox, engine, seed, calls):
    engine.fill(calls)
    with ExitStack() as stack:
        port = engine.port()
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
