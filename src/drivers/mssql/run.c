#include "drivers/mssql/run.h"

#include "drivers/mssql/config.h"
#include "drivers/mssql/request.h"

enum { CONNECT_SECONDS = 30, SYNTAX_SEVERITY = 15, FIRST_USER_ERROR = 50000 };

static bool exec(tb_mssql_session *self, const char *batch, tb_error *err)
{
    return tb_mssql_send(self, &(tb_mssql_request){.batch = tb_str_of(batch)}, err);
}

/* The rows live in the error's arena. */
static bool ask(tb_mssql_session *self, tb_mssql_request *request, tb_kept_rows *rows, tb_error *err)
{
    request->result = TB_NEW(err->arena, tb_result);
    tb_result_init(request->result, err->arena, (tb_result_options){.keeps_cells = true, .ceiling = 16 << 20});
    bool ok = tb_mssql_send(self, request, err);
    tb_result_end_work(request->result);
    *rows = request->result->kept;
    return ok;
}

/* The library holds each value whole. TEXTSIZE has the server cut one that is sure to pass the result's ceiling even
 * then: it counts two bytes for a character that may take one here. */
static bool apply_settings(tb_mssql_session *self, tb_error *err)
{
    size_t text_size = TB_MIN((2 * self->source->max_result_bytes) + 16, INT32_MAX);
    return exec(
        self,
        tb_format(err->arena, "SET TEXTSIZE %zu; SET QUOTED_IDENTIFIER ON; SET IMPLICIT_TRANSACTIONS OFF", text_size)
            .data,
        err);
}

static bool learn_names(tb_mssql_session *self, tb_error *err)
{
    /* With a capital I, since that is not the capital of i in Turkish. */
    tb_mssql_request request = {
        .batch = TB_STR("SELECT DB_NAME(), SCHEMA_NAME(), CASE WHEN SCHEMA_ID(N'INFORMATION_SCHEMA') = "
                        "SCHEMA_ID(N'information_schema') THEN 1 ELSE 0 END")};
    tb_kept_rows rows;
    if (!ask(self, &request, &rows, err))
        return false;
    if (rows.cells.count != 3)
        return tb_fail(err, TB_ERR_TOOL, "the server does not tell its database and schema");
    self->base.grammar = tb_warehouse_grammar(TB_FAMILY_TSQL, tb_str_copy(&self->base.arena, rows.cells.items[0]));
    self->base.grammar.folds_case = tb_str_is(rows.cells.items[2], "1");
    self->base.schema = tb_str_copy(&self->base.arena, rows.cells.items[1].len ? rows.cells.items[1] : TB_STR("dbo"));
    return true;
}

void *tb_mssql_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    tb_deadline deadline = tb_deadline_within((tb_deadline){.stop = stop}, CONNECT_SECONDS * TB_SECOND);
    tb_mssql_session *self = tb_mssql_session_open(source, deadline, err);
    if (!self)
        return NULL;
    if (!apply_settings(self, err) || !learn_names(self, err)) {
        tb_mssql_session_close(self);
        return NULL;
    }
    self->deadline = (tb_deadline){0};
    return self;
}

bool tb_mssql_ping(void *session, tb_call *call, tb_error *err)
{
    (void)call;
    return exec(session, "SELECT 1", err);
}

static tb_mssql_request calling(tb_arena *arena, const char *procedure, const tb_mssql_statement *statement)
{
    tb_mssql_request request = {.procedure = procedure};
    TB_PUSH(arena, &request.arguments, (tb_mssql_argument){.value = tb_string(statement->text)});
    if (statement->declarations.len)
        TB_PUSH(arena, &request.arguments, (tb_mssql_argument){.value = tb_string(statement->declarations)});
    return request;
}

static tb_sql_failure failure_of(const tb_mssql_messages *messages)
{
    /* What the server finds while it compiles: names, types, grouping, rights. */
    static const int numbers[] = {107,  116,  130,  145,  147,  205,  206,  207,  208,  209,
                                  229,  230,  262,  402,  421,  529,  1011, 1013, 4104, 4108,
                                  4112, 4121, 8116, 8117, 8120, 8121, 8127, 8155, 8156, 11501};
    if (!messages->errors || messages->library_failed)
        return TB_FAILED_OTHERWISE;
    bool is_of_text = messages->severity == SYNTAX_SEVERITY;
    for (size_t i = 0; i < TB_COUNT(numbers); i++)
        is_of_text |= messages->number == numbers[i];
    return is_of_text ? TB_FAILED_ON_TEXT : TB_FAILED_ON_VALUE;
}

/* A plan needs the right SHOWPLAN, so a dry run gives the columns too. */
static bool describe(tb_mssql_session *self, tb_call *call, tb_run *run, const tb_mssql_statement *statement,
                     tb_error *err)
{
    enum { NAME_CELL = 2, TYPE_CELL = 5 };
    tb_mssql_request request = calling(call->arena, "sp_describe_first_result_set", statement);
    tb_kept_rows rows;
    if (!ask(self, &request, &rows, err)) {
        run->failure = failure_of(&request.messages) ? TB_FAILED_ON_TEXT : TB_FAILED_OTHERWISE;
        return false;
    }
    TB_VEC(tb_str) names = {0};
    tb_value columns = tb_array(), answer = tb_object();
    for (size_t at = 0; rows.column_count > TYPE_CELL && at < rows.cells.count; at += rows.column_count) {
        tb_value column = tb_object();
        tb_str name = rows.cells.items[at + NAME_CELL].data ? rows.cells.items[at + NAME_CELL] : TB_STR("");
        tb_object_add(call->arena, &column, "name", tb_string(name));
        tb_object_add(call->arena, &column, "type", tb_string(rows.cells.items[at + TYPE_CELL]));
        tb_array_add(call->arena, &columns, column);
        TB_PUSH(call->arena, &names, name);
    }
    if (run->mode == TB_RUN_DESCRIBE) {
        tb_result_columns(&call->result, names.items, names.count);
        return true;
    }
    tb_object_add(call->arena, &answer, "columns", columns);
    return tb_result_single(&call->result, &answer, err);
}

/* One statement is undone as a whole by the server's own errors, but not by one that a trigger merely reports. */
static tb_commit outcome_of(const tb_mssql_request *request, bool is_one_statement)
{
    const tb_mssql_messages *messages = &request->messages;
    if (!request->was_sent)
        return TB_UNCOMMITTED;
    if (!request->has_ended)
        return TB_COMMIT_UNKNOWN;
    if (!messages->errors)
        return TB_COMMITTED;
    bool is_undone = is_one_statement && !messages->is_from_routine && messages->number < FIRST_USER_ERROR;
    return is_undone ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}

/* Drops temporary tables, settings and the session context. The server's reset leaves the isolation level. */
static void reset_session(tb_mssql_session *self, tb_call *call)
{
    tb_error ignored = {.arena = call->arena};
    if (!tb_mssql_send(self, &(tb_mssql_request){.procedure = "sp_reset_connection"}, &ignored) ||
        !exec(self, "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", &ignored) || !apply_settings(self, &ignored))
        self->is_broken = true;
}

/* After a batch or a procedure, which may have left anything behind, even a transaction. */
static bool clean_up(tb_mssql_session *self, tb_call *call, bool ok, tb_error *err)
{
    tb_error ignored = {.arena = call->arena};
    tb_kept_rows rows;
    bool has_answered = false;
    if (!self->is_broken && ask(self, &(tb_mssql_request){.batch = TB_STR("SELECT @@TRANCOUNT")}, &rows, &ignored))
        has_answered = rows.cells.count == 1;
    bool left_open = has_answered && !tb_str_is(rows.cells.items[0], "0");
    if (!has_answered || left_open) {
        self->is_broken = true;
        if (call->result.commit == TB_COMMITTED) /* a part may have been committed before the transaction began */
            call->result.commit = TB_COMMIT_UNKNOWN;
        if (!ok)
            return false;
        return left_open ? tb_fail_open_transaction(err)
                         : tb_fail(err, TB_ERR_TOOL, "the connection to the server was lost");
    }
    reset_session(self, call);
    return ok;
}

static bool execute(tb_mssql_session *self, tb_call *call, tb_run *run, const tb_mssql_statement *statement,
                    tb_error *err)
{
    /* Only a batch tells the library how many rows it has changed. */
    tb_mssql_request request = {.batch = statement->text};
    if (statement->declarations.len)
        request = calling(call->arena, "sp_executesql", statement);
    TB_EACH (argument, statement->arguments)
        TB_PUSH(call->arena, &request.arguments, *argument);
    request.result = &call->result;
    request.may_write = run->may_write;
    bool ok = tb_mssql_send(self, &request, err);
    run->failure = failure_of(&request.messages);
    if (!run->may_write)
        return ok;
    tb_statement read = tb_statement_read(call->arena, &self->base.grammar, run->query->sql);
    bool is_one_statement = !read.obstacle && read.kind <= TB_STATEMENT_DEFINITION;
    call->result.commit = outcome_of(&request, is_one_statement);
    if (!is_one_statement)
        return clean_up(self, call, ok, err);
    if (read.kind == TB_STATEMENT_DEFINITION && !self->is_broken)
        reset_session(self, call); /* CREATE TABLE [#t] makes a temporary table */
    return ok;
}

/* SQL Server has no read-only transaction. One that is rolled back stands behind the reading of the statement. */
static bool execute_and_undo(tb_mssql_session *self, tb_call *call, tb_run *run, const tb_mssql_statement *statement,
                             tb_error *err)
{
    if (!exec(self, "BEGIN TRANSACTION", err))
        return false;
    bool ok = execute(self, call, run, statement, err);
    if (!self->is_broken && !exec(self, "IF @@TRANCOUNT > 0 ROLLBACK", &(tb_error){.arena = call->arena}))
        self->is_broken = true;
    return ok;
}

bool tb_mssql_run(void *session, tb_call *call, tb_run *run, tb_error *err)
{
    tb_mssql_statement statement;
    if (run->query->check_only)
        return tb_mssql_check_placeholders(run->query, err);
    if (!tb_mssql_bind(call->arena, run->query, &statement, err))
        return false;
    if (run->mode == TB_RUN_DESCRIBE || run->mode == TB_RUN_EXPLAIN)
        return describe(session, call, run, &statement, err);
    return (run->mode == TB_RUN_READ_ONLY ? execute_and_undo : execute)(session, call, run, &statement, err);
}
