#include "rest/request.h"

#include "base/encoding.h"
#include "base/json.h"
#include "net/backoff.h"

enum { SHOWN_BYTES = 4000 };

#define USUAL_TIMEOUT (120 * TB_SECOND)

typedef struct {
    tb_google_credentials *credentials; /* NULL with a caller's token */
    tb_str token;
    tb_fetched answer;
    const tb_value *json;
} attempt;

bool tb_rest_fail(const tb_rest_client *client, int status, tb_str message, tb_error *err)
{
    tb_error_kind kind = TB_ERR_TOOL;
    if (status == 401)
        kind = client->caller_token.data ? TB_ERR_AUTH : TB_ERR_INTERNAL;
    /* With the server's own token it is a mistyped project, a table without a grant or a quota: the model's to mend. */
    if (status == 403 && client->caller_token.data)
        kind = TB_ERR_FORBIDDEN;
    if (!message.len)
        return tb_fail(err, kind, "Google answered with HTTP status %d", status);
    return tb_fail(err, kind, "%.*s", TB_STR_ARG(tb_utf8_clip(message, SHOWN_BYTES)));
}

static bool take_token(const tb_rest_client *client, tb_arena *arena, const tb_stop *stop, attempt *out, tb_error *err)
{
    if (client->caller_token.data) {
        out->token = tb_str_copy(arena, client->caller_token);
        return true;
    }
    out->credentials = tb_rest_credentials(client->identity, err);
    return out->credentials && tb_google_token(out->credentials, arena, stop, &out->token, err);
}

static int64_t timeout_of(const tb_rest_client *client, const tb_rest_request *request)
{
    int64_t timeout = request->timeout ? request->timeout : USUAL_TIMEOUT;
    if (!client->deadline.at)
        return timeout;
    int64_t left = client->deadline.at - tb_now();
    return TB_MAX(TB_MIN(timeout, left), TB_MILLISECOND);
}

static bool fetch(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, attempt *out,
                  tb_error *err)
{
    bool is_parting = request->retries == TB_REST_PARTING;
    const tb_stop *stop = is_parting ? NULL : client->deadline.stop;
    if (!take_token(client, arena, stop, out, err))
        return false;
    const tb_google_credentials *credentials = out->credentials;
    tb_fetch wanted = {.method = request->body.data ? "POST" : "GET",
                       .url = credentials ? tb_google_url_in(arena, tb_google_universe(credentials), request->url)
                                          : request->url,
                       .content_type = request->body.data ? "application/json" : NULL,
                       .bearer = out->token.data,
                       .body = request->body,
                       .timeout = timeout_of(client, request),
                       .reservation = client->reservation,
                       .stop = stop,
                       .grace = request->grace,
                       .repeatable = is_parting,
                       .sent_once = !is_parting,
                       .compressed = true};
    /* Google compresses only for an agent that has this word. */
    TB_PUSH(arena, &wanted.headers, (tb_pair){"User-Agent", tb_format(arena, "%s (gzip)", tb_user_agent())});
    tb_str quota_project = tb_rest_quota_project(client->identity, credentials);
    if (quota_project.len)
        TB_PUSH(arena, &wanted.headers, (tb_pair){"X-Goog-User-Project", quota_project});
    return client->http ? tb_http_fetch(client->http, arena, &wanted, &out->answer, err)
                        : tb_http_fetch_once(arena, &wanted, &out->answer, err);
}

static bool try_once(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, attempt *out,
                     tb_error *err)
{
    *out = (attempt){.answer.outcome = TB_FETCH_REFUSED};
    if (!fetch(client, arena, request, out, err))
        return false;
    if (request->admit && !request->admit(request->context, arena, &out->answer.body, err)) {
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

static bool may_pass(const tb_rest_request *request, const attempt *last)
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

static bool conclude(const tb_rest_client *client, const tb_rest_request *request, const attempt *last,
                     tb_rest_reply *reply, tb_error *err)
{
    if (!tb_fetched_ok(&last->answer)) {
        tb_str message = tb_as_str(tb_get(error_of(last), "message"));
        bool echoes_token = message.len && tb_str_contains(message, last->token.data);
        reply->reason = reason_of(last);
        reply->message = echoes_token ? TB_STR("") : message;
        return tb_rest_fail(client, last->answer.status, reply->message, err);
    }
    reply->json = last->json;
    return tb_is(last->json, request->is_list ? TB_ARRAY : TB_OBJECT) ||
           tb_rest_fail_malformed("it is not the JSON that was expected", err);
}

bool tb_rest_send(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_rest_reply *reply,
                  tb_error *err)
{
    *reply = (tb_rest_reply){0};
    bool has_renewed = false;
    for (int tries = 1;; tries++) {
        attempt last;
        bool answered = try_once(client, arena, request, &last, err);
        reply->status = answered ? last.answer.status : 0;
        reply->may_have_acted |= may_have_acted(&last);
        reply->may_pass = may_pass(request, &last);
        if (reply->status == 401 && last.credentials && !has_renewed) {
            tb_google_token_reject(last.credentials, last.token);
            has_renewed = true;
            continue;
        }
        bool tries_again = reply->may_pass && request->retries == TB_REST_REPEATABLE &&
                           tb_back_off(tries, client->deadline.stop) && !tb_deadline_passed(client->deadline);
        if (!tries_again)
            return answered && conclude(client, request, &last, reply, err);
    }
}
