"""The compatibility cases, a file at a time, each through its runner."""

import os
import subprocess
import sys

import pytest

from support import ROOT
from support.mysql import mysqld
from support.process import sanitizer_env

COMPAT = ROOT / "tests/compat"
RUNNERS = {"wire": "replay", "config": "config-check", "guards": "config-check", "bigquery": "bigquery-check"}
RUNNERS["policy"] = "config-check"
FILES = [f"{folder}/{path.name}" for folder in RUNNERS for path in sorted((COMPAT / folder).iterdir())]
THREADED_FILES = [file for file in FILES if file.startswith("wire/")]
THREADED_FILES += [pytest.param(file, marks=pytest.mark.slow) for file in FILES if file.startswith("bigquery/")]


def check(binary, file, reports, env, *flags):
    runner = COMPAT / RUNNERS[file.partition("/")[0]]
    env = os.environ | env | sanitizer_env(f"log_path={reports}/report")
    command = [sys.executable, runner, "--server", binary, *flags, COMPAT / file]
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    found = "".join(report.read_text(errors="replace")[:8000] for report in sorted(reports.iterdir())[:3])
    if done.returncode != 0 or found:
        pytest.fail(done.stdout + found, pytrace=False)


@pytest.mark.builds("asan", pytest.param("release", marks=pytest.mark.slow))
@pytest.mark.parametrize("file", FILES)
def test_cases(binary, file, tmp_path, offline_env, pytestconfig):
    on_mysql = "mysql" in file and pytestconfig.getoption("mysql")
    check(binary, file, tmp_path, offline_env, *(["--mysqld", mysqld()] if on_mysql else []))


@pytest.mark.builds("tsan")
@pytest.mark.parametrize("file", THREADED_FILES)
def test_cases_have_no_races(binary, file, tmp_path, offline_env):
    check(binary, file, tmp_path, offline_env)
