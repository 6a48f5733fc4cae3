"""Requests, and their right answers."""

import http.client
import json
import ssl
from collections.abc import Sequence
from dataclasses import dataclass

from orders import TOOL_COUNT, Json, row, tools
from processes import HOST, WAIT_TIMEOUT_S, Failure, Server

PROTOCOL = "2026-07-28"


@dataclass(frozen=True)
class Call:
    """tools/list when `rows` is 0, `point` when it is 1, otherwise `range` of that many rows."""

    rows: int
    caller_headers: Sequence[tuple[str, str]] = ()  # each request has one of these

    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": PROTOCOL,
            "Mcp-Method": self.method,
        }
        return {**headers, "Mcp-Name": self.tool} if self.rows else headers

    @property
    def method(self) -> str:
        return "tools/call" if self.rows else "tools/list"

    @property
    def tool(self) -> str:
        return "point" if self.rows == 1 else "range"

    @property
    def fixed_proof(self) -> str:
        """Text that only a right answer holds. If it is empty, the name of the last row asked for serves."""
        return "" if self.rows else f"report_{TOOL_COUNT - 1}"

    def arguments(self, key: int) -> Json:
        if self.rows == 1:
            return {"arguments": {"id": key}, "secureArguments": {"customer_id": f"cust_{key}"}}
        return {"arguments": {"id": key, "count": self.rows}}

    def body(self, key: int) -> str:
        params: Json = {"name": self.tool, **self.arguments(key)} if self.rows else {}
        params["_meta"] = {
            "io.modelcontextprotocol/protocolVersion": PROTOCOL,
            "io.modelcontextprotocol/clientInfo": {"name": "versus", "version": "1.0.0"},
            "io.modelcontextprotocol/clientCapabilities": {"extensions": {"com.google.cloud/toolbox.v1": {}}},
        }
        message = {"jsonrpc": "2.0", "id": f"call-{key}", "method": self.method, "params": params}
        return json.dumps(message, separators=(",", ":"))

    def check(self, side: str, key: int, answer: bytes) -> None:
        try:
            message = json.loads(answer)
            right = message["id"] == f"call-{key}" and self.is_right(key, message["result"])
        except (ValueError, LookupError, TypeError, AttributeError):
            right = False
        if not right:
            raise Failure(f"{side}: wrong answer to {self.method}: {answer[:400]!r}")

    def is_right(self, key: int, result: Json) -> bool:
        if self.rows:
            got = [json.loads(item["text"]) for item in result["content"]]
            return not result.get("isError") and got == [row(key + n) for n in range(self.rows)]
        listed = sorted(
            (
                tool["name"],
                tool["description"],
                sorted(
                    name
                    for schema in ("inputSchema", "secureInputSchema")
                    for name in tool.get(schema, {}).get("properties", {})
                ),
            )
            for tool in result["tools"]
        )
        return listed == sorted(
            (tool["name"], tool["description"], sorted(p["name"] for p in tool["parameters"]))
            for tool in tools("sqlite")
        )


def post(server: Server, call: Call, key: int) -> bytes:
    connection = http.client.HTTPConnection(HOST, server.port, timeout=WAIT_TIMEOUT_S)
    if server.scheme == "https":
        trusting = ssl._create_unverified_context()
        connection = http.client.HTTPSConnection(HOST, server.port, timeout=WAIT_TIMEOUT_S, context=trusting)
    try:
        connection.request("POST", "/mcp", call.body(key).encode(), call.headers() | dict(call.caller_headers[:1]))
        return connection.getresponse().read()
    except (OSError, http.client.HTTPException) as error:
        raise Failure(f"{server.side}: no answer to {call.method}: {error!r}") from error
    finally:
        connection.close()
