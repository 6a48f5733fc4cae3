"""The files of `config-check`, whose help describes the keys."""

import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from runners.common import Failure, Object
from runners.config_json import parse_json

ENGINES = ("sqlite", "postgres", "mysql")


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    config: str | None = None
    tools: str | None = None
    statement: str | None = None
    sql: str | None = None
    tool_fields: Object = field(default_factory=dict)
    parameters: list[Object] = field(default_factory=list)
    template_parameters: list[Object] = field(default_factory=list)
    source: Object = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    saved_as: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    tool: str = "t"
    args: str | None = None
    flags: list[str] = field(default_factory=lambda: ["--config", "tools.yaml"])
    result: str | None = None
    fails_naming: list[str] | None = None
    hides: list[str] = field(default_factory=list)
    then: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        origins = [self.config, self.tools, self.statement, self.sql]
        rules = {
            "needs one of result and fails_naming": (self.result is None) != (self.fails_naming is None),
            "has several of config, tools, statement and sql": origins.count(None) >= len(origins) - 1,
            "saved_as takes crlf and bom": set(self.saved_as) <= {"crlf", "bom"},
            "then takes [SQL, TEXT]": len(self.then) in (0, 2),
            "fails_naming is a list of words": self.fails_naming is None or isinstance(self.fails_naming, list),
        }
        for complaint, holds in rules.items():
            if not holds:
                raise ValueError(f"case {self.name!r}: {complaint}")
        if self.result is not None:
            parse_json(self.result)


@dataclass(frozen=True, kw_only=True)
class Suite:
    engine: str = "sqlite"
    setup: str = ""
    cases: list[Case]


def load_suite(path: Path) -> Suite:
    try:
        text = path.read_text(encoding="utf-8")
        table = dict(json.loads(text) if path.suffix == ".json" else tomllib.loads(text))
        defaults = table.pop("defaults", {})
        cases = [Case(**defaults | entry) for entry in table.pop("case", [])]
        suite = Suite(cases=cases, **table)
    except (OSError, TypeError, ValueError) as error:
        raise Failure(f"cannot load the suite: {error}") from error
    if suite.engine not in ENGINES:
        raise Failure(f"unknown engine {suite.engine!r}")
    if not cases or len({case.name for case in cases}) != len(cases):
        raise Failure("a suite needs at least one case, and distinct case names")
    return suite
