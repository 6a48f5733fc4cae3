"""Table rules on BigQuery, against a stand-in: what is sent, refused and shown.

test_rewrite.py and test_emulator.py run the rewritten SQL.
"""

import json
import re

import pytest
import yaml

from support import ROOT, shop, tool
from support.bigquery import BASE, JOBS, failure, fields, page, table

OWN = "tenant = :tenant_id"
ORDERS = {"id": "INTEGER", "tenant": "STRING", "status": "STRING", "placed": "DATE", "card": "STRING"}
RULES = {
    "sessionParameters": [shop.TENANT_PARAMETER],
    "rowFilters": {
        "sales.*": OWN,
        "sales.items": "order_id IN (SELECT id FROM acl.grants WHERE tenant = :tenant_id)",
        "sales.products": True,
        "sales.summary": True,
    },
    "hiddenColumns": ["sales.orders.card", "*.password"],
}
FILTER = "WHERE (tenant = @tenant_id )"
BOUND = {"name": "tenant_id", "parameterType": {"type": "STRING"}, "parameterValue": {"value": shop.TENANT}}


class Warehouse:
    def __init__(self, toolbox, google):
        self.toolbox, self.google = toolbox, google
        layout = {"timePartitioning": {"type": "DAY", "field": "placed"}, "clustering": {"fields": ["card"]}}
        google.add_table("sales.orders", ORDERS, numRows="777", **layout)
        google.add_table("sales.items", {"order_id": "INTEGER", "note": "STRING"})
        google.add_table("sales.products", {"id": "INTEGER"})
        google.add_table("acl.grants", {"id": "INTEGER", "tenant": "STRING"})
        for name, type in (("summary", "VIEW"), ("everyone", "VIEW"), ("backup", "SNAPSHOT"), ("files", "EXTERNAL")):
            google.add_table(f"sales.{name}", ORDERS, type=type, view={"query": "SELECT card FROM sales.orders"})

    def serve(self, *tools, **fields):
        self.server = self.google.serve(self.toolbox, *tools, **RULES | fields)
        self.client = self.server.client()
        self.google.requests.clear()

    def sent(self, sql, name="sql"):
        """The text of the job."""
        assert self.client.rows(name, {"sql": sql}, shop.SECURE) == [{"n": 1}]
        return self.google.last_query()["query"]

    def error(self, sql):
        self.google.jobs.clear()
        text = self.client.tool_error("sql", {"sql": sql}, shop.SECURE)
        assert not self.google.jobs, sql
        return text

    def start_error(self, *tools, **fields):
        config = [self.google.source(**RULES | fields), *tools]
        done = self.toolbox.run("validate", "--connect", config=config, env=self.google.env)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture
def warehouse(toolbox, google):
    return Warehouse(toolbox, google)


def test_the_job_is_the_rewritten_statement_and_has_had_its_dry_run(warehouse, google):
    warehouse.serve(allowedDatasets=["sales"])
    text = warehouse.sent("SELECT id FROM sales.orders")
    assert "IF(toolbox_visible, `status`, NULL) AS `status`" in text and FILTER in text
    assert "card" not in text and shop.TENANT not in text.replace("acme-dw", "")
    [dry_run] = (request.json["configuration"]["query"] for request in google.asked(JOBS))
    assert dry_run.items() <= (google.last_query() | {"useQueryCache": False}).items()
    assert dry_run["queryParameters"] == [BOUND]
    assert warehouse.sent("SELECT id FROM sales.products") == "SELECT id FROM sales.products"

    google.statistics["referencedTables"] = [table("sales.items"), table("acl.grants")]
    assert warehouse.sent("SELECT note FROM sales.items").count("`acme-dw.acl.grants`") == 2
    assert "'acme-dw.acl', which is not in the allowed list" in warehouse.error("SELECT id FROM acl.grants")
    assert "without naming it" in warehouse.error("SELECT id FROM sales.orders")
    assert warehouse.sent("SELECT * FROM sales.summary") == "SELECT * FROM sales.summary"

    del google.statistics["referencedTables"]
    google.add_table("sales.orders", ORDERS | {"added": "STRING", "Password": "STRING"})
    text = warehouse.sent("SELECT * FROM sales.orders")
    assert "`added`" in text and "Password" not in text


def test_only_comparisons_that_cannot_fail_reach_the_bare_columns(warehouse, google):
    google.add_table("sales.day_1", ORDERS, timePartitioning={"type": "DAY"})
    warehouse.serve()
    for condition, inside in {
        "placed >= '2026-01-01' AND CAST(status AS INT64) > 0": "`day_`.`placed` >= '2026-01-01'",
        "_PARTITIONDATE = CURRENT_DATE() - 1": "`day_`.`_PARTITIONDATE` = CURRENT_DATE() - 1",
        "DATE(_PARTITIONTIME) > '2026-01-01'": "DATE( `day_`.`_PARTITIONTIME` ) > '2026-01-01'",
        "TIMESTAMP_TRUNC(_PARTITIONTIME, DAY) = TIMESTAMP('2026-01-31')": (
            "TIMESTAMP_TRUNC( `day_`.`_PARTITIONTIME` , DAY) = TIMESTAMP('2026-01-31')"
        ),
        "_TABLE_SUFFIX < FORMAT_DATE('%Y%m%d', CURRENT_DATE())": (
            "`day_`.`_TABLE_SUFFIX` < FORMAT_DATE('%Y%m%d', CURRENT_DATE())"
        ),
        "placed = DATE('2026-02-30')": "",
        "DATE_TRUNC(placed, WEEK) = '2026-01-04'": "",
        "DATE(status) = '2026-01-04'": "",
        "id = 1 OR ERROR(status)": "",
    }.items():
        for sql in (f"SELECT * FROM `sales.day_*` WHERE {condition}", f"FROM `sales.day_*` |> WHERE {condition}"):
            after_filter = warehouse.sent(sql).partition(FILTER)[2].partition(" )) AS `day_`")[0]
            assert after_filter == (f" AND ( {inside})" if inside else ""), sql


def test_what_could_pass_a_filter_is_refused(warehouse, google):
    google.add_table("sales.copy", ORDERS, cloneDefinition={"baseTableReference": table("sales.orders")})
    google.add_table("sales.__TABLES__", {"row_count": "INTEGER", "tenant": "STRING"})
    google.add_table("sales.sales", ORDERS, timePartitioning={"type": "DAY"})
    google.routes[f"{BASE}/datasets/sales/tables/orders%242026"] = google.routes[f"{BASE}/datasets/sales/tables/orders"]
    google.statistics["schema"] = {"fields": fields({"table_name": "STRING"})}
    warehouse.serve()
    by_name = "has to be listed by its own name"
    for sql, words in {
        **dict.fromkeys(
            (f"SELECT 1 FROM sales.{name}" for name in ("everyone", "backup", "files", "copy", "__TABLES__")), by_name
        ),
        "SELECT * FROM sales.INFORMATION_SCHEMA.COLUMNS": by_name,
        "SELECT * FROM `region-us`.INFORMATION_SCHEMA.JOBS": "is not allowed",
        "SELECT * FROM acl.grants": "not in the allowed list",
        "SELECT * FROM sales.absent": "does not exist",
        "SELECT * FROM `sales.orders$2026`": "does not exist",
        "SELECT * FROM `sales.*`": "a wildcard may reach only",
        "SELECT * FROM `sales.back*`": "a wildcard may reach only",
        "SELECT * FROM sales.orders FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()": "FOR SYSTEM_TIME is not allowed",
        "SELECT * FROM sales.products sales, sales.orders": "this form of reference",
        "SELECT * FROM `sales.sales`, sales.orders": "this form of reference",
        "WITH `acme-dw.acl.grants` AS (SELECT 1 AS id) SELECT * FROM sales.items": "with a dot in its name",
        "SELECT * FROM (TABLE sales.orders, sales.items)": "is not allowed",
        "SELECT @tenant_id": "placeholders",
        "SELECT * FROM sales.orders WHERE tenant = ?": "placeholders",
        "SELECT sales.peek(1)": "function 'sales.peek' is not allowed",
        "SELECT * FROM sales.all_orders()": "function 'sales.all_orders' is not allowed",
        "SELECT * FROM ML.PREDICT(MODEL sales.m, TABLE sales.orders)": "function 'sales.m' is not allowed",
        "SELECT * FROM GRAPH_TABLE(sales.g MATCH (n) RETURN n.id)": "function 'sales.g' is not allowed",
        "SELECT * FROM EXTERNAL_QUERY('us.db', 'SELECT 1')": "EXTERNAL_QUERY is not allowed",
        "CREATE TEMP FUNCTION f() AS ((SELECT MAX(card) FROM sales.orders)); SELECT f()": "more than one statement",
        "DELETE FROM sales.orders WHERE true": "write mode is 'blocked'",
        "FROM sales.orders |> INSERT INTO sales.products": "write mode is 'blocked'",
        "SELECT s, _PARTITIONTIME FROM sales.sales s": "a whole row",
    }.items():
        assert words in warehouse.error(sql), sql
    google.statistics["referencedRoutines"] = [{"projectId": "acme-dw", "datasetId": "ml", "routineId": "peek"}]
    assert "without naming it" in warehouse.error("SELECT ml.peek(1)")


def test_no_other_spelling_of_a_table_lifts_its_rules(warehouse, google):
    orders = google.routes[f"{BASE}/datasets/sales/tables/orders"]
    google.routes |= {f"/projects/{name}/datasets/sales/tables/orders": orders for name in ("123456", "ACME-DW")}
    google.routes |= {f"{BASE}/datasets/Sales/tables/ORDERS": orders, f"{BASE}/datasets/Sales": {}}
    google.add_table("_results.anon1", ORDERS)
    warehouse.serve(rowFilters=None)
    for name in ("`123456.sales.orders`", "`ACME-DW.sales.orders`"):
        assert "does not exist" in warehouse.error(f"SELECT * FROM {name}")
    assert "by its own name" in warehouse.error("SELECT * FROM _results.anon1")
    assert warehouse.sent("SELECT * FROM Sales.ORDERS") == "SELECT * FROM Sales.ORDERS"  # another table
    google.routes[f"{BASE}/datasets/Sales"] = {"isCaseInsensitive": True}
    for name in ("Sales.ORDERS", "`sales.ord*`"):
        text = warehouse.sent(f"SELECT * FROM {name}")
        assert "`status`" in text and "card" not in text


def test_shards_share_the_rules_of_their_prefix(warehouse, google):
    for name in ("events_1", "events_2", "events_old"):
        google.add_table(f"web.{name}", {"site": "STRING", "ip": "STRING"})
    filters = {"web.events_*": "site = :tenant_id", "web.events_old": "FALSE"}
    warehouse.serve(rowFilters=filters, hiddenColumns=["web.events_*.ip"])
    for name in ("web.events_2", "`web.events_1*`"):
        text = warehouse.sent(f"SELECT * FROM {name}")
        assert "WHERE (site = @tenant_id )" in text and "`ip`" not in text
    assert "WHERE (FALSE)" in warehouse.sent("SELECT * FROM web.events_old")
    assert "the same row filter" in warehouse.error("SELECT * FROM `web.events_*`")


def test_errors_and_dry_runs_tell_nothing_of_other_rows_or_of_the_rules(warehouse, google):
    warehouse.serve()
    sql = "SELECT 1 FROM sales.orders\nWHERE nothing"
    google.next["results"] = [failure(400, "invalidQuery", "Bad int64 value: ZZnote")]
    withheld = warehouse.client.tool_error("sql", {"sql": sql}, shop.SECURE)
    assert "(invalidQuery)" in withheld and "withheld" in withheld and "ZZ" not in withheld
    google.next["submit"] = [{"status": {"state": "DONE", "errorResult": {"reason": "x", "message": "ZZnote"}}}]
    assert "ZZ" not in warehouse.client.tool_error("sql", {"sql": sql}, shop.SECURE)

    inside = google.last_query()["query"].index("tenant = ")
    for message, told in {
        "Unrecognized name: nothing at [2:7]": "Unrecognized name: nothing at [2:7]",
        f"Odd at [1:{inside}]\nLINE 1: tenant = @tenant_id": "Odd at [1:15]",
        "Needs a filter over column(s) 'card' and 'id'": "Needs a filter over column(s) '[hidden]' and 'id'",
    }.items():
        google.next["dry"] = [failure(400, "invalidQuery", message)]
        assert warehouse.error(sql).endswith(f"query validation failed: {told}")
    for reply in (failure(400, "invalidQuery", "Unrecognized name: tenant"), failure(403, "accessDenied", "acl")):
        google.next["dry"] = [reply, reply]
        assert warehouse.error(sql).endswith("the rules that limit its rows or columns do not fit it")
    google.next["dry"] = [failure(400, "invalidQuery", "Unrecognized name: tenant")]
    assert "do not fit" in warehouse.error("SELECT (SELECT COUNT(*) FROM sales.orders) FROM (SELECT 'x' AS tenant)")

    google.statistics |= {"totalBytesProcessed": "4096", "schema": page()["schema"]}
    answer = warehouse.client.rows("sql", {"sql": sql, "dry_run": True}, shop.SECURE)
    assert answer == [{"columns": ["n"], "totalBytesProcessed": 4096}] and not google.jobs


def test_the_other_tools_obey(warehouse, google):
    types = ("forecast", "analyze-contribution", "list-table-ids", "get-table-info", "get-dataset-info")
    template = {"templateParameters": [{"name": "text", "type": "string"}]}
    least = {"parameters": [{"name": "least", "type": "integer"}]}
    warehouse.serve(
        *(tool(name, f"bigquery-{name}") for name in types),
        tool("named", "bigquery-sql", statement="SELECT id FROM {{.text}} WHERE id > @least", **template, **least),
        tool("placed", "bigquery-sql", statement="SELECT ? FROM {{.text}}", **template, **least),
        maskedColumns={"orders.status": None},
    )

    def ask(name, **arguments):
        return warehouse.client.rows(name, arguments, shop.SECURE)

    for data in ("sales.orders", "SELECT * FROM sales.orders;"):
        google.jobs.clear()
        ask("forecast", history_data=data, timestamp_col="placed", data_col="id")
        ask("analyze-contribution", input_data=data, contribution_metric="SUM(id)", is_test_col="b")
        forecast, model, *_ = google.jobs.values()
        for job in forecast, model:
            text = job["query"]["query"]
            assert FILTER in text and "TABLE" not in text and job["query"]["queryParameters"] == [BOUND]
    for name, values in (("named", ["7", "acme"]), ("placed", ["7", "acme", "acme"])):
        ask(name, text="sales.orders", least=7)
        assert [p["parameterValue"]["value"] for p in google.last_query()["queryParameters"]] == values
        assert "CAST(NULL AS STRING) AS `status`" in google.last_query()["query"]

    assert ask("list-table-ids", dataset="sales") == ["orders", "items", "products", "summary"]
    (info,) = ask("get-table-info", dataset="sales", table="orders")
    assert [column["Name"] for column in info["Schema"]] == ["id", "tenant", "status", "placed"]
    assert info["TimePartitioning"]["Field"] == "placed" and not re.search("card|777|NumRows", json.dumps(info))
    assert "SELECT" not in str(ask("get-table-info", dataset="sales", table="summary"))
    assert "Access" not in ask("get-dataset-info", dataset="sales")[0]
    for arguments in ({"dataset": "sales", "table": "everyone"}, {"dataset": "acl", "table": "grants"}):
        assert "not in the allowed list" in warehouse.client.tool_error("get-table-info", arguments, shop.SECURE)


def test_a_tool_with_rules_stays_out_of_its_sources_session(warehouse, toolbox, google):
    guarded = tool("guarded", "bigquery-execute-sql", **RULES)
    warehouse.client = google.serve(toolbox, guarded, writeMode="protected").client()
    warehouse.sent("SELECT * FROM picks", "guarded")
    assert "connectionProperties" not in google.last_query() and not google.sessions


def test_the_start_checks_the_rules(warehouse, toolbox, google):
    google.add_table("sales.people", {"tenant": "STRING", "address": {"zip": "STRING"}})
    for fields_, words in [
        ({"rowFilters": {"sales.ordres": OWN}}, '"sales.ordres", which does not exist'),
        ({"rowFilters": {"orders": OWN}}, "a table needs its dataset"),
        ({"hiddenColumns": ["orders.crad"]}, '"orders.crad", which does not exist'),
        ({"hiddenColumns": ["sales.people.address.zip"]}, "to hide a field of a STRUCT, mask its column"),
    ]:
        assert words in warehouse.start_error(**fields_)
    for type in ("search-catalog", "conversational-analytics"):
        assert "it cannot obey" in warehouse.start_error(tool("t", f"bigquery-{type}"))
    google.next["dry"] = [failure(400, "invalidQuery", "Unrecognized name: tenat")]
    assert "Unrecognized name: tenat" in warehouse.start_error(rowFilters={"sales.orders": "tenat = :tenant_id"})

    google.add_table("sales.orders", ORDERS, timePartitioning={"field": "placed"}, requirePartitionFilter=True)
    google.requests.clear()
    google.serve(toolbox, **RULES | {"rowFilters": {"sales.orders": OWN}, "maximumBytesBilled": 1})
    (trial,) = (request.json["configuration"]["query"] for request in google.asked(JOBS))
    assert "`placed` IS NULL" in trial["query"] and "maximumBytesBilled" not in trial
    assert "cannot be checked at the start" in google.serve(toolbox, **RULES, useClientOAuth=True).log


def test_the_example_runs_as_the_guide_says(toolbox, google):
    guide = (ROOT / "docs/tenant-rows.md").read_text().partition("## On BigQuery")[2]
    source, *tools = yaml.safe_load_all(guide.split("```yaml\n")[1].split("```")[0])
    written, sent = (block.split("```")[0] for block in guide.split("```sql\n")[1:3])
    google.add_table("sales.orders", {"id": "INTEGER", "tenant": "STRING", "placed": "DATE", "cost": "NUMERIC"})
    google.add_table("sales.products", {"id": "INTEGER"})
    google.add_table("sales.customers", {"tenant": "STRING", "email": "STRING", "address": {"zip": "STRING"}})
    client = toolbox.serve([source | {"apiEndpoint": google.url}, *tools], env=google.env).client()
    client.rows(tools[0]["name"], {"sql": written}, shop.SECURE)
    assert re.sub(r"[\s`]", "", google.last_query()["query"]) == re.sub(r"[\s`]", "", sent)
