"""A secure value is hidden where it can be, and nothing else is: not the model's SQL, and not our own words."""

import json

import pytest

from support import tool

CAN_ASK = {"elicitation": {"form": {}}}
TENANT = {"name": "tenant", "type": "string", "secure": True}
TEXT = {"name": "text", "type": "string"}


def question_of(result):
    return result["inputRequests"]["confirm"]["params"]["message"]


def audited(toolbox):
    return [json.loads(line) for line in (toolbox.dir / "audit.log").read_text().splitlines()]


def test_free_form_sql_is_shown_and_logged_as_the_model_wrote_it(toolbox, postgres):
    postgres.sql("CREATE TABLE goods (id int PRIMARY KEY, active int, kind text); CREATE TABLE organic_1 (n int)")
    session = [TENANT | {"setting": "app.tenant", "description": "Whose."}]
    guards = {"writeMode": "confirm", "allowedTables": ["goods"], "maxRowsAffected": 1}
    server = toolbox.serve(
        [postgres.source(**guards), tool("sql", "postgres-execute-sql", sessionParameters=session)],
        "--audit-log=audit.log",
    )
    client, update = server.client(capabilities=CAN_ASK), "UPDATE goods SET active=1, kind='organic' WHERE id=1"

    def said(tenant):
        question = question_of(client.call("sql", {"sql": update}, {"tenant": tenant}))
        return question, client.tool_error("sql", {"sql": "TABLE organic_1"}, {"tenant": tenant})

    question, refusal = said("zzzzzzzzzz")
    assert question.endswith(f"Statement:\n{update}") and "'organic_1'" in refusal.replace("public.", "")
    for tenant in ("1", "org_1001", "goods", "write to table", "sql"):
        assert said(tenant) == (question, refusal)
    assert [(line["sql"], line["error"]) for line in audited(toolbox)] == [
        (update, question),
        ("TABLE organic_1", refusal),
    ] * 6

    def error(sql, tenant):
        return client.tool_error("sql", {"sql": sql}, {"tenant": tenant})

    assert 'column "organic" does not exist' in error("SELECT organic FROM goods", "org_1001")
    assert "unable to execute query: " in error("SELECT nothing FROM goods", "unable to execute query")
    assert '"[hidden]"' in error("SELECT ('o' || 'rg_' || 1001)::int", "org_1001")


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("INSERT INTO notes_{{.tenant}} VALUES (1, '{{.text}}')", "INSERT INTO notes_[hidden] VALUES (1, 'a 1 b')"),
        ('{{$t := printf "%s_%s" "notes" .tenant}}DELETE FROM {{$t}} WHERE n=1', "DELETE FROM [hidden] WHERE n=1"),
        (
            "DELETE FROM notes_1 WHERE body IN ({{range $k, $v := .}}'{{$k}}={{$v}}',{{end}} '')",
            "DELETE FROM notes_1 WHERE body IN ('tenant=[hidden]','text=a 1 b', '')",
        ),
        (
            '{{if eq .tenant "1"}}DELETE FROM notes_{{with .tenant}}{{.}}{{end}}{{else}}SELECT 1{{end}}',
            "DELETE FROM notes_[hidden]",
        ),
    ],
)
def test_a_template_hides_just_what_it_pasted(toolbox, sqlite, statement, shown):
    sqlite.sql("CREATE TABLE notes_1 (n int, body text)")
    write = tool("write", "sqlite-sql", statement=statement, templateParameters=[TENANT, TEXT])
    server = toolbox.serve([sqlite.source(writeMode="confirm"), write], "--audit-log=audit.log")
    question = question_of(server.client(capabilities=CAN_ASK).call("write", {"text": "a 1 b"}, {"tenant": "1"}))
    above, _, below = question.partition("Statement:\n")

    assert below == shown == audited(toolbox)[0]["sql"]
    assert '  text: "a 1 b"\nTables: notes_[hidden]\n' in above and "notes_1" not in above


def test_a_refusal_hides_a_pasted_name_and_keeps_its_list(toolbox, sqlite):
    sqlite.sql("CREATE TABLE organic (n int); CREATE TABLE notes_org_1001 (n int)")
    read = tool("read", "sqlite-sql", statement="SELECT * FROM notes_{{.tenant}}", templateParameters=[TENANT])
    client = toolbox.serve([sqlite.source(allowedTables=["organic"]), read]).client()

    assert client.tool_error("read", secure={"tenant": "org_1001"}) == (
        "query accesses table 'notes_[hidden]', which is not in the allowed list: organic"
    )
