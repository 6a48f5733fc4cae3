"""The tutorial and the guides work as they are written."""

import json
import re

import pytest

from support import HOST, free_port, tool
from support.bigquery import JOB
from support.connector import CloudInstance
from support.manual import Page, Reader
from support.pgbouncer import PgBouncer
from support.postgres import new_role, sleeping_backends
from support.relay import Relay

pytestmark = pytest.mark.slow


def test_the_multi_tenant_agent(toolbox, postgres):
    changes = {
        "helpdesk_agent": f"helpdesk_agent_{postgres.name}",  # a role outlives the test's database
        "localhost:5432/helpdesk": f"{HOST}:{postgres.server.port}/{postgres.name}",
    }
    page = Page("docs/guides/multi-tenant-agent.md", changes)
    postgres.sql(*page.blocks("sql"))
    reader = Reader(toolbox, {"PYTHONWARNINGS": "ignore"})
    reader.follow(page)
    assert postgres.sql("SELECT tenant, status FROM tickets ORDER BY id") == "acme\tclosed\nglobex\topen"
    without_key = reader.server.client()
    assert without_key.post(without_key.message("tools/list")).status == 401


def test_bigquery_in_production(toolbox, google):
    page = Page("docs/guides/bigquery-in-production.md", {"location: EU": f"location: EU\napiEndpoint: {google.url}"})
    google.add_table("sales.orders", {"id": "INTEGER"})
    google.statistics |= {"totalBytesProcessed": "48000000000"}
    Reader(toolbox, google.env).follow(page)
    assert not google.jobs, "a refusal would be billed"

    google.statistics |= {"totalBytesProcessed": "1000"}
    google.routes[JOB] = {"status": {"state": "DONE"}, "statistics": {"query": {"totalBytesBilled": "1000"}}}
    assert toolbox.invoke("ask_sales", {"sql": "SELECT 1 AS n FROM sales.orders"}, env=google.env)["rows"] == [[1]]
    [job] = google.jobs.values()
    assert job["query"]["maximumBytesBilled"] == "10000000000" and "mcp-toolbox-tool" in job["labels"]


def test_cloud_sql_and_poolers(toolbox, postgres, iam_user, tmp_path):
    login = new_role(postgres, "agent")
    postgres.sql(f"CREATE TABLE tickets AS VALUES (1), (2); GRANT SELECT ON tickets TO {login['user']}")
    [ini] = Page("docs/guides/cloud-sql-and-poolers.md").blocks("ini")
    settings = dict(line.split(" = ") for line in ini.splitlines()[1:])
    with (
        CloudInstance("cloud-sql-postgres", postgres, tmp_path) as cloud,
        PgBouncer(postgres.server, **settings) as pooler,
    ):
        changes = {
            "ipType: private\n": "ipType: private\nlockReadOnlySessions: false\n",  # only a real instance has that lock
            "database: support": f"database: {postgres.name}",
            "support_agent@pgbouncer.internal:6432/support": f"{login['user']}@{HOST}:{pooler.port}/{postgres.name}",
        }
        page = Page("docs/guides/cloud-sql-and-poolers.md", changes)
        postgres.sql("".join(page.blocks("sql")))
        Reader(toolbox, cloud.env | {"CRM_PASSWORD": login["password"]}).follow(page)
        assert [(record["iam"], record["address"]) for record in cloud.accepted] == [(True, cloud.addresses["private"])]


def test_each_message_of_troubleshooting_has_the_cause_that_it_names(toolbox, postgres):
    def failed_start(config):
        done = toolbox.run("--stdio", config=config)
        assert done.returncode == 1
        return done.stderr

    at_start = [
        failed_start(None),
        failed_start([postgres.source(password="${DB_PASSWORD}")]),
        failed_start([postgres.source(port=free_port())]),
        failed_start([{"kind": "source", "name": "db", "type": "redis", "address": [HOST], "allowedTables": ["t"]}]),
    ]

    postgres.sql("CREATE TABLE t (a int); CREATE TABLE u (); CREATE FUNCTION f() RETURNS int RETURN 1")
    secure = [{"name": "tenant", "type": "string", "secure": True}]
    with Relay(postgres.server.port) as relay:
        config = [
            postgres.source(port=relay.port, maxConnections=1, queueTimeout="1s"),
            tool("read", "postgres-execute-sql", readOnly=True, allowedTables=["t"], queryTimeout="1s"),
            tool("write", "postgres-execute-sql"),
            tool("cast", "postgres-sql", statement="SELECT $1::text::int", parameters=secure),
        ]
        client = toolbox.serve(config, "--max-result-bytes=1000").client()
        statements = ["DELETE FROM t", "TABLE u", "SELECT f()", "SELECT pg_sleep(600)"]
        in_calls = [client.tool_error("read", {"sql": sql}) for sql in statements]
        too_large = client.tool_error("write", {"sql": "SELECT repeat('x', 2000)"})
        hidden = client.tool_error("cast", secure={"tenant": "acme-corp"})

        write = client.send(client.call_message("write", {"sql": "INSERT INTO t SELECT 1 FROM pg_sleep(30)"}))
        sleeping_backends(postgres, 1)
        busy = client.tool_error("read", {"sql": "SELECT 1"})
        with relay.down():
            unknown = json.dumps(client.finish(write).json)

    messages = [*at_start, *in_calls, busy, too_large, unknown, hidden]
    for quoted, message in zip(Page("docs/guides/troubleshooting.md").blocks("text"), messages, strict=True):
        assert quoted.strip() in message


def test_each_status_of_troubleshooting_has_the_cause_that_it_names(toolbox, sqlite):
    keys = {"kind": "authService", "name": "keys", "type": "apiKey", "keys": [{"sha256": "0" * 64}]}
    server = toolbox.serve(
        [sqlite.source(), keys, tool("t", "sqlite-sql", statement="SELECT 1", authRequired=["keys"])]
    )
    call = server.client().call_message("t")
    replies = [
        server.client().post(call),
        server.client(headers={"Origin": "https://app.example.com"}).post(call),
        server.fetch("GET", "/mcp"),
        server.fetch("GET", "/api/toolset"),
        server.fetch("POST", "/mcp", json.dumps(call)),
    ]
    quoted = re.findall(r"^\| (\d{3}) ", Page("docs/guides/troubleshooting.md").text, re.MULTILINE)
    assert [str(reply.status) for reply in replies] == quoted
