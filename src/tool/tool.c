#include "tool/tool.h"

void tb_tool_add_params(tb_tool *tool, tb_arena *arena, tb_params params)
{
    TB_EACH (param, params)
        TB_PUSH(arena, &tool->params, *param);
}

static void annotate(tb_tool *tool)
{
    tb_annotations *hints = &tool->annotations;
    if (!tool->annotations_given && tool->type->only_reads)
        *hints = (tb_annotations){.read_only = TB_HINT_TRUE};
    else if (!tool->annotations_given)
        *hints = (tb_annotations){.read_only = TB_HINT_FALSE, .destructive = TB_HINT_TRUE};
}

static bool same_origin(const tb_param *a, const tb_param *b)
{
    if (a->type != b->type || a->secure != b->secure || a->value_from || a->claims.count != b->claims.count)
        return false;
    if (!tb_value_equal(&a->bound_value, &b->bound_value) ||
        !tb_str_equal_nocase(tb_str_of(a->bound_header), tb_str_of(b->bound_header)))
        return false;
    for (size_t i = 0; i < a->claims.count; i++)
        if (strcmp(a->claims.items[i].service, b->claims.items[i].service) != 0 ||
            strcmp(a->claims.items[i].field, b->claims.items[i].field) != 0)
            return false;
    return true;
}

static bool has_checks(const tb_param *param)
{
    return param->allowed.count || param->excluded.count || param->minimum.type || param->maximum.type;
}

/* A fixed statement may bind a session parameter, by declaring it among its own. Any other namesake is an error. */
static void add_session_params(tb_tool *tool, tb_arena *arena)
{
    TB_EACH (param, tool->policy.session_params) {
        const tb_param *own = tb_params_find(tool->params, tb_str_of(param->name));
        bool is_shared = own && same_origin(own, param) && own->escape == param->escape && !own->embedded_by &&
                         !(has_checks(own) && has_checks(param));
        if (!is_shared) {
            TB_PUSH(arena, &tool->params, *param);
            continue;
        }
        tb_param shared = has_checks(param) ? *param : *own;
        shared.audit = param->audit ? param->audit : own->audit;
        shared.bound_value_is_literal = param->bound_value_is_literal || own->bound_value_is_literal;
        tool->params.items[own - tool->params.items] = shared;
    }
}

bool tb_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_entry_reader reader = {.arena = arena};
    unsigned enforces = 0;
    if (tool->source) {
        tool->policy = tool->source->policy;
        enforces = tool->source->engine->enforces;
        reader = tb_source_entry_reader(tool->source, arena);
    }
    if (!tb_policy_set_for_tool(&tool->policy, tool->policy_config, enforces, &reader, err))
        return false;
    if (tool->source && tool->source->engine->obeys_read_only_hint && tool->annotations.read_only == TB_HINT_TRUE)
        tool->policy.write_mode = TB_WRITES_BLOCKED;
    if (!tool->description.len)
        tool->description = tb_str_of(tool->type->description);
    annotate(tool);
    if (!tool->type->prepare(tool, arena, err))
        return false;
    if (tb_has_table_rules(&tool->policy.rules) && !tool->obeys_table_rules)
        return tb_fail(err, TB_ERR_CONFIG,
                       "it cannot obey \"rowFilters\", \"hiddenColumns\" or \"maskedColumns\", and could show what "
                       "they hide; give it a source without them");
    if (tool->source && tool->source->engine->verify && tool->policy.states.checked_guards)
        tool->is_verified = TB_NEW(arena, atomic_bool);
    add_session_params(tool, arena);
    TB_EACH (param, tool->params)
        tool->has_secure_params |= param->secure;
    return tb_params_check_together(tool->params, err);
}

void tb_tool_hint_read_only(tb_tool *tool)
{
    if (tb_policy_is_read_only(&tool->policy) && !tool->type->only_reads) {
        tool->annotations.read_only = TB_HINT_TRUE;
        tool->annotations.destructive = TB_HINT_FALSE;
    }
}

bool tb_tool_fit_model_read(tb_tool *tool, tb_error *err)
{
    tool->obeys_table_rules = true;
    if (!tb_policy_fit_model_statement(&tool->policy, err))
        return false;
    tool->policy.write_mode = TB_WRITES_BLOCKED;
    return true;
}

void tb_tool_lift_row_cap(tb_tool *tool)
{
    if (!tool->policy.states.max_rows)
        tool->policy.max_rows = 0;
}

bool tb_tool_check_states_no_list(const tb_tool *tool, tb_error *err)
{
    if (tool->policy.states.table_lists)
        return tb_fail(err, TB_ERR_CONFIG, "this type of tool cannot enforce \"allowedDatasets\" or \"allowedTables\"");
    return true;
}

tb_sql_names tb_tool_datasets(const tb_tool *tool)
{
    return tool->policy.allowed_datasets.names;
}

const char *tb_tool_describe_datasets(const tb_tool *tool, tb_arena *arena, const char *description)
{
    if (!tool->policy.allowed_datasets.given)
        return description;
    return tb_format(arena, "%s Only these datasets can be reached: %s.", description,
                     tb_policy_datasets_text(arena, &tool->policy))
        .data;
}

static void begin_call_without_arguments(const tb_tool *tool, tb_call *call, tb_arena *arena)
{
    tb_source_begin_call(tool->source, call, arena);
    call->policy = &tool->policy;
    call->tool_name = tool->name;
    call->tool_type = tool->type_name;
}

static bool run_on_source(const tb_tool *tool, tb_source_work *work, tb_error *err)
{
    tb_arena scratch = {0};
    tb_call call;
    begin_call_without_arguments(tool, &call, &scratch);
    bool ok = tb_source_run(&call, work, tool, err);
    tb_arena_release(&scratch);
    return ok;
}

static bool verify(void *connection, tb_call *call, const void *context, tb_error *err)
{
    const tb_tool *tool = context;
    if (!call->source->engine->verify(connection, call, err))
        return false;
    *tool->is_verified = true;
    return true;
}

bool tb_tool_verify(const tb_tool *tool, tb_error *err)
{
    if (!tool->is_verified)
        return true;
    return run_on_source(tool, verify, err);
}

/* Calls that come together may each do this, which only costs time. */
static bool verify_late(const tb_tool *tool, void *connection, tb_stop *stop, tb_error *err)
{
    tb_arena scratch = {0};
    tb_call call;
    begin_call_without_arguments(tool, &call, &scratch);
    call.stop = stop;
    bool ok = verify(connection, &call, tool, err);
    tb_arena_release(&scratch);
    if (!ok)
        return tb_fail(err, TB_ERR_TOOL, "unable to verify the tool's guards: %.*s", TB_STR_ARG(err->message));
    return true;
}

bool tb_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    bool is_unverified = tool->is_verified && !*tool->is_verified;
    if (is_unverified && !verify_late(tool, connection, call->stop, err))
        return false;
    return tool->type->run(tool, connection, call, err);
}

static bool check(void *connection, tb_call *call, const void *context, tb_error *err)
{
    const tb_tool *tool = context;
    return tool->type->check(tool, connection, call, err);
}

bool tb_tool_check(const tb_tool *tool, tb_error *err)
{
    if (!tool->source || !tool->type->check)
        return true;
    return run_on_source(tool, check, err);
}
