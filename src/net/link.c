#include "net/link.h"

#include <errno.h>
#include <openssl/ssl.h>
#include <stdlib.h>

struct tb_link {
    tb_stream stream;
    bool blocks;
};

const tb_keepalive tb_default_keepalive = {
    .idle_seconds = 15, .interval_seconds = 5, .count = 3, .unacknowledged_milliseconds = 30000};

static bool await_socket(int fd, short events, tb_deadline deadline, tb_error *err)
{
    return tb_poll_until(&(struct pollfd){.fd = fd, .events = events}, 1, deadline, err);
}

static bool reach(int fd, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    int cause = tb_socket_connect(fd, (const struct sockaddr *)&address->socket, address->size);
    if (cause == EINPROGRESS) {
        if (!await_socket(fd, POLLOUT, deadline, err))
            return false;
        cause = tb_socket_connect_result(fd);
    }
    if (cause)
        return tb_fail(err, TB_ERR_TOOL, "%s", tb_errno_text(cause));
    return true;
}

static void tune_tcp(int fd, const tb_keepalive *keepalive)
{
    tb_socket_set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (keepalive->disabled)
        return;
    tb_socket_keep_alive(fd, keepalive->idle_seconds, keepalive->interval_seconds, keepalive->count);
    tb_socket_limit_unacknowledged(fd, keepalive->unacknowledged_milliseconds);
}

tb_link *tb_link_adopt(int fd)
{
    tb_link *link = tb_must(calloc(1, sizeof *link));
    link->stream.fd = fd;
    return link;
}

tb_link *tb_link_connect(const tb_address *address, const tb_keepalive *keepalive, tb_deadline deadline, tb_error *err)
{
    int fd = tb_socket_open(address->socket.ss_family);
    if (fd < 0) {
        tb_error_set(err, TB_ERR_TOOL, "%s", tb_errno_text(errno));
        return NULL;
    }
    if (!reach(fd, address, deadline, err)) {
        tb_socket_close(fd);
        return NULL;
    }
    if (address->socket.ss_family != AF_UNIX)
        tune_tcp(fd, keepalive ? keepalive : &tb_default_keepalive);
    return tb_link_adopt(fd);
}

/* After a try that moved nothing: true once it is worth another. */
static bool await_progress(const tb_link *link, tb_progress made, tb_deadline deadline, tb_error *err)
{
    const SSL *tls = link->stream.tls;
    if (made.awaits)
        return await_socket(link->stream.fd, made.awaits, deadline, err);
    if (tls && SSL_get_verify_mode(tls) != SSL_VERIFY_NONE && SSL_get_verify_result(tls) != X509_V_OK)
        return tb_fail(err, TB_ERR_TOOL, "the server's certificate is refused: %s (%s)",
                       X509_verify_cert_error_string(SSL_get_verify_result(tls)), tb_progress_problem(made));
    return tb_fail(err, TB_ERR_TOOL, "%s%s", tls ? "TLS failed: " : "", tb_progress_problem(made));
}

bool tb_link_start_tls(tb_link *link, const char *host, const tb_link_tls *tls, tb_deadline deadline, tb_error *err)
{
    link->stream.tls = tb_tls_client_new(tls, host, err);
    if (!link->stream.tls)
        return false;
    SSL_set_fd(link->stream.tls, link->stream.fd);
    for (;;) {
        tb_progress made = tb_stream_shake_hands(link->stream);
        if (made.moved)
            return true;
        if (!await_progress(link, made, deadline, err))
            return false;
    }
}

void tb_link_adopt_tls(tb_link *link, struct ssl_st *session)
{
    link->stream.tls = session;
    SSL_set_fd(session, link->stream.fd);
}

tb_link *tb_link_open_address(const tb_address *address, const tb_link_tls *tls, tb_deadline deadline, tb_error *err)
{
    tb_link *link = tb_link_connect(address, NULL, deadline, err);
    if (link && tls->enabled && !tb_link_start_tls(link, address->host->name, tls, deadline, err)) {
        tb_link_close(link);
        return NULL;
    }
    return link;
}

typedef struct {
    const tb_link_tls *tls;
    tb_link *link;
} opening;

static tb_attempt attempt_to_open(void *context, const tb_address *address, tb_deadline deadline, tb_error *err)
{
    opening *self = context;
    self->link = tb_link_open_address(address, self->tls, deadline, err);
    return self->link ? TB_ATTEMPT_SUCCEEDED : TB_ATTEMPT_FAILED;
}

tb_link *tb_link_open(const char *host, int port, const tb_link_tls *tls, tb_deadline deadline, tb_error *err)
{
    opening self = {.tls = tls};
    tb_failover failover = {.hosts = &(tb_host){.name = host, .port = port},
                            .host_count = 1,
                            .deadline = deadline,
                            .attempt = attempt_to_open,
                            .context = &self};
    tb_try_hosts(&failover, err);
    return self.link;
}

void tb_link_close(tb_link *link)
{
    if (!link)
        return;
    if (link->stream.tls)
        SSL_free(link->stream.tls);
    tb_socket_close(link->stream.fd);
    free(link);
}

void tb_link_sever(const tb_link *link)
{
    tb_socket_sever(link->stream.fd);
}

bool tb_link_write(tb_link *link, tb_str bytes, tb_deadline deadline, tb_error *err)
{
    while (bytes.len) {
        if (!tb_check_running(deadline, err))
            return false;
        tb_progress made = tb_stream_write(link->stream, bytes.data, bytes.len);
        bytes = tb_str_from(bytes, made.moved);
        if (!made.moved && !await_progress(link, made, deadline, err))
            return false;
    }
    return true;
}

size_t tb_link_read(tb_link *link, char *out, size_t size, tb_deadline deadline, tb_error *err)
{
    while (tb_check_running(deadline, err)) {
        tb_progress made = tb_stream_read(link->stream, out, size);
        if (made.moved)
            return made.moved;
        if (!await_progress(link, made, deadline, err))
            break;
    }
    return 0;
}

bool tb_link_is_quiet(const tb_link *link)
{
    return !tb_link_has_buffered(link) && tb_socket_is_quiet(link->stream.fd);
}

tb_stream tb_link_stream(const tb_link *link)
{
    return link->stream;
}

bool tb_link_has_buffered(const tb_link *link)
{
    return link->stream.tls && SSL_pending(link->stream.tls) > 0;
}

void tb_link_set_blocking(tb_link *link, bool blocks)
{
    if (link->blocks != blocks && tb_socket_set_blocking(link->stream.fd, blocks))
        link->blocks = blocks;
}
