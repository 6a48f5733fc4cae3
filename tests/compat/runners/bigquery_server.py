"""The server of one suite of `bigquery-check`: its configuration, its environment and its client."""

import json
from pathlib import Path
from typing import Any

from bigquery_standin import PROJECT, StandIn
from runners.bigquery_verdict import Answer, parse
from runners.common import Failure, Object, write_text
from support import HOST, HttpClient, Launcher, Server

CALL_TIMEOUT = 15.0
PROTOCOL = "2025-06-18"
STANDARD_TOOLS = """execute_sql list_dataset_ids list_table_ids get_dataset_info get_table_info
    forecast analyze_contribution"""


def yaml_lines(value: Object | list[Any]) -> list[str]:
    """Block-style YAML with JSON scalars."""
    lines = []
    items = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, item in items:
        head = "-" if key is None else f"{key}:"
        if not item or not isinstance(item, dict | list):
            lines.append(f"{head} {json.dumps(item, ensure_ascii=False)}")
        elif key is None:
            first, *rest = yaml_lines(item)
            lines += [f"- {first}", *(f"  {line}" for line in rest)]
        else:
            lines += [head, *(f"  {line}" for line in yaml_lines(item))]
    return lines


def tools_yaml(suite: Object, endpoint: str) -> str:
    source = {"kind": "source", "name": "bq", "type": "bigquery", "project": PROJECT}
    source |= suite.get("source", {})
    source = {k: v for k, v in source.items() if k not in suite.get("without", [])}
    standard = [{"name": name, "type": "bigquery-" + name.replace("_", "-")} for name in STANDARD_TOOLS.split()]
    documents = [source | {"apiEndpoint": endpoint}] + [
        {"kind": "tool", "source": "bq", "description": f"About {tool['name']}."} | tool
        for tool in standard + suite.get("tools", [])
    ]
    return "\n---\n".join("\n".join(yaml_lines(document)) for document in documents) + "\n"


def environment(suite: Object, standin: StandIn, home: Path) -> dict[str, str]:
    env = {k: v for k, v in suite.get("prebuilt", {}).items() if k.startswith("BIGQUERY_")}
    env |= {"BIGQUERY_ENDPOINT": standin.url}
    env |= {"GCE_METADATA_HOST": standin.host, "GCE_METADATA_IP": standin.host}
    for name in ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"):
        env[name] = standin.url
    env["NO_PROXY"] = env["no_proxy"] = HOST
    if (overrides := suite.get("key_file", {})) is not False:
        account = standin.service_account()
        key_file = home / "key.json"
        key_file.write_text(json.dumps(account | overrides | {"token_uri": account["token_uri"]}))
        env["GOOGLE_APPLICATION_CREDENTIALS"] = str(key_file)
    return env


def try_to_serve(launcher: Launcher, suite: Object, standin: StandIn) -> Server:
    write_text(launcher.dir / "tools.yaml", tools_yaml(suite, standin.url))
    flags = ["--disable-reload", *suite.get("flags", [])]
    flags += ["--prebuilt", "bigquery"] if "prebuilt" in suite else ["--config", "tools.yaml"]
    return launcher.try_to_serve(None, *flags, env=environment(suite, standin, launcher.dir))


class CaseClient:
    """One MCP session, in which a suite's cases are asked."""

    def __init__(self, server: Server) -> None:
        if server.port is None or server.process.poll() is not None:
            raise Failure(f"the server did not start: {server.log[-400:]}")
        self.port = server.port
        self.headers: dict[str, str] = {}
        client = {"name": "Bigquery Check", "version": "1.0"}
        hello = {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": client}
        if "result" not in self.post({"id": 0, "method": "initialize", "params": hello}, {})[1]:
            raise Failure("initialize failed")
        self.post({"method": "notifications/initialized"}, {})

    def post(self, message: Object, headers: dict[str, str]) -> tuple[int, Object]:
        client = HttpClient(self.port, headers=self.headers | headers, timeout=CALL_TIMEOUT, version=PROTOCOL)
        response = client.post({"jsonrpc": "2.0"} | message)
        if session := response.headers["Mcp-Session-Id"]:
            self.headers["Mcp-Session-Id"] = session
        body = response.text
        if response.headers.get_content_type() == "text/event-stream":
            body = body.rpartition("\ndata:")[2].removeprefix("data:")
        reply = parse(body)
        return response.status, reply if isinstance(reply, dict) else {"error": body}

    def ask(self, case: Object) -> Answer:
        message: Object = {"id": 1, "method": "tools/list"}
        if not case.get("list"):
            params = {"name": case["tool"], "arguments": case.get("args", {})}
            message |= {"method": "tools/call", "params": params}
        status, reply = self.post(message, case.get("headers", {}))
        if "result" not in reply:
            return Answer(status, "protocol error", [json.dumps(reply.get("error"))])
        result = reply["result"]
        if case.get("list"):
            tools = {tool["name"]: tool for tool in result["tools"]}
            listed = tools.get(case["tool"]) if "tool" in case else sorted(tools)
            return Answer(status, "success", [json.dumps(listed, ensure_ascii=False)])
        outcome = "tool error" if result.get("isError") else "success"
        return Answer(status, outcome, [item["text"] for item in result.get("content") or []])
