#include "cli/terminal.h"

#include "base/encoding.h"
#include "base/json.h"
#include "os/terminal.h"

#include <inttypes.h>

enum { MOST_LISTED_NAMES = 20 };
enum { WIDEST_COLUMN = 60 }; /* a longer cell is shown whole, but does not widen the other rows */

typedef struct {
    size_t width;
    bool has_text; /* a column of numbers is aligned on the right */
} column;

void tb_buf_add_printable(tb_buf *buf, tb_str text, const char *kept)
{
    while (text.len) {
        uint32_t code = 0xfffd;
        if (!tb_utf8_next(&text, &code))
            text = tb_str_from(text, 1);
        if (code < ' ' && !(code && strchr(kept, (int)code)))
            tb_json_write_escaped(buf, (tb_str){&(char){(char)code}, 1});
        else if (code >= 0x7f && code < 0xa0)
            tb_buf_printf(buf, "\\u%04x", code);
        else
            tb_buf_add_utf8(buf, code);
    }
}

const char *tb_names_abridged(tb_arena *arena, tb_names names)
{
    if (names.count <= MOST_LISTED_NAMES)
        return tb_names_join(arena, names, " and ");
    tb_names first = {.items = names.items, .count = MOST_LISTED_NAMES - 1};
    return tb_format(arena, "%s and %zu more", tb_names_join(arena, first, ", "), names.count - first.count).data;
}

static size_t width_of(tb_str text)
{
    size_t width = 0;
    for (uint32_t code; tb_utf8_next(&text, &code);)
        width += (size_t)tb_terminal_columns(code);
    return width;
}

static tb_str cell_text(tb_arena *arena, const tb_value *cell)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    if (cell->type == TB_NULL)
        return TB_STR("NULL");
    tb_buf_add_printable(&text, cell->type == TB_STRING ? cell->text : tb_json_text(arena, cell), "");
    return tb_buf_str(&text);
}

static void measure_row(column *columns, const tb_value *row, bool is_heading)
{
    tb_arena scratch = {0};
    for (size_t i = 0; i < row->array.count; i++) {
        const tb_value *cell = &row->array.items[i];
        size_t width = width_of(cell_text(&scratch, cell));
        columns[i].width = TB_MIN(TB_MAX(columns[i].width, width), WIDEST_COLUMN);
        columns[i].has_text |= !is_heading && cell->type != TB_NULL && !tb_is_number(cell);
    }
    tb_arena_release(&scratch);
}

static void add_row(tb_buf *buf, const column *columns, const tb_value *row)
{
    tb_arena scratch = {0};
    int owed = 0; /* spaces are written before the next cell, so that no line ends in them */
    for (size_t i = 0; i < row->array.count; i++) {
        tb_str text = cell_text(&scratch, &row->array.items[i]);
        size_t width = width_of(text);
        int padding = (int)(columns[i].width - TB_MIN(width, columns[i].width));
        tb_buf_printf(buf, "%*s%s", owed + (columns[i].has_text ? 0 : padding), "", text.data);
        owed = 2 + (columns[i].has_text ? padding : 0);
    }
    tb_buf_add_char(buf, '\n');
    tb_arena_release(&scratch);
}

static void add_grid(tb_buf *buf, const tb_value *names, const tb_value *rows)
{
    column *columns = TB_NEW_ARRAY(buf->arena, column, names->array.count);
    measure_row(columns, names, true);
    TB_EACH (row, rows->array)
        measure_row(columns, row, false);

    add_row(buf, columns, names);
    for (size_t i = 0; i < names->array.count; i++) {
        for (size_t dashes = columns[i].width; dashes; dashes--)
            tb_buf_add_char(buf, '-');
        tb_buf_add_text(buf, i + 1 < names->array.count ? "  " : "\n");
    }
    TB_EACH (row, rows->array)
        add_row(buf, columns, row);
}

bool tb_buf_add_table(tb_buf *buf, const tb_value *result)
{
    const tb_value *names = tb_get(result, "columns"), *rows = tb_get(result, "rows");
    if (!tb_is(names, TB_ARRAY) || !tb_is(rows, TB_ARRAY))
        return false;
    TB_EACH (row, rows->array)
        if (row->type != TB_ARRAY || row->array.count != names->array.count)
            return false;

    if (names->array.count)
        add_grid(buf, names, rows);
    int64_t count = (int64_t)rows->array.count;
    bool wrote = tb_as_int(tb_get(result, "rowsAffected"), &count);
    tb_buf_printf(buf, "(%" PRId64 " row%s%s%s)\n", count, count == 1 ? "" : "s", wrote ? " affected" : "",
                  tb_is_true(tb_get(result, "truncated")) ? "; a limit cut the result" : "");
    return true;
}
