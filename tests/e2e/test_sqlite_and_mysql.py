"""What SQLite and MySQL do alike: caches, transactions, caps, the table format and secrets."""

import pytest

from support.statements import STREAMING, Guarded, ticket_product

NUMBER = [{"name": "n", "type": "integer", "default": 1}]


@pytest.fixture(params=["sqlite", "mariadb"])
def db(request, toolbox):
    return Guarded(toolbox, request.getfixturevalue(request.param))


def cut(rows, limit):
    return {"_truncated": {"rows": rows, "limit": limit}}


def test_a_cached_statement_follows_the_schema(db):
    db.database.sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)")
    client = db.serve({"maxConnections": 1}, all={"statement": "SELECT * FROM t WHERE ?", "parameters": NUMBER})
    assert client.rows("all") == [{"a": 1}]
    for change, row in {
        "ALTER TABLE t ADD b VARCHAR(9) DEFAULT 'x'": {"a": 1, "b": "x"},
        "ALTER TABLE t RENAME COLUMN b TO c": {"a": 1, "c": "x"},
        "ALTER TABLE t DROP COLUMN a": {"c": "x"},
        "DROP TABLE t; CREATE TABLE t (c DATE); INSERT INTO t VALUES ('2024-01-02')": {"c": "2024-01-02T00:00:00Z"},
        "DROP TABLE t": None,
        "CREATE TABLE t (d DOUBLE); INSERT INTO t VALUES (0.5)": {"d": 0.5},
    }.items():
        db.database.sql(change)
        assert client.rows("all") == [row] if row else client.tool_error("all"), change


def test_more_statements_than_the_cache_holds(db):
    tools = {f"t{i}": {"statement": f"SELECT n + {i} v FROM notes LIMIT ?", "parameters": NUMBER} for i in range(70)}
    client = db.serve({"maxConnections": 1}, **tools)
    for i in [*range(70), *reversed(range(70))]:
        assert client.rows(f"t{i}") == [{"v": i + 1}]


def test_an_error_after_some_rows_gives_no_rows(db):
    sql = "SELECT id, abs(-9223372036854775805 - id) v FROM tickets WHERE {}"
    client = db.serve({"maxConnections": 1}, q={}, fixed={"statement": sql.format("id <= ?"), "parameters": NUMBER})
    for result in client.call("q", {"sql": sql.format(1)}), client.call("fixed", {"n": 3}):
        (item,) = result["content"]
        assert ("overflow" if db.family == "sqlite" else "Error 1690 (22003)") in item["text"]
    assert client.rows("fixed") == [{"id": 1, "v": 9223372036854775806}]


def test_a_transaction_does_not_span_calls(db):
    several = {"queryParams": {"multiStatements": "true"}} if db.type == "mysql" else {}
    script = "BEGIN; DELETE FROM tickets"
    client = db.serve({"maxConnections": 1, **several}, q={}, fixed={"statement": script})
    assert "left a transaction open" in client.tool_error("q", {"sql": "BEGIN"})
    assert "left a transaction open" in client.tool_error("q", {"sql": script})
    assert "left a transaction open" in client.tool_error("fixed")
    assert "gone" in client.tool_error("q", {"sql": f"{script}; SELECT * FROM gone"})
    client.rows("q", {"sql": "DELETE FROM tickets WHERE id = 1"})
    assert db.database.sql("SELECT count(*) FROM tickets") == "2"


@pytest.mark.parametrize("guards", [{}, {"readOnly": True}, {"maxRowsAffected": 9}])
def test_caps_cut_at_a_row_and_say_so(db, guards):
    client = db.serve(
        {"maxConnections": 1, "maxQueryResultRows": 3, **guards},
        three={},
        two={"maxQueryResultRows": 2},
        small={"maxResultBytes": 20},
        table={"maxQueryResultRows": 1, "resultFormat": "table"},
    )
    ids = {"sql": "SELECT id FROM tickets ORDER BY id"}
    assert client.rows("two", ids) == [{"id": 1}, {"id": 2}, cut(2, "maxQueryResultRows")]
    assert client.rows("small", ids) == [{"id": 1}, {"id": 2}, cut(2, "maxResultBytes")]
    assert client.rows("small", {"sql": f"SELECT '{'x' * 2_000_000}' v"}) == [cut(0, "maxResultBytes")]
    (table,) = client.rows("table", ids)
    assert table.pop("notice").startswith("maxQueryResultRows cut this result.")
    assert table == {"columns": ["id"], "rows": [[1]], "truncated": True}
    endless = f"SELECT {STREAMING} 1 v FROM {ticket_product(30)}"
    assert client.rows("two", {"sql": endless})[-1] == cut(2, "maxQueryResultRows")
    assert client.rows("three", ids) == [{"id": 1}, {"id": 2}, {"id": 3}]


@pytest.mark.parametrize("guards", [{}, {"maxRowsAffected": 729}])
def test_a_cap_does_not_cut_a_write_short(db, guards):
    if db.family == "mysql":
        pytest.skip("MySQL has no RETURNING")
    client = db.serve({"maxQueryResultRows": 1, "resultFormat": "table", **guards}, q={})
    sql = f"INSERT INTO notes SELECT 7 FROM {ticket_product(6)} RETURNING n"
    assert client.rows("q", {"sql": sql}) == [{"columns": ["n"], "rows": [[7]], "truncated": True, "rowsAffected": 729}]
    assert db.database.sql("SELECT count(*) FROM notes WHERE n = 7") == "729"


def test_the_table_format_keeps_names_dates_and_counts(db):
    db.database.sql(
        "CREATE TABLE t (born DATE, seen DATETIME); INSERT INTO t VALUES ('1990-01-31', '2026-01-01 12:00')"
    )
    rename = {"statement": "UPDATE tickets SET status = 'open' WHERE id <= ?", "parameters": NUMBER}
    client = db.serve({"resultFormat": "table"}, q={}, fixed=rename)
    seen = "2026-01-01 12:00" if db.family == "sqlite" else "2026-01-01T12:00:00"
    columns, row = ["id", "id", "born", "seen"], [1, 2, "1990-01-31", seen]
    for where, rows in (1, [row]), (0, []):
        sql = f"SELECT 1 id, 2 id, born, seen FROM t WHERE {where}"
        assert client.rows("q", {"sql": sql}) == [{"columns": columns, "rows": rows, "truncated": False}]
    for n in 2, 2, 0:
        assert client.rows("fixed", {"n": n}) == [{"columns": [], "rows": [], "truncated": False, "rowsAffected": n}]


def test_a_timeout_undoes_the_write(db):
    client, before = db.serve({"maxConnections": 1}, q={}, short_timeout={"queryTimeout": "100ms"}), db.state()
    slow = f"SELECT {STREAMING} sum(t0.id + t29.id) FROM {ticket_product(30)}"
    assert "timed out after 100ms" in client.tool_error(
        "short_timeout", {"sql": f"INSERT INTO notes SELECT 2 UNION ALL {slow}"}
    )
    assert client.rows("q", {"sql": "SELECT n FROM notes"}) == [{"n": 1}]
    assert db.state() == before


def test_a_secure_value_is_not_echoed_by_the_database(db):
    echo = "SELECT json_extract('{}', ?)" if db.family == "sqlite" else "INSERT INTO notes VALUES (?)"
    parameters = [{"name": "key", "type": "string", "secure": True}]
    client = db.serve(echo={"statement": echo, "parameters": parameters})
    text = client.tool_error("echo", secure={"key": "hunter2"})
    assert "[hidden]" in text
    assert "hunter2" not in text + db.server.log


def test_session_parameters_are_a_load_error(db):
    tenant = {"name": "tenant", "type": "string", "description": "Who.", "secure": True, "setting": "app.tenant"}
    done = db.toolbox.run("validate", config=db.config(q={"sessionParameters": [tenant]}))
    assert done.returncode == 1
    assert "sessionParameters" in done.stderr


def test_broken_statements_are_found_before_any_call(db):
    tools = {
        "sound": {"statement": "DELETE FROM tickets WHERE id = ?", "parameters": NUMBER},
        "misspelt": {"statement": "SELECT * FROM tikets"},
        "short": {"statement": "SELECT ?, ?", "parameters": NUMBER},
    }
    before, done = db.state(), db.toolbox.run("validate", "--connect", config=db.config(**tools))
    assert done.returncode == 1
    assert [name for name in tools if f'"{name}"' in done.stderr] == ["misspelt", "short"]
    assert db.state() == before
