"""Traces and metrics over OTLP, decoded by OpenTelemetry's own classes."""

import ssl

import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from support import HOST, WAIT_TIMEOUT, RpcError, free_port, tool, wait_until
from support.certificates import make_certificate
from support.relay import Relay
from support.standin import Reply, StandIn, act_as_metadata_server
from support.wire import open_sse

CONFIG = [
    {"kind": "source", "name": "db", "type": "sqlite", "database": ":memory:"},
    tool("echo", "sqlite-sql", statement="SELECT ? AS v", parameters=[{"name": "v", "type": "string", "secure": True}]),
    tool("one", "sqlite-sql", statement="SELECT 1 AS n"),
    tool("broken", "sqlite-sql", statement="SELECT missing"),
]
TRACE, CALLER = "ab" * 16, "cd" * 8
OFTEN = {"OTEL_BSP_SCHEDULE_DELAY": "20", "OTEL_METRIC_EXPORT_INTERVAL": "100"}
HTTP = {"network.transport": "tcp", "network.protocol.name": "http", "network.protocol.version": "1.1"}


def attributes(message):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in message.attributes}


class Collector(StandIn):
    def __init__(self):
        super().__init__()
        self.routes = {"/v1/traces": b"", "/v1/metrics": b""}

    def batches(self):
        return [ExportTraceServiceRequest.FromString(r.body).resource_spans[0] for r in self.asked("/v1/traces")]

    def spans(self, name):
        return [span for batch in self.batches() for span in batch.scope_spans[0].spans if span.name == name]

    def points(self, name):
        """The latest ones of that metric."""
        latest = ExportMetricsServiceRequest.FromString(self.asked("/v1/metrics")[-1].body)
        [metric] = [m for m in latest.resource_metrics[0].scope_metrics[0].metrics if m.name == name]
        data = getattr(metric, metric.WhichOneof("data"))
        assert data.aggregation_temporality == 2
        return list(data.data_points)


@pytest.fixture
def collector(toolbox):
    toolbox.env["OTEL_EXPORTER_OTLP_TIMEOUT"] = str(WAIT_TIMEOUT * 1000)  # for the last export, on a loaded machine
    with Collector() as running:
        yield running


@pytest.mark.builds("asan", "release", "tsan")
def test_a_call_joins_the_callers_trace(toolbox, collector):
    env = {"OTEL_EXPORTER_OTLP_HEADERS": "x-key=a%20b", "OTEL_RESOURCE_ATTRIBUTES": "team=data, service.name=lost"}
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, "--telemetry-service-name=shop", env=env)
    meta = {"traceparent": f"00-{TRACE}-{CALLER}-01", "dev.mcp-toolbox/telemetry": {"client.model": "m"}}
    server.client().call("echo", secure={"v": "secret-value"}, _meta=meta)
    assert server.stop() == 0

    [call], [transport] = collector.spans("tools/call echo"), collector.spans("toolbox/server/mcp/http")
    assert (call.trace_id.hex(), transport.trace_id.hex()) == (TRACE, TRACE)
    assert (call.parent_span_id, transport.parent_span_id.hex()) == (transport.span_id, CALLER)
    assert (call.kind, call.status.code) == (call.SPAN_KIND_SERVER, 0)
    [start] = collector.spans("toolbox/server/init")
    assert 1e18 < start.start_time_unix_nano < call.start_time_unix_nano < call.end_time_unix_nano
    assert attributes(call) == HTTP | {
        "mcp.method.name": "tools/call",
        "mcp.protocol.version": "2026-07-28",
        "jsonrpc.request.id": "1",
        "toolset.name": "",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "echo",
        "client.model": "m",
    }
    assert attributes(collector.batches()[0].resource).items() >= {"service.name": "shop", "team": "data"}.items()
    for request in collector.requests:
        assert (request.headers["x-key"], request.headers["Content-Type"]) == ("a b", "application/x-protobuf")
        assert b"secret-value" not in request.body


def test_failures_and_durations(toolbox, collector):
    flags = ("--telemetry-otlp", collector.host, "--enable-api")
    server = toolbox.serve(CONFIG, *flags, env={"OTEL_EXPORTER_OTLP_INSECURE": "true"})
    client = server.client()
    client.rows("one"), client.rows("one"), client.tool_error("broken")
    for method in ("tools/call", "made/up", "made/up/too"):
        with pytest.raises(RpcError):
            client.request(method, {"name": "absent"} if method == "tools/call" else {})
    server.fetch("POST", "/api/tool/one/invoke", {})
    server.stop()

    [failed] = collector.spans("tools/call")
    assert (failed.status.code, attributes(failed)["jsonrpc.error.code"]) == (2, -32602)
    assert "absent" in failed.status.message
    assert [attributes(span) for span in collector.spans("toolbox/server/tool/invoke")] == [{"tool_name": "one"}]

    def counts(metric, *keys):
        return {tuple(attributes(point).get(key) for key in keys): point.count for point in collector.points(metric)}

    assert counts("mcp.server.operation.duration", "mcp.method.name", "gen_ai.tool.name", "error.type") == {
        ("tools/call", "one", None): 2,
        ("tools/call", "broken", None): 1,
        ("tools/call", None, "invalid_params"): 1,
        ("_OTHER", None, "method_not_found"): 2,
    }
    executions = "toolbox.tool.execution.duration"
    assert counts(executions, "gen_ai.tool.name", "error.type") == {("one", None): 3, ("broken", "error"): 1}
    point = collector.points(executions)[0]
    assert (sum(point.bucket_counts), len(point.bucket_counts)) == (3, len(point.explicit_bounds) + 1)
    assert 0 < point.min <= point.max < point.sum


def test_no_label_holds_what_a_client_made_up(toolbox, collector):
    server = toolbox.serve([*CONFIG, {"kind": "group", "name": "real"}], "--telemetry-otlp", collector.url)
    other_version = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
    for path, message in [
        ("/mcp", {"method": "made-up"}),
        ("/mcp", {"method": "made-up", "id": 1, "params": other_version}),
        ("/mcp/made-up", {"method": "initialize", "id": 1}),
        ("/mcp/made-up", {"method": "notifications/initialized"}),
        ("/mcp/real", {"method": "notifications/initialized"}),
    ]:
        server.fetch("POST", path, {"jsonrpc": "2.0", **message})
    server.stop()
    series = [attributes(point) for point in collector.points("mcp.server.operation.duration")]
    assert {(labels["mcp.method.name"], labels.get("toolset.name")) for labels in series} == {
        ("_OTHER", ""),
        ("initialize", None),
        ("notifications/initialized", None),
        ("notifications/initialized", "real"),
    }


def test_a_session_is_counted_while_it_is_open(toolbox, collector):
    server = toolbox.stdio(CONFIG, "--telemetry-otlp", collector.url, env=OFTEN)
    server.client().rows("one")
    wait_until(lambda: collector.asked("/v1/metrics") and collector.spans("toolbox/server/mcp/stdio"))
    assert [point.as_int for point in collector.points("toolbox.server.mcp.active_sessions")] == [1]
    server.stop()
    assert [point.as_int for point in collector.points("toolbox.server.mcp.active_sessions")] == [0]
    [session] = collector.points("mcp.server.session.duration")
    assert (session.count, attributes(session)["network.transport"]) == (1, "pipe")


@pytest.mark.parametrize(("sampler", "kept"), [("", [1, 2]), ("parentbased_always_off", [1]), ("always_off", [])])
def test_sampling(toolbox, collector, sampler, kept):
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, env={"OTEL_TRACES_SAMPLER": sampler})
    client = server.client()
    for meta in ({"traceparent": f"00-{TRACE}-{CALLER}-01"}, {}, {"traceparent": f"00-{TRACE}-{CALLER}-00"}):
        client.call("one", _meta=meta)
    server.stop()
    assert [int(attributes(span)["jsonrpc.request.id"]) for span in collector.spans("tools/call one")] == kept


@pytest.mark.builds("asan", "tsan")
def test_a_silent_collector_holds_up_no_call(toolbox, collector):
    collector.hold("/v1/traces")
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, env=OFTEN)
    wait_until(lambda: collector.asked("/v1/traces"))
    assert all(server.client().rows("one") == [{"n": 1}] for _ in range(20))
    assert len(collector.asked("/v1/traces")) == 1
    collector.released.set()
    wait_until(lambda: len(collector.spans("tools/call one")) == 20, "the spans that waited")


@pytest.mark.builds("asan", "tsan")
def test_the_exit_gives_up_on_a_silent_collector(toolbox, collector):
    collector.hold("/v1/traces")
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, env={"OTEL_EXPORTER_OTLP_TIMEOUT": ""})
    assert server.stop() == 0
    assert "unable to export traces" in server.log


def test_a_dead_collector_is_reported_once(toolbox):
    server = toolbox.serve(CONFIG, "--telemetry-otlp", f"http://127.0.0.1:{free_port()}", env=OFTEN)
    server.wait_for_log("unable to export")
    assert server.client().rows("one") == [{"n": 1}]
    server.stop()
    assert server.log.count("unable to export traces") == 1


def test_a_collector_that_takes_only_traces_is_reported_once(toolbox, collector):
    del collector.routes["/v1/metrics"]
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, env=OFTEN)
    wait_until(lambda: server.client().rows("one") and len(collector.asked("/v1/metrics")) > 3)
    assert server.log.count("unable to export") == 1


def test_the_standard_variables_shape_each_signal_as_upstream_reads_them(toolbox, upstream, collector):
    make_certificate(toolbox.dir, "collector")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(toolbox.dir / "collector.pem", toolbox.dir / "collector.key")
    collector.routes = {"/own": b"", "/base/v1/metrics": b""}
    with Relay(collector.server_port, tls) as front:
        host = f"{HOST}:{front.port}"
        settings = {
            "ENDPOINT": f"https://{host}/base/",
            "TRACES_ENDPOINT": f"https://{host}/own",
            "HEADERS": "x-key=all",
            "TRACES_HEADERS": "x-key=traces",
            "CERTIFICATE": str(toolbox.dir / "collector.pem"),
        }
        env = OFTEN | {f"OTEL_EXPORTER_OTLP_{name}": value for name, value in settings.items()}
        for launcher in (upstream, toolbox):
            server = launcher.serve(CONFIG, "--telemetry-otlp", host, env=env)
            server.client().rows("one")
            is_ours = launcher is toolbox

            def seen(is_ours=is_ours):
                own = (r for r in list(collector.requests) if ("toolbox" in r.headers["User-Agent"]) == is_ours)
                return {(request.path, request.headers["x-key"]) for request in own}

            wait_until(lambda: len(seen()) == 2, "both signals")
            assert seen() == {("/own", "traces"), ("/base/v1/metrics", "all")}
            server.stop()


def test_requests_have_upstreams_spans_and_series(toolbox, upstream):
    prompt = {"kind": "prompt", "name": "p", "messages": [{"content": "Hello."}]}
    config = [*CONFIG, prompt, {"kind": "resource", "name": "r", "type": "text", "text": "Hello."}]
    metrics = ["mcp.server.operation.duration", "mcp.server.session.duration", "toolbox.server.mcp.active_sessions"]

    unlike = ("mcp.session.id", "gen_ai.operation.name")  # we leave the first out, and give more spans the second

    def observe(launcher):
        with Collector() as collector:
            env = OFTEN | {"OTEL_EXPORTER_OTLP_INSECURE": "true"}
            server = launcher.serve(config, "--telemetry-otlp", collector.host, "--enable-api", env=env)
            client = server.client()
            client.rows("one"), client.tools(), client.request("prompts/get", {"name": "p"})
            client.request("resources/read", {"uri": "text://r"})
            server.fetch("GET", "/api/tool/one"), server.fetch("GET", "/api/toolset")
            server.fetch("POST", "/api/tool/one/invoke", {})
            open_sse(server)[0].close()
            wait_until(lambda: collector.spans("toolbox/server/mcp/sse"))
            exports = len(collector.asked("/v1/metrics"))
            wait_until(lambda: len(collector.asked("/v1/metrics")) > exports + 1)
            server.stop()
        spans = [span for batch in collector.batches() for span in batch.scope_spans[0].spans]
        return {
            (span.name, span.kind, *sorted(pair for pair in attributes(span).items() if pair[0] not in unlike))
            for span in spans
            if not span.name.endswith(("/init", "/connect"))
        } | {(name, *sorted(attributes(point).items())) for name in metrics for point in collector.points(name)}

    assert observe(toolbox) == observe(upstream)


def test_a_busy_collector_is_asked_again(toolbox, collector):
    statuses = iter([503])
    collector.routes["/v1/traces"] = lambda _: Reply(status=next(statuses, 200))
    server = toolbox.serve(CONFIG, "--telemetry-otlp", collector.url, env=OFTEN)
    wait_until(lambda: len(collector.spans("toolbox/server/init")) == 2)
    assert "unable to export" not in server.log


def test_a_token_that_google_rejects_is_replaced(toolbox, collector):
    env = act_as_metadata_server(collector) | {"CLOUDSDK_API_ENDPOINT_OVERRIDES_TELEMETRY": collector.url}
    tokens = iter(["revoked"])
    collector.routes |= {
        "/computeMetadata/v1/instance/service-accounts/default/token": lambda _: {"access_token": next(tokens, "new")},
        "/v1/traces": lambda request: Reply(status=200 if request.headers["Authorization"] == "Bearer new" else 401),
    }
    assert toolbox.invoke("one", {}, "--telemetry-gcp", "--telemetry-gcp-project=p", config=CONFIG, env=env)
    assert [r.headers["Authorization"] for r in collector.asked("/v1/traces")] == ["Bearer revoked", "Bearer new"]


def test_google_cloud(toolbox, collector):
    env = act_as_metadata_server(collector) | {"CLOUDSDK_API_ENDPOINT_OVERRIDES_TELEMETRY": collector.url}
    assert "--telemetry-gcp-project" in toolbox.run("invoke", "one", "--telemetry-gcp", config=CONFIG, env=env).stderr

    collector.routes["/computeMetadata/v1/project/project-id"] = b"found"
    collector.routes["/computeMetadata/v1/instance/zone"] = b"projects/1/zones/europe-west1-b"
    for flags, project in [((), "found"), (("--telemetry-gcp-project=given",), "given")]:
        assert toolbox.invoke("one", {}, "--telemetry-gcp", *flags, env=env) == [{"n": 1}]
        resource = attributes(collector.batches()[-1].resource)
        assert (resource["gcp.project_id"], resource["location"]) == (project, "europe-west1-b")
        assert collector.asked("/v1/metrics")[-1].headers["Authorization"] == "Bearer google-token"
