/* The input is a compact cell as JSON, which also serves as parameters. */
#include "base/json.h"
#include "drivers/redis/falkor_values.h"

static bool name_of(void *context, tb_falkor_name_kind kind, int64_t id, tb_str *name, tb_error *err)
{
    (void)context, (void)kind;
    *name = TB_STR("name");
    return id >= 0 || tb_fail(err, TB_ERR_TOOL, "unknown");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    const tb_value *cell = tb_json_parse(&arena, (tb_str){(const char *)bytes, size}, &err);
    tb_value value, params = tb_object();
    if (cell && tb_falkor_decode(&(tb_falkor_decoder){.arena = &arena, .name_of = name_of}, cell, &value, &err) &&
        !tb_json_parse_deep(&arena, tb_json_text(&arena, &value), &err))
        __builtin_trap();
    if (cell) {
        tb_buf text = tb_buf_new(&arena, TB_NO_LIMIT);
        tb_object_add(&arena, &params, "v", *cell);
        if (tb_falkor_write_params(&text, &params, &err) && tb_str_has_nul(tb_buf_str(&text)))
            __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
