#include "drivers/postgres/run.h"

#include "drivers/postgres/bind.h"
#include "drivers/postgres/reset.h"
#include "drivers/postgres/rows.h"
#include "engine/refusal.h"

#include <stdlib.h>

enum { FIRST_BATCH = 16, LARGEST_BATCH = 4096 };

typedef struct {
    tb_pg_run *run;
    tb_pg_session *session;
    const tb_policy *policy;
    bool in_block;    /* between our BEGIN and its end */
    bool counts_rows; /* for maxRowsAffected */
    bool holds;       /* the end is sent only once the rows are read */
    bool ended;
    uint32_t batch;         /* the rows to ask for at once; 0 for all */
    size_t opening, checks; /* statements ahead of ours whose replies are still due */
} exchange;

static const char *portal_of(const exchange *self)
{
    return self->batch ? "rows" : ""; /* one with a name outlives the statements that follow it */
}

static size_t queue_setting(tb_pg_session *session, const char *name, tb_str value)
{
    tb_pg_queue(session, "SELECT pg_catalog.set_config($1, $2, true)", (tb_str[]){tb_str_of(name), value}, 2);
    return 1;
}

size_t tb_pg_queue_tenant(tb_pg_session *session, const tb_call *call)
{
    TB_EACH (param, call->policy->session_params)
        queue_setting(session, param->setting, tb_pg_argument(call->arena, tb_call_argument(call, param->name), false));
    return call->policy->session_params.count;
}

/* One row past the cap shows whether the result was cut. A cap on bytes is felt out in growing batches. */
static uint32_t first_batch(const tb_pg_run *run)
{
    const tb_result_options *caps = &run->call->result.options;
    bool cannot_tell_writes = run->connection->config->is_cockroach && !run->read_only;
    if (run->writes || run->cells || cannot_tell_writes)
        return 0;
    if (caps->max_rows)
        return (uint32_t)TB_MIN(caps->max_rows, INT32_MAX - 1) + 1;
    return caps->max_bytes ? FIRST_BATCH : 0;
}

static exchange plan(tb_pg_run *run)
{
    exchange self = {.run = run, .session = &run->connection->session, .policy = run->call->policy};
    self.counts_rows = self.policy->limits_rows_affected && run->writes && !run->read_only;
    self.in_block = run->read_only || self.counts_rows || self.policy->session_params.count;
    self.batch = first_batch(run);
    self.holds = self.counts_rows || (self.batch && !(run->read_only && run->call->result.options.max_rows));
    return self;
}

static void queue_opening(exchange *self)
{
    const tb_pg_run *run = self->run;
    if (self->in_block) {
        tb_pg_queue(self->session, run->read_only ? "BEGIN READ ONLY" : "BEGIN", NULL, 0);
        self->opening++;
    }
    self->opening += tb_pg_queue_tenant(self->session, run->call);
    if (run->judged && !self->session->standard_strings)
        self->opening += queue_setting(self->session, "standard_conforming_strings", TB_STR("on"));
    if (run->judged && !self->session->plain_encoding)
        self->opening += queue_setting(self->session, "client_encoding", TB_STR("UTF8"));
    if (run->relied_on)
        self->checks = tb_pg_queue_confirmation(self->session, run->relied_on);
}

static bool await_opening(exchange *self, tb_error *err)
{
    if (!tb_pg_skip_statements(self->session, self->opening, err))
        return false;
    bool confirmed = tb_pg_skip_statements(self->session, self->checks, err);
    self->run->facts_changed = !confirmed && tb_pg_failed_with(self->session, TB_PG_FACTS_CHANGED);
    self->opening = self->checks = 0;
    return confirmed;
}

static void queue_ending(exchange *self, bool commits)
{
    if (self->batch)
        tb_pg_close_portal(self->session, portal_of(self));
    if (self->in_block)
        tb_pg_queue(self->session, commits && !self->run->read_only ? "COMMIT" : "ROLLBACK", NULL, 0);
    tb_pg_sync(self->session);
    if (self->run->resets)
        tb_pg_queue_reset(self->run->connection);
    self->ended = true;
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

static bool queue_binding(exchange *self, tb_pg_prepared *statement, tb_error *err)
{
    const tb_query *query = self->run->query;
    tb_arena *arena = self->run->call->arena;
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
    return tb_pg_failed_with(session, "0A") || tb_pg_failed_with(session, "22") || tb_pg_failed_with(session, "42");
}

static bool start(exchange *self, tb_error *err)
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

static bool has_written(exchange *self, bool *written, tb_error *err)
{
    tb_names cells = {0};
    tb_pg_queue(self->session, TB_PG_HAS_WRITTEN, NULL, 0);
    tb_pg_flush(self->session);
    bool answered = tb_pg_await(self->session, TB_PG_COMPLETE, self->run->call->arena, &cells, err);
    *written = tb_names_has(cells, TB_STR("t"));
    return answered;
}

/* A cap ends a read. A statement that has written, even through a function, runs to its end. */
static bool read_rows(exchange *self, tb_error *err)
{
    tb_call *call = self->run->call;
    if (self->run->cells)
        return tb_pg_await(self->session, TB_PG_COMPLETE, call->arena, self->run->cells, err);
    tb_pg_rows rows = {.arena = call->arena, .result = &call->result};
    for (uint32_t batch = self->batch; tb_pg_read_rows(self->session, &rows, err);) {
        bool written = false;
        if (!rows.suspended || !self->holds)
            return true;
        if (rows.enough && !self->run->read_only && !has_written(self, &written, err))
            return false;
        if (rows.enough && !written)
            return true;
        batch = written ? 0 : TB_MIN(2 * batch, LARGEST_BATCH);
        tb_pg_execute(self->session, portal_of(self), batch);
        tb_pg_flush(self->session);
    }
    return false;
}

static bool is_within_limit(const exchange *self, tb_error *err)
{
    int64_t affected = self->run->call->result.rows_affected;
    return !self->counts_rows || affected <= self->policy->max_rows_affected ||
           tb_refuse_rows_affected(self->policy, affected, err);
}

/* Errors that are deferred to the commit arrive here. */
static bool finish(exchange *self, bool ok, tb_error *err)
{
    tb_pg_session *session = self->session;
    if (!self->ended)
        queue_ending(self, ok);
    ok = ok && tb_pg_await(session, TB_PG_READY, NULL, NULL, err);
    tb_pg_drain(session, self->run->resets);
    bool left_open = session->in_transaction;
    if (left_open && self->run->resets) {
        /* The reset met the open transaction. The next one travels with the rollback, or a pooler would part them. */
        tb_pg_drain(session, 0);
        tb_pg_queue_script(session, TB_STR("ROLLBACK"));
        tb_pg_queue_reset(self->run->connection);
        tb_pg_drain(session, 1);
    } else if (left_open) {
        tb_pg_settle(session);
    }
    if (self->run->resets)
        tb_pg_await_reset(self->run->connection);
    tb_pg_wire_shrink(&session->wire);
    return ok && (!left_open || tb_fail_open_transaction(err));
}

/* Only the simple protocol takes several statements, and it has no place for values. */
static bool is_script(const exchange *self)
{
    const tb_pg_run *run = self->run;
    return run->connection->config->exec_mode == TB_PG_SIMPLE_PROTOCOL && !run->query->params.count &&
           !self->in_block && !run->judged && memchr(run->sql.data, ';', run->sql.len);
}

static void start_script(exchange *self)
{
    tb_pg_queue_script(self->session, self->run->sql);
    if (self->run->resets)
        tb_pg_queue_reset(self->run->connection);
    self->ended = self->run->began = true;
}

bool tb_pg_run_statement(tb_pg_run *run, tb_error *err)
{
    exchange self = plan(run);
    run->began = run->facts_changed = run->outdated = false;
    if (is_script(&self))
        start_script(&self);
    bool ok = (run->began || start(&self, err)) && read_rows(&self, err) && is_within_limit(&self, err);
    return finish(&self, ok, err);
}

bool tb_pg_check_statement(tb_pg_session *session, const tb_query *query, tb_error *err)
{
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
