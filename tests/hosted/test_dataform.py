"""`dataform-compile-local`, with a script in the place of Dataform's program."""

import os
from pathlib import Path

import pytest

from support import tool, wait_until

SCRIPT = """#!/bin/sh
case $2 in
broken) echo 'Compilation errors' >&2; exit 1 ;;
endless) yes ;;
slow) sleep 600 & echo $! >"$0.child"; wait ;;
*) printf '\\n'; printf '<%s>' "$@"; printf '\\n' ;;
esac
"""


@pytest.fixture
def env(tmp_path):
    (tmp_path / "dataform").write_text(SCRIPT)
    (tmp_path / "dataform").chmod(0o755)
    return {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}


def config(**fields):
    return [tool("compile", "dataform-compile-local", None, **fields)]


def test_the_folder_is_one_argument_as_for_upstream(toolbox, upstream, env):
    ours, theirs = (launcher.serve(config(), env=env).client() for launcher in (toolbox, upstream))
    odd = {"project_dir": "a b; $(c) 'é'"}
    assert ours.rows("compile", odd) == theirs.rows("compile", odd) == ["<compile><a b; $(c) 'é'><--json>"]
    assert ours.rows("compile", {"project_dir": "--watch"}) == ["<compile><./--watch><--json>"]


def test_failures_are_named(toolbox, env):
    client = toolbox.serve(config(), env=env).client()
    for folder, message in {
        "broken": "Compilation errors",
        "endless": "exceeds the limit",
        "": "path of a folder",
    }.items():
        assert message in client.tool_error("compile", {"project_dir": folder})
    client = toolbox.serve(config(), env={"PATH": "/nowhere"}).client()
    assert "cannot be started" in client.tool_error("compile", {"project_dir": "."})


def test_a_timeout_ends_the_program_and_its_children(toolbox, env, tmp_path):
    client = toolbox.serve(config(queryTimeout="1s"), env=env).client()
    assert "timed out" in client.tool_error("compile", {"project_dir": "slow"})
    status = Path(f"/proc/{(tmp_path / 'dataform.child').read_text().strip()}/cmdline")
    wait_until(lambda: not status.exists() or not status.read_bytes())
