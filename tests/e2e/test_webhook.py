"""`confirmWebhook`: another service approves each write."""

import base64
import json
import socket
import ssl
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import HOST, VERSIONS, RpcError, free_port, rows_of, tool, wait_until
from support.approver import SECRET, Approver
from support.certificates import make_certificate
from support.issuer import Issuer
from support.programs import pip_bin
from support.standin import Reply
from support.toolchains import output_of
from support.wire import samples_of

INSERT = {"sql": "INSERT INTO notes VALUES ('a')"}
COUNT = "SELECT count(*) AS n FROM notes"
YES = {"approved": True}


@pytest.fixture
def approver():
    with Approver() as service:
        yield service


@pytest.fixture
def notes(sqlite):
    sqlite.sql("CREATE TABLE notes (body text)")
    return lambda: int(sqlite.sql(COUNT))


@pytest.fixture
def serve(toolbox, sqlite, notes, approver):
    def start(*flags, env=None, **fields):
        config = [sqlite.source(**{"confirmWebhook": approver.webhook} | fields), tool("sql", "sqlite-execute-sql")]
        return toolbox.serve(config, "--audit-log=audit.jsonl", *flags, env=env or approver.env)

    return start


def audited(toolbox):
    return [json.loads(line) for line in (toolbox.dir / "audit.jsonl").read_text().splitlines()]


def test_every_route_asks_it_and_no_client_can_answer_for_it(toolbox, serve, approver, notes):
    server = serve("--enable-api")
    assert server.client().rows("sql", {"sql": COUNT}) == [{"n": 0}]
    assert approver.questions == []

    def write_everywhere():
        for version in VERSIONS:
            server.client(version=version, capabilities={"elicitation": {}}).call("sql", INSERT)
        server.fetch("POST", "/api/tool/sql/invoke", INSERT)
        toolbox.stdio(env=approver.env).client().call("sql", INSERT)
        toolbox.run("invoke", "sql", json.dumps(INSERT), "--yes", env=approver.env)
        return len(VERSIONS) + 3

    writes = write_everywhere()
    assert (notes(), len(approver.questions)) == (writes, writes)
    approver.answer({"approved": False})
    write_everywhere()
    with pytest.raises(RpcError):
        server.client().call("sql", INSERT, requestState="x", inputResponses={"confirm": {"action": "accept"}})
    assert (notes(), len(approver.questions)) == (writes, 2 * writes)


def test_the_request_says_what_will_run_and_for_whom(toolbox, postgres, approver):
    postgres.sql("CREATE TABLE tickets AS SELECT 7 AS id, 'acme' AS tenant, '' AS reason; ANALYZE tickets")
    statement = "UPDATE tickets SET reason = $2 WHERE id = $1 AND tenant = $3"
    parameters = [
        {"name": "id", "type": "integer"},
        {"name": "reason", "type": "string", "default": 'a "duplicate"\né'},
        {"name": "tenant", "type": "string", "secure": True, "audit": "value"},
    ]
    fields = {"parameters": parameters, "maxRowsAffected": 5, "confirmWebhook": approver.webhook}
    with Issuer() as issuer:
        config = [postgres.source(), issuer.service(), tool("close", "postgres-sql", statement=statement, **fields)]
        server = toolbox.serve(config, "--audit-log=audit.jsonl", env=approver.env)
        server.client(headers={"staff_token": issuer.token()}).rows("close", {"id": 7}, {"tenant": "acme"})
    assert postgres.sql("SELECT reason FROM tickets") == 'a "duplicate"\né'

    [request], [line] = approver.requests, audited(toolbox)
    question = request.json
    assert question.pop("timestamp").endswith("Z") and statement in question.pop("question")
    assert question == {
        "type": "write.requested",
        "requestId": line["requestId"],
        "tool": "close",
        "source": "db",
        "caller": [{"service": "staff", "subject": "7", "email": "ann@example.com"}],
        "statement": statement,
        "arguments": {"id": 7, "reason": 'a "duplicate"\né'},
        "tables": ["tickets"],
        "estimate": "about 1 row",
        "maxRowsAffected": 5,
    }
    assert (line["guard"], line["rowsAffected"], line["webhookId"]) == ("confirmed", 1, request.headers["webhook-id"])
    assert line["arguments"] == {"tenant": "acme"}


def test_nothing_but_a_plain_yes_approves(toolbox, serve, approver, notes):
    def reset(request):
        request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.connection.close()
        raise ConnectionError

    def cut_short(request):
        request.connection.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{"approved": true}')
        raise ConnectionError

    approver.routes["/elsewhere"] = YES
    unusable = [
        *({"approved": value} for value in ["true", 1, None, [True], YES]),
        *[{}, {"Approved": True}, {"data": YES}, [YES], True, b"", b"approved", b'{"approved": true} {}'],
        b'{"approved": false, "approved": true}',
        YES | {"padding": "x" * 70000},
        *(Reply(YES, status) for status in [400, 404, 500]),
        *(Reply(YES, status, {"Location": "/elsewhere"}) for status in [302, 307]),
        reset,
        cut_short,
    ]
    server = serve()
    for count, answer in enumerate(unusable, 1):
        approver.answer(answer)
        assert "gave no usable answer" in server.client().tool_error("sql", INSERT), answer
        assert len(approver.requests) == count
    approver.answer({"approved": False, "reason": "not on a Friday"})
    assert server.client().tool_error("sql", INSERT).endswith("it was declined: not on a Friday")
    assert notes() == 0
    assert {(line["guard"], line["outcome"]) for line in audited(toolbox)} == {("refused", "refused")}
    assert "it answered with status 500" in server.log and "in-the-url" not in server.log


def test_one_that_is_down_approves_nothing(serve, notes):
    server = serve(confirmWebhook=f"http://{HOST}:{free_port()}/?token=in-the-url")
    message = server.client().tool_error("sql", INSERT)
    assert "nothing was changed" in message and HOST not in message
    assert "approved nothing" in server.log and "in-the-url" not in server.log
    assert notes() == 0


@pytest.mark.slow
def test_over_tls_only_a_trusted_service_can_approve(serve, notes, tmp_path):
    make_certificate(tmp_path, "approver")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "approver.pem", tmp_path / "approver.key")
    service = Approver()
    service.socket = context.wrap_socket(service.socket, server_side=True)
    with service:
        url = service.webhook.replace("http:", "https:")
        assert "no usable answer" in serve(confirmWebhook=url).client().tool_error("sql", INSERT)
        serve(confirmWebhook=url, env=service.env | {"SSL_CERT_FILE": str(tmp_path / "approver.pem")}).client().rows(
            "sql", INSERT
        )
    assert (notes(), len(service.questions)) == (1, 1)


@pytest.mark.slow
def test_it_decides_on_an_http_tool_s_write_too(toolbox, approver):
    approver.routes["/orders"] = {"made": True}
    source = {"kind": "source", "name": "db", "type": "http", "baseUrl": approver.url, "allowPrivateNetworks": True}
    tenant = {"name": "tenant", "type": "string", "description": "d", "boundValue": "acme_4711"}
    order = tool(
        "order", "http-steps", parameters=[tenant], steps=[{"post": "/orders", "query": {"tenant": "=args.tenant"}}]
    )
    client = toolbox.serve([source | {"confirmWebhook": approver.webhook}, order], env=approver.env).client()
    assert client.rows("order") == [{"made": True}]
    approver.answer({"approved": False})
    assert "declined" in client.tool_error("order")
    assert [request.query for request in approver.asked("/orders")] == [{"tenant": "acme_4711"}]
    assert len(approver.questions) == 2 and "acme" not in str(approver.questions)


def test_a_late_yes_approves_nothing(serve, approver, notes):
    approver.wait_for_release()
    server = serve(confirmTimeout="200ms")
    assert "no decision came within 200ms" in server.client().tool_error("sql", INSERT)
    approver.released.set()
    server.stop()
    assert notes() == 0


@pytest.mark.builds("asan", "tsan")
def test_the_wait_holds_no_connection_no_lock_and_no_slot(toolbox, postgres, approver):
    postgres.sql("CREATE TABLE notes (body text)")
    approver.wait_for_release()
    limits = {"maxConnections": 1, "callerLimits": {"concurrentCalls": 1, "callsPerMinute": 6}}
    config = [postgres.source(confirmWebhook=approver.webhook, **limits), tool("sql", "postgres-execute-sql")]
    server = toolbox.serve(config, env=approver.env)
    with ThreadPoolExecutor(5) as threads:
        writes = [threads.submit(server.client().rows, "sql", INSERT) for _ in range(5)]
        wait_until(lambda: len(approver.questions) == 5, "all questions to be open")
        assert samples_of(server)['toolbox_pool_busy_connections{source="db"}'] == 0
        postgres.sql("BEGIN; LOCK notes NOWAIT; COMMIT")
        assert server.client().rows("sql", {"sql": COUNT}) == [{"n": 0}]
        approver.released.set()
        assert [write.result() for write in writes] == [[]] * 5
    assert postgres.sql(COUNT) == "5"


@pytest.mark.builds("asan", "tsan")
def test_a_hang_up_at_any_moment_is_logged_as_it_ended(toolbox, serve, approver, notes):
    server = serve()
    client = server.client()
    approver.wait_for_release()
    connection = client.send(client.call_message("sql", INSERT))
    wait_until(lambda: approver.questions, "the question")
    connection.close()
    wait_until(lambda: audited(toolbox), "the call to end")
    approver.released.set()
    assert (audited(toolbox)[0]["outcome"], notes()) == ("cancelled", 0)

    # The hang-up now races with the approval, and with the write that follows it.
    connections = []
    approver.answer(lambda _: connections.pop().close() or YES)
    for count in range(2, 32):
        connections.append(client.connect())
        message = client.call_message("sql", INSERT)
        connections[0].request("POST", "/mcp", json.dumps(message).encode(), client.headers_for(message))
        wait_until(lambda count=count: len(audited(toolbox)) == count, "the call to end")
    assert notes() == [line["outcome"] for line in audited(toolbox)].count("ok")


@pytest.mark.builds("asan", "tsan")
def test_an_approval_outlasts_only_a_reload_that_spares_its_tool(toolbox, sqlite, approver, notes):
    source = sqlite.source(confirmWebhook=approver.webhook)
    kept, blocked, removed = (tool(name, "sqlite-execute-sql") for name in ["kept", "blocked", "removed"])
    server = toolbox.serve([source, kept, blocked, removed], "--config=tools.yaml", env=approver.env)
    approver.wait_for_release()
    with ThreadPoolExecutor(3) as threads:
        calls = [threads.submit(server.client().call, each["name"], INSERT) for each in [kept, blocked, removed]]
        wait_until(lambda: len(approver.questions) == 3, "all questions to be open")
        toolbox.write([source, kept, blocked | {"readOnly": True}])
        server.wait_for_log("Reloaded")
        approver.released.set()
        assert ["has changed since" in str(call.result()) for call in calls] == [False, True, True]
    assert notes() == 1


def test_fixed_writes_beside_row_filters(toolbox, sqlite, approver):
    sqlite.sql("CREATE TABLE notes (tenant, body)")
    tenant = {"name": "tenant", "type": "string", "description": "d", "boundValue": "acme"}
    rules = {"sessionParameters": [tenant], "rowFilters": {"notes": "tenant = :tenant"}}
    add = tool("add", "sqlite-sql", statement="INSERT INTO notes VALUES (?, 'a')", parameters=[tenant])
    config = [sqlite.source(confirmWebhook=approver.webhook, **rules), add, tool("sql", "sqlite-execute-sql")]
    client = toolbox.serve(config, env=approver.env).client()
    rows_of(client.call("add"))
    assert "'blocked'" in client.tool_error("sql", {"sql": "DELETE FROM notes"})
    assert (len(approver.questions), client.rows("sql", {"sql": COUNT})) == (1, [{"n": 1}])


@pytest.mark.slow
def test_a_faulty_set_up_does_not_load(toolbox, sqlite):
    url, good = "https://approvals.example/in-the-url", {"TOOLBOX_WEBHOOK_SECRET": SECRET, "EMPTY": ""}
    hook = {"confirmWebhook": url}
    cache = {"kind": "source", "name": "db", "type": "redis", "address": [f"{HOST}:1"]}
    for source, fields, env, message in [
        (sqlite.source(**hook), {}, {}, "TOOLBOX_WEBHOOK_SECRET, which is not set"),
        (sqlite.source(), hook, {"TOOLBOX_WEBHOOK_SECRET": "hunter22"}, "is not 24 or more bytes in base64"),
        (sqlite.source(confirmWebhook="${EMPTY}"), {}, good, '"confirmWebhook" is empty'),
        (sqlite.source(confirmWebhook="approvals.example/in-the-url"), {}, good, "must be a URL"),
        (sqlite.source(writeMode="allowed", **hook), {}, good, 'cannot go with "writeMode" allowed'),
        (sqlite.source(**hook), {"writeMode": "allowed"}, good, "widens it"),
        (sqlite.source(**hook), {"confirmWebhook": f"{url}2"}, good, "cannot replace"),
        (sqlite.source(), {"confirmTimeout": "1s"}, good, 'needs "confirmWebhook"'),
        (cache | hook, {}, good, 'cannot enforce "confirmWebhook"'),
    ]:
        done = toolbox.run("validate", config=[source, tool("sql", "sqlite-execute-sql", **fields)], env=env)
        assert done.returncode == 1 and message in done.stderr, done.stderr
        assert "in-the-url" not in done.stderr and "hunter22" not in done.stderr
    plain = [sqlite.source(confirmWebhook="http://approvals.example"), tool("sql", "sqlite-execute-sql")]
    assert "HTTP, not HTTPS" in toolbox.run("validate", config=plain, env=good).stderr
    for host, warns in ("localhost:80@approvals.example", True), ("user:pin@localhost", False):
        plain[0]["confirmWebhook"] = f"http://{host}"
        assert ("HTTP, not HTTPS" in toolbox.run("validate", config=plain, env=good).stderr) == warns


VERIFY = """
import json, sys
from standardwebhooks import Webhook, WebhookVerificationError

def verifies(secret, body, headers):
    try:
        return Webhook(secret).verify(body, headers)["tool"] == "sql"
    except WebhookVerificationError:
        return False

print(json.dumps([verifies(*case) for case in json.load(sys.stdin)]))
"""


@pytest.mark.slow
@pytest.mark.builds("asan", "release")
def test_the_standard_webhooks_library_verifies_the_signature(serve, approver):
    newer, unknown = (base64.b64encode(bytes([byte]) * 32).decode() for byte in [0, 255])
    server = serve(env={"TOOLBOX_WEBHOOK_SECRET": f"{SECRET} {newer}\n"})
    server.client().rows("sql", {"sql": "INSERT INTO notes VALUES ('é 😀')"})
    [request] = approver.requests
    body, headers = request.body.decode(), dict(request.headers)
    cases = [
        (SECRET, body, headers),
        (newer, body, headers),
        (unknown, body, headers),
        (SECRET, body.replace("INSERT", "insert"), headers),
        (SECRET, body, headers | {"webhook-id": "msg_other"}),
    ]
    python = pip_bin("standardwebhooks==1.4.2") / "python"
    assert json.loads(output_of(python, "-c", VERIFY, input=json.dumps(cases))) == [True, True, False, False, False]
