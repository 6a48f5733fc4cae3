#include "drivers/postgres/dial.h"

#include "base/log.h"
#include "drivers/postgres/reset.h"
#include "drivers/postgres/startup.h"
#include "drivers/postgres/tls.h"
#include "net/backoff.h"

enum { MESSAGE_HEADROOM = 32 * 1024 * 1024, GREETING_MESSAGE_LIMIT = 1 << 20 };
enum { CANCEL_REQUEST_CODE = 1234 << 16 | 5678, CANCEL_HEADER_SIZE = 8 /* the length and that code */ };

static bool is_local_socket(const tb_pg_route *route)
{
    return route->address.socket.ss_family == AF_UNIX;
}

static bool check_peer(const tb_link *link, const char *wanted, tb_error *err)
{
    char user[256];
    if (!tb_socket_peer_user(tb_link_stream(link).fd, user, sizeof user))
        return tb_fail(err, TB_ERR_TOOL, "\"requirepeer\" is set, but the server's user cannot be found out");
    if (strcmp(user, wanted) != 0)
        return tb_fail(err, TB_ERR_TOOL, "\"requirepeer\" is \"%s\", but the server runs as \"%s\"", wanted, user);
    return true;
}

/* A link along the connection's route, before any message. NULL on failure. */
static tb_link *open_link(const tb_pg_connection *self, tb_deadline deadline, tb_error *err)
{
    const tb_hooks *hooks = self->hooks;
    const char *peer = self->options.texts.requirepeer;
    if (hooks->dial.run)
        return hooks->dial.run(hooks->dial.context, deadline, err);
    tb_link *link = tb_link_connect(&self->route.address, &self->options.keepalive, deadline, err);
    if (link && peer && is_local_socket(&self->route) && !check_peer(link, peer, err)) {
        tb_link_close(link);
        return NULL;
    }
    return link;
}

typedef struct {
    tb_pg_connection *connection;
    tb_credentials credentials;
    tb_pg_target target;
    bool is_hopeless; /* no other server would decide otherwise */
} dialer;

typedef enum { TLS_FAILED, SIGN_IN_REFUSED, OTHER_FAILURE, READY } try_outcome;

static try_outcome judge_start_up(dialer *self, const tb_pg_sign_in *sign_in, bool was_refused, const tb_error *err)
{
    const tb_pg_session *session = &self->connection->session;
    self->is_hopeless = was_refused && (tb_pg_failed_with(session, TB_PG_INVALID_AUTHORIZATION) ||
                                        tb_pg_failed_with(session, TB_PG_NO_SUCH_DATABASE) ||
                                        tb_pg_failed_with(session, TB_PG_NO_PRIVILEGE));
    bool is_busy = err->kind == TB_ERR_FULL || tb_pg_failed_with(session, TB_PG_CANNOT_CONNECT_NOW);
    return was_refused && !is_busy && sign_in->state != TB_PG_SIGNED_IN ? SIGN_IN_REFUSED : OTHER_FAILURE;
}

/* Setting up belongs to the try, because a pooler lets us in even when its database is down. */
static try_outcome start_session(dialer *self, tb_arena *scratch, tb_deadline deadline, tb_error *err)
{
    tb_pg_connection *connection = self->connection;
    tb_pg_session *session = &connection->session;
    tb_pg_sign_in sign_in = {.arena = scratch,
                             .options = &connection->options,
                             .host = connection->route.address.host,
                             .credentials = self->credentials,
                             .wire = &session->wire,
                             .has_tls = connection->route.has_tls};
    tb_pg_greeting greeting;
    session->wire.deadline = deadline;
    if (!tb_pg_start_up(session, &sign_in, &greeting, err))
        return judge_start_up(self, &sign_in, greeting.was_refused, err);
    connection->route.cancel_key = tb_str_copy(&connection->arena, greeting.cancel_key);

    tb_pg_begin_setup(connection, deadline.stop);
    bool is_ready = tb_pg_check_target(session, &greeting, self->target, err) && tb_pg_set_up(connection, err);
    tb_pg_end_setup(connection);
    return is_ready ? READY : OTHER_FAILURE;
}

static try_outcome try_once(dialer *self, bool asks_for_tls, tb_deadline deadline, tb_error *err)
{
    tb_pg_connection *connection = self->connection;
    tb_pg_route *route = &connection->route;
    tb_link *link = open_link(connection, deadline, err);
    if (!link)
        return OTHER_FAILURE;
    asks_for_tls &= !tb_link_stream(link).tls; /* a hook's link may have its own */
    if (asks_for_tls && !tb_pg_negotiate_tls(link, route->address.host->name, &connection->options, deadline, err)) {
        tb_link_close(link);
        return TLS_FAILED;
    }
    route->has_tls = asks_for_tls && tb_link_stream(link).tls;

    tb_arena scratch = {0};
    tb_pg_wire_open(&connection->session.wire, link, GREETING_MESSAGE_LIMIT);
    try_outcome outcome = start_session(self, &scratch, deadline, err);
    tb_arena_release(&scratch);
    if (outcome != READY) {
        tb_pg_session_free(&connection->session);
        connection->session = (tb_pg_session){0};
    }
    return outcome;
}

/* The modes allow and prefer go the other way if their first fails, since pg_hba.conf may have a line for only one. */
static tb_attempt attempt(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    dialer *self = context;
    tb_pg_route *route = &self->connection->route;
    *route = (tb_pg_route){.address = *address};
    self->is_hopeless = false;
    tb_pg_sslmode mode = is_local_socket(route) ? TB_PG_SSL_DISABLE : self->connection->options.sslmode;
    try_outcome outcome = try_once(self, mode >= TB_PG_SSL_PREFER, deadline, err);

    bool tries_plain =
        mode == TB_PG_SSL_PREFER && (outcome == TLS_FAILED || (outcome == SIGN_IN_REFUSED && route->has_tls));
    bool tries_tls = mode == TB_PG_SSL_ALLOW && outcome == SIGN_IN_REFUSED;
    if ((tries_plain || tries_tls) && !tb_deadline_passed(deadline)) {
        tb_str first_reason = err->message;
        outcome = try_once(self, tries_tls, deadline, err);
        if (outcome != READY && !tb_str_equal(first_reason, err->message))
            tb_error_prefix(err, "%s; and then %s TLS", first_reason.data, tries_tls ? "with" : "without");
    }
    if (outcome == READY)
        return TB_ATTEMPT_SUCCEEDED;
    return self->is_hopeless ? TB_ATTEMPT_FATAL : TB_ATTEMPT_FAILED;
}

static bool try_hosts(dialer *self, tb_pg_hosts hosts, const tb_stop *stop, tb_error *err)
{
    const tb_pg_connection *connection = self->connection;
    tb_deadline deadline = {.stop = stop};
    if (connection->hooks->dial.run) {
        deadline = tb_deadline_within(deadline, connection->options.timeout);
        return attempt(self, &(tb_address){.host = hosts.items}, deadline, err) == TB_ATTEMPT_SUCCEEDED;
    }
    tb_failover failover = {.hosts = hosts.items,
                            .host_count = hosts.count,
                            .shuffle = connection->options.shuffles_hosts,
                            .timeout = connection->options.timeout,
                            .deadline = deadline,
                            .attempt = attempt,
                            .context = self};
    return tb_try_hosts(&failover, err);
}

/* Tries the hosts of the connection's options, with and without TLS as sslmode says, until the session is set up. */
static bool dial(tb_pg_connection *connection, const tb_stop *stop, tb_error *err)
{
    const tb_pg_options *options = &connection->options;
    dialer self = {.connection = connection,
                   .credentials = {.user = options->texts.user, .password = options->texts.password},
                   .target = options->target};
    tb_pg_hosts hosts = {0};
    if (!tb_pg_list_hosts(&connection->arena, options, &hosts, err))
        return false;
    const tb_secret *password = &connection->config->password;
    if (password->file && !tb_secret_read(password, &connection->arena, &self.credentials.password, err))
        return false;
    tb_deadline deadline = tb_deadline_within((tb_deadline){.stop = stop}, options->timeout);
    if (!tb_hooks_get_credentials(connection->hooks, &connection->arena, &self.credentials, deadline, err))
        return false;

    if (self.target == TB_PG_PREFER_STANDBY) {
        self.target = TB_PG_STANDBY;
        if (try_hosts(&self, hosts, stop, err))
            return true;
        if (self.is_hopeless)
            return false;
        self.target = TB_PG_ANY_SERVER;
    }
    return try_hosts(&self, hosts, stop, err);
}

tb_pg_connection *tb_pg_open(tb_source *source, const char *host, const char *port, const tb_stop *stop, tb_error *err)
{
    tb_pg_connection *self = tb_alloc_owner(sizeof *self);
    self->config = source->config;
    self->hooks = source->hooks;
    if (!tb_pg_options_for(&self->arena, self->config, host, port, &self->options, err) || !dial(self, stop, err)) {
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
        if (connection || source->verified || tries > config->max_retries) /* only a source's first is tried again */
            return connection;
        if (!tb_backoff_wait(&backoff, tries, stop))
            return NULL;
    }
}

/* Whoever sees the key can cancel any statement of the session, so it is encrypted if the session is. */
static bool request_cancel(const tb_pg_connection *self, tb_link *link, tb_deadline deadline, tb_error *err)
{
    const tb_pg_route *route = &self->route;
    if (route->has_tls) {
        tb_pg_options options = self->options;
        options.sslmode = TB_MAX(options.sslmode, TB_PG_SSL_REQUIRE);
        if (!tb_pg_negotiate_tls(link, route->address.host->name, &options, deadline, err))
            return false;
    }
    uint32_t header[] = {htobe32((uint32_t)(CANCEL_HEADER_SIZE + route->cancel_key.len)), htobe32(CANCEL_REQUEST_CODE)};
    tb_buf request = tb_buf_new(err->arena, TB_NO_LIMIT);
    tb_buf_add(&request, (tb_str){(const char *)header, sizeof header});
    tb_buf_add(&request, route->cancel_key);
    if (!tb_link_write(link, tb_buf_str(&request), deadline, err))
        return false;
    /* The server answers by hanging up. Until then the request could still hit the session's next statement. */
    char nothing;
    tb_link_read(link, &nothing, 1, deadline, err);
    return !tb_deadline_passed(deadline);
}

void tb_pg_cancel(void *opened)
{
    const tb_pg_connection *connection = opened;
    if (!connection->route.cancel_key.len)
        return;
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_deadline deadline = tb_deadline_within((tb_deadline){0}, connection->options.timeout);
    tb_link *link = open_link(connection, deadline, &err);
    if (!link || !request_cancel(connection, link, deadline, &err))
        tb_log(TB_DEBUG, "unable to cancel a statement: %s", err.message.data);
    tb_link_close(link);
    tb_arena_release(&scratch);
}
