"""Paths, loopback ports, waiting, and servers that a test starts."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("TOOLBOX_TEST_TOOLS", ROOT / "build/tools"))
HOST = "127.0.0.1"
WAIT_TIMEOUT = 60  # seconds for anything that is bound to happen, however loaded the machine is
PORTS = range(26000, 32000)  # below the ephemeral range, so no outgoing connection takes one

T = TypeVar("T")
_claims: deque[socket.socket] = deque()


def free_port() -> int:
    """A loopback port that no other test process is about to use: an abstract socket marks it as claimed."""
    if len(_claims) > 100:
        _claims.popleft().close()
    for port in random.SystemRandom().sample(PORTS, 500):
        claim = socket.socket(socket.AF_UNIX)
        try:
            if sys.platform == "linux":  # no other system has abstract sockets
                claim.bind(f"\0toolbox-test-port-{port}")
            with socket.socket() as probe:
                probe.bind((HOST, port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        return port
    raise RuntimeError("no free loopback port")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def wait_until(condition: Callable[[], T], what: str = "the condition", timeout: float = WAIT_TIMEOUT) -> T:
    """Returns the first true value of `condition`."""
    deadline, pause = time.monotonic() + timeout, 0.005
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


class Daemon:
    """A server that a test starts, and can stop and start again. As a context manager it does both."""

    start_seconds: float = WAIT_TIMEOUT

    def __init__(
        self,
        command: list[Any],
        log: Path,
        ready: Callable[[], Any],
        stop_signal: signal.Signals = signal.SIGTERM,
        **popen: Any,
    ) -> None:
        self.command, self.log_path, self.ready, self.stop_signal = list(map(str, command)), log, ready, stop_signal
        self.popen = popen
        self.process: subprocess.Popen[bytes] | None = None

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def start(self) -> None:
        """Does nothing if the server is running."""
        if self.running:
            return
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.popen
            )
        try:
            wait_until(lambda: not self.running or self.ready(), self.command[0], self.start_seconds)
            assert self.running, f"{self.command[0]} did not start:\n{self.log[-2000:]}"
        except BaseException:
            self.stop()
            raise

    def stop(self, how: signal.Signals | None = None) -> None:
        if self.process is None:
            return
        self.process.send_signal(how or self.stop_signal)
        try:
            self.process.wait(WAIT_TIMEOUT)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
