"""Raw sockets, event streams and a process's vital signs, for the tests of the server itself."""

import http.client
import json
import os
import re
import socket
from pathlib import Path
from typing import Any

from support.client import HttpClient, Json, Response
from support.process import Server, tool
from support.system import HOST, WAIT_TIMEOUT

PAD = "é" * 4 + "x" * 992
ECHO = tool("echo", "sqlite-sql", statement="SELECT ? AS word", parameters=[{"name": "word", "type": "string"}])
KILOBYTES = tool(
    "kilobytes",
    "sqlite-sql",
    statement="WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < ?)"
    f" SELECT n, '{PAD}' AS pad FROM c",
    parameters=[{"name": "count", "type": "integer"}],
)


def kilobyte_rows(count: int) -> list[Json]:
    return [{"n": n, "pad": PAD} for n in range(1, count + 1)]


def rpc(method: str, id: int = 1, **params: Any) -> Json:
    """A message that needs no version header."""
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def post_bytes(message: Json | bytes, *headers: str) -> bytes:
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    lines = ["POST /mcp HTTP/1.1", "Host: h", "Content-Type: application/json", f"Content-Length: {len(body)}"]
    return "\r\n".join([*lines, *headers, "", ""]).encode() + body


class Wire:
    """One connection, on which the test writes the bytes itself."""

    def __init__(self, server: Server, first: bytes = b"") -> None:
        self.socket = socket.create_connection((HOST, server.port), WAIT_TIMEOUT)
        self.reader = self.socket.makefile("rb")
        self.socket.sendall(first)

    def response(self, has_body: bool = True) -> Response:
        status = int(self.reader.readline().split()[1])
        headers = http.client.parse_headers(self.reader)
        body = self.reader.read(int(headers.get("Content-Length", 0))) if has_body else b""
        return Response(status, headers, body.decode())

    def is_closed(self) -> bool:
        """Waits for the next byte or the end."""
        return self.reader.read(1) == b""

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def __enter__(self) -> "Wire":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class EventStream:
    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self._response = connection.getresponse()
        assert self._response.headers["Content-Type"] == "text/event-stream", self._response.read()

    def data(self) -> str | None:
        """That of the next event, or None at the end of the stream."""
        lines = (line.decode() for line in self._response)
        return next((line.removeprefix("data: ").strip() for line in lines if line.startswith("data: ")), None)

    def receive(self) -> Any:
        return json.loads(self.data() or "null")

    def close(self) -> None:
        self._response.close()


def open_sse(server: Server, **options: Any) -> tuple[EventStream, HttpClient]:
    """A stream of the 2024-11-05 transport, and a client that posts to its endpoint."""
    connection = server.client(**options).connect()
    connection.request("GET", "/mcp/sse")
    stream = EventStream(connection)
    scheme, path = re.fullmatch(r"(\w+)://[^/]+(.*)", stream.data()).groups()
    assert scheme == ("https" if options.get("tls") else "http")
    return stream, server.client(path=path, version="2024-11-05", **options)


def memory_of(server: Server, field: str = "RssAnon") -> int:
    """In bytes. VmHWM is the peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) * 1024


def descriptors_of(server: Server) -> int:
    return len(os.listdir(f"/proc/{server.pid}/fd"))


def samples_of(server: Server) -> dict[str, float]:
    """Those of /metrics, by name and labels."""
    lines = server.fetch("GET", "/metrics").text.splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}
