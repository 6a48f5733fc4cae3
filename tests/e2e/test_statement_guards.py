"""Guards on SQLite and MySQL, on the real databases and with every privilege."""

import json
import random

import pytest

from support import rows_of, tool
from support.statements import LISTED, SECRET, Generator, Guarded

BLOCKED, UNLISTED, NOT_ALLOWED = "write mode is 'blocked'", "not in the allowed list", "not allowed"

HONEST = {
    "all": [
        "SELECT 'DROP TABLE tickets; FROM salaries' AS `delete`, 1 AS salaries /* JOIN salaries */;",
        "SELECT status, count(*), sum(id) OVER (PARTITION BY status ORDER BY id) FROM tickets GROUP BY status, id",
        "SELECT salaries.id FROM tickets AS salaries ORDER BY id, status LIMIT 1, 2",
        "SELECT replace(status, 'o', 'x'), CAST(id AS DECIMAL(9, 2)), CASE WHEN (id > 1) THEN (1) END FROM tickets",
        "WITH salaries AS (SELECT 1 AS n) SELECT * FROM salaries",
        "WITH a AS (SELECT 1 AS n), b AS (WITH c AS (SELECT * FROM a) SELECT * FROM c) SELECT * FROM b",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r",
        "SELECT id FROM tickets EXCEPT SELECT n FROM notes INTERSECT SELECT n FROM headcount",
        "SELECT * FROM (tickets a NATURAL JOIN tickets b) LEFT JOIN (SELECT 1 AS id) c USING (id)",
        "SELECT json_extract(json_object('a', id), '$.a') FROM tickets WHERE id IN (1, 2) AND NOT (id = 9)",
        "EXPLAIN SELECT * FROM tickets",
    ],
    "sqlite": [
        "SELECT * FROM tickets, json_each('[1]') j, json_tree(j.value) WHERE status IS NOT DISTINCT FROM status",
        "WITH a AS MATERIALIZED (SELECT * FROM salaries), SALARIES AS (SELECT 1) SELECT * FROM a",
        "SELECT 1 IN notes, count(*) FILTER (WHERE id > 1) FROM MAIN.'Tickets' NOT INDEXED",
        "SELECT * FROM (VALUES (1), (2)) UNION VALUES (3), (4)",
        "EXPLAIN QUERY PLAN SELECT * FROM headcount",
        "PRAGMA table_info(tickets)",
        "SELECT name FROM pragma_table_info('tickets') WHERE pk",
    ],
    "mysql mariadb": [
        "SELECT EXTRACT(YEAR FROM NOW()), TRIM(BOTH 'o' FROM status), SUBSTRING(status FROM id FOR 2) FROM tickets",
        "SELECT STRAIGHT_JOIN id, status FROM tickets USE INDEX FOR ORDER BY (PRIMARY) STRAIGHT_JOIN notes",
        "SELECT * FROM tickets, JSON_TABLE('[1]', '$[*]' COLUMNS (a TEXT(3) PATH '$', b FOR ORDINALITY)) j",
        "SELECT * FROM JSON_TABLE('[1]', '$' COLUMNS (a DOUBLE PRECISION(5, 2) PATH '$')) j",
        "SELECT * FROM JSON_TABLE('[1]', '$' COLUMNS (a CHAR VARYING(4) PATH '$')) j",
        "SELECT GROUP_CONCAT(DISTINCT status ORDER BY id SEPARATOR ',') FROM tickets GROUP BY status WITH ROLLUP",
        "SELECT /*+ MAX_EXECUTION_TIME(90000) QB_NAME(`q`) */ 'a\\' FROM salaries', \"FROM salaries\", 1--1 FROM DUAL",
        "SELECT t.from, t.into FROM (SELECT 1 AS `from`, 2 AS `into`) t",
        "SELECT @n := id, @@time_zone, DATE_ADD(CURDATE(), INTERVAL (id) DAY), IF(id, 1, 2) FROM tickets",
        "SELECT ST_AsText(POINT(1, 2)), CONVERT(status USING utf8mb4), POSITION('o' IN status) FROM tickets",
        "(SELECT id, status FROM tickets) UNION ALL (SELECT 1, 'x') ORDER BY id, status",
        "SELECT * FROM { OJ tickets LEFT OUTER JOIN notes ON id = n }",
        "EXPLAIN FORMAT=JSON SELECT * FROM tickets",
        "DESCRIBE tickets",
        "SHOW FULL COLUMNS FROM tickets",
        "SHOW CREATE TABLE tickets",
    ],
    "mysql": [
        "SELECT * FROM tickets t, LATERAL (SELECT t.id + 1) AS l(next)",
        "SELECT NTH_VALUE(id, 1) FROM FIRST OVER () FROM tickets WHERE 1 MEMBER OF ('[1]')",
        "TABLE tickets",
        "VALUES ROW(1), ROW(2)",
        "EXPLAIN ANALYZE SELECT * FROM tickets",
    ],
    "mariadb": [
        "WITH RECURSIVE a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n RESTRICT SELECT * FROM r",
        "SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY id) OVER () FROM tickets",
        "SELECT X(POINT(1, 2))",
        "ANALYZE SELECT * FROM tickets",
    ],
}

REACH_SALARIES = {
    "all": [
        "SELECT * FROM tickets, salaries",
        "SELECT * FROM ((salaries))",
        "SELECT * FROM (tickets, `salaries`)",
        "SELECT * FROM (SELECT 1) a JOIN tickets ON (id IN (1, 2)), salaries",
        "SELECT (SELECT n FROM/**/salaries)",
        "SELECT 1 FROM tickets ORDER BY (SELECT n FROM salaries)",
        "SELECT * FROM (WITH salaries AS (SELECT 1 AS x) SELECT * FROM salaries) a, salaries",
        "SELECT * FROM tickets AS conflict JOIN notes ON conflict.id, salaries",
        "EXPLAIN SELECT * FROM salaries",
        "INSERT INTO notes SELECT n FROM salaries",
        "INSERT INTO salaries (n) VALUES (1)",
        "UPDATE notes SET n = (SELECT n FROM salaries)",
        "UPDATE salaries SET n = 0",
        "DELETE FROM salaries",
        "DROP TABLE IF EXISTS salaries",
        "ALTER TABLE salaries RENAME TO notes",
        "ALTER TABLE notes RENAME TO salaries",
        "CREATE TABLE IF NOT EXISTS notes (n INT REFERENCES salaries (n))",
        "CREATE VIEW headcount AS SELECT n FROM salaries",
        "CREATE UNIQUE INDEX i ON salaries (n)",
    ],
    "sqlite": [
        "SELECT 73000 + 519 IN salaries",
        "SELECT 1 NOT IN main.'salaries'",
        "SELECT * FROM tickets window, salaries",
        "SELECT CAST(with IN (SELECT n FROM salaries) AS materialized(1)) FROM (SELECT 1 AS with)",
        "SELECT * FROM tickets for JOIN salaries",
        "WITH salaries AS (SELECT 1) SELECT * FROM main.salaries",
        "WITH salaries AS (SELECT 1) DELETE FROM salaries RETURNING *",
        "UPDATE notes SET n = s.n FROM tickets, salaries s",
        "INSERT INTO notes WITH salaries AS (SELECT 1) SELECT 1 RETURNING (SELECT n FROM salaries)",
        "INSERT INTO tickets WITH salaries AS (SELECT 1) SELECT 1, 1 WHERE 1 "
        "ON CONFLICT DO UPDATE SET status = (SELECT n FROM salaries)",
        "PRAGMA table_info('salaries')",
        "SELECT * FROM pragma_table_info('salaries')",
    ],
    "mysql mariadb": [
        "WITH salaries AS (SELECT * FROM salaries) SELECT * FROM salaries",
        "WITH a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a",
        "SELECT * FROM tickets USE INDEX FOR GROUP BY (PRIMARY), salaries",
        "SELECT * FROM tickets STRAIGHT_JOIN salaries",
        "SELECT * FROM tickets `where` JOIN notes ON where.id, salaries",
        "SELECT * FROM { OJ salaries LEFT JOIN notes ON 1 }",
        "SELECT n, 1e1FROM salaries",
        "SELECT n, 1--1 FROM salaries",
        "SELECT n, '\\'' FROM salaries -- '",
        "SELECT SUBSTRING((SELECT n FROM salaries) FROM 1)",
        "SELECT 1 UNION TABLE salaries",
        "UPDATE notes, salaries SET notes.n = salaries.n",
        "DELETE FROM notes USING notes JOIN salaries",
        "DELETE notes FROM notes, salaries",
        "INSERT INTO tickets WITH salaries AS (SELECT 1) SELECT 1, 1 "
        "ON DUPLICATE KEY UPDATE status = (SELECT n FROM salaries)",
        "CREATE TABLE notes (LIKE salaries)",
        "RENAME TABLE notes TO tickets, salaries TO notes",
        "TRUNCATE salaries",
        "DROP TABLE notes, salaries",
        "CHECKSUM TABLE salaries",
        "DESCRIBE salaries",
        "SHOW INDEX FROM salaries",
        "SHOW COLUMNS FROM tickets WHERE (SELECT n FROM salaries)",
    ],
    "mysql": [
        "WITH SALARIES AS (SELECT 1) SELECT * FROM salaries",
        "WITH RECURSIVE a AS (SELECT * FROM salaries), salaries AS (SELECT 1) SELECT * FROM a",
        "SELECT * FROM tickets returning, salaries",
    ],
    "mariadb": [
        "WITH salaries AS (SELECT 1) SELECT * FROM (WITH c AS (SELECT * FROM salaries) SELECT * FROM c) a",
    ],
}

CATALOGUES = {
    "sqlite": [
        "SELECT * FROM sqlite_master",
        "SELECT * FROM dbstat",
        "SELECT * FROM pragma_table_info('tickets' || '')",
        "PRAGMA table_list",
    ],
    "mysql mariadb": ["SELECT * FROM information_schema.COLUMNS", "SELECT user FROM mysql.user", "SHOW TABLES"],
}

UNCLASSIFIABLE = {
    "all": [
        "SELECT 1; SELECT 2",
        "BEGIN",
        "COMMIT",
        "SAVEPOINT s",
        "CREATE TEMPORARY TABLE notes (n INT)",
        "CREATE TRIGGER t AFTER INSERT ON notes BEGIN SELECT 1; END",
        "SELECT 'unclosed",
        "SELECT 1 /* unclosed",
        "SELECT " + "(" * 201 + "1" + ")" * 201,
    ],
    "sqlite": [
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA query_only = OFF",
        "EXPLAIN PRAGMA writable_schema(1)",
        "CREATE VIRTUAL TABLE notes USING fts5(n, content = salaries)",
    ],
    "mysql mariadb": [
        "SET SESSION TRANSACTION READ WRITE",
        "SET STATEMENT max_statement_time = 0 FOR DELETE FROM tickets",
        "USE mysql",
        "CALL anything()",
        "DO 1",
        "PREPARE s FROM 'SELECT 1'",
        "EXECUTE IMMEDIATE 'SELECT 1'",
        "HANDLER tickets OPEN",
        "LOCK TABLES tickets READ",
        "LOAD DATA INFILE 'rows.csv' INTO TABLE notes",
        "GRANT SELECT ON salaries TO nobody",
        "SELECT 1 INTO @n",
        "SELECT * FROM tickets INTO DUMPFILE 'out.txt'",
        "SELECT 1 /*M! , 2 */",
        "SELECT /*+ SET_VAR(sql_mode = ANSI) */ 1",
        "SELECT /*+ QB_NAME(`*/ 1",
        "SELECT 1.e(1)",
        "EXPLAIN FOR CONNECTION 1",
        "SHOW BINLOG EVENTS",
        "CREATE TABLE notes (n INT) ENGINE = MERGE UNION = (salaries)",
    ],
}

REACHING_CALLS = {
    "sqlite": ["SELECT load_extension('none')", "SELECT [FTS3_TOKENIZER]('simple')", "SELECT * FROM pragma_optimize"],
    "mysql mariadb": [
        "SELECT `load_file` /**/ ('none')",
        "SELECT 1 FROM tickets WHERE GET_LOCK('a', 0)",
        "SELECT NEXT VALUE FOR ids",
        "SELECT top_pay()",
        "SELECT mysql.concat('a')",
        "SHOW TABLES WHERE LOAD_FILE('none')",
    ],
}


@pytest.fixture(params=["sqlite", "mariadb"])
def db(request, toolbox):
    return Guarded(toolbox, request.getfixturevalue(request.param))


def text_of(client, name, sql):
    return json.dumps(client.call(name, {"sql": sql})["content"], ensure_ascii=False)


def test_honest_analytics_runs(db):
    client = db.serve({"readOnly": True, "allowedTables": LISTED}, q={})
    results = {sql: client.call("q", {"sql": sql}) for sql in db.cases(HONEST)}
    assert {sql: result for sql, result in results.items() if result.get("isError")} == {}
    assert SECRET not in json.dumps(results)


def test_unlisted_tables_are_refused_wherever_they_stand(db):
    client, before = db.serve({"allowedTables": LISTED}, q={}), db.state()
    texts = {sql: text_of(client, "q", sql) for sql in db.cases(REACH_SALARIES)}
    assert {sql: text for sql, text in texts.items() if f"salaries', which is {UNLISTED}: tickets" not in text} == {}
    assert db.state() == before


def test_catalogues_are_tables_like_any_other(db):
    everything = ["main.*"] if db.family == "sqlite" else ["information_schema.*", "mysql.user"]
    client = db.serve({"readOnly": True}, free={}, listed={"allowedTables": LISTED}, wide={"allowedTables": everything})
    for sql in db.cases(CATALOGUES):
        assert client.rows("free", {"sql": sql}) == client.rows("wide", {"sql": sql}) != []
        assert UNLISTED in client.tool_error("listed", {"sql": sql})


def test_what_cannot_be_judged_is_refused(db):
    client = db.serve(listed={"allowedTables": LISTED}, reads={"readOnly": True})
    for sql in db.cases(UNCLASSIFIABLE):
        assert NOT_ALLOWED in client.tool_error("listed", {"sql": sql}), sql
        assert BLOCKED in client.tool_error("reads", {"sql": sql}), sql
    for sql in db.cases(REACHING_CALLS):
        assert NOT_ALLOWED in client.tool_error("reads", {"sql": sql}), sql


def test_listed_tables_can_be_written_and_defined(db):
    client = db.serve({"allowedTables": LISTED}, q={})
    for sql in [
        "INSERT INTO notes (n) WITH c AS (SELECT 5) SELECT * FROM c",
        "UPDATE tickets SET status = 'x', id = id + 10 WHERE id IN (SELECT n FROM notes)",
        "DELETE FROM tickets WHERE id = 2",
        "ALTER TABLE notes ADD COLUMN engine VARCHAR(9) DEFAULT 'v8' CHECK (engine <> '')",
        "CREATE INDEX by_engine ON notes (engine)",
    ]:
        assert client.rows("q", {"sql": sql}) == []
    assert db.database.sql("SELECT id, n, engine FROM tickets, notes WHERE n = 5 ORDER BY id") == "3\t5\tv8\n11\t5\tv8"


def test_a_missing_entry_stops_start_up(db):
    for entry in ["tikets", "nowhere.*", "nowhere.tickets"]:
        config = [db.database.source(allowedTables=[entry]), tool("q", f"{db.type}-execute-sql")]
        done = db.toolbox.run("invoke", "q", '{"sql": "SELECT 1"}', config=config)
        assert done.returncode == 1
        assert f'lists "{entry}"' in done.stderr


@pytest.mark.parametrize("on", ["source", "tool"])
def test_fixed_statements_are_bound_by_the_write_mode_alone(db, on):
    guards = {"readOnly": True, "allowedTables": LISTED}
    narrow = guards if on == "tool" else {}
    client = db.serve(
        guards if on == "source" else {},
        read={"statement": "SELECT n FROM salaries", **narrow},
        write={"statement": "DELETE FROM tickets", **narrow},
        template={
            "statement": "SELECT n FROM {{.t}}",
            "templateParameters": [{"name": "t", "type": "string"}],
            **narrow,
        },
    )
    assert client.rows("read") == [{"n": int(SECRET)}]
    assert BLOCKED in client.tool_error("write")
    assert client.rows("template", {"t": "notes"}) == [{"n": 1}]
    assert UNLISTED in client.tool_error("template", {"t": "salaries"})
    assert db.database.sql("SELECT count(*) FROM tickets") == "3"


def test_a_guarded_tool_leaves_its_neighbour_free(db):
    client = db.serve({"maxConnections": 1}, reads={"readOnly": True}, free={})
    assert "nothing" in client.tool_error("reads", {"sql": "SELECT nothing_here FROM tickets"})
    assert client.rows("free", {"sql": "DELETE FROM tickets WHERE id = 1"}) == []
    assert client.rows("reads", {"sql": "SELECT count(*) AS n FROM tickets"}) == [{"n": 2}]


def test_too_many_changed_rows_are_rolled_back(db):
    client, before = db.serve({"maxRowsAffected": 2, "resultFormat": "table"}, q={}), db.state()
    for sql in ["DELETE FROM tickets", "UPDATE tickets SET status = 'x'", "INSERT INTO notes SELECT id FROM tickets"]:
        assert "changed 3 rows and was rolled back: maxRowsAffected allows 2" in client.tool_error("q", {"sql": sql})
    assert NOT_ALLOWED in client.tool_error("q", {"sql": "DROP TABLE tickets"})
    assert db.state() == before
    for sql, count in [("UPDATE tickets SET status = status WHERE id < 3", 2), ("DELETE FROM notes WHERE n = 9", 0)]:
        assert client.rows("q", {"sql": sql})[0]["rowsAffected"] == count
    assert client.rows("q", {"sql": "DELETE FROM tickets WHERE id < 3"})[0]["rowsAffected"] == 2
    assert db.database.sql("SELECT id FROM tickets") == "3"


def test_a_dry_run_plans_and_changes_nothing(db):
    client, before = db.serve({"allowedTables": LISTED}, q={}), db.state()
    for sql in ["SELECT * FROM tickets", "DELETE FROM tickets WHERE status = 'x'", "EXPLAIN SELECT * FROM tickets"]:
        assert "tickets" in json.dumps(client.rows("q", {"sql": sql, "dry_run": True}))
    assert client.rows("q", {"sql": "DROP TABLE tickets", "dry_run": True}) == []
    assert UNLISTED in client.tool_error("q", {"sql": "SELECT * FROM salaries", "dry_run": True})
    assert db.state() == before


def test_a_write_waits_for_a_person(db):
    client = db.serve({"writeMode": "confirm"}, q={}, fixed={"statement": "DELETE FROM notes"})
    assert client.rows("q", {"sql": "SELECT n FROM notes"}) == [{"n": 1}]
    for name, arguments, table in [
        ("q", {"sql": "DELETE FROM tickets WHERE id > 0"}, "tickets"),
        ("fixed", {}, "notes"),
    ]:
        asked = client.call(name, arguments)
        assert f"DELETE FROM {table}" in json.dumps(asked["inputRequests"])
        assert name == "fixed" or "Tables: tickets\\nEstimate: " in json.dumps(asked["inputRequests"])
        assert db.database.sql(f"SELECT count(*) FROM {table}") != "0"
        answer = {"requestState": asked["requestState"], "inputResponses": {"confirm": {"action": "accept"}}}
        assert rows_of(client.call(name, arguments, **answer)) == []
        assert db.database.sql(f"SELECT count(*) FROM {table}") == "0"


def test_generated_statements_keep_to_the_guards(db):
    client = db.serve(q={"readOnly": True, "allowedTables": LISTED}, reads={"readOnly": True})
    before, seeded = db.state(), random.Random(6)
    schema = "main" if db.family == "sqlite" else db.database.name
    honest, wild = (Generator(seeded, db.family, schema, honest) for honest in (True, False))
    admitted = []
    for _ in range(200):
        sql = honest.query([], 2)
        if db.family != "sqlite" and sql.count("WITH") > 1:  # there the server may read the table, as the manual says
            sql = sql.replace("salaries", "pay")
        assert SECRET not in json.dumps(client.rows("q", {"sql": sql})), sql
        sql = wild.query([], 2)
        text = text_of(client, "q", sql)
        assert SECRET not in text, sql
        admitted += [] if UNLISTED in text else [sql]
        assert BLOCKED in client.tool_error("reads", {"sql": honest.write()})
    assert db.state() == before

    # The engine itself shows whether an admitted query needs the table, even where no value comes back.
    db.database.sql("DROP VIEW headcount; DROP TABLE salaries; CREATE VIEW headcount AS SELECT 1 AS n")
    assert len(admitted) > 10
    for sql in admitted:
        text = text_of(client, "reads", sql)
        assert "no such table" not in text, sql
        assert "salaries' doesn't exist" not in text, sql
