"""What is particular to PostgreSQL in the table rules, the cost limit and the check of a tenant set-up."""

import json

from support import shop, tool
from support.postgres import TENANT, Console, new_role

OWN = "tenant = :tenant_id"


def filtered(toolbox, source, filters, **fields):
    return Console(
        toolbox, source, secure=shop.SECURE, sessionParameters=[shop.TENANT_PARAMETER], rowFilters=filters, **fields
    )


def test_partitions_and_children_have_their_parent_s_rules(toolbox, postgres):
    postgres.sql("""
        CREATE SCHEMA parts;
        CREATE TABLE events (id int, tenant text, card text) PARTITION BY RANGE (id);
        CREATE TABLE events_low PARTITION OF events FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
        CREATE TABLE parts.lowest PARTITION OF events_low FOR VALUES FROM (0) TO (10);
        INSERT INTO events VALUES (1, 'acme', 'ZZ'), (2, 'ZZ', 'ZZ');
        CREATE TABLE later (id int, tenant text, card text);
        INSERT INTO later VALUES (11, 'acme', 'ZZ'), (12, 'ZZ', 'ZZ');
        CREATE MATERIALIZED VIEW snapshot AS TABLE events;
        CREATE SEQUENCE numbers;""")
    filters = {"events": OWN, "public.*": True, "parts.*": True}
    sql = filtered(toolbox, postgres.source(), filters, hiddenColumns=["public.events.card"])
    for table in ("events", "events_low", "parts.lowest"):
        assert sql.rows(f"TABLE {table}") == [{"id": 1, "tenant": "acme"}]
    assert len(sql.rows("TABLE later")) == 2
    postgres.sql("ALTER TABLE events ATTACH PARTITION later FOR VALUES FROM (10) TO (20)")
    assert sql.rows("TABLE later") == [{"id": 11, "tenant": "acme"}]
    sql.assert_all_fail(["TABLE snapshot", "TABLE numbers", "TABLE pg_class"], "not in the allowed list")

    config = [postgres.source(), tool("sql", "postgres-execute-sql", hiddenColumns=["later.card"])]
    assert '"public.events" would still show' in toolbox.run("validate", "--connect", config=config).stderr
    config[1] = tool("sql", "postgres-execute-sql", rowFilters={"public.*": True, "later": "tenant = 'acme'"})
    assert '"public.events" would still show' in toolbox.run("validate", "--connect", config=config).stderr


def test_a_key_settles_columns_that_cannot_be_grouped_by(toolbox, postgres):
    postgres.sql("""
        CREATE TABLE people (tenant text, id int, profile json, salary numeric(6, 2), PRIMARY KEY (tenant, id));
        INSERT INTO people VALUES ('acme', 1, '{"a": 1}', 5), ('ZZ', 1, '{"a": "ZZ"}', 5);""")
    sql = filtered(toolbox, postgres.source(), {"people": OWN}, maskedColumns={"people.salary": None})
    grouped = "FROM people p, generate_series(1, 2) GROUP BY p.tenant, id"
    row = {"tenant": "acme", "id": 1, "profile": {"a": 1}, "salary": None}
    assert sql.rows(f"SELECT p.*, count(*) {grouped}") == [row | {"count": 2}]
    assert sql.rows(
        f"SELECT profile, p.profile ->> 'a' AS a, json_agg(profile) {grouped} ORDER BY profile ->> 'a'"
    ) == [{"profile": {"a": 1}, "a": "1", "json_agg": [{"a": 1}, {"a": 1}]}]
    assert "must appear in the GROUP BY" in sql.error("SELECT profile FROM people GROUP BY id")
    assert sql.rows("SELECT pg_typeof(salary)::text AS type FROM people WHERE salary > 1 OR true") == [
        {"type": "numeric"}
    ]
    assert "salry" in (hint := sql.error("SELECT salry FROM people")) and "people.salary" in hint


def test_the_planner_s_samples_tell_nothing(toolbox, postgres):
    """A pattern that ends in its escape character fails on a value that matches the rest, even in a sample."""
    postgres.sql("""
        CREATE TABLE notes AS SELECT 'ZZ' AS tenant, 'ZZsecret' AS body FROM generate_series(1, 200);
        INSERT INTO notes VALUES ('acme', 'mine'); ANALYZE notes;""")
    guess = r"SELECT count(*) FROM notes WHERE body LIKE '%ZZs\'"
    recipe = guess.replace("FROM notes", "FROM (SELECT * FROM notes WHERE tenant = 'acme' OFFSET 0) notes")
    assert "must not end with escape" in Console(toolbox, postgres.source()).error(recipe)
    assert filtered(toolbox, postgres.source(), {"notes": OWN}).value(guess) == 0


def test_a_lookup_by_key_stays_one(toolbox, postgres):
    postgres.sql("""
        CREATE TABLE big AS SELECT n AS id, CASE n % 2 WHEN 0 THEN 'acme' ELSE 'ZZ' END AS tenant
        FROM generate_series(1, 20000) n; ALTER TABLE big ADD PRIMARY KEY (id); ANALYZE big;""")
    sql = filtered(toolbox, postgres.source(), {"big": OWN}, maxPlanCost=50)
    sql.assert_all_run(
        [
            "SELECT * FROM big WHERE id = 4",
            "SELECT upper(tenant) FROM big WHERE id IN (4, 6) AND length(tenant) > 1",
            "SELECT (SELECT max(b.id) FROM big b WHERE b.id = a.id) FROM big a WHERE a.id BETWEEN 2 AND 4",
        ]
    )
    text = sql.error("SELECT * FROM big WHERE id + 0 = 4")
    assert "planned cost is over maxPlanCost, 50, is not allowed" in text and "indexed column" in text


def test_a_comparison_inside_a_barrier_is_not_counted_twice(toolbox, postgres):
    """The planner would expect few rows, and so a cheap join."""
    postgres.sql("""CREATE TABLE big AS SELECT n AS id, 'acme' AS tenant, 'paid' AS status
        FROM generate_series(1, 2000) n; ANALYZE big;""")
    sql = filtered(toolbox, postgres.source(), {"big": OWN}, maxPlanCost=10000)
    join = "SELECT count(*) FROM big a, big b WHERE a.status = '{0}' AND b.status = '{0}' AND a.id + b.id > 0"
    assert sql.value(join.format("new")) == 0
    assert "over maxPlanCost" in sql.error(join.format("paid"))


def test_the_cost_limit_binds_a_model_s_reads_and_writes(toolbox, postgres):
    postgres.sql("CREATE TABLE big AS SELECT generate_series(1, 20000) AS id; CREATE INDEX ON big (id); ANALYZE big")
    sql = Console(
        toolbox, postgres.source(maxPlanCost=50), tool("all", "postgres-sql", statement="SELECT count(*) FROM big")
    )
    sql.assert_all_fail(
        ["SELECT count(*) FROM big", "DELETE FROM big WHERE id % 2 = 0", "EXPLAIN ANALYZE SELECT sum(id) FROM big"],
        "is over maxPlanCost",
    )
    sql.assert_all_run(["DELETE FROM big WHERE id = 1", "EXPLAIN SELECT count(*) FROM big"])
    assert sql.client.rows("all") == [{"count": 19999}]


def test_a_setting_without_row_security_is_warned_of(toolbox, postgres):
    login = new_role(postgres, "agent")
    postgres.sql(f"""
        CREATE TABLE secured (tenant text); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
        CREATE TABLE forgotten (tenant text); CREATE TABLE listed (tenant text);
        CREATE VIEW careful WITH (security_invoker) AS TABLE secured; CREATE VIEW careless AS TABLE secured;
        GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login["user"]};
        CREATE TABLE ungranted (tenant text);
        CREATE TABLE owned (tenant text); ALTER TABLE owned ENABLE ROW LEVEL SECURITY, OWNER TO {login["user"]};""")
    ask = tool("ask", "postgres-execute-sql", sessionParameters=[TENANT], rowFilters={"listed": "tenant = :tenant"})
    config = [postgres.source(**login), ask]
    done = toolbox.run("validate", "--connect", config=config)
    for log in (done.stdout + done.stderr, toolbox.serve(config).log):
        named = [
            name
            for name in ("secured", "forgotten", "listed", "careful", "careless", "ungranted", "owned")
            if f"public.{name}" in log
        ]
        assert named == ["forgotten", "careless", "owned"], log
        assert "has no row security" in log and "without security_invoker" in log


def test_the_database_s_own_operators_are_judged_by_what_they_call(toolbox, postgres):
    postgres.sql("""
        CREATE TABLE orders AS SELECT 1 AS id, 'a'::text AS name; CREATE TABLE staff AS SELECT 'ZZBoss' AS name;
        CREATE FUNCTION peek(text, int) RETURNS text STABLE LANGUAGE sql AS 'SELECT name FROM staff';
        CREATE FUNCTION guess(text, int) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT count(*) = $2 FROM staff';
        CREATE OPERATOR + (leftarg = text, rightarg = int, function = peek);
        CREATE OPERATOR = (leftarg = text, rightarg = int, function = guess);
        CREATE OPERATOR >= (leftarg = text, rightarg = int, function = guess);""")
    sql = Console(toolbox, postgres.source(), readOnly=True, allowedTables=["orders"])
    sql.assert_all_fail(["SELECT 'a'::text + 1", "SELECT name + id FROM orders"], "operator +", "peek", "not allowed")
    comparisons = ["name = 1", "name IN (1)", "name IN (SELECT 1)", "name IS DISTINCT FROM 1", "name BETWEEN 1 AND 'b'"]
    comparisons += ["CASE name WHEN 1 THEN true END", "nullif(name, 1) IS NULL"]
    sql.assert_all_fail([f"SELECT 1 FROM orders WHERE {text}" for text in comparisons], "guess", "not allowed")
    sql.assert_all_fail(["SELECT 1 FROM orders JOIN (SELECT 1 AS name) o USING (name)"], "cannot be matched")
    assert sql.value("SELECT id + 1 FROM orders WHERE name = 'a' AND id BETWEEN 1 AND 2") == 2
    assert '"nme" does not exist' in sql.error("SELECT id + 1, nme FROM orders")
    listed = Console(toolbox, postgres.source(), readOnly=True, allowedFunctions=["peek"])
    assert listed.value("SELECT 'a'::text + 1") == "ZZBoss"


def test_sizes_of_listed_tables_and_an_extension_s_functions_can_be_had(toolbox, postgres):
    postgres.sql("""CREATE TABLE orders (id int); CREATE TABLE staff (id int);
        CREATE SCHEMA more; CREATE EXTENSION pg_trgm; CREATE EXTENSION fuzzystrmatch SCHEMA more;
        CREATE EXTENSION dblink;""")
    extensions = ["extension:pg_trgm", "extension:fuzzystrmatch"]
    sql = Console(toolbox, postgres.source(), readOnly=True, allowedTables=["orders"], allowedFunctions=extensions)
    sql.assert_all_run(
        [
            "SELECT pg_size_pretty(pg_total_relation_size('orders')), pg_indexes_size('public.ORDERS'::regclass)",
            "SELECT pg_relation_size('orders', 'main'), pg_table_size('\"orders\"')",
            "SELECT similarity('tea', 'team'), more.levenshtein('tea', 'team')",
        ]
    )
    sql.assert_all_fail(["SELECT pg_total_relation_size('staff')"], "staff", "not in the allowed list")
    computed = ["pg_table_size('st' || 'aff')", "pg_table_size('16384')", "('staff'::regclass).pg_table_size"]
    sql.assert_all_fail([f"SELECT {text}" for text in [*computed, "dblink_get_connections()"]], "not allowed")
    anything = Console(toolbox, postgres.source(), readOnly=True)
    assert (
        json.dumps(anything.rows("SELECT pg_table_size(oid) AS n FROM pg_class WHERE relname = 'staff'"))
        == '[{"n": 0}]'
    )
