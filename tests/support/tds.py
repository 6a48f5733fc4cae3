"""A server's side of TDS, SQL Server's protocol, after [MS-TDS]. It knows no SQL."""

import select
import socket
import ssl
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

BATCH, RPC, REPLY, ATTENTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 16, 18
LAST_PACKET, RESET_CONNECTION = 1, 8
LOGIN_ONLY, ENCRYPTED, UNENCRYPTED, REQUIRED = range(4)
DONE, DONE_PROCEDURE, DONE_IN_PROCEDURE = 0xFD, 0xFE, 0xFF
MORE, FAILED, COUNTED, INTERRUPTED = 1, 2, 0x10, 0x20
PACKET_SIZE = 4096
LATIN = b"\x09\x04\xd0\x00\x34"  # the collation SQL_Latin1_General_CP1_CI_AS


def utf16(text: str) -> bytes:
    return text.encode("utf-16-le")


def counted(data: bytes, size: int = 1, unit: int = 1) -> bytes:
    return (len(data) // unit).to_bytes(size, "little") + data


def in_pieces(data: bytes) -> bytes:
    """A value of a (max) type."""
    return struct.pack("<Q", len(data)) + (counted(data, 4) if data else b"") + bytes(4)


def token(kind: int, body: bytes) -> bytes:
    return bytes([kind]) + counted(body, 2)


def done(status: int = 0, count: int | None = None, kind: int = DONE) -> bytes:
    return struct.pack("<BHHQ", kind, status | (0 if count is None else COUNTED), 0, count or 0)


def error(number: int, text: str, severity: int = 16, routine: str = "") -> bytes:
    names = counted(utf16("stand-in"), 1, 2) + counted(utf16(routine), 1, 2)
    return token(0xAA, struct.pack("<IBB", number, 1, severity) + counted(utf16(text[:4000]), 2, 2) + names + bytes(4))


def welcome(database: str) -> bytes:
    changes = [b"\x01" + counted(utf16(database), 1, 2) + b"\0", b"\x07" + counted(LATIN) + b"\0"]
    changes.append(b"\x04" + counted(utf16(str(PACKET_SIZE)), 1, 2) * 2)
    accepted = b"\x01\x74\0\0\x04" + counted(utf16("Microsoft SQL Server"), 1, 2) + b"\x10\0\x03\xe8"
    return b"".join(token(0xE3, change) for change in changes) + token(0xAD, accepted) + done()


def redirect(host: str, port: int) -> bytes:
    route = b"\x14" + counted(struct.pack("<BH", 0, port) + counted(utf16(host), 2, 2), 2) + bytes(2)
    return welcome("master")[:-13] + token(0xE3, route) + done()


def head(columns: Iterable[tuple[str, bytes]]) -> bytes:
    """Each column is a name and a TYPE_INFO."""
    described = [struct.pack("<IH", 0, 1) + info + counted(utf16(name[:128]), 1, 2) for name, info in columns]
    return struct.pack("<BH", 0x81, len(described)) + b"".join(described)


def row(cells: Iterable[bytes]) -> bytes:
    return b"\xd1" + b"".join(cells)


def type_for(values: Sequence[Any]) -> bytes:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int} or kinds <= {int, float}:
        return b"\x26\x08" if kinds <= {int} else b"\x6d\x08"
    return b"\xa5\xff\xff" if kinds == {bytes} else b"\xe7\xff\xff" + LATIN


def cell(info: bytes, value: Any) -> bytes:
    """Of a type that `type_for` gave."""
    if len(info) == 2:
        return b"\0" if value is None else counted(struct.pack("<q" if info[0] == 0x26 else "<d", value))
    return b"\xff" * 8 if value is None else in_pieces(value if isinstance(value, bytes) else utf16(str(value)))


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self, size: int) -> str:
        return self.take(2 * self.number(size)).decode("utf-16-le")

    def value(self) -> Any:
        kind = self.number(1)
        if kind == 0xE7:
            is_max = self.take(7).startswith(b"\xff\xff")
            size = self.number(8 if is_max else 2)
            if size in (0xFFFF, 2**64 - 1) and (is_max == (size > 0xFFFF)):
                return None
            pieces = iter(lambda: self.take(self.number(4)), b"") if is_max else [self.take(size)]
            return b"".join(pieces).decode("utf-16-le")
        self.take(1)
        data = self.take(self.number(1))
        return struct.unpack({0x26: "<q", 0x68: "?", 0x6D: "<d"}[kind], data)[0] if data else None


@dataclass
class Request:
    procedure: str | None
    text: str = ""
    declarations: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)


def read_request(kind: int, message: bytes) -> Request:
    cursor = Cursor(message)
    cursor.take(cursor.number(4) - 4)
    if kind == BATCH:
        return Request(None, message[cursor.at :].decode("utf-16-le"))
    if message[cursor.at :].startswith(b"\xff\xff"):
        cursor.take(2)
        procedure = {10: "sp_executesql"}[cursor.number(2)]
    else:
        procedure = cursor.text(2)
    cursor.take(2)
    given = []
    while cursor.at < len(message):
        name = cursor.text(1)
        cursor.take(1)
        given.append((name, cursor.value()))
    text, declarations, *_ = [*(value or "" for _, value in given[:2]), "", ""]
    return Request(procedure, text, declarations, dict(given[2:]))


def read_login(message: bytes) -> dict[str, str]:
    texts = {}
    for name, at in {"user": 40, "password": 44, "application": 48, "server": 52, "database": 68}.items():
        start, length = struct.unpack_from("<HH", message, at)
        data = message[start : start + 2 * length]
        if name == "password":
            data = bytes((byte ^ 0xA5) >> 4 | (byte ^ 0xA5) << 4 & 0xF0 for byte in data)
        texts[name] = data.decode("utf-16-le")
    return texts


def encryption_in(prelogin: bytes) -> int:
    at = next(at for at in range(0, len(prelogin), 5) if prelogin[at] == 1)
    return prelogin[struct.unpack_from(">H", prelogin, at + 1)[0]]


def prelogin_answer(encryption: int) -> bytes:
    return struct.pack(">BHHBHHB", 0, 11, 6, 1, 17, 1, 0xFF) + b"\x10\0\x03\xe8\0\0" + bytes([encryption])


class Wire:
    """Packets over a socket, on which TLS can begin and end."""

    def __init__(self, peer: socket.socket) -> None:
        self.peer = peer
        self.tls: ssl.SSLObject | None = None
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    def _raw(self, size: int) -> bytes:
        if data := self.peer.recv(size):
            return data
        raise ConnectionError

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            try:
                piece = self.tls.read(size - len(data)) if self.tls else self._raw(size - len(data))
            except ssl.SSLWantReadError:
                self.incoming.write(self._raw(65536))
                continue
            if not piece:
                raise ConnectionError
            data += piece
        return data

    def receive(self) -> tuple[int, int, bytes]:
        """A message's kind, the status of its first packet, and its bytes."""
        statuses, pieces = [], []
        while not statuses or not statuses[-1] & LAST_PACKET:
            kind, status, size = struct.unpack(">BBH4x", self._read(8))
            statuses.append(status)
            pieces.append(self._read(size - 8))
        return kind, statuses[0], b"".join(pieces)

    def send(self, data: bytes, kind: int = REPLY, is_last: bool = True) -> bytes:
        """Gives back what does not fill a packet, unless it is the last."""
        room = PACKET_SIZE - 8
        starts = range(0, max(len(data), 1), room)
        for start in starts if is_last else starts[:-1]:
            piece = data[start : start + room]
            packet = struct.pack(">BBHHBB", kind, start == starts[-1], len(piece) + 8, 51, 1, 0) + piece
            if self.tls:
                self.tls.write(packet)
            self.peer.sendall(self.outgoing.read() if self.tls else packet)
        return b"" if is_last else data[starts[-1] :]

    def start_tls(self, context: ssl.SSLContext, is_wrapped: bool) -> None:
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side=True)
        while not self.tls:
            self.incoming.write(self.receive()[2] if is_wrapped else self._raw(65536))
            try:
                tls.do_handshake()
                is_done = True
            except ssl.SSLWantReadError:
                is_done = False
            if (answer := self.outgoing.read()) and is_wrapped:
                self.send(answer, PRELOGIN)
            elif answer:
                self.peer.sendall(answer)
            self.tls = tls if is_done else None

    def has_input(self, seconds: float = 0) -> bool:
        return bool(self.incoming.pending or select.select([self.peer], [], [], seconds)[0])
