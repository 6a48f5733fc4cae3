/* The input is a server's reply, which also serves as a map of slots and as an address. */
#include "base/json.h"
#include "drivers/redis/nodes.h"
#include "drivers/redis/resp.h"

static bool end(void *context, tb_str *bytes, tb_error *err)
{
    (void)context, (void)bytes;
    return tb_fail(err, TB_ERR_TOOL, "ended");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_resp_input input = {.fill = end, .unread = {(const char *)bytes, size}};
    tb_resp_reply reply;
    tb_redis_address_parse(&arena, input.unread, &(tb_redis_address){0});
    if (tb_resp_read(&input, &arena, 1 << 12, &reply, &err) && !reply.is_error) {
        const tb_value *value = tb_json_parse_reply(&arena, reply.text, &err);
        if (!value)
            __builtin_trap();
        tb_redis_nodes_learn(tb_redis_nodes_new(&arena), value, "host");
    }
    /* A reply that is too long to keep ends where it would if it were kept. */
    tb_resp_input kept = {.fill = end, .unread = {(const char *)bytes, size}}, dropped = kept;
    dropped.useful_bytes = 1 + size % 8;
    if (tb_resp_read(&kept, &arena, 1 << 12, &reply, &err)) {
        if (!tb_resp_read(&dropped, &arena, 1 << 12, &reply, &err) || kept.unread.len != dropped.unread.len)
            __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
