"""Under a small cap on the result, no SQL makes the process large, however much PostgreSQL sends."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import rows_of, tool, wait_until
from support.postgres import Console

MEGABYTE = 1 << 20
CUT = {"_truncated": {"rows": 0, "limit": "maxResultBytes"}}


def floods(size):
    """Statements that each make the server send about `size` bytes in one message, with their rows or their error."""
    text = f"repeat('x', {size})"
    return {
        f"SELECT {text}": [CUT],
        f"SELECT array_fill(1, array[{size // 2}])": [CUT],
        f"SELECT repeat(chr(1), {size})": [CUT],
        f"SELECT {text}::bytea, 1": [CUT],
        "SELECT " + ", ".join([f"repeat('x', {size // 1000})"] * 1000): [CUT],
        f"UPDATE t SET a = a RETURNING {text}": [CUT],
        f"SELECT {text}::int": "invalid input syntax",
        f"DO $$ BEGIN RAISE 'no' USING DETAIL = {text}; END $$": "ERROR: no",
        f"DO $$ BEGIN RAISE NOTICE '%', {text}; END $$": [],
        f"COPY (SELECT {text}) TO STDOUT": "use SELECT",
    }


def check(client, sql, expected):
    result = client.call("sql", {"sql": sql})
    if isinstance(expected, str):
        assert result["isError"] and expected in result["content"][0]["text"], sql[:100]
    else:
        assert rows_of(result) == expected, sql[:100]


def memory(server, kind):
    return int(re.search(rf"{kind}:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) * 1024


def serve(toolbox, postgres, *tools, **fields):
    postgres.sql("CREATE TABLE t AS SELECT 1 AS a")
    postgres.sql(f"ALTER DATABASE {postgres.name} SET log_min_messages = fatal")  # or each error is written to its log
    return toolbox.serve([postgres.source(**fields), tool("sql", "postgres-execute-sql"), *tools])


@pytest.mark.pooled
def test_a_long_message_is_dropped_and_the_next_one_read(toolbox, postgres):
    client = serve(toolbox, postgres, maxConnections=1, maxResultBytes=10000).client()
    for sql, expected in floods(2 * MEGABYTE).items():
        check(client, sql, expected)
        check(client, "SELECT 1 AS a", [{"a": 1}])


def test_a_long_message_that_is_wanted_arrives_whole(toolbox, postgres):
    console = Console(toolbox, postgres.source())
    names = [f"{n:063}" for n in range(1600)]
    assert console.rows("SELECT " + ", ".join(f'1 AS "{name}"' for name in names)) == [dict.fromkeys(names, 1)]
    sizes = [32756, 32757, 32758, 32759, 100000, 5]
    rows = console.rows(f"SELECT repeat('x', n) AS v FROM unnest(ARRAY{sizes}) n")
    assert rows == [{"v": "x" * size} for size in sizes]


@pytest.mark.slow
@pytest.mark.builds("release")
@pytest.mark.parametrize(("callers", "size"), [(1, 300 * MEGABYTE), (8, 30 * MEGABYTE), (64, MEGABYTE - 10000)])
def test_the_process_stays_small_and_gives_memory_back(toolbox, postgres, callers, size):
    server = serve(toolbox, postgres, maxConnections=callers, maxResultBytes=10000)
    cases = {sql: expected for sql, expected in floods(size).items() if "array_fill" not in sql or size < 1e8}
    with ThreadPoolExecutor(callers) as threads:
        for sql, expected in cases.items():
            for call in [threads.submit(check, server.client(), sql, expected) for _ in range(callers)]:
                call.result()
    print(memory(server, "VmHWM") // MEGABYTE, memory(server, "VmRSS") // MEGABYTE)
    assert memory(server, "VmHWM") < 256 * MEGABYTE
    wait_until(lambda: memory(server, "VmRSS") < 64 * MEGABYTE, "the memory to be given back")


@pytest.mark.slow
@pytest.mark.builds("release")
def test_judging_a_large_statement_keeps_the_process_small(toolbox, postgres):
    server = serve(toolbox, postgres, writeMode="confirm", maxResultBytes=10000)
    columns = ", ".join(["a"] * 30)
    statements = [
        f"SELECT length('{'x' * 9 * MEGABYTE}')",
        f"SELECT length('{chr(1) * MEGABYTE}')",
        "SELECT " + "+".join(["1"] * 9900),
        "SELECT " + ",".join(["a"] * 9900),
        f"UPDATE t SET ({columns}) = (SELECT {','.join(['a'] * 1900)})",
        f"UPDATE t SET a = 1 WHERE a::text = repeat('x', {30 * MEGABYTE})",  # its plan quotes the text
    ]

    def result_of(sql):
        """Eight of the largest at once can pass the limit on unanswered requests, which asks for another try."""
        client = server.client()
        while (response := client.post(client.call_message("sql", {"sql": sql}))).status == 503:
            assert "too many requests" in response.text
        return response.json["result"]

    with ThreadPoolExecutor(8) as threads:
        for sql in statements:
            assert all("content" in result for result in threads.map(result_of, [sql] * 8))
            print(sql[:30], memory(server, "VmHWM") // MEGABYTE, memory(server, "VmRSS") // MEGABYTE)
    assert memory(server, "VmHWM") < 256 * MEGABYTE


@pytest.mark.slow
@pytest.mark.builds("release")
def test_an_array_that_is_delivered_takes_a_small_multiple_of_its_size(toolbox, postgres):
    server = serve(toolbox, postgres)
    [row] = server.client().rows("sql", {"sql": "SELECT array_fill(1, array[10000000]) AS a"})
    assert row["a"] == [1] * 10_000_000
    print(memory(server, "VmHWM") // MEGABYTE, memory(server, "VmRSS") // MEGABYTE)
    assert memory(server, "VmHWM") < 160 * MEGABYTE
