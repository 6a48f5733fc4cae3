"""The server of one wire suite: its files, its placeholders, and its standard streams."""

import queue
import re
import subprocess

from runners.common import Failure, Json, Object, without_nulls, write_text
from runners.wire_issuer import issuer
from runners.wire_patterns import ABSENT, parse_json
from support import Launcher, SqliteDatabase, StdioClient, free_port

TIMEOUT = 5.0  # seconds allowed for a reply, or for the exit of a `stop` step


def as_text(lines: str | list[str]) -> str:
    return lines if isinstance(lines, str) else "".join(f"{line}\n" for line in lines)


def observe(text: str) -> Object:
    body = parse_json(text)
    return {"text": text} if body is ABSENT else {"text": text, "body": body}


class SuiteServer:
    """It may have failed to start, which is for the cases to judge."""

    def __init__(self, launcher: Launcher, suite: Object) -> None:
        self.suite = suite
        self.stdio = {"http": False, "stdio": True}[suite.get("transport", "http")]
        self.port = free_port()
        self.stalled = False  # a request timed out, so the remaining cases fail without waiting
        self._dir = launcher.dir

        self.write(self.expand({"tools.yaml": suite["config"], **suite.get("files", {})}))
        for name, target in suite.get("links", {}).items():
            (self._dir / name).symlink_to(target)
        SqliteDatabase(self._dir / "data.db").sql(as_text(suite.get("sql", "")))

        flags = ["--config", "tools.yaml", *self.expand(suite.get("flags", []))]
        env = without_nulls(self.expand(suite.get("env", {})))
        if self.stdio:
            self.launched = launcher.stdio(None, *flags, env=env)
            self._streams = StdioClient(self.launched.process)
        else:
            self.launched = launcher.try_to_serve(None, *flags, port=self.port, env=env)

    def expand(self, value: Json) -> Json:
        """Replace every @{placeholder} in the strings of a JSON value."""
        if isinstance(value, str):
            return re.sub(r"@\{([^}]*)\}", lambda found: self._placeholder(found[1]), value)
        if isinstance(value, list):
            return [self.expand(item) for item in value]
        if isinstance(value, dict):
            return {key: self.expand(item) for key, item in value.items()}
        return value

    def _placeholder(self, name: str) -> str:
        match name.split(":"):
            case ["dir"]:
                return str(self._dir)
            case ["port"]:
                return str(self.port)
            case ["issuer"]:
                return issuer().url
            case ["token", token]:
                return issuer().mint(self.expand(self.suite["tokens"][token]))
            case ["pad", count]:
                return "x" * int(count)
        raise Failure(f"unknown placeholder @{{{name}}}")

    def write(self, files: Object) -> None:
        for name, content in files.items():
            write_text(self._dir / name, as_text(content))

    def require_running(self) -> None:
        if (status := self.launched.process.poll()) is not None:
            raise Failure(f"server exited with {status}: {self.launched.log[-200:]!r}")
        if self.stalled:
            raise Failure("server is not answering")

    def _read_line(self) -> str:
        """The next line of stdout, or "" once it is closed."""
        try:
            return self._streams.read_line(TIMEOUT).decode()
        except queue.Empty:
            raise Failure("no line on stdout") from None

    def converse(self, text: str, replies: int) -> Object:
        """Write to stdin and read so many lines; several replies are seen as one array."""
        self._streams.write(text)
        lines = []
        for _ in range(replies):
            lines.append(self._read_line())
            if not lines[-1].endswith("\n"):
                raise Failure(f"stdout closed before a whole reply: {self.launched.log[-200:]!r}")
        return observe(f"[{','.join(lines)}]" if replies > 1 else "".join(lines))

    def stop(self) -> Object:
        try:
            status = self.launched.stop(TIMEOUT)
        except subprocess.TimeoutExpired:
            raise Failure("server did not exit") from None
        return {"exit": status, "text": "".join(iter(self._read_line, "")) if self.stdio else ""}
