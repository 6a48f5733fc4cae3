"""A throw-away Cassandra server, and the least of its protocol that setting up a test takes."""

import json
import socket
import struct
from pathlib import Path
from typing import Any, Self

from support.certificates import make_certificate
from support.databases import PASSWORD, USER
from support.java import JavaServer
from support.programs import maven_jars
from support.system import HOST, WAIT_TIMEOUT, free_port

OPENED = """java.base/java.io java.base/java.lang java.base/java.lang.reflect java.base/java.lang.module
    java.base/java.math java.base/java.net java.base/java.nio java.base/java.util java.base/java.util.concurrent
    java.base/java.util.concurrent.atomic java.base/jdk.internal.loader java.base/jdk.internal.math
    java.base/jdk.internal.misc java.base/jdk.internal.module java.base/jdk.internal.ref java.base/jdk.internal.reflect
    java.base/jdk.internal.util.jar java.base/sun.nio.ch java.rmi/sun.rmi.registry java.rmi/sun.rmi.server
    java.management.rmi/com.sun.jmx.remote.internal.rmi jdk.management/com.sun.management.internal java.sql/java.sql"""
STARTUP, QUERY, RESULT, AUTH_RESPONSE = 1, 7, 8, 15


def _sized(data: bytes, form: str = ">i") -> bytes:
    return struct.pack(form, len(data)) + data


class CassandraServer(JavaServer):
    """Its port takes TLS too, with the certificate at `certificate`. USER may read and write the keyspace "shop"."""

    def __init__(self, home: Path) -> None:
        self.port, storage_port = free_port(), free_port()
        self.certificate = home / "node.pem"
        make_certificate(home, "node")
        (home / "identity.pem").write_text((home / "node.key").read_text() + self.certificate.read_text())
        seeds = {"class_name": "org.apache.cassandra.locator.SimpleSeedProvider"}
        settings = {
            "partitioner": "org.apache.cassandra.dht.Murmur3Partitioner",
            "endpoint_snitch": "SimpleSnitch",
            "seed_provider": [seeds | {"parameters": [{"seeds": f"{HOST}:{storage_port}"}]}],
            "num_tokens": 1,
            "listen_address": HOST,
            "rpc_address": HOST,
            "storage_port": storage_port,
            "native_transport_port": self.port,
            "commitlog_sync": "periodic",
            "commitlog_sync_period": "10s",
            "auto_snapshot": False,
            "authenticator": "PasswordAuthenticator",
            "authorizer": "CassandraAuthorizer",
            "permissions_validity": "0ms",  # each test makes the keyspace anew, and grants its rights again
            "user_defined_functions_enabled": True,
            "user_defined_functions_warn_timeout": "60s",
            "user_defined_functions_fail_timeout": "60s",
            **dict.fromkeys([f"{kind}request_timeout" for kind in ("", "read_", "range_", "write_")], "60s"),
            "client_encryption_options": {
                "enabled": True,
                "optional": True,
                "keystore": str(home / "identity.pem"),
                "ssl_context_factory": {"class_name": "org.apache.cassandra.security.PEMBasedSslContextFactory"},
            },
        }
        (home / "cassandra.yaml").write_text(json.dumps(settings, indent=1))
        (home / "logback.xml").write_text("""<configuration>
            <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
                <encoder><pattern>%level %msg%n</pattern></encoder>
            </appender>
            <root level="INFO"><appender-ref ref="out"/></root>
        </configuration>""")
        properties = {
            "logback.configurationFile": home / "logback.xml",
            "cassandra-foreground": "yes",
            "cassandra.config": (home / "cassandra.yaml").as_uri(),
            "cassandra.storagedir": home,
            "cassandra.skip_wait_for_gossip_to_settle": 0,
            "cassandra.superuser_setup_delay_ms": 0,
            "cassandra.auth_bcrypt_gensalt_log2_rounds": 4,
            "cassandra.unsafesystem": "true",  # no flush after each change of the schema
        }
        jars = maven_jars("org.apache.cassandra:cassandra-all:5.0.9")
        arguments = [f"-javaagent:{next(jars.glob('*.jamm-*'))}"]
        arguments += [f"-D{key}={value}" for key, value in properties.items()]
        arguments += [f"--add-opens={package}=ALL-UNNAMED" for package in OPENED.split()]
        super().__init__(home, jars, [*arguments, "org.apache.cassandra.service.CassandraDaemon"], self._is_ready)

    def _is_ready(self) -> bool:
        return "Startup complete" in self.log and "Created default superuser" in self.log

    def set_up(self) -> None:
        self.cql(f"CREATE ROLE {USER} WITH PASSWORD = '{PASSWORD}' AND LOGIN = true")

    def clear(self) -> Self:
        """In the new keyspace, spin(n, ms) gives n after so many milliseconds, and number(text) fails on a word."""
        spin = "long end = new java.util.Date().getTime() + ms; while (new java.util.Date().getTime() < end); return n;"
        function = "CREATE FUNCTION shop.{} CALLED ON NULL INPUT RETURNS int LANGUAGE java AS '{}'"
        self.cql(
            "DROP KEYSPACE IF EXISTS shop",
            "CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
            function.format("spin(n int, ms int)", spin),
            function.format("number(text text)", "return Integer.parseInt(text);"),
            f"GRANT SELECT ON KEYSPACE shop TO {USER}",
            f"GRANT MODIFY ON KEYSPACE shop TO {USER}",
            f"GRANT EXECUTE ON ALL FUNCTIONS IN KEYSPACE shop TO {USER}",
        )
        return self

    def add_numbers(self, count: int) -> None:
        """The table `numbers` gets one partition, 0, in which n runs up to `count`."""
        self.cql("CREATE TABLE shop.numbers (k int, n int, PRIMARY KEY (k, n))")
        for start in range(0, count, 500):
            rows = (f"INSERT INTO shop.numbers (k, n) VALUES (0, {n});" for n in range(start, min(start + 500, count)))
            self.cql(f"BEGIN UNLOGGED BATCH {''.join(rows)} APPLY BATCH")

    def cql(self, *statements: str) -> bytes:
        """Runs them as the superuser, and gives the last one's reply as it came."""
        with socket.create_connection((HOST, self.port), WAIT_TIMEOUT) as link, link.makefile("rb") as replies:

            def ask(opcode: int, body: bytes) -> tuple[int, bytes]:
                link.sendall(struct.pack(">BBhB", 4, 0, 0, opcode) + _sized(body))
                *_, opcode, size = struct.unpack(">BBhBi", replies.read(9))
                return opcode, replies.read(size)

            ask(STARTUP, b"\0\1" + _sized(b"CQL_VERSION", ">H") + _sized(b"3.0.0", ">H"))
            ask(AUTH_RESPONSE, _sized(b"\0cassandra\0cassandra"))
            for statement in statements:
                opcode, reply = ask(QUERY, _sized(statement.encode()) + b"\0\1\0")
                assert opcode == RESULT, (statement, reply)
            return reply

    def rows(self, rest: str) -> list[dict[str, Any]]:
        """The rows of SELECT JSON `rest`, as the server itself writes them."""
        reply = self.cql(f"SELECT JSON {rest}")
        rows, cells = [], reply[reply.index(b"[json]") + len("[json]") + 6 :]  # after the column's type, and the count
        while cells:
            end = 4 + int.from_bytes(cells[:4])
            rows.append(json.loads(cells[4:end]))
            cells = cells[end:]
        return rows

    def working_on(self, part: str) -> int:
        return sum(part in row["task"] for row in self.rows("task FROM system_views.queries"))

    def source(self, **fields: Any) -> dict[str, Any]:
        login = {"hosts": [f"{HOST}:{self.port}"], "username": USER, "password": PASSWORD, "keyspace": "shop"}
        return {"kind": "source", "name": "db", "type": "cassandra", **login, **fields}
