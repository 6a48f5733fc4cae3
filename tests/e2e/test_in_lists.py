"""An array argument after IN is a list of values, or an error. It is never compared as one text."""

import re

import pytest

from support import tool

ALL = [1, 2, 3, 4]
WORDS = {"name": "words", "type": "array", "description": "d", "required": False}
WORDS["items"] = {"name": "word", "type": "string", "description": "d"}
IDS = WORDS | {"name": "ids", "items": {"name": "id", "type": "integer", "description": "d"}}
MORE = IDS | {"name": "more"}
LEAST = {"name": "least", "type": "integer", "description": "d"}
MAP = {"name": "words", "type": "map", "description": "d"}
NESTED = WORDS | {"items": IDS}


class Engine:
    def __init__(self, name, database):
        self.name, self.database = name, database
        database.sql("CREATE TABLE t (id INTEGER, c VARCHAR(9), doc TEXT)")
        database.sql("INSERT INTO t (id, c) VALUES (1, 'a'), (2, 'b,c'), (3, 'it''s'), (4, NULL)")

    def tool(self, name, statement, *parameters, **fields):
        if self.name == "postgres":
            numbers = iter(range(1, 9))
            statement = re.sub(r"\?(?!')", lambda _: f"${next(numbers)}", statement)
        return tool(name, f"{self.name}-sql", statement=statement, parameters=list(parameters), **fields)

    def serve(self, toolbox, *tools):
        return toolbox.serve([self.database.source(), *tools]).client()

    def ids(self):
        return [int(id) for id in self.database.sql("SELECT id FROM t ORDER BY id").split()]


@pytest.fixture(params=["sqlite", "mysql", "postgres"])
def engine(request):
    return Engine(request.param, request.getfixturevalue(request.param.replace("mysql", "mariadb")))


def test_not_in_deletes_only_the_other_rows(toolbox, engine):
    client = engine.serve(toolbox, engine.tool("keep", "DELETE FROM t WHERE c NOT IN (?)", WORDS))
    client.rows("keep")
    assert engine.ids() == ALL
    client.rows("keep", {"words": ["a", "it's"]})
    assert engine.ids() == [1, 3, 4]
    client.rows("keep", {"words": []})
    assert engine.ids() == []


def test_an_array_is_the_list(toolbox, engine):
    cases = [
        ("c IN (?)", [WORDS], {"words": ["b,c", "it's", "?"]}, [2, 3]),
        ("c in(?)", [WORDS], {"words": []}, []),
        ("c IN (?)", [WORDS], {"words": None}, []),
        ("c NOT IN (?)", [WORDS], {"words": []}, ALL),
        ("c NOT /* ( */ IN -- )\n (( ? -- ,\n))", [WORDS], {"words": ["a"]}, [2, 3]),
        ("id NOT IN (?)", [IDS], {"ids": list(range(3, 30000))}, [1, 2]),
        ("NOT id IN (?) AND id >= ? AND 'IN (?' <> ''", [IDS, LEAST], {"ids": [3, 4], "least": 2}, [2]),
        ("id >= ? AND (id IN (?) OR c IN (?))", [LEAST, IDS, WORDS], {"least": 2, "ids": [1, 4], "words": []}, [4]),
        ("id IN (SELECT id FROM t WHERE id NOT IN (?))", [IDS], {"ids": [1, 2]}, [3, 4]),
        ("id IN (?, 4) AND id NOT IN (?)", [LEAST, IDS], {"least": 1, "ids": [4, 9]}, [1]),
    ]
    mixed = [
        ("id IN (?, ?)", [IDS, MORE], {"ids": [1, 2], "more": [4]}, [1, 2, 4]),
        ("id IN (?, ?)", [IDS, MORE], {"ids": [], "more": [4]}, [4]),
        ("id NOT IN (?, (?))", [IDS, MORE], {"ids": [], "more": []}, ALL),
        ("id NOT IN (1, ?, 4)", [IDS], {"ids": []}, [2, 3]),
        ("id NOT IN (1, ?)", [IDS], {"ids": [2, 3]}, [4]),
    ]
    cases += {
        "sqlite": [
            *mixed,
            ("?1 IS NULL OR id IN (?1)", [IDS], {}, ALL),
            ("?1 IS NULL OR id IN (?1)", [IDS], {"ids": [2, 3]}, [2, 3]),
            ("id IN ($2) AND id >= $1 AND id + 1 IN ($2)", [LEAST, IDS], {"least": 2, "ids": [1, 2, 3]}, [2]),
            (
                "id IN (?); SELECT id FROM t WHERE id NOT IN (?) AND id > ?",
                [IDS, LEAST],
                {"ids": [2, 3], "least": 1},
                [4],
            ),
            ("id IN (SELECT value FROM json_each(?))", [IDS], {"ids": [2, 3]}, [2, 3]),
            ("id IN (json_extract(?, '$[1]'), ? ->> 0)", [IDS, MORE], {"ids": [2, 3], "more": [1]}, [1, 3]),
        ],
        "mysql": [*mixed, ("JSON_CONTAINS(?, JSON_ARRAY(id))", [IDS], {"ids": [2, 3]}, [2, 3])],
        "postgres": [
            ("$1::int[] IS NULL OR id IN ($1)", [IDS], {}, ALL),
            ("id IN ($1) AND id + 1 IN ($1)", [IDS], {"ids": [1, 2, 3]}, [1, 2]),
            ("id = ANY ($1)", [IDS], {"ids": [2, 3]}, [2, 3]),
            ("ARRAY[id] IN ($1::int[])", [IDS], {"ids": [2]}, [2]),
        ],
    }[engine.name]
    tools = [
        engine.tool(f"t{n}", f"SELECT id FROM t WHERE {condition} ORDER BY id", *parameters)
        for n, (condition, parameters, _, _) in enumerate(cases)
    ]
    column = {"name": "column", "type": "string", "description": "d", "allowedValues": ["id"]}
    templated = "SELECT id FROM t WHERE {{.column}} NOT IN (?) ORDER BY id"
    tools += [
        engine.tool("templated", templated, IDS, templateParameters=[column], readOnly=True, allowedTables=["t"]),
        engine.tool("secure", "SELECT id FROM t WHERE id IN (?)", IDS | {"secure": True, "required": True}),
        engine.tool("store", "UPDATE t SET doc = ? WHERE id IN (?)", WORDS, IDS),
    ]
    client = engine.serve(toolbox, *tools)
    for n, (condition, _, arguments, expected) in enumerate(cases):
        assert [row["id"] for row in client.rows(f"t{n}", arguments)] == expected, condition
    assert client.rows("templated", {"column": "id", "ids": [1, 2, 4]}) == [{"id": 3}]
    assert client.rows("templated", {"column": "id", "ids": []}) == [{"id": id} for id in ALL]
    assert client.rows("secure", secure={"ids": [3, 9]}) == [{"id": 3}]
    client.rows("store", {"words": ["x", "y"], "ids": [2]})
    stored = '{"x","y"}' if engine.name == "postgres" else '["x","y"]'
    assert engine.database.sql("SELECT id, doc FROM t WHERE doc IS NOT NULL") == f"2\t{stored}"
    if engine.name != "postgres":
        assert "has too many items" in client.tool_error("t5", {"ids": [0] * 70000})


def test_what_cannot_be_a_list_is_an_error_that_validate_finds(toolbox, engine):
    cases = [
        ("CAST(? AS CHAR(9))", WORDS, ["a"], "write exactly IN ("),
        ("lower(?)", WORDS, ["a"], "write exactly IN ("),
        ("'x' || ?", WORDS, ["a"], "write exactly IN ("),
        ("SELECT ?", WORDS, ["a"], "write exactly IN ("),
        ("VALUES (?)", WORDS, ["a"], "write exactly IN ("),
        ("?", MAP, {"a": 1}, "is a map"),
        ("?", NESTED, [[1]], "are arrays or maps"),
    ]
    cases += {
        "sqlite": [(":words", WORDS, ["a"], "write ?, ?N or $N")],
        "mysql": [("?, ?", WORDS, ["a"], "one ? for each")],
        "postgres": [("$1::text", WORDS, ["a"], "= ANY ($1)"), ("'a', $1", WORDS, ["a"], "= ANY ($1)")],
    }[engine.name]
    tools = [
        engine.tool(f"t{n}", f"DELETE FROM t WHERE c NOT IN ({members})", parameter)
        for n, (members, parameter, _, _) in enumerate(cases)
    ]
    client = engine.serve(toolbox, *tools)
    done = toolbox.run("validate", config=[engine.database.source(), *tools])
    assert f"{len(cases)} errors" in done.stderr
    for n, (members, _, argument, advice) in enumerate(cases):
        message = client.tool_error(f"t{n}", {"words": argument})
        assert advice in message, members
        assert message.removeprefix("error processing request: ") in done.stderr
    assert engine.ids() == ALL


def test_validate_names_unnest_for_bigquery(toolbox):
    source = {"kind": "source", "name": "db", "type": "bigquery", "project": "p"}
    tools = [
        tool(name, "bigquery-sql", statement=f"SELECT 1 FROM d.t WHERE c IN {members}", parameters=[WORDS])
        for name, members in {"wrong": "(@words)", "right": "UNNEST(@words)"}.items()
    ]
    done = toolbox.run("validate", config=[source, *tools])
    assert "write exactly IN UNNEST(@name)" in done.stderr
    assert "1 error," in done.stderr


def test_clickhouse_takes_an_array_as_the_list(toolbox, clickhouse):
    statement = "SELECT toInt32(number) AS id FROM numbers(4) WHERE id NOT IN (?) ORDER BY id"
    config = [clickhouse.source(), tool("others", "clickhouse-sql", statement=statement, parameters=[IDS])]
    client = toolbox.serve(config).client()
    for ids, expected in ([0, 2], [1, 3]), ([1], [0, 2, 3]):
        assert [row["id"] for row in client.rows("others", {"ids": ids})] == expected


def test_sqlite_does_not_bind_one_value_to_two_placeholders(toolbox, sqlite):
    mixed = tool("mixed", "sqlite-sql", statement="SELECT $2, ?1", parameters=[IDS, LEAST])
    client = toolbox.serve([sqlite.source(), mixed]).client()
    assert "write one kind" in client.tool_error("mixed", {"least": 1})
