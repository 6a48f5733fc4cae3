/* The first byte picks the engine, and the rest is a statement over a number, an array, an empty array and a map. */
#include "base/json.h"
#include "engine/in_list.h"
#include "engine/misplaced.h"

static const tb_param item = {.name = "item", .type = TB_PARAM_INTEGER};
static tb_param params[] = {
    {.name = "n", .type = TB_PARAM_INTEGER},
    {.name = "a", .type = TB_PARAM_ARRAY, .items = &item},
    {.name = "e", .type = TB_PARAM_ARRAY, .items = &item},
    {.name = "m", .type = TB_PARAM_MAP},
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size || memchr(bytes + 1, '\0', size - 1))
        return 0;
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_placeholders style = (tb_placeholders)(TB_PLACEHOLDERS_SQLITE + bytes[0] % 4);
    tb_query query = {.sql = tb_str_copy(&arena, (tb_str){(const char *)bytes + 1, size - 1}),
                      .params = {params, TB_COUNT(params), TB_COUNT(params)},
                      .values = tb_json_parse(&arena, TB_STR("[1, [2, 3], [], {}]"), &err)->array.items};
    tb_find_misplaced_placeholder(&arena, style, query.sql);
    if (tb_expand_in_lists(&arena, style, TB_QUOTING_MYSQL, &query, &err)) {
        /* Each value is still of its parameter's kind. */
        for (size_t i = 0; i < query.params.count; i++)
            if ((query.params.items[i].type == TB_PARAM_ARRAY) != (query.values[i].type == TB_ARRAY))
                __builtin_trap();
    } else if (err.kind != TB_ERR_TOOL) {
        __builtin_trap();
    }
    tb_arena_release(&arena);
    return 0;
}
