"""The driver against bqemulator, which runs SQL on DuckDB and shares none of our stand-ins' assumptions.

Its dry runs name no tables and its sessions have no dataset, so it cannot show the list's first pass or `protected`.
Nor scripts: it carries them out in a dry run.
"""

import json
import re
import urllib.request
from collections import Counter

import pytest

from support import HOST, Daemon, free_port, is_listening, shop, tool
from support.programs import pip_bin
from support.rentals import described, lines_of
from support.shop_queries import Queries

pytestmark = pytest.mark.slow

PACKAGES = ("bqemulator==1.4.0", "duckdb==2.0.1", "sqlglot==30.11.0", "numpy==2.4.6")

# Left to itself it downloads DuckDB's extensions, which these tests do not need.
LAUNCH = """
from bqemulator import cli
from bqemulator.storage.engine import DuckDBEngine
DuckDBEngine._load_spatial = lambda self: self._connection.execute("SET autoinstall_known_extensions = false")
DuckDBEngine._load_format_extensions = lambda self: None
cli.main()
"""

DATASETS = [("acme-dw", "sales"), ("acme-dw", "payroll"), ("whole-shop", "sales"), ("tenant-copy", "sales")]
SETUP = [
    "CREATE TABLE sales.orders (id INT64, city STRING, total NUMERIC, tags ARRAY<STRING>)",
    "INSERT INTO sales.orders SELECT n, IF(n = 1, 'Oslo', 'Lima'), n * 1.25, ['a', 'b'] "
    "FROM UNNEST(GENERATE_ARRAY(1, 120)) n",
    "CREATE TABLE payroll.salaries AS SELECT 1 AS id",
]


@pytest.fixture
def emulator(tmp_path):
    port = free_port()
    options = ["--rest-host", HOST, "--rest-port", port, "--grpc-host", HOST, "--grpc-port", free_port(), "--ephemeral"]
    command = [pip_bin(*PACKAGES) / "python", "-c", LAUNCH, "start", *options]
    with Daemon(
        command, tmp_path / "emulator.log", lambda: is_listening(port), env={"HOME": str(tmp_path)}, cwd=tmp_path
    ):
        url = f"http://{HOST}:{port}/bigquery/v2"
        for project, name in DATASETS:
            body = json.dumps({"datasetReference": {"projectId": project, "datasetId": name}}).encode()
            request = urllib.request.Request(
                f"{url}/projects/{project}/datasets", body, {"Content-Type": "application/json"}
            )
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        yield url


def check_schema_tools(client):
    lines = lines_of(described(client, tool="describe-schema"))
    assert lines["sales.orders"].endswith(": id INT64, city STRING, total NUMERIC, tags ARRAY<STRING>")
    assert "payroll.salaries" in lines
    assert "\n  city STRING\n" in described(client, "sales.orders", tool="describe-schema")
    (match,) = client.rows("search-schema", {"pattern": "CITY"})
    assert (match["schema_name"], match["table_name"], match["column_name"]) == ("sales", "orders", "city")


def check_rows(query):
    cells = """SELECT 9007199254740993 AS i, NUMERIC '12.500' AS n, CAST('inf' AS FLOAT64) AS f, b'ab' AS b, 'é' AS s,
        TRUE AS t, DATE '2024-02-29' AS d, TIMESTAMP '2024-02-29 12:34:56.12+00' AS ts, TIME '08:00:00.25' AS tm,
        [1, 2] AS a, STRUCT(1 AS x, 'y' AS y) AS r, CAST(NULL AS STRING) AS z"""
    assert query("open", cells) == [
        {
            "i": 9007199254740993,
            "n": "12.5",
            "f": "Infinity",
            "b": "YWI=",
            "s": "é",
            "t": True,
            "d": "2024-02-29",
            "ts": "2024-02-29T12:34:56.12Z",
            "tm": "08:00:00.250000000",
            "a": [1, 2],
            "r": [1, "y"],
            "z": None,
        }
    ]
    assert query("open", "SELECT id FROM sales.orders ORDER BY id") == [{"id": n} for n in range(1, 51)]
    assert len(query("guarded", "SELECT id FROM sales.orders")) == 120
    assert query("open", "SELECT id FROM sales.orders WHERE false") == ["The query returned 0 rows."]


def check_guards(client, query):
    for sql, refusal in [
        ("DELETE FROM sales.orders WHERE true", "write mode is 'blocked'"),
        ("CREATE TABLE sales.copy AS SELECT 1 AS a", "write mode is 'blocked'"),
        ("SELECT 1 FROM sales.orders o JOIN sales.orders p ON true, payroll.salaries", "not in the allowed list"),
        ("SELECT nothing FROM sales.orders", "nothing"),
    ]:
        assert refusal in client.tool_error("guarded", {"sql": sql})
    assert "DELETE" in client.rows("open", {"sql": "DELETE FROM sales.orders WHERE true", "dry_run": True})[0]
    assert query("guarded", "SELECT COUNT(*) AS n FROM sales.orders o, UNNEST(o.tags)") == [{"n": 240}]


def check_other_tools(client):
    assert client.rows("find", {"ids": [1, 2]}, {"city": "Lima"}) == [{"id": 2, "total": "2.5"}]
    assert client.rows("find", {"ids": [1, 2]}, {"city": "' OR true --"}) == ["The query returned 0 rows."]
    assert sorted(client.rows("list-dataset-ids")) == ["payroll", "sales"]
    assert client.rows("list-table-ids", {"dataset": "sales"}) == ["orders"]
    assert client.rows("get-dataset-info", {"dataset": "sales"})[0]["FullID"] == "acme-dw:sales"
    (info,) = client.rows("get-table-info", {"dataset": "sales", "table": "orders"})
    assert [(column["Name"], column["Repeated"]) for column in info["Schema"]][2:] == [("total", False), ("tags", True)]


def fill_shop(client, name, rows):
    for table, its_rows in rows.items():
        columns = ", ".join(f"{column} {shop.bigquery_type(table, column)}" for column in its_rows[0])
        values = ", ".join(f"({', '.join(map(json.dumps, row.values()))})" for row in its_rows).replace('"', "'")
        for sql in (f"CREATE TABLE sales.{table} ({columns})", f"INSERT INTO sales.{table} VALUES {values}"):
            client.rows(name, {"sql": sql})


def check_table_rules(toolbox, emulator, google, count):
    """SQL under the rules on the whole shop answers as it does without them on the tenant's copy."""
    shared = {"apiEndpoint": emulator, "resultFormat": "table", "maxQueryResultRows": -1}
    sources = [google.source(project, project=project, **shared) for project in ("whole-shop", "tenant-copy")]
    tools = [tool("whole", "bigquery-execute-sql", "whole-shop"), tool("plain", "bigquery-execute-sql", "tenant-copy")]
    filler = toolbox.serve([*sources, *tools], env=google.env).client()
    fill_shop(filler, "whole", shop.all_rows())
    fill_shop(filler, "plain", shop.tenant_rows())
    guarded = tool("guarded", "bigquery-execute-sql", "whole-shop", **shop.rules("bigquery"))
    # Read-only too, because the emulator's dry run does not call every query a SELECT.
    plain = tool("plain", "bigquery-execute-sql", "tenant-copy", writeMode="blocked")
    client = toolbox.serve([*sources, plain, guarded], env=google.env).client()

    def answer(name, sql):
        result = client.call(name, {"sql": sql}, shop.SECURE if name == "guarded" else None)
        text = result["content"][0]["text"]
        if result.get("isError"):
            assert name != "guarded" or set(re.findall("ZZ|card|toolbox_", text)) <= set(re.findall("ZZ|card", sql)), (
                text
            )
            return None
        table = json.loads(text)
        named = [re.fullmatch(r"[a-z_]+", column) and column for column in table["columns"]]  # it invents the others
        if "SELECT * " in sql and "RIGHT JOIN" in sql:  # it may then give the columns in another order
            return Counter(named), sorted(sorted(map(json.dumps, row)) for row in table["rows"])
        return named, sorted(map(json.dumps, table["rows"]))

    generator = Queries("bigquery", seed=3)
    written = [f"SELECT * FROM sales.{table}" for table in shop.TABLES]
    written += [
        "SELECT card FROM sales.customers",
        "SELECT COUNT(*) AS n FROM sales.items WHERE CAST(note AS INT64) > 0",
    ]
    answered = 0
    for sql in [*written, *(generator.query() for _ in range(count))]:
        expected = answer("plain", sql)
        assert answer("guarded", sql) == expected, sql
        answered += bool(expected and expected[1])
    assert answered > count / 3


@pytest.mark.timeout(1800)
def test_many_generated_queries_agree(toolbox, emulator, google):
    check_table_rules(toolbox, emulator, google, count=300)


@pytest.mark.timeout(900)  # the first run installs it
def test_a_warehouse_is_filled_guarded_and_read(toolbox, emulator, google):
    """One test, so that one worker starts the emulator."""
    source = {
        "kind": "source",
        "type": "bigquery",
        "project": "acme-dw",
        "apiEndpoint": emulator,
        "useClientOAuth": True,
    }
    parameters = [
        {"name": "city", "type": "string", "secure": True},
        {"name": "ids", "type": "array", "items": {"name": "id", "type": "integer", "description": "An id."}},
    ]
    statement = "SELECT id, total FROM sales.orders WHERE city = @city AND id IN UNNEST(@ids)"
    lookups = ("list-dataset-ids", "list-table-ids", "get-dataset-info", "get-table-info")
    lookups += ("describe-schema", "search-schema")
    config = [
        source | {"name": "db"},
        source | {"name": "narrow", "readOnly": True, "allowedDatasets": ["sales"], "maxQueryResultRows": -1},
        tool("open", "bigquery-execute-sql"),
        tool("guarded", "bigquery-execute-sql", "narrow"),
        tool("find", "bigquery-sql", statement=statement, parameters=parameters),
        *(tool(name, f"bigquery-{name}") for name in lookups),
    ]
    client = toolbox.serve(config).client(headers={"Authorization": "Bearer any"})

    def query(name, sql):
        return client.rows(name, {"sql": sql})

    for sql in SETUP:
        assert query("open", sql) == ["Query executed successfully and returned no content."]
    check_rows(query)
    check_guards(client, query)
    check_other_tools(client)
    check_schema_tools(client)
    check_table_rules(toolbox, emulator, google, count=3)
