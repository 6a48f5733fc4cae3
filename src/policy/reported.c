#include "policy/reported.h"

#include "policy/judge.h"
#include "policy/refusal.h"
#include "policy/verbs.h"
#include "rewrite/table_access.h"

typedef struct {
    tb_sql_call *sql;
    const tb_policy *policy;
    tb_str text;
    tb_error *err;

    /* Both are found out when they are first needed. */
    tb_statement *named;
    enum { UNASKED, TRUSTED, DISTRUSTED } views;
} judgement;

static bool is_changed(tb_text_changes changes, bool is_rewritten, size_t offset)
{
    TB_EACH (change, changes) {
        tb_text_range range = is_rewritten ? change->after : change->before;
        if (offset >= range.start && offset < range.end)
            return true;
    }
    return false;
}

/* One line for each table that is named where nothing has changed. */
static bool list_unchanged(tb_sql_call *sql, const tb_query *rewritten, bool is_rewritten, tb_str *list, tb_error *err)
{
    tb_str text = is_rewritten ? rewritten->sql : sql->query->sql;
    tb_statement statement;
    if (!tb_verbs_of(sql)->analyze(sql, text, &statement, err) || !tb_judge_reach(sql->call->policy, &statement, err))
        return false;
    tb_buf lines = tb_buf_new(sql->call->arena, TB_NO_LIMIT);
    TB_EACH (reference, statement.tables)
        if (reference->span.data &&
            !is_changed(rewritten->changes, is_rewritten, (size_t)(reference->span.data - text.data)))
            tb_buf_printf(&lines, "%.*s\n", TB_STR_ARG(reference->span));
    *list = tb_buf_str(&lines);
    return true;
}

bool tb_judge_rewritten(tb_sql_call *sql, const tb_query *rewritten, tb_error *err)
{
    tb_str before, after;
    if (!list_unchanged(sql, rewritten, false, &before, err) || !list_unchanged(sql, rewritten, true, &after, err))
        return false;
    if (!tb_str_equal(before, after))
        return tb_refuse_statement(sql->call->policy, "a statement whose names cannot be resolved for certain", err);
    return true;
}

bool tb_judge_reported_effect(const tb_policy *policy, const tb_statement *reported, tb_error *err)
{
    if (reported->kind == TB_STATEMENT_READ || !tb_policy_is_read_only(policy))
        return true;
    if (policy->write_mode == TB_WRITES_BLOCKED)
        return tb_refuse_write(NULL, err);
    if (reported->lasting)
        return tb_refuse_lasting(reported->lasting, err);
    return true;
}

bool tb_judge_bytes(const tb_policy *policy, const tb_estimate *estimate, tb_error *err)
{
    int64_t cap = policy->max_bytes_billed;
    bool is_within = !cap || estimate->bytes <= (double)cap || estimate->bytes_are_rough;
    if (!is_within)
        return tb_refuse_bytes(policy, estimate->bytes, err);
    return true;
}

static bool read_text(judgement *self)
{
    if (self->named)
        return true;
    self->named = TB_NEW(self->sql->call->arena, tb_statement);
    return tb_verbs_of(self->sql)->analyze(self->sql, self->text, self->named, self->err);
}

/* A plan gives real names, which the text may spell in another case, or reach by a wildcard. */
static const tb_table_reference *find_named(const judgement *self, tb_table_identity identity)
{
    const tb_table_reference *found = NULL;
    identity.folds_case = true;
    TB_EACH (reference, self->named->tables)
        if (tb_sql_entry_matches(reference->table.identity.name, &identity) && (!found || !reference->span.data))
            found = reference;
    return found;
}

/* Whether the operator vouches for every view and routine of the statement, and it has any. */
static bool ask_about_views(judgement *self)
{
    const tb_policy *policy = self->policy;
    bool has_rules = tb_has_table_rules(&policy->rules);
    self->views = policy->trusts_views && !has_rules ? TRUSTED : DISTRUSTED;
    if (self->views == TRUSTED || (!has_rules && !policy->allowed_tables.given))
        return true;
    tb_statement described = *self->named;
    described.tables = (tb_table_references){0};
    TB_EACH (reference, self->named->tables) {
        reference->wants = TB_WANTS_COLUMNS;
        TB_PUSH(self->sql->call->arena, &described.tables, *reference);
    }
    if (!tb_verbs_of(self->sql)->resolve(self->sql, &described, self->err))
        return false;
    bool has_any = described.functions.count > 0; /* each is listed, or is called by a filter or a mask */
    TB_EACH (reference, described.tables) {
        const tb_table *table = &reference->table;
        if (table->kind != TB_TABLE_INDIRECT)
            continue;
        if (!has_rules && !tb_lists_table_by_name(&policy->allowed_tables, &table->identity))
            return true; /* table rules have seen to that already */
        has_any = true;
    }
    self->views = has_any ? TRUSTED : DISTRUSTED;
    return true;
}

/* For something that the plan reaches and the text does not name. `refusal` says why the lists do not admit it. */
static bool admit_beneath_view(judgement *self, tb_error refusal)
{
    if (self->views == UNASKED && !ask_about_views(self))
        return false;
    if (self->views == TRUSTED)
        return true;
    if (tb_has_table_rules(&self->policy->rules))
        return tb_refuse_statement(self->policy, "a statement that reaches a table or a routine without naming it",
                                   self->err);
    *self->err = refusal;
    tb_error_append(self->err, "; a view or a routine reads it, which the operator can permit with \"trustViews: "
                               "true\", or by naming each view in \"allowedTables\"");
    return false;
}

static bool judge_reported_table(judgement *self, tb_table_reference reported)
{
    const tb_policy *policy = self->policy;
    bool has_rules = tb_has_table_rules(&policy->rules);
    tb_error refusal = {.arena = self->err->arena};
    if (!has_rules && tb_judge_table(policy, &reported, &refusal))
        return true;
    if (!read_text(self))
        return false;
    const tb_table_reference *named = find_named(self, reported.table.identity);
    if (!named && !reported.written)
        return admit_beneath_view(self, refusal);
    if (has_rules) {
        if (named && named->span.data)
            return true;
        /* Without a span it was taken for an array, and so has no filter. */
        return tb_refuse_statement(policy, "a statement whose names cannot be resolved for certain", self->err);
    }
    reported.table.identity.folds_case = named && named->span.data;
    return tb_judge_table(policy, &reported, self->err);
}

static bool judge_reported_function(judgement *self, const tb_function_reference *reported)
{
    tb_error refusal = {.arena = self->err->arena};
    if (tb_judge_function(self->policy, reported, &refusal))
        return true;
    if (reported->is_written) {
        *self->err = refusal;
        return false;
    }
    return read_text(self) && admit_beneath_view(self, refusal);
}

bool tb_judge_reported_names(tb_sql_call *sql, tb_str text, const tb_statement *reported, tb_error *err)
{
    judgement self = {.sql = sql, .policy = sql->call->policy, .text = text, .err = err};
    if (!tb_judge_reach(self.policy, reported, err))
        return false;
    TB_EACH (table, reported->tables)
        if (!judge_reported_table(&self, *table))
            return false;
    TB_EACH (function, reported->functions)
        if (!judge_reported_function(&self, function))
            return false;
    return true;
}
