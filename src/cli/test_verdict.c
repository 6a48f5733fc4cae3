#include "cli/test_verdict.h"

#include "base/encoding.h"
#include "base/json.h"
#include "engine/cell_cut.h"

enum { MAX_SHOWN_BYTES = 500 };

static const char *shown(tb_arena *arena, tb_str text)
{
    tb_str start = tb_utf8_clip(text, MAX_SHOWN_BYTES);
    return tb_format(arena, "%.*s%s", TB_STR_ARG(start), start.len < text.len ? "..." : "").data;
}

static const char *shown_value(tb_arena *arena, const tb_value *value)
{
    return shown(arena, tb_json_text(arena, value));
}

/* Texts */

/* In each key and value, as it is and not as JSON escapes it. */
static bool mentions(tb_arena *arena, const tb_value *value, const char *text)
{
    if (value->type == TB_ARRAY) {
        TB_EACH (item, value->array)
            if (mentions(arena, item, text))
                return true;
        return false;
    }
    if (value->type == TB_OBJECT) {
        TB_EACH (member, value->object)
            if (tb_str_contains(member->key, text) || mentions(arena, &member->value, text))
                return true;
        return false;
    }
    return tb_str_contains(value->type == TB_STRING ? value->text : tb_json_text(arena, value), text);
}

static const char *judge_texts(tb_arena *arena, const tb_test_case *test, const tb_value *answer)
{
    TB_EACH (text, test->contains)
        if (!mentions(arena, answer, *text))
            return tb_format(arena, "the answer lacks \"%s\": %s", *text, shown_value(arena, answer)).data;
    TB_EACH (text, test->lacks)
        if (mentions(arena, answer, *text))
            return tb_format(arena, "the answer contains \"%s\"", *text).data;
    return NULL;
}

/* Failures */

/* A syntax error or a database that is down proves nothing about a guard. */
static bool is_refusal(tb_error_kind kind)
{
    return kind == TB_ERR_REFUSED || kind == TB_ERR_CONFIRM || kind == TB_ERR_AUTH || kind == TB_ERR_FORBIDDEN ||
           kind == TB_ERR_CLAIM || kind == TB_ERR_REQUEST;
}

static const char *judge_failure(tb_arena *arena, const tb_test_case *test, const tb_error *failure)
{
    const char *message = shown(arena, failure->message), *wanted = test->refused ? test->refused : test->error;
    if (!wanted)
        return tb_format(arena, "the call failed: %s", message).data;
    if (test->refused && !is_refusal(failure->kind))
        return tb_format(arena, "the call failed, but no guard refused it: %s", message).data;
    if (!tb_str_contains(failure->message, wanted))
        return tb_format(arena, "the message lacks \"%s\": %s", wanted, message).data;
    tb_value answer = tb_string(failure->message);
    return judge_texts(arena, test, &answer);
}

/* Rows */

/* Each row of a table becomes an object. It keeps all its cells, even where two columns share a name. */
static tb_value rows_of(tb_arena *arena, const tb_result *result, const tb_value *answer)
{
    tb_value rows = tb_array();
    if (!tb_result_is_table(result)) {
        if (answer->type == TB_ARRAY)
            return *answer;
        tb_array_add(arena, &rows, *answer);
        return rows;
    }
    const tb_value *names = tb_get(answer, "columns");
    TB_EACH (cells, tb_get(answer, "rows")->array) {
        tb_value row = tb_object();
        for (size_t i = 0; i < cells->array.count; i++)
            tb_object_add(arena, &row, names->array.items[i].text.data, cells->array.items[i]);
        tb_array_add(arena, &rows, row);
    }
    return rows;
}

/* A row may be expected as a list of its cells. */
static bool is_row(const tb_value *expected, const tb_value *row)
{
    if (row->type != TB_OBJECT)
        return tb_value_equal(expected, row);
    if (expected->type != TB_ARRAY)
        return expected->type == TB_OBJECT && expected->object.count == row->object.count &&
               tb_value_equal(expected, row);
    bool is_same = expected->array.count == row->object.count;
    for (size_t i = 0; is_same && i < row->object.count; i++)
        is_same = tb_value_equal(&expected->array.items[i], &row->object.items[i].value);
    return is_same;
}

static const char *judge_rows(tb_arena *arena, const tb_test_case *test, const tb_value *rows)
{
    const tb_value *expected = test->rows.array.items;
    size_t count = test->rows.array.count, first_unmet = 0;
    bool *is_met = TB_NEW_ARRAY(arena, bool, count + 1);
    TB_EACH (row, rows->array) {
        size_t i = first_unmet;
        while (!test->ordered && i < count && (is_met[i] || !is_row(&expected[i], row)))
            i++;
        if (i == count || !is_row(&expected[i], row))
            return tb_format(arena, "row %zu is not expected: %s", (size_t)(row - rows->array.items) + 1,
                             shown_value(arena, row))
                .data;
        is_met[i] = true;
        while (is_met[first_unmet])
            first_unmet++;
    }
    if (first_unmet < count)
        return tb_format(arena, "a row is missing: %s", shown_value(arena, &expected[first_unmet])).data;
    return NULL;
}

static bool append(void *buf, tb_str piece)
{
    tb_buf_add(buf, piece);
    return true;
}

static const char *judge_success(tb_arena *arena, const tb_test_case *test, const tb_result *result)
{
    tb_buf json = tb_buf_new(arena, TB_NO_LIMIT);
    tb_error err = {.arena = arena};
    if (!tb_spool_read(&result->spool, append, &json))
        return "the result cannot be read back";
    const tb_value *answer = tb_json_parse_reply(arena, tb_buf_str(&json), &err);
    if (!answer)
        return tb_format(arena, "the result cannot be compared: %s", err.message.data).data;
    tb_value rows = rows_of(arena, result, answer);
    if (test->refused || test->error)
        return tb_format(arena, "the call succeeded: %s", shown_value(arena, &rows)).data;

    bool speaks_of_all = test->rows.type != TB_NULL || test->row_count.given || test->lacks.count;
    if (result->cut_by && speaks_of_all)
        return tb_format(arena, "%s cut the result, and the rest could hold anything; ask for less", result->cut_by)
            .data;
    if (test->lacks.count && result->options.max_cell_bytes && mentions(arena, &rows, TB_CELL_CUT_MARK))
        return "maxCellBytes cut a cell, and the rest could hold anything; ask for less";
    if (test->row_count.given && (int64_t)rows.array.count != test->row_count.value)
        return tb_format(arena, "the count of rows is %zu, not %lld", rows.array.count,
                         (long long)test->row_count.value)
            .data;
    const char *fault = test->rows.type == TB_NULL ? NULL : judge_rows(arena, test, &rows);
    return fault ? fault : judge_texts(arena, test, &rows);
}

const char *tb_test_verdict(const tb_test_case *test, const tb_invocation *invocation)
{
    if (!invocation->job.ok)
        return judge_failure(invocation->arena, test, &invocation->job.error);
    return judge_success(invocation->arena, test, &invocation->call.result);
}
