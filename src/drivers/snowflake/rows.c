#include "drivers/snowflake/rows.h"

#include "base/encoding.h"
#include "base/json.h"
#include "engine/reply_size.h"

static tb_flow fail_malformed(tb_error *err)
{
    tb_error_set(err, TB_ERR_TOOL, "the server's rows are malformed");
    return TB_FAILED;
}

static tb_flow take_row(void *context, tb_arena *scratch, tb_value *cells, size_t count, tb_error *err)
{
    tb_snowflake_rows *self = context;
    if (count != self->types.count)
        return fail_malformed(err);
    for (size_t i = 0; i < count; i++)
        if (!tb_snowflake_convert(scratch, self->types.items[i], &cells[i]))
            return fail_malformed(err);
    self->count++;
    return tb_result_row(self->result, cells, err);
}

static tb_flow take_json_row(tb_snowflake_rows *self, tb_arena *scratch, const tb_value *row, tb_error *err)
{
    return tb_is(row, TB_ARRAY) ? take_row(self, scratch, row->array.items, row->array.count, err)
                                : fail_malformed(err);
}

void tb_snowflake_chunk_begin(tb_snowflake_rows *rows, tb_arena *scratch)
{
    rows->stream = tb_arrow_stream_new(scratch, rows->limit, take_row, rows);
    rows->row = tb_buf_new(scratch, rows->limit);
    rows->scanner = (tb_json_scanner){0};
    rows->depth = 0;
}

/* A chunk in JSON is rows with commas between them, and no brackets around. */
static tb_flow take_json_byte(tb_snowflake_rows *self, char c, tb_error *err)
{
    bool in_string = tb_json_in_string(&self->scanner, c);
    if (!self->depth && c != '[')
        return c == ',' || tb_is_space(c) ? TB_MORE : fail_malformed(err);
    tb_buf_add_char(&self->row, c);
    if (self->row.overflowed) {
        tb_error_set(err, TB_ERR_TOOL, "a row is larger than %zu bytes", self->limit);
        return TB_FAILED;
    }
    self->depth += in_string ? 0 : tb_json_nesting(c);
    if (self->depth)
        return TB_MORE;
    tb_arena scratch = {0};
    const tb_value *row = tb_json_parse_reply(&scratch, tb_buf_str(&self->row), &(tb_error){.arena = &scratch});
    tb_flow flow = take_json_row(self, &scratch, row, err);
    tb_arena_release(&scratch);
    self->row.len = 0;
    return flow;
}

tb_flow tb_snowflake_chunk_feed(tb_snowflake_rows *rows, tb_str piece, tb_error *err)
{
    size_t held = rows->is_arrow ? tb_arrow_pending_bytes(rows->stream) : rows->row.len;
    if (!tb_result_make_room(rows->result, 2 * (held + piece.len), err))
        return TB_FAILED;
    if (rows->is_arrow)
        return tb_arrow_feed(rows->stream, piece, err);
    tb_flow flow = TB_MORE;
    for (size_t i = 0; i < piece.len && flow == TB_MORE; i++)
        flow = take_json_byte(rows, piece.data[i], err);
    return flow;
}

static tb_flow take_first_rows(tb_snowflake_rows *self, tb_arena *scratch, const tb_value *data, tb_error *err)
{
    if (self->is_arrow) {
        tb_str bytes;
        if (!tb_base64_decode(scratch, tb_as_str(tb_get(data, "rowsetBase64")), TB_BASE64, &bytes))
            return fail_malformed(err);
        tb_snowflake_chunk_begin(self, scratch);
        return tb_snowflake_chunk_feed(self, bytes, err);
    }
    const tb_value *rowset = tb_get(data, "rowset");
    tb_flow flow = TB_MORE;
    for (size_t i = 0; tb_is(rowset, TB_ARRAY) && i < rowset->array.count && flow == TB_MORE; i++)
        flow = take_json_row(self, scratch, &rowset->array.items[i], err);
    return flow;
}

tb_flow tb_snowflake_rows_begin(tb_snowflake_rows *rows, const tb_value *data, tb_error *err)
{
    const tb_value *columns = tb_get(data, "rowtype");
    if (!tb_is(columns, TB_ARRAY))
        return fail_malformed(err);
    tb_arena scratch = {0};
    tb_str *names = TB_NEW_ARRAY(&scratch, tb_str, columns->array.count);
    TB_EACH (column, columns->array) {
        names[rows->types.count] = tb_as_str(tb_get(column, "name"));
        TB_PUSH(rows->arena, &rows->types, tb_snowflake_type_of(column));
    }
    tb_result_columns(rows->result, names, rows->types.count);
    rows->is_arrow = tb_str_is_nocase(tb_as_str(tb_get(data, "queryResultFormat")), "arrow");
    tb_flow flow = take_first_rows(rows, &scratch, data, err);
    tb_arena_release(&scratch);
    return flow;
}
