/* What the front ends share. Only the event loop's thread touches it, but for posting to the mailbox. */
#pragma once

#include "mcp/mcp.h"
#include "net/mailbox.h"
#include "server/options.h"

typedef struct {
    const tb_server_options *options;
    size_t max_request_bytes;
    struct event_base *loop;
    tb_mailbox mailbox;
    tb_catalog *catalog;      /* the one in service */
    const char *reload_error; /* why the files as they are now did not load; NULL if they did */
    tb_mcp *mcp;
    struct tb_http_server *https; /* the front end's, if it serves TLS; gone soon after `stopping` is set */
    size_t unfinished;            /* requests and threads that will still come back to the loop */
    bool stopping;
} tb_server;

/* How the server ends a front end: `drain` is called until it is true or time is up, and then `abort`, once. */
typedef struct tb_front tb_front;
struct tb_front {
    bool (*drain)(tb_front *front);
    void (*abort)(tb_front *front);
};

/* NULL on failure. */
tb_front *tb_http_front_start(tb_server *server, tb_arena *arena, tb_error *err);
tb_front *tb_stdio_front_start(tb_server *server, tb_error *err);

/* Begins the shutdown, as SIGTERM does. */
void tb_server_stop(tb_server *server);
