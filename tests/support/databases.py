"""Throw-away databases. The tests reach them through each engine's own client."""

import itertools
import os
import pwd
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.programs import find_program
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port
from support.toolchains import output_of

USER, PASSWORD = "tester", "test-password"


def _output(command: list[str], **popen: Any) -> str:
    return output_of(*command, **popen).removesuffix("\n")


class SqliteDatabase:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.env = {"SQLITE_DATABASE": str(path)}

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        return {"kind": "source", "name": name, "type": "sqlite", "database": str(self.path), **fields}

    def sql(self, script: str) -> str:
        """Runs statements. The last one's rows come back as lines, with tabs between the cells."""
        rows, statement = [], ""
        with closing(sqlite3.connect(self.path, isolation_level=None, timeout=WAIT_TIMEOUT)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            for piece in script.strip().rstrip(";").split(";"):
                statement += f"{piece};"
                if sqlite3.complete_statement(statement):
                    rows, statement = connection.execute(statement).fetchall(), ""
        assert not statement, f"incomplete statement: {statement}"
        return "\n".join("\t".join("" if cell is None else str(cell) for cell in row) for row in rows)


class DatabaseServer(Daemon):
    """Listens on a loopback port, with the superuser USER. `settings` go on the server's command line."""

    type: str

    def __init__(self, *settings: str) -> None:
        self.home = Path(tempfile.mkdtemp(prefix=f"toolbox-{self.type}-"))
        self.port = free_port()
        self._numbers = itertools.count(1)
        self.owner: dict[str, Any] = {"cwd": self.home, "env": {"PATH": os.environ["PATH"], "HOME": str(self.home)}}
        if os.geteuid() == 0:  # the servers refuse to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.home, nobody.pw_uid, nobody.pw_gid)
            self.owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        command, stop_signal = self._install()
        super().__init__([*command, *settings], self.home / "log", self._answers, stop_signal, **self.owner)

    def _install(self) -> tuple[list[str], signal.Signals]:
        raise NotImplementedError

    def client_command(self, database: str | None = None) -> list[str]:
        """The engine's own client, as the superuser, reading statements from stdin."""
        raise NotImplementedError

    def _run(self, command: list[str], text: str = "") -> str:
        """Runs one of the engine's programs as the owner of its files."""
        return _output(command, input=text, **self.owner)

    def _answers(self) -> bool:
        try:
            return self.sql("SELECT 1") == "1"
        except AssertionError:
            return False

    def sql(self, script: str, database: str | None = None) -> str:
        """Runs statements. Rows come back as lines, with tabs between the cells."""
        # Not as the owner: to change user, Python has to fork the whole test process, which costs more than the client.
        return _output(self.client_command(database), input=script, cwd=self.home, env=self.owner["env"])

    def new_database(self, options: str = "") -> "Database":
        self.start()
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return Database(self, name)

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.home)


class PostgresServer(DatabaseServer):
    type = "postgres"

    def program(self, name: str) -> str:
        return find_program(name)

    def _install(self) -> tuple[list[str], signal.Signals]:
        (self.home / "password").write_text(PASSWORD)
        login = ["--auth-local=trust", "--auth-host=scram-sha-256", f"--username={USER}", "--pwfile=password"]
        self._run([self.program("initdb"), "-Ddata", "--no-sync", "--encoding=UTF8", "--locale=C", *login])
        listen = [f"-k{self.home}", f"-h{HOST}", f"-p{self.port}"]
        settings = ["--fsync=off", "--timezone=UTC", "--shared_preload_libraries=pg_stat_statements"]
        return [self.program("postgres"), "-Ddata", *listen, *settings], signal.SIGINT

    def client_command(self, database: str | None = None) -> list[str]:
        target = f"host={self.home} port={self.port} user={USER} dbname={database or 'postgres'} client_encoding=UTF8"
        return [self.program("psql"), "-XqAt", "-F\t", "-vON_ERROR_STOP=1", target]


class MariaDbServer(DatabaseServer):
    type = "mysql"

    def _install(self) -> tuple[list[str], signal.Signals]:
        common = ["--no-defaults", f"--datadir={self.home}/data", f"--tmpdir={self.home}", "--skip-name-resolve"]
        common += ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0"]
        install = ["--skip-test-db", "--auth-root-authentication-method=normal"]
        self._run([find_program("mariadb-install-db"), *common, *install])
        grant = f"GRANT ALL ON *.* TO {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        (self.home / "init.sql").write_text(grant)
        listen = [f"--bind-address={HOST}", f"--port={self.port}", f"--socket={self.home}/socket"]
        settings = [f"--init-file={self.home}/init.sql", "--character-set-server=utf8mb4", "--performance-schema"]
        return [find_program("mariadbd"), *common, *listen, *settings], signal.SIGTERM

    def client_command(self, database: str | None = None) -> list[str]:
        flags = ["--no-defaults", f"--socket={self.home}/socket", "--default-character-set=utf8mb4", "-uroot", "-NBrn"]
        return [find_program("mariadb"), *flags, "--skip-ssl", *filter(None, [database])]


@dataclass(frozen=True)
class Database:
    """One test's database on a shared server. Roles and global settings are the server's, and outlive it."""

    server: DatabaseServer
    name: str

    @property
    def login(self) -> dict[str, Any]:
        return {"host": HOST, "port": self.server.port, "database": self.name, "user": USER, "password": PASSWORD}

    @property
    def env(self) -> dict[str, str]:
        """The variables that the engine's prebuilt set reads."""
        return {f"{self.server.type}_{key}".upper(): str(value) for key, value in self.login.items()}

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        return {"kind": "source", "name": name, "type": self.server.type, **self.login, **fields}

    def sql(self, script: str) -> str:
        return self.server.sql(script, self.name)
