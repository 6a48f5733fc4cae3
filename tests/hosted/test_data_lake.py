"""What the tables of Dataplex, Data Lineage, Dataproc, Serverless Spark and Bigtable cannot show."""

import json
import re

import pytest

from support import ROOT, tool
from support.hosted_cases import Table
from support.standin import Reply, StandIn

NAME_ARGUMENTS = {"clusterName", "jobId", "name", "operation", "scanId", "location", "locationId", "table_id"}
NAME_ARGUMENTS |= {
    "dataProductId",
    "dataAssetId",
    "instance_id",
    "cluster_id",
    "logical_view_id",
    "materialized_view_id",
}


def serve(toolbox, hosted, service, env=None, **source_fields):
    table = Table.of(service)
    hosted.answer = table.script()
    return table, toolbox.serve(table.config(**source_fields), env=hosted.env | (env or {})).client()


@pytest.mark.parametrize("service", ["bigtable", "dataplex", "serverless-spark"])
def test_read_only_leaves_exactly_the_tools_that_read(toolbox, hosted, service):
    table, client = serve(toolbox, hosted, service, readOnly=True)
    types = {case["type"] for case in table.cases.values()}
    writers = {case["type"] for case in table.cases.values() if "writes" in case}
    assert writers and {table.cases[name]["type"] for name in client.tools()} == types - writers


@pytest.mark.slow
@pytest.mark.parametrize("service", ["bigtable", "dataplex", "dataproc", "serverless-spark"])
def test_an_id_cannot_lead_to_another_resource(toolbox, hosted, service):
    table, client = serve(toolbox, hosted, service)
    tried = 0
    for name, case in table.cases.items():
        for argument in NAME_ARGUMENTS & set(case.get("required", {})):
            for value in "../other", "x:run?a=b#c":
                hosted.requests.clear()
                client.call(name, case["required"] | {argument: value})
                tried += 1
                for request in hosted.requests:
                    assert ".." not in request.path and ":run" not in request.path and "a" not in request.query
    assert tried


@pytest.mark.slow
@pytest.mark.parametrize(
    "service, name", [("dataproc", "dataproc-list-clusters.0"), ("serverless-spark", "serverless-spark-list-batches.0")]
)
def test_dataproc_is_reached_in_its_region_unless_an_endpoint_is_named(toolbox, hosted, service, name):
    _, client = serve(toolbox, hosted, service)
    client.call(name)
    assert [asked.host for asked in hosted.log] == ["us-east1-dataproc.googleapis.com"]
    with StandIn() as private:
        _, client = serve(toolbox, hosted, service, {"CLOUDSDK_API_ENDPOINT_OVERRIDES_DATAPROC": private.url})
        client.call(name)
        assert len(private.requests) == len(hosted.log) == 1


@pytest.mark.parametrize("page", ["bigtable", "dataplex", "dataproc"])
def test_the_manuals_example_loads(toolbox, page):
    [example] = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/hosted/{page}.md").read_text(), re.DOTALL)
    done = toolbox.run("validate", config=example)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_region_cannot_name_another_host(toolbox):
    done = toolbox.run("validate", config=Table.of("dataproc").config(region="example.com/"))
    assert done.returncode != 0 and "is no region" in done.stdout + done.stderr


@pytest.mark.slow
def test_a_page_longer_than_was_asked_for_loses_no_item(toolbox, hosted):
    _, client = serve(toolbox, hosted, "dataproc")
    hosted.answer = lambda asked: {"clusters": [{"clusterName": name} for name in "abc"], "nextPageToken": "d"}
    [page] = client.rows("dataproc-list-clusters.0", {"pageSize": 2})
    assert [cluster["name"][-1] for cluster in page["clusters"]] + [page["nextPageToken"]] == list("abcd")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("service", "kinds"),
    [
        ("dataplex", ["search-entries", "search-aspect-types", "search-dq-scans", "list-data-products"]),
        ("dataproc", ["list-jobs"]),
        ("serverless-spark", ["list-batches"]),
    ],
)
def test_a_partial_list_says_what_it_lacks(toolbox, hosted, service, kinds):
    table, client = serve(toolbox, hosted, service)
    hosted.answer = lambda asked: {"unreachable": ["europe-west9"]}
    for kind in kinds:
        name, case = next(item for item in table.cases.items() if item[1]["type"] == f"{service}-{kind}")
        _, notice = client.rows(name, case.get("required", {}))
        assert "europe-west9" in notice["_truncated"]["notice"]


@pytest.mark.slow
def test_lineage_asks_for_details_and_reports_a_late_error(toolbox, hosted):
    table, client = serve(toolbox, hosted, "datalineage")
    name, case = next(iter(table.cases.items()))
    hosted.answer = lambda asked: Reply(json.dumps([{"links": [{}]}, {"error": {"message": "It broke."}}]).encode())
    for arguments in case["required"], case["required"] | case["optional"]:
        assert "It broke." in client.tool_error(name, arguments)
    masks = [asked.headers.get("x-goog-fieldmask") for asked in hosted.log]
    assert masks == [None, "links,links.processes.process,unreachable"]


@pytest.mark.slow
def test_dataplex_acts_as_the_service_account_that_it_names(toolbox, hosted):
    account = "reader@acme.iam.gserviceaccount.com"
    source = {
        "kind": "source",
        "name": "db",
        "type": "dataplex",
        "project": "acme",
        "scopes": ["https://example.com/s"],
    }
    config = [source | {"impersonateServiceAccount": account}, tool("products", "dataplex-list-data-products")]
    token = {"accessToken": "readers-token", "expireTime": "2999-01-01T00:00:00Z"}
    hosted.answer = lambda asked: token if asked.key.endswith(f"{account}:generateAccessToken") else {}
    toolbox.serve(config, env=hosted.env).client().rows("products")
    grant, listing = hosted.log
    assert grant.content["body"]["scope"] == source["scopes"]
    assert listing.headers["authorization"] == "Bearer readers-token"
