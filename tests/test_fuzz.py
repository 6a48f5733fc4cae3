"""Each fuzz target, for a moment and from a fixed seed. scripts/fuzz runs them for longer."""

import os
import subprocess

import pytest

from support import ROOT, unavailable
from support.process import sanitizer_env

TARGETS = ROOT / "tests/fuzz"


@pytest.mark.parametrize("name", sorted(path.stem.removesuffix("_fuzz") for path in TARGETS.glob("*_fuzz.c")))
def test_fuzz(name, tmp_path):
    program = ROOT / f"build/fuzz-quick/fuzz/{name}_fuzz"
    if not program.exists():
        unavailable(f"{program} is not built")
    command = [program, "-seed=1", "-runs=10000", "-max_total_time=3", "-timeout=60", "-verbosity=0", tmp_path]
    command += [TARGETS / name] if (TARGETS / name).is_dir() else []
    command += [f"-dict={TARGETS / name}.dict"] if (TARGETS / f"{name}.dict").exists() else []
    env = {"PATH": os.environ["PATH"], **sanitizer_env()}
    done = subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        pytest.fail(done.stdout.decode(errors="replace")[-8000:], pytrace=False)
