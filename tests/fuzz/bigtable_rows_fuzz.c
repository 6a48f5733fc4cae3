/* The input is a line of JSON, {"metadata": ..., "messages": [...]}, and then the bytes of one more batch. That batch
 * gets its right checksum, which a fuzzer would never find. */
#include "base/json.h"
#include "drivers/hosted/bigtable_rows.h"
#include "drivers/hosted/crc32c.h"

static tb_flow check_row(void *context, const tb_value *cells, tb_error *err)
{
    const tb_bigtable_rows *rows = context;
    for (size_t i = 0; i < rows->columns.count; i++)
        if (!tb_json_text(err->arena, &cells[i]).len)
            __builtin_trap();
    return TB_MORE;
}

static void read_rows(tb_bigtable_rows *rows, const tb_value *messages, tb_str batch, tb_error *err)
{
    if (tb_is(messages, TB_ARRAY))
        TB_EACH (message, messages->array)
            if (tb_bigtable_rows_add(rows, message, err) != TB_MORE)
                return;
    tb_bigtable_rows_rewind(rows);
    tb_buf_add(&rows->pending, batch);
    tb_value last = tb_object();
    tb_object_add(err->arena, &last, "batchChecksum", tb_int(tb_crc32c(0, batch)));
    tb_object_add(err->arena, &last, "resumeToken", tb_string(TB_STR("dA==")));
    if (tb_bigtable_rows_add(rows, &last, err) == TB_MORE && rows->pending.len)
        __builtin_trap();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str rest = {(const char *)bytes, size}, line = {0};
    tb_str_next(&rest, '\n', &line);
    const tb_value *head = tb_json_parse(&arena, line, &err);
    tb_bigtable_rows rows = {.pending = tb_buf_new(&arena, 1 << 16),
                             .token = tb_buf_new(&arena, TB_NO_LIMIT),
                             .take_row = check_row,
                             .context = &rows};
    if (tb_bigtable_columns(&arena, tb_get(head, "metadata"), &rows.columns, &err))
        read_rows(&rows, tb_get(head, "messages"), rest, &err);
    tb_arena_release(&arena);
    return 0;
}
