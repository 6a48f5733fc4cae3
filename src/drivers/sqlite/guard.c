/* Guards on SQLite. Tables come from the statement's text, since the authorizer hears nothing of a USING or
 * NATURAL join's columns and cannot tell a view from a CTE. It is a second wall for actions and functions. */
#include "drivers/sqlite/connection.h"
#include "engine/refusal.h"
#include "engine/statement_guard.h"
#include "sql/builtins.h"

static tb_name_rules name_rules(void)
{
    return (tb_name_rules){
        .grammar = {.family = TB_FAMILY_SQLITE, .dialect = tb_sqlite_dialect, .folds_case = true},
        .home_schema = TB_STR("main"),
        .current_schema = TB_STR("main"),
    };
}

static bool lists_function(const tb_policy *policy, const char *name)
{
    TB_EACH (entry, policy->allowed_functions)
        if (tb_str_is_nocase(tb_str_of(*entry), name))
            return true;
    return false;
}

/* Writes are left to sqlite3_stmt_readonly: virtual tables prepare some of their own even for a read. */
bool tb_sqlite_is_permitted(const tb_policy *policy, int action, const char *first, const char *second)
{
    switch (action) {
    case SQLITE_FUNCTION:
        return !tb_sqlite_function_reaches_out(tb_str_of(second)) || lists_function(policy, second);
    case SQLITE_PRAGMA:
        return tb_sqlite_pragma_effect(tb_str_of(first), second != NULL) != TB_PRAGMA_ACTS;
    case SQLITE_ATTACH: /* VACUUM works in a nameless database */
        return first && !*first && !tb_policy_is_read_only(policy);
    case SQLITE_DETACH:
    case SQLITE_CREATE_VTABLE:
    case SQLITE_CREATE_TEMP_TABLE:
    case SQLITE_CREATE_TEMP_VIEW:
    case SQLITE_CREATE_TEMP_TRIGGER:
        return false;
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return !tb_policy_is_read_only(policy);
    default:
        return true;
    }
}

/* One column of all the rows of `sql`, joined with "; ". `arguments` is a list of texts that ends with NULL. */
static bool read_column(tb_sqlite *connection, const char *sql, const char *const *arguments, int column, tb_buf *out,
                        tb_error *err)
{
    sqlite3_stmt *statement;
    int code = sqlite3_prepare_v2(connection->db, sql, -1, &statement, NULL);
    for (int i = 0; code == SQLITE_OK && arguments && arguments[i]; i++)
        code = sqlite3_bind_text(statement, i + 1, arguments[i], -1, SQLITE_STATIC);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(statement)) == SQLITE_ROW)
        tb_buf_printf(out, "%s%s", out->len ? "; " : "", (const char *)sqlite3_column_text(statement, column));
    bool ok = code == SQLITE_DONE || tb_sqlite_fail(connection, err);
    sqlite3_finalize(statement);
    return ok;
}

/* An operator's statement may have made temporary tables, which hide those of main, or attached a database. */
static bool find_schemas(tb_sqlite *connection, tb_arena *arena, tb_statement *statement, tb_error *err)
{
    static const char find_schema[] = "SELECT d.name FROM pragma_table_list(?1) t JOIN pragma_database_list d "
                                      "ON d.name = t.schema ORDER BY d.name <> 'temp', d.seq LIMIT 1";
    if (!tb_sqlite_has_other_databases(connection))
        return true;
    TB_EACH (table, statement->tables) {
        tb_buf schema = tb_buf_new(arena, TB_NO_LIMIT);
        if (!table->schema.data &&
            !read_column(connection, find_schema, TB_WORDS(tb_str_copy(arena, table->name).data), 0, &schema, err))
            return false;
        if (schema.len && !tb_str_is(tb_buf_str(&schema), "main"))
            table->schema = tb_buf_str(&schema);
    }
    return true;
}

static tb_str plan_query(tb_arena *arena, const tb_statement *statement)
{
    return tb_format(arena, "EXPLAIN QUERY PLAN %.*s", TB_STR_ARG(statement->plannable));
}

static bool confirm(tb_sqlite *connection, tb_call *call, const tb_query *query, const tb_statement *statement,
                    tb_error *err)
{
    enum { PLAN_DETAIL_COLUMN = 3, PLAN_LIMIT = 2000 };
    if (!tb_must_confirm(call))
        return true;
    tb_buf plan = tb_buf_new(call->arena, PLAN_LIMIT);
    if (statement->plannable.data &&
        !read_column(connection, plan_query(call->arena, statement).data, NULL, PLAN_DETAIL_COLUMN, &plan, err))
        return false;
    return tb_confirm_write(call, query->sql, tb_statement_table_names(call->arena, statement), tb_buf_str(&plan), err);
}

/* A transaction that this leaves open is rolled back by the caller. */
static bool run_counted(tb_sqlite *connection, tb_call *call, const tb_query *query, const tb_statement *statement,
                        tb_error *err)
{
    tb_buf journal = tb_buf_new(call->arena, TB_NO_LIMIT);
    if (!read_column(connection, "PRAGMA journal_mode", NULL, 0, &journal, err))
        return false;
    if (tb_str_is(tb_buf_str(&journal), "off"))
        return tb_refuse_irreversible(call->policy, statement->tables.items[0].name, err);
    if (!tb_sqlite_exec(connection, "BEGIN IMMEDIATE", err) || !tb_sqlite_run(connection, call, query, err))
        return false;
    if (call->result.rows_affected > call->policy->max_rows_affected)
        return tb_refuse_rows_affected(call->policy, call->result.rows_affected, err);
    return tb_sqlite_commit(connection, call, err);
}

static bool run_judged(tb_sqlite *connection, tb_call *call, const tb_query *query, const tb_statement *statement,
                       tb_error *err)
{
    if (query->dry_run) {
        tb_query plan = *query;
        plan.check_only = !statement->plannable.data;
        plan.sql = plan.check_only ? query->sql : plan_query(call->arena, statement);
        return tb_sqlite_run(connection, call, &plan, err);
    }
    if (statement->kind == TB_STATEMENT_READ || statement->only_explains)
        return tb_sqlite_run(connection, call, query, err);
    if (tb_policy_is_read_only(call->policy)) /* a fixed statement, which no guard has refused yet */
        return tb_refuse_write(statement->what, err);
    if (!confirm(connection, call, query, statement, err))
        return false;
    return call->policy->limits_rows_affected ? run_counted(connection, call, query, statement, err)
                                              : tb_sqlite_run(connection, call, query, err);
}

bool tb_sqlite_run_guarded(tb_sqlite *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    tb_name_rules rules = name_rules();
    tb_statement statement = tb_statement_read(call->arena, &rules.grammar, query->sql);
    if (!query->from_model)
        return tb_guard_countable(call->policy, &statement, err) &&
               run_judged(connection, call, query, &statement, err);
    if (call->policy->limits_tables && !find_schemas(connection, call->arena, &statement, err))
        return false;
    if (!tb_guard_statement(call->policy, &rules, &statement, err))
        return false;
    connection->guard = call->policy;
    bool ok = run_judged(connection, call, query, &statement, err);
    connection->guard = NULL;
    return ok;
}

bool tb_sqlite_verify(void *connection, tb_call *call, tb_error *err)
{
    static const char find_schema[] = "SELECT 1 FROM pragma_database_list WHERE name = ?1 COLLATE NOCASE AND ?2 = '*'";
    static const char find_table[] = "SELECT 1 FROM pragma_table_xinfo(?2, ?1) LIMIT 1";
    tb_name_rules rules = name_rules();
    TB_EACH (text, call->policy->allowed_tables) {
        tb_sql_name entry = tb_policy_entry(&rules, *text);
        const char *schema = tb_str_copy(call->arena, entry.schema).data;
        tb_buf found = tb_buf_new(call->arena, TB_NO_LIMIT);
        if (!read_column(connection, tb_str_is(entry.name, "*") ? find_schema : find_table,
                         TB_WORDS(schema, entry.name.data), 0, &found, err))
            return tb_wrap(err, "\"allowedTables\" lists \"%s\"", *text);
        if (!found.len)
            return tb_fail_missing_table(*text, err);
    }
    return true;
}
