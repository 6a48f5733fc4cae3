"""The guards that every SQL engine has, and the same words for each refusal."""

import re

import pytest

from support import tool
from support.approver import Approver
from support.bigquery import JOBS, page

SCHEMA = """CREATE TABLE orders (id INT PRIMARY KEY, total INT); INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30);
    CREATE TABLE staff (name VARCHAR(9)); INSERT INTO staff VALUES ('Boss');"""
ASKS = {"elicitation": {}}


class RealEngine:
    """`orders` and `staff` are how the engine's SQL names those tables."""

    orders, staff = "orders", "staff"
    counts_rows = True

    def __init__(self, type, database):
        self.type, self.database, self.env = type, database, {}
        self.marks = ["$1", "$2"] if type == "postgres" else ["?", "?"]
        database.sql(SCHEMA)

    def source(self, **fields):
        return self.database.source(**fields)

    def has_written(self):
        return self.database.sql("SELECT sum(total) FROM orders") != "60"


class BigQueryStandIn:
    """Its dry run calls a statement by its first word, and every query has three rows."""

    type, orders, staff, marks = "bigquery", "sales.orders", "sales.staff", ("?", "?")
    counts_rows = False

    def __init__(self, google):
        self.google, self.env, self.source = google, google.env, google.source
        google.add_table(self.orders, {"id": "INTEGER", "total": "INTEGER"})
        google.add_table(self.staff, {"name": "STRING"})
        google.results = page(1, 2, 3)
        insert = google.routes[JOBS]

        def plan_and_insert(request):
            google.statistics = {"statementType": self.kind(request.json["configuration"]), "totalBytesProcessed": "9"}
            return insert(request)

        google.routes[JOBS] = plan_and_insert

    @staticmethod
    def kind(job):
        sql = re.sub(r"/\*.*?\*/|--.*", "", job["query"]["query"]).strip(" ;")
        return "SCRIPT" if ";" in sql else sql.split()[0].replace("WITH", "SELECT")

    def has_written(self):
        return any(self.kind(job) != "SELECT" for job in self.google.jobs.values())


@pytest.fixture(params=["sqlite", "postgres", "mysql", "bigquery"])
def engine(request):
    if request.param == "bigquery":
        return BigQueryStandIn(request.getfixturevalue("google"))
    return RealEngine(request.param, request.getfixturevalue({"mysql": "mariadb"}.get(request.param, request.param)))


def serve(toolbox, engine, **tools):
    """Each keyword is a tool's name and its fields. With a statement it is a fixed or templated one."""
    documents = [
        tool(name, f"{engine.type}-sql" if "statement" in fields else f"{engine.type}-execute-sql", **fields)
        for name, fields in tools.items()
    ]
    return toolbox.serve([engine.source(), *documents], env=engine.env).client(capabilities=ASKS)


def test_a_read_only_tool_runs_reads_of_listed_tables_and_nothing_else(toolbox, engine):
    guards = {"readOnly": True, "allowedTables": [engine.orders]}
    text = [{"name": "text", "type": "string"}]
    client = serve(
        toolbox,
        engine,
        sql=guards,
        template=guards | {"statement": "{{.text}}", "templateParameters": text},
        fixed_read=guards | {"statement": f"SELECT name FROM {engine.staff}"},
        fixed_write=guards | {"statement": f"DELETE FROM {engine.orders} WHERE true"},
    )
    refused = {
        f"DELETE FROM {engine.orders} WHERE true": "write mode is 'blocked'",
        f"/* SELECT */ UPDATE {engine.orders} SET total = 0 WHERE true": "write mode is 'blocked'",
        f"DROP TABLE {engine.orders}": "write mode is 'blocked'",
        f"SELECT 1; DELETE FROM {engine.orders} WHERE true": "write mode is 'blocked'",
        f"SELECT name FROM {engine.staff}": "not in the allowed list",
        f"SELECT (SELECT max(name) FROM {engine.staff}) FROM {engine.orders}": "not in the allowed list",
        f"WITH o AS (SELECT name FROM {engine.staff}) SELECT * FROM o": "not in the allowed list",
        f"SELECT id FROM {engine.orders} UNION ALL SELECT 1 FROM {engine.staff}": "not in the allowed list",
    }
    admitted = [
        f"SELECT id FROM {engine.orders} WHERE 'DELETE FROM staff' <> '' -- ; DROP TABLE staff",
        f"WITH staff AS (SELECT id FROM {engine.orders}) SELECT id FROM staff;",
        f"SELECT sum(total) OVER (ORDER BY id) AS running FROM {engine.orders}",
    ]
    for name, key in (("sql", "sql"), ("template", "text")):
        for sql, words in refused.items():
            assert words in client.tool_error(name, {key: sql}), (name, sql)
        for sql in admitted:
            assert len(client.rows(name, {key: sql})) == 3, (name, sql)
    assert "not in the allowed list" in client.tool_error(
        "sql", {"sql": f"SELECT 1 FROM {engine.staff}", "dry_run": True}
    )
    assert client.rows("fixed_read")
    for _ in range(2):
        assert "write mode is 'blocked'" in client.tool_error("fixed_write")
    assert not engine.has_written()


def test_a_write_waits_for_a_person_and_a_dry_run_is_none(toolbox, engine):
    update = f"UPDATE {engine.orders} SET total = {engine.marks[0]} WHERE id = {engine.marks[1]}"
    numbers = [{"name": "total", "type": "integer"}, {"name": "id", "type": "integer"}]
    client = serve(
        toolbox,
        engine,
        sql={"writeMode": "confirm"},
        fixed={"writeMode": "confirm", "statement": update, "parameters": numbers},
    )
    delete = f"DELETE FROM {engine.orders} WHERE id = 1"
    assert len(client.rows("sql", {"sql": f"SELECT id FROM {engine.orders}"})) == 3
    assert client.rows("sql", {"sql": delete, "dry_run": True})
    for name, arguments, statement in (("sql", {"sql": delete}, delete), ("fixed", {"total": 0, "id": 1}, update)):
        asked = client.call(name, arguments)
        [(key, request)] = asked["inputRequests"].items()
        question = request["params"]["message"]
        tables = next(line for line in question.splitlines() if line.startswith("Tables: "))
        assert question.endswith(statement) and engine.orders in tables and "Estimate: " in question
        assert not engine.has_written()
    accepted = {"inputResponses": {key: {"action": "accept", "content": {}}}, "requestState": asked["requestState"]}
    assert not client.call(name, arguments, **accepted).get("isError")
    assert engine.has_written()


def test_a_write_of_too_many_rows_is_rolled_back(toolbox, engine):
    if not engine.counts_rows:
        pytest.skip("the engine cannot roll back")
    limit = {"maxRowsAffected": 2}
    everything = f"UPDATE {engine.orders} SET total = total + 1"
    client = serve(toolbox, engine, sql=limit, fixed=limit | {"statement": everything})
    for name, arguments in (("sql", {"sql": everything}), ("fixed", {})):
        assert "changed 3 rows and was rolled back" in client.tool_error(name, arguments)
    assert "cannot count" in client.tool_error("sql", {"sql": f"DROP TABLE {engine.staff}"})
    assert not engine.has_written()
    client.rows("sql", {"sql": f"{everything} WHERE id < 3"})
    assert engine.has_written()


def test_a_write_runs_only_once_its_webhook_approves(toolbox, engine):
    write = {"sql": f"DELETE FROM {engine.orders} WHERE id = 1"}
    with Approver() as approver:
        config = [engine.source(confirmWebhook=approver.webhook), tool("sql", f"{engine.type}-execute-sql")]
        client = toolbox.serve(config, env=engine.env | approver.env).client(capabilities=ASKS)
        approver.answer({"approved": False})
        client.rows("sql", {"sql": f"SELECT id FROM {engine.orders}"})
        assert "not approved" in client.tool_error("sql", write)
        assert not engine.has_written()
        approver.answer({"approved": True})
        client.rows("sql", write)
    assert engine.has_written()
    assert [question["statement"] for question in approver.questions] == [write["sql"]] * 2
