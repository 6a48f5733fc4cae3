"""Running servers on loopback, and reading their CPU time and memory from /proc."""

import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
PORTS = range(25000, 26000)
WAIT_TIMEOUT_S = 15  # for a server to start or to answer one call


class Failure(Exception):
    """The comparison cannot go on; the message is the one line shown to the user."""


def require(program: str, role: str) -> str:
    found = shutil.which(program)
    if found is None:
        raise Failure(f"{role}: no executable at {program}")
    return os.path.abspath(found)


def run(command: list[str], **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=30, **options)
    if done.returncode != 0:
        raise Failure(f"{Path(command[0]).name} failed: {last_line(done.stderr or done.stdout)}")
    return str(done.stdout)


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2][:500]


@contextmanager
def spawn(command: list[str], env: dict[str, str] | None = None, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` in a process group of its own, and end that group on the way out."""
    environment = {**os.environ, "TZ": "UTC", **(env or {})}
    with subprocess.Popen(command, env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, signal.SIGINT)
                process.wait(2)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def free_port() -> int:
    for port in random.sample(PORTS, len(PORTS)):
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port
    raise Failure("no free port")


def wait_until(ready: Callable[[], bool], process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + WAIT_TIMEOUT_S
    while not ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise Failure(f"{log.stem} did not start: {last_line(log.read_text(errors='replace'))}")
        time.sleep(0.02)


def family_stats(pid: int) -> dict[int, list[str]]:
    """The /proc/PID/stat fields, from the third on, of `pid` and its descendants."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            stats[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    family = [pid] if pid in stats else []
    for parent in family:
        family.extend(child for child, fields in stats.items() if int(fields[1]) == parent)
    return {member: stats[member] for member in family}


def cpu_seconds(pid: int) -> float:
    """User plus system time of `pid` and its descendants, living or waited for."""
    ticks = sum(int(field) for fields in family_stats(pid).values() for field in fields[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mb(pid: int, field: str) -> float:
    """One /proc/PID/status memory field, summed over `pid` and its descendants."""
    kilobytes = 0
    for member in family_stats(pid):
        for line in Path(f"/proc/{member}/status").read_text().splitlines():
            if line.startswith(f"{field}:"):
                kilobytes += int(line.split()[1])
    return kilobytes / 1024


@dataclass(frozen=True)
class Server:
    side: str
    pid: int
    port: int
    scheme: str = "http"


def toolbox_command(binary: str, config: Path, log_level: str = "WARN") -> list[str]:
    # WARN turns off the peer's line per request, which would flatter a quieter server.
    return [binary, "--disable-version-check", "--log-level", log_level, "--config", str(config), "--address", HOST]


@contextmanager
def http_server(side: str, command: list[str], folder: Path, env: dict[str, str] | None = None) -> Iterator[Server]:
    port, log = free_port(), folder / f"{side}.log"
    with log.open("wb") as sink, spawn([*command, "--port", str(port)], env, stdout=sink, stderr=sink) as process:
        wait_until(lambda: is_listening(port), process, log)
        yield Server(side, process.pid, port, "https" if "--tls-cert" in command else "http")
