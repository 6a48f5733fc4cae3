#include "drivers/trino/page.h"

#include "base/json.h"
#include "engine/reply_size.h"

#define MALFORMED "the server's answer is malformed"

static void take_columns(tb_trino_answer *self, tb_arena *scratch, const tb_value *columns)
{
    tb_str *names = TB_NEW_ARRAY(scratch, tb_str, columns->array.count);
    TB_EACH (column, columns->array) {
        names[self->conversions.count] = tb_as_str(tb_get(column, "name"));
        TB_PUSH(self->arena, &self->conversions, tb_trino_conversion_of(tb_as_str(tb_get(column, "type"))));
    }
    tb_result_columns(self->result, names, self->conversions.count);
    self->has_columns = true;
}

static bool take_rows(tb_trino_answer *self, tb_arena *scratch, const tb_value *rows, tb_error *err)
{
    if (!self->has_columns || !tb_is(rows, TB_ARRAY))
        return tb_fail(err, TB_ERR_TOOL, MALFORMED);
    for (size_t at = 0; at < rows->array.count && self->flow == TB_MORE; at++) {
        const tb_value *row = &rows->array.items[at];
        if (!tb_is(row, TB_ARRAY) || row->array.count != self->conversions.count)
            return tb_fail(err, TB_ERR_TOOL, MALFORMED);
        for (size_t i = 0; i < row->array.count; i++)
            tb_trino_convert(scratch, &self->zones, self->conversions.items[i], &row->array.items[i]);
        self->flow = tb_result_row(self->result, row->array.items, err);
    }
    return true;
}

/* What analysis finds has a place in the text, or one of a few names. */
static bool take_error(tb_trino_answer *self, const tb_value *error, tb_error *err)
{
    tb_str name = tb_as_str(tb_get(error, "errorName"));
    bool is_early = tb_str_ends(name, "_NOT_FOUND") || tb_str_ends(name, "_ALREADY_EXISTS") ||
                    tb_words_index(TB_WORDS("PERMISSION_DENIED", "SYNTAX_ERROR", "TYPE_MISMATCH"), name) >= 0;
    bool is_of_user = tb_str_is(tb_as_str(tb_get(error, "errorType")), "USER_ERROR");
    if (is_of_user)
        self->failure = is_early || tb_get(error, "errorLocation") ? TB_FAILED_ON_TEXT : TB_FAILED_ON_VALUE;
    return tb_fail(err, TB_ERR_TOOL, "trino: %.*s: %.*s", TB_STR_ARG(name),
                   TB_STR_ARG(tb_as_str(tb_get(error, "message"))));
}

static bool take_page(tb_trino_answer *self, tb_arena *scratch, const tb_value *page, tb_error *err)
{
    if (!tb_as_str(tb_get(page, "id")).len)
        return tb_fail(err, TB_ERR_TOOL, MALFORMED);
    self->next_url.len = 0;
    tb_buf_add(&self->next_url, tb_as_str(tb_get(page, "nextUri")));
    if (!tb_is_missing(tb_get(page, "error")))
        return take_error(self, tb_get(page, "error"), err);
    const tb_value *columns = tb_get(page, "columns"), *rows = tb_get(page, "data");
    if (!self->has_columns && tb_is(columns, TB_ARRAY) && columns->array.count)
        take_columns(self, scratch, columns);
    int64_t changed;
    if (tb_as_int(tb_get(page, "updateCount"), &changed))
        self->result->rows_affected = changed;
    if (tb_is_missing(rows))
        return true;
    return take_rows(self, scratch, rows, err);
}

bool tb_trino_read_page(tb_trino_answer *answer, tb_str body, tb_error *err)
{
    if (!answer->next_url.arena)
        answer->next_url = tb_buf_new(answer->arena, TB_NO_LIMIT);
    answer->zones.arena = answer->arena;
    if (!tb_result_make_room_for_json(answer->result, body, err))
        return false;
    tb_arena scratch = {0};
    bool ok = take_page(answer, &scratch, tb_json_parse_reply(&scratch, body, &(tb_error){.arena = &scratch}), err);
    tb_arena_release(&scratch);
    return ok;
}
