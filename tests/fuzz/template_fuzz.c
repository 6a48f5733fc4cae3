/* The first byte picks the use, and the rest is the template. */
#include "base/json.h"
#include "template/template.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    const tb_value *data = tb_json_parse(
        &arena, TB_STR("{\"s\": \"a\\\"$/\", \"n\": 3, \"f\": 0.5, \"a\": [\"x\"], \"m\": {\"k\": null}}"), &err);
    const tb_template *template = tb_template_compile(&arena, (tb_str){(const char *)bytes + 1, size - 1},
                                                      (tb_template_use)(bytes[0] % (TB_TEMPLATE_FORM + 1)), &err);
    tb_buf out = tb_buf_new(&arena, 1 << 16);
    if (template)
        tb_template_render(template, data, &out, &err);
    tb_arena_release(&arena);
    return 0;
}
