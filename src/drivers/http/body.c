#include "drivers/http/body.h"

#include "base/json.h"
#include "engine/reply_size.h"

/* A shorter body is always read to its end, which also keeps its connection. */
enum { FIRST_LOOK = 1 << 20, BUFFER_GROWTH = 2 };

typedef enum {
    ITEMS_COMPLETE,
    ITEMS_CUT,        /* by a cap */
    ITEMS_UNFINISHED, /* the text ends inside the array */
    ITEMS_INVALID,    /* it is no JSON array after all */
    ITEMS_FAILED,
} items_outcome;

tb_http_body tb_http_body_new(tb_arena *arena, tb_result *result)
{
    return (tb_http_body){
        .result = result, .text = tb_buf_new(arena, result->options.ceiling), .next_look = FIRST_LOOK};
}

/* Cuts an array into its items as text, since their values would take many times the memory. With `to_the_end`, the
 * items after a cut are still checked. `rest` is left at the unfinished item. */
static items_outcome add_items(tb_result *result, tb_str *rest, bool to_the_end, tb_error *err)
{
    tb_str array = *rest;
    if (!tb_str_starts(array, "["))
        return ITEMS_INVALID;
    tb_json_scanner scanner = {0};
    tb_flow flow = TB_MORE;
    int depth = 0;
    for (size_t i = 1, start = 1; i < array.len; i++) {
        if (tb_json_in_string(&scanner, array.data[i]))
            continue;
        depth += tb_json_nesting(array.data[i]);
        if (depth > 0 || (depth == 0 && array.data[i] != ','))
            continue;
        tb_value item = tb_text_value(TB_JSON, tb_str_trim(tb_str_slice(array, start, i)));
        bool is_empty_array = depth < 0 && start == 1 && !item.text.len;
        if (!is_empty_array && !tb_json_is_valid(item.text))
            return ITEMS_INVALID;
        if (!is_empty_array && flow == TB_MORE)
            flow = tb_result_item(result, &item, err);
        if (flow == TB_FAILED)
            return ITEMS_FAILED;
        if (depth < 0)
            return array.data[i] == ']' && i + 1 == array.len ? ITEMS_COMPLETE : ITEMS_INVALID;
        if (flow == TB_ENOUGH && !to_the_end)
            return ITEMS_CUT;
        start = i + 1;
        *rest = tb_str_from(array, start);
    }
    return ITEMS_UNFINISHED;
}

static bool is_past_byte_cap(const tb_result *result, tb_str text)
{
    size_t useful = tb_result_useful_bytes(result), solid = 0;
    tb_json_scanner scanner = {0};
    for (size_t i = 0; text.len > useful && i < text.len; i++)
        solid += tb_json_in_string(&scanner, text.data[i]) || !tb_is_space(text.data[i]);
    return solid > useful;
}

/* Makes the result from the text so far, and keeps it if a cap cuts it. */
static bool look_for_cut(tb_http_body *body, tb_error *err)
{
    tb_result *result = body->result;
    tb_str whole = tb_str_trim(tb_buf_str(&body->text)), rest = whole;
    items_outcome outcome = add_items(result, &rest, false, err);
    if (outcome == ITEMS_FAILED)
        return false;
    if (outcome == ITEMS_INVALID) {
        tb_result_reset(result);
        rest = whole;
    }
    bool has_all_rows = result->options.max_rows && result->rows >= result->options.max_rows;
    if (outcome != ITEMS_CUT && outcome != ITEMS_COMPLETE && (has_all_rows || is_past_byte_cap(result, rest)))
        tb_result_cut_for_size(result);
    body->is_cut = result->cut_by != NULL;
    if (!body->is_cut)
        tb_result_reset(result);
    return true;
}

bool tb_http_body_add(tb_http_body *body, tb_str piece, tb_error *err)
{
    const tb_result_options *options = &body->result->options;
    if (!tb_result_make_room(body->result, (body->text.len + piece.len) * BUFFER_GROWTH, err))
        return false;
    tb_buf_add(&body->text, piece);
    if (body->text.overflowed)
        return tb_fail(err, TB_ERR_TOOL, "the response exceeds the limit of %zu bytes", body->text.limit);
    if (body->text.len < body->next_look || !(options->max_rows || options->max_bytes))
        return true;
    body->next_look = body->text.len * 2;
    if (!look_for_cut(body, err))
        return false;
    return !body->is_cut;
}

bool tb_http_body_finish(tb_http_body *body, tb_error *err)
{
    tb_str text = tb_buf_str(&body->text), rest = tb_str_trim(text);
    items_outcome outcome = add_items(body->result, &rest, true, err);
    if (outcome == ITEMS_COMPLETE || outcome == ITEMS_FAILED)
        return outcome == ITEMS_COMPLETE;
    tb_value value = tb_text_value(tb_json_is_valid(text) ? TB_JSON : TB_STRING, text);
    return tb_result_single(body->result, &value, err);
}
