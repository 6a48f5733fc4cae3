"""What the three runners share: the launcher, the kinds of failure, and the count."""

import http.client
import os
import re
import signal
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from unittest import SkipTest

from support import Launcher
from support.standin import no_metadata_server

Json = Any
Object = dict[str, Any]

INHERITED = re.compile(r"LD_LIBRARY_PATH|LLVM_PROFILE_FILE|GCOV_PREFIX.*")


class Failure(Exception):
    """A case failed; the message is the report."""


# Whatever a broken server or a malformed case can raise. Each fails the case, not the run.
CASE_ERRORS = (
    Failure,
    AssertionError,  # how tests/support reports a fault
    SkipTest,  # and a program that is not installed
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    re.error,
    sqlite3.Error,
    subprocess.SubprocessError,
    http.client.HTTPException,
)


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, Failure | AssertionError) else f"{type(error).__name__}: {error}"


def check_keys(mapping: Object, allowed: Iterable[str]) -> None:
    if unknown := mapping.keys() - allowed:
        raise Failure(f"unknown keys {sorted(unknown)}")


def without_nulls(mapping: Object) -> Object:
    return {key: value for key, value in mapping.items() if value is not None}


def write_text(path: Path, text: str, encoding: str = "utf-8", newline: str = "\n") -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding=encoding, newline=newline)


class Binary(NamedTuple):
    """The program under test, and the variables that every run of it gets."""

    path: Path
    env: dict[str, str]

    @contextmanager
    def launcher(self) -> Iterator[Launcher]:
        """A launcher in a new folder. At the end, a sanitizer's report or a server's bad exit is a Failure."""
        with tempfile.TemporaryDirectory(prefix="toolbox-compat-") as name:
            folder = Path(name).resolve() / "run"
            folder.mkdir()
            launcher = Launcher(self.path, folder, self.env)
            try:
                yield launcher
            finally:
                if problems := launcher.stop_all():
                    raise Failure("\n".join(problems))


@contextmanager
def binary_under_test(path: Path) -> Iterator[Binary]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwind, so that servers are stopped
    inherited = {name: value for name, value in os.environ.items() if INHERITED.fullmatch(name)}
    with no_metadata_server() as offline:
        yield Binary(path.absolute(), inherited | offline)


class Outcome(NamedTuple):
    name: str
    problem: str | None = None


def report(outcomes: Iterable[Outcome], verbose: bool) -> int:
    """Prints each failure and the count, and returns the exit status."""
    passed = failed = 0
    for name, problem in outcomes:
        if problem is None:
            passed += 1
            if verbose:
                print(f"ok   {name}")
        else:
            failed += 1
            print(f"FAIL {name}", *problem.splitlines(), sep="\n     ", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1
