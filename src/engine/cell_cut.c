#include "engine/cell_cut.h"

#include "base/encoding.h"
#include "base/json.h"

static tb_value cut_to(tb_arena *arena, tb_str start, size_t whole_bytes)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add(&text, start);
    tb_buf_printf(&text, TB_CELL_CUT_MARK "%zu bytes]", whole_bytes);
    return tb_string(tb_buf_str(&text));
}

static tb_value cut_text(tb_arena *arena, const tb_value *cell, tb_str text, size_t limit)
{
    return text.len <= limit ? *cell : cut_to(arena, tb_utf8_clip(text, limit), text.len);
}

/* The limit counts the base64, since that is what a model reads. */
static tb_value cut_bytes(tb_arena *arena, const tb_value *cell, size_t limit)
{
    size_t kept = limit / 4 * 3;
    if (cell->text.len <= kept)
        return *cell;
    tb_buf start = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_base64(&start, tb_str_slice(cell->text, 0, kept), TB_BASE64);
    return cut_to(arena, tb_buf_str(&start), cell->text.len);
}

tb_value tb_cut_cell(tb_arena *arena, const tb_value *cell, size_t limit)
{
    switch (cell->type) {
    case TB_STRING:
        return cut_text(arena, cell, cell->text, limit);
    case TB_BYTES:
        return cut_bytes(arena, cell, limit);
    case TB_JSON:
    case TB_ARRAY:
    case TB_OBJECT:
        return cut_text(arena, cell, tb_json_text(arena, cell), limit);
    default:
        return *cell;
    }
}
