"""A real PgBouncer in transaction mode, in front of a PostgreSQL server of the tests."""

import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.databases import PASSWORD, USER, Database, DatabaseServer
from support.programs import debian_bin, find_program, other_release_command
from support.system import HOST, Daemon, free_port, is_listening

ROUTES = ("direct", "pgbouncer", "pgbouncer-latin1", "pgbouncer-tracking")


def _newer_pgbouncer() -> list[Any]:
    """Debian 13's, which tracks prepared statements. It needs that release's C library."""
    root = debian_bin("pgbouncer", "libc6", release="trixie").parent
    return other_release_command(root, "usr/sbin/pgbouncer")


@dataclass(frozen=True)
class PooledDatabase(Database):
    """Sources go through the pooler. `sql` goes straight to the server."""

    pooler: "PgBouncer"

    @property
    def login(self) -> dict[str, Any]:
        return super().login | {"port": self.pooler.port}


class PgBouncer(Daemon):
    """Every role of the server can log in. Server connections are used in turn, so that a client meets them all."""

    def __init__(self, server: DatabaseServer, tracks_statements: bool = False, **settings: Any) -> None:
        self.home, self.port = Path(tempfile.mkdtemp(prefix="toolbox-pgbouncer-")), free_port()
        self.home.chmod(0o755)
        defaults = {
            "listen_addr": HOST,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "scram-sha-256",
            "auth_file": self.home / "users",
            "auth_user": USER,
            "pool_mode": "transaction",
            "default_pool_size": 4,
            "server_round_robin": 1,
        }
        if tracks_statements:
            defaults["max_prepared_statements"] = 200
        lines = ["[databases]", f"* = host={HOST} port={server.port} auth_user={USER}", "[pgbouncer]"]
        lines += [f"{key} = {value}" for key, value in (defaults | settings).items()]
        (self.home / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (self.home / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        # It changes its user itself, since that user may have no way to the program.
        user = ["--user=nobody"] if "user" in server.owner else []
        program = _newer_pgbouncer() if tracks_statements else [find_program("pgbouncer")]
        command = [*program, *user, self.home / "pgbouncer.ini"]
        super().__init__(command, self.home / "log", lambda: is_listening(self.port), signal.SIGKILL, cwd=self.home)

    def front(self, database: Database) -> PooledDatabase:
        return PooledDatabase(database.server, database.name, self)

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.home)


@contextmanager
def reach(server: DatabaseServer, route: str) -> Iterator[Database]:
    """An empty database, by one of ROUTES."""
    database = server.new_database("ENCODING LATIN1 TEMPLATE template0" if route == "pgbouncer-latin1" else "")
    if route == "direct":
        yield database
    else:
        with PgBouncer(server, tracks_statements=route == "pgbouncer-tracking") as pooler:
            yield pooler.front(database)
    if server.running:  # its 300 files are far quicker to remove before they have reached the disk
        with suppress(AssertionError):
            server.sql(f"DROP DATABASE {database.name} WITH (FORCE)")
