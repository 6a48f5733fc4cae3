"""`toolbox init`, and the file that it writes."""

import pytest
import yaml

from support.bigquery import BASE, PROJECT
from support.databases import PASSWORD
from support.rentals import NAMES, TABLES, described, lines_of, url_of
from support.system import HOST

ENV = {"DATABASE_PASSWORD": PASSWORD}


@pytest.fixture(params=["sqlite", "postgres", pytest.param("mariadb", marks=pytest.mark.slow)])
def url(request):
    database = request.getfixturevalue(request.param)
    database.sql(TABLES)
    if request.param == "sqlite":
        return url_of(database)
    user = f"init_{database.name}"
    if request.param == "postgres":
        database.sql(f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}'; GRANT SELECT ON {', '.join(NAMES)} TO {user}")
    else:
        database.sql(f"CREATE USER {user}@'{HOST}' IDENTIFIED BY '{PASSWORD}'; GRANT SELECT ON * TO {user}@'{HOST}'")
    return url_of(database, user=user)


def init(toolbox, *words, **options):
    """The file's text, and its source."""
    done = toolbox.run("init", *words, **options)
    assert done.returncode == 0, done.stderr
    text = (toolbox.dir / "tools.yaml").read_text()
    return text, next(yaml.safe_load_all(text))


def test_the_file_lists_the_tables_and_hides_secrets(toolbox, url):
    text, source = init(toolbox, url)
    assert PASSWORD not in text
    assert source["allowedTables"] == NAMES
    assert source["hiddenColumns"] == ["*.api_key", "*.password_hash"]
    assert toolbox.run("validate", "--strict", "--allow-unset").returncode == 0
    client = toolbox.serve(env=ENV).client()
    assert list(lines_of(described(client))) == NAMES
    (table,) = client.rows("execute_sql", {"sql": "SELECT * FROM members"})
    assert table["columns"] == ["id", "shop_id", "email", "token_count"]

    again = toolbox.run("init", url, "--tenant-column", "shop_id")
    assert again.returncode == 1 and "overwrites nothing" in again.stderr
    assert (toolbox.dir / "tools.yaml").read_text() == text


def test_a_tenant_column_filters_along_foreign_keys(toolbox, url):
    text, source = init(toolbox, "--tenant-column", "shop_id", env={"TOOLBOX_DATABASE": url})
    assert list(source["rowFilters"]) == ["damages", "hires", "legs", "members", "shops"]
    assert "  # emails: true\n  # models: true\n" in text
    client = toolbox.serve(env=ENV).client()
    assert client.tools()["execute_sql"]["secureInputSchema"]["properties"]["shop_id"]["type"] == "integer"
    assert list(lines_of(described(client))) == list(source["rowFilters"])
    seen = {"what FROM damages": "chain", "id FROM hires": 200, "km FROM legs": 7, "name FROM shops": "south"}
    for query, cell in seen.items():
        assert client.rows("execute_sql", {"sql": f"SELECT {query}"}, {"shop_id": 2})[0]["rows"] == [[cell]]
    assert "not in the allowed list" in client.tool_error(
        "execute_sql", {"sql": "SELECT * FROM emails"}, {"shop_id": 2}
    )


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_row_is_not_shown_to_a_tenant_whom_only_its_shortest_way_leads_to(request, toolbox, engine):
    database = request.getfixturevalue(engine)
    database.sql(f"""{TABLES}
        CREATE TABLE parts (id int PRIMARY KEY, shop_id int NOT NULL);
        CREATE TABLE tags (id int PRIMARY KEY, added_by int REFERENCES members);
        CREATE TABLE repairs (
            id int PRIMARY KEY, part_id int NOT NULL REFERENCES parts, hire_id int NOT NULL REFERENCES hires,
            checked_by int REFERENCES members, tag_id int NOT NULL REFERENCES tags, redoes int REFERENCES repairs);
        CREATE TABLE notes (repair_id int NOT NULL REFERENCES repairs);
        INSERT INTO parts VALUES (1, 1); INSERT INTO tags VALUES (1, NULL);
        INSERT INTO repairs VALUES
            (1, 1, 100, NULL, 1, NULL), (2, 1, 100, 10, 1, 1), (3, 1, 200, NULL, 1, NULL), (4, 1, 100, 20, 1, NULL);
        INSERT INTO notes SELECT id FROM repairs""")
    init(toolbox, url_of(database), "--tenant-column", "shop_id")
    client = toolbox.serve(env=ENV).client()
    for sql in "SELECT id FROM repairs ORDER BY 1", "SELECT repair_id FROM notes ORDER BY 1":
        seen = [client.rows("execute_sql", {"sql": sql}, {"shop_id": shop})[0]["rows"] for shop in (1, 2)]
        assert seen == [[[1], [2]], []]


def test_odd_names_stay_names(toolbox, postgres):
    postgres.sql("""
        CREATE SCHEMA "a b"; CREATE TABLE "a b"."${HOME}: #" ("Org" text PRIMARY KEY, "apiToken" text, "x\n- y" int);
        CREATE TABLE "order" (up text NOT NULL REFERENCES "a b"."${HOME}: #", "PasswordDigest" text);
        CREATE TABLE "line\nbreak: true" (n int); CREATE TABLE "no" (org text);
        INSERT INTO "a b"."${HOME}: #" VALUES ('acme'), ('globex'); INSERT INTO "order" VALUES ('acme'), ('globex')""")
    text, source = init(toolbox, url_of(postgres) + "?sslpassword=key-phrase", "--tenant-column", "org")
    assert "key-phrase" not in text and source["queryParams"] == {"sslpassword": "${DATABASE_SSLPASSWORD}"}
    assert list(source["rowFilters"]) == ['"a b"."${HOME}: #"', "no", "order"]
    arguments = {"sql": 'SELECT * FROM "order"', "org": "acme"}
    table = toolbox.invoke("execute_sql", arguments, env=ENV | {"DATABASE_SSLPASSWORD": ""})
    assert (table["columns"], table["rows"]) == (["up"], [["acme"]])


def test_bigquery(toolbox, google):
    google.routes[f"{BASE}/datasets"] = {"datasets": [{"datasetReference": {"datasetId": "web"}}]}
    for name in "events_20240101", "events_20240102", "users":
        google.add_table(f"web.{name}", {"tenant": "STRING", "session_token": "STRING"})
    _, source = init(
        toolbox, f"bigquery://{PROJECT}?apiEndpoint={google.url}", "--tenant-column=tenant", env=google.env
    )
    assert source["rowFilters"] == {"web.events_*": "tenant = :tenant", "web.users": "tenant = :tenant"}
    assert (source["hiddenColumns"], source["maximumBytesBilled"]) == (["*.session_token"], 10**10)


def test_a_fault_leaves_no_file(toolbox, sqlite):
    def fault(*words):
        done = toolbox.run("init", *words)
        assert done.returncode == 1 and not list(toolbox.dir.iterdir())
        (line,) = done.stderr.splitlines()
        return line

    assert "needs a database's URL" in fault()
    assert "does not exist" in fault("sqlite:absent.db")
    sqlite.sql("CREATE TABLE t (n); DROP TABLE t")
    assert "no tables" in fault(url_of(sqlite))
    sqlite.sql(TABLES)
    assert 'no table has a column "shopid"; did you mean "shop_id"?' in fault(url_of(sqlite), "--tenant-column=shopid")
    assert "only letters" in fault(url_of(sqlite), "--tenant-column=a b")
