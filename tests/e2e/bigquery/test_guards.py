"""The guards and limits that tests/compat leaves out: confirm, cost, caps, formats, tools' own modes, secure values."""

import pytest

from support import rows_of, tool
from support.bigquery import BASE, JOBS, RESULTS, SESSION_DATASET, failure, page, table

READ = {"sql": "SELECT n FROM sales.orders"}
WRITE = {"sql": "DELETE FROM sales.orders WHERE id IN (SELECT id FROM web.bots)"}
DELETE = {"statementType": "DELETE", "referencedTables": [table("sales.orders")], "totalBytesProcessed": "4096"}
CAN_ASK = {"capabilities": {"elicitation": {}}}


def answer(client, name, arguments, asked, action):
    responses = {key: {"action": action} for key in asked["inputRequests"]}
    return client.call(name, arguments, requestState=asked["requestState"], inputResponses=responses)


def test_a_write_waits_for_a_persons_yes(toolbox, google):
    client = google.serve(toolbox, writeMode="confirm").client(**CAN_ASK)
    assert client.tools()["sql"]["annotations"]["readOnlyHint"] is False
    assert client.rows("sql", READ) == [{"n": 1}]
    google.jobs.clear()
    google.statistics = DELETE
    assert "DELETE" in client.rows("sql", WRITE | {"dry_run": True})[0]

    asked = client.call("sql", WRITE)
    (question,) = asked["inputRequests"].values()
    for part in (WRITE["sql"], "acme-dw.sales.orders", "acme-dw.web.bots", "4096 bytes"):
        assert part in question["params"]["message"]
    assert answer(client, "sql", WRITE, asked, "decline")["isError"]
    assert not google.jobs
    rows_of(answer(client, "sql", WRITE, client.call("sql", WRITE), "accept"))
    assert [job["query"]["query"] for job in google.jobs.values()] == [WRITE["sql"]]


def test_confirm_binds_the_operators_writes_and_needs_a_client_that_can_ask(toolbox, google):
    google.statistics = DELETE
    server = google.serve(toolbox, tool("purge", "bigquery-sql", statement=WRITE["sql"]), writeMode="confirm")
    assert "cannot ask" in server.client().tool_error("sql", WRITE)
    assert "cannot ask" in server.client().tool_error("purge")
    assert server.client(**CAN_ASK).call("purge")["resultType"] == "input_required"
    assert not google.jobs
    toolbox.invoke("purge", {}, "--yes", env=google.env)
    assert len(google.jobs) == 1


def test_a_built_in_function_that_the_dry_run_takes_for_a_table_is_no_dataset(toolbox, google):
    client = google.serve(toolbox, allowedDatasets=["sales"]).client()
    predict = {"sql": "SELECT * FROM ML.PREDICT(MODEL sales.churn, TABLE sales.orders)"}
    google.statistics["referencedTables"] = [table("ML.PREDICT"), table("sales.orders")]
    assert client.rows("sql", predict) == [{"n": 1}]
    assert "acme-dw.ML" in client.tool_error("sql", {"sql": "SELECT * FROM ML.PREDICT"})
    google.statistics["referencedTables"] = [table("ML.salaries")]
    assert "acme-dw.ML" in client.tool_error("sql", predict)


def test_the_allowed_datasets_are_listed_in_order(toolbox, google):
    listing = tool("datasets", "bigquery-list-dataset-ids")
    client = google.serve(toolbox, listing, allowedDatasets=["web", "hr", "sales"]).client()
    assert client.rows("datasets") == [["acme-dw.hr", "acme-dw.sales", "acme-dw.web"]]


def test_nobody_is_asked_about_a_write_that_the_list_refuses(toolbox, google):
    google.statistics = DELETE
    client = google.serve(toolbox, writeMode="confirm", allowedDatasets=["sales"]).client(**CAN_ASK)
    assert "'acme-dw.web', which is not in the allowed list" in client.tool_error("sql", WRITE)
    assert not google.asked(JOBS)


def test_a_tool_narrows_its_sources_write_mode(toolbox, google):
    google.statistics = DELETE
    template = {"statement": "{{.text}}", "templateParameters": [{"name": "text", "type": "string"}]}
    tools = (
        tool("reader", "bigquery-execute-sql", readOnly=True),
        tool("any", "bigquery-sql", readOnly=True, **template),
    )
    client = google.serve(toolbox, *tools).client()
    assert client.tools()["reader"]["annotations"] == {"readOnlyHint": True, "destructiveHint": False}
    assert "write mode is 'blocked'" in client.tool_error("reader", WRITE)
    assert "write mode is 'blocked'" in client.tool_error("any", {"text": WRITE["sql"]})
    assert not google.jobs
    client.rows("sql", WRITE)


@pytest.mark.parametrize("field", [{"maxPlanCost": 5}, {"maxRowsAffected": 5}])
def test_a_guard_that_bigquery_cannot_enforce_is_a_load_error(toolbox, google, field):
    done = toolbox.run("validate", config=[google.source(**field)])
    assert done.returncode == 1
    assert f'cannot enforce "{next(iter(field))}"' in done.stdout + done.stderr


def test_template_text_is_judged_by_every_guard_and_a_tools_own_mode_binds_its_fixed_statement(toolbox, google):
    reads = {"annotations": {"readOnlyHint": True}}
    template = reads | {"statement": "{{.text}}", "templateParameters": [{"name": "text", "type": "string"}]}
    tools = (
        tool("own", "bigquery-sql", readOnly=True, **template),
        tool("inherited", "bigquery-sql", **template),
        tool("fixed", "bigquery-sql", readOnly=True, statement=WRITE["sql"], **reads),
        tool("vouched", "bigquery-sql", statement="DECLARE n INT64; SELECT n FROM payroll.salaries", **reads),
    )
    client = google.serve(toolbox, *tools, readOnly=True, allowedDatasets=["sales", "web"]).client()
    google.statistics = DELETE
    for name in ("own", "inherited"):
        assert "write mode is 'blocked'" in client.tool_error(name, {"text": WRITE["sql"]})
        assert "not in the allowed list" in client.tool_error(name, {"text": "SELECT * FROM payroll.salaries"})
    assert "write mode is 'blocked'" in client.tool_error("fixed")
    assert not google.jobs
    google.statistics = {"statementType": "SCRIPT"}
    assert client.rows("vouched") == [{"n": 1}]


def test_a_tool_narrows_the_datasets_and_the_byte_cap(toolbox, google):
    narrow = {"allowedDatasets": "sales", "maximumBytesBilled": 1000}
    tools = tool("narrow", "bigquery-execute-sql", **narrow), tool("datasets", "bigquery-list-dataset-ids", **narrow)
    wide = {"allowedDatasets": ["sales", "web"], "maximumBytesBilled": 5000}
    client = google.serve(toolbox, *tools, **wide).client()
    assert "`sales.my_table`" in client.tools()["narrow"]["inputSchema"]["properties"]["sql"]["description"]
    assert client.rows("datasets") == [["acme-dw.sales"]]
    assert "'acme-dw.web', which is not" in client.tool_error("narrow", {"sql": "SELECT n FROM web.bots"})
    for name, cap in (("narrow", "1000"), ("sql", "5000")):
        client.rows(name, READ)
        assert google.last_query()["maximumBytesBilled"] == cap
    for type, field, words in [
        ("execute-sql", {"allowedDatasets": ["hr"]}, "widens it"),
        ("execute-sql", {"maximumBytesBilled": 5001}, "widens it"),
        ("execute-sql", {"trustViews": True}, "widens it"),
        ("search-catalog", {"allowedDatasets": ["sales"]}, "cannot enforce"),
    ]:
        done = toolbox.run("validate", config=[google.source(**wide), tool("t", f"bigquery-{type}", **field)])
        assert done.returncode == 1 and words in done.stdout + done.stderr, field


def test_a_list_tools_own_row_cap_holds_even_if_it_equals_its_sources(toolbox, google):
    for name in "abc":
        google.add_table(f"sales.{name}", {"n": "INTEGER"})
    tools = tool("own", "bigquery-list-table-ids", maxQueryResultRows=2), tool("all", "bigquery-list-table-ids")
    client = google.serve(toolbox, *tools, maxQueryResultRows=2).client()
    assert [client.rows(name, {"dataset": "sales"}) for name in ("own", "all")] == [["a", "b"], ["a", "b", "c"]]


def test_fields_system_views_and_lakehouse_tables_run_under_a_list(toolbox, google):
    google.add_table("sales.orders", {"shipping": {"parcels": [{"id": "INTEGER", "box": {"tags": ["STRING"]}}]}})
    google.add_table("lake.raw.clicks", {"n": "INTEGER"})
    google.routes["/projects/example.com%3Alab/datasets/d"] = {}
    forecast = tool("forecast", "bigquery-forecast")
    client = google.serve(
        toolbox, forecast, allowedDatasets=["sales", "acme-dw.lake.raw", "example.com:lab.d"]
    ).client()
    views = "CONSTRAINT_COLUMN_USAGE SEARCH_INDEX_COLUMNS SEARCH_INDEX_OPTIONS VECTOR_INDEX_COLUMNS PROPERTY_GRAPHS"
    for sql in [
        *(f"SELECT * FROM sales.INFORMATION_SCHEMA.{view}" for view in views.split()),
        "SELECT tags[OFFSET(0)].name.UPPER() FROM sales.orders",
        "WITH o AS (SELECT shipping AS s FROM sales.orders) SELECT p.id FROM o, s.parcels p",
        "SELECT 1 FROM sales.orders, shipping.parcels, box.tags",
        "SELECT (SELECT COUNT(*) FROM shipping.parcels) FROM sales.orders",
        "SELECT n FROM `acme-dw.lake.raw.clicks`",
    ]:
        assert client.rows("sql", {"sql": sql}) == [{"n": 1}], sql
    for sql, dataset in [
        ("WITH o AS (SELECT shipping AS payroll FROM sales.orders) SELECT 1 FROM o, payroll.salaries", "payroll"),
        ("SELECT 1 FROM sales.orders, misspelt.t", "misspelt"),
        ("SELECT n FROM `acme-dw.lake.secret.clicks`", "lake.secret"),
    ]:
        assert f"'acme-dw.{dataset}', which is not in the allowed list" in client.tool_error("sql", {"sql": sql})
    for name in ("sales.sales-2024", "example.com:lab.d.t", "acme-dw.lake.raw.clicks"):
        client.rows("forecast", {"history_data": name, "timestamp_col": "t", "data_col": "d"})
        assert f"(TABLE `{name}`, " in google.last_query()["query"]


def test_a_view_reads_beyond_the_lists_only_if_the_operator_vouches_for_it(toolbox, google):
    for name, type in (("sales.orders", "TABLE"), ("sales.commissions", "VIEW"), ("web.people", "VIEW")):
        google.add_table(name, {"n": "INTEGER"}, type=type)
    config = [
        google.source("strict", allowedDatasets=["sales", "web"]),
        google.source("trusting", allowedDatasets=["sales", "web"], trustViews=True),
        tool("strict", "bigquery-execute-sql", "strict"),
        tool("named", "bigquery-execute-sql", "strict", allowedTables=["sales.commissions", "sales.orders", "web.*"]),
        tool("trusting", "bigquery-execute-sql", "trusting"),
        tool("wary", "bigquery-execute-sql", "trusting", trustViews=False),
    ]
    client = toolbox.serve(config, env=google.env).client()
    google.statistics["referencedTables"] = [table("sales.orders"), table("payroll.salaries")]
    view = {"sql": "SELECT n FROM sales.commissions"}
    for name, sql in [
        ("strict", view["sql"]),
        ("wary", view["sql"]),
        ("named", "SELECT 1 FROM sales.commissions, web.people"),
        ("named", READ["sql"]),
    ]:
        refusal = client.tool_error(name, {"sql": sql})
        assert all(words in refusal for words in ("'acme-dw.payroll', which is not", "trustViews", "allowedTables"))
    for sql in ("SELECT n FROM payroll.salaries", "SELECT 1 FROM `sales.payroll`, payroll.salaries"):
        assert "'acme-dw.payroll', which is not" in client.tool_error("trusting", {"sql": sql})
    google.statistics["ddlTargetTable"] = table("hr.copy")
    assert "'acme-dw.hr', which is not" in client.tool_error("trusting", view)
    assert not google.jobs
    del google.statistics["ddlTargetTable"]
    assert client.rows("trusting", view) == client.rows("named", view) == [{"n": 1}]


def test_allowed_tables_binds_sql_functions_and_the_other_tools(toolbox, google):
    for name in ("sales.orders", "sales.staff", "web.events_1", "web.bots", "hr.people"):
        google.add_table(name, {"n": "INTEGER"})
    google.routes[f"{BASE}/datasets"] = {"datasets": [{"datasetReference": {"datasetId": d}} for d in ("hr", "sales")]}
    types = ("list-dataset-ids", "list-table-ids", "get-table-info", "get-dataset-info")
    lists = {"allowedTables": ["sales.orders", "`acme-dw.web.events_*`"], "allowedFunctions": ["sales.net"]}
    client = google.serve(toolbox, *(tool(name, f"bigquery-{name}") for name in types), **lists).client()
    for source in ("acme-dw.sales.orders o, o.lines", "web.events_7", "`web.events_2*`", "sales.net(1)"):
        assert client.rows("sql", {"sql": f"SELECT 1 FROM {source}"}) == [{"n": 1}]
    google.jobs.clear()
    for source in ("sales.staff", "sales.Orders", "`web.e*`", "other.sales.orders", "sales.INFORMATION_SCHEMA.TABLES"):
        assert "not in the allowed list" in client.tool_error("sql", {"sql": f"SELECT 1 FROM {source}"}), source
    for sql in ("SELECT sales.peek(1)", "FROM ML.WEIGHTS(MODEL sales.m)", "EXECUTE IMMEDIATE 'SELECT 1'"):
        assert "is not allowed" in client.tool_error("sql", {"sql": sql})
    assert not google.jobs
    assert client.rows("list-dataset-ids") == ["sales"]
    assert client.rows("list-table-ids", {"dataset": "web"}) == ["events_1"]
    assert client.rows("get-table-info", {"dataset": "sales", "table": "orders"})[0]["NumRows"] == 0
    assert "not in the allowed list" in client.tool_error("get-table-info", {"dataset": "sales", "table": "staff"})
    assert "not in the allowed list" in client.tool_error("get-dataset-info", {"dataset": "hr"})


def test_blocked_runs_a_read_of_a_kind_that_the_scanner_does_not_know(toolbox, google):
    client = google.serve(toolbox, readOnly=True).client()
    assert client.rows("sql", {"sql": "GRAPH sales.g MATCH (n) RETURN n.id"}) == [{"n": 1}]


def test_the_list_covers_all_that_a_dry_run_reports(toolbox, google):
    client = google.serve(toolbox, allowedDatasets=["sales"]).client()
    for key in ["referencedTables", "referencedLogicalViews", "referencedRoutines", "referencedPropertyGraphs"]:
        google.statistics = {"statementType": "SELECT", key: [table("sales.a"), table("payroll.b")]}
        assert "'acme-dw.payroll', which is not in the allowed list" in client.tool_error("sql", READ)
    assert not google.jobs


def test_a_selects_destination_is_exempt_only_in_a_hidden_dataset(toolbox, google):
    client = google.serve(toolbox, allowedDatasets=["sales"]).client()
    for name in ["payroll.anon1", "_results.anon1"]:
        configuration = {"query": {"destinationTable": table(name)}}
        google.next["dry"].append({"statistics": {"query": google.statistics}, "configuration": configuration})
    assert "'acme-dw.payroll', which is not in the allowed list" in client.tool_error("sql", READ)
    assert client.rows("sql", READ) == [{"n": 1}]


def test_a_dataset_that_is_listed_twice_counts_once(toolbox, google):
    tools = tool("datasets", "bigquery-list-dataset-ids"), tool("tables", "bigquery-list-table-ids")
    client = google.serve(toolbox, *tools, allowedDatasets=["sales", "acme-dw.sales", "sales"]).client()
    assert client.rows("datasets") == [["acme-dw.sales"]]
    assert client.tools()["tables"]["inputSchema"]["properties"]["dataset"]["default"] == "sales"


def test_a_scripts_doubtful_array_column_runs_only_if_no_such_dataset_exists(toolbox, google):
    def script(*names):
        return {"sql": "SELECT 2; " + "; ".join(f"FROM `sales.{name}`, {name}.a, {name}.b" for name in names)}

    many = [f"t{number}" for number in range(17)]
    google.statistics = {"statementType": "SCRIPT"}
    google.routes |= {f"{BASE}/datasets/{name}": failure(404, "notFound") for name in many}
    google.routes[f"{BASE}/datasets/secret"] = failure(403, "accessDenied")
    client = google.serve(toolbox, allowedDatasets=["sales"]).client()
    for names in (["payroll"], ["secret"], ["t0", "payroll"], many):
        assert f"'acme-dw.{names[-1]}', which is not in the allowed list" in client.tool_error("sql", script(*names))
    assert not google.jobs
    google.requests.clear()
    assert client.rows("sql", script("t0", "t1", "t0")) == [{"n": 1}]
    assert len(google.asked(f"{BASE}/datasets/t0")) == 1


def test_the_sessions_dataset_is_allowed_by_its_own_name_too(toolbox, google):
    client = google.serve(toolbox, writeMode="protected", allowedDatasets=["sales"]).client()
    assert client.rows("sql", {"sql": f"SELECT n FROM `acme-dw.{SESSION_DATASET}1.picks`"}) == [{"n": 1}]
    assert "not in the allowed list" in client.tool_error("sql", {"sql": f"SELECT n FROM {SESSION_DATASET}2.picks"})


def test_an_estimate_over_the_byte_cap_is_refused_with_both_numbers(toolbox, google):
    client = google.serve(toolbox, maximumBytesBilled=20_000_000).client()
    for accuracy in ["PRECISE", "UPPER_BOUND", None]:
        google.statistics |= {"totalBytesProcessed": "20000001", "totalBytesProcessedAccuracy": accuracy}
        assert "20000001 bytes, and maximumBytesBilled is 20000000" in client.tool_error("sql", READ)
    assert not google.jobs
    google.statistics["totalBytesProcessed"] = "20000000"
    client.rows("sql", READ)


@pytest.mark.parametrize("limit", [{"maxQueryResultRows": 2}, {"maxResultBytes": 20}])
def test_a_cut_is_reported_beside_the_rows_and_ends_the_paging(toolbox, google, limit):
    google.results = page(1, 2, 3, pageToken="more", totalRows="100")
    result = google.serve(toolbox, **limit).client().call("sql", READ)
    assert rows_of(result) == [{"n": 1}, {"n": 2}]
    assert result["_meta"]["toolbox/truncated"] == {"rows": 2, "limit": next(iter(limit))}
    assert len(google.asked(RESULTS)) == 1


def test_a_result_that_just_fits_is_not_called_cut(toolbox, google):
    google.results = page(1, 2, totalRows="2")
    result = google.serve(toolbox, maxQueryResultRows=2).client().call("sql", READ)
    assert "toolbox/truncated" not in result.get("_meta", {})


def test_the_table_format_names_a_structs_fields_and_counts_a_writes_rows(toolbox, google):
    client = google.serve(toolbox, resultFormat="table").client()
    ship = {"name": "ship", "type": "RECORD", "fields": [{"name": "on", "type": "DATE"}]}
    google.results = page(schema={"fields": [ship]}, rows=[{"f": [{"v": {"f": [{"v": "2024-02-29"}]}}]}])
    assert client.rows("sql", READ) == [{"columns": ["ship"], "rows": [[{"on": "2024-02-29"}]], "truncated": False}]
    google.results = page()
    assert client.rows("sql", READ) == [{"columns": ["n"], "rows": [], "truncated": False}]
    google.statistics, google.results = DELETE, {"jobComplete": True, "numDmlAffectedRows": "3"}
    assert client.rows("sql", WRITE) == [{"columns": [], "rows": [], "truncated": False, "rowsAffected": 3}]


def test_a_secure_value_is_bound_and_shown_nowhere(toolbox, google):
    secret = "tenant-4711' OR true --"
    parameters = [{"name": "tenant", "type": "string", "secure": True}]
    mine = tool("mine", "bigquery-sql", statement="SELECT n FROM sales.t WHERE tenant = @tenant", parameters=parameters)
    server = google.serve(toolbox, mine, sqlCommenter=True)
    client = server.client()
    assert "tenant" not in client.tools()["mine"]["inputSchema"].get("properties", {})
    assert client.rows("mine", secure={"tenant": secret}) == [{"n": 1}]
    (job,) = google.jobs.values()
    bound = {"name": "tenant", "parameterType": {"type": "STRING"}, "parameterValue": {"value": secret}}
    assert job["query"].pop("queryParameters") == [bound]
    assert "4711" not in str(job["query"]) + str(job["labels"].values())

    for step, status in [("dry", 400), ("results", 400), ("dry", 403)]:
        google.next[step] = [failure(status, "invalidQuery", f"Bad int64 value: {secret}")]
        text = client.post(client.call_message("mine", secure={"tenant": secret})).text
        assert "Bad int64 value: [hidden]" in text
    assert secret not in server.log
