"""Logins, sessions, long queries and rows in JSON, on a scripted stand-in."""

import json

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support import tool, wait_until
from support.databases import PASSWORD
from support.snowflake import LOGIN, QUERY, answer_of, failure
from support.standin import Reply
from support.warehouse_contract import assert_memory_stays_flat

EXECUTE = tool("sql", "snowflake-execute-sql")
TEXT = [{"name": "A", "type": "text"}]


def in_chunks(scripted, *chunks):
    listed = [scripted.add_chunk(json.dumps(rows)[1:-1].encode(), len(rows)) for rows in chunks]
    return answer_of(TEXT, [["first"]], chunks=listed, qrmk="the key", total=1 + sum(map(len, chunks)))


def test_a_key_pair_signs_in(toolbox, scripted, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    scripted.public_key = key.public_key()
    encryption = serialization.BestAvailableEncryption(b"open up")
    (tmp_path / "key.p8").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    )
    by_key = {"account": "acme-sales.eu-west-1", "password": None, "privateKey": {"file": str(tmp_path / "key.p8")}}
    for fields, problem in (
        (by_key | {"privateKeyPassphrase": "open up"}, None),
        (by_key, "does not open it"),
        (by_key | {"password": PASSWORD}, "not both"),
        ({"password": f"{PASSWORD}2"}, "Incorrect username or password"),
        ({"account": "https://acme.snowflakecomputing.com"}, "not a URL"),
    ):
        done = toolbox.run("validate", "--connect", config=[scripted.source(**fields)])
        assert problem in done.stderr if problem else done.returncode == 0, done.stderr
        assert PASSWORD not in done.stderr


def test_rows_in_json_keep_their_values(toolbox, scripted):
    cells = [
        ("fixed", "1.50", "1.50"),
        ("real", "0.25", 0.25),
        ("real", "-inf", "-Infinity"),
        ("boolean", "1", True),
        ("binary", "00FF", "AP8="),
        ("date", "-1", "1969-12-31T00:00:00Z"),
        ("time", "11045.120000000", "03:04:05.12"),
        ("timestamp_ntz", "-0.250000000", "1969-12-31T23:59:59.75Z"),
        ("timestamp_ltz", "1704164645.000", "2024-01-02T03:04:05Z"),
        ("timestamp_tz", "1704164645.5 1230", "2024-01-01T23:34:05.5-03:30"),
        ("variant", '{\n  "a": 1\n}', '{\n  "a": 1\n}'),
        ("date", None, None),
    ]
    columns = [{"name": f"C{n}", "type": type, "scale": 9} for n, (type, *_) in enumerate(cells)]
    scripted.script["SELECT 1"] = answer_of(columns, [[sent for _, sent, _ in cells]])
    [row] = toolbox.invoke("sql", {"sql": "SELECT 1"}, config=[scripted.source(), EXECUTE])
    assert list(row.values()) == [ours for *_, ours in cells]


def test_chunks_come_in_order_and_whole_or_not_at_all(toolbox, scripted):
    scripted.script["SELECT 1"] = whole = in_chunks(scripted, [['a "],['], [None]], [["c"]])
    scripted.script["SELECT 2"] = {"success": True, "data": whole["data"] | {"total": 5}}
    scripted.script["SELECT 3"] = {"success": True, "data": whole["data"] | {"qrmk": "another key"}}
    capped = EXECUTE | {"name": "capped", "maxQueryResultRows": 1}
    client = toolbox.serve([scripted.source(), EXECUTE, capped]).client()
    assert client.rows("capped", {"sql": "SELECT 1"})[0] == {"A": "first"}
    assert sum("/chunks/" in request.path for request in scripted.requests) == 1
    assert client.rows("sql", {"sql": "SELECT 1"}) == [{"A": value} for value in ("first", 'a "],[', None, "c")]
    assert "4 of its 5 rows" in client.tool_error("sql", {"sql": "SELECT 2"})
    refusal = client.tool_error("sql", {"sql": "SELECT 3"})
    assert "HTTP 403" in refusal and "secret" not in refusal


def test_a_long_query_outlasts_its_session(toolbox, scripted):
    client = toolbox.serve([scripted.source(), EXECUTE]).client()
    scripted.sessions.clear()
    pending = client.send(client.call_message("sql", {"sql": "CALL SYSTEM$WAIT(100)"}))
    [query] = wait_until(lambda: list(scripted.waiting.values()), "the query to start")
    [path] = wait_until(lambda: [path for path in scripted.routes if path.endswith("/result")], "its address")
    answers = [answer_of(TEXT, [["waited"]]), failure("390112", "Your session has expired.")]
    scripted.routes[path] = lambda _: answers.pop()
    assert json.loads(client.finish(pending).json["result"]["content"][0]["text"]) == {"A": "waited"}
    assert len(scripted.asked(LOGIN)) == 3 and not query.done()


def test_a_write_is_sent_once_and_its_outcome_told(toolbox, scripted):
    busy = [answer_of(TEXT, []), Reply(status=503)]
    scripted.script = {
        "SELECT 1": lambda _: busy.pop(),
        "DELETE FROM busy": Reply(status=503),
        "DELETE FROM wrong": failure("100038", "Numeric value 'x' is not recognized", "22018"),
        "CALL halfway()": failure("100132", "Execution error in stored procedure", "P0000"),
    }
    client = toolbox.serve([scripted.source(), EXECUTE]).client()
    assert client.rows("sql", {"sql": "SELECT 1"}) == []
    unknown = [sql for sql in list(scripted.script)[1:] if "unknown" in client.tool_error("sql", {"sql": sql})]
    assert unknown == ["DELETE FROM busy", "CALL halfway()"] and len(scripted.asked(QUERY)) == 5


def test_no_call_leaves_its_session_to_the_next(toolbox, scripted):
    guarded = EXECUTE | {"name": "guarded", "readOnly": True}
    server = toolbox.serve([scripted.source(maxConnections=1), EXECUTE, guarded])
    client = server.client()
    for sql in "SELECT 1", "USE ROLE other", "SELECT 1":
        client.rows("sql", {"sql": sql})
    client.rows("guarded", {"sql": "SELECT 1"})
    first, second, third, fourth = (request.headers["Authorization"] for request in scripted.asked(QUERY))
    assert first == second and len({second, third, fourth}) == 3
    assert scripted.asked(LOGIN)[-1].json["data"]["SESSION_PARAMETERS"]["SEARCH_PATH"] == "$current"
    assert "transaction" in client.tool_error("sql", {"sql": "BEGIN"})
    server.stop()
    assert not scripted.sessions


@pytest.mark.slow
@pytest.mark.builds("release")
def test_memory_stays_flat(toolbox, scripted):
    scripted.script["SELECT 1"] = in_chunks(scripted, [["x" * 1000]] * 39999)
    scripted.script["not a statement"] = failure("001003", "SQL compilation error")
    assert_memory_stays_flat(toolbox.serve([scripted.source(), EXECUTE]), "SELECT 1", 40000)
