"""What the stand-in is told to say during a case, and what it notes."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


class ApiError(Exception):
    """An HTTP error in Google's shape. Status 0 closes the connection unanswered."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.detail = {"message": message, "domain": "global", "reason": reason}

    def body(self) -> Json:
        return {"error": {"code": self.status, "message": str(self), "errors": [self.detail]}}


@dataclass
class Script:
    """What BigQuery says during one case."""

    dry: Json = field(default_factory=dict)
    result: Json = field(default_factory=dict)
    faults: list[Json] = field(default_factory=list)


@dataclass
class Record:
    """What the client did during one case."""

    dry_runs: list[Json] = field(default_factory=list)
    executions: list[Json] = field(default_factory=list)
    lookups: list[Json] = field(default_factory=list)
    faults_served: int = 0
    rows_served: int = 0
    token_grants: int = 0
    violations: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    query: dict[str, str]
    body: Json
    caller: Json


@dataclass
class CurrentCase:
    """The parts of the service share one of these, under the service's lock."""

    script: Script = field(default_factory=Script)
    record: Record = field(default_factory=Record)

    def violation(self, message: str, status: int = 400) -> ApiError:
        self.record.violations.append(message)
        return ApiError(status, "invalid", message)

    def inject(self, point: str) -> None:
        """Raise the next scripted fault for this point, if one is left."""
        for fault in self.script.faults:
            if fault["on"] == point and fault.setdefault("times", 1_000_000) > 0:
                fault["times"] -= 1
                self.record.faults_served += 1
                message = fault.get("message", "Scripted failure.")
                raise ApiError(fault["status"], fault.get("reason", "backendError"), message)
