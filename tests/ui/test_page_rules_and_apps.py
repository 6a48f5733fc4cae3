"""What the web page shows of a tool's rules, and its app."""

import json
import re

import pytest
from playwright.sync_api import expect

from support import rows_of, tool
from support.approver import Approver
from support.databases import PASSWORD
from support.page import copied_command, in_shell, parameter, press, run, select, table
from support.programs import slow_node_modules
from support.rentals import TABLES, url_of
from support.standin import Reply, StandIn

pytestmark = pytest.mark.slow


def app(html, **fields):
    return {"kind": "resource", "name": "chart", "type": "text", "ui": True, "text": html, **fields}


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_a_database_s_url_is_enough(request, visit, page, engine):
    database = request.getfixturevalue(engine)
    database.sql(TABLES)
    server = visit(None, "describe_schema", "--database", url_of(database))
    press(page, "Run")
    expect(page.get_by_role("main")).to_contain_text("models: code varchar(10) PK")
    page.goto(f"{server.url}/ui#execute_sql")
    run(page, "2 rows", sql="SELECT name FROM shops ORDER BY id")
    assert table(page) == [["name"], ["north"], ["south"]]
    page.get_by_label("sql", exact=True).fill("DELETE FROM damages")
    press(page, "Run")
    expect(page.get_by_role("main")).to_contain_text("write mode is 'blocked'")
    for name in "catalog.json", "sources.json":
        assert PASSWORD not in page.request.get(f"{server.url}/ui/{name}").text()


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_rules_and_bound_values(request, toolbox, page, engine):
    database = request.getfixturevalue(engine)
    database.sql("""CREATE TABLE plans (name text);
        CREATE TABLE users (tenant text, region text, name text, pin text, email text, phone text);
        INSERT INTO users VALUES ('Bö & Co', 'north_7', 'ann', '1', 'a@b', '5'), ('other', 'north_7', 'bob', '2', 'b@b', '6')""")  # noqa: E501
    type = database.source()["type"]
    session = [parameter("tenant", boundHeader="X-Tenant"), parameter("region", boundValue="${REGION}")]
    rules = {
        "sessionParameters": [each | {"description": "d"} for each in session],
        "rowFilters": {"users": "tenant = :tenant AND region = :region", "plans": True},
        "hiddenColumns": ["users.pin"],
        "maskedColumns": {"users.email": "replace(email, '${SALT}', '')", "users.phone": None},
    }
    with Approver() as approver:
        add = tool("add", f"{type}-sql", statement="INSERT INTO plans VALUES ('a')", confirmWebhook=approver.webhook)
        config = [database.source(**rules), tool("sql", f"{type}-execute-sql"), add]
        server = toolbox.serve(config, "--ui", env={"REGION": "north_7", "SALT": "pepper_9"} | approver.env)
        page.goto(f"{server.url}/ui#sql")
        page.get_by_text("Rules: 2 row filters, 1 hidden column, 2 masked columns, 2 bound values").click()
        expect(page.locator(".rules dd")).to_have_text(
            [
                "users: tenant = :tenant AND region = :region",
                "plans: every row",
                "No other table can be read.",
                "users.pin",
                "users.email: not shown, since it holds a variable",
                "users.phone: NULL",
                "tenant: from the header X-Tenant",
                "region: from the configuration",
            ]
        )
        run(page, "Failed", sql="SELECT name, phone FROM users")
        run(page, "1 row", tenant="Bö & Co")
        assert table(page) == [["name", "phone"], ["ann", "NULL"]]
        command = copied_command(page)
        reply = in_shell("sh", command, HEADER_X_TENANT="other")
        assert rows_of(json.loads(reply.stdout)["result"]) == [{"name": "bob", "phone": None}]

        page.get_by_role("link", name="add").click()
        expect(page.locator(".tags")).to_contain_text("a webhook approves writes")
        expect(page.locator(".rules summary")).to_have_text("Rules: a fixed statement, 2 bound values")
        run(page, "1 row changed")
        assert len(approver.questions) == 1
    shown = command + page.content() + server.fetch("GET", "/ui/catalog.json").text
    assert [text for text in ["north_7", "pepper_9", "in-the-url", "Bö"] if text in shown] == []


SDK_APP = """<p id="input"></p><p id="rows"></p><button>More</button><div style="height: 500px"></div>
<script type="module">
  import { App } from "ORIGIN/sdk.js";
  const app = new App({ name: "chart", version: "1" });
  const show = (id, value) => (document.getElementById(id).textContent = value);
  app.ontoolinput = (input) => show("input", JSON.stringify(input));
  app.ontoolresult = (result) => show("rows", result.content[0].text);
  document.querySelector("button").onclick = async () => {
    const calls = ["echo", "for_models"].map((name) => app.callServerTool({ name, arguments: { text: "again" } }));
    const [own, other] = await Promise.allSettled(calls);
    show("rows", own.value.content[0].text + other.reason.message);
  };
  await app.connect();
</script>"""


def test_an_app_built_on_the_official_sdk_gets_the_result(page, visit, sqlite):
    sdk = (slow_node_modules() / "@modelcontextprotocol/ext-apps/dist/src/app-with-deps.js").read_bytes()
    with StandIn() as cdn:
        cdn.routes["/sdk.js"] = Reply(sdk, 200, {"Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*"})
        parameters = [parameter("text"), parameter("key", secure=True)]
        config = [
            sqlite.source(),
            app(SDK_APP.replace("ORIGIN", cdn.url), csp={"resourceDomains": [cdn.url]}),
            select("echo", "SELECT ? AS said, length(?) AS n", *parameters, ui={"resource": "chart"}),
            select("for_models", "SELECT 1", ui={"resource": "chart", "visibility": ["model"]}),
        ]
        visit(config, "echo")
        run(page, "1 row", text="hello", key="sesame")
        frame = page.frame_locator("iframe")
        expect(frame.locator("#input")).to_have_text('{"arguments":{"text":"hello"}}')
        expect(frame.locator("#rows")).to_have_text('{"said":"hello","n":6}')
        expect(page.locator("iframe")).to_have_css("height", re.compile(r"^6\d\d"))

        page.get_by_role("link", name="for_models").click()
        page.go_back()
        expect(frame.locator("#rows")).to_have_text('{"said":"hello","n":6}')
        frame.get_by_role("button").click()
        expect(frame.locator("#rows")).to_have_text(re.compile('{"said":"again","n":6}.*cannot call'))


CURIOUS_APP = """<p></p><script>
  const attempts = {
    page: () => parent.document.title,
    storage: () => localStorage.length,
    server: () => fetch("/ui/catalog.json", { mode: "no-cors" }),
    listed: () => fetch("LISTED/data", { mode: "no-cors" }),
    unlisted: () => fetch("OTHER/data", { mode: "no-cors" }),
    image: () => Object.assign(new Image(), { src: "OTHER/image" }).decode(),
  };
  Promise.allSettled(Object.values(attempts).map(async (attempt) => attempt())).then((outcomes) => {
    const worked = Object.keys(attempts).filter((_, i) => outcomes[i].status === "fulfilled");
    document.querySelector("p").textContent = "worked: " + worked;
  });
</script>"""


def test_an_app_reaches_only_the_origins_that_it_lists(page, visit, sqlite, violations):
    with StandIn() as listed, StandIn() as other:
        html = CURIOUS_APP.replace("LISTED", listed.url).replace("OTHER", other.url)
        csp = {"connectDomains": [listed.url, f"{listed.url} {other.url}"]}
        server = visit(
            [sqlite.source(), app(html, csp=csp), select("one", "SELECT 1", ui={"resource": "chart"})], "one"
        )
        run(page, "1 row")
        expect(page.frame_locator("iframe").locator("p")).to_have_text("worked: listed")
        assert (len(listed.requests), other.requests) == (1, [])
    page.close()
    assert violations and all(other.url in text or "catalog.json" in text for text in violations)
    violations.clear()
    assert (
        server.fetch("GET", "/ui/sandbox.html").headers["Content-Security-Policy"].startswith("sandbox allow-scripts")
    )
