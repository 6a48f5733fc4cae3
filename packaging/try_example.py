"""Serve the shop example with an installed toolbox, and check one call on stdio and one on HTTP.

    python packaging/try_example.py COMMAND...

It needs only Python, so it runs on every system that there is a package for.
"""

import json
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import closing
from pathlib import Path

from product import ROOT

SHOP = ROOT / "examples/shop"
CALL = json.dumps(json.loads((SHOP / "call.json").read_text())).encode()
HEADERS = {
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2026-07-28",
    "Mcp-Method": "tools/call",
    "Mcp-Name": "ask_shop",
}
TIMEOUT = 120


def call_on_stdio(command: list[str], folder: str) -> bytes:
    done = subprocess.run(
        [*command, "--stdio"], cwd=folder, input=CALL + b"\n", stdout=subprocess.PIPE, timeout=TIMEOUT, check=True
    )
    return done.stdout


def post_once_listening(port: int, server: subprocess.Popen[bytes]) -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + TIMEOUT
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with opener.open(urllib.request.Request(f"http://127.0.0.1:{port}/mcp", CALL, HEADERS)) as reply:
                return bytes(reply.read())
        except urllib.error.URLError as error:
            if not isinstance(error.reason, ConnectionRefusedError):
                raise
            time.sleep(0.1)
    sys.exit("the server did not listen")


def call_on_http(command: list[str], folder: str) -> bytes:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, "--port", str(port)], cwd=folder, stdout=sys.stderr) as server:
        try:
            return post_once_listening(port, server)
        finally:
            server.terminate()


def main(command: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(Path(folder) / "shop.db")) as database:
            database.executescript((SHOP / "shop.sql").read_text(encoding="utf-8"))
        for call in call_on_stdio, call_on_http:
            reply = json.loads(call([*command, "--config", str(SHOP / "tools.yaml")], folder))
            orders = [json.loads(item["text"])["id"] for item in reply["result"]["content"]]
            if orders != [1, 3, 6]:
                sys.exit(f"{call.__name__} gave {reply}")
    print("the example works")


if __name__ == "__main__":
    main(sys.argv[1:])
