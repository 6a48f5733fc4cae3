#include "tool/catalogue_values.h"

#include "base/json.h"

static tb_value entries_of(tb_arena *arena, tb_sql_names names, bool with_wildcards)
{
    tb_value entries = tb_array();
    TB_EACH (name, names)
        if (name->name.data || with_wildcards)
            tb_array_add(arena, &entries, tb_string(tb_sql_name_text(arena, *name)));
    return entries;
}

tb_value tb_allowed_tables_value(tb_arena *arena, const tb_policy *policy)
{
    if (!policy->allowed_tables.given)
        return (tb_value){.type = TB_NULL};
    tb_value entries = entries_of(arena, policy->allowed_tables.names, true);
    return tb_string(tb_json_text(arena, &entries));
}

tb_value tb_allowed_tables_array(tb_arena *arena, const tb_tool *tool)
{
    if (!tool->policy.allowed_tables.given)
        return (tb_value){.type = TB_NULL};
    return entries_of(arena, tool->policy.allowed_tables.names, true);
}

static void add_hidden_columns(tb_arena *arena, const tb_table_rules *rules, tb_value *object)
{
    tb_value hidden = tb_array(), columns = tb_array();
    TB_EACH (rule, rules->columns) {
        if (!rule->hides)
            continue;
        tb_sql_name table = {rule->table.schema.data ? rule->table.schema : TB_STR("*"), rule->table.name};
        tb_str path = tb_format(arena, "%s.%.*s", tb_sql_name_text(arena, table).data, TB_STR_ARG(rule->column));
        tb_array_add(arena, &hidden, tb_string(tb_str_lower(arena, path)));
        tb_array_add(arena, &columns, tb_string(tb_str_lower(arena, rule->column)));
    }
    tb_object_add(arena, object, "hidden", hidden);
    tb_object_add(arena, object, "columns", columns);
}

tb_value tb_table_rules_value(tb_arena *arena, const tb_policy *policy)
{
    const tb_table_rules *rules = &policy->rules;
    if (!tb_has_table_rules(rules))
        return (tb_value){.type = TB_NULL};
    tb_sql_names filtered = {0};
    TB_EACH (filter, rules->filters.list)
        TB_PUSH(arena, &filtered, filter->table);
    tb_value object = tb_object();
    if (rules->filters.given)
        tb_object_add(arena, &object, "filtered", entries_of(arena, filtered, true));
    tb_object_add(arena, &object, "named",
                  entries_of(arena, rules->filters.given ? filtered : policy->allowed_tables.names, false));
    add_hidden_columns(arena, rules, &object);
    return tb_string(tb_json_text(arena, &object));
}
