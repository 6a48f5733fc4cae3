#include "net/listener.h"

#include "base/log.h"
#include "net/request.h"
#include "os/file.h"
#include "os/process.h"
#include "os/socket.h"

#include <errno.h>
#include <event2/event.h>

enum { ACCEPTS_PER_TURN = 64, REST_MICROSECONDS = 100000, BACKLOG = 65535, KEEPALIVE_SECONDS = 15 };

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static const char *address_text(const socket_address *address, char room[INET6_ADDRSTRLEN])
{
    int family = address->any.sa_family;
    const void *bytes = family == AF_INET ? (const void *)&address->v4.sin_addr : &address->v6.sin6_addr;
    tb_str text = tb_str_of(inet_ntop(family, bytes, room, INET6_ADDRSTRLEN) ? room : "");
    tb_str_skip(&text, "::ffff:");
    return text.data;
}

/* Lends the spare descriptor to one waiting client, so that it gets a refusal instead of silence. */
static bool refuse_one(tb_listener *listener)
{
    if (listener->spare_fd >= 0)
        close(listener->spare_fd);
    int fd = tb_socket_accept(listener->fd, NULL, 0);
    bool handled = fd >= 0 || errno == EAGAIN;
    if (fd >= 0) {
        tb_socket_send(fd, listener->refusal.data, listener->refusal.len);
        tb_socket_close(fd);
    }
    listener->spare_fd = tb_process_spare_descriptor();
    return handled;
}

static void handle_shortage(tb_listener *listener, int cause)
{
    if (!listener->short_of_descriptors)
        tb_log(TB_WARN, "unable to accept connections: %s", tb_errno_text(cause));
    listener->short_of_descriptors = true;
    if (refuse_one(listener))
        return;
    /* The socket stays ready, so listening on would spin. */
    event_del(listener->ready);
    event_add(listener->rested, &(struct timeval){.tv_usec = REST_MICROSECONDS});
}

static bool accept_one(tb_listener *listener)
{
    socket_address from = {0};
    int fd = tb_socket_accept(listener->fd, &from.any, sizeof from);
    if (fd < 0) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            handle_shortage(listener, errno);
        return false;
    }
    listener->short_of_descriptors = false;
    char peer[INET6_ADDRSTRLEN];
    listener->accepted(listener, fd, address_text(&from, peer));
    return true;
}

static void accept_up_to(tb_listener *listener, int most)
{
    for (int i = 0; i < most; i++)
        if (!accept_one(listener))
            break;
}

static void on_ready(evutil_socket_t fd, short what, void *listener)
{
    (void)fd, (void)what;
    accept_up_to(listener, ACCEPTS_PER_TURN);
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    tb_listener *listener = context;
    event_add(listener->ready, NULL);
}

/* Accepted sockets inherit these options. Keep-alive probes find the vanished reader of an event stream. */
static int listen_on(const struct sockaddr *address, socklen_t size)
{
    int fd = tb_socket_open(address->sa_family);
    if (fd < 0)
        return -1;
    tb_socket_keep_alive(fd, KEEPALIVE_SECONDS, KEEPALIVE_SECONDS, 0);
    tb_socket_set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    if (address->sa_family == AF_INET6)
        tb_socket_set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (tb_socket_listen(fd, address, size, BACKLOG))
        return fd;
    tb_socket_close(fd);
    return -1;
}

/* As upstream does: a name's IPv4 address is preferred, and 0.0.0.0 takes in IPv6 where the system has it. */
static int listen_on_best(const struct addrinfo *found)
{
    const struct addrinfo *best = found;
    for (const struct addrinfo *other = found->ai_next; other && best->ai_family != AF_INET; other = other->ai_next)
        best = other->ai_family == AF_INET ? other : best;
    socket_address address = {0};
    memcpy(&address, best->ai_addr, best->ai_addrlen);
    if (best->ai_family == AF_INET && address.v4.sin_addr.s_addr == INADDR_ANY) {
        socket_address both = {.v6 = {.sin6_family = AF_INET6, .sin6_port = address.v4.sin_port}};
        int fd = listen_on(&both.any, sizeof both.v6);
        if (fd >= 0 || errno == EADDRINUSE)
            return fd;
    }
    return listen_on(&address.any, best->ai_addrlen);
}

static void note_address(tb_listener *listener)
{
    socket_address own = {0};
    getsockname(listener->fd, &own.any, &(socklen_t){sizeof own});
    char text[INET6_ADDRSTRLEN];
    listener->port = ntohs(own.any.sa_family == AF_INET ? own.v4.sin_port : own.v6.sin6_port);
    listener->on_loopback = tb_host_is_loopback(tb_str_of(address_text(&own, text)));
}

bool tb_listener_open(tb_listener *listener, struct event_base *loop, const char *address, int port, tb_error *err)
{
    tb_process_raise_descriptor_limit();
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    int code = getaddrinfo(*address ? address : NULL, tb_format(err->arena, "%d", port).data, &hints, &found);
    if (code != 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to listen on \"%s\": %s", address, gai_strerror(code));
    listener->fd = listen_on_best(found);
    int cause = errno;
    freeaddrinfo(found);
    if (listener->fd < 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to listen on %s:%d: %s", address, port, tb_errno_text(cause));
    note_address(listener);
    listener->spare_fd = tb_process_spare_descriptor();
    listener->ready = tb_must(event_new(loop, listener->fd, EV_READ | EV_PERSIST, on_ready, listener));
    listener->rested = tb_must(evtimer_new(loop, on_rested, listener));
    event_add(listener->ready, NULL);
    return true;
}

void tb_listener_close(tb_listener *listener)
{
    if (!listener->ready)
        return;
    accept_up_to(listener, BACKLOG);
    event_free(listener->ready);
    event_free(listener->rested);
    listener->ready = listener->rested = NULL;
    tb_socket_close(listener->fd);
    if (listener->spare_fd >= 0)
        close(listener->spare_fd);
}
