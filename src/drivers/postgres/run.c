#include "drivers/postgres/run.h"

#include "drivers/postgres/bind.h"
#include "drivers/postgres/dial.h"
#include "drivers/postgres/outline.h"
#include "drivers/postgres/reset.h"
#include "drivers/postgres/rows.h"

#include <stdlib.h>

enum { FIRST_BATCH = 16, LARGEST_BATCH = 4096 };

/* Of rows that the result has refused, so many bytes are awaited before the statement is cancelled, and after. */
enum { DROPPED_BEFORE_CANCEL = 1 << 20, DROPPED_AFTER_CANCEL = 64 << 20 };

/* One statement on its way. The server commits as soon as it reaches the ending, whether or not we have read the rows,
 * so when the ending is sent decides what a failure on our side can mean:
 *
 *   held        The ending follows the rows. Any failure before it is a rollback, even a lost connection.
 *   sent ahead  This saves a round trip. If the result then fails, we cancel the statement and read on, to hear from
 *               the server whether it committed. If the connection is lost, nobody knows.
 *
 * A query goes the second way, though a function or a view may write. So the server is asked, behind the query,
 * whether it has written.
 *
 * `ending` only moves forward:
 *
 *   NOT_ENDED --> COMMIT_SENT --> COMMIT_CONFIRMED
 *       |
 *       +-------> ROLLBACK_SENT   after a failure, and always for a read-only statement
 *
 * `changes` starts as a guess from the statement's text, and the server's answer replaces it if the server is asked.
 * outcome_of() turns the two into what the caller is told about its write.
 *
 * plan() fills in the plan, which does not change afterwards. Every tb_pg_run_start is followed by tb_pg_run_finish,
 * which reads all replies that are still due, so the session is then either ready for another call or broken.
 *
 * There is no lock: only the worker that has the connection uses this. A cancel comes from another thread, but over a
 * connection of its own, and shows here as the call's `stop` and as an error from the server. */
typedef struct tb_pg_run_state {
    tb_pg_run *run;
    tb_pg_session *session;

    /* The plan. */
    tb_pg_outline outline;
    bool is_script; /* sent by the simple protocol, whose one message is the ending too */
    bool in_block;  /* between our BEGIN and its end */
    bool pins;      /* a new transaction follows that end, so that a pooler leaves us the server for the reset */
    bool holds;     /* the ending is sent only once the rows are read */
    bool asks_if_written;
    uint32_t batch; /* the rows to ask for at once; 0 for all */

    /* The progress. */
    size_t opening, checks; /* statements ahead of ours whose replies are still due */
    tb_pg_rows rows;
    enum { NOT_ENDED, ROLLBACK_SENT, COMMIT_SENT, COMMIT_CONFIRMED } ending;
    enum { WROTE_NOTHING, MAY_HAVE_WRITTEN, WROTE } changes;
} run_state;

static const char *portal_of(const run_state *self)
{
    return self->batch ? "rows" : ""; /* one with a name outlives the statements that follow it */
}

static size_t queue_setting(tb_pg_session *session, const char *name, tb_str value)
{
    tb_pg_queue(session, "SELECT pg_catalog.set_config($1, $2, true)", (tb_str[]){tb_str_of(name), value}, 2);
    return 1;
}

/* The server tells of a setting that a reload has changed only after the next statement. So what it has reported is not
 * trusted for a text in which that would move the end of a string. */
static bool may_misread_strings(const tb_pg_session *session, tb_str text)
{
    return !session->standard_strings || tb_str_contains(text, "\\'");
}

size_t tb_pg_queue_settings(tb_pg_session *session, const tb_sql_call *sql, bool for_text)
{
    size_t count = 0;
    TB_EACH (setting, sql->settings)
        count += queue_setting(session, setting->name, tb_pg_argument(sql->call->arena, setting->value, false));
    if (for_text && sql->is_judged && may_misread_strings(session, sql->query->sql)) {
        /* Without set_config, which a locked session of Cloud SQL may refuse. */
        tb_pg_queue(session, "SET LOCAL standard_conforming_strings = on", NULL, 0);
        count++;
    }
    if (for_text && sql->is_judged && !session->plain_encoding)
        count += queue_setting(session, "client_encoding", TB_STR("UTF8"));
    return count;
}

/* One row past the cap shows whether the result was cut. A cap on bytes is felt out in growing batches.
 * Only a read may be stopped short, so all rows are asked for where the server cannot tell that it was one. */
static uint32_t first_batch(const tb_pg_run *run)
{
    const tb_result_options *caps = &run->sql_call->call->result.options;
    bool cannot_tell_writes = !run->connection->tells_writes && !run->read_only;
    if (run->writes || run->cells || cannot_tell_writes)
        return 0;
    if (caps->max_rows)
        return (uint32_t)TB_MIN(caps->max_rows, INT32_MAX - 1) + 1;
    return caps->max_bytes ? FIRST_BATCH : 0;
}

/* Only the simple protocol takes several statements, and it has no place for values. */
static bool is_script(const run_state *self)
{
    const tb_pg_run *run = self->run;
    return run->connection->config->exec_mode == TB_PG_SIMPLE_PROTOCOL && self->outline.is_several &&
           !run->query->params.count && !self->in_block && !run->sql_call->is_judged;
}

static bool must_hold(const run_state *self)
{
    const tb_pg_run *run = self->run;
    if (run->must_wait || (self->batch && !(run->read_only && run->sql_call->call->result.options.max_rows)))
        return true;
    /* Alone, the sync and the reset are small enough to reach a pooler together. */
    if (run->connection->is_pooled && !self->in_block)
        return true;
    if (self->changes == MAY_HAVE_WRITTEN)
        return !run->connection->tells_writes;
    return self->changes == WROTE && self->outline.returns_rows;
}

static run_state plan(tb_pg_run *run)
{
    const tb_pg_connection *connection = run->connection;
    run_state self = {.run = run,
                      .session = &run->connection->session,
                      .rows = {.arena = run->sql_call->call->arena, .result = &run->sql_call->call->result}};
    const tb_pg_prepared *prepared = run->keep ? tb_pg_find_prepared(self.session, run->sql) : NULL;
    bool only_reads = run->read_only || (prepared && prepared->is_plain_read);
    if (!only_reads) {
        self.outline = tb_pg_outline_of(run->sql_call->call->arena, run->sql);
        self.changes = self.outline.writes ? WROTE : self.outline.calls ? MAY_HAVE_WRITTEN : WROTE_NOTHING;
    }
    self.in_block = run->read_only || run->must_wait || run->sql_call->settings.count ||
                    (connection->is_pooled && self.outline.is_plannable);
    self.is_script = is_script(&self);
    if (self.is_script)
        return self;
    self.pins = connection->is_pooled && self.in_block && run->resets;
    self.batch = first_batch(run);
    self.holds = must_hold(&self);
    self.asks_if_written = self.outline.is_plannable && !self.outline.writes && !self.holds && connection->tells_writes;
    return self;
}

static void queue_opening(run_state *self)
{
    const tb_pg_run *run = self->run;
    if (self->in_block) {
        tb_pg_queue(self->session, run->read_only ? "BEGIN READ ONLY" : "BEGIN", NULL, 0);
        self->opening++;
    }
    self->opening += tb_pg_queue_settings(self->session, run->sql_call, true);
    if (self->in_block && run->connection->is_pooled && run->connection->rounds_floats)
        self->opening += queue_setting(self->session, "extra_float_digits", TB_STR("3"));
    if (run->relied_on)
        self->checks = tb_pg_queue_confirmation(self->session, run->relied_on);
}

static bool await_opening(run_state *self, tb_error *err)
{
    if (!tb_pg_skip_statements(self->session, self->opening, err))
        return false;
    bool confirmed = tb_pg_skip_statements(self->session, self->checks, err);
    self->run->facts_changed = !confirmed && tb_pg_failed_with(self->session, TB_PG_FACTS_CHANGED);
    self->opening = self->checks = 0;
    return confirmed;
}

static void queue_ending(run_state *self, bool commits)
{
    commits &= !self->run->read_only;
    if (self->batch)
        tb_pg_close_portal(self->session, portal_of(self));
    if (self->asks_if_written)
        tb_pg_queue(self->session, TB_PG_HAS_WRITTEN, NULL, 0);
    if (self->in_block || !commits) /* without a block, the sync commits */
        tb_pg_queue(self->session, commits ? "COMMIT" : "ROLLBACK", NULL, 0);
    if (self->pins)
        tb_pg_queue(self->session, "BEGIN", NULL, 0);
    tb_pg_sync(self->session);
    if (self->run->resets)
        tb_pg_queue_reset(self->run->connection, self->pins);
    self->ending = commits ? COMMIT_SENT : ROLLBACK_SENT;
}

/* Fills the statement's `json_slots` and `slot_count`. */
static bool await_slots(tb_pg_session *session, tb_pg_prepared *statement, tb_error *err)
{
    tb_pg_message message;
    do {
        if (!tb_pg_next(session, &message, err))
            return false;
    } while (message.type != TB_PG_SLOTS);
    statement->slot_count = tb_pg_take_int(&message, 2);
    statement->json_slots = tb_must(calloc(statement->slot_count + 1, sizeof(bool)));
    for (size_t i = 0; i < statement->slot_count; i++) {
        tb_pg_type type = tb_pg_type_of(tb_pg_take_int(&message, 4));
        statement->json_slots[i] = type.kind == TB_PG_JSON && !type.delimiter;
    }
    return true;
}

static bool queue_binding(run_state *self, tb_pg_prepared *statement, tb_error *err)
{
    const tb_query *query = self->run->query;
    tb_arena *arena = self->run->sql_call->call->arena;
    tb_pg_prepared unkept = {0};
    tb_pg_prepared *slots = statement ? statement : &unkept;
    tb_str *values = tb_alloc_raw(arena, query->params.count * sizeof *values);
    for (size_t i = 0; i < query->params.count; i++) {
        if (query->values[i].type == TB_ARRAY && !slots->json_slots) {
            tb_pg_describe_statement(self->session, statement);
            tb_pg_flush(self->session);
            if (!await_opening(self, err) || !await_slots(self->session, slots, err))
                return false;
        }
        values[i] = tb_pg_argument(arena, &query->values[i], i < slots->slot_count && slots->json_slots[i]);
    }
    free(unkept.json_slots);
    tb_pg_bind(self->session, portal_of(self), statement, values, query->params.count);
    return true;
}

/* The errors that a change of the schema causes in a statement that was prepared before it. */
static bool may_be_outdated(const tb_pg_session *session)
{
    return tb_pg_failed_with(session, TB_PG_FEATURE_NOT_SUPPORTED) ||
           tb_pg_failed_with(session, TB_PG_DATA_EXCEPTION) || tb_pg_failed_with(session, TB_PG_SYNTAX_OR_ACCESS_ERROR);
}

static bool start(run_state *self, tb_error *err)
{
    tb_pg_session *session = self->session;
    queue_opening(self);
    tb_pg_prepared *statement = tb_pg_parse(session, self->run->sql, self->run->keep);
    bool was_prepared = statement && statement->ordinal <= session->parses_answered;
    if (queue_binding(self, statement, err)) {
        tb_pg_describe_portal(session, portal_of(self));
        tb_pg_execute(session, portal_of(self), self->batch);
        if (self->holds)
            tb_pg_flush(session);
        else
            queue_ending(self, true);
        if (!await_opening(self, err))
            return false;
        self->run->began = tb_pg_await(session, TB_PG_BOUND, NULL, NULL, err);
    }
    self->run->outdated = !self->run->began && was_prepared && may_be_outdated(session);
    if (self->run->outdated)
        tb_pg_forget(statement);
    return self->run->began;
}

static void start_script(run_state *self)
{
    tb_pg_queue_script(self->session, self->run->sql);
    if (self->run->resets)
        tb_pg_queue_reset(self->run->connection, false);
    self->ending = COMMIT_SENT;
    self->run->began = true;
}

/* The reply to TB_PG_HAS_WRITTEN. */
static bool await_changes(run_state *self, tb_error *err)
{
    tb_names cells = {0};
    if (!tb_pg_await(self->session, TB_PG_COMPLETE, self->run->sql_call->call->arena, &cells, err))
        return false;
    self->changes = tb_names_has(cells, TB_STR("t")) ? WROTE : WROTE_NOTHING;
    return true;
}

static bool ask_for_changes(run_state *self, tb_error *err)
{
    tb_pg_queue(self->session, TB_PG_HAS_WRITTEN, NULL, 0);
    tb_pg_flush(self->session);
    return await_changes(self, err);
}

/* A cap ends a read. A statement that has written, even through a function, runs to its end. */
static bool read_rows(run_state *self, tb_error *err)
{
    tb_pg_rows *rows = &self->rows;
    if (self->run->cells)
        return tb_pg_await(self->session, TB_PG_COMPLETE, rows->arena, self->run->cells, err);
    for (uint32_t batch = self->batch; tb_pg_read_rows(self->session, rows, err);) {
        if (!rows->suspended || !self->holds)
            return true;
        if (rows->enough && !self->run->read_only && !ask_for_changes(self, err))
            return false;
        if (rows->enough && self->changes != WROTE)
            return true;
        batch = rows->enough ? 0 : TB_MIN(2 * batch, LARGEST_BATCH);
        tb_pg_execute(self->session, portal_of(self), batch);
        tb_pg_flush(self->session);
    }
    return false;
}

static bool has_more_rows(const run_state *self)
{
    return !self->rows.complete && !self->rows.suspended;
}

/* After the result has failed. True if the statement has run to its end even so, and is to be committed. The rest of
 * the rows may be endless. */
static bool drop_refused_rows(run_state *self, tb_error *err)
{
    tb_pg_session *session = self->session;
    bool is_too_late = self->ending != NOT_ENDED || self->outline.commits_inside;
    if (!tb_pg_drop_rows(session, &self->rows, DROPPED_BEFORE_CANCEL, err))
        return false;
    if (has_more_rows(self) && is_too_late) {
        tb_pg_cancel(self->run->connection);
        if (!tb_pg_drop_rows(session, &self->rows, DROPPED_AFTER_CANCEL, err))
            return false;
    }
    session->wire.broken |= has_more_rows(self);
    return is_too_late && self->rows.complete;
}

/* A timeout or a cancel that comes in time is never a write. */
static bool is_still_wanted(const run_state *self, tb_error *err)
{
    if (self->ending == NOT_ENDED && tb_stopped(self->run->sql_call->call->stop))
        return tb_fail_stopped(err);
    return true;
}

/* Errors that are deferred to the commit arrive here. */
static bool await_ending(run_state *self, tb_error *err)
{
    if (self->asks_if_written && !await_changes(self, err))
        return false;
    /* In a block, what follows the reply to COMMIT can no longer change the outcome. */
    char last_reply = self->in_block ? TB_PG_COMPLETE : TB_PG_READY;
    bool has_ended = self->is_script ? tb_pg_read_rest_of_script(self->session, self->rows.result, err)
                                     : tb_pg_await(self->session, last_reply, NULL, NULL, err);
    if (!has_ended)
        return false;
    if (!self->in_block && self->session->in_transaction)
        return tb_fail_open_transaction(err);
    if (self->ending == COMMIT_SENT)
        self->ending = COMMIT_CONFIRMED;
    return true;
}

/* Whether the server has told us that the transaction is over without a commit. */
static bool is_known_to_have_failed(const run_state *self)
{
    const tb_pg_session *session = self->session;
    if (tb_pg_failed_with(session, TB_PG_COMPLETION_UNKNOWN) || tb_pg_failed_with(session, TB_PG_RESOLUTION_UNKNOWN))
        return false;
    if (session->awaited_syncs <= self->run->resets)
        return true;
    /* The connection has ended. That came before the commit if the server's own error ended the statement. */
    return session->error_code[0] && !tb_pg_failed_with(session, TB_PG_CONNECTION_EXCEPTION) && !self->rows.complete;
}

static tb_commit outcome_of(const run_state *self)
{
    if (self->changes == WROTE_NOTHING)
        return TB_UNCOMMITTED;
    if (self->ending == COMMIT_CONFIRMED)
        return self->changes == WROTE ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    bool has_failed = is_known_to_have_failed(self);
    bool may_have_run = self->run->began || !has_failed;
    if (self->session->saw_commit || (self->outline.commits_inside && !self->in_block && may_have_run))
        return TB_COMMIT_UNKNOWN; /* a part of it may have lasted */
    return self->ending == COMMIT_SENT && !has_failed ? TB_COMMIT_UNKNOWN : TB_UNCOMMITTED;
}

/* The replies up to the ending's sync are read. */
static void clean_up(run_state *self)
{
    tb_pg_session *session = self->session;
    bool left_open = session->in_transaction && !self->pins;
    if (!self->run->resets) {
        tb_pg_settle(session);
    } else {
        if (left_open) { /* the reset that is under way meets that transaction */
            tb_pg_drain(session, 0);
            tb_pg_queue_reset(self->run->connection, true);
        }
        tb_pg_await_reset(self->run->connection);
    }
    if (session->wire.broken) /* at once, since a pooler keeps the server connection for us until then */
        tb_pg_sever(self->run->connection);
    tb_pg_wire_shrink(&session->wire);
}

static void remember_plain_read(const run_state *self)
{
    if (!self->run->keep || !self->outline.is_plannable || self->outline.writes || self->outline.calls)
        return;
    tb_pg_prepared *prepared = tb_pg_find_prepared(self->session, self->run->sql);
    if (prepared && self->asks_if_written)
        prepared->is_plain_read = self->changes == WROTE_NOTHING;
}

bool tb_pg_run_start(tb_pg_run *run, tb_error *err)
{
    run_state *self = run->state = tb_alloc_raw(run->sql_call->call->arena, sizeof *self);
    *self = plan(run);
    run->began = run->facts_changed = run->outdated = false;
    self->session->error_code[0] = '\0';
    self->session->saw_commit = false;
    if (self->is_script)
        start_script(self);
    else if (!start(self, err))
        return false;
    return read_rows(self, err);
}

bool tb_pg_run_finish(tb_pg_run *run, bool ok, tb_error *err)
{
    run_state *self = run->state;
    if (ok)
        ok = is_still_wanted(self, err);

    /* The first error is the one to report. */
    tb_error *later_err = ok ? err : &(tb_error){.arena = err->arena};
    bool commits = ok;
    if (self->rows.refused)
        commits = drop_refused_rows(self, later_err);
    if (self->ending == NOT_ENDED)
        queue_ending(self, commits);
    if (commits && !await_ending(self, later_err))
        ok = false;
    tb_pg_drain(self->session, run->resets);
    run->sql_call->call->result.commit = outcome_of(self);
    if (ok)
        remember_plain_read(self);
    clean_up(self);
    return ok;
}

static bool await_columns(tb_pg_session *session, tb_arena *arena, tb_names *columns, tb_error *err)
{
    enum { BYTES_AFTER_NAME = 18 };
    tb_pg_message message;
    *columns = (tb_names){0};
    do {
        if (!tb_pg_next(session, &message, err))
            return false;
    } while (message.type != TB_PG_COLUMNS && message.type != TB_PG_READY);
    for (size_t left = message.type == TB_PG_COLUMNS ? tb_pg_take_int(&message, 2) : 0; left; left--) {
        TB_PUSH(arena, columns, tb_str_copy(arena, tb_pg_take_text(&message)).data);
        tb_pg_take(&message, BYTES_AFTER_NAME);
    }
    if (message.malformed)
        return tb_pg_fail_malformed(session, err);
    return true;
}

bool tb_pg_run_describe(tb_pg_run *run, tb_names *columns, tb_error *err)
{
    run_state self = {.run = run, .session = &run->connection->session};
    self.session->error_code[0] = '\0';
    queue_opening(&self);
    tb_pg_describe_statement(self.session, tb_pg_parse(self.session, run->sql, false));
    tb_pg_sync(self.session);
    bool ok = await_opening(&self, err) && await_columns(self.session, run->sql_call->call->arena, columns, err);
    tb_pg_settle(self.session);
    return ok;
}

bool tb_pg_check_statement(const tb_sql_call *sql, const tb_query *query, tb_error *err)
{
    tb_pg_connection *connection = sql->connection;
    tb_pg_session *session = &connection->session;
    /* The server cannot prepare a script. A read-only source takes none, and gets the error that its calls would. */
    bool takes_script = connection->config->exec_mode == TB_PG_SIMPLE_PROTOCOL && !query->params.count &&
                        !sql->call->source->is_read_only;
    if (takes_script && tb_pg_outline_of(sql->call->arena, query->sql).is_several)
        return true;

    tb_pg_prepared described = {0};
    tb_pg_describe_statement(session, tb_pg_parse(session, query->sql, false));
    tb_pg_sync(session);
    bool prepared = await_slots(session, &described, err);
    free(described.json_slots);
    tb_pg_settle(session);
    if (prepared && described.slot_count != query->params.count)
        return tb_fail(err, TB_ERR_TOOL, "the statement has %zu placeholders, and the tool %zu parameters",
                       described.slot_count, query->params.count);
    return prepared;
}
