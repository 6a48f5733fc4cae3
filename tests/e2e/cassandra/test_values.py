"""Every CQL type, as a cell and as an argument."""

import pytest

from support import tool
from support.stores import array_of, params

pytestmark = pytest.mark.slow

UUID, TIMEUUID = "123e4567-e89b-12d3-a456-426614174000", "50554d6e-29bb-11e5-b345-feff819cdc9f"

# For each type: a literal, and an argument that is the same value.
VALUES = {
    "ascii": [("'a''b'", "a'b"), ("''", "")],
    "text": [("'é😀'", "é😀")],
    "blob": [("0x00c3a9", "\0é"), ("0x", "")],
    "boolean": [("true", True), ("false", False)],
    "tinyint": [("-128", -128), ("127", "127")],
    "smallint": [("-32768", -32768)],
    "int": [("2147483647", 2**31 - 1)],
    "bigint": [("-9223372036854775808", -(2**63)), ("9007199254740993", 2**53 + 1)],
    "varint": [(str(n), str(n)) for n in (0, -1, 127, 128, -128, -129, 2**64, -(10**40))],
    "decimal": [("1.50", "1.50"), ("-0.001", -0.001), ("1e3", "1e3"), ("0.00", "0.00"), ("7", 7)],
    "float": [("0.1", 0.1), ("3.4028235e38", 3.4028235e38)],
    "double": [("0.1", 0.1), ("-1e-300", -1e-300), ("2", 2)],
    "uuid": [(UUID, UUID.upper())],
    "timeuuid": [(TIMEUUID, TIMEUUID)],
    "inet": [("'10.0.0.1'", "10.0.0.1"), ("'2001:db8::1'", "2001:db8::1")],
    "date": [("'2024-02-29'", "2024-02-29"), ("'1969-12-31'", "1969-12-31T23:00:00-05:00")],
    "time": [("'03:04:05.123456789'", "03:04:05.123456789"), ("1", 1)],
    "timestamp": [("'2024-01-02T02:04:05.120Z'", "2024-01-02T03:04:05.12+01:00"), ("-1", -1)],
    "duration": [("1y2mo3d4h", {"Months": 14, "Days": 3, "Nanoseconds": 14400 * 10**9}), ("-90m", "-1h30m")],
    "list<int>": [("[2, 1, 2]", [2, 1, 2])],
    "set<text>": [("{'b', 'a'}", ["b", "a"])],
    "map<text, int>": [("{'x': 1}", {"x": 1})],
    "map<int, frozen<list<text>>>": [("{1: ['x'], 2: []}", {"1": ["x"], "2": []})],
    "map<date, double>": [("{'2024-01-02': 1.5}", {"2024-01-02": 1.5})],
    "map<uuid, blob>": [(f"{{{UUID}: 0x41}}", {UUID: "A"})],
    "tuple<int, text>": [("(1, 'x')", '[1, "x"]')],
    "list<frozen<tuple<int, text>>>": [("[(1, 'x')]", '[[1, "x"]]')],
    "frozen<address>": [("{street: 's', since: 1d}", {"street": "s", "since": {"Days": 1}})],
    "vector<float, 2>": [("[0.1, 2]", [0.1, 2.0])],
    "vector<text, 2>": [(f"['', '{'x' * 200}']", ["", "x" * 200])],
    "vector<smallint, 2>": [("[1, -2]", [1, -2])],
}
CASES = [(f"c{n}", *pair) for n, pairs in enumerate(VALUES.values()) for pair in pairs]
COLUMN_OF = {kind: f"c{n}" for n, kind in enumerate(VALUES)}


def declared(value):
    if isinstance(value, list):
        return array_of(declared(value[0]))
    return {bool: "boolean", int: "integer", float: "float", str: "string", dict: "map"}[type(value)]


def select(type="cassandra"):
    columns = params(columns="string")
    statement = "SELECT {{.columns}} FROM sample WHERE k = ?"
    return tool(
        "select", f"{type}-cql", statement=statement, parameters=params(k="integer"), templateParameters=columns
    )


def insert(name, column, value):
    statement = f"INSERT INTO sample (k, {column}) VALUES (-1, ?)"
    return tool(name, "cassandra-cql", statement=statement, parameters=params(v=declared(value)))


@pytest.fixture
def sample(cassandra):
    """Row n of the table has the literal of case n."""
    columns = ", ".join(f"{column} {kind}" for kind, column in COLUMN_OF.items())
    cassandra.cql(
        "CREATE TYPE shop.address (street text, since duration)",
        f"CREATE TABLE shop.sample (k int PRIMARY KEY, {columns})",
        *(f"INSERT INTO shop.sample (k, {column}) VALUES ({n}, {text})" for n, (column, text, _) in enumerate(CASES)),
    )
    return cassandra


@pytest.mark.parametrize(("type", "version"), [("cassandra", 0), ("cassandra", 3), ("scylladb", 4)])
def test_upstream_gives_the_same_for_every_type(toolbox, upstream, sample, type, version):
    source = sample.source(
        type=type, protoVersion=version, **{"disableInitialHostLookup": True} if version == 4 else {}
    )
    ours = toolbox.serve([source, select(type)]).client()
    theirs = upstream.serve([source | {"protoVersion": version if version != 3 else 4}, select(type)]).client()
    for n, (column, literal, _) in enumerate(CASES):
        arguments = {"k": n, "columns": column}
        assert ours.rows("select", arguments) == theirs.rows("select", arguments), literal


@pytest.mark.parametrize("version", [3, 4])
def test_an_argument_is_stored_as_its_literal_is(toolbox, sample, version):
    tools = [insert(f"t{n}", column, value) for n, (column, _, value) in enumerate(CASES)]
    client = toolbox.serve([sample.source(protoVersion=version), *tools]).client()
    for n, (column, literal, value) in enumerate(CASES):
        client.rows(f"t{n}", {"v": value})
        bound, written = (sample.cql(f"SELECT {column} FROM shop.sample WHERE k = {k}") for k in (-1, n))
        assert bound == written, literal


def test_an_argument_that_does_not_fit_is_refused_and_not_quoted(toolbox, sample):
    wrong = [
        ("tinyint", 128),
        ("int", 1.5),
        ("float", 1e39),
        ("text", 77),
        ("uuid", UUID[:-1]),
        ("date", "2023-02-29"),
        ("time", "24:00:00"),
        ("decimal", "1.2.3"),
        ("inet", "10.0.0"),
        ("list<int>", ["Qx7"]),
        ("frozen<address>", {"stret": "Qx7"}),
        ("vector<float, 2>", [1.0]),
    ]
    tools = [insert(f"t{n}", COLUMN_OF[kind], value) for n, (kind, value) in enumerate(wrong)]
    client = toolbox.serve([sample.source(), *tools]).client()
    for n, (kind, value) in enumerate(wrong):
        error = client.tool_error(f"t{n}", {"v": value})
        assert 'parameter "v": the value does not suit' in error and str(value) not in error, kind
    assert not sample.rows("k FROM shop.sample WHERE k = -1")


def test_where_upstream_gives_zeros_or_fails(toolbox, sample):
    client = toolbox.serve([sample.source(), select()]).client()
    double, decimal, date = (COLUMN_OF[kind] for kind in ("double", "decimal", "date"))
    sample.cql(
        "INSERT INTO shop.sample (k) VALUES (-1)",
        f"INSERT INTO shop.sample (k, {double}, {decimal}, {date}) VALUES (-2, NaN, 1e300, 0)",
    )
    [row] = client.records("select", {"k": -1, "columns": "*"})
    assert row.pop("k") == -1 and len(row) == len(VALUES) + 1 and set(row.values()) == {None}
    [row] = client.records("select", {"k": -2, "columns": f"{double}, {decimal}, {date}"})
    assert list(row.values()) == ["NaN", "1e300", "-5877641-06-23T00:00:00Z"]
