"""Puts ClickHouse's HTTP interface in front of chdb, which is a current engine without a listener.

Usage: chdb_http.py PORT FOLDER USER PASSWORD. Each answer is made whole before it is sent.
"""

import base64
import re
import sys
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb  # type: ignore[import-not-found]

PORT, FOLDER, USER, PASSWORD = sys.argv[1:]


def run(statement: str, settings: dict[str, str]) -> bytes:
    form = settings.pop("default_format", "TabSeparated")
    if clause := re.search(r" FORMAT (\w+)$", statement):
        statement, form = statement[: clause.start()], clause[1]
    # The engine chooses its queries' ids here, so a comment stands for the client's.
    statement = re.sub(r"^KILL QUERY WHERE query_id", "KILL QUERY WHERE Settings['log_comment']", statement)
    with closing(chdb.connect(FOLDER)) as session:
        session.query(f"USE {settings.pop('database', 'default')}")
        settings = {
            "log_comment": settings.pop("query_id", ""),
            "output_format_json_quote_64bit_integers": "1",
        } | settings
        session.query("SET " + ", ".join(f"{key} = '{value}'" for key, value in settings.items()))
        return bytes(session.query(statement, form).bytes())


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        statement = self.rfile.read(int(self.headers["Content-Length"])).decode()
        basic = base64.b64decode(self.headers.get("Authorization", "Basic ")[6:]).decode()
        try:
            if basic != f"{USER}:{PASSWORD}" and self.headers["X-ClickHouse-Key"] != PASSWORD:
                raise RuntimeError("Code: 516. DB::Exception: Wrong password")
            status, body = 200, run(statement, dict(parse_qsl(urlsplit(self.path).query)))
        except Exception as problem:
            status, body = 500, str(problem).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()


with closing(chdb.connect(FOLDER)):  # the engine lives as long as one session does
    ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler).serve_forever()
