"""The self-contained binaries, built on first use."""

import fcntl
import functools

from support.system import ROOT
from support.toolchains import output_of

DIST = ROOT / "build/dist"
# Without a cache, the first test of a target waits for all of its libraries, and for other targets'.
BUILD_TIMEOUT = 7200


@functools.cache
def packages(target):
    """The archive, the wheel and the npm package. Workers take turns."""
    with (ROOT / "build/portable.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        paths = output_of(ROOT / "scripts/package", "portable", target, timeout=BUILD_TIMEOUT).splitlines()
        sums = dict(reversed(line.split()) for line in (DIST / "SHA256SUMS").read_text().splitlines())
    return [ROOT / path for path in paths[:3]], sums


def program(target):
    packages(target)
    return ROOT / "build/portable" / target / ("toolbox.exe" if target.startswith("windows") else "toolbox")
