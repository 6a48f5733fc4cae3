"""Throw-away Neo4j, ArcadeDB and FalkorDB servers. Tests reach the first two over HTTP, and not by Bolt."""

import base64
import json
import platform
import signal
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any, Self

from support.certificates import make_certificate
from support.databases import PASSWORD, USER
from support.java import JavaServer
from support.programs import debian_bin, maven_jars, other_release_command, pip_bin, wheel_files
from support.stores import RedisServer
from support.system import HOST, WAIT_TIMEOUT, free_port, is_listening


def _post(port: int, path: str, login: str, body: dict[str, Any]) -> Any:
    headers = {
        "Authorization": f"Basic {base64.b64encode(login.encode()).decode()}",
        "Content-Type": "application/json",
    }
    request = urllib.request.Request(f"http://{HOST}:{port}{path}", json.dumps(body).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=WAIT_TIMEOUT) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as error:
        raise AssertionError(error.read().decode()) from None


def _count_others(rows: list[list[Any]], part: str) -> int:
    return sum(part in (text or "") and not text.startswith("SHOW") for [text] in rows)


class Neo4jServer(JavaServer):
    """Its Bolt port takes TLS too, with the certificate at `certificate`."""

    type = "neo4j"

    def __init__(self, home: Path) -> None:
        self.port, self.http_port, self.home = free_port(), free_port(), home
        self.certificate = home / "bolt.pem"
        make_certificate(home, "bolt")
        settings = {
            "server.default_listen_address": HOST,
            "server.default_advertised_address": HOST,
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f":{self.port}",
            "server.bolt.advertised_address": f":{self.port}",
            "server.bolt.tls_level": "OPTIONAL",
            "server.http.enabled": "true",
            "server.http.listen_address": f":{self.http_port}",
            "server.memory.pagecache.size": "32m",
            "db.tx_log.preallocate": "false",
            "dbms.security.auth_max_failed_attempts": "0",
            "dbms.ssl.policy.bolt.enabled": "true",
            "dbms.ssl.policy.bolt.base_directory": home,
            "dbms.ssl.policy.bolt.private_key": "bolt.key",
            "dbms.ssl.policy.bolt.public_certificate": "bolt.pem",
            "server.directories.import": home,
            "dbms.usage_report.enabled": "false",
            "client.allow_telemetry": "false",
            "server.bolt.telemetry.enabled": "false",
        }
        (home / "neo4j.conf").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        main = ["org.neo4j.server.CommunityEntryPoint", f"--home-dir={home}", f"--config-dir={home}"]
        super().__init__(home, maven_jars("org.neo4j:neo4j:5.26.30"), main, self._is_ready)

    def _is_ready(self) -> bool:
        log = self.home / "logs/neo4j.log"
        return log.exists() and "Started." in log.read_text()

    def set_up(self) -> None:
        self.cypher(f"ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO '{PASSWORD}'", "system", "neo4j:neo4j")
        self.cypher(f"CREATE USER {USER} SET PASSWORD '{PASSWORD}' CHANGE NOT REQUIRED", "system")

    def cypher(self, statement: str, database: str = "neo4j", login: str = f"neo4j:{PASSWORD}") -> list[list[Any]]:
        reply = _post(self.http_port, f"/db/{database}/tx/commit", login, {"statements": [{"statement": statement}]})
        assert not reply["errors"], reply["errors"]
        return [each["row"] for each in reply["results"][0]["data"]]

    def clear(self) -> Self:
        for [name] in self.cypher("SHOW CONSTRAINTS YIELD name"):
            self.cypher(f"DROP CONSTRAINT `{name}`")
        for [name] in self.cypher("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            self.cypher(f"DROP INDEX `{name}`")
        self.cypher("MATCH (n) DETACH DELETE n")
        return self

    def working_on(self, part: str) -> int:
        """How many statements that hold `part` are under way."""
        return _count_others(self.cypher("SHOW TRANSACTIONS YIELD currentQuery"), part)

    def source(self, scheme: str = "bolt", **fields: Any) -> dict[str, Any]:
        login = {"uri": f"{scheme}://{HOST}:{self.port}", "user": USER, "password": PASSWORD, "database": "neo4j"}
        return {"kind": "source", "name": "db", "type": "neo4j", **login, **fields}


class ArcadeServer(JavaServer):
    """Its makers' PyPI package has the jars, and the newer Java that they need."""

    type = "arcadedb"

    def __init__(self, home: Path) -> None:
        self.port, self.http_port = free_port(), free_port()
        [package] = pip_bin("arcadedb-embedded==26.10.2.post1").parent.glob("lib/*/site-packages/arcadedb_embedded")
        settings = {
            "server.rootPath": home,
            "server.rootPassword": PASSWORD,
            "server.httpIncomingHost": HOST,
            "server.httpIncomingPort": self.http_port,
            "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
            "server.defaultDatabases": f"shop[{USER}:{PASSWORD}:admin]",
            "serverMetrics": "false",
            "bolt.host": HOST,
            "bolt.port": self.port,
        }
        arguments = [*(f"-Darcadedb.{key}={value}" for key, value in settings.items())]
        arguments += ["--add-opens=java.base/java.nio.channels.spi=ALL-UNNAMED", "com.arcadedb.server.ArcadeDBServer"]
        super().__init__(home, package / "jars", arguments, self._is_ready, package / "jre/bin/java")

    def _is_ready(self) -> bool:
        return "ArcadeDB Server started" in self.log and is_listening(self.port)

    def sql(self, command: str, language: str = "sql") -> list[Any]:
        body = {"language": language, "command": command}
        return _post(self.http_port, "/api/v1/command/shop", f"root:{PASSWORD}", body)["result"]

    def clear(self) -> Self:
        for each in self.sql("SELECT name FROM schema:types"):
            self.sql(f"DROP TYPE `{each['name']}` UNSAFE")
        return self

    def cypher(self, statement: str) -> list[list[Any]]:
        return [list(row.values()) for row in self.sql(statement, "opencypher")]

    def working_on(self, part: str) -> int:
        return _count_others(self.cypher("SHOW TRANSACTIONS YIELD currentQuery"), part)

    def source(self, scheme: str = "bolt", **fields: Any) -> dict[str, Any]:
        login = {"uri": f"{scheme}://{HOST}:{self.port}", "user": USER, "password": PASSWORD, "database": "shop"}
        return {"kind": "source", "name": "db", "type": "arcadedb", **login, "httpPort": self.http_port, **fields}


class FalkorServer(RedisServer):
    """Its makers' PyPI package needs a newer C library than Debian 12's, so it runs on Debian 13's."""

    type = "falkordb"

    def __init__(self, home: Path, *settings: Any) -> None:
        files = wheel_files("falkordblite==0.10.0", "3.12", f"manylinux_2_39_{platform.machine()}") / "redislite/bin"
        libraries = debian_bin("libstdc++6", "libgomp1", "libssl3t64", release="trixie", with_dependencies=True).parent
        super().__init__(home, "--loadmodule", files / "falkordb.so", "THREAD_COUNT", 4, *settings)
        self.command[:1] = map(str, other_release_command(libraries, str(files / "redis-server")))
        self.stop_signal = signal.SIGKILL  # or it would wait for its queries

    def cypher(self, statement: str, graph: str = "shop") -> list[list[Any]]:
        reply = json.loads(self.cli("--json", "GRAPH.QUERY", graph, statement))
        return reply[1] if len(reply) == 3 else []

    def working_on(self, part: str) -> int:
        return sum(part in line for line in self.cli("GRAPH.INFO", "RunningQueries").splitlines())

    def source(self, **fields: Any) -> dict[str, Any]:
        login = {"host": HOST, "port": self.port, "password": PASSWORD, "graph": "shop"}
        return {"kind": "source", "name": "db", "type": "falkordb", **login, **fields}
