"""The official MCP conformance suite. Its other scenarios need content or capabilities that no configuration has."""

import json
import subprocess

import pytest

from support import ROOT, WAIT_TIMEOUT
from support.toolchains import node

SUITE = ROOT / "tests/node_modules/@modelcontextprotocol/conformance/dist/index.js"
COMMON = [
    "dns-rebinding-protection",
    "prompts-get-simple",
    "prompts-get-with-args",
    "prompts-list",
    "resources-list",
    "resources-read-text",
    "server-sse-multiple-streams",
    "tools-call-error",
    "tools-call-simple-text",
    "tools-list",
]
SCENARIOS = {
    "2025-11-25": [*COMMON, "ping", "server-initialize"],
    "2026-07-28": [*COMMON, "caching", "http-header-validation", "sep-2164-resource-not-found", "server-stateless"],
}
# These need a tool that asks for the client's sampling, and tools that change the lists when called.
UNREACHABLE = {
    "2025-11-25": set(),
    "2026-07-28": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-server-sends-prompts-list-changed-on-subscription",
        "sep-2575-server-sends-tools-list-changed-on-subscription",
    },
}
# Sessions are optional. Without one, this scenario leaves a warning and checks nothing on the older version.
NO_SESSION = ("server-sse-multiple-streams-session", "WARNING")


@pytest.mark.parametrize("version", SCENARIOS)
def test_every_applicable_scenario_passes(toolbox, tmp_path, version):
    server = toolbox.serve((ROOT / "tests/sdks/conformance.yaml").read_text())
    command = [node(oldest=22), SUITE, "server", "--url", f"{server.url}/mcp", "--requirements", version]
    command += ["--output-dir", tmp_path / "results", "--timeout", str(WAIT_TIMEOUT * 1000)]
    # The exit status counts the scenarios that do not apply, so the verdicts come from the files.
    subprocess.run(command, cwd=tmp_path, env=toolbox.env, timeout=4 * WAIT_TIMEOUT)

    faults = {}
    for scenario in SCENARIOS[version]:
        [path] = tmp_path.glob(f"results/server-{scenario}-[0-9]*/checks.json")
        checks = json.loads(path.read_text())
        if [(check["id"], check["status"]) for check in checks] == [NO_SESSION]:
            continue
        assert any(check["status"] == "SUCCESS" for check in checks), (scenario, checks)
        faults |= {check["id"]: check for check in checks if check["status"] not in ("SUCCESS", "INFO")}
    assert faults.keys() == UNREACHABLE[version], json.dumps(faults, indent=2)
