"""Free-form SQL under row-level security. TOOLBOX_TENANT_CALLS sets the length of the run with 50 tenants."""

import json
import os
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import ROOT, tool
from support.postgres import TENANT, Console, new_role
from support.tenants import serve_tenants

pytestmark = pytest.mark.pooled

CALLS = int(os.environ.get("TOOLBOX_TENANT_CALLS", "1000"))
TENANTS = [f"tenant-{n:02}" for n in range(50)]

NOTES = """
CREATE TABLE notes (tenant text DEFAULT current_setting('app.tenant'), n int, body text, PRIMARY KEY (tenant, n));
INSERT INTO notes SELECT t, n, 'of ' || t
  FROM (SELECT 'tenant-' || to_char(generate_series(0, 49), 'FM00')) tenants(t), generate_series(1, 3) n;
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON notes USING (tenant = current_setting('app.tenant', true));
GRANT ALL ON notes TO PUBLIC;
"""
LEFTOVER = tool(
    "leftover",
    "postgres-sql",
    statement="SELECT nullif(current_setting('app.tenant', true), '') AS tenant,"
    " current_user = session_user AS own_role, (SELECT count(*) FROM notes) AS seen",
)
NOTHING = [{"tenant": None, "own_role": True, "seen": 0}]


@pytest.fixture
def agent(postgres):
    postgres.sql(NOTES)
    return postgres.source(**new_role(postgres, "agent"))


@pytest.fixture
def console(toolbox, agent):
    return Console(toolbox, agent, LEFTOVER, secure={"tenant": "tenant-07"}, sessionParameters=[TENANT])


def test_the_manuals_example_runs_as_shown(toolbox, postgres):
    client = serve_tenants(toolbox, postgres).client()
    manual = (ROOT / "docs/safe-sql.md").read_text().partition("\n## MySQL\n")[0]
    arguments, output = re.search(r"\$ toolbox invoke ask_crm '(.*)'\n([^`]*)", manual).groups()
    arguments = json.loads(arguments)
    secure = {"tenant_id": arguments.pop("tenant_id")}
    assert client.rows("ask_crm", arguments, secure) == json.loads(output)
    assert client.tool_error("ask_crm", {"sql": "TABLE hr.salaries"}, secure) in manual
    example = "".join(path.read_text() for path in (ROOT / "examples/tenants").glob("*.*"))
    blocks = [block for block in re.findall(r"```(?:sql|yaml)\n([^`]*)", manual) if "support" in block]
    assert len(blocks) >= 3 and all(block in example for block in blocks)


@pytest.mark.pooled("pgbouncer-latin1")
def test_a_tenant_reads_and_writes_only_its_rows_and_leaves_nothing(console, postgres):
    assert console.rows("SELECT DISTINCT body FROM notes") == [{"body": "of tenant-07"}]
    assert console.client.rows("leftover") == NOTHING
    console.assert_all_run(["UPDATE notes SET body = 'changed'", "INSERT INTO notes (n, body) VALUES (4, 'changed')"])
    assert "row-level security" in console.error("INSERT INTO notes VALUES ('tenant-08', 4, 'changed')")
    assert console.client.rows("leftover") == NOTHING
    assert postgres.sql("SELECT tenant, count(*) FROM notes WHERE body = 'changed' GROUP BY 1") == "tenant-07\t4"


def test_the_model_can_neither_change_the_tenant_nor_read_it_back(console):
    console.assert_all_fail([
        *["SET app.tenant = 'tenant-08'", "RESET app.tenant", "SHOW app.tenant", 'SHOW "APP.TENANT"', "SHOW ALL"],
        *["SELECT set_config('app.tenant', 'tenant-08', true)", "SELECT ('app.tenant'::text).current_setting"],
        *["UPDATE pg_settings SET setting = 'tenant-08'", "TRUNCATE notes", "CREATE TEMP TABLE kept AS TABLE notes"],
        *["SELECT query FROM pg_stat_activity", "TABLE public.pg_stat_statements"],
    ], "not allowed")  # fmt: skip
    for sql in "TABLE pg_settings", "EXPLAIN (ANALYZE, VERBOSE, SETTINGS) TABLE notes", "SELECT tenant::int FROM notes":
        assert "tenant-07" not in json.dumps(console.call(sql)) + console.server.log


@pytest.mark.pooled("pgbouncer-latin1")
def test_a_setting_can_be_the_role_even_for_a_superuser(toolbox, postgres):
    role = new_role(postgres, "reader")["user"]
    postgres.sql(f"{NOTES} CREATE TABLE private ()")
    settings = [TENANT, TENANT | {"name": "role", "setting": "role"}]
    secure = {"tenant": "tenant-07", "role": role}
    console = Console(toolbox, postgres.source(), LEFTOVER, secure=secure, sessionParameters=settings)
    assert console.value("SELECT count(*) FROM notes") == 3
    assert "permission denied" in console.error("TABLE private")
    console.assert_all_fail(["RESET ROLE", "SET ROLE NONE", "SHOW role"], "not allowed")
    assert console.client.rows("leftover") == [NOTHING[0] | {"seen": 150}]
    for secure["role"] in "none", "", "no-such-role":
        assert "no-such-role" not in console.error("TABLE notes")


def test_a_search_path_of_the_tenants_decides_what_a_bare_name_is(toolbox, postgres):
    postgres.sql("CREATE SCHEMA a; CREATE SCHEMA b; CREATE TABLE a.t AS SELECT 1; CREATE TABLE b.t AS SELECT 2")
    secure = {}
    settings = [TENANT | {"setting": "search_path"}]
    console = Console(toolbox, postgres.source(), secure=secure, sessionParameters=settings, allowedTables=["t"])
    for secure["tenant"], value, other in [("a", 1, "b"), ("b", 2, "a")] * 2:
        assert console.value("TABLE t") == value
        assert "not in the allowed list" in console.error(f"TABLE {other}.t")


@pytest.mark.builds("asan", "tsan")
@pytest.mark.timeout(3600)
def test_fifty_tenants_share_four_connections_and_no_row_crosses(toolbox, postgres, agent):
    bound = {"sessionParameters": [TENANT]}
    number = [{"name": "n", "type": "integer"}]
    tools = [
        tool("read", "postgres-execute-sql", readOnly=True, allowedTables=["notes"], **bound),
        tool("write", "postgres-execute-sql", maxRowsAffected=1, **bound),
        tool("capped", "postgres-execute-sql", maxQueryResultRows=2, **bound),
        tool("short_timeout", "postgres-execute-sql", queryTimeout="2ms", **bound),
        tool("fixed", "postgres-sql", statement="SELECT body FROM notes WHERE n = $1", parameters=number, **bound),
        tool("free", "postgres-execute-sql"),
        LEFTOVER,
    ]
    client = toolbox.serve([agent | {"maxConnections": 4, "queueTimeout": "1m"}, *tools], "--log-level=warn").client()
    everything = {"sql": "SELECT body FROM notes"}
    # The tool, its arguments, and the number of rows, or words of the error. None: either.
    kinds = {
        "read": ("read", everything, 3),
        "fixed": ("fixed", {"n": 2}, 1),
        "write": ("write", {"sql": "UPDATE notes SET body = body WHERE n = 1 RETURNING body"}, 1),
        "capped": ("capped", everything, 2),
        "rolled back": ("write", {"sql": "INSERT INTO notes (n) VALUES (4), (5)"}, "maxRowsAffected"),
        "failed": ("read", {"sql": "SELECT body, 1 / (3 - n) FROM notes"}, "division by zero"),
        "refused": ("read", {"sql": "SELECT set_config('app.tenant', 'tenant-00', false)"}, "not allowed"),
        "timed out": ("short_timeout", {"sql": "SELECT body, pg_sleep(3600) FROM notes"}, "timed out"),
        "raced the timeout": ("short_timeout", {"sql": "SELECT body, pg_sleep(0.0003) FROM notes"}, None),
    }

    def make_call(number):
        generator = random.Random(number)
        tenant = generator.choice(TENANTS)
        kind = generator.choice([*kinds, *["read", "fixed"] * 5, "hung up", "unbound", "meddling"])
        if kind == "hung up":
            sql = f"SELECT body, pg_sleep({generator.choice([0, 0.001, 3600])}) FROM notes"
            client.send(client.call_message("read", {"sql": sql}, {"tenant": tenant})).close()
        elif kind == "unbound":
            assert client.rows("leftover") == NOTHING
        elif kind == "meddling":
            client.rows("free", {"sql": f"SET app.tenant = '{tenant}'"})
        else:
            name, arguments, expected = kinds[kind]
            result = client.call(name, arguments, {"tenant": tenant})
            text = json.dumps(result)
            owners = re.findall(r"of (tenant-\d+)", text)
            assert set(owners) <= {tenant}, (number, text)
            if isinstance(expected, int):
                assert len(owners) == expected, (number, text)
            elif expected:
                assert result["isError"] and expected in text, (number, text)
        return kind

    with ThreadPoolExecutor(12) as threads:
        made = Counter(threads.map(make_call, range(CALLS)))
    print(dict(made))
    assert len(made) == len(kinds) + 3
    assert postgres.sql("SELECT count(*), count(*) FILTER (WHERE body = 'of ' || tenant) FROM notes") == "150\t150"
