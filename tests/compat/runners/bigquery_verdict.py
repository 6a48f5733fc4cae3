"""Judges the answer to a case of `bigquery-check`, and what the stand-in saw meanwhile."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from bigquery_standin import Record
from runners.bigquery_cases import VERDICTS
from runners.common import Object


@dataclass(frozen=True)
class Answer:
    status: int
    outcome: str
    texts: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.texts)


def parse(text: str, ordered: bool = False) -> Any:
    """JSON text as a value, or the text itself; ordered objects become tuples of pairs."""
    try:
        return json.loads(text, object_pairs_hook=tuple if ordered else None, parse_constant=int)
    except ValueError:
        return text


def covers(actual: Any, wanted: Any) -> bool:
    """Equality, except that objects may have extra members and booleans are not numbers."""
    if isinstance(wanted, dict):
        return isinstance(actual, dict) and all(
            key in actual and covers(actual[key], value) for key, value in wanted.items()
        )
    if isinstance(wanted, list | tuple):
        same_shape = type(actual) is type(wanted) and len(actual) == len(wanted)
        return same_shape and all(map(covers, actual, wanted))
    return bool(actual == wanted) and isinstance(actual, bool) == isinstance(wanted, bool)


def answer_problems(case: Object, answer: Answer) -> Iterator[str]:
    if answer.outcome not in VERDICTS[case["expect"]][0]:
        yield f"expected '{case['expect']}', got {answer.outcome}"
    if answer.status != case.get("status", answer.status):
        yield f"HTTP status {answer.status}, expected {case['status']}"
    # A plain message may be sent bare or as a JSON string.
    values = [parse(text) for text in answer.texts]
    if "text" in case and values != [case["text"]]:
        yield f"the answer is not {case['text']!r}"
    yield from (f"the answer lacks {t!r}" for t in case.get("contains", []) if t not in answer.text)
    yield from (f"the answer has {t!r}" for t in case.get("lacks", []) if t in answer.text)
    if "rows" in case:
        rows = [parse(text, ordered=True) for text in answer.texts]
        if not covers(rows, parse(case["rows"], ordered=True)):
            yield f"the rows are not {case['rows'].strip()}"
    if "row_count" in case and values != [{"n": n + 1} for n in range(case["row_count"])]:
        yield f"the answer is not rows 1 to {case['row_count']} ({len(values)} items)"
    if "json" in case:
        unwrapped = [parse(value) if isinstance(value, str) else value for value in values]
        if not covers(unwrapped, [case["json"]]):
            yield f"the answer does not match {json.dumps(case['json'])}"


def record_problems(case: Object, record: Record) -> Iterator[str]:
    yield from record.violations
    jobs = record.executions
    counts = (case["executions"],) if "executions" in case else VERDICTS[case["expect"]][1]
    if len(jobs) not in counts:
        yield f"{len(jobs)} job(s) executed, expected {' or '.join(map(str, counts))}"
    if case.get("faults") and not record.faults_served:
        yield "no scripted fault was met"
    for job in jobs if "sql" in case else []:
        if job["sql"] != case["sql"]:
            yield f"another text was executed: {job['sql']!r}"
        if not any(covers(d, {k: job[k] for k in ("sql", "session")}) for d in record.dry_runs):
            yield "the job had no dry run of its own text and session"
    for key, requests in (("sent", jobs or record.lookups), ("sent_dry", record.dry_runs)):
        if key in case and not (requests and all(covers(r, case[key]) for r in requests)):
            seen = [{name: request.get(name) for name in case[key]} for request in requests]
            yield f"{key}: expected {case[key]}, saw {seen}"
    if "sent_sql" in case and len(jobs) != len(case["sent_sql"]):
        yield f"sent_sql describes {len(case['sent_sql'])} job(s), and {len(jobs)} ran"
    for job, fragments in zip(jobs, case.get("sent_sql", []), strict=False):
        sql = "".join(job["sql"].split())
        for fragment in fragments:
            if "".join(fragment.split()) not in sql:
                yield f"{job['sql']!r} lacks {fragment!r}"
    for counter, limit in case.get("at_most", {}).items():
        count = len(record.lookups) if counter == "lookups" else getattr(record, counter)
        if count > limit:
            yield f"{counter} is {count}, expected at most {limit}"


def session_problems(wanted: str, used: set[str], previous: str) -> Iterator[str]:
    session = min(used) if len(used) == 1 else None
    correct = {
        "none": session == "",
        "any": bool(session),
        "same": bool(session) and session == previous,
        "new": bool(session) and session != previous,
    }
    if not correct[wanted]:
        yield f"session: expected {wanted}, saw {sorted(used)} after {previous!r}"
