/* Writing answers. Large parts are not copied: the payload points at them. */
#include "base/encoding.h"
#include "base/log.h"
#include "base/number.h"
#include "mcp/rpc.h"

enum { MAX_SHOWN_BYTES = 512, USUAL_TAIL_SIZE = 255 };

const char *tb_shown(tb_rpc *rpc, tb_str text)
{
    return tb_str_copy(rpc->arena, tb_utf8_clip(text, MAX_SHOWN_BYTES)).data;
}

static void deliver(tb_rpc *rpc, int status, tb_payload body)
{
    tb_rpc_set_state(rpc, TB_RPC_STATE_HANDLING);
    if (rpc->mcp->options.observer) {
        rpc->record.finished = tb_now();
        rpc->record.version = tb_str_of(rpc->version ? rpc->version->name : NULL);
        if (rpc->id)
            rpc->record.id = rpc->id->text;
        rpc->mcp->options.observer(&rpc->record);
    }
    tb_mcp_reply reply = rpc->reply;
    reply.status = status;
    reply.body = body;
    rpc->request->answer(rpc->request, &reply);
}

void tb_answer_nothing(tb_rpc *rpc)
{
    deliver(rpc, 202, (tb_payload){0});
}

static tb_buf open_envelope(const tb_rpc *rpc)
{
    tb_buf head = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_buf_add(&head, TB_STR("{\"jsonrpc\":\"2.0\",\"id\":"));
    tb_json_write(&head, rpc->id);
    return head;
}

/* Every answer passes here, so it does without a format string. */
static void write_modern_members(tb_buf *tail, const tb_mcp_result *result)
{
    if (result->members.len)
        tb_buf_add_char(tail, ',');
    tb_buf_add_text(tail, "\"resultType\":");
    tb_json_write_string(tail, tb_str_of(result->type ? result->type : "complete"));
    if (result->cache_hints) {
        tb_buf_add_text(tail, ",\"ttlMs\":");
        tb_buf_add_int(tail, result->cache_hints->ttl_ms);
        tb_buf_add_text(tail, ",\"cacheScope\":");
        tb_json_write_string(tail, tb_str_of(result->cache_hints->cache_scope));
    }
    tb_buf_add(tail, TB_STR(",\"_meta\":{\"" TB_MCP_META "serverInfo\":" TB_SERVER_INFO));
    if (result->meta_members)
        tb_buf_printf(tail, ",%s", result->meta_members);
    tb_buf_add_char(tail, '}');
}

static tb_str result_opening(const tb_rpc *rpc)
{
    tb_buf head = open_envelope(rpc);
    tb_buf_add(&head, TB_STR(",\"result\":{"));
    return tb_buf_str(&head);
}

tb_str tb_result_ending(tb_rpc *rpc, tb_mcp_result result)
{
    tb_buf tail = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_buf_reserve(&tail, USUAL_TAIL_SIZE);
    tb_buf_add_text(&tail, result.more_members);
    if (rpc->version->is_modern)
        write_modern_members(&tail, &result);
    else if (result.meta_members)
        tb_buf_printf(&tail, ",\"_meta\":{%s}", result.meta_members);
    tb_buf_add(&tail, TB_STR("}}"));
    return tb_buf_str(&tail);
}

void tb_answer(tb_rpc *rpc, tb_mcp_result result)
{
    tb_str head = result_opening(rpc), tail = tb_result_ending(rpc, result);
    deliver(rpc, 200, (tb_payload){.head = head, .middle = result.members, .spool = result.spool, .tail = tail});
}

void tb_answer_kept(tb_rpc *rpc, tb_str text, const int *mirror)
{
    deliver(rpc, 200, (tb_payload){.head = result_opening(rpc), .middle = text, .mirror = mirror});
}

void tb_answer_error(tb_rpc *rpc, int status, int code, tb_str message, const char *data_json)
{
    tb_log(code == TB_RPC_INTERNAL_ERROR ? TB_ERROR : TB_DEBUG, "request failed with %d: %.*s", code,
           TB_STR_ARG(message));
    tb_buf body = open_envelope(rpc);
    tb_json_writef(&body, ",\"error\":{\"code\":%d,\"message\":%.*s", code, TB_STR_ARG(message));
    if (data_json)
        tb_buf_printf(&body, ",\"data\":%s", data_json);
    tb_buf_add_text(&body, "}}");
    rpc->record.error_code = code;
    rpc->record.error_message = message;
    deliver(rpc, status, (tb_payload){.head = tb_buf_str(&body)});
}

void tb_answer_tool_error(tb_rpc *rpc, tb_str message)
{
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&members, "\"content\":[{\"type\":\"text\",\"text\":%.*s}],\"isError\":true", TB_STR_ARG(message));
    rpc->record.error_message = message;
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members)});
}

void tb_answer_failure(tb_rpc *rpc, const tb_error *err)
{
    switch (err->kind) {
    case TB_ERR_REQUEST:
        tb_answer_error(rpc, 200, TB_RPC_INVALID_PARAMS, err->message, NULL);
        break;
    case TB_ERR_AUTH:
        tb_answer_error(rpc, 401, TB_RPC_INVALID_REQUEST, err->message, NULL);
        break;
    case TB_ERR_FORBIDDEN:
        tb_answer_error(rpc, 403, TB_RPC_INVALID_REQUEST, err->message, NULL);
        break;
    case TB_ERR_CONFIG:
    case TB_ERR_INTERNAL:
        tb_answer_error(rpc, 500, TB_RPC_INTERNAL_ERROR, err->message, NULL);
        break;
    default:
        tb_answer_tool_error(rpc, err->message);
    }
}

void tb_answer_missing_extension(tb_rpc *rpc, const char *what)
{
    tb_str message = tb_format(rpc->arena,
                               "missing required client capability: %s requires " TB_TOOLBOX_EXTENSION
                               " extension which is not supported by the client",
                               what);
    tb_answer_error(rpc, 400, TB_RPC_MISSING_CAPABILITY, message,
                    "{\"requiredCapabilities\":{\"extensions\":{\"" TB_TOOLBOX_EXTENSION "\":{}}}}");
}

void tb_answer_unknown(tb_rpc *rpc, const char *kind)
{
    tb_str message = tb_format(rpc->arena, "invalid %s name: %s with name \"%s\" does not exist", kind, kind,
                               tb_shown(rpc, rpc->target));
    tb_answer_error(rpc, 200, TB_RPC_INVALID_PARAMS, message, NULL);
}
