#include "drivers/mysql/verbs.h"

#include "drivers/mysql/catalog.h"
#include "drivers/mysql/execute.h"
#include "drivers/mysql/grammar.h"
#include "drivers/mysql/outcome.h"
#include "drivers/mysql/plan.h"
#include "drivers/mysql/session.h"
#include "drivers/mysql/worker.h"

#include <mysqld_error.h>

static const tb_sql_syntax syntax = {
    .dialect = &tb_mysql_default_dialect,
    .read_name = tb_sql_read_plain_name,
    .name_quote = '`',
    .after_table =
        " cross except fetch for force group having ignore inner intersect into join left limit lock natural "
        "offset on order partition procedure returning right straight_join tablesample union use using "
        "where window ",
    .session_words = " found_rows last_insert_id row_count ",
    .row_id_words = " _rowid ",
    .barrier = "LIMIT 18446744073709551615",
    .pipes_may_mean_or = true,
    .has_table_statement = true,
    .names_columns_by_text = true,
    .stores_unused_columns = true,
    .is_only_scanned = true,
};

/* One call's. */
typedef struct {
    enum { NO_TRANSACTION, TO_ROLL_BACK, TO_COMMIT } transaction;
    bool has_session; /* one that suits the statement */
    tb_statement statement;
} call_state;

static tb_mysql_link *link_of(const tb_sql_call *sql)
{
    return ((tb_mysql_worker *)sql->connection)->active;
}

static void acquire(tb_sql_call *sql)
{
    tb_mysql_resume(link_of(sql));
    sql->state = TB_NEW(sql->call->arena, call_state);
    link_of(sql)->last_error = 0;
}

/* The operator's statements come again and again, so their session is reset rather than replaced. But a reset would
 * keep a role or a database that SET or USE has chosen. */
static void clean_up_after(tb_mysql_link *link, const tb_statement *statement, tb_arena *arena)
{
    tb_token verb = tb_mysql_verb(statement->text);
    bool only_shows = statement->kind == TB_STATEMENT_READ && tb_token_is_word(&verb, "show");
    if (link->broken || only_shows || !tb_mysql_may_leave_state(link, statement))
        return;
    if (statement->kind == TB_STATEMENT_OTHER)
        link->broken = true;
    else
        tb_mysql_reset_session(link, &(tb_error){.arena = arena});
}

static void release(tb_sql_call *sql)
{
    const call_state *state = sql->state;
    tb_mysql_worker_drop_second_link(sql->connection);
    if (!state->has_session || sql->query->from_model)
        return;
    tb_mysql_link *link = link_of(sql);
    if (!link->config->variant->lacks_sessions)
        clean_up_after(link, &state->statement, sql->call->arena);
    if (state->statement.kind == TB_STATEMENT_DEFINITION) /* it may have made a function */
        link->knows_grammar = false;
}

/* Facts */

static bool analyze(tb_sql_call *sql, tb_str text, tb_statement *statement, tb_error *err)
{
    tb_mysql_link *link = link_of(sql);
    if (!tb_mysql_learn_grammar(link, err))
        return false;
    *statement = tb_statement_read(sql->call->arena, &link->grammar, text);
    if (link->unreadable && sql->query->from_model)
        statement->obstacle = link->unreadable;
    /* A procedure can commit, so only a session that is read-only as a whole holds it to reading. */
    statement->may_only_read = statement->kind == TB_STATEMENT_CALL && link->config->always_read_only;
    return true;
}

static bool resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err)
{
    if (!tb_mysql_learn_grammar(link_of(sql), err))
        return false;
    return tb_mysql_resolve(link_of(sql), sql->call->arena, statement, err);
}

static bool find(tb_sql_call *sql, tb_table_search *search, tb_error *err)
{
    if (!tb_mysql_learn_grammar(link_of(sql), err))
        return false;
    return tb_mysql_find(link_of(sql), sql->call->arena, search, err);
}

static bool lacks_costs(tb_sql_call *sql)
{
    return !tb_mysql_plans_have_costs(link_of(sql));
}

/* Only for a warning, so a server that cannot say is not held up. */
static const char *excess_rights(tb_sql_call *sql, tb_error *err)
{
    static const char question[] = "SELECT 1 FROM information_schema.USER_PRIVILEGES WHERE PRIVILEGE_TYPE IN ('SUPER', "
                                   "'FILE') AND REPLACE(GRANTEE, '''', '') = CURRENT_USER() LIMIT 1";
    tb_str found;
    if (!tb_mysql_ask(link_of(sql), sql->call->arena, question, &found, 1, err))
        return NULL;
    return found.data ? "user is a superuser (it has SUPER or FILE)" : NULL;
}

/* Errors */

/* `columns` may be NULL. */
static bool prepare_only(tb_mysql_link *link, tb_arena *arena, tb_str text, tb_names *columns, tb_error *err)
{
    MYSQL_STMT *statement = tb_must(mysql_stmt_init(link->mysql));
    bool ok = mysql_stmt_prepare(statement, text.data, text.len) == 0;
    if (!ok)
        tb_mysql_fail(link, statement, err);
    for (unsigned i = 0; ok && columns && i < mysql_stmt_field_count(statement); i++)
        TB_PUSH(arena, columns, tb_text_copy(arena, mariadb_stmt_fetch_fields(statement)[i].name));
    mysql_stmt_close(statement);
    return ok;
}

/* A syntax error quotes the text after its place, and two others an expression, with our subqueries in either.
 * The words around the quotation are in the server's language. */
static void speak_of_model_text(tb_sql_call *sql, tb_error *err)
{
    tb_mysql_link *link = link_of(sql);
    unsigned code = link->last_error;
    const char *expression = strchr(err->message.data, '\'');
    if ((code == ER_DATA_OUT_OF_RANGE || code == ER_ILLEGAL_VALUE_FOR_TYPE) && expression)
        tb_error_set(err, err->kind, "%.*s'...'", (int)(expression - err->message.data), err->message.data);
    if (code != ER_PARSE_ERROR && code != ER_SYNTAX_ERROR)
        return;
    /* If the model's own text has the same fault, that error replaces ours. Otherwise the rewrite caused it. */
    bool is_sound = prepare_only(link, sql->call->arena, sql->query->sql, NULL, err);
    if (is_sound || link->last_error != code)
        tb_error_set(
            err, TB_ERR_REFUSED,
            "this form of query is not allowed on a table whose rows or columns are limited; write it plainly");
}

static bool note_failure(tb_sql_call *sql, tb_error *err)
{
    const tb_mysql_link *link = link_of(sql);
    unsigned code = link->last_error;
    if (link->broken || !code || tb_stopped(sql->call->stop) || code == ER_LOCK_WAIT_TIMEOUT ||
        code == ER_LOCK_DEADLOCK)
        return false;
    sql->failure = code == ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION ? TB_FAILED_AS_WRITE : TB_FAILED_ON_TEXT;
    if (sql->is_rewritten)
        speak_of_model_text(sql, err);
    return false;
}

/* Running */

static bool choose_session_for_model(tb_sql_call *sql, tb_error *err)
{
    tb_mysql_worker *worker = sql->connection;
    tb_statement *statement = &((call_state *)sql->state)->statement;
    if (sql->statement)
        *statement = *sql->statement;
    else if (!analyze(sql, sql->query->sql, statement, err))
        return false;
    if (!tb_mysql_may_leave_state(worker->lasting, statement) &&
        !tb_mysql_reads_history(worker->lasting, statement->text))
        return true;
    if (!tb_mysql_worker_use_second_link(worker, sql->call->stop, err))
        return false;
    if (!sql->is_judged)
        return true;
    ((call_state *)sql->state)->has_session = true;
    sql->failure = TB_FAILED_ON_STALE_FACTS;
    return tb_fail(err, TB_ERR_TOOL, "the statement has to be judged as its own session reads it");
}

static bool choose_session_for_operator(tb_sql_call *sql, tb_error *err)
{
    tb_mysql_link *link = link_of(sql);
    tb_str text = sql->query->sql;
    bool would_see_earlier_calls = !link->config->variant->lacks_sessions && tb_mysql_reads_history(link, text);
    if (would_see_earlier_calls && !tb_mysql_reset_session(link, err))
        return false;
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    ((call_state *)sql->state)->statement = tb_statement_read(sql->call->arena, &grammar, text);
    return true;
}

static bool choose_session(tb_sql_call *sql, tb_error *err)
{
    call_state *state = sql->state;
    if (state->has_session || sql->query->check_only)
        return true;
    bool ok = sql->query->from_model ? choose_session_for_model(sql, err) : choose_session_for_operator(sql, err);
    if (!ok)
        return false;
    state->has_session = true;
    return true;
}

static bool begin(tb_sql_call *sql, tb_transaction transaction, tb_error *err)
{
    call_state *state = sql->state;
    state->transaction = NO_TRANSACTION;
    if (!choose_session(sql, err))
        return false;
    tb_mysql_link *link = link_of(sql);
    const tb_mysql_config *config = link->config;
    link->last_error = 0;
    link->stops_writes = transaction == TB_READ_ONLY;
    /* A kill may end only a SLEEP() or BENCHMARK(), and a guarded write around it would commit. */
    bool is_guarded_write = sql->statement && sql->statement->kind == TB_STATEMENT_WRITE;
    if (config->always_read_only || (transaction == TB_AUTOCOMMIT && !is_guarded_write))
        return true;
    bool is_read_only = link->stops_writes && !config->variant->lacks_read_only;
    if (!tb_mysql_exec(link, is_read_only ? "START TRANSACTION READ ONLY" : "START TRANSACTION", err))
        return false;
    state->transaction = link->stops_writes ? TO_ROLL_BACK : TO_COMMIT;
    return true;
}

/* MariaDB merges a subquery into its outer join. If that subquery reads one with a barrier, WHERE can then see a value
 * in a computed column of a row that the join has filled with NULLs, and lets wrong rows through. */
#define WITHOUT_MERGING "SET STATEMENT optimizer_switch = 'derived_merge=off' FOR "

static bool execute(tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_mysql_link *link = link_of(sql);
    tb_query sent = *query;
    if (query->pads_subquery && tb_mysql_grammar(link).family == TB_FAMILY_MARIADB)
        sent.comment = tb_format(sql->call->arena, "%.*s" WITHOUT_MERGING, TB_STR_ARG(query->comment));
    if (!tb_mysql_execute(link, sql->call, &sent, err))
        return note_failure(sql, err);
    return true;
}

/* For a call that has its answer or its error already. */
static void roll_back_or_break(tb_mysql_link *link, tb_arena *arena)
{
    if (!link->broken && !tb_mysql_exec(link, "ROLLBACK", &(tb_error){.arena = arena}))
        link->broken = true;
}

/* The server's errors do not say whether a transaction is open, so each is followed by a rollback. */
static bool leave_no_transaction(tb_mysql_link *link, const tb_call *call, bool ok, tb_error *err)
{
    if (link->config->variant->lacks_sessions)
        return ok;
    bool is_status_current = !link->broken || call->result.commit == TB_COMMIT_UNKNOWN;
    bool left_open = is_status_current && (tb_mysql_status(link) & SERVER_STATUS_IN_TRANS);
    if (left_open || link->last_error)
        roll_back_or_break(link, err->arena);
    if (!(tb_mysql_status(link) & SERVER_STATUS_AUTOCOMMIT)) /* the next call's write would not last */
        link->broken = true;
    if (ok && left_open)
        return tb_fail_open_transaction(err);
    return ok;
}

static bool end(tb_sql_call *sql, bool commit, tb_error *err)
{
    call_state *state = sql->state;
    tb_mysql_link *link = link_of(sql);
    tb_call *call = sql->call;
    link->stops_writes = false;
    if (state->transaction == TO_COMMIT && commit && tb_stopped(call->stop))
        commit = tb_fail_stopped(err);
    if (state->transaction == TO_COMMIT && commit)
        commit = tb_mysql_commit(link, &call->result, err);
    else if (state->transaction == TO_COMMIT)
        call->result.commit = tb_mysql_roll_back(link);
    else if (state->transaction == TO_ROLL_BACK && commit && !link->broken)
        commit = tb_mysql_exec(link, "ROLLBACK", err);
    else if (state->transaction == TO_ROLL_BACK)
        roll_back_or_break(link, err->arena);
    return leave_no_transaction(link, call, commit, err);
}

/* A write cannot be planned in a read-only transaction. */
static bool begin_planning(tb_sql_call *sql, tb_error *err)
{
    bool ok = begin(sql, sql->statement->kind == TB_STATEMENT_READ ? TB_READ_ONLY : TB_REVERSIBLE, err);
    call_state *state = sql->state;
    if (state->transaction == TO_COMMIT)
        state->transaction = TO_ROLL_BACK;
    return ok;
}

static bool estimate(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_estimate *out, tb_error *err)
{
    const tb_statement *statement = sql->statement;
    bool may_act = statement->functions.count || statement->obstacle; /* before a person has agreed */
    if (!out->wants_cost && (may_act || statement->kind != TB_STATEMENT_WRITE))
        return true;
    bool ok = begin_planning(sql, err);
    if (ok && !tb_mysql_estimate(link_of(sql), sql->call, query, plannable, out, err))
        ok = note_failure(sql, err);
    return end(sql, ok, err);
}

static bool explain(tb_sql_call *sql, const tb_query *query, tb_str plannable, tb_error *err)
{
    tb_query plan = *query;
    plan.check_only = !plannable.data;
    if (plannable.data)
        plan.sql = tb_mysql_plan_query(link_of(sql), sql->call->arena, plannable);
    bool ok = begin_planning(sql, err);
    if (ok)
        ok = execute(sql, &plan, err);
    return end(sql, ok, err);
}

static bool describe(tb_sql_call *sql, const tb_query *query, tb_names *columns, tb_error *err)
{
    *columns = (tb_names){0};
    if (!prepare_only(link_of(sql), sql->call->arena, query->sql, columns, err))
        return note_failure(sql, err);
    return true;
}

const tb_sql_verbs tb_mysql_verbs = {
    .syntax = &syntax,
    .analyze = analyze,
    .resolve = resolve,
    .estimate = estimate,
    .explain = explain,
    .describe = describe,
    .begin = begin,
    .execute = execute,
    .end = end,
    .acquire = acquire,
    .release = release,
    .find = find,
    .lacks_costs = lacks_costs,
    .excess_rights = excess_rights,
};
