"""The cmocka programs of tests/unit."""

import subprocess

import pytest

from support import ROOT, WAIT_TIMEOUT, unavailable
from support.process import BUILDS, sanitizer_env


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/*_test.c")))
def test_unit(name, tmp_path, offline_env):
    program = BUILDS["asan"] / "unit" / name
    if not program.exists():
        unavailable(f"{program} is not built")
    env = {"TZ": "UTC", "TMPDIR": str(tmp_path), **sanitizer_env(), **offline_env}
    done = subprocess.run(
        [program], cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=3 * WAIT_TIMEOUT
    )
    if done.returncode != 0:
        pytest.fail(done.stdout.decode(errors="replace"), pytrace=False)
