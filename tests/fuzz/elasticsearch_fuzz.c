/* The input is the answer to an ES|QL query. */
#include "base/json.h"
#include "drivers/elasticsearch/answer.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_result result;
    tb_result_init(&result, &arena, (tb_result_options){.wrap = TB_WRAP_JSON, .max_rows = 3, .ceiling = 1 << 16});
    tb_esql_answer *answer = tb_esql_answer_new(&arena, &result, 1 << 10);
    tb_flow flow = tb_esql_answer_feed(answer, (tb_str){(const char *)bytes, size}, &err);
    bool ok = flow == TB_ENOUGH || (flow == TB_MORE && tb_esql_answer_finish(answer, &err));
    if (ok && tb_result_finish(&result, &err) && !tb_json_parse_deep(&arena, tb_buf_str(&result.spool.buf), &err))
        __builtin_trap();
    tb_arena_release(&arena);
    return 0;
}
