#include "drivers/postgres/connection.h"

#include "base/system.h"
#include "build_info.h"
#include "drivers/postgres/reset.h"

#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>

enum { MESSAGE_HEADROOM = 32 * 1024 * 1024, MAX_BACKOFF_DOUBLINGS = 10 };

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

static bool fail_to_connect(tb_str reason, tb_error *err)
{
    tb_buf line = tb_buf_new(err->arena, TB_NO_LIMIT);
    for (tb_str rest = tb_str_trim(reason), piece; tb_str_next(&rest, '\n', &piece);)
        tb_buf_printf(&line, " %.*s", TB_STR_ARG(tb_str_trim(piece)));
    return tb_fail(err, TB_ERR_TOOL, "unable to connect:%s", tb_buf_str(&line).data);
}

static bool shake_hands(PGconn *libpq, int64_t seconds, const tb_stop *stop, tb_error *err)
{
    int64_t deadline = tb_now() + seconds * TB_SECOND;
    PostgresPollingStatusType state = PQstatus(libpq) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
    while (state == PGRES_POLLING_READING || state == PGRES_POLLING_WRITING) {
        if (tb_stopped(stop) || tb_now() > deadline)
            return tb_fail(err, TB_ERR_TOOL, "unable to connect: timed out waiting for %s:%s", PQhost(libpq),
                           PQport(libpq));
        struct pollfd watch = {.fd = PQsocket(libpq), .events = state == PGRES_POLLING_READING ? POLLIN : POLLOUT};
        if (poll(&watch, 1, TB_PG_STOP_POLL_MILLISECONDS) > 0)
            state = PQconnectPoll(libpq);
    }
    return state == PGRES_POLLING_OK || fail_to_connect(tb_str_of(PQerrorMessage(libpq)), err);
}

static bool take_over(tb_pg_connection *self, size_t max_result_bytes, tb_error *err)
{
    tb_pg_session *session = &self->session;
    struct ssl_st *tls = PQsslStruct(self->libpq, "OpenSSL");
    if (tls && !tb_library_load(TB_LIBRARY_SSL, err))
        return false;
    /* bytea arrives in hexadecimal, and an error may quote a whole request */
    tb_pg_wire_open(&session->wire, PQsocket(self->libpq), tls, TB_MAX(max_result_bytes / 2 * 3, MESSAGE_HEADROOM));
    session->backend_pid = PQbackendPID(self->libpq);
    const char *const *reported =
        TB_WORDS("standard_conforming_strings", "client_encoding", "server_encoding", "DateStyle");
    for (const char *const *name = reported; *name; name++)
        tb_pg_note_setting(session, tb_str_of(*name), tb_str_of(PQparameterStatus(self->libpq, *name)));
    self->canceller = PQgetCancel(self->libpq);
    return true;
}

void tb_pg_begin_setup(tb_pg_connection *connection, const tb_stop *stop)
{
    connection->session.wire.deadline = tb_now() + connection->config->connect_timeout.value * TB_SECOND;
    connection->session.wire.stop = stop;
}

void tb_pg_end_setup(tb_pg_connection *connection)
{
    connection->session.wire.deadline = 0;
}

tb_pg_connection *tb_pg_open(tb_source *source, const char *host, const char *port, const tb_stop *stop, tb_error *err)
{
    tb_pg_connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    tb_pg_options options = tb_pg_options_for(&self->arena, self->config, host, port);
    self->libpq = tb_must(PQconnectStartParams(options.keys.items, options.values.items, false));
    PQsetNoticeProcessor(self->libpq, ignore_notice, NULL);
    if (shake_hands(self->libpq, self->config->connect_timeout.value, stop, err) &&
        take_over(self, source->max_result_bytes, err)) {
        tb_pg_begin_setup(self, stop);
        bool ready = tb_pg_set_up(self, err);
        tb_pg_end_setup(self);
        if (ready)
            return self;
    }
    tb_pg_close(self);
    return NULL;
}

void *tb_pg_connect(tb_source *source, const tb_stop *stop, tb_error *err)
{
    const tb_pg_config *config = source->config;
    for (int64_t retries = 0;; retries++) {
        tb_pg_connection *connection = tb_pg_open(source, config->host, config->port, stop, err);
        int64_t first_pause = TB_MIN(config->retry_base_delay.nanoseconds, 3600 * TB_SECOND);
        if (connection || source->verified || retries == config->max_retries ||
            !tb_sleep(first_pause << TB_MIN(retries, MAX_BACKOFF_DOUBLINGS), stop))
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
    char ignored[256];
    PQcancel(((tb_pg_connection *)connection)->canceller, ignored, sizeof ignored);
}

void tb_pg_sever(void *connection)
{
    shutdown(((tb_pg_connection *)connection)->session.wire.fd, SHUT_RDWR);
}

void tb_pg_close(void *connection)
{
    tb_pg_connection *self = connection;
    if (self->session.wire.broken) /* libpq's goodbye must not wait for a server that reads no more */
        tb_pg_sever(self);
    PQfreeCancel(self->canceller);
    PQfinish(self->libpq);
    tb_pg_session_free(&self->session);
    tb_pg_facts_clear(&self->facts);
    tb_arena_release(&self->arena);
}
