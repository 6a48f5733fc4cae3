#include "observability/telemetry.h"

#include "base/encoding.h"
#include "base/number.h"
#include "base/system.h"
#include "observability/exporter.h"
#include "observability/outcome.h"

#include <stdlib.h>

static const double duration_bounds[] = {0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300};

#define DURATION_METRIC(its_name, its_help) \
    { \
        .name = (its_name), .unit = "s", .help = (its_help), .bounds = duration_bounds, \
        .bound_count = TB_COUNT(duration_bounds), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

static tb_metric operations = DURATION_METRIC("mcp.server.operation.duration", "Time to answer an MCP request.");
static tb_metric sessions = DURATION_METRIC("mcp.server.session.duration", "How long an MCP session lasted.");
static tb_metric executions = DURATION_METRIC("toolbox.tool.execution.duration", "Time to run a tool.");
static tb_metric open_sessions = {
    .name = "toolbox.server.mcp.active_sessions",
    .unit = "{session}",
    .help = "MCP sessions that are open.",
    .lock = PTHREAD_MUTEX_INITIALIZER,
};
static tb_metric *const metrics[] = {&operations, &sessions, &executions, &open_sessions, NULL};

static struct {
    atomic_bool is_on;
    tb_arena arena;
    int64_t started;
    double sampled_share;
    bool follows_parent;
} telemetry;

static void configure_sampler(void)
{
    tb_str name = tb_str_trim(tb_str_of(getenv("OTEL_TRACES_SAMPLER")));
    double share;
    telemetry.follows_parent = !name.len || tb_str_skip(&name, "parentbased_");
    telemetry.sampled_share = !tb_str_is(name, "always_off");
    if (tb_str_is(name, "traceidratio") && tb_parse_float(tb_str_of(getenv("OTEL_TRACES_SAMPLER_ARG")), &share))
        telemetry.sampled_share = share;
}

bool tb_telemetry_start(const tb_observe_options *options, tb_error *err)
{
    tb_collectors collectors = {0};
    bool ok = tb_collectors_configure(&telemetry.arena, options, &collectors, err);
    if (ok && collectors.count)
        ok = tb_exporter_start(collectors, metrics, err);
    if (!ok || !collectors.count) {
        tb_arena_release(&telemetry.arena);
        return ok;
    }
    configure_sampler();
    telemetry.started = tb_now();
    telemetry.is_on = true;
    return true;
}

void tb_telemetry_end(void)
{
    if (!atomic_exchange(&telemetry.is_on, false))
        return;
    tb_exporter_end();
    tb_arena_release(&telemetry.arena);
}

static void read_hex(const char *hex, char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)((unsigned)tb_hex_digit(hex[2 * i]) << 4 | (unsigned)tb_hex_digit(hex[2 * i + 1]));
}

/* The text is absent or well-formed: 00-TRACE-SPAN-FLAGS. */
static bool read_traceparent(tb_str text, tb_span_context *context)
{
    enum { TRACE_AT = 3, SPAN_AT = 36, FLAGS_AT = 53, LENGTH = 55 };
    if (text.len < LENGTH)
        return false;
    char flags;
    read_hex(text.data + TRACE_AT, context->trace_id, sizeof context->trace_id);
    read_hex(text.data + SPAN_AT, context->span_id, sizeof context->span_id);
    read_hex(text.data + FLAGS_AT, &flags, 1);
    context->sampled = flags & 1;
    return true;
}

static tb_span_context new_trace(void)
{
    tb_span_context context = {0};
    tb_random_bytes(&context, offsetof(tb_span_context, sampled));
    return context;
}

/* The trace's id decides, so that every process with the same share keeps the same traces. */
static bool is_sampled(const tb_span_context *context, const tb_span_context *parent)
{
    if (parent && telemetry.follows_parent)
        return parent->sampled;
    uint64_t draw = 0;
    for (size_t i = sizeof context->trace_id - sizeof draw; i < sizeof context->trace_id; i++)
        draw = draw << 8 | (unsigned char)context->trace_id[i];
    return (double)(draw >> 11) * 0x1p-53 < telemetry.sampled_share;
}

static tb_span timed_span(const char *name, int64_t started, int64_t finished)
{
    int64_t to_wall_time = tb_wall_time() - tb_now();
    return (tb_span){.name = tb_str_of(name), .start = started + to_wall_time, .end = finished + to_wall_time};
}

static void add_lone_span(tb_span span, tb_pair attribute)
{
    span.attributes = &attribute;
    span.attribute_count = 1;
    span.context = new_trace();
    if (is_sampled(&span.context, NULL))
        tb_exporter_add(&span);
}

/* clang-format off */
#define PROTOCOL_LABELS(over_http) \
    {"network.protocol.name", (over_http) ? TB_STR("http") : TB_STR("stdio")}, \
    {"network.protocol.version", (over_http) ? TB_STR("1.1") : (tb_str){0}}
#define NETWORK_LABELS(over_http) \
    {"network.transport", (over_http) ? TB_STR("tcp") : TB_STR("pipe")}, PROTOCOL_LABELS(over_http)
/* clang-format on */

static const char *error_type(int code)
{
    static const struct {
        int code;
        const char *type;
    } types[] = {
        {0, NULL},
        {TB_RPC_PARSE_ERROR, "parse_error"},
        {TB_RPC_INVALID_REQUEST, "invalid_request"},
        {TB_RPC_METHOD_NOT_FOUND, "method_not_found"},
        {TB_RPC_INVALID_PARAMS, "invalid_params"},
        {TB_RPC_INTERNAL_ERROR, "internal_error"},
    };
    for (size_t i = 0; i < TB_COUNT(types); i++)
        if (types[i].code == code)
            return types[i].type;
    return "jsonrpc_error";
}

/* Text that a client made up is no label, or clients could fill the series with it. */
static tb_pairs request_labels(tb_arena *arena, const tb_mcp_record *record)
{
    bool is_call = tb_str_is(record->method, "tools/call"), is_prompt = tb_str_is(record->method, "prompts/get");
    tb_str none = {0};
    const char *operation = is_call ? "execute_tool" : is_prompt ? "get_prompt" : "read_resource";
    tb_pair labels[] = {
        {"mcp.method.name", record->method_is_known ? record->method : TB_STR("_OTHER")},
        NETWORK_LABELS(record->request->transport != TB_MCP_STDIO),
        {"mcp.protocol.version", record->version},
        {"toolset.name", record->group},
        {"gen_ai.operation.name", record->target.data ? tb_str_of(operation) : none},
        {"gen_ai.tool.name", is_call ? record->target : none},
        {"gen_ai.prompt.name", is_prompt ? record->target : none},
        {"error.type", tb_str_of(error_type(record->error_code))},
    };
    tb_pairs pairs = {0};
    for (size_t i = 0; i < TB_COUNT(labels); i++)
        TB_PUSH(arena, &pairs, labels[i]);
    return pairs;
}

/* A request is two spans: the transport's, and under it the method's, which SQL comments name. */
static void trace_request(tb_arena *arena, const tb_mcp_record *record, tb_pairs attributes)
{
    tb_span_context caller, own;
    const tb_span_context *parent = read_traceparent(record->caller_traceparent, &caller) ? &caller : NULL;
    if (!read_traceparent(record->traceparent, &own))
        own = new_trace();
    if (parent)
        memcpy(own.trace_id, parent->trace_id, sizeof own.trace_id);
    if (!is_sampled(&own, parent))
        return;

    bool over_stdio = record->request->transport == TB_MCP_STDIO;
    tb_span outer = timed_span(over_stdio ? "toolbox/server/mcp/stdio" : "toolbox/server/mcp/http", record->started,
                               record->finished);
    outer.is_server = true;
    outer.context = own;
    tb_random_bytes(outer.context.span_id, sizeof outer.context.span_id);
    outer.parent = parent;
    outer.attributes = &(tb_pair){"toolset.name", tb_pairs_get(attributes, "toolset.name")};
    outer.attribute_count = 1;
    outer.error = record->error_code ? record->error_message : (tb_str){0};
    tb_exporter_add(&outer);
    if (!record->method.len)
        return;

    TB_PUSH(arena, &attributes, (tb_pair){"jsonrpc.request.id", record->id});
    if (tb_str_is(record->method, "resources/read"))
        TB_PUSH(arena, &attributes, (tb_pair){"gen_ai.resource.name", record->target});
    TB_EACH (attribute, record->attributes)
        if (tb_str_starts(tb_str_of(attribute->name), "client"))
            TB_PUSH(arena, &attributes, *attribute);
    tb_span inner = outer;
    inner.name = record->target.data
                     ? tb_format(arena, "%.*s %.*s", TB_STR_ARG(record->method), TB_STR_ARG(record->target))
                     : record->method;
    inner.context = own;
    inner.parent = &outer.context;
    inner.attributes = attributes.items;
    inner.attribute_count = attributes.count;
    inner.error_code = record->error_code;
    tb_exporter_add(&inner);
}

static void note_request(const tb_mcp_record *record)
{
    tb_arena scratch = {0};
    tb_pairs labels = request_labels(&scratch, record);
    tb_metric_record(&operations, labels.items, labels.count, tb_seconds_between(record->started, record->finished));
    trace_request(&scratch, record, labels);
    tb_arena_release(&scratch);
}

void tb_telemetry_observe_mcp(tb_mcp_options *options)
{
    if (!telemetry.is_on)
        return;
    options->traces = true;
    options->observer = note_request;
    add_lone_span(timed_span("toolbox/server/init", telemetry.started, tb_now()), (tb_pair){0});
}

void tb_telemetry_note_call(const tb_invocation *invocation)
{
    if (!telemetry.is_on)
        return;
    tb_str tool = tb_str_of(invocation->tool->name), route = tb_str_of(invocation->route);
    tb_str failure = tb_str_of(invocation->job.ok ? NULL : tb_call_outcome(invocation));
    bool is_cli = tb_str_is(route, "cli");
    tb_pair labels[] = {
        {"gen_ai.tool.name", tool},
        PROTOCOL_LABELS(!is_cli && !tb_str_is(route, "stdio")),
        {"error.type", failure},
    };
    tb_metric_record(&executions, labels, TB_COUNT(labels),
                     tb_seconds_between(invocation->started, invocation->finished));
    if (!is_cli && !tb_str_is(route, "api"))
        return;
    tb_span span = timed_span("toolbox/server/tool/invoke", invocation->started, invocation->finished);
    span.error = failure;
    add_lone_span(span, (tb_pair){"tool_name", tool});
}

void tb_telemetry_note_lookup(const char *span_name, tb_pair subject, int64_t started)
{
    if (telemetry.is_on)
        add_lone_span(timed_span(span_name, started, tb_now()), subject);
}

static void record_session(tb_metric *metric, tb_mcp_transport transport, tb_str group, double value)
{
    tb_pair labels[] = {
        NETWORK_LABELS(transport != TB_MCP_STDIO),
        {"mcp.protocol.version", transport == TB_MCP_SSE ? TB_STR("2024-11-05") : (tb_str){0}},
        {"toolset.name", group},
    };
    tb_metric_record(metric, labels, TB_COUNT(labels), value);
}

void tb_telemetry_session_opened(tb_mcp_transport transport, tb_str group)
{
    if (telemetry.is_on)
        record_session(&open_sessions, transport, group, 1);
}

void tb_telemetry_session_closed(tb_mcp_transport transport, tb_str group, int64_t started)
{
    if (!telemetry.is_on)
        return;
    int64_t now = tb_now();
    record_session(&open_sessions, transport, group, -1);
    record_session(&sessions, transport, group, tb_seconds_between(started, now));
    if (transport == TB_MCP_SSE) {
        tb_span span = timed_span("toolbox/server/mcp/sse", started, now);
        span.is_server = true;
        add_lone_span(span, (tb_pair){"toolset.name", group});
    }
}
