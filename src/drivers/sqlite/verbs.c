/* Tables come from the statement's text, since the authorizer hears nothing of a USING or NATURAL join's columns and
 * cannot tell a view from a CTE. It is a second wall for actions and functions: see authorizer.h. */
#include "drivers/sqlite/verbs.h"

#include "drivers/sqlite/catalog.h"
#include "drivers/sqlite/query.h"

enum { PLAN_COLUMNS = 4, MAX_PLAN_BYTES = 2000 };

static const tb_sql_syntax syntax = {
    .dialect = &tb_sqlite_dialect,
    .read_name = tb_sqlite_read_name,
    .name_quote = '`', /* a name in double quotes may be taken for a string */
    .after_table = " cross except full group having indexed inner intersect join left limit natural not on order outer "
                   "returning right union using where window ",
    .session_words = " changes last_insert_rowid total_changes ",
    .row_id_words = " _rowid_ oid rowid ",
    .barrier = "LIMIT -1 OFFSET 0",
    .correlates = TB_CORRELATES_ALWAYS,
    .names_columns_by_text = true,
    .stores_unused_columns = true,
    .is_only_scanned = true,
    .aliases_hide_truth = true,
};

static void acquire(tb_sql_call *sql)
{
    tb_sqlite *connection = sql->connection;
    tb_sqlite_enter(connection, sql->call);
    connection->is_for_model = sql->query->from_model;
    connection->sql = sql;
}

static void release(tb_sql_call *sql)
{
    tb_sqlite *connection = sql->connection;
    tb_sqlite_release_schema(connection);
    connection->sql = NULL;
    tb_sqlite_leave(connection);
}

static bool analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    (void)err;
    tb_sql_grammar grammar = tb_sqlite_grammar();
    *statement = tb_statement_read(sql->call->arena, &grammar, text);
    statement->dialect = &tb_sqlite_dialect;
    /* SQLite tells of each statement of a script whether it writes. */
    statement->may_only_read = statement->kind == TB_STATEMENT_OTHER;
    return true;
}

static bool execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_sqlite *connection = sql->connection;
    connection->is_judged = sql->is_judged;
    bool ok = tb_sqlite_run(connection, sql->call, query, err);
    connection->is_judged = false;
    return ok;
}

static tb_str plan_query(const tb_sql_call *sql, tb_str plannable)
{
    return tb_format(sql->call->arena, "EXPLAIN QUERY PLAN %.*s", TB_STR_ARG(plannable));
}

static bool estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *out, tb_error *err)
{
    tb_arena *arena = sql->call->arena;
    tb_names cells = {0};
    if (!tb_sqlite_ask(sql->connection, arena, plan_query(sql, plannable).data, query->values, query->params.count,
                       &cells, err))
        return false;
    tb_buf plan = tb_buf_new(arena, MAX_PLAN_BYTES);
    for (size_t detail = PLAN_COLUMNS - 1; detail < cells.count; detail += PLAN_COLUMNS)
        tb_buf_printf(&plan, "%s%s", plan.len ? "; " : "", cells.items[detail]);
    out->summary = tb_buf_str(&plan);
    return true;
}

static bool explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    tb_query plan = *query;
    plan.check_only = !plannable.data;
    if (plannable.data)
        plan.sql = plan_query(sql, plannable);
    return execute(sql, &plan, err);
}

static bool describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    tb_sqlite *connection = sql->connection;
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(connection->db, query->sql.data, -1, &statement, NULL) != SQLITE_OK)
        return tb_sqlite_fail(connection, err);
    *columns = (tb_names){0};
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i);
        TB_PUSH(sql->call->arena, columns, tb_text_copy(sql->call->arena, name ? name : ""));
    }
    sqlite3_finalize(statement);
    return true;
}

static bool begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err)
{
    tb_sqlite *connection = sql->connection;
    connection->transaction = transaction;
    bool can_write = transaction == TB_REVERSIBLE && !sql->statement->only_explains;
    if (!can_write)
        return true;
    return tb_sqlite_exec(connection, "BEGIN IMMEDIATE", err);
}

static bool end(tb_sql_call *sql, bool commit, tb_error *err)
{
    tb_sqlite *connection = sql->connection;
    tb_result *result = &sql->call->result;
    if (commit && connection->transaction == TB_REVERSIBLE)
        commit = tb_sqlite_commit(connection, sql->call, err);
    if (commit && !sqlite3_get_autocommit(connection->db))
        commit = tb_fail_open_transaction(err);
    if (commit && result->commit == TB_COMMIT_UNKNOWN)
        result->commit = TB_COMMITTED;
    tb_sqlite_roll_back(connection);
    connection->transaction = TB_AUTOCOMMIT;
    return commit;
}

const tb_sql_verbs tb_sqlite_verbs = {
    .syntax = &syntax,
    .analyze = analyze,
    .resolve = tb_sqlite_resolve,
    .estimate = estimate,
    .explain = explain,
    .describe = describe,
    .begin = begin,
    .execute = execute,
    .end = end,
    .acquire = acquire,
    .release = release,
    .find = tb_sqlite_find,
};
