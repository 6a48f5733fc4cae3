"""describe_schema and search_schema on BigQuery's stand-in."""

import pytest

from support import tool
from support.bigquery import BASE, PROJECT, failure, table
from support.rentals import described, lines_of

TOOLS = tool("describe_schema", "bigquery-describe-schema"), tool("search_schema", "bigquery-search-schema")


@pytest.fixture
def warehouse(google):
    datasets = [{"datasetReference": {"projectId": PROJECT, "datasetId": name}} for name in ("sales", "web", "hr")]
    google.routes[f"{BASE}/datasets"] = {"datasets": datasets}
    google.routes[f"{BASE}/datasets/hr"] = google.routes[f"{BASE}/datasets/hr/tables"] = failure(403, "accessDenied")
    google.add_table(
        "sales.customers", {"id": "INTEGER", "address": {"zip": "STRING"}}, tableConstraints=keyed_by("id"), numRows="7"
    )
    to_customers = {
        "referencedTable": table("sales.customers"),
        "columnReferences": [{"referencingColumn": "customer", "referencedColumn": "id"}],
    }
    google.add_table(
        "sales.orders",
        {"customer": "INTEGER", "placed": "DATE", "lines": [{"sku": "STRING", "price": {"net": "FLOAT"}}]},
        description="One row for each basket.",
        numRows="1200",
        timePartitioning={"type": "DAY", "field": "placed"},
        requirePartitionFilter=True,
        clustering={"fields": ["customer"]},
        tableConstraints={"foreignKeys": [to_customers]},
    )
    google.add_table("sales.best", {"customer": "INTEGER"}, type="VIEW", numRows="0")
    google.add_table("web.events_20240102", {"page": "STRING", "ip": "STRING"}, numRows="5")
    google.add_table("web.events_20240101", {"page": "STRING"}, numRows="5")
    return google


def keyed_by(column):
    return {"primaryKey": {"columns": [column]}}


def found(client, pattern, **more):
    rows = client.rows("search_schema", {"pattern": pattern, **more})
    names = ("schema_name", "table_name", "column_name")
    return [row.get("_truncated") or ".".join(filter(None, map(row.get, names))) for row in rows]


def test_shards_are_one_line_and_details_have_nested_fields(toolbox, warehouse):
    client = warehouse.serve(toolbox, *TOOLS).client()
    assert described(client).splitlines() == [
        "sales.best (view): customer INT64",
        "sales.customers (~7 rows): id INT64 PK, address STRUCT",
        "sales.orders (partitioned, needs a partition filter, ~1200 rows): customer INT64 -> sales.customers, "
        "placed DATE, lines ARRAY<STRUCT>",
        "web.`events_*` (2 shards, _TABLE_SUFFIX '20240101' to '20240102'): page STRING, ip STRING",
    ]
    heading, *details = described(client, "orders").splitlines()
    assert heading.endswith(" -- One row for each basket.")
    assert details[2:] == [
        "  lines ARRAY<STRUCT>",
        "  lines.sku STRING",
        "  lines.price STRUCT",
        "  lines.price.net FLOAT64",
        "  partitioned by day (placed)",
        "  clustered by (customer)",
    ]
    assert described(client, "web.events_20240101") == "web.events_20240101 (~5 rows)\n  page STRING"
    assert described(client, f"`{PROJECT}.web.events_*`").startswith("web.`events_*` (2 shards")
    assert "did you mean sales.orders?" in client.tool_error("describe_schema", {"tables": ["sales.order"]})
    assert found(client, "events") == ["web.events_*"]
    assert found(client, "basket") == ["sales.orders"]
    assert found(client, "NET") == ["sales.orders.lines.price.net"]
    assert not warehouse.jobs


def test_lists_and_rules(toolbox, warehouse):
    client = warehouse.serve(toolbox, *TOOLS, allowedDatasets=["web"]).client()
    assert list(lines_of(described(client))) == ["web.`events_*`"]
    assert "There is no table" in client.tool_error("describe_schema", {"tables": ["sales.orders"]})
    assert found(client, "customer", schema="sales") == []
    assert not [request for request in warehouse.requests if "/sales" in request.path]

    client = warehouse.serve(toolbox, *TOOLS, allowedTables=["web.events_20240101"]).client()
    assert described(client) == "web.events_20240101 (~5 rows): page STRING"

    warehouse.add_table("sales.copy", {"placed": "DATE"}, cloneDefinition={"baseTableReference": table("sales.orders")})
    rules = {"hiddenColumns": ["sales.orders.placed", "web.events_20240102.ip"], "maskedColumns": {"*.address": None}}
    client = warehouse.serve(toolbox, *TOOLS, rowFilters={"sales.*": True, "web.*": True}, **rules).client()
    text = described(client, "*")
    assert "lines.sku" in text and "address STRUCT" in text and "events_*" in text
    for unseen in "placed", "zip", " ip ", "rows", "best", "copy":
        assert unseen not in text


def test_a_table_whose_dataset_is_denied(toolbox, warehouse):
    person = {
        "tableReference": table("hr.people"),
        "type": "TABLE",
        "schema": {"fields": [{"name": "n", "type": "DATE"}]},
    }
    warehouse.routes[f"{BASE}/datasets/hr/tables/people"] = person
    assert described(warehouse.serve(toolbox, *TOOLS, allowedTables=["hr.people"]).client()) == "hr.people: n DATE"


def test_requests_are_bounded_and_the_answer_says_so(toolbox, warehouse):
    for n in range(110):
        warehouse.add_table(f"sales.t{n}", {"n": "INTEGER"})
    client = warehouse.serve(toolbox, *TOOLS).client()
    assert described(client).startswith("114 tables are too many")
    assert not [request for request in warehouse.requests if "/tables/" in request.path]
    (cut,) = found(client, "page")
    assert "first 100 of 114 tables" in cut["notice"]
    assert found(client, "page", schema="web") == ["web.events_*.page"]
