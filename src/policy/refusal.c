#include "policy/refusal.h"

#include "base/encoding.h"

enum { MAX_SHOWN_ENTRIES = 100, MAX_SHOWN_NAME = 200 };

static const char *list_text(tb_arena *arena, tb_names names)
{
    if (!names.count)
        return "(none)";
    tb_names shown = names;
    shown.count = TB_MIN(names.count, MAX_SHOWN_ENTRIES);
    const char *text = tb_names_join(arena, shown, ", ");
    return shown.count == names.count ? text
                                      : tb_format(arena, "%s and %zu more", text, names.count - shown.count).data;
}

bool tb_refuse_write(const char *what, tb_error *err)
{
    if (!what)
        return tb_fail(err, TB_ERR_REFUSED, "write mode is 'blocked', only SELECT statements are allowed");
    return tb_fail(err, TB_ERR_REFUSED,
                   "write mode is 'blocked', only SELECT statements are allowed, one a call: %s is not allowed", what);
}

bool tb_refuse_statement(const tb_policy *policy, const char *what, tb_error *err)
{
    const char *allowed = "one query, INSERT, UPDATE, DELETE or plain table definition";
    if (tb_policy_is_read_only(policy))
        allowed = "one SELECT statement";
    else if (policy->limits_rows_affected || policy->session_params.count)
        allowed = "one query, INSERT, UPDATE or DELETE";
    tb_error_set(err, TB_ERR_REFUSED, "%s is not allowed; this tool runs ", what);
    tb_error_append(err, tb_format(err->arena, "%s a call", allowed).data);
    return false;
}

/* Always false. */
static bool name_schema_tool(const tb_policy *policy, tb_error *err)
{
    if (policy->schema_tool)
        tb_error_append(err,
                        tb_format(err->arena, "; call %s to see the tables and columns", policy->schema_tool).data);
    return false;
}

bool tb_refuse_description(const tb_policy *policy, const char *what, tb_error *err)
{
    tb_refuse_statement(policy, what, err);
    return name_schema_tool(policy, err);
}

static bool refuse_unlisted(tb_str table, const char *explanation, tb_error *err)
{
    tb_str shown = tb_utf8_clip(table, MAX_SHOWN_NAME);
    tb_error_set(err, TB_ERR_REFUSED,
                 "query accesses table '%.*s', which is not in the allowed list: ", TB_STR_ARG(shown));
    tb_error_append(err, explanation);
    return false;
}

bool tb_refuse_table(const tb_policy *policy, tb_str table, tb_error *err)
{
    refuse_unlisted(table, list_text(err->arena, policy->allowed_tables.entries), err);
    return name_schema_tool(policy, err);
}

bool tb_refuse_unfiltered_table(const tb_policy *policy, tb_str table, tb_error *err)
{
    refuse_unlisted(table, list_text(err->arena, tb_row_filter_entries(err->arena, &policy->rules.filters)), err);
    return name_schema_tool(policy, err);
}

bool tb_refuse_indirect_table(const tb_policy *policy, tb_str table, tb_error *err)
{
    refuse_unlisted(table, "here a view or a system catalogue has to be listed by its own name", err);
    return name_schema_tool(policy, err);
}

bool tb_refuse_unfit_table(tb_str table, tb_error *err)
{
    return refuse_unlisted(table, "the rules that limit its rows or columns do not fit it", err);
}

bool tb_refuse_wildcard_table(tb_str table, tb_error *err)
{
    return refuse_unlisted(table, "here a wildcard may reach only listed tables that have the same row filter", err);
}

bool tb_refuse_lasting(const char *what, tb_error *err)
{
    return tb_fail(err, TB_ERR_REFUSED,
                   "write mode is 'protected', only SELECT statements and writes to the session's temporary tables "
                   "are allowed; %s is not allowed",
                   what);
}

bool tb_refuse_dataset(const tb_policy *policy, tb_str dataset, tb_error *err)
{
    tb_error_set(err, TB_ERR_REFUSED, "query accesses dataset '%.*s', which is not in the allowed list: ",
                 TB_STR_ARG(tb_utf8_clip(dataset, MAX_SHOWN_NAME)));
    tb_error_append(err, tb_policy_datasets_text(err->arena, policy));
    return name_schema_tool(policy, err);
}

bool tb_refuse_beyond_datasets(const tb_policy *policy, const char *what, tb_error *err)
{
    tb_error_set(err, TB_ERR_REFUSED, "%s is not allowed while queries are restricted to the datasets ", what);
    tb_error_append(err, tb_policy_datasets_text(err->arena, policy));
    return name_schema_tool(policy, err);
}

bool tb_refuse_bytes(const tb_policy *policy, double bytes, tb_error *err)
{
    return tb_fail(
        err, TB_ERR_REFUSED,
        "the query would process %.0f bytes, and maximumBytesBilled is %lld: select fewer columns or partitions", bytes,
        (long long)policy->max_bytes_billed);
}

/* A plan's cost follows from the rows of all tenants, so under table rules it is not told. */
bool tb_refuse_cost(const tb_policy *policy, double cost, tb_error *err)
{
    bool tells = cost >= 0 && !tb_has_table_rules(&policy->rules);
    tb_error_set(err, TB_ERR_REFUSED, "a statement whose planned cost");
    tb_error_append(err, tells ? tb_format(err->arena, ", %.2f,", cost).data : "");
    tb_error_append(err,
                    tb_format(err->arena,
                              " is over maxPlanCost, %.15g, is not allowed; filter by an indexed column, give each "
                              "join a condition, or read fewer tables",
                              policy->max_plan_cost)
                        .data);
    return false;
}

bool tb_refuse_function(const tb_policy *policy, tb_str function, tb_error *err)
{
    tb_str shown = tb_utf8_clip(function, MAX_SHOWN_NAME);
    tb_error_set(err, TB_ERR_REFUSED,
                 "function '%.*s' is not allowed; use built-in functions that stay within the statement",
                 TB_STR_ARG(shown));
    if (policy->allowed_functions.entries.count)
        tb_error_append(
            err, tb_format(err->arena, ", or %s", list_text(err->arena, policy->allowed_functions.entries)).data);
    tb_error_append(err, " (the operator can permit more with \"allowedFunctions\")");
    return false;
}

bool tb_refuse_rows_affected(const tb_policy *policy, int64_t rows, tb_error *err)
{
    return tb_fail(err, TB_ERR_REFUSED,
                   "the statement changed %lld rows and was rolled back: maxRowsAffected allows %lld", (long long)rows,
                   (long long)policy->max_rows_affected);
}

bool tb_refuse_uncounted(const tb_policy *policy, const char *what, tb_error *err)
{
    return tb_refuse_statement(policy, tb_format(err->arena, "%s, whose rows maxRowsAffected cannot count,", what).data,
                               err);
}

bool tb_refuse_irreversible(const tb_policy *policy, tb_str table, tb_error *err)
{
    tb_str what = tb_format(err->arena, "a write to \"%.*s\", which cannot roll back as maxRowsAffected needs,",
                            TB_STR_ARG(table));
    return tb_refuse_statement(policy, what.data, err);
}
