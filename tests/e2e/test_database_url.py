"""--database, and the `url` of a source."""

import json

import pytest

from support import HOST, free_port, tool
from support.bigquery import BASE, PROJECT, page
from support.rentals import TABLES, described, lines_of, url_of

SECRET = "hunter2"


@pytest.fixture(params=["sqlite", "postgres", "mariadb"])
def rentals(request):
    database = request.getfixturevalue(request.param)
    database.sql(TABLES)
    return database


def test_three_tools_with_careful_defaults(toolbox, rentals):
    client = toolbox.serve(None, "--database", url_of(rentals)).client()
    tools = client.tools()
    assert list(tools) == ["describe_schema", "execute_sql", "search_schema"]
    assert all(entry["annotations"]["readOnlyHint"] for entry in tools.values())
    assert "hires" in lines_of(described(client))

    def run(sql):
        return client.rows("execute_sql", {"sql": sql})[0]

    counting = "WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 500) SELECT {} FROM t"
    many = run(counting.format("n"))
    assert len(many["rows"]) == 200 and many["truncated"]
    wide = run(counting.format(f"'{'x' * 3000}' AS x"))
    assert wide["rows"][0] == ["x" * 2000 + "...[cut from 3000 bytes]"]
    assert len(wide["rows"]) == 24 and wide["notice"].startswith("maxResultBytes")
    assert "only SELECT" in client.tool_error("execute_sql", {"sql": "DELETE FROM damages"})


def test_write_mode_opens_writes(toolbox, rentals):
    def delete(mode, *flags):
        words = "invoke", "execute_sql", json.dumps({"sql": "DELETE FROM damages WHERE hire_id = 100"})
        return toolbox.run(*words, "--write-mode", mode, *flags, env={"TOOLBOX_DATABASE": url_of(rentals)})

    assert "needs confirmation" in delete("confirm").stderr
    assert rentals.sql("SELECT count(*) FROM damages") == "2"
    assert json.loads(delete("allowed").stdout)["rowsAffected"] == 1
    assert rentals.sql("SELECT count(*) FROM damages") == "1"


def test_the_variable_yields_to_a_named_configuration_and_the_flag_joins_it(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (n)")
    toolbox.write([sqlite.source(), tool("own", "sqlite-sql", statement="SELECT 1")])
    env = {"TOOLBOX_DATABASE": url_of(sqlite)}
    assert list(toolbox.serve(None, "--config", "tools.yaml", env=env).client().tools()) == ["own"]
    assert len(toolbox.serve(None, "--config", "tools.yaml", "--database", url_of(sqlite)).client().tools()) == 4
    done = toolbox.run("invoke", "describe_schema", "--format", "table", env=env)
    assert done.stdout == "t: n\n" and "tools.yaml and its guards are not used" in done.stderr
    assert "--write-mode needs --database" in toolbox.run("invoke", "own", "--write-mode", "blocked").stderr
    assert "must be blocked, confirm or allowed" in toolbox.run("--write-mode", "protected", env=env).stderr


def test_bigquery(toolbox, google):
    google.add_table("sales.orders", {"n": "INTEGER"})
    google.routes[f"{BASE}/datasets"] = {"datasets": [{"datasetReference": {"datasetId": "sales"}}]}
    google.results = page(7)
    url = f"bigquery://{PROJECT}?location=EU&apiEndpoint={google.url}"
    client = toolbox.serve(None, "--database", url, env=google.env).client()
    assert described(client) == "sales.orders: n INT64"
    assert client.rows("execute_sql", {"sql": "SELECT n FROM sales.orders"})[0]["rows"] == [[7]]
    assert int(google.last_query()["maximumBytesBilled"]) == 10**10

    client = toolbox.serve(None, "--database", url.replace("?", "/web?"), env=google.env).client()
    assert "not in the allowed list" in client.tool_error("execute_sql", {"sql": "SELECT n FROM sales.orders"})


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("shop.db", "must start with"),
        (f"agent:{SECRET}@{HOST}/shop", "must start with"),
        (f"postgres:agent:{SECRET}@{HOST}/shop", "needs //"),
        (f"postgres://agent:1/{SECRET}@{HOST}/shop", "write @ as %40"),
        (f"postgres://agent:1?{SECRET}=@{HOST}/shop", "write @ as %40"),
        (f"postgres://agent:{SECRET}%zz@{HOST}/shop", "malformed % escape"),
        (f"mysql://agent:{SECRET}/shop", "port must be a number"),
        (f"mysql://{HOST};user=agent;Pwd={SECRET};a=b/shop", "password in a wrong place"),
        (f"postgres://agent@{HOST}:PORT/shop&password={SECRET}", "password in a wrong place"),
        (f"postgres://agent@{HOST}:PORT/shop?sslmode=require?password={SECRET}", "password in a wrong place"),
        (f"trino://agent@{HOST}:PORT/a/b?sslEnabled={SECRET}", "true or false, not the value in the URL"),
        (f"mysql://agent:{SECRET}@{HOST}:PORT/a/b", "too many parts"),
        (f"mysql://agent:{SECRET}@{HOST}:PORT/shop?ssl-mode=maybe", "ssl-mode must be"),
        (f"tidb://agent:{SECRET}@{HOST}:PORT", "names no database; write it as tidb://USER@HOST/DATABASE"),
        (f"bigquery://agent:{SECRET}@project", "can have no user"),
        ("bigquery://project?colour=red", 'the option "colour"'),
        (f"postgres://agent:{SECRET}@{HOST}:PORT/shop", "refused"),
        (f"mysql://agent:{SECRET}@{HOST}:PORT/shop", "Can't connect"),
        (f"mindsdb://agent:{SECRET}@{HOST}:PORT/shop", "pass --write-mode allowed"),
        ("sqlite:absent.db", 'the file "absent.db" does not exist'),
        ("sqlite:notes.txt", "not a SQLite database"),
    ],
)
def test_a_fault_is_one_sentence_without_the_password(toolbox, url, cause):
    toolbox.write("These are some notes, and no database at all.", "notes.txt")
    done = toolbox.run("invoke", "describe_schema", "--database", url.replace("PORT", str(free_port())))
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and cause in line and SECRET not in line
    assert [path.name for path in toolbox.dir.iterdir()] == ["notes.txt"]


def test_a_wrong_password_or_a_lost_flag_shows_no_password(toolbox, postgres):
    url = url_of(postgres, password=SECRET)
    (line,) = toolbox.run("invoke", "describe_schema", "--database", url).stderr.splitlines()
    assert "password authentication failed" in line and SECRET not in line
    for words in [], ["--config"], ["invoke"], ["test"]:
        message = toolbox.run(*words, url).stderr
        assert "goes after --database" in message and SECRET not in message


def test_a_source_s_fields_override_its_url(toolbox, postgres):
    password = "p@ss/w:rd?#%${HOME}+ é"
    postgres.sql(f"CREATE ROLE odd_password LOGIN PASSWORD '{password}'")
    who = "SELECT current_user AS role, current_setting('application_name') AS app, current_setting('TimeZone') AS zone"
    url = url_of(postgres, user="odd_password", password=password) + "?application_name=a%20b&TimeZone=Japan"

    def ask(url, **fields):
        source = {"kind": "source", "name": "db", "type": "postgres", "url": url, **fields}
        return toolbox.invoke("who", config=[source, tool("who", "postgres-sql", statement=who)], env=env)[0]

    env = {"PGPORT": str(postgres.server.port), "PGUSER": "odd_password", "PGPASSWORD": password}
    assert ask(f"postgresql+psycopg://{HOST}/{postgres.name}")["role"] == "odd_password"
    env = {}
    assert ask(url, password="") == {"role": "odd_password", "app": "a b", "zone": "Japan"}
    login = {key: postgres.login[key] for key in ("user", "password")}
    assert ask(url, **login, queryParams={"TimeZone": "Cuba"}) == {"role": "tester", "app": "a b", "zone": "Cuba"}


def test_clickhouse_takes_a_url(toolbox, clickhouse):
    source = {"kind": "source", "name": "db", "type": "clickhouse", "url": url_of(clickhouse)}
    config = [source, tool("where", "clickhouse-sql", statement="SELECT currentDatabase() AS name")]
    assert toolbox.invoke("where", config=config) == [{"name": clickhouse.name}]
    assert "is not one of a mysql source" in toolbox.run("validate", config=[source | {"type": "mysql"}]).stderr
