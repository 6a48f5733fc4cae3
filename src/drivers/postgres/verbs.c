#include "drivers/postgres/verbs.h"

#include "base/json.h"
#include "drivers/postgres/analysis.h"
#include "drivers/postgres/catalog.h"
#include "drivers/postgres/functions.h"
#include "drivers/postgres/names.h"
#include "drivers/postgres/operators.h"
#include "drivers/postgres/parser.h"
#include "drivers/postgres/run.h"

/* An operator leads to a function, and a field to a table's columns. */
enum { MAX_LOOK_UPS = 4 };

static const tb_sql_syntax syntax = {
    .dialect = &tb_postgres_dialect,
    .read_name = tb_sql_read_postgres_name,
    .name_quote = '"',
    .lowers_plain_names = true,
    .builtin_prefix = " pg_catalog.",
    .after_table = " cross except fetch for full group having inner intersect into join left limit natural offset on "
                   "order returning right tablesample union using where window with ",
    .barrier = "OFFSET 0",
    .correlates = TB_CORRELATES_EXCEPT_EXISTS,
    .has_table_statement = true,
    .groups_by_keys = true,
    .plans_with_real_values = true,
    .types_nulls = true,
    .columns_hide_rows = true,
};

/* One call's. */
typedef struct {
    tb_pg_inquiry inquiry; /* all the facts that it has relied on */
    tb_transaction transaction;
    tb_pg_run run;
    bool is_running; /* `run` awaits its end */
} call_state;

static tb_pg_session *session_of(const tb_sql_call *sql)
{
    return &((tb_pg_connection *)sql->connection)->session;
}

static void acquire(tb_sql_call *sql)
{
    tb_pg_connection *connection = sql->connection;
    call_state *state = sql->state = TB_NEW(sql->call->arena, call_state);
    state->inquiry = (tb_pg_inquiry){.arena = sql->call->arena, .facts = &connection->facts};
    connection->facts.epoch++;
    tb_pg_forget_expired(&connection->session);
}

static bool note_failure(tb_sql_call *sql, bool facts_changed)
{
    const tb_pg_session *session = session_of(sql);
    if (session->wire.broken)
        return false;
    if (facts_changed) {
        ((call_state *)sql->state)->inquiry.is_outdated = true;
        sql->failure = TB_FAILED_ON_STALE_FACTS;
    } else if (tb_pg_failed_with(session, TB_PG_READ_ONLY_VIOLATION)) {
        sql->failure = TB_FAILED_AS_WRITE;
    } else if (tb_pg_failed_with(session, TB_PG_NO_SUCH_FUNCTION)) {
        sql->failure = TB_FAILED_ON_FUNCTION;
    } else if (tb_pg_failed_with(session, TB_PG_SYNTAX_OR_ACCESS_ERROR) ||
               tb_pg_failed_with(session, TB_PG_FEATURE_NOT_SUPPORTED) ||
               tb_pg_failed_with(session, TB_PG_INVALID_LITERAL)) {
        sql->failure = TB_FAILED_ON_TEXT;
    }
    return false;
}

/* Facts */

static bool analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_pg_statement *parsed = TB_NEW(arena, tb_pg_statement);
    if (!tb_pg_analyze(arena, text, &sql->call->result.reservation, parsed, err))
        return false;
    *statement = tb_pg_statement_facts(sql, text, parsed);
    return true;
}

static bool look_up(tb_sql_call *sql, bool *changed, tb_error *err)
{
    tb_pg_session *session = session_of(sql);
    return tb_pg_look_up(session, tb_pg_queue_settings(session, sql, false), &((call_state *)sql->state)->inquiry,
                         changed, err);
}

static bool resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    tb_pg_inquiry *inquiry = &((call_state *)sql->state)->inquiry;
    bool is_for_start = sql->query->check_only; /* which asks of many tables, one by one, and cannot start again */
    if (is_for_start)
        *inquiry = (tb_pg_inquiry){.arena = inquiry->arena, .facts = inquiry->facts};
    /* Some definitions, such as CREATE INDEX CONCURRENTLY, cannot follow a confirmation in its transaction. */
    bool needs_fresh_facts = is_for_start || statement->kind == TB_STATEMENT_DEFINITION || inquiry->is_outdated;
    for (int round = 0; round <= MAX_LOOK_UPS; round++) {
        if (statement->wants_functions)
            tb_pg_list_functions(inquiry, statement->hint, statement);
        tb_pg_fill_in_tables(sql, inquiry, statement);
        if (!inquiry->unknown && !(inquiry->stale && needs_fresh_facts))
            return true;
        bool changed;
        if (!look_up(sql, &changed, err))
            return false;
        if (changed && !is_for_start)
            break; /* what was resolved before may have relied on it */
    }
    sql->failure = TB_FAILED_ON_STALE_FACTS;
    return tb_fail(err, TB_ERR_TOOL, "the catalogue has changed");
}

static bool refresh(tb_sql_call *sql)
{
    bool changed = false;
    bool has_stale_facts = ((call_state *)sql->state)->inquiry.stale && !session_of(sql)->wire.broken;
    if (!has_stale_facts)
        return false;
    bool answered = look_up(sql, &changed, &(tb_error){.arena = sql->call->arena});
    return answered && changed;
}

/* Running */

static tb_pg_run plan_run(tb_sql_call *sql, const tb_query *query, const char *prefix, tb_str text, bool read_only)
{
    tb_pg_connection *connection = sql->connection;
    call_state *state = sql->state;
    const tb_statement *statement = sql->statement;
    if (query->comment.len || *prefix)
        text = tb_format(sql->call->arena, "%.*s%s%.*s", TB_STR_ARG(query->comment), prefix, TB_STR_ARG(text));
    tb_pg_run run = {.connection = connection,
                     .sql_call = sql,
                     .query = query,
                     .sql = text,
                     .read_only = read_only || connection->config->read_only_mode,
                     .resets = query->from_model || connection->is_pooled,
                     .relied_on = state->inquiry.stale ? &state->inquiry : NULL};
    if (sql->is_judged) /* a rollback takes back all that built-in functions can leave */
        run.resets = statement->functions.count > 0 || !read_only;
    return run;
}

/* `cells` gets the plan, or else the result does. */
static bool run_explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_names *cells, tb_error *err)
{
    tb_pg_run run = plan_run(sql, query, "EXPLAIN (FORMAT JSON) ", plannable, true);
    run.cells = cells;
    bool started = tb_pg_run_start(&run, err);
    if (!tb_pg_run_finish(&run, started, err))
        return note_failure(sql, run.facts_changed);
    return true;
}

static bool explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    if (plannable.data)
        return run_explain(sql, query, plannable, NULL, err);
    tb_value note = tb_string(TB_STR("The guards admit this statement. PostgreSQL makes no plan for one of its kind."));
    tb_result_columns(&sql->call->result, &TB_STR("QUERY PLAN"), 1);
    return tb_result_row(&sql->call->result, &note, err) != TB_FAILED;
}

/* The node that writes estimates no rows of its own, so they are those of its input. */
static bool estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *out, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_names cells = {0};
    if (!run_explain(sql, query, plannable, &cells, err))
        return false;
    const tb_value *plans =
        cells.count ? tb_json_parse_reply(arena, tb_str_of(cells.items[0]), &(tb_error){.arena = arena}) : NULL;
    const tb_value *node = plans && tb_pg_count(plans) ? tb_get(plans->array.items, "Plan") : NULL;
    tb_as_float(tb_get(node, "Total Cost"), &out->cost);
    const tb_value *inputs = tb_pg_same(tb_pg_text(node, "Node Type"), "ModifyTable") ? tb_get(node, "Plans") : NULL;
    for (size_t i = 0; inputs && i < tb_pg_count(inputs); i++)
        if (tb_pg_same(tb_pg_text(&inputs->array.items[i], "Parent Relationship"), "Outer"))
            node = &inputs->array.items[i];
    if (tb_as_float(tb_get(node, "Plan Rows"), &out->rows))
        out->summary = tb_format(arena, "about %.0f row%s", out->rows, out->rows == 1 ? "" : "s");
    return true;
}

static bool describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    tb_pg_run run = plan_run(sql, query, "", query->sql, true);
    if (!tb_pg_run_describe(&run, columns, err))
        return note_failure(sql, run.facts_changed);
    return true;
}

static bool begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err)
{
    (void)err;
    ((call_state *)sql->state)->transaction = transaction;
    return true;
}

/* CockroachDB's maxRowLimit stands in for a LIMIT that the query lacks. */
static void apply_default_limit(const tb_pg_config *config, tb_result_options *caps, tb_str text)
{
    if (config->max_row_limit <= 0 || caps->max_rows)
        return;
    const char *const *exempting_words = TB_WORDS("limit", "returning", "explain", "show");
    tb_lexer lexer = {.dialect = &tb_postgres_dialect, .sql = text};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;)
        if (tb_token_is_any(&token, exempting_words))
            return;
    caps->max_rows = config->max_row_limit;
    caps->cut_is_silent = !caps->max_bytes;
}

/* A statement that fails is ended at once. */
static bool start(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    call_state *state = sql->state;
    tb_pg_run *run = &state->run;
    *run = plan_run(sql, query, "", query->sql, state->transaction == TB_READ_ONLY);
    run->keep = query->reusable && !query->comment.len;
    run->writes = sql->statement && sql->statement->kind != TB_STATEMENT_READ;
    run->must_wait = state->transaction == TB_REVERSIBLE && !run->read_only;
    state->is_running = tb_pg_run_start(run, err);
    if (state->is_running)
        return true;
    return tb_pg_run_finish(run, false, err);
}

/* Whether `start` failed only for a prepared statement that is outdated or gone, before anything ran. */
static bool may_start_again(const tb_sql_call *sql)
{
    const tb_pg_run *run = &((call_state *)sql->state)->run;
    const tb_pg_session *session = session_of(sql);
    if (run->began || session->wire.broken || tb_stopped(sql->call->stop))
        return false;
    return run->outdated || tb_pg_failed_with(session, TB_PG_NO_SUCH_STATEMENT);
}

static bool start_again(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_pg_session *session = session_of(sql);
    bool is_missing = tb_pg_failed_with(session, TB_PG_NO_SUCH_STATEMENT);
    /* Behind a pooler that we did not notice, a name could go missing again between two of the call's round trips. */
    bool kept_statements = session->keeps_statements;
    session->keeps_statements &= !is_missing || !query->from_model;
    bool ok = start(sql, query, err);
    session->keeps_statements = kept_statements;
    return ok;
}

static bool execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_pg_connection *connection = sql->connection;
    call_state *state = sql->state;
    if (query->check_only)
        return tb_pg_check_statement(sql, query, err);
    apply_default_limit(connection->config, &sql->call->result.options, query->sql);
    bool ok = start(sql, query, err);
    if (!ok && may_start_again(sql))
        ok = start_again(sql, query, err);
    if (ok)
        return true;
    bool is_own_mode = connection->config->read_only_mode && state->transaction != TB_READ_ONLY;
    if (is_own_mode && tb_pg_failed_with(&connection->session, TB_PG_READ_ONLY_VIOLATION))
        return tb_fail(err, TB_ERR_REFUSED,
                       TB_QUERY_FAILED "[CRDB_READONLY_VIOLATION] writes are not allowed in read-only mode; the source "
                                       "needs enableWriteMode: true");
    return note_failure(sql, state->run.facts_changed);
}

static bool end(tb_sql_call *sql, bool commit, tb_error *err)
{
    call_state *state = sql->state;
    if (!state->is_running)
        return commit;
    state->is_running = false;
    return tb_pg_run_finish(&state->run, commit, err);
}

const tb_sql_verbs tb_pg_verbs = {
    .syntax = &syntax,
    .analyze = analyze,
    .resolve = resolve,
    .read_text = tb_pg_read_text,
    .settle_doubts = tb_pg_settle_operators,
    .refresh = refresh,
    .estimate = estimate,
    .explain = explain,
    .describe = describe,
    .begin = begin,
    .execute = execute,
    .end = end,
    .acquire = acquire,
    .find = tb_pg_find,
    .excess_rights = tb_pg_excess_rights,
    .find_open_tables = tb_pg_find_open_tables,
};
