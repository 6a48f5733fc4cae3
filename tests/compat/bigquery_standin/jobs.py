"""Query jobs, their sessions and their results."""

import json
import re
from dataclasses import dataclass
from typing import Any

from bigquery_standin.catalog import reference
from bigquery_standin.script import ApiError, CurrentCase, Json, Request, Script
from bigquery_standin.values import parameter_summary, schema_field, wire_row

HOUSEKEEPING = re.compile(r"\s*(SELECT\s+1|CALL\s+BQ\.ABORT_SESSION\(\))\s*;?\s*", re.I)
TEMP_MODEL = re.compile(r"\s*CREATE\s+TEMP(ORARY)?\s+MODEL\b", re.I)
LABEL_KEY = re.compile(r"[a-z][a-z0-9_-]{0,62}")
LABEL_VALUE = re.compile(r"[a-z0-9_-]{0,63}")
JOB_ID = re.compile(r"[A-Za-z0-9_-]{1,1024}")


@dataclass
class Job:
    reference: Json
    configuration: Json
    statistics: Json
    fields: list[Json]
    rows: list[list[Any]]
    page_size: int
    pending: int
    error: ApiError | None


class Jobs:
    def __init__(self, case: CurrentCase) -> None:
        self.case = case
        self.sessions: set[str] = set()
        self.sessions_made = 0
        self.jobs: dict[str, Job] = {}
        self.jobs_by_request_id: dict[str, Job] = {}

    def jobs_insert(self, request: Request, project: str) -> Json:
        wanted = request.body.get("jobReference") or {}
        if wanted.get("jobId") in self.jobs and not request.body["configuration"].get("dryRun"):
            raise ApiError(409, "duplicate", f"Already Exists: Job {project}:{wanted['jobId']}")
        job = self.submit(request, project, wanted, request.body["configuration"])
        return self.job_resource(job)

    def jobs_query(self, request: Request, project: str) -> Json:
        body = request.body
        job = None if body.get("dryRun") else self.jobs_by_request_id.get(body.get("requestId", ""))
        if job is None:
            configuration = {k: body[k] for k in ("dryRun", "labels") if k in body}
            wanted = {"location": body.get("location")}
            job = self.submit(request, project, wanted, configuration | {"query": body})
        extra = {k: v for k, v in job.statistics.items() if k == "sessionInfo"}
        if body.get("dryRun"):
            schema = {"fields": job.fields}
            return {"jobReference": job.reference, "jobComplete": True, "schema": schema} | extra
        return self.page(job, body, body.get("formatOptions") or {}) | extra

    def submit(self, request: Request, project: str, wanted: Json, configuration: Json) -> Job:
        query, dry_run = configuration["query"], bool(configuration.get("dryRun"))
        labels = configuration.get("labels") or {}
        housekeeping = bool(HOUSEKEEPING.fullmatch(query["query"]))
        if query.get("useLegacySql") is not False and not (housekeeping and dry_run):
            raise self.case.violation("useLegacySql is not false")
        if not all(LABEL_KEY.fullmatch(k) and LABEL_VALUE.fullmatch(v) for k, v in labels.items()):
            raise self.case.violation(f"invalid job labels: {labels}")
        job_id = wanted.get("jobId") or f"job_{len(self.jobs)}"
        if not JOB_ID.fullmatch(job_id):
            raise self.case.violation(f"invalid job id: {job_id!r}")
        location = wanted.get("location") or ""
        session = self.session(query)
        if not housekeeping:
            self.case.inject("dry-run" if dry_run else "submit")
            seen = request.caller | {
                "sql": query["query"],
                "project": project,
                "location": location,
                "labels": labels,
                "max_bytes": int(query.get("maximumBytesBilled") or 0),
                "session": session,
                "parameters": [parameter_summary(p) for p in query.get("queryParameters") or []],
            }
            (self.case.record.dry_runs if dry_run else self.case.record.executions).append(seen)
        job = self.scripted_job(
            Script() if housekeeping else self.case.script,
            {"projectId": project, "jobId": job_id, "location": location or "US"},
            configuration,
            session,
        )
        if dry_run:
            del job.reference["jobId"]
            job.pending, job.error = 0, None
            return job
        self.jobs[job_id] = job
        if request.body.get("requestId"):
            self.jobs_by_request_id[request.body["requestId"]] = job
        if not housekeeping:
            self.case.inject("accepted")
        return job

    def session(self, query: Json) -> str:
        if query.get("createSession"):
            self.case.inject("create-session")
            self.sessions_made += 1
            self.sessions.add(f"session{self.sessions_made}")
            return f"session{self.sessions_made}"
        properties = {p["key"]: p["value"] for p in query.get("connectionProperties") or []}
        session: str = properties.get("session_id", "")
        if session and session not in self.sessions:
            message = f"Session {session} has expired and is no longer available."
            raise ApiError(400, "resourcesExceeded", message)
        return session

    def scripted_job(self, script: Script, ref: Json, configuration: Json, session: str) -> Job:
        dry, result = script.dry, script.result
        scratch = f"_{session or 'results'}"

        def table(name: str) -> Json:
            return reference(name.replace("@session", scratch))

        makes_model = TEMP_MODEL.match(configuration["query"]["query"])
        kind = dry.get("type", "CREATE_MODEL" if makes_model else "SELECT")
        stats: Json = {"totalBytesProcessed": "4096"} | ({"statementType": kind} if kind else {})
        if "tables" in dry:
            stats["referencedTables"] = [table(name) for name in dry["tables"]]
        if "routines" in dry:
            stats["referencedRoutines"] = [reference(r, "routineId") for r in dry["routines"]]
        if "ddl_target" in dry:
            stats["ddlTargetTable"] = table(dry["ddl_target"])
        if "ddl_destination" in dry:
            stats["ddlDestinationTable"] = table(dry["ddl_destination"])
        if "ddl_routine" in dry:
            stats["ddlTargetRoutine"] = reference(dry["ddl_routine"], "routineId")
        query = dict(configuration["query"])
        if "destination" in dry:
            query["destinationTable"] = table(dry["destination"])
        elif kind == "SELECT":
            query["destinationTable"] = table(f"@session.anon_{ref['jobId']}")
        statistics: Json = {"totalBytesProcessed": "4096", "query": stats}
        if session:
            statistics["sessionInfo"] = {"sessionId": session}

        count = result.get("count", int(kind == "SELECT"))
        columns = result.get("columns", ["n INTEGER"] if count or kind == "SELECT" else [])
        counted = [[str(n)] for n in range(1, count + 1)]
        failure = result.get("error")
        return Job(
            reference=ref,
            configuration=configuration | {"query": query, "jobType": "QUERY"},
            statistics=statistics,
            fields=[schema_field(column) for column in columns],
            rows=json.loads(result["cells"]) if "cells" in result else counted,
            page_size=result.get("page_size", 1000),
            pending=result.get("pending", 0),
            error=ApiError(400, failure["reason"], failure["message"]) if failure else None,
        )

    def job_resource(self, job: Job) -> Json:
        status: Json = {"state": "RUNNING" if job.pending else "DONE"}
        if job.error and not job.pending:
            status |= {"errorResult": job.error.detail, "errors": [job.error.detail]}
        return {
            "kind": "bigquery#job",
            "jobReference": job.reference,
            "configuration": job.configuration,
            "statistics": job.statistics,
            "status": status,
        }

    def find_job(self, request: Request, job_id: str) -> Job:
        job = self.jobs.get(job_id)
        asked = request.query.get("location", "").upper()
        if job:
            actual = job.reference["location"].upper()
            if asked == actual or (not asked and actual in ("US", "EU")):
                return job
        raise ApiError(404, "notFound", f"Not found: Job {job_id}")

    def jobs_get(self, request: Request, _project: str, job_id: str) -> Json:
        job = self.find_job(request, job_id)
        job.pending = max(job.pending - 1, 0)
        return self.job_resource(job)

    def jobs_cancel(self, request: Request, _project: str, job_id: str) -> Json:
        job = self.find_job(request, job_id)
        if job.pending:
            job.pending, job.error = 0, ApiError(400, "stopped", "Job execution was cancelled.")
        return {"job": self.job_resource(job)}

    def get_query_results(self, request: Request, _project: str, job_id: str) -> Json:
        return self.read(request, self.find_job(request, job_id))

    def tabledata_list(self, request: Request, _project: str, job_id: str) -> Json:
        return self.read(request, self.jobs[job_id])

    def read(self, request: Request, job: Job) -> Json:
        self.case.inject("read")
        options = {k.removeprefix("formatOptions."): v for k, v in request.query.items()}
        return self.page(job, request.query, options)

    def page(self, job: Job, wanted: Json, options: Json) -> Json:
        answer: Json = {"jobReference": job.reference, "jobComplete": not job.pending}
        if job.pending:
            job.pending -= 1
            return answer
        if job.error:
            raise job.error
        if not job.fields:
            return answer
        token = wanted.get("pageToken")
        start = int(token.removeprefix("row+/=") if token else wanted.get("startIndex", 0))
        end = start + min(job.page_size, int(wanted.get("maxResults", job.page_size)))
        answer |= {"schema": {"fields": job.fields}, "totalRows": str(len(job.rows))}
        if rows := [wire_row(job.fields, row, options) for row in job.rows[start:end]]:
            answer["rows"] = rows
            self.case.record.rows_served += len(rows)
        if end < len(job.rows):
            answer["pageToken"] = f"row+/={end}"  # comes back intact only if URL-encoded
        return answer
