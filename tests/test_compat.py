"""The compatibility cases, a file at a time, each through its runner."""

import json
import subprocess
import sys

import pytest

from support import ROOT
from support.mysql import mysqld

COMPAT = ROOT / "tests/compat"
RUNNERS = {
    "wire": "replay",
    "config": "config-check",
    "guards": "config-check",
    "policy": "config-check",
    "bigquery": "bigquery-check",
}
FILES = [f"{folder}/{path.name}" for folder in RUNNERS for path in sorted((COMPAT / folder).iterdir())]
THREADED_FILES = [file for file in FILES if file.startswith("wire/")]
THREADED_FILES += [pytest.param(file, marks=pytest.mark.slow) for file in FILES if file.startswith("bigquery/")]

# For each kind of runner, a case that expects the wrong thing, and what the report has to say.
WRONG_CASES = {
    "wire": (
        json.dumps(
            {
                "config": "{kind: source, name: db, type: sqlite, database: data.db}",
                "suites": [{"name": "s", "cases": [{"name": "c", "http": "GET /", "expect": {"status": 418}}]}],
            }
        ),
        "status: want 418, got 200",
    ),
    "config": ("case = [{name = 'c', sql = 'SELECT 1 AS n', result = '[{\"n\": true}]'}]", '"n": 1'),
    "bigquery": (
        "[[suite]]\nname = 's'\ncase = [{name = 'c', sql = 'SELECT 2', expect = 'refused'}]",
        "1 job(s) executed, expected 0",
    ),
}


def run(kind, binary, *words):
    """-S hides the installed packages, which the runners must not need."""
    command = [sys.executable, "-S", COMPAT / RUNNERS[kind], "--server", binary, *words]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def check(binary, file, *flags):
    done = run(file.partition("/")[0], binary, *flags, COMPAT / file)
    if done.returncode != 0:
        pytest.fail(done.stdout, pytrace=False)


@pytest.mark.builds("asan", pytest.param("release", marks=pytest.mark.slow))
@pytest.mark.parametrize("file", FILES)
def test_cases(binary, file, pytestconfig):
    on_mysql = "mysql" in file and pytestconfig.getoption("mysql")
    check(binary, file, *(["--mysqld", mysqld()] if on_mysql else []))


@pytest.mark.builds("tsan")
@pytest.mark.parametrize("file", THREADED_FILES)
def test_cases_have_no_races(binary, file):
    check(binary, file)


@pytest.mark.parametrize("kind", WRONG_CASES)
def test_a_wrong_case_fails(binary, kind, tmp_path):
    text, complaint = WRONG_CASES[kind]
    (tmp_path / "cases").write_text(text)
    done = run(kind, binary, tmp_path / "cases")
    assert done.returncode == 1 and complaint in done.stdout and done.stdout.endswith("0 passed, 1 failed\n")


def test_a_sanitizers_report_fails_a_suite_whose_cases_pass(binary, tmp_path):
    leaky = tmp_path / "leaky"
    leaky.write_text(f'#!/bin/sh\necho "ERROR: LeakSanitizer: detected memory leaks" >&2\nexec "{binary}" "$@"\n')
    leaky.chmod(0o755)
    (tmp_path / "cases").write_text(WRONG_CASES["wire"][0].replace("418", "200"))
    done = run("wire", leaky, tmp_path / "cases")
    assert done.returncode == 1 and "LeakSanitizer" in done.stdout and done.stdout.endswith("1 passed, 1 failed\n")
