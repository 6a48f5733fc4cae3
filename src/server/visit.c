#include "server/visit.h"

#include "base/log.h"
#include "net/http_status.h"
#include "observability/metrics.h"

static void on_hang_up(void *context)
{
    tb_visit *visit = context;
    visit->gone.reason = TB_CANCELLED;
    if (visit->cancel)
        visit->cancel(visit->context);
}

static void drop_catalog(tb_visit *visit)
{
    if (visit->catalog)
        tb_catalog_release(visit->catalog);
    visit->catalog = NULL;
    visit->identity = (tb_identity){0}; /* it points into the catalog */
}

static void on_end(void *context)
{
    tb_visit *visit = context;
    drop_catalog(visit);
    visit->server->unfinished--;
}

tb_visit *tb_visit_new(tb_site *site, tb_http_exchange *exchange)
{
    tb_visit *visit = TB_NEW(&exchange->arena, tb_visit);
    visit->site = site;
    visit->server = site->server;
    visit->exchange = exchange;
    visit->request = &exchange->request;
    visit->arena = &exchange->arena;
    visit->catalog = tb_catalog_retain(site->server->catalog);
    visit->started = tb_log_wants(TB_INFO) ? tb_now() : 0;
    exchange->hang_up = on_hang_up;
    exchange->context = visit;
    site->server->unfinished++;
    tb_arena_defer(visit->arena, on_end, visit);
    return visit;
}

void tb_visit_renew_catalog(tb_visit *visit)
{
    drop_catalog(visit);
    visit->catalog = tb_catalog_retain(visit->server->catalog);
}

/* A query binds parameters, secure ones too, so only its names are logged. A piece without "=" may be the tail of
 * a value whose "&" was not escaped. */
static void add_query_names(tb_buf *line, tb_str query)
{
    char separator = '?';
    for (tb_str pair, name; tb_str_next(&query, '&', &pair);) {
        if (!tb_str_next(&pair, '=', &name) || !pair.data)
            continue;
        tb_buf_add_char(line, separator);
        tb_buf_add(line, name);
        separator = '&';
    }
}

static void log_access(const tb_visit *visit, int status)
{
    if (!visit->started)
        return;
    const tb_request *request = visit->request;
    tb_arena scratch = {0}; /* a worker may have the visit's */
    tb_buf target = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_buf_add(&target, request->path);
    add_query_names(&target, request->query);
    long long microseconds = (tb_now() - visit->started) / 1000;
    if (tb_stopped(&visit->gone))
        tb_log(TB_INFO, "%s %s => the client left (%lldµs)", request->method.data, tb_buf_str(&target).data,
               microseconds);
    else
        tb_log(TB_INFO, "%s %s => HTTP %d (%lldµs) for %s", request->method.data, tb_buf_str(&target).data, status,
               microseconds, tb_http_exchange_peer(visit->exchange));
    tb_arena_release(&scratch);
}

void tb_visit_reply(tb_visit *visit, int status, const char *content_type, const tb_payload *body)
{
    log_access(visit, status);
    if (status >= 400 && !tb_stopped(&visit->gone))
        tb_metrics_note_http_error(status);
    tb_http_exchange_reply(visit->exchange, status, content_type, body);
}

void tb_visit_reply_text(tb_visit *visit, int status, const char *content_type, tb_str body)
{
    tb_visit_reply(visit, status, content_type, &(tb_payload){.head = body});
}

void tb_visit_fail(tb_visit *visit, int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_str message = tb_vformat(visit->arena, format, args);
    va_end(args);
    tb_visit_reply_text(visit, status, TB_JSON_TYPE, tb_http_error_body(visit->arena, status, message));
}

void tb_visit_not_found(tb_visit *visit)
{
    tb_visit_fail(visit, 404, "nothing is served at this path");
}

void tb_visit_start_stream(tb_visit *visit, bool is_lasting)
{
    log_access(visit, 200);
    if (is_lasting)
        drop_catalog(visit);
    visit->streaming = true;
    tb_http_exchange_start_stream(visit->exchange);
}

void tb_visit_end_stream(tb_visit *visit)
{
    tb_http_exchange_end_stream(visit->exchange);
}
