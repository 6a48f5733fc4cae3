"""A TCP relay on loopback, to put between the binary and a real server, which can fail in several ways."""

import select
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

from support.system import HOST


class Relay(ThreadingTCPServer):
    """With `tls`, a server's context, clients speak TLS and the server does not."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, target: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__((HOST, 0), _Handler)
        self.target, self.tls, self.port = target, tls, self.server_address[1]
        self.clients: set[socket.socket] = set()
        self.is_down = False
        self.forged: tuple[bytes, bytes] | None = None
        self.forgeries = 0
        self.on_request: Callable[[bytes], bytes] = bytes  # sees what clients send, and may change it

    @contextmanager
    def down(self) -> Iterator[None]:
        """Ends every connection, old and new."""
        self.is_down = True
        for client in list(self.clients):
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        yield
        self.is_down = False

    @contextmanager
    def answering(self, head: bytes, endless: bytes = b"") -> Iterator[None]:
        """In place of whatever the server sends: `head`, and then `endless` over and over, or else silence."""
        self.forged = head, endless
        yield
        self.forged = None

    @contextmanager
    def losing_the_reply_to(self, marker: bytes) -> Iterator[None]:
        """The server gets a request that holds `marker`, and then its client gets a reply that is none."""

        def watch(data: bytes) -> bytes:
            if marker in data:
                self.forged = b"", b"\xff"
            return data

        self.on_request = watch
        yield
        self.on_request, self.forged = bytes, None

    def __enter__(self) -> "Relay":
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.down():
            self.shutdown()
            self.server_close()


class _Handler(BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        relay = self.server
        with suppress(OSError), socket.create_connection((HOST, relay.target)) as server:
            client = relay.tls.wrap_socket(self.request, server_side=True) if relay.tls else self.request
            relay.clients.add(client)
            try:
                for end in client, server:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.carry(client, server)
            finally:
                relay.clients.remove(client)
                client.close()

    def carry(self, client: socket.socket, server: socket.socket) -> None:
        while not self.server.is_down:
            sender = select.select([client, server], [], [])[0][0]
            if not (data := sender.recv(65536)):
                return
            if sender is server and (forged := self.server.forged):
                self.server.forgeries += 1
                return self.forge(client, *forged)
            if sender is client:
                server.sendall(self.server.on_request(data))
            else:
                client.sendall(data)

    @staticmethod
    def forge(client: socket.socket, head: bytes, endless: bytes) -> None:
        client.sendall(head)
        while endless:
            client.sendall(endless * (65536 // len(endless) + 1))
        while client.recv(65536):
            pass
