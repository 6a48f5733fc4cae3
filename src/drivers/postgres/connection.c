#include "drivers/postgres/connection.h"

void tb_pg_begin_setup(tb_pg_connection *connection, const tb_stop *stop)
{
    connection->session.wire.deadline = tb_deadline_within((tb_deadline){.stop = stop}, connection->options.timeout);
}

void tb_pg_end_setup(tb_pg_connection *connection)
{
    connection->session.wire.deadline = (tb_deadline){0};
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
