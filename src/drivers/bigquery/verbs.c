#include "drivers/bigquery/verbs.h"

#include "base/json.h"
#include "drivers/bigquery/dry_run.h"
#include "drivers/bigquery/dry_run_report.h"
#include "drivers/bigquery/facts.h"
#include "drivers/bigquery/names.h"
#include "drivers/bigquery/parameters.h"
#include "drivers/bigquery/rewritten_errors.h"
#include "drivers/bigquery/run.h"

typedef struct {
    bq_client client;
    bq_catalogue catalogue;
    bq_job planned; /* by `estimate`; it is what `execute` runs */
} call_state;

static call_state *state_of(const tb_sql_call *sql)
{
    return sql->state;
}

static void acquire(tb_sql_call *sql)
{
    call_state *state = TB_NEW(sql->call->arena, call_state);
    state->client = bq_client_of(sql->connection, sql->call);
    state->client.avoids_session = sql->is_confined; /* other tools may have put any rows in its tables */
    state->catalogue = (bq_catalogue){.client = &state->client, .needs_columns = sql->is_confined};
    sql->state = state;
}

static bool analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    return tb_bq_analyze(&state_of(sql)->client, text, sql->is_confined, statement, err);
}

static bool resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    return tb_bq_resolve(&state_of(sql)->catalogue, statement, err);
}

static bool find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    return tb_bq_find(&state_of(sql)->catalogue, search, err);
}

static bool plan(tb_sql_call *sql, const bq_client *client, const tb_query *query, bq_job *job, tb_error *err)
{
    *job = (bq_job){.sql = query->sql};
    if (!tb_bq_write_parameters(client->arena, query, &job->parameters, err))
        return false;
    if (tb_bq_dry_run(client, job, err))
        return true;
    if (job->is_rejected)
        sql->failure = TB_FAILED_ON_TEXT;
    return false;
}

static bool estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *estimate, tb_error *err)
{
    (void)plannable;
    call_state *state = state_of(sql);
    if (plan(sql, &state->client, query, &state->planned, err))
        return tb_bq_read_dry_run(sql->call->arena, &state->planned, estimate, err);
    if (sql->is_rewritten)
        tb_bq_restate_error(sql->query->sql, query, err);
    return false;
}

static bool explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    (void)query;
    (void)plannable;
    tb_arena *arena = sql->call->arena;
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_indent(&(tb_json_indenter){0}, &text, tb_json_text(arena, state_of(sql)->planned.dry_run));
    tb_value answer = tb_string(tb_buf_str(&text));
    return tb_result_single(&sql->call->result, &answer, err);
}

static bool describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    call_state *state = state_of(sql);
    bq_client uncapped = state->client; /* it may be a query of a whole table, which never runs */
    uncapped.max_bytes_billed = 0;
    bq_job job = state->planned;
    if (job.sql.data != query->sql.data && !plan(sql, &uncapped, query, &job, err))
        return false;
    const tb_value *fields = tb_get_path(job.dry_run, "statistics.query.schema.fields");
    *columns = (tb_names){0};
    for (size_t i = 0; tb_is(fields, TB_ARRAY) && i < fields->array.count; i++)
        TB_PUSH(uncapped.arena, columns,
                tb_format(uncapped.arena, "%.*s", TB_STR_ARG(tb_as_str(tb_get(&fields->array.items[i], "name")))).data);
    return true;
}

static bool execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    call_state *state = state_of(sql);
    bq_client client = state->client;
    client.withholds_messages = sql->is_rewritten;
    const bq_follow_up *follow_up = query->hint;
    if (follow_up)
        return follow_up->run(follow_up, &client, state->planned, err);
    return tb_bq_answer(&client, &state->planned, err);
}

/* Upstream's. */
static const tb_sql_wording wording = {
    .sql = "The SQL to execute.",
    .confirm = " Anything but a SELECT statement is shown to the user, and runs only if they agree.",
    .dry_run = "If true, the SQL is checked and its cost is estimated, but it is not run.",
};

const tb_sql_verbs tb_bq_verbs = {
    .syntax = &tb_bq_syntax,
    .wording = &wording,
    .plans_every_call = true,
    .analyze = analyze,
    .resolve = resolve,
    .estimate = estimate,
    .explain = explain,
    .describe = describe,
    .execute = execute,
    .acquire = acquire,
    .find = find,
};
