"""The patterns of a wire case's `expect`."""

import json
import re
from collections.abc import Iterator

from runners.common import Failure, Json

ABSENT = object()


def show(value: Json) -> str:
    text = "nothing" if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 240 else text[:240] + "..."


def parse_json(text: Json) -> Json:
    """The value that `text` holds, or ABSENT unless it is strict JSON."""

    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        return json.loads(text, parse_constant=refuse)
    except (TypeError, ValueError):
        return ABSENT


def matches(pattern: Json, value: Json) -> bool:
    return next(differences(pattern, value, ""), None) is None


def differences(pattern: Json, value: Json, where: str, exact: bool = False) -> Iterator[str]:
    """Yield one line for each place where `value` departs from `pattern`."""
    if isinstance(pattern, dict) and any(key.startswith("$") for key in pattern):
        for name, operand in pattern.items():
            if name == "$exact":
                yield from differences(operand, value, where, exact=True)
            elif name == "$json":
                yield from differences(operand, parse_json(value), f"{where}(json)", exact)
            elif not holds(name, operand, value):
                yield f"{where}: want {name} {show(operand)}, got {show(value)}"
    elif isinstance(pattern, dict) and isinstance(value, dict):
        extra = dict.fromkeys(value, "$absent") if exact else {}
        for key, item in (extra | pattern).items():
            place = f"{where}.{key}" if where else key
            yield from differences(item, value.get(key, ABSENT), place, exact)
    elif isinstance(pattern, list) and isinstance(value, list):
        if len(pattern) != len(value):
            yield f"{where}: want {len(pattern)} items, got {len(value)}: {show(value)}"
            return
        for index, (item, element) in enumerate(zip(pattern, value, strict=True)):
            yield from differences(item, element, f"{where}[{index}]", exact)
    elif not same_scalar(pattern, value):
        yield f"{where}: want {show(pattern)}, got {show(value)}"


def same_scalar(pattern: Json, value: Json) -> bool:
    if pattern in ("$absent", "$any"):
        return bool((value is ABSENT) == (pattern == "$absent"))
    return bool(pattern == value) and isinstance(pattern, bool) == isinstance(value, bool)


def holds(operator: str, operand: Json, value: Json) -> bool:
    match operator:
        case "$contains" if isinstance(value, list):
            return any(matches(operand, element) for element in value)
        case "$contains":
            return isinstance(value, str) and isinstance(operand, str) and operand in value
        case "$regex":
            return isinstance(value, str) and re.search(operand, value) is not None
        case "$all":
            return all(matches(item, value) for item in operand)
        case "$oneOf":
            return any(matches(item, value) for item in operand)
        case "$not":
            return not matches(operand, value)
    raise Failure(f"unknown operator {operator}")
