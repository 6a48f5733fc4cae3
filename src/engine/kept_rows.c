#include "engine/kept_rows.h"

#include "base/json.h"

void tb_kept_rows_set_names(tb_kept_rows *rows, tb_arena *arena, const tb_str *names, size_t count)
{
    tb_str *copies = TB_NEW_ARRAY(arena, tb_str, count + 1);
    for (size_t i = 0; i < count; i++)
        copies[i] = tb_str_copy(arena, names[i]);
    rows->names = copies;
    rows->column_count = count;
}

static tb_str cell_as_text(tb_arena *arena, const tb_value *cell)
{
    switch (cell->type) {
    case TB_NULL:
        return (tb_str){0};
    case TB_BOOL:
        return cell->boolean ? TB_STR("1") : TB_STR("0");
    case TB_INT:
    case TB_FLOAT:
    case TB_ARRAY:
    case TB_OBJECT:
        return tb_json_text(arena, cell);
    default:
        return cell->text.len ? tb_str_copy(arena, cell->text) : TB_STR("");
    }
}

size_t tb_kept_rows_add(tb_kept_rows *rows, tb_arena *arena, const tb_value *cells)
{
    size_t bytes = 0;
    for (size_t i = 0; i < rows->column_count; i++) {
        tb_str text = cell_as_text(arena, &cells[i]);
        TB_PUSH(arena, &rows->cells, text);
        bytes += sizeof text + text.len;
    }
    return bytes;
}
