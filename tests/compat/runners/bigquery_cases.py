"""The files of `bigquery-check`, whose help describes the keys."""

import tomllib
from pathlib import Path

from runners.common import Failure, Object

KEYS = {
    "file": "suite",
    "suite": """name source without tools prebuilt flags key_file token_lifetime faults starts
        contains case""",
    "case": """name sql tool args headers list dry result faults expire_session pause expect
        executions status text contains lacks rows row_count json sent sent_dry sent_sql session
        at_most""",
    "dry": "type tables routines ddl_target ddl_destination ddl_routine destination",
    "result": "columns cells count page_size pending error",
    "faults": "on status reason message times",
    "at_most": "rows_served token_grants faults_served lookups",
}
# expect -> (acceptable outcomes, acceptable numbers of executed jobs)
VERDICTS = {
    "runs": (("success",), (1,)),
    "answers": (("success",), (0,)),
    "refused": (("tool error",), (0,)),
    "denied": (("tool error", "protocol error"), (0,)),
    "fails": (("tool error", "protocol error"), (0, 1)),
    "once": (("success", "tool error", "protocol error"), (1,)),
}


def check_keys(kind: str, table: Object) -> None:
    if unknown := sorted(set(table) - set(KEYS[kind].split())):
        raise Failure(f"unknown {kind} key: {', '.join(unknown)}")
    if kind in ("suite", "case") and "name" not in table:
        raise Failure(f"a {kind} has no name")
    for key in KEYS.keys() & table.keys():
        for child in table[key] if isinstance(table[key], list) else [table[key]]:
            check_keys(key, child)


def load(path: Path) -> list[Object]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise Failure(str(error)) from error
    check_keys("file", document)
    if not document.get("suite"):
        raise Failure("no suites")
    for suite in document["suite"]:
        if suite.get("starts", True) != bool(suite.get("case")):
            raise Failure(f"{suite['name']}: needs either cases or starts = false")
        if suite.get("key_file") is False and not suite.get("source", {}).get("useClientOAuth"):
            raise Failure(f"{suite['name']}: key_file = false needs useClientOAuth")
        for case in suite.get("case", []):
            if "sql" in case:
                case["tool"] = "execute_sql"
                case["args"] = {"sql": case["sql"]} | case.get("args", {})
            if case.setdefault("expect", "answers" if case.get("list") else "") not in VERDICTS:
                raise Failure(f"{case['name']}: expect must be one of {', '.join(VERDICTS)}")
    return list(document["suite"])
