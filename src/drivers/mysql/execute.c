#include "drivers/mysql/execute.h"

#include "drivers/mysql/cells.h"
#include "drivers/mysql/grammar.h"
#include "drivers/mysql/meter.h"
#include "drivers/mysql/outcome.h"
#include "engine/reply_size.h"

#include <mysqld_error.h>
#include <stdlib.h>

/* Once a result is cut, this many more rows are dropped in the hope of its end, which saves the connection. */
enum { SPARE_ROWS = 256, SPARE_MILLISECONDS = 5 };
enum { FIRST_BUFFER_SIZE = 128 };

typedef struct {
    tb_mysql_link *link;
    tb_call *call;
    const tb_query *query;
    tb_error *err;
    MYSQL_STMT *statement; /* NULL in the text protocol */
    tb_mysql_meter meter;

    enum { NOT_SENT, SENT, PARTLY_ANSWERED, ANSWERED } progress;
    bool lost_rows; /* the sink failed, and `err` says why */
    bool was_abandoned;

    /* The current set of rows. */
    tb_arena *set_arena;
    size_t count;
    tb_mysql_column *columns;
    tb_value *cells;
    MYSQL_RES *rows;
    MYSQL_ROW row;
    MYSQL_BIND *bindings;
} execution;

typedef enum { FETCHED, ENDED, FETCH_FAILED } fetch_outcome;

tb_token tb_mysql_verb(tb_str sql)
{
    tb_sql_dialect dialect = tb_mysql_dialect(false, true);
    tb_lexer lexer = {.dialect = &dialect, .sql = sql};
    while (tb_str_starts(tb_lexer_next(&lexer).text, "/*+")) /* a hint, which here is a plain comment to the server */
        continue;
    return lexer.previous;
}

static bool fail(const execution *run)
{
    tb_mysql_fail(run->link, run->statement, run->err);
    unsigned code = run->link->last_error;
    if (code == ER_NEED_REPREPARE || code == ER_UNKNOWN_STMT_HANDLER)
        run->link->is_spent = true; /* the kept statement might never work again */
    return false;
}

/* Moves to the next row, which stays in the library's buffer. */
static fetch_outcome fetch(execution *run)
{
    fetch_outcome outcome = FETCHED;
    tb_mysql_meter_expect_row(&run->meter);
    if (run->statement) {
        int status = mysql_stmt_fetch(run->statement);
        if (status != 0 && status != MYSQL_DATA_TRUNCATED)
            outcome = status == MYSQL_NO_DATA ? ENDED : FETCH_FAILED;
    } else {
        run->row = mysql_fetch_row(run->rows);
        if (!run->row)
            outcome = mysql_errno(run->link->mysql) ? FETCH_FAILED : ENDED;
    }
    return run->meter.error.kind ? FETCH_FAILED : outcome;
}

static size_t row_size(const execution *run)
{
    const unsigned long *lengths = run->statement ? NULL : mysql_fetch_lengths(run->rows);
    size_t size = 0;
    for (size_t i = 0; i < run->count; i++)
        if (lengths)
            size += lengths[i];
        else if (!run->columns[i].is_null)
            size += run->columns[i].length;
    return size;
}

static void read_text_cells(execution *run)
{
    const unsigned long *lengths = mysql_fetch_lengths(run->rows);
    for (size_t i = 0; i < run->count; i++)
        run->cells[i] = tb_mysql_text_cell(run->link->config, &run->columns[i], (tb_str){run->row[i], lengths[i]});
}

static void give_buffer(tb_arena *arena, MYSQL_BIND *binding, size_t size)
{
    binding->buffer = tb_alloc_raw(arena, size);
    binding->buffer_length = size;
}

/* A cell that did not fit its buffer is fetched again, into a larger one that later rows get too. */
static bool read_bound_cells(execution *run)
{
    bool grew = false;
    for (unsigned i = 0; i < run->count; i++) {
        tb_mysql_column *column = &run->columns[i];
        MYSQL_BIND *binding = &run->bindings[i];
        if (binding->buffer_type == MYSQL_TYPE_STRING && !column->is_null && column->length >= binding->buffer_length) {
            give_buffer(run->set_arena, binding, TB_MAX(column->length + 1, binding->buffer_length * 2));
            grew = true;
            if (mysql_stmt_fetch_column(run->statement, binding, i, 0) != 0)
                return false;
        }
        run->cells[i] = tb_mysql_bound_cell(run->link->config, column, binding);
    }
    if (!grew)
        return true;
    return mysql_stmt_bind_result(run->statement, run->bindings) == 0;
}

static bool bind_columns(execution *run, MYSQL_FIELD *fields)
{
    run->bindings = TB_NEW_ARRAY(run->set_arena, MYSQL_BIND, run->count);
    for (size_t i = 0; i < run->count; i++) {
        /* The library would crash on a type that is newer than it, such as VECTOR. All of those come as bytes. */
        if (fields[i].type > MYSQL_TYPE_BIT && fields[i].type < MYSQL_TYPE_JSON)
            fields[i].type = MYSQL_TYPE_BLOB;
        run->bindings[i] = tb_mysql_bind_column(&run->columns[i]);
        if (!run->bindings[i].buffer)
            give_buffer(run->set_arena, &run->bindings[i], FIRST_BUFFER_SIZE);
    }
    return mysql_stmt_bind_result(run->statement, run->bindings) == 0;
}

static bool open_rows(execution *run)
{
    if (!run->statement) {
        run->rows = mysql_use_result(run->link->mysql);
        if (!run->rows)
            return false;
    }
    MYSQL_FIELD *fields = run->statement ? mariadb_stmt_fetch_fields(run->statement) : mysql_fetch_fields(run->rows);
    run->columns = TB_NEW_ARRAY(run->set_arena, tb_mysql_column, run->count);
    run->cells = TB_NEW_ARRAY(run->set_arena, tb_value, run->count);
    for (size_t i = 0; i < run->count; i++)
        run->columns[i].field = &fields[i];
    if (!run->statement)
        return true;
    return bind_columns(run, fields);
}

static void send_columns(const execution *run)
{
    tb_str *names = TB_NEW_ARRAY(run->set_arena, tb_str, run->count);
    for (size_t i = 0; i < run->count; i++) {
        const MYSQL_FIELD *field = run->columns[i].field;
        bool qualified = run->link->config->columns_with_alias && field->table && *field->table;
        names[i] = qualified ? tb_format(run->call->arena, "%s.%s", field->table, field->name) : tb_str_of(field->name);
    }
    tb_result_columns(&run->call->result, names, run->count);
}

/* The protocol has no way to decline the rest of a result, so the session goes with it. */
static void abandon(execution *run)
{
    run->was_abandoned = true;
    tb_mysql_sever(run->link);
    tb_mysql_kill_query(run->link->config, &run->link->login.session);
}

static bool only_reads(const execution *run)
{
    if (run->link->stops_writes)
        return true;
    tb_sql_grammar grammar = tb_mysql_grammar(run->link);
    tb_statement statement = tb_statement_read(run->call->arena, &grammar, run->query->sql);
    return statement.kind == TB_STATEMENT_READ && !statement.functions.count;
}

/* Reads the rest of a cut result, and adds it to `count`. A read that has much more to say is ended instead. */
static fetch_outcome drop_rest(execution *run, int64_t *count)
{
    int64_t last_count = *count + SPARE_ROWS, deadline = tb_now() + SPARE_MILLISECONDS * TB_MILLISECOND;
    bool may_end = only_reads(run);
    fetch_outcome outcome;
    while ((outcome = fetch(run)) == FETCHED) {
        ++*count;
        if (may_end && (*count > last_count || tb_now() > deadline)) {
            abandon(run);
            return ENDED;
        }
    }
    return may_end && run->meter.met_large_row ? ENDED : outcome;
}

static tb_flow send_row(execution *run)
{
    tb_result *result = &run->call->result;
    size_t useful_bytes = tb_result_useful_bytes(result);
    if (useful_bytes != SIZE_MAX && row_size(run) > useful_bytes)
        return tb_result_cut_for_size(result);
    if (!run->statement) {
        read_text_cells(run);
    } else if (!read_bound_cells(run)) {
        fail(run);
        return TB_FAILED;
    }
    return tb_result_row(result, run->cells, run->err);
}

/* Whether a row that was too large to be read only cuts the result. */
static bool is_cut_by_large_row(const execution *run)
{
    return run->meter.met_large_row && tb_result_useful_bytes(&run->call->result) != SIZE_MAX && only_reads(run);
}

/* A write whose rows cannot be delivered is still read to its end, which says whether it succeeded. */
static bool send_rows(execution *run)
{
    tb_flow flow = TB_MORE;
    fetch_outcome outcome = ENDED;
    int64_t count = 0;
    send_columns(run);
    while (flow == TB_MORE) {
        outcome = fetch(run);
        if (outcome != FETCHED)
            break;
        flow = send_row(run);
        count++;
    }
    if (is_cut_by_large_row(run)) {
        tb_result_cut_for_size(&run->call->result);
        return true;
    }
    tb_token verb = tb_mysql_verb(run->query->sql);
    run->lost_rows = flow == TB_FAILED;
    if (run->lost_rows && tb_token_is_any(&verb, TB_WORDS("select", "with"))) {
        abandon(run);
        return false;
    }
    if (flow != TB_MORE)
        outcome = drop_rest(run, &count);
    if (outcome == FETCH_FAILED)
        return fail(run);
    if (tb_token_is_any(&verb, TB_WORDS("insert", "replace", "update", "delete"))) /* with RETURNING */
        run->call->result.rows_affected = count;
    return true;
}

static bool skip_rows(execution *run)
{
    fetch_outcome outcome;
    run->call->result.omitted_sets++;
    while ((outcome = fetch(run)) == FETCHED)
        continue;
    if (outcome != ENDED)
        return fail(run);
    return true;
}

/* A procedure may give any number of sets, so what each needs is freed with it. */
static bool read_rows(execution *run, bool is_first)
{
    tb_arena scratch = {0};
    run->set_arena = &scratch;
    bool ok = open_rows(run);
    if (!ok)
        fail(run);
    else if (is_first)
        ok = send_rows(run);
    else
        ok = skip_rows(run);
    mysql_free_result(run->rows);
    run->rows = NULL;
    run->set_arena = NULL;
    tb_arena_release(&scratch);
    return ok;
}

/* The server's count leaves out rows that an UPDATE finds as it wants them, and has an upserted row twice. Its
 * summary opens with the number that other engines give. */
static int64_t count_affected(const execution *run)
{
    int64_t affected = (int64_t)mysql_affected_rows(run->link->mysql);
    const char *summary = mysql_info(run->link->mysql);
    int64_t first_number = summary ? strtoll(summary + strcspn(summary, "0123456789"), NULL, 10) : 1;
    tb_token verb = tb_mysql_verb(run->query->sql);
    if (run->link->config->multi_statements || tb_mysql_grammar(run->link).family == TB_FAMILY_MYSQL_LIKE)
        return affected;
    if (tb_token_is_word(&verb, "update") && summary)
        return TB_MAX(affected, first_number);
    return tb_token_is_word(&verb, "insert") && first_number ? TB_MIN(affected, first_number) : affected;
}

/* CALL and multiStatements give several results. All are read, since any may hold an error. */
static bool read_results(execution *run)
{
    MYSQL *mysql = run->link->mysql;
    tb_result *result = &run->call->result;
    for (bool answered = false;;) {
        run->count = run->statement ? mysql_stmt_field_count(run->statement) : mysql_field_count(mysql);
        if (run->count) {
            bool ok = read_rows(run, !answered);
            answered = true;
            if (!ok || run->was_abandoned || run->meter.error.kind)
                return ok;
        } else if (!answered) {
            result->rows_affected = TB_MAX(result->rows_affected, 0) + count_affected(run);
        }
        run->progress = mysql_more_results(mysql) ? PARTLY_ANSWERED : ANSWERED;
        if (run->progress == ANSWERED) {
            /* A killed SLEEP() or BENCHMARK() gives a value rather than an error. */
            if (answered && tb_stopped(run->call->stop))
                return tb_fail_stopped(run->err);
            return true;
        }
        tb_mysql_meter_expect_columns(&run->meter, 0);
        int status = run->statement ? mysql_stmt_next_result(run->statement) : mysql_next_result(mysql);
        if (status != 0)
            return fail(run);
    }
}

static bool execute_prepared(execution *run)
{
    const tb_query *query = run->query;
    unsigned long expected = mysql_stmt_param_count(run->statement);
    if (expected != query->params.count)
        return tb_fail(run->err, TB_ERR_TOOL, TB_QUERY_FAILED "sql: expected %lu arguments, got %zu", expected,
                       query->params.count);
    if (query->check_only)
        return true;
    MYSQL_BIND *bindings = tb_mysql_bind_values(run->call->arena, query->values, query->params.count);
    /* After a schema change the server describes the columns anew. The library takes that description only if it
     * has none: otherwise it keeps the old names, or fails once the statement has run. */
    run->statement->field_count = 0;
    if (mysql_stmt_bind_param(run->statement, bindings))
        return fail(run);
    run->progress = SENT;
    tb_mysql_meter_expect_columns(&run->meter, 0);
    if (mysql_stmt_execute(run->statement) != 0)
        return fail(run);
    return read_results(run);
}

static bool prepare_and_execute(execution *run, tb_str sql)
{
    const tb_query *query = run->query;
    bool cacheable = query->reusable && !query->comment.len && !query->check_only;
    run->statement = cacheable ? tb_statement_cache_get(&run->link->statements, sql) : NULL;
    if (run->statement)
        return execute_prepared(run);
    run->statement = tb_must(mysql_stmt_init(run->link->mysql));
    bool prepared = mysql_stmt_prepare(run->statement, sql.data, sql.len) == 0;
    /* A call would send this as text, which takes more than the server can prepare. */
    bool beyond_checking =
        query->check_only && !query->params.count &&
        (mysql_stmt_errno(run->statement) == ER_UNSUPPORTED_PS || run->link->config->multi_statements);
    bool ok = true;
    if (prepared)
        ok = execute_prepared(run);
    else if (!beyond_checking)
        ok = fail(run);
    if (prepared && cacheable)
        tb_statement_cache_put(&run->link->statements, sql, run->statement);
    else
        mysql_stmt_close(run->statement);
    return ok;
}

static bool send_query(execution *run)
{
    const tb_query *query = run->query;
    tb_str sql = query->sql;
    if (query->comment.len)
        sql = tb_format(run->call->arena, "%.*s%s", TB_STR_ARG(query->comment), sql.data);
    tb_mysql_meter_expect_columns(&run->meter, query->params.count);
    if (query->params.count || query->check_only)
        return prepare_and_execute(run, sql);
    run->progress = SENT;
    if (mysql_real_query(run->link->mysql, sql.data, sql.len) != 0)
        return fail(run);
    return read_results(run);
}

/* Of a statement that was sent outside a transaction. */
static tb_commit outcome_of(const execution *run, bool ok)
{
    bool is_complete = run->progress == ANSWERED && !(tb_mysql_status(run->link) & SERVER_STATUS_IN_TRANS);
    if (ok && is_complete)
        return run->call->result.rows_affected >= 0 ? TB_COMMITTED : TB_UNCOMMITTED;
    if (only_reads(run) || tb_mysql_only_begins(run->link, run->query->sql))
        return TB_UNCOMMITTED;
    /* The server has done all of it, and only we failed: on a stop that came too late, or on the rows. */
    if (is_complete && !run->link->config->multi_statements && run->call->result.rows_affected >= 0)
        return TB_COMMITTED;
    if (is_complete && run->lost_rows && !tb_stopped(run->call->stop))
        return TB_COMMITTED;
    if (run->progress != SENT || run->was_abandoned)
        return TB_COMMIT_UNKNOWN;
    return tb_mysql_outcome_of_error(run->link, run->query->sql, tb_stopped(run->call->stop));
}

static bool execute(tb_mysql_link *link, tb_call *call, const tb_query *query, tb_error *err)
{
    execution run = {.link = link, .call = call, .query = query, .err = err};
    run.meter = (tb_mysql_meter){.link = link, .result = &call->result, .error = {.arena = err->arena}};
    if (tb_stopped(call->stop))
        return tb_fail_stopped(err);
    bool is_in_transaction = tb_mysql_status(link) & SERVER_STATUS_IN_TRANS;
    bool ok = send_query(&run);
    if (run.lost_rows)
        ok = false;
    tb_mysql_meter_stop(&run.meter);
    if (run.meter.error.kind) {
        abandon(&run);
        if (!ok)
            *err = run.meter.error;
    }
    if (!is_in_transaction && run.progress != NOT_SENT)
        call->result.commit = outcome_of(&run, ok);
    return ok;
}

/* MyISAM, Aria and MEMORY tables keep the rows that came before an error, and only a rollback tells of that. */
static bool needs_transaction(const tb_mysql_link *link, tb_arena *arena, const tb_query *query)
{
    tb_token verb = tb_mysql_verb(query->sql);
    if (!link->config->variant->is_mysql || link->config->always_read_only || query->check_only ||
        (tb_mysql_status(link) & SERVER_STATUS_IN_TRANS) ||
        !tb_token_is_any(&verb, TB_WORDS("insert", "replace", "update", "delete", "load", "with")))
        return false;
    if (!link->config->multi_statements && !tb_token_is_word(&verb, "with"))
        return true;
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    return tb_statement_read(arena, &grammar, query->sql).kind == TB_STATEMENT_WRITE;
}

bool tb_mysql_execute(tb_mysql_link *link, tb_call *call, const tb_query *query, tb_error *err)
{
    if (!needs_transaction(link, call->arena, query))
        return execute(link, call, query, err);
    if (!tb_mysql_exec(link, "START TRANSACTION", err))
        return false;
    bool ok = execute(link, call, query, err);
    if (ok && tb_stopped(call->stop)) /* the kill may have ended only a SLEEP() or BENCHMARK() */
        ok = tb_fail_stopped(err);
    if (ok)
        return tb_mysql_commit(link, &call->result, err);
    call->result.commit = tb_mysql_roll_back(link);
    return false;
}
