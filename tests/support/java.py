"""Servers that run on a JVM. Their tests are slow ones."""

import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.programs import find_program
from support.system import Daemon

# They start sooner and take less CPU time this way, and no test needs their peak speed.
FRUGAL = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx768m"]


class JavaServer(Daemon):
    """`arguments` are Java's options, the main class, and its arguments. Its data is thrown away, so it is killed."""

    start_seconds = 600

    def __init__(
        self, home: Path, jars: Path, arguments: list[Any], ready: Callable[[], Any], java: Path | None = None
    ) -> None:
        options = [*FRUGAL, "-Djava.net.preferIPv4Stack=true", "-Duser.timezone=UTC", f"-Djava.io.tmpdir={home}"]
        command = [java or find_program("java"), *options, "-cp", jars / "*", *arguments]
        super().__init__(command, home / "output", ready, signal.SIGKILL, cwd=home)
