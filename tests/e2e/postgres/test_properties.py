"""Generated and written statements under the guards, on the real database, as a superuser."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from support import tool
from support.postgres import TENANT, Console
from support.postgres_queries import LISTED, SCHEMA, SECRET, Generator

STATEMENTS = int(os.environ.get("TOOLBOX_GUARD_STATEMENTS", "300"))

SHOP = """
CREATE EXTENSION citext;
CREATE TYPE tier AS ENUM ('free', 'paid');
CREATE TYPE address AS (city text);
CREATE TABLE customers (id int, name text, email citext, tier tier, address address, tags text[], data jsonb,
  system text, version int, nextval int, current_setting text);
CREATE TABLE orders (id int, customer int, status text, total numeric, at timestamptz);
INSERT INTO customers VALUES (1, 'ada l', 'a@b', 'paid', ROW('Rome'), '{a,b}', '{"a": [1]}');
INSERT INTO orders VALUES (1, 1, 'open', 10, '2024-01-02'), (2, 1, 'paid', 20, '2024-02-03');
"""


def test_ordinary_analytics_is_never_refused(toolbox, postgres):
    postgres.sql(SHOP)
    queries = Path(__file__).with_name("postgres_analytics.sql").read_text().splitlines()[1:]
    listed = {"allowedTables": ["customers", "public.orders", "information_schema.*", "pg_catalog.pg_class"]}
    for fields in {}, {"readOnly": True}, listed | {"maxRowsAffected": 0}, {"writeMode": "confirm"}:
        Console(toolbox, postgres.source(), **fields).assert_all_run(queries)
    Console(toolbox, postgres.source(), secure={"tenant": "a"}, sessionParameters=[TENANT]).assert_all_run(queries)


@pytest.mark.timeout(3600)
def test_generated_statements_run_exactly_when_they_are_honest(toolbox, postgres):
    postgres.sql(f"{SCHEMA} ALTER DATABASE {postgres.name} SET jit = off")
    guards = {"listed": {"allowedTables": LISTED}, "both": {"allowedTables": LISTED, "readOnly": True}}
    client = Console(
        toolbox, postgres.source(), *(tool(n, "postgres-execute-sql", **g) for n, g in guards.items())
    ).client
    generator, seen = Generator(1), Counter()

    def run(name, sql):
        result = client.call(name, {"sql": sql})
        return result.get("isError", False), sorted(item["text"] for item in result["content"])

    def state():  # a row that was written has a new xmin, even if its value is the same
        return run("sql", "SELECT xmin, v FROM open.items UNION ALL SELECT xmin, v FROM open.log")

    for _ in range(STATEMENTS):
        statement = generator.statement()
        sql = statement.sql
        before = state() if statement.writes else None
        outcomes = {"both": run("both", sql)}
        if statement.writes:
            assert outcomes.pop("both")[1][0].startswith("write mode is 'blocked'") and state() == before, sql
        outcomes["listed"] = run("listed", sql)
        assert SECRET not in json.dumps([outcomes, statement.writes and state()]), sql

        failed, unguarded = run("sql", sql)
        assert not failed, (sql, unguarded)
        for failed, texts in outcomes.values():
            if statement.honest:
                assert not failed and (statement.writes or texts == unguarded), (sql, texts)
            else:
                assert failed and ("not allowed" in texts[0] or "not in the allowed list" in texts[0]), (sql, texts)
        if statement.writes:
            run("sql", "DELETE FROM open.log")
        seen[statement.honest, statement.writes] += 1
        seen["would have leaked"] += SECRET in str(unguarded)
    print(dict(seen))
    assert len(seen) == 5 and min(seen.values()) > STATEMENTS / 50, seen
