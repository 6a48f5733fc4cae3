"""{file: PATH} for a secret, and rotating secrets and certificates without a restart."""

import itertools
import ssl

import pytest

from support import HOST, tool, wait_until
from support.certificates import make_certificate
from support.databases import PASSWORD
from support.rentals import url_of
from support.standin import Reply, StandIn

FROM_FILE = {"file": "secret"}
_users = itertools.count(1)


class Login:
    """A user of its own, whose password changes as a rotation would change it: the old sessions end."""

    def __init__(self, database):
        self.database, self.user = database, f"rotating{next(_users)}"
        self.is_postgres = database.server.type == "postgres"
        self.name = self.user if self.is_postgres else f"{self.user}@'{HOST}'"
        database.sql(f"CREATE USER {self.name}")
        if not self.is_postgres:
            database.sql(f"GRANT SELECT ON * TO {self.name}")

    def set_password(self, password):
        if self.is_postgres:
            self.database.sql(f"ALTER USER {self.name} PASSWORD '{password}'")
            self.database.sql(
                f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = '{self.user}'"
            )
            return
        self.database.sql(f"ALTER USER {self.name} IDENTIFIED BY '{password}'")
        sessions = f"SELECT id FROM information_schema.processlist WHERE user = '{self.user}'"
        for session in self.database.sql(sessions).split():
            self.database.sql(f"KILL {session}")
        wait_until(lambda: not self.database.sql(sessions), "the sessions to end")


@pytest.mark.parametrize("field", ["password", "url"])
@pytest.mark.parametrize("engine", ["postgres", "mariadb"])
def test_a_new_connection_reads_the_file_again(toolbox, engine, field, request):
    database = request.getfixturevalue(engine)
    login, secret = Login(database), toolbox.dir / "secret"

    def save(password):
        text = password if field == "password" else url_of(database, user=login.user, password=password)
        secret.write_bytes(f"\ufeff{text}\r\n".encode())

    source = database.source(user=login.user, password=FROM_FILE)
    if field == "url":
        source = {key: source[key] for key in ("kind", "name", "type")} | {"url": FROM_FILE}
    login.set_password("first word ")
    save("first word ")
    server = toolbox.serve([source, tool("one", f"{source['type']}-sql", statement="SELECT 1 AS n")])
    client = server.client()
    assert client.rows("one") == [{"n": 1}]

    login.set_password("second/word")
    assert "first word" not in client.tool_error("one")
    secret.unlink()
    wait_until(lambda: 'unable to read "secret"' in client.tool_error("one"), "the missing file to be named")
    save("second/word")
    wait_until(lambda: not client.call("one").get("isError"), "the new password to be used")
    assert "first word" not in server.log and "second" not in server.log


def test_a_mysql_relative_needs_no_password(toolbox, mariadb):
    source = mariadb.source(type="tidb", user=Login(mariadb).user, password=None)
    assert toolbox.invoke("one", config=[source, tool("one", "tidb-sql", statement="SELECT 1 AS n")]) == [{"n": 1}]


def test_redis_and_clickhouse(toolbox, redis, clickhouse):
    toolbox.write(f"{PASSWORD}\n", "secret")
    config = [
        redis.source(name="cache", password=FROM_FILE),
        clickhouse.source(password=FROM_FILE),
        tool("ping", "redis", "cache", commands=[["PING"]]),
        tool("one", "clickhouse-sql", statement="SELECT 1 AS n"),
    ]
    client = toolbox.serve(config).client()
    assert (client.rows("ping"), client.rows("one")) == (["PONG"], [{"n": 1}])
    toolbox.write("rotated", "secret")
    assert "password" in client.tool_error("one").lower()
    redis.cli("CONFIG", "SET", "requirepass", "rotated")
    redis.cli("-a", "rotated", "CLIENT", "KILL", "TYPE", "normal")
    wait_until(lambda: not client.call("ping").get("isError"), "the new password to be used")


@pytest.mark.slow
def test_mongodb(toolbox, mongo):
    toolbox.write(f"{mongo.uri}\n", "secret")
    done = toolbox.run("validate", "--connect", config=[mongo.source(uri=FROM_FILE)])
    assert done.returncode == 0, done.stderr


def test_each_request_reads_the_file_again(toolbox, web, sqlite):
    vector = {"name": "text", "type": "string", "embeddedBy": "embedder"}
    config = [
        web.source(headers={"Authorization": FROM_FILE, "X-Plain": "as written"}, queryParams={"key": FROM_FILE}),
        sqlite.source("lite"),
        {"kind": "embeddingModel", "name": "embedder", "type": "gemini", "model": "m", "apiKey": FROM_FILE},
        tool("get", "http", method="GET", path="/"),
        tool("embed", "sqlite-sql", "lite", statement="SELECT ? AS v", parameters=[vector]),
    ]
    toolbox.write("first", "secret")
    with StandIn() as api:
        api.fallback = lambda request: Reply({"error": {"message": f"Bad: {request.headers['X-Goog-Api-Key']}"}}, 400)
        client = toolbox.serve(config, env={"GOOGLE_GEMINI_BASE_URL": api.url}).client()
        for secret in "first", "second":
            toolbox.write(f"{secret}\n", "secret")
            (echo,) = client.rows("get")
            assert (echo["headers"]["authorization"], echo["headers"]["x-plain"]) == (secret, "as written")
            assert echo["target"] == f"/?key={secret}"
            assert secret not in client.tool_error("embed", {"text": "a"})
            assert api.requests[-1].headers["X-Goog-Api-Key"] == secret


@pytest.mark.parametrize(
    ("password", "contents", "fault"),
    [
        (FROM_FILE, b"\n", '"secret" is empty'),
        (FROM_FILE, "hunter2".encode("utf-16"), "save it as UTF-8"),
        (FROM_FILE, b"x" * 70000, "larger than the limit"),
        ({"hunter2": None}, b"", '"password" must be text, or {file: PATH}'),
        ({"file": ["hunter2"]}, b"", '"password" must be text, or {file: PATH}'),
    ],
    ids=["empty", "utf-16", "large", "map", "list"],
)
def test_faults_name_their_cause(toolbox, postgres, password, contents, fault):
    (toolbox.dir / "secret").write_bytes(contents)
    done = toolbox.run("validate", "--connect", config=[postgres.source(password=password)])
    assert done.returncode == 1 and fault in done.stderr and "hunter2" not in done.stderr


def test_a_variable_cannot_name_a_file(toolbox, postgres):
    toolbox.write(PASSWORD, "secret")
    config = [postgres.source(password="${WORD}")]
    done = toolbox.run("validate", "--connect", config=config, env={"WORD": "{file: secret}"})
    assert "password authentication failed" in done.stderr


@pytest.mark.builds("asan", "tsan")
def test_a_renewed_certificate_is_served(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (n)")
    old, new = make_certificate(toolbox.dir, "site"), make_certificate(toolbox.dir, "renewed")
    server = toolbox.serve(None, "--database", url_of(sqlite), "--tls-cert=site.pem", "--tls-key=site.key")
    kept = server.client(tls=old).connect()
    kept.connect()

    (toolbox.dir / "renewed.pem").rename(toolbox.dir / "site.pem")
    server.wait_for_log("the previous one stays in service")  # the key is still the old one
    assert server.client(tls=old).tools()
    (toolbox.dir / "renewed.key").rename(toolbox.dir / "site.key")
    server.wait_for_log("Reloaded the TLS certificate")
    assert server.client(tls=new).tools()
    with pytest.raises(ssl.SSLCertVerificationError):
        server.client(tls=old).tools()
    kept.request("GET", "/")
    assert server.client().finish(kept).status == 200
    assert "Reloaded the configuration" not in server.log
