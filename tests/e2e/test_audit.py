"""--audit-log and /metrics."""

import hashlib
import hmac
import json
import resource
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from support import HOST, RpcError, tool, wait_until
from support.issuer import Issuer
from support.programs import debian_bin
from support.wire import samples_of

SECRET = {"name": "tenant", "type": "string", "secure": True}


@pytest.fixture
def config(sqlite):
    sqlite.sql("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)")
    return [
        sqlite.source(),
        tool("ask", "sqlite-execute-sql", readOnly=True),
        tool("change", "sqlite-execute-sql"),
        tool("one", "sqlite-sql", statement="SELECT 1 AS n"),
        tool("locked", "sqlite-sql", statement="SELECT 1 AS n", authRequired=["staff"]),
        tool("mine", "sqlite-sql", statement="SELECT {{.tenant}}", templateParameters=[SECRET]),
    ]


@pytest.fixture
def promtool():
    return shutil.which("promtool") or debian_bin("prometheus", release="bookworm") / "promtool"


def entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_each_call_is_one_line(toolbox, config):
    forged = 'SELECT n FROM t -- "\n/* {"tool":"forged"} */'
    with Issuer() as issuer:
        server = toolbox.serve([*config, issuer.service()], "--audit-log=audit.jsonl", "--enable-api")
        server.client(headers={"staff_token": issuer.token()}).rows("ask", {"sql": forged})
    client = server.client()
    client.tool_error("ask", {"sql": "DELETE FROM t"})
    client.rows("change", {"sql": "UPDATE t SET n = 0"})
    client.tool_error("mine", secure={"tenant": "acme_corp"})
    server.fetch("POST", "/api/tool/locked/invoke", {})

    log = toolbox.dir / "audit.jsonl"
    read, refused, written, secure, locked = entries(log)
    assert datetime.fromisoformat(read.pop("time")).tzinfo
    assert read.pop("durationMs") > 0
    assert len({entry.pop("requestId") for entry in [read, refused, written, secure, locked]}) == 5
    assert read == {
        "tool": "ask",
        "source": "db",
        "route": "http",
        "caller": [{"service": "staff", "subject": "7", "email": "ann@example.com"}],
        "secureParameters": [],
        "sql": forged,
        "guard": "allowed",
        "rows": 2,
        "outcome": "ok",
        "rpcId": "1",
        "clientAddress": HOST,
    }
    assert (refused["guard"], refused["outcome"], refused["sql"]) == ("refused", "refused", "DELETE FROM t")
    assert (written["guard"], written["rowsAffected"], written["caller"]) == ("none", 2, [])
    assert (secure["secureParameters"], secure["outcome"]) == (["tenant"], "error")
    assert (locked["route"], locked["outcome"]) == ("api", "unauthorized")
    assert "acme_corp" not in log.read_text()
    assert log.stat().st_mode & 0o777 == 0o600


def test_a_line_can_be_found_from_other_systems_logs(toolbox, config):
    server = toolbox.serve(config, "--audit-log=audit.jsonl", "--enable-api")
    traces = ["ab" * 16, "cd" * 16]
    in_header, in_meta = (f"00-{trace}-{'1' * 16}-01" for trace in traces)
    headers = {"traceparent": in_header, "X-Request-Id": 'from "gateway"', "X-Forwarded-For": "x" * 999 + ", 192.0.2.7"}
    client = server.client(headers=headers)
    client.call("one", _meta={"traceparent": in_meta})
    client.call("one", _meta={"traceparent": "malformed"})
    client.fetch("POST", "/api/tool/one/invoke", {})
    toolbox.invoke("one", {}, "--audit-log=audit.jsonl")
    *served, local = entries(toolbox.dir / "audit.jsonl")
    assert [line["traceId"] for line in served] == [traces[1], traces[0], traces[0]]
    for line in served:
        assert (line["requestId"], line["clientAddress"]) == ('from "gateway"', HOST)
        assert line["forwardedFor"].endswith("x, 192.0.2.7") and len(line["forwardedFor"]) == 256
    assert local["requestId"] and not local.keys() & {"traceId", "clientAddress", "forwardedFor", "rpcId"}


@pytest.mark.builds("asan", "release")
def test_it_says_which_tenant_changed_what(toolbox, sqlite, config):
    tenant = {"name": "tenant", "type": "integer", "description": "d", "boundHeader": "X-Tenant", "audit": "value"}
    parameters = [
        {"name": "n", "type": "integer", "default": 1},
        {"name": "email", "type": "string", "audit": "hash", "excludedValues": ["bob@example.com"]},
        {"name": "copy", "type": "string", "valueFromParam": "email"},
        {"name": "user", "type": "integer", "secure": True, "audit": "hash"},
        {"name": "key", "type": "string", "secure": True},
    ]
    statement = "UPDATE t SET n = ? WHERE ? || ? || ? || ? <> ''"
    config += [tool("set", "sqlite-sql", statement=statement, parameters=parameters, sessionParameters=[tenant])]

    def log_of(*flags, env=None):
        log = toolbox.dir / "audit.jsonl"
        log.unlink(missing_ok=True)
        client = toolbox.serve(config, "--audit-log", log, *flags, env=env).client(headers={"X-Tenant": "42"})
        for email in ["ann@example.com", "bob@example.com"]:
            client.call("set", {"email": email}, {"user": 7, "key": "open-sesame"})
        assert "example.com" not in log.read_text() and "sesame" not in log.read_text()
        return entries(log)

    def plain(text):
        return f"sha256:{hashlib.sha256(text).hexdigest()}"

    def keyed(text):
        return f"hmac-sha256:{hmac.new(b'pepper', text, 'sha256').hexdigest()}"

    written, failed = log_of()
    assert written["arguments"] == {"email": plain(b"ann@example.com"), "user": plain(b"7"), "tenant": 42}
    assert (written["rowsAffected"], failed["arguments"]) == (2, {"user": plain(b"7"), "tenant": 42})
    written, _ = log_of("--audit-arguments", env={"TOOLBOX_AUDIT_KEY": "pepper"})
    assert written["arguments"] == {"n": 1, "email": keyed(b"ann@example.com"), "user": keyed(b"7"), "tenant": 42}
    assert "needs --audit-log" in toolbox.run("--stdio", "--audit-arguments").stderr


@pytest.mark.builds("asan", "tsan")
def test_rotation_under_load_loses_no_line(toolbox, config):
    server = toolbox.serve(config, "--audit-log=audit.jsonl")
    log = toolbox.dir / "audit.jsonl"
    with ThreadPoolExecutor(4) as threads:
        calls = [threads.submit(server.client().rows, "one") for _ in range(200)]
        calls[20].result()
        old = log.rename(toolbox.dir / "old.jsonl")
        server.process.send_signal(signal.SIGHUP)
        wait_until(log.exists)
    server.client().rows("one")
    assert entries(log)
    assert len(entries(old)) + len(entries(log)) == 201
    assert samples_of(server)['toolbox_calls_total{tool="one",outcome="ok"}'] == 201


def test_a_full_disk_is_reported_and_leaves_whole_lines(toolbox, config):
    log = toolbox.dir / "audit.jsonl"
    log.write_text("{}\n" * 10000)
    server = toolbox.serve(config, "--audit-log", log)
    usual = resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (log.stat().st_size + 20, resource.RLIM_INFINITY))
    assert [server.client().rows("one") for _ in range(3)] == [[{"n": 1}]] * 3
    assert server.log.count("unable to write the audit log") == 1
    assert samples_of(server)["toolbox_audit_lost_lines_total"] == 3

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, usual)
    server.client().rows("one")
    assert "3 lines were lost" in server.log
    assert [entry["tool"] for entry in entries(log) if entry] == ["one"]


def test_every_route_is_logged_with_how_its_call_ended(toolbox, config):
    endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT count(*) FROM c"
    config += [
        tool("slow", "sqlite-sql", statement=endless, queryTimeout="50ms"),
        tool("few", "sqlite-sql", statement="SELECT n FROM t", maxQueryResultRows=1),
        tool("careful", "sqlite-execute-sql", writeMode="confirm"),
    ]
    toolbox.invoke("one", {}, "--audit-log=audit.jsonl", config=config)
    client = toolbox.stdio(None, "--audit-log=audit.jsonl").client()
    client.tool_error("slow")
    client.call("few")
    client.exchange(client.call_message("careful", {"sql": "DELETE FROM t"}))
    client.exchange(client.call_message("mine", {"tenant": "acme_corp"}))
    log = toolbox.dir / "audit.jsonl"
    assert [(e["route"], e["guard"], e["outcome"], e.get("truncatedBy")) for e in entries(log)] == [
        ("cli", "none", "ok", None),
        ("stdio", "none", "timeout", None),
        ("stdio", "none", "ok", "maxQueryResultRows"),
        ("stdio", "asked", "unconfirmed", None),
        ("stdio", "none", "invalid", None),
    ]
    assert "acme_corp" not in log.read_text()


def test_a_log_that_cannot_be_reopened_stays_in_use(toolbox, config):
    (toolbox.dir / "logs").mkdir()
    server = toolbox.serve(config, "--audit-log=logs/audit.jsonl")
    moved = (toolbox.dir / "logs").rename(toolbox.dir / "moved")
    server.process.send_signal(signal.SIGHUP)
    server.wait_for_log("unable to reopen the audit log")
    server.client().rows("one")
    assert len(entries(moved / "audit.jsonl")) == 1


def test_a_log_that_cannot_be_opened_stops_the_start(toolbox, config):
    done = toolbox.run("--stdio", "--audit-log=missing/audit.jsonl", config=config)
    assert done.returncode == 1
    assert "missing/audit.jsonl" in done.stderr


@pytest.mark.slow
def test_metrics_satisfy_promtool(toolbox, config, promtool):
    odd = {"kind": "source", "name": 'a "b"\\\nc', "type": "sqlite", "database": ":memory:"}
    server = toolbox.serve([*config, odd])
    client = server.client()
    client.rows("ask", {"sql": "SELECT 1"})
    client.tool_error("ask", {"sql": "DELETE FROM t"})
    with pytest.raises(RpcError):
        client.call("locked")

    page = server.fetch("GET", "/metrics")
    assert page.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    checked = subprocess.run([promtool, "check", "metrics"], input=page.text, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr.strip()) == (0, "")
    expected = {
        'toolbox_calls_total{tool="ask",outcome="ok"}': 1,
        'toolbox_refusals_total{tool="ask",reason="guard"}': 1,
        'toolbox_refusals_total{tool="locked",reason="token"}': 1,
        'toolbox_call_duration_seconds_bucket{tool="ask",le="+Inf"}': 2,
        'toolbox_call_duration_seconds_count{tool="ask"}': 2,
        'toolbox_http_errors_total{status="401"}': 1,
        'toolbox_pool_max_connections{source="db"}': 8,
        'toolbox_pool_queued_calls{source="db"}': 0,
    }
    assert samples_of(server).items() >= expected.items()
    assert samples_of(server)['toolbox_pool_connections{source="db"}'] >= 1
