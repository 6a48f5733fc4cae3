#include "policy/catalogue.h"

#include "policy/confine.h"
#include "policy/judge.h"
#include "policy/refusal.h"
#include "policy/verbs.h"

bool tb_call_has_table_rules(const tb_call *call)
{
    return tb_has_table_rules(&call->policy->rules);
}

bool tb_admit_schema(const tb_call *call, tb_str schema, tb_error *err)
{
    const tb_policy *policy = call->policy;
    if (!tb_judge_dataset(policy, &(tb_table_identity){.name.schema = schema}, err))
        return false;
    bool is_listed = !policy->allowed_tables.given, is_filtered = !policy->rules.filters.given;
    TB_EACH (entry, policy->allowed_tables.names)
        is_listed |= tb_str_equal(entry->schema, schema);
    TB_EACH (filter, policy->rules.filters.list)
        is_filtered |= tb_str_equal(filter->table.schema, schema);
    if (is_listed && is_filtered)
        return true;
    tb_str tables = tb_sql_name_text(err->arena, (tb_sql_name){.schema = schema});
    return is_listed ? tb_refuse_unfiltered_table(policy, tables, err) : tb_refuse_table(policy, tables, err);
}

bool tb_shows_table(const tb_call *call, const tb_table_identity *identity, tb_table_kind kind)
{
    const tb_policy *policy = call->policy;
    if (policy->allowed_tables.given && !tb_lists_table(&policy->allowed_tables, identity))
        return false;
    if (!tb_has_table_rules(&policy->rules))
        return true;
    tb_arena scratch = {0};
    tb_table table = {.identity = *identity, .kind = kind};
    bool is_admitted = tb_table_access_of(&scratch, policy, call->source->engine->sql->syntax, &table) != NULL;
    tb_arena_release(&scratch);
    return is_admitted;
}

static bool admit(tb_sql_call *sql, const tb_table_identity *identity, const tb_table_access **access, tb_error *err)
{
    const tb_policy *policy = sql->call->policy;
    tb_statement statement = {.dialect = tb_verbs_of(sql)->syntax->dialect};
    TB_PUSH(sql->call->arena, &statement.tables,
            (tb_table_reference){.name = identity->name, .span = identity->name.name, .table.identity = *identity});
    tb_judge_ask(policy, &statement, true);
    if (!tb_verbs_of(sql)->resolve(sql, &statement, err) || !tb_judge_tables(policy, &statement, err))
        return false;
    if (!tb_has_table_rules(&policy->rules))
        return true;
    const tb_table_reference *reference = statement.tables.items;
    *access = tb_confine_table(sql, reference, err);
    if (!*access)
        return false;
    /* The start has tried the conditions that were written for this very table. */
    bool may_not_fit = (*access)->by_wildcard && tb_policy_declares_rule_params(policy);
    if (!may_not_fit || tb_try_table_rules(sql, statement.dialect, *access, err))
        return true;
    if (!tb_engine_rejects_text(sql))
        return false; /* the failure is not the rule's, so its own error stands */
    return tb_refuse_unfit_table(tb_sql_name_text(err->arena, reference->name), err);
}

bool tb_admit_table(void *connection, tb_call *call, const tb_table_identity *identity, const tb_table_access **access,
                    tb_error *err)
{
    tb_sql_call sql = {.connection = connection,
                       .call = call,
                       .query = &(tb_query){.check_only = true},
                       .is_confined = tb_call_has_table_rules(call)};
    *access = NULL;
    if (!tb_admit_schema(call, identity->name.schema, err))
        return false;
    if (tb_verbs_of(&sql)->acquire)
        tb_verbs_of(&sql)->acquire(&sql);
    bool ok = admit(&sql, identity, access, err);
    if (tb_verbs_of(&sql)->release)
        tb_verbs_of(&sql)->release(&sql);
    return ok;
}
