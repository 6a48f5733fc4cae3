"""docs/secure-parameters.md shows the programs of examples/tenants, and they work."""

import re
import shutil
import sys

import pytest

from support import ROOT, WAIT_TIMEOUT, RpcError, tool
from support.system import TOOLS
from support.tenants import EXAMPLE, SUBJECTS, rows_for, rows_in, serve_tenants
from support.toolchains import go, node, output_of

GUIDE = ROOT / "docs/secure-parameters.md"


def python_agent(folder, env):
    return [sys.executable, EXAMPLE / "agent.py"]


def javascript_agent(folder, env):
    (folder / "node_modules").symlink_to(ROOT / "tests/node_modules")
    return [node(), shutil.copy(EXAMPLE / "agent.mjs", folder)]


def go_agent(folder, env):
    env = env | {"GOCACHE": str(TOOLS / "go-cache"), "GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    # A new machine has to compile the standard library first, which is quicker without the optimiser.
    command = [go(), "build", "-gcflags=all=-N -l -dwarf=false", "-o", "agent", EXAMPLE / "agent.go"]
    output_of(*command, cwd=folder, env=env, timeout=10 * WAIT_TIMEOUT)
    return [folder / "agent"]


@pytest.mark.timeout(12 * WAIT_TIMEOUT)
@pytest.mark.parametrize("prepare", [python_agent, javascript_agent, pytest.param(go_agent, marks=pytest.mark.slow)])
def test_the_example_prints_its_tenants_rows(toolbox, postgres, tmp_path, prepare):
    command = prepare(tmp_path, toolbox.env)
    server = serve_tenants(toolbox, postgres)
    for tenant in SUBJECTS:
        lines = output_of(*command, server.url, tenant, env=toolbox.env).splitlines()
        assert [row for line in lines for row in rows_in(line)] == rows_for(tenant)


def blocks(language):
    return [text for name, text in re.findall(r"```(\w*)\n(.*?)```", GUIDE.read_text(), re.DOTALL) if name == language]


@pytest.mark.parametrize(("language", "suffix"), [("python", "py"), ("js", "mjs"), ("go", "go"), ("c", "c")])
def test_the_guide_shows_the_examples_as_they_are(language, suffix):
    assert blocks(language) == [(EXAMPLE / f"agent.{suffix}").read_text()]


def test_the_guide_quotes_the_errors_as_they_are(toolbox, postgres):
    parameters = [{"name": "P", "type": "string", "secure": True}]
    secure = tool("T", "postgres-sql", statement="SELECT $1::text::integer", parameters=parameters)
    server = toolbox.serve([postgres.source(), secure, tool("plain", "postgres-sql", statement="SELECT 1")])

    def failure(name, arguments, secure_arguments, **options):
        try:
            return "`isError`", server.client(**options).tool_error(name, arguments, secure_arguments)
        except RpcError as error:
            return str(error.code), error.message

    value = {"P": "acme-corp"}
    assert re.findall(r"^\|.*\| (-\d+|`isError`).* \| `(.*)` \|$", GUIDE.read_text(), re.MULTILINE) == [
        failure("T", {}, value, version="2025-11-25"),
        failure("T", {}, value, extension=False),
        failure("T", {"P": None}, value),
        failure("plain", {}, value),
        failure("T", {}, {}),
        failure("T", {}, value, path="/mcp?P=1"),
        failure("T", {}, {"P": None}),
    ]
    [redacted] = blocks("")
    assert redacted.strip() in failure("T", {}, value)[1]


def test_the_guides_tool_works(toolbox, postgres):
    postgres.sql(
        "CREATE SCHEMA support; CREATE TABLE support.tickets (tenant, subject) AS VALUES ('a', 'x'), ('b', 'xy')"
    )
    client = toolbox.serve([postgres.source(), *blocks("yaml")]).client()
    assert client.rows("find_tickets", {"text": "x"}, {"tenant_id": "b"}) == [{"subject": "xy"}]
