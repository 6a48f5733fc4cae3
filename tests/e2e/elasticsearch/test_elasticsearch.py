"""The contract of a source, on a stand-in. tests/hosted/cases/elasticsearch.yaml runs the same beside upstream."""

import base64
import json
import socket
import threading

import pytest

from support import HOST, WAIT_TIMEOUT, free_port, tool
from support.connector import Authority
from support.standin import Reply, StandIn
from support.wire import memory_of

FREE = tool("ask", "elasticsearch-execute-esql")
ANY = {"query": "FROM t"}
HEAD = b'{"columns":[{"name":"n","type":"long"}],"values":['


def table(*values):
    return {"columns": [{"name": "n", "type": "long"}], "values": [[value] for value in values]}


def source(*addresses, **fields):
    return {"kind": "source", "name": "db", "type": "elasticsearch", "addresses": addresses, "apikey": "a2V5", **fields}


@pytest.fixture
def node():
    with StandIn() as standin:
        standin.routes = {"/": {"name": "node-1"}, "/_query": table(1)}
        yield standin


def test_a_password_is_read_anew_and_a_wrong_one_stops_the_start(toolbox, node):
    secret = toolbox.write("first-é", "password")
    config = [source(node.url + "/", username="ana", password={"file": "password"}), FREE]
    client = toolbox.serve(config).client()
    secret.write_text("second-é")
    client.rows("ask", ANY)
    sent = [base64.b64decode(request.headers["Authorization"].removeprefix("Basic ")) for request in node.requests]
    assert sent == ["ana:first-é".encode(), "ana:second-é".encode()]
    node.routes["/"] = Reply({"error": {"reason": "unable to authenticate user [ana]"}}, 401)
    done = toolbox.run("invoke", "ask", json.dumps(ANY))
    assert "unable to authenticate user [ana]" in done.stderr
    assert "second" not in done.stderr


def test_the_prebuilt_set_runs_with_a_key(toolbox, node):
    env = {"ELASTICSEARCH_HOST": node.url, "ELASTICSEARCH_APIKEY": "a2V5"}
    assert toolbox.invoke("execute_esql_query", ANY, "--prebuilt=elasticsearch", env=env) == [{"n": 1}]
    assert {request.headers["Authorization"] for request in node.requests} == {"ApiKey a2V5"}


def test_an_address_without_a_scheme_is_reached_over_tls(toolbox, tmp_path):
    (tmp_path / "authority").mkdir()
    authority, node = Authority(tmp_path / "authority"), StandIn()
    node.socket = authority.server_context("node", ["localhost"]).wrap_socket(node.socket, server_side=True)
    node.routes = {"/": {}, "/_query": table(1)}
    config = [source(f"localhost:{node.server_port}"), FREE]
    with node:
        assert "certificate" in toolbox.run("invoke", "ask", json.dumps(ANY), config=config).stderr.lower()
        assert not node.requests
        env = {"SSL_CERT_FILE": str(toolbox.write(authority.pem, "authority.pem"))}
        assert toolbox.invoke("ask", ANY, env=env) == [{"n": 1}]


def test_a_source_that_cannot_work_does_not_load(toolbox):
    for broken, message in [
        (source("http://es", apikey=None, username="ana"), 'either "username" and "password", or "apikey"'),
        (source(), "at least one URL"),
        (source("tcp://ana:hunter2@es:9200"), "starts with http:// or https://"),
    ]:
        done = toolbox.run("validate", config=[broken, FREE])
        assert message in done.stdout + done.stderr
        assert "hunter2" not in done.stdout + done.stderr


def test_a_secure_value_is_bound_and_stays_out_of_errors_and_logs(toolbox, node):
    parameters = [{"name": "tenant", "type": "string", "secure": True}]
    fixed = tool("mine", "elasticsearch-esql", query="FROM t | WHERE tenant == ?tenant", parameters=parameters)
    node.routes["/_query"] = Reply({"error": {"reason": "Cannot convert string [acme-7731] to [LONG]"}}, 400)
    server = toolbox.serve([source(node.url), fixed], "--log-level=debug")
    error = server.client().tool_error("mine", secure={"tenant": "acme-7731"})
    assert node.requests[-1].json == {"query": fixed["query"], "params": [{"tenant": "acme-7731"}]}
    assert "Cannot convert string" in error
    assert "acme-7731" not in error + server.log + json.dumps(server.client().tools())


def test_numbers_keep_their_digits_and_caps_say_that_they_cut(toolbox, node):
    node.routes["/_query"] = HEAD + b"[18446744073709551615],[0.10000000000000000555],[3]]}"
    tools = [FREE | {"maxQueryResultRows": 2}, FREE | {"name": "small", "maxResultBytes": 40}]
    client = toolbox.serve([source(node.url), *tools]).client()
    text = client.call("ask", ANY)["content"][0]["text"]
    assert text.startswith('[{"n":18446744073709551615},{"n":0.10000000000000000555},{"_truncated":{"rows":2,')
    first, cut = client.rows("small", ANY)[0]
    assert (first, cut["_truncated"]["limit"]) == ({"n": 2**64 - 1}, "maxResultBytes")


@pytest.mark.slow
@pytest.mark.builds("release")
def test_memory_does_not_grow_with_the_rows(toolbox, node):
    row = b'["' + b"x" * 1000 + b'"]'
    node.routes["/_query"] = HEAD + b",".join([row] * 50_000) + b"]}"
    server = toolbox.serve([source(node.url), FREE])
    before = memory_of(server, "VmHWM")
    assert len(server.client().rows("ask", ANY)[0]) == 50_000
    assert memory_of(server, "VmHWM") - before < 10 << 20


@pytest.mark.builds("asan", "tsan")
@pytest.mark.parametrize("ending", ["timeout", "queryTimeout", "hang-up"])
def test_a_stopped_call_closes_its_connection_which_ends_the_query(toolbox, node, ending):
    began, closed = threading.Event(), threading.Event()

    def wait_for_the_end(request):
        began.set()
        if not request.connection.recv(1):
            closed.set()
        raise ConnectionError

    node.routes["/_query"] = wait_for_the_end
    limits = {"timeout": {"timeout": 1}, "queryTimeout": {"timeout": 600, "queryTimeout": "1s"}}.get(ending, {})
    client = toolbox.serve([source(node.url), tool("slow", "elasticsearch-esql", query="FROM t", **limits)]).client()
    if limits:
        assert "1s" in client.tool_error("slow")
    else:
        connection = client.send(client.call_message("slow"))
        assert began.wait(WAIT_TIMEOUT)
        connection.close()
    assert closed.wait(WAIT_TIMEOUT)
    node.routes["/_query"] = table(2)
    assert client.rows("slow") == [[{"n": 2}]]


def test_a_query_moves_on_to_a_node_that_answers_and_stays_there(toolbox, node):
    with StandIn() as other:
        other.routes = {"/": {}, "/_query": table(2)}
        client = toolbox.serve([source(f"http://{HOST}:{free_port()}", node.url, other.url), FREE]).client()
        assert client.rows("ask", ANY) == [[{"n": 1}]]
        node.routes["/_query"] = Reply(status=503)
        assert [client.rows("ask", ANY) for _ in range(2)] == [[[{"n": 2}]]] * 2
        assert len(node.asked("/_query")) == 2


def test_an_answer_that_breaks_off_is_an_error_and_the_next_call_reconnects(toolbox, node):
    def break_off(request):
        request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + HEAD + b"[1],")
        request.connection.shutdown(socket.SHUT_RDWR)
        raise ConnectionError

    node.routes["/_query"] = break_off
    client = toolbox.serve([source(node.url), FREE]).client()
    assert "unable to execute query" in client.tool_error("ask", ANY)
    node.routes["/_query"] = table(2)
    assert client.rows("ask", ANY) == [[{"n": 2}]]
