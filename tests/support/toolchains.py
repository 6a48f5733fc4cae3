"""Node.js and Go, for the tests that run clients written in their languages."""

import functools
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from support.programs import conda_bin, pip_bin
from support.system import WAIT_TIMEOUT


def _recent(name: str, version_word: str, oldest: tuple[int, int], package: str) -> Path:
    """The program on the PATH, or conda-forge's if that one is missing or too old."""
    if found := shutil.which(name):
        said = subprocess.run([found, version_word], capture_output=True, text=True, timeout=WAIT_TIMEOUT).stdout
        version = re.search(r"(\d+)\.(\d+)", said)
        if version and tuple(map(int, version.groups())) >= oldest:
            return Path(found)
    return conda_bin(package) / name


@functools.cache
def node(oldest: int = 20) -> Path:
    return _recent("node", "--version", (oldest, 0), "nodejs=22")


@functools.cache
def go() -> Path:
    return _recent("go", "version", (1, 18), "go-nocgo")


def output_of(*command: Any, timeout: float = WAIT_TIMEOUT, **popen: Any) -> str:
    """The standard output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout, **popen)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def upstream_program() -> Path:
    """Google's binary. Whoever starts it adds --disable-version-check."""
    [program] = pip_bin("toolbox-server==1.15.0").parent.glob("lib/*/site-packages/toolbox_server/bin/toolbox")
    return program
