/* Watching what the process does: telemetry, the audit log and /metrics. There is one of each, for the process. */
#pragma once

#include "mcp/mcp.h"

typedef struct {
    const char *otlp_endpoint; /* --telemetry-otlp, or NULL */
    bool gcp;                  /* --telemetry-gcp */
    const char *gcp_project;   /* --telemetry-gcp-project, or NULL */
    const char *service_name;  /* --telemetry-service-name */
    const char *audit_log;     /* --audit-log, or NULL */
    bool audit_arguments;      /* --audit-arguments */
} tb_observe_options;

/* Before the first call and after the last. The options are borrowed until the end, which sends what is left
 * and waits a short while at most. */
bool tb_observe_start(const tb_observe_options *options, tb_error *err);
void tb_observe_end(void);

/* Sets `traces` and `observer`, if telemetry is on. */
void tb_observe_mcp(tb_mcp_options *options);

/* An SSE stream or a stdio connection; `started` is tb_now() at its opening. `group` is absent unless it exists. */
void tb_observe_session_opened(tb_mcp_transport transport, tb_str group);
void tb_observe_session_closed(tb_mcp_transport transport, tb_str group, int64_t started);

/* A span for a request that is no MCP message and no call. */
void tb_observe_lookup(const char *span_name, tb_pair subject, int64_t started);

/* On SIGHUP. */
void tb_audit_reopen(void);

void tb_metrics_note_http_error(int status);
void tb_metrics_note_reload(bool ok);

#define TB_METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The body of /metrics. It does not block. */
void tb_metrics_write(tb_buf *out, const tb_catalog *catalog);
