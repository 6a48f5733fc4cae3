"""What cases/bigtable.yaml cannot show: the binary rows of a query, streams that break, and Google's emulator."""

import base64
import json
import os
import subprocess

import pytest

from support import ROOT, tool
from support.hosted import LOST, Emulator, failure
from support.isolation import isolated_after
from support.programs import install_once
from support.standin import Reply, StandIn
from support.system import WAIT_TIMEOUT
from support.toolchains import go, output_of
from support.transcoder import _new, from_json, npm_modules

pytestmark = pytest.mark.slow

SOURCE = {"kind": "source", "name": "db", "type": "bigtable", "project": "acme", "instance": "main"}
PREBUILT = {"BIGTABLE_PROJECT": "acme", "BIGTABLE_INSTANCE": "main"}
QUERY = {"sql": "SELECT * FROM t"}
BYTES, STRING, INT64 = {"bytesType": {}}, {"stringType": {}}, {"int64Type": {}}


def array(*values):
    return {"arrayValue": {"values": list(values)}}


def map_type(key, value):
    return {"mapType": {"keyType": key, "valueType": value}}


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def encoded(data):
    return base64.b64encode(data).decode()


def batch(values, token=None):
    """The two messages of one batch, which is cut in its middle."""
    data = from_json({"values": values}, _new("google.bigtable.v2.ProtoRows")).SerializeToString()
    first, second = ({"protoRowsBatch": {"batchData": encoded(part)}} for part in (data[:3], data[3:]))
    second |= {"batchChecksum": crc32c(data)} | ({"resumeToken": encoded(token.encode())} if token else {})
    return [{"results": first}, {"results": second}]


def numbers(*values, token=None):
    return batch([{"intValue": value} for value in values], token)


def answer_with(hosted, types, *streams):
    """Each execution gets the next of `streams`, and the last one repeats."""
    left = list(streams)

    def answer(asked):
        if asked.key == "ExecuteQuery":
            stream = left.pop(0) if len(left) > 1 else left[0]
            return stream(hosted.requests[-1].connection) if callable(stream) else stream
        if asked.key != "PrepareQuery":
            return {}
        columns = [{"name": name, "type": type} for name, type in types.items()]
        plan = encoded(f"plan {len(sent(hosted, 'PrepareQuery'))}".encode())
        return {
            "metadata": {"protoSchema": {"columns": columns}},
            "preparedQuery": plan,
            "validUntil": "2999-01-01T00:00:00Z",
        }

    hosted.log.clear()
    hosted.answer = answer


def sent(hosted, key):
    return [asked for asked in hosted.log if asked.key == key]


def sent_field(hosted, name):
    return [base64.b64decode(asked.content.get(name, "")).decode() for asked in sent(hosted, "ExecuteQuery")]


@pytest.fixture
def client(toolbox, hosted):
    return toolbox.serve(None, "--prebuilt", "bigtable", env=hosted.env | PREBUILT).client()


# A column's type, one value of it, and what that should become.
SHARED_VALUES = {
    "bytes": (BYTES, {"bytesValue": "/wA="}, "/wA="),
    "no_bytes": (BYTES, {"bytesValue": ""}, ""),
    "text": (STRING, {"stringValue": 'é\0"<'}, 'é\0"<'),
    "least": (INT64, {"intValue": -(2**63)}, -(2**63)),
    "odd": (INT64, {"intValue": 2**53 + 1}, 2**53 + 1),
    "zero": (INT64, {"intValue": 0}, 0),
    "single": ({"float32Type": {}}, {"floatValue": 0.10000000149011612}, 0.1),
    "double": ({"float64Type": {}}, {"floatValue": 0.30000000000000004}, 0.30000000000000004),
    "flag": ({"boolType": {}}, {"boolValue": False}, False),
    "moment": ({"timestampType": {}}, {"timestampValue": "1969-12-31T23:59:59.000120Z"}, "1969-12-31T23:59:59.00012Z"),
    "epoch": ({"timestampType": {}}, {"timestampValue": "1970-01-01T00:00:00Z"}, "1970-01-01T00:00:00Z"),
    "day": ({"dateType": {}}, {"dateValue": {"year": 987, "month": 6, "day": 5}}, "0987-06-05"),
    "list": ({"arrayType": {"elementType": INT64}}, array({"intValue": 1}, {}), [1, None]),
    "no_items": ({"arrayType": {"elementType": STRING}}, array(), []),
    "family": (
        map_type(BYTES, BYTES),
        array(
            *(array({"bytesValue": key}, {"bytesValue": value}) for key, value in [("YQ==", "MQ=="), ("YQ==", "Mg==")])
        ),
        {"YQ==": "Mg=="},
    ),
    "by_number": (map_type(INT64, STRING), array(array({"intValue": -1}, {})), {"-1": None}),
}
OWN_VALUES = {
    "infinite": ({"float64Type": {}}, {"floatValue": "-Infinity"}, "-Infinity"),
    "cell": (
        {"structType": {"fields": [{"fieldName": "value", "type": BYTES}, {"type": INT64}]}},
        array({"bytesValue": "MQ=="}, {"intValue": 2}),
        {"value": "MQ==", "_field_2": 2},
    ),
    "message": ({"protoType": {"messageName": "a.B"}}, {"bytesValue": "CAE="}, "CAE="),
    "choice": ({"enumType": {"enumName": "a.C"}}, {"intValue": 3}, 3),
}


def check_values(hosted, client, table):
    types, values, expected = ({name: row[part] for name, row in table.items()} for part in range(3))
    taken_back = [*batch(list(values.values())), {"results": {"reset": True}}]
    answer_with(hosted, types, [*taken_back, *batch(list(values.values())), *batch([{}] * len(table), "end")])
    assert client.rows("execute_sql", QUERY) == [expected, dict.fromkeys(table)]


@isolated_after(npm_modules)
def test_values_are_exact_and_the_same_as_upstreams(client, upstream, hosted):
    check_values(hosted, client, SHARED_VALUES)
    check_values(
        hosted, upstream.serve(None, "--prebuilt", "bigtable", env=hosted.env | PREBUILT).client(), SHARED_VALUES
    )


def test_values_that_upstream_loses_are_given(client, hosted):
    check_values(hosted, client, OWN_VALUES)
    assert {asked.host for asked in hosted.log} == {"bigtable.googleapis.com"}


def ending_in(messages, status, code):
    return Reply(json.dumps([*messages, {"error": failure(status, "It went wrong.", code).body["error"]}]).encode())


def cut_short(messages):
    """A reply whose connection is lost within its last message."""

    def send(connection):
        text = json.dumps(messages).encode()
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(text), text[:-9]))
        return LOST

    return send


def test_a_broken_stream_resumes_without_a_lost_or_repeated_row(client, hosted):
    answer_with(
        hosted,
        {"n": INT64},
        cut_short(numbers(1, 2, token="a") + numbers(3) + numbers(4)),
        failure(503, "Try again."),
        ending_in(numbers(3, token="b") + numbers(4), 503, "UNAVAILABLE"),
        *(cut_short(numbers(n, token=f"t{n}") + numbers(99)) for n in range(4, 9)),
        numbers(9, token="end"),
    )
    assert client.rows("execute_sql", QUERY) == [{"n": n} for n in range(1, 10)]
    assert sent_field(hosted, "resumeToken") == ["", "a", "a", "b", "t4", "t5", "t6", "t7", "t8"]


def test_a_timeout_ends_a_stream_that_stalls(toolbox, hosted):
    def stall(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n[")
        hosted.released.wait(WAIT_TIMEOUT)
        raise ConnectionError

    config = [SOURCE | {"queryTimeout": "2s"}, tool("all", "bigtable-sql", statement=QUERY["sql"])]
    answer_with(hosted, {"n": INT64}, stall)
    assert "timed out" in toolbox.serve(config, env=hosted.env).client().tool_error("all")
    assert len(sent(hosted, "ExecuteQuery")) == 1


def test_an_expired_plan_is_prepared_again_only_before_any_row(client, hosted):
    details = [
        {
            "@type": "type.googleapis.com/google.rpc.PreconditionFailure",
            "violations": [{"type": "PREPARED_QUERY_EXPIRED"}],
        }
    ]
    error = {"code": 400, "status": "FAILED_PRECONDITION", "message": "The plan has expired.", "details": details}
    expired = Reply([{"error": error}], 400)
    answer_with(hosted, {"n": INT64}, expired, numbers(1, token="end"))
    assert client.rows("execute_sql", QUERY) == [{"n": 1}]
    assert sent_field(hosted, "preparedQuery") == ["plan 1", "plan 2"]
    answer_with(hosted, {"n": INT64}, cut_short(numbers(1, token="a") + numbers(2)), expired)
    assert "has expired" in client.tool_error("execute_sql", QUERY)
    assert len(sent(hosted, "PrepareQuery")) == 1


def test_a_faulty_stream_is_an_error_and_never_a_part_of_the_rows(client, hosted):
    start, damaged = numbers(1, token="a"), numbers(2, token="b")
    damaged[1]["results"]["batchChecksum"] ^= 1
    for message, stream in {
        "does not match its checksum": start + damaged,
        "have no resume token": start + numbers(2),
        "does not fit its column's type": start + batch([{"stringValue": "2"}], "b"),
        "It went wrong.": ending_in(start, 400, "OUT_OF_RANGE"),
        "it ends early": Reply(json.dumps(start).encode()[:-1]),
    }.items():
        answer_with(hosted, {"n": INT64}, stream)
        assert message in client.tool_error("execute_sql", QUERY)


def test_a_cap_ends_the_stream_and_a_secure_value_stays_out_of_errors(toolbox, hosted):
    tenant = {"name": "tenant", "type": "string", "description": "The tenant.", "secure": True}
    statement = "SELECT n FROM t WHERE _key = @tenant"
    config = [SOURCE, tool("some", "bigtable-sql", statement=statement, parameters=[tenant], maxQueryResultRows=2)]
    client = toolbox.serve(config, env=hosted.env).client()
    answer_with(hosted, {"n": INT64}, ending_in(numbers(1, 2, 3, token="a"), 400, "OUT_OF_RANGE"))
    first, second, notice = client.rows("some", secure={"tenant": "umbrella"})
    assert [first, second] == [{"n": 1}, {"n": 2}] and "maxQueryResultRows" in json.dumps(notice)
    assert sent(hosted, "ExecuteQuery")[0].content["params"]["tenant"]["stringValue"] == "umbrella"
    answer_with(hosted, {"n": INT64}, failure(400, "Bad key umbrella."))
    error = client.tool_error("some", secure={"tenant": "umbrella"})
    assert "Bad key" in error and "umbrella" not in error


def test_a_whole_number_is_bound_with_all_its_digits(toolbox, hosted):
    ids = {"name": "ids", "type": "array", "description": "Ids."}
    ids["items"] = {"name": "id", "type": "integer", "description": "An id."}
    config = [
        SOURCE,
        tool("some", "bigtable-sql", statement="SELECT n FROM t WHERE n IN UNNEST(@ids)", parameters=[ids]),
    ]
    answer_with(hosted, {"n": INT64}, numbers(token="end"))
    assert toolbox.serve(config, env=hosted.env).client().rows("some", {"ids": [2**53 + 1, -(2**63)]}) == []
    bound = sent(hosted, "ExecuteQuery")[0].content["params"]["ids"]["arrayValue"]["values"]
    assert bound == [{"intValue": "9007199254740993"}, {"intValue": "-9223372036854775808"}]


def test_an_embedding_is_bound_as_a_vector_and_rows_can_be_a_table(toolbox, hosted):
    model = {"kind": "embeddingModel", "name": "embedder", "type": "gemini", "model": "m", "apiKey": "key"}
    text = {"name": "text", "type": "string", "description": "A text.", "embeddedBy": "embedder"}
    near = tool("near", "bigtable-sql", statement="SELECT f(@text) AS n", parameters=[text], resultFormat="table")
    answer_with(hosted, {"n": INT64}, numbers(1, 2, token="end"))
    hosted.routes["/v1beta/models/m:batchEmbedContents"] = {"embeddings": [{"values": [0.5, -1]}]}
    client = toolbox.serve([SOURCE, model, near], env=hosted.env | {"GOOGLE_GEMINI_BASE_URL": hosted.url}).client()
    [table] = client.rows("near", {"text": "cats"})
    assert (table["columns"], table["rows"]) == (["n"], [[1], [2]])
    vector = array({"floatValue": 0.5}, {"floatValue": -1}) | {
        "type": {"arrayType": {"elementType": {"float32Type": {}}}}
    }
    assert sent(hosted, "ExecuteQuery")[0].content["params"] == {"text": vector}


def test_validate_prepares_a_statement_and_does_not_run_it(toolbox, hosted):
    key = {"name": "key", "type": "string", "description": "A key."}
    config = [SOURCE, tool("one", "bigtable-sql", statement="SELECT n FROM t WHERE _key = @key", parameters=[key])]
    answer_with(hosted, {"n": INT64})
    assert toolbox.run("validate", "--connect", config=config, env=hosted.env).returncode == 0
    assert [asked.key for asked in hosted.log] == ["PrepareQuery"]
    hosted.answer = lambda asked: failure(400, "Table not found: t")
    done = toolbox.run("validate", "--connect", config=config, env=hosted.env)
    assert done.returncode != 0 and "Table not found: t" in done.stdout + done.stderr


def test_a_guard_that_cannot_be_kept_does_not_load(toolbox):
    done = toolbox.run("validate", config=[SOURCE | {"allowedTables": ["t"]}])
    assert done.returncode != 0 and "allowedTables" in done.stdout + done.stderr


def test_only_a_query_is_sent(client, hosted):
    answer_with(hosted, {"n": INT64}, numbers(1, token="end"))
    assert "only a query" in client.tool_error("execute_sql", {"sql": "/* SELECT */ DELETE FROM t WHERE true"})
    assert not hosted.log
    assert client.rows("execute_sql", {"sql": "-- the first\n(select 1 AS n)"}) == [{"n": 1}]


def test_a_views_columns_have_their_real_types(client, hosted):
    history = {"structType": {"fields": [{"fieldName": "at", "type": {"timestampType": {}}}]}}
    answer_with(hosted, {"family": map_type(BYTES, {"arrayType": {"elementType": history}})})
    others, views = hosted.answer, {"logicalViews": [{"name": "projects/acme/instances/main/logicalViews/v-1"}]}
    hosted.answer = lambda asked: views if asked.key == "ListLogicalViews" else others(asked)
    [view] = client.rows("list_schemas")[0]["logical_views"]
    assert view["columns"] == [{"name": "family", "type": "MAP<BYTES, ARRAY<STRUCT<at TIMESTAMP>>>"}]
    assert sent(hosted, "PrepareQuery")[0].content["query"] == "SELECT * FROM `v-1`"


def test_nothing_reaches_google_while_an_emulator_is_named(toolbox, hosted):
    with StandIn() as emulator:
        env = hosted.env | PREBUILT | {"BIGTABLE_EMULATOR_HOST": emulator.host}
        client = toolbox.serve(None, "--prebuilt", "bigtable", env=env).client()
        client.tool_error("execute_sql", QUERY)
        client.tool_error("list_tables")
        assert [request.headers["Authorization"] for request in emulator.requests] == ["Bearer owner"] * 2
    assert not hosted.requests


def emulator_program():
    folder = ROOT / "tests/hosted/bigtable_emulator"

    def install(prefix):
        command = [go(), "build", "-gcflags=all=-N -l -dwarf=false", "-o", prefix / "bin/emulator", "."]
        output_of(*command, cwd=folder, env=os.environ | {"CGO_ENABLED": "0"}, timeout=20 * WAIT_TIMEOUT)

    pins = "".join((folder / name).read_text() for name in ("go.sum", "main.go"))
    return install_once("go", ("bigtable-emulator",), install, pins) / "emulator"


@pytest.mark.timeout(25 * WAIT_TIMEOUT)
def test_the_table_tools_work_on_googles_emulator(client, hosted):
    with subprocess.Popen([emulator_program()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as emulator:
        port = int(emulator.stdout.readline().rpartition(":")[2])
        hosted.answer = Emulator(port, "google.bigtable.admin.v2.BigtableTableAdmin")
        people = {"table_id": "people"}
        assert client.rows("list_tables") == [[]]
        client.rows("create_table", people | {"column_family": "profile"})
        client.rows("create_table", {"table_id": "pets"})
        assert "already exists" in client.tool_error("create_table", people)
        assert sorted(client.rows("list_tables")[0]) == ["people", "pets"]
        assert client.rows("get_table", people)[0]["Families"] == ["profile"]
        client.rows("delete_table", people)
        assert "not found" in client.tool_error("get_table", people)
        assert client.rows("list_tables") == [["pets"]]
