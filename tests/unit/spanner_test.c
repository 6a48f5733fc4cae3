#include "spanner_fixture.h"
#include "sql/googlesql.h"
#include "support.h"

#define TWO_COLUMNS "[{\"metadata\":{\"rowType\":{\"fields\":[{\"name\":\"a\"},{\"name\":\"b\"}]}}}"

/* Ends the message within a text, which the next one goes on with. */
static void add_cut(tb_buf *reply, bool is_in_list)
{
    tb_buf_add_text(reply, is_in_list ? "\"]],\"chunkedValue\":true},\n{\"values\":[[\""
                                      : "\"],\"chunkedValue\":true},\n{\"values\":[\"");
}

static void add_cell(tb_buf *reply, tb_buf *expected, bool is_list)
{
    const char *const *pieces = TB_WORDS("a", "é", "\\\"", "\\\\", "]", "}", "{", ",", " ");
    tb_buf *both[] = {reply, expected};
    for (size_t i = 0; i < 2; i++)
        tb_buf_add_text(both[i], is_list ? "[null,\"" : "\"");
    for (size_t parts = 1 + random_below(3); parts; parts--) {
        tb_str part = random_text(pieces, 4);
        tb_buf_add(reply, part);
        tb_buf_add(expected, part);
        if (parts > 1)
            add_cut(reply, is_list);
    }
    for (size_t i = 0; i < 2; i++)
        tb_buf_add_text(both[i], is_list ? "\"]" : "\"");
}

TEST(rows_are_whole_wherever_messages_and_packets_end)
{
    for (int round = 0; round < 3000; round++) {
        tb_buf reply = test_buf(), expected = test_buf();
        tb_buf_add_text(&reply, TWO_COLUMNS ",{\"values\":[");
        for (size_t cell = 0, cells = 2 * random_below(4); cell < cells; cell++) {
            if (cell)
                tb_buf_add_text(&reply, random_below(3) ? "," : "]} , {\"values\":[");
            add_cell(&reply, &expected, cell % 2);
            tb_buf_add_char(&expected, cell % 2 ? '\n' : ' ');
        }
        tb_buf_add_text(&reply, "]}]");
        tb_str text = tb_buf_str(&reply), got = rows_in_reply(&test_arena, text, 1 + random_below(40));
        CHECK(got.data && tb_str_equal(got, tb_buf_str(&expected)), "%s gives %.*s", text.data, TB_STR_ARG(got));
        CHECK(!rows_in_reply(&test_arena, tb_str_slice(text, 0, random_below(text.len)), 7).data,
              "a part of %s passes for the whole", text.data);
        tb_arena_release(&test_arena);
    }
}

/* No piece declares a CTE of that name. */
TEST(no_words_before_a_join_hide_a_bare_table)
{
    const char *const *pieces = TB_WORDS("SELECT ", "FROM ", "JOIN ", "ON ", "WHERE ", "AS ", "WITH ", "RECURSIVE ",
                                         "x ", "x.y ", ", ", "(x) ", "x AS (SELECT 1) ", "1 ", "INSERT OR ", "UPDATE ",
                                         "DELETE ", "@{a=b} ", "HASH ", "UNION ALL ", "THEN RETURN ");
    for (int round = 0; round < 20000; round++) {
        tb_str sql =
            tb_format(&test_arena, "%s JOIN hidden h %s", random_text(pieces, 7).data, random_text(pieces, 2).data);
        tb_googlesql_findings findings;
        bool is_safe = !tb_googlesql_scan_for_spanner(&test_arena, sql, &findings, &(tb_error){.arena = &test_arena}) ||
                       findings.unconfined;
        TB_EACH (reference, findings.references)
            is_safe |= tb_str_is(reference->name.name, "hidden") && reference->meaning != TB_GOOGLESQL_CTE;
        CHECK(is_safe, "the table of %s is missed", sql.data);
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(rows_are_whole_wherever_messages_and_packets_end),
        RUN(no_words_before_a_join_hide_a_bare_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
