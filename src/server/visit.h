/* One HTTP request on its way through the server, and the site that it visits. A visit lives in its exchange's
 * arena, and ends with exactly one of the functions that say so. */
#pragma once

#include "auth/authenticate.h"
#include "base/list.h"
#include "net/http_server.h"
#include "server/core.h"

/* The state of the HTTP front end. */
typedef struct {
    tb_front front;
    tb_server *server;
    tb_http_server *http;
    bool on_loopback;

    tb_str challenge_file, metadata_file; /* their contents; absent without the flags */
    const char *metadata_url, *metadata_path;

    void *streams_by_id; /* a tsearch tree */
    LIST_HEAD(, tb_sse_stream) streams;
    LIST_HEAD(, tb_probe) probes;
    LIST_HEAD(, tb_readiness_check) readiness_checks;
} tb_site;

typedef struct tb_visit tb_visit;
typedef void (*tb_handler)(tb_visit *visit);

struct tb_visit {
    tb_site *site;
    tb_server *server;
    tb_http_exchange *exchange;
    const tb_request *request;
    tb_arena *arena;
    tb_catalog *catalog; /* retained; NULL on a stream, which would keep old sources open */
    tb_str name;         /* the variable part of the route's path, decoded */
    tb_identity identity;

    /* Optional: the client has left. The visit still has to be ended, and this may do that. */
    void (*cancel)(void *context);
    void *context;
    tb_stop gone;
    bool streaming;
    int64_t started; /* 0 unless the access log is on */
};

tb_visit *tb_visit_new(tb_site *site, tb_http_exchange *exchange);

/* Moves on to the catalog that is in service now. */
void tb_visit_renew_catalog(tb_visit *visit);

static inline void tb_visit_add_header(tb_visit *visit, const char *name, tb_str value)
{
    tb_http_exchange_add_header(visit->exchange, name, value);
}

/* A copy, since a call may outlast its connection. NULL if that has closed already. */
static inline const char *tb_visit_client_address(tb_visit *visit)
{
    const char *address = tb_http_exchange_peer(visit->exchange);
    return *address ? tb_text_copy(visit->arena, address) : NULL;
}

/* A lasting one forgets the catalog and the identity, so as not to keep them past a reload. */
void tb_visit_start_stream(tb_visit *visit, bool is_lasting);

/* Each of these ends the visit. */
void tb_visit_reply(tb_visit *visit, int status, const char *content_type, const tb_payload *body);
void tb_visit_reply_text(tb_visit *visit, int status, const char *content_type, tb_str body);
void tb_visit_fail(tb_visit *visit, int status, const char *format, ...) TB_PRINTF(3, 4);
void tb_visit_not_found(tb_visit *visit);
void tb_visit_end_stream(tb_visit *visit);

#define TB_JSON_TYPE "application/json"
#define TB_TEXT_TYPE "text/plain; charset=utf-8"
