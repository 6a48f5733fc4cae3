"""A stand-in for Snowflake. fakesnow runs the SQL and encodes the rows; this adds what it lacks: checks of passwords
and keys, queries that outlast a request, aborts, sessions that expire, and rows in chunks."""

import base64
import gzip
import hashlib
import itertools
import json
import threading
import urllib.error
import urllib.request
import uuid
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from support.databases import PASSWORD, USER
from support.programs import pip_bin
from support.standin import Reply, Request, StandIn
from support.system import HOST, ROOT, WAIT_TIMEOUT, Daemon, free_port, is_listening

ACCOUNT = "acme-sales"
LOGIN, QUERY, ABORT = "/session/v1/login-request", "/queries/v1/query-request", "/queries/v1/abort-request"
CHUNK_KEY = "x-amz-server-side-encryption-customer-key"


def fakesnow_python() -> Path:
    """It has sqlglot too."""
    return pip_bin("fakesnow[server]==0.12.1", "snowflake-connector-python<5") / "python"


class FakeSnow(Daemon):
    start_seconds = 120

    def __init__(self, home: Path) -> None:
        self.port = free_port()
        self.numbers = itertools.count(1)
        command = [fakesnow_python(), ROOT / "tests/support/servers/fakesnow_http.py", self.port]
        super().__init__(command, home / "log", lambda: is_listening(self.port), cwd=home)

    def post(self, target: str, body: bytes, authorization: str = "") -> Any:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        request = urllib.request.Request(f"http://{HOST}:{self.port}{target}", body, {"Authorization": authorization})
        try:
            with opener.open(request, timeout=WAIT_TIMEOUT) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            return json.load(error)


def failure(code: str, message: str, state: str | None = None) -> dict[str, Any]:
    return {"success": False, "code": code, "message": message, "data": {"sqlState": state}}


def answer_of(columns: list[dict[str, Any]], rows: list[list[Any]], **more: Any) -> dict[str, Any]:
    """In the JSON form, which fakesnow gives only for writes."""
    data = {"queryResultFormat": "json", "rowtype": columns, "rowset": rows, "total": len(rows)}
    return {"success": True, "data": data | {"statementTypeId": 0x1000, "queryId": "1"} | more}


class Snowflake(StandIn):
    """It is also one database, as the fixtures of other engines give that. Without `engine` it runs only `script`."""

    type = "snowflake"

    def __init__(self, engine: FakeSnow | None = None) -> None:
        super().__init__()
        self.engine, self.port = engine, self.server_port
        self.name = f"TEST{next(engine.numbers)}" if engine else "TEST"
        self.public_key: rsa.RSAPublicKey | None = None
        self.script: dict[str, Any] = {}  # an answer for a text, or a function that gives one
        self.chunks = 0  # so many copies of each Arrow result are moved into chunks
        self.sessions: set[str] = set()
        self.waiting: dict[str, Future[Any]] = {}  # by the request's id
        self.lock = threading.Lock()  # DuckDB's transactions would conflict
        self.routes |= {LOGIN: self._log_in, QUERY: self._query, ABORT: self._abort, "/session": self._log_out}
        self.routes |= {"/telemetry/send": {"success": True}}
        if engine:
            body = json.dumps({"data": {"SESSION_PARAMETERS": {}}}).encode()
            token = engine.post(f"{LOGIN}?databaseName={self.name}&schemaName=SALES", body)["data"]["token"]
            self.own_session = f'Snowflake Token="{token}"'

    def source(self, name: str = "db", **fields: Any) -> dict[str, Any]:
        login = {"account": ACCOUNT, "user": USER, "password": PASSWORD, "database": self.name, "schema": "sales"}
        place = {"host": HOST, "port": self.port, "protocol": "http"}
        source = {"kind": "source", "name": name, "type": self.type} | login | place | fields
        return {key: value for key, value in source.items() if value is not None}

    def sql(self, script: str) -> str:
        """Runs statements. The last one's rows come back as lines, with tabs between the cells."""
        assert self.engine
        for statement in script.strip().rstrip(";").split(";"):
            rows = self.engine.post("/rows", statement.encode(), self.own_session)
        return "\n".join(map("\t".join, rows))

    def add_chunk(self, content: bytes, rows: int) -> dict[str, Any]:
        path, packed = f"/chunks/{uuid.uuid4()}", Reply(gzip.compress(content, 1), headers={"Content-Encoding": "gzip"})

        def serve(request: Request) -> Reply:
            is_allowed = request.headers[CHUNK_KEY] == "the key" and "Authorization" not in request.headers
            return packed if is_allowed else Reply(status=403)

        self.routes[path] = serve
        return {"url": f"{self.url}{path}?signature=secret", "rowCount": rows, "uncompressedSize": len(content)}

    def _knows_key(self, token: str) -> bool:
        assert self.public_key
        signed, _, signature = token.rpartition(".")
        claims = json.loads(base64.urlsafe_b64decode(signed.split(".")[1] + "=="))
        der = self.public_key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
        subject, fingerprint = f"{ACCOUNT}.{USER}".upper(), base64.b64encode(hashlib.sha256(der).digest()).decode()
        if (claims["iss"], claims["sub"]) != (f"{subject}.SHA256:{fingerprint}", subject):
            return False
        proof = base64.urlsafe_b64decode(signature + "==")
        self.public_key.verify(proof, signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        return bool(0 < claims["exp"] - claims["iat"] <= 3600)

    def _log_in(self, request: Request) -> Any:
        data = request.json["data"]
        by_key = data.get("AUTHENTICATOR") == "SNOWFLAKE_JWT"
        if not (self._knows_key(data["TOKEN"]) if by_key else data["PASSWORD"] == PASSWORD):
            return failure("390100", "Incorrect username or password was specified.")
        answer: Any = {"success": True, "data": {"token": str(uuid.uuid4())}}
        if self.engine:
            with self.lock:
                answer = self.engine.post(request.target, request.body)
        self.sessions.add(f'Snowflake Token="{answer["data"]["token"]}"')
        return answer

    def _log_out(self, request: Request) -> Any:
        self.sessions.discard(request.headers["Authorization"])
        return {"success": True}

    def _abort(self, request: Request) -> Any:
        if query := self.waiting.pop(request.json["requestId"], None):
            query.set_result(failure("000604", "SQL execution canceled", "57014"))
        return {"success": True}

    def _outlast(self, request: Request) -> Any:
        """SYSTEM$WAIT ends only by an abort, or when a test sets its result."""
        query = self.waiting[request.query["requestId"]] = Future()
        path = f"/queries/{uuid.uuid4()}/result"
        in_progress = {"success": True, "code": "333334", "data": {"getResultUrl": path}}
        self.routes[path] = lambda _: query.result() if query.done() else in_progress
        return in_progress

    def _query(self, request: Request) -> Any:
        text = request.json["sqlText"]
        if request.headers["Authorization"] not in self.sessions:
            return failure("390112", "Your session has expired. Please login again.")
        if scripted := self.script.get(text):
            return scripted(request) if callable(scripted) else scripted
        if "SYSTEM$WAIT" in text:
            return self._outlast(request)
        if text.startswith("EXPLAIN ") or not self.engine:
            return answer_of([{"name": "operation", "type": "text"}], [["Result"]])
        with self.lock:
            answer = self.engine.post(QUERY, request.body, request.headers["Authorization"])
        data = answer["data"] or {}
        if self.chunks and data.get("rowsetBase64"):
            chunk = self.add_chunk(base64.b64decode(data["rowsetBase64"]), data["total"])
            data |= {"chunks": [chunk] * self.chunks, "qrmk": "the key", "total": data["total"] * (1 + self.chunks)}
        return answer
