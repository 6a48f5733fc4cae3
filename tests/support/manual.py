"""Follows a page of the manual as a reader would, so that its examples stay true.

A block whose first line is a comment such as "# tools.yaml" is saved under that name, and one that opens with
"# tools.yaml, continued" is appended. In a `console` block each "$ " line is run by bash, and must print the lines that
follow it. A command that ends in "&" starts a server.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from support.process import SANITIZER_REPORT, Launcher, Server
from support.system import ROOT, WAIT_TIMEOUT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_HEADING = re.compile(r"# ([\w-]+\.\w+)(, continued)?\n")
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
DEFAULT_URL = "http://127.0.0.1:5000"


class Page:
    """`path` starts at the project's root. `changes` puts the test's own hosts and names in place of the page's."""

    def __init__(self, path: str, changes: dict[str, str] | None = None) -> None:
        self.text = (ROOT / path).read_text()
        for old, new in (changes or {}).items():
            assert old in self.text, f"{path} no longer has {old!r}"
            self.text = self.text.replace(old, new)

    def blocks(self, language: str) -> list[str]:
        return [text for name, text in BLOCK.findall(self.text) if name == language]


class Reader:
    """A shell in the launcher's folder, which has `examples` in it and the launcher's binary as `toolbox`."""

    def __init__(self, toolbox: Launcher, env: dict[str, str] | None = None) -> None:
        self.toolbox = toolbox
        self.server: Server | None = None
        programs = toolbox.dir / "bin"
        programs.mkdir()
        (programs / "toolbox").symlink_to(toolbox.binary)
        (toolbox.dir / "examples").symlink_to(ROOT / "examples")
        path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), toolbox.env["PATH"]])
        self.env = toolbox.env | (env or {}) | {"PATH": path}

    def follow(self, page: Page) -> None:
        """Saves the page's files and runs its commands, in order."""
        commands_run = 0
        for language, text in BLOCK.findall(page.text):
            if heading := FILE_HEADING.match(text):
                with (self.toolbox.dir / heading[1]).open("a" if heading[2] else "w") as file:
                    file.write(self._with_server_url(text))
            elif language == "console":
                for command, expected in COMMAND.findall(text):
                    self._check(command, expected)
                    commands_run += 1
        assert commands_run, "the page has no command"

    def _with_server_url(self, text: str) -> str:
        return text.replace(DEFAULT_URL, self.server.url) if self.server else text

    def _check(self, command: str, expected: str) -> None:
        if command.endswith(" &"):
            self.server = self.toolbox.serve(None, *shlex.split(command)[1:-1], env=self.env)
        elif command.startswith(("export ", "unset ")):
            variables = self._run(f"{command} && env -0").split("\0")
            self.env = dict(variable.split("=", 1) for variable in variables if variable)
        else:
            output = self._run(self._with_server_url(command)).strip()
            assert output == expected.strip(), f"$ {command}\n{output}"

    def _run(self, command: str) -> str:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(
            ["bash", "-c", command], cwd=self.toolbox.dir, env=self.env, timeout=WAIT_TIMEOUT, **streams
        )
        output = done.stdout.decode()
        assert done.returncode in (0, 1) and not SANITIZER_REPORT.search(output), f"$ {command}\n{output}"
        return output
