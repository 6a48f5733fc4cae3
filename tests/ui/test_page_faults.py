"""Slips of the hand, large results, and a server that changes under the page."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from support import HOST, free_port, rows_of, tool
from support.page import copied_command, field, in_shell, parameter, press, run, select, table

pytestmark = pytest.mark.slow


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    database = request.getfixturevalue(request.param)
    database.sql("CREATE TABLE t (id int, note text); INSERT INTO t VALUES (1, 'a'), (2, 'b')")
    return database


def fixed(database, name, statement, *parameters, **fields):
    return tool(name, f"{database.source()['type']}-sql", statement=statement, parameters=parameters, **fields)


def free(database, **fields):
    return tool("sql", f"{database.source()['type']}-execute-sql", **fields)


def reload(toolbox, server, page, config, says="Reloaded"):
    count = server.log.count(says)
    toolbox.write(config)
    server.wait_for_log(says, count + 1)
    with page.expect_response("**/sources.json"):
        press(page, "Refresh")


def downloaded(page, label):
    with page.expect_download() as download:
        press(page, label)
    return download.value.path().read_bytes()


def test_a_broken_edit_shows_its_line_until_it_is_mended(toolbox, page, visit, sqlite):
    config = [sqlite.source(), select("one", "SELECT 1 AS n")]
    server = visit(config, "one")
    reload(toolbox, server, page, [*config, "kind: tool\nname: two\ntype: sqlite-sqll"], "unable to reload")
    expect(page.locator("#trouble")).to_contain_text(re.compile(r"did not load.*tools\.yaml:16:7: .*sqlite-sqll"))
    run(page, "1 row")
    reload(toolbox, server, page, config)
    expect(page.locator("#trouble")).to_be_empty()


def test_a_faulty_field_gives_no_curl_command(page, visit, database):
    statement = "UPDATE t SET note = 'x' WHERE CAST($1 AS int) IS NULL OR id = $1"
    visit([database.source(), fixed(database, "set", statement, parameter("id", "integer", required=False))], "set")
    page.evaluate("navigator.clipboard.writeText('as it was')")
    section = page.get_by_role("region", name="As curl")
    for text in ["010", "1,5", "1.5", "one"]:
        field(page, "id").fill(text)
        section.get_by_role("button").click()
        expect(field(page, "id")).to_have_attribute("aria-invalid", "true")
        expect(section.locator("pre")).to_have_text('# Correct "id" first.')
        assert page.evaluate("navigator.clipboard.readText()") == "as it was"
    field(page, "id").fill("+2")
    rows_of(json.loads(in_shell("sh", copied_command(page)).stdout)["result"])
    assert database.sql("SELECT note FROM t ORDER BY id") == "a\nx"


def test_one_gesture_is_one_write(page, visit, database):
    parameters = [parameter("id", "integer"), parameter("note")]
    visit([database.source(), fixed(database, "add", "INSERT INTO t VALUES ($1, $2)", *parameters)], "add")
    field(page, "id").fill("3")
    field(page, "note").fill("new")
    button, calls = page.get_by_role("button", name="Run"), []
    page.on("request", lambda request: request.url.endswith("/mcp") and calls.append(request))

    def settle():
        expect(button).to_have_attribute("aria-disabled", "false")

    button.hover()
    for count in [1, 2]:  # slowly enough for the first call to end in between
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        settle()
    for place, modifier in [
        (field(page, "id"), "Shift"),
        (field(page, "note"), None),
        (button, None),
        (button, "Control"),
    ]:
        place.focus()
        if modifier:
            page.keyboard.down(modifier)
        for _ in range(4):
            page.keyboard.down("Enter")
            settle()
        for key in filter(None, ["Enter", modifier]):
            page.keyboard.up(key)
    assert (len(calls), database.sql("SELECT count(*) FROM t WHERE note = 'new'")) == (5, "5")


@pytest.mark.parametrize("format", ["rows", "table"])
def test_a_write_says_how_many_rows_it_changed(page, visit, database, format):
    visit([database.source(resultFormat=format), free(database)], "sql")
    run(page, "1 row changed ·", sql="UPDATE t SET note = 'x' WHERE id = 1")
    run(page, "0 rows changed ·", sql="UPDATE t SET note = 'x' WHERE id = 9")
    run(page, "2 rows changed, 2 rows returned", sql="UPDATE t SET note = 'y' RETURNING id")
    run(page, "2 rows ·", sql="SELECT * FROM t")


def test_a_lost_reply_leaves_the_outcome_unknown(page, visit, database):
    visit([database.source(), free(database)], "sql")
    for count, lose in enumerate(
        [lambda route: route.abort(), lambda route: route.fulfill(status=504, body="late")], 3
    ):
        page.route("**/mcp", lambda route, _, lose=lose: (route.fetch(), lose(route)), times=1)
        run(page, "Outcome unknown", sql="INSERT INTO t VALUES (3, 'c')")
        expect(page.get_by_role("alert")).to_contain_text("check the data")
        run(page, f"{count} rows", sql="SELECT * FROM t")


def test_names_rank_before_descriptions(page, visit, sqlite):
    tools = [select(name, "SELECT 1") for name in ["all_get_order", "get_order_lines", "get_order"]]
    tools.append(select("cancel", "SELECT 1", description="Call get_order first."))
    visit([sqlite.source(), *tools, {"kind": "group", "name": "first", "tools": ["cancel"]}])
    page.get_by_label("Search tools").fill("get_order")
    expect(page.locator("nav b")).to_have_text(["get_order", "get_order_lines", "all_get_order", "cancel"])
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("get_order")


def test_pasted_lines_stay_lines(page, visit, database):
    statement = "INSERT INTO t VALUES (3, CAST($1 AS text) || CAST($2 AS text))"
    visit(
        [database.source(), fixed(database, "add", statement, parameter("note"), parameter("key", secure=True))], "add"
    )
    page.evaluate("navigator.clipboard.writeText('one\\ntwo\\n\\nfour')")
    for name in ["note", "key"]:
        field(page, name).press("Control+v")
        expect(field(page, name)).to_have_attribute("rows", "4")
    page.keyboard.type("\nfive")  # in a text of several lines, Enter starts another
    run(page, "1 row changed")
    assert database.sql("SELECT note FROM t WHERE id = 3") == "one\ntwo\n\nfourone\ntwo\n\nfour\nfive"


def test_a_large_result_has_pages_and_downloads(page, visit, database):
    columns = ", ".join(f"'text ' || i AS c{n}" for n in range(29))
    sql = f"WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 5000) SELECT i, {columns} FROM n"
    visit([database.source(), free(database)], "sql")
    run(page, "5,000 rows", sql=sql)
    numbers = page.locator("tbody th")
    press(page, "Last")
    expect(numbers.last).to_have_text("5000")
    page.get_by_text("This page as JSON").click()
    for typed, first in [("37", 3601), ("0", 1), ("999", 4901)]:
        field(page, "Page").fill(typed)
        page.keyboard.press("Enter")
        expect(numbers.first).to_have_text(str(first))
        expect(page.locator("details pre")).to_contain_text(f'"i": {first},')
        assert [row["i"] for row in json.loads(page.locator("details pre").text_content())] == [
            *range(first, first + 100)
        ]

    rows = [{"i": i} | {f"c{n}": f"text {i}" for n in range(29)} for i in range(1, 5001)]
    assert json.loads(downloaded(page, "Download JSON")) == rows
    lines = downloaded(page, "Download CSV").decode("utf-8-sig").splitlines()
    assert list(csv.DictReader(lines)) == [row | {"i": str(row["i"])} for row in rows]


def test_a_cell_stays_text_in_a_spreadsheet(page, visit, sqlite):
    cells = {
        "'=1+1'": '"\'=1+1"',
        "' @SUM(A1)'": '"\' @SUM(A1)"',
        "'+1'": '"\'+1"',
        "'-1+A1'": '"\'-1+A1"',
        "char(9) || 'a'": '"\'\ta"',
        "'a\",=b' || char(10) || 'é'": '"a"",=b\né"',
        "-9007199254740993": "-9007199254740993",
        "''": '""',
        "NULL": "",
    }
    visit([sqlite.source(), select("odd", " UNION ALL ".join(f"SELECT {cell} AS '=h'" for cell in cells))], "odd")
    run(page, "9 rows")
    assert downloaded(page, "Download CSV").decode().split("\r\n") == ['\ufeff"\'=h"', *cells.values(), ""]


def test_a_refresh_keeps_what_was_typed_and_old_rows_say_so(toolbox, page, visit, database):
    pick = parameter("id", "integer", allowedValues=[1, 2], required=False)
    choose = fixed(database, "choose", "SELECT CAST($1 AS int) AS id", pick)
    server = visit([database.source(), free(database), choose], "choose")
    field(page, "id").select_option("2")
    page.get_by_role("link", name="sql").click()
    old = page.get_by_text("Old: the form or the tool has changed")
    sql = "SELECT note\nFROM t WHERE id = 1"
    run(page, "1 row", sql=sql)
    expect(old).to_be_hidden()
    field(page, "sql").fill(f"{sql}0")
    expect(old).to_be_visible()
    field(page, "sql").fill(sql)
    expect(old).to_be_hidden()

    choose["parameters"][0]["allowedValues"] = [1]
    reload(toolbox, server, page, [database.source(), free(database, description="Reworded."), choose])
    expect(page.locator(".description")).to_have_text("Reworded.")
    expect(field(page, "sql")).to_have_value(sql)
    expect(old).to_be_visible()
    assert table(page) == [["note"], ["a"]]
    press(page, "Run")
    expect(old).to_be_hidden()

    page.get_by_role("link", name="choose").click()
    press(page, "Run")
    expect(field(page, "id")).to_have_accessible_description(re.compile("no longer allowed"))


def test_forty_sources_on_a_phone(page, visit, sqlite, postgres):
    down = postgres.source("down", port=free_port())
    page.set_viewport_size({"width": 380, "height": 700})
    visit([*(sqlite.source(f"source_number_{n}") for n in range(39)), down], "", "--defer-source-connect")
    page.get_by_text("40 sources: 1 not ready").click()
    expect(page.locator("#sources li").first).to_contain_text(re.compile(f"down unavailable.*{HOST}"))
    assert page.locator("header").bounding_box()["height"] < 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    assert down["password"] not in page.content()


def test_the_banner_goes_when_the_server_is_back(toolbox, page, visit, sqlite):
    server = visit([sqlite.source(), select("one", "SELECT 1")], "one")
    expect(page.locator("#sources li")).to_have_text(["db ready"])
    server.stop()
    press(page, "Refresh")
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    toolbox.serve(None, "--ui", port=server.port)
    expect(page.locator("#trouble")).to_be_empty()
    expect(page.locator("#sources li")).to_have_text(["db ready"])


def test_choices_numbers_and_emoji_as_a_person_means_them(page, visit, sqlite):
    parameters = [
        parameter("version", allowedValues=["v1.0", "v2.0"]),
        parameter("text", allowedValues=["a", "(?s).+"]),
        parameter("share", "float"),
    ]
    visit([sqlite.source(), select("echo", "SELECT ? AS v, ? AS t, ? AS s", *parameters)], "echo")
    expect(field(page, "version").locator("option")).to_have_text(["(not set)", "v1.0", "v2.0"])
    field(page, "version").select_option("v2.0")
    family = "👨‍👩‍👧"
    for typed, share, start in [(".5", "0.5", 299), ("-.25", "-0.25", 297), ("+5.", "5", 294)]:
        run(page, "1 row", text="x" * start + family, share=typed)
        expect(page.locator("td")).to_have_text(["v2.0", f"{'x' * start}… all {start + 5} characters", share])
