"""rowFilters, hiddenColumns and maskedColumns: loading, the checks at the start, and what is refused."""

import json
import shlex

import pytest
import yaml

from support import ROOT, shop, tool

ENGINES = {"sqlite": "sqlite", "postgres": "postgres", "mysql": "mariadb"}
OWN_ORDERS = len(shop.tenant_rows()["orders"])
OWN = "tenant = :tenant_id"


class Shop:
    def __init__(self, engine, database, toolbox):
        self.engine, self.database, self.toolbox = engine, database, toolbox
        self.schema = {"sqlite": "main", "postgres": "public"}.get(engine) or database.name
        self.rules = shop.rules(engine)
        self.mark = "$1" if engine == "postgres" else "?"
        database.sql(
            shop.script(shop.all_rows())
            + "CREATE TABLE staff (name VARCHAR(20)); INSERT INTO staff VALUES ('ZZBoss');"
            + "CREATE VIEW everyone AS SELECT * FROM customers;"
        )

    def tool(self, name="sql", **fields):
        return tool(name, f"{self.engine}-execute-sql", **fields)

    def filtered(self, name, filters, **fields):
        return self.tool(name, sessionParameters=[shop.TENANT_PARAMETER], rowFilters=filters, **fields)

    def serve(self, *tools, flags=(), **source_fields):
        self.server = self.toolbox.serve(
            [self.database.source(**{"maxConnections": 1} | source_fields), *tools], *flags
        )
        self.client = self.server.client()

    def rows(self, sql, name="sql", secure=shop.SECURE, **more):
        return self.client.rows(name, {"sql": sql, **more}, secure)

    def count(self, table, name="sql", secure=shop.SECURE):
        return self.rows(f"SELECT count(*) AS n FROM {table}", name, secure)[0]["n"]

    def error(self, sql, name="sql", secure=shop.SECURE, **more):
        text = self.client.tool_error(name, {"sql": sql, **more}, secure)
        assert "ZZ" not in text and "acme" not in text, text
        return text

    def start_error(self, *tools, **source_fields):
        done = self.toolbox.run("validate", "--connect", config=[self.database.source(**source_fields), *tools])
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(params=ENGINES)
def store(request, toolbox):
    return Shop(request.param, request.getfixturevalue(ENGINES[request.param]), toolbox)


@pytest.fixture
def small_store(sqlite, toolbox):
    return Shop("sqlite", sqlite, toolbox)


def test_only_reads_of_listed_tables_run(store):
    everything = {f"{store.schema}.*": True}
    store.serve(
        store.tool(**store.rules),
        store.filtered("wildcard", everything),
        store.filtered("named", everything | {"everyone": OWN}),
        store.tool("columns", hiddenColumns=["customers.card"]),
    )
    catalogue = {"sqlite": "sqlite_master", "postgres": "pg_stats", "mysql": "information_schema.COLUMNS"}[store.engine]
    describing = {"sqlite": "PRAGMA table_info(customers)", "postgres": "SHOW timezone", "mysql": "DESCRIBE customers"}
    for sql, words in {
        "SELECT * FROM staff": ["staff", "not in the allowed list", "customers, orders, items, products"],
        "SELECT * FROM nothing": ["nothing", "not in the allowed list"],
        "SELECT 1 FROM products WHERE name IN (SELECT name FROM everyone)": ["everyone", "not in the allowed list"],
        f"SELECT * FROM {catalogue}": ["not in the allowed list"],
        "UPDATE orders SET total = 0": ["write mode is 'blocked'"],
        "SELECT 1; SELECT * FROM orders": ["write mode is 'blocked'"],
        "EXPLAIN SELECT * FROM orders": ["EXPLAIN", "not allowed"],
        describing[store.engine]: ["not allowed"],
        f"SELECT {store.mark} FROM orders": ["placeholders", "not allowed"],
        f"SELECT {store.mark}": ["placeholders", "not allowed"],
    }.items():
        text = store.error(sql)
        assert all(word in text for word in words), (sql, text)
    for table in ("everyone", catalogue):
        assert "not in the allowed list" in store.error(f"SELECT * FROM {table}", "wildcard")
        assert "not in the allowed list" in store.error(f"SELECT * FROM {table}", "columns", None)
    assert store.count("everyone", "named") == store.count("customers") == len(shop.tenant_rows()["customers"])
    assert store.count("staff", "wildcard") == store.count("staff", "columns", None) == 1
    assert store.client.tools()["sql"]["annotations"]["readOnlyHint"] is True
    assert "tenant_id" not in json.dumps(store.client.tools()["sql"]["inputSchema"])

    assert store.rows("SELECT *, (SELECT 1 FROM orders) AS one FROM customers", dry_run=True) == [
        {"columns": ["id", "tenant", "name", "email", "score", "one"]}
    ]
    assert "card" in store.error("SELECT card FROM customers", dry_run=True)


def test_what_cannot_pass_through_a_subquery_is_refused_with_a_reason(store):
    store.serve(store.tool(**store.rules))
    for sql in {
        "sqlite": [
            "SELECT rowid FROM orders",
            "SELECT o._rowid_ FROM orders o",
            "SELECT name FROM pragma_table_info('customers')",
            "SELECT last_insert_rowid(), total_changes()",
            "SELECT :tenant_id FROM orders",
            "SELECT * FROM customers INDEXED BY where, orders",
            "SELECT * FROM products JOIN customers ON where.main.customers.id = 1, orders",
        ],
        "postgres": [
            "SELECT * FROM orders TABLESAMPLE SYSTEM ((SELECT count(*) FROM orders))",
            'SELECT * FROM U&"ord\\0065rs"',
            "SELECT (NULL::customers).*",
            "SELECT ('{}'::text)._customers",
            "SELECT pg_relation_size('orders')",
            "SELECT table_to_xml('orders', true, true, '')",
        ],
        "mysql": [
            "SELECT * FROM orders FOR SYSTEM_TIME ALL",
            "SELECT @@warning_count",
            "SELECT FOUND_ROWS(), LAST_INSERT_ID()",
            "SHOW CREATE TABLE customers",
            "ANALYZE SELECT * FROM orders",
            "SELECT id FROM orders WHERE total = 777 LIMIT ROWS EXAMINED 1",
            "VALUES ((SELECT count(*) FROM orders))",
            "TABLE customers, orders",
            "SELECT * FROM customers USE INDEX ORDER BY (PRIMARY), orders",
        ],
    }[store.engine]:
        assert "not allowed" in store.error(sql), sql


def test_the_schema_can_change_under_a_running_server(store):
    rules = store.rules | {"hiddenColumns": ["*.card", "*.pin"]}
    store.serve(store.tool(**rules), store.filtered("wildcard", {f"{store.schema}.*": OWN}))
    assert "refuses table" in store.server.log and "staff" in store.server.log
    assert list(store.rows("SELECT * FROM products")[0]) == ["id", "name", "price"]
    assert "card" not in store.rows("SELECT * FROM customers")[0]
    store.database.sql(
        "ALTER TABLE products ADD COLUMN pin INT; ALTER TABLE customers ADD COLUMN city INT;"
        "CREATE TABLE notes (tenant VARCHAR(9)); INSERT INTO notes VALUES ('acme'), ('ZZ');"
    )
    assert list(store.rows("SELECT * FROM products")[0]) == ["id", "name", "price"]
    assert "city" in store.rows("SELECT * FROM customers")[0]
    assert store.count("notes", "wildcard") == 1

    # A filter whose column is missing must not take that of the model's outer query.
    outer = "SELECT (SELECT count(*) FROM {}) AS n FROM (SELECT 'acme' AS tenant) mine"
    assert store.rows(outer.format("orders")) == [{"n": OWN_ORDERS}]
    store.database.sql("ALTER TABLE orders DROP COLUMN tenant")
    for sql, name in [
        (outer.format("staff"), "wildcard"),
        ("SELECT * FROM staff", "wildcard"),
        (outer.format("orders"), "sql"),
        (outer.format("items"), "sql"),
        ("SELECT * FROM items", "sql"),
    ]:
        text = store.error(sql, name)
        assert "not in the allowed list" in text and "tenant" not in text, sql


def test_a_tool_adds_to_the_rules_of_its_source(store):
    tenant = shop.TENANT_PARAMETER
    statuses = {"name": "statuses", "type": "array", "description": "Some.", "secure": True}
    statuses["items"] = {"name": "status", "type": "string", "description": "One."}
    second = "$2" if store.engine == "postgres" else "?"
    store.serve(
        store.tool(),
        store.tool(
            "narrow",
            sessionParameters=[statuses],
            rowFilters={"orders": "status IN (:statuses) -- a comment", "customers": True},
            hiddenColumns=["customers.name"],
            maskedColumns={"customers.email": None, "orders.tenant": "upper(:tenant_id)"},
        ),
        tool(
            "add",
            f"{store.engine}-sql",
            statement=f"INSERT INTO orders (id, tenant) VALUES ({store.mark}, {second})",
            parameters=[{"name": "id", "type": "integer"}, tenant],
        ),
        tool(
            "sorted",
            f"{store.engine}-sql",
            statement=f"SELECT id FROM orders WHERE id >= {store.mark} AND id + 0 < {second} ORDER BY {{{{.key}}}}",
            parameters=[{"name": "low", "type": "integer"}, {"name": "high", "type": "integer"}],
            templateParameters=[{"name": "key", "type": "string"}],
        ),
        flags=["--audit-log", "audit.log"],
        **store.rules,
    )
    secure = shop.SECURE | {"statuses": ["paid", "ZZpaid"]}
    paid = [row for row in shop.tenant_rows()["orders"] if row["status"] == "paid"]
    assert store.count("orders", "narrow", secure) == len(paid) > 0
    assert store.count("orders", "narrow", secure | {"statuses": []}) == 0
    assert store.count("customers", "narrow", secure) == store.count("customers")
    assert store.count("items", "narrow", secure) == store.count("items")
    assert store.rows("SELECT DISTINCT tenant FROM orders", "narrow", secure) == [{"tenant": "ACME"}]
    [row] = store.rows("SELECT * FROM customers ORDER BY id LIMIT 1", "narrow", secure)
    assert list(row) == ["id", "tenant", "email", "score"] and row["email"] is None

    store.client.rows("add", {"id": 100}, shop.SECURE)
    assert store.count("orders") == OWN_ORDERS + 1

    ids = sorted((row["id"] for row in shop.tenant_rows()["orders"] if 5 <= row["id"] < 15), reverse=True)
    rows = store.client.rows("sorted", {"low": 5, "high": 15, "key": "id DESC"}, shop.SECURE)
    assert [row["id"] for row in rows] == ids
    stray = {"postgres": "$3", "sqlite": "?3", "mysql": "?"}[store.engine]
    assert "not allowed" in store.client.tool_error("sorted", {"low": 5, "high": 15, "key": stray}, shop.SECURE)

    store.server.stop()
    audit = (store.toolbox.dir / "audit.log").read_text()
    assert "SELECT count(*) AS n FROM orders" in audit and "acme" not in audit and "WHERE (" not in audit


def test_no_quoting_hides_the_list_of_a_rule(toolbox, mariadb):
    """Under ANSI_QUOTES a backslash does not escape the quote that ends a name."""
    store = Shop("mysql", mariadb, toolbox)
    others = {"name": "others", "type": "array", "description": "Some.", "secure": True}
    others["items"] = {"name": "other", "type": "string", "description": "One."}
    filters = {"orders": "tenant NOT IN (:others)"}
    store.serve(store.tool(sessionParameters=[others], rowFilters=filters), queryParams={"sql_mode": "ANSI_QUOTES"})
    secure = {"others": mariadb.sql("SELECT DISTINCT tenant FROM orders WHERE tenant IS NOT NULL").splitlines()}
    assert store.rows(r'SELECT count(*) AS "n\" FROM orders AS "o"', secure=secure) == [{"n\\": 0}]


def test_a_rule_that_the_database_cannot_take_stops_the_start(store):
    for fields, words in [
        ({"rowFilters": {"ordres": True}}, ["rowFilters", "ordres", "does not exist"]),
        ({"rowFilters": {"nowhere.*": True}}, ["nowhere.*", "does not exist"]),
        ({"rowFilters": {"orders": "tennant = :tenant_id"}}, ["orders", "tennant"]),
        ({"rowFilters": {"orders": "tenant = = 1"}}, ["orders", "rejects"]),
        ({"hiddenColumns": ["costumers.card"]}, ["hiddenColumns", "costumers.card"]),
        ({"maskedColumns": {"customers.emial": None}}, ["maskedColumns", "emial"]),
        ({"maskedColumns": {"customers.email": "lower(emial)"}}, ["maskedColumns", "emial"]),
    ]:
        text = store.start_error(store.tool(sessionParameters=[shop.TENANT_PARAMETER], **fields))
        assert all(word in text for word in words), text
    text = store.start_error(store.tool(rowFilters={"staff": True}), **store.rules)
    assert "widens" in text and "staff" in text


def test_a_deferred_start_checks_the_rules_of_a_tool_at_its_first_call(small_store):
    tools = [small_store.tool(name, hiddenColumns=[f"customers.{name}"]) for name in ("card", "crad")]
    small_store.serve(*tools, flags=["--defer-source-connect"])
    assert "card" not in small_store.rows("SELECT * FROM customers", "card", None)[0]
    for _ in range(2):
        assert '"customers.crad", which does not exist' in small_store.error("SELECT * FROM customers", "crad", None)


def test_faults_that_need_no_database_are_load_errors(small_store):
    tenant = shop.TENANT_PARAMETER
    rules = small_store.rules
    for source, fields, words in [
        ({}, {"rowFilters": {"orders": "tenant = :tenant"}}, [":tenant", "sessionParameters"]),
        ({"rowFilters": {"orders": OWN}}, {}, [":tenant_id", "sessionParameters"]),
        ({}, {"maskedColumns": {"orders.total": ":nothing"}}, [":nothing"]),
        ({}, {"rowFilters": {"orders": "tenant = ?"}}, [":name"]),
        ({}, {"rowFilters": {"orders": "1) OR (1"}}, ["parenthesis"]),
        ({}, {"rowFilters": {"orders": "1; SELECT 1"}}, ["semicolon"]),
        ({}, {"rowFilters": {"orders": "tenant = 'a"}}, ["not closed"]),
        ({}, {"rowFilters": {"orders": None}}, ["needs a condition"]),
        ({}, {"rowFilters": {"orders": "-- nothing"}}, ["empty"]),
        ({}, {"hiddenColumns": ["card"]}, ["table.column"]),
        ({}, {"hiddenColumns": ["customers.*"]}, ["table.column"]),
        ({}, rules | {"writeMode": "allowed"}, ["writeMode", "blocked"]),
        ({}, rules | {"readOnly": False}, ["writeMode", "blocked"]),
        (rules | {"writeMode": "confirm"}, {}, ["writeMode", "blocked"]),
        (rules, {"writeMode": "confirm"}, ["writeMode", "blocked"]),
        (rules, {"maskedColumns": {"*.email": "email"}}, ["narrow", "customers.email"]),
        (rules, {"sessionParameters": [tenant]}, ["replace"]),
        ({}, {"sessionParameters": [tenant | {"secure": False}]}, ["secure"]),
        ({}, {"sessionParameters": [tenant | {"setting": "app.tenant"}]}, ["cannot enforce", "setting"]),
        ({}, {"maxPlanCost": 100}, ["cannot enforce", "maxPlanCost"]),
    ]:
        config = [small_store.database.source(**source), small_store.tool(**fields)]
        done = small_store.toolbox.run("validate", config=config)
        assert done.returncode == 1 and all(word in done.stdout + done.stderr for word in words), (fields, done)


def test_a_role_with_rights_to_some_columns(store):
    if store.engine == "sqlite":
        pytest.skip("SQLite has no roles")
    user, password = f"{store.database.name}_reader", "reader-password"
    create = f"CREATE ROLE {user} LOGIN PASSWORD" if store.engine == "postgres" else f"CREATE USER {user} IDENTIFIED BY"
    grants = [f"GRANT SELECT ON {table} TO {user};" for table in ("orders", "items", "products")]
    grants.append(f"GRANT SELECT (id, tenant, name, email) ON customers TO {user};")
    store.database.sql(f"{create} '{password}'; {' '.join(grants)}")
    rules = store.rules | {"maskedColumns": {"customers.email": None}}
    store.serve(store.tool(**rules), user=user, password=password)
    assert list(store.rows("SELECT * FROM customers")[0]) == ["id", "tenant", "name", "email"]
    assert store.count("items") == len(shop.tenant_rows()["items"])


def test_sqlite_s_virtual_and_shadow_tables_need_their_own_entry(small_store):
    small_store.database.sql(
        "CREATE VIRTUAL TABLE docs USING fts5 (tenant, body); INSERT INTO docs VALUES ('ZZ', 'ZZ');"
    )
    small_store.serve(small_store.filtered("sql", {"main.*": True}))
    for table in ("docs", "docs_content", "sqlite_schema", "pragma_table_list", "dbstat"):
        text = small_store.error(f"SELECT * FROM {table}")
        is_compiled_out = table == "dbstat" and "does not exist" in text
        assert "not in the allowed list" in text or is_compiled_out, text


def schema_tools(engine):
    """SQLite's list_tables is in its prebuilt set, for users to copy."""
    if engine != "sqlite":
        return [tool(name, f"{engine}-{name.replace('_', '-')}") for name in ("list_tables", "search_schema")]
    documents = yaml.safe_load_all((ROOT / "prebuilt/sqlite.yaml").read_text())
    return [
        document | {"source": "db"} for document in documents if document["name"] in ("list_tables", "search_schema")
    ]


@pytest.mark.parametrize("filtered", [True, False])
def test_the_schema_tools_show_what_sql_can_see(store, filtered):
    store.database.sql(
        "CREATE UNIQUE INDEX by_number ON customers (card); CREATE VIEW cheap AS SELECT id, price FROM products;"
        "CREATE TABLE shifts (id INT PRIMARY KEY, name VARCHAR(9));"
        "CREATE TABLE visits (shift INT, Pin INT CHECK (Pin > 0), FOREIGN KEY (shift) REFERENCES shifts (id));"
    )
    rules = {"hiddenColumns": ["customers.card", "*.pin", f"{store.schema}.customers.name"]}
    if filtered:
        rules |= {"rowFilters": dict.fromkeys(["customers", f"{store.schema}.products", "visits", "cheap"], True)}
    else:
        rules |= {"allowedTables": [f"{store.schema}.*", "cheap"]}
    store.serve(*schema_tools(store.engine), **rules)
    found = store.client.rows("search_schema", {"pattern": "", "limit": 1000})
    columns = {(row["table_name"], row["column_name"]) for row in found if row["schema_name"] == store.schema}
    assert {("customers", "email"), ("products", "name"), ("cheap", "price"), ("visits", "shift")} <= columns
    assert ("customers", "name") not in columns
    listed = [row for row in store.client.rows("list_tables") if row.get("schema_name", store.schema) == store.schema]
    text = json.dumps([listed, sorted(columns, key=str)]).lower()
    assert "email" in json.dumps(listed) and "primary" in text
    assert not [word for word in ("card", "pin", "everyone", "by_number") if word in text]
    assert ("shifts" in text, "staff" in text) == (not filtered, not filtered)


def test_a_tool_that_cannot_obey_is_a_load_error(toolbox, postgres):
    for type in ("postgres-list-active-queries", "postgres-get-column-cardinality", "postgres-database-overview"):
        done = toolbox.run("validate", config=[postgres.source(hiddenColumns=["*.card"]), tool("peek", type)])
        assert done.returncode == 1 and "cannot obey" in done.stdout + done.stderr


def test_the_example_answers_as_the_guide_says(toolbox, sqlite):
    sqlite.sql((ROOT / "examples/shop/shop.sql").read_text())
    config, guide = (ROOT / "examples/shop/tools.yaml").read_text(), (ROOT / "docs/tenant-rows.md").read_text()
    assert guide.split("```yaml\n")[1].split("```")[0] in config
    command, output = guide.split("```console\n")[1].split("```")[0].split("\n", 1)
    name, arguments = shlex.split(command)[-2:]
    options = {"config": config, "env": {"SHOP_DATABASE": str(sqlite.path)}}
    assert toolbox.invoke(name, json.loads(arguments), **options) == json.loads(output)
    hidden = json.dumps({"customer_id": "globex", "sql": "SELECT cost FROM products"})
    assert "no such column" in toolbox.run("invoke", name, hidden, **options).stderr
