#include "drivers/mysql/worker.h"

#include "drivers/mysql/execute.h"
#include "drivers/mysql/guard.h"
#include "drivers/mysql/meter.h"
#include "drivers/mysql/session.h"
#include "engine/refusal.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    tb_mysql_link *lasting;
    pthread_mutex_t lock;  /* keeps `active` open while another thread uses it */
    tb_mysql_link *active; /* the link that runs the call */
} worker;

void *tb_mysql_worker_open(tb_source *source, const tb_stop *stop, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tb_mysql_meter_install);
    tb_mysql_link *link = tb_mysql_open(source->config, stop, err);
    if (!link)
        return NULL;
    worker *self = tb_must(malloc(sizeof *self));
    *self = (worker){.lasting = link, .lock = PTHREAD_MUTEX_INITIALIZER, .active = link};
    return self;
}

void tb_mysql_worker_close(void *connection)
{
    worker *self = connection;
    tb_mysql_close(self->lasting);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool tb_mysql_worker_verify(void *connection, tb_call *call, tb_error *err)
{
    return tb_mysql_verify(((worker *)connection)->lasting, call, err);
}

bool tb_mysql_worker_is_usable(void *connection)
{
    tb_mysql_link *link = ((worker *)connection)->lasting;
    return !link->is_spent && tb_mysql_is_usable(link);
}

bool tb_mysql_worker_ping(void *connection, tb_call *call, tb_error *err)
{
    (void)call;
    tb_mysql_link *link = ((worker *)connection)->lasting;
    return mysql_ping(link->mysql) == 0 || tb_mysql_fail(link, NULL, err);
}

static tb_quoting quoting_of(const tb_mysql_link *link)
{
    return tb_mysql_status(link) & SERVER_STATUS_NO_BACKSLASH_ESCAPES ? TB_QUOTING_STANDARD : TB_QUOTING_MYSQL;
}

tb_quoting tb_mysql_worker_quoting(void *connection)
{
    return quoting_of(((worker *)connection)->lasting);
}

void tb_mysql_worker_cancel(void *connection)
{
    worker *self = connection;
    pthread_mutex_lock(&self->lock);
    unsigned long id = self->active->id;
    self->active->broken = true; /* a kill that comes late must not meet the next call */
    pthread_mutex_unlock(&self->lock);
    tb_mysql_kill_query(self->lasting->config, id);
}

void tb_mysql_worker_sever(void *connection)
{
    worker *self = connection;
    pthread_mutex_lock(&self->lock);
    tb_mysql_sever(self->active);
    pthread_mutex_unlock(&self->lock);
}

static void activate(worker *self, tb_mysql_link *link)
{
    pthread_mutex_lock(&self->lock);
    self->active = link;
    pthread_mutex_unlock(&self->lock);
}

/* The server's errors do not say whether a transaction is open, so each is followed by a rollback. */
static bool end_call(tb_mysql_link *link, const tb_call *call, bool ok, tb_error *err)
{
    if (link->config->variant->lacks_sessions)
        return ok;
    bool is_status_current = !link->broken || call->result.commit == TB_COMMIT_UNKNOWN;
    bool left_open = is_status_current && (tb_mysql_status(link) & SERVER_STATUS_IN_TRANS);
    if (!link->broken && (left_open || link->last_error))
        link->broken |= !tb_mysql_exec(link, "ROLLBACK", &(tb_error){.arena = err->arena});
    link->broken |= !(tb_mysql_status(link) & SERVER_STATUS_AUTOCOMMIT);
    return ok && (!left_open || tb_fail_open_transaction(err));
}

static bool read_statement(tb_mysql_link *link, tb_call *call, const tb_query *query, tb_statement *statement,
                           tb_error *err)
{
    if (!tb_mysql_learn_rules(link, err))
        return false;
    *statement = tb_statement_read(call->arena, &link->rules.grammar, query->sql);
    return true;
}

/* The operator's statements come again and again, so their session is reset rather than replaced. But a reset would
 * keep a role or a database that SET or USE has chosen. */
static void clean_up_after(tb_mysql_link *link, const tb_statement *statement, tb_str sql, tb_arena *arena)
{
    tb_token verb = tb_mysql_verb(sql);
    bool only_shows = statement->kind == TB_STATEMENT_READ && tb_token_is_word(&verb, "show");
    if (link->broken || only_shows || !tb_mysql_may_leave_state(link, statement))
        return;
    if (statement->kind == TB_STATEMENT_OTHER)
        link->broken = true;
    else
        tb_mysql_reset_session(link, &(tb_error){.arena = arena});
}

static bool run_fixed(tb_mysql_link *link, tb_call *call, const tb_query *query, tb_error *err)
{
    bool is_guarded = tb_policy_limits_writes(call->policy), has_session = !link->config->variant->lacks_sessions;
    if (is_guarded && !tb_mysql_learn_rules(link, err))
        return false;
    if (has_session && tb_mysql_reads_history(link, query->sql) && !tb_mysql_reset_session(link, err))
        return false;
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    tb_statement statement = tb_statement_read(call->arena, &grammar, query->sql);
    bool ok = is_guarded ? tb_mysql_run_guarded(link, call, query, &statement, err)
                         : tb_mysql_execute(link, call, query, err);
    ok = end_call(link, call, ok, err);
    if (has_session)
        clean_up_after(link, &statement, query->sql, call->arena);
    link->knows_rules &= statement.kind != TB_STATEMENT_DEFINITION; /* it may have made a function */
    return ok;
}

static bool run_for_model(tb_mysql_link *link, tb_call *call, const tb_query *query, const tb_statement *statement,
                          tb_error *err)
{
    bool ok = tb_policy_is_guarded(call->policy) ? tb_mysql_run_guarded(link, call, query, statement, err)
                                                 : tb_mysql_execute(link, call, query, err);
    return end_call(link, call, ok, err);
}

/* The new session may read SQL otherwise than the lasting one, for which the arguments were escaped. */
static bool run_apart(worker *self, tb_call *call, const tb_query *query, tb_error *err)
{
    tb_mysql_link *link = tb_mysql_open(self->lasting->config, call->stop, err);
    if (!link)
        return tb_wrap(err, "unable to open a session for the statement");
    activate(self, link);
    tb_statement statement;
    bool ok = quoting_of(link) == quoting_of(self->lasting);
    if (!ok) {
        self->lasting->broken = true;
        tb_error_set(err, TB_ERR_TOOL, "the server's sql_mode has changed; try again");
    }
    ok = ok && read_statement(link, call, query, &statement, err) && run_for_model(link, call, query, &statement, err);
    activate(self, self->lasting);
    tb_mysql_close(link);
    return ok;
}

bool tb_mysql_worker_query(void *connection, tb_call *call, const tb_query *query, tb_error *err)
{
    worker *self = connection;
    tb_mysql_link *link = self->lasting;
    tb_statement statement;
    link->last_error = 0;
    if (query->check_only)
        return tb_mysql_execute(link, call, query, err);
    if (!query->from_model)
        return run_fixed(link, call, query, err);
    if (!read_statement(link, call, query, &statement, err))
        return false;
    if (!tb_mysql_may_leave_state(link, &statement) && !tb_mysql_reads_history(link, query->sql))
        return run_for_model(link, call, query, &statement, err);
    /* A refusal needs no session of its own. */
    return (!tb_policy_is_guarded(call->policy) || tb_guard_statement(call->policy, &link->rules, &statement, err)) &&
           run_apart(self, call, query, err);
}
