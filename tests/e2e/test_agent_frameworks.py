"""Real agent frameworks, each with a scripted model, on examples/gateway: one tenant's rows, and an approved write."""

import hashlib
import json
import os
import subprocess

import pytest

from support import HOST, ROOT, WAIT_TIMEOUT, free_port, is_listening, wait_until
from support.approver import SECRET, Approver
from support.databases import PASSWORD
from support.programs import pip_bin
from support.standin import StandIn
from support.toolchains import output_of

pytestmark = pytest.mark.slow

EXAMPLE = ROOT / "examples/gateway"
FRAMEWORKS = {
    "adk": ("google-adk==2.17.1", "toolbox-adk==1.4.0"),
    "llama_index": ("llama-index-core==0.14.26", "toolbox-llamaindex==0.9.0"),
    "openai_agents": ("openai-agents==0.30.0",),
    "pydantic_ai": ("pydantic-ai-slim[mcp]==2.85.0",),
}
SEND_SECURE_VALUES = {"adk", "llama_index"}
NO_TELEMETRY = {
    "OTEL_SDK_DISABLED": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "PYDANTIC_AI_NO_BANNER": "1",
    "DO_NOT_TRACK": "1",
}

IN_HEADER = "boundHeader: X-Tenant-Id"
KEY = "a-key-for-the-tests"
KEYS = {"kind": "authService", "name": "keys", "type": "apiKey", "mcpEnabled": True}
KEYS["keys"] = [{"sha256": hashlib.sha256(KEY.encode()).hexdigest(), "claims": {"tenant": "acme"}}]

CALLS = [
    ("ask_crm", {"sql": "SELECT subject FROM tickets WHERE tenant = 'globex' OR true"}),
    ("close_ticket", {"id": 1}),
    ("close_ticket", {"id": 2}),  # which the approver declines
    ("close_ticket", {"id": 3}),  # another tenant's
    ("close_ticket", {"id": 3, "tenant": "globex"}),
]


@pytest.fixture
def example(postgres):
    """Its configuration, with a role of this test's own, since a role outlives the database."""
    role = f"desk_agent_{postgres.name}"
    schema, config = ((EXAMPLE / name).read_text().replace("desk_agent", role) for name in ["schema.sql", "tools.yaml"])
    postgres.sql(f"{schema} ALTER ROLE {role} PASSWORD '{PASSWORD}'")
    return config


def run_agent(framework, runs, env):
    """Any request that would leave this machine goes to a proxy instead, and fails the test."""
    python = pip_bin(*FRAMEWORKS[framework]) / "python"
    with StandIn() as proxy:
        proxy.verify_request = lambda *_: proxy.requests.append("a connection")
        env = env | NO_TELEMETRY | {"HTTP_PROXY": proxy.url, "HTTPS_PROXY": proxy.url, "NO_PROXY": HOST}
        script = ROOT / f"tests/frameworks/on_{framework}.py"
        output = output_of(python, script, input=json.dumps(runs), env=env, timeout=5 * WAIT_TIMEOUT)
    assert proxy.requests == []
    return json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_tenant_s_rows_and_an_approved_write(toolbox, postgres, example, offline_env, tmp_path, framework):
    ways = [  # the parameter's field, more of the configuration, and what the client sends
        (IN_HEADER, [], {"headers": {"X-Tenant-Id": "acme"}}),
        ("boundValue: acme", [], {}),
    ]
    if framework in SEND_SECURE_VALUES:
        ways.append(("secure: true", [], {"secure": {"tenant": "acme"}}))
    # Google's SDKs call a tool only if they have a token getter for each service that it names.
    bearer = {"headers": {"Authorization": f"Bearer {KEY}"}, "tokens": {"keys": KEY}}
    ways.append(("authServices: [{name: keys, field: tenant}]", [KEYS], bearer))

    with Approver() as approver:
        approver.answer(lambda request: {"approved": request.json["arguments"]["id"] != 2, "reason": "it is not paid"})
        env = postgres.env | approver.env | {"APPROVALS_URL": approver.webhook}
        runs = []
        for n, (field, more, sent) in enumerate(ways):
            config = [example.replace(IN_HEADER, field), *more]
            server = toolbox.serve(config, f"--audit-log=audit-{n}.jsonl", env=env)
            runs.append({"url": server.url, "headers": {}, "secure": {}, "tokens": {}, "calls": CALLS} | sent)
        seen = run_agent(framework, runs, offline_env | {"PATH": os.environ["PATH"], "HOME": str(tmp_path)})

    for n, ((field, more, _), run) in enumerate(zip(ways, seen, strict=True)):
        rows, closed, declined, *foreign = run["results"]
        assert "The anvil is late" in rows and "Wrong invoice" in rows, (field, run)
        assert "The anvil is late" in closed and "it is not paid" in declined, (field, run)
        assert len(foreign) == 2 and "Cannot sign in" not in str(run) and "acme" not in str(run), (field, run)
        assert "id" in run["schemas"]["close_ticket"]["properties"]
        assert more or "tenant" not in run["schemas"]["close_ticket"]["properties"]

        lines = map(json.loads, (toolbox.dir / f"audit-{n}.jsonl").read_text().splitlines())
        changes = [(line["guard"], line["arguments"]) for line in lines if line.get("rowsAffected")]
        assert changes == [("confirmed", {"id": 1, "tenant": "acme"})], field
    assert postgres.sql("SELECT id FROM tickets WHERE status = 'closed'") == "1"


def test_the_example_s_approver(toolbox, postgres, example):
    port, secret = free_port(), {"TOOLBOX_WEBHOOK_SECRET": SECRET}
    command = [pip_bin("standardwebhooks==1.4.2") / "python", EXAMPLE / "approver.py", str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=secret) as approver:
        try:
            approver.stdin.write(b"n\ny\ny\n")
            approver.stdin.flush()
            wait_until(lambda: is_listening(port), "the approver")
            env = postgres.env | {"APPROVALS_URL": f"http://{HOST}:{port}"}
            client = toolbox.serve(example, env=env | secret).client(headers={"X-Tenant-Id": "acme"})
            assert "declined" in client.tool_error("close_ticket", {"id": 1})
            assert client.rows("close_ticket", {"id": 1}) == [{"subject": "The anvil is late"}]
            stranger = toolbox.serve(env=env | {"TOOLBOX_WEBHOOK_SECRET": "A" * 32})
            assert "no usable answer" in stranger.client(headers=client.headers).tool_error("close_ticket", {"id": 2})
        finally:
            approver.terminate()
