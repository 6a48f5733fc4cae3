"""The steps of a wire case: what each sends, and what it has to see."""

import http.client
import json
import time
import urllib.parse
from contextlib import ExitStack

from runners.common import Failure, Object, check_keys, without_nulls
from runners.wire_patterns import differences
from runners.wire_server import TIMEOUT, SuiteServer, as_text, observe
from support import EXTENSION, HOST, MODERN

META = "io.modelcontextprotocol/"
ACTIONS = ("rpc", "http", "send", "sse", "write", "stop", "start")
STEP_KEYS = {
    *ACTIONS,
    *("params", "version", "ext", "meta", "id", "path", "via"),
    *("headers", "body", "text", "replies", "wait", "retry", "expect"),
}
REPLY_KEYS = ("result", "error", "rows", "toolError")
EXPECT_KEYS = {*REPLY_KEYS, "status", "headers", "body", "text", "log", "exit"}


def rpc_message(step: Object) -> tuple[Object, Object]:
    """The JSON-RPC message of an `rpc` step, and the HTTP headers that its version calls for."""
    version = step.get("version", MODERN)
    params = step.get("params")
    headers = {"MCP-Protocol-Version": version}
    if version == MODERN:
        capabilities: Object = {"extensions": {EXTENSION: {}}} if step.get("ext") else {}
        meta = {
            "protocolVersion": version,
            "clientInfo": {"name": "replay", "version": "1"},
            "clientCapabilities": capabilities,
        } | step.get("meta", {})
        params = {"_meta": {META + key: item for key, item in without_nulls(meta).items()}}
        params |= step.get("params", {})
        headers |= {"Mcp-Method": step["rpc"], "Mcp-Name": params.get("name", params.get("uri"))}
    message = {"jsonrpc": "2.0", "id": step["id"], "method": step["rpc"], "params": params}
    return without_nulls(message), headers


def expected(step: Object, over_http: bool) -> Object:
    """The pattern for a step's observation, with the reply shorthands spelled out."""
    pattern: Object = dict(step.get("expect", {}))
    check_keys(pattern, EXPECT_KEYS)
    reply = {key: pattern.pop(key) for key in REPLY_KEYS if key in pattern}
    if not reply:
        return pattern
    if "rpc" not in step or len(reply) > 1 or "body" in pattern:
        raise Failure(f"one of {REPLY_KEYS} goes with an rpc step, in place of body")
    if "rows" in reply:
        content = [{"type": "text", "text": {"$json": {"$exact": row}}} for row in reply["rows"]]
        reply = {"result": {"content": content, "isError": {"$oneOf": ["$absent", False]}}}
    elif "toolError" in reply:
        content = [{"type": "text", "text": reply["toolError"]}]
        reply = {"result": {"content": content, "isError": True}}
    if "result" in reply and step.get("version", MODERN) == MODERN:
        reply["result"] = {"resultType": "complete"} | reply["result"]
    envelope = {"jsonrpc": "2.0", "id": step["id"], "result": "$absent", "error": "$absent"}
    pattern["body"] = envelope | reply
    if over_http:
        content_type = {"content-type": {"$regex": "^application/json"}}
        pattern["headers"] = content_type | pattern.get("headers", {})
        pattern.setdefault("status", 200)
    return pattern


class StepRunner:
    """Performs the steps of one case and checks what comes back."""

    def __init__(self, server: SuiteServer, cleanup: ExitStack) -> None:
        self.server = server
        self._cleanup = cleanup
        self._stream: http.client.HTTPResponse | None = None
        self._endpoint = ""

    def check(self, step: Object) -> None:
        check_keys(step, STEP_KEYS)
        pattern = expected(step, over_http=not self.server.stdio and "via" not in step)
        time.sleep(step.get("wait", 0))
        deadline = time.monotonic() + step.get("retry", 0)
        while True:
            seen = self._perform(step)
            if "log" in pattern:
                seen["log"] = self.server.launched.log
            problems = list(differences(pattern, seen, ""))
            if not problems:
                if "exit" in pattern and "exit" in seen:  # the case has judged it, so the launcher need not
                    self.server.launched.expected_exit = seen["exit"]
                return
            if time.monotonic() >= deadline:
                raise Failure("\n".join(problems[:4]))
            time.sleep(0.05)

    def _perform(self, step: Object) -> Object:
        actions = [name for name in ACTIONS if name in step]
        if actions != ["start"]:
            self.server.require_running()
        match actions:
            case ["start"]:
                return without_nulls({"exit": self.server.launched.process.poll()})
            case ["stop"]:
                return self.server.stop()
            case ["write"]:
                self.server.write(step["write"])
                return {}
            case ["send"]:
                return self.server.converse(as_text(step["send"]), step.get("replies", 1))
            case ["sse"]:
                return self._open_stream(step)
            case ["rpc"]:
                return self._rpc(step)
            case ["http"]:
                method, path = step["http"].split(" ", 1)
                text = json.dumps(step["body"]) if "body" in step else step.get("text")
                return self._exchange(method, path, step.get("headers", {}), text)
        raise Failure(f"a step needs exactly one of {ACTIONS}")

    def _rpc(self, step: Object) -> Object:
        message, headers = rpc_message(step)
        text = json.dumps(message, ensure_ascii=False)
        if self.server.stdio:
            return self.server.converse(f"{text}\n", replies=int("id" in message))
        path = self._endpoint if "via" in step else step.get("path", "/mcp")
        seen = self._exchange("POST", path, headers | step.get("headers", {}), text)
        if "via" in step and "id" in message:
            return {"status": seen["status"]} | observe(self._read_event("message"))
        return seen

    def _request(
        self, method: str, path: str, headers: Object, text: str | None
    ) -> tuple[http.client.HTTPResponse, Object]:
        defaults = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": None if text is None else "application/json",
        }
        connection = http.client.HTTPConnection(HOST, self.server.port, timeout=TIMEOUT)
        self._cleanup.callback(connection.close)
        body = None if text is None else text.encode()
        connection.request(method, path, body, without_nulls(defaults | headers))
        response = self._cleanup.enter_context(connection.getresponse())
        received = {name.lower(): response.getheader(name) for name, _ in response.getheaders()}
        return response, {"status": response.status, "headers": received}

    def _exchange(self, method: str, path: str, headers: Object, text: str | None) -> Object:
        response, seen = self._request(method, path, headers, text)
        return seen | observe(response.read().decode())

    def _open_stream(self, step: Object) -> Object:
        self._stream, seen = self._request("GET", step["sse"], step.get("headers", {}), None)
        if self._stream.status != 200:
            return seen | observe(self._stream.read().decode())
        url = self._read_event("endpoint")
        # Only the path and query are kept: requests never leave the server under test.
        self._endpoint = urllib.parse.urlsplit(url)._replace(scheme="", netloc="").geturl()
        return seen | {"text": url}

    def _read_event(self, kind: str) -> str:
        if self._stream is None:
            raise Failure("no sse step came before")
        name, data = "message", list[str]()
        for raw in self._stream:
            field, _, value = raw.decode().rstrip("\r\n").partition(":")
            if field == "event":
                name = value.strip()
            elif field == "data":
                data.append(value.removeprefix(" "))
            elif data and not raw.strip():
                if name != kind:
                    raise Failure(f"want an SSE event {kind!r}, got {name!r}")
                return "\n".join(data)
        raise Failure("the SSE stream ended")
