#include "drivers/postgres/query.h"

#include "base/json.h"
#include "drivers/postgres/excess.h"
#include "drivers/postgres/guard.h"
#include "drivers/postgres/run.h"
#include "engine/refusal.h"
#include "sql/lexer.h"

#define READ_ONLY_VIOLATION "25006"
#define NO_SUCH_FUNCTION "42883"

/* A judgement learns facts twice at most, and once more for each change of the catalogue under its feet. */
enum { MAX_JUDGEMENTS = 12 };

static tb_str commented(const tb_pg_run *run, const char *prefix, tb_str sql)
{
    if (!run->query->comment.len && !*prefix)
        return sql;
    return tb_format(run->call->arena, "%.*s%s%.*s", TB_STR_ARG(run->query->comment), prefix, TB_STR_ARG(sql));
}

static bool explain(tb_pg_run *run, const tb_pg_statement *statement, tb_names *cells, tb_error *err)
{
    tb_pg_run explaining = *run;
    explaining.sql = commented(run, "EXPLAIN (FORMAT JSON) ", statement->plannable);
    explaining.keep = explaining.writes = false;
    explaining.read_only = true;
    explaining.cells = cells;
    bool ok = tb_pg_run_statement(&explaining, err);
    run->facts_changed = explaining.facts_changed;
    return ok;
}

static bool dry_run(tb_pg_run *run, const tb_pg_statement *statement, tb_error *err)
{
    if (statement->plannable.data)
        return explain(run, statement, NULL, err);
    tb_value note = tb_string(TB_STR("The guards admit this statement. PostgreSQL makes no plan for one of its kind."));
    tb_result_columns(&run->call->result, &TB_STR("QUERY PLAN"), 1);
    return tb_result_row(&run->call->result, &note, err) != TB_FAILED;
}

/* The node that writes estimates no rows of its own, so they are those of its input. */
static tb_str estimate_from(tb_arena *arena, tb_names cells)
{
    const tb_value *plans =
        cells.count ? tb_json_parse_reply(arena, tb_str_of(cells.items[0]), &(tb_error){.arena = arena}) : NULL;
    const tb_value *node = plans && tb_pg_count(plans) ? tb_get(plans->array.items, "Plan") : NULL;
    const tb_value *inputs = tb_pg_same(tb_pg_text(node, "Node Type"), "ModifyTable") ? tb_get(node, "Plans") : NULL;
    for (size_t i = 0; inputs && i < tb_pg_count(inputs); i++)
        if (tb_pg_same(tb_pg_text(&inputs->array.items[i], "Parent Relationship"), "Outer"))
            node = &inputs->array.items[i];
    int64_t rows;
    if (!tb_as_int(tb_get(node, "Plan Rows"), &rows))
        return (tb_str){0};
    return tb_format(arena, "about %lld row%s", (long long)rows, rows == 1 ? "" : "s");
}

/* Always false: the error is the question, or what the server found wrong with the statement. */
static bool ask_person(tb_pg_run *run, const tb_pg_statement *statement, tb_error *err)
{
    tb_arena *arena = run->call->arena;
    tb_names plan = {0};
    if (statement->plannable.data && !statement->uncounted && !explain(run, statement, &plan, err))
        return false;
    tb_names tables = {0};
    TB_EACH (table, statement->tables) {
        const char *name = tb_pg_name_text(arena, table->name);
        if (!tb_names_has(tables, tb_str_of(name)))
            TB_PUSH(arena, &tables, name);
    }
    return tb_confirm_write(run->call, run->query->sql, tables, estimate_from(arena, plan), err);
}

/* What looks like a read runs in a read-only transaction, so the server catches the writes that functions hide. */
static bool run_in_write_mode(tb_pg_run *run, const tb_pg_statement *statement, tb_error *err)
{
    const tb_call *call = run->call;
    bool blocked = tb_policy_is_read_only(call->policy);
    bool must_ask = tb_must_confirm(call);
    bool writes = statement->parsed && statement->effect != TB_PG_READS;
    if (writes && blocked)
        return tb_refuse_write(statement->what, err);
    if (!tb_pg_judge_countable(call->policy, statement, err))
        return false;
    if (writes && must_ask)
        return ask_person(run, statement, err);
    run->writes = writes || !statement->parsed;
    bool would_go_uncounted = call->policy->limits_rows_affected && !run->writes;
    bool must_not_write = blocked || must_ask || would_go_uncounted;
    run->read_only |= must_not_write;
    if (tb_pg_run_statement(run, err))
        return true;
    if (!must_not_write || !tb_pg_failed_with(&run->connection->session, READ_ONLY_VIOLATION))
        return false;
    if (blocked)
        return tb_refuse_write("a statement that writes, if only through a function or a view", err);
    if (would_go_uncounted)
        return tb_refuse_uncounted(call->policy, "a write through a function or a view", err);
    return tb_confirm_write(call, run->query->sql, (tb_names){0}, (tb_str){0}, err);
}

/* The operator's own text is bound by the write mode and its tool's maxRowsAffected. */
static bool run_fixed(tb_pg_run *run, tb_error *err)
{
    tb_pg_session *session = &run->connection->session;
    if (!tb_policy_limits_writes(run->call->policy))
        return tb_pg_run_statement(run, err);
    tb_pg_statement statement = {.parsed = true, .effect = TB_PG_READS};
    tb_pg_prepared *prepared = tb_pg_find_prepared(session, run->sql);
    if (prepared && prepared->is_read)
        return run_in_write_mode(run, &statement, err);
    if (!tb_pg_analyze(run->call->arena, run->query->sql, &statement, err) || !run_in_write_mode(run, &statement, err))
        return false;
    prepared = tb_pg_find_prepared(session, run->sql);
    if (prepared)
        prepared->is_read = statement.effect == TB_PG_READS;
    return true;
}

static bool run_admitted(tb_pg_run *run, tb_str sql, const tb_pg_statement *statement, const tb_pg_judgement *judgement,
                         tb_error *err)
{
    run->sql = commented(run, "", sql);
    run->judged = true;
    run->relied_on = judgement->inquiry.stale ? &judgement->inquiry : NULL;
    /* A rollback takes back all that built-in functions can leave. */
    run->resets = judgement->calls_listed || !tb_policy_is_read_only(run->call->policy);
    return run->query->dry_run ? dry_run(run, statement, err) : run_in_write_mode(run, statement, err);
}

static bool look_up(tb_pg_run *run, const tb_pg_inquiry *inquiry, tb_error *err)
{
    tb_pg_session *session = &run->connection->session;
    return tb_pg_look_up(session, tb_pg_queue_tenant(session, run->call), inquiry, err);
}

static bool blame_overload(const tb_pg_run *run, const char *function, tb_error *err)
{
    if (!function || !tb_pg_failed_with(&run->connection->session, NO_SUCH_FUNCTION))
        return false;
    tb_str cause = err->message;
    tb_refuse_function(run->call->policy, tb_str_of(function), err);
    return tb_wrap(err, "%.*s Only the built-in %s may be called; as the database defines it", TB_STR_ARG(cause),
                   function);
}

static bool run_guarded(tb_pg_run *run, tb_error *err)
{
    tb_pg_connection *connection = run->connection;
    tb_arena *arena = run->call->arena;
    tb_str sql = run->query->sql;
    const char *pinned = NULL;
    tb_pg_statement statement;
    connection->facts.epoch++;
    if (!tb_reserve(&run->call->result.reservation, tb_pg_memory_to_parse(arena, sql), err))
        return false;
    if (!tb_pg_analyze(arena, sql, &statement, err))
        return false;
    for (int round = 0; round < MAX_JUDGEMENTS; round++) {
        tb_pg_judgement judgement = {.policy = run->call->policy,
                                     .database = connection->config->database,
                                     .inquiry = {.arena = arena, .facts = &connection->facts}};
        bool admitted = tb_pg_judge(&judgement, &statement, err);
        /* Some definitions, such as CREATE INDEX CONCURRENTLY, cannot follow a confirmation in its transaction. */
        bool needs_fresh_facts = !admitted || run->facts_changed || statement.effect == TB_PG_DEFINES;
        if (judgement.inquiry.unknown || (judgement.inquiry.stale && needs_fresh_facts)) {
            if (!look_up(run, &judgement.inquiry, err))
                return false;
        } else if (!admitted) {
            return false;
        } else if (judgement.overloaded.count) {
            pinned = judgement.overloaded.items[0].name.name;
            sql = tb_pg_pin_builtins(&judgement, sql);
            if (!tb_pg_analyze(arena, sql, &statement, err))
                return false;
        } else if (run_admitted(run, sql, &statement, &judgement, err)) {
            return true;
        } else if (!run->facts_changed) {
            return blame_overload(run, pinned, err);
        }
    }
    return tb_refuse_statement(run->call->policy, "a statement whose names cannot be resolved for certain", err);
}

/* No value, and the role "none", would both mean the setting's default: the rights of the source's own role. */
static bool has_tenant(const tb_call *call, tb_error *err)
{
    TB_EACH (param, call->policy->session_params) {
        const tb_value *value = tb_call_argument(call, param->name);
        if (value->type == TB_NULL ||
            (tb_str_is_nocase(tb_str_of(param->setting), "role") && tb_str_is(tb_as_str(value), "none")))
            return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" has no value that \"%s\" can take", param->name,
                           param->setting);
    }
    return true;
}

/* CockroachDB's maxRowLimit stands in for a LIMIT that the query lacks. */
static void apply_default_limit(const tb_pg_config *config, tb_call *call, tb_str sql)
{
    if (config->max_row_limit <= 0 || call->policy->max_rows)
        return;
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = sql};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;)
        if (tb_token_is_any(&token, TB_WORDS("limit", "returning", "explain", "show")))
            return;
    call->result.options.max_rows = config->max_row_limit;
    call->result.options.cut_is_silent = !call->policy->max_bytes;
}

static bool attempt(tb_pg_run *run, tb_pg_connection *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    *run = (tb_pg_run){.connection = connection,
                       .call = call,
                       .query = query,
                       .keep = query->reusable && !query->comment.len,
                       .read_only = connection->config->read_only_mode,
                       .resets = query->from_model || connection->is_pooled};
    run->sql = commented(run, "", query->sql);
    connection->session.error_code[0] = '\0';
    if (!query->from_model)
        return run_fixed(run, err);
    return tb_policy_is_guarded(call->policy) ? run_guarded(run, err) : tb_pg_run_statement(run, err);
}

bool tb_pg_query(void *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    tb_pg_connection *self = connection;
    tb_pg_session *session = &self->session;
    if (query->check_only)
        return tb_pg_check_statement(session, query, err);
    if (!has_tenant(call, err))
        return false;
    tb_pg_forget_expired(session);
    apply_default_limit(self->config, call, query->sql);
    tb_pg_run run;
    if (attempt(&run, self, call, query, err))
        return true;
    if (self->config->read_only_mode && tb_pg_failed_with(session, READ_ONLY_VIOLATION))
        return tb_fail(err, TB_ERR_REFUSED,
                       TB_QUERY_FAILED "[CRDB_READONLY_VIOLATION] writes are not allowed in read-only mode; the source "
                                       "needs enableWriteMode: true");
    bool is_missing = tb_pg_failed_with(session, TB_PG_NO_SUCH_STATEMENT);
    if (!(run.outdated || is_missing) || run.began || session->wire.broken || tb_stopped(call->stop))
        return false;

    /* Behind a pooler that we did not notice, a name could go missing again between two of the call's round trips. */
    bool kept_statements = session->keeps_statements;
    session->keeps_statements &= !is_missing || !query->from_model;
    bool ok = attempt(&run, self, call, query, err);
    session->keeps_statements = kept_statements;
    return ok;
}
