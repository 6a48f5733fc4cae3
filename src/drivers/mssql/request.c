#include "drivers/mssql/request.h"

#include "drivers/mssql/cells.h"
#include "engine/reply_size.h"

enum { MAX_MESSAGES = 16 << 10, SPARE_FAILURES = 8 };

static bool add_argument(DBPROCESS *process, tb_mssql_argument *argument)
{
    tb_value *value = &argument->value;
    switch (value->type) {
    case TB_BOOL:
        return dbrpcparam(process, argument->name, 0, SYBBIT, -1, -1, (BYTE *)&value->boolean) == SUCCEED;
    case TB_INT:
        return dbrpcparam(process, argument->name, 0, SYBINT8, -1, -1, (BYTE *)&value->integer) == SUCCEED;
    case TB_FLOAT:
        return dbrpcparam(process, argument->name, 0, SYBFLT8, -1, -1, (BYTE *)&value->real) == SUCCEED;
    default: /* it goes as nvarchar(max) */
        return dbrpcparam(process, argument->name, 0, SYBNTEXT, -1, (DBINT)value->text.len, (BYTE *)value->text.data) ==
               SUCCEED;
    }
}

static bool write_request(DBPROCESS *process, tb_mssql_request *request)
{
    if (!request->procedure)
        return dbcmd(process, request->batch.len ? request->batch.data : " ") == SUCCEED &&
               dbsqlsend(process) == SUCCEED;
    if (dbrpcinit(process, request->procedure, 0) != SUCCEED)
        return false;
    TB_EACH (argument, request->arguments)
        if (!add_argument(process, argument))
            return false;
    return dbrpcsend(process) == SUCCEED;
}

typedef struct {
    DBPROCESS *process;
    tb_mssql_request *request;
    tb_flow flow;
    bool has_set;
    int64_t changed_rows; /* by all its statements so far; -1 until one has told a count */
    tb_error *err;
} answer;

static tb_flow take_row(answer *self, int count)
{
    tb_result *result = self->request->result;
    size_t bytes = 0;
    for (int column = 1; column <= count; column++)
        bytes += (size_t)dbdatlen(self->process, column);
    if (!tb_result_make_room(result, bytes, self->err))
        return TB_FAILED;
    tb_arena scratch = {0};
    tb_value *cells = TB_NEW_ARRAY(&scratch, tb_value, (size_t)count);
    bool ok = true;
    for (int column = 1; ok && column <= count; column++)
        ok = tb_mssql_cell(&scratch, self->process, column, &cells[column - 1], self->err);
    tb_flow flow = ok ? tb_result_row(result, cells, self->err) : TB_FAILED;
    tb_arena_release(&scratch);
    return flow;
}

static void take_columns(const answer *self, int count)
{
    tb_arena scratch = {0};
    tb_str *names = TB_NEW_ARRAY(&scratch, tb_str, (size_t)count);
    for (int column = 1; column <= count; column++)
        names[column - 1] = tb_str_of(dbcolname(self->process, column));
    tb_result_columns(self->request->result, names, (size_t)count);
    tb_arena_release(&scratch);
}

/* False if the rest of the answer is left unread. */
static bool read_set(answer *self, int count)
{
    tb_mssql_request *request = self->request;
    bool is_result = request->result && !self->has_set;
    if (is_result)
        take_columns(self, count);
    else if (request->result)
        request->result->omitted_sets++;
    self->has_set = true;
    for (STATUS status; (status = dbnextrow(self->process)) != NO_MORE_ROWS;) {
        if (status != REG_ROW || request->messages.library_failed)
            return false;
        if (is_result && self->flow == TB_MORE)
            self->flow = take_row(self, count);
        if (self->flow != TB_MORE && !request->may_write)
            return false;
    }
    return true;
}

/* True if it was read to its end. A statement that fails does not end its batch. */
static bool read_answer(answer *self)
{
    const tb_mssql_messages *messages = &self->request->messages;
    RETCODE status = dbsqlok(self->process);
    for (int failures = 0; status != NO_MORE_RESULTS;) {
        /* A FAIL that no error of the server's accounts for is the library's own, and could come again without end. */
        bool is_stuck = (status == FAIL && !messages->errors) || failures > messages->errors + SPARE_FAILURES;
        if (messages->library_failed || is_stuck)
            return false;
        failures += status == FAIL;

        status = dbresults(self->process);
        if (status != SUCCEED)
            continue;
        int columns = dbnumcols(self->process);
        if (columns > 0 && !read_set(self, columns))
            return false;
        if (!columns && dbcount(self->process) >= 0)
            self->changed_rows = TB_MAX(self->changed_rows, 0) + dbcount(self->process);
    }
    return !messages->library_failed;
}

/* False if it was not written whole, or not at all because of a cancel. */
static bool send_unless_cancelled(tb_mssql_session *session, tb_mssql_request *request)
{
    bool is_written = false;
    pthread_mutex_lock(&session->sending);
    request->was_sent = !session->is_cancelled;
    if (request->was_sent)
        is_written = write_request(session->process, request);
    pthread_mutex_unlock(&session->sending);
    return is_written;
}

static bool was_cancelled(tb_mssql_session *session)
{
    pthread_mutex_lock(&session->sending);
    bool is_cancelled = session->is_cancelled;
    pthread_mutex_unlock(&session->sending);
    return is_cancelled;
}

bool tb_mssql_send(tb_mssql_session *session, tb_mssql_request *request, tb_error *err)
{
    tb_mssql_messages *messages = &request->messages;
    messages->text = tb_buf_new(err->arena, MAX_MESSAGES);
    answer self = {.process = session->process, .request = request, .flow = TB_MORE, .changed_rows = -1, .err = err};

    session->messages = messages; /* for the library's callbacks */
    bool is_read = false;
    if (send_unless_cancelled(session, request))
        is_read = read_answer(&self);
    session->messages = NULL;

    /* An answer that a cancel broke off can end as a whole one does. */
    request->has_ended = is_read && !was_cancelled(session);
    if (request->may_write && request->result)
        request->result->rows_affected = self.changed_rows; /* only now, since a set of rows starts the result anew */

    /* The rest of a read that a cap has cut is cancelled, and the session goes on. Any other unread rest ends it. */
    bool is_cut = !request->has_ended && self.flow == TB_ENOUGH && !request->may_write && !messages->text.len;
    if (is_cut && !session->is_broken)
        dbcancel(session->process);
    else if (!request->has_ended)
        session->is_broken = true;

    if (messages->text.len || messages->errors)
        return tb_fail(err, TB_ERR_TOOL, "%s", tb_buf_str(&messages->text).data);
    if (self.flow == TB_FAILED)
        return false;
    if (!request->has_ended && !is_cut)
        return tb_fail(err, TB_ERR_TOOL, "the server's answer is malformed or incomplete");
    return true;
}
