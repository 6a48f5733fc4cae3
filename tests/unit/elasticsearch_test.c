#include "base/json.h"
#include "drivers/elasticsearch/answer.h"
#include "support.h"

/* Feeds the text in pieces of random sizes. NULL if it is refused. */
static const tb_value *rows_of(tb_str text)
{
    tb_error err = {.arena = &test_arena};
    tb_result *result = TB_NEW(&test_arena, tb_result);
    tb_result_init(result, &test_arena, (tb_result_options){.wrap = TB_WRAP_JSON, .ceiling = 1 << 20});
    tb_esql_answer *answer = tb_esql_answer_new(&test_arena, result, 1 << 16);
    while (text.len) {
        size_t size = 1 + random_below(text.len);
        if (tb_esql_answer_feed(answer, tb_str_slice(text, 0, size), &err) != TB_MORE)
            return NULL;
        text = tb_str_from(text, size);
    }
    if (!tb_esql_answer_finish(answer, &err) || !tb_result_finish(result, &err))
        return NULL;
    return tb_json_parse(&test_arena, tb_buf_str(&result->spool.buf), &err);
}

static tb_value random_cell(int depth)
{
    static const char *const texts[] = {"", "]", "],[", "\"", "\\", "\\\"values\":[", "} ", "é"};
    if (!depth || random_below(3))
        return random_below(2) ? tb_int((int64_t)random_bits())
                               : tb_string(tb_str_of(texts[random_below(TB_COUNT(texts))]));
    tb_value list = tb_array(), map = tb_object();
    for (size_t left = random_below(3); left; left--)
        tb_array_add(&test_arena, &list, random_cell(depth - 1));
    tb_object_add(&test_arena, &map, "values", list);
    return random_below(2) ? list : map;
}

TEST(any_rows_come_through_and_no_part_of_an_answer_passes_for_the_whole)
{
    for (int round = 0; round < 500; round++) {
        tb_buf text = test_buf();
        tb_value expected = tb_array();
        tb_buf_add_text(&text, "{ \"columns\" : [{\"name\":\"a\"},{\"name\":\"values\"}],\n\"values\" : [");
        for (size_t left = random_below(4); left; left--) {
            tb_value a = random_cell(3), b = random_cell(3), row = tb_object();
            tb_json_separate(&text);
            tb_json_writef(&text, " [%p, %p]", (void *)&a, (void *)&b);
            tb_object_add(&test_arena, &row, "a", a);
            tb_object_add(&test_arena, &row, "values", b);
            tb_array_add(&test_arena, &expected, row);
        }
        tb_buf_add_text(&text, "]}");
        tb_str whole = tb_buf_str(&text);
        const tb_value *rows = rows_of(whole);
        CHECK(rows && tb_value_equal(rows, &expected), "%s", whole.data);
        CHECK(!rows_of(tb_str_slice(whole, 0, random_below(whole.len))), "a part of %s", whole.data);
        tb_arena_release(&test_arena);
    }
}

TEST(what_is_no_table_is_refused)
{
    static const char *const answers[] = {
        "{}",
        "[]",
        "<html>",
        "{\"values\":[[1]],\"columns\":[{\"name\":\"a\"}]}",
        "{\"columns\":[{}],\"values\":[]}",
        "{\"columns\":[{\"name\":\"a\"}],\"values\":[[1,2]]}",
        "{\"columns\":[{\"name\":\"a\"}],\"values\":[1]}",
        "{\"columns\":[{\"name\":\"a\"}],\"values\":[{\"a\":1}]}",
        "{\"columns\":[{\"name\":\"a\"}],\"values\":7}",
        "{\"columns\":[{\"name\":\"a\"}],\"values\":[[1]],\"values\":[]}",
    };
    for (size_t i = 0; i < TB_COUNT(answers); i++)
        CHECK(!rows_of(tb_str_of(answers[i])), "%s", answers[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(any_rows_come_through_and_no_part_of_an_answer_passes_for_the_whole),
        RUN(what_is_no_table_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
