"""Runs the suites of `bigquery-check`, each on a server and a stand-in of its own."""

import copy
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from bigquery_standin import Key, Script, StandIn
from runners.bigquery_cases import load
from runners.bigquery_server import CaseClient, try_to_serve
from runners.bigquery_verdict import Answer, answer_problems, record_problems, session_problems
from runners.common import CASE_ERRORS, Binary, Failure, Object, Outcome, describe
from support import Server


class CaseRunner:
    """Runs the cases of one suite in order."""

    def __init__(self, standin: StandIn, server: Server) -> None:
        self.service, self.client = standin.service, CaseClient(server)
        self.last_session = ""  # the last BigQuery session that ran a job

    def problem_of(self, case: Object) -> str | None:
        script = Script(case.get("dry", {}), case.get("result", {}), case.get("faults", []))
        time.sleep(case.get("pause", 0))
        self.service.begin(copy.deepcopy(script), case.get("expire_session", False))
        try:
            answer = self.client.ask(case)
        except (KeyError, TypeError, AttributeError) as error:
            answer = Answer(0, "a malformed answer", [repr(error)])
        record = self.service.finish()

        used = {job["session"] for job in record.executions}
        problems = [*answer_problems(case, answer), *record_problems(case, record)]
        if "session" in case:
            problems += session_problems(case["session"], used, self.last_session)
        self.last_session = max(used, default="") or self.last_session
        if not problems:
            return None
        return "\n".join(line[:600].replace("\n", "\\n") for line in [*problems, f"answer: {answer.text}"])


class SuiteRunner:
    def __init__(self, binary: Binary) -> None:
        self.binary = binary
        self.key = Key.generate()

    @contextmanager
    def launched(self, suite: Object) -> Iterator[tuple[StandIn, Server]]:
        with StandIn(self.key, suite.get("token_lifetime", 3600)) as standin, self.binary.launcher() as launcher:
            standin.service.begin(Script(faults=copy.deepcopy(suite.get("faults", []))))
            yield standin, try_to_serve(launcher, suite, standin)

    @cached_property
    def starts_at_all(self) -> bool:
        """A server that rejects every configuration earns nothing for rejecting a bad one."""
        with self.launched({}) as (_, server):
            return server.process.poll() is None

    def check_rejection(self, suite: Object) -> None:
        if not self.starts_at_all:
            raise Failure("the server does not start with a valid configuration either")
        with self.launched(suite) as (_, server):
            if server.process.poll() is None:
                raise Failure("the server started")
            server.expected_exit = 1
            if not server.log.strip():
                raise Failure("the server exited without a message")
            if missing := [text for text in suite.get("contains", []) if text not in server.log]:
                raise Failure(f"the message lacks {missing}: {server.log[-400:]}")

    def run(self, label: str, suite: Object) -> Iterator[Outcome]:
        waiting = list(suite.get("case", []))
        try:
            if not suite.get("starts", True):
                self.check_rejection(suite)
                yield Outcome(label)
                return
            with self.launched(suite) as (standin, server):
                runner = CaseRunner(standin, server)
                while waiting:
                    yield Outcome(f"{label}: {waiting[0]['name']}", runner.problem_of(waiting[0]))
                    waiting.pop(0)
        except CASE_ERRORS as error:
            for name in [f"{label}: {case['name']}" for case in waiting] or [label]:
                yield Outcome(name, describe(error))


def run(binary: Binary, paths: list[Path], only: str) -> Iterator[Outcome]:
    runner = SuiteRunner(binary)
    for given in paths:
        for path in sorted(given.rglob("*.toml")) if given.is_dir() else [given]:
            try:
                suites = load(path)
            except Failure as error:
                yield Outcome(str(path), str(error))
                continue
            for suite in suites:
                label = f"{path.stem}: {suite['name']}"
                if only in label:
                    yield from runner.run(label, suite)
