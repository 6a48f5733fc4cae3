#include "drivers/sqlite/query.h"

#include "drivers/sqlite/catalog.h"
#include "drivers/sqlite/cells.h"
#include "engine/reply_size.h"
#include "sql/lexer.h"

#include <limits.h>

enum { MAX_NAMES_SIZE = 1 << 20 };

typedef struct {
    tb_sqlite *connection;
    tb_call *call;
    const tb_query *query;
    tb_error *err;
    int64_t rows_affected;
    bool owns_transaction; /* it began the one that is open, and the SQL does not know of it */
} run;

static tb_flow send_columns(const run *run, sqlite3_stmt *statement, tb_sqlite_column *columns, int count)
{
    tb_str *names = TB_NEW_ARRAY(run->call->arena, tb_str, count);
    size_t size = 0;
    for (int i = 0; i < count; i++) {
        names[i] = tb_str_of(sqlite3_column_name(statement, i));
        columns[i] = tb_sqlite_describe(statement, i, run->call->result.options.format == TB_FORMAT_TABLE);
        size += names[i].len;
    }
    if (size > MAX_NAMES_SIZE) {
        tb_error_set(run->err, TB_ERR_TOOL, "the names of the columns take more than %d bytes; shorten them with AS",
                     MAX_NAMES_SIZE);
        return TB_FAILED;
    }
    tb_result_columns(&run->call->result, names, (size_t)count);
    return TB_MORE;
}

/* `step` is the outcome of the first step. Only after it are the columns known, since it may prepare anew. */
static tb_flow send_rows(const run *run, sqlite3_stmt *statement, int *step)
{
    tb_result *result = &run->call->result;
    int count = sqlite3_column_count(statement);
    tb_value *cells = TB_NEW_ARRAY(run->call->arena, tb_value, count);
    tb_sqlite_column *columns = TB_NEW_ARRAY(run->call->arena, tb_sqlite_column, count);
    size_t useful_bytes = tb_result_useful_bytes(result);
    tb_flow flow = send_columns(run, statement, columns, count);
    while (flow == TB_MORE && *step == SQLITE_ROW) {
        if (useful_bytes != SIZE_MAX && tb_sqlite_row_size(statement) > useful_bytes)
            return tb_result_cut_for_size(result);
        for (int i = 0; i < count; i++)
            cells[i] = tb_sqlite_cell(statement, i, &columns[i]);
        flow = tb_result_row(result, cells, run->err);
        if (flow == TB_MORE)
            *step = sqlite3_step(statement);
    }
    return flow;
}

/* After anything that may have committed. Until the call has ended, that is only a part of its work. */
static void note_commit(tb_sqlite *connection, tb_call *call)
{
    if (connection->began_commit && sqlite3_errcode(connection->db) != SQLITE_FULL)
        call->result.commit = TB_COMMIT_UNKNOWN;
    connection->began_commit = false;
}

bool tb_sqlite_commit(tb_sqlite *connection, tb_call *call, tb_error *err)
{
    bool ok = tb_sqlite_exec(connection, "COMMIT", err);
    note_commit(connection, call);
    return ok;
}

static bool step_through(const run *run, sqlite3_stmt *statement, bool is_last)
{
    tb_sqlite *connection = run->connection;
    tb_result *result = &run->call->result;
    bool only_reads = sqlite3_stmt_readonly(statement);
    connection->heap.only_reads = only_reads && sqlite3_get_autocommit(connection->db);
    int step = sqlite3_step(statement);
    tb_flow flow = TB_MORE;
    if (is_last && (step == SQLITE_ROW || step == SQLITE_DONE))
        flow = send_rows(run, statement, &step);
    /* A statement that is not the last runs to its end, and so does a write whose rows were cut. */
    while (step == SQLITE_ROW && (flow == TB_MORE || (flow == TB_ENOUGH && !only_reads)))
        step = sqlite3_step(statement);
    if (flow == TB_FAILED && connection->heap.only_reads && result->commit == TB_COMMIT_UNKNOWN)
        result->commit = TB_COMMITTED; /* the script's writes are all done */
    connection->heap.only_reads = false;
    if (flow == TB_FAILED)
        return false;
    if ((step != SQLITE_ROW && step != SQLITE_DONE) || connection->heap.exhausted)
        return tb_sqlite_fail(connection, run->err);
    /* Some functions give NULL where a stop cuts them short. */
    if (sqlite3_column_count(statement) && tb_stopped(run->call->stop))
        return tb_fail_stopped(run->err);
    return true;
}

static tb_token first_token(tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_sqlite_dialect, .sql = sql};
    tb_token token = tb_lexer_next(&lexer);
    while (tb_token_is_symbol(&token, ';'))
        token = tb_lexer_next(&lexer);
    return token;
}

/* To SQLite, the end of the text also closes a comment. */
static bool has_no_statement(tb_str sql)
{
    tb_token first = first_token(sql);
    return first.kind == TB_TOKEN_END || (first.kind == TB_TOKEN_INVALID && tb_str_starts(first.text, "/*"));
}

/* Whether the first statement of `sql` fails, or acts otherwise, inside a transaction that it does not know of. */
static bool needs_autocommit(tb_str sql)
{
    tb_token verb = first_token(sql);
    return tb_token_is_any(&verb, TB_WORDS("begin", "commit", "end", "rollback", "savepoint", "release", "pragma",
                                           "vacuum", "attach", "detach"));
}

/* By itself each statement of a script would commit, and so would the rows before the conflict of an OR FAIL. */
static bool begin_own_transaction(run *run, sqlite3_stmt *statement)
{
    tb_sqlite *connection = run->connection;
    if (connection->may_lack_journal) {
        run->call->result.commit = TB_COMMIT_UNKNOWN;
        return true;
    }
    if (!sqlite3_get_autocommit(connection->db) || needs_autocommit(tb_str_of(sqlite3_sql(statement))))
        return true;
    run->owns_transaction = true;
    return tb_sqlite_exec(connection, "BEGIN", run->err);
}

static bool end_own_transaction(run *run)
{
    if (!run->owns_transaction)
        return true;
    run->owns_transaction = false;
    return tb_sqlite_commit(run->connection, run->call, run->err);
}

static bool run_write(run *run, sqlite3_stmt *statement, bool is_last)
{
    sqlite3 *db = run->connection->db;
    if (run->connection->transaction == TB_READ_ONLY) {
        run->connection->sql->failure = TB_FAILED_AS_WRITE;
        return tb_fail(run->err, TB_ERR_TOOL, "the statement writes");
    }
    int64_t before = sqlite3_total_changes64(db);
    if (!begin_own_transaction(run, statement) || !step_through(run, statement, is_last))
        return false;
    /* The direct count is stale after DDL, and zero for a view whose triggers do the work. */
    int64_t all = sqlite3_total_changes64(db) - before, direct = sqlite3_changes64(db);
    run->rows_affected = TB_MAX(run->rows_affected, 0) + (all && direct ? direct : all);
    return true;
}

static bool run_bound(run *run, sqlite3_stmt *statement, bool is_last)
{
    bool is_read = sqlite3_stmt_readonly(statement) || sqlite3_stmt_isexplain(statement);
    bool ok = is_read ? step_through(run, statement, is_last) : run_write(run, statement, is_last);
    sqlite3_reset(statement);
    note_commit(run->connection, run->call);
    return ok;
}

/* SQLite has undone a statement whose pattern it refused, so that can run again with a LIKE that takes any. True if it
 * is to do so at once. */
static bool prepare_for_long_pattern(const run *run, sqlite3_stmt *statement)
{
    tb_sqlite *connection = run->connection;
    if (!tb_sqlite_pattern_was_refused(connection->db) || tb_stopped(run->call->stop) ||
        (connection->may_lack_journal && !sqlite3_stmt_readonly(statement)))
        return false;
    bool relies_on_schema = tb_sqlite_holds_schema(connection);
    if (relies_on_schema && connection->replaced_like) /* the call has started again already */
        return false;
    tb_sqlite_release_schema(connection); /* no function can be replaced while a statement is unfinished */
    connection->replaced_like = true;
    if (!tb_sqlite_replace_like(connection->db, &connection->like, &connection->glob))
        return false;
    if (relies_on_schema) /* which may change now, so the pipeline has to rewrite the statement anew */
        connection->sql->failure = TB_FAILED_ON_STALE_FACTS;
    return !relies_on_schema;
}

static bool run_statement(run *run, sqlite3_stmt *statement, bool is_last)
{
    const tb_query *query = run->query;
    size_t count = query->params.count;
    const tb_value *values = query->check_only ? TB_NEW_ARRAY(run->call->arena, tb_value, count) : query->values;
    bool ok = tb_sqlite_bind(statement, run->call->arena, values, count, run->err);
    if (ok && !query->check_only) {
        ok = run_bound(run, statement, is_last);
        if (!ok && prepare_for_long_pattern(run, statement))
            ok = run_bound(run, statement, is_last);
    }
    sqlite3_clear_bindings(statement);
    return ok;
}

/* Prepares the first statement of `sql`, and takes it off. */
static bool prepare_next(const run *run, tb_str *sql, bool lasting, sqlite3_stmt **statement)
{
    const char *tail;
    run->connection->heap.only_reads = true;
    /* With its NUL counted, SQLite does not copy the text. */
    int code = sqlite3_prepare_v3(run->connection->db, sql->data, (int)TB_MIN(sql->len + 1, INT_MAX),
                                  lasting ? SQLITE_PREPARE_PERSISTENT : 0, statement, &tail);
    run->connection->heap.only_reads = false;
    if (code != SQLITE_OK)
        return tb_sqlite_fail(run->connection, run->err);
    *sql = tb_str_from(*sql, (size_t)(tail - sql->data));
    return true;
}

/* A call would succeed, and ignore a value that its author meant to filter by. */
static bool check_all_are_used(const run *run, sqlite3_stmt *statement)
{
    size_t slots = (size_t)sqlite3_bind_parameter_count(statement), count = run->query->params.count;
    if (slots < count)
        return tb_fail(run->err, TB_ERR_TOOL, "the statement has placeholders for %zu of the %zu parameters", slots,
                       count);
    return true;
}

static bool run_text(run *run, tb_str sql, bool cacheable)
{
    bool ok = true;
    for (bool is_first = true, is_last = false; ok && !is_last; is_first = false) {
        sqlite3_stmt *statement;
        if (tb_stopped(run->call->stop))
            return tb_fail_stopped(run->err);
        if (run->owns_transaction && needs_autocommit(sql) && !end_own_transaction(run))
            return false;
        if (!prepare_next(run, &sql, cacheable, &statement))
            return false;
        if (!statement)
            break;
        is_last = has_no_statement(sql);
        if (!is_last && run->connection->is_judged)
            ok = tb_fail(run->err, TB_ERR_REFUSED, "more than one statement is not allowed");
        else
            ok = run_statement(run, statement, is_last);
        if (!is_last && sqlite3_column_count(statement))
            run->call->result.omitted_sets++;
        if (ok && is_first && is_last && run->query->check_only && !run->query->dry_run)
            ok = check_all_are_used(run, statement);
        /* What follows a write that did not run may need the table that it would have made. */
        is_last |= run->query->check_only && !sqlite3_stmt_readonly(statement);
        if (cacheable && is_first && is_last)
            tb_statement_cache_put(&run->connection->statements, run->query->sql, statement);
        else
            sqlite3_finalize(statement);
    }
    return ok;
}

bool tb_sqlite_run(tb_sqlite *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    run run = {.connection = connection, .call = call, .query = query, .err = err, .rows_affected = -1};
    bool cacheable = query->reusable && !query->comment.len && !query->check_only && !connection->is_judged;
    sqlite3_stmt *cached = cacheable ? tb_statement_cache_get(&connection->statements, query->sql) : NULL;
    tb_str sql = query->sql;
    if (query->comment.len)
        sql = tb_format(call->arena, "%.*s%s", TB_STR_ARG(query->comment), sql.data);
    bool ok = cached ? run_statement(&run, cached, true) : run_text(&run, sql, cacheable);
    call->result.rows_affected = run.rows_affected;
    if (!ok)
        return false;
    return end_own_transaction(&run);
}
