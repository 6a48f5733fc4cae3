"""The table of tests/hosted/cases/SERVICE.yaml, which tests/hosted/test_cases.py runs.

    source: {type: ..., ...}    # $URL stands for the stand-in, for a service that takes a base URL
    discovery: {HOST: API}      # the documents that requests to these hosts are checked against, such as storage.v1
    replies: {KEY: REPLY}       # for every case, and for the start
    ignore: [KEY]               # requests that are not compared, such as a login, and get no fault
    uncompared: [NAME]          # query parameters, members of a body and gRPC fields that change no result
    masks: [PATTERN]            # text that differs from run to run, such as a random id
    cases:
      - type: TOOL_TYPE
        fields: {...}           # of the tool
        source: {...}           # more fields of the source
        required: {...}         # the call is made with these arguments,
        optional: {...}         # and again with these too
        replies: {KEY: REPLY}
        writes: [KEY]           # the requests that may never be sent twice
        fails: TEXT             # both fail, and our message has this
        tolerates: [KEY]        # a failure of these does not fail the call
        ours: {why: TEXT, result: ..., requests: [KEY], host: HOST, fails: TEXT, annotations: {...}, more: [ARGUMENT]}

`ours` states a deliberate difference in place of the comparison. A KEY is that of an Asked, and may end in "*". A REPLY
is a body, or {$status, $body, $headers, $text}, or {$sequence: [REPLY...]} whose last one repeats. Within a body,
{$echo: a.0.b} stands for that part of the request's content.
"""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import yaml

from support.hosted import Asked, failure
from support.process import tool
from support.standin import Reply
from support.system import ROOT

FOLDER = ROOT / "tests/hosted/cases"
SERVICES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


class _Loader(yaml.SafeLoader):
    """A time stays text."""


_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_scalar)


def matches(key: str, patterns: Any) -> str | None:
    return next((p for p in patterns if key == p or (p.endswith("*") and key.startswith(p[:-1]))), None)


def _filled(body: Any, content: Any) -> Any:
    if isinstance(body, list):
        return [_filled(item, content) for item in body]
    if not isinstance(body, dict):
        return body
    if "$echo" not in body:
        return {key: _filled(value, content) for key, value in body.items()}
    for step in body["$echo"].split("."):
        content = content[int(step) if isinstance(content, list) else step]
    return content


def _without(content: Any, names: list[str]) -> Any:
    if not isinstance(content, dict):
        return content
    return {name: _without(value, names) for name, value in content.items() if name not in names}


class Script:
    """The `answer` of one call."""

    def __init__(self, replies: dict[str, Any]) -> None:
        self.replies, self.counts = replies, Counter()

    def __call__(self, asked: Asked) -> Any:
        key = asked.key if asked.key in self.replies else matches(asked.key, self.replies)
        if key is None:
            return failure(404, f"no reply is scripted for {asked.key}")
        reply = self.replies[key]
        if isinstance(reply, dict) and "$sequence" in reply:
            reply = reply["$sequence"][min(self.counts[key], len(reply["$sequence"]) - 1)]
            self.counts[key] += 1
        if not isinstance(reply, dict) or not {"$status", "$body", "$text"} & set(reply):
            return _filled(reply, asked.content)
        status = reply.get("$status", 200)
        if status >= 400 and not {"$body", "$text"} & set(reply):
            return failure(status, "Scripted failure.")
        body = reply["$text"].encode() if "$text" in reply else _filled(reply.get("$body", b""), asked.content)
        return Reply(body, status, reply.get("$headers", {}))


@dataclass(frozen=True)
class Table:
    data: dict[str, Any]

    @classmethod
    def of(cls, service: str, url: str = "") -> "Table":
        return cls(yaml.load((FOLDER / f"{service}.yaml").read_text().replace("$URL", url), _Loader))

    @property
    def cases(self) -> dict[str, dict[str, Any]]:
        """By the name of the case's tool."""
        return {f"{case['type']}.{index}": case for index, case in enumerate(self.data["cases"])}

    def config(self, **source_fields: Any) -> list[dict[str, Any]]:
        sources = {"db": {}} | {name: case["source"] for name, case in self.cases.items() if "source" in case}
        documents = [
            {"kind": "source", "name": name, **self.data["source"], **more, **source_fields}
            for name, more in sources.items()
        ]
        for name, case in self.cases.items():
            documents.append(tool(name, case["type"], name if name in sources else "db", **case.get("fields", {})))
        return documents

    def script(self, case: dict[str, Any] | None = None) -> Script:
        return Script(self.data.get("replies", {}) | (case or {}).get("replies", {}))

    def is_ignored(self, asked: Asked) -> bool:
        return matches(asked.key, self.data.get("ignore", [])) is not None

    def compared(self, asked: Asked) -> Any:
        content = self.masked(asked.content)
        if asked.rest:
            query = {k: v for k, v in content.pop("query", {}).items() if k not in self.data.get("uncompared", [])}
            content |= {"query": query} if query else {}
            if isinstance(body := content.get("body"), dict):
                content["body"] = {k: v for k, v in body.items() if k not in self.data.get("uncompared", [])}
        else:
            content = _without(content, self.data.get("uncompared", []))
        return {self.masked(asked.key): content}

    def masked(self, value: Any) -> Any:
        text = json.dumps(value, ensure_ascii=False)
        for pattern in self.data.get("masks", []):
            text = re.sub(pattern, "MASKED", text)
        return json.loads(text)


def argument_sets(case: dict[str, Any]) -> list[dict[str, Any]]:
    required = case.get("required", {})
    return [required, required | case["optional"]] if "optional" in case else [required]
