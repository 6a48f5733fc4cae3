"""libtoolbox-client as Python objects, through tests/client/driver.c. A failure is raised as a Failure."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.process import sanitizer_env
from support.system import WAIT_TIMEOUT

KINDS = [None, "USAGE", "AUTH", "GETTER", "NETWORK", "HTTP", "VERSION", "RPC"]
NOT_UTF8 = "¿"  # the driver spoils this character


class Failure(Exception):
    def __init__(self, answer: dict[str, Any]) -> None:
        self.kind, self.code, self.message = KINDS[answer["kind"]], answer["code"], answer["message"]
        super().__init__(self.kind, self.message)


def failure(function: Any, *arguments: Any, **options: Any) -> Failure:
    try:
        outcome = function(*arguments, **options)
    except Failure as raised:
        return raised
    raise AssertionError(f"no failure, but {outcome}")


@dataclass(frozen=True)
class Raw:
    """The members of a tbx_value, or of a getter's answer, as they are."""

    members: dict[str, Any]


def _members(value: Any) -> dict[str, Any]:
    if isinstance(value, Raw):
        return value.members
    return {"text": value} if isinstance(value, str) else {"json": json.dumps(value)}


def getter(*answers: Any) -> Raw:
    """Gives the answers in turn."""
    return Raw({"get": list(map(_members, answers))})


FAILS, SILENT = Raw({"fail": True}), Raw({})


def command(verb: str, on: int = 0, **fields: Any) -> dict[str, Any]:
    """Lists of values come as dictionaries, or as pairs. Arguments come as a dictionary, or as their text."""
    for key in fields.keys() & {"params", "secure", "tokens", "headers"}:
        pairs = fields[key].items() if isinstance(fields[key], dict) else fields[key]
        fields[key] = [{"name": name, **_members(value)} for name, value in pairs]
    if isinstance(fields.get("arguments"), dict):
        fields["arguments"] = json.dumps(fields["arguments"])
    return {"do": verb, "on": on, **fields}


class Driver:
    """At the end it frees what is left, and must exit with no leak and without the library having printed."""

    def __init__(self, program: Path, log: Path, env: dict[str, str] | None = None) -> None:
        self.log = log
        self.owned: dict[int, str] = {}
        with log.open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self.process: Any = subprocess.Popen([program], env=sanitizer_env() | (env or {}), **pipes)

    def do(self, verb: str, on: int = 0, **fields: Any) -> Any:
        self.process.stdin.write(json.dumps(command(verb, on, **fields)).encode() + b"\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, self.log.read_text(errors="replace")
        answer = json.loads(line)
        if "ok" not in answer:
            raise Failure(answer)
        return answer["ok"]

    def own(self, kind: str, handle: int) -> int:
        self.owned[handle] = kind
        return handle

    def free(self, *handles: int) -> None:
        for handle in handles:
            self.do(f"{self.owned.pop(handle)}_free", handle)

    def client(self, url: str | None, **options: Any) -> "Client":
        return Client(self, self.own("client", self.do("client_new", url=url, **options)))

    def together(self, scripts: list[list[dict[str, Any]]]) -> list[list[Any]]:
        """Runs each list of commands on a thread of its own. A Failure takes the place of a result."""
        threads = self.do("together", scripts=scripts)
        return [[answer["ok"] if "ok" in answer else Failure(answer) for answer in answers] for answers in threads]

    def __enter__(self) -> "Driver":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self.process.poll() is None:
                self.free(*self.owned)
            rest = self.process.communicate(timeout=WAIT_TIMEOUT)[0]
        finally:
            self.process.kill()
            self.process.wait()
        assert (self.log.read_text(errors="replace"), rest, self.process.returncode) == ("", b"", 0)


@dataclass(frozen=True)
class Tool:
    driver: Driver
    handle: int

    def describe(self) -> tuple[str, str, Any]:
        name, description, schema = self.driver.do("describe", self.handle)
        return name, description, json.loads(schema)

    @property
    def name(self) -> str:
        return self.describe()[0]

    @property
    def shown(self) -> list[str]:
        return sorted(self.describe()[2]["properties"])

    def _derive(self, verb: str, **values: Any) -> "Tool":
        return Tool(self.driver, self.driver.own("tool", self.driver.do(verb, self.handle, **values)))

    def bind(self, values: Any) -> "Tool":
        return self._derive("bind_params", params=values)

    def bind_secure(self, values: Any) -> "Tool":
        return self._derive("bind_secure_params", secure=values)

    def add_tokens(self, values: Any) -> "Tool":
        return self._derive("add_auth_tokens", tokens=values)

    def call(self, arguments: Any = None) -> dict[str, Any]:
        return self.driver.do("call", self.handle, arguments=arguments)

    def value(self, arguments: Any = None) -> Any:
        result = self.call(arguments)
        assert not result["is_error"], result["text"]
        return json.loads(result["text"])


@dataclass(frozen=True)
class Client:
    driver: Driver
    handle: int

    @property
    def protocol(self) -> str:
        return self.driver.do("protocol", self.handle)

    def tool(self, name: str | None, **bindings: Any) -> Tool:
        return Tool(
            self.driver, self.driver.own("tool", self.driver.do("load_tool", self.handle, name=name, **bindings))
        )

    def toolset(self, name: str | None = None, **options: Any) -> dict[str, Tool]:
        array, *handles = self.driver.do("load_toolset", self.handle, name=name, **options)
        self.driver.own("toolset", array)
        return {tool.name: tool for tool in (Tool(self.driver, handle) for handle in handles)}
