"""Runs another module's tests on the fixtures of the module that asks."""

from collections.abc import Collection
from types import FunctionType, ModuleType
from typing import Any


def adopt(module: ModuleType, into: dict[str, Any], without: Collection[str] = ()) -> None:
    """Copies the tests into a module's globals(), less their own choice of `engine`. `without` has parts of names."""
    tests = {name: test for name, test in vars(module).items() if name.startswith("test_")}
    assert all(any(part in name for name in tests) for part in without), "a test that is left out has been renamed"
    for name, test in tests.items():
        if any(part in name for part in without):
            continue
        copy = FunctionType(test.__code__, test.__globals__, name, test.__defaults__, test.__closure__)
        marks = getattr(test, "pytestmark", [])
        copy.__dict__["pytestmark"] = [mark for mark in marks if mark.name != "parametrize" or mark.args[0] != "engine"]
        into[name] = copy
