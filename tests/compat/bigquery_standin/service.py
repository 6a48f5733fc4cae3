"""The HTTP server, and the way from a request to its method."""

import json
import re
import threading
from collections.abc import Callable
from urllib.parse import unquote, urlsplit

from bigquery_standin.catalog import ACCOUNT, PROJECT, Catalog
from bigquery_standin.jobs import Jobs
from bigquery_standin.script import ApiError, CurrentCase, Json, Record, Request, Script
from bigquery_standin.tokens import Key, Tokens
from support import standin


class BigQuery:
    """The service. Requests come on many threads, and `lock` guards all of its state."""

    def __init__(self, key: Key, token_lifetime: int) -> None:
        self.lock = threading.Lock()
        self.case = CurrentCase()
        self.tokens = Tokens(self.case, key, token_lifetime)
        self.jobs = Jobs(self.case)
        catalog = Catalog(self.case)
        self.routes: list[tuple[str, Callable[..., Json]]] = [
            (r"POST jobs", self.jobs.jobs_insert),
            (r"POST queries", self.jobs.jobs_query),
            (r"GET jobs/([^/]+)", self.jobs.jobs_get),
            (r"POST jobs/([^/]+)/cancel", self.jobs.jobs_cancel),
            (r"GET queries/([^/]+)", self.jobs.get_query_results),
            (r"GET datasets", catalog.datasets_list),
            (r"GET datasets/([^/]+)", catalog.datasets_get),
            (r"GET datasets/([^/]+)/tables", catalog.tables_list),
            (r"GET datasets/([^/]+)/tables/([^/]+)", catalog.tables_get),
            (r"GET datasets/[^/]+/tables/anon_([^/]+)/data", self.jobs.tabledata_list),
        ]

    def begin(self, script: Script, expire_sessions: bool = False) -> None:
        """Start a case. Violations from before it, such as at start-up, count against it."""
        with self.lock:
            self.case.script = script
            self.case.record = Record(violations=self.case.record.violations)
            if expire_sessions:
                self.jobs.sessions.clear()

    def finish(self) -> Record:
        with self.lock:
            record = self.case.record
            self.case.script, self.case.record = Script(), Record()
            return record

    def answer(self, sent: standin.Request) -> tuple[int, Json]:
        with self.lock:
            try:
                return 200, self._route(sent)
            except ApiError as error:
                return error.status, error.body()
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                return 400, self.case.violation(f"malformed {sent.target}: {error!r}").body()

    def _route(self, sent: standin.Request) -> Json:
        if urlsplit(sent.target).netloc:  # as to a proxy
            raise self.case.violation(f"tried to reach {sent.target}", 403)
        if (sent.method, sent.path) == ("POST", "/token"):
            return self.tokens.grant(sent.form, f"http://{sent.headers['Host']}/token")
        if sent.path == "/" or sent.path.startswith("/computeMetadata/"):
            raise ApiError(404, "notFound", "This is not a Compute Engine machine.")
        if path := re.fullmatch(r"(?:/bigquery/v2)?/projects/([^/]+)/(.+)", sent.path):
            for pattern, route in self.routes:
                if match := re.fullmatch(pattern, f"{sent.method} {path[2]}"):
                    body = sent.json if sent.body.strip() else {}
                    request = Request(sent.query, body, self.tokens.caller(sent.headers))
                    return route(request, *map(unquote, (path[1], *match.groups())))
        raise self.case.violation(f"no such method: {sent.method} {sent.path}", 404)


class StandIn(standin.StandIn):
    """Serves `service` on a free loopback port for the length of a `with` block."""

    def __init__(self, key: Key, token_lifetime: int = 3600) -> None:
        super().__init__()
        self.service = BigQuery(key, token_lifetime)
        self.fallback = self._reply

    def _reply(self, request: standin.Request) -> standin.Reply:
        self.requests.clear()  # the service keeps its own record, and a benchmark sends a great many
        status, body = self.service.answer(request)
        if status == 0:
            raise ConnectionAbortedError
        return standin.Reply(json.dumps(body).encode(), status, {"Content-Type": "application/json; charset=UTF-8"})

    def note_refused_tunnel(self, target: str) -> None:
        with self.service.lock:
            self.service.case.violation(f"tried to reach {target}")

    def service_account(self) -> Json:
        """The contents of a key file whose tokens come from this stand-in."""
        return {
            "type": "service_account",
            "project_id": PROJECT,
            "private_key_id": "0123456789abcdef",
            "private_key": self.service.tokens.key.pem,
            "client_email": ACCOUNT,
            "client_id": "100000000000000000001",
            "token_uri": f"{self.url}/token",
        }
