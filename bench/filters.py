#!/usr/bin/env python3
"""What rowFilters cost, among a million rows of which half are the tenant's. Start it through scripts/bench.

usage: filters.py BINARY [ENGINE...]

One caller sends one call after another, so the time includes the database's. The same server has a read-only tool
without filters, and that one gets the tenant's condition written by hand where it changes the result.
"""

import json
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import HOST, HttpClient, Launcher, MariaDbServer, PostgresServer, SqliteDatabase, shop, tool

ROWS, ROUNDS = 1_000_000, 7
NUMBERS = {
    "sqlite": f"(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < {ROWS}) SELECT n FROM s)",
    "postgres": f"generate_series(1, {ROWS}) n",
    "mysql": f"(SELECT seq AS n FROM seq_1_to_{ROWS}) numbers",
}
SCHEMA = """CREATE TABLE orders (id INTEGER PRIMARY KEY, tenant VARCHAR(20), store INT, total INT, note VARCHAR(40));
    INSERT INTO orders SELECT n, CASE WHEN n % 2 = 0 THEN 'acme' ELSE 'globex' END, n % 14, n % 1000, 'a short note'
    FROM {numbers}; {analyze}"""


@dataclass(frozen=True)
class Query:
    name: str
    sql: str  # {own} is the tenant's condition, where it is written by hand
    calls: int


QUERIES = [
    Query("lookup", "SELECT id, total, note FROM orders WHERE id = {key}", 1000),
    Query("lookup, behind a barrier", "SELECT id, upper(note) AS note FROM orders WHERE id = {key}", 1000),
    Query(
        "aggregate", "SELECT store, count(*) AS n, sum(total) AS t FROM orders WHERE {own} total > 9 GROUP BY store", 1
    ),
    Query(
        "aggregate, behind a barrier",
        "SELECT store, count(*) AS n, sum(total) AS t FROM orders WHERE {own} abs(total) > 9 GROUP BY store",
        1,
    ),
]


@contextmanager
def database_of(engine: str, folder: Path) -> Iterator[Any]:
    if engine == "sqlite":
        yield SqliteDatabase(folder / "orders.db")
        return
    with PostgresServer() if engine == "postgres" else MariaDbServer() as server:
        yield server.new_database()


def arguments(query: Query, name: str, number: int) -> tuple[str, dict[str, str], dict[str, str] | None]:
    own = "tenant = 'acme' AND" if name == "plain" else ""
    sql = query.sql.format(key=2 + 2 * (number * 7919 % (ROWS // 2)), own=own)
    return name, {"sql": sql}, shop.SECURE if name == "filtered" else None


def request(client: HttpClient, query: Query, name: str, number: int) -> bytes:
    message = client.call_message(*arguments(query, name, number))
    body = json.dumps(message)
    headers = client.headers_for(message) | {"Host": HOST, "Content-Length": str(len(body))}
    lines = "".join(f"{key}: {value}\r\n" for key, value in headers.items())
    return f"POST /mcp HTTP/1.1\r\n{lines}\r\n{body}".encode()


def seconds_per_call(connection: socket.socket, requests: list[bytes]) -> float:
    """Each reply is small enough to come in one piece."""
    start = time.perf_counter()
    for text in requests:
        connection.sendall(text)
        reply = connection.recv(1 << 16)
        if b'"text"' not in reply or b'"isError":true' in reply:
            raise RuntimeError(reply)
    return (time.perf_counter() - start) / len(requests)


def measure(engine: str, client: HttpClient, query: Query) -> None:
    names = ("filtered", "plain")
    filtered, plain = (sorted(map(json.dumps, client.rows(*arguments(query, name, 1)))) for name in names)
    if not plain or filtered != plain:
        raise RuntimeError(f"{query.name}: the answers differ")
    requests = {name: [request(client, query, name, number) for number in range(query.calls)] for name in names}
    with socket.create_connection((HOST, client.port)) as connection:
        rounds = [[seconds_per_call(connection, requests[name]) for name in names] for _ in range(ROUNDS)]
    ratios = [with_filter / without for with_filter, without in rounds]
    with_filter, without = (statistics.median(times) * 1000 for times in zip(*rounds, strict=True))
    print(
        f"{engine:9}{query.name:29}filtered {with_filter:8.3f} ms   plain {without:8.3f} ms   "
        f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        flush=True,
    )


def run(binary: Path, engine: str, folder: Path) -> None:
    with database_of(engine, folder) as database, Launcher(binary, folder, {}) as launcher:
        analyze = {"sqlite": "ANALYZE", "postgres": "VACUUM ANALYZE", "mysql": "ANALYZE TABLE orders"}[engine]
        database.sql(SCHEMA.format(numbers=NUMBERS[engine], analyze=analyze))
        plain = tool("plain", f"{engine}-execute-sql")
        rules = {"sessionParameters": [shop.TENANT_PARAMETER], "rowFilters": {"orders": "tenant = :tenant_id"}}
        tools = [plain | rules | {"name": "filtered"}, plain]
        client = launcher.serve([database.source(readOnly=True), *tools], "--log-level=error").client()
        for query in QUERIES:
            measure(engine, client, query)


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for engine in sys.argv[2:] or NUMBERS:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "server").mkdir()
            run(Path(sys.argv[1]).resolve(), engine, Path(folder) / "server")


if __name__ == "__main__":
    main()
