#include "observability/audit_line.h"

#include "auth/digest.h"
#include "auth/identity.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "catalog/invoke_origin.h"
#include "net/trace_context.h"
#include "observability/outcome.h"
#include "tool/redact.h"

#include <stdlib.h>

enum { MAX_CLIENT_TEXT_BYTES = 256 };

static void write_text(tb_buf *line, const char *key, tb_str text)
{
    if (text.data)
        tb_json_writef(line, ",%s:%.*s", key, TB_STR_ARG(text));
}

static void write_origin(tb_buf *line, const tb_invocation *invocation)
{
    write_text(line, "requestId", tb_request_id(line->arena, invocation));
    const tb_value *rpc_id = invocation->rpc_id;
    if (tb_is(rpc_id, TB_STRING))
        write_text(line, "rpcId", tb_utf8_clip(rpc_id->text, MAX_CLIENT_TEXT_BYTES));
    else if (rpc_id)
        write_text(line, "rpcId", tb_utf8_clip(tb_json_text(line->arena, rpc_id), MAX_CLIENT_TEXT_BYTES));
    tb_str trace_id = tb_trace_id_of(invocation->traceparent);
    if (!trace_id.data)
        trace_id = tb_trace_id_of(tb_pairs_get_nocase(invocation->headers, "traceparent"));
    write_text(line, "traceId", trace_id);
    write_text(line, "clientAddress", tb_str_of(invocation->client_address));
    write_text(line, "webhookId", tb_str_of(invocation->webhook_id));
}

/* Each proxy adds to the end, in the same header or in another. So the end is what is kept of a long list: its start is
 * whatever the client chose to send. */
static void write_forwarded_for(tb_buf *line, tb_pairs headers)
{
    tb_buf all = tb_buf_new(line->arena, TB_NO_LIMIT);
    TB_EACH (header, headers)
        if (tb_str_is_nocase(TB_STR("X-Forwarded-For"), header->name))
            tb_buf_printf(&all, "%s%.*s", all.len ? ", " : "", TB_STR_ARG(header->value));
    if (all.len)
        write_text(line, "forwardedFor",
                   tb_str_from(tb_buf_str(&all), all.len - TB_MIN(all.len, MAX_CLIENT_TEXT_BYTES)));
}

/* Of the value's text, so that 7 and "7" are one tenant. NULL if OpenSSL cannot be loaded. */
static const char *hash_of(tb_arena *arena, const tb_value *value)
{
    if (!tb_digest_prepare(&(tb_error){.arena = arena}))
        return NULL;
    tb_str text = value->type == TB_STRING ? value->text : tb_json_text(arena, value);
    tb_str key = tb_str_of(getenv("TOOLBOX_AUDIT_KEY"));
    tb_buf hash = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&hash, key.len ? "hmac-sha256:" : "sha256:");
    tb_buf_add_hex(&hash, key.len ? tb_hmac_sha256(arena, key, text) : tb_sha256(arena, text));
    return tb_buf_str(&hash).data;
}

/* A copy by valueFromParam adds nothing, and would undo its origin's `audit: hash`. */
static tb_param_audit disclosure_of(const tb_param *param, bool all_arguments)
{
    bool is_ordinary = !tb_param_is_hidden(param) && !param->value_from;
    return !param->audit && all_arguments && is_ordinary ? TB_AUDIT_VALUE : param->audit;
}

static void write_arguments(tb_buf *line, const tb_invocation *invocation, bool all_arguments)
{
    tb_params params = invocation->tool->params;
    tb_value shown = tb_object();
    for (size_t i = 0; invocation->gathered && i < params.count; i++) {
        const struct tb_argument *argument = &invocation->gathered[i];
        tb_param_audit disclosure = disclosure_of(&params.items[i], all_arguments);
        if (!disclosure || !argument->is_valid)
            continue;
        tb_value value = argument->value;
        if (disclosure == TB_AUDIT_HASH && value.type != TB_NULL) {
            const char *hash = hash_of(line->arena, &value);
            value = hash ? tb_string(tb_str_of(hash)) : (tb_value){0};
        }
        tb_object_add(line->arena, &shown, params.items[i].name, value);
    }
    if (shown.object.count)
        tb_json_writef(line, ",\"arguments\":%p", (const void *)&shown);
}

/* The caller may read its own ordinary argument in an error or a question, but the log was promised only a hash. */
static tb_str error_without_hashed_values(tb_arena *arena, const tb_invocation *invocation)
{
    tb_params params = invocation->tool->params;
    tb_redactor redactor = {0};
    for (size_t i = 0; i < params.count; i++) {
        if (params.items[i].audit != TB_AUDIT_HASH || tb_param_is_hidden(&params.items[i]))
            continue;
        bool is_valid = invocation->gathered && invocation->gathered[i].is_valid;
        const tb_value *value =
            is_valid ? &invocation->gathered[i].value : tb_get(invocation->arguments, params.items[i].name);
        if (value)
            tb_redactor_add_secret(&redactor, arena, value);
    }
    return tb_redact(&redactor, arena, invocation->job.error.message);
}

static void write_secure_names(tb_buf *line, const tb_tool *tool)
{
    tb_names names = {0};
    TB_EACH (param, tool->params)
        if (param->secure)
            TB_PUSH(line->arena, &names, param->name);
    tb_buf_add_text(line, ",\"secureParameters\":");
    tb_json_write_names(line, names);
}

static const char *guard_decision(const tb_invocation *invocation)
{
    tb_error_kind failure = invocation->job.ok ? 0 : invocation->job.error.kind;
    if (failure == TB_ERR_REFUSED)
        return "refused";
    if (failure == TB_ERR_CONFIRM)
        return "asked";
    if (invocation->confirmed)
        return "confirmed";
    bool was_judged = invocation->call.model_statement.data && tb_policy_is_guarded(&invocation->tool->policy);
    return was_judged ? "allowed" : "none";
}

static void write_outcome(tb_buf *line, const tb_invocation *invocation)
{
    const tb_result *result = &invocation->call.result;
    bool ok = invocation->job.ok;
    tb_json_writef(line, ",\"guard\":%s,\"rows\":%lld", guard_decision(invocation), ok ? (long long)result->rows : 0);
    if (ok && result->rows_affected >= 0)
        tb_json_writef(line, ",\"rowsAffected\":%lld", (long long)result->rows_affected);
    if (ok)
        write_text(line, "truncatedBy", tb_str_of(result->cut_by));
    int64_t microseconds = (invocation->finished - invocation->started) / 1000;
    tb_buf_add_text(line, ",\"durationMs\":");
    tb_buf_add_float(line, (double)microseconds / 1000);
    tb_json_writef(line, ",\"outcome\":%s", tb_call_outcome(invocation));
    if (!ok && result->commit == TB_COMMIT_UNKNOWN)
        tb_buf_add_text(line, ",\"outcomeUnknown\":true");
    if (!ok)
        write_text(line, "error", error_without_hashed_values(line->arena, invocation));
}

tb_str tb_audit_line(tb_arena *arena, const tb_invocation *invocation, bool all_arguments)
{
    const tb_tool *tool = invocation->tool;
    tb_buf line = tb_buf_new(arena, TB_NO_LIMIT);
    int64_t now = tb_wall_time();
    tb_buf_add_text(&line, "{\"time\":\"");
    tb_buf_add_utc_time(&line, now / TB_SECOND, (int32_t)(now % TB_SECOND));
    tb_json_writef(&line, "\",\"tool\":%s,\"source\":%s,\"route\":%s,\"caller\":", tool->name,
                   tool->source ? tool->source->name : NULL, invocation->route);
    tb_identity_write(&line, invocation->identity);
    write_secure_names(&line, tool);
    if (invocation->call.model_statement.data) {
        tb_buf_add_text(&line, ",\"sql\":");
        tb_json_write_string(&line, invocation->call.model_statement);
    }
    write_outcome(&line, invocation);
    write_arguments(&line, invocation, all_arguments);
    write_origin(&line, invocation);
    write_forwarded_for(&line, invocation->headers);
    tb_buf_add_text(&line, "}\n");
    return tb_buf_str(&line);
}
