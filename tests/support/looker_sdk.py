"""Checks a request to Looker's API, and a reply, against the methods and models of its makers' Python SDK."""

import ast
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from support.programs import wheel_files
from support.standin import Request

SCALARS = {"str": str, "bool": bool, "int": int, "float": int | float, "datetime.datetime": str}


@dataclass(frozen=True)
class Endpoint:
    pattern: str  # of "VERB /path"
    parameters: dict[str, str]  # their types, with that of "body"
    reply: str


def _types(nodes: Any, name: str) -> dict[str, str]:
    typed = [node for node in nodes if getattr(node, "annotation", None)]
    return {getattr(getattr(node, "target", node), name): ast.unparse(node.annotation) for node in typed}


@functools.cache
def _sdk() -> tuple[list[Endpoint], dict[str, dict[str, str]]]:
    folder = wheel_files("looker-sdk==26.22.0", "3.11", "any") / "looker_sdk/sdk/api40"
    classes = [node for node in ast.parse((folder / "models.py").read_text()).body if isinstance(node, ast.ClassDef)]
    text = (folder / "methods.py").read_text()
    methods = {node.name: node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)}
    endpoints = [
        Endpoint(re.sub(r"\{.*?\}", "[^/]+", route), _types(methods[name].args.args, "arg"), reply)
        for route, reply, name in re.findall(r"# ([A-Z]+ /\S+) -> (.*)\n +def (\w+)\(", text)
    ]
    endpoints.sort(key=lambda endpoint: endpoint.pattern.count("["))  # /looks/search before /looks/{id}
    return endpoints, {node.name: _types(node.body, "id") for node in classes}


def _value_faults(value: Any, kind: str, place: str) -> Iterator[str]:
    kind = re.sub(r"^Optional\[(.*)\]$", r"\1", kind).strip("'").removeprefix("mdls.")
    members = _sdk()[1].get(kind)
    if value is None:
        return
    if kind.startswith("Sequence[") and isinstance(value, list):
        for item in value:
            yield from _value_faults(item, kind.removeprefix("Sequence[")[:-1], f"{place}[]")
    elif members and isinstance(value, dict):
        for key, item in value.items():
            yield from _value_faults(item, members[key], f"{place}.{key}") if key in members else [f"{place}.{key}"]
    elif members or kind.startswith("Sequence[") or not isinstance(value, SCALARS.get(kind, object)):
        yield f"{place} is no {kind}"


def faults(request: Request, reply: Any) -> list[str] | None:
    """What the SDK does not know in the two, or None if it has no such endpoint. `reply` may be None."""
    route = f"{request.method} {request.path.removeprefix('/api/4.0')}"
    endpoint = next((endpoint for endpoint in _sdk()[0] if re.fullmatch(endpoint.pattern, route)), None)
    if not endpoint:
        return None
    found = [f"?{name}" for name in request.query if name not in endpoint.parameters]
    if request.body:
        found += _value_faults(request.json, endpoint.parameters["body"], "body")
    if "str" not in endpoint.reply:  # the SDK leaves a query's rows as text
        found += _value_faults(reply, endpoint.reply, "reply")
    return [f"{route}: {fault}" for fault in found]
