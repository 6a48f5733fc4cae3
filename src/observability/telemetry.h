/* Spans and metrics under upstream's names, which follow OpenTelemetry's conventions for MCP. Without a collector,
 * none of these does anything. */
#pragma once

#include "mcp/mcp.h"
#include "observability/options.h"

bool tb_telemetry_start(const tb_observe_options *options, tb_error *err);
void tb_telemetry_end(void);

/* Sets `traces` and `observer`, and adds the span of the server's start. */
void tb_telemetry_observe_mcp(tb_mcp_options *options);

/* On whichever thread finished the call. */
void tb_telemetry_note_call(const tb_invocation *invocation);

/* An SSE stream or a stdio connection; `started` is tb_now() at its opening. `group` is absent unless it exists. */
void tb_telemetry_session_opened(tb_mcp_transport transport, tb_str group);
void tb_telemetry_session_closed(tb_mcp_transport transport, tb_str group, int64_t started);

/* A span for a request that is no MCP message and no call. */
void tb_telemetry_note_lookup(const char *span_name, tb_pair subject, int64_t started);
