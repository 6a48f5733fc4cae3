"""docs/tool-types.md, which is generated."""

import re
import sys

from support import ROOT
from support.hosted_cases import SERVICES, Table
from support.toolchains import output_of

PAGE = ROOT / "docs/tool-types.md"


def test_the_page_is_current():
    printed = output_of(sys.executable, ROOT / "scripts/tool-reference")
    assert PAGE.read_text() == printed, "run scripts/tool-reference >docs/tool-types.md"


def test_it_has_every_argument_that_a_case_gives():
    rows = dict(re.findall(r"^\| `([\w-]+)` \|(.*)$", PAGE.read_text(), re.MULTILINE))
    cases = [case for service in SERVICES for case in Table.of(service).cases.values()]
    missing = {
        (case["type"], name)
        for case in cases
        if case["type"] in rows and "arameters" not in str(case.get("fields"))  # those are the operator's own
        for name in case.get("required", {}) | case.get("optional", {})
        if f"`{name}`" not in rows[case["type"]]
    }
    assert len(rows) > 100 and not missing
