/* The HTTP/1.1 server: connections, their deadlines, and one exchange at a time on each.
 * Everything here runs on the event loop's thread. */
#pragma once

#include "base/spool.h"
#include "net/budget.h"
#include "net/channel.h"
#include "net/request.h"

struct event_base;
typedef struct tb_http_server tb_http_server;

/* A request and its reply. The handler owns it, and ends it exactly once, now or later, with tb_http_exchange_reply or
 * tb_http_exchange_end_stream, even if the client has left. Until then the server allocates nothing from the arena,
 * so another thread may borrow that. */
typedef struct {
    tb_arena arena;
    tb_request request;
    tb_buf reply_headers;

    /* Optional: called when the client leaves before the exchange has ended. It may end the exchange. */
    void (*hang_up)(void *context);
    void *context;
} tb_http_exchange;

typedef struct {
    const char *address;
    int port;
    tb_tls *tls; /* or NULL */
    size_t max_body;
    tb_budget budget;     /* its limits; past them a request gets 503, and a new connection is closed */
    int64_t request_time; /* nanoseconds to send one whole request */
    int64_t idle_time;    /* nanoseconds between requests, or without reading any of a reply */
    void (*handle)(void *context, tb_http_exchange *exchange);
    void *context;
} tb_http_server_options;

tb_http_server *tb_http_server_start(struct event_base *loop, const tb_http_server_options *options, tb_error *err);
int tb_http_server_port(const tb_http_server *server);
bool tb_http_server_on_loopback(const tb_http_server *server);

/* For the connections to come, of a server that has TLS already. The open ones keep theirs, so it may be freed. */
void tb_http_server_replace_tls(tb_http_server *server, tb_tls *tls);

/* Stops listening, and closes each connection as soon as it is between requests. */
void tb_http_server_drain(tb_http_server *server);
bool tb_http_server_is_busy(const tb_http_server *server);

/* Hangs up on every client. */
void tb_http_server_free(tb_http_server *server);

/* The client's address; "" once it has left. */
const char *tb_http_exchange_peer(const tb_http_exchange *exchange);

/* Control characters in the value become spaces. */
void tb_http_exchange_add_header(tb_http_exchange *exchange, const char *name, tb_str value);

/* Ends the exchange and releases its arena. Without a body, `content_type` and `body` are NULL. */
void tb_http_exchange_reply(tb_http_exchange *exchange, int status, const char *content_type, const tb_payload *body);

/* Server-sent events, whose data is one line. A client that falls far behind is hung up on. A stream that is
 * quiet for a quarter of the idle time gets a comment. */
void tb_http_exchange_start_stream(tb_http_exchange *exchange);
void tb_http_exchange_send_event(tb_http_exchange *exchange, const char *name, const tb_payload *data);
void tb_http_exchange_end_stream(tb_http_exchange *exchange);
