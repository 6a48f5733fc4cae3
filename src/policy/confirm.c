/* The question that a person answers before a write. Each line up to "Statement:" is ours, so whatever a model or a
 * database contributes to one is kept from ending it, or from changing how it reads. */
#include "base/encoding.h"
#include "base/json.h"
#include "engine/source.h"
#include "policy/refusal.h"

/* Controls, line and paragraph separators, and the marks that reorder text or take no room. */
static bool can_disguise(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x61c || (code >= 0x200b && code <= 0x200f) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x2069) || code == 0xfeff;
}

static void add_line(tb_buf *question, const char *label, tb_str text)
{
    tb_buf_printf(question, "%s: ", label);
    while (text.len) {
        uint32_t code = 0xfffd;
        if (!tb_utf8_next(&text, &code))
            text = tb_str_from(text, 1);
        if (can_disguise(code))
            tb_buf_printf(question, "\\u%04x", code);
        else
            tb_buf_add_utf8(question, code);
    }
    tb_buf_add_char(question, '\n');
}

/* As JSON, which tells the text "1" from the number, and "null" from no value. */
static void add_arguments(tb_buf *question, const tb_call *call)
{
    tb_arena scratch = {0};
    if (call->shown_arguments.object.count)
        tb_buf_add_text(question, "Arguments:\n");
    TB_EACH (argument, call->shown_arguments.object) {
        tb_buf_add_text(question, "  ");
        add_line(question, argument->key.data, tb_json_text(&scratch, &argument->value));
    }
    tb_arena_release(&scratch);
}

/* Names and plans come from the statement as it runs, which may hold what the person is not shown. */
static tb_str without_pasted_values(const tb_call *call, tb_str text)
{
    return call->pastes_secure_values ? call->redact_names(call, text) : text;
}

static bool is_count(tb_str estimate)
{
    tb_str_skip(&estimate, "about ");
    return estimate.len && tb_is_digit(estimate.data[0]);
}

static tb_proposed_write shown_facts(const tb_call *call, tb_str statement, tb_names tables, tb_str estimate)
{
    tb_arena *arena = call->arena;
    tb_proposed_write write = {.statement =
                                   tb_str_copy(arena, call->pastes_secure_values ? call->model_statement : statement)};
    TB_EACH (table, tables)
        TB_PUSH(arena, &write.tables, tb_str_copy(arena, without_pasted_values(call, tb_str_of(*table))).data);
    if (estimate.len)
        write.estimate = tb_str_copy(arena, is_count(estimate) ? estimate : without_pasted_values(call, estimate));
    return write;
}

bool tb_confirm_write(const tb_call *call, tb_str statement, tb_names tables, tb_str estimate, tb_error *err)
{
    if (!tb_must_confirm(call))
        return true;
    tb_proposed_write write = shown_facts(call, statement, tables, estimate);
    if (call->proposed_write)
        *call->proposed_write = write;
    tb_buf question = tb_buf_new(err->arena, TB_NO_LIMIT);
    tb_buf_printf(&question, "Tool \"%s\" wants to write to source \"%s\".\n", call->tool_name, call->source->name);
    add_arguments(&question, call);
    if (tables.count)
        add_line(&question, "Tables", tb_str_of(tb_names_join(err->arena, write.tables, ", ")));
    if (estimate.len)
        add_line(&question, "Estimate", write.estimate);
    if (call->policy->limits_rows_affected)
        tb_buf_printf(&question, "Limit: rolled back if it changes more than %lld row%s (maxRowsAffected)\n",
                      (long long)call->policy->max_rows_affected, call->policy->max_rows_affected == 1 ? "" : "s");
    /* Last, so that nothing in it can pass for one of the lines above. */
    tb_buf_add_text(&question, "Statement:\n");
    tb_buf_add(&question, write.statement);
    err->kind = TB_ERR_CONFIRM;
    err->message = tb_buf_str(&question);
    return false;
}
