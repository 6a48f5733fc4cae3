#include "net/http_server.h"

#include "base/clock.h"
#include "base/json_size.h"
#include "base/list.h"
#include "base/number.h"
#include "net/http_status.h"
#include "net/listener.h"
#include "net/outbox.h"
#include "net/request_parser.h"
#include "os/socket.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { READ_SIZE = 64 << 10, TLS_STATE_SIZE = 20 << 10, MAX_STREAM_LAG = 16 << 20, USUAL_HEAD_SIZE = 255 };

/* A drain waits this long for a new connection's first request. A proxy tries another replica if it cannot connect,
 * but not once it has sent a POST. */
#define FIRST_REQUEST_TIME (5 * TB_SECOND)

typedef enum {
    IDLE,
    RECEIVING,
    SERVING,   /* the handler has the exchange */
    STREAMING, /* the same, and its reply is an event stream */
    CLOSING,   /* the outbox holds the last output */
    LINGERING, /* input is dropped until the client closes, since a reset could destroy the unread reply */
    BROKEN,    /* the next turn of the loop closes it */
} connection_phase;

typedef struct connection {
    LIST_ENTRY(connection) link;
    tb_http_server *server;
    tb_channel channel;
    struct event event;
    short awaited; /* EV_READ, EV_WRITE or neither */
    connection_phase phase;
    int64_t deadline;
    int64_t first_request_due; /* 0 once that has begun */
    struct exchange_state *exchange;
    tb_outbox outbox;
    char *backlog; /* input that came while the connection was busy */
    size_t backlog_len;
    size_t charge; /* for itself and its backlog */
    char peer[INET6_ADDRSTRLEN];
} connection;

typedef struct exchange_state {
    tb_http_exchange shared;
    connection *connection; /* NULL once the client has left */
    tb_http_server *server;
    size_t
        charge; /* for its request and that one's parsed tree; it stands until the end, even if the client has left */
    tb_request_parser parser;
    bool handed_over;
} exchange_state;

struct tb_http_server {
    tb_arena arena;
    tb_http_server_options options;
    struct event_base *loop;
    tb_listener listener;
    struct event *sweep;
    LIST_HEAD(, connection) connections;
    tb_budget budget;
    size_t unsent_bytes; /* in the memory of all outboxes */
    size_t references;   /* the owner's, and one for each exchange */
    bool draining;
    time_t date_time;
    char date_line[64];
    char *input; /* every connection reads into this */
};

static void on_event(evutil_socket_t fd, short what, void *context);

static exchange_state *exchange_of(const tb_http_exchange *exchange)
{
    return TB_OWNER_OF(exchange, exchange_state, shared);
}

static bool handler_has_exchange(const connection *c)
{
    return c->exchange && c->exchange->handed_over;
}

static void release_server(tb_http_server *server)
{
    if (!--server->references)
        tb_arena_release(&server->arena);
}

static void free_exchange(exchange_state *x)
{
    tb_http_server *server = x->server;
    size_t charge = x->charge;
    tb_arena_release(&x->shared.arena);
    tb_budget_refund(&server->budget, charge);
    release_server(server);
}

static void close_connection(connection *c)
{
    exchange_state *x = c->exchange;
    bool handled = handler_has_exchange(c);
    event_del(&c->event);
    tb_channel_close(&c->channel);
    tb_outbox_clear(&c->outbox);
    LIST_REMOVE(c, link);
    free(c->backlog);
    tb_budget_refund(&c->server->budget, c->charge);
    free(c);
    if (!x)
        return;
    x->connection = NULL;
    if (!handled)
        free_exchange(x);
    else if (x->shared.hang_up)
        x->shared.hang_up(x->shared.context);
}

static bool takes_requests(const connection *c)
{
    return (c->phase == IDLE || c->phase == RECEIVING) && tb_outbox_is_empty(&c->outbox);
}

/* Makes the event match the connection's state. Reading goes on during a call, to see a hang-up. */
static void await_next(connection *c)
{
    bool writing = !tb_outbox_is_empty(&c->outbox);
    if (c->phase == CLOSING && !writing) {
        tb_channel_end_output(&c->channel);
        c->phase = LINGERING;
        c->deadline = tb_now() + c->server->options.request_time;
    }
    bool full = c->phase == SERVING && c->backlog_len >= READ_SIZE;
    short awaited = (short)(writing ? EV_WRITE : full ? 0 : EV_READ);
    if (awaited != c->awaited) {
        c->awaited = awaited;
        event_del(&c->event);
        event_assign(&c->event, c->server->loop, c->channel.fd, (short)(awaited | EV_PERSIST), on_event, c);
        if (awaited && event_add(&c->event, NULL) != 0)
            c->phase = BROKEN;
    }
    if (c->phase == BROKEN || (c->backlog && takes_requests(c)))
        event_active(&c->event, EV_TIMEOUT, 0);
}

static tb_send_outcome send_output(connection *c, tb_str prefix, const tb_payload *payload, tb_str suffix)
{
    if (tb_outbox_is_empty(&c->outbox) && c->phase != RECEIVING)
        c->deadline = tb_now() + c->server->options.idle_time;
    return tb_outbox_send(&c->outbox, &c->channel, prefix, payload ? payload : &(tb_payload){0}, suffix);
}

static const char *date_line(tb_http_server *server)
{
    time_t now = time(NULL);
    if (now != server->date_time) {
        struct tm parts;
        server->date_time = now;
        strftime(server->date_line, sizeof server->date_line, "Date: %a, %d %b %Y %T GMT\r\n", gmtime_r(&now, &parts));
    }
    return server->date_line;
}

/* All of a reply's head but its framing. */
static tb_buf start_head(exchange_state *x, tb_arena *arena, int status, const char *content_type)
{
    tb_buf head = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_reserve(&head, USUAL_HEAD_SIZE);
    tb_buf_add_text(&head, "HTTP/1.1 ");
    tb_buf_add_int(&head, status);
    tb_buf_add_char(&head, ' ');
    tb_buf_add_text(&head, tb_http_reason(status));
    if (content_type) {
        tb_buf_add_text(&head, "\r\nContent-Type: ");
        tb_buf_add_text(&head, content_type);
    }
    tb_buf_add_text(&head, "\r\n");
    tb_buf_add_text(&head, date_line(x->connection->server));
    tb_buf_add(&head, tb_buf_str(&x->shared.reply_headers));
    return head;
}

static tb_send_outcome send_reply(exchange_state *x, int status, const char *content_type, const tb_payload *body)
{
    tb_buf head = start_head(x, &x->shared.arena, status, content_type);
    if (!x->parser.keep_alive)
        tb_buf_add_text(&head, "Connection: close\r\n");
    else if (x->parser.llhttp.http_minor == 0)
        tb_buf_add_text(&head, "Connection: keep-alive\r\n");
    tb_buf_add_text(&head, "Content-Length: ");
    tb_buf_add_int(&head, body ? (int64_t)tb_payload_size(body) : 0);
    tb_buf_add_text(&head, "\r\n\r\n");
    bool head_only = tb_str_is(x->shared.request.method, "HEAD");
    return send_output(x->connection, tb_buf_str(&head), head_only ? NULL : body, (tb_str){0});
}

static tb_send_outcome send_failure(exchange_state *x, int status, const char *message)
{
    tb_payload body = {.head = tb_http_error_body(&x->shared.arena, status, tb_str_of(message))};
    return send_reply(x, status, "application/json", &body);
}

static void end_exchange(exchange_state *x, connection_phase next)
{
    connection *c = x->connection;
    free_exchange(x);
    if (!c)
        return;
    c->exchange = NULL;
    c->phase = c->phase == BROKEN ? BROKEN : next;
    await_next(c);
}

void tb_http_exchange_reply(tb_http_exchange *exchange, int status, const char *content_type, const tb_payload *body)
{
    exchange_state *x = exchange_of(exchange);
    tb_send_outcome outcome = TB_SEND_PEER_GONE;
    if (x->connection) {
        x->parser.keep_alive &= !x->connection->server->draining;
        outcome = send_reply(x, status, content_type, body);
    }
    if (outcome == TB_SEND_NO_DESCRIPTOR)
        outcome = send_failure(x, 503, "the server is out of file descriptors");
    end_exchange(x, outcome != TB_SEND_OK ? BROKEN : x->parser.keep_alive ? IDLE : CLOSING);
}

const char *tb_http_exchange_peer(const tb_http_exchange *exchange)
{
    const connection *c = exchange_of(exchange)->connection;
    return c ? c->peer : "";
}

void tb_http_exchange_add_header(tb_http_exchange *exchange, const char *name, tb_str value)
{
    tb_buf *headers = &exchange->reply_headers;
    tb_buf_add_text(headers, name);
    tb_buf_add_text(headers, ": ");
    for (size_t i = 0; i < value.len; i++)
        tb_buf_add_char(headers, (char)((unsigned char)value.data[i] < ' ' ? ' ' : value.data[i]));
    tb_buf_add_text(headers, "\r\n");
}

static void send_on_stream(connection *c, tb_str prefix, const tb_payload *payload, tb_str suffix)
{
    if (c->outbox.weight > MAX_STREAM_LAG || send_output(c, prefix, payload, suffix) != TB_SEND_OK)
        c->phase = BROKEN;
    await_next(c);
}

void tb_http_exchange_start_stream(tb_http_exchange *exchange)
{
    exchange_state *x = exchange_of(exchange);
    if (!x->connection || x->connection->phase != SERVING)
        return;
    tb_arena scratch = {0}; /* another thread may have the exchange's */
    tb_buf head = start_head(x, &scratch, 200, "text/event-stream");
    tb_buf_add_text(&head, "Cache-Control: no-cache\r\nX-Accel-Buffering: no\r\nConnection: close\r\n\r\n");
    x->connection->phase = STREAMING;
    send_on_stream(x->connection, tb_buf_str(&head), NULL, (tb_str){0});
    tb_arena_release(&scratch);
}

void tb_http_exchange_send_event(tb_http_exchange *exchange, const char *name, const tb_payload *data)
{
    connection *c = exchange_of(exchange)->connection;
    if (!c || c->phase != STREAMING)
        return;
    tb_arena scratch = {0};
    send_on_stream(c, tb_format(&scratch, "event: %s\ndata: ", name), data, TB_STR("\n\n"));
    tb_arena_release(&scratch);
}

void tb_http_exchange_end_stream(tb_http_exchange *exchange)
{
    end_exchange(exchange_of(exchange), CLOSING);
}

static void refuse_request(exchange_state *x, int status, const char *message)
{
    x->parser.keep_alive = false;
    x->connection->phase = SERVING;
    end_exchange(x, send_failure(x, status, message) == TB_SEND_OK ? CLOSING : BROKEN);
}

static void start_receiving(connection *c)
{
    c->phase = RECEIVING;
    c->deadline = tb_now() + c->server->options.request_time;
}

static exchange_state *new_exchange(connection *c)
{
    exchange_state *x = tb_alloc_owner(sizeof *x);
    c->first_request_due = 0;
    x->connection = c;
    x->server = c->server;
    x->server->references++;
    x->shared.reply_headers = tb_buf_new(&x->shared.arena, TB_NO_LIMIT);
    tb_request_parser_init(&x->parser, &x->shared.arena, c->server->options.max_body, &x->shared.request);
    return x;
}

/* Bodies are JSON. The tree is charged before the handler builds it, since it can be fifty times the text. */
static bool charge_request(exchange_state *x, tb_parse_state state)
{
    size_t tree = state == TB_PARSE_DONE ? tb_json_request_size(x->shared.request.body) : 0;
    return tb_budget_charge(&x->server->budget, &x->charge, x->shared.arena.size + tree);
}

/* Takes up to one request off `input`. False if that needs more input. */
static bool take_request(connection *c, tb_str *input)
{
    if (!c->exchange) {
        while (tb_str_skip(input, "\r\n")) {
        }
        if (!input->len)
            return false;
        if (c->phase == IDLE)
            start_receiving(c);
        c->exchange = new_exchange(c);
    }
    exchange_state *x = c->exchange;
    tb_parse_state state = tb_request_parse(&x->parser, input);
    if (!charge_request(x, state)) {
        refuse_request(x, 503, "the server is busy: it holds too many requests; try again later");
        return true;
    }
    switch (state) {
    case TB_PARSE_MORE:
        return false;
    case TB_PARSE_CONTINUE:
        if (send_output(c, TB_STR("HTTP/1.1 100 Continue\r\n\r\n"), NULL, (tb_str){0}) != TB_SEND_OK)
            c->phase = BROKEN;
        break;
    case TB_PARSE_FAILED:
        refuse_request(x, x->parser.status, x->parser.problem);
        break;
    case TB_PARSE_DONE:
        x->handed_over = true;
        c->phase = SERVING;
        c->server->options.handle(c->server->options.context, &x->shared);
        break;
    }
    return true;
}

static bool charge_connection(connection *c, size_t backlog_len)
{
    size_t own = sizeof *c + (c->server->options.tls ? TLS_STATE_SIZE : 0);
    return tb_budget_charge(&c->server->budget, &c->charge, own + backlog_len);
}

/* Input has been dropped, so the connection ends after the reply that is under way. The client sends the rest anew. */
static void refuse_pipelined(connection *c)
{
    if (handler_has_exchange(c))
        c->exchange->parser.keep_alive = false;
    else
        c->phase = c->exchange ? BROKEN : CLOSING;
}

static void take_input(connection *c, tb_str input)
{
    while (takes_requests(c) && take_request(c, &input)) {
    }
    bool more_may_follow = c->phase == IDLE || c->phase == RECEIVING || c->phase == SERVING;
    if (!input.len || !more_may_follow)
        return;
    if (!charge_connection(c, c->backlog_len + input.len)) {
        refuse_pipelined(c);
        return;
    }
    c->backlog = tb_must(realloc(c->backlog, c->backlog_len + input.len));
    memcpy(c->backlog + c->backlog_len, input.data, input.len);
    c->backlog_len += input.len;
}

static void take_backlog(connection *c)
{
    char *backlog = c->backlog;
    size_t len = c->backlog_len;
    c->backlog = NULL;
    c->backlog_len = 0;
    charge_connection(c, 0);
    take_input(c, (tb_str){backlog, len});
    free(backlog);
}

static void read_input(connection *c)
{
    ssize_t got = tb_channel_read(&c->channel, c->server->input, READ_SIZE);
    if (got < 0)
        c->phase = BROKEN;
    else if (got > 0)
        take_input(c, (tb_str){c->server->input, (size_t)got});
    else if (c->phase == IDLE && c->channel.tls && !c->server->draining)
        start_receiving(c); /* a handshake or a record has begun */
}

static void write_output(connection *c)
{
    if (c->phase != RECEIVING)
        c->deadline = tb_now() + c->server->options.idle_time;
    if (!tb_outbox_flush(&c->outbox, &c->channel))
        c->phase = BROKEN;
}

static bool is_between_requests(const connection *c)
{
    return !c->exchange && !c->backlog && takes_requests(c) && tb_now() >= c->first_request_due;
}

static void on_event(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    connection *c = context;
    if (what & EV_WRITE)
        write_output(c);
    if (c->backlog && takes_requests(c))
        take_backlog(c);
    else if (what & EV_READ)
        read_input(c);
    if (c->phase == BROKEN || (c->server->draining && is_between_requests(c)))
        close_connection(c);
    else
        await_next(c);
}

static void expire(connection *c)
{
    if (!c->exchange || !takes_requests(c)) {
        close_connection(c);
        return;
    }
    exchange_state *x = c->exchange;
    const char *limit = tb_duration_text(&x->shared.arena, (tb_duration){c->server->options.request_time});
    refuse_request(x, 408, tb_format(&x->shared.arena, "the request took longer than the limit of %s", limit).data);
    close_connection(c);
}

/* A connection whose backlog is full is not read, which is how others are seen to leave. */
static bool has_hung_up(const connection *c)
{
    return !c->awaited && tb_socket_peer_hung_up(c->channel.fd);
}

/* Proxies and clients drop a stream that stays silent, so a quiet one gets a comment now and then. */
static int64_t quiet_until(const connection *c)
{
    int64_t idle_time = c->server->options.idle_time, last_output = c->deadline - idle_time;
    return last_output + idle_time / 4;
}

static void sweep(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    tb_http_server *server = context;
    int64_t now = tb_now();
    for (connection *c = LIST_FIRST(&server->connections), *next; c; c = next) {
        next = LIST_NEXT(c, link);
        bool waits_for_us = handler_has_exchange(c) && tb_outbox_is_empty(&c->outbox);
        if (has_hung_up(c) || (server->draining && is_between_requests(c)))
            close_connection(c);
        else if (now >= c->deadline && !waits_for_us)
            expire(c);
        else if (c->phase == STREAMING && waits_for_us && now >= quiet_until(c))
            send_on_stream(c, TB_STR(":\n\n"), NULL, (tb_str){0});
    }
    if (LIST_EMPTY(&server->connections))
        event_del(server->sweep);
}

static void on_accepted(tb_listener *listener, int fd, const char *peer)
{
    tb_http_server *server = TB_OWNER_OF(listener, tb_http_server, listener);
    connection *c = tb_must(calloc(1, sizeof *c));
    c->server = server;
    if (!charge_connection(c, 0)) {
        tb_socket_close(fd);
        free(c);
        return;
    }
    c->outbox.all_copied = &server->unsent_bytes;
    c->channel = tb_channel_open(fd, server->options.tls);
    c->deadline = tb_now() + server->options.idle_time;
    c->first_request_due = tb_now() + FIRST_REQUEST_TIME;
    snprintf(c->peer, sizeof c->peer, "%s", peer);
    event_assign(&c->event, server->loop, fd, 0, on_event, c);
    LIST_INSERT_HEAD(&server->connections, c, link);
    if (!evtimer_pending(server->sweep, NULL))
        event_add(server->sweep, &(struct timeval){.tv_sec = 1});
    await_next(c);
}

static tb_str shortage_reply(tb_arena *arena)
{
    tb_str body = tb_http_error_body(arena, 503, TB_STR("the server is out of file descriptors"));
    return tb_format(arena,
                     "HTTP/1.1 503 %s\r\nContent-Type: application/json\r\nConnection: close\r\n"
                     "Content-Length: %zu\r\n\r\n%s",
                     tb_http_reason(503), body.len, body.data);
}

tb_http_server *tb_http_server_start(struct event_base *loop, const tb_http_server_options *options, tb_error *err)
{
    tb_http_server *server = tb_alloc_owner(sizeof *server);
    server->options = *options;
    server->budget = options->budget;
    server->loop = loop;
    server->references = 1;
    server->input = tb_alloc_raw(&server->arena, READ_SIZE);
    server->sweep = tb_must(event_new(loop, -1, EV_PERSIST, sweep, server));
    server->listener.accepted = on_accepted;
    server->listener.refusal = options->tls ? TB_STR("") : shortage_reply(&server->arena);
    if (tb_listener_open(&server->listener, loop, options->address, options->port, err))
        return server;
    tb_http_server_free(server);
    return NULL;
}

int tb_http_server_port(const tb_http_server *server)
{
    return server->listener.port;
}

bool tb_http_server_on_loopback(const tb_http_server *server)
{
    return server->listener.on_loopback;
}

void tb_http_server_replace_tls(tb_http_server *server, tb_tls *tls)
{
    server->options.tls = tls;
}

void tb_http_server_drain(tb_http_server *server)
{
    if (server->draining)
        return;
    server->draining = true;
    tb_listener_close(&server->listener);
    /* One more read serves a request that has arrived already; the others close, but for new ones. */
    for (connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        if (takes_requests(c))
            event_active(&c->event, EV_READ, 0);
}

bool tb_http_server_is_busy(const tb_http_server *server)
{
    for (const connection *c = LIST_FIRST(&server->connections); c; c = LIST_NEXT(c, link))
        if (c->phase != LINGERING)
            return true;
    return false;
}

void tb_http_server_free(tb_http_server *server)
{
    tb_listener_close(&server->listener);
    for (connection *c = LIST_FIRST(&server->connections), *next; c; c = next) {
        next = LIST_NEXT(c, link);
        close_connection(c);
    }
    event_free(server->sweep);
    release_server(server);
}
