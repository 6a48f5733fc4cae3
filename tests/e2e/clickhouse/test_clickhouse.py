"""The clickhouse source and its four tools. What only newer servers send is in the unit test of answers."""

from support import tool, wait_until
from support.databases import PASSWORD
from support.standin import StandIn
from support.stores import array_of, params

EXECUTE = tool("run", "clickhouse-execute-sql")


def in_todays_native_format(clickhouse):
    """A route that lets upstream use the old server, for results of one column and one short block."""
    hello = ["SELECT 'name'", "SELECT version()", "SELECT toUInt32(54460)", "SELECT timezone()"]

    def column(block):
        type_at = 3 + block[2]
        data_at = type_at + 1 + block[type_at]
        return block[2:data_at] + b"\0" + block[data_at:]  # no custom serialisation

    def route(request):
        statements = hello if b"displayName()" in request.body else [request.body.decode()]
        blocks = [clickhouse.server.post(sql, database=clickhouse.name, default_format="Native") for sql in statements]
        block_info = b"\x01\0\x02\xff\xff\xff\xff\0"
        return blocks[0] and block_info + bytes([len(blocks), blocks[0][1]]) + b"".join(map(column, blocks))

    return route


def test_upstream_gives_the_same(toolbox, upstream, clickhouse):
    clickhouse.sql("CREATE TABLE t (a Int8) ENGINE = Memory")
    values = {"string": "it's \\", "integer": -3, "float": 2.5, "boolean": True}
    tools = [tool(type, "clickhouse-sql", statement="SELECT ? AS a", parameters=params(a=type)) for type in values]
    tools += [EXECUTE, tool("tables", "clickhouse-list-tables"), tool("databases", "clickhouse-list-databases")]
    cells = [
        "18446744073709551615",
        "[1, -2]",
        "toFloat32(0.1)",
        "toDecimal64('1.50', 2)",
        "toDate(1)",
        "toDateTime(1)",
    ]
    calls = [(type, {"a": value}) for type, value in values.items()]
    calls += [("run", {"sql": f"SELECT {cell} AS a"}) for cell in [*cells, "(1, 'a')", "toNullable(3)"]]
    calls += [
        ("run", {"sql": "INSERT INTO t VALUES (1)"}),
        ("tables", {"database": clickhouse.name}),
        ("databases", {}),
    ]
    with StandIn() as adapter:
        adapter.fallback = in_todays_native_format(clickhouse)
        ours = toolbox.serve([clickhouse.source(), *tools]).client()
        theirs = upstream.serve([clickhouse.source(port=adapter.server_port), *tools]).client()
        assert ours.tools() == theirs.tools()
        for call in calls:
            assert ours.rows(*call) == theirs.rows(*call), call


def test_values_keep_their_types(toolbox, clickhouse):
    cells = {
        "toUInt64(18446744073709551615)": 18446744073709551615,
        "toInt8(-1)": -1,
        "toFloat32(0.1)": 0.1,
        "0 / 0": "NaN",
        "-1 / 0": "-Infinity",
        "toDecimal64('1.50', 2)": "1.5",
        "'007'": "007",
        "toDate('2024-01-02')": "2024-01-02T00:00:00Z",
        "toDateTime('2024-01-02 03:04:05')": "2024-01-02T03:04:05Z",
        "[toInt64(1), NULL]": [1, None],
        "(toInt64(1), '2')": [1, "2"],
        "toNullable(toUInt64(3))": 3,
    }
    sql = "SELECT " + ", ".join(f"{expression} AS c{n}" for n, expression in enumerate(cells))
    (row,) = toolbox.invoke("run", {"sql": sql}, config=[clickhouse.source(), EXECUTE])
    assert list(row.values()) == list(cells.values())


def test_parameters_are_bound_as_literals(toolbox, clickhouse):
    clickhouse.sql("CREATE TABLE t (s String, i Int64, f Float64, b UInt8, a Array(String)) ENGINE = Memory")
    types = params(s="string", i="integer", f="float", b="boolean", a=array_of("string"))
    tools = [
        tool("put", "clickhouse-sql", statement="INSERT INTO t VALUES (?, ?, ?, ?, ?)", parameters=types),
        tool(
            "get",
            "clickhouse-sql",
            statement="SELECT *, '?' AS mark, 1-$2 AS less FROM t WHERE s = $1",
            parameters=types[:2],
        ),
        tool(
            "name",
            "clickhouse-sql",
            statement="SELECT 1 AS {{.n}}",
            templateParameters=params(n={"escape": "backticks"}),
        ),
    ]
    client = toolbox.serve([clickhouse.source(), *tools]).client()
    row = {"s": "a\\'), ('\0", "i": -9007199254740993, "f": 0.25, "b": True, "a": ["'", "]"]}
    assert client.rows("put", row) == []
    assert client.rows("get", {"s": row["s"], "i": -1}) == [row | {"mark": "?", "less": 2}]
    assert client.rows("name", {"n": "a\\`, 2 AS `b"}) == [{"a\\`, 2 AS `b": 1}]


def test_a_format_clause_and_a_late_exception(toolbox, clickhouse):
    client = toolbox.serve([clickhouse.source(), EXECUTE]).client()
    assert client.rows("run", {"sql": "SELECT 1 AS format FORMAT CSV;"}) == [{"format": 1}]
    assert client.rows("run", {"sql": "SELECT 1 AS a GROUP BY a WITH TOTALS"}) == [{"a": 1}]
    assert "Syntax error" in client.tool_error("run", {"sql": "SELECT )"})
    late = "SELECT throwIf(number = 3000), range(200) FROM system.numbers SETTINGS max_block_size = 100"
    assert "throwIf" in client.tool_error("run", {"sql": late})


def test_a_cap_ends_an_endless_query(toolbox, clickhouse):
    config = [clickhouse.source(maxQueryResultRows=2, resultFormat="table"), EXECUTE]
    (table,) = toolbox.serve(config).client().rows("run", {"sql": "SELECT number AS endless FROM system.numbers"})
    assert table.pop("notice").startswith("maxQueryResultRows cut this result.")
    assert table == {"columns": ["endless"], "rows": [[0], [1]], "truncated": True}
    count = "SELECT count() FROM system.processes WHERE query LIKE 'SELECT number AS endless%'"
    wait_until(lambda: clickhouse.sql(count) == "0", "the query to end")


def test_the_prebuilt_set_lists_databases_and_tables(toolbox, clickhouse):
    client = toolbox.serve(None, "--prebuilt", "clickhouse", env=clickhouse.env).client()
    assert client.rows("list_tables", {"database": clickhouse.name}) == [[]]
    assert client.rows("execute_sql", {"sql": "CREATE TABLE t (a Int8) ENGINE = Memory"}) == []
    assert {"name": clickhouse.name} in client.rows("list_databases")
    assert client.rows("list_tables", {"database": clickhouse.name}) == [[{"name": "t", "database": clickhouse.name}]]
    assert "Code: 81" in client.tool_error("list_tables", {"database": "system` --"})  # there is no such database


def test_a_read_is_sent_again_when_a_kept_connection_closes_but_a_write_is_not(toolbox, clickhouse):
    seen = []

    def hang_up_the_first_time(request):
        seen.append(request.body)
        if request.body.endswith(b"(1)") and seen.count(request.body) == 1:
            raise ConnectionError
        return b""

    with StandIn() as server:
        server.fallback = hang_up_the_first_time
        client = toolbox.serve([clickhouse.source(port=server.server_port, maxConnections=1), EXECUTE]).client()
        assert client.rows("run", {"sql": "SELECT (1)"}) == []
        assert client.tool_error("run", {"sql": "INSERT INTO t VALUES (1)"})
        assert (seen.count(b"SELECT (1)"), seen.count(b"INSERT INTO t VALUES (1)")) == (2, 1)


def test_a_server_without_syntax_trees_takes_read_only_and_no_guard_by_names(toolbox, clickhouse):
    clickhouse.sql("CREATE TABLE orders ENGINE = Memory AS SELECT 1 AS a")
    client = toolbox.serve([clickhouse.source(readOnly=True), EXECUTE]).client()
    assert client.rows("run", {"sql": "SELECT a FROM orders"}) == [{"a": 1}]
    assert "blocked" in client.tool_error("run", {"sql": "DROP TABLE orders"})
    for guard in {"allowedTables": ["orders"]}, {"allowedFunctions": ["file"]}, {"rowFilters": {"orders": "a = 1"}}:
        on_source = [clickhouse.source(readOnly=True, **guard), EXECUTE]
        on_tool = [clickhouse.source(), EXECUTE | {"readOnly": True} | guard]
        for config in on_source, on_tool:
            done = toolbox.run("validate", "--connect", config=config)
            assert done.returncode and "EXPLAIN AST" in done.stderr, done.stderr


def test_a_wrong_password_stops_the_start_and_is_not_shown(toolbox, clickhouse):
    done = toolbox.run("validate", "--connect", config=[clickhouse.source(password=f"{PASSWORD}2"), EXECUTE])
    assert "Wrong password" in done.stderr and PASSWORD not in done.stderr
