/* The bigtable source, its SQL tool, and the functions that its other tools need because rules and types nest. */
#include "base/clock.h"
#include "drivers/hosted/bigtable_query.h"
#include "drivers/hosted/bigtable_rows.h"
#include "rest/url.h"
#include "tool/sql.h"

static const tb_field fields[] = {
    TB_HOSTED_PROJECT_FIELD("project"),
    TB_FIELD(tb_bigtable_source, instance, "instance", .required = true,
             .doc = "The instance that the tools for tables and SQL work on."),
    {0},
};

static const tb_hosted_service service = {.api = "bigtableadmin", .emulator_variable = "BIGTABLE_EMULATOR_HOST"};

/* An emulator stands for the data API too. */
static bool reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err)
{
    if (tb_rest_emulator_root(call->arena, service.emulator_variable))
        target = (tb_rest_target){0};
    return tb_hosted_reach(connection, call, target, access, err);
}

/* Rules of garbage collection. Each function spells one as Google's clients do, and gives it as their Go value. */

static tb_value spell_rule(tb_buf *text, const tb_value *rule);

static tb_value spell_age(tb_buf *text, const tb_value *given)
{
    static const struct {
        int64_t seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}};
    tb_duration age = {0};
    tb_parse_duration(tb_as_str(given), &age);
    int64_t seconds = age.nanoseconds / TB_SECOND;
    size_t unit = 0;
    while (unit < TB_COUNT(units) && seconds % units[unit].seconds)
        unit++;
    if (unit < TB_COUNT(units))
        tb_buf_printf(text, "age() > %lld%c", (long long)(seconds / units[unit].seconds), units[unit].letter);
    else /* in microseconds */
        tb_buf_printf(text, "age() > %lld", (long long)seconds * 1000000);
    return tb_int(seconds * TB_SECOND);
}

static tb_value spell_rules(tb_buf *text, const tb_value *rules, const char *separator)
{
    tb_value children = tb_array(), policy = tb_object();
    tb_buf_add_char(text, '(');
    for (size_t i = 0; tb_is(rules, TB_ARRAY) && i < rules->array.count; i++) {
        tb_buf_add_text(text, i ? separator : "");
        tb_array_add(text->arena, &children, spell_rule(text, &rules->array.items[i]));
    }
    tb_buf_add_char(text, ')');
    tb_object_add(text->arena, &policy, "Children", children);
    return policy;
}

static tb_value spell_rule(tb_buf *text, const tb_value *rule)
{
    int64_t versions;
    if (tb_as_int(tb_get(rule, "maxNumVersions"), &versions)) {
        tb_buf_printf(text, "versions() > %lld", (long long)versions);
        return tb_int(versions);
    }
    if (tb_get(rule, "maxAge"))
        return spell_age(text, tb_get(rule, "maxAge"));
    if (tb_get(rule, "intersection"))
        return spell_rules(text, tb_get_path(rule, "intersection.rules"), " && ");
    if (tb_get(rule, "union"))
        return spell_rules(text, tb_get_path(rule, "union.rules"), " || ");
    tb_buf_add_text(text, rule->type == TB_NULL ? "<never>" : "");
    return tb_object();
}

static bool gc_policy(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf text = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_value policy = spell_rule(&text, &args[0]);
    *out = tb_object();
    tb_object_add(evaluation->arena, out, "GCPolicy", tb_string(tb_buf_str(&text)));
    tb_object_add(evaluation->arena, out, "FullGCPolicy", policy);
    return true;
}

/* From a prepared query's metadata, as {name, type}. */
static bool query_columns(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_arena *arena = evaluation->arena;
    tb_bigtable_types columns;
    if (!tb_bigtable_columns(arena, &args[0], &columns, evaluation->err))
        return false;
    *out = tb_array();
    TB_EACH (column, columns) {
        tb_buf type = tb_buf_new(arena, TB_NO_LIMIT);
        tb_bigtable_spell_type(&type, column);
        tb_value item = tb_object();
        tb_object_add(arena, &item, "name", tb_string(column->name));
        tb_object_add(arena, &item, "type", tb_string(tb_buf_str(&type)));
        tb_array_add(arena, out, item);
    }
    return true;
}

static const tb_expr_function functions[] = {
    {"gc_policy", 1, 1, gc_policy},
    {"query_columns", 1, 1, query_columns},
    {0},
};

const tb_engine tb_bigtable_engine = {
    .type = "bigtable",
    .variant = &service,
    .fields = fields,
    .config_size = sizeof(tb_bigtable_source),
    .enforces = TB_ENFORCES_BLOCKED | TB_ENFORCES_CONFIRM | TB_ENFORCES_TABLE_FORMAT,
    .default_max_connections = 32,
    .connect = tb_hosted_connect,
    .close = tb_rest_close,
    .placeholders = TB_PLACEHOLDERS_GOOGLESQL,
    .query = tb_bigtable_query,
    .rest = &(const tb_rest_verbs){.reach = reach, .functions = functions},
    .prepare = tb_hosted_prepare,
};

const tb_tool_type tb_bigtable_sql_tool = {
    .name = "bigtable-sql",
    .source_types = TB_WORDS("bigtable"),
    .fields = tb_sql_tool_fields,
    .config_size = sizeof(tb_sql_tool_config),
    .only_reads = true,
    .prepare = tb_sql_tool_prepare,
    .run = tb_sql_tool_run,
    .check = tb_sql_tool_check,
};
