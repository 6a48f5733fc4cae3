"""The prebuilt set and the catalogue tool types, beside upstream's on one database that has something of each kind."""

import re
import subprocess

import pytest

from support import ROOT, PostgresServer, find_program, tool, wait_until
from support.postgres import new_role

SCHEMA = """
CREATE EXTENSION pg_stat_statements;
CREATE SCHEMA shop; CREATE SCHEMA hr; GRANT USAGE ON SCHEMA shop TO PUBLIC;
CREATE TABLE hr.secret_staff (id serial PRIMARY KEY, secret_pay int);
CREATE TABLE shop.customers (id int PRIMARY KEY, email varchar(80) NOT NULL UNIQUE, note text DEFAULT 'none');
CREATE TABLE shop.orders (id serial PRIMARY KEY, customer int REFERENCES shop.customers, total numeric(8, 2)
  CHECK (total > 0), clerk int REFERENCES hr.secret_staff);
CREATE TABLE shop.events (at date) PARTITION BY RANGE (at);
CREATE TABLE plain AS SELECT n, n % 3 AS third FROM generate_series(1, 30) n;
CREATE TABLE secret_keys AS SELECT n % 2 AS secret_key FROM generate_series(1, 4) n;
COMMENT ON TABLE shop.orders IS 'What was bought'; COMMENT ON COLUMN shop.orders.total IS 'In euros';
CREATE INDEX by_total ON shop.orders (total, customer);
CREATE VIEW shop.large AS SELECT id FROM shop.orders WHERE total > 100;
CREATE VIEW shop.headcount AS SELECT count(*) FROM hr.secret_staff;
CREATE VIEW hr.secret_view AS SELECT 1;
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON shop.orders FOR EACH ROW EXECUTE FUNCTION keep();
CREATE TRIGGER audit AFTER DELETE ON hr.secret_staff EXECUTE FUNCTION keep();
CREATE CONSTRAINT TRIGGER staffed AFTER INSERT ON shop.customers FROM hr.secret_staff
  FOR EACH ROW EXECUTE FUNCTION keep();
CREATE PROCEDURE purge() LANGUAGE sql AS 'DELETE FROM hr.secret_staff';
CREATE PUBLICATION feed FOR TABLE shop.orders, hr.secret_staff;
CREATE INDEX broken ON secret_keys (secret_key);
UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'broken'::regclass;
CREATE ROLE staff; CREATE ROLE clerk IN ROLE staff VALID UNTIL '2099-01-01';
SELECT pg_create_physical_replication_slot('slot', true);
ANALYZE;
"""
HELD = "BEGIN; SELECT txid_current(); LOCK hr.secret_staff IN ROW SHARE MODE; SELECT pg_sleep(3600);"

ARGUMENTS = {
    "execute_sql": {"sql": "TABLE plain"},
    "get_query_plan": {"query": "TABLE plain"},
    "get_column_cardinality": {"table_name": "plain"},
    "list_active_queries": {"min_duration": "0 seconds"},
    "long_running_transactions": {"min_duration": "0 seconds"},
    "list_pg_settings": {"setting_name": "wal"},
    "search_schema": {"pattern": "e"},
}

# These report times, counters and sessions, so that only their columns can be compared.
CHANGING = {
    *["database_overview", "list_active_queries", "list_database_stats", "list_locks", "list_query_stats"],
    *["long_running_transactions", "replication_stats", "list_replication_slots", "list_tablespaces"],
    *["list_table_stats", "list_top_bloated_tables"],
}

FILTERS = [
    ("list_tables", {"table_names": "orders,plain"}),
    ("list_tables", {"output_format": "simple"}),
    ("list_tables", {"table_names": "none"}),
    ("get_column_cardinality", {"table_name": "plain", "column_name": "third"}),
    ("list_indexes", {"schema_name": "sho", "table_name": "ord", "index_name": "total", "only_unused": True}),
    ("list_indexes", {"limit": 2}),
    ("list_pg_settings", {"setting_name": "_mem", "limit": 3}),
    ("list_publication_tables", {"table_names": "orders", "publication_names": "feed", "schema_names": "shop,hr"}),
    ("list_roles", {"role_name": "cler"}),
    ("list_schemas", {"schema_name": "h", "owner": "test", "limit": 1}),
    ("list_sequences", {"schema_name": "shop", "sequence_name": "id"}),
    ("list_stored_procedure", {"role_name": "test", "schema_name": "pub"}),
    ("list_triggers", {"trigger_name": "sta", "schema_name": "shop", "table_name": "ord"}),
    ("list_views", {"view_name": "lar", "schema_name": "shop"}),
]


@pytest.fixture(scope="module")
def database():
    """On a server of its own, with a session that is busy and a replica that streams."""
    with PostgresServer("--autovacuum=off") as server:
        database = server.new_database()
        database.sql(SCHEMA)
        psql = server.client_command(database.name)
        receiver = [find_program("pg_receivewal"), "--no-sync", "--no-loop", "-D.", "-d", psql[-1]]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, **server.owner}
        others = [subprocess.Popen(command, **quiet) for command in ([*psql, "-c", HELD], receiver)]
        busy = "SELECT count(*) FROM pg_stat_activity a LEFT JOIN pg_stat_replication r USING (pid)"
        wait_until(lambda: database.sql(f"{busy} WHERE wait_event = 'PgSleep' OR r.state = 'streaming'") == "2")
        yield database
        for other in others:
            other.kill()
            other.wait()


def serve(launcher, database, **variables):
    env = database.env | {f"POSTGRES_{name.upper()}": value for name, value in variables.items()}
    return launcher.serve(None, "--prebuilt=postgres", env=env)


def without_descriptions(schema):
    properties = {
        name: {k: v for k, v in p.items() if k not in ("description", "enum")}
        for name, p in schema["properties"].items()
    }
    return properties, sorted(schema["required"])


def test_tools_parameters_hints_and_toolsets_are_upstreams(toolbox, upstream, database):
    servers = serve(toolbox, database), serve(upstream, database)
    ours, theirs = (server.client().tools() for server in servers)
    for name in "describe_schema", "search_schema":
        assert ours.pop(name)["annotations"]["readOnlyHint"] is True
    assert all(entry["description"] for entry in ours.values())
    ours, theirs = (
        {name: (without_descriptions(t["inputSchema"]), t.get("annotations")) for name, t in tools.items()}
        for tools in (ours, theirs)
    )
    assert ours == theirs
    for toolset in "data", "monitor", "health", "view-config", "replication":
        ours, theirs = (list(server.client(path=f"/mcp/{toolset}").tools()) for server in servers)
        assert sorted(ours) == sorted(theirs)


def test_every_tool_gives_upstreams_columns_and_values(toolbox, upstream, database):
    ours, theirs = serve(toolbox, database).client(), serve(upstream, database).client()
    for name in theirs.tools():
        mine, other = (client.rows(name, ARGUMENTS.get(name)) for client in (ours, theirs))
        assert mine and other, name
        assert list(mine[0]) == list(other[0]), name
        assert name in CHANGING or mine == other, name
    for name, arguments in FILTERS:
        assert ours.rows(name, arguments) == theirs.rows(name, arguments), (name, arguments)


def test_the_monitors_find_what_is_going_on(toolbox, database):
    client = serve(toolbox, database).client()
    for name in "list_active_queries", "long_running_transactions", "list_locks":
        assert HELD in [row["query"] for row in client.rows(name, ARGUMENTS.get(name))]
    assert HELD not in str(
        client.rows("list_active_queries", {"min_duration": "0", "exclude_application_names": "x, psql"})
    )
    assert client.rows("long_running_transactions", {"min_duration": "1 day"}) == []
    assert "holds RowShareLock on relation hr.secret_staff" in str(client.rows("list_locks"))
    assert [row["state"] for row in client.rows("replication_stats")] == ["streaming"]
    by_size = client.rows("list_table_stats", {"schema_name": "", "sort_by": "size", "limit": 5})
    assert [row["total_size_bytes"] for row in by_size] == sorted(
        (row["total_size_bytes"] for row in by_size), reverse=True
    )
    names = [
        row["database_name"]
        for row in client.rows("list_database_stats", {"include_templates": True, "database_name": "templ"})
    ]
    assert names == ["template0", "template1"]


def test_every_type_loads_by_its_name_alone(toolbox, upstream, database):
    documents = "".join(path.read_text() for path in ROOT.glob("prebuilt/types/postgres-*.yaml"))
    types = re.findall(r"(?m)^name: (postgres-.*)", documents)
    assert len(types) == 22
    for launcher in toolbox, upstream:
        assert sorted(launcher.serve([database.source(), *(tool(t, t) for t in types)]).client().tools()) == sorted(
            types
        )


def test_search_schema_is_brief(toolbox, database):
    client = serve(toolbox, database).client()

    def found(pattern, **more):
        return [tuple(row.values()) for row in client.rows("search_schema", {"pattern": pattern, **more})]

    assert found("CUSTOMER") == [
        ("shop", "customers", None, None, None),
        ("shop", "orders", "customer", "integer", None),
    ]
    assert found("euro") == [("shop", "orders", "total", "numeric(8,2)", "In euros")]
    assert found("what%bought") == [("shop", "orders", None, None, "What was bought")]
    assert len(found("", limit=3)) == 3
    assert found("' OR true --") == found("\\") == []


def test_a_role_is_shown_only_what_it_can_read(toolbox, upstream, database):
    login = new_role(database, "reader")
    database.sql(
        f"GRANT SELECT ON plain, hr.secret_staff TO {login['user']};"
        f"GRANT SELECT (id) ON shop.customers TO {login['user']}"
    )
    client = serve(toolbox, database, **login).client()
    tables = {
        row["object_name"]: [c["column_name"] for c in row["object_details"]["columns"]]
        for row in client.rows("list_tables")
    }
    assert "secret_keys" in str(serve(upstream, database, **login).client().rows("list_tables"))
    assert tables == {"plain": ["n", "third"], "customers": ["id"]}
    assert (
        client.rows("search_schema", {"pattern": "secret"}) == client.rows("search_schema", {"pattern": "email"}) == []
    )
    for name in client.tools():
        assert not client.call(name, ARGUMENTS.get(name)).get("isError"), name
    database.sql(f"DROP OWNED BY {login['user']}")


def test_no_catalogue_tool_describes_an_unlisted_table(toolbox, database):
    client = serve(toolbox, database, allowed_tables="[shop.*, PLAIN]", readonly="true").client()
    assert [row["object_name"] for row in client.rows("list_tables")] == ["plain", "customers", "events", "orders"]
    for name in client.tools():
        result = client.call(name, ARGUMENTS.get(name))
        assert not result.get("isError") and "secret" not in str(result), name
    assert client.rows("get_column_cardinality", {"table_name": "secret_keys"}) == []
    assert "not in the allowed list" in client.tool_error("get_query_plan", {"query": "TABLE secret_keys"})


@pytest.mark.parametrize(
    ("variables", "sql", "expected"),
    [
        ({"readonly": "true"}, "DELETE FROM plain", "write mode is 'blocked'"),
        ({"write_mode": "confirm"}, "DELETE FROM plain", "write mode is 'confirm'"),
        ({"allowed_tables": "[plain]", "allowed_functions": "[lastval]"}, "SELECT keep()", "or lastval"),
        ({"query_timeout": "50ms"}, "SELECT pg_sleep(3600)", "timed out"),
        ({"max_query_result_rows": "2"}, "TABLE plain", '"rows":2,"limit":"maxQueryResultRows"'),
        ({"max_result_bytes": "20"}, "TABLE plain", '"rows":1,"limit":"maxResultBytes"'),
        ({"max_rows_affected": "0"}, "DELETE FROM plain", "maxRowsAffected allows 0"),
        ({"result_format": "table"}, "SELECT 1 AS a", '"columns":["a"]'),
        ({"query_params": "{search_path: shop}"}, "SHOW search_path", '"shop"'),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_guards_are_set_by_variable(toolbox, database, variables, sql, expected):
    result = serve(toolbox, database, **variables).client().call("execute_sql", {"sql": sql})
    assert expected in result["content"][-1]["text"]
