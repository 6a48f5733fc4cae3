"""The tools that tests/compat does not call, and answers compared with upstream's."""

import json

import pytest

from support import tool
from support.bigquery import BASE, failure, page, table

SEARCH = "/v1/projects/acme-dw/locations/global:searchEntries"
CHAT = "/v1/projects/acme-dw/locations/us:chat"
METADATA = "/computeMetadata/v1/instance/service-accounts/default/token"
FINDER = tool("find", "bigquery-search-catalog")
ASKER = tool("ask", "bigquery-conversational-analytics")


def entry(name, kind):
    source = {"displayName": name, "description": f"About {name}", "resource": f"datasets/sales/{name}"}
    return {"dataplexEntry": {"name": f"entries/{name}", "entryType": f"entryTypes/{kind}", "entrySource": source}}


def test_the_catalogue_is_searched_with_the_wide_scope(toolbox, google):
    google.routes[SEARCH] = {"results": [entry("orders", "bigquery-table")]}
    client = google.serve(toolbox, FINDER).client()
    filters = {"projectIds": ["p"], "datasetIds": ["a", "b"], "types": ["TABLE"]}
    assert client.rows("find", {"prompt": "sales & refunds", **filters}) == [
        [
            {
                "DisplayName": "orders",
                "Description": "About orders",
                "Type": "TABLE",
                "Resource": "datasets/sales/orders",
                "DataplexEntry": "entries/orders",
            }
        ]
    ]
    (request,) = google.asked(SEARCH)
    query = "sales & refunds projectid=p AND (parent=a OR parent=b) AND type=TABLE AND system=bigquery"
    assert (request.method, request.query) == ("POST", {"query": query, "pageSize": "5", "semanticSearch": "true"})
    assert google.asked(METADATA)[0].query == {"scopes": "https://www.googleapis.com/auth/cloud-platform"}


def test_a_search_reads_pages_until_it_has_enough(toolbox, google):
    pages = {
        None: {"results": [entry("a", "bigquery-view")], "nextPageToken": "empty"},
        "empty": {"nextPageToken": "last"},
        "last": {"results": [entry("b", "other"), entry("c", "other")], "nextPageToken": "unread"},
    }
    google.routes[SEARCH] = lambda request: pages[request.query.get("pageToken")]
    client = google.serve(toolbox, FINDER).client()
    (found,) = client.rows("find", {"prompt": "p", "pageSize": 2})
    assert [(item["DisplayName"], item["Type"]) for item in found] == [("a", "VIEW"), ("b", "")]
    google.routes[SEARCH] = {}
    assert client.rows("find", {"prompt": "p"}) == [[]]
    google.routes[SEARCH] = failure(400, "invalid", "Bad query.")
    assert "Bad query." in client.tool_error("find", {"prompt": "p"})


def question(*references):
    return {"user_query_with_context": 'Who "won"?', "table_references": json.dumps(references)}


def data(*numbers):
    result = {"schema": {"fields": [{"name": "n"}, {"name": "m"}]}, "data": [{"n": n} for n in numbers]}
    return {"systemMessage": {"data": {"result": result}}}


def test_a_conversation_keeps_only_its_last_table(toolbox, google):
    google.routes[CHAT] = [data(9), {"systemMessage": {"text": "Ana"}}, data(1, 2, 3), {"error": {"code": 8}}]
    server = google.serve(toolbox, ASKER, maxQueryResultRows=2, useClientOAuth=True)
    client = server.client(headers={"Authorization": "Bearer mine"})
    (text,) = client.rows("ask", question(table("sales.orders") | {"extra": 1}))
    shown = {"headers": ["n", "m"], "rows": [[1, None], [2, None]], "summary": "Showing the first 2 of 3 total rows."}
    assert list(map(json.loads, text.splitlines())) == [
        {"Data Retrieved": "Intermediate result omitted"},
        {"text": "Ana"},
        {"Data Retrieved": shown},
        {"error": {"code": 8}},
    ]
    (request,) = google.requests
    assert request.headers["Authorization"] == "Bearer mine"
    assert request.json["messages"][0]["userMessage"]["text"].endswith('Who "won"?')
    assert request.json["inlineContext"]["datasourceReferences"] == {"bq": {"tableReferences": [table("sales.orders")]}}


def test_a_conversations_location_is_in_lower_case(toolbox, google):
    google.routes[CHAT.replace("us:", "eu:")] = [{"systemMessage": {"text": "Ana"}}]
    assert "Ana" in google.serve(toolbox, ASKER, location="EU").client().rows("ask", question(table("sales.orders")))[0]


def test_a_conversations_tables_are_checked_before_any_request(toolbox, google):
    client = google.serve(toolbox, ASKER, allowedDatasets=["sales"]).client()
    orders = table("sales.orders")
    assert "not in the allowed list" in client.tool_error("ask", question(orders, table("payroll.salaries")))
    assert "not in the allowed list" in client.tool_error("ask", question(orders | {"projectId": "other"}))
    for references in [(), ("sales.orders",), ({"tableId": "t"},), (orders | {"tableId": "../../payroll/tables/t"},)]:
        assert "table_references" in client.tool_error("ask", question(*references))
    assert not google.asked(CHAT)
    google.routes[CHAT] = failure(400, "invalid", "No such table.")
    assert "No such table." in client.tool_error("ask", question(orders))


def test_ids_stay_inside_their_part_of_the_url(toolbox, google):
    client = google.serve(toolbox, tool("info", "bigquery-get-table-info"), useClientOAuth=True).client(
        headers={"Authorization": "Bearer mine"}
    )
    for name in ["..", "a/b", ""]:
        assert "'table' must be an id" in client.tool_error("info", {"dataset": "sales", "table": name})
    assert "404" in client.tool_error("info", {"dataset": "a?b", "table": "%2e#é"})
    assert [request.path for request in google.requests] == [f"{BASE}/datasets/a%3Fb/tables/%252e%23%C3%A9"]


def test_the_lists_split_a_datasets_name_after_its_project(toolbox, google):
    """A Lakehouse dataset has a dot in it, and so has a project of a domain."""
    google.add_table("lake.raw.clicks", {"n": "INTEGER"})
    google.routes["/projects/example.com%3Alab/datasets/raw"] = {}
    google.routes["/projects/example.com%3Alab/datasets/raw/tables"] = {"tables": [{"tableReference": table("raw.t")}]}
    lake, lab = "acme-dw.lake.raw", "example.com:lab.raw"
    tools = [
        tool("datasets", "bigquery-list-dataset-ids"),
        tool("in_lake", "bigquery-list-table-ids", allowedDatasets=[lake]),
        tool("in_lab", "bigquery-list-table-ids", allowedDatasets=[lab]),
    ]
    client = google.serve(toolbox, *tools, allowedDatasets=[lake, lab]).client()
    assert (client.rows("in_lake"), client.rows("in_lab")) == (["clicks"], ["t"])
    assert [client.rows("datasets", {"prefix": prefix}) for prefix in ("lake", "raw")] == [[[lake]], [[lab]]]


def test_the_analysis_tools_take_one_query_and_plain_names(toolbox, google):
    tools = tool("forecast", "bigquery-forecast"), tool("explain", "bigquery-analyze-contribution")
    client = google.serve(toolbox, *tools, readOnly=True).client()
    columns = {"timestamp_col": "t", "data_col": "d"}
    model = {"input_data": "sales.orders", "contribution_metric": "SUM(a)", "is_test_col": "b"}
    for text in ["SELECT 1), (SELECT 2", "SELECT 1; SELECT 2", "SELECT '", "DELETE t WHERE true", "a.b`", "orders"]:
        assert "'history_data'" in client.tool_error("forecast", columns | {"history_data": text})
        assert "'input_data'" in client.tool_error("explain", model | {"input_data": text})
    for change in [{"contribution_metric": "a\\"}, {"dimension_id_cols": ["a']"]}, {"pruning_method": "'"}]:
        [argument] = change
        assert f"'{argument}'" in client.tool_error("explain", model | change)
    assert not google.jobs

    client.rows("forecast", columns | {"history_data": "SELECT t, d FROM sales.orders; -- all"})
    client.rows("explain", model | {"pruning_method": "no_pruning"})
    forecast, training, _ = (job["query"]["query"] for job in google.jobs.values())
    assert "AI.FORECAST((SELECT t, d FROM sales.orders), data_col => 'd'" in forecast
    assert "PRUNING_METHOD = 'NO_PRUNING'" in training
    assert "DIMENSION_ID_COLS" not in training


CELLS = {
    "INTEGER": ["-9223372036854775808", "0"],
    "FLOAT": ["2.0", "1.0E-7", "1.0E21", "-0.0", "4.9E-324", "123456789.125"],
    "NUMERIC": ["12.500", "1E+3", "-0.000000001", "0", "99999999999999999999999999999.999999999"],
    "BIGNUMERIC": ["0." + "0" * 37 + "1", "-5" + "7" * 38 + ".5"],
    "STRING": ["", '<é"\n\u2028'],
    "BYTES": ["", "/+8="],
    "JSON": ['{"a":[1]}'],
    "DATE": ["0001-01-01"],
    "TIME": ["08:00:00", "08:00:00.250000"],
    "DATETIME": ["2024-02-29T12:34:56", "2024-02-29T12:34:56.000001"],
    "TIMESTAMP": ["0", "-1", "1709210096120000", "253402300799999999", "-62135596800000000"],
    "INTERVAL": ["1-2 3 4:5:6.5", "-1-2 -3 -4:5:6.000007", "0-0 0 0:0:0"],
    "GEOGRAPHY": ["POINT(1 2)"],
}
RANGES = {
    "DATE": "[2024-01-01, UNBOUNDED)",
    "DATETIME": "[UNBOUNDED, 2024-01-01T00:00:00.500000)",
    "TIMESTAMP": "[0, 1709210096120000)",
}


@pytest.fixture
def both(toolbox, upstream, google):
    """A call's parsed answers, ours and upstream's."""
    tools = [tool(name, f"bigquery-get-{name}-info") for name in ("table", "dataset")]
    servers = [google.serve(launcher, *tools, useClientOAuth=True) for launcher in (toolbox, upstream)]
    clients = [server.client(headers={"Authorization": "Bearer mine"}) for server in servers]
    return lambda name, arguments: [client.rows(name, arguments) for client in clients]


def test_cells_read_as_upstreams(both, google):
    columns = [({"type": kind}, cell) for kind, cells in CELLS.items() for cell in [*cells, None]]
    columns += [({"type": "RANGE", "rangeElementType": {"type": kind}}, cell) for kind, cell in RANGES.items()]
    columns += [({"type": kind, "mode": "REPEATED"}, [{"v": cell} for cell in CELLS[kind]]) for kind in CELLS]
    record = {"type": "RECORD", "fields": [{"name": "a", "type": "NUMERIC"}, {"name": "b", "type": "BOOLEAN"}]}
    pair = {"f": [{"v": "1.50"}, {"v": "true"}]}
    columns += [(record, pair), (record, None), *((record | {"mode": "REPEATED"}, v) for v in ([], [{"v": pair}]))]
    fields = [field | {"name": f"c{index}"} for index, (field, _) in enumerate(columns)]
    google.results = page(schema={"fields": fields}, rows=[{"f": [{"v": cell} for _, cell in columns]}], totalRows="1")
    ((ours,), (theirs,)) = both("sql", {"sql": "SELECT * FROM sales.t"})
    assert ours == theirs


def test_metadata_reads_as_upstreams(both, google):
    column = {"name": "a", "type": "NUMERIC", "precision": "9", "scale": "2", "policyTags": {"names": ["tag"]}}
    common = {"friendlyName": "F", "labels": {"a": "b"}, "creationTime": "1700000000123", "defaultCollation": "und:ci"}
    google.routes[f"{BASE}/datasets/sales"] = common | {
        "datasetReference": {"projectId": "acme-dw", "datasetId": "sales"},
        "access": [{"role": "OWNER", "specialGroup": "projectOwners"}, {"view": table("web.v")}],
        "maxTimeTravelHours": "48",
        "tags": [{"tagKey": "k", "tagValue": "v"}],
    }
    google.routes[f"{BASE}/datasets/sales/tables/t"] = common | {
        "tableReference": table("sales.t"),
        "schema": {"fields": [column, {"name": "r", "type": "RECORD", "mode": "REPEATED", "fields": [column]}]},
        "view": {"query": "SELECT 1"},
        "materializedView": {"query": "SELECT 2", "refreshIntervalMs": "60000", "lastRefreshTime": "1700000000000"},
        "timePartitioning": {"type": "DAY", "expirationMs": "1000"},
        "rangePartitioning": {"field": "a", "range": {"start": "0", "end": "9", "interval": "3"}},
        "snapshotDefinition": {"baseTableReference": table("web.t"), "snapshotTime": "2024-01-01T00:00:00Z"},
        "streamingBuffer": {"estimatedRows": "5", "oldestEntryTime": "1700000000000"},
        "tableConstraints": {"primaryKey": {"columns": ["a"]}},
        "maxStaleness": "0-0 0 4:0:0",
    }
    for name in ("dataset", "table"):
        ((ours,), (theirs,)) = both(name, {"dataset": "sales"} | ({"table": "t"} if name == "table" else {}))
        assert ours == theirs
