/* The W3C trace context of a request, and what its client says of itself. */
#include "base/encoding.h"
#include "base/system.h"
#include "mcp/rpc.h"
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

static void read_client_attributes(tb_rpc *rpc)
{
    static const char *const names[] = {"client.name", "client.version", "client.model", "client.user.id",
                                        "client.agent.id"};
    const tb_value *told = tb_get(rpc->meta, "dev.mcp-toolbox/telemetry");
    for (size_t i = 0; i < TB_COUNT(names); i++) {
        tb_str value = tb_utf8_clip(tb_as_str(tb_get(told, names[i])), MAX_ATTRIBUTE_BYTES);
        if (value.len)
            TB_PUSH(rpc->arena, &rpc->record.attributes, (tb_pair){names[i], value});
    }
}

void tb_read_trace(tb_rpc *rpc)
{
    tb_mcp_record *record = &rpc->record;
    if (record->traceparent.data)
        return;
    tb_str parent = tb_as_str(tb_get(rpc->meta, "traceparent"));
    if (!tb_trace_id_of(parent).data)
        parent = tb_pairs_get_nocase(rpc->request->headers, "traceparent");
    if (tb_trace_id_of(parent).data)
        record->caller_traceparent = parent;
    record->traceparent = child_of(rpc->arena, record->caller_traceparent);
    read_client_attributes(rpc);
}

tb_pairs tb_commenter_attributes(tb_rpc *rpc)
{
    tb_read_trace(rpc);
    tb_pairs told = rpc->record.attributes, all = {0};
    tb_str name = tb_pairs_get(told, "client.name"), version = tb_pairs_get(told, "client.version");
    tb_str client =
        tb_format(rpc->arena, "%.*s%s%.*s", TB_STR_ARG(name), name.len && version.len ? "/" : "", TB_STR_ARG(version));
    if (client.len)
        TB_PUSH(rpc->arena, &all, (tb_pair){"client", client});
    TB_EACH (attribute, told)
        if (attribute->value.data != name.data && attribute->value.data != version.data)
            TB_PUSH(rpc->arena, &all, *attribute);
    TB_PUSH(rpc->arena, &all, (tb_pair){"traceparent", rpc->record.traceparent});
    return all;
}
