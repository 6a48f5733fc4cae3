"""The MCP project's own SDKs, unmodified, on each transport: @modelcontextprotocol/sdk and Python's mcp."""

import asyncio
import json
import subprocess

import pytest

from support import EXTENSION, MODERN, ROOT, WAIT_TIMEOUT, tool
from support.process import SANITIZER_REPORT
from support.tenants import ATTEMPTS, check_answers, serve_tenants
from support.toolchains import node

SLEEPERS = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
DOCUMENTS = [
    tool(
        "count",
        "postgres-sql",
        statement="SELECT n FROM generate_series(1, $1::int) n",
        parameters=[{"name": "to", "type": "integer"}],
    ),
    tool("secret", "postgres-sql", statement="SELECT $1", parameters=[{"name": "s", "type": "string", "secure": True}]),
    tool("edit", "postgres-execute-sql", writeMode="confirm"),
    tool("sleep", "postgres-sql", statement="SELECT pg_sleep(600)"),
    tool("sleepers", "postgres-sql", statement=SLEEPERS),
    {
        "kind": "prompt",
        "name": "greet",
        "messages": [{"content": "Hello, {{.who}}."}],
        "arguments": [{"name": "who", "description": "A name."}],
    },
    {"kind": "resource", "name": "rules", "type": "text", "text": "Be kind."},
]
WRITE = {"sql": "INSERT INTO notes VALUES (1)"}


@pytest.fixture
def reach(toolbox, postgres):
    """Gives the command that serves stdio, or else the URL of a running server, as a list of words."""
    postgres.sql("CREATE TABLE notes (n int)")
    flags = ["--config", str(toolbox.write([postgres.source(), *DOCUMENTS]))]
    command = [str(toolbox.binary), "--disable-version-check", "--stdio", *flags]
    return lambda transport: command if transport == "stdio" else [toolbox.serve(None, *flags).url]


@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
def test_a_javascript_session(toolbox, reach, transport):
    command = [node(), ROOT / "tests/sdks/mcp_sdk.mjs", transport, *reach(transport)]
    done = subprocess.run(
        command, cwd=toolbox.dir, env=toolbox.env, capture_output=True, text=True, timeout=WAIT_TIMEOUT
    )
    assert done.returncode == 0 and not SANITIZER_REPORT.search(done.stderr), done.stderr


def rows(result):
    assert not result.is_error, result
    return [json.loads(item.text) for item in result.content]


@pytest.mark.parametrize(
    ("transport", "mode"),
    [("stdio", "auto"), ("stdio", "legacy"), ("http", "auto"), ("http", "legacy"), ("sse", "legacy")],
)
def test_a_python_session(toolbox, postgres, reach, tmp_path, transport, mode):
    import mcp  # slow to import, so only the process that runs these tests does
    from mcp.client.sse import sse_client

    answers = ["decline", "accept"]

    async def ask_person(_, question):
        assert WRITE["sql"] in question.message
        return mcp.types.ElicitResult(action=answers.pop(0))

    async def session(server):
        async with mcp.Client(server, mode=mode, elicitation_callback=ask_person) as client:
            assert client.protocol_version == (MODERN if mode == "auto" else "2025-11-25")
            assert [t.name for t in (await client.list_tools()).tools] == ["count", "edit", "sleep", "sleepers"]
            assert rows(await client.call_tool("count", {"to": 2})) == [{"n": 1}, {"n": 2}]
            assert (await client.call_tool("count", {"to": "two"})).is_error
            with pytest.raises(mcp.MCPError, match=EXTENSION if mode == "auto" else "does not exist"):
                await client.call_tool("secret", {"s": "guess"})

            assert (await client.get_prompt("greet", {"who": "Zoë"})).messages[0].content.text == "Hello, Zoë."
            [resource] = (await client.list_resources()).resources
            assert (await client.read_resource(resource.uri)).contents[0].text == "Be kind."

            can_ask = mode == "auto" or transport == "stdio"
            assert [(await client.call_tool("edit", WRITE)).is_error for _ in range(2)] == [True, not can_ask]
            assert postgres.sql("TABLE notes") == ("1" if can_ask else "")

            if mode == "auto":
                async with client.listen(tools_list_changed=True) as changes:
                    toolbox.write([postgres.source(), DOCUMENTS[0]], "new.yaml").rename(toolbox.dir / "tools.yaml")
                    await anext(changes)
                assert [t.name for t in (await client.list_tools()).tools] == ["count"]

    target, *words = reach(transport)
    with (tmp_path / "stderr").open("w") as log:
        command = mcp.StdioServerParameters(command=target, args=words, env=toolbox.env)
        servers = {"stdio": lambda: mcp.stdio_client(command, log), "sse": lambda: sse_client(f"{target}/mcp/sse")}
        asyncio.run(asyncio.wait_for(session(servers.get(transport, lambda: f"{target}/mcp")()), WAIT_TIMEOUT))
    assert not SANITIZER_REPORT.search((tmp_path / "stderr").read_text())


def test_two_tenants_bound_by_url_see_only_their_own_rows(toolbox, postgres):
    import mcp
    from mcp.client.extension import advertise

    url = serve_tenants(toolbox, postgres).url

    def connect(tenant):
        return mcp.Client(f"{url}/mcp?tenant_id={tenant}", extensions=[advertise(EXTENSION)])

    async def answer(client, attempt):
        try:
            result = await client.call_tool(attempt.tool, attempt.arguments)
        except mcp.MCPError as error:
            return str(error)
        return result.content[0].text if result.is_error else json.dumps(rows(result))

    async def answer_all():
        async with connect("acme") as acme, connect("globex") as globex:
            clients = {"acme": acme, "globex": globex}
            return await asyncio.gather(*(answer(clients[attempt.tenant], attempt) for attempt in ATTEMPTS))

    check_answers(asyncio.run(answer_all()))
