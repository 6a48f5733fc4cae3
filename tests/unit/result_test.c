#include "support.h"

#include "base/json.h"
#include "engine/result.h"

enum { MOST_ROWS = 6, COLUMNS = 2, ROOMY = 1 << 24 };

static const char *const pieces[] = {"a", "\"", "\\", "\n", "é", "😀", "\x01", " ", "long enough to count", NULL};

static bool keep(void *text, tb_str piece)
{
    tb_buf_add(text, piece);
    return true;
}

static tb_str finished_text(tb_result *result)
{
    tb_error err = {.arena = &test_arena};
    tb_buf text = test_buf();
    CHECK(tb_result_finish(result, &err) && tb_spool_read(&result->spool, keep, &text), "it does not finish");
    return tb_buf_str(&text);
}

static const tb_value *parsed(tb_str json)
{
    const tb_value *value = tb_json_parse(&test_arena, json, &(tb_error){.arena = &test_arena});
    CHECK(value, "no JSON: %.*s", TB_STR_ARG(json));
    return value;
}

static tb_value array_for_null(const tb_result *result, tb_value value)
{
    bool is_empty = value.type == TB_NULL || (value.type == TB_ARRAY && !value.array.count);
    CHECK((value.type == TB_NULL) == (is_empty && result->options.grouping == TB_ROWS_IN_ARRAY_OR_NULL),
          "null stands for no rows just where that is asked for");
    return is_empty ? tb_array() : value;
}

/* What a client makes of the text: the array of items, or the table. */
static tb_value as_received(tb_result *result)
{
    tb_str text = finished_text(result);
    if (result->options.wrap == TB_WRAP_JSON)
        return array_for_null(result, *parsed(text));
    tb_value items = tb_array();
    const tb_value *blocks = parsed(tb_format(&test_arena, "[%s]", text.data));
    TB_EACH (block, blocks->array)
        tb_array_add(&test_arena, &items, *parsed(tb_as_str(tb_get(block, "text"))));
    if (result->options.format == TB_FORMAT_ROWS && result->options.grouping == TB_ROWS_APART)
        return items;
    CHECK(items.array.count == 1, "a table or an array is one item");
    return array_for_null(result, items.array.items[0]);
}

static tb_value random_cell(void)
{
    tb_value list = tb_array();
    tb_array_add(&test_arena, &list, tb_string(random_text(pieces, 3)));
    const tb_value cells[] = {
        {.type = TB_NULL}, tb_int((int64_t)random_bits()), tb_string(random_text(pieces, 4)), list};
    return cells[random_below(TB_COUNT(cells))];
}

/* Feeds a row, and returns it as it has to come out. */
static tb_value feed_random_row(tb_result *result, const tb_str *names, tb_flow *flow)
{
    bool in_table = result->options.format == TB_FORMAT_TABLE;
    tb_value cells[COLUMNS], row = in_table ? tb_array() : tb_object();
    for (size_t i = 0; i < COLUMNS; i++) {
        cells[i] = random_cell();
        if (in_table)
            tb_array_add(&test_arena, &row, cells[i]);
        else
            tb_object_add(&test_arena, &row, names[i].data, cells[i]);
    }
    *flow = tb_result_row(result, cells, &(tb_error){.arena = &test_arena});
    return row;
}

static void check_one_result(tb_result_options options)
{
    const tb_str names[COLUMNS] = {TB_STR("id"), TB_STR("a \"name\"\n")};
    bool in_table = options.format == TB_FORMAT_TABLE, is_cut = false;
    tb_result result;
    tb_result_init(&result, &test_arena, options);
    tb_result_columns(&result, names, COLUMNS);
    tb_value expected = tb_array();
    size_t bytes = 0;
    for (size_t left = random_below(MOST_ROWS + 1); left; left--) {
        tb_flow flow;
        tb_value row = feed_random_row(&result, names, &flow);
        bytes += tb_json_text(&test_arena, &row).len + (in_table && expected.array.count);
        is_cut |= (options.max_rows && expected.array.count == (size_t)options.max_rows) ||
                  (options.max_bytes && bytes > (size_t)options.max_bytes);
        CHECK(flow == (is_cut ? TB_ENOUGH : TB_MORE), "the flow is %d after %zu bytes", flow, bytes);
        if (!is_cut)
            tb_array_add(&test_arena, &expected, row);
    }
    tb_value received = as_received(&result), rows = in_table ? *tb_get(&received, "rows") : received;
    bool says_cut = in_table ? tb_is_true(tb_get(&received, "truncated"))
                             : rows.array.count && tb_get(&rows.array.items[rows.array.count - 1], "_truncated");
    rows.array.count -= says_cut && !in_table;
    CHECK(says_cut == is_cut && tb_value_equal(&rows, &expected), "%s came out as %s",
          tb_json_text(&test_arena, &expected).data, tb_json_text(&test_arena, &received).data);
}

TEST(rows_come_out_whole_and_a_cut_is_told_exactly_when_there_is_one)
{
    for (int round = 0; round < 2000; round++) {
        check_one_result((tb_result_options){
            .wrap = random_below(2) ? TB_WRAP_BLOCKS : TB_WRAP_JSON,
            .format = random_below(2) ? TB_FORMAT_ROWS : TB_FORMAT_TABLE,
            .grouping = (tb_row_grouping)random_below(TB_ROWS_IN_ARRAY_OR_NULL + 1),
            .max_rows = (int64_t)random_below(MOST_ROWS),
            .max_bytes = (int64_t)(random_below(2) * random_below(200)),
            .ceiling = ROOMY,
        });
        tb_arena_release(&test_arena);
    }
}

TEST(a_result_past_the_ceiling_fails_and_names_the_flag)
{
    tb_error err = {.arena = &test_arena};
    tb_value word = tb_string(TB_STR("12345678"));
    tb_result result;
    tb_result_init(&result, &test_arena, (tb_result_options){.ceiling = 25, .max_bytes = 1000});
    CHECK(tb_result_item(&result, &word, &err) == TB_MORE && tb_result_item(&result, &word, &err) == TB_MORE, "20 fit");
    CHECK(tb_result_item(&result, &word, &err) == TB_FAILED, "30 do not");
    CHECK(tb_str_contains(err.message, "--max-result-bytes"), "%s", err.message.data);
}

TEST(a_second_set_of_rows_replaces_one_that_has_spilled)
{
    tb_error err = {.arena = &test_arena};
    tb_value wide = tb_string(tb_format(&test_arena, "%500000d", 1)), one = tb_int(1);
    tb_result result;
    tb_result_init(&result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = ROOMY});
    tb_result_columns(&result, &TB_STR("wide"), 1);
    while (!result.spool.spilled)
        CHECK(tb_result_row(&result, &wide, &err) == TB_MORE, "%s", err.message.data);
    tb_result_columns(&result, &TB_STR("n"), 1);
    tb_result_row(&result, &one, &err);
    assert_string_equal(finished_text(&result).data, "[{\"n\":1}]");
}

TEST(a_repeated_column_name_gets_the_next_number_that_is_free)
{
    const tb_str names[] = {TB_STR("n"), TB_STR("n"), TB_STR("m"), TB_STR("n"), TB_STR("n_2"), TB_STR("n_2")};
    const tb_value cells[] = {tb_int(1), tb_int(2), tb_int(3), tb_int(4), tb_int(5), tb_int(6)};
    tb_result result;
    tb_result_init(&result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = ROOMY});
    tb_result_columns(&result, names, TB_COUNT(names));
    tb_result_row(&result, cells, &(tb_error){.arena = &test_arena});
    assert_string_equal(finished_text(&result).data, "[{\"n\":1,\"n_3\":2,\"m\":3,\"n_4\":4,\"n_2\":5,\"n_2_2\":6}]");
}

TEST(a_failure_is_concluded_by_what_became_of_the_commit)
{
    static const struct {
        tb_commit commit;
        tb_result_format format;
        const char *expected; /* in the error, or in the result of a committed write */
    } cases[] = {
        {TB_UNCOMMITTED, TB_FORMAT_ROWS, "(--max-result-bytes); ask for less"},
        {TB_COMMIT_UNKNOWN, TB_FORMAT_ROWS, "(--max-result-bytes); the outcome is unknown"},
        {TB_COMMITTED, TB_FORMAT_ROWS, "[{\"_truncated\":{\"rows\":0,\"limit\":\"undelivered\",\"rowsAffected\":7,"},
        {TB_COMMITTED, TB_FORMAT_TABLE, "\"rows\":[],\"truncated\":true,\"rowsAffected\":7,\"notice\":\"The write"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_error err = {.arena = &test_arena};
        tb_value word = tb_string(TB_STR("12345678"));
        tb_result result;
        tb_result_init(&result, &test_arena,
                       (tb_result_options){.wrap = TB_WRAP_JSON, .format = cases[i].format, .ceiling = 5});
        tb_result_columns(&result, &TB_STR("a"), 1);
        CHECK(tb_result_row(&result, &word, &err) == TB_FAILED, "it fits");
        result.commit = cases[i].commit;
        result.rows_affected = 7;

        tb_buf text = test_buf();
        bool succeeded = tb_result_conclude_failure(&result, &err);
        tb_spool_read(&result.spool, keep, &text);
        tb_str answer = succeeded ? tb_buf_str(&text) : err.message;
        CHECK(succeeded == (cases[i].commit == TB_COMMITTED) && succeeded == tb_json_is_valid(answer), "%s",
              answer.data);
        CHECK(tb_str_contains(answer, cases[i].expected), "%s", answer.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(rows_come_out_whole_and_a_cut_is_told_exactly_when_there_is_one),
        RUN(a_result_past_the_ceiling_fails_and_names_the_flag),
        RUN(a_second_set_of_rows_replaces_one_that_has_spilled),
        RUN(a_repeated_column_name_gets_the_next_number_that_is_free),
        RUN(a_failure_is_concluded_by_what_became_of_the_commit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
