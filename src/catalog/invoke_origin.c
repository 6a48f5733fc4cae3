#include "catalog/invoke_origin.h"

#include "base/encoding.h"
#include "base/system.h"

enum { MAX_GIVEN_ID_BYTES = 128 };

static uint64_t process_id; /* random, since containers all have the same pid */

static void choose_process_id(void)
{
    tb_random_bytes(&process_id, sizeof process_id);
}

void tb_number_invocation(tb_invocation *invocation)
{
    static _Atomic uint64_t count;
    if (!invocation->number)
        invocation->number = atomic_fetch_add_explicit(&count, 1, memory_order_relaxed) + 1;
}

tb_str tb_request_id(tb_arena *arena, const tb_invocation *invocation)
{
    tb_str given = tb_pairs_get_nocase(invocation->headers, "X-Request-Id");
    if (given.len)
        return tb_str_copy(arena, tb_utf8_clip(given, MAX_GIVEN_ID_BYTES));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_process_id);
    return tb_format(arena, "%016llx-%llu", (unsigned long long)process_id, (unsigned long long)invocation->number);
}
