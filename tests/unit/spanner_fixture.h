/* Runs the text of a reply through the readers of Spanner's stream, for the unit test and the fuzz target. */
#pragma once

#include "base/json.h"
#include "drivers/spanner/rows.h"
#include "rest/stream.h"

static inline tb_flow print_row(tb_spanner_rows *rows, tb_value *cells, tb_error *err)
{
    (void)err;
    for (size_t i = 0; i < rows->columns.count; i++) {
        tb_json_write(rows->context, &cells[i]);
        tb_buf_add_char(rows->context, i + 1 < rows->columns.count ? ' ' : '\n');
    }
    return TB_MORE;
}

/* A line for each row. Absent if the reply is refused. */
static inline tb_str rows_in_reply(tb_arena *arena, tb_str reply, size_t piece_bytes)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_error err = {.arena = arena};
    tb_spanner_rows rows = {.arena = arena, .max_row_bytes = 1 << 20, .take = print_row, .context = &out};
    tb_rest_stream stream = {.message = tb_buf_new(arena, 1 << 20), .take = tb_spanner_rows_add, .context = &rows};
    bool ok = true;
    for (size_t at = 0; ok && at < reply.len; at += piece_bytes)
        ok = tb_rest_stream_add(&stream, tb_str_slice(reply, at, TB_MIN(at + piece_bytes, reply.len)), &err);
    ok = ok && tb_rest_stream_is_whole(&stream) && tb_spanner_rows_finish(&rows, &err);
    tb_arena_release(&rows.scratch);
    return ok ? tb_buf_str(&out) : (tb_str){0};
}
