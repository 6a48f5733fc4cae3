#!/usr/bin/env python3
"""Many mixed calls on one server, with its memory at each tenth of the way. Start it through scripts/bench.

    soak.py BIN [CALLS]

The mix has lists, point and range queries, guarded SQL, database errors, refusals, malformed messages and hang-ups, on
SQLite and on PostgreSQL behind PgBouncer in transaction mode, and a reload at each tenth. Every answer is checked. It
also serves to load a sanitizer build.
"""

import json
import os
import random
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from calls import Call
from deployed import FreeSql, guarded_config
from orders import FIRST_KEY, Database, Json, postgres_database, sqlite_database, tools
from processes import run
from support import Launcher, Server, tool
from support.databases import USER
from support.pgbouncer import PgBouncer
from support.wire import Wire, descriptors_of, memory_of, post_bytes, rpc

CLIENTS = 8
STAGES = 10

Case = tuple[bytes, str]  # a request, and text that its answer has to hold


def modern(call: Call, key: int, tool_name: str = "") -> Case:
    headers, body = call.headers(), call.body(key)
    del headers["Content-Type"]
    if tool_name:
        headers["Mcp-Name"], body = tool_name, body.replace(f'"{call.tool}"', json.dumps(tool_name))
    request = post_bytes(body.encode(), *(f"{name}: {value}" for name, value in headers.items()))
    return request, call.fixed_proof or f"item-{key + call.rows - 1}"


def free_sql(sql: str, proof: str) -> Case:
    return post_bytes(rpc("tools/call", name="sql", arguments={"sql": sql})), proof


MIX: list[tuple[int, Callable[[int], Case]]] = [
    (5, lambda key: modern(Call(0), key)),
    (25, lambda key: modern(Call(1), key)),
    (25, lambda key: modern(Call(1), key, "local")),
    (5, lambda key: modern(Call(50), key)),
    (15, lambda key: modern(FreeSql(1, has_tenant=True), key, "guarded")),
    (10, lambda key: free_sql(f"SELECT {key} AS c{key}", f"c{key}")),
    (5, lambda key: free_sql(f"SELECT c{key}", "no such column")),
    (5, lambda key: free_sql(f"DELETE FROM orders WHERE id = {key}", "blocked")),
    (5, lambda key: (post_bytes(b'{"id": %d' % key), "-32700")),
]


def make_calls(server: Server, count: int, seed: int) -> None:
    dice = random.Random(seed)
    weights, makers = zip(*MIX, strict=True)
    with Wire(server) as wire:
        for make in dice.choices(makers, weights, k=count):
            request, proof = make(dice.randrange(FIRST_KEY, 2 * FIRST_KEY))
            wire.socket.sendall(request)
            answer = wire.response().text
            assert proof in answer, answer[:400]
            if dice.random() < 0.002:
                Wire(server, request).close()


@contextmanager
def pooled_postgres(folder: Path) -> Iterator[Database]:
    """PgBouncer looks the roles up as USER. The server trusts them all, so it may too."""
    with postgres_database(folder) as direct:
        run(direct.client, input=f"CREATE ROLE {USER} LOGIN SUPERUSER")
        server: Any = SimpleNamespace(port=direct.source["port"], owner={"user": None} if os.geteuid() == 0 else {})
        with PgBouncer(server, auth_type="trust") as pooler:
            yield replace(direct, source=direct.source | {"port": str(pooler.port)})


def soak(launcher: Launcher, calls: int) -> None:
    with pooled_postgres(launcher.dir) as postgres, sqlite_database(launcher.dir) as sqlite:
        guarded = guarded_config(postgres).read_text().replace('"db"', '"tenants"').replace('"point"', '"guarded"')
        config: list[str | Json] = [
            {"kind": "source", "name": "db", **postgres.source},
            {"kind": "source", "name": "file", **sqlite.source, "readOnly": True},
            guarded,
            tools("sqlite")[0] | {"name": "local", "source": "file"},
            tool("sql", "sqlite-execute-sql", "file"),
            *tools("postgres"),
        ]
        server = launcher.serve(config, "--config", "tools.yaml", "--log-level", "WARN")
        for stage in range(1, STAGES + 1):
            launcher.write([*config, tool(f"stage_{stage}", "wait", None, timeout="1s")], "next.yaml").rename(
                launcher.dir / "tools.yaml"
            )
            with ThreadPoolExecutor(CLIENTS) as clients:
                seeds = range(stage * CLIENTS, (stage + 1) * CLIENTS)
                list(clients.map(partial(make_calls, server, calls // STAGES // CLIENTS), seeds))
            done, megabytes = calls * stage // STAGES, memory_of(server) / (1 << 20)
            print(f"{done:>11,} calls{megabytes:8.1f} MB anonymous RSS{descriptors_of(server):5} files", flush=True)


def main(binary: str, calls: str = "1000000") -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinds, so that the servers are ended
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o755)  # PostgreSQL runs as another user
        (folder := Path(home, "server")).mkdir()
        with Launcher(Path(binary).resolve(), folder, {}) as launcher:
            soak(launcher, int(calls))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
