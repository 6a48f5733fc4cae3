/* The counts behind /metrics, and their text in Prometheus's exposition format. Any thread may add to them. */
#pragma once

#include "catalog/invocation.h"

void tb_metrics_note_call(const tb_invocation *invocation);
void tb_metrics_note_http_error(int status);
void tb_metrics_note_reload(bool ok);

#define TB_METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* The body of /metrics. It does not block. */
void tb_metrics_write(tb_buf *out, const tb_catalog *catalog);
