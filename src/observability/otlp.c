#include "observability/otlp.h"

#include "base/encoding.h"
#include "base/protobuf.h"
#include "build_info.h"

/* Dashboards select on this name, so it stays upstream's. */
#define SCOPE "github.com/googleapis/mcp-toolbox/internal/opentel"

enum { LENGTH_BYTES = 4, MAX_TEXT_BYTES = 512 };

/* The field numbers and constants of opentelemetry-proto. Those of a request are the same for traces and metrics. */
enum { REQUEST_GROUP = 1, GROUP_RESOURCE = 1, GROUP_SCOPED = 2, SCOPED_SCOPE = 1, SCOPED_ENTRY = 2 };
enum { RESOURCE_ATTRIBUTE = 1, SCOPE_NAME = 1, SCOPE_VERSION = 2 };
enum { ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE = 2, VALUE_STRING = 1, VALUE_INT = 3 };
enum { SPAN_TRACE = 1, SPAN_ID = 2, SPAN_PARENT = 4, SPAN_NAME = 5, SPAN_KIND = 6, SPAN_START = 7, SPAN_END = 8 };
enum { SPAN_ATTRIBUTE = 9, SPAN_STATUS = 15, STATUS_MESSAGE = 2, STATUS_CODE = 3 };
enum { KIND_INTERNAL = 1, KIND_SERVER = 2, CODE_ERROR = 2, CUMULATIVE = 2 };
enum { METRIC_NAME = 1, METRIC_HELP = 2, METRIC_UNIT = 3, METRIC_SUM = 7, METRIC_HISTOGRAM = 9 };
enum { DATA_POINT = 1, DATA_TEMPORALITY = 2, POINT_START = 2, POINT_TIME = 3, NUMBER_INT = 6, NUMBER_ATTRIBUTE = 7 };
enum { HISTOGRAM_COUNT = 4, HISTOGRAM_SUM = 5, HISTOGRAM_BUCKETS = 6, HISTOGRAM_BOUNDS = 7, HISTOGRAM_ATTRIBUTE = 9 };
enum { HISTOGRAM_MIN = 11, HISTOGRAM_MAX = 12 };

static void add_fixed(tb_buf *out, uint64_t bits)
{
    bits = htole64(bits);
    tb_buf_add(out, (tb_str){(const char *)&bits, sizeof bits});
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static void write_fixed(tb_buf *out, unsigned field, uint64_t bits)
{
    tb_proto_add_tag(out, field, TB_PROTO_FIXED64);
    add_fixed(out, bits);
}

/* One string that is not UTF-8 would make a collector refuse the whole batch. */
static void write_text(tb_buf *out, unsigned field, tb_str text)
{
    text = tb_utf8_clip(text, MAX_TEXT_BYTES);
    tb_proto_write_bytes(out, field, tb_str_slice(text, 0, tb_utf8_valid_prefix(text)));
}

/* A nested message's length comes first, so it gets a padded varint, which close_message fills in. */
static size_t open_message(tb_buf *out, unsigned field)
{
    tb_proto_add_tag(out, field, TB_PROTO_DELIMITED);
    tb_buf_add(out, (tb_str){(char[LENGTH_BYTES]){0}, LENGTH_BYTES});
    return out->len;
}

static void close_message(tb_buf *out, size_t start)
{
    size_t len = out->len - start;
    for (size_t i = 0; i < LENGTH_BYTES; i++, len >>= 7)
        out->data[start - LENGTH_BYTES + i] = (char)((len & 0x7f) | (i + 1 < LENGTH_BYTES ? 0x80 : 0));
}

static void write_attribute(tb_buf *out, unsigned field, const char *key, tb_str text, int64_t integer)
{
    size_t attribute = open_message(out, field);
    write_text(out, ATTRIBUTE_KEY, tb_str_of(key));
    size_t value = open_message(out, ATTRIBUTE_VALUE);
    if (text.data)
        write_text(out, VALUE_STRING, text);
    else
        tb_proto_write_varint(out, VALUE_INT, (uint64_t)integer);
    close_message(out, value);
    close_message(out, attribute);
}

static void write_attributes(tb_buf *out, unsigned field, const tb_pair *attributes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (attributes[i].value.data)
            write_attribute(out, field, attributes[i].name, attributes[i].value, 0);
}

void tb_otlp_write_span(tb_buf *out, const tb_span *span)
{
    size_t entry = open_message(out, SCOPED_ENTRY);
    tb_proto_write_bytes(out, SPAN_TRACE, (tb_str){span->context.trace_id, sizeof span->context.trace_id});
    tb_proto_write_bytes(out, SPAN_ID, (tb_str){span->context.span_id, sizeof span->context.span_id});
    if (span->parent)
        tb_proto_write_bytes(out, SPAN_PARENT, (tb_str){span->parent->span_id, sizeof span->parent->span_id});
    write_text(out, SPAN_NAME, span->name);
    tb_proto_write_varint(out, SPAN_KIND, span->is_server ? KIND_SERVER : KIND_INTERNAL);
    write_fixed(out, SPAN_START, (uint64_t)span->start);
    write_fixed(out, SPAN_END, (uint64_t)span->end);
    write_attributes(out, SPAN_ATTRIBUTE, span->attributes, span->attribute_count);
    if (span->error_code)
        write_attribute(out, SPAN_ATTRIBUTE, "jsonrpc.error.code", (tb_str){0}, span->error_code);
    if (span->error.data) {
        size_t status = open_message(out, SPAN_STATUS);
        write_text(out, STATUS_MESSAGE, span->error);
        tb_proto_write_varint(out, STATUS_CODE, CODE_ERROR);
        close_message(out, status);
    }
    close_message(out, entry);
}

static void write_distribution(tb_buf *out, const tb_metric *metric, const tb_series *series)
{
    write_fixed(out, HISTOGRAM_COUNT, series->count);
    write_fixed(out, HISTOGRAM_SUM, bits_of(series->sum));
    write_fixed(out, HISTOGRAM_MIN, bits_of(series->least));
    write_fixed(out, HISTOGRAM_MAX, bits_of(series->greatest));
    size_t buckets = open_message(out, HISTOGRAM_BUCKETS);
    for (size_t i = 0; i <= metric->bound_count; i++)
        add_fixed(out, series->buckets[i]);
    close_message(out, buckets);
    size_t bounds = open_message(out, HISTOGRAM_BOUNDS);
    for (size_t i = 0; i < metric->bound_count; i++)
        add_fixed(out, bits_of(metric->bounds[i]));
    close_message(out, bounds);
}

static void write_point(tb_buf *out, const tb_metric *metric, const tb_series *series, int64_t since, int64_t now)
{
    size_t point = open_message(out, DATA_POINT);
    write_fixed(out, POINT_START, (uint64_t)since);
    write_fixed(out, POINT_TIME, (uint64_t)now);
    write_attributes(out, metric->bounds ? HISTOGRAM_ATTRIBUTE : NUMBER_ATTRIBUTE, series->labels.items,
                     series->labels.count);
    if (metric->bounds)
        write_distribution(out, metric, series);
    else
        write_fixed(out, NUMBER_INT, (uint64_t)(int64_t)series->sum);
    close_message(out, point);
}

void tb_otlp_write_metric(tb_buf *out, tb_metric *metric, int64_t since, int64_t now)
{
    tb_snapshot snapshot = tb_metric_snapshot(metric, out->arena);
    if (!snapshot.count)
        return;
    size_t entry = open_message(out, SCOPED_ENTRY);
    write_text(out, METRIC_NAME, tb_str_of(metric->name));
    write_text(out, METRIC_HELP, tb_str_of(metric->help));
    write_text(out, METRIC_UNIT, tb_str_of(metric->unit));
    size_t data = open_message(out, metric->bounds ? METRIC_HISTOGRAM : METRIC_SUM);
    tb_proto_write_varint(out, DATA_TEMPORALITY, CUMULATIVE);
    TB_EACH (series, snapshot)
        write_point(out, metric, series, since, now);
    close_message(out, data);
    close_message(out, entry);
}

tb_str tb_otlp_request(tb_arena *arena, tb_pairs resource, tb_str entries)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    size_t group = open_message(&out, REQUEST_GROUP);
    size_t described = open_message(&out, GROUP_RESOURCE);
    write_attributes(&out, RESOURCE_ATTRIBUTE, resource.items, resource.count);
    close_message(&out, described);

    size_t scoped = open_message(&out, GROUP_SCOPED);
    size_t scope = open_message(&out, SCOPED_SCOPE);
    write_text(&out, SCOPE_NAME, TB_STR(SCOPE));
    write_text(&out, SCOPE_VERSION, TB_STR(TB_VERSION));
    close_message(&out, scope);
    tb_buf_add(&out, entries);
    close_message(&out, scoped);
    close_message(&out, group);
    return tb_buf_str(&out);
}
