/* The input is a page of an answer, which comes twice. */
#include "base/json.h"
#include "drivers/trino/page.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_result result;
    tb_result_init(&result, &arena, (tb_result_options){.wrap = TB_WRAP_JSON, .max_rows = 3, .ceiling = 1 << 16});
    tb_trino_answer answer = {.arena = &arena, .result = &result};
    bool ok = true;
    for (int page = 0; ok && page < 2; page++)
        ok = tb_trino_read_page(&answer, (tb_str){(const char *)bytes, size}, &err) && answer.flow != TB_FAILED;
    if (ok && tb_result_finish(&result, &err) && !tb_json_parse_deep(&arena, tb_buf_str(&result.spool.buf), &err))
        __builtin_trap();
    tb_result_end_work(&result);
    tb_arena_release(&arena);
    return 0;
}
