"""A stand-in for any hosted service. It is an HTTPS proxy that answers for every host, over REST and gRPC alike, from
one script, and records each request in a form that does not depend on the protocol."""

import contextlib
import os
import select
import socket
import ssl
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, unquote

import grpc

from support import transcoder
from support.connector import Authority
from support.standin import Reply, Request, StandIn, act_as_metadata_server
from support.system import HOST, WAIT_TIMEOUT

# No child of a test uses gRPC, whose handlers would otherwise run in each between its fork and its exec.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

CODES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}
HOSTS = ["*.googleapis.com", "*.us.rep.googleapis.com", "*.eu.rep.googleapis.com"]
LOST = object()  # as a reply: the connection closes without one


@dataclass
class Asked:
    """`key` is a gRPC method's name, or else such as "GET /v1/projects/p". `content` is what else it says."""

    key: str
    host: str = field(compare=False)  # empty over gRPC, whose server does not tell it
    content: Any
    headers: dict[str, str] = field(compare=False, repr=False)
    rest: Request | None = field(compare=False, repr=False, default=None)  # unless it was read as a gRPC call


def failure(status: int, message: str, code: str | None = None) -> Reply:
    error = {"code": status, "message": message, "status": code or CODES[status]}
    return Reply({"error": error, "message": message}, status)


def _rest_content(request: Request) -> Any:
    query: dict[str, list[str]] = {}
    for name, value in parse_qsl(request.target.partition("?")[2], keep_blank_values=True):
        if name not in transcoder.SYSTEM_PARAMETERS and (value or name != "pageToken"):
            query.setdefault(name, []).append(value)
    try:
        body = request.json
    except ValueError:
        body = request.body.decode(errors="replace")
    return {name: value for name, value in {"query": query, "body": body}.items() if value}


class Hosted(StandIn, grpc.GenericRpcHandler):
    """`answer` gives the reply to each request: a Reply, LOST, or a body alone. That of a streaming method is a list.
    A gRPC method's reply is checked against its protocol. `env` leads a server here."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        authority = Authority(folder)
        (folder / "roots.pem").write_text(authority.pem)
        self.proxy_tls = authority.server_context("Google", HOSTS)
        self.proxy_tls.set_alpn_protocols(["http/1.1", "h2"])  # only a gRPC client insists on the second
        self.env = act_as_metadata_server(self) | {"https_proxy": self.url, "SSL_CERT_FILE": str(folder / "roots.pem")}
        self.env |= {"GOOGLE_CLOUD_DISABLE_DIRECT_PATH": "true", "SPANNER_DISABLE_BUILTIN_METRICS": "true"}
        self.fallback = self._serve_rest
        self.answer: Callable[[Asked], Any] = lambda asked: failure(404, f"no reply is scripted for {asked.key}")
        self.log: list[Asked] = []
        self.mistakes: list[str] = []  # requests and replies that break their protocol
        self._grpc = grpc.server(ThreadPoolExecutor(8), handlers=[self])
        self._grpc_port = self._grpc.add_insecure_port(f"{HOST}:0")

    def __enter__(self) -> Self:
        self._grpc.start()
        return super().__enter__()

    def __exit__(self, *_: object) -> None:
        self._grpc.stop(0)
        super().__exit__()

    def _ask(self, asked: Asked) -> Any:
        self.log.append(asked)
        answer = self.answer(asked)
        return answer if answer is LOST or isinstance(answer, Reply) else Reply(answer)

    @staticmethod
    def _messages(method: transcoder.Method, body: Any) -> list[Any]:
        return [transcoder.from_json(item, method.new_reply()) for item in (body if method.streams else [body])]

    def _serve_rest(self, request: Request) -> Any:
        if request.path.startswith("/computeMetadata"):
            return Reply(status=404)
        host = request.headers["Host"].removesuffix(":443")
        headers = {name.lower(): value for name, value in request.headers.items()}
        try:
            method, message = transcoder.transcode(host, request) or (None, None)
            if method:
                reply = self._ask(Asked(method.name, host, transcoder.to_json(message), headers))
            else:
                key = f"{request.method} {unquote(request.path.replace('%2F', '%252F'))}"
                reply = self._ask(Asked(key, host, _rest_content(request), headers, request))
            if reply is LOST:
                request.connection.shutdown(socket.SHUT_RDWR)
                raise ConnectionError
            if not method or reply.status != 200 or isinstance(reply.body, bytes):
                return Reply(reply.body, reply.status, {"Content-Type": "application/json"} | reply.headers)
            as_numbers = "enum-encoding=int" in request.query.get("$alt", "")
            items = [transcoder.to_json(item, as_numbers) for item in self._messages(method, reply.body)]
            return Reply(items if method.streams else items[0], headers={"Content-Type": "application/json"})
        except ConnectionError:
            raise
        except Exception as error:
            self.mistakes.append(f"{request.method} {request.target}: {error!r}")
            return failure(400, "the request or the scripted reply breaks the protocol")

    def service(self, details: grpc.HandlerCallDetails) -> Any:
        method = transcoder.grpc_method(details.method)
        if not method:
            return None

        def replies(data: bytes, context: Any) -> Iterator[bytes]:
            message = method.new_request()
            message.ParseFromString(data)
            headers = {name: value for name, value in context.invocation_metadata() if isinstance(value, str)}
            reply = self._ask(Asked(method.name, "", transcoder.to_json(message), headers))
            if reply.status != 200:
                context.abort(grpc.StatusCode[reply.body["error"]["status"]], reply.body["error"]["message"])
            try:
                return iter([item.SerializeToString() for item in self._messages(method, reply.body)])
            except Exception as error:
                self.mistakes.append(f"{method.name}: {error!r}")
                raise

        if method.streams:
            return grpc.unary_stream_rpc_method_handler(replies)
        return grpc.unary_unary_rpc_method_handler(lambda data, context: next(replies(data, context)))

    def serve_http2(self, client: ssl.SSLSocket) -> None:
        """Passes a tunnel on to the gRPC server."""
        with socket.create_connection((HOST, self._grpc_port)) as server, contextlib.suppress(OSError):
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                for end in [client] if client.pending() else select.select([client, server], [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    (server if end is client else client).sendall(data)


class Emulator:
    """An `answer` that passes each call on to a gRPC server on loopback."""

    def __init__(self, port: int, service: str) -> None:
        self.channel = grpc.insecure_channel(f"{HOST}:{port}", options=[("grpc.enable_http_proxy", 0)])
        self.service = service

    def __call__(self, asked: Asked) -> Any:
        method = transcoder.grpc_method(f"/{self.service}/{asked.key}")
        data = transcoder.from_json(asked.content, method.new_request()).SerializeToString()
        call = self.channel.unary_stream(method.path, response_deserializer=type(method.new_reply()).FromString)
        try:
            items = [transcoder.to_json(item) for item in call(data, timeout=WAIT_TIMEOUT)]
        except grpc.RpcError as error:
            status = next((status for status, name in CODES.items() if name == error.code().name), 400)
            return failure(status, error.details(), error.code().name)
        return items if method.streams else items[0]
