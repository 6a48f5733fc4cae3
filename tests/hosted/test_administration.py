"""What the tables of cases cannot show of the sources for administration, metrics, logs, insights and Healthcare."""

import ast
import re

import pytest

from support import ROOT, tool
from support.hosted import failure
from support.hosted_cases import Table, argument_sets
from support.standin import Reply, StandIn, act_as_metadata_server

APIS = "SQLADMIN", "ALLOYDB", "HEALTHCARE", "LOGGING", "MONITORING", "COMPUTE", "DATABASEINSIGHTS"
CLOUD_SQL_WRITES = {
    "create_instance",
    "create_database",
    "create_user",
    "clone_instance",
    "create_backup",
    "restore_backup",
}
WRITES = {
    "cloud-sql-postgres": CLOUD_SQL_WRITES,
    "cloud-sql-mysql": CLOUD_SQL_WRITES,
    "cloud-sql-mssql": CLOUD_SQL_WRITES,
    "alloydb-postgres": {"create_cluster", "create_instance", "create_user"},
}
DATASET = "/v1/projects/acme/locations/eu/datasets/clinic"
HEALTHCARE = f"https://healthcare.googleapis.com{DATASET}"


@pytest.fixture
def api():
    """Every API, which answers with an empty object."""
    with StandIn() as standin:
        standin.fallback = {}
        standin.env = act_as_metadata_server(standin) | {
            f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{a}": standin.url for a in APIS
        }
        yield standin


def serve_set(toolbox, api, name, *flags, **variables):
    prefix = re.sub("-(admin|observability)$", "", name).upper().replace("-", "_")
    variables = dict.fromkeys(["INSTANCE", "CLUSTER", "DATABASE", "USER", "PASSWORD"], "shop") | variables
    variables |= {"PROJECT": "acme", "REGION": "eu", "DATASET": "clinic"}
    env = api.env | {f"{prefix}_{key}": value for key, value in variables.items()}
    return toolbox.serve(None, "--prebuilt", name, "--defer-source-connect", *flags, env=env)


def serve_type(toolbox, env, source, kind, **fields):
    return toolbox.serve([{"kind": "source", "name": "db"} | source, tool("it", kind, **fields)], env=env).client()


@pytest.mark.parametrize("suffix", ["", "-admin"])
@pytest.mark.parametrize("name", WRITES)
def test_a_sets_variables_govern_its_writing_tools(toolbox, api, name, suffix):
    asking = serve_set(toolbox, api, name + suffix, WRITE_MODE="confirm").client()
    reading = serve_set(toolbox, api, name + suffix, READONLY="true").client()
    assert set(asking.tools()) - set(reading.tools()) == WRITES[name]
    user = {"instance": "i", "name": "ana", "iamUser": True}
    if name.startswith("alloydb"):
        user = {"location": "l", "cluster": "c", "user": "ana", "userType": "ALLOYDB_IAM_USER"}
    assert "confirm" in asking.tool_error("create_user", user)
    reading.rows("list_instances")
    assert [request.method for request in api.requests if request.path.startswith("/v1/projects/acme/")] == ["GET"]


@pytest.mark.parametrize("service", ["cloud-sql-admin", "alloydb-admin"])
def test_a_password_reaches_the_service_and_nothing_else(toolbox, api, service):
    table, secret = Table.of(service), "hunter2-hunter2"
    api.fallback = failure(400, f"The password {secret} is weak.")
    flags = "--log-level=debug", "--audit-log=audit.log", "--audit-arguments"
    server = toolbox.serve(table.config(), *flags, env=api.env)
    client, tried = server.client(), set()
    for name, case in table.cases.items():
        arguments = argument_sets(case)[-1]
        keys = {"password", "rootPassword"} & set(arguments)
        if keys and "fails" not in case and not arguments.get("iamUser"):
            error = client.tool_error(name, arguments | dict.fromkeys(keys, secret))
            assert "is weak" in error and secret not in error and secret.encode() in api.requests[-1].body
            tried.add(case["type"])
    with_password = {n for n, listed in client.tools().items() if "assword" in str(listed["inputSchema"]["properties"])}
    assert tried == {table.cases[name]["type"] for name in with_password}
    server.stop()
    audit = (toolbox.dir / "audit.log").read_text()
    assert "acme" in audit and secret not in audit + server.log


@pytest.mark.slow
@pytest.mark.parametrize(
    "service",
    ["cloud-sql-admin", "cloud-sql-connect", "alloydb-admin", "cloud-monitoring", "cloud-logging", "cloud-healthcare"],
)
def test_client_oauth_sends_the_callers_token_alone(toolbox, hosted, service):
    table, tokens = Table.of(service), set()
    server = toolbox.serve(table.config(useClientOAuth=True), env=hosted.env)
    caller, stranger = server.client(headers={"Authorization": "Bearer theirs"}), server.client()
    for name, case in table.cases.items():
        hosted.answer = table.script(case)
        arguments = argument_sets(case)[-1]
        assert stranger.post(stranger.call_message(name, arguments)).status == 401 and not hosted.log
        caller.call(name, arguments)
        tokens |= {asked.headers["authorization"] for asked in hosted.log}
        hosted.log.clear()
    assert tokens == {"Bearer theirs"}
    assert not [request for request in hosted.requests if request.path.startswith("/computeMetadata")]


def test_a_failed_statement_shows_no_secure_value(toolbox, api):
    api.fallback = lambda request: {"results": [{"status": {"code": 3, "message": request.json["sqlStatement"]}}]}
    tenant = {"name": "tenant", "type": "string", "secure": True, "escape": "single-quotes"}
    fields = {"statement": "SELECT {{.tenant}}", "parameters": [tenant]}
    client = serve_type(toolbox, api.env, {"type": "cloud-sql-admin"}, "cloud-sql-admin-sql-many", **fields)
    error = client.tool_error("it", {"project": "p", "instanceId": "i", "database": "d"}, {"tenant": "O'Secret"})
    assert "SELECT" in error and "Secret" not in error
    assert api.requests[-1].json["sqlStatement"] == "SELECT 'O''Secret'"


def test_a_person_is_shown_the_statement_without_its_secure_value(toolbox, api):
    quoted = {"type": "string", "escape": "single-quotes"}
    declared = [{"name": "tenant", "secure": True}, {"name": "item"}, {"name": "buyer", "audit": "hash"}]
    parameters = [quoted | parameter for parameter in declared]
    statement = "DELETE FROM t WHERE (tenant, item, buyer) = ({{.tenant}}, {{.item}}, {{.buyer}})"
    source = {"kind": "source", "name": "db", "type": "cloud-sql-admin", "writeMode": "confirm"}
    config = [source, tool("it", "cloud-sql-admin-sql-many", statement=statement, parameters=parameters)]
    client = toolbox.serve(config, env=api.env).client(capabilities={"elicitation": {}})
    arguments = {"project": "p", "instanceId": "i", "database": "d", "item": "tea", "buyer": "ann"}
    question = client.call("it", arguments, {"tenant": "acme"})["inputRequests"]["confirm"]["params"]["message"]
    assert question.endswith("Statement:\nDELETE FROM t WHERE (tenant, item, buyer) = ([hidden], 'tea', [hidden])")
    assert not api.asked("/v1/projects/p/instances/i/executeSql")


@pytest.mark.parametrize(
    ("version", "port"), [("POSTGRES_17", 5432), ("MYSQL_8_4", 3306), ("SQLSERVER_2022_WEB", 1433)]
)
def test_the_sample_code_names_the_address(toolbox, api, version, port):
    api.fallback = {"databaseVersion": version, "ipAddresses": [{"type": "PRIMARY", "ipAddress": "192.0.2.7"}]}
    client = serve_type(toolbox, api.env, {"type": "cloud-sql-admin"}, "cloud-sql-connect-gce")
    names = {"instance_connection_name": "p:r:i", "vm_name": "web", "vm_zone": "z", "database_name": "sales"}
    for language in "nodejs", "java", "go", "python":
        snippet = client.rows("it", names | {"language": language})[0]["codeSnippet"]
        assert all(part in snippet["code"] for part in ("127.0.0.1", str(port), "sales", "DB_PASS")), snippet
        assert len(snippet["dependencies"]) == 1
    assert ast.parse(snippet["code"]).body[1].names[0].name == snippet["dependencies"][0]


def test_a_log_query_keeps_its_times_after_a_comment_and_gives_the_span(toolbox, api):
    api.fallback = {"entries": [{"spanId": "s", "timestamp": "2025-01-07T10:00:00Z"}]}
    source = {"type": "cloud-logging-admin", "project": "acme"}
    client = serve_type(toolbox, api.env, source, "cloud-logging-admin-query-logs")
    arguments = {"filter": "a -- why", "startTime": "2025-01-07T00:00:00Z", "verbose": True}
    assert client.rows("it", arguments)[0][0]["spanId"] == "s"
    assert api.requests[-1].json["filter"] == 'a -- why\n AND timestamp>="2025-01-07T00:00:00Z"'


@pytest.mark.parametrize(("fields", "payer"), [({}, "acme"), ({"project": "payer"}, "payer")])
def test_insights_names_who_pays_and_keeps_an_ids_digits(toolbox, api, fields, payer):
    kind = "databaseinsights-get-index-recommendations"
    client = serve_type(toolbox, api.env, {"type": "databaseinsights"} | fields, kind)
    wanted = {"full_resource_name": "n", "database_query_ids": [{"database": "d", "query_ids": [-9007199254740993]}]}
    for region in "localhost:1#", "a.b", "eu/../us", "":
        assert "'parent' must be" in client.tool_error("it", wanted | {"parent": f"projects/acme/locations/{region}"})
    client.rows("it", wanted | {"parent": "projects/acme/locations/europe-west1"})
    assert api.requests[-1].headers["X-Goog-User-Project"] == payer
    assert api.requests[-1].json["databaseQueryIds"][0]["queryIds"] == ["-9007199254740993"]


def test_a_pages_link_stays_within_the_allowed_stores(toolbox, api):
    client = serve_set(toolbox, api, "cloud-healthcare", ALLOWED_FHIR_STORES="[records]").client()
    store = f"{HEALTHCARE}/fhirStores/records/fhir"
    refused = [f"{store}/{rest}" for rest in ("../../other/fhir", "%2E%2E/x", "a%2F..%2F..", "$export", "a#b", "%zz")]
    refused += [f"{store}/Patient?{query}" for query in ("$httpMethod=DELETE", "a=%zz", "=")]
    changes = [("https", "http"), (".com", ".com.localhost"), (".com", ".com@localhost"), ("clinic", "other")]
    changes += [("acme", "other"), ("records", "other"), ("/fhirS", "/dicomS"), ("ds/fhir", "ds/x"), ("/v1", "/..")]
    for url in [*refused, *(store.replace(*change) for change in changes), "", HEALTHCARE]:
        client.tool_error("fhir_fetch_page", {"pageURL": url})
    assert not [request for request in api.requests if not request.path.startswith("/computeMetadata")]
    client.rows("fhir_fetch_page", {"pageURL": f"{store}/Patient/?name%3Aexact=a+b&_page_token=x%2B%3D"})
    assert api.requests[-1].target == f"{DATASET}/fhirStores/records/fhir/Patient?name%3Aexact=a+b&_page_token=x%2B%3D"


def test_every_tool_on_a_store_obeys_its_list(toolbox, api):
    lists = {"ALLOWED_FHIR_STORES": "[a, b]", "ALLOWED_DICOM_STORES": "[a, b]"}
    client = serve_set(toolbox, api, "cloud-healthcare", **lists).client()
    required = {name: listed["inputSchema"]["required"] for name, listed in client.tools().items()}
    on_stores = {name: keys for name, keys in required.items() if "storeID" in keys}
    assert len(on_stores) == 11
    for name, keys in on_stores.items():
        assert "is not allowed" in client.tool_error(name, dict.fromkeys(keys, "c"))


def test_searches_use_every_word_and_give_every_match(toolbox, api):
    client = serve_set(toolbox, api, "cloud-healthcare").client()
    client.rows("fhir_patient_search", {"storeID": "s", "name": "Ana  Ruiz", "summary": False})
    assert api.requests[-1].target.endswith("/_search?name=Ana&name=Ruiz")
    studies = [{"n": n} for n in range(200)]
    api.fallback = lambda request: studies[int(request.query.get("offset", 0)) :][:100] or Reply(status=204)
    assert client.rows("search_dicom_studies", {"storeID": "s"}) == studies
    source = {"type": "cloud-healthcare", "project": "p", "region": "r", "dataset": "d", "maxQueryResultRows": 5}
    capped = serve_type(toolbox, api.env, source, "cloud-healthcare-search-dicom-studies")
    api.requests.clear()
    *rows, notice = capped.rows("it", {"storeID": "s"})
    assert rows == studies[:5] and "maxQueryResultRows" in str(notice)
    assert not [request for request in api.requests if "offset" in request.query]


@pytest.mark.parametrize("page", ["administration", "monitoring", "cloud-healthcare", "cloud-storage"])
def test_the_manuals_examples_load(toolbox, page):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / f"docs/hosted/{page}.md").read_text(), re.DOTALL)
    done = toolbox.run("validate", config=examples)
    assert examples and done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_a_slow_upgrade_check_gives_its_operation(toolbox, api):
    api.fallback = running = {"name": "op-1", "status": "RUNNING"}
    client = serve_type(toolbox, api.env, {"type": "cloud-sql-admin"}, "postgres-upgrade-precheck")
    assert client.rows("it", {"project": "p", "instance": "i"}) == [running]
