#!/usr/bin/env python3
"""The schema tools on 5,000 tables of ten columns, each with two keys. Start it through scripts/bench.

usage: schema.py BINARY [ENGINE...]

The server runs as --database sets it up. A time is that of a whole call, so it includes the database's.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from filters import database_of
from support import Launcher
from support.rentals import url_of

TABLES, AT_ONCE, ROUNDS, BYTE_LIMIT = 5000, 250, 7, 50_000
COLUMNS = ", ".join(f"column_{n} varchar(20)" for n in range(8))

# A name, the tool, its arguments, and a text that the right answer has.
CALLS: list[tuple[str, str, dict[str, Any], str]] = [
    ("all", "describe_schema", {}, "5000 tables are too many"),
    ("100 by prefix", "describe_schema", {"tables": ["table_42*"]}, "table_4299"),
    ("one mistyped", "describe_schema", {"tables": ["tabel_4299"]}, "did you mean table_4299"),
    ("search of every column", "search_schema", {"pattern": "last_one"}, "table_4999"),
]


def definition(n: int) -> str:
    key = f"FOREIGN KEY (parent) REFERENCES table_{n - n % 10:04} (id)"
    return f"CREATE TABLE table_{n:04} (id int PRIMARY KEY, parent int, {COLUMNS}, {key});"


def run(binary: Path, engine: str, folder: Path) -> None:
    with database_of(engine, folder) as database, Launcher(binary, folder, {}) as launcher:
        for start in range(0, TABLES, AT_ONCE):
            database.sql("".join(map(definition, range(start, start + AT_ONCE))))
        database.sql("ALTER TABLE table_4999 ADD last_one int" + ("; ANALYZE" if engine == "postgres" else ""))
        client = launcher.serve(None, "--database", url_of(database), "--log-level=error").client()
        for name, tool, arguments, expected in CALLS:
            times = []
            for _ in range(ROUNDS):
                started = time.perf_counter()
                text = client.call(tool, arguments)["content"][0]["text"]
                times.append((time.perf_counter() - started) * 1000)
                assert expected in text and len(text.encode()) <= BYTE_LIMIT, text[:300]
            print(
                f"{engine:9}{name:24}median {statistics.median(times):5.0f} ms, slowest {max(times):5.0f} ms, "
                f"{len(text.encode())} bytes",
                flush=True,
            )


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for engine in sys.argv[2:] or ["sqlite", "postgres", "mysql"]:
        with tempfile.TemporaryDirectory() as folder:
            (Path(folder) / "server").mkdir()
            run(Path(sys.argv[1]).resolve(), engine, Path(folder) / "server")


if __name__ == "__main__":
    main()
