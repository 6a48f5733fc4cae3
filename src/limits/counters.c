#include "limits/counters.h"

#include "auth/digest.h"
#include "base/system.h"

#include <pthread.h>

#define MINUTE (60 * TB_SECOND)

static char own_secret[32]; /* for the life of the process, so that a reload resets no count */

static void choose_own_secret(void)
{
    tb_random_bytes(own_secret, sizeof own_secret);
}

bool tb_counters_prepare(tb_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_own_secret);
    return tb_digest_prepare(err);
}

static tb_counter_key key_of(tb_arena *arena, const tb_state *state, tb_measure measure, const char *owner, tb_str name)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_printf(&text, "counter %d %zu %s", (int)measure, strlen(owner), owner);
    tb_buf_add(&text, name);
    tb_str secret = state->source ? state->secret : (tb_str){own_secret, sizeof own_secret};
    tb_counter_key key;
    memcpy(key.bytes, tb_hmac_sha256(arena, secret, tb_buf_str(&text)).data, sizeof key.bytes);
    return key;
}

static tb_optional_int limit_of(const tb_caller_limits *limits, tb_measure measure)
{
    if (measure == TB_CONCURRENT_CALLS)
        return limits->concurrent_calls;
    return measure == TB_CALLS_PER_MINUTE ? limits->calls_per_minute : limits->bytes_billed_per_day;
}

tb_counters tb_counters_for(tb_arena *arena, const tb_caller_rules *rules, tb_measure measure)
{
    tb_counters counters = {.measure = measure, .group = rules->group};
    for (size_t i = 0; i < TB_MIN(rules->count, TB_MAX_RULES); i++) {
        tb_optional_int limit = limit_of(rules->items[i].limits, measure);
        if (!limit.given)
            continue;
        const char *owner = rules->items[i].owner;
        tb_counter_key key = key_of(arena, rules->state, measure, owner, rules->items[i].caller);
        counters.items[counters.count++] = (tb_counter){.key = key, .limit = limit.value, .owner = owner};
    }
    return counters;
}

tb_counters tb_counters_for_confirmation(tb_arena *arena, const tb_state *state, tb_str nonce)
{
    tb_counter once = {.key = key_of(arena, state, TB_CONFIRMATIONS, "", nonce), .limit = 1};
    return (tb_counters){.measure = TB_CONFIRMATIONS, .group = "", .items = {once}, .count = 1};
}

int tb_counter_key_compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(tb_counter_key));
}

tb_duration tb_window_length(tb_measure measure)
{
    static const int64_t minutes[TB_MEASURE_COUNT] = {
        [TB_CALLS_PER_MINUTE] = 1,
        [TB_BYTES_PER_DAY] = 24 * 60,
        /* Far past a confirmation's expiry, even by another replica's clock. */
        [TB_CONFIRMATIONS] = 60,
    };
    return (tb_duration){minutes[measure] * MINUTE};
}

const char *tb_charge_time_left(tb_arena *arena, const tb_charge *charge)
{
    int64_t seconds = (charge->time_left.nanoseconds + TB_SECOND - 1) / TB_SECOND;
    return tb_duration_text(arena, (tb_duration){TB_MAX(seconds, 1) * TB_SECOND});
}
