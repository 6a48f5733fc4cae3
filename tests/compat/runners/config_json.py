"""Compares results as JSON, with exact numbers and with a row's keys in order."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any


@dataclass(frozen=True)
class Members:
    """A JSON object that remembers the order of its keys, and repeated keys."""

    pairs: list[tuple[str, Any]]


def parse_json(text: str) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, object_pairs_hook=Members, parse_int=Decimal, parse_float=Decimal, parse_constant=refuse)


def comparable(value: Any, depth: int = 0) -> Any:
    """Tag each value with its type, so that true differs from 1. Rows are at depth 1."""
    if isinstance(value, Members):
        pairs = value.pairs if depth == 1 else sorted(value.pairs, key=lambda pair: pair[0])
        return Members, [(key, comparable(item, depth + 1)) for key, item in pairs]
    if isinstance(value, list):
        return list, [comparable(item, depth + 1) for item in value]
    return type(value), value
