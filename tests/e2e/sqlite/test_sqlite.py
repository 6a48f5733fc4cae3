"""The sqlite source: values, binding, connections and locks."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support import tool

EXECUTE = tool("q", "sqlite-execute-sql")
ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"

# The declared type, the literal, and the JSON text of the cell.
AS_UPSTREAM = [
    ("INTEGER", "-9223372036854775808", "-9223372036854775808"),
    ("INTEGER", "9007199254740993", "9007199254740993"),
    ("BOOLEAN", "TRUE", "1"),
    ("REAL", "2", "2"),
    ("REAL", "0.1", "0.1"),
    ("REAL", "1e20", "100000000000000000000"),
    ("REAL", "1e21", "1e+21"),
    ("REAL", "1e-7", "1e-7"),
    ("TEXT", "NULL", "null"),
    ("TEXT", "''", '""'),
    ("TEXT", "'007'", '"007"'),
    ("TEXT", "'{broken'", '"{broken"'),
    ("TEXT", "'é😀' || char(0, 10)", '"é😀\\u0000\\n"'),
    ("TEXT", "' [1, {\"a\": null}] '", '[1,{"a":null}]'),
    ("BLOB", "x'00ff'", '"AP8="'),
    ("DATE", "'2024-02-29'", '"2024-02-29T00:00:00Z"'),
    ("DATE", "'2023-02-29'", '"2023-02-29"'),
    ("DATE", "20240102", "20240102"),
    ("DATETIME", "'2024-01-02 03:04'", '"2024-01-02T03:04:00Z"'),
    ("DATETIME", "'2024-01-02 03:04:05.120+02:00'", '"2024-01-02T03:04:05.12+02:00"'),
    ("DATETIME", "'2024-01-02 03:04:05 -0700 MST'", '"2024-01-02T03:04:05-07:00"'),
    ("timestamp", "'2024-01-02T03:04:05.000Z'", '"2024-01-02T03:04:05Z"'),
    ("TIMESTAMP", "'soon'", '"soon"'),
    ("TIME", "'03:04:05'", '"03:04:05"'),
    ("TEXT", "'2024-01-02'", '"2024-01-02"'),
]
OURS = [
    ("REAL", "-1e999", '"-Infinity"'),
    ("TEXT", "'1.50'", '"1.50"'),
    ("TEXT", "'\"hi\"'", '"\\"hi\\""'),
    ("TEXT", "'[9007199254740993, 1.10]'", "[9007199254740993,1.10]"),
    ("TEXT", "CAST(x'61ff62' AS TEXT)", '"a\ufffdb"'),
    ("BLOB", "x''", '""'),
]


@pytest.mark.parametrize(("program", "cases"), [("toolbox", AS_UPSTREAM + OURS), ("upstream", AS_UPSTREAM)])
def test_values_are_exact(request, sqlite, program, cases):
    for index, (type, literal, _) in enumerate(cases):
        sqlite.sql(f"CREATE TABLE t{index} (v {type}); INSERT INTO t{index} VALUES ({literal})")
    client = request.getfixturevalue(program).serve([sqlite.source(), EXECUTE]).client()
    texts = [client.call("q", {"sql": f"SELECT v FROM t{i}"})["content"][0]["text"] for i in range(len(cases))]
    assert texts == [f'{{"v":{text}}}' for *_, text in cases]


def test_arguments_bind_by_position_and_keep_their_type(toolbox, sqlite):
    parameters = [
        {"name": "i", "type": "integer"},
        {"name": "f", "type": "float"},
        {"name": "b", "type": "boolean"},
        {"name": "s", "type": "string"},
        {"name": "a", "type": "array", "items": {"name": "n", "type": "integer", "description": "A number."}},
        {"name": "absent", "type": "string", "required": False},
    ]
    statements = {
        "all": "SELECT $4 s, $1 i, typeof($2) f, $3 b, (SELECT sum(value) FROM json_each($5)) a, $6 absent",
        "each_starts_again": "SELECT ?, ?2; SELECT ? AS i",
        "missing": "SELECT ?7",
        "named": "SELECT :i",
    }
    tools = [tool(name, "sqlite-sql", statement=sql, parameters=parameters) for name, sql in statements.items()]
    client = toolbox.serve([sqlite.source(), *tools]).client()
    given = {"i": 2**53 + 1, "f": 2, "b": True, "s": "it's\0é", "a": [1, 2]}
    assert client.rows("all", given) == [given | {"f": "real", "b": 1, "a": 3, "absent": None}]
    assert client.rows("each_starts_again", given) == [{"i": 2**53 + 1}]
    assert "missing argument with index 7" in client.tool_error("missing", given)
    assert 'missing named argument "i"' in client.tool_error("named", given)


def test_scripts_comments_and_errors(toolbox, sqlite):
    client = toolbox.serve([sqlite.source(), EXECUTE]).client()
    script = 'BEGIN; CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1); COMMIT; SELECT a, "b" b FROM t; -- end'
    assert client.rows("q", {"sql": script}) == [{"a": 1, "b": "b"}]
    assert client.rows("q", {"sql": "/* nothing */"}) == []
    assert client.rows("q", {"sql": "SELECT 1 a; /* SQLite needs no end to this"}) == [{"a": 1}]
    several = client.call("q", {"sql": "SELECT 1; DELETE FROM t WHERE 0; SELECT 2 WHERE 0; SELECT 3 c"})
    assert (several["content"][0]["text"], several["_meta"]["toolbox/omittedResultSets"]) == ('{"c":3}', 2)
    for sql, text in {
        "x": 'SQL logic error: near "x": syntax error (1)',
        "INSERT INTO t VALUES (1)": "constraint failed: UNIQUE constraint failed: t.a (2067)",
        "SELECT 1 UNION ALL SELECT abs(-9223372036854775807 - a) FROM t": "SQL logic error: integer overflow (1)",
    }.items():
        content = client.call("q", {"sql": sql})["content"]
        assert [item["text"] for item in content] == [f"error processing request: unable to execute query: {text}"]


@pytest.mark.parametrize("database", [":memory:", "file::memory:", "file:any?mode=memory"])
def test_a_database_in_memory_is_the_same_for_every_call(toolbox, sqlite, database):
    tools = [EXECUTE, tool("short_timeout", "sqlite-execute-sql", queryTimeout="50ms")]
    client = toolbox.serve([sqlite.source(database=database), *tools]).client()
    client.rows("q", {"sql": "CREATE TABLE t (a)"})
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: client.rows("q", {"sql": f"INSERT INTO t VALUES ({n})"}), range(32)))
    assert "timed out" in client.tool_error("short_timeout", {"sql": f"BEGIN; DELETE FROM t; {ENDLESS}"})
    assert client.rows("q", {"sql": "SELECT count(*) n FROM t"}) == [{"n": 32}]
    assert [path.name for path in toolbox.dir.iterdir()] == ["tools.yaml"]


def test_uri_options_hold(toolbox, sqlite):
    sqlite.sql("CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id REFERENCES a)")
    options = {"ro": "mode=ro", "keys": "_pragma=foreign_keys(1)", "plain": ""}
    config = [sqlite.source(name, database=f"file:{sqlite.path}?{text}") for name, text in options.items()]
    client = toolbox.serve(config + [tool(name, "sqlite-execute-sql", name) for name in options]).client()
    orphan = {"sql": "INSERT INTO b VALUES (1)"}
    assert "readonly database" in client.tool_error("ro", orphan)
    assert "FOREIGN KEY constraint failed" in client.tool_error("keys", orphan)
    assert client.rows("plain", orphan) == []


@pytest.mark.builds("asan", "tsan")
def test_writers_share_a_file(toolbox, sqlite):
    sqlite.sql("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (0)")
    source = sqlite.source(database=f"{sqlite.path}?_pragma=busy_timeout(60000)&_pragma=synchronous(0)")
    client = toolbox.serve([source, tool("add", "sqlite-sql", statement="UPDATE t SET n = n + 1 RETURNING n")]).client()
    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(lambda _: client.rows("add")[0]["n"], range(100))) == list(range(1, 101))


@pytest.mark.builds("asan", "tsan")
def test_a_timeout_ends_the_wait_for_a_lock(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a)")
    source = sqlite.source(database=f"{sqlite.path}?_pragma=busy_timeout(3600000)")
    client = toolbox.serve(
        [source, EXECUTE, tool("short_timeout", "sqlite-execute-sql", queryTimeout="100ms")]
    ).client()
    with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "timed out" in client.tool_error("short_timeout", {"sql": "INSERT INTO t VALUES (1)"})
    assert client.rows("q", {"sql": "SELECT * FROM t"}) == []


def test_a_write_whose_result_is_too_large_is_undone(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)")
    client = toolbox.serve([sqlite.source(), EXECUTE], "--max-result-bytes=2000").client()
    assert "--max-result-bytes" in client.tool_error("q", {"sql": "DELETE FROM t RETURNING zeroblob(1000)"})
    assert sqlite.sql("SELECT count(*) FROM t") == "2"


def test_unqualified_names_resolve_past_main(toolbox, sqlite):
    sqlite.sql("CREATE TABLE tickets (a); CREATE TABLE notes (a); INSERT INTO notes VALUES (1)")
    listed = tool("listed", "sqlite-execute-sql", allowedTables=["main.*"])
    client = toolbox.serve([sqlite.source(maxConnections=1), EXECUTE, listed]).client()
    for script, table in [
        ("ATTACH ':memory:' AS hr; CREATE TABLE hr.salaries (a); CREATE TABLE hr.notes (a)", "salaries"),
        ("DETACH hr; CREATE TEMP TABLE tickets (a)", "tickets"),
    ]:
        client.rows("q", {"sql": script})
        refusal = client.tool_error("listed", {"sql": f"SELECT * FROM {table}"})
        assert f"{table}', which is not in the allowed list" in refusal
        assert client.rows("listed", {"sql": "SELECT * FROM notes"}) == [{"a": 1}]


def test_a_listed_full_text_table_can_be_searched(toolbox, sqlite):
    sqlite.sql("CREATE VIRTUAL TABLE docs USING fts5(body); INSERT INTO docs VALUES ('red lamp'), ('blue desk')")
    client = toolbox.serve([sqlite.source(readOnly=True, allowedTables=["docs"]), EXECUTE]).client()
    for source in ["docs('lamp')", "docs WHERE docs MATCH 'lamp' ORDER BY bm25(docs)"]:
        sql = f"SELECT highlight(docs, 0, '*', '*') AS body FROM {source}"
        assert client.rows("q", {"sql": sql}) == [{"body": "red *lamp*"}]
    assert "not in the allowed list" in client.tool_error("q", {"sql": "SELECT * FROM docs_content"})


def test_a_database_without_a_journal_is_not_written_under_a_row_limit(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a); INSERT INTO t VALUES (1), (2)")
    source = sqlite.source(database=f"{sqlite.path}?_pragma=journal_mode(off)", maxRowsAffected=1)
    client = toolbox.serve([source, EXECUTE]).client()
    assert "cannot roll back" in client.tool_error("q", {"sql": "DELETE FROM t"})
    assert sqlite.sql("SELECT count(*) FROM t") == "2"


def test_a_file_that_cannot_be_opened_is_named(toolbox, sqlite, tmp_path):
    config = [sqlite.source(database=str(tmp_path / "no/such.db")), EXECUTE]
    done = toolbox.run("invoke", "q", json.dumps({"sql": "SELECT 1"}), config=config)
    assert done.returncode == 1
    assert 'source "db": unable to open database file' in done.stderr
