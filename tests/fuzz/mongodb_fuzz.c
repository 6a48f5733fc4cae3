/* The input is a rendered payload, and also a server's document less its length. A document that is read gives
 * valid JSON. */
#include "base/json.h"
#include "drivers/mongodb/documents.h"
#include "drivers/mongodb/operators.h"

static void check_document(tb_arena *arena, const bson_t *document)
{
    tb_error err = {.arena = arena};
    tb_value value;
    if (tb_bson_to_value(arena, document, &value, &err) &&
        !tb_json_parse_deep(arena, tb_json_text(arena, &value), &err))
        __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    const tb_value *payload =
        tb_mongo_parse_payload(&arena, (tb_str){(const char *)bytes, size}, TB_MONGO_EXPRESSIONS, &err);
    const bson_t *made = payload ? tb_bson_from_value(&arena, payload, &err) : NULL;
    if (made)
        check_document(&arena, made);

    uint32_t len = BSON_UINT32_TO_LE((uint32_t)size + sizeof len + 1);
    uint8_t *framed = tb_alloc(&arena, size + sizeof len + 1);
    memcpy(mempcpy(framed, &len, sizeof len), bytes, size);
    bson_t received;
    if (bson_init_static(&received, framed, size + sizeof len + 1))
        check_document(&arena, &received);
    tb_arena_release(&arena);
    return 0;
}
