"""The projects, datasets and tables that exist, and the methods that describe them."""

from typing import Any

from bigquery_standin.script import ApiError, CurrentCase, Json, Request
from bigquery_standin.values import schema_field

PROJECT = "acme-dw"
ACCOUNT = f"reader@{PROJECT}.iam.gserviceaccount.com"
CATALOG = {
    PROJECT: {
        "sales": ["customers", "orders", "refunds", "regions", "stores"],
        "web": ["events_20240101"],
        "payroll": ["salaries"],
        "blank": [],
        "ops": ["tickets"],
    },
    "partner-co": {"shared": ["rates"], "internal": ["margins"]},
    "example.com:lab": {"trials": ["runs"], "patents": ["drafts"]},
}
LIST_PAGE = 2


def reference(name: str, leaf: str = "tableId") -> Json:
    """`dataset.table` or `project.dataset.table` as a REST reference."""
    *project, dataset, table = name.rsplit(".", 2)
    return {"projectId": project[0] if project else PROJECT, "datasetId": dataset, leaf: table}


class Catalog:
    def __init__(self, case: CurrentCase) -> None:
        self.case = case

    def look_up(self, request: Request, project: str, *names: str) -> Any:
        self.case.record.lookups.append(request.caller | {"name": ".".join((project, *names))})
        self.case.inject("lookup")
        found: Any = CATALOG
        for name in (project, *names):
            if name not in found:
                raise ApiError(404, "notFound", f"Not found: {project}:{'.'.join(names)}")
            found = found[name] if isinstance(found, dict) else name
        return found

    @staticmethod
    def listing(request: Request, key: str, items: list[Json]) -> Json:
        start = int(request.query.get("pageToken") or 0)
        end = start + LIST_PAGE
        page = {key: items[start:end]} if items else {}
        return page | ({"nextPageToken": str(end)} if end < len(items) else {})

    def datasets_list(self, request: Request, project: str) -> Json:
        items = [
            {"datasetReference": {"projectId": project, "datasetId": name}}
            for name in sorted(self.look_up(request, project))
        ]
        return self.listing(request, "datasets", items)

    def datasets_get(self, request: Request, project: str, dataset: str) -> Json:
        self.look_up(request, project, dataset)
        return {
            "id": f"{project}:{dataset}",
            "etag": "ZGF0YXNldA==",
            "datasetReference": {"projectId": project, "datasetId": dataset},
            "description": f"About {dataset}",
            "labels": {"team": "data"},
            "location": "US",
            "access": [{"role": "READER", "userByEmail": ACCOUNT}],
            "defaultTableExpirationMs": "3600000",
            "creationTime": "1700000000000",
            "lastModifiedTime": "1700000000500",
        }

    def tables_list(self, request: Request, project: str, dataset: str) -> Json:
        items = [
            {"tableReference": reference(f"{project}.{dataset}.{name}"), "type": "TABLE"}
            for name in self.look_up(request, project, dataset)
        ]
        return self.listing(request, "tables", items)

    def tables_get(self, request: Request, project: str, dataset: str, table: str) -> Json:
        self.look_up(request, project, dataset, table)
        columns: list[str | Json] = [
            "id INTEGER REQUIRED",
            {"name": "placed", "type": "DATE", "description": "Day of the order"},
            {"name": "lines", "type": "RECORD", "mode": "REPEATED", "fields": ["sku STRING"]},
        ]
        return {
            "id": f"{project}:{dataset}.{table}",
            "etag": "dGFibGU=",
            "tableReference": reference(f"{project}.{dataset}.{table}"),
            "type": "TABLE",
            "description": f"About {table}",
            "location": "US",
            "schema": {"fields": [schema_field(column) for column in columns]},
            "timePartitioning": {"type": "DAY", "field": "placed"},
            "clustering": {"fields": ["id"]},
            "numRows": "1200",
            "numBytes": "96000",
            "creationTime": "1700000000000",
            "lastModifiedTime": "1700000000500",
        }
