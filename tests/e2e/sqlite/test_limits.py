"""Whatever a call runs on SQLite, its memory and its time are bounded, and its answer says what became of the data."""

import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from support import tool
from support.wire import memory_of

EXECUTE = tool("q", "sqlite-execute-sql")
SHORT_TIMEOUT_TOOL = tool("short_timeout", "sqlite-execute-sql", queryTimeout="100ms")
UNKNOWN = "the outcome is unknown"


def numbers(count):
    return f"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < {count})"


def zeros(count):
    return f"hex(zeroblob({count // 2}))"


GREEDY = [
    "SELECT zeroblob(300000000), zeroblob(300000001)",
    f"SELECT {', '.join(f'hex(zeroblob({5000000 + n}))' for n in range(100))}",
    "SELECT length(printf('%.*c', 2000000000, 'x'))",
    "SELECT length(printf('%900000000d', 1))",
    f"SELECT length(replace({zeros(30000)}, '0', {zeros(30000)}))",
    f"{numbers(9999)} SELECT length(group_concat({zeros(100000)} || n)) FROM r",
    "WITH RECURSIVE r(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r) SELECT max(length(s)) FROM r",
    f"SELECT count(*) FROM json_each('[' || replace({zeros(20000000)}, '0', '1,') || '1]'), "
    f"(SELECT {zeros(40000000)} x) WHERE length(x || value || x)",
    f"PRAGMA temp_store = memory; {numbers(9999)} SELECT zeroblob(99999) FROM r ORDER BY -n",
    f"PRAGMA temp_store = memory; CREATE TEMP TABLE big AS {numbers(9999)} SELECT zeroblob(99999) FROM r",
    f"PRAGMA cache_size = -2000000; PRAGMA threads = 4; {numbers(9999)} SELECT zeroblob(99999) FROM r ORDER BY -n",
]


@pytest.mark.builds("release")
def test_no_statement_takes_much_memory(toolbox, sqlite):
    server = toolbox.serve([sqlite.source(maxResultBytes=10000), EXECUTE])
    client = server.client()
    with ThreadPoolExecutor(8) as threads:
        errors = list(threads.map(lambda sql: client.tool_error("q", {"sql": sql}), GREEDY))
    for sql, error in zip(GREEDY, errors, strict=True):
        assert "out of memory" in error, sql
    cut = [{"_truncated": {"rows": 0, "limit": "maxResultBytes"}}]
    assert client.rows("q", {"sql": "SELECT CAST(zeroblob(40000000) AS TEXT)"}) == cut
    assert len(client.tool_error("q", {"sql": f"SELECT json_extract('{{}}', 'x' || {zeros(10000000)})"})) < 20000
    wide = f'SELECT {", ".join("*" * 20)} FROM (SELECT 1 AS "{"x" * 100000}")'
    assert "names of the columns" in client.tool_error("q", {"sql": wide})
    assert client.rows("q", {"sql": f"SELECT length({zeros(30000000)}) n"}) == [{"n": 30000000}]
    assert memory_of(server, "VmHWM") < 256 << 20


def test_honest_work_fits(toolbox, sqlite):
    small = tool("small", "sqlite-execute-sql", maxResultBytes=10000)
    client = toolbox.serve([sqlite.source(), EXECUTE, small]).client()
    sorted_on_disk = f"{numbers(1500)} SELECT n, length(x) l FROM (SELECT n, zeroblob(99999) x FROM r ORDER BY -n)"
    assert client.rows("small", {"sql": sorted_on_disk})[0] == {"n": 1500, "l": 99999}
    large = {"sql": "SELECT length(randomblob(120000000)) n"}
    assert client.rows("q", large) == [{"n": 120000000}]
    assert "out of memory" in client.tool_error("small", large)


def test_hard_heap_limit_holds_for_its_source(toolbox, sqlite):
    locations = {"limited": f"{sqlite.path}?_pragma=hard_heap_limit(10000000)", "free": ":memory:"}
    sources = [sqlite.source(name, database=database) for name, database in locations.items()]
    client = toolbox.serve(sources + [tool(name, "sqlite-execute-sql", name) for name in locations]).client()
    large = {"sql": f"SELECT length({zeros(20000000)}) n"}
    client.rows("limited", {"sql": "PRAGMA hard_heap_limit = 1000000000"})
    assert "hard_heap_limit" in client.tool_error("limited", large)
    assert client.rows("free", large) == [{"n": 20000000}]
    client.rows("free", {"sql": "CREATE TABLE t (a); INSERT INTO t VALUES (1); PRAGMA hard_heap_limit = 1000000"})
    fill = f"DELETE FROM t; {numbers(99999)} INSERT INTO t SELECT randomblob(999) FROM r"
    assert "hard_heap_limit" in client.tool_error("free", {"sql": fill})
    assert client.rows("free", {"sql": "SELECT * FROM t, pragma_integrity_check"}) == [
        {"a": 1, "integrity_check": "ok"}
    ]


def test_a_timeout_ends_any_single_step(toolbox, sqlite):
    """Each of these would take minutes at least."""
    sqlite.sql("CREATE TABLE t (a)")
    text, part, pattern = zeros(16000000), f"{zeros(8000000)} || '1'", f"{zeros(40000)} || '1'"
    lengths = " + ".join(["length(x)"] * 250)
    expressions = [
        f"{text} LIKE '%' || {pattern}",
        f"{text} LIKE '%' || {pattern} ESCAPE '!'",
        f"{text} GLOB '*[0]' || {pattern}",
        f"instr({text}, {part})",
        f"replace({text}, {part}, '')",
        *(f"{trim}({text}, replace({zeros(900000)}, '0', '1') || '0')" for trim in ("trim", "ltrim", "rtrim")),
        f"(SELECT max({', '.join([lengths] * 120)}) FROM (SELECT {text} x LIMIT 1 OFFSET 0))",
    ]
    source = sqlite.source(database=f"{sqlite.path}?_pragma=busy_timeout(2000000000)", maxConnections=1)
    long_timeout = tool("long_timeout", "sqlite-execute-sql", queryTimeout="1m")
    client = toolbox.serve([source, EXECUTE, SHORT_TIMEOUT_TOOL, long_timeout]).client()
    for expression in expressions:
        for verb in "SELECT", "INSERT INTO t SELECT":
            assert client.tool_error("short_timeout", {"sql": f"{verb} {expression}"}).endswith("timed out after 100ms")
    with closing(sqlite3.connect(sqlite.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "timed out" in client.tool_error("short_timeout", {"sql": "INSERT INTO t VALUES (1)"})
    assert client.rows("q", {"sql": "PRAGMA busy_timeout"}) == [{"timeout": 2000000000}]
    assert client.rows("q", {"sql": f"SELECT count(*) n, length({zeros(9000)}) l FROM t"}) == [{"n": 0, "l": 9000}]
    document = json.dumps(dict.fromkeys(map(str, range(20000)), 1))
    assert "queryTimeout" in client.tool_error("long_timeout", {"sql": f"SELECT json_patch('{{}}', '{document}')"})


def test_a_long_pattern_matches_and_prefixes_still_use_an_index(toolbox, sqlite):
    sqlite.sql(f"CREATE TABLE t (a TEXT UNIQUE, n); INSERT INTO t VALUES ('x', 0), ({zeros(900000)} || 'Z', 0)")
    client = toolbox.serve([sqlite.source(maxConnections=1), EXECUTE]).client()
    long = f"{zeros(9000)} || '%z'"
    client.rows("q", {"sql": f"UPDATE t SET n = n + 1 + (a LIKE iif(a = 'x', 'y', {long}))"})
    assert sqlite.sql("SELECT n FROM t ORDER BY rowid") == "1\n2"
    assert client.rows("q", {"sql": f"SELECT n FROM t WHERE n = 1 OR a LIKE {long}"}) == [{"n": 1}, {"n": 2}]
    assert client.rows("q", {"sql": f"PRAGMA case_sensitive_like = 1; SELECT n FROM t WHERE a LIKE {long}"}) == []
    [plan] = client.rows("q", {"sql": "EXPLAIN QUERY PLAN SELECT n FROM t WHERE a GLOB 'x*'"})
    assert plan["detail"].startswith("SEARCH")


def test_a_long_pattern_matches_under_table_rules_too(toolbox, sqlite):
    sqlite.sql(f"CREATE TABLE t (a, n); INSERT INTO t VALUES ('x', 1), ({zeros(900000)}, 2), ({zeros(900000)}, 3)")
    client = toolbox.serve([sqlite.source(rowFilters={"t": "n < 3"}), EXECUTE]).client()
    assert client.rows("q", {"sql": f"SELECT n FROM t WHERE a LIKE '{'0' * 200}%'"}) == [{"n": 2}]
    assert "too complex" in client.tool_error("q", {"sql": f"SELECT n FROM t WHERE a LIKE {zeros(60000)}"})


def test_replaced_functions_agree_with_sqlite(toolbox, sqlite):
    chance = random.Random(1)

    def value(pieces):
        text = b"".join(chance.choices([*map(str.encode, pieces), b"\xc3", b"\xa9", b"\0"], k=chance.randrange(6)))
        forms = [f"CAST(x'{text.hex()}' AS TEXT)", f"x'{text.hex()}'", "NULL", "11", "1.5"]
        return chance.choices(forms, [20, 2, 1, 1, 1])[0]

    rows = [(value("aaaAb1é-]%"), value("aaAé%%%_**?[[]]^-b"), value("a%_é")) for _ in range(4000)]
    sqlite.sql(f"CREATE TABLE t (a, b, c); INSERT INTO t VALUES {', '.join(f'({a}, {b}, {c})' for a, b, c in rows)}")
    calls = ["a LIKE b", "a GLOB b", "a GLOB '*[' || b || ']*'", "a LIKE b ESCAPE '%'", "a LIKE b ESCAPE 'é'"]
    calls += ["instr(a, c)", "replace(a, c, b)", "trim(a, c)", "ltrim(a, c)", "rtrim(a, c)", "printf(b, a, c)"]
    calls += ["format('%*d%%%.*c', 3, 1, 2, a)", "json_array(json_patch('{\"a\":1}', json_object('b', hex(b))))"]
    client = toolbox.serve([sqlite.source(database=":memory:"), EXECUTE]).client()
    client.rows("q", {"sql": f"ATTACH '{sqlite.path}' AS other; SELECT 'a' LIKE {zeros(9000)}"})
    for call in calls:
        sql = f"SELECT group_concat(typeof({call}) || hex({call}), ' ') AS v FROM t"
        [row] = client.rows("q", {"sql": sql})
        differing = [r for r, a, b in zip(rows, row["v"].split(), sqlite.sql(sql).split(), strict=True) if a != b]
        assert differing[:3] == [], call
    assert "malformed JSON" in client.tool_error("q", {"sql": "SELECT json_patch('{', '{}')"})


def test_the_table_format_shows_text_as_stored(toolbox, sqlite):
    stored = ["2021-01-01 00:00:00", "2021-01-01T00:00:00.500+00:00", "2021-01-01Z", '{"a": 1}']
    sqlite.sql(f"CREATE TABLE t (a DATETIME, b TIMESTAMP, c DATE, d TEXT); INSERT INTO t VALUES {tuple(stored)}")
    client = toolbox.serve([sqlite.source(resultFormat="table"), EXECUTE]).client()
    assert client.rows("q", {"sql": "SELECT *, json(d) FROM t"})[0]["rows"] == [[*stored, {"a": 1}]]


def test_a_failed_call_changed_nothing_or_says_so(toolbox, sqlite):
    sqlite.sql("CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (0)")
    client = toolbox.serve(
        [sqlite.source(maxConnections=1), EXECUTE, SHORT_TIMEOUT_TOOL], "--max-result-bytes=2000"
    ).client()
    for sql in [
        "INSERT INTO t VALUES (1); INSERT INTO t VALUES (0)",
        "INSERT OR FAIL INTO t VALUES (1), (0)",
        "DROP TABLE t; nonsense",
        "DELETE FROM t; SELECT zeroblob(9000)",
        f"DELETE FROM t; {numbers(10**12)} SELECT count(*) FROM r",
    ]:
        assert UNKNOWN not in client.tool_error("short_timeout", {"sql": sql})
        assert sqlite.sql("SELECT a FROM t") == "0", sql
    for n, rest in enumerate(["COMMIT; nonsense", "COMMIT; BEGIN; DELETE FROM t"], 1):
        assert UNKNOWN in client.tool_error("q", {"sql": f"BEGIN; UPDATE t SET a = {n}; {rest}"})
        assert sqlite.sql("SELECT a FROM t") == str(n)
    [item] = client.rows("q", {"sql": "BEGIN; UPDATE t SET a = 3; COMMIT; SELECT zeroblob(9000)"})
    assert item["_truncated"]["limit"] == "undelivered"
    client.rows("q", {"sql": "UPDATE t SET a = a + 1; VACUUM; UPDATE t SET a = a + 1; BEGIN; COMMIT"})
    assert sqlite.sql("SELECT a FROM t") == "5"
    assert UNKNOWN in client.tool_error("q", {"sql": "PRAGMA journal_mode = off; INSERT INTO t VALUES (6), (5)"})
