"""Asks on the terminal about each write. It needs `pip install standardwebhooks`, and TOOLBOX_WEBHOOK_SECRET."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError  # type: ignore[import-not-found]

webhook = Webhook(os.environ["TOOLBOX_WEBHOOK_SECRET"])


class Approver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            write = webhook.verify(body, dict(self.headers))
        except WebhookVerificationError:
            self.send_error(401)
            return
        # A model wrote part of it, so control characters must not reach the terminal.
        question = "".join(c if c.isprintable() or c == "\n" else "?" for c in write["question"])
        approved = input(f"{question}\nRun it? [y/N] ") == "y"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"approved": approved}).encode())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Approver).serve_forever()
