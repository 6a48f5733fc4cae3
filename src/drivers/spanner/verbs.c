/* A statement that may write begins its transaction in the same request, so a read takes one request and a write two.
 */
#include "drivers/spanner/verbs.h"

#include "base/json.h"
#include "base/number.h"
#include "drivers/spanner/analysis.h"
#include "drivers/spanner/catalog.h"
#include "drivers/spanner/session.h"

typedef struct {
    spanner_client client;
    tb_transaction kind;
    bool has_begun;     /* a transaction that may write */
    tb_str transaction; /* its id, once Spanner has told it */
    int tries;
} call_state;

static call_state *state_of(const tb_sql_call *sql)
{
    return sql->state;
}

static const spanner_source *source_of(const tb_sql_call *sql)
{
    return sql->call->source->config;
}

static void acquire(tb_sql_call *sql)
{
    call_state *state = TB_NEW(sql->call->arena, call_state);
    state->client = (spanner_client){.connection = sql->connection, .call = sql->call};
    sql->state = state;
}

static bool analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    return tb_spanner_analyze(sql->call->arena, source_of(sql), text, statement, err);
}

/* Spanner's message goes on to quote the statement, after a line break that it may have escaped. */
static void withhold_rewritten_text(tb_error *err)
{
    tb_str message = err->message;
    for (size_t i = 0; i < message.len; i++)
        if (message.data[i] == '\n' || tb_str_starts(tb_str_from(message, i), "\\n"))
            message.len = i;
    tb_error_set(err, err->kind, "%.*s", TB_STR_ARG(message));
}

/* Words the latest request's failure for the caller, and tells the pipeline whether to start again. Always false. */
static bool fail(tb_sql_call *sql, tb_error *err)
{
    call_state *state = state_of(sql);
    spanner_failure failure = state->client.failure;
    if (failure == SPANNER_REJECTED_TEXT)
        sql->failure = TB_FAILED_ON_TEXT;
    state->tries++;
    if (tb_spanner_pause_for_retry(&state->client, state->tries)) {
        sql->failure = TB_FAILED_ON_CONFLICT;
        tb_result_reset(&sql->call->result);
    }
    if (sql->is_rewritten && failure == SPANNER_FAILED_ON_ROWS)
        tb_error_set(err, err->kind,
                     "an expression failed on some value, and Spanner's message is withheld because it could quote "
                     "rows that this tool does not show");
    else if (sql->is_rewritten)
        withhold_rewritten_text(err);
    if (err->kind == TB_ERR_TOOL)
        tb_error_set(err, TB_ERR_TOOL, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
    return false;
}

/* Plans */

static tb_flow take_no_row(tb_spanner_rows *rows, tb_value *cells, tb_error *err)
{
    (void)rows, (void)cells, (void)err;
    return TB_MORE;
}

/* Even to plan DML takes a transaction. */
static bool plan(tb_sql_call *sql, const tb_query *query, tb_spanner_rows *rows, tb_error *err)
{
    spanner_client *client = &state_of(sql)->client;
    spanner_mode mode = {.begins_transaction = tb_spanner_may_write(source_of(sql), query->sql), .only_plans = true};
    for (int tries = 1;; tries++) {
        *rows = (tb_spanner_rows){.take = take_no_row};
        bool ok = tb_spanner_execute(client, query, mode, rows, err);
        tb_spanner_roll_back(client, rows->transaction);
        if (ok)
            return true;
        if (!tb_spanner_pause_for_retry(client, tries))
            break;
    }
    if (client->failure == SPANNER_MAY_START_AGAIN) /* it has had its tries here */
        client->failure = SPANNER_FAILED;
    return fail(sql, err);
}

/* Its plans have no numbers, but making one checks the statement. */
static bool estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *estimate, tb_error *err)
{
    (void)plannable, (void)estimate;
    tb_spanner_rows rows;
    return plan(sql, query, &rows, err);
}

static bool explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    (void)plannable;
    tb_spanner_rows rows;
    if (!plan(sql, query, &rows, err))
        return false;
    const tb_value *nodes = tb_get(&rows.stats, "queryPlan");
    tb_value none = tb_object();
    return tb_result_single(&sql->call->result, nodes ? nodes : &none, err);
}

static bool describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    tb_spanner_rows rows;
    if (!plan(sql, query, &rows, err))
        return false;
    *columns = (tb_names){0};
    TB_EACH (column, rows.columns)
        TB_PUSH(sql->call->arena, columns, column->data);
    return true;
}

/* The transaction */

static bool begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err)
{
    (void)err;
    call_state *state = state_of(sql);
    state->kind = transaction;
    state->has_begun = false;
    state->transaction = (tb_str){0};
    return true;
}

typedef struct {
    tb_result *result;
    bool has_started;
} sink;

static void start_result(sink *self, const tb_spanner_rows *rows)
{
    if (!self->has_started && rows->columns.count)
        tb_result_columns(self->result, rows->columns.items, rows->columns.count);
    self->has_started = true;
}

/* Values stay as Spanner sends them, as upstream has it: an INT64 is text. It embeds the JSON of a column by this name,
 * which its lists of tables have. */
static tb_flow give_row(tb_spanner_rows *rows, tb_value *cells, tb_error *err)
{
    sink *self = rows->context;
    start_result(self, rows);
    for (size_t i = 0; i < rows->columns.count; i++)
        if (tb_str_is(rows->columns.items[i], "object_details") && cells[i].type == TB_STRING &&
            tb_json_is_valid(cells[i].text))
            cells[i].type = TB_JSON;
    return tb_result_row(self->result, cells, err);
}

static bool execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    call_state *state = state_of(sql);
    sink out = {.result = &sql->call->result};
    tb_spanner_rows rows = {.take = give_row, .context = &out};
    if (query->check_only)
        return plan(sql, query, &rows, err);
    state->has_begun = state->kind != TB_READ_ONLY && tb_spanner_may_write(source_of(sql), query->sql);
    bool ok =
        tb_spanner_execute(&state->client, query, (spanner_mode){.begins_transaction = state->has_begun}, &rows, err);
    state->transaction = rows.transaction;
    if (!ok && sql->is_rewritten && state->client.failure == SPANNER_REJECTED_TEXT) {
        /* Only an error that a plan gives too is sure to quote no row. */
        if (!plan(sql, query, &rows, err))
            return false;
        state->client.failure = SPANNER_FAILED_ON_ROWS;
    }
    if (!ok)
        return fail(sql, err);
    start_result(&out, &rows);
    const tb_value *count = tb_get(&rows.stats, "rowCountExact");
    if (count && !tb_parse_int(tb_as_str(count), &out.result->rows_affected))
        return tb_rest_fail_malformed("its count of rows is no number", err);
    return true;
}

static bool end(tb_sql_call *sql, bool commit, tb_error *err)
{
    call_state *state = state_of(sql);
    if (!state->has_begun)
        return true;
    if (commit && !tb_stopped(sql->call->stop)) {
        if (!tb_spanner_commit(&state->client, state->transaction, err))
            return fail(sql, err);
        return true;
    }
    tb_spanner_roll_back(&state->client, state->transaction);
    if (commit)
        return tb_fail_stopped(err);
    return true;
}

#define VERBS(its_syntax) \
    { \
        .syntax = (its_syntax), .analyze = analyze, .resolve = tb_spanner_resolve, .estimate = estimate, \
        .explain = explain, .describe = describe, .begin = begin, .execute = execute, .end = end, .acquire = acquire, \
        .find = tb_spanner_find \
    }

const tb_sql_verbs tb_spanner_googlesql_verbs = VERBS(&tb_spanner_googlesql_syntax);
const tb_sql_verbs tb_spanner_postgres_verbs = VERBS(&tb_spanner_postgres_syntax);
