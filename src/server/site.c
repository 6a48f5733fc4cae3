/* Starts and ends the HTTP front end. */
#include "base/log.h"
#include "base/system.h"
#include "os/memory.h"
#include "server/authorization.h"
#include "server/mcp_http.h"
#include "server/origins.h"
#include "server/routes.h"

enum { MAX_CHALLENGE_SIZE = 1 << 20, MAX_PORT = 65535 };
enum { LARGEST_TREE = 98 << 20, USUAL_MAX_REQUEST = 10 << 20, BASIC_SHARE_OF_MEMORY = 6 };
#define REQUEST_TIME (30 * TB_SECOND)
#define IDLE_TIME (120 * TB_SECOND)

static void handle(void *site, tb_http_exchange *exchange)
{
    tb_route(tb_visit_new(site, exchange));
}

static bool drain(tb_front *front)
{
    tb_site *site = TB_OWNER_OF(front, tb_site, front);
    tb_http_server_drain(site->http);
    tb_end_idle_sse_streams(site);
    return !tb_http_server_is_busy(site->http);
}

static void abort_visits(tb_front *front)
{
    tb_http_server_free(TB_OWNER_OF(front, tb_site, front)->http);
}

static bool read_challenge_file(tb_site *site, tb_arena *arena, tb_error *err)
{
    const char *path = site->server->options->openai_apps_challenge_file;
    if (path && !tb_read_file(arena, path, MAX_CHALLENGE_SIZE, &site->challenge_file, err))
        return tb_wrap(err, "--openai-apps-challenge-file");
    return true;
}

/* The costliest request fits: its text, the texts in its tree, and a million values. That is 128 MiB by default. */
static tb_budget budget_for(size_t max_request_bytes)
{
    return (tb_budget){.basic_limit = tb_memory_limit() / BASIC_SHARE_OF_MEMORY,
                       .large_limit = LARGEST_TREE + 3 * TB_MAX(max_request_bytes, USUAL_MAX_REQUEST)};
}

static bool start_listening(tb_site *site, tb_arena *arena, tb_error *err)
{
    const tb_server_options *options = site->server->options;
    if (options->port < 0 || options->port > MAX_PORT)
        return tb_fail(err, TB_ERR_CONFIG, "--port must be between 0 and %d", MAX_PORT);
    if (!options->tls_cert != !options->tls_key)
        return tb_fail(err, TB_ERR_CONFIG, "--tls-cert and --tls-key must be given together");
    tb_http_server_options http = {.address = options->address,
                                   .port = (int)options->port,
                                   .max_body = site->server->max_request_bytes,
                                   .budget = budget_for(site->server->max_request_bytes),
                                   .request_time = REQUEST_TIME,
                                   .idle_time = IDLE_TIME,
                                   .handle = handle,
                                   .context = site};
    if (options->tls_cert) {
        http.tls = tb_tls_new(arena, options->tls_cert, options->tls_key, err);
        if (!http.tls)
            return false;
    }
    site->http = tb_http_server_start(site->server->loop, &http, err);
    site->server->https = http.tls ? site->http : NULL;
    return site->http;
}

static void announce(const tb_site *site, tb_arena *arena)
{
    const tb_server_options *options = site->server->options;
    if (tb_admits_any_origin(site))
        tb_log(TB_WARN, "any web page may call this server; name the trusted ones with --allowed-origins");
    bool bracketed = strchr(options->address, ':');
    tb_str url = tb_format(arena, "%s://%s%s%s:%d", options->tls_cert ? "https" : "http", bracketed ? "[" : "",
                           options->address, bracketed ? "]" : "", tb_http_server_port(site->http));
    tb_log(TB_INFO, "Listening on %s", url.data);
    tb_log(TB_INFO, "Server ready to serve!");
    if (options->ui)
        tb_log(TB_INFO, "The web page is at %s/ui", url.data);
}

tb_front *tb_http_front_start(tb_server *server, tb_arena *arena, tb_error *err)
{
    tb_site *site = TB_NEW(arena, tb_site);
    site->front = (tb_front){drain, abort_visits};
    site->server = server;
    if (!tb_authorization_prepare(site, arena, err) || !read_challenge_file(site, arena, err))
        return NULL;
    if (!start_listening(site, arena, err))
        return NULL;
    site->on_loopback = tb_http_server_on_loopback(site->http);
    announce(site, arena);
    return &site->front;
}
