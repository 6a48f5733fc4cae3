#include "tool/sql.h"

#include "base/encoding.h"
#include "base/json.h"
#include "engine/in_list.h"
#include "engine/misplaced.h"
#include "engine/sql_verbs.h"
#include "param/decode.h"
#include "tool/catalogue_values.h"
#include "tool/redact.h"
#include "tool/sql_description.h"

enum { MAX_RENDERED_BYTES = 32 << 20 };

static const char *const result_shapes[] = {"rows", "value", NULL};

const tb_field tb_sql_tool_fields[] = {
    TB_FIELD(tb_sql_tool_config, statement, "statement", .required = true,
             .doc = "The SQL, as a template over templateParameters."),
    TB_FIELD_AS(tb_sql_tool_config, params, "parameters", &tb_params_field,
                .doc = "Values that are bound to the statement's placeholders, in order."),
    TB_FIELD_AS(tb_sql_tool_config, template_params, "templateParameters", &tb_params_field,
                .doc = "Values that are written into the statement's text."),
    TB_FIELD(tb_sql_tool_config, bind_allowed_tables, "bindAllowedTables",
             .doc = "Binds allowedTables, as JSON text or NULL, to one more placeholder."),
    TB_FIELD(tb_sql_tool_config, bind_table_rules, "bindTableRules",
             .doc = "Binds what rowFilters and hiddenColumns hide, as JSON text or NULL, to one more placeholder."),
    TB_FIELD(tb_sql_tool_config, limited_by, "limitedBy",
             .doc = "The integer parameter that is the statement's LIMIT, so that a result can say when that cut it."),
    TB_FIELD(tb_sql_tool_config, result_shape, "resultShape", .one_of = result_shapes,
             .doc = "With value, the first cell is the whole result."),
    TB_FIELD(tb_sql_tool_config, error_if_empty, "errorIfEmpty",
             .doc = "The error that stands for a result without rows."),
    TB_FIELD(tb_sql_tool_config, reaches_any_table, "reachesAnyTable",
             .doc =
                 "Its arguments can name any table, so a source with allowedTables or table rules does not serve it."),
    {0},
};

static tb_str comment_of(const tb_call *call)
{
    if (!call->attributes.count)
        return (tb_str){0};
    tb_buf comment = tb_buf_new(call->arena, TB_NO_LIMIT);
    TB_EACH (attribute, call->attributes) {
        tb_buf_printf(&comment, "%s%s='", comment.len ? "," : "/*", attribute->name);
        tb_buf_add_url(&comment, attribute->value, TB_URL_QUERY);
        tb_buf_add_char(&comment, '\'');
    }
    tb_buf_add_text(&comment, "*/ ");
    return tb_buf_str(&comment);
}

static bool send_query(void *connection, tb_call *call, tb_query query, tb_error *err)
{
    if (query.from_model && !call->pastes_secure_values)
        call->model_statement = query.sql;
    if (tb_str_has_nul(query.sql))
        return tb_fail(err, TB_ERR_TOOL, "a NUL character is not allowed in a statement");
    const tb_engine *engine = call->source->engine;
    tb_quoting quoting = engine->quoting ? engine->quoting(connection) : TB_QUOTING_STANDARD;
    if (!tb_expand_in_lists(call->arena, engine->placeholders, quoting, &query, err))
        return false;
    query.comment = comment_of(call);
    return engine->query(connection, call, &query, err);
}

static void compile_statement(tb_tool *tool, tb_arena *arena)
{
    tb_sql_tool_config *config = tool->config;
    tb_error fault = {.arena = arena};
    config->template = tb_template_compile(arena, config->statement, TB_TEMPLATE_STATEMENT, &fault);
    if (!config->template) {
        config->template_fault = fault.message;
        TB_PUSH(arena, &tool->faults, tb_format(arena, "\"statement\": %s", fault.message.data).data);
    } else if (tb_template_plain_text(config->template).data) {
        config->statement = tb_template_plain_text(config->template);
        config->template = NULL;
    }
}

/* What a template's text shows may not hold once it is filled in, so that gets only a warning. */
static void check_in_lists(tb_tool *tool, tb_arena *arena)
{
    const tb_sql_tool_config *config = tool->config;
    tb_query query = {.sql = config->statement, .params = config->bound};
    tb_error fault = {.arena = arena};
    if (tb_expand_in_lists(arena, tool->source->engine->placeholders, TB_QUOTING_MYSQL, &query, &fault))
        return;
    tb_names *findings = config->template ? &tool->warnings : &tool->faults;
    TB_PUSH(arena, findings, tb_format(arena, "\"statement\": %s", fault.message.data).data);
}

static void check_placeholders(tb_tool *tool, tb_arena *arena)
{
    tb_sql_tool_config *config = tool->config;
    config->misplaced = tb_find_misplaced_placeholder(arena, tool->source->engine->placeholders, config->statement);
    if (config->misplaced)
        TB_PUSH(arena, &tool->warnings, tb_format(arena, "\"statement\": %s", config->misplaced).data);
}

/* Always false. The database's own words for it are "syntax error". */
static bool explain_failure(const tb_sql_tool_config *config, tb_error *err)
{
    if (config->misplaced && (err->kind == TB_ERR_TOOL || err->kind == TB_ERR_REFUSED))
        tb_error_append(err, tb_format(err->arena, " (in the tool's statement, %s)", config->misplaced).data);
    return false;
}

/* By its words alone, since there is no connection yet. replace(...) and insert(...) are functions. */
static bool may_change_rows(const tb_engine *engine, tb_str statement)
{
    static const char *const writes[] = {"insert", "update", "delete", "merge", "replace", NULL};
    tb_lexer lexer = {.dialect = engine->sql ? engine->sql->syntax->dialect : &tb_postgres_dialect, .sql = statement};
    tb_token token = tb_lexer_next(&lexer);
    while (token.kind != TB_TOKEN_END) {
        tb_token next = tb_lexer_next(&lexer);
        if (tb_token_is_any(&token, writes) && !tb_token_is_symbol(&next, '('))
            return true;
        token = next;
    }
    return false;
}

/* `limitedBy` asks for one row more, which a write would change without returning it. */
static void drop_limit_of_write(tb_tool *tool, tb_arena *arena)
{
    tb_sql_tool_config *config = tool->config;
    if (!config->limited_by || !may_change_rows(tool->source->engine, config->statement))
        return;
    config->limited_by = NULL;
    TB_PUSH(arena, &tool->warnings, "\"limitedBy\" has no effect on a statement that may write");
}

static void warn_of_pasted_hashes(tb_tool *tool, tb_arena *arena, tb_params template_params)
{
    TB_EACH (param, template_params)
        if (param->audit == TB_AUDIT_HASH && !tb_param_is_hidden(param))
            TB_PUSH(arena, &tool->warnings,
                    tb_format(arena,
                              "template parameter \"%s\" has \"audit\" hash, but the audit log also holds the "
                              "statement that it is pasted into",
                              param->name)
                        .data);
}

static bool admits_any_text(const tb_param *param)
{
    if (param->allowed.count || param->escape != TB_ESCAPE_NONE)
        return false;
    if (param->type == TB_PARAM_ARRAY)
        return admits_any_text(param->items);
    return param->type == TB_PARAM_STRING ||
           (param->type == TB_PARAM_MAP && (!param->value_type || param->value_type == TB_PARAM_STRING));
}

static void warn_of_raw_text(tb_tool *tool, tb_arena *arena, tb_params template_params)
{
    TB_EACH (param, template_params)
        if (admits_any_text(param) && !tb_param_is_private(param) && !tb_policy_is_guarded(&tool->policy))
            TB_PUSH(arena, &tool->warnings,
                    tb_format(arena,
                              "template parameter \"%s\" puts any text into the SQL; give it \"escape\" or "
                              "\"allowedValues\"",
                              param->name)
                        .data);
}

static void bind_policy_value(tb_sql_tool_config *config, tb_arena *arena, const char *name, tb_value value)
{
    TB_PUSH(arena, &config->bound, (tb_param){.name = name, .type = TB_PARAM_STRING, .optional = true});
    TB_PUSH(arena, &config->policy_values, value);
}

static void bind_parameters(tb_tool *tool, tb_arena *arena)
{
    tb_sql_tool_config *config = tool->config;
    TB_EACH (param, config->params)
        TB_PUSH(arena, &config->bound, *param);
    if (config->bind_allowed_tables)
        bind_policy_value(config, arena, "allowedTables", tb_allowed_tables_value(arena, &tool->policy));
    if (config->bind_table_rules)
        bind_policy_value(config, arena, "tableRules", tb_table_rules_value(arena, &tool->policy));
}

static bool is_from_model(const tb_sql_tool_config *config)
{
    return config->template && config->template_params.count;
}

bool tb_sql_tool_fit_any_table(tb_tool *tool, tb_error *err)
{
    tool->absent = tool->policy.allowed_tables.given || tb_has_table_rules(&tool->policy.rules);
    tool->obeys_table_rules = !tool->policy.states.table_rules;
    tb_policy_fit_fixed_statement(&tool->policy);
    return tb_tool_check_states_no_list(tool, err);
}

static bool fit_policy(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    const tb_sql_tool_config *config = tool->config;
    bool reads_catalogue = config->policy_values.count || strcmp(tool->type_name, tool->type->name) != 0;
    tool->obeys_table_rules = !reads_catalogue || config->bind_table_rules;
    if (config->reaches_any_table && !tb_sql_tool_fit_any_table(tool, err))
        return false;
    if (is_from_model(config))
        return tb_policy_fit_model_statement(&tool->policy, err);
    if (tool->policy.states.table_rules && !reads_catalogue)
        TB_PUSH(arena, &tool->faults,
                "a fixed statement is not rewritten, so \"rowFilters\", \"hiddenColumns\" and \"maskedColumns\" have "
                "no effect on this tool");
    if (tool->policy.states.table_lists && !reads_catalogue)
        TB_PUSH(arena, &tool->warnings,
                "a fixed statement is not judged, so \"allowedTables\" and \"allowedDatasets\" have no effect on this "
                "tool");
    tb_policy_fit_fixed_statement(&tool->policy);
    return true;
}

bool tb_sql_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tb_sql_tool_config *config = tool->config;
    const tb_param *limit = tb_params_find(config->params, tb_str_of(config->limited_by));
    if (config->limited_by && !(limit && limit->type == TB_PARAM_INTEGER))
        return tb_fail(err, TB_ERR_CONFIG, "\"limitedBy\" must name an integer among \"parameters\"");
    tb_tool_add_params(tool, arena, config->params);
    tb_tool_add_params(tool, arena, config->template_params);
    tool->first_cell_only = tb_str_is(tb_str_of(config->result_shape), "value");
    bind_parameters(tool, arena);
    compile_statement(tool, arena);
    check_in_lists(tool, arena);
    check_placeholders(tool, arena);
    drop_limit_of_write(tool, arena);
    warn_of_raw_text(tool, arena, config->template_params);
    warn_of_pasted_hashes(tool, arena, config->template_params);
    if (!fit_policy(tool, arena, err))
        return false;
    if (!tool->annotations_given)
        tb_tool_hint_read_only(tool);
    return true;
}

static bool render_for_readers(const tb_sql_tool_config *config, tb_call *call, const tb_value *data, tb_error *err)
{
    tb_names pasted = {0};
    TB_EACH (name, call->private_names)
        if (tb_params_find(config->template_params, tb_str_of(*name)))
            TB_PUSH(call->arena, &pasted, *name);
    call->pastes_secure_values = pasted.count > 0;
    if (!call->pastes_secure_values)
        return true;
    tb_buf text = tb_buf_new(call->arena, MAX_RENDERED_BYTES);
    if (!tb_template_render_masked(config->template, data, pasted, TB_REDACTED, &text, err))
        return false;
    call->model_statement = tb_buf_str(&text);
    return true;
}

static bool render(const tb_sql_tool_config *config, tb_call *call, tb_str *sql, tb_error *err)
{
    if (config->template_fault.data)
        return tb_fail(err, TB_ERR_TOOL, "the tool's statement is no valid template: %s", config->template_fault.data);
    *sql = config->statement;
    if (!config->template)
        return true;
    tb_value data = tb_call_object(call, config->template_params);
    tb_buf text = tb_buf_new(call->arena, MAX_RENDERED_BYTES);
    if (!tb_template_render(config->template, &data, &text, err) || !render_for_readers(config, call, &data, err))
        return tb_wrap(err, "unable to fill in the statement");
    *sql = tb_buf_str(&text);
    return true;
}

/* One row more than was asked for shows whether there are more. Upstream's lists have no item that says so, and it
 * goes beside the result. */
static void ask_for_one_more(const tb_sql_tool_config *config, tb_value *values, tb_result_options *caps)
{
    tb_value *limit = &values[tb_params_find(config->params, tb_str_of(config->limited_by)) - config->params.items];
    if (limit->type != TB_INT || limit->integer < 1 || limit->integer >= INT32_MAX)
        return;
    if (caps->max_rows && caps->max_rows < limit->integer)
        return;
    caps->max_rows = limit->integer;
    limit->integer++;
    caps->row_cap_name = config->limited_by;
    caps->cut_is_silent |= !caps->max_bytes;
}

bool tb_sql_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    tb_sql_tool_config *config = tool->config;
    bool from_model = is_from_model(config);
    tb_value *values = tb_call_values(call, config->bound);
    for (size_t i = 0; i < config->policy_values.count; i++)
        values[config->params.count + i] = config->policy_values.items[i];
    if (config->limited_by)
        ask_for_one_more(config, values, &call->result.options);
    tb_query query = {.params = config->bound, .values = values, .from_model = from_model, .reusable = !from_model};
    if (!config->template)
        query.known_read = &config->known_read;
    if (!render(config, call, &query.sql, err))
        return false;
    if (!send_query(connection, call, query, err))
        return explain_failure(config, err);
    bool found_nothing = !call->result.rows && !call->result.cut_by && call->result.rows_affected <= 0;
    if (found_nothing && config->error_if_empty)
        return tb_fail(err, TB_ERR_TOOL, "%s", config->error_if_empty);
    return true;
}

bool tb_sql_tool_check(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    const tb_sql_tool_config *config = tool->config;
    tb_query query = {.sql = config->statement, .params = config->bound, .check_only = true};
    if (config->template || config->template_fault.data) /* there is no text without arguments */
        return true;
    if (!send_query(connection, call, query, err))
        return explain_failure(config, err);
    return true;
}

bool tb_execute_sql_tool_prepare(tb_tool *tool, tb_arena *arena, tb_error *err)
{
    tool->takes_free_sql = tool->obeys_table_rules = true;
    if (!tb_policy_fit_model_statement(&tool->policy, err))
        return false;
    tb_tool_hint_read_only(tool);
    TB_PUSH(arena, &tool->params,
            (tb_param){.name = "sql", .description = tb_describe_sql_argument(tool, arena), .type = TB_PARAM_STRING});
    const tb_sql_verbs *verbs = tool->source->engine->sql;
    if (tb_policy_is_guarded(&tool->policy) || (verbs && verbs->plans_every_call))
        TB_PUSH(arena, &tool->params,
                (tb_param){.name = "dry_run",
                           .description = tb_describe_dry_run_argument(tool),
                           .type = TB_PARAM_BOOLEAN,
                           .fallback = tb_bool(false)});
    return true;
}

bool tb_execute_sql_tool_run(const tb_tool *tool, void *connection, tb_call *call, tb_error *err)
{
    (void)tool;
    call->result.options.advice = "Aggregate, filter, select fewer columns, or page with ORDER BY and OFFSET.";
    tb_query query = {
        .sql = tb_as_str(tb_call_argument(call, "sql")),
        .from_model = true,
        .dry_run = tb_is_true(tb_call_argument(call, "dry_run")),
    };
    return send_query(connection, call, query, err);
}
