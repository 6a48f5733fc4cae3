"""A real Trino. Its catalog `pg` is the tests' PostgreSQL, which can be written to and set up quickly."""

import hashlib
import itertools
import json
import urllib.error
import urllib.request
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.authority import Authority
from support.databases import PASSWORD, USER, Database
from support.programs import conda_bin
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port

PLUGINS = ["tpch", "postgresql", "password-authenticators"]
UNDER_WAY = f"""system.runtime.queries WHERE state NOT IN ('FINISHED', 'FAILED') AND "user" = '{USER}'"""


def _write_properties(path: Path, properties: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))


class TrinoServer(Daemon):
    """Anyone is let in on `port`. On `tls_port` it takes a password."""

    type = "trino"
    start_seconds = 600

    def __init__(self, home: Path, store: Database) -> None:
        self.port, self.tls_port, self.store = free_port(), free_port(), store
        self._numbers = itertools.count(1)
        root = conda_bin("trino-server").parent
        (home / "plugin").mkdir()
        for plugin in PLUGINS:
            (home / "plugin" / plugin).symlink_to(root / "opt/trino-server/plugin" / plugin)
        Authority(home, "authority").issue("server", "server", HOST)
        self.roots = home / "authority.pem"
        (home / "keys.pem").write_text((home / "server.key").read_text() + (home / "server.pem").read_text())
        digest = hashlib.pbkdf2_hmac("sha1", PASSWORD.encode(), b"salt", 1000).hex()
        (home / "passwords").write_text(f"{USER}:1000:{b'salt'.hex()}:{digest}\n")
        self._configure(home / "etc")
        java = [root / "bin/java", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xshare:auto"]
        java += ["-Djdk.attach.allowAttachSelf=true", "-Duser.timezone=UTC", "-Dconfig=etc/config.properties"]
        command = [*java, "-cp", root / "opt/trino-server/lib/*", "io.trino.server.TrinoServer"]
        super().__init__(command, home / "log", self._answers, cwd=home)

    def _configure(self, folder: Path) -> None:
        server = {"node.environment": "test", "node.bind-ip": HOST, "node.internal-address": HOST}
        server |= {"discovery.uri": f"http://{HOST}:{self.port}", "internal-communication.shared-secret": "for tests"}
        http = {"http.port": self.port, "https.enabled": "true", "https.port": self.tls_port, "log.enabled": "false"}
        http |= {"https.keystore.path": "keys.pem", "authentication.type": "PASSWORD"}
        http |= {"authentication.allow-insecure-over-http": "true"}
        _write_properties(folder / "config.properties", server | {f"http-server.{k}": v for k, v in http.items()})
        passwords = {"password-authenticator.name": "file", "file.password-file": "passwords"}
        _write_properties(folder / "password-authenticator.properties", passwords)
        for catalog in "tpch", "lake":
            _write_properties(folder / f"catalog/{catalog}.properties", {"connector.name": "tpch"})
        url = f"jdbc:postgresql://{HOST}:{self.store.server.port}/{self.store.name}"
        login = {"connection-url": url, "connection-user": USER, "connection-password": PASSWORD}
        _write_properties(folder / "catalog/pg.properties", {"connector.name": "postgresql"} | login)

    def rows(self, statement: str) -> list[list[Any]]:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page: dict[str, Any] = {"nextUri": f"http://{HOST}:{self.port}/v1/statement"}
        rows, body = [], statement.encode()
        while "nextUri" in page:
            request = urllib.request.Request(page["nextUri"], body or None, {"X-Trino-User": "observer"})
            with opener.open(request, timeout=WAIT_TIMEOUT) as reply:
                page, body = json.load(reply), b""
            assert "error" not in page, page["error"]["message"]
            rows += page.get("data", [])
        return rows

    def _answers(self) -> bool:
        try:
            return "SERVER STARTED" in self.log and self.rows("SELECT count(*) FROM tpch.tiny.region") == [[5]]
        except (urllib.error.URLError, AssertionError):
            return False

    def running_queries(self) -> int:
        return len(self.rows(f"SELECT 1 FROM {UNDER_WAY}"))

    def end_abandoned_queries(self) -> None:
        """What the server does by itself after five minutes, to a query whose client lost its connection."""
        age = "created < now() - INTERVAL '20' SECOND"
        for [id] in self.rows(f"SELECT query_id FROM {UNDER_WAY} AND {age}"):
            with suppress(AssertionError):  # it has ended meanwhile
                self.rows(f"CALL system.runtime.kill_query('{id}', 'abandoned')")

    def new_database(self) -> "TrinoSchema":
        name = f"test{next(self._numbers)}"
        self.store.sql(f"CREATE SCHEMA {name}")
        return TrinoSchema(self, name)


@dataclass(frozen=True)
class TrinoSchema:
    server: TrinoServer
    name: str

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        place = {"host": HOST, "port": self.server.port, "user": USER, "catalog": "pg", "schema": self.name}
        return {"kind": "source", "name": name, "type": "trino", **place, **fields}

    def sql(self, script: str) -> str:
        """Runs in PostgreSQL, behind Trino's back."""
        return self.server.store.sql(f"SET search_path = {self.name}; {script}")
