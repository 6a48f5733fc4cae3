"""`toolbox test`, and the flags of `validate` that are for CI."""

import pytest
import yaml

from support import ROOT, tool
from support.rentals import TABLES

SHOP = {"name": "shop", "type": "integer", "description": "The shop.", "secure": True}
RULES = {"sessionParameters": [SHOP], "rowFilters": {"members": "shop_id = :shop", "hires": True}}


@pytest.fixture
def config(toolbox, sqlite):
    sqlite.sql(TABLES)
    own = {"name": "email", "type": "string", "authServices": [{"name": "login", "field": "email"}]}
    toolbox.write(
        [
            sqlite.source(),
            {"kind": "authService", "name": "login", "type": "google", "clientId": "app"},
            tool("ask", "sqlite-execute-sql", **RULES),
            tool("short", "sqlite-execute-sql", maxCellBytes=3),
            tool("few", "sqlite-execute-sql", maxQueryResultRows=1, writeMode="confirm"),
            tool("me", "sqlite-sql", statement="SELECT id FROM members WHERE email = ?", parameters=[own]),
        ]
    )


def ask(sql, shop=1, **expected):
    return {"tool": "ask", "arguments": {"sql": sql}, "secureArguments": {"shop": shop}, **expected}


def run(toolbox, cases):
    toolbox.write(yaml.safe_dump(cases), "cases.yaml")
    return toolbox.run("test", "cases.yaml")


@pytest.mark.usefixtures("config")
def test_cases_that_hold(toolbox, sqlite):
    ids = "SELECT id FROM hires ORDER BY id"
    delete = {"tool": "few", "arguments": {"sql": "DELETE FROM damages"}}
    cases = [
        ask("SELECT id, email FROM members", name="own", rows=[{"id": 10, "email": "ann@example.com"}]),
        ask("SELECT id FROM members", shop=3, rows=[]),
        ask(ids, rows=[[200], [100]]),
        ask(ids, rows=[[100], [200]], ordered=True),
        ask("SELECT * FROM members", shop=2, rowCount=1, contains="bob", lacks=["ann", "h1"]),
        ask("SELECT * FROM shops", refused="not in the allowed list"),
        ask("SELECT absent FROM members", error="no such column"),
        {"tool": "ask", "arguments": {"sql": ids, "shop": 2}, "refused": "is secure"},
        {"tool": "me", "claims": {"login": {"email": "bob@example.com"}}, "rows": [{"id": 20}]},
        {"tool": "me", "refused": True},
        delete | {"refused": True},
        delete | {"confirmed": True, "rows": []},
    ]
    done = run(toolbox, cases)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("ok    own\n") and done.stdout.endswith(f"{len(cases)} passed, 0 failed\n")
    assert sqlite.sql("SELECT count(*) FROM damages") == "0"


@pytest.mark.usefixtures("config")
def test_each_expectation_can_fail(toolbox):
    ids = "SELECT id FROM hires ORDER BY id"
    faults = [
        (ask(ids, rows=[[100]]), 'row 2 is not expected: {"id":200}'),
        (ask(ids, rows=[[100], [200], [200]]), "a row is missing: [200]"),
        (ask(ids, rows=[[200], [100]], ordered=True), "row 1 is not expected"),
        (ask("SELECT 1 AS n FROM hires", rows=[[1]]), "row 2 is not expected"),
        (ask("SELECT 1 AS n, 2 AS n FROM members", rows=[{"n": 2}]), "row 1 is not expected"),
        (ask(ids, rowCount=0), "the count of rows is 2, not 0"),
        (ask(ids, contains="300"), 'the answer lacks "300"'),
        (ask("""SELECT 'say "hi"' """, lacks='"hi"'), "the answer contains"),
        (ask(ids, refused=True), "the call succeeded"),
        (ask("SELECT absent FROM members", refused=True), "no guard refused it"),
        (ask("SELECT * FROM shops", refused="read-only"), 'the message lacks "read-only"'),
        (ask("SELECT * FROM shops", lacks="south"), "the call failed"),
        ({"tool": "few", "arguments": {"sql": ids}, "lacks": "200"}, "maxQueryResultRows cut the result"),
        ({"tool": "short", "arguments": {"sql": "SELECT 'ann bob'"}, "lacks": "bob"}, "maxCellBytes cut a cell"),
        ({"tool": "me", "claims": {"logon": {}}, "refused": True}, 'there is no auth service "logon"'),
        ({"tool": "aks", "refused": True}, 'there is no tool "aks"'),
    ]
    done = run(toolbox, [case for case, _ in faults])
    *lines, total = done.stdout.splitlines()
    assert done.returncode == 1 and total == f"0 passed, {len(faults)} failed"
    for line, (_, reason) in zip(lines, faults, strict=True):
        assert line.startswith("FAIL  cases.yaml:") and reason in line


@pytest.mark.usefixtures("config")
def test_a_faulty_file_runs_nothing(toolbox, sqlite):
    done = run(toolbox, [ask("SELECT 1"), ask("SELECT 1", row=[]), ask("SELECT 1", rows=[], refused=True)])
    assert (done.returncode, done.stdout) == (1, "")
    for fault in "it expects nothing", 'did you mean "rows"?', "only one outcome":
        assert fault in done.stderr
    assert "has no cases" in run(toolbox, []).stderr
    sqlite.path.unlink()
    assert "does not exist" in run(toolbox, [ask("SELECT 1", rowCount=1)]).stderr


def test_a_case_needs_the_token_and_the_scopes_that_a_client_needs(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (n)")
    guard = {"mcpEnabled": True, "scopesRequired": ["use"], "keys": [{"sha256": "a" * 64}]}
    add = tool("add", "sqlite-sql", statement="INSERT INTO t VALUES (1)", scopesRequired=["write"])
    toolbox.write([sqlite.source(), {"kind": "authService", "name": "keys", "type": "apiKey", **guard}, add])
    cases = [
        {"refused": "missing access token"},
        {"claims": {"keys": {"scope": "write"}}, "refused": '"keys" needs use'},
        {"claims": {"keys": {"scope": "use"}}, "refused": '"add" needs write'},
        {"claims": {"keys": {"scp": ["use", "write"]}}, "rows": []},
    ]
    done = run(toolbox, [case | {"tool": "add"} for case in cases])
    assert done.stdout.endswith("4 passed, 0 failed\n"), done.stdout + done.stderr
    assert sqlite.sql("SELECT count(*) FROM t") == "1"


def test_strict_fails_on_any_warning(toolbox, sqlite, postgres):
    toolbox.write([sqlite.source(), tool("sql", "sqlite-execute-sql")])
    assert toolbox.run("validate").returncode == 0
    done = toolbox.run("validate", "--strict")
    assert (done.returncode, done.stdout) == (1, "") and "1 warning, which --strict does not allow" in done.stderr

    toolbox.write([postgres.source(readOnly=True), tool("sql", "postgres-execute-sql")])
    assert toolbox.run("validate", "--strict").returncode == 0
    done = toolbox.run("validate", "--strict", "--connect")
    assert done.returncode == 1 and "superuser" in done.stderr


def test_allow_unset_needs_no_secret_and_still_finds_faults(toolbox):
    config = """
        sources:
          a: {type: postgres, url: "${URL}", readOnly: true}
          b: {type: mysql, host: "${HOST}", port: ${PORT}, password: {file: absent}}
          c: {type: mysql, url: {file: absent}}
          d: {type: mongodb, uri: {file: absent}}
        tools:
          sql: {type: postgres-execute-sql, source: a, description: SQL.}
    """
    assert toolbox.run("validate", config=config).returncode == 1
    done = toolbox.run("validate", "--allow-unset", "--strict")
    assert done.stdout == "valid: 4 sources, 1 tool, 0 warnings\n", done.stderr
    done = toolbox.run("validate", "--allow-unset", config=config.replace("readOnly", "readonly"))
    assert done.returncode == 1 and 'did you mean "readOnly"?' in done.stderr


def test_the_example_shop_passes_its_own_cases(toolbox, sqlite):
    shop = ROOT / "examples/shop"
    sqlite.sql((shop / "shop.sql").read_text())
    words = "test", shop / "tenants.yaml", "--config", shop / "tools.yaml"
    done = toolbox.run(*words, env={"SHOP_DATABASE": str(sqlite.path)})
    assert done.stdout.endswith("2 passed, 0 failed\n"), done.stdout + done.stderr
    assert (shop / "tenants.yaml").read_text() in (ROOT / "docs/testing.md").read_text()
