"""Loading a configuration: its faults, groups, prebuilt sets, prompts and resources."""

import os
import textwrap

import pytest

from support import RpcError, tool

MEMORY = {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"}
ONE = tool("one", "sqlite-sql", statement="SELECT 1 AS n")
TEXT = {"kind": "resource", "name": "r", "type": "text", "text": "Hello."}
FILE = {"kind": "resource", "name": "r", "type": "file"}
TEMPLATE = {"kind": "resourceTemplate", "name": "r", "type": "file"}
GUARD = {"kind": "authService", "type": "generic", "audience": "a", "mcpEnabled": True}


def names(entries):
    return [entry["name"] for entry in entries]


def test_all_faults_come_together_with_their_places(toolbox):
    config = """\
        kind: source
        name: db
        type: sqlite
        database: ${DATABASE}
        pasword: hunter2
        ---
        tools:
          find:
            kind: sqlite-sql
            source: dbs
            description: Finds.
            statment: SELECT 1
        toolsets:
          all: [fnd]
        """
    done = toolbox.run("validate", config=config, env={"DATABASE": "two\nlines"})
    first, *rest = done.stderr.splitlines()
    assert done.returncode == 1
    assert first.startswith('tools.yaml:5:1: source "db": unknown field "pasword"')
    assert rest == [
        'tools.yaml:10:13: tool "find": source "dbs" does not exist; did you mean "db"?',
        'tools.yaml:12:5: tool "find": unknown field "statment"; did you mean "statement"?',
        'tools.yaml:14:9: toolset "all": tool "fnd" does not exist; did you mean "find"?',
        "4 errors, 0 warnings",
    ]
    assert "hunter2" not in done.stderr


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (["authSources: {}"], 'now called "authServices"'),
        (["tools:"], '"tools" must be a map, not null'),
        (["tools: {t: }"], "must be a map of fields"),
        (["tools: {t: {kind: wait, type: wait}}"], "keep one"),
        (["{name: t, type: wait}"], 'no "kind"'),
        (["- kind: tool"], "must be a map, not a list"),
        ([{"kind": "toolset", "name": 5}], "put it in quotes"),
        ([{"kind": "promptset", "name": "p"}], "in a group"),
        ([MEMORY, MEMORY], "already taken by the source at tools.yaml:2:7"),
        ([{"kind": "toolset", "name": "g"}, {"kind": "group", "name": "g"}], "already taken by the toolset"),
        ([{"kind": "group", "name": "a.b"}], "only letters"),
        ([{"kind": "group", "name": "g", "ttlMs": -1}], "0 or more"),
        ([MEMORY, ONE, {"kind": "group", "tools": ["one"]}], "holds everything"),
        ([MEMORY | {"type": "oracle"}], "is in MCP Toolbox for Databases but not in this build, which has"),
        ([MEMORY, ONE | {"type": "oracle-sql"}], "is in MCP Toolbox for Databases but not in this build"),
        ([MEMORY, ONE | {"type": "sqlite-sq"}], 'did you mean "sqlite-sql"?'),
        ([MEMORY, ONE | {"name": "t" * 129}], "1 to 128"),
        ([MEMORY, ONE | {"annotations": {"title": "T"}}], 'unknown field "title"'),
        ([MEMORY, ONE | {"ui": {"resource": "panel"}}], 'resource "panel" does not exist'),
        ([MEMORY, tool("w", "wait", timeout="1s")], 'unknown field "source"'),
        ([GUARD | {"name": n, "authorizationServer": "http://127.0.0.1:9"} for n in "ab"], "only one auth service"),
        ([TEXT, TEXT | {"name": "R"}], 'the URI "text://r" is already that of "r"'),
        ([TEXT | {"uri": "notes"}], "absolute URI"),
        ([TEXT | {"uri": "ui://r"}], 'needs "ui: true"'),
        ([TEXT | {"prefersBorder": True}], 'needs "ui: true"'),
        ([TEXT | {"ui": True, "csp": {"frameDomains": ["example.com"]}}], "takes origins"),
        ([TEXT | {"annotations": {"lastModified": "yesterday"}}], "must look like"),
        ([FILE | {"path": "nothing.txt"}], "file not found"),
        ([FILE | {"path": "../outside.txt"}], "outside the folder"),
        ([FILE | {"path": "key.pem"}], "extension is not allowed"),
        ([FILE | {"path": "tools.yaml", "maxSize": 0}], "from 1 byte"),
        ([TEMPLATE | {"uriTemplate": "file:///{name}"}], "only variable"),
    ],
)
def test_a_fault_stops_the_start(toolbox, documents, message):
    done = toolbox.run("--stdio", config=documents, input="")
    assert done.returncode == 1
    assert message in done.stderr


@pytest.mark.parametrize(
    "malformed",
    [
        "{kind: sorce, name: '5', type: sqlite, database: a.db}",
        "{knid: source, name: '5', type: sqlite, database: a.db}",
        "{kind: source, nmae: '5', type: sqlite, database: a.db}",
        "{kind: source, name: 5, type: sqlite, database: a.db}",
        "sorces: {5: {kind: sqlite, database: a.db}}",
        "sources: {5: sqlite}",
    ],
)
def test_a_malformed_definition_is_one_fault_however_many_refer_to_it(toolbox, malformed):
    users = [
        ONE | {"source": "5"},
        ONE | {"name": "guarded", "authRequired": ["5"], "ui": {"resource": "5"}},
        ONE | {"name": "claimed", "authRequired": ["5"]},
        {"kind": "group", "name": "g", "tools": ["5"], "prompts": ["5"]},
    ]
    assert toolbox.run("validate", config=[MEMORY, malformed, *users]).stderr.endswith("1 error, 0 warnings\n")
    astray = ONE | {"name": "astray", "source": "other"}
    assert '"other" does not exist' in toolbox.run("validate", config=[malformed, astray]).stderr


def test_a_copy_is_as_optional_as_its_origin(toolbox):
    origin = {"name": "a", "type": "string", "required": False}
    parameters = [origin, {"name": "b", "type": "string", "valueFromParam": "a"}]
    toolbox.write([MEMORY, tool("t", "sqlite-sql", statement="SELECT ? AS a, ? AS b", parameters=parameters)])
    assert toolbox.invoke("t", {"b": "ignored"}) == [{"a": None, "b": None}]


def test_a_file_past_the_limit_is_refused(toolbox):
    done = toolbox.run("validate", config="#" * (16 * 2**20 + 1))
    assert done.returncode == 1
    assert "larger than the limit" in done.stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "  \n\n \n"),
        lambda text: text.replace("\n", "\t\n\t\n"),
        lambda text: text.replace("\n", "\r"),
    ],
    ids=["bom-crlf", "no-last-newline", "spaces", "tabs", "cr"],
)
def test_a_file_loads_however_it_was_saved(toolbox, save):
    path = toolbox.write([MEMORY | {"database": "${DATABASE::memory:}"}, ONE])
    path.write_bytes(save(path.read_text()).encode())
    assert toolbox.invoke("one") == [{"n": 1}]


def test_unknown_tools_can_be_skipped(toolbox):
    config = [MEMORY, ONE, tool("other", "oracle-sql"), {"kind": "toolset", "name": "g", "tools": ["other", "one"]}]
    server = toolbox.serve(config, "--ignore-unknown-tools")
    assert names(server.client(path="/mcp/g").request("tools/list")["tools"]) == ["one"]
    assert "oracle-sql" in server.log


def test_a_canned_type_takes_the_users_fields_over_its_own(toolbox, postgres):
    views = {"kind": "tool", "type": "postgres-list-views", "source": "db"}
    config = [postgres.source(), views | {"name": "a"}, views | {"name": "b", "description": "Mine."}]
    default, own = toolbox.serve(config).client().request("tools/list")["tools"]
    assert own["description"] == "Mine." != default["description"]
    assert own["inputSchema"] == default["inputSchema"]


def test_a_prebuilt_toolset_brings_only_its_tools(toolbox, postgres):
    client = toolbox.serve(None, "--prebuilt", "postgres/data,postgres/monitor", env=postgres.env).client()
    listed = names(client.request("tools/list")["tools"])
    assert {"execute_sql", "list_locks"} <= set(listed)
    assert "list_roles" not in listed
    assert names(client.request("groups/list")["groups"]) == ["data", "monitor"]


@pytest.mark.parametrize(("choice", "offer"), [("sqlight", "sqlite"), ("sqlite/data", "sqlite_database_tools")])
def test_an_unknown_prebuilt_choice_lists_the_known_ones(toolbox, choice, offer):
    done = toolbox.run("validate", "--prebuilt", choice, env={"SQLITE_DATABASE": ":memory:"})
    assert done.returncode == 1
    assert offer in done.stderr


def test_resources_and_prompts_are_upstreams(toolbox, upstream, tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n")
    config = textwrap.dedent(f"""\
        resources:
          Text: {{type: text, text: héllo, uri: "Notes://Main/Page", annotations: {{priority: 0, audience: [user]}}}}
          file: {{type: file, path: {tmp_path}/notes.md, title: Notes}}
          é: {{type: text, text: a, domain: ""}}
          odd: {{type: text, text: a, uri: "x://Me@Host/a b/é|?Q#F"}}
          urn: {{type: text, text: a, uri: "URN:A:é"}}
          spaced: {{type: text, text: a, ui: true, mimeType: "text/html; profile=mcp-app"}}
          app:
            {{type: text, text: <p>, ui: true, domain: "https://a.example", prefersBorder: false,
              csp: {{connectDomains: ["https://b.example"], frameDomains: []}}, permissions: [camera]}}
        resourceTemplates:
          pages: {{type: file, uriTemplate: "file://{{path}}", allowedPaths: [{tmp_path}]}}
        prompts:
          ask:
            messages: [{{content: "{{{{.a}}}} {{{{.b}}}} {{{{.c}}}}"}}, {{role: assistant}}]
            arguments:
              - {{name: a, description: A., escape: single-quotes}}
              - {{name: b, description: B., type: integer, default: 3}}
              - {{name: c, description: C., valueFromParam: a}}
        """)
    requests = [
        ("resources/list", {}),
        ("resources/templates/list", {}),
        ("prompts/get", {"name": "ask", "arguments": {"a": "it's"}}),
        *(("resources/read", {"uri": uri}) for uri in ["notes://main/Page", "ui://app", f"file://{tmp_path}/notes.md"]),
    ]
    ours, theirs = toolbox.serve(config).client(), upstream.serve(config).client()
    for method, params in requests:
        assert ours.request(method, params) | {"_meta": None} == theirs.request(method, params) | {"_meta": None}


def test_a_template_serves_only_what_is_within_bounds(toolbox):
    root = toolbox.dir
    for name in ["docs/page.txt", "docs-private/page.txt", "open/.hidden.txt", "open/page.txt"]:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("é" * 4)
    (root / "docs/out").symlink_to(root / "docs-private")
    (root / "open/shown.txt").symlink_to(root / "open/.hidden.txt")
    os.mkfifo(root / "docs/pipe.txt")
    config = [
        TEMPLATE | {"name": "a", "uriTemplate": f"file://{root}/open/{{path}}"},
        TEMPLATE | {"name": "b", "uriTemplate": "file://{+path}", "allowedPaths": ["docs"], "maxSize": 5},
    ]
    client = toolbox.serve(config).client()

    def read(path):
        return client.request("resources/read", {"uri": f"file://{root}/{path}"})["contents"][0]["text"]

    def refusal(path):
        with pytest.raises(RpcError) as raised:
            read(path)
        return raised.value.message.rpartition(": ")[2]

    assert read("open/page.txt") == "éééé"
    assert read("docs/page.txt").startswith("éé\n\n...[TRUNCATED")
    for path in [
        "docs/out/page.txt",
        "docs/pipe.txt",
        "docs/%2e%2e/open/page.txt",
        "open/.hidden.txt",
        "open/shown.txt",
    ]:
        assert not refusal(path).endswith("not found"), path
    assert refusal("docs-private/page.txt") == refusal("docs-private/nothing.txt")
    assert refusal("docs/nothing.txt").endswith("not found")
