"""Spanner's streams, sessions and transactions, with scripted replies."""

import json

import pytest

from support import tool, wait_until
from support.hosted import LOST, failure
from support.spanner import DATABASE, Rows, Spanner, metadata, source
from support.standin import Reply, StandIn

pytestmark = pytest.mark.slow

READ, WRITE = {"sql": "SELECT a FROM t"}, {"sql": "UPDATE t SET a = 1 WHERE true"}
ABORTED = failure(409, "Transaction was aborted.")


def engine(request):
    if "information_schema" in request["sql"]:
        return Rows(["name"])
    return Rows(changed=3) if request["sql"].startswith("UPDATE") else Rows(["a"], [["1"], ["2"], ["3"]])


@pytest.fixture
def spanner(hosted):
    hosted.answer = Spanner(engine)
    return hosted.answer


@pytest.fixture
def serve(toolbox, hosted, spanner):
    def start(*tools, client=None, **fields):
        config = [source(maxConnections=1, **fields), tool("sql", "spanner-execute-sql"), *tools]
        started = toolbox.serve(config, env=hosted.env).client(**client or {})
        started.rows("sql", READ)
        hosted.log.clear()
        return started

    return start


def methods(hosted):
    return [asked.key for asked in hosted.log]


def test_a_read_takes_one_request_and_a_write_two(serve, hosted, spanner):
    client = serve()
    assert client.rows("sql", READ) == [{"a": "1"}, {"a": "2"}, {"a": "3"}]
    assert not client.call("sql", WRITE).get("isError")
    assert methods(hosted) == ["ExecuteStreamingSql", "ExecuteStreamingSql", "Commit"] and len(spanner.committed) == 1
    assert hosted.log[0].headers["authorization"] == "Bearer google-token"


def test_values_that_span_messages_are_whole(serve, spanner):
    client = serve()
    spanner.faults["ExecuteStreamingSql"] = [
        [
            {"metadata": metadata(["text", "list", "n"]), "values": ["é he"], "chunkedValue": True},
            {"values": ["l"], "chunkedValue": True},
            {"values": ["lo", ["a", ["b", "c"]]], "chunkedValue": True},
            {"values": [[["d"], "e"], "9223372036854775807", None, [1.5]], "chunkedValue": True},
            {"values": [[2.5, None]]},
            {"values": ["NaN"]},
        ]
    ]
    assert client.rows("sql", READ) == [
        {"text": "é hello", "list": ["a", ["b", "cd"], "e"], "n": "9223372036854775807"},
        {"text": None, "list": [1.5, 2.5, None], "n": "NaN"},
    ]


@pytest.mark.parametrize("ending", [b"]", b"", b', {"values": ["2"]'])
def test_a_reply_that_ends_too_early_gives_no_rows(serve, spanner, ending):
    client = serve()
    head = json.dumps([{"metadata": metadata(["a", "b"]), "values": ["1", "2", "3"]}]).encode()[:-1]
    spanner.faults["ExecuteStreamingSql"] = [Reply(head + ending)]
    assert "ends too early" in client.tool_error("sql", READ)


def test_an_error_within_the_stream_is_the_result(serve, spanner):
    client = serve()
    messages = [{"metadata": metadata(["a"]), "values": ["1"]}, failure(400, "division by zero", "OUT_OF_RANGE").body]
    spanner.faults["ExecuteStreamingSql"] = [Reply(json.dumps(messages).encode())]
    assert "division by zero" in client.tool_error("sql", READ)


def test_a_stream_that_breaks_off_starts_again_and_repeats_no_row(serve, spanner):
    client = serve()
    messages = [{"metadata": metadata(["a"]), "values": ["1"]}, failure(503, "Restarting.").body]
    spanner.faults["ExecuteStreamingSql"] = [Reply(json.dumps(messages).encode())]
    assert client.rows("sql", READ) == [{"a": "1"}, {"a": "2"}, {"a": "3"}]


@pytest.mark.parametrize("arguments", [READ, WRITE])
def test_an_expired_session_is_replaced(serve, hosted, spanner, arguments):
    client = serve()
    spanner.sessions.clear()
    assert not client.call("sql", arguments).get("isError")
    assert methods(hosted)[:3] == ["ExecuteStreamingSql", "CreateSession", "ExecuteStreamingSql"]


@pytest.mark.parametrize("method", ["ExecuteStreamingSql", "Commit"])
def test_a_missing_row_is_no_expired_session(serve, hosted, spanner, method):
    client = serve()
    spanner.faults[method] = [failure(404, "Parent row for row [1,2] in table t is missing. Row cannot be written.")]
    assert "Parent row" in client.tool_error("sql", WRITE) and not spanner.committed
    client.rows("sql", READ)
    assert "CreateSession" not in methods(hosted)


def test_an_error_may_follow_other_messages_under_its_own_status(serve, spanner):
    client = serve()
    spanner.faults["ExecuteStreamingSql"] = [Reply([{"metadata": metadata(["a"])}, ABORTED.body], 409)]
    assert len(client.rows("sql", READ)) == 3


def test_the_emulator_s_gateway_has_forms_of_its_own(toolbox):
    """It wraps each message, puts one on each line, and gives gRPC's numbers in place of a status."""

    def lines(*messages):
        return "".join(json.dumps({"result": message}) + "\n" for message in messages).encode()

    read = lines({"metadata": metadata(["a"]), "values": ["x"], "chunkedValue": True}, {"values": ["y", "z"]})
    write = lines({"metadata": metadata([], transaction={"id": "dHg="}), "stats": {"rowCountExact": "1"}})
    expired, aborted = {"code": 5, "message": "Session not found: s"}, {"code": 10, "message": "Aborted."}
    replies = [Reply({"error": expired}, 404), read, read[:-5], write, write]
    commits = [Reply(aborted, 409), {"commitTimestamp": "2026-01-01T00:00:00Z"}]
    with StandIn() as emulator:
        sessions = f"/v1/{DATABASE}/sessions"
        emulator.routes[sessions] = {"name": f"{DATABASE}/sessions/s"}
        emulator.routes[f"{sessions}/s:commit"] = lambda _: commits.pop(0)
        emulator.routes[f"{sessions}/s:executeStreamingSql"] = lambda request: (
            replies.pop(0) if " t" in request.json["sql"] else read
        )
        config = [source(), tool("sql", "spanner-execute-sql")]
        client = toolbox.serve(config, env={"SPANNER_EMULATOR_HOST": emulator.host}).client()
        assert client.rows("sql", READ) == [{"a": "xy"}, {"a": "z"}]
        assert "ends too early" in client.tool_error("sql", READ)
        assert not client.call("sql", WRITE).get("isError") and not commits


def test_values_go_in_the_form_of_their_type(serve, hosted):
    def typed(name, kind, item=None):
        return {"name": name, "type": kind, "description": "d"} | ({"items": typed("i", item)} if item else {})

    parameters = [typed("n", "integer"), typed("x", "float"), typed("xs", "array", "float"), typed("m", "map")]
    client = serve(tool("fixed", "spanner-sql", statement="SELECT @n, @x, @xs, @m", parameters=parameters))
    client.rows("fixed", {"n": 2**63 - 1, "x": 3, "xs": [1, 2.5], "m": {"k": 1}})
    assert hosted.log[-1].content["params"] == {"n": str(2**63 - 1), "x": 3, "xs": [1, 2.5], "m": '{"k":1}'}


@pytest.mark.parametrize("method", ["ExecuteStreamingSql", "Commit"])
def test_an_aborted_transaction_runs_again_and_commits_once(serve, spanner, method):
    client = serve()
    spanner.faults[method] = [ABORTED, ABORTED]
    assert not client.call("sql", WRITE).get("isError")
    assert len(spanner.committed) == 1 and not spanner.faults[method]


def test_endless_aborts_end_in_an_error(serve, spanner):
    client = serve()
    spanner.faults["Commit"] = [ABORTED] * 50
    assert "aborted" in client.tool_error("sql", WRITE) and not spanner.committed


@pytest.mark.parametrize("fault", [LOST, failure(503, "Restarting."), failure(499, "Cut.", "CANCELLED"), Reply(b"{}")])
def test_a_commit_without_an_answer_is_not_sent_again(serve, hosted, spanner, fault):
    client = serve()
    spanner.faults["Commit"] = [fault]
    assert "unknown" in client.tool_error("sql", WRITE)
    assert methods(hosted) == ["ExecuteStreamingSql", "Commit"]


def test_a_missing_permission_is_named(serve, spanner):
    client = serve()
    spanner.faults["Commit"] = [failure(403, "Caller is missing IAM permission spanner.databases.write.")]
    error = client.tool_error("sql", WRITE)
    assert "spanner.databases.write" in error and "unknown" not in error


def test_too_many_changed_rows_are_rolled_back(serve, hosted, spanner):
    client = serve(maxRowsAffected=2)
    assert "maxRowsAffected" in client.tool_error("sql", WRITE)
    assert methods(hosted)[-1] == "Rollback" and not spanner.committed


def test_a_write_waits_for_a_yes(serve, spanner):
    client = serve(writeMode="confirm", client={"capabilities": {"elicitation": {"form": {}}}})
    question = client.call("sql", WRITE)
    assert not spanner.committed and not spanner.open
    answers = {key: {"action": "accept"} for key in question["inputRequests"]}
    assert not client.call("sql", WRITE, requestState=question["requestState"], inputResponses=answers).get("isError")
    assert len(spanner.committed) == 1


@pytest.mark.parametrize("fields", [{"readOnly": True}, {"annotations": {"readOnlyHint": True}}])
def test_a_read_only_tool_never_opens_a_transaction_that_can_write(serve, hosted, fields):
    client = serve(
        tool("free", "spanner-execute-sql", **fields),
        tool(
            "fixed",
            "spanner-sql",
            statement="{{.sql}}",
            templateParameters=[{"name": "sql", "type": "string"}],
            **fields,
        ),
    )
    for name in "free", "fixed":
        assert len(client.rows(name, READ)) == 3
        assert "not allowed" in client.tool_error(name, WRITE)
        assert "not allowed" in client.tool_error(name, {"sql": "SELECT GET_NEXT_SEQUENCE_VALUE(SEQUENCE s)"})
    assert hosted.log and all("singleUse" in asked.content["transaction"] for asked in hosted.log)


def test_a_cap_cuts_the_rows(serve):
    content = serve(maxQueryResultRows=2).call("sql", READ)["content"]
    assert [json.loads(item["text"]) for item in content[:2]] == [{"a": "1"}, {"a": "2"}]
    assert "truncated" in content[2]["text"]


def test_a_write_that_times_out_is_not_committed(serve, hosted, spanner):
    client = serve(queryTimeout="300ms")
    spanner.engine = lambda request: hosted.released.wait() and engine(request)
    assert "timed out" in client.tool_error("sql", WRITE)
    hosted.released.set()
    assert len(client.rows("sql", READ)) == 3 and "Commit" not in methods(hosted)


def test_the_session_is_deleted_at_the_end(toolbox, hosted, spanner):
    server = toolbox.serve([source(), tool("sql", "spanner-execute-sql")], env=hosted.env)
    server.client().rows("sql", READ)
    assert spanner.sessions
    server.stop()
    wait_until(lambda: not spanner.sessions)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"instanceType": "omni"}, "only by gRPC"),
        ({"omniEndpoint": "localhost:15000"}, "only by gRPC"),
        ({"dialect": "mysql"}, "googlesql or postgresql"),
        ({"maxPlanCost": 5}, "maxPlanCost"),
    ],
)
def test_what_cannot_work_is_a_load_error(toolbox, fields, message):
    done = toolbox.run("validate", config=[source(**fields), tool("sql", "spanner-execute-sql")])
    assert done.returncode != 0 and message in done.stdout + done.stderr
