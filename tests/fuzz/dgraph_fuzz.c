/* The input is a mutation, and also its argument. Once that is bound, no $a may be left to bind. */
#include "drivers/dgraph/mutation.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str text = {(const char *)bytes, size};
    tb_params params = {0};
    TB_PUSH(&arena, &params, (tb_param){.name = "a"});
    tb_value value = tb_string(tb_str_slice(text, 0, TB_MIN(size, 64)));
    tb_buf once = tb_buf_new(&arena, TB_NO_LIMIT), again = tb_buf_new(&arena, TB_NO_LIMIT);
    if (tb_dgraph_check_mutation(text, params, &err) && tb_dgraph_bind(&once, text, params, &value, &err) &&
        !tb_dgraph_bind(&again, tb_buf_str(&once), params, &(tb_value){.type = TB_NULL}, &err))
        __builtin_trap();
    tb_arena_release(&arena);
    return 0;
}
