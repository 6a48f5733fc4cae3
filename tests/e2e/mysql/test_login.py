"""What `tls` demands is checked before a password leaves, with Debian's Connector/C and with conda-forge's newest."""

import os
import queue
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress

import pytest

from support import HOST, MariaDbServer, tool, wait_until
from support.authority import Authority
from support.programs import conda_bin
from support.relay import Relay
from support.standin import StandIn
from support.system import WAIT_TIMEOUT

CIPHER = tool("cipher", "mysql-sql", statement="SHOW SESSION STATUS LIKE 'Ssl_cipher'")


@pytest.fixture(params=["debian", pytest.param("newest", marks=pytest.mark.slow)])
def toolbox(toolbox, request, tmp_path):
    if request.param == "newest":
        libraries = conda_bin("mariadb-connector-c").parent / "lib"
        for name in "mariadb/libmariadb.so.3", "libssl.so.3", "libcrypto.so.3":
            (tmp_path / os.path.basename(name)).symlink_to(libraries / name)
        toolbox.env["LD_LIBRARY_PATH"] = str(tmp_path)
    return toolbox


@pytest.fixture(scope="module")
def secure_server():
    server = MariaDbServer("--ssl-cert=../server.pem", "--ssl-key=../server.key", "--general-log", "--log-output=TABLE")
    Authority(server.home, "ca").issue("server", "server", HOST)
    Authority(server.home, "stranger")
    os.chown(server.home / "server.key", server.home.stat().st_uid, -1)
    with server:
        yield server


@contextmanager
def impostor():
    """Greets like a server without TLS, in two pieces. Gives its port, and a queue of all that each client said."""
    capabilities = struct.pack("<HBHH", 0xF7FF, 45, 2, 0x0008)
    greeting = b"\x0a8.4.0\0\1\0\0\0" + b"12345678\0" + capabilities + b"\x15" + bytes(10) + b"123456789012\0"
    greeting += b"mysql_clear_password\0"
    packet = struct.pack("<I", len(greeting)) + greeting
    heard = queue.Queue()

    def serve():
        with suppress(OSError):
            while client := listener.accept()[0]:
                with client:
                    client.sendall(packet[:12])
                    time.sleep(0.02)
                    client.sendall(packet[12:])
                    heard.put(client.recv(65536))

    with socket.create_server((HOST, 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], heard
        listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("options", "is_sent"),
    [
        ({"tls": "skip-verify"}, False),
        ({"tls": "true"}, False),
        ({"tls": "preferred"}, True),
        ({"tls": "skip-verify", "allowFallbackToPlaintext": "true"}, True),
    ],
    ids=str,
)
def test_a_server_without_tls_gets_the_password_only_if_that_is_allowed(toolbox, options, is_sent):
    with impostor() as (port, heard):
        source = {"kind": "source", "name": "db", "type": "mysql", "host": HOST, "port": port, "user": "someone"}
        source |= {"password": "the-secret", "queryParams": options | {"allowCleartextPasswords": "true"}}
        done = toolbox.run("invoke", "cipher", config=[source, CIPHER])
        said = heard.get(timeout=WAIT_TIMEOUT)
    assert b"the-secret" in said if is_sent else said == b"" and "TLS is required" in done.stderr


def test_the_connection_that_kills_a_query_demands_the_same(toolbox, secure_server):
    database = secure_server.new_database()
    with Relay(secure_server.port) as relay, impostor() as (port, heard):
        source = database.source(port=relay.port, queryParams={"tls": "skip-verify"}, maxConnections=1)
        client = toolbox.serve([source, tool("sleep", "mysql-sql", statement="SELECT SLEEP(3600)")]).client()
        pending = client.send(client.call_message("sleep"))
        sleeping = "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = DATABASE() AND STATE = 'User sleep'"
        wait_until(lambda: database.sql(sleeping), "the query to run")
        relay.target = port
        pending.close()
        assert heard.get(timeout=WAIT_TIMEOUT) == b""


def test_a_certificate_is_verified_before_the_login_even_on_loopback(toolbox, secure_server):
    database = secure_server.new_database()

    def outcome(tls, authority, **fields):
        config = [database.source(queryParams={"tls": tls}, **fields), CIPHER]
        env = {"SSL_CERT_FILE": f"{secure_server.home}/{authority}.pem"}
        done = toolbox.run("invoke", "cipher", config=config, env=env)
        return done.stderr if done.returncode else "TLS_" in done.stdout

    assert "TLS" in outcome("true", "stranger")
    assert "TLS" in outcome("true", "ca", host="localhost")
    logins = f"SELECT count(*) FROM mysql.general_log WHERE argument LIKE 'tester@% on {database.name} %'"
    assert secure_server.sql(f"{logins} AND command_type = 'Connect'") == "0"
    assert outcome("true", "ca") is outcome("skip-verify", "stranger") is True
    assert outcome("false", "stranger") is False
    assert secure_server.sql(f"{logins} AND command_type = 'Connect'") == "3"


def test_a_failed_handshake_elsewhere_does_not_lose_a_write(toolbox, secure_server):
    """OpenSSL keeps a queue of errors for each thread, and the worker of the embedding runs the INSERT too."""
    database = secure_server.new_database()
    database.sql("CREATE TABLE t (a int)")
    with StandIn() as api:  # which speaks no TLS
        model = {"kind": "embeddingModel", "name": "m", "type": "gemini", "model": "m", "apiKey": "key"}
        embedded = [{"name": "text", "type": "string", "embeddedBy": "m"}]
        search = tool("search", "mysql-sql", statement="SELECT ?", parameters=embedded)
        insert = tool("insert", "mysql-sql", statement="INSERT INTO t SELECT 1 + SLEEP(0.05)")
        source = database.source(maxConnections=1, queryParams={"tls": "skip-verify"})
        env = {"GOOGLE_GEMINI_BASE_URL": api.url.replace("http:", "https:")}
        client = toolbox.serve([source, model, search, insert], env=env).client()
        assert "embed" in client.tool_error("search", {"text": "a"})
        assert not client.call("insert").get("isError")
    assert database.sql("SELECT a FROM t") == "1"
