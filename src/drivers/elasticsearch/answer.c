#include "drivers/elasticsearch/answer.h"

#include "base/json.h"
#include "engine/reply_size.h"
#include "rest/request.h"

enum { ROWS_DEPTH = 2 }; /* inside the answer and its list of values */

struct tb_esql_answer {
    tb_arena *arena;
    tb_result *result;
    tb_json_scanner scanner;
    int depth;
    bool in_rows, has_rows;
    size_t column_count;
    tb_buf outline; /* the answer without its rows, and without white space */
    tb_buf row;
};

tb_esql_answer *tb_esql_answer_new(tb_arena *arena, tb_result *result, size_t limit)
{
    tb_esql_answer *answer = TB_NEW(arena, tb_esql_answer);
    *answer = (tb_esql_answer){
        .arena = arena, .result = result, .outline = tb_buf_new(arena, limit), .row = tb_buf_new(arena, limit)};
    return answer;
}

static tb_flow fail_malformed(const char *what, tb_error *err)
{
    tb_rest_fail_malformed(what, err);
    return TB_FAILED;
}

static bool start_table(tb_esql_answer *answer, const tb_value *columns)
{
    if (!tb_is(columns, TB_ARRAY))
        return false;
    answer->column_count = columns->array.count;
    tb_str *names = TB_NEW_ARRAY(answer->arena, tb_str, answer->column_count + 1);
    for (size_t i = 0; i < answer->column_count; i++) {
        names[i] = tb_as_str(tb_get(&columns->array.items[i], "name"));
        if (!names[i].data)
            return false;
    }
    tb_result_columns(answer->result, names, answer->column_count);
    return true;
}

static tb_flow open_rows(tb_esql_answer *answer, tb_error *err)
{
    tb_str closed = tb_format(answer->arena, "%.*s]}", TB_STR_ARG(tb_buf_str(&answer->outline)));
    if (answer->has_rows || !start_table(answer, tb_get(tb_json_parse(answer->arena, closed, err), "columns")))
        return fail_malformed("its rows do not follow their columns", err);
    answer->in_rows = answer->has_rows = true;
    return TB_MORE;
}

static tb_flow close_row(tb_esql_answer *answer, tb_error *err)
{
    if (!tb_result_make_room_for_json(answer->result, tb_buf_str(&answer->row), err))
        return TB_FAILED;
    tb_arena scratch = {0};
    const tb_value *row = tb_json_parse_reply(&scratch, tb_buf_str(&answer->row), err);
    bool fits = tb_is(row, TB_ARRAY) && row->array.count == answer->column_count;
    tb_flow flow = fits ? tb_result_row(answer->result, row->array.items, err)
                        : fail_malformed("a row does not fit its columns", err);
    tb_arena_release(&scratch);
    answer->row.len = 0;
    return flow;
}

static tb_flow take_byte(tb_esql_answer *answer, char c, tb_error *err)
{
    bool in_string = tb_json_in_string(&answer->scanner, c);
    int depth_before = answer->depth;
    answer->depth += in_string ? 0 : tb_json_nesting(c);

    /* In a row, its own brackets included */
    if (answer->in_rows && TB_MAX(depth_before, answer->depth) > ROWS_DEPTH) {
        tb_buf_add_char(&answer->row, c);
        if (answer->depth == ROWS_DEPTH && !answer->row.overflowed)
            return close_row(answer, err);
        return TB_MORE;
    }
    if (!in_string && tb_is_space(c))
        return TB_MORE;

    /* Between rows */
    if (answer->in_rows && c == ',')
        return TB_MORE;
    if (answer->in_rows && c != ']')
        return fail_malformed("a row is not a list", err);

    /* Before or after them */
    answer->in_rows = false;
    tb_buf_add_char(&answer->outline, c);
    bool opens_member = !in_string && c == '[' && answer->depth == ROWS_DEPTH;
    if (opens_member && tb_str_ends(tb_buf_str(&answer->outline), "\"values\":["))
        return open_rows(answer, err);
    return TB_MORE;
}

tb_flow tb_esql_answer_feed(tb_esql_answer *answer, tb_str piece, tb_error *err)
{
    for (size_t i = 0; i < piece.len; i++) {
        tb_flow flow = take_byte(answer, piece.data[i], err);
        if (flow != TB_MORE)
            return flow;
        if (answer->row.overflowed || answer->outline.overflowed) {
            tb_error_set(err, TB_ERR_TOOL, "the server's answer exceeds the limit of %zu bytes (--max-result-bytes)",
                         answer->row.limit);
            return TB_FAILED;
        }
    }
    if (answer->row.len > tb_result_useful_bytes(answer->result))
        return tb_result_cut_for_size(answer->result);
    if (!tb_result_make_room(answer->result, answer->row.capacity + answer->outline.capacity, err))
        return TB_FAILED;
    return TB_MORE;
}

bool tb_esql_answer_finish(tb_esql_answer *answer, tb_error *err)
{
    const tb_value *outline = tb_json_parse(answer->arena, tb_buf_str(&answer->outline), err);
    if (!tb_is(outline, TB_OBJECT))
        return tb_rest_fail_malformed("it is not the JSON that was expected", err);
    if (!answer->has_rows && (tb_get(outline, "values") || !start_table(answer, tb_get(outline, "columns"))))
        return tb_rest_fail_malformed("it holds no table", err);
    if (tb_is_true(tb_get(outline, "is_partial")))
        tb_result_cut(answer->result, "partialResults",
                      TB_STR("Some shards or clusters did not answer, so rows may be missing and totals too low."));
    return true;
}
