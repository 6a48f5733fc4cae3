"""Runs a test in a network namespace that has only loopback, as upstream needs with a hosted source: not all of its
clients obey the proxy variables."""

import fcntl
import functools
import inspect
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import pytest

from support.programs import find_program, unavailable
from support.system import ROOT

INSIDE = "TOOLBOX_TEST_IS_ISOLATED"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

if os.environ.get(INSIDE):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))


def isolated(test: Callable[..., None], *installers: Callable[[], object]) -> Callable[..., None]:
    """The test's fixtures are made inside the namespace. `installers` run before, while there is a network."""
    if os.environ.get(INSIDE):
        return test
    marks = [mark for mark in getattr(test, "pytestmark", []) if mark.name == "parametrize"]
    names = [name.strip() for mark in marks for name in mark.args[0].split(",")]

    @functools.wraps(test)
    def outside(request: Any, **_: Any) -> None:
        request.getfixturevalue("upstream_binary")
        for install in installers:
            install()
        unshare = [find_program("unshare"), "--net"]
        if subprocess.run([*unshare, "true"]).returncode != 0:
            unavailable("this user cannot make a network namespace")
        command = [*unshare, sys.executable, "-m", "pytest", "--all", "--quiet", "--tb=short", request.node.nodeid]
        done = subprocess.run(command, cwd=ROOT, env=os.environ | {INSIDE: "1"}, capture_output=True, text=True)
        if done.returncode != 0 or "1 passed" not in done.stdout:
            pytest.fail(done.stdout + done.stderr, pytrace=False)

    parameters = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in ["request", *names]]
    outside.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return outside


def isolated_after(*installers: Callable[[], object]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The same decorator for a test that needs more installed. It stands above any `parametrize`."""
    return lambda test: isolated(test, *installers)
