/* The input is a chunk of rows, in Arrow and also in JSON. */
#include "../unit/snowflake_columns.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    for (const char *const *format = TB_WORDS("arrow", "json"); *format; format++) {
        tb_str rows = read_snowflake_chunk(&arena, *format, (tb_str){(const char *)bytes, size}, size / 2);
        if (rows.data && !tb_json_parse_deep(&arena, rows, &(tb_error){.arena = &arena}))
            __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
