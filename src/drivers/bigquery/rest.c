#include "drivers/bigquery/rest.h"

#include "base/encoding.h"
#include "base/json.h"
#include "drivers/bigquery/page_trim.h"
#include "engine/reply_size.h"
#include "net/backoff.h"

enum { SHOWN_BYTES = 4000, SHOWN_REASON_BYTES = 40 };

#define USUAL_TIMEOUT (120 * TB_SECOND)

typedef struct {
    tb_google_credentials *credentials; /* NULL under client OAuth */
    tb_str token;
    tb_fetched answer;
    const tb_value *json;
    bool lacks_rows;
} attempt;

bool tb_bq_fail(const bq_client *client, int status, tb_str reason, tb_str message, tb_error *err)
{
    tb_error_kind kind = TB_ERR_TOOL;
    if (status == 401)
        kind = client->call->source->caller_token_header ? TB_ERR_AUTH : TB_ERR_INTERNAL;
    /* With the server's own token it is a mistyped project, a table without a grant or a quota: the model's to mend. */
    if (status == 403 && client->call->source->caller_token_header)
        kind = TB_ERR_FORBIDDEN;
    if (client->withholds_messages && message.len)
        return tb_fail(
            err, kind,
            "the job failed (%.*s), and BigQuery's message is withheld because it could quote rows that this "
            "tool does not show; if a value may be at fault, use SAFE_CAST, SAFE_DIVIDE and their kin",
            TB_STR_ARG(tb_utf8_clip(reason.len ? reason : TB_STR("no reason given"), SHOWN_REASON_BYTES)));
    if (!message.len)
        return tb_fail(err, kind, "Google answered with HTTP status %d", status);
    return tb_fail(err, kind, "%.*s", TB_STR_ARG(tb_utf8_clip(message, SHOWN_BYTES)));
}

static bool take_token(const bq_client *client, tb_arena *arena, bq_scope scope, const tb_stop *stop, attempt *out,
                       tb_error *err)
{
    if (client->call->source->caller_token_header) {
        out->token = tb_str_copy(arena, client->call->caller_token);
        return true;
    }
    out->credentials = tb_bq_credentials(client->source, scope, err);
    return out->credentials && tb_google_token(out->credentials, arena, stop, &out->token, err);
}

static const char *final_url(tb_arena *arena, const bq_request *request, const tb_google_credentials *credentials)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, credentials ? tb_google_url_in(arena, tb_google_universe(credentials), request->url)
                                      : request->url);
    if (request->scope == BQ_OWN_SCOPES)
        tb_bq_url_query(&url, "prettyPrint", TB_STR("false"));
    return tb_buf_str(&url).data;
}

static bool try_once(const bq_client *client, tb_arena *arena, const bq_request *request, attempt *out, tb_error *err)
{
    const tb_stop *stop = request->is_parting ? NULL : client->call->stop;
    *out = (attempt){.answer.outcome = TB_FETCH_REFUSED};
    if (!take_token(client, arena, request->scope, stop, out, err))
        return false;
    tb_fetch fetch = {.method = request->body.data ? "POST" : "GET",
                      .url = final_url(arena, request, out->credentials),
                      .content_type = request->body.data ? "application/json" : NULL,
                      .bearer = out->token.data,
                      .body = request->body,
                      .timeout = request->timeout ? request->timeout : USUAL_TIMEOUT,
                      .reservation = &client->call->result.reservation,
                      .stop = stop,
                      .repeatable = request->is_parting,
                      .sent_once = !request->is_parting,
                      .compressed = true};
    /* Google compresses only for an agent that has this word. */
    TB_PUSH(arena, &fetch.headers, (tb_pair){"User-Agent", tb_format(arena, "%s (gzip)", tb_user_agent())});
    tb_str quota_project = tb_str_of(client->source->quota_project);
    if (!quota_project.len && out->credentials)
        quota_project = tb_str_of(tb_google_quota_project(out->credentials));
    if (quota_project.len)
        TB_PUSH(arena, &fetch.headers, (tb_pair){"X-Goog-User-Project", quota_project});
    if (!tb_http_fetch(client->http, arena, &fetch, &out->answer, err))
        return false;
    tb_result *result = &client->call->result;
    if (request->is_page_of_rows)
        out->lacks_rows = tb_bq_trim_page(arena, &out->answer.body, tb_result_useful_bytes(result));
    if (!tb_result_make_room_for_json(result, out->answer.body, err)) {
        out->answer.outcome = TB_FETCH_REFUSED;
        return false;
    }
    out->json = tb_json_parse_reply(arena, out->answer.body, &(tb_error){.arena = arena});
    return true;
}

/* A streaming method wraps its error in an array. */
static const tb_value *error_of(const attempt *last)
{
    bool is_wrapped = tb_is(last->json, TB_ARRAY) && last->json->array.count;
    return tb_get(is_wrapped ? last->json->array.items : last->json, "error");
}

static tb_str reason_of(const attempt *last)
{
    const tb_value *details = tb_get(error_of(last), "errors");
    return tb_as_str(tb_is(details, TB_ARRAY) && details->array.count ? tb_get(details->array.items, "reason") : NULL);
}

static bool may_pass(const bq_request *request, const attempt *last)
{
    if (last->answer.outcome != TB_FETCH_ANSWERED)
        return last->answer.outcome == TB_FETCH_UNREACHABLE || last->answer.outcome == TB_FETCH_BROKEN ||
               (last->answer.outcome == TB_FETCH_TIMED_OUT && !request->timeout);
    int status = last->answer.status;
    if (status == 429 && !reason_of(last).len)
        return true;
    if (status == 500 || (status >= 502 && status <= 504))
        return true;
    return tb_words_index(TB_WORDS("backendError", "internalError", "rateLimitExceeded", "jobRateLimitExceeded"),
                          reason_of(last)) >= 0;
}

static bool may_have_acted(const attempt *last)
{
    if (last->answer.outcome == TB_FETCH_ANSWERED)
        return last->answer.status >= 500 || tb_fetched_ok(&last->answer);
    return last->answer.outcome != TB_FETCH_REFUSED && last->answer.outcome != TB_FETCH_UNREACHABLE;
}

static bool conclude(const bq_client *client, const bq_request *request, const attempt *last, bq_reply *reply,
                     tb_error *err)
{
    if (!tb_fetched_ok(&last->answer)) {
        tb_str message = tb_as_str(tb_get(error_of(last), "message"));
        bool echoes_token = message.len && tb_str_contains(message, last->token.data);
        reply->reason = reason_of(last);
        return tb_bq_fail(client, last->answer.status, reply->reason, echoes_token ? TB_STR("") : message, err);
    }
    reply->json = last->json;
    reply->lacks_rows = last->lacks_rows;
    return tb_is(last->json, request->is_list ? TB_ARRAY : TB_OBJECT) ||
           tb_bq_fail_malformed("it is not the JSON that was expected", err);
}

bool tb_bq_send(const bq_client *client, tb_arena *arena, const bq_request *request, bq_reply *reply, tb_error *err)
{
    *reply = (bq_reply){0};
    bool has_renewed = false;
    for (int tries = 1;; tries++) {
        attempt last;
        bool answered = try_once(client, arena, request, &last, err);
        reply->status = answered ? last.answer.status : 0;
        reply->may_have_acted |= may_have_acted(&last);
        reply->may_pass = may_pass(request, &last);
        bool is_last = request->is_parting || request->is_tried_once;
        if (reply->status == 401 && last.credentials && !has_renewed) {
            tb_google_token_reject(last.credentials, last.token);
            has_renewed = true;
        } else if (!reply->may_pass || is_last || !tb_back_off(tries, client->call->stop)) {
            return answered && conclude(client, request, &last, reply, err);
        }
    }
}

const tb_value *tb_bq_get(const bq_client *client, tb_buf *url, tb_error *err)
{
    bq_reply reply;
    return tb_bq_send(client, url->arena, &(bq_request){.url = tb_buf_str(url).data}, &reply, err) ? reply.json : NULL;
}

tb_buf tb_bq_url(const bq_client *client, tb_arena *arena, tb_str project)
{
    tb_buf url = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&url, client->source->base_url);
    tb_bq_url_add(&url, "projects", project);
    return url;
}

void tb_bq_url_add(tb_buf *url, const char *collection, tb_str id)
{
    tb_buf_printf(url, "/%s/", collection);
    tb_buf_add_url(url, id, TB_URL_PATH);
}

tb_buf tb_bq_dataset_url(const bq_client *client, bq_dataset dataset)
{
    tb_buf url = tb_bq_url(client, client->arena, dataset.project);
    tb_bq_url_add(&url, "datasets", dataset.dataset);
    return url;
}

void tb_bq_url_query(tb_buf *url, const char *name, tb_str value)
{
    if (!value.len)
        return;
    tb_buf_printf(url, "%c%s=", tb_str_contains(tb_buf_str(url), "?") ? '&' : '?', name);
    tb_buf_add_url(url, value, TB_URL_QUERY);
}

bool tb_bq_turn_page(const bq_client *client, bq_pager *pager, const tb_value *next, tb_error *err)
{
    pager->token = tb_str_copy(client->arena, tb_as_str(next));
    if (!(tb_is_missing(next) || tb_is(next, TB_STRING)) ||
        (pager->token.len && tb_map_put(client->arena, &pager->seen, pager->token, pager)))
        return tb_bq_fail_malformed("its page token leads nowhere", err);
    return true;
}
