"""The list of datasets against Google's own parser and resolver, on generated SQL and on ordinary analytics.

TOOLBOX_TEST_SEEDS=FIRST:END runs other seeds, or more.
"""

import os
from pathlib import Path

import pytest

from support import tool
from support.googlesql import ALLOWED, NAMES, Judge, Scopes, Spellings

SEEDS = range(*map(int, os.environ.get("TOOLBOX_TEST_SEEDS", "0:300").split(":")))
GUARDED = sorted(set(NAMES) - {ALLOWED})
ORDINARY = Path(__file__).with_name("googlesql_analytics.sql").read_text().splitlines()


@pytest.fixture
def refusal(toolbox, google):
    """The refusal of some SQL, or None, by a source that allows all the datasets but one."""
    config = []
    for name in GUARDED:
        allowed = [f"{project}.{other}" for project in ("acme-dw", "p-123", "lab") for other in NAMES if other != name]
        config += [google.source(name, allowedDatasets=allowed, useClientOAuth=True)]
        config += [tool(name, "bigquery-execute-sql", name)]
    client = toolbox.serve(config, "--log-level=error", env=google.env).client(headers={"Authorization": "Bearer mine"})

    def ask(sql, forbidden="payroll"):
        google.requests.clear()
        result = client.call(forbidden, {"sql": sql, "dry_run": True})
        return result["content"][0]["text"] if result.get("isError") else None

    return ask


def compare(refusal, cases, forbidden):
    """`cases` are (seed, SQL, the datasets that ZetaSQL finds or None)."""
    wrong, verdicts = [], []
    for seed, sql, reached in cases:
        for name in forbidden if reached is not None else ():
            message = refusal(sql, name)
            verdicts.append(name in reached)
            if (name in reached) != bool(message) or (message and f".{name}', which is not" not in message):
                wrong.append(f"seed {seed}, {name}: {message or 'missed'}\n{sql!r}")
    print(f"{sum(verdicts)} to refuse, {len(verdicts) - sum(verdicts)} to run, {len(wrong)} wrong")
    assert not wrong, "\n".join(sorted(wrong, key=len)[:8])
    assert min(verdicts.count(True), verdicts.count(False)) > len(SEEDS) / 20, "the generator makes too little of use"


@pytest.mark.slow
@pytest.mark.timeout(300 + len(SEEDS))
def test_a_dataset_is_refused_just_where_zetasql_finds_it(refusal):
    """One test, so that one worker compiles ZetaSQL. Its resolver judges scopes, and its parser spellings."""
    judge = Judge()
    statements = ((seed, Scopes(seed).statement()) for seed in SEEDS)
    compare(refusal, ((seed, sql, judge.datasets_scanned(sql)) for seed, sql in statements), GUARDED)
    scripts = ((seed, Spellings(seed).script()) for seed in SEEDS)
    compare(refusal, ((seed, sql, judge.names_parsed(sql)) for seed, sql in scripts), ["payroll"])


def test_ordinary_analytics_runs_and_none_of_its_tables_is_overlooked(refusal):
    assert {sql: message for sql in ORDINARY if (message := refusal(sql))} == {}
    for sql in ORDINARY:
        parts = sql.split("sales.")
        for index in range(1, len(parts)):
            changed = "sales.".join(parts[:index]) + "payroll." + "sales.".join(parts[index:])
            assert "'acme-dw.payroll'" in (refusal(changed) or ""), changed
