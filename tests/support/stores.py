"""Throw-away Redis, MongoDB and ClickHouse servers, and a web server that does as each test says."""

import hashlib
import itertools
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support.databases import PASSWORD, USER, Database
from support.programs import conda_bin, debian_bin, find_program, other_release_command
from support.standin import Request, StandIn
from support.system import HOST, WAIT_TIMEOUT, Daemon, free_port, is_listening, wait_until

HTTP_OK = b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"


def params(**types: str | dict[str, Any]) -> list[dict[str, Any]]:
    """A list of parameters, each given by its type or by its fields."""
    fields = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in types.items()}
    return [{"name": name, "description": "A value.", "type": "string", **more} for name, more in fields.items()]


def array_of(kind: str) -> dict[str, Any]:
    return {"type": "array", "items": params(item=kind)[0]}


class RedisServer(Daemon):
    def __init__(self, home: Path, *settings: Any, program: str | Path | None = None) -> None:
        home.mkdir(exist_ok=True)
        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        listen = ["--bind", HOST, "--port", self.port, "--requirepass", PASSWORD, "--masterauth", PASSWORD]
        command = [program or find_program("redis-server"), *listen, "--save", "", *settings]
        super().__init__(command, home / "log", lambda: is_listening(self.port), cwd=home)

    def cli(self, *words: Any) -> str:
        login = ["-h", HOST, "-p", str(self.port), "-a", PASSWORD, "--no-auth-warning"]
        command = [find_program("redis-cli"), *login, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, timeout=WAIT_TIMEOUT, check=True).stdout.strip()

    def source(self, **fields: Any) -> dict[str, Any]:
        login = {"address": [self.address], "password": PASSWORD}
        return {"kind": "source", "name": "db", "type": "redis", **login, **fields}


class MongoServer(Daemon):
    def __init__(self, home: Path, *settings: Any) -> None:
        import pymongo  # slow to import, and few tests need it

        self.port = free_port()
        self.address = f"{HOST}:{self.port}"
        self.uri = f"mongodb://{self.address}"
        command = [conda_bin("mongodb") / "mongod", "--bind_ip", HOST, "--port", self.port, "--dbpath", home]
        command += ["--nounixsocket", "--wiredTigerCacheSizeGB=0.25", "--setParameter=enableTestCommands=1"]
        command += ["--setParameter=diagnosticDataCollectionEnabled=false", *settings]
        super().__init__(command, home / "log", lambda: is_listening(self.port))
        self.client: pymongo.MongoClient[dict[str, Any]] = pymongo.MongoClient(
            self.uri, connect=False, directConnection=True
        )

    def await_primary(self) -> None:
        wait_until(lambda: self.client.admin.command("hello")["isWritablePrimary"], "an election")

    def source(self, **fields: Any) -> dict[str, Any]:
        return {"kind": "source", "name": "db", "type": "mongodb", "uri": self.uri, **fields}


def _clickhouse_server() -> list[Any]:
    """Debian 13 has no ClickHouse, so there it is Debian 12's."""
    if installed := shutil.which("clickhouse-server", path="/usr/bin:/usr/sbin"):
        return [installed]
    root = debian_bin("clickhouse-server", release="bookworm", with_dependencies=True).parent
    return other_release_command(root, "usr/sbin/clickhouse-server")


class ClickHouseServer(Daemon):
    type = "clickhouse"

    def __init__(self, home: Path) -> None:
        self.port = free_port()
        self._numbers = itertools.count(1)
        account = f"<networks><ip>{HOST}</ip></networks><profile>default</profile><quota>default</quota>"
        digest = hashlib.sha256(PASSWORD.encode()).hexdigest()
        (home / "config.xml").write_text(f"""<yandex>
            <listen_host>{HOST}</listen_host><http_port>{self.port}</http_port><path>{home}/</path>
            <logger><console>1</console><level>warning</level></logger><timezone>UTC</timezone>
            <mark_cache_size>10000000</mark_cache_size><keep_alive_timeout>600</keep_alive_timeout>
            <users_config>config.xml</users_config><profiles><default/></profiles><quotas><default/></quotas>
            <users><{USER}><password_sha256_hex>{digest}</password_sha256_hex>{account}</{USER}></users>
        </yandex>""")
        command = [*_clickhouse_server(), f"--config-file={home}/config.xml"]
        super().__init__(command, home / "log", lambda: is_listening(self.port), cwd=home)

    def post(self, statement: str, **settings: str) -> bytes:
        url = f"http://{HOST}:{self.port}/?{urllib.parse.urlencode(settings)}"
        login = {"X-ClickHouse-User": USER, "X-ClickHouse-Key": PASSWORD}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(url, statement.encode(), login), timeout=WAIT_TIMEOUT) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            raise AssertionError(error.read().decode()) from None

    def sql(self, statement: str, database: str | None = None) -> str:
        """Runs one statement. Rows come back as lines, with tabs between the cells."""
        return self.post(statement, database=database or "default").decode().removesuffix("\n")

    def new_database(self) -> "ClickHouseDatabase":
        self.start()
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return ClickHouseDatabase(self, name)


class ClickHouseDatabase(Database):
    @property
    def login(self) -> dict[str, Any]:
        return super().login | {"protocol": "http"}


class WebServer(StandIn):
    """Echoes each request as JSON, except on the paths in `routes`. /wait says nothing until the client leaves."""

    def __init__(self) -> None:
        super().__init__()
        self.port = self.server_port
        self.waiting: list[Request] = []
        self.fallback, self.routes["/wait"] = self._echo, self._wait

    @staticmethod
    def _echo(request: Request) -> dict[str, Any]:
        headers = {name.lower(): value for name, value in request.headers.items()}
        return {"method": request.method, "target": request.target, "headers": headers, "body": request.body.decode()}

    def _wait(self, request: Request) -> None:
        self.waiting.append(request)
        try:
            request.connection.recv(1)
            raise ConnectionError
        finally:
            self.waiting.remove(request)

    def source(self, **fields: Any) -> dict[str, Any]:
        place = {"baseUrl": self.url, "allowPrivateNetworks": True}
        return {"kind": "source", "name": "db", "type": "http", **place, **fields}


def pouring(head: bytes, piece: bytes = b"") -> Callable[[Request], None]:
    """A route that sends `head`, and then `piece` until the client leaves. Without a piece it hangs up."""

    def route(request: Request) -> None:
        request.connection.sendall(head)
        while piece:
            request.connection.sendall(piece * (65536 // len(piece) + 1))
        raise ConnectionError

    return route
