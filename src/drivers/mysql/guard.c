#include "drivers/mysql/guard.h"

#include "base/log.h"
#include "drivers/mysql/execute.h"
#include "drivers/mysql/outcome.h"
#include "engine/refusal.h"
#include "engine/source.h"

#include <mysqld_error.h>
#include <stdlib.h>

typedef struct {
    tb_mysql_link *link;
    tb_call *call;
    const tb_query *query;
    const tb_statement *statement;
    tb_error *err;
} guarded;

/* Asks for `columns` of a table's row in the catalogue, which is `t`. */
static bool look_up(tb_mysql_link *link, tb_arena *arena, const char *columns, tb_sql_name table, tb_str *cell,
                    tb_error *err)
{
    tb_str sql =
        tb_format(arena,
                  "SELECT %s FROM information_schema.TABLES t WHERE t.TABLE_SCHEMA = %s AND t.TABLE_NAME = %s "
                  "LIMIT 1",
                  columns, tb_mysql_literal(link, arena, table.schema), tb_mysql_literal(link, arena, table.name));
    return tb_mysql_ask(link, arena, sql.data, cell, 1, err);
}

/* The tree that MySQL 9 prefers has nothing to say of a write to one table. */
static tb_str plan_query(const guarded *run)
{
    const char *format = run->link->config->variant->is_mysql ? "FORMAT=TRADITIONAL " : "";
    return tb_format(run->call->arena, "EXPLAIN %s%.*s", format, TB_STR_ARG(run->statement->plannable));
}

/* Planning may evaluate a function, and a write cannot be planned in a read-only transaction. */
static bool run_and_roll_back(const guarded *run, const tb_query *query, bool read_only)
{
    const tb_mysql_config *config = run->link->config;
    if (config->always_read_only)
        return tb_mysql_execute(run->link, run->call, query, run->err);
    read_only &= !config->variant->lacks_read_only;
    return tb_mysql_exec(run->link, read_only ? "START TRANSACTION READ ONLY" : "START TRANSACTION", run->err) &&
           tb_mysql_execute(run->link, run->call, query, run->err) &&
           (run->link->broken || tb_mysql_exec(run->link, "ROLLBACK", run->err));
}

static bool run_dry(const guarded *run)
{
    tb_query plan = *run->query;
    plan.check_only = !run->statement->plannable.data;
    plan.sql = plan.check_only ? plan.sql : plan_query(run);
    return run_and_roll_back(run, &plan, run->statement->kind == TB_STATEMENT_READ);
}

/* The largest number of rows that a step of the plan expects to read. */
static tb_str estimate(const guarded *run)
{
    MYSQL *mysql = run->link->mysql;
    const tb_statement *statement = run->statement;
    if (!statement->plannable.data || statement->functions.count || statement->obstacle || run->query->params.count ||
        statement->kind != TB_STATEMENT_WRITE)
        return (tb_str){0};
    MYSQL_RES *plan = mysql_query(mysql, plan_query(run).data) == 0 ? mysql_store_result(mysql) : NULL;
    long long most = -1;
    for (MYSQL_ROW row; plan && (row = mysql_fetch_row(plan));)
        for (unsigned i = 0; i < mysql_num_fields(plan); i++)
            if (row[i] && strcmp(mysql_fetch_field_direct(plan, i)->name, "rows") == 0)
                most = TB_MAX(most, strtoll(row[i], NULL, 10));
    mysql_free_result(plan);
    return most < 0 ? (tb_str){0} : tb_format(run->call->arena, "about %lld rows to examine", most);
}

static bool confirm(const guarded *run)
{
    tb_call *call = run->call;
    return !tb_must_confirm(call) ||
           tb_confirm_write(call, run->query->sql, tb_statement_table_names(call->arena, run->statement), estimate(run),
                            run->err);
}

/* A view has no engine, so nothing is known of the tables under it. */
static bool check_reversible(const guarded *run)
{
    static const char transactional[] =
        "EXISTS (SELECT 1 FROM information_schema.ENGINES e WHERE e.ENGINE = t.ENGINE AND e.TRANSACTIONS = 'YES')";
    TB_EACH (table, run->statement->tables) {
        tb_sql_name name = {table->schema.data ? table->schema : run->link->rules.current_schema, table->name, true};
        tb_str answer = {0};
        if (table->written && !look_up(run->link, run->call->arena, transactional, name, &answer, run->err))
            return false;
        if (tb_str_is(answer, "0"))
            return tb_refuse_irreversible(run->call->policy, table->name, run->err);
    }
    return true;
}

/* A kill may end only a SLEEP() or BENCHMARK(), and the write around it would commit. */
static bool may_commit(const guarded *run)
{
    const tb_call *call = run->call;
    if (tb_stopped(call->stop))
        return tb_fail_stopped(run->err);
    if (call->policy->limits_rows_affected && call->result.rows_affected > call->policy->max_rows_affected)
        return tb_refuse_rows_affected(call->policy, call->result.rows_affected, run->err);
    return true;
}

static bool run_in_transaction(const guarded *run)
{
    tb_result *result = &run->call->result;
    if (!tb_mysql_exec(run->link, "START TRANSACTION", run->err))
        return false;
    if (!tb_mysql_execute(run->link, run->call, run->query, run->err) || !may_commit(run)) {
        result->commit = tb_mysql_roll_back(run->link);
        return false;
    }
    return tb_mysql_commit(run->link, result, run->err);
}

static bool run_write(const guarded *run)
{
    if ((run->call->policy->limits_rows_affected && !check_reversible(run)) || !confirm(run))
        return false;
    return run->statement->kind == TB_STATEMENT_WRITE ? run_in_transaction(run)
                                                      : tb_mysql_execute(run->link, run->call, run->query, run->err);
}

/* What looks like a read may still write, through a function or a view; the server finds that out. */
static bool run_read(const guarded *run)
{
    const tb_call *call = run->call;
    if (!tb_policy_is_read_only(call->policy) && !call->policy->limits_rows_affected && !tb_must_confirm(call))
        return tb_mysql_execute(run->link, run->call, run->query, run->err);
    if (run_and_roll_back(run, run->query, true))
        return true;
    if (run->link->last_error != ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION)
        return false;
    if (tb_policy_is_read_only(call->policy))
        return tb_refuse_write("a statement that writes", run->err);
    if (call->policy->limits_rows_affected)
        return tb_refuse_uncounted(call->policy, "a write through a function or a view", run->err);
    confirm(run);
    return false;
}

/* The operator's own text is bound by the write mode and its tool's maxRowsAffected. A procedure may only read, and
 * only a session that is read-only as a whole holds it to that, since it can commit. */
static bool admit_fixed(const guarded *run)
{
    tb_statement_kind kind = run->statement->kind;
    if (!tb_policy_is_read_only(run->call->policy))
        return tb_guard_countable(run->call->policy, run->statement, run->err);
    return kind == TB_STATEMENT_READ || (kind == TB_STATEMENT_CALL && run->link->config->always_read_only) ||
           tb_refuse_write(run->statement->what, run->err);
}

static bool admit(const guarded *run)
{
    const tb_policy *policy = run->call->policy;
    if (!run->query->from_model)
        return admit_fixed(run);
    if (run->link->unreadable)
        return tb_refuse_statement(policy, run->link->unreadable, run->err);
    return tb_guard_statement(policy, &run->link->rules, run->statement, run->err);
}

bool tb_mysql_run_guarded(tb_mysql_link *link, tb_call *call, const tb_query *query, const tb_statement *statement,
                          tb_error *err)
{
    guarded run = {link, call, query, statement, err};
    if (!admit(&run))
        return false;
    if (query->dry_run)
        return run_dry(&run);
    if (statement->kind == TB_STATEMENT_READ || tb_policy_is_read_only(call->policy))
        return run_read(&run);
    return statement->only_explains && statement->kind == TB_STATEMENT_WRITE && !statement->obstacle
               ? run_and_roll_back(&run, query, false)
               : run_write(&run);
}

static bool check_entry(tb_mysql_link *link, tb_arena *arena, const char *text, tb_error *err)
{
    tb_sql_name entry = tb_policy_entry(&link->rules, text);
    tb_str found;
    if (!entry.schema.len)
        return tb_fail(err, TB_ERR_CONFIG, "\"allowedTables\" lists \"%s\", but the source has no \"database\"", text);
    tb_str find_schema = tb_format(arena, "SELECT 1 FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = %s LIMIT 1",
                                   tb_mysql_literal(link, arena, entry.schema));
    bool asked = tb_str_is(entry.name, "*") ? tb_mysql_ask(link, arena, find_schema.data, &found, 1, err)
                                            : look_up(link, arena, "1", entry, &found, err);
    return asked && (found.data || tb_fail_missing_table(text, err));
}

/* Only a warning, so a server that cannot say is not held up. */
static void warn_of_privileges(tb_mysql_link *link, const tb_call *call)
{
    static const char sql[] = "SELECT 1 FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE IN ('SUPER', "
                              "'FILE') AND REPLACE(GRANTEE, '''', '') = CURRENT_USER() LIMIT 1";
    tb_mysql_config *config = call->source->config;
    tb_str found;
    if (!atomic_exchange(&config->privileges_checked, true) &&
        tb_mysql_ask(link, call->arena, sql, &found, 1, &(tb_error){.arena = call->arena}) && found.data)
        tb_log(TB_WARN,
               "source \"%s\" is guarded, but its user is a superuser (it has SUPER or FILE); a guard is a second "
               "wall, so grant the user only what its tools need",
               call->source->name);
}

bool tb_mysql_verify(tb_mysql_link *link, tb_call *call, tb_error *err)
{
    if (!tb_policy_is_guarded(call->policy))
        return true;
    if (!tb_mysql_learn_rules(link, err))
        return false;
    TB_EACH (entry, call->policy->allowed_tables)
        if (!check_entry(link, call->arena, *entry, err))
            return false;
    warn_of_privileges(link, call);
    return true;
}
