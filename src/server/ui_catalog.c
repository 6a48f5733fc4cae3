#include "server/ui_catalog.h"

#include "base/json.h"
#include "build_info.h"

static void write_flag(tb_buf *buf, const char *key, bool is_set)
{
    if (!is_set)
        return;
    tb_json_separate(buf);
    tb_json_writef(buf, "%s:true", key);
}

static void open_member(tb_buf *buf, const char *key, const char *opening)
{
    tb_json_separate(buf);
    tb_json_writef(buf, "%s:", key);
    tb_buf_add_text(buf, opening);
}

static void write_groups(tb_buf *buf, const tb_catalog *catalog)
{
    TB_EACH (group, catalog->groups) {
        if (!*(*group)->name)
            continue;
        tb_json_separate(buf);
        tb_json_writef(buf, "{\"name\":%s,\"description\":%.*s,\"tools\":[", (*group)->name,
                       TB_STR_ARG((*group)->description));
        TB_EACH (tool, (*group)->tools) {
            tb_json_separate(buf);
            tb_json_writef(buf, "%s", (*tool)->name);
        }
        tb_buf_add_text(buf, "]}");
    }
}

static void write_rule(tb_buf *buf, const tb_policy *policy, const char *entry, tb_str sql)
{
    tb_json_separate(buf);
    tb_json_writef(buf, "{\"name\":%s", entry);
    if (tb_names_has(policy->rules_with_variables, tb_str_of(entry)))
        write_flag(buf, "isWithheld", true);
    else if (sql.data)
        tb_json_writef(buf, ",\"sql\":%.*s", TB_STR_ARG(sql));
    tb_buf_add_char(buf, '}');
}

static void write_column_rules(tb_buf *buf, const tb_policy *policy, const char *key, bool hides)
{
    open_member(buf, key, "[");
    TB_EACH (rule, policy->rules.columns)
        if (rule->hides == hides)
            write_rule(buf, policy, rule->entry, rule->mask.text);
    tb_buf_add_char(buf, ']');
}

static void write_rules(tb_buf *buf, const tb_policy *policy)
{
    const tb_table_rules *rules = &policy->rules;
    if (policy->is_for_fixed_statement) {
        write_flag(buf, "skipsTableRules", tb_has_table_rules(rules));
        return;
    }
    if (rules->filters.given) {
        open_member(buf, "rowFilters", "[");
        TB_EACH (filter, rules->filters.list)
            write_rule(buf, policy, filter->entry, filter->condition.text);
        TB_EACH (filter, rules->further_filters.list)
            write_rule(buf, policy, filter->entry, filter->condition.text);
        tb_buf_add_char(buf, ']');
    }
    write_column_rules(buf, policy, "hiddenColumns", true);
    write_column_rules(buf, policy, "maskedColumns", false);
    if (policy->allowed_tables.given) {
        open_member(buf, "allowedTables", "");
        tb_json_write_names(buf, policy->allowed_tables.entries);
    }
}

static void write_bound_params(tb_buf *buf, tb_params params)
{
    TB_EACH (param, params) {
        if (!tb_param_is_bound(param))
            continue;
        tb_json_separate(buf);
        tb_json_writef(buf, "{\"name\":%s,\"header\":%s}", param->name, param->bound_header);
    }
}

/* A schema has `enum` only for strings, and none for [v1.0, v2.0], whose dots make them patterns. */
static void write_choices(tb_buf *buf, tb_params params)
{
    TB_EACH (param, params) {
        if (tb_param_is_private(param))
            continue;
        bool is_complete;
        tb_value choices = tb_param_choices(buf->arena, param, &is_complete);
        if (!choices.array.count || (!is_complete && choices.array.count < param->allowed.count))
            continue;
        open_member(buf, param->name, "");
        tb_json_write(buf, &choices);
    }
}

static void write_tool(tb_buf *buf, const tb_tool *tool)
{
    const tb_policy *policy = &tool->policy;
    tb_json_separate(buf);
    tb_json_writef(buf, "{\"name\":%s,\"type\":%s,\"source\":%s", tool->name, tool->type_name,
                   tool->source ? tool->source->name : NULL);
    bool type_only_reads = tool->type->only_reads && !tool->type->can_write_anyway;
    bool only_reads = type_only_reads || (tb_policy_is_read_only(policy) && !policy->is_for_fixed_statement);
    bool confirms = !only_reads && policy->write_mode == TB_WRITES_CONFIRM;
    write_flag(buf, "cannotWrite", only_reads); /* unlike readOnlyHint, which is only the operator's word */
    write_flag(buf, policy->confirm_webhook ? "hasWebhook" : "confirmsWrites", confirms);
    open_member(buf, "rules", "{");
    write_rules(buf, policy);
    tb_buf_add_text(buf, "},\"bound\":[");
    write_bound_params(buf, tool->params);
    tb_buf_add_text(buf, "],\"choices\":{");
    write_choices(buf, tool->params);
    tb_buf_add_text(buf, "}}");
}

tb_str tb_ui_catalog(tb_arena *arena, const tb_server *server, const tb_catalog *catalog)
{
    tb_buf body = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&body, "{\"version\":%s,\"reloadError\":%s,\"groups\":[", TB_VERSION, server->reload_error);
    write_groups(&body, catalog);
    tb_buf_add_text(&body, "],\"tools\":[");
    TB_EACH (tool, catalog->groups.items[0]->tools)
        write_tool(&body, *tool);
    tb_buf_add_text(&body, "],\"sources\":[");
    TB_EACH (source, catalog->sources) {
        tb_json_separate(&body);
        tb_json_writef(&body, "{\"name\":%s,\"type\":%s,\"tokenHeader\":%s}", (*source)->name, (*source)->engine->type,
                       (*source)->caller_token_header);
    }
    tb_buf_add_text(&body, "],\"authServices\":[");
    TB_EACH (service, catalog->auth_services) {
        tb_json_separate(&body);
        tb_json_writef(&body, "{\"name\":%s", (*service)->name);
        write_flag(&body, "guardsMcp", (*service)->mcp_enabled);
        tb_buf_add_char(&body, '}');
    }
    tb_buf_add_text(&body, "]}\n");
    return tb_buf_str(&body);
}
