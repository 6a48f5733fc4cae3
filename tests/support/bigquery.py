"""A stand-in for Google's APIs whose every reply a test can replace. tests/compat has a stricter, less pliable one."""

import re
from collections import defaultdict
from typing import Any

from support.discovery import check_request
from support.process import Launcher, Server, tool
from support.standin import Reply, Request, StandIn, act_as_metadata_server

PROJECT = "acme-dw"
BASE = f"/projects/{PROJECT}"
JOB_ID = re.compile(r"(?:(?<=/jobs/)|(?<=/queries/))[^/]+")
JOBS, JOB, CANCEL, RESULTS = (f"{BASE}/{path}" for path in ("jobs", "jobs/ID", "jobs/ID/cancel", "queries/ID"))
QUERIES = f"{BASE}/queries"
SESSION_DATASET = "_session"
HANG_UP = ConnectionAbortedError()

Json = dict[str, Any]


def failure(status: int, reason: str = "backendError", message: str = "It failed.") -> Reply:
    return Reply({"error": {"code": status, "message": message, "errors": [{"reason": reason}]}}, status)


def cut(body: bytes) -> Reply:
    """A reply whose connection closes early."""
    return Reply(body, headers={"Content-Length": str(len(body) + 100), "Connection": "close"})


def table(name: str) -> Json:
    dataset, leaf = name.split(".")
    return {"projectId": PROJECT, "datasetId": dataset, "tableId": leaf}


def page(*numbers: int, **more: Any) -> Json:
    """Results with the one column `n`."""
    schema = {"fields": [{"name": "n", "type": "INTEGER"}]}
    return {"jobComplete": True, "schema": schema, "rows": [{"f": [{"v": str(n)}]} for n in numbers]} | more


def fields(columns: dict[str, Any]) -> list[Json]:
    """A schema. A column's type is a name, a dict for a STRUCT, or either in a list for an array."""

    def field(name: str, type: Any) -> Json:
        if isinstance(type, list):
            return field(name, type[0]) | {"mode": "REPEATED"}
        return {"name": name} | (
            {"type": "RECORD", "fields": fields(type)} if isinstance(type, dict) else {"type": type}
        )

    return [field(name, type) for name, type in columns.items()]


class _AnyJobId(dict[str, Any]):
    def get(self, path: str, default: Any = None) -> Any:
        return super().get(JOB_ID.sub("ID", path), default)


class Google(StandIn):
    """`next[step]` lists replies that go before the usual one. The steps are "dry", "submit" (no job is made),
    "accepted" (the job is made first) and "results". An exception among them closes the connection.

    A job is still running when jobs.query answers, unless `is_quick` is set. At the end, every request is checked
    against Google's discovery document."""

    def __init__(self) -> None:
        super().__init__()
        self.statistics: Json = {"statementType": "SELECT"}
        self.results: Any = page(1)
        self.next: dict[str, list[Any]] = defaultdict(list)
        self.jobs: dict[str, Json] = {}
        self.sessions = 0
        self.is_quick = False
        self.routes = _AnyJobId({JOBS: self._insert, JOB: self._get, CANCEL: {}, RESULTS: self._results})
        self.routes[QUERIES] = self._query
        self.routes |= {f"{BASE}/datasets/{name}": {} for name in ("sales", "web", "hr", "payroll")}
        services = ("DATAPLEX", "GEMINIDATAANALYTICS", "IAMCREDENTIALS")
        self.env = {f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service}": self.url for service in services}
        self.env |= act_as_metadata_server(self) | {"https_proxy": self.url}

    def asked(self, path: str) -> list[Request]:
        return [request for request in self.requests if JOB_ID.sub("ID", request.path) == path]

    def add_table(self, name: str, columns: dict[str, Any], **resource: Any) -> None:
        """Puts dataset.table into the catalogue, or changes it there."""
        dataset, leaf = name.rsplit(".", 1)
        reference = {"projectId": PROJECT, "datasetId": dataset, "tableId": leaf}
        path = f"{BASE}/datasets/{dataset}"
        described = {"tableReference": reference, "type": "TABLE", "schema": {"fields": fields(columns)}} | resource
        self.routes.setdefault(path, {})
        self.routes[f"{path}/tables/{leaf}"] = described
        listed = self.routes.setdefault(f"{path}/tables", {"tables": []})["tables"]
        listed[:] = [item for item in listed if item["tableReference"] != reference]
        listed.append({"tableReference": reference, "type": described["type"], "creationTime": str(len(listed))})

    def last_query(self) -> Json:
        """Of the last job that ran."""
        return list(self.jobs.values())[-1]["query"]

    def source(self, name: str = "db", **fields: Any) -> Json:
        return {
            "kind": "source",
            "name": name,
            "type": "bigquery",
            "project": PROJECT,
            "apiEndpoint": self.url,
        } | fields

    def serve(self, launcher: Launcher, *tools: Json, env: dict[str, str] | None = None, **fields: Any) -> Server:
        """One source with these fields, the tool `sql`, and the others given."""
        config = [self.source(**fields), tool("sql", "bigquery-execute-sql"), *tools]
        return launcher.serve(config, env=self.env | (env or {}))

    def _reply(self, step: str, usual: Any) -> Any:
        reply = self.next[step].pop(0) if self.next[step] else usual
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _dry_run(self, query: Json) -> Json:
        job: Json = {"jobReference": {"location": "US"}, "statistics": {"query": self.statistics}}
        if query.get("createSession"):
            self.sessions += 1
            job["statistics"]["sessionInfo"] = {"sessionId": f"s{self.sessions}"}
            job["configuration"] = {"query": {"destinationTable": table(f"{SESSION_DATASET}{self.sessions}.anon")}}
        return job

    def _insert(self, request: Request) -> Any:
        configuration, job_id = request.json["configuration"], request.json["jobReference"].get("jobId")
        if configuration.get("dryRun"):
            return self._reply("dry", self._dry_run(configuration["query"]))
        if self.next["submit"]:
            return self._reply("submit", None)
        if job_id in self.jobs and not self.next["accepted"]:
            return failure(409, "duplicate")
        self.jobs[job_id] = configuration
        return self._reply("accepted", self._job(job_id))

    def _query(self, request: Request) -> Any:
        if self.next["submit"]:
            return self._reply("submit", None)
        body = request.json
        job_id = f"job_{body['requestId']}"
        self.jobs[job_id] = {key: body[key] for key in ("labels", "jobTimeoutMs") if key in body} | {"query": body}
        reference = {"jobReference": {"projectId": PROJECT, "jobId": job_id, "location": body.get("location", "US")}}
        reply = self._results(request) if self.is_quick else self._reply("accepted", {"jobComplete": False})
        return reference | reply if isinstance(reply, dict) else reply

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        for request in self.requests:
            if request.path.startswith("/projects/"):
                check_request("bigquery.v2", request)
            elif request.path.endswith(":searchEntries"):
                check_request("dataplex.v1", request)

    def _job(self, job_id: str) -> Json:
        reference = {"projectId": PROJECT, "jobId": job_id}
        return {"jobReference": reference, "configuration": self.jobs[job_id], "status": {"state": "RUNNING"}}

    def _get(self, request: Request) -> Any:
        job_id = request.path.rpartition("/")[2]
        return self._job(job_id) if job_id in self.jobs else failure(404, "notFound")

    def _results(self, request: Request) -> Any:
        return self._reply("results", self.results(request) if callable(self.results) else self.results)
