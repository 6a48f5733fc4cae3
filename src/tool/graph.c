#include "tool/graph.h"

#include "base/number.h"
#include "param/decode.h"

const tb_field tb_graph_tool_fields[] = {
    TB_FIELD(tb_graph_tool_config, statement, "statement", .required = true, .doc = "The Cypher."),
    TB_FIELD_AS(tb_graph_tool_config, params, "parameters", &tb_params_field,
                .doc = "Values that the statement refers to as $name."),
    {0},
};

bool tb_graph_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    tb_tool_add_params(tool, arena, ((const tb_graph_tool_config *)tool->config)->params);
    return true;
}

tb_graph_query tb_graph_tool_query(const tb_tool *tool, const tb_call *call)
{
    const tb_graph_tool_config *config = tool->config;
    return (tb_graph_query){.text = config->statement,
                            .params = tb_call_object(call, config->params),
                            .read_only = tb_policy_is_read_only(&tool->policy)};
}

bool tb_free_query_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    (void)err;
    const tb_free_query_form *form = tool->type->variant;
    bool read_only = tb_policy_is_read_only(&tool->policy);
    tb_str description = tb_format(arena, "One %s statement%s.", form->language, read_only ? " that only reads" : "");
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = form->argument, .description = description.data, .type = TB_PARAM_STRING});
    if (form->takes_params)
        TB_PUSH(arena, &tool->params,
                (tb_param){.name = "params",
                           .description = "The values of the statement's named parameters.",
                           .type = TB_PARAM_MAP,
                           .fallback = tb_object()});
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "dry_run",
                       .description = "If true, the statement is checked and its plan returned, and nothing runs.",
                       .type = TB_PARAM_BOOLEAN,
                       .fallback = tb_bool(false)});
    tb_tool_hint_read_only(tool);
    if (!read_only)
        TB_PUSH(arena, &tool->warnings, "it runs any statement that a model writes; consider \"readOnly\"");
    return true;
}

bool tb_free_query(const tb_tool *tool, tb_call *call, tb_graph_query *query, tb_error *err)
{
    const tb_free_query_form *form = tool->type->variant;
    *query = (tb_graph_query){.text = tb_as_str(tb_call_argument(call, form->argument)),
                              .params = form->takes_params ? *tb_call_argument(call, "params") : tb_object(),
                              .from_model = true,
                              .read_only = tb_policy_is_read_only(&tool->policy),
                              .dry_run = tb_is_true(tb_call_argument(call, "dry_run"))};
    call->model_statement = query->text;
    if (!query->text.len)
        return tb_fail(err, TB_ERR_TOOL, "parameter '%s' must be a non-empty string", form->argument);
    if (tb_str_has_nul(query->text))
        return tb_fail(err, TB_ERR_TOOL, "a NUL character is not allowed in a statement");
    return true;
}

bool tb_refuse_graph_write(tb_error *err, const char *cause)
{
    return tb_fail(err, TB_ERR_REFUSED, "this tool is read-only and cannot execute write queries: %s", cause);
}

bool tb_graph_number(tb_str text, tb_value *number, tb_error *err)
{
    bool is_float = tb_str_contains(text, ".") || tb_str_contains(text, "e") || tb_str_contains(text, "E");
    number->type = is_float ? TB_FLOAT : TB_INT;
    if (is_float ? tb_parse_float(text, &number->real) : tb_parse_int(text, &number->integer))
        return true;
    return tb_fail(err, TB_ERR_TOOL, "an argument has a number that does not fit into 64 bits");
}

tb_flow tb_keep_graph_row(tb_arena *arena, tb_value *rows, const tb_str *names, const tb_value *cells, size_t count,
                          tb_error *err)
{
    enum { MAX_KEPT_BYTES = 256 << 20 };
    tb_value row = tb_object();
    for (size_t i = 0; i < count; i++)
        TB_PUSH(arena, &row.object, (tb_member){names[i], tb_value_copy(arena, &cells[i])});
    tb_array_add(arena, rows, row);
    if (arena->size <= MAX_KEPT_BYTES)
        return TB_MORE;
    tb_error_set(err, TB_ERR_TOOL, "the server's reply takes more than %d bytes", MAX_KEPT_BYTES);
    return TB_FAILED;
}
