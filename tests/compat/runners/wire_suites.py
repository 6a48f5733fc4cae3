"""Loads files of wire cases, and runs them."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from runners.common import CASE_ERRORS, Binary, Failure, Object, Outcome, check_keys, describe
from runners.wire_server import SuiteServer
from runners.wire_steps import StepRunner

SETUP_KEYS = {"config", "sql", "files", "links", "flags", "env", "tokens", "transport"}


def load(path: Path) -> list[tuple[Object, Object]]:
    """The suites of one file, each with its cases under their full names."""
    document = json.loads(path.read_text(encoding="utf-8"))
    check_keys(document, SETUP_KEYS | {"about", "suites"})
    suites = []
    for suite in document["suites"]:
        check_keys(suite, SETUP_KEYS | {"name", "cases"})
        cases = {f"{path.stem}/{suite['name']}/{case['name']}": case for case in suite["cases"]}
        if len(cases) != len(suite["cases"]):
            raise Failure(f"suite {suite['name']!r} repeats a case name")
        suites.append((document | suite, cases))
    return suites


def run_case(server: SuiteServer, case: Object) -> None:
    own = {key: value for key, value in case.items() if key != "name"}
    steps = own["steps"] if own.keys() == {"steps"} else [own]
    if not any(step.get("expect") for step in steps):
        raise Failure("the case expects nothing")
    with ExitStack() as cleanup:
        runner = StepRunner(server, cleanup)
        for number, step in enumerate(steps, 1):
            try:
                runner.check({"id": number} | server.expand(step))
            except CASE_ERRORS as error:
                server.stalled |= isinstance(error, TimeoutError)
                prefix = f"step {number}: " if len(steps) > 1 else ""
                raise Failure(prefix + describe(error)) from None


def run_on_one_server(binary: Binary, suite: Object, cases: Object) -> Iterator[Outcome]:
    waiting = list(cases)
    try:
        with binary.launcher() as launcher:
            server = SuiteServer(launcher, suite)
            while waiting:
                name = waiting.pop(0)
                try:
                    run_case(server, cases[name])
                except CASE_ERRORS as error:
                    yield Outcome(name, describe(error))
                else:
                    yield Outcome(name)
    except CASE_ERRORS as error:
        for name in waiting or [f"the server's exit after {list(cases)[-1]}"]:
            yield Outcome(name, describe(error))


def run_suite(binary: Binary, suite: Object, cases: Object) -> Iterator[Outcome]:
    """HTTP cases share a process; each stdio case has its own."""
    if suite.get("transport") == "stdio":
        for name, case in cases.items():
            yield from run_on_one_server(binary, suite, {name: case})
    elif cases:
        yield from run_on_one_server(binary, suite, cases)


def run(binary: Binary, paths: list[Path], only: str, exclude: list[str]) -> Iterator[Outcome]:
    def selected(name: str) -> bool:
        return only in name and not any(word in name for word in exclude)

    for given in paths:
        for path in sorted(given.rglob("*.json")) if given.is_dir() else [given]:
            try:
                suites = load(path)
            except CASE_ERRORS as error:
                yield Outcome(str(path), describe(error))
                continue
            for suite, cases in suites:
                chosen = {name: case for name, case in cases.items() if selected(name)}
                yield from run_suite(binary, suite, chosen)
