#include "drivers/neo4j/arcade_answer.h"

#include "base/json.h"
#include "engine/reply_size.h"

enum { ROW_DEPTH = 2 }; /* within the object and its array */

tb_arcade_answer tb_arcade_answer_new(tb_arena *arena, tb_result *result, size_t limit)
{
    return (tb_arcade_answer){.result = result, .row = tb_buf_new(arena, limit), .rest = tb_buf_new(arena, limit)};
}

static bool fail_malformed(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the server's answer is malformed or incomplete");
}

static tb_flow end_row(tb_arcade_answer *answer, tb_error *err)
{
    tb_str row = tb_buf_str(&answer->row);
    answer->row.len = 0;
    if (!row.len)
        return TB_MORE;
    if (!tb_json_is_valid(row)) {
        fail_malformed(err);
        return TB_FAILED;
    }
    return tb_result_item(answer->result, &(tb_value){.type = TB_JSON, .text = row}, err);
}

static tb_flow take_byte(tb_arcade_answer *answer, char c, tb_error *err)
{
    bool is_structure = !tb_json_in_string(&answer->scanner, c);
    if (is_structure && tb_is_space(c))
        return TB_MORE;
    bool ends_row = is_structure && answer->in_rows && answer->depth == ROW_DEPTH && (c == ',' || c == ']');
    if (is_structure)
        answer->depth += (size_t)tb_json_nesting(c);
    if (ends_row) {
        answer->in_rows = c == ',';
        tb_buf_add_text(&answer->rest, answer->in_rows ? "" : "]");
        return end_row(answer, err);
    }
    tb_buf_add_char(answer->in_rows ? &answer->row : &answer->rest, c);
    if (is_structure && !answer->in_rows && c == '[' && answer->depth == ROW_DEPTH) {
        tb_str before = tb_buf_str(&answer->rest);
        answer->in_rows = tb_str_ends(before, "{\"result\":[") || tb_str_ends(before, ",\"result\":[");
    }
    if (!answer->row.overflowed && !answer->rest.overflowed)
        return TB_MORE;
    tb_error_set(err, TB_ERR_TOOL, "the server's answer exceeds the limit of %zu bytes (--max-result-bytes)",
                 answer->row.limit);
    return TB_FAILED;
}

void tb_arcade_answer_feed(tb_arcade_answer *answer, tb_str piece, tb_error *err)
{
    for (size_t i = 0; i < piece.len && answer->flow == TB_MORE; i++)
        answer->flow = take_byte(answer, piece.data[i], err);
    if (answer->flow != TB_MORE)
        return;
    if (answer->row.len > tb_result_useful_bytes(answer->result))
        answer->flow = tb_result_cut_for_size(answer->result);
    else if (!tb_result_make_room(answer->result, answer->row.capacity, err))
        answer->flow = TB_FAILED;
}

const tb_value *tb_arcade_answer_rest(tb_arcade_answer *answer, tb_error *err)
{
    const tb_value *rest = tb_json_parse(answer->rest.arena, tb_buf_str(&answer->rest), err);
    if (tb_is(rest, TB_OBJECT))
        return rest;
    fail_malformed(err);
    return NULL;
}
