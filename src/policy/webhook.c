#include "policy/webhook.h"

#include "auth/digest.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/log.h"
#include "net/http_client.h"

#include <stdlib.h>

#define SECRET_VARIABLE "TOOLBOX_WEBHOOK_SECRET"
#define NOT_APPROVED "the write was not approved, and nothing was changed: "

enum { SHORTEST_KEY_BYTES = 24, MAX_ANSWER_BYTES = 64 << 10, MAX_REASON_BYTES = 1000 };

typedef TB_VEC(tb_str) signing_keys;

/* While a secret is being replaced, the variable holds the old and the new one, with a space between them. */
static bool read_keys(tb_arena *arena, signing_keys *keys, tb_error *err)
{
    tb_str rest = tb_str_trim(tb_str_of(getenv(SECRET_VARIABLE))), secret;
    const char *fault = rest.len ? NULL : "is not set";
    while (!fault && tb_str_next(&rest, ' ', &secret)) {
        tb_str key;
        if (!secret.len)
            continue;
        tb_str_skip(&secret, "whsec_");
        if (tb_base64_decode(arena, secret, TB_BASE64, &key) && key.len >= SHORTEST_KEY_BYTES)
            TB_PUSH(arena, keys, key);
        else
            fault = "is not 24 or more bytes in base64";
    }
    if (!fault)
        return true;
    return tb_fail(err, TB_ERR_CONFIG,
                   "\"confirmWebhook\" signs its requests with " SECRET_VARIABLE
                   ", which %s; make one with: echo whsec_$(openssl rand -base64 32)",
                   fault);
}

bool tb_webhook_prepare(tb_error *err)
{
    tb_arena scratch = {0};
    signing_keys keys = {0};
    bool has_keys = read_keys(&scratch, &keys, err);
    tb_arena_release(&scratch);
    return has_keys && tb_digest_prepare(err);
}

static bool sign(tb_arena *arena, const tb_webhook_message *message, tb_pairs *headers, tb_error *err)
{
    signing_keys keys = {0};
    if (!read_keys(arena, &keys, err))
        return false;
    tb_str timestamp = tb_format(arena, "%lld", (long long)(tb_wall_time() / TB_SECOND));
    tb_buf content = tb_buf_new(arena, TB_NO_LIMIT), signatures = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&content, "%s.%s.", message->id, timestamp.data);
    tb_buf_add(&content, message->body);
    TB_EACH (key, keys) {
        tb_buf_add_text(&signatures, signatures.len ? " v1," : "v1,");
        tb_buf_add_base64(&signatures, tb_hmac_sha256(arena, *key, tb_buf_str(&content)), TB_BASE64);
    }
    TB_PUSH(arena, headers, (tb_pair){"webhook-id", tb_str_of(message->id)});
    TB_PUSH(arena, headers, (tb_pair){"webhook-timestamp", timestamp});
    TB_PUSH(arena, headers, (tb_pair){"webhook-signature", tb_buf_str(&signatures)});
    return true;
}

/* The URL may hold a token, and the cause may name a private host, so the caller learns of neither. */
static bool fail_unanswered(const tb_call *call, const char *cause, tb_error *err)
{
    tb_log(TB_WARN, "tool \"%s\": \"confirmWebhook\" approved nothing: %s", call->tool_name, cause);
    return tb_fail(err, TB_ERR_REFUSED, NOT_APPROVED "the approval service gave no usable answer");
}

static bool fail_late(const tb_call *call, tb_error *err)
{
    return tb_fail(err, TB_ERR_REFUSED, NOT_APPROVED "no decision came within %s",
                   tb_duration_text(err->arena, call->policy->confirm_timeout));
}

static bool fail_declined(const tb_call *call, const tb_value *answer, tb_error *err)
{
    tb_str reason = tb_str_trim(tb_as_str(tb_get(answer, "reason")));
    if (!reason.len)
        return tb_fail(err, TB_ERR_REFUSED, NOT_APPROVED "it was declined");
    reason = tb_utf8_clip(call->redact(call, reason), MAX_REASON_BYTES); /* the service may know the tenant */
    return tb_fail(err, TB_ERR_REFUSED, NOT_APPROVED "it was declined: %.*s", TB_STR_ARG(reason));
}

/* NULL unless there is exactly one, since parsers differ in which of two they keep. */
static const tb_value *decision_in(const tb_value *answer)
{
    size_t count = 0;
    if (tb_is(answer, TB_OBJECT))
        TB_EACH (member, answer->object)
            count += tb_str_is(member->key, "approved");
    return count == 1 ? tb_get(answer, "approved") : NULL;
}

static bool judge_answer(tb_arena *arena, const tb_call *call, const tb_fetched *fetched, tb_error *err)
{
    if (!tb_fetched_ok(fetched))
        return fail_unanswered(call, tb_format(arena, "it answered with status %d", fetched->status).data, err);
    const tb_value *answer = tb_json_parse(arena, fetched->body, &(tb_error){.arena = arena});
    const tb_value *decision = decision_in(answer);
    if (!tb_is(decision, TB_BOOL))
        return fail_unanswered(call, "its answer is neither {\"approved\": true} nor {\"approved\": false}", err);
    if (!decision->boolean)
        return fail_declined(call, answer, err);
    return true;
}

/* It is sent once and follows no redirect: a person should get one question, from the service that was configured. */
static bool ask(tb_arena *arena, const tb_call *call, const tb_webhook_message *message, tb_error *err)
{
    tb_fetch request = {
        .url = call->policy->confirm_webhook,
        .content_type = "application/json",
        .body = message->body,
        .timeout = message->deadline - tb_now(),
        .max_bytes = MAX_ANSWER_BYTES,
        .stop = message->stop,
        .sent_once = true,
    };
    if (request.timeout < TB_MILLISECOND)
        return fail_late(call, err);
    tb_error cause = {.arena = arena};
    if (!sign(arena, message, &request.headers, &cause))
        return fail_unanswered(call, cause.message.data, err);
    tb_fetched fetched;
    if (tb_http_fetch_once(arena, &request, &fetched, &cause))
        return judge_answer(arena, call, &fetched, err);
    if (fetched.outcome == TB_FETCH_STOPPED)
        return tb_fail_stopped(err);
    if (fetched.outcome == TB_FETCH_TIMED_OUT)
        return fail_late(call, err);
    return fail_unanswered(call, cause.message.data, err);
}

bool tb_webhook_ask(const tb_call *call, const tb_webhook_message *message, tb_error *err)
{
    tb_arena scratch = {0};
    bool approved = ask(&scratch, call, message, err);
    tb_arena_release(&scratch);
    return approved;
}
