#include "net/relay.h"

#include "os/thread.h"

#include <errno.h>
#include <stdlib.h>

enum { BACKLOG = 16, BUFFER_SIZE = 32 * 1024 };

/* For the library's last words to reach the server, which would otherwise log an aborted connection. */
#define PARTING_TIME (100 * TB_MILLISECOND)

/* The thread has the link and `local` to itself, from tb_relay_admit until it posts `ended`. */
struct tb_relay {
    tb_link *link;
    int listener, local; /* -1: none */
    int port;
    bool is_running;
    tb_semaphore ended;
};

static bool own_address(int fd, struct sockaddr_in *address)
{
    return getsockname(fd, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0;
}

tb_relay *tb_relay_open(tb_link *link, tb_error *err)
{
    tb_relay *relay = tb_must(malloc(sizeof *relay));
    *relay = (tb_relay){.link = link, .listener = tb_socket_open(AF_INET), .local = -1};
    tb_semaphore_init(&relay->ended);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (relay->listener < 0 ||
        !tb_socket_listen(relay->listener, (const struct sockaddr *)&address, sizeof address, BACKLOG) ||
        !own_address(relay->listener, &address)) {
        tb_error_set(err, TB_ERR_TOOL, "unable to open a local port: %s", tb_errno_text(errno));
        tb_relay_close(relay);
        return NULL;
    }
    relay->port = ntohs(address.sin_port);
    return relay;
}

int tb_relay_port(const tb_relay *relay)
{
    return relay->port;
}

enum { LOCAL, REMOTE, SIDES };

/* What was read from one side and is not yet written to the other. */
typedef struct {
    char bytes[BUFFER_SIZE];
    size_t start, end;
} transit;

/* One step of one direction. If it is stuck, it adds to `waits` what it waits for. */
static tb_progress advance(transit *held, const tb_stream streams[SIDES], int from, struct pollfd waits[SIDES])
{
    bool is_empty = held->start == held->end;
    int side = is_empty ? from : !from;
    tb_progress made;
    if (is_empty) {
        made = tb_stream_read(streams[side], held->bytes, sizeof held->bytes);
        held->start = 0;
        held->end = made.moved;
    } else {
        made = tb_stream_write(streams[side], held->bytes + held->start, held->end - held->start);
        held->start += made.moved;
    }
    if (made.awaits) {
        waits[side].fd = streams[side].fd;
        waits[side].events = (short)(waits[side].events | made.awaits);
    }
    return made;
}

/* It ends when a side has nothing more to read. One that only stopped taking bytes may still have its reason to tell.
 */
static void *carry(void *argument)
{
    tb_relay *relay = argument;
    const tb_stream streams[SIDES] = {[LOCAL] = {.fd = relay->local}, [REMOTE] = tb_link_stream(relay->link)};
    transit held[SIDES] = {0};
    for (bool is_open = true; is_open;) {
        struct pollfd waits[SIDES] = {{.fd = -1}, {.fd = -1}};
        bool is_stuck = true;
        for (int from = 0; from < SIDES && is_open; from++) {
            bool writes = held[from].start < held[from].end;
            tb_progress made = advance(&held[from], streams, from, waits);
            is_stuck &= made.awaits != 0;
            if (tb_progress_failed(made) && writes)
                held[from].start = held[from].end;
            else if (tb_progress_failed(made))
                is_open = false;
        }
        if (is_stuck)
            tb_poll(waits, SIDES, -1);
    }
    tb_socket_sever(relay->local);
    tb_link_sever(relay->link);
    tb_semaphore_post(&relay->ended);
    return NULL;
}

/* With NULL it takes anyone. */
static int accept_only(int listener, const struct sockaddr_in *wanted, tb_deadline deadline, tb_error *err)
{
    while (tb_poll_until(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, deadline, err)) {
        struct sockaddr_in peer;
        int fd = tb_socket_accept(listener, (struct sockaddr *)&peer, sizeof peer);
        if (fd < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            tb_error_set(err, TB_ERR_TOOL, "%s", tb_errno_text(errno));
            break;
        }
        if (fd >= 0 &&
            (!wanted || (peer.sin_port == wanted->sin_port && peer.sin_addr.s_addr == wanted->sin_addr.s_addr)))
            return fd;
        tb_socket_close(fd);
    }
    return -1;
}

static bool start_carrying(tb_relay *relay, tb_error *err)
{
    tb_socket_close(relay->listener);
    relay->listener = -1;
    if (relay->local < 0)
        return tb_wrap(err, "unable to relay the connection");
    tb_socket_set_option(relay->local, IPPROTO_TCP, TCP_NODELAY, 1);
    relay->is_running = tb_thread_start(carry, relay);
    if (!relay->is_running)
        return tb_fail(err, TB_ERR_TOOL, "unable to start a thread");
    return true;
}

bool tb_relay_admit(tb_relay *relay, int client, tb_deadline deadline, tb_error *err)
{
    if (relay->listener < 0)
        return true;
    struct sockaddr_in wanted = {0};
    if (!own_address(client, &wanted))
        return tb_fail(err, TB_ERR_TOOL, "unable to relay the connection: %s", tb_errno_text(errno));
    relay->local = accept_only(relay->listener, &wanted, deadline, err);
    return start_carrying(relay, err);
}

bool tb_relay_admit_by_greeting(tb_relay *relay, tb_relay_greeter *greet, void *context, tb_deadline deadline,
                                tb_error *err)
{
    while (relay->local < 0) {
        int fd = accept_only(relay->listener, NULL, deadline, err);
        if (fd < 0)
            break;
        tb_link *local = tb_link_adopt(fd);
        if (greet(context, local, deadline, err))
            relay->local = tb_socket_duplicate(fd);
        tb_link_close(local);
    }
    return start_carrying(relay, err);
}

void tb_relay_close(tb_relay *relay)
{
    if (!relay)
        return;
    if (relay->is_running && !tb_semaphore_wait_until(&relay->ended, tb_now() + PARTING_TIME)) {
        tb_socket_sever(relay->local);
        tb_link_sever(relay->link);
        tb_semaphore_wait(&relay->ended);
    }
    tb_semaphore_destroy(&relay->ended);
    tb_socket_close(relay->listener);
    tb_socket_close(relay->local);
    tb_link_close(relay->link);
    free(relay);
}
