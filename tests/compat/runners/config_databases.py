"""The database of each case of `config-check`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from runners.config_cases import Suite
from support import Database, MariaDbServer, PostgresServer, SqliteDatabase
from support.databases import DatabaseServer
from support.mysql import MySqlServer

AnyDatabase = Database | SqliteDatabase


def new_server(engine: str, mysqld: Path | None) -> DatabaseServer:
    if engine == "postgres":
        return PostgresServer()
    if mysqld:
        return MySqlServer("--sql-mode=STRICT_TRANS_TABLES", program=mysqld)  # takes zero dates, as MariaDB does
    return MariaDbServer()


@contextmanager
def databases(suite: Suite, mysqld: Path | None) -> Iterator[Callable[[Path], AnyDatabase]]:
    """Yields a function from a case's folder to its filled database. Only on SQLite is that a new one each time."""

    def new_file(folder: Path) -> SqliteDatabase:
        database = SqliteDatabase(folder / "test.db")
        database.sql(suite.setup)
        return database

    if suite.engine == "sqlite":
        yield new_file
        return
    with new_server(suite.engine, mysqld) as server:
        server.sql("CREATE DATABASE test")
        shared = Database(server, "test")
        shared.sql(suite.setup)
        yield lambda _: shared
