"""What the tests of the three graph databases share."""

from typing import Any

from support.process import tool

SMALL_GRAPH = """CREATE (:Person {name: 'Ann', age: 3})-[:KNOWS {since: 1}]->(:Person {name: 'Bo', age: 2.5, tags: [1]})
    <-[:OWNS]-(:Dog)"""

# Each has the same answer here and from upstream, on all three.
PLAIN_QUERIES = [
    "MATCH (n:Nothing) RETURN n",
    "MATCH p = (a {name: 'Ann'})-[r]->()<-[:OWNS]-() RETURN a, r, p",
    "MATCH p = (:Dog) RETURN p",
    "RETURN null AS n, true AS t, false AS f, '' AS empty, 'é😀\\n\\\\' AS text",
    "RETURN [1, [2.5, []]] AS l, {b: {}, a: 1} AS m",
    "UNWIND [0, -16, -17, 127, 128, -129, 32768, -2147483649, 9007199254740993, 9223372036854775807] AS n RETURN n",
    "UNWIND [1.0, -0.5, 1e21, 1e-7, 123456.789] AS x RETURN x",
    "UNWIND [15, 16, 256, 70000] AS n RETURN range(1, n) AS l",
    "UNWIND [10, 20, 260, 70000] AS n RETURN reduce(s = '', i IN range(1, n / 10) | s + '0123456789') AS s",
    "RETURN point({latitude: 1.5, longitude: 2.25}) AS p",
]

# The same on the two that speak Bolt.
BOLT_QUERIES = [
    "RETURN point({x: 1, y: 2, z: 3.5}) AS p, 0.1 + 0.2 AS sum",
    "UNWIND ['2024-02-29', '1969-12-31', '0001-01-01', '-0044-03-15', '+12024-01-02'] AS d RETURN date(d) AS d",
    "UNWIND ['00:00', '03:04:05.12', '23:59:59.999999999'] AS t RETURN localtime(t) AS l, time(t + '-01:30') AS t",
    "UNWIND ['2024-01-02T03:04:05.12', '1969-12-31T23:59:59.5'] AS t RETURN localdatetime(t) AS t, time('03:04Z') AS z",
    "UNWIND ['P1Y2M3DT4H5M6.5S', 'PT0S', 'PT-0.5S', 'P-14M', 'PT-61.25S', 'P40DT100H'] AS d RETURN duration(d) AS d",
]

# Upstream writes these as Go prints them.
MOMENTS = [
    "2024-01-02T03:04:05.12+01:00",
    "1969-12-31T23:59:59.5Z",
    "2024-10-27T02:30:00+02:00[Europe/Paris]",
    "2024-10-27T02:30:00+01:00[Europe/Paris]",  # the same on the clock, an hour later
    "2124-07-01T12:00:00-04:00[America/New_York]",
]


def free_tool(graph: Any, name: str = "cypher", **fields: Any) -> dict[str, Any]:
    return tool(name, f"{graph.type}-execute-cypher", **fields)


def fixed_tool(graph: Any, name: str, statement: str, **fields: Any) -> dict[str, Any]:
    type = "falkordb-cypher" if graph.type == "falkordb" else "neo4j-cypher"
    return tool(name, type, statement=statement, **fields)


def without_descriptions(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: without_descriptions(each) for key, each in value.items() if key != "description"}
