"""Running a toolbox binary, and holding it to a clean exit without sanitizer reports."""

import json
import os
import re
import signal
import subprocess
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support.client import HttpClient, Response, StdioClient
from support.system import HOST, ROOT, WAIT_TIMEOUT, free_port, is_listening, wait_until

BUILDS = {"asan": ROOT / "build/asan", "tsan": ROOT / "build/tsan", "release": ROOT / "build"}
SANITIZER_EXIT = 66
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|: runtime error: ")

Config = str | Sequence[str | dict[str, Any]]  # YAML text, or documents as text or as dictionaries


def sanitizer_env() -> dict[str, str]:
    options = f"exitcode={SANITIZER_EXIT}"
    return {
        "ASAN_OPTIONS": f"detect_stack_use_after_return=1:{options}",
        "MONGOC_DISABLE_SHM": "1",  # these builds link libmongoc, which so starts before the driver can set this
        "LSAN_OPTIONS": f"print_suppressions=0:suppressions={ROOT}/tests/support/leaks.supp",
        "UBSAN_OPTIONS": f"print_stacktrace=1:{options}",
        "TSAN_OPTIONS": f"halt_on_error=1:atexit_sleep_ms=0:suppressions={ROOT}/tests/support/races.supp:{options}",
    }


def tool(name: str, type: str, source: str | None = "db", **fields: Any) -> dict[str, Any]:
    """A tool's document. Its parameters get a description if they have none."""
    for key in fields.keys() & {"parameters", "templateParameters"}:
        fields[key] = [{"description": "A value.", **parameter} for parameter in fields[key]]
    document = {"kind": "tool", "name": name, "type": type, "source": source, "description": "A tool.", **fields}
    return {key: value for key, value in document.items() if value is not None}


def config_text(config: Config) -> str:
    if isinstance(config, str):
        return textwrap.dedent(config)
    import yaml  # the runners of tests/compat do without it

    texts = (textwrap.dedent(d) if isinstance(d, str) else yaml.safe_dump(d, sort_keys=False) for d in config)
    return "---\n".join(f"{text.rstrip()}\n" for text in texts)


class Server:
    """A running binary. `log` is its stderr, and its stdout too unless that carries the protocol."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path, port: int | None) -> None:
        self.process, self.pid, self.port, self._log = process, process.pid, port, log
        self.url = f"http://{HOST}:{port}"
        self.expected_exit = 0

    @property
    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def wait_for_log(self, text: str, count: int = 1) -> None:
        wait_until(lambda: self.log.count(text) >= count, f"{text!r} in the log")

    def client(self, **options: Any) -> Any:
        """An HttpClient, or the one StdioClient, made with these options."""
        return HttpClient(self.port, **options) if self.port else StdioClient(self.process, **options)

    def fetch(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Response:
        return self.client().fetch(method, path, body, headers)

    def stop(self, timeout: float = WAIT_TIMEOUT) -> int:
        """Ends the input on stdio, or else sends SIGTERM, and returns the exit status."""
        try:
            if self.process.stdin:
                self.process.stdin.close()
            else:
                self.process.terminate()
            return self.process.wait(timeout)
        except BrokenPipeError:
            return self.process.wait(timeout)
        finally:
            self.process.kill()
            self.process.wait()

    def kill(self) -> None:
        self.expected_exit = -signal.SIGKILL
        self.process.kill()
        self.process.wait()


class Launcher:
    """Runs one binary in one folder, in a nearly empty environment. A config becomes ./tools.yaml.

    Keyword arguments that a method does not name go to Popen.
    """

    def __init__(self, binary: Path, folder: Path, env: dict[str, str]) -> None:
        self.binary, self.dir = binary, folder
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TZ": "UTC", **sanitizer_env(), **env}
        self._servers: list[Server] = []

    def write(self, config: Config, name: str = "tools.yaml") -> Path:
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(config_text(config))
        return path

    def _prepare(self, words: Sequence[Any], config: Config | None, env: dict[str, str] | None) -> dict[str, Any]:
        if config is not None:
            self.write(config)
        command = [str(self.binary), "--disable-version-check", *map(str, words)]
        return {"args": command, "cwd": self.dir, "env": self.env | (env or {})}

    def run(
        self, *words: Any, config: Config | None = None, env: dict[str, str] | None = None, **popen: Any
    ) -> subprocess.CompletedProcess[str]:
        """Runs a command to its end, which must be an exit status of 0 or 1."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": WAIT_TIMEOUT}
        options |= {} if "stdin" in popen else {"input": ""}
        done = subprocess.run(**self._prepare(words, config, env) | options | popen)
        assert done.returncode in (0, 1), f"exit status {done.returncode}:\n{done.stderr}"
        return done

    def invoke(self, name: str, arguments: dict[str, Any] | None = None, *flags: Any, **options: Any) -> Any:
        """The parsed result of `toolbox invoke`, which must succeed."""
        done = self.run("invoke", name, json.dumps(arguments or {}), "--log-level=error", *flags, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def spawn(
        self,
        *words: Any,
        config: Config | None = None,
        env: dict[str, str] | None = None,
        port: int | None = None,
        **popen: Any,
    ) -> Server:
        """Starts any command without waiting for it."""
        log = self.dir.parent / f"{self.dir.name}-{len(self._servers)}.log"
        with log.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(**self._prepare(words, config, env) | streams | popen)
        self._servers.append(Server(process, log, port))
        return self._servers[-1]

    def try_to_serve(
        self, config: Config | None = None, *flags: Any, port: int | None = None, **options: Any
    ) -> Server:
        """Starts to serve HTTP, and returns once the port is open or the process has ended."""
        port = port or free_port()
        server = self.spawn("--address", HOST, "--port", port, *flags, config=config, port=port, **options)
        wait_until(lambda: server.process.poll() is not None or is_listening(port), "the server to listen")
        return server

    def serve(self, config: Config | None = None, *flags: Any, **options: Any) -> Server:
        """The same for a server that must start."""
        server = self.try_to_serve(config, *flags, **options)
        assert server.process.poll() is None, f"the server did not start:\n{server.log}"
        return server

    def stdio(self, config: Config | None = None, *flags: Any, **options: Any) -> Server:
        return self.spawn("--stdio", *flags, config=config, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)

    def stop_all(self) -> list[str]:
        """Stops the servers, and returns each sanitizer report or unexpected exit."""
        problems = []
        for server in self._servers:
            try:
                status: object = server.stop()
            except subprocess.TimeoutExpired:
                status = "none: it did not end"
            if report := SANITIZER_REPORT.search(server.log):
                problems.append(server.log[report.start() :][:8000])
            elif status != server.expected_exit:
                problems.append(f"exit status {status}, not {server.expected_exit}:\n{server.log[-2000:]}")
        return problems

    def __enter__(self) -> "Launcher":
        return self

    def __exit__(self, *_: object) -> None:
        problems = self.stop_all()
        for server in self._servers:
            print(f"--- log of process {server.pid}\n{server.log[-4000:]}")
        assert not problems, "\n".join(problems)
