/* The input is a page of results: {"schema": {"fields": [...]}, "rows": [...]}. */
#include "base/json.h"
#include "drivers/bigquery/cells.h"
#include "drivers/bigquery/page_trim.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_call call = {.arena = &arena};
    tb_result_init(&call.result, &arena,
                   (tb_result_options){.format = size % 2 ? TB_FORMAT_TABLE : TB_FORMAT_ROWS, .ceiling = 1 << 16});
    tb_str text = {(const char *)bytes, size}, trimmed = text;
    const tb_value *page = tb_json_parse_reply(&arena, text, &err);
    if (tb_bq_trim_page(&arena, &trimmed, size / 4) && page && !tb_json_is_valid(trimmed))
        __builtin_trap();
    const bq_columns *columns = tb_bq_start_rows(&call, tb_get_path(page, "schema.fields"), &err);
    if (columns)
        tb_bq_add_rows(&call, columns, tb_get(page, "rows"), &err);
    tb_arena_release(&arena);
    return 0;
}
