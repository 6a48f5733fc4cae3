"""A stand-in for Spanner's sessions and transactions, as the `answer` of a Hosted. An engine runs the statements."""

import csv
import io
import itertools
import json
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from support.hosted import Asked, failure
from support.standin import Reply

DATABASE = "projects/acme/instances/main/databases/shop"


def source(**fields: Any) -> dict[str, Any]:
    place = {"project": "acme", "instance": "main", "database": "shop"}
    return {"kind": "source", "name": "db", "type": "spanner", **place, **fields}


@dataclass
class Rows:
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    changed: int | None = None
    commit: Callable[[], object] = lambda: None


class Refused(Exception):
    def __init__(self, message: str, code: str = "INVALID_ARGUMENT") -> None:
        super().__init__(message)
        self.code = code


def metadata(columns: list[str], **more: Any) -> dict[str, Any]:
    return {"rowType": {"fields": [{"name": name, "type": {"code": "STRING"}} for name in columns]}, **more}


class Spanner:
    """`faults` holds, for a method, the replies that its next requests get in place of the right ones."""

    def __init__(self, engine: Callable[[dict[str, Any]], Rows]) -> None:
        self.engine, self.numbers = engine, itertools.count(1)
        self.sessions: set[str] = set()
        self.open: dict[str, Rows] = {}  # by session, each of which has one transaction at a time
        self.committed: list[Rows] = []
        self.faults: dict[str, list[Any]] = {}

    def __call__(self, asked: Asked) -> Any:
        if self.faults.get(asked.key):
            return self.faults[asked.key].pop(0)
        request = asked.content
        if asked.key == "CreateSession":
            self.sessions.add(name := f"{request['database']}/sessions/s{next(self.numbers)}")
            return {"name": name}
        session = request.get("session") or request["name"]
        if session not in self.sessions:
            return failure(404, f"Session not found: {session}")
        if asked.key == "ExecuteStreamingSql":
            return self._execute(session, request)
        ended = self.open.pop(session, None)
        if asked.key == "DeleteSession":
            self.sessions.remove(session)
        if asked.key != "Commit":
            return {}
        ended.commit()
        self.committed.append(ended)
        return {"commitTimestamp": "2026-01-01T00:00:00Z"}

    def _execute(self, session: str, request: dict[str, Any]) -> list[Any] | Reply:
        try:
            result = self.engine(request)
        except Refused as error:
            return failure(400, str(error), error.code)
        begins, plans = "begin" in request["transaction"], request.get("queryMode") == "PLAN"
        if result.changed is not None and not begins:
            return failure(400, "DML statements can only be performed in a read-write transaction.")
        if begins:
            self.open[session] = result
        head = metadata(result.columns, **({"transaction": {"id": "dHg="}} if begins else {}))
        if plans:
            return [{"metadata": head, "stats": {"queryPlan": {"planNodes": [{"displayName": "Scan"}]}}}]
        stats = {} if result.changed is None else {"stats": {"rowCountExact": str(result.changed)}}
        return [{"metadata": head}, {"values": [cell for row in result.rows for cell in row], **stats}]


class PostgresEngine:
    """Spanner's PostgreSQL dialect is a subset of PostgreSQL's. A write is undone, and runs again to commit."""

    CATALOGUE = """
        CREATE VIEW information_schema.indexes AS
        SELECT schemaname AS table_schema, tablename AS table_name, indexname AS index_name, 'INDEX' AS index_type,
               CASE WHEN indexdef LIKE '%UNIQUE%' THEN 'YES' ELSE 'NO' END AS is_unique, 'NO' AS is_null_filtered,
               '' AS parent_table_name FROM pg_indexes WHERE indexname NOT LIKE '%pkey';
        CREATE VIEW information_schema.index_columns AS
        SELECT i.*, a.attname AS column_name, a.attnum AS ordinal_position, 'ASC' AS column_ordering
        FROM information_schema.indexes i JOIN pg_attribute a ON a.attrelid = to_regclass(i.index_name::text);
    """

    def __init__(self, database: Any) -> None:
        self.database = database
        database.sql(self.CATALOGUE)

    @staticmethod
    def _literal(value: Any) -> str:
        if isinstance(value, list):
            value = "{" + json.dumps(value)[1:-1] + "}"
        return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

    def __call__(self, request: dict[str, Any]) -> Rows:
        sql = re.sub(r"\bc\.spanner_type\b", "c.data_type AS spanner_type", request["sql"])
        sql = re.sub(r", spanner_type,", ", data_type AS spanner_type,", sql).replace("spanner_type AS", "data_type AS")
        sql = re.sub(r"\$(\d+)", lambda found: self._literal(request["params"][f"p{found[1]}"]), sql)
        server = self.database.server
        script = ["BEGIN", sql, r"\echo :ROW_COUNT", "ROLLBACK"]
        command = [*server.client_command(self.database.name), "--csv", "-Ptuples_only=off", "-Pnull=␀"]
        done = subprocess.run(
            [*command, *(f"-c{line}" for line in script)], capture_output=True, text=True, **server.owner
        )
        if done.returncode:
            assert done.stderr.startswith("ERROR:"), f"psql itself failed with {done.returncode}: {done.stderr}"
            message = done.stderr.splitlines()[0].removeprefix("ERROR:  ")
            raise Refused(
                message, "OUT_OF_RANGE" if re.search("division|invalid input", message) else "INVALID_ARGUMENT"
            )
        *lines, count = csv.reader(io.StringIO(done.stdout))
        special = {"␀": None, "t": True, "f": False}
        rows = (
            Rows(lines[0], [[special.get(cell, cell) for cell in line or [""]] for line in lines[1:]])
            if lines
            else Rows()
        )
        if re.search(r"^\s*(?:INSERT|UPDATE|DELETE)\b", sql, re.IGNORECASE):
            rows.changed, rows.commit = int(count[0]), lambda: self.database.sql(sql)
        return rows
