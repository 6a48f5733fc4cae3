"""The Windows binary, under Wine, against the same databases and stand-ins as the others."""

import json
import os
import shutil
import ssl

import pytest

from support import HOST, WAIT_TIMEOUT, MariaDbServer, PostgresServer, free_port, rows_of, tool, wait_until
from support.certificates import make_certificate
from support.portable import BUILD_TIMEOUT, program
from support.relay import Relay
from support.wine import running_wine
from test_compat import FILES, check

pytestmark = [pytest.mark.slow, pytest.mark.timeout(BUILD_TIMEOUT)]

FOREIGN = "é漢😀"  # no code page but UTF-8 has all three
WITH_FILE_TEMPLATES = ["wire/prompts-resources.json", "wire/toolsets-groups.json"]
ECHO = tool("echo", "sqlite-sql", statement="SELECT ? AS word", parameters=[{"name": "word", "type": "string"}])
MANY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000) "
LARGE = tool("large", "sqlite-sql", statement=MANY + "SELECT i, printf('%.1000c', 'x') AS filler FROM n")
LARGE_ROWS = [{"i": i, "filler": "x" * 1000} for i in range(1, 9001)]
SLEEPS = {
    "postgres": ("SELECT pg_sleep(3600)", "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"),
    "mysql": ("SELECT SLEEP(3600)", "SELECT count(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User sleep'"),
}


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    with running_wine(folder) as running:
        yield running
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def binary(wine):
    """The `toolbox` fixture of this file runs this."""
    return wine.wrap(program("windows-x64"))


@pytest.fixture
def appdata(wine):
    folder = wine.user_folder / "AppData/Roaming"
    for name in "gcloud", "postgresql":
        (folder / name).mkdir()
    yield folder
    for name in "gcloud", "postgresql":
        shutil.rmtree(folder / name)


@pytest.fixture(params=["postgres", "mysql"])
def engine(request):
    return request.param


@pytest.fixture
def database(request, engine):
    return request.getfixturevalue("mariadb" if engine == "mysql" else engine)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.mark.parametrize("file", [file for file in FILES if file not in WITH_FILE_TEMPLATES])
def test_cases(binary, file):
    check(binary, file)


def test_stdio_is_binary(toolbox, sqlite):
    """In text mode, Ctrl-Z would end the input, and each line would gain a carriage return."""
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "echo", "arguments": {"word": FOREIGN}},
    }
    lines = b"\x1a\n" + json.dumps(call, ensure_ascii=False).encode() + b"\r\n"
    done = toolbox.run("--stdio", config=[sqlite.source(), ECHO], input=lines, text=False)
    refusal, answer = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 0 and b"\r" not in done.stdout
    assert refusal["error"]["code"] == -32700 and rows_of(answer["result"]) == [{"word": FOREIGN}]


def test_arguments_variables_and_paths_are_utf8(toolbox):
    source = {"kind": "source", "name": "db", "type": "sqlite", "database": "${FOLDER}\\shop.db"}
    config = toolbox.write([source, ECHO], f"{FOREIGN}/tools.yaml")
    arguments = json.dumps({"word": f'{FOREIGN} * "\\'}, ensure_ascii=False)
    flags = ["--config-folder", windows_path(config.parent), "--audit-log", f"{FOREIGN}\\audit.log"]
    done = toolbox.run("invoke", "echo", arguments, *flags, env={"FOLDER": windows_path(config.parent)})
    assert json.loads(done.stdout) == [json.loads(arguments)]
    assert json.loads((config.parent / "audit.log").read_text())["outcome"] == "ok"
    assert (config.parent / "shop.db").exists()
    assert 'tool "*" not found' in toolbox.run("invoke", "*", config=[source | {"database": ":memory:"}]).stderr


@pytest.mark.parametrize("transport", ["stdio", "http", "https"])
def test_a_large_result_goes_through_a_file_that_does_not_stay(toolbox, wine, sqlite, transport):
    config = [sqlite.source(), ECHO, LARGE]
    if transport == "https":
        tls = make_certificate(toolbox.dir, FOREIGN)
        client = toolbox.serve(config, f"--tls-cert={FOREIGN}.pem", f"--tls-key={FOREIGN}.key").client(tls=tls)
    else:
        client = (toolbox.stdio if transport == "stdio" else toolbox.serve)(config).client()
    assert client.rows("large") == LARGE_ROWS
    assert client.rows("echo", {"word": "x" * 900_000}) == [{"word": "x" * 900_000}]
    wait_until(lambda: not list(wine.user_folder.rglob("toolbox-*")), "the temporary file to go")


def test_a_port_in_use_and_a_refused_connection_are_named(toolbox, sqlite, postgres):
    server = toolbox.serve([sqlite.source()])
    assert "Address already in use" in toolbox.run("--address", HOST, "--port", server.port).stderr
    assert "Connection refused" in toolbox.run("--stdio", config=[postgres.source(port=free_port())]).stderr


def test_an_edit_is_reloaded(toolbox, sqlite):
    client = toolbox.serve([sqlite.source(), ECHO], "--config=tools.yaml").client()
    toolbox.write([sqlite.source(), LARGE])
    wait_until(lambda: list(client.tools()) == ["large"], "the edit in place")
    toolbox.write([sqlite.source(), ECHO], "draft").replace(toolbox.dir / "tools.yaml")
    wait_until(lambda: list(client.tools()) == ["echo"], "the renamed file")


def test_ctrl_c_cancels_an_invoked_query(toolbox, engine, database):
    sleep, sleeping = SLEEPS[engine]
    process = toolbox.spawn("invoke", "q", config=[database.source(), tool("q", f"{engine}-sql", statement=sleep)])
    wait_until(lambda: database.sql(sleeping) == "1", "the query to start")
    process.process.terminate()  # which the wrapper makes Ctrl-C
    process.expected_exit = 1
    process.process.wait(WAIT_TIMEOUT)
    assert "the call was cancelled" in process.log
    wait_until(lambda: database.sql(sleeping) == "0", "the query to end")


def test_a_hang_up_cancels_the_query_and_ctrl_c_stops_the_server(toolbox, engine, database):
    sleep, sleeping = SLEEPS[engine]
    server = toolbox.serve([database.source(), tool("q", f"{engine}-sql", statement=sleep)])
    client = server.client()
    connection = client.send(client.call_message("q"))
    wait_until(lambda: database.sql(sleeping) == "1", "the query to start")
    connection.close()
    wait_until(lambda: database.sql(sleeping) == "0", "the query to end")
    server.process.terminate()  # which the wrapper makes Ctrl-C
    assert server.process.wait(WAIT_TIMEOUT) == 0 and "Shutting down gracefully" in server.log


def test_a_database_that_falls_silent_is_given_up(toolbox, engine, database):
    with Relay(database.server.port) as relay:
        query = tool("q", f"{engine}-sql", statement="SELECT 1 AS a", queryTimeout="2s")
        client = toolbox.serve([database.source(port=relay.port), query]).client()
        assert client.rows("q") == [{"a": 1}]
        with relay.answering(b""):
            assert "timed out" in client.tool_error("q")


def test_the_local_zone_is_the_systems(toolbox, postgres, mariadb):
    moments = "SELECT timestamptz '2024-01-01 12:00Z' AS winter, timestamptz '2024-07-01 12:00Z' AS summer"
    config = [postgres.source(), tool("q", "postgres-sql", statement=moments)]
    expected = [{"winter": "2024-01-01T13:00:00+01:00", "summer": "2024-07-01T14:00:00+02:00"}]
    assert toolbox.invoke("q", config=config, env={"TZ": "Europe/Paris"}) == expected  # Wine's system follows TZ

    query = tool("q", "mysql-sql", statement="SELECT CAST('1960-07-01 12:00' AS DATETIME) AS at")
    config = [mariadb.source(queryParams={"loc": "Asia/Tokyo"}), query]
    assert "unless TZDIR names a folder" in toolbox.run("invoke", "q", config=config).stderr
    assert toolbox.invoke("q", env={"TZDIR": "Z:\\usr\\share\\zoneinfo"}) == [{"at": "1960-07-01T12:00:00+09:00"}]


def test_postgres_finds_its_files_in_appdata_and_speaks_tls(toolbox, appdata):
    server = PostgresServer("--ssl=on", "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key")
    make_certificate(server.home, "server")
    os.chown(server.home / "server.key", server.home.stat().st_uid, -1)
    with server:
        source = server.new_database().source(queryParams={"sslmode": "verify-full"})
        password, source["password"] = source["password"], ""
        query = tool("q", "postgres-sql", statement="SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
        assert "root.crt" in toolbox.run("invoke", "q", config=[source, query]).stderr
        shutil.copy(server.home / "server.pem", appdata / "postgresql/root.crt")
        assert "password" in toolbox.run("invoke", "q").stderr
        (appdata / "postgresql/pgpass.conf").write_bytes(f"*:*:*:*:{password}\r\n".encode())
        assert toolbox.invoke("q") == [{"ssl": True}]


def test_mysql_speaks_tls(toolbox):
    server = MariaDbServer("--ssl-cert=../server.pem", "--ssl-key=../server.key")
    make_certificate(toolbox.dir, "server")
    for name in "server.pem", "server.key":
        shutil.copyfile(toolbox.dir / name, server.home / name)
    with server:
        query = tool("q", "mysql-sql", statement="SHOW SESSION STATUS LIKE 'Ssl_cipher'")
        config = [server.new_database().source(queryParams={"tls": "true"}), query]
        assert "TLS" in toolbox.run("invoke", "q", config=config).stderr
        assert toolbox.invoke("q", env={"SSL_CERT_FILE": "server.pem"})[0]["Value"].startswith("TLS_")


def test_the_http_source_checks_certificates(toolbox, web):
    make_certificate(toolbox.dir, "own")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(toolbox.dir / "own.pem", toolbox.dir / "own.key")
    with Relay(web.port, context) as front:
        config = [web.source(baseUrl=f"https://{HOST}:{front.port}"), tool("get", "http", method="GET", path="/")]
        assert "certificate" in toolbox.run("invoke", "get", config=config).stderr
        assert toolbox.invoke("get", env={"SSL_CERT_FILE": "own.pem"})["method"] == "GET"


def test_gclouds_credentials_are_found_in_appdata(toolbox, google, appdata):
    google.routes["/token"] = {"access_token": "from-appdata", "expires_in": 3600}
    credentials = {"type": "authorized_user", "client_id": "id", "client_secret": "secret", "refresh_token": "refresh"}
    file = appdata / "gcloud/application_default_credentials.json"
    file.write_text(json.dumps(credentials | {"token_uri": f"{google.url}/token"}))
    assert google.serve(toolbox).client().rows("sql", {"sql": "SELECT 1"})
    assert google.requests[-1].headers["Authorization"] == "Bearer from-appdata"


def test_a_file_is_served_and_a_template_of_files_is_refused(toolbox):
    def resource(name, path):
        return {"kind": "resource", "name": name, "type": "file", "uri": f"file:///{name}", "path": path}

    notes = toolbox.write("a\r\nb", f"{FOREIGN}/notes.txt")
    client = toolbox.serve([resource("near", f"{FOREIGN}\\notes.txt"), resource("far", windows_path(notes))]).client()
    for name in "near", "far":
        assert client.request("resources/read", {"uri": f"file:///{name}"})["contents"][0]["text"] == "a\r\nb"

    (toolbox.dir.parent / "outside.txt").touch()
    assert "outside the folder" in toolbox.run("--stdio", config=[resource("out", "..\\outside.txt")]).stderr
    template = {"kind": "resourceTemplate", "name": "any", "type": "file", "uriTemplate": "file:///{path}"}
    assert "not available on Windows" in toolbox.run("--stdio", config=[template]).stderr


def test_commands_write_files(toolbox, sqlite):
    old = f"sources:\n  db:\n    kind: sqlite\n    database: {sqlite.path}\n"
    assert toolbox.run("migrate", config=old).returncode == 0
    assert "kind: source" in (toolbox.dir / "tools.yaml").read_text()
    assert (toolbox.dir / "tools.yaml.bak").read_bytes() == old.encode()

    flags = ["--name=shop", "--description=A shop.", "--output-dir", windows_path(toolbox.dir / FOREIGN / "skills")]
    done = toolbox.run("skills-generate", "--config=.\\tools.yaml", *flags, config=[sqlite.source(), ECHO])
    assert done.returncode == 0, done.stderr
    assert (toolbox.dir / FOREIGN / "skills/shop/assets/tools.yaml").exists()
