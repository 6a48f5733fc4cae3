#include "policy/pipeline.h"

#include "base/map.h"
#include "policy/confine.h"
#include "policy/judge.h"
#include "policy/refusal.h"
#include "policy/reported.h"
#include "policy/verbs.h"
#include "rewrite/edits.h"

/* One for facts that were remembered, one for pinning, and more for each change of the catalogue under our feet. */
enum { MAX_ATTEMPTS = 12 };

enum { MAX_LIMITED_REFERENCES = 1000 };

/* One attempt at a call. */
typedef struct {
    tb_sql_call *sql;
    const tb_sql_verbs *verbs;
    tb_call *call;
    const tb_policy *policy;
    tb_error *err;

    tb_query query; /* as it will run */
    tb_statement statement;
    tb_str plannable; /* within query.sql */
    tb_limited_tables limited;
    tb_str pinned_function; /* one whose overloads were ruled out */
} attempt;

/* Running */

static bool is_within_limit(const attempt *self)
{
    int64_t changed = self->call->result.rows_affected;
    if (changed > self->policy->max_rows_affected)
        return tb_refuse_rows_affected(self->policy, changed, self->err);
    return true;
}

/* A write that maxRowsAffected counts is committed only once its count is known. */
static bool run_in(attempt *self, tb_transaction transaction, bool commits)
{
    bool ok = self->verbs->begin(self->sql, transaction, self->err);
    if (ok)
        ok = self->verbs->execute(self->sql, &self->query, self->err);
    if (ok && commits && transaction == TB_REVERSIBLE)
        ok = is_within_limit(self);
    bool ended = self->verbs->end(self->sql, ok && commits, self->err);
    return ok && (ended || !commits);
}

/* As written, each once. */
static tb_names table_names(const attempt *self)
{
    const tb_statement *statement = &self->statement;
    tb_names names = {0};
    tb_map seen = {0};
    if (statement->kind == TB_STATEMENT_OTHER || statement->obstacle) /* the list may be incomplete */
        return names;
    TB_EACH (reference, statement->tables) {
        tb_str name = tb_sql_name_text(self->call->arena, reference->name);
        if (!tb_map_put(self->call->arena, &seen, name, reference))
            TB_PUSH(self->call->arena, &names, name.data);
    }
    return names;
}

/* Always false: the error is the question, or what the engine finds wrong with the statement. */
static bool ask_person(attempt *self)
{
    const tb_statement *statement = &self->statement;
    tb_estimate estimate = {.rows = -1, .bytes = -1, .cost = -1};
    bool can_estimate = statement->kind != TB_STATEMENT_READ && statement->kind != TB_STATEMENT_OTHER &&
                        self->plannable.data && !statement->uncounted;
    if (can_estimate && !self->verbs->estimate(self->sql, &self->query, self->plannable, &estimate, self->err))
        return false;
    tb_names tables = statement->kind == TB_STATEMENT_READ ? (tb_names){0} : table_names(self);
    return tb_confirm_write(self->call, self->sql->query->sql, tables, estimate.summary, self->err);
}

/* What looks like a read may still write, through a function or a view. The engine finds that out. */
static bool run_as_read(attempt *self)
{
    const tb_policy *policy = self->policy;
    if (run_in(self, TB_READ_ONLY, true))
        return true;
    if (self->sql->failure != TB_FAILED_AS_WRITE)
        return false;
    if (tb_policy_is_read_only(policy))
        return tb_refuse_write("a statement that writes, if only through a function or a view", self->err);
    if (policy->limits_rows_affected)
        return tb_refuse_uncounted(policy, "a write through a function or a view", self->err);
    return ask_person(self);
}

static bool run_in_write_mode(attempt *self)
{
    const tb_policy *policy = self->policy;
    const tb_statement *statement = &self->statement;
    bool must_ask = tb_must_confirm(self->call);
    bool may_read = statement->kind == TB_STATEMENT_READ || statement->may_only_read;
    if (may_read && (tb_policy_is_read_only(policy) || policy->limits_rows_affected || must_ask))
        return run_as_read(self);
    if (may_read)
        return run_in(self, TB_AUTOCOMMIT, true);
    if (statement->only_explains && statement->kind <= TB_STATEMENT_DEFINITION && !statement->obstacle)
        return run_in(self, TB_REVERSIBLE, false); /* planning may evaluate a function */
    if (!tb_judge_reversible(policy, statement, self->err))
        return false;
    if (must_ask)
        return ask_person(self);
    return run_in(self, policy->limits_rows_affected ? TB_REVERSIBLE : TB_AUTOCOMMIT, true);
}

/* Judging */

static bool analyze(attempt *self)
{
    self->sql->statement = NULL;
    if (!self->verbs->analyze(self->sql, self->query.sql, &self->statement, self->err))
        return false;
    self->sql->statement = &self->statement;
    self->plannable = self->statement.plannable;
    return true;
}

/* A statement that was seen to be a read is not analysed again: the read-only transaction stands behind that. */
static bool run_fixed(attempt *self)
{
    atomic_bool *known_read = self->query.known_read;
    if (known_read && *known_read) {
        self->statement = (tb_statement){.kind = TB_STATEMENT_READ};
        return run_in_write_mode(self);
    }
    if (!analyze(self) || !tb_judge_fixed(self->policy, &self->statement, self->err))
        return false;
    if (known_read && self->statement.kind == TB_STATEMENT_READ)
        *known_read = true;
    if (self->policy->limits_rows_affected && self->statement.kind != TB_STATEMENT_READ) {
        tb_judge_ask(self->policy, &self->statement, false);
        if (!self->verbs->resolve(self->sql, &self->statement, self->err))
            return false;
    }
    return run_in_write_mode(self);
}

static bool has_unlisted_doubt(const attempt *self)
{
    TB_EACH (function, self->statement.functions)
        if (function->in_doubt && !tb_lists_function(&self->policy->allowed_functions, function))
            return true;
    return false;
}

static bool judge(attempt *self)
{
    tb_statement *statement = &self->statement;
    if (!analyze(self))
        return false;

    /* First what the text alone tells, so that the database is asked nothing about a statement that cannot pass. */
    bool plan_tells_kind = self->verbs->plans_every_call && !self->sql->is_confined;
    bool passes = plan_tells_kind ? tb_judge_reach(self->policy, statement, self->err)
                                  : tb_judge_kind(self->policy, statement, self->err);
    if (!passes)
        return false;
    if (tb_has_table_rules(&self->policy->rules) && statement->tables.count > MAX_LIMITED_REFERENCES)
        return tb_refuse_statement(
            self->policy, tb_format(self->call->arena, "naming tables more than %d times", MAX_LIMITED_REFERENCES).data,
            self->err);

    /* Then its names, as the database knows them. */
    tb_judge_ask(self->policy, statement, true);
    if (!self->verbs->resolve(self->sql, statement, self->err))
        return false;
    if (has_unlisted_doubt(self)) {
        /* The engine is shown no text that names a table outside the list. */
        if (!tb_judge_tables(self->policy, statement, self->err) ||
            !self->verbs->settle_doubts(self->sql, statement, self->err))
            return false;
    }
    return tb_judge_names(self->policy, statement, self->err);
}

/* Where the database overloads a safe built-in function with an unlisted one, the call is made to name the built-in. */
static bool pin_builtins(attempt *self, bool *changed)
{
    tb_edits edits = {.arena = self->call->arena};
    tb_map pinned = {0};
    TB_EACH (function, self->statement.functions) {
        tb_str position = {(const char *)&function->overloads_at, sizeof function->overloads_at};
        if (!function->overloads_at || tb_lists_function(&self->policy->allowed_functions, function) ||
            tb_map_put(edits.arena, &pinned, position, function))
            continue;
        tb_fragment *prefix = tb_edits_replace(&edits, (tb_str){function->overloads_at, 0});
        tb_buf_add_text(&prefix->text, self->verbs->syntax->builtin_prefix);
        self->pinned_function = function->name.name;
    }
    *changed = edits.list.count > 0;
    return tb_edits_apply(&edits, self->call->source->engine->placeholders, self->call, &self->query, self->err);
}

/* Pinning changes the text, so that is judged again. By then nothing may be left to pin. */
static bool judge_and_pin(attempt *self)
{
    for (int round = 0; round < 2; round++) {
        bool changed;
        if (!judge(self))
            return false;
        if (!pin_builtins(self, &changed))
            return false;
        if (!changed)
            return true;
    }
    return tb_refuse_function(self->policy, self->pinned_function, self->err);
}

/* Leaves in `query` the text that may run. */
static bool admit(attempt *self)
{
    if (!judge_and_pin(self))
        return false;
    if (!tb_has_table_rules(&self->policy->rules))
        return true;
    size_t start = (size_t)(self->plannable.data - self->query.sql.data); /* nothing before it changes */
    if (!tb_confine_query(self->sql, &self->statement, &self->query, &self->limited, self->err))
        return false;
    self->plannable = tb_str_from(self->query.sql, start);
    return true;
}

static bool check_cost(attempt *self)
{
    tb_estimate estimate = {.wants_cost = true, .rows = -1, .bytes = -1, .cost = -1};
    if (self->policy->max_plan_cost == 0 || !self->plannable.data || self->statement.only_explains)
        return true;
    if (!self->verbs->estimate(self->sql, &self->query, self->plannable, &estimate, self->err))
        return false;
    bool is_within = estimate.cost >= 0 && estimate.cost <= self->policy->max_plan_cost;
    if (!is_within)
        return tb_refuse_cost(self->policy, estimate.cost, self->err);
    return true;
}

/* A plan would show the filters, and count the rows of all tenants. */
static bool answer_with_columns(attempt *self, double bytes)
{
    tb_arena *arena = self->call->arena;
    tb_names names;
    if (!self->verbs->describe(self->sql, &self->query, &names, self->err))
        return false;
    tb_value columns = tb_array(), answer = tb_object();
    TB_EACH (name, names)
        tb_array_add(arena, &columns, tb_string(tb_str_of(*name)));
    tb_object_add(arena, &answer, "columns", columns);
    if (bytes >= 0)
        tb_object_add(arena, &answer, "totalBytesProcessed", tb_int((int64_t)bytes));
    return tb_result_single(&self->call->result, &answer, self->err);
}

static bool cross_check(attempt *self)
{
    if (!self->verbs->cross_check || !tb_policy_needs_function_list(self->policy) || self->query.check_only)
        return true;
    return self->verbs->cross_check(self->sql, &self->query, self->err);
}

static bool run_admitted(attempt *self)
{
    if (!cross_check(self) || !check_cost(self))
        return false;
    if (!self->query.dry_run)
        return run_in_write_mode(self);
    if (tb_has_table_rules(&self->policy->rules))
        return answer_with_columns(self, -1);
    return self->verbs->explain(self->sql, &self->query, self->plannable, self->err);
}

static void blame_overload(const attempt *self)
{
    tb_str cause = self->err->message;
    tb_refuse_function(self->policy, self->pinned_function, self->err);
    tb_error_prefix(self->err, "%.*s Only the built-in %.*s may be called; as the database defines it",
                    TB_STR_ARG(cause), TB_STR_ARG(self->pinned_function));
}

static bool run_judged(attempt *self)
{
    tb_sql_call *sql = self->sql;
    if (!admit(self)) {
        /* Only what runs confirms the facts that it relied on, so a refusal has to ask. */
        if (sql->failure == TB_FAILED_OTHERWISE && self->verbs->refresh && self->verbs->refresh(sql))
            sql->failure = TB_FAILED_ON_STALE_FACTS;
        return false;
    }
    if (run_admitted(self))
        return true;
    if (tb_engine_rejects_text(sql) && self->limited.count)
        tb_blame_table_rules(sql, self->limited, self->err);
    if (sql->failure == TB_FAILED_ON_FUNCTION && self->pinned_function.data)
        blame_overload(self);
    return false;
}

/* On an engine that plans every call */

/* Those of the text too, as far as it can be read: a script's plan may name none. */
static tb_names planned_table_names(attempt *self, const tb_statement *reported)
{
    tb_arena *arena = self->call->arena;
    tb_statement named;
    if (!self->verbs->analyze(self->sql, self->query.sql, &named, &(tb_error){.arena = arena}))
        named.tables.count = 0;
    tb_names names = {0};
    tb_map seen = {0};
    const tb_statement *statements[] = {reported, &named};
    for (size_t i = 0; i < TB_COUNT(statements); i++)
        TB_EACH (reference, statements[i]->tables) {
            tb_sql_name name = reference->table.identity.name;
            tb_str text = tb_sql_name_text(arena, name);
            bool is_table = name.name.data && (statements[i] == reported || reference->span.data);
            if (is_table && !tb_map_put(arena, &seen, text, reference))
                TB_PUSH(arena, &names, text.data);
        }
    return names;
}

static bool run_as_planned(attempt *self, const tb_estimate *plan)
{
    if (self->query.check_only)
        return true;
    if (self->query.dry_run && self->sql->is_confined)
        return answer_with_columns(self, plan->bytes);
    if (self->query.dry_run)
        return self->verbs->explain(self->sql, &self->query, self->query.sql, self->err);
    if (plan->reported.kind != TB_STATEMENT_READ && tb_must_confirm(self->call))
        return tb_confirm_write(self->call, self->query.sql, planned_table_names(self, &plan->reported), plan->summary,
                                self->err);
    return self->verbs->execute(self->sql, &self->query, self->err);
}

/* A read-only source serves a fixed statement only if the operator calls it a read, and takes their word for that. A
 * write mode that the tool states is enforced. */
static bool run_planned(attempt *self)
{
    tb_sql_call *sql = self->sql;
    const tb_policy *policy = self->policy;
    bool judges_names = sql->is_judged && (policy->allowed_datasets.given || tb_policy_needs_function_list(policy));
    bool judges_effect = self->query.from_model || policy->states.write_mode;
    if (judges_names && !admit(self))
        return false;
    if (sql->is_rewritten && !tb_judge_rewritten(sql, &self->query, self->err))
        return false;

    tb_estimate plan = {.rows = -1, .bytes = -1, .cost = -1};
    plan.wants_kind = tb_policy_limits_writes(policy);
    plan.wants_names =
        judges_names || tb_must_confirm(self->call) || (judges_effect && policy->write_mode == TB_WRITES_PROTECTED);
    if (!self->verbs->estimate(sql, &self->query, self->query.sql, &plan, self->err)) {
        if (tb_engine_rejects_text(sql) && self->limited.count)
            tb_blame_table_rules(sql, self->limited, self->err);
        return false;
    }

    /* The plan has what the text cannot show: the statement's kind, the tables beneath its views, and its bytes. */
    if (judges_effect && !tb_judge_reported_effect(policy, &plan.reported, self->err))
        return false;
    if (judges_names && !tb_judge_reported_names(sql, self->query.sql, &plan.reported, self->err))
        return false;
    if (self->query.from_model && !tb_judge_bytes(policy, &plan, self->err))
        return false;
    return run_as_planned(self, &plan);
}

/* The call */

static bool run_attempt(tb_sql_call *sql, tb_error *err)
{
    tb_call *call = sql->call;
    attempt self = {
        .sql = sql, .verbs = tb_verbs_of(sql), .call = call, .policy = call->policy, .err = err, .query = *sql->query};
    sql->failure = TB_FAILED_OTHERWISE;
    sql->is_rewritten = false;
    bool ok;
    if (self.verbs->plans_every_call)
        ok = run_planned(&self);
    else if (sql->is_judged)
        ok = run_judged(&self);
    else if (!self.query.from_model && !self.query.check_only && tb_policy_limits_writes(self.policy))
        ok = run_fixed(&self);
    else
        ok = run_in(&self, TB_AUTOCOMMIT, true);
    sql->statement = NULL;
    return ok;
}

/* No value, and the role "none", would both mean a setting's default: the rights of the source's own role. */
static bool take_session_params(tb_sql_call *sql, tb_error *err)
{
    tb_call *call = sql->call;
    TB_EACH (param, call->policy->session_params) {
        const tb_value *value = tb_call_argument(call, param->name);
        bool is_no_role = tb_str_is_nocase(tb_str_of(param->setting), "role") && tb_str_is(tb_as_str(value), "none");
        if (!param->setting && value->type == TB_NULL)
            return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" has no value", param->name);
        if (value->type == TB_NULL || is_no_role)
            return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" has no value that \"%s\" can take", param->name,
                           param->setting);
        if (param->setting)
            TB_PUSH(call->arena, &sql->settings, (tb_setting){param->setting, value});
    }
    return true;
}

static bool may_start_again(const tb_sql_call *sql)
{
    return (sql->failure == TB_FAILED_ON_STALE_FACTS || sql->failure == TB_FAILED_ON_CONFLICT) &&
           !tb_stopped(sql->call->stop);
}

bool tb_pipeline_query(void *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    tb_sql_call sql = {.connection = connection,
                       .call = call,
                       .query = query,
                       .is_judged = query->from_model && tb_policy_is_guarded(call->policy),
                       .is_confined = query->from_model && tb_has_table_rules(&call->policy->rules),
                       .allowed_functions = call->policy->allowed_functions.names};
    if (!query->check_only && !take_session_params(&sql, err))
        return false;
    if (tb_verbs_of(&sql)->acquire)
        tb_verbs_of(&sql)->acquire(&sql);
    /* Neither reason to start again leaves anything written. The driver bounds the tries after a conflict. */
    bool ok = run_attempt(&sql, err);
    for (int tries = 1; !ok && may_start_again(&sql); tries++) {
        if (tries >= MAX_ATTEMPTS && sql.failure == TB_FAILED_ON_STALE_FACTS) {
            tb_refuse_statement(call->policy, "a statement whose names cannot be resolved for certain", err);
            break;
        }
        ok = run_attempt(&sql, err);
    }
    if (tb_verbs_of(&sql)->release)
        tb_verbs_of(&sql)->release(&sql);
    return ok;
}
