#include "catalog/invoke_hiding.h"

#include "base/encoding.h"
#include "policy/refusal.h"
#include "tool/redact.h"

enum { MAX_MESSAGE_BYTES = 8192 };

void tb_sort_out_private_arguments(tb_invocation *invocation)
{
    const tb_tool *tool = invocation->tool;
    tb_call *call = &invocation->call;
    for (size_t i = 0; i < tool->params.count; i++) {
        const tb_param *param = &tool->params.items[i];
        bool is_the_statement = tool->takes_free_sql && !param->setting; /* "sql", and "dry_run", which is false */
        if (invocation->gathered[i].is_private)
            TB_PUSH(call->arena, &call->private_names, param->name);
        else if (tb_must_confirm(call) && !is_the_statement)
            tb_object_add(call->arena, &call->shown_arguments, param->name, invocation->gathered[i].value);
    }
}

static tb_redactor redactor_of(const tb_invocation *invocation, bool with_decoys)
{
    tb_redactor redactor = {0};
    size_t count = invocation->tool->params.count;
    for (size_t i = 0; i < count; i++)
        if (invocation->gathered[i].is_private)
            tb_redactor_add_secret(&redactor, invocation->arena, &invocation->gathered[i].value);
    if (!with_decoys)
        redactor.public_text = invocation->call.model_statement;
    else if (!tb_redactor_is_empty(&redactor))
        for (size_t i = 0; i < count; i++)
            if (!invocation->gathered[i].is_private)
                tb_redactor_add_decoy(&redactor, invocation->arena, &invocation->gathered[i].value);
    return redactor;
}

static tb_str hide_in_parts(const tb_invocation *invocation, tb_str message, tb_text_ranges parts, bool with_decoys)
{
    tb_redactor redactor = redactor_of(invocation, with_decoys && !invocation->tool->takes_free_sql);
    /* Cut twice: the first bounds the work, and the second drops any piece of a value that the first left. */
    message = tb_utf8_clip(message, (size_t)2 * MAX_MESSAGE_BYTES);
    message = tb_redact_parts(&redactor, invocation->arena, message, parts);
    return tb_str_copy(invocation->arena, tb_utf8_clip(message, MAX_MESSAGE_BYTES));
}

/* A guard speaks of the statement's text and the configuration, and never of a bound value. */
static bool is_refusal_of_public_text(const tb_invocation *invocation)
{
    const tb_source *source = invocation->tool->source;
    return invocation->job.error.kind == TB_ERR_REFUSED && source && source->engine->query &&
           !invocation->call.pastes_secure_values;
}

void tb_hide_in_error(tb_invocation *invocation)
{
    tb_error *err = &invocation->job.error;
    tb_text_ranges quotes = tb_error_quotes(err), suspect = {0};
    TB_EACH (quote, quotes) {
        tb_str text = tb_str_slice(err->message, quote->start, quote->end);
        if (!is_refusal_of_public_text(invocation) && !tb_params_find(invocation->tool->params, text))
            TB_PUSH(invocation->arena, &suspect, *quote);
    }
    err->message = hide_in_parts(invocation, err->message, suspect, err->kind == TB_ERR_TOOL);
}

tb_str tb_hide_in_service_error(const tb_call *call, tb_str message)
{
    tb_text_ranges whole = {.items = &(tb_text_range){0, message.len}, .count = 1};
    return hide_in_parts(TB_OWNER_OF(call, tb_invocation, call), message, whole, true);
}

tb_str tb_hide_in_names(const tb_call *call, tb_str names)
{
    tb_redactor redactor = redactor_of(TB_OWNER_OF(call, tb_invocation, call), false);
    return tb_redact(&redactor, call->arena, names);
}
