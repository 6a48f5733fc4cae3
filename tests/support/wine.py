"""Running the Windows binary under Wine, as if it were a program of this machine."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.programs import unavailable
from support.system import Daemon

WINE = Path("/usr/lib/wine")  # where Debian keeps the 64-bit programs
SET_UP_TIMEOUT = 600


class Wine:
    """A Windows installation in `folder`. Its drive Z: is this machine's root, so a Unix path works as it is."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.prefix = folder, folder / "prefix"
        # Without the two libraries, Wine does not offer to download .NET and a browser.
        self.env = {"WINEPREFIX": str(self.prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml="}
        self.env |= {"LC_ALL": "C.UTF-8"}

    @property
    def user_folder(self) -> Path:
        return next(path for path in (self.prefix / "drive_c/users").iterdir() if path.name != "Public")

    def wrap(self, program: Path) -> Path:
        """A script that runs the program. Wine turns SIGINT into Ctrl-C, and the script does so for SIGTERM too."""
        variables = shlex.join(f"{name}={value}" for name, value in self.env.items())
        script = self.folder / program.stem
        script.write_text(
            "#!/bin/bash\n"
            f'{variables} setpriv --pdeathsig KILL {WINE}/wine64 {shlex.quote(str(program))} "$@" <&0 &\n'
            "trap 'kill -INT $!' INT TERM\n"
            "until wait $!; status=$?; ! kill -0 $! 2>/dev/null; do :; done\n"
            "exit $status\n"
        )
        script.chmod(0o755)
        return script


@contextlib.contextmanager
def running_wine(folder: Path) -> Iterator[Wine]:
    if not (WINE / "wine64").exists():
        unavailable("wine64 is not installed")
    wine = Wine(folder)
    wine.prefix.mkdir()
    env = os.environ | wine.env
    command = [WINE / "wineserver64", "--foreground", "--persistent"]
    # On SIGINT the server ends the programs that it serves too.
    with Daemon(command, folder / "wineserver.log", lambda: True, signal.SIGINT, env=env):
        # Windows' services start now, and would otherwise hold the first test's pipes open.
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([WINE / "wine64", "wineboot", "--init"], env=env, check=True, timeout=SET_UP_TIMEOUT, **quiet)
        yield wine
