/* The input is the body of a page, that of a prepared statement, and an argument for each type. */
#include "base/json.h"
#include "drivers/cassandra/bind.h"
#include "drivers/cassandra/cells.h"
#include "drivers/cassandra/replies.h"

static tb_cql_frame frame_of(tb_str body)
{
    static tb_input input;
    input.unread = body;
    return (tb_cql_frame){.input = &input, .left = body.len, .allowance = 1 << 20};
}

/* Whatever is bound has to be a value of its type. */
static void bind_to_each_type(tb_arena *arena, tb_str text, tb_error *err)
{
    for (tb_cql_kind kind = TB_CQL_CUSTOM; kind <= TB_CQL_DURATION; kind++) {
        tb_cql_type type = {.kind = kind};
        tb_value value = tb_string(text);
        tb_buf bytes = tb_buf_new(arena, TB_NO_LIMIT);
        if (tb_cql_bind(&bytes, &type, &value, err) &&
            !tb_cql_decode(arena, &type, tb_str_from(tb_buf_str(&bytes), TB_CQL_INT), &value, err))
            __builtin_trap();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    tb_str text = {(const char *)bytes, size};
    tb_cql_frame frame = frame_of(text);
    tb_cql_frame_open(frame.input, &frame, &err);

    tb_result result;
    tb_result_init(&result, &arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = 1 << 16});
    frame = frame_of(text);
    if (tb_cql_read_page(&frame, &(tb_cql_rows){.arena = &arena, .result = &result, .row_limit = 1 << 16}, &err) &&
        tb_result_finish(&result, &err) && !tb_json_is_valid(tb_buf_str(&result.spool.buf)))
        __builtin_trap();
    tb_result_end_work(&result);

    tb_cql_prepared prepared = {0};
    frame = frame_of(text);
    tb_cql_read_prepared(&frame, 4, &prepared, &err);
    tb_arena_release(&prepared.arena);

    bind_to_each_type(&arena, text, &err);
    tb_arena_release(&arena);
    return 0;
}
