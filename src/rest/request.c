#include "rest/request.h"

#include "base/encoding.h"
#include "base/json.h"
#include "net/backoff.h"
#include "rest/credentials.h"
#include "rest/url.h"

enum { SHOWN_BYTES = 4000, CANCELLED_MIDWAY = 499 };

#define USUAL_TIMEOUT (120 * TB_SECOND)

typedef struct {
    tb_google_credentials *credentials; /* NULL unless the token is theirs */
    tb_str token;                       /* absent if none is sent */
    tb_fetched answer;
    const tb_value *json;
} attempt;

bool tb_rest_fail(const tb_rest_client *client, int status, tb_str message, tb_error *err)
{
    tb_error_kind kind = TB_ERR_TOOL;
    bool has_own_token = client->identity || client->log_in;
    if (status == 401 && (client->caller_token.data || has_own_token))
        kind = client->caller_token.data ? TB_ERR_AUTH : TB_ERR_INTERNAL;
    /* With the server's own token it is a mistyped project, a table without a grant or a quota: the model's to mend. */
    if (status == 403 && client->caller_token.data)
        kind = TB_ERR_FORBIDDEN;
    if (!message.len)
        return tb_fail(err, kind, "the service answered with HTTP status %d", status);
    return tb_fail(err, kind, "%.*s", TB_STR_ARG(tb_utf8_clip(message, SHOWN_BYTES)));
}

static bool take_token(const tb_rest_client *client, tb_arena *arena, const tb_stop *stop, tb_str rejected,
                       attempt *out, tb_error *err)
{
    if (client->caller_token.data) {
        out->token = tb_str_copy(arena, client->caller_token);
        return true;
    }
    if (!client->identity) {
        if (!client->log_in)
            return true;
        return client->log_in(client, arena, rejected, &out->token, err);
    }
    out->credentials = tb_rest_credentials(client->identity, err);
    if (!out->credentials)
        return false;
    return tb_google_token(out->credentials, arena, stop, &out->token, err);
}

static int64_t timeout_of(const tb_rest_client *client, const tb_rest_request *request)
{
    int64_t usual = client->timeout ? client->timeout : USUAL_TIMEOUT;
    int64_t timeout = request->timeout ? request->timeout : usual;
    if (!client->deadline.at)
        return timeout;
    int64_t left = client->deadline.at - tb_now();
    return TB_MAX(TB_MIN(timeout, left), TB_MILLISECOND);
}

static const char *url_of(const tb_rest_client *client, tb_arena *arena, const char *url, const attempt *try)
{
    if (try->credentials)
        url = tb_google_url_in(arena, tb_google_universe(try->credentials), url);
    if (!client->query.count)
        return url;
    tb_buf whole = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_text(&whole, url);
    tb_rest_url_add_query(&whole, client->query);
    return tb_buf_str(&whole).data;
}

/* The first of a name counts. Those that frame a request or pick its server are libcurl's. */
static void add_header(tb_arena *arena, tb_pairs *headers, const char *name, tb_str value)
{
    const char *const *reserved = TB_WORDS("host", "content-length", "transfer-encoding");
    bool is_reserved = tb_words_index(reserved, tb_str_lower(arena, tb_str_of(name))) >= 0;
    if (!is_reserved && !tb_pairs_get_nocase(*headers, name).data)
        TB_PUSH(arena, headers, (tb_pair){name, value});
}

static tb_pairs headers_of(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request,
                           const attempt *try)
{
    tb_pairs headers = {0};
    if (try->token.data && client->token_header)
        add_header(arena, &headers, client->token_header, try->token);
    else if (try->token.data)
        add_header(arena, &headers, "Authorization", tb_format(arena, "Bearer %s", try->token.data));
    TB_EACH (header, request->headers)
        add_header(arena, &headers, header->name, header->value);
    if (request->body.data)
        add_header(arena, &headers, "Content-Type",
                   tb_str_of(request->content_type ? request->content_type : "application/json"));
    TB_EACH (header, client->headers)
        add_header(arena, &headers, header->name, header->value);
    if (!client->identity)
        return headers;
    /* Google compresses only for an agent that has this word. */
    add_header(arena, &headers, "User-Agent", tb_format(arena, "%s (gzip)", tb_user_agent()));
    tb_str quota_project = tb_rest_quota_project(client->identity, try->credentials);
    if (quota_project.len)
        add_header(arena, &headers, "X-Goog-User-Project", quota_project);
    return headers;
}

static bool fetch(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_str rejected,
                  attempt *out, tb_error *err)
{
    bool is_cleanup = request->retries == TB_REST_CLEANUP;
    const tb_stop *stop = is_cleanup ? NULL : client->deadline.stop;
    if (!take_token(client, arena, stop, rejected, out, err))
        return false;
    tb_fetch wanted = {.method = request->method,
                       .url = url_of(client, arena, request->url, out),
                       .headers = headers_of(client, arena, request, out),
                       .body = request->body,
                       .timeout = timeout_of(client, request),
                       .reservation = client->reservation,
                       .stop = stop,
                       .grace = request->grace,
                       .repeatable = is_cleanup,
                       .sent_once = !is_cleanup,
                       .compressed = true,
                       .take = request->take,
                       .context = request->context};
    if (!client->http)
        return tb_http_fetch_once(arena, &wanted, &out->answer, err);
    return tb_http_fetch(client->http, arena, &wanted, &out->answer, err);
}

static bool try_once(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_str rejected,
                     attempt *out, tb_error *err)
{
    *out = (attempt){.answer.outcome = TB_FETCH_REFUSED};
    if (!fetch(client, arena, request, rejected, out, err))
        return false;
    if (request->admit && !request->admit(request->context, arena, &out->answer.body, err)) {
        out->answer.outcome = TB_FETCH_REFUSED;
        return false;
    }
    if (request->expects != TB_REST_TEXT || !tb_fetched_ok(&out->answer))
        out->json = tb_json_parse_reply(arena, out->answer.body, &(tb_error){.arena = arena});
    return true;
}

/* A streaming method's error is the last of its messages. */
static const tb_value *error_of(const attempt *last)
{
    bool is_wrapped = tb_is(last->json, TB_ARRAY) && last->json->array.count;
    return tb_get(is_wrapped ? &last->json->array.items[last->json->array.count - 1] : last->json, "error");
}

static tb_str reason_of(const attempt *last)
{
    const tb_value *details = tb_get(error_of(last), "errors");
    return tb_as_str(tb_is(details, TB_ARRAY) && details->array.count ? tb_get(details->array.items, "reason") : NULL);
}

/* Where Google, Elasticsearch, OAuth, FHIR and most others put their sentence. */
static tb_str message_of(const attempt *last)
{
    const tb_value *issues = tb_get(last->json, "issue"), *error = error_of(last);
    const tb_value *issue = tb_is(issues, TB_ARRAY) && issues->array.count ? issues->array.items : NULL;
    const tb_value *places[] = {tb_get(error, "message"),      tb_get(error, "reason"),
                                tb_get(last->json, "message"), tb_get(last->json, "error_description"),
                                tb_get(issue, "diagnostics"),  error};
    for (size_t i = 0; i < TB_COUNT(places); i++)
        if (tb_as_str(places[i]).len)
            return places[i]->text;
    return (tb_str){0};
}

/* Looker and others say only "Validation Failed" there, and list the fields at fault beside it. */
static tb_str with_details(tb_arena *arena, tb_str message, const tb_value *details)
{
    if (!tb_is(details, TB_ARRAY))
        return message;
    tb_buf whole = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&whole, message);
    TB_EACH (detail, details->array) {
        tb_str field = tb_as_str(tb_get(detail, "field")), sentence = tb_as_str(tb_get(detail, "message"));
        if (sentence.len)
            tb_buf_printf(&whole, "%s%.*s%s%.*s", whole.len ? "; " : "", TB_STR_ARG(field), field.len ? ": " : "",
                          TB_STR_ARG(sentence));
    }
    return tb_buf_str(&whole);
}

static bool is_transient(const tb_rest_client *client, const tb_rest_request *request, const attempt *last)
{
    if (last->answer.outcome == TB_FETCH_TIMED_OUT) /* a timeout that someone has set is meant as the end */
        return !request->timeout && !client->timeout;
    if (last->answer.outcome != TB_FETCH_ANSWERED)
        return last->answer.outcome == TB_FETCH_UNREACHABLE || last->answer.outcome == TB_FETCH_BROKEN;
    int status = last->answer.status;
    if (tb_fetched_ok(&last->answer))
        return false;
    if (status == 429 && !reason_of(last).len) /* with a reason it may be a quota, which waiting does not restore */
        return true;
    if (status == 500 || (status >= 502 && status <= 504))
        return true;
    return tb_words_index(TB_WORDS("backendError", "internalError", "rateLimitExceeded", "jobRateLimitExceeded"),
                          reason_of(last)) >= 0;
}

static bool may_have_acted(const attempt *last)
{
    if (last->answer.status) /* a server often redirects after it has done the work */
        return last->answer.status / 100 != 4 || last->answer.status == CANCELLED_MIDWAY;
    return last->answer.outcome != TB_FETCH_REFUSED && last->answer.outcome != TB_FETCH_UNREACHABLE;
}

/* What the caller may see of the service's message. */
static tb_str shown_message(const tb_rest_client *client, tb_arena *arena, const attempt *last)
{
    tb_str message = with_details(arena, message_of(last), tb_get(last->json, "errors"));
    bool echoes_token = message.len && last->token.len && tb_str_contains(message, last->token.data);
    if (echoes_token || client->hides_messages)
        return TB_STR("");
    message = tb_rest_hide_credentials(arena, message, client->headers);
    return tb_rest_hide_credentials(arena, message, client->query);
}

static bool conclude(const tb_rest_client *client, const tb_rest_request *request, const attempt *last,
                     tb_rest_reply *reply, tb_error *err)
{
    static const tb_value nothing = {.type = TB_NULL};
    reply->text = last->answer.body;
    reply->headers = last->answer.headers;
    if (!tb_fetched_ok(&last->answer)) {
        reply->json = error_of(last);
        reply->reason = reason_of(last);
        reply->message = shown_message(client, err->arena, last);
        return tb_rest_fail(client, last->answer.status, reply->message, err);
    }
    reply->json = last->json;
    if (request->take || request->expects == TB_REST_TEXT)
        return true;
    if (request->expects == TB_REST_JSON && !tb_str_trim(reply->text).len)
        reply->json = &nothing;
    bool is_expected = request->expects == TB_REST_JSON
                           ? reply->json != NULL
                           : tb_is(reply->json, request->expects == TB_REST_LIST ? TB_ARRAY : TB_OBJECT);
    if (!is_expected)
        return tb_rest_fail_malformed("it is not the JSON that was expected", err);
    return true;
}

static bool may_try_again(const tb_rest_request *request, const attempt *last, const tb_rest_reply *reply)
{
    if (!reply->is_transient || (request->take && tb_fetched_ok(&last->answer)))
        return false;
    return request->retries == TB_REST_REPEATABLE ||
           (request->retries == TB_REST_AT_MOST_ONCE && !reply->may_have_acted);
}

bool tb_rest_send(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_rest_reply *reply,
                  tb_error *err)
{
    *reply = (tb_rest_reply){0};
    tb_str rejected = {0};
    for (int tries = 1;; tries++) {
        attempt last;
        bool answered = try_once(client, arena, request, rejected, &last, err);
        reply->status = answered ? last.answer.status : 0;
        reply->may_have_acted |= may_have_acted(&last);
        reply->is_transient = is_transient(client, request, &last);

        /* A token of ours may have been revoked, so it is replaced once. The service did not act on that try. */
        bool is_own_token = last.token.data && !client->caller_token.data;
        if (reply->status == 401 && is_own_token && !rejected.data) {
            if (last.credentials)
                tb_google_token_reject(last.credentials, last.token);
            rejected = last.token;
            continue;
        }
        if (may_try_again(request, &last, reply)) {
            bool has_waited = tb_back_off(tries, client->deadline.stop);
            if (has_waited && !tb_deadline_passed(client->deadline))
                continue;
        }
        if (!answered)
            return false;
        return conclude(client, request, &last, reply, err);
    }
}
