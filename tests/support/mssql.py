"""A stand-in for SQL Server. It answers from `script`, and otherwise has SQLite run the statement, which takes a good
part of T-SQL as it is. It shows what goes over the wire, and nothing of what SQL Server would make of it."""

import re
import socket
import sqlite3
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from socketserver import BaseRequestHandler, ThreadingTCPServer
from typing import Any, Self

from support import tds
from support.authority import Authority
from support.databases import PASSWORD, USER, SqliteDatabase
from support.system import HOST, WAIT_TIMEOUT

DATABASE = "shop"
TO_SQLITE = {
    r"(?:\"|\[|\b)shop *[\"\]]?\.": "",
    r"(?:\"|\[|\b)dbo[\"\]]?\.": "main.",
    r"WITH \(NOLOCK\)|IF @@TRANCOUNT > 0 ": "",
    r"@@TRANCOUNT": "trancount()",
    r"SELECT TOP \(0\) (CAST\(NULL AS nvarchar\(1\)\))": r"SELECT \1 LIMIT 0",
}
CATALOGUE = """
    schemas: SELECT 1 AS schema_id, 'dbo' AS name
    objects: SELECT rowid AS object_id, 1 AS schema_id, name, iif(type = 'view', 'V', 'U') AS type, 0 AS is_ms_shipped
        FROM main.sqlite_schema WHERE type IN ('table', 'view')
    all_objects: SELECT * FROM sys.objects
    columns: SELECT object_id, cid + 1 AS column_id, c.name, lower(c.type) AS system_type_id, 0 AS is_hidden,
        lower(c.type) AS user_type_id, 4 AS max_length, 0 AS precision, 0 AS scale, NOT "notnull" AS is_nullable, pk,
        0 AS default_object_id FROM sys.objects o, pragma_table_info(o.name, 'main') c
    all_columns: SELECT * FROM sys.columns
    types: SELECT DISTINCT user_type_id, user_type_id AS name FROM sys.columns
    indexes: SELECT object_id, 1 AS index_id, 'pk' AS name, 1 AS is_primary_key, 1 AS is_unique FROM sys.objects
    index_columns: SELECT object_id, 1 AS index_id, column_id, pk AS key_ordinal FROM sys.columns
    foreign_key_columns: SELECT o.object_id * 100 + id AS constraint_object_id, seq AS constraint_column_id,
        o.object_id AS parent_object_id, own.column_id AS parent_column_id, far.object_id AS referenced_object_id,
        far.column_id AS referenced_column_id FROM sys.objects o, pragma_foreign_key_list(o.name, 'main') k
        JOIN sys.columns own ON own.object_id = o.object_id AND own.name = k."from"
        JOIN sys.objects t ON t.name = k."table"
        JOIN sys.columns far ON far.object_id = t.object_id AND far.name = k."to"
    foreign_keys: SELECT DISTINCT constraint_object_id AS object_id, parent_object_id, constraint_object_id AS name
        FROM sys.foreign_key_columns
    partitions: SELECT 0 AS object_id, 0 AS index_id, 0 AS rows
    default_constraints: SELECT -1 AS object_id, '' AS definition
    extended_properties: SELECT 0 AS class, '' AS name, 0 AS major_id, 0 AS minor_id, '' AS value
"""


class SqlServer(ThreadingTCPServer):
    """It is also its one database, as the fixtures of other engines give that."""

    type = "mssql"
    daemon_threads = True

    def __init__(self, folder: Path) -> None:
        super().__init__((HOST, 0), _Session)
        self.port, self.server = self.server_address[1], self
        self.store = SqliteDatabase(folder / "shop.db")
        self.sql = self.store.sql
        self.sql("PRAGMA journal_mode = WAL")
        self.authority = Authority(folder, "authority")
        self.authority.issue("server", "server", HOST)
        self.roots = str(folder / "authority.pem")
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.maximum_version = ssl.TLSVersion.TLSv1_2  # a later one cannot shake hands inside packets
        self.tls.load_cert_chain(folder / "server.pem", folder / "server.key")
        self.encryption = tds.LOGIN_ONLY  # what it asks for; UNENCRYPTED if it has no certificate
        self.redirect: int | None = None
        self.script: dict[str, bytes] = {}  # the tokens that answer a text
        self.logins: list[dict[str, Any]] = []
        self.requests: list[tds.Request] = []
        self.busy: set[_Session] = set()
        self.attentions = 0
        self.login = {"host": HOST, "port": self.port, "database": DATABASE, "user": USER, "password": PASSWORD}
        self.env = {f"MSSQL_{key.upper()}": str(value) for key, value in self.login.items()}

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        return {"kind": "source", "name": name, "type": self.type, **self.login, **fields}

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


def _for_sqlite(text: str) -> str:
    pieces = re.split(r"N?('(?:[^']|'')*')", text)
    for pattern, replacement in TO_SQLITE.items():
        pieces[::2] = [re.sub(pattern, replacement, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _statements(text: str) -> Iterator[str]:
    statement = ""
    for piece in f"{text}\n".split(";"):
        statement += f"{piece};"
        if sqlite3.complete_statement(statement):
            yield statement.strip()
            statement = ""
    yield statement


class _Session(BaseRequestHandler):
    server: SqlServer

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.wire = tds.Wire(self.request)
        self.problem: str | None = None
        with suppress(OSError), closing(self.open_store()) as self.store:
            while self.log_in():
                self.serve()

    def log_in(self) -> bool:
        server, wire = self.server, self.wire
        is_strict = self.request.recv(1, socket.MSG_PEEK) == b"\x16"
        if is_strict:
            wire.start_tls(server.tls, is_wrapped=False)
        wish = tds.encryption_in(wire.receive()[2])
        answer = server.encryption if server.encryption != tds.LOGIN_ONLY else wish
        wire.send(tds.prelogin_answer(tds.UNENCRYPTED if is_strict else answer))
        if not is_strict and {wish, answer} in ({tds.UNENCRYPTED, tds.ENCRYPTED}, {tds.UNENCRYPTED, tds.REQUIRED}):
            return False
        if not is_strict and answer != tds.UNENCRYPTED:
            wire.start_tls(server.tls, is_wrapped=True)
        login = tds.read_login(wire.receive()[2])
        wire.tls = wire.tls if is_strict or answer != tds.LOGIN_ONLY else None
        server.logins.append(login | {"tls": "strict" if is_strict else bool(wire.tls)})
        if (login["user"], login["password"]) != (USER, server.login["password"]):
            wire.send(tds.error(18456, f"Login failed for user '{login['user']}'.", 14) + tds.done(tds.FAILED))
            return False
        wire.send(tds.redirect(HOST, server.redirect) if server.redirect else tds.welcome(DATABASE))
        return not server.redirect

    def open_store(self) -> sqlite3.Connection:
        store = sqlite3.connect(self.server.store.path, isolation_level=None, timeout=WAIT_TIMEOUT)
        store.executescript("PRAGMA synchronous = OFF; ATTACH ':memory:' AS sys")
        self.object_ids: dict[str, int] = {}
        functions = {
            "db_name": lambda *_: DATABASE,
            "db_id": lambda _: 1,
            "schema_name": lambda: "dbo",
            "schema_id": lambda _: 1,
            "type_name": lambda name: name,
            "object_id": lambda path: self.object_ids.get(re.sub(r'^("shop *"\.)?("dbo"\.)?|"', "", path.lower())),
            "concat": lambda *parts: "".join(str(part) for part in parts if part is not None),
            "trancount": lambda: int(store.in_transaction),
            "sleep": lambda seconds: int(self.wire.has_input(seconds) and self.fail("interrupted")),
            "to_int": lambda text: int(text) if text is None or text.isdigit() else self.fail(text),
        }
        for name, function in functions.items():
            store.create_function(name, -1, function)
        store.set_progress_handler(self.wire.has_input, 20000)
        return store

    def fail(self, value: str) -> int:
        self.problem = f"Conversion failed when converting the nvarchar value '{value}' to data type int."
        raise ValueError

    def serve(self) -> None:
        kind, status, message = self.wire.receive()
        while True:
            if kind == tds.ATTENTION:
                self.server.attentions += 1
                self.wire.send(tds.done(tds.INTERRUPTED))
            else:
                self.answer(tds.read_request(kind, message), bool(status & tds.RESET_CONNECTION))
            kind, status, message = self.wire.receive()

    def answer(self, request: tds.Request, resets: bool) -> None:
        self.server.requests.append(request)
        self.server.busy.add(self)
        try:
            if resets or request.procedure == "sp_reset_connection":
                self.store.close()
                self.store = self.open_store()
            held = b""
            for tokens in self.tokens_for(request):
                held += tokens
                if len(held) > 65536:
                    held = self.wire.send(held, is_last=False)
            self.wire.send(held)
        finally:
            self.server.busy.remove(self)

    def tokens_for(self, request: tds.Request) -> Iterator[bytes]:
        if scripted := self.server.script.get(request.text):
            yield scripted
            return
        inner, last = (tds.DONE_IN_PROCEDURE, tds.DONE_PROCEDURE) if request.procedure else (tds.DONE, tds.DONE)
        defaults = re.findall(r"@(\w+) [\w()]+(?: = (NULL|N''))?", request.declarations)
        values = {name: "" if default == "N''" else None for name, default in defaults}
        values |= {name[1:]: value for name, value in request.arguments.items()}
        run = self.describe if request.procedure == "sp_describe_first_result_set" else self.run
        self.problem = None
        try:
            for statement in _statements(_for_sqlite(request.text)):
                if statement.strip(";") and not statement.upper().startswith("SET "):
                    yield from run(statement, values, inner)
            yield tds.done(kind=last)
        except sqlite3.Error as problem:
            if not self.wire.has_input():
                is_of_text = re.search("no such|syntax", str(problem))
                yield tds.error(208 if is_of_text else 245, self.problem or str(problem))
            yield tds.done(tds.FAILED, kind=last)

    def read_catalogue(self) -> None:
        _, *parts = re.split(r"^    (\w+): ", CATALOGUE, flags=re.M)
        for name, query in zip(parts[::2], parts[1::2], strict=True):
            self.store.execute(f"DROP TABLE IF EXISTS sys.{name}")
            self.store.execute(f"CREATE TABLE sys.{name} AS {query}")
        self.object_ids.clear()
        self.object_ids |= self.store.execute("SELECT lower(name), object_id FROM sys.objects").fetchall()

    def run(self, statement: str, values: dict[str, Any], ending: int) -> Iterator[bytes]:
        if "sys." in statement:
            self.read_catalogue()
        if statement.startswith("WAITFOR"):
            statement = "SELECT sleep(600)"
        cursor = self.store.execute(statement, values)
        if cursor.description:
            rows = cursor.fetchmany(1000)
            types = [tds.type_for([row[n] for row in rows]) for n in range(len(cursor.description))]
            yield tds.head(zip((column[0] for column in cursor.description), types, strict=True))
            while rows:
                yield b"".join(tds.row(map(tds.cell, types, row)) for row in rows)
                rows = cursor.fetchmany(1000)
        yield tds.done(tds.MORE, cursor.rowcount if cursor.rowcount >= 0 else None, ending)

    def describe(self, statement: str, values: dict[str, Any], ending: int) -> Iterator[bytes]:
        is_read = re.match("SELECT|WITH", statement, re.I)
        probe = f"SELECT * FROM ({statement.rstrip(';')}\n) LIMIT 0" if is_read else f"EXPLAIN {statement}"
        names = [column[0] for column in self.store.execute(probe, values).description if is_read]
        heads = ["is_hidden", "column_ordinal", "name", "is_nullable", "system_type_id", "system_type_name"]
        text = tds.type_for([""])
        yield tds.head((name, text) for name in heads)
        for number, name in enumerate(names, 1):
            yield tds.row(tds.cell(text, value) for value in [0, number, name, 1, 231, "nvarchar(max)"])
        yield tds.done(tds.MORE, kind=ending)
