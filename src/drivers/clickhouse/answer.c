#include "drivers/clickhouse/answer.h"

#include "base/json.h"
#include "drivers/clickhouse/cells.h"
#include "engine/reply_size.h"

/* A server that fails in mid-answer appends its exception as text, wherever it has got to. */
enum { MAX_EXCEPTION = 16 << 10 };

enum { BETWEEN_ROWS = 2 }; /* the depth within the outermost object and its array */

typedef enum {
    READING,
    BROKEN, /* what came is no JSON of the right form; the rest is kept, to look for an exception in */
    CUT,    /* by a cap */
    FAILED, /* by a limit of ours, which `err` names */
} state;

struct tb_clickhouse_answer {
    tb_arena *arena;
    tb_result *result;
    tb_error err;
    state state;
    tb_json_scanner scanner;
    int depth;
    bool started, in_rows, has_rows;
    tb_buf text; /* the row so far, or what stands before or after the rows, or the tail of a broken answer */
    TB_VEC(const tb_clickhouse_type *) types;
};

tb_clickhouse_answer *tb_clickhouse_answer_new(tb_arena *arena, tb_result *result, size_t limit)
{
    tb_clickhouse_answer *answer = TB_NEW(arena, tb_clickhouse_answer);
    *answer =
        (tb_clickhouse_answer){.arena = arena, .result = result, .err.arena = arena, .text = tb_buf_new(arena, limit)};
    return answer;
}

static const tb_value *parse_closed(tb_arena *arena, const char *before, tb_buf *text, const char *after)
{
    tb_str json = *before || *after ? tb_format(arena, "%s%.*s%s", before, TB_STR_ARG(tb_buf_str(text)), after)
                                    : tb_buf_str(text);
    return tb_json_parse_reply(arena, json, &(tb_error){.arena = arena});
}

/* At the bracket that opens an array of the outermost object: {"meta": [...], "data": [ */
static state open_array(tb_clickhouse_answer *answer)
{
    tb_str before = {answer->text.data, answer->text.len - 1};
    while (tb_is_space(before.data[before.len - 1]))
        before.len--;
    if (answer->has_rows || !tb_str_ends(before, "\"data\":"))
        return READING;
    const tb_value *meta = tb_get(parse_closed(answer->arena, "", &answer->text, "]}"), "meta");
    if (!tb_is(meta, TB_ARRAY))
        return BROKEN;
    tb_str *names = TB_NEW_ARRAY(answer->arena, tb_str, meta->array.count);
    TB_EACH (column, meta->array) {
        names[answer->types.count] = tb_as_str(tb_get(column, "name"));
        TB_PUSH(answer->arena, &answer->types,
                tb_clickhouse_type_parse(answer->arena, tb_as_str(tb_get(column, "type"))));
    }
    tb_result_columns(answer->result, names, answer->types.count);
    answer->in_rows = answer->has_rows = true;
    answer->text.len = 0;
    return READING;
}

static state close_row(tb_clickhouse_answer *answer)
{
    if (!tb_result_make_room_for_json(answer->result, tb_buf_str(&answer->text), &answer->err))
        return FAILED;
    tb_arena scratch = {0};
    const tb_value *row = parse_closed(&scratch, "", &answer->text, "");
    state next = BROKEN;
    if (tb_is(row, TB_ARRAY) && row->array.count == answer->types.count) {
        for (size_t i = 0; i < answer->types.count; i++)
            tb_clickhouse_convert(&scratch, answer->types.items[i], &row->array.items[i]);
        tb_flow flow = tb_result_row(answer->result, row->array.items, &answer->err);
        next = flow == TB_MORE ? READING : flow == TB_ENOUGH ? CUT : FAILED;
        answer->text.len = 0;
    }
    tb_arena_release(&scratch);
    return next;
}

static state take_byte(tb_clickhouse_answer *answer, char c)
{
    bool between_rows = answer->in_rows && answer->depth == BETWEEN_ROWS;
    if (between_rows && c == ',')
        c = ' '; /* so that the next row's text is JSON by itself */
    tb_buf_add_char(&answer->text, c);
    if (answer->text.overflowed) {
        tb_error_set(&answer->err, TB_ERR_TOOL,
                     "the server's answer exceeds the limit of %zu bytes (--max-result-bytes)", answer->text.limit);
        return FAILED;
    }
    if (tb_json_in_string(&answer->scanner, c) || tb_is_space(c))
        return READING;
    bool is_outside_object = !answer->depth && (answer->started || c != '{');
    bool is_stray_among_rows = between_rows && c != '[' && c != ']';
    if (is_outside_object || is_stray_among_rows)
        return BROKEN;
    answer->started = true;
    answer->depth += tb_json_nesting(c);
    if (!answer->in_rows)
        return c == '[' && answer->depth == BETWEEN_ROWS ? open_array(answer) : READING;
    answer->in_rows = answer->depth >= BETWEEN_ROWS;
    return c == ']' && answer->depth == BETWEEN_ROWS ? close_row(answer) : READING;
}

static state check_unfinished_row(tb_clickhouse_answer *answer)
{
    if (answer->text.len > tb_result_useful_bytes(answer->result)) {
        tb_result_cut_for_size(answer->result);
        return CUT;
    }
    return tb_result_make_room(answer->result, answer->text.capacity, &answer->err) ? READING : FAILED;
}

bool tb_clickhouse_answer_feed(tb_clickhouse_answer *answer, tb_str piece)
{
    size_t at = 0;
    while (at < piece.len && answer->state == READING)
        answer->state = take_byte(answer, piece.data[at++]);
    if (answer->state == READING && answer->in_rows)
        answer->state = check_unfinished_row(answer);
    if (answer->state != BROKEN)
        return answer->state == READING;
    tb_buf_add(&answer->text, tb_str_from(piece, at));
    return answer->text.len < MAX_EXCEPTION && !answer->text.overflowed;
}

static tb_str find_exception(tb_str text)
{
    const char *start = memmem(text.data, text.len, "Code: ", strlen("Code: "));
    tb_str rest = start ? tb_str_from(text, (size_t)(start - text.data)) : TB_STR("");
    return tb_str_contains(rest, "Exception") ? rest : (tb_str){0};
}

static tb_str clip(tb_str text)
{
    return tb_str_trim(tb_str_slice(text, 0, TB_MIN(text.len, MAX_EXCEPTION)));
}

tb_str tb_clickhouse_exception(tb_arena *arena, tb_str body)
{
    tb_str embedded = tb_as_str(tb_get(tb_json_parse(arena, body, &(tb_error){.arena = arena}), "exception"));
    tb_str found = embedded.data ? embedded : find_exception(body);
    return clip(found.data ? found : body);
}

tb_flow tb_clickhouse_answer_finish(tb_clickhouse_answer *answer, tb_error *err)
{
    tb_str text = tb_buf_str(&answer->text);
    if (answer->state == CUT)
        return TB_ENOUGH;
    if (answer->state == READING && !answer->started && !tb_str_trim(text).len)
        return TB_MORE;
    const tb_value *rest = NULL;
    if (!answer->in_rows && answer->state != FAILED) /* an unfinished row is no JSON, and may be huge */
        rest = parse_closed(answer->arena, answer->has_rows ? "{\"data\":[" : "", &answer->text, "");
    tb_str exception = rest ? tb_as_str(tb_get(rest, "exception")) : find_exception(text);
    if (answer->state == FAILED)
        tb_error_set(err, answer->err.kind, "%.*s", TB_STR_ARG(answer->err.message));
    else if (exception.data)
        tb_error_set(err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(clip(exception)));
    else if (!rest || !answer->has_rows || answer->state == BROKEN)
        tb_error_set(err, TB_ERR_TOOL, "the server's answer is malformed or incomplete");
    else
        return TB_MORE;
    return TB_FAILED;
}
