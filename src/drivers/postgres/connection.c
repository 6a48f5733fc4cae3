#include "drivers/postgres/connection.h"

#include "drivers/postgres/dial.h"
#include "net/backoff.h"

enum { MESSAGE_HEADROOM = 32 * 1024 * 1024 };

void tb_pg_begin_setup(tb_pg_connection *connection, const tb_stop *stop)
{
    connection->session.wire.deadline = tb_deadline_within((tb_deadline){.stop = stop}, connection->options.timeout);
}

void tb_pg_end_setup(tb_pg_connection *connection)
{
    connection->session.wire.deadline = (tb_deadline){0};
}

tb_pg_connection *tb_pg_open(tb_source *source, const char *host, const char *port, const tb_stop *stop, tb_error *err)
{
    tb_pg_connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    self->hooks = source->hooks;
    if (!tb_pg_options_for(&self->arena, self->config, host, port, &self->options, err) ||
        !tb_pg_dial(self, stop, err)) {
        tb_pg_close(self);
        return NULL;
    }
    /* bytea arrives in hexadecimal, and an error may quote a whole request */
    self->session.wire.message_limit = TB_MAX(source->max_result_bytes / 2 * 3, MESSAGE_HEADROOM);
    return self;
}

void *tb_pg_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    const tb_pg_config *config = source->config;
    const tb_backoff backoff = {.first = config->retry_base_delay.nanoseconds, .longest = 3600 * TB_SECOND};
    for (int64_t tries = 1;; tries++) {
        tb_pg_connection *connection = tb_pg_open(source, config->host, config->port, stop, err);
        if (connection || source->verified || tries > config->max_retries || !tb_backoff_wait(&backoff, tries, stop))
            return connection;
    }
}

/* A statement is never sent twice, so a connection that died while idle has to be noticed beforehand. Looking once
 * in a millisecond is enough, since no server restarts faster, and spares a busy connection the system call. */
bool tb_pg_usable(void *connection)
{
    tb_pg_connection *self = connection;
    int64_t now = tb_now();
    if (self->session.wire.broken || now - self->checked_at < TB_MILLISECOND)
        return !self->session.wire.broken;
    self->checked_at = now;
    return tb_pg_wire_is_quiet(&self->session.wire);
}

bool tb_pg_ping(void *connection, tb_call *call, tb_error *err)
{
    (void)call;
    return tb_pg_ask(&((tb_pg_connection *)connection)->session, "SELECT 1", NULL, 0, NULL, NULL, err);
}

void tb_pg_cancel(void *connection)
{
    tb_pg_send_cancel(connection);
}

void tb_pg_sever(void *connection)
{
    tb_link_sever(((tb_pg_connection *)connection)->session.wire.link);
}

void tb_pg_close(void *connection)
{
    tb_pg_connection *self = connection;
    tb_pg_say_goodbye(&self->session.wire);
    tb_pg_session_free(&self->session);
    tb_pg_facts_clear(&self->facts);
    tb_arena_release(&self->arena);
}
