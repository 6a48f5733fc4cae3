#include "drivers/spanner/rows.h"

#include "base/json.h"
#include "rest/request.h"

static void read_metadata(tb_spanner_rows *rows, const tb_value *metadata)
{
    const tb_value *fields = tb_get_path(metadata, "rowType.fields");
    if (tb_is(fields, TB_ARRAY))
        TB_EACH (field, fields->array)
            TB_PUSH(rows->arena, &rows->columns, tb_str_copy(rows->arena, tb_as_str(tb_get(field, "name"))));
    tb_str id = tb_as_str(tb_get_path(metadata, "transaction.id"));
    if (id.len)
        rows->transaction = tb_str_copy(rows->arena, id);
    rows->has_columns = true;
}

/* Texts are joined. So are lists, and the two items where they meet, if those can be. */
static bool merge(tb_arena *arena, tb_value *whole, const tb_value *more)
{
    if (whole->type != more->type || (whole->type != TB_STRING && whole->type != TB_ARRAY))
        return false;
    if (whole->type == TB_STRING) {
        tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
        tb_buf_add(&text, whole->text);
        tb_buf_add(&text, more->text);
        whole->text = tb_buf_str(&text);
        return true;
    }
    tb_value list = tb_array();
    TB_EACH (item, whole->array)
        tb_array_add(arena, &list, *item);
    TB_EACH (item, more->array) {
        bool is_merged = false;
        if (item == more->array.items && list.array.count)
            is_merged = merge(arena, &list.array.items[list.array.count - 1], item);
        if (!is_merged)
            tb_array_add(arena, &list, *item);
    }
    *whole = list;
    return true;
}

/* Only floats come as numbers, and those are written in one form. */
static void settle_numbers(tb_value *value)
{
    double real;
    if (value->type == TB_NUMBER && tb_as_float(value, &real))
        *value = tb_float(real);
    else if (value->type == TB_ARRAY)
        TB_EACH (item, value->array)
            settle_numbers(item);
}

static bool end_row(tb_spanner_rows *rows, tb_error *err)
{
    TB_EACH (cell, rows->cells)
        settle_numbers(cell);
    tb_flow flow = rows->has_enough ? TB_ENOUGH : rows->take(rows, rows->cells.items, err);
    rows->has_enough = flow == TB_ENOUGH;
    rows->cells.count = rows->row_bytes = 0;
    return flow != TB_FAILED;
}

static bool read_values(tb_spanner_rows *rows, const tb_value *values, bool is_chunked, tb_error *err)
{
    if (values->array.count && !rows->columns.count)
        return tb_rest_fail_malformed("it has values, and no columns", err);
    TB_EACH (value, values->array) {
        if (!rows->is_chunked)
            TB_PUSH(rows->arena, &rows->cells, *value);
        else if (!merge(&rows->scratch, &rows->cells.items[rows->cells.count - 1], value))
            return tb_rest_fail_malformed("the parts of a value do not fit", err);
        rows->is_chunked = is_chunked && value == &values->array.items[values->array.count - 1];
        if (rows->cells.count == rows->columns.count && !rows->is_chunked && !end_row(rows, err))
            return false;
    }
    return true;
}

/* The unfinished row moves to a new arena, and all else of the message goes. */
static void keep_unfinished_row(tb_spanner_rows *rows)
{
    tb_arena kept = {0};
    TB_EACH (cell, rows->cells)
        *cell = tb_value_copy(&kept, cell);
    tb_arena_release(&rows->scratch);
    rows->scratch = kept;
}

bool tb_spanner_rows_add(void *context, tb_str text, tb_error *err)
{
    tb_spanner_rows *rows = context;
    const tb_value *message = tb_json_parse_reply(&rows->scratch, text, &(tb_error){.arena = &rows->scratch});
    if (!message)
        return tb_rest_fail_malformed("a part of it is not JSON", err);
    if (tb_get(message, "result")) /* the emulator's gateway wraps each */
        message = tb_get(message, "result");
    if (tb_get(message, "error")) {
        rows->failure = tb_value_copy(rows->arena, tb_get(message, "error"));
        return tb_fail(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(tb_as_str(tb_get(&rows->failure, "message"))));
    }
    if (tb_get(message, "metadata") && !rows->has_columns)
        read_metadata(rows, tb_get(message, "metadata"));
    if (tb_get(message, "stats"))
        rows->stats = tb_value_copy(rows->arena, tb_get(message, "stats"));
    const tb_value *values = tb_get(message, "values");
    if (values && values->type != TB_ARRAY)
        return tb_rest_fail_malformed("its values are no list", err);
    rows->row_bytes += text.len;
    if (values && !read_values(rows, values, tb_is_true(tb_get(message, "chunkedValue")), err))
        return false;
    if (rows->cells.count && rows->row_bytes > rows->max_row_bytes)
        return tb_fail(err, TB_ERR_TOOL, "a row exceeds the limit of %zu bytes", rows->max_row_bytes);
    keep_unfinished_row(rows);
    return true;
}

bool tb_spanner_rows_finish(const tb_spanner_rows *rows, tb_error *err)
{
    if (!rows->has_columns || rows->cells.count)
        return tb_rest_fail_malformed("it ends too early", err);
    return true;
}
