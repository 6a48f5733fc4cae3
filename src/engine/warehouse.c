/* The verbs that run a statement. */
#include "engine/warehouse.h"

typedef struct {
    tb_run_mode mode;
} call_state;

bool tb_warehouse_ask(const tb_warehouse *warehouse, void *connection, const tb_call *call, tb_run *run,
                      tb_kept_rows *rows, tb_error *err)
{
    tb_call *inner = TB_NEW(call->arena, tb_call); /* its result is closed with the arena */
    *inner = *call;
    tb_result_options options = {.keeps_cells = true, .ceiling = TB_MAX(call->source->max_result_bytes, 64U << 20)};
    tb_result_init(&inner->result, call->arena, options);
    bool ok = warehouse->run(connection, inner, run, err);
    tb_result_end_work(&inner->result);
    *rows = inner->result.kept;
    return ok;
}

static bool skip_number(tb_str *text)
{
    size_t length = text->len;
    while (text->len && tb_is_digit(text->data[0]))
        *text = tb_str_from(*text, 1);
    return text->len < length;
}

/* "line 1:45" and "line 1 at position 45" count our subqueries too. A name is enough to find the place. */
static tb_str without_positions(tb_arena *arena, tb_str message)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    while (message.len) {
        tb_str rest = message;
        bool is_position = tb_str_skip(&rest, " line ") && skip_number(&rest) &&
                           (tb_str_skip(&rest, ":") || tb_str_skip(&rest, " at position ")) && skip_number(&rest);
        if (is_position)
            tb_str_skip(&rest, ":");
        else
            tb_buf_add_char(&text, message.data[0]);
        message = is_position ? rest : tb_str_from(message, 1);
    }
    return tb_buf_str(&text);
}

static tb_str before_word(tb_str message, const char *word)
{
    const char *found = memmem(message.data, message.len, word, strlen(word));
    return found ? tb_str_slice(message, 0, (size_t)(found - message.data)) : message;
}

static void speak_of_model_text(const tb_warehouse *warehouse, tb_sql_failure failure, tb_error *err)
{
    if (warehouse->planner_is_unknown && failure == TB_FAILED_ON_VALUE) {
        tb_error_set(err, err->kind,
                     "the query failed on a value, as by a cast or a division by zero. The database's words are "
                     "withheld, since they could quote a row that this tool does not show");
        return;
    }
    tb_str message = before_word(before_word(err->message, "toolbox_"), "TOOLBOX_"); /* our own names start so */
    for (const char *const *mark = warehouse->quoting_marks; mark && *mark; mark++)
        message = before_word(message, *mark);
    tb_error_set(err, err->kind, "%s", without_positions(err->arena, tb_str_trim(message)).data);
}

static bool note_failure(tb_sql_call *sql, const tb_run *run, tb_error *err)
{
    sql->failure = run->failure;
    if (sql->is_rewritten)
        speak_of_model_text(tb_warehouse_of_call(sql), run->failure, err);
    return tb_fail(err, err->kind, TB_QUERY_FAILED "%.*s", TB_STR_ARG(err->message));
}

static bool run_as(tb_sql_call *sql, tb_run run, tb_error *err)
{
    run.is_judged = sql->is_judged;
    if (!tb_warehouse_of_call(sql)->run(sql->connection, sql->call, &run, err))
        return note_failure(sql, &run, err);
    return true;
}

bool tb_warehouse_begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err)
{
    call_state *state = TB_NEW(sql->call->arena, call_state);
    state->mode = transaction == TB_READ_ONLY ? TB_RUN_READ_ONLY : TB_RUN;
    sql->state = state;
    if (transaction == TB_REVERSIBLE)
        return tb_fail(err, TB_ERR_INTERNAL, "this database cannot take a write back");
    return true;
}

static bool may_write(const tb_sql_call *sql, const tb_query *query)
{
    const tb_warehouse_connection *connection = sql->connection;
    tb_arena scratch = {0};
    tb_statement statement =
        sql->statement ? *sql->statement : tb_statement_read(&scratch, &connection->grammar, query->sql);
    /* Only on SQL Server can a write follow a part that could not be read. */
    bool may_hide_write = statement.obstacle && connection->grammar.family == TB_FAMILY_TSQL;
    tb_arena_release(&scratch);
    return statement.kind != TB_STATEMENT_READ || may_hide_write;
}

bool tb_warehouse_execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_run_mode mode = ((const call_state *)sql->state)->mode;
    return run_as(sql, (tb_run){.query = query, .mode = mode, .may_write = mode == TB_RUN && may_write(sql, query)},
                  err);
}

bool tb_warehouse_end(tb_sql_call *sql, bool commit, tb_error *err)
{
    (void)sql;
    (void)err;
    return commit;
}

/* None of these engines plans a write with a count of its rows. */
bool tb_warehouse_estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *out, tb_error *err)
{
    (void)sql;
    (void)query;
    (void)plannable;
    (void)err;
    out->summary = TB_STR("none; this database does not tell how many rows a write will change");
    return true;
}

bool tb_warehouse_explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    tb_query plan = *query;
    plan.sql = plannable;
    if (!plannable.data)
        return true;
    return run_as(sql, (tb_run){.query = &plan, .mode = TB_RUN_EXPLAIN}, err);
}

bool tb_warehouse_inspect(tb_sql_call *sql, const tb_query *query, tb_run_mode mode, tb_kept_rows *rows, tb_error *err)
{
    tb_run run = {.query = query, .mode = mode, .is_judged = sql->is_judged};
    if (!tb_warehouse_ask(tb_warehouse_of_call(sql), sql->connection, sql->call, &run, rows, err))
        return note_failure(sql, &run, err);
    return true;
}

bool tb_warehouse_describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    tb_kept_rows rows;
    if (!tb_warehouse_inspect(sql, query, TB_RUN_DESCRIBE, &rows, err))
        return false;
    /* Either the engine gave the result's head, or a row for each column that starts with its name. */
    *columns = (tb_names){0};
    for (size_t i = 0; !rows.cells.count && i < rows.column_count; i++)
        TB_PUSH(sql->call->arena, columns, tb_str_copy(sql->call->arena, rows.names[i]).data);
    for (size_t i = 0; i < rows.cells.count; i += rows.column_count)
        TB_PUSH(sql->call->arena, columns, tb_format(sql->call->arena, "%.*s", TB_STR_ARG(rows.cells.items[i])).data);
    return true;
}
