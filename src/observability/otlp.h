/* OpenTelemetry's protocol, as protocol buffers. Only writing, and only the fields that we use. */
#pragma once

#include "base/buf.h"
#include "observability/series.h"

typedef struct {
    char trace_id[16], span_id[8];
    bool sampled;
} tb_span_context;

typedef struct {
    tb_str name;
    bool is_server; /* it serves a remote request */
    tb_span_context context;
    const tb_span_context *parent; /* or NULL */
    int64_t start, end;            /* nanoseconds since 1970 */
    const tb_pair *attributes;     /* one with an absent value is left out */
    size_t attribute_count;
    int error_code; /* JSON-RPC's, or 0 */
    tb_str error;   /* absent unless it failed */
} tb_span;

/* These append an entry to a list of spans, or of metrics. A metric without a series adds nothing. */
void tb_otlp_write_span(tb_buf *out, const tb_span *span);
void tb_otlp_write_metric(tb_buf *out, tb_metric *metric, int64_t since, int64_t now);

/* The body of an export request around either list. */
tb_str tb_otlp_request(tb_arena *arena, tb_pairs resource, tb_str entries);
