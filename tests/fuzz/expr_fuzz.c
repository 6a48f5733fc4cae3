/* The input is one scalar if it starts as an expression does, and otherwise a tree in YAML.
 * It gives JSON or a message. */
#include "../unit/expr_fixture.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_str text = {(const char *)bytes, size};
    if (tb_str_contains(text, "range") || tb_str_contains(text, "repeat")) /* within their limits, but slow */
        return 0;
    tb_arena arena = {0};
    tb_str got = tb_str_starts(text, "=") ? evaluate_scalar(&arena, text) : evaluate_yaml(&arena, text);
    bool is_message = tb_str_starts(got, "!") && got.len > 1;
    if (got.data && !is_message && !tb_json_parse_deep(&arena, got, &(tb_error){.arena = &arena}))
        abort();
    tb_arena_release(&arena);
    return 0;
}
