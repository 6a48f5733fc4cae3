/* A policy once its fields are read: what it means for one kind of tool, and what can be asked of it. */
#include "engine/policy.h"

bool tb_policy_check_mode_fits_rules(const tb_policy *policy, tb_error *err)
{
    if (!policy->states.write_mode || policy->write_mode == TB_WRITES_BLOCKED)
        return true;
    return tb_fail(err, TB_ERR_CONFIG,
                   "with \"rowFilters\", \"hiddenColumns\" or \"maskedColumns\" a model's SQL is one read, so "
                   "\"writeMode\" can only be blocked; give writes a tool with a fixed statement");
}

void tb_policy_fit_fixed_statement(tb_policy *policy)
{
    policy->is_for_fixed_statement = true;
    policy->limits_rows_affected = policy->states.rows_affected;
}

const char *tb_policy_unknown_param(const tb_policy *policy, const tb_rule_sql *sql)
{
    TB_EACH (name, sql->params)
        if (!tb_params_find(policy->session_params, tb_str_of(*name)))
            return *name;
    return NULL;
}

bool tb_policy_declares_rule_params(const tb_policy *policy)
{
    TB_EACH (filter, policy->rules.filters.list)
        if (tb_policy_unknown_param(policy, &filter->condition))
            return false;
    TB_EACH (rule, policy->rules.columns)
        if (tb_policy_unknown_param(policy, &rule->mask))
            return false;
    return true;
}

const char *tb_policy_datasets_text(tb_arena *arena, const tb_policy *policy)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (name, policy->allowed_datasets.names)
        tb_buf_printf(&text, "%s`%.*s`", text.len ? ", " : "", TB_STR_ARG(name->schema));
    return tb_buf_str(&text).data;
}

static bool check_params(const tb_policy *policy, const char *field, const char *entry, const tb_rule_sql *sql,
                         tb_error *err)
{
    const char *unknown = tb_policy_unknown_param(policy, sql);
    if (unknown)
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" has \"%s\", which uses :%s, but \"sessionParameters\" lacks \"%s\"",
                       field, entry, unknown, unknown);
    return true;
}

bool tb_policy_fit_model_statement(tb_policy *policy, tb_error *err)
{
    const tb_table_rules *rules = &policy->rules;
    if (!tb_has_table_rules(rules))
        return true;
    if (!tb_policy_check_mode_fits_rules(policy, err))
        return false;
    policy->write_mode = TB_WRITES_BLOCKED;
    const tb_row_filters *layers[] = {&rules->filters, &rules->further_filters};
    for (size_t i = 0; i < TB_COUNT(layers); i++)
        TB_EACH (filter, layers[i]->list)
            if (!check_params(policy, "rowFilters", filter->entry, &filter->condition, err))
                return false;
    TB_EACH (rule, rules->columns)
        if (!check_params(policy, rule->field, rule->entry, &rule->mask, err))
            return false;
    return true;
}
