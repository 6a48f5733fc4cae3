"""A PostgreSQL server with TLS and a role for each way of signing in, and psql as the judge of connection options."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, Self

from support.authority import Authority
from support.databases import PASSWORD, PostgresServer
from support.process import Launcher, tool
from support.programs import find_program
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port

# Each role's password is PASSWORD. Any other role signs in with SCRAM.
HBA = """
local     all          all        trust
local     replication  all        trust
hostssl   all certified  all cert
hostssl   all only_tls   all scram-sha-256
hostnossl all only_plain all scram-sha-256
host      all certified,only_tls,only_plain all reject
host      all clear      all password
host      all hashed     all md5
host      all trusted    all trust
host      all kerberized all gss include_realm=0
host      all all        all scram-sha-256
"""
ROLES = ["certified", "only_tls", "only_plain", "clear", "trusted", "kerberized", "scrambled"]

WHO_AND_WHERE = """
    SELECT concat_ws(' ', current_user, current_database(), coalesce(host(inet_server_addr()), 'socket'),
      coalesce(version, 'plain'), client_dn, CASE WHEN pg_is_in_recovery() THEN 'standby' END,
      current_setting('app.mark', true), nullif(current_setting('TimeZone'), 'UTC')) AS answer
    FROM pg_stat_ssl WHERE pid = pg_backend_pid()"""


class SecuredPostgres(PostgresServer):
    """`programs` is the folder of another version's. The certificates are in `home`, issued by ca.pem."""

    def __init__(self, programs: Path | None = None) -> None:
        self.programs = programs
        files = ["--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key", "--ssl_ca_file=../ca.pem"]
        super().__init__("--ssl=on", *files, "--krb_server_keyfile=../server.keytab")
        (self.home / "data/pg_hba.conf").write_text(HBA)
        self.authority = Authority(self.home, "ca")
        Authority(self.home, "stranger")
        certificate = self.certify("unused.test", HOST, "db.test", "*.pool.test")
        self.authority.issue("client", "certified")
        self.authority.revoke("nobody")
        self.authority.revoke("server", certificate)
        (self.home / "crls").mkdir()
        shutil.copy(self.home / "server.crl", self.home / "crls")
        subprocess.run([find_program("openssl"), "rehash", self.home / "crls"], check=True)

    def program(self, name: str) -> str:
        return str(self.programs / name) if self.programs else find_program(name)

    def certify(self, common_name: str, *hosts: str) -> Any:
        """Gives the server another certificate, from its next start."""
        certificate = self.authority.issue("server", common_name, *hosts)
        os.chown(self.home / "server.key", self.home.stat().st_uid, -1)
        return certificate

    def __enter__(self) -> Self:
        self.start()
        roles = "".join(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}';" for role in ROLES)
        self.sql(f"{roles} SET password_encryption = md5; CREATE ROLE hashed LOGIN PASSWORD '{PASSWORD}'")
        self.version = int(self.sql("SHOW server_version_num")) // 10000
        return self

    def standby(self) -> tuple[Daemon, int]:
        """A replica that is not started yet, and its port."""
        port = free_port()
        source = [f"-h{self.home}", f"-p{self.port}", "-Utester"]
        self._run([self.program("pg_basebackup"), *source, "-Dreplica", "-R", "--no-sync", "--checkpoint=fast"])
        command = [{"-Ddata": "-Dreplica", f"-p{self.port}": f"-p{port}"}.get(word, word) for word in self.command]
        ready = [self.program("pg_isready"), "-q", f"-h{self.home}", f"-p{port}"]

        def is_ready() -> bool:
            return subprocess.run(ready).returncode == 0

        return Daemon(command, self.home / "replica.log", is_ready, self.stop_signal, **self.owner), port

    def login(self, **options: Any) -> dict[str, Any]:
        usual = {"host": HOST, "port": self.port, "dbname": "postgres", "user": "scrambled", "password": PASSWORD}
        return usual | options

    def psql_answer(self, launcher: Launcher, login: dict[str, Any], env: dict[str, str]) -> str | None:
        """What psql, in the launcher's home folder, finds with these options; None if it does not connect."""
        quoted = {name: str(value).replace("\\", "\\\\").replace("'", "\\'") for name, value in login.items()}
        target = " ".join(f"{name}='{value}'" for name, value in quoted.items() if value)
        command = [self.program("psql"), "-XAtw", target, "-c", WHO_AND_WHERE]
        done = subprocess.run(command, env=launcher.env | env, capture_output=True, text=True, timeout=WAIT_TIMEOUT)
        return done.stdout.strip() if done.returncode == 0 else None


def source_of(login: dict[str, Any]) -> dict[str, Any]:
    """The source that has these options of libpq's."""
    params = {name: str(value) for name, value in login.items()}
    fields = {name: params.pop(name) for name in ("host", "port", "user", "password")}
    fields["database"] = params.pop("dbname")
    return {"kind": "source", "name": "db", "type": "postgres", **fields, "queryParams": params}


def our_answer(launcher: Launcher, login: dict[str, Any], env: dict[str, str]) -> tuple[str | None, str]:
    """The same as psql_answer, and the log."""
    config = [source_of(login), tool("who", "postgres-sql", statement=WHO_AND_WHERE)]
    done = launcher.run("invoke", "who", config=config, env=env)
    answer = done.stdout.partition('"answer": "')[2].partition('"')[0]
    return answer if done.returncode == 0 else None, done.stderr
