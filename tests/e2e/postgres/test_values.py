"""Values on their way out of PostgreSQL and into it. Results are compared as JSON text, so every digit counts."""

import base64
import json
import random
import struct

import pytest

from support import tool
from support.postgres import Console

pytestmark = pytest.mark.pooled(but="pgbouncer-latin1")  # which cannot hold all the text here

TYPES = """
CREATE TYPE mood AS ENUM ('ok', 'sad');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(6, 2);
"""

AS_UPSTREAM = {
    "NULL::int": "null",
    "true": "true",
    "false": "false",
    "(-32768)::int2": "-32768",
    "2147483647": "2147483647",
    "(-9223372036854775808)::int8": "-9223372036854775808",
    "9007199254740993": "9007199254740993",
    "4294967295::oid": "4294967295",
    "'77'::xid": "77",
    "1.10::numeric(5, 2)": "1.10",
    "0.000": "0",
    "-0.001": "-0.001",
    "123456789012345678901234567890.123456789": "123456789012345678901234567890.123456789",
    "'NaN'::numeric": '"NaN"',
    "12.5::price": "12.50",
    "0.1::float4": "0.1",
    "3.4e38::float4": "3.4e+38",
    "2::float8": "2",
    "0.1::float8 + 0.2": "0.30000000000000004",
    "16777215::float4": "16777215",
    "'-0'::float8": "-0",
    "1e15::float8": "1000000000000000",
    "1e20::float8": "100000000000000000000",
    "1e21::float8": "1e+21",
    "1e-6::float8": "0.000001",
    "1e-7::float8": "1e-7",
    "'5e-324'::float8": "5e-324",
    "''": '""',
    "'é😀'": '"é😀"',
    r"E'a\n\t\\\"\x01'": r'"a\n\t\\\"\u0001"',
    "'{\"a\": 1}'::text": r'"{\"a\": 1}"',
    "'ab'::char(4)": '"ab  "',
    "'007'::varchar": '"007"',
    "'x'::name": '"x"',
    r"'\x00ff'::bytea": '"AP8="',
    "''::bytea": '""',
    "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid": '"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"',
    "'{\"a\": [1, null,\n true]}'::json": '{"a":[1,null,true]}',
    "'\"a b\"'::jsonb": '"a b"',
    "'null'::jsonb": "null",
    "date '2024-01-02'": '"2024-01-02T00:00:00Z"',
    "date '0001-01-01'": '"0001-01-01T00:00:00Z"',
    "timestamp '2024-01-02 03:04:05.120'": '"2024-01-02T03:04:05.12Z"',
    "timestamptz '2024-01-01 00:04:05.000001+02'": '"2023-12-31T22:04:05.000001Z"',
    "timetz '03:04:05+02'": '"03:04:05+02"',
    "inet '192.0.2.1'": '"192.0.2.1/32"',
    "inet '2001:db8::1'": '"2001:db8::1/128"',
    "cidr '192.0.2.0/24'": '"192.0.2.0/24"',
    "'sad'::mood": '"sad"',
    "12.34::money": '"$12.34"',
    "point(1, 2)": '"(1,2)"',
    "'pg_class'::regclass": '"pg_class"',
    "'16/B374D848'::pg_lsn": '"16/B374D848"',
    "'a | b'::tsquery": "\"'a' | 'b'\"",
    "'$.a'::jsonpath": r'"$.\"a\""',
    "pg_sleep(0)": '""',
    "(1, 'a')::pair": '"(1,a)"',
    "'{}'::int[]": "[]",
    "'[0:2]={1,NULL,3}'::int[]": "[1,null,3]",
    r"""ARRAY['NULL', NULL, '', 'a,b', '{', '"', '\', ' ']""": r'["NULL",null,"","a,b","{","\"","\\"," "]',
    "ARRAY[true, false]": "[true,false]",
    "ARRAY[1.50, 'NaN']": '[1.50,"NaN"]',
    r"ARRAY['\x00ff'::bytea]": '["AP8="]',
    'ARRAY[\'{"a": "b"}\'::jsonb]': '[{"a":"b"}]',
    "ARRAY[date '2024-01-02']": '["2024-01-02T00:00:00Z"]',
    "ARRAY[timestamptz '2024-01-02 03:04:05Z']": '["2024-01-02T03:04:05Z"]',
    "ARRAY['ok', 'sad']::mood[]": '"{ok,sad}"',
}

OURS = {
    "'Infinity'::numeric": '"Infinity"',
    "'-Infinity'::numeric": '"-Infinity"',
    "'NaN'::float8": '"NaN"',
    "'-Infinity'::float4": '"-Infinity"',
    "'x'::\"char\"": '"x"',
    '\'{"a": 9007199254740993, "b": 1.10}\'::jsonb': '{"a":9007199254740993,"b":1.10}',
    "'1e400'::json": "1e400",
    "(repeat('[', 150) || repeat(']', 150))::json": "[" * 150 + "]" * 150,
    "'plain'::xml": '"plain"',
    "'infinity'::date": '"infinity"',
    "'-infinity'::timestamp": '"-infinity"',
    "'infinity'::timestamptz": '"infinity"',
    "date '0044-03-15 BC'": '"0044-03-15 BC"',
    "timestamp '0044-03-15 12:00 BC'": '"0044-03-15 12:00:00 BC"',
    "timestamptz '0044-03-15 12:00Z BC'": '"0044-03-15 12:00:00+00 BC"',
    "date '10000-01-01'": '"10000-01-01"',
    "time '03:04:05.5'": '"03:04:05.5"',
    "interval '14 months 3 days 04:05:06'": '"1 year 2 mons 3 days 04:05:06"',
    "int4range(1, 5)": '"[1,5)"',
    "int4multirange(int4range(1, 5))": '"{[1,5)}"',
    "macaddr '08:00:2b:01:02:03'": '"08:00:2b:01:02:03"',
    "macaddr8 '08:00:2b:01:02:03:04:05'": '"08:00:2b:01:02:03:04:05"',
    "B'101'": '"101"',
    "B'101'::varbit": '"101"',
    "box '(1,1),(0,0)'": '"(1,1),(0,0)"',
    "'(0,1)'::tid": '"(0,1)"',
    "'a b'::tsvector": "\"'a' 'b'\"",
    "ROW(1, 'a')": '"(1,a)"',
    "ARRAY[[1, 2], [3, 4]]": "[[1,2],[3,4]]",
    "ARRAY['Infinity'::float8, 1e21]": '["Infinity",1e+21]',
    "ARRAY[box '(1,1),(0,0)', box '(2,2),(0,0)']": '["(1,1),(0,0)","(2,2),(0,0)"]',
    "ARRAY[interval '1 day', NULL]": '["1 day",null]',
}


def texts(client, expressions):
    results = {sql: client.call("sql", {"sql": f"SELECT {sql} AS v"}) for sql in expressions}
    return {sql: r["content"][0]["text"].removeprefix('{"v":').removesuffix("}") for sql, r in results.items()}


def test_every_type_has_its_exact_form(toolbox, postgres):
    postgres.sql(TYPES)
    assert texts(Console(toolbox, postgres.source()).client, AS_UPSTREAM | OURS) == AS_UPSTREAM | OURS


def test_upstream_agrees_where_we_say_so(upstream, postgres):
    postgres.sql(TYPES)
    server = upstream.serve([postgres.source(), tool("sql", "postgres-execute-sql")])
    assert texts(server.client(), AS_UPSTREAM) == AS_UPSTREAM


def test_the_array_of_every_built_in_type_is_an_array(toolbox, postgres):
    query = "SELECT typarray::regtype FROM pg_type WHERE typarray <> 0 AND oid < 10000 AND typtype <> 'c'"
    types = set(postgres.sql(query).splitlines()) - {"record[]", "cstring[]"}  # these have no literal
    assert len(types) > 70
    columns = ", ".join(f"'{{NULL}}'::{type} AS \"{type.replace(chr(34), '')}\"" for type in types)
    [row] = Console(toolbox, postgres.source()).rows(f"SELECT {columns}")
    assert row == dict.fromkeys(row, [None])


@pytest.mark.parametrize(
    "setting",
    [
        "DateStyle = 'German'",
        "extra_float_digits = 0",
        "extra_float_digits = -3",
        "bytea_output = escape",
        "timezone = 'Asia/Kolkata'",
    ],
)
def test_the_settings_of_a_database_do_not_change_values(toolbox, postgres, setting):
    postgres.sql(f"{TYPES} ALTER DATABASE {postgres.name} SET {setting}")
    assert texts(Console(toolbox, postgres.source()).client, AS_UPSTREAM) == AS_UPSTREAM


def test_a_moment_is_in_the_zone_of_the_process(toolbox, postgres):
    config = [postgres.source(), tool("sql", "postgres-execute-sql")]
    sql = "SELECT timestamptz '2024-01-02 03:04:05.5Z' AS a, timestamp '2024-01-02 03:04:05' AS b"
    rows = toolbox.invoke("sql", {"sql": sql}, config=config, env={"TZ": "XXX-5:30"})
    assert rows == [{"a": "2024-01-02T08:34:05.5+05:30", "b": "2024-01-02T03:04:05Z"}]


@pytest.mark.parametrize(("encoding", "expected"), [("LATIN1", "é"), ("SQL_ASCII", "\ufffd")])
def test_text_is_utf8_whatever_the_database_holds(toolbox, postgres, encoding, expected):
    name = f"{postgres.name}_other"
    postgres.sql(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
    postgres.server.sql(r"CREATE TABLE t AS SELECT E'\xe9'", name)
    for fields in {}, {"readOnly": True}:
        console = Console(toolbox, postgres.source(database=name), **fields)
        assert [console.value("TABLE t") for _ in range(2)] == [expected] * 2


def test_columns_keep_their_order_and_a_repeated_name_is_numbered(toolbox, postgres):
    console = Console(toolbox, postgres.source())
    assert console.call('SELECT 1 id, 2 id, 3, 4 AS "a""b"')["content"][0]["text"] == (
        r'{"id":1,"id_2":2,"?column?":3,"a\"b":4}'
    )
    assert console.rows("SELECT") == [{}]
    assert console.rows("SELECT 1 WHERE false") == console.rows("-- nothing") == console.rows("") == []
    assert console.rows("DO $$ BEGIN RAISE NOTICE 'dropped'; END $$") == []


def parameter(type, **fields):
    if type.endswith("[]"):
        return {"type": "array", "items": {"name": "item", "description": "An item.", **parameter(type[:-2])}, **fields}
    return {"type": type, **fields}


BINDINGS = [
    ("integer", "$1::int8", 9007199254740993, 9007199254740993),
    ("integer", "$1 || ' days'", 3, "3 days"),
    ("boolean", "$1::text", True, "true"),
    ("boolean", "NOT $1", True, False),
    ("float", "$1::int", 2.0, 2),
    ("float", "$1::float8", 0.1, 0.1),
    ("string", "$1::date + 1", "2024-02-28", "2024-02-29T00:00:00Z"),
    ("string", "$1::text", "'; DROP TABLE t; -- é😀\\", "'; DROP TABLE t; -- é😀\\"),
    ("string", "$1::text IS NULL", "", False),
    ("string", "$1::text IS NULL", None, True),
    ("integer[]", "2 = ANY ($1)", [1, 2], True),
    ("integer[]", "cardinality($1::int[])", [], 0),
    ("integer[]", "$1::jsonb", [1, 2], [1, 2]),
    ("integer[][]", "$1::int[]", [[1, 2], [3, 4]], [[1, 2], [3, 4]]),
    ("string[]", "$1::text[]", ["NULL", "", '"', "\\", "{a,b}"], ["NULL", "", '"', "\\", "{a,b}"]),
    ("string[]", "$1::json", ["a"], ["a"]),
    ("string[]", "'sad' = ANY ($1::mood[])", ["sad"], True),
    ("map", "$1::jsonb -> 'a'", {"a": 9007199254740993}, 9007199254740993),
    ("map", "$1::text", {"a": "b"}, '{"a":"b"}'),
    ("map[]", "$1::jsonb[]", [{"a": '"'}], [{"a": '"'}]),
]


@pytest.mark.parametrize("mode", ["cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"])
def test_arguments_arrive_exactly(toolbox, postgres, mode):
    postgres.sql(TYPES)
    tools = [
        tool(
            f"t{n}",
            "postgres-sql",
            statement=f"SELECT {sql} AS v",
            parameters=[parameter(type, name="v", required=False)],
        )
        for n, (type, sql, *_) in enumerate(BINDINGS)
    ]
    client = Console(toolbox, postgres.source(queryExecMode=mode), *tools).client
    for _ in range(2):
        values = [client.rows(f"t{n}", {"v": given})[0]["v"] for n, (*_, given, _) in enumerate(BINDINGS)]
        assert values == [expected for *_, expected in BINDINGS]


def test_an_argument_that_does_not_fit_is_the_servers_error(toolbox, postgres):
    tools = [
        tool("whole", "postgres-sql", statement="SELECT $1::int", parameters=[parameter("float", name="v")]),
        tool("text", "postgres-sql", statement="SELECT $1::text", parameters=[parameter("string", name="v")]),
        tool("short", "postgres-sql", statement="SELECT $1, $2", parameters=[parameter("string", name="v")]),
    ]
    client = Console(toolbox, postgres.source(), *tools).client
    assert 'invalid input syntax for type integer: "2.75"' in client.tool_error("whole", {"v": 2.75})
    assert "SQLSTATE 22021" in client.tool_error("text", {"v": "a\0b"})
    assert "supplies 1 parameters" in client.tool_error("short", {"v": "a"})


def test_random_values_come_back_as_they_were_sent(toolbox, postgres):
    generator = random.Random(1)
    pieces = ["NULL", "null", '"', "\\", ",", "{", "}", " ", "'", "\n", "é", "😀", ";", "a", "\x01"]
    words = ["".join(generator.choices(pieces, k=generator.randrange(5))) for _ in range(3000)]
    blobs = [generator.randbytes(generator.randrange(9)) for _ in range(1000)]
    reals = [x for (x,) in struct.iter_unpack("d", generator.randbytes(8 * 3000)) if abs(x) < float("inf")]
    parameters = [parameter("string[]", name="w"), parameter("string[]", name="b"), parameter("float[]", name="r")]
    echo = tool(
        "echo", "postgres-sql", statement="SELECT $1::text[] w, $2::bytea[] b, $3::float8[] r", parameters=parameters
    )
    client = Console(toolbox, postgres.source(), echo).client
    result = client.call("echo", {"w": words, "b": [f"\\x{blob.hex()}" for blob in blobs], "r": reals})
    row = json.loads(result["content"][0]["text"], parse_int=float)
    assert row == {"w": words, "b": [base64.b64encode(blob).decode() for blob in blobs], "r": reals}
