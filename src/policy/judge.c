#include "policy/judge.h"

#include "policy/refusal.h"

static bool refuse_under(const tb_policy *policy, const char *what, const char *field, tb_error *err)
{
    return tb_refuse_statement(policy, tb_format(err->arena, "%s, under %s,", what, field).data, err);
}

static bool judge_countable(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    if (!policy->limits_rows_affected || statement->kind == TB_STATEMENT_READ)
        return true;
    if (statement->kind != TB_STATEMENT_WRITE)
        return tb_refuse_uncounted(policy, statement->what, err);
    if (statement->obstacle)
        return tb_refuse_uncounted(policy, tb_format(err->arena, "a write with %s", statement->obstacle).data, err);
    if (statement->uncounted)
        return tb_refuse_uncounted(policy, statement->uncounted, err);
    return true;
}

static bool refuse_forbidden(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    tb_refuse_statement(policy, statement->forbidden, err);
    if (statement->instead)
        tb_error_append(err, tb_format(err->arena, ", or %s", statement->instead).data);
    return false;
}

/* What tells of a table other than by its rows would tell of all its rows and columns. */
static bool judge_under_table_rules(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    if (statement->explains)
        return tb_refuse_statement(policy, "EXPLAIN, whose plan counts rows that this tool does not show,", err);
    if (!statement->plannable.data)
        return tb_refuse_description(policy, "a statement that describes the database (SHOW, DESCRIBE, PRAGMA)", err);
    return true;
}

bool tb_judge_reach(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    if (!statement->reaches_others)
        return true;
    if (policy->allowed_datasets.given)
        return tb_refuse_beyond_datasets(policy, statement->reaches_others, err);
    if (policy->allowed_tables.given)
        return refuse_under(policy, statement->reaches_others, "allowedTables", err);
    if (tb_has_table_rules(&policy->rules))
        return tb_refuse_statement(policy, statement->reaches_others, err);
    return true;
}

bool tb_judge_kind(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    const char *what = statement->obstacle ? statement->obstacle : statement->what;
    if (statement->syntax_error)
        return tb_fail(err, TB_ERR_REFUSED, "%s", statement->syntax_error);
    if ((statement->obstacle || statement->kind != TB_STATEMENT_READ) && tb_policy_is_read_only(policy))
        return tb_refuse_write(what, err);
    if (statement->obstacle || statement->kind >= TB_STATEMENT_CALL)
        return tb_refuse_statement(policy, what, err);
    if (!judge_countable(policy, statement, err))
        return false;
    if (policy->session_params.count && statement->kind == TB_STATEMENT_DEFINITION)
        return refuse_under(policy, what, "sessionParameters", err); /* row security holds back no DDL or TRUNCATE */
    if (!tb_judge_reach(policy, statement, err))
        return false;
    if (!tb_has_table_rules(&policy->rules))
        return true;
    return judge_under_table_rules(policy, statement, err);
}

bool tb_judge_fixed(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    if (!tb_policy_is_read_only(policy))
        return judge_countable(policy, statement, err);
    if (statement->kind != TB_STATEMENT_READ && !statement->may_only_read)
        return tb_refuse_write(statement->what, err);
    return true;
}

bool tb_lists_table(const tb_allow_list *list, const tb_table_identity *table)
{
    TB_EACH (entry, list->names)
        if (tb_sql_entry_matches(*entry, table))
            return true;
    return false;
}

static bool is_listed(const tb_policy *policy, const tb_table_reference *reference)
{
    const tb_table_identity *identity = &reference->table.identity;
    return !policy->allowed_tables.given ||
           (identity->name.name.data && tb_lists_table(&policy->allowed_tables, identity));
}

static bool is_in_datasets(const tb_policy *policy, const tb_table_identity *identity)
{
    return !policy->allowed_datasets.given || tb_lists_table(&policy->allowed_datasets, identity);
}

bool tb_judge_dataset(const tb_policy *policy, const tb_table_identity *identity, tb_error *err)
{
    if (!is_in_datasets(policy, identity))
        return tb_refuse_dataset(policy, identity->name.schema, err);
    return true;
}

static bool differs_only_in_case(tb_sql_name entry, const tb_table_identity *identity)
{
    tb_table_identity exact = *identity, folded;
    exact.found_bare = true;
    folded = exact;
    folded.folds_case = true;
    return tb_sql_entry_matches(entry, &folded) && !tb_sql_entry_matches(entry, &exact);
}

/* Whether another entry would apply to the table if the case of its name did not count. */
static bool depends_on_case(const tb_policy *policy, const tb_table_identity *identity)
{
    const tb_table_rules *rules = &policy->rules;
    bool depends = false;
    TB_EACH (entry, policy->allowed_tables.names)
        depends |= differs_only_in_case(*entry, identity);
    TB_EACH (filter, rules->filters.list)
        depends |= differs_only_in_case(filter->table, identity);
    TB_EACH (filter, rules->further_filters.list)
        depends |= differs_only_in_case(filter->table, identity);
    TB_EACH (rule, rules->columns)
        depends |= differs_only_in_case(rule->table, identity);
    return depends;
}

static unsigned wants_of_model_table(const tb_policy *policy, const tb_table_reference *reference)
{
    const tb_table_identity *identity = &reference->table.identity;
    bool has_rules = tb_has_table_rules(&policy->rules);
    if (!is_in_datasets(policy, identity)) /* what may be an array is dropped only if there is no such table */
        return TB_WANTS_IDENTITY | (has_rules && !reference->span.data ? TB_WANTS_COLUMNS : 0);
    unsigned wants = (has_rules ? TB_WANTS_COLUMNS : 0) | (is_listed(policy, reference) ? 0 : TB_WANTS_IDENTITY);
    return wants && identity->takes_prefixes && depends_on_case(policy, identity) ? wants | TB_WANTS_CASE : wants;
}

void tb_judge_ask(const tb_policy *policy, tb_statement *statement, bool is_from_model)
{
    bool counts_rows = policy->limits_rows_affected && !tb_policy_is_read_only(policy);
    statement->wants_functions = is_from_model;
    statement->seeks_descriptions = is_from_model && tb_has_table_rules(&policy->rules);
    TB_EACH (reference, statement->tables) {
        if (counts_rows && reference->written)
            reference->wants |= TB_WANTS_ROLLBACK;
        if (is_from_model)
            reference->wants |= wants_of_model_table(policy, reference);
    }
    TB_EACH (reference, statement->unsure_ctes)
        if (is_from_model && wants_of_model_table(policy, reference))
            reference->wants = TB_WANTS_COLUMNS; /* and so whether there is such a table */
}

bool tb_judge_reversible(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    TB_EACH (reference, statement->tables)
        if ((reference->wants & TB_WANTS_ROLLBACK) && reference->table.cannot_roll_back)
            return tb_refuse_irreversible(policy, reference->name.name, err);
    return true;
}

bool tb_lists_function(const tb_allow_list *list, const tb_function_reference *function)
{
    TB_EACH (entry, list->names) {
        if (tb_str_is(entry->schema, TB_EXTENSION_MARK)) {
            if (function->extension.len && tb_str_equal(entry->name, function->extension))
                return true;
            continue;
        }
        bool is_named = entry->name.data
                            ? tb_sql_names_equal(entry->name, function->identity.name.name, function->name_folds_case)
                            : !function->may_be_builtin;
        if (is_named && tb_sql_entry_matches((tb_sql_name){.schema = entry->schema}, &function->identity))
            return true;
    }
    return false;
}

bool tb_judge_function(const tb_policy *policy, const tb_function_reference *function, tb_error *err)
{
    if (policy->allowed_datasets.given && !tb_policy_needs_function_list(policy))
        return tb_judge_dataset(policy, &function->identity, err);
    if (!tb_judge_dataset(policy, &function->identity, err))
        return false;
    if (function->overloads_at || tb_lists_function(&policy->allowed_functions, function))
        return true;
    tb_refuse_function(policy, tb_sql_name_text(err->arena, function->name), err);
    if (function->context)
        return tb_wrap(err, "%s", function->context);
    return false;
}

bool tb_judge_table(const tb_policy *policy, const tb_table_reference *reference, tb_error *err)
{
    if (!tb_judge_dataset(policy, &reference->table.identity, err))
        return false;
    if (!is_listed(policy, reference))
        return tb_refuse_table(policy, tb_sql_name_text(err->arena, reference->name), err);
    /* All tenants log in as one role, and so each would see the queries of the others. */
    bool is_listed_on_purpose = policy->allowed_tables.given || policy->rules.filters.given;
    if (reference->shows_other_sessions && policy->session_params.count && !is_listed_on_purpose)
        return refuse_under(policy, tb_format(err->arena, "reading %.*s", TB_STR_ARG(reference->name.name)).data,
                            "sessionParameters", err);
    return true;
}

static bool judge_unsure_cte(const tb_policy *policy, const tb_table_reference *reference, tb_error *err)
{
    if (reference->table.kind == TB_TABLE_MISSING ||
        (is_listed(policy, reference) && !tb_has_table_rules(&policy->rules)))
        return true;
    return tb_fail(err, TB_ERR_REFUSED,
                   "a CTE with the name of the table '%.*s' is not allowed where the database might read that table "
                   "instead; give it another name",
                   TB_STR_ARG(reference->name.name));
}

bool tb_judge_tables(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    TB_EACH (reference, statement->tables)
        if (!tb_judge_table(policy, reference, err))
            return false;
    TB_EACH (reference, statement->unsure_ctes)
        if (!judge_unsure_cte(policy, reference, err))
            return false;
    return true;
}

bool tb_judge_names(const tb_policy *policy, const tb_statement *statement, tb_error *err)
{
    if (!tb_judge_tables(policy, statement, err))
        return false;
    if (statement->forbidden)
        return refuse_forbidden(policy, statement, err);
    TB_EACH (function, statement->functions)
        if (!tb_judge_function(policy, function, err))
            return false;
    if (!statement->describes_tables || !tb_has_table_rules(&policy->rules))
        return true;
    tb_str what = tb_format(err->arena, "%s, which can tell of rows or columns that this tool does not show,",
                            statement->describes_tables);
    return tb_refuse_description(policy, what.data, err);
}
