#include "server/mcp_http.h"

#include "base/encoding.h"
#include "base/system.h"
#include "observability/telemetry.h"
#include "server/authorization.h"

#include <search.h>

#define SESSION_PARAMETER "sessionId"

typedef struct tb_sse_stream {
    tb_str id;
    tb_visit *visit;
    tb_mcp_session *session;
    tb_str known_group; /* absent if the client made the name up */
    int64_t opened;
    size_t unanswered;
    LIST_ENTRY(tb_sse_stream) link;
} sse_stream;

typedef struct {
    tb_mcp_request request;
    tb_visit *visit;
    tb_loop_message loop_message;
    tb_str stream_id; /* looked up at each use, since the stream may close first */
} message;

static int compare_streams(const void *a, const void *b)
{
    return tb_str_compare(((const sse_stream *)a)->id, ((const sse_stream *)b)->id);
}

static sse_stream *find_stream(tb_site *site, tb_str id)
{
    sse_stream **found =
        id.len ? (sse_stream **)tfind(&(sse_stream){.id = id}, &site->streams_by_id, compare_streams) : NULL;
    return found ? *found : NULL;
}

static void send_event(void *visit, tb_str text)
{
    tb_http_exchange_send_event(((tb_visit *)visit)->exchange, "message", &(tb_payload){.head = text});
}

static void end_stream(void *context)
{
    sse_stream *stream = context;
    tdelete(stream, &stream->visit->site->streams_by_id, compare_streams);
    LIST_REMOVE(stream, link);
    tb_mcp_session_close(stream->session);
    tb_telemetry_session_closed(TB_MCP_SSE, stream->known_group, stream->opened);
    tb_visit_end_stream(stream->visit);
}

void tb_end_idle_sse_streams(tb_site *site)
{
    for (sse_stream *stream = LIST_FIRST(&site->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, link);
        if (!stream->unanswered)
            end_stream(stream);
    }
}

/* False if it has ended the visit. */
static bool read_query(tb_visit *visit, tb_pairs *bindings, tb_str *stream_id)
{
    tb_error err = {.arena = visit->arena};
    tb_pairs query;
    if (!tb_query_parse(visit->arena, visit->request->query, &query, &err)) {
        tb_visit_fail(visit, 400, "%s", err.message.data);
        return false;
    }
    *stream_id = tb_pairs_get(query, SESSION_PARAMETER);
    TB_EACH (pair, query)
        if (strcmp(pair->name, SESSION_PARAMETER) != 0)
            TB_PUSH(visit->arena, bindings, *pair);
    return true;
}

static bool client_uses_https(const tb_visit *visit)
{
    tb_str forwarded = tb_request_header(visit->request, "x-forwarded-proto"), first;
    if (forwarded.len && tb_str_next(&forwarded, ',', &first))
        return tb_str_is_nocase(tb_str_trim(first), "https");
    return visit->server->options->tls_cert;
}

static tb_str endpoint_of(const sse_stream *stream, tb_pairs bindings)
{
    const tb_visit *visit = stream->visit;
    tb_buf url = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_buf_printf(&url, "%s://%.*s/mcp%s", client_uses_https(visit) ? "https" : "http",
                  TB_STR_ARG(tb_request_header(visit->request, "host")), visit->name.len ? "/" : "");
    tb_buf_add_url(&url, visit->name, TB_URL_PATH);
    tb_buf_add_char(&url, '?');
    TB_EACH (binding, bindings) {
        tb_buf_add_url(&url, tb_str_of(binding->name), TB_URL_QUERY);
        tb_buf_add_char(&url, '=');
        tb_buf_add_url(&url, binding->value, TB_URL_QUERY);
        tb_buf_add_char(&url, '&');
    }
    tb_buf_printf(&url, SESSION_PARAMETER "=%s", stream->id.data);
    return tb_buf_str(&url);
}

void tb_serve_sse_stream(tb_visit *visit)
{
    tb_pairs bindings = {0};
    tb_str ignored_id;
    if (!read_query(visit, &bindings, &ignored_id))
        return;
    sse_stream *stream = TB_NEW(visit->arena, sse_stream);
    stream->id = tb_str_of(tb_random_uuid(visit->arena));
    stream->visit = visit;
    stream->session = tb_mcp_session_open(visit->server->mcp, visit->name, send_event, visit);
    stream->opened = tb_now();
    if (tb_catalog_group(visit->catalog, visit->name))
        stream->known_group = visit->name;
    tb_telemetry_session_opened(TB_MCP_SSE, stream->known_group);
    tb_must(tsearch(stream, &visit->site->streams_by_id, compare_streams));
    LIST_INSERT_HEAD(&visit->site->streams, stream, link);
    visit->cancel = end_stream;
    visit->context = stream;
    tb_visit_start_stream(visit, true);
    tb_http_exchange_send_event(visit->exchange, "endpoint", &(tb_payload){.head = endpoint_of(stream, bindings)});
}

static void emit(tb_mcp_request *request, tb_str text)
{
    message *m = TB_OWNER_OF(request, message, request);
    if (m->stream_id.len) {
        sse_stream *stream = find_stream(m->visit->site, m->stream_id);
        if (stream)
            send_event(stream->visit, text);
        return;
    }
    if (!m->visit->streaming)
        tb_visit_start_stream(m->visit, !tb_mcp_is_working(request));
    send_event(m->visit, text);
}

static void answer(tb_mcp_request *request, const tb_mcp_reply *reply)
{
    message *m = TB_OWNER_OF(request, message, request);
    tb_visit *visit = m->visit;
    const tb_payload *body = reply->status == 202 ? NULL : &reply->body;
    sse_stream *stream = find_stream(visit->site, m->stream_id);
    if (stream)
        stream->unanswered--;
    if (body && (stream || visit->streaming))
        tb_http_exchange_send_event((stream ? stream->visit : visit)->exchange, "message", body);
    if (visit->streaming) {
        tb_visit_end_stream(visit);
        return;
    }
    if (reply->session_id)
        tb_visit_add_header(visit, "Mcp-Session-Id", tb_str_of(reply->session_id));
    if (reply->missing_scopes.count)
        tb_challenge_for_scopes(visit, reply->missing_scopes);
    tb_visit_reply(visit, reply->status, body ? TB_JSON_TYPE : NULL, body);
}

static void resume(tb_loop_message *loop_message)
{
    tb_mcp_resume(&TB_OWNER_OF(loop_message, message, loop_message)->request);
}

static void wake(tb_mcp_request *request)
{
    message *m = TB_OWNER_OF(request, message, request);
    tb_mailbox_post(&m->visit->server->mailbox, &m->loop_message);
}

static void cancel(void *request)
{
    tb_mcp_cancel(request);
}

void tb_serve_mcp_message(tb_visit *visit)
{
    tb_pairs bindings = {0};
    tb_str stream_id;
    if (!read_query(visit, &bindings, &stream_id))
        return;
    sse_stream *stream = find_stream(visit->site, stream_id);
    if (stream_id.len && !stream) {
        tb_visit_fail(visit, 400, "there is no open SSE stream with this " SESSION_PARAMETER);
        return;
    }
    if (stream)
        stream->unanswered++;
    message *m = tb_alloc_raw(visit->arena, sizeof *m);
    *m = (message){.request = {.arena = visit->arena,
                               .transport = stream ? TB_MCP_SSE : TB_MCP_HTTP,
                               .body = visit->request->body,
                               .body_too_big = visit->request->body_too_large,
                               .group = visit->name,
                               .headers = visit->request->headers,
                               .bindings = bindings,
                               .client_address = tb_visit_client_address(visit),
                               .identity = &visit->identity,
                               .session = stream ? stream->session : NULL,
                               .answer = answer,
                               .wake = wake,
                               .emit = emit},
                   .visit = visit,
                   .loop_message.deliver = resume,
                   .stream_id = stream_id};
    visit->cancel = cancel;
    visit->context = &m->request;
    tb_mcp_handle(visit->server->mcp, &m->request);
}
