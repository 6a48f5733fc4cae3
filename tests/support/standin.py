"""An HTTP server on loopback that stands in for a hosted service, and remembers what it was asked."""

import contextlib
import json
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import parse_qsl

from support.system import HOST, WAIT_TIMEOUT


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    target: str  # the path and the query, as sent
    connection: socket.socket  # a route that answers here itself ends by raising ConnectionError

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    body: Any = b""  # bytes, or else a value to send as JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class StandIn(ThreadingHTTPServer):
    """`routes` maps a path to a Reply, to its body alone, or to a function of the Request that gives either."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__((HOST, 0), _Handler)
        self.host = f"{HOST}:{self.server_port}"
        self.url = f"http://{self.host}"
        self.routes: dict[str, Any] = {}
        self.fallback: Any = Reply(status=404)
        self.requests: list[Request] = []
        self.released = threading.Event()
        self.proxy_tls: ssl.SSLContext | None = None  # with it, this is an HTTPS proxy that answers for every host

    def asked(self, path: str) -> list[Request]:
        return [request for request in self.requests if request.path == path]

    def hold(self, path: str) -> None:
        """Answers that path only once `released` is set."""
        route = self.routes.get(path, b"")

        def held(request: Request) -> Any:
            self.released.wait(WAIT_TIMEOUT)
            return route(request) if callable(route) else route

        self.routes[path] = held

    def serve_http2(self, client: ssl.SSLSocket) -> None:
        """For a stand-in whose `proxy_tls` offers that protocol."""
        raise NotImplementedError

    def note_refused_tunnel(self, target: str) -> None:
        """For a stand-in that is no proxy, and wants to know when it is taken for one."""

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: StandIn

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        body = self._read_body()
        request = Request(self.command, path, dict(parse_qsl(query)), self.headers, body, self.path, self.connection)
        self.server.requests.append(request)
        route: Callable[[Request], Any] | Any = self.server.routes.get(path, self.server.fallback)
        answer = route(request) if callable(route) else route
        reply = answer if isinstance(answer, Reply) else Reply(answer)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(data)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def do_CONNECT(self) -> None:
        if not self.server.proxy_tls:
            self.server.note_refused_tunnel(self.path)
            return self.send_error(501)
        self.send_response(200)
        self.end_headers()
        self.request = self.server.proxy_tls.wrap_socket(self.connection, server_side=True)
        if self.request.selected_alpn_protocol() == "h2":
            self.close_connection = True
            return self.server.serve_http2(self.request)
        self.setup()
        self.close_connection = False

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


@contextlib.contextmanager
def no_metadata_server() -> Iterator[dict[str, str]]:
    """Variables that keep a search for Google credentials on this machine, where it finds none."""
    with StandIn() as standin:
        yield dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_IP"], standin.host)


def act_as_metadata_server(standin: StandIn) -> dict[str, str]:
    """Hands out the access token "google-token", and returns the variables that lead there."""
    token = {"access_token": "google-token", "expires_in": 3600, "token_type": "Bearer"}
    standin.routes["/computeMetadata/v1/instance/service-accounts/default/token"] = token
    return {"GCE_METADATA_HOST": standin.host}
