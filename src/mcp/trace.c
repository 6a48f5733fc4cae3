/* The W3C trace context of a request, and what its client says of itself. */
#include "base/encoding.h"
#include "base/system.h"
#include "mcp/exchange.h"
#include "net/trace_context.h"

enum { TRACE_ID_BYTES = 16, SPAN_ID_BYTES = 8, MAX_ATTRIBUTE_BYTES = 256 };

static tb_str child_of(tb_arena *arena, tb_str parent)
{
    char random[TRACE_ID_BYTES + SPAN_ID_BYTES];
    tb_random_bytes(random, sizeof random);
    tb_buf child = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&child, "00-");
    if (parent.len)
        tb_buf_add(&child, tb_trace_id_of(parent));
    else
        tb_buf_add_hex(&child, (tb_str){random, TRACE_ID_BYTES});
    tb_buf_add_char(&child, '-');
    tb_buf_add_hex(&child, (tb_str){random + TRACE_ID_BYTES, SPAN_ID_BYTES});
    tb_buf_add(&child, parent.len ? tb_str_from(parent, parent.len - strlen("-01")) : TB_STR("-01"));
    return tb_buf_str(&child);
}

static void read_client_attributes(tb_exchange *exchange)
{
    static const char *const names[] = {"client.name", "client.version", "client.model", "client.user.id",
                                        "client.agent.id"};
    const tb_value *told = tb_get(exchange->meta, "dev.mcp-toolbox/telemetry");
    for (size_t i = 0; i < TB_COUNT(names); i++) {
        tb_str value = tb_utf8_clip(tb_as_str(tb_get(told, names[i])), MAX_ATTRIBUTE_BYTES);
        if (value.len)
            TB_PUSH(exchange->arena, &exchange->record.attributes, (tb_pair){names[i], value});
    }
}

void tb_read_trace(tb_exchange *exchange)
{
    tb_mcp_record *record = &exchange->record;
    if (record->traceparent.data)
        return;
    tb_str parent = tb_as_str(tb_get(exchange->meta, "traceparent"));
    if (!tb_trace_id_of(parent).data)
        parent = tb_pairs_get_nocase(exchange->request->headers, "traceparent");
    if (tb_trace_id_of(parent).data)
        record->caller_traceparent = parent;
    record->traceparent = child_of(exchange->arena, record->caller_traceparent);
    read_client_attributes(exchange);
}

tb_pairs tb_commenter_attributes(tb_exchange *exchange)
{
    tb_read_trace(exchange);
    tb_pairs told = exchange->record.attributes, all = {0};
    tb_str name = tb_pairs_get(told, "client.name"), version = tb_pairs_get(told, "client.version");
    tb_str client = tb_format(exchange->arena, "%.*s%s%.*s", TB_STR_ARG(name), name.len && version.len ? "/" : "",
                              TB_STR_ARG(version));
    if (client.len)
        TB_PUSH(exchange->arena, &all, (tb_pair){"client", client});
    TB_EACH (attribute, told)
        if (attribute->value.data != name.data && attribute->value.data != version.data)
            TB_PUSH(exchange->arena, &all, *attribute);
    TB_PUSH(exchange->arena, &all, (tb_pair){"traceparent", exchange->record.traceparent});
    return all;
}
