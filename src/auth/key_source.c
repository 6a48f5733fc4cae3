#include "auth/key_source.h"

#include "base/json.h"
#include "base/log.h"
#include "base/number.h"

#include <pthread.h>

/* Tokens can cause this many fetches at once, and then one in each interval. */
enum { FETCH_BURST = 3, MAX_REDIRECTS = 5 };
#define FETCH_INTERVAL (10 * TB_SECOND)

enum { MAX_AGE_S = 3600 };
#define OUTAGE_GRACE (24 * 3600 * TB_SECOND) /* how long old keys serve while the issuer does not answer */

/* Shared by the event loop, which only tries the keys, and by the threads that may wait for a fetch. `lock` guards the
 * members after it, and is never held during I/O. A thread that needs both locks takes `fetch_lock` first. `keys` is
 * NULL until a fetch succeeds, and a failed fetch leaves the old ones. */
struct tb_key_source {
    const char *service, *url;
    tb_http_pool *http;
    pthread_mutex_t fetch_lock; /* held for a whole fetch, so never taken by the event loop */

    pthread_mutex_t lock;
    tb_key_set *keys;
    int64_t stale_at, last_fetch_ended;
    int64_t paid_until; /* each fetch moves it on by an interval */
    bool fetching;
};

static void free_source(void *resource)
{
    tb_key_source *source = resource;
    tb_key_set_free(source->keys);
    pthread_mutex_destroy(&source->lock);
    pthread_mutex_destroy(&source->fetch_lock);
}

tb_key_source *tb_key_source_new(tb_arena *arena, const char *service, const char *url, tb_http_pool *http)
{
    tb_key_source *source = TB_NEW(arena, tb_key_source);
    *source = (tb_key_source){.service = tb_text_copy(arena, service), .url = tb_text_copy(arena, url), .http = http};
    pthread_mutex_init(&source->lock, NULL);
    pthread_mutex_init(&source->fetch_lock, NULL);
    tb_arena_defer(arena, free_source, source);
    return source;
}

const tb_value *tb_ask_issuer(tb_http_pool *http, tb_arena *arena, tb_fetch request, tb_fetched *answer, tb_error *err)
{
    TB_PUSH(arena, &request.headers, (tb_pair){"Accept", TB_STR("application/json")});
    request.repeatable = true;
    request.timeout = TB_ISSUER_TIMEOUT;
    request.max_bytes = TB_ISSUER_MAX_BYTES;
    if (!tb_http_pool_fetch(http, arena, &request, answer, err))
        return NULL;
    const tb_value *document = answer->status == 200 ? tb_json_parse(arena, answer->body, err) : NULL;
    if (tb_is(document, TB_OBJECT))
        return document;
    if (answer->status == 200)
        tb_error_set(err, TB_ERR_AUTH, "the answer is no JSON object");
    else
        tb_error_set(err, TB_ERR_AUTH, "unexpected status %d", answer->status);
    return NULL;
}

static bool stays_encrypted(void *context, const char *url, tb_error *err)
{
    const tb_key_source *source = context;
    if (!tb_str_starts(tb_str_of(url), "https:") && !tb_str_starts(tb_str_of(source->url), "http:"))
        return tb_fail(err, TB_ERR_AUTH, "a redirect leaves https");
    return true;
}

static int64_t lifetime_of(const tb_fetched *answer)
{
    tb_str rest = tb_pairs_get_nocase(answer->headers, "Cache-Control"), directive;
    int64_t seconds;
    while (tb_str_next(&rest, ',', &directive)) {
        directive = tb_str_trim(directive);
        if (tb_str_skip(&directive, "max-age=") && tb_parse_int(directive, &seconds) && seconds > 0)
            return TB_MIN(seconds, MAX_AGE_S) * TB_SECOND;
    }
    return MAX_AGE_S * TB_SECOND;
}

void tb_key_source_fetch(tb_key_source *source)
{
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    tb_fetched answer;
    tb_fetch request = {
        .url = source->url, .max_redirects = MAX_REDIRECTS, .admit_redirect = stays_encrypted, .context = source};
    const tb_value *document = tb_ask_issuer(source->http, &scratch, request, &answer, &err);
    tb_key_set *keys = document ? tb_key_set_new(document, &err) : NULL;
    if (!keys)
        tb_log(TB_WARN, "auth service \"%s\": unable to fetch its keys: %s", source->service, err.message.data);

    pthread_mutex_lock(&source->lock);
    source->last_fetch_ended = tb_now();
    source->fetching = false;
    if (keys) {
        tb_key_set_free(source->keys);
        source->keys = keys;
        source->stale_at = source->last_fetch_ended + lifetime_of(&answer);
    }
    pthread_mutex_unlock(&source->lock);
    tb_arena_release(&scratch);
}

/* This and the next are called under the lock. */
static bool may_fetch(const tb_key_source *source, int64_t now)
{
    return source->paid_until <= now + (FETCH_BURST - 1) * FETCH_INTERVAL;
}

static tb_signature check_signature(tb_key_source *source, tb_arena *arena, const tb_jwt *jwt, int64_t now)
{
    return tb_key_set_verify(now < source->stale_at + OUTAGE_GRACE ? source->keys : NULL, arena, jwt);
}

tb_verdict tb_key_source_try(tb_key_source *source, tb_arena *arena, const tb_jwt *jwt)
{
    int64_t now = tb_now();
    pthread_mutex_lock(&source->lock);
    tb_signature signature = check_signature(source, arena, jwt, now);
    /* One request waits for old keys to be renewed, and the others go on with them meanwhile. */
    bool renews = now >= source->stale_at && !source->fetching && may_fetch(source, now);
    bool awaits_key = signature == TB_SIGNATURE_KEY_UNKNOWN && (source->fetching || may_fetch(source, now));
    pthread_mutex_unlock(&source->lock);
    if (renews || awaits_key)
        return TB_MUST_WAIT;
    return signature == TB_SIGNATURE_GOOD ? TB_VERIFIED : TB_REJECTED;
}

static bool claim_fetch(tb_key_source *source, int64_t asked)
{
    int64_t now = tb_now();
    pthread_mutex_lock(&source->lock);
    bool claimed = source->last_fetch_ended < asked && may_fetch(source, now);
    if (claimed) {
        source->paid_until = TB_MAX(source->paid_until, now) + FETCH_INTERVAL;
        source->fetching = true;
    }
    pthread_mutex_unlock(&source->lock);
    return claimed;
}

tb_verdict tb_key_source_verify(tb_key_source *source, tb_arena *arena, const tb_jwt *jwt, int64_t asked)
{
    pthread_mutex_lock(&source->fetch_lock);
    if (claim_fetch(source, asked))
        tb_key_source_fetch(source);
    pthread_mutex_unlock(&source->fetch_lock);

    pthread_mutex_lock(&source->lock);
    tb_signature signature = check_signature(source, arena, jwt, tb_now());
    pthread_mutex_unlock(&source->lock);
    return signature == TB_SIGNATURE_GOOD ? TB_VERIFIED : TB_REJECTED;
}
