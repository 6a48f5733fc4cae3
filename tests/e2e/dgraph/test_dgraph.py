"""The contract of a source, on a stand-in. tests/hosted/cases/dgraph.yaml runs the same beside upstream."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import WAIT_TIMEOUT, tool
from support.standin import Reply, StandIn

DONE = {"code": "Success", "message": "Done", "uids": {"n": "0x1"}}
NAME = [{"name": "name", "type": "string"}]
FIND = tool("find", "dgraph-dql", isQuery=True, statement="{ q(func: has(name)) { uid } }")
ADD = tool("add", "dgraph-dql", statement="{ set { _:n <name> $name . } }", parameters=NAME)
ANA = {"name": "Ana"}


def error(message):
    return {"errors": [{"message": message, "extensions": {"code": "ErrorInvalidRequest"}}], "data": None}


def lose_reply(request):
    request.connection.shutdown(socket.SHUT_RDWR)
    raise ConnectionError


class Alpha(StandIn):
    """Only the token of the latest login is good, and none once `token` is cleared."""

    def __init__(self):
        super().__init__()
        self.token, self.written = None, []
        self.routes = {"/health": [{"status": "healthy"}], "/login": self.log_in}
        self.routes |= {"/query": self.work, "/mutate": self.work}

    def log_in(self, request):
        if request.json != {"userid": "groot", "password": 'pa"ss', "namespace": 2}:
            return error("invalid username or password")
        self.token = f"token-{len(self.asked('/login'))}"
        return {"data": {"accessJWT": self.token, "refreshJWT": "refresh"}}

    def work(self, request):
        if request.headers["X-Dgraph-AccessToken"] != self.token:
            return error("rpc error: code = Unauthenticated desc = unable to parse jwt token: Token is expired")
        if request.path == "/query":
            return {"data": {"q": []}}
        self.written.append(request.body.decode())
        return {"data": DONE}

    def config(self, *tools, **fields):
        login = {"user": "groot", "password": 'pa"ss', "namespace": 2, "apiKey": "key"}
        return [{"kind": "source", "name": "db", "type": "dgraph", "dgraphUrl": self.url, **login, **fields}, *tools]


@pytest.fixture
def alpha():
    with Alpha() as standin:
        yield standin


def test_a_wrong_password_or_a_sick_cluster_stops_the_start(toolbox, alpha):
    done = toolbox.run("invoke", "find", config=alpha.config(FIND, password="hunter2"))
    assert "unable to log in: invalid username or password" in done.stderr
    assert "hunter2" not in done.stderr
    alpha.routes["/health"] = [{"status": "unhealthy"}]
    assert "no node of the cluster is healthy" in toolbox.run("invoke", "find", config=alpha.config(FIND)).stderr


@pytest.mark.builds("asan", "tsan")
def test_an_expired_token_is_renewed_once_and_each_write_is_made_once(toolbox, alpha):
    client = toolbox.serve(alpha.config(ADD)).client()
    alpha.token = None
    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda n: client.rows("add", {"name": str(n)}), range(6))) == [[DONE]] * 6
    assert sorted(alpha.written) == [f'{{ set {{ _:n <name> "{n}" . }} }}' for n in range(6)]
    assert len(alpha.asked("/login")) == 2
    assert {request.headers["Dg-Auth"] for request in alpha.requests} == {"key"}


def test_variables_go_as_text_and_numbers_come_back_with_their_digits(toolbox, alpha):
    kinds = {"n": "integer", "x": "float", "b": "boolean", "absent": "string"}
    parameters = [{"name": name, "type": kind, "required": False} for name, kind in kinds.items()]
    alpha.routes["/query"] = b'{"data":{"q":[{"int":9223372036854775807,"bigfloat":1.00000000000000000001}]}}'
    find = tool("find", "dgraph-dql", isQuery=True, statement=FIND["statement"], parameters=parameters)
    client = toolbox.serve(alpha.config(find)).client()
    text = client.call("find", {"n": 2**63 - 1, "x": 0.1, "b": False})["content"][0]["text"]
    assert alpha.requests[-1].json["variables"] == {"$n": "9223372036854775807", "$x": "0.1", "$b": "false"}
    assert text == '{"q":[{"int":9223372036854775807,"bigfloat":1.00000000000000000001}]}'


def test_an_argument_stays_one_literal_and_a_secure_one_stays_hidden(toolbox, alpha):
    parameters = [{"name": "name", "type": "string", "required": False}]
    parameters += [{"name": "tenant", "type": "string", "secure": True}]
    add = tool("add", "dgraph-dql", statement="{ set { _:n <a> $name . _:n <t> $tenant . } }", parameters=parameters)
    server = toolbox.serve(alpha.config(add), "--log-level=debug")
    client, secure = server.client(), {"tenant": 'acme"7731'}
    client.rows("add", {"name": 'say "$tenant" \\\n'}, secure)
    assert alpha.written == [r'{ set { _:n <a> "say \"$tenant\" \\\n" . _:n <t> "acme\"7731" . } }']
    assert "needs a value" in client.tool_error("add", {}, secure)
    alpha.routes["/mutate"] = lambda request: error(f"while lexing {request.body.decode()} at line 1")
    message = client.tool_error("add", ANA, secure)
    assert "while lexing" in message
    assert "7731" not in message + server.log + json.dumps(client.tools())


def test_a_name_inside_quotes_does_not_load(toolbox, alpha):
    done = toolbox.run("validate", config=alpha.config(ADD | {"statement": '{ set { _:n <name> "$name" . } }'}))
    assert "$name is inside quotes" in done.stdout + done.stderr


def test_a_write_is_sent_once_and_its_outcome_is_told_truly(toolbox, alpha):
    client = toolbox.serve(alpha.config(ADD)).client()
    for answer, is_unknown in [
        (lose_reply, True),
        (Reply(status=502), True),
        (b"<html>", True),
        (error("rpc error: code = Unavailable desc = transport is closing"), True),
        (error("Transaction has been aborted. Please retry"), False),
        (Reply(status=403), False),
    ]:
        alpha.requests.clear()
        alpha.routes["/mutate"] = answer
        assert ("the outcome is unknown" in client.tool_error("add", ANA)) == is_unknown
        assert len(alpha.asked("/mutate")) == 1
    alpha.routes["/mutate"] = alpha.work
    assert client.rows("add", ANA) == [DONE]


def test_a_timeout_reaches_the_server_and_closes_the_connection(toolbox, alpha):
    closed = threading.Semaphore(0)

    def wait_for_the_end(request):
        if not request.connection.recv(1):
            closed.release()
        raise ConnectionError

    alpha.routes |= {"/query": wait_for_the_end, "/mutate": wait_for_the_end}
    client = toolbox.serve(alpha.config(FIND | {"timeout": "1h"}, ADD, queryTimeout="1s")).client()
    assert "unknown" not in client.tool_error("find")
    assert alpha.requests[-1].query == {"timeout": "1s"}
    assert "the outcome is unknown" in client.tool_error("add", ANA)
    assert closed.acquire(timeout=WAIT_TIMEOUT)
    assert closed.acquire(timeout=WAIT_TIMEOUT)


def test_the_write_modes_and_the_cap_on_bytes_hold(toolbox, alpha):
    tools = [ADD | {"readOnly": True}, ADD | {"name": "ask", "writeMode": "confirm"}, FIND | {"maxResultBytes": 100}]
    client = toolbox.serve(alpha.config(*tools)).client()
    assert set(client.tools()) == {"ask", "find"}
    assert "confirm" in client.tool_error("ask", ANA)
    assert not alpha.written
    alpha.routes["/query"] = {"data": {"q": ["x" * 200]}}
    assert client.rows("find")[0]["_truncated"]["limit"] == "maxResultBytes"
