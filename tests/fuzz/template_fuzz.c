/* The first byte picks the use, and the rest is the template. A failure has a message, and a masked rendering with
 * nothing to mask is the plain one. */
#include "base/json.h"
#include "template/template.h"

#include <stdlib.h>

static void check_renderings(tb_arena *arena, const tb_template *template, const tb_value *data)
{
    tb_error err = {.arena = arena};
    tb_buf plain = tb_buf_new(arena, 1 << 16), masked = tb_buf_new(arena, 1 << 16);
    if (!tb_template_render(template, data, &plain, &err)) {
        if (err.kind != TB_ERR_TOOL || !err.message.len)
            abort();
        return;
    }
    if (!tb_template_render_masked(template, data, (tb_names){0}, "***", &masked, &err))
        abort();
    if (!tb_str_equal(tb_buf_str(&plain), tb_buf_str(&masked)))
        abort();
}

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
    if (template)
        check_renderings(&arena, template, data);
    else if (err.kind != TB_ERR_CONFIG || !err.message.len)
        abort();
    tb_arena_release(&arena);
    return 0;
}
