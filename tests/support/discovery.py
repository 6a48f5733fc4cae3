"""Checks a request against the discovery document that Google's own Python client ships for the service."""

import functools
import json
import re
from collections.abc import Iterator
from importlib.metadata import distribution
from typing import Any

from support.standin import Request

Json = dict[str, Any]
TYPES = {"string": str, "boolean": bool, "integer": int, "number": int | float, "array": list, "object": dict}


@functools.cache
def _document(api: str) -> Json:
    path = distribution("google-api-python-client").locate_file(f"googleapiclient/discovery_cache/documents/{api}.json")
    return json.loads(path.read_text())


def _methods(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for inner in resource.get("resources", {}).values():
        yield from _methods(inner)


def _pattern_of(path: str, parameters: Json) -> str:
    def part(found: re.Match[str]) -> str:
        declared = parameters[found[2]].get("pattern", "^.+$")[1:-1] if found[1] else "[^/]+"
        return declared.replace("[^/]", "[^/:]")

    return re.sub(r"\{(\+?)(.*?)\}", part, path.replace("$", r"\$"))


def _method_of(document: Json, request: Request) -> Json:
    path = request.path.removeprefix(f"/upload/{document['servicePath']}").removeprefix(f"/{document['servicePath']}")
    for key in "flatPath", "path":  # the first is more exact, but has no room for an id with slashes
        for method in _methods(document):
            pattern = _pattern_of(method.get(key, method["path"]), method.get("parameters", {}))
            if method["httpMethod"] == request.method and re.fullmatch(pattern, path.removeprefix("/")):
                return method
    raise AssertionError(f"{document['id']} has no method {request.method} {request.path}")


def _check_value(document: Json, schema: Json, value: Any, place: str) -> None:
    schema = document["schemas"].get(schema.get("$ref"), schema)
    if value is None or schema["type"] == "any":
        return
    assert isinstance(value, TYPES[schema["type"]]), f"{place} must be of type {schema['type']}"
    assert value in schema.get("enum", [value]), f"{place} cannot be {value}"
    if schema.get("format") == "int64":
        assert re.fullmatch(r"-?\d+", value), f"{place} must hold a whole number"
    if isinstance(value, list):
        for item in value:
            _check_value(document, schema["items"], item, f"{place}[]")
    if isinstance(value, dict):
        for key, item in value.items():
            inner = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            assert inner, f"{place} has no member {key}"
            _check_value(document, inner, item, f"{place}.{key}")


def check_value(api: str, schema: str, value: Any) -> None:
    """`schema` names one of the API's types, such as "Service"."""
    _check_value(_document(api), {"$ref": schema}, value, schema)


def _json_of(request: Request) -> Any:
    """An upload has it in its first part."""
    if request.headers.get_content_type() != "multipart/related":
        return request.json
    return json.loads(request.body.split(b"\r\n\r\n")[1].split(b"\r\n--")[0])


def check_request(api: str, request: Request) -> None:
    """`api` is such as "bigquery.v2". The request's path may leave out the document's `servicePath`."""
    document = _document(api)
    method = _method_of(document, request)
    if method.get("response", {}).get("$ref") == "HttpBody":
        return  # it speaks another standard, such as FHIR, whose parameters the document does not list
    known = document["parameters"] | {n: p for n, p in method.get("parameters", {}).items() if p["location"] == "query"}
    assert not set(request.query) - set(known), f"{method['id']} does not take {set(request.query) - set(known)}"
    if request.body:
        assert "request" in method, f"{method['id']} takes no body"
        _check_value(document, method["request"], _json_of(request), method["id"])
