"""Every tool of the prebuilt sets sqlite and mysql."""

import json
import subprocess
import time
from contextlib import contextmanager

import pytest

from support import WAIT_TIMEOUT, wait_until

SCHEMA = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, email VARCHAR(99) NOT NULL UNIQUE);
CREATE TABLE orders (
    id INTEGER NOT NULL, line INTEGER NOT NULL DEFAULT 1, customer_id INTEGER, PRIMARY KEY (line, id),
    FOREIGN KEY (customer_id) REFERENCES customers (id));
CREATE INDEX by_customer ON orders (customer_id, id);
CREATE TABLE salaries (employee_id INTEGER);
CREATE VIEW customer_emails AS SELECT email FROM customers;
INSERT INTO customers VALUES (1, 'a'), (2, 'b');
"""
TRIGGERS = {
    "sqlite": "CREATE TRIGGER tidy AFTER DELETE ON orders BEGIN DELETE FROM salaries; END",
    "mysql": "CREATE TRIGGER tidy AFTER DELETE ON orders FOR EACH ROW DELETE FROM salaries",
}


class Shop:
    """A prebuilt set over a small schema. On MySQL its user sees no other test's database."""

    def __init__(self, toolbox, database):
        self.toolbox, self.database, self.type = toolbox, database, database.source()["type"]
        self.env = database.env
        database.sql(SCHEMA + TRIGGERS[self.type])
        if self.type == "mysql":
            self.log_in_as("owner", "ALL ON *", "PROCESS ON *.*", "SELECT ON performance_schema.*", "ALL ON sys.*")

    def log_in_as(self, role, *grants):
        user = f"{role}_{self.database.name}"
        self.database.sql(f"CREATE USER {user} IDENTIFIED BY 'p';" + "".join(f"GRANT {g} TO {user};" for g in grants))
        self.env = self.env | {"MYSQL_USER": user, "MYSQL_PASSWORD": "p"}

    def serve(self, **variables):
        env = self.env | {f"{self.type.upper()}_{name}": value for name, value in variables.items()}
        return self.toolbox.serve(None, "--prebuilt", self.type, env=env).client()

    @contextmanager
    def session(self, script):
        """Another client, which stays connected after its statements."""
        command = self.database.server.client_command(self.database.name)
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
            process.stdin.write(f"{script};\n")
            process.stdin.flush()
            try:
                yield
            finally:
                process.kill()
                process.wait(WAIT_TIMEOUT)


@pytest.fixture(params=["sqlite", "mariadb"])
def shop(request, toolbox):
    return Shop(toolbox, request.getfixturevalue(request.param))


@pytest.fixture
def mysql_shop(toolbox, mariadb):
    return Shop(toolbox, mariadb)


def details(client, **arguments):
    cells = [row["object_details"] for row in client.rows("list_tables", arguments)]
    return [json.loads(cell) if isinstance(cell, str) else cell for cell in cells]


def names(client, **arguments):
    return sorted(table["name"] for table in details(client, output_format="simple", **arguments))


def search(client, pattern, **more):
    rows = client.rows("search_schema", {"pattern": pattern, **more})
    return [".".join(filter(None, [row["table_name"], row["column_name"]])) for row in rows]


def pick(rows, *keys):
    return [tuple(row.get(key) for key in keys) for row in rows]


def test_list_tables_describes_a_table(shop):
    client = shop.serve()
    (orders,) = details(client, table_names="orders")
    assert (orders["object_name"], orders["object_type"].lower()) == ("orders", "table")
    first = int(shop.type == "mysql")
    columns = pick(orders["columns"], "column_name", "ordinal_position", "is_not_nullable")
    assert columns == [("id", first, True), ("line", first + 1, True), ("customer_id", first + 2, False)]
    assert type(orders["columns"][0]["is_not_nullable"]) is (bool if shop.type == "mysql" else int)
    assert orders["columns"][1]["column_default"] == "1"
    keys = "constraint_type", "constraint_columns", "foreign_key_referenced_table", "foreign_key_referenced_columns"
    assert sorted(pick(orders["constraints"], *keys)) == [
        ("FOREIGN KEY", ["customer_id"], "customers", ["id"]),
        ("PRIMARY KEY", ["line", "id"], None, None),
    ]
    indexes = sorted(pick(orders["indexes"], "index_columns", "is_unique", "is_primary"))
    assert indexes == [(["customer_id", "id"], False, False), (["line", "id"], True, True)]
    (trigger,) = orders["triggers"]
    assert trigger["trigger_name"] == "tidy"
    assert "DELETE FROM salaries" in trigger["trigger_definition"]
    (bare,) = details(client, table_names="salaries")
    assert pick([bare], "constraints", "indexes", "triggers") == [([], [], [])]


def test_list_tables_names_no_unlisted_table(shop):
    text = str(details(shop.serve(ALLOWED_TABLES="[orders]")))
    assert [word in text for word in ["PRIMARY KEY", "tidy", "customers", "salaries"]] == [True, True, False, False]
    schema = "main" if shop.type == "sqlite" else shop.database.name
    for entry in "customers", f"{schema}.customers", f"{schema}.*":
        assert "FOREIGN KEY" in str(details(shop.serve(ALLOWED_TABLES=f"[orders, {entry}]"), table_names="orders"))


def test_list_tables_takes_names_as_text(shop):
    shop.database.sql("CREATE TABLE `it's é\"` (`a\"'` INT)")
    client = shop.serve()
    assert names(client) == ["customers", "it's é\"", "orders", "salaries"]
    assert names(client, table_names="orders, customers,gone") == ["customers", "orders"]
    assert names(client, table_names="') OR 1 = 1 -- ") == names(client, table_names="order") == []
    assert details(client, table_names="it's é\"")[0]["columns"][0]["column_name"] == "a\"'"
    assert client.call("list_tables", {"output_format": "other"}).get("isError", False) == (shop.type == "mysql")


def test_list_tables_has_the_shape_of_upstream(shop, upstream):
    def shape(value):
        if isinstance(value, dict):
            return {key: shape(item) for key, item in value.items() if key not in ("owner", "column_default")}
        if isinstance(value, list):
            return sorted({repr(shape(item)) for item in value})
        return int if isinstance(value, bool) else type(value)  # upstream's flags differ from server to server

    def sorted_keys(client):
        return json.loads(json.dumps(details(client, table_names="orders"), sort_keys=True))[0]

    theirs = upstream.serve(None, "--prebuilt", shop.type, env=shop.env).client()
    ours = shop.serve()
    assert shape(sorted_keys(ours)) == shape(sorted_keys(theirs))
    tools = ours.tools()
    assert tools.keys() == theirs.tools().keys() | {"describe_schema", "search_schema"}
    for name, tool in theirs.tools().items():
        schemas = [each["inputSchema"] for each in (tool, tools[name])]
        facts = [{n: pick([p], "type", "default") for n, p in schema["properties"].items()} for schema in schemas]
        assert facts[0] == facts[1], name
        assert schemas[0].get("required") == schemas[1].get("required"), name
        assert tool.get("annotations") == tools[name].get("annotations"), name


def test_search_schema_finds_tables_first(shop):
    client = shop.serve()
    *tables, column = search(client, "CUSTOMER")
    assert (sorted(tables), column) == (["customer_emails", "customers"], "orders.customer_id")
    assert search(client, "customer", limit=2) == tables
    cut = client.call("search_schema", {"pattern": "customer", "limit": 2})
    assert cut["_meta"]["toolbox/truncated"] == {"rows": 2, "limit": "limit"}
    assert search(client, "emp%id") == ["salaries.employee_id"]
    assert search(client, "' OR 1 -- ") == []
    if shop.type == "mysql":
        shop.database.sql("CREATE TABLE t (c INT COMMENT 'Net Revenue') COMMENT 'revenue by day'")
        assert search(client, "revenue") == ["t", "t.c"]


def test_guards_come_from_variables(shop):
    client = shop.serve(READONLY="true", ALLOWED_TABLES="[customers, customer_emails]", MAX_QUERY_RESULT_ROWS="3")
    assert names(client) == ["customers"]
    assert details(client, table_names="salaries") == []
    assert search(client, "id") == ["customers.id"]
    assert "write mode is 'blocked'" in client.tool_error("execute_sql", {"sql": "DELETE FROM customers"})
    assert "not in the allowed list" in client.tool_error("execute_sql", {"sql": "SELECT * FROM salaries"})
    assert "_truncated" in client.rows("execute_sql", {"sql": "SELECT 1 FROM customers a, customers b"})[3]

    client = shop.serve(MAX_ROWS_AFFECTED="1", RESULT_FORMAT="table", MAX_RESULT_BYTES="1", QUERY_TIMEOUT="1m")
    assert "maxRowsAffected allows 1" in client.tool_error("execute_sql", {"sql": "DELETE FROM customers"})
    (table,) = client.rows("execute_sql", {"sql": "SELECT 123 n"})
    assert table.pop("notice").startswith("maxResultBytes cut this result.")
    assert table == {"columns": ["n"], "rows": [], "truncated": True}

    client = shop.serve(WRITE_MODE="confirm", ALLOWED_FUNCTIONS="[mine]")
    assert len(names(client)) == 3
    assert "confirm" in client.tool_error("execute_sql", {"sql": "DELETE FROM customers"})
    assert shop.database.sql("SELECT count(*) FROM customers") == "2"


def test_discovery_shows_only_what_the_user_can_read(mysql_shop):
    mysql_shop.log_in_as("clerk", "SELECT ON orders", "SELECT (id), UPDATE (email) ON customers", "INSERT ON salaries")
    client = mysql_shop.serve()
    assert names(client) == ["customers", "orders"]
    assert pick(details(client, table_names="customers")[0]["columns"], "column_name") == [("id",)]
    assert search(client, "salaries") == search(client, "email") == search(client, "employee") == []


def test_tables_that_differ_in_case_stay_apart(mysql_shop):
    mysql_shop.database.sql("CREATE TABLE Salaries (harmless INT PRIMARY KEY)")
    client = mysql_shop.serve(ALLOWED_TABLES="[Salaries]")
    (table,) = details(client)
    assert pick(table["columns"], "column_name") == [("harmless",)]
    assert search(client, "%") == ["Salaries", "Salaries.harmless"]


def test_a_wide_table_is_described_in_full(mysql_shop):
    columns = [f"column_with_a_rather_long_name_{n}" for n in range(300)]
    definitions = ", ".join(f"{name} INT COMMENT '{'é' * 50}'" for name in columns)
    keys = f"UNIQUE ({', '.join(columns[:16])}), CONSTRAINT positive CHECK ({columns[0]} > 0)"
    mysql_shop.database.sql(f"CREATE TABLE wide ({definitions}, {keys}) COMMENT '[1]'")
    (table,) = details(mysql_shop.serve(), table_names="wide")
    assert table["comment"] == "[1]"
    assert pick(table["columns"], "column_name", "column_comment") == [(name, "é" * 50) for name in columns]
    assert pick(table["constraints"], "constraint_type", "constraint_columns") == [
        ("UNIQUE", columns[:16]),
        ("CHECK", []),
    ]
    assert "> 0" in table["constraints"][1]["constraint_definition"]


def test_get_query_plan_runs_nothing(mysql_shop):
    client = mysql_shop.serve(ALLOWED_TABLES="[customers]")
    (plan,) = client.rows("get_query_plan", {"sql_statement": "SELECT * FROM customers"})
    assert "customers" in json.dumps(plan.get("query_block") or plan["query_plan"])  # the latter on newer MySQL
    assert client.rows("get_query_plan", {"sql_statement": "DELETE FROM customers"})
    assert "not in the allowed list" in client.tool_error("get_query_plan", {"sql_statement": "SELECT * FROM salaries"})
    refusal = client.tool_error("get_query_plan", {"sql_statement": "ANALYZE DELETE FROM customers"})
    assert "this form of EXPLAIN is not allowed" in refusal
    assert mysql_shop.database.sql("SELECT count(*) FROM customers") == "2"


@pytest.mark.parametrize("guards", [{}, {"READONLY": "true", "ALLOWED_TABLES": "[customers]"}])
def test_a_blocked_write_shows_among_queries_and_locks(mysql_shop, guards):
    def waiting(tool, column, state):
        time.sleep(0.11)  # InnoDB renews these tables only once nobody has read them for 0.1 s
        return [row for row in client.rows(tool) if row[column] == state and name in row.values()]

    client, name = mysql_shop.serve(**guards), mysql_shop.database.name
    write = "UPDATE customers SET email = 'x' WHERE id = 1"
    with mysql_shop.session(f"BEGIN; {write}"), mysql_shop.session(f"BEGIN; {write}"):
        (query,) = wait_until(lambda: waiting("list_active_queries", "trx_state", "LOCK WAIT"))
        (lock,) = wait_until(lambda: waiting("list_all_locks", "lock_status", "WAITING"))
        assert query["query"] == lock["query"] == (None if guards else write)
        assert pick([lock], "process_id", "table_name", "lock_type") == [
            (query["processlist_id"], "customers", "RECORD")
        ]
        assert len(client.rows("list_active_queries", {"limit": 1})) == 1
        assert client.rows("list_active_queries", {"min_duration_secs": 3600}) == []
        assert client.rows("list_all_locks", {"table_name": "orders"}) == []


def test_statistics_tools(mysql_shop):
    name = mysql_shop.database.name
    mysql_shop.database.sql("TRUNCATE performance_schema.events_statements_summary_by_digest")  # other tests fill it
    mysql_shop.database.sql("CREATE TABLE holes (a INT) ENGINE = MyISAM; INSERT INTO holes VALUES (1), (2), (3)")
    mysql_shop.database.sql("DELETE FROM holes WHERE a = 1; SELECT * FROM salaries; SELECT * FROM salaries")
    client, listed = mysql_shop.serve(), mysql_shop.serve(ALLOWED_TABLES="[customers]")

    unkeyed = client.rows("list_tables_missing_unique_indexes", {"table_schema": name})
    assert pick(unkeyed, "table_schema", "table_name") == [(name, "holes"), (name, "salaries")]
    assert pick(client.rows("list_table_fragmentation"), "table_name", "data_size", "data_free") == [("holes", 21, 7)]
    assert client.rows("list_table_fragmentation", {"data_free_threshold_bytes": 8}) == []
    busiest = client.rows("list_table_stats", {"sort_by": "rows_inserted", "limit": 2})
    assert pick(busiest, "table_name", "rows_inserted", "rows_deleted") == [("holes", 3, 1), ("customers", 2, 0)]
    statistics = client.rows("show_query_stats", {"limit": 99})
    assert (name, "SELECT * FROM `salaries`", 2) in [
        (row["db"], row["query"].strip(), row["execution_count"]) for row in statistics
    ]

    assert listed.rows("list_tables_missing_unique_indexes") == listed.rows("list_table_fragmentation") == []
    assert pick(listed.rows("list_table_stats"), "table_name") == [("customers",)]
    assert set(pick(listed.rows("show_query_stats"), "query")) == {(None,)}
