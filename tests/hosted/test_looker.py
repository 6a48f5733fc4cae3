"""What the tables in cases/ cannot show of Looker: its session, callers' tokens, and the word of its makers' SDK."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from urllib.parse import parse_qsl

import pytest

from support import looker_sdk, tool, wait_until
from support.connector import Authority
from support.hosted import failure
from support.hosted_cases import SERVICES, Table, argument_sets
from support.standin import Reply, StandIn

KEY = {"client_id": "id", "client_secret": "s&cret"}
TOOLS = [
    tool(name, f"looker-{name}")
    for name in ("dev-mode", "get-project-file", "delete-project-file", "run-look", "run-dashboard", "make-dashboard")
]
ASK = tool("ask", "looker-conversational-analytics")
FILE = {"project_id": "store", "file_path": "a.lkml"}
QUESTION = {"user_query_with_context": "How many?", "explore_references": [{"model": "shop", "explore": "orders"}]}


class Instance:
    """An `answer` with sessions, each in its own workspace. A file's text is the name of that workspace."""

    def __init__(self):
        self.sessions, self.replies = {}, {}
        self.logins, self.seconds, self.may_develop = 0, 3600, True

    def __call__(self, asked):
        if asked.host.endswith("googleapis.com"):
            return [{"systemMessage": {"text": {"parts": ["Three."]}}}]
        key = asked.key.replace("/api/4.0", "")
        if key == "POST /login":
            if dict(parse_qsl(asked.content["body"])) != KEY:
                return Reply({"message": "Not found"}, 404)
            self.logins += 1
            self.sessions[f"Bearer session-{self.logins}"] = "production"
            return {"access_token": f"session-{self.logins}", "expires_in": self.seconds}
        session = asked.headers.get("authorization")
        if session not in self.sessions:
            return Reply({"message": "Requires authentication."}, 401)
        if key == "PATCH /session":
            if not self.may_develop:
                return failure(403, "Not a developer.")
            self.sessions[session] = asked.content["body"]["workspace_id"]
            return {"workspace_id": self.sessions[session]}
        if key.endswith("/file/content"):
            return Reply(self.sessions[session].encode())
        reply = self.replies.get(key, {})
        return reply(asked.content["body"]) if callable(reply) else reply


@pytest.fixture
def instance(hosted):
    hosted.answer = Instance()
    return hosted.answer


def config(url, **fields):
    return [{"kind": "source", "name": "db", "type": "looker", "base_url": url, **KEY, **fields}, *TOOLS, ASK]


def workspaces(client, calls=1):
    with ThreadPoolExecutor(calls) as threads:
        return set(threads.map(lambda _: client.rows("get-project-file", FILE)[0]["text"], range(calls)))


@pytest.mark.builds("asan", "tsan")
def test_dev_mode_holds_for_all_workers_and_after_the_session_ends(toolbox, hosted, instance):
    client = toolbox.serve(config(hosted.url)).client()
    assert workspaces(client, 6) == {"production"}
    client.rows("dev-mode")
    assert (workspaces(client, 6), instance.logins) == ({"dev"}, 1)
    instance.sessions.clear()
    assert (workspaces(client, 6), instance.logins) == ({"dev"}, 2)
    client.rows("dev-mode", {"devMode": False})
    instance.sessions.clear()
    assert workspaces(client) == {"production"}


def test_a_session_is_renewed_before_it_ends(toolbox, hosted, instance):
    instance.seconds = 1
    client = toolbox.serve(config(hosted.url)).client()
    wait_until(lambda: workspaces(client) and instance.logins > 1, "a second login")


def test_a_lost_right_to_develop_is_reported_and_does_not_block_the_source(toolbox, hosted, instance):
    client = toolbox.serve(config(hosted.url)).client()
    client.rows("dev-mode")
    instance.sessions.clear()
    instance.may_develop = False
    assert "could not return to development mode: Not a developer." in client.tool_error("get-project-file", FILE)
    assert workspaces(client) == {"production"}


def test_a_wrong_key_stops_the_start_without_being_shown(toolbox, hosted, instance):
    done = toolbox.run("invoke", "dev-mode", config=config(hosted.url, client_secret="hunter2"))
    assert 'unable to log in: Not found; check "base_url", "client_id" and "client_secret"' in done.stderr
    assert "hunter2" not in done.stderr
    done = toolbox.run("invoke", "dev-mode", config=config(hosted.url, client_secret=None))
    assert 'needs "client_id" and "client_secret"' in done.stderr


@pytest.mark.parametrize(("setting", "header"), [(True, "Authorization"), ("X-Looker-Token", "X-Looker-Token")])
def test_a_callers_token_goes_to_looker_and_the_servers_never(toolbox, hosted, instance, setting, header):
    instance.sessions = {"Bearer ana": "dev", "Bearer bo": "production"}
    server = toolbox.serve(config(hosted.url, use_client_oauth=setting, project="acme"), env=hosted.env)
    ana, bo, stranger = (server.client(headers={header: f"Bearer {name}"}) for name in ("ana", "bo", "stranger"))
    assert (workspaces(ana), workspaces(bo)) == ({"dev"}, {"production"})
    for client in server.client(), stranger:
        assert client.post(client.call_message("get-project-file", FILE)).status == 401
    assert instance.logins == 0
    assert ana.rows("ask", QUESTION) == [[{"Answer": "Three."}]]
    chat = hosted.log[-1]
    assert chat.headers["authorization"] == "Bearer google-token"
    assert chat.content["body"]["credentials"] == {"oauth": {"token": {"access_token": "ana"}}}


def test_verify_ssl_excuses_the_instance_and_not_google(toolbox, hosted, instance, tmp_path):
    (tmp_path / "other").mkdir()
    untrusted = StandIn()
    context = Authority(tmp_path / "other").server_context("Looker", ["looker.example"])
    untrusted.socket = context.wrap_socket(untrusted.socket, server_side=True)
    untrusted.fallback = {"access_token": "session"}
    env = {name: value for name, value in hosted.env.items() if name != "SSL_CERT_FILE"}
    with untrusted:
        url = f"https://{untrusted.host}"
        assert "certificate" in toolbox.run("invoke", "dev-mode", config=config(url), env=env).stderr.lower()
        assert not untrusted.requests
        client = toolbox.serve(config(url, verify_ssl=False, project="acme"), env=env).client()
        assert "certificate" in client.tool_error("ask", QUESTION).lower()
        assert untrusted.asked("/api/4.0/versions")
        assert not hosted.log


def test_read_only_takes_the_writing_tools_away(toolbox, hosted, instance):
    listed = toolbox.serve(config(hosted.url, readOnly=True)).client().tools()
    assert set(listed) == {"dev-mode", "get-project-file", "run-look", "run-dashboard", "ask"}


def test_a_branchs_name_cannot_lead_to_another_resource(toolbox, hosted, instance):
    client = toolbox.serve([*config(hosted.url), tool("delete", "looker-delete-git-branch")]).client()
    for branch in "../../../users/5", "a\\b":
        assert "cannot have" in client.tool_error("delete", {"project_id": "store", "branch": branch})
    client.rows("delete", {"project_id": "store", "branch": "ana/v1.2"})
    deleted = [asked.rest.target for asked in hosted.log if asked.key.startswith("DELETE")]
    assert deleted == ["/api/4.0/projects/store/git_branch/ana%2Fv1.2"]


def test_googles_errors_do_not_show_the_api_key(toolbox, hosted, instance):
    client = toolbox.serve(config(hosted.url, project="acme"), env=hosted.env).client()
    quoting = f"Cannot sign in with {KEY['client_secret']}."
    late, told = [{"error": {"message": quoting}}], [{"systemMessage": {"error": {"text": quoting}}}]
    for reply in failure(400, quoting), Reply(json.dumps(late).encode()), Reply(json.dumps(told).encode()):
        hosted.answer = lambda asked, reply=reply: reply if asked.key.endswith(":chat") else instance(asked)
        assert "Cannot sign in with [hidden]." in client.call("ask", QUESTION)["content"][0]["text"]


def test_a_saved_query_keeps_its_custom_filter_and_a_failed_tile_says_so(toolbox, hosted, instance):
    saved = {"model": "shop", "view": "orders", "filter_expression": "${orders.total} > 5", "dynamic_fields": "[{}]"}
    tiles = [{"query": saved | {"view": "gone"}}, {"body_text": "Hello"}, {"look": {"query": saved}}]
    instance.replies = {
        "GET /looks/5": {"query": saved},
        "GET /dashboards/3": {"dashboard_elements": tiles},
        "POST /queries/run_inline": lambda body: [body["query"]] if "gone" not in str(body) else failure(404, "Gone."),
        "POST /queries/run/json": failure(404, "No such explore."),
    }
    client = toolbox.serve(config(hosted.url)).client()
    assert client.rows("run-look", {"look_id": "5"}) == [saved | {"limit": "500"}]
    assert client.rows("run-dashboard", {"dashboard_id": "3"})[0]["tiles"] == [
        {"index": 0, "element_type": "query", "query_status": "error running query: No such explore."},
        {"index": 1, "element_type": "text", "body_text": "Hello"},
        {"index": 2, "element_type": "look", "query_status": "success", "query_result": [saved]},
    ]


def test_a_link_falls_back_on_the_base_url(toolbox, hosted, instance):
    instance.replies = {"GET /folders/8/dashboards": [], "POST /dashboards": {"url": "/dashboards/3"}}
    instance.replies["GET /versions"] = failure(403, "No.")
    client = toolbox.serve(config(hosted.url + "/")).client()
    assert client.rows("make-dashboard", {"title": "T", "folder": "8"}) == [{"url": f"{hosted.url}/dashboards/3"}]


@pytest.mark.parametrize(
    ("name", "count"), [("looker", 24), ("looker-dev", 27), ("looker-conversational-analytics", 3)]
)
def test_a_prebuilt_set_starts(toolbox, hosted, instance, name, count):
    env = {"LOOKER_BASE_URL": hosted.url} | {f"LOOKER_{key.upper()}": value for key, value in KEY.items()}
    assert len(toolbox.serve(None, "--prebuilt", name, env=env).client().tools()) == count


# Endpoints that upstream uses and the SDK does not describe, or, for the first, describes as giving a single object.
UNDESCRIBED = r"dashboards/lookml/search|queries/run_inline|projects/\w+/(files|file/content|directories|generate)"


@pytest.mark.slow
@pytest.mark.parametrize("service", [name for name in SERVICES if name.startswith("looker")])
def test_the_makers_sdk_knows_our_requests_and_the_tables_replies(toolbox, hosted, service):
    table, found, checked = Table.of(service, hosted.url), set(), []
    hosted.answer = table.script()
    client = toolbox.serve(table.config(), env=hosted.env).client()

    def check(script, asked):
        reply = script(asked)
        if asked.host == hosted.host and not asked.key.endswith("/login"):
            faults = looker_sdk.faults(asked.rest, None if isinstance(reply, Reply) else reply)
            checked.append(faults is not None)
            if faults is None or "lookml/search" in asked.key:
                faults = [] if re.fullmatch(f"/api/4.0/({UNDESCRIBED})", asked.rest.path) else [asked.key]
            found.update(faults)
        return reply

    for name, case in table.cases.items():
        for arguments in argument_sets(case):
            hosted.answer = partial(check, table.script(case))
            client.post(client.call_message(name, arguments))
    assert any(checked)
    assert not found, json.dumps(sorted(found), indent=1)
