#include "tool/sql_description.h"

#include "engine/sql_verbs.h"
#include "schema/statements.h"

/* Every request to the model carries the description. */
enum { MAX_NAMED_TABLES = 100 };

static tb_sql_wording wording_of(const tb_tool *tool)
{
    const tb_sql_verbs *verbs = tool->source->engine->sql;
    tb_sql_wording own = verbs && verbs->wording ? *verbs->wording : (tb_sql_wording){0};
    return (tb_sql_wording){
        .sql = own.sql ? own.sql : "The sql to execute.",
        .confirm = own.confirm ? own.confirm : " In 'confirm' mode, a write runs only after a person has agreed to it.",
        .dry_run =
            own.dry_run ? own.dry_run : "If true, the statement is checked and its plan returned, and nothing runs.",
    };
}

static const char *describe_write_mode(const tb_tool *tool)
{
    switch (tool->policy.write_mode) {
    case TB_WRITES_BLOCKED:
        return " In 'blocked' mode, only SELECT statements are allowed; other statement types will fail.";
    case TB_WRITES_PROTECTED:
        return " Only SELECT statements and writes to the session's temporary dataset are allowed (e.g., `CREATE TEMP "
               "TABLE ...`).";
    case TB_WRITES_CONFIRM:
        return wording_of(tool).confirm;
    default:
        return "";
    }
}

static void describe_datasets(const tb_tool *tool, tb_buf *text)
{
    tb_buf_add_text(text, tb_tool_describe_datasets(tool, text->arena, ""));
    tb_sql_names datasets = tb_tool_datasets(tool);
    if (datasets.count != 1)
        return;
    tb_str schema = datasets.items[0].schema;
    const char *dot = memrchr(schema.data, '.', schema.len);
    tb_buf_printf(text, " Qualify each table with its dataset, as in `%s.my_table`.", dot + 1);
}

static void describe_tables(const tb_policy *policy, tb_buf *text)
{
    tb_names tables = policy->allowed_tables.given ? policy->allowed_tables.entries
                                                   : tb_row_filter_entries(text->arena, &policy->rules.filters);
    size_t unnamed = tables.count - TB_MIN(tables.count, MAX_NAMED_TABLES);
    tables.count -= unnamed;
    if (tables.count)
        tb_buf_printf(text, " It may use only these tables: %s%s.", tb_names_join(text->arena, tables, ", "),
                      unnamed ? tb_format(text->arena, " and %zu more", unnamed).data : "");
    if (policy->rules.filters.given)
        tb_buf_add_text(text, " They show only the rows that this caller may see, so no condition is needed for that.");
}

/* A tool whose results are as upstream's keeps upstream's description. The one cap that upstream has cuts silently. */
static bool goes_beyond_upstream(const tb_tool *tool)
{
    const tb_policy *policy = &tool->policy;
    return policy->format == TB_FORMAT_TABLE || policy->max_bytes || policy->max_cell_bytes ||
           (policy->max_rows && !tool->source->engine->cut_is_silent);
}

static void describe_dialect(const tb_source *source, tb_buf *text)
{
    const tb_schema_reader *reader = source->engine->schema;
    if (reader)
        tb_buf_printf(text, " The dialect is %s.",
                      source->version && *source->version ? source->version : reader->dialect);
}

static void describe_caps(const tb_policy *policy, tb_buf *text)
{
    tb_arena *arena = text->arena;
    tb_names caps = {0};
    if (policy->max_rows)
        TB_PUSH(arena, &caps, tb_format(arena, "%lld rows", (long long)policy->max_rows).data);
    if (policy->max_bytes)
        TB_PUSH(arena, &caps, tb_format(arena, "%lld bytes", (long long)policy->max_bytes).data);
    if (caps.count)
        tb_buf_printf(text, " A result is cut after %s.", tb_names_join(arena, caps, " or "));
    if (policy->max_cell_bytes)
        tb_buf_printf(text, " A cell is cut after %lld bytes.", (long long)policy->max_cell_bytes);
    if (policy->timeout.nanoseconds)
        tb_buf_printf(text, " A statement may run for %s.", tb_duration_text(arena, policy->timeout));
    if (policy->max_bytes_billed)
        tb_buf_printf(text, " It may bill at most %lld bytes.", (long long)policy->max_bytes_billed);
}

const char *tb_describe_sql_argument(const tb_tool *tool, tb_arena *arena)
{
    const tb_policy *policy = &tool->policy;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&text, "%s%s", wording_of(tool).sql, describe_write_mode(tool));
    describe_datasets(tool, &text);
    describe_tables(policy, &text);
    if (policy->limits_rows_affected)
        tb_buf_printf(&text, " A write may change at most %lld rows.", (long long)policy->max_rows_affected);
    if (goes_beyond_upstream(tool)) {
        describe_dialect(tool->source, &text);
        describe_caps(policy, &text);
    }
    return tb_buf_str(&text).data;
}

const char *tb_describe_dry_run_argument(const tb_tool *tool)
{
    if (tb_has_table_rules(&tool->policy.rules))
        return "If true, the statement is checked and its columns returned, and nothing runs.";
    return wording_of(tool).dry_run;
}

static bool ask_version(void *connection, tb_call *call, const void *context, tb_error *err)
{
    (void)context;
    (void)err;
    tb_str version = tb_schema_ask_version(connection, call);
    call->source->version = tb_format(&call->source->arena, "%.*s", TB_STR_ARG(version)).data;
    return true;
}

void tb_describe_server_version(tb_tool *tool, tb_arena *arena)
{
    tb_source *source = tool->source;
    if (!tool->takes_free_sql || !source->engine->schema || !source->engine->schema->version ||
        !goes_beyond_upstream(tool))
        return;
    tb_arena scratch = {0};
    const char *before = tb_describe_sql_argument(tool, &scratch);
    tb_call call;
    tb_source_begin_call(source, &call, &scratch);
    if (!source->version)
        tb_source_run(&call, ask_version, NULL, &(tb_error){.arena = &scratch});
    TB_EACH (param, tool->params) /* a type may have given the argument a name or words of its own */
        if (tb_str_is(tb_str_of(param->description), before))
            param->description = tb_describe_sql_argument(tool, arena);
    tb_arena_release(&scratch);
}
