#include "drivers/mysql/worker.h"

#include "drivers/mysql/meter.h"
#include "drivers/mysql/session.h"

#include <stdlib.h>

void *tb_mysql_worker_open(tb_source *source, const tb_stop *stop, tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, tb_mysql_meter_install);
    tb_mysql_link *link = tb_mysql_open(source->config, stop, err);
    if (!link)
        return NULL;
    tb_mysql_worker *self = tb_must(malloc(sizeof *self));
    *self = (tb_mysql_worker){.lasting = link, .lock = PTHREAD_MUTEX_INITIALIZER, .active = link};
    return self;
}

void tb_mysql_worker_close(void *connection)
{
    tb_mysql_worker *self = connection;
    tb_mysql_close(self->lasting);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

bool tb_mysql_worker_is_usable(void *connection)
{
    tb_mysql_link *link = ((tb_mysql_worker *)connection)->lasting;
    return !link->is_spent && tb_mysql_is_usable(link);
}

bool tb_mysql_worker_ping(void *connection, tb_call *call, tb_error *err)
{
    (void)call;
    tb_mysql_link *link = ((tb_mysql_worker *)connection)->lasting;
    tb_mysql_resume(link);
    if (mysql_ping(link->mysql) != 0)
        return tb_mysql_fail(link, NULL, err);
    return true;
}

static tb_quoting quoting_of(const tb_mysql_link *link)
{
    return tb_mysql_status(link) & SERVER_STATUS_NO_BACKSLASH_ESCAPES ? TB_QUOTING_STANDARD : TB_QUOTING_MYSQL;
}

tb_quoting tb_mysql_worker_quoting(void *connection)
{
    return quoting_of(((tb_mysql_worker *)connection)->lasting);
}

void tb_mysql_worker_cancel(void *connection)
{
    tb_mysql_worker *self = connection;
    pthread_mutex_lock(&self->lock);
    tb_mysql_session_id session = self->active->login.session;
    self->active->broken = true; /* a kill that comes late must not meet the next call */
    pthread_mutex_unlock(&self->lock);
    tb_mysql_kill_query(self->lasting->config, &session);
}

void tb_mysql_worker_sever(void *connection)
{
    tb_mysql_worker *self = connection;
    pthread_mutex_lock(&self->lock);
    tb_mysql_sever(self->active);
    pthread_mutex_unlock(&self->lock);
}

static void activate(tb_mysql_worker *self, tb_mysql_link *link)
{
    pthread_mutex_lock(&self->lock);
    self->active = link;
    pthread_mutex_unlock(&self->lock);
}

/* The new session may read SQL otherwise than the lasting one, for which the arguments were escaped. */
bool tb_mysql_worker_use_second_link(tb_mysql_worker *self, const tb_stop *stop, tb_error *err)
{
    tb_quoting escaped_for = quoting_of(self->lasting);
    tb_mysql_link *link = tb_mysql_open(self->lasting->config, stop, err);
    if (link) {
        activate(self, link);
    } else if (err->kind == TB_ERR_FULL) {
        self->lends_lasting = true;
        if (!tb_mysql_reset_session(self->lasting, err))
            return false;
    } else {
        return tb_wrap(err, "unable to open a session for the statement");
    }
    if (quoting_of(self->active) == escaped_for)
        return true;
    self->lasting->broken = true;
    return tb_fail(err, TB_ERR_TOOL, "the server's sql_mode has changed; try again");
}

/* The reset gives up the statement's locks at once. It undoes neither USE nor SET ROLE, so the link is replaced too. */
static void take_back_lasting_link(tb_mysql_worker *self)
{
    tb_arena scratch = {0};
    if (!self->lasting->broken)
        tb_mysql_reset_session(self->lasting, &(tb_error){.arena = &scratch});
    tb_arena_release(&scratch);
    self->lasting->is_spent = true;
    self->lends_lasting = false;
}

void tb_mysql_worker_drop_second_link(tb_mysql_worker *self)
{
    if (self->lends_lasting)
        take_back_lasting_link(self);
    tb_mysql_link *link = self->active;
    if (link == self->lasting)
        return;
    activate(self, self->lasting);
    tb_mysql_close(link);
}
