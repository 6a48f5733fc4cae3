"""A small MCP client, for any version, over Streamable HTTP or stdio."""

import http.client
import itertools
import json
import queue
import ssl
import subprocess
import threading
from dataclasses import dataclass
from email.message import Message
from typing import Any

from support.system import HOST, WAIT_TIMEOUT

VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28")
MODERN = VERSIONS[-1]
EXTENSION = "com.google.cloud/toolbox.v1"
IDENTITY = {"name": "tests", "version": "1"}

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(error)
        self.code, self.message, self.data = error["code"], error["message"], error.get("data")


@dataclass(frozen=True)
class Response:
    status: int
    headers: Message
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)


def rows_of(result: Json) -> list[Any]:
    assert not result.get("isError"), result
    return [json.loads(item["text"]) for item in result["content"]]


class Client:
    """`capabilities` adds to those that the client declares."""

    def __init__(self, version: str = MODERN, extension: bool = True, capabilities: Json | None = None) -> None:
        self.version = version
        self.capabilities = ({"extensions": {EXTENSION: {}}} if extension else {}) | (capabilities or {})
        self._ids = itertools.count(1)

    def exchange(self, message: Json) -> Json:
        raise NotImplementedError

    def message(self, method: str, params: Json | None = None) -> Json:
        """A request with a new id, and the `_meta` that the version calls for."""
        params = dict(params or {})
        if self.version == MODERN:
            meta = {"protocolVersion": MODERN, "clientInfo": IDENTITY, "clientCapabilities": self.capabilities}
            params["_meta"] = {f"io.modelcontextprotocol/{k}": v for k, v in meta.items()} | params.get("_meta", {})
        return {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}

    def call_message(self, tool: str, arguments: Json | None = None, secure: Json | None = None, **more: Any) -> Json:
        params = {"name": tool, "arguments": arguments or {}, **more}
        return self.message("tools/call", params if secure is None else params | {"secureArguments": secure})

    def _result(self, message: Json) -> Json:
        reply = self.exchange(message)
        if "error" in reply:
            raise RpcError(reply["error"])
        assert reply["id"] == message["id"], reply
        return reply["result"]

    def request(self, method: str, params: Json | None = None) -> Json:
        """The result. A JSON-RPC error is raised as an RpcError."""
        return self._result(self.message(method, params))

    def initialize(self) -> Json:
        hello = {"protocolVersion": self.version, "capabilities": self.capabilities, "clientInfo": IDENTITY}
        return self.request("initialize", hello)

    def tools(self) -> dict[str, Json]:
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def call(self, tool: str, arguments: Json | None = None, secure: Json | None = None, **more: Any) -> Json:
        return self._result(self.call_message(tool, arguments, secure, **more))

    def rows(self, tool: str, arguments: Json | None = None, secure: Json | None = None) -> list[Any]:
        """The parsed content of a call that must succeed."""
        return rows_of(self.call(tool, arguments, secure))

    def records(self, tool: str, arguments: Json | None = None, secure: Json | None = None) -> list[Any]:
        """The same where rows are objects, whether they come one in a block or all in one array."""
        rows = self.rows(tool, arguments, secure)
        return rows[0] or [] if len(rows) == 1 and not isinstance(rows[0], dict) else rows

    def tool_error(self, tool: str, arguments: Json | None = None, secure: Json | None = None) -> str:
        """The text of a call that must end in `isError`."""
        result = self.call(tool, arguments, secure)
        assert result.get("isError") is True, result
        return result["content"][0]["text"]


class HttpClient(Client):
    """Each request has its own connection, so threads can share a client."""

    def __init__(
        self,
        port: int,
        path: str = "/mcp",
        headers: dict[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
        timeout: float = WAIT_TIMEOUT,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.port, self.path, self.headers, self.tls, self.timeout = port, path, headers or {}, tls, timeout

    def connect(self) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection(HOST, self.port, timeout=self.timeout, context=self.tls)
        return http.client.HTTPConnection(HOST, self.port, timeout=self.timeout)

    def headers_for(self, message: Json) -> dict[str, str]:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers["MCP-Protocol-Version"] = self.version
        if self.version == MODERN:
            params = message.get("params", {})
            headers["Mcp-Method"] = message["method"]
            if name := params.get("name", params.get("uri")):
                headers["Mcp-Name"] = name
        return headers | self.headers

    def send(self, message: Json) -> http.client.HTTPConnection:
        """Posts without waiting. Closing the connection hangs up."""
        connection = self.connect()
        connection.request("POST", self.path, json.dumps(message).encode(), self.headers_for(message))
        return connection

    def post(self, message: Json) -> Response:
        return self.finish(self.send(message))

    def fetch(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Response:
        """Any request. A body that is not text or bytes is sent as JSON."""
        headers = self.headers | (headers or {})
        if not isinstance(body, str | bytes | None):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        connection = self.connect()
        connection.request(method, path, body.encode() if isinstance(body, str) else body, headers)
        return self.finish(connection)

    @staticmethod
    def finish(connection: http.client.HTTPConnection) -> Response:
        try:
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def exchange(self, message: Json) -> Json:
        return self.post(message).json


class StdioClient(Client):
    def __init__(self, process: subprocess.Popen[bytes], **options: Any) -> None:
        super().__init__(**options)
        self.process = process
        self._lines: queue.Queue[bytes] = queue.Queue()
        threading.Thread(target=self._pump, daemon=True).start()

    def _pump(self) -> None:
        with self.process.stdout as stdout:
            for line in stdout:
                self._lines.put(line)
        self._lines.put(b"")

    def write(self, text: str) -> None:
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def read_line(self, timeout: float = WAIT_TIMEOUT) -> bytes:
        """Empty once stdout is closed. It raises queue.Empty at the timeout."""
        return self._lines.get(timeout=timeout)

    def send(self, message: Json | str) -> None:
        """Writes one line without waiting."""
        line = message if isinstance(message, str) else json.dumps(message)
        self.write(f"{line}\n")

    def receive(self, timeout: float = WAIT_TIMEOUT) -> Any:
        """The next message, or None once stdout is closed."""
        line = self.read_line(timeout)
        return json.loads(line) if line else None

    def exchange(self, message: Json) -> Json:
        """Skips notifications."""
        self.send(message)
        while (reply := self.receive()) and "id" not in reply:
            pass
        assert reply, "stdout closed before the reply"
        return reply
