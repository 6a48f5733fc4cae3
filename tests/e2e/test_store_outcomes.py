"""Where there are no transactions too, a write that was made is a success, and an error says if one may have been."""

import json

from support import free_port, tool
from support.bigquery import failure, page
from support.ledger import outcome
from support.relay import Relay
from support.standin import Reply
from support.stores import params

SMALL = "--max-result-bytes=2000"


def test_clickhouse(toolbox, clickhouse):
    clickhouse.sql("CREATE TABLE t (a UInt64) ENGINE = MergeTree ORDER BY a")
    short_timeout = tool("short_timeout", "clickhouse-execute-sql", queryTimeout="200ms")
    client = toolbox.serve([clickhouse.source(), tool("q", "clickhouse-execute-sql"), short_timeout]).client()
    failing = "SELECT throwIf(number = 3000000) FROM numbers(4000000)"
    for sql in ["INSERT INTO gone VALUES (1)", "INSERT nonsense", failing.replace("3000000", "0")]:
        assert outcome(client, "q", {"sql": sql}) == "failed", sql
    assert clickhouse.sql("SELECT count() FROM t") == "0"
    assert outcome(client, "q", {"sql": f"INSERT INTO t {failing}"}) == "unknown"
    assert clickhouse.sql("SELECT count() FROM t") != "0"
    assert outcome(client, "short_timeout", {"sql": "INSERT INTO t SELECT sleep(3)"}) == "unknown"


def test_redis(toolbox, redis):
    redis.cli("MSET", "a", "x" * 1500, "b", "x" * 1500)
    cases = {
        "GET a; GET b; INCR n": ("failed", ""),
        "MULTI; INCR n": ("failed", ""),
        "INCR n; GET a; GET b; INCR n": ("undelivered", "2"),
        "MULTI; INCR n; EXEC; GET a; GET b": ("undelivered", "1"),
        "INCR n; GET a; GET b; INCR a": ("unknown", "1"),
        "INCR n; MULTI; INCR n": ("unknown", "1"),
        "INCR n; BLPOP nothing 0": ("unknown", "1"),
    }
    tools = [
        tool(f"t{n}", "redis", commands=[line.split() for line in script.split(";")], queryTimeout="1s")
        for n, script in enumerate(cases)
    ]
    client = toolbox.serve([redis.source(), *tools], SMALL).client()
    for n, (script, expected) in enumerate(cases.items()):
        redis.cli("DEL", "n")
        assert (outcome(client, f"t{n}"), redis.cli("GET", "n").strip()) == expected, script


def test_mongodb(toolbox, mongo):
    place = {"database": "shop", "collection": "items"}
    tools = [
        tool("insert", "mongodb-insert-many", **place),
        tool("add", "mongodb-update-many", filterPayload="{}", updatePayload='{"$inc": {"n": 1}}', **place),
    ]
    tools[1] |= {"filterParams": [], "updateParams": []}
    items = mongo.client.shop.items
    with Relay(mongo.port) as relay:
        source = json.loads(json.dumps(mongo.source()).replace(f":{mongo.port}", f":{relay.port}"))
        client = toolbox.serve(
            [source, *tools, tools[0] | {"name": "short_timeout", "queryTimeout": "1s"}], SMALL
        ).client()

        def insert(*documents, name="insert"):
            return outcome(client, name, {"data": json.dumps(documents)}), items.count_documents({})

        assert insert({"_id": 1, "n": 0}, {"_id": 2, "n": "text"}) == ("done", 2)
        assert insert({"_id": 1}, {"_id": 3}) == ("failed", 2)
        assert insert({"_id": 3}, {"_id": 1}) == ("unknown", 3)
        assert (outcome(client, "add"), items.find_one(1)["n"]) == ("unknown", 1)
        assert insert(*[{}] * 100) == ("undelivered", 103)
        lost_shard = {"failCommands": ["insert"], "errorCode": 6}  # as mongos answers, whatever the shard has done
        mongo.client.admin.command("configureFailPoint", "failCommand", mode={"times": 1}, data=lost_shard)
        assert insert({}) == ("unknown", 103)
        with relay.answering(b""):
            assert insert({}, name="short_timeout") == ("unknown", 104)


def test_http(toolbox, web):
    web.routes |= {f"/{status}": Reply(status=status) for status in (404, 500, 503, 504)}
    web.routes |= {"/large": "x" * 3000, "/moved": Reply(status=303, headers={"Location": "/404"})}
    call = {"path": "/{{.to}}", "pathParams": params(to="string"), "method": "POST"}
    tools = [
        tool("post", "http", **call),
        tool("short_timeout", "http", queryTimeout="200ms", **call),
        tool("search", "http", annotations={"readOnlyHint": True}, **call),
        tool("get", "http", **call | {"method": "GET"}),
        tool("nowhere", "http", "closed", **call),
    ]
    closed = web.source() | {"name": "closed", "baseUrl": f"http://127.0.0.1:{free_port()}"}
    client = toolbox.serve([web.source(), closed, *tools], SMALL).client()
    expected = {"404": "failed", "503": "failed", "500": "unknown", "504": "unknown", "moved": "unknown"}
    for to, answer in (expected | {"large": "undelivered"}).items():
        found = [outcome(client, name, {"to": to}) for name in ("post", "search", "get", "nowhere")]
        assert found == [answer, "failed", "failed", "failed"], to
    assert outcome(client, "short_timeout", {"to": "wait"}) == "unknown"


def test_bigquery(toolbox, google):
    client = google.serve(toolbox).client()
    write = {"sql": "DELETE FROM sales.orders WHERE true"}
    for type, step, replies, expected in [
        ("DELETE", "results", [failure(400, "invalidQuery")], "failed"),
        ("SCRIPT", "submit", [failure(400, "invalid")], "failed"),
        ("SCRIPT", "results", [failure(400, "invalidQuery")], "unknown"),
        ("DELETE", "results", [b"<html>"], "unknown"),
        ("SCRIPT", "results", [page(1, pageToken="more"), b"<html>"], "undelivered"),
        ("SELECT", "results", [page(1, pageToken="more"), b"<html>"], "failed"),
    ]:
        google.statistics, google.next[step] = {"statementType": type}, replies
        assert outcome(client, "sql", {"sql": "SELECT 1"} if type == "SELECT" else write) == expected, (type, step)
