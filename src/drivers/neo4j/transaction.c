#include "drivers/neo4j/transaction.h"

#include "drivers/neo4j/reads.h"
#include "engine/reply_size.h"
#include "net/backoff.h"
#include "tool/graph.h"

enum {
    ROWS_PER_PULL = 1000,
    ALL_ROWS = -1,
    TERMINATE_SECONDS = 3,
    SERVER_TIMEOUT_MARGIN_MS = 1000, /* ours comes first, and the server's only if this process is gone */
};

typedef struct {
    tb_bolt_session *session;
    tb_result *result; /* NULL if the rows are kept */
    tb_duration timeout;
    tb_arena *arena;
    tb_bolt_statement *statement;
    tb_commit *commit;

    tb_bolt_reply reply; /* the last one that was no record */
    tb_str *names;
    size_t column_count;
    tb_flow flow;
} transaction;

static tb_bolt_request fetching(const transaction *self, tb_bolt_tag tag, int64_t rows)
{
    tb_bolt_request request = {tag, 1, {tb_object()}};
    tb_object_add(self->arena, request.fields, "n", tb_int(rows));
    return request;
}

/* One row more than the cap shows whether the cap cuts. */
static tb_bolt_request next_pull(const transaction *self)
{
    int64_t cap = self->result ? self->result->options.max_rows : 0;
    return fetching(self, TB_BOLT_PULL, cap && cap < ROWS_PER_PULL ? cap + 1 : ROWS_PER_PULL);
}

static bool send_statement(transaction *self, tb_error *err)
{
    const tb_bolt_statement *statement = self->statement;
    const tb_neo4j_source *config = self->session->config;
    tb_value options = tb_object();
    tb_bolt_put_text(self->arena, &options, "db", config->database);
    if (statement->read_only)
        tb_bolt_put_text(self->arena, &options, "mode", "r");
    if (self->timeout.nanoseconds)
        tb_object_add(self->arena, &options, "tx_timeout",
                      tb_int(self->timeout.nanoseconds / TB_MILLISECOND + SERVER_TIMEOUT_MARGIN_MS));

    tb_str text = statement->text;
    if (config->is_arcadedb)
        text = tb_cypher_add_comment(self->arena, text, self->session->id);
    tb_value params = statement->params.type == TB_OBJECT ? statement->params : tb_object();
    const tb_bolt_request requests[] = {
        {TB_BOLT_BEGIN, 1, {options}},
        {TB_BOLT_RUN, 3, {tb_string(text), params, tb_object()}},
        next_pull(self),
    };
    return tb_bolt_send(self->session, requests, TB_COUNT(requests), err);
}

static bool read_columns(transaction *self, tb_error *err)
{
    if (!tb_bolt_await(self->session, self->arena, &self->reply, err))
        return false;
    const tb_value *fields = tb_get(&self->reply.body, "fields");
    self->column_count = tb_is(fields, TB_ARRAY) ? fields->array.count : 0;
    self->names = TB_NEW_ARRAY(self->arena, tb_str, self->column_count);
    for (size_t i = 0; i < self->column_count; i++)
        self->names[i] = tb_as_str(&fields->array.items[i]);
    if (self->result)
        tb_result_columns(self->result, self->names, self->column_count);
    return true;
}

static tb_flow take_record(transaction *self, const tb_bolt_reply *record, tb_error *err)
{
    if (record->is_dropped)
        return tb_result_cut_for_size(self->result);
    if (record->body.array.count != self->column_count) {
        tb_bolt_fail_malformed(err);
        return TB_FAILED;
    }
    const tb_value *cells = record->body.array.items;
    if (self->result)
        return tb_result_row(self->result, cells, err);
    return tb_keep_graph_row(self->arena, &self->statement->rows, self->names, cells, self->column_count, err);
}

/* Up to the answer to one PULL or DISCARD. Records after a cut are passed over. */
static bool read_batch(transaction *self, tb_error *err)
{
    for (;;) {
        tb_arena scratch = {0};
        tb_bolt_reply reply;
        bool ok = tb_bolt_receive(self->session, &scratch, self->result, &reply, err);
        bool is_record = ok && reply.tag == TB_BOLT_RECORD;
        if (is_record && self->flow == TB_MORE)
            self->flow = take_record(self, &reply, err);
        if (!is_record)
            self->reply = (tb_bolt_reply){.tag = reply.tag, .body = tb_value_copy(self->arena, &reply.body)};
        tb_arena_release(&scratch);
        if (self->flow == TB_FAILED) {
            tb_input_close(&self->session->input); /* which rolls back, and spares us the rest of the batch */
            return false;
        }
        if (!is_record)
            return ok;
    }
}

static bool has_more(const transaction *self)
{
    return tb_is_true(tb_get(&self->reply.body, "has_more"));
}

/* A write has to run to its end, and DISCARD lets it do that without sending its rows. */
static bool read_rows(transaction *self, tb_error *err)
{
    bool may_stop_early = self->statement->read_only || self->statement->is_known_read;
    while (read_batch(self, err)) {
        if (!has_more(self) || (self->flow == TB_ENOUGH && may_stop_early))
            return true;
        tb_bolt_request next = self->flow == TB_MORE ? next_pull(self) : fetching(self, TB_BOLT_DISCARD, ALL_ROWS);
        if (!tb_bolt_send(self->session, &next, 1, err))
            return false;
    }
    return false;
}

static bool has_code(const transaction *self, const char *const *codes)
{
    return tb_words_index(codes, tb_bolt_failure_code(&self->reply)) >= 0;
}

static bool has_wrong_server(const transaction *self)
{
    return has_code(
        self, TB_WORDS("Neo.ClientError.Cluster.NotALeader", "Neo.ClientError.General.ForbiddenOnReadOnlyDatabase"));
}

static bool has_met_conflict(const transaction *self)
{
    return has_code(
        self, TB_WORDS("Neo.TransientError.Transaction.DeadlockDetected", "Neo.TransientError.Transaction.Outdated"));
}

static bool commit(transaction *self, tb_error *err)
{
    const tb_value *summary = &self->statement->summary;
    bool has_written = tb_get(summary, "stats") || !tb_str_is(tb_as_str(tb_get(summary, "type")), "r");
    if (!tb_check_running(self->session->input.deadline, err))
        return false;
    if (has_written)
        *self->commit = TB_COMMIT_UNKNOWN;
    bool ok = tb_bolt_ask(self->session, self->arena, &(tb_bolt_request){.tag = TB_BOLT_COMMIT}, &self->reply, err);
    if (ok && has_written)
        *self->commit = TB_COMMITTED;
    /* Any other failure, such as that of replication, may have come after the commit took effect. */
    bool is_refused = tb_str_starts(tb_bolt_failure_code(&self->reply), "Neo.ClientError.") || has_met_conflict(self);
    if (is_refused && !self->statement->commits_by_itself)
        *self->commit = TB_UNCOMMITTED;
    return ok;
}

static bool run_once(transaction *self, tb_error *err)
{
    tb_bolt_statement *statement = self->statement;
    statement->rows = tb_array();
    if (statement->commits_by_itself)
        *self->commit = TB_COMMIT_UNKNOWN;
    /* BEGIN, RUN and the first PULL go together, and are answered in that order. */
    if (!send_statement(self, err) || !tb_bolt_await(self->session, self->arena, &self->reply, err) ||
        !read_columns(self, err) || !read_rows(self, err)) {
        if (has_code(self, TB_WORDS("Neo.ClientError.Statement.SyntaxError")))
            *self->commit = TB_UNCOMMITTED;
        return false;
    }
    statement->summary = self->reply.body;
    if (!statement->read_only && !has_more(self))
        return commit(self, err);
    tb_bolt_reset(self->session); /* which rolls back, and drops any rows that a cut has left */
    return true;
}

/* Neo4j ends a statement when its connection closes. */
static void clean_up(tb_bolt_session *session)
{
    if (tb_deadline_passed(session->input.deadline))
        tb_input_close(&session->input);
    tb_bolt_reset(session);
}

static bool run_with_retries(const transaction *start, tb_error *err)
{
    static const tb_backoff pauses = {
        .first = 50 * TB_MILLISECOND, .longest = TB_SECOND, .max_tries = 8, .jitters = true};
    tb_bolt_session *session = start->session;
    for (int64_t tries = 1;; tries++) {
        transaction self = *start;
        if (run_once(&self, err))
            return true;
        clean_up(session);
        bool reroutes = has_wrong_server(&self) && session->config->uri.routing.type != TB_NULL;
        if (*self.commit != TB_UNCOMMITTED || !(reroutes || has_met_conflict(&self)))
            return false;
        if (!tb_backoff_wait(&pauses, tries, session->input.deadline.stop))
            return false;
        if ((reroutes || !session->input.link) && !tb_bolt_reconnect(session, err))
            return false;
    }
}

bool tb_bolt_run(tb_bolt_session *session, tb_call *call, tb_arena *arena, tb_bolt_statement *statement, tb_error *err)
{
    transaction start = {.session = session,
                         .result = statement->keeps_rows ? NULL : &call->result,
                         .timeout = tb_call_timeout(call),
                         .arena = arena,
                         .statement = statement,
                         .commit = &call->result.commit};
    session->input.deadline = (tb_deadline){.stop = call->stop};
    if (run_with_retries(&start, err))
        return true;
    if (session->config->is_arcadedb && tb_stopped(call->stop))
        tb_arcadedb_terminate(session);
    return false;
}

bool tb_bolt_select(tb_bolt_session *session, tb_call *call, tb_arena *arena, tb_str text, tb_value *rows,
                    tb_error *err)
{
    tb_bolt_statement statement = {.text = text, .read_only = true, .keeps_rows = true};
    bool ok = tb_bolt_run(session, call, arena, &statement, err);
    *rows = statement.rows;
    return ok;
}

/* The ids of a session's transactions, as `other` sees them. Cypher carries the session's id in a comment, and SQL as a
 * tag. A statement that the server has yet to begin is not listed, so this looks for it a few times. */
static tb_value find_transactions(const tb_bolt_session *session, tb_bolt_session *other, tb_arena *arena)
{
    static const tb_backoff pauses = {.first = 50 * TB_MILLISECOND, .longest = 400 * TB_MILLISECOND, .max_tries = 5};
    tb_bolt_statement list = {.text = TB_STR("SHOW TRANSACTIONS YIELD transactionId, currentQuery, metaData "
                                             "WHERE currentQuery CONTAINS $id OR metaData.tag = $id "
                                             "RETURN transactionId"),
                              .params = tb_object()};
    tb_bolt_put_text(arena, &list.params, "id", session->id);
    for (int64_t tries = 1;; tries++) {
        transaction listing = {.session = other, .arena = arena, .statement = &list, .commit = &(tb_commit){0}};
        if (!run_with_retries(&listing, &(tb_error){.arena = arena}))
            return tb_array();
        if (list.rows.array.count || !tb_backoff_wait(&pauses, tries, NULL))
            return list.rows;
    }
}

void tb_arcadedb_terminate(const tb_bolt_session *session)
{
    tb_arena scratch = {0};
    tb_error ignored = {.arena = &scratch};
    tb_deadline deadline = tb_deadline_within((tb_deadline){0}, TERMINATE_SECONDS * TB_SECOND);
    tb_bolt_session *other = tb_bolt_open(session->source, deadline, &ignored);
    if (other) {
        tb_value found = find_transactions(session, other, &scratch);
        TB_EACH (row, found.array) {
            tb_bolt_statement terminate = {.text = TB_STR("TERMINATE TRANSACTIONS $transactionId"), .params = *row};
            transaction ending = {
                .session = other, .arena = &scratch, .statement = &terminate, .commit = &(tb_commit){0}};
            run_with_retries(&ending, &ignored);
        }
        tb_bolt_close(other);
    }
    tb_arena_release(&scratch);
}
