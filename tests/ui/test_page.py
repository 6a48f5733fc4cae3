"""The web page's forms, results and secrets."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from support import HOST, free_port, rows_of, tool, wait_until
from support.issuer import Issuer
from support.page import copied_command, field, in_shell, parameter, press, run, select, table

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;</b>'
SHELL_TEXT = 'it\'s "$HOME" `id` $(id) \\n \\ ! é'


def test_the_files_are_served_only_with_the_flag(toolbox, sqlite):
    without, server = toolbox.serve([sqlite.source()]), toolbox.serve(None, "--ui")
    for path in ["/ui", "/ui/", "/ui/tools", "/ui/toolsets", "/ui/app.js", "/ui/catalog.json"]:
        assert without.fetch("GET", path).status == 404
        response = server.fetch("GET", path)
        assert response.status == 200
        assert "default-src 'self'" in response.headers["Content-Security-Policy"]
    assert server.fetch("GET", "/ui/missing.js").status == 404


def test_a_read_only_hint_does_not_pass_for_a_tool_that_cannot_write(toolbox):
    """The page warns of a lost reply unless the tool cannot write."""
    nowhere = f"{HOST}:{free_port()}"
    login = {"user": "u", "password": "p", "database": "d"}
    collection = {"database": "d", "collection": "c"}
    config = [
        {"kind": "source", "name": "graph", "type": "neo4j", "uri": f"bolt://{nowhere}", **login},
        {"kind": "source", "name": "db", "type": "mongodb", "uri": f"mongodb://{nowhere}"},
        tool("create", "neo4j-cypher", "graph", statement="CREATE (:Note)"),
        tool("copy", "mongodb-aggregate", pipelinePayload='[{"$out": "copy"}]', pipelineParams=[], **collection),
        tool("find", "mongodb-find", filterPayload="{}", limit=1, **collection),
    ]
    tools = toolbox.serve(config, "--ui", "--defer-source-connect").fetch("GET", "/ui/catalog.json").json["tools"]
    assert [each["name"] for each in tools if each.get("cannotWrite")] == ["find"]


def test_a_tool_is_found_and_run_by_keyboard(page, visit, sqlite):
    tools = [select(name, "SELECT ? AS said", parameter("text")) for name in ["add", "echo", "loose"]]
    groups = [{"kind": "group", "name": "talk", "tools": ["echo", "add"]}]
    visit([sqlite.source(), *tools, *groups])
    expect(page.locator("nav h2")).to_have_text(["talk", "In no group"])
    expect(page.locator("nav b")).to_have_text(["echo", "add", "loose"])
    page.keyboard.type("/TALK")
    expect(page.locator("nav b")).to_have_text(["echo", "add"])
    for key in ["ArrowDown", "ArrowDown", "ArrowUp", "Enter", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("echo")
    expect(field(page, "text")).to_have_accessible_description(re.compile("This value is required"))
    page.keyboard.type("a/b\n")
    expect(page.get_by_role("status")).to_contain_text("1 row")
    assert table(page) == [["said"], ["a/b"]]

    page.get_by_role("link", name="add").click()
    expect(field(page, "text")).to_have_value("")
    page.go_back()
    expect(field(page, "text")).to_have_value("a/b")


def test_every_type_of_argument_arrives_exactly(page, visit, postgres):
    parameters = [
        parameter("big", "integer"),
        parameter("ratio", "float"),
        parameter("flag", "boolean"),
        parameter("ids", "array", items=parameter("id", "integer", description="An id.")),
        parameter("extra", "map"),
        parameter("choice", "integer", allowedValues=[1, 9007199254740995]),
        parameter("usual", "integer", default=9007199254740997),
        parameter("note"),
        parameter("absent", required=False),
    ]
    statement = """SELECT $1::int8 AS "2", $2::float8 AS "1", $3::bool AS flag, $4::int8[] AS ids, $5::jsonb AS extra,
                          $6::int8 AS choice, $7::int8 AS usual, $8::text AS empty, $9::text AS absent"""
    visit([postgres.source(), tool("all", "postgres-sql", statement=statement, parameters=parameters)], "all")
    expect(field(page, "usual")).to_have_attribute("placeholder", "default: 9007199254740997")
    field(page, "big").fill("1.5")
    field(page, "ids").fill("[1,")
    press(page, "Run")
    expect(field(page, "big")).to_be_focused()
    expect(field(page, "big")).to_have_accessible_description(re.compile("Enter a whole number"))
    expect(field(page, "ids")).to_have_accessible_description(re.compile("Enter a JSON array"))

    field(page, "flag").select_option("false")
    field(page, "choice").select_option("9007199254740995")
    field(page, "Send note empty").check()
    ratio = "0.1000000000000000055511151231257827"
    with page.expect_request("**/mcp") as sent:
        run(page, "1 row", big="9223372036854775807", ratio=ratio, ids="[9007199254740993]", extra='{"k": [true]}')
    assert f'"ratio":{ratio},' in sent.value.post_data
    assert list(zip(*table(page), strict=True)) == [
        ("2", "9223372036854775807"),
        ("1", "0.1"),
        ("flag", "false"),
        ("ids", "[9007199254740993]"),
        ("extra", '{"k":[true]}'),
        ("choice", "9007199254740995"),
        ("usual", "9007199254740997"),
        ("empty", ""),
        ("absent", "NULL"),
    ]


def test_json_survives_reading_and_writing(page, visit, sqlite):
    chance = random.Random(7)

    def tokens(depth):
        kind = chance.randrange(5 if depth else 3)
        if kind == 0:
            return [
                chance.choice(["true", "false", "null", "-0", "1.10", "1e400", "2E-3", str(chance.getrandbits(90))])
            ]
        if kind < 3:
            return [json.dumps("".join(chance.choices('"\\,:]} \n\0é😀1', k=chance.randrange(5))), ensure_ascii=False)]
        inner = []
        for _ in range(chance.randrange(4)):
            key = [chance.choice(['"2"', '"1"', '"__proto__"', '""']), ":"] if kind == 4 else []
            inner += [",", *key, *tokens(depth - 1)]
        return ["[{"[kind - 3], *inner[1:], "]}"[kind - 3]]

    documents = [tokens(4) for _ in range(500)]
    spaced = ["".join(chance.choice(["", " ", "\r\n\t"]) + token for token in document) for document in documents]
    visit([sqlite.source()])
    script = """async (texts) => {
        const { parse, stringify } = await import("/ui/json.js");
        return texts.map((text) => stringify(parse(stringify(parse(text), "  "))));
    }"""
    assert page.evaluate(script, spaced) == ["".join(document) for document in documents]


def test_markup_is_shown_as_text(page, visit, sqlite):
    source = sqlite.source(MARKUP)
    choice = parameter(MARKUP, description=MARKUP, default=MARKUP)
    show = select("show", f"SELECT ? AS '{MARKUP}'", choice, source=MARKUP, description=MARKUP)
    fail = select("fail", f"SELECT * FROM '{MARKUP}'", source=MARKUP)
    visit([source, show, fail, {"kind": "group", "name": "g", "description": MARKUP, "tools": ["show"]}], "show")
    run(page, "1 row")
    assert table(page) == [[MARKUP], [MARKUP]]
    page.get_by_text("As JSON").click()
    expect(page.locator("details pre")).to_contain_text("<b>&amp;</b>")
    for place in [".description", ".field label[for]", ".field .help", "#sources b", "nav [aria-current=true] span"]:
        expect(page.locator(place)).to_have_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    page.get_by_role("link", name="fail").click()
    run(page, "Failed")
    expect(page.get_by_role("alert")).to_contain_text(f"no such table: {MARKUP}")


def test_secrets_go_only_into_the_call_and_the_curl_line_runs(page, visit, sqlite):
    parameters = [
        parameter("text"),
        parameter("a-b", secure=True),
        parameter("a_b", "integer", secure=True),
        parameter("who", authServices=[{"name": "staff", "field": "email"}]),
    ]
    mine = select("mine", "SELECT ? AS text, ? AS a, ? AS b, ? AS who", *parameters, authRequired=["staff"])
    secret, number, urls = f"secret {SHELL_TEXT}", "9007199254740993", []
    row = {"text": SHELL_TEXT, "a": secret, "b": int(number), "who": "ann@example.com"}
    page.on("request", lambda request: urls.append(request.url))
    with Issuer() as issuer:
        token = issuer.token()
        server = visit([sqlite.source(), issuer.service(), mine, select("plain", "SELECT ?", parameters[0])], "mine")
        secure = page.get_by_role("group", name="Secure values and tokens")
        expect(secure.locator("label[for]")).to_have_text(["a-b", "a_b", "Token of staff"])
        expect(field(page, "a-b")).to_have_css("-webkit-text-security", "disc")
        expect(field(page, "who")).to_be_disabled()
        run(page, "Failed", text=SHELL_TEXT, **{"a-b": secret, "a_b": number})
        expect(page.get_by_role("alert")).to_contain_text("A valid token is needed")
        run(page, "1 row", **{"Token of staff": token})
        assert table(page)[1] == [str(value) for value in row.values()]

        command = copied_command(page)
        variables = {"SECURE_A_B": secret, "SECURE_A_B_": number, "TOKEN_STAFF": token}
        for shell in ["sh", "bash", "zsh"]:
            assert rows_of(json.loads(in_shell(shell, command, **variables).stdout)["result"]) == [row]
        unset = in_shell("bash", command, SECURE_A_B_=number, TOKEN_STAFF=token)
        assert (unset.stdout, "SECURE_A_B" in unset.stderr) == ("", True)

    kept = json.dumps([command, urls, page.url, page.context.storage_state(), page.evaluate("({...sessionStorage})")])
    assert [text for text in ["secret", number, token] if text in kept] == []
    assert all(url.startswith(server.url) for url in urls)
    page.reload()
    expect(field(page, "a-b")).to_have_value("")
    expect(field(page, "Token of staff")).to_have_value("")

    page.get_by_role("link", name="plain").click()
    field(page, "text").fill(SHELL_TEXT)
    assert rows_of(json.loads(in_shell("sh", copied_command(page)).stdout)["result"]) == [{"?": SHELL_TEXT}]


def test_mcp_authorization_hides_the_catalog_until_a_token_is_given(page, visit, sqlite):
    with Issuer() as issuer:
        config = [sqlite.source(), issuer.service(mcpEnabled=True), select("one", "SELECT 1 AS n")]
        server = visit(config, "one", "--toolbox-url", "https://toolbox.example")
        assert {server.fetch("GET", f"/ui/{name}.json").status for name in ["catalog", "sources"]} == {401}
        field(page, "Access token").fill(issuer.token(aud="other"))
        press(page, "Continue")
        expect(page.get_by_role("alert")).to_contain_text("The token was refused")
        field(page, "Access token").fill(f"Bearer {issuer.token()}")
        press(page, "Continue")
        run(page, "1 row")
        reply = in_shell("sh", copied_command(page), TOKEN_AUTHORIZATION=issuer.token())
        assert rows_of(json.loads(reply.stdout)["result"]) == [{"n": 1}]


def test_a_write_waits_for_the_person(page, visit, sqlite):
    sqlite.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)")
    visit([sqlite.source(writeMode="confirm", resultFormat="table"), tool("sql", "sqlite-execute-sql")], "sql")
    field(page, "sql").fill("DELETE FROM t WHERE a > 0")
    for keys, summary, left in [
        (["Enter"], "Declined", "2"),
        (["Tab", "Enter"], "2 rows changed", "0"),
        (["Escape"], "Declined", "0"),
    ]:
        page.keyboard.press("Control+Enter")
        expect(page.get_by_role("dialog")).to_contain_text("DELETE FROM t WHERE a > 0")
        for key in keys:
            page.keyboard.press(key)
        expect(page.get_by_role("status")).to_contain_text(summary)
        assert sqlite.sql("SELECT count(*) FROM t") == left


@pytest.mark.parametrize("format", ["rows", "table"])
def test_long_and_cut_results(page, visit, sqlite, format):
    visit([sqlite.source(maxQueryResultRows=250, resultFormat=format), tool("sql", "sqlite-execute-sql")], "sql")
    numbers = "WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 999) SELECT i FROM n"
    run(page, "250 rows, cut short", sql=numbers)
    expect(page.get_by_text("This is not the whole result")).to_be_visible()
    shown = table(page)
    for _ in range(2):
        press(page, "Next")
        shown += table(page)[1:]
    assert shown == [["i"], *([str(i)] for i in range(1, 251))]

    run(page, "1 row", sql="SELECT hex(zeroblob(500)) AS a, 2 AS b")
    press(page, "… all 1,000 characters")
    assert table(page) == [["a", "b"], ["0" * 1000, "2"]]
    run(page, "0 rows", sql="SELECT 1 WHERE 0")


def test_cancelling_ends_the_query_and_an_outage_shows(page, visit, postgres, sqlite):
    server = visit([postgres.source(), sqlite.source("file"), tool("sql", "postgres-execute-sql")], "sql")
    sleepers = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    expect(page.locator("#sources li")).to_have_text(["db ready", "file ready"])
    run(page, "Running", sql="SELECT pg_sleep(600)")
    wait_until(lambda: postgres.sql(sleepers) == "1", "the query to start")
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("Cancelled")
    wait_until(lambda: postgres.sql(sleepers) == "0", "the query to end")

    postgres.server.stop()
    run(page, "Failed")
    expect(page.locator("#sources li")).to_have_text([re.compile("^db unavailable.*refused"), "file ready"])
    expect(page.locator("article .notice.warning")).to_contain_text(re.compile("The source db is not ready.*refused"))
    expect(page.locator("nav a.down b")).to_have_text(["sql"])
    postgres.server.start()
    expect(page.locator("#sources li")).to_have_text(["db ready", "file ready"])
    expect(page.locator("nav a.down, article .notice.warning")).to_have_count(0)
    server.stop()
    press(page, "Refresh")
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    expect(page.locator("#sources li")).to_have_text(["db unknown", "file unknown"])


def test_a_narrow_dark_window(page, visit, sqlite):
    name = "a_very_long_name_" * 5
    columns = ", ".join(f"'some text' AS column_{i}" for i in range(20))
    page.set_viewport_size({"width": 320, "height": 640})
    visit([sqlite.source(), select(name, f"SELECT {columns}, ?", parameter(name, secure=True))], name)
    run(page, "1 row", **{name: "x"})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    def is_dark(property):
        colour = page.evaluate(f"getComputedStyle(document.body).{property}")
        return max(map(int, re.findall(r"\d+", colour))) < 128

    for scheme in ["light", "dark"]:
        page.emulate_media(color_scheme=scheme)
        assert (is_dark("backgroundColor"), is_dark("color")) == (scheme == "dark", scheme == "light")
