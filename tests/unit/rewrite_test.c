#include "googlesql_rewrite_fixture.h"
#include "support.h"

static tb_sql_grammar sqlite_grammar(void)
{
    return (tb_sql_grammar){.family = TB_FAMILY_SQLITE, .dialect = tb_sqlite_dialect, .folds_case = true};
}

static tb_str rewritten(const char *sql)
{
    tb_sql_grammar grammar = sqlite_grammar();
    return fixture_rewrite(&test_arena, &grammar, tb_str_of(sql));
}

/* What follows the filter in the first subquery. */
static const char *after_filter(const char *sql)
{
    static const char filter[] = "(tenant = ? )";
    const char *text = rewritten(sql).data;
    CHECK(text && strstr(text, filter), "%s is not filtered", sql);
    const char *start = strstr(text, filter) + strlen(filter), *barrier = strstr(start, " BARRIER)");
    return *start == ')' ? "no barrier" : tb_format(&test_arena, "%.*s", (int)(barrier - start), start).data;
}

TEST(a_barrier_stands_wherever_something_can_fail)
{
    static const char none[] = "no barrier", bare[] = "";
    static const struct {
        const char *sql, *inside;
    } cases[] = {
        {"SELECT * FROM t WHERE id = 5", none},
        {"SELECT note, round(avg(id * 2), 2) AS a FROM t WHERE day > now() - INTERVAL 7 DAY GROUP BY note", none},
        {"SELECT upper(note), count(*) FROM t GROUP BY 1 HAVING sum(id) > 5 ORDER BY 2 DESC LIMIT 3", none},
        {"SELECT a.id FROM t a LEFT JOIN u b ON a.id = b.id WHERE b.note IS NULL OR b.note LIKE 'a%'", none},
        {"SELECT count(*) FROM t JOIN u USING (id)", none},
        {"SELECT abs(id) FROM t WHERE id = 5", " AND ( `id` = 5)"},
        {"SELECT id, count(*) FROM t WHERE 5 = id", " AND ( 5 = `id`)"},
        {"SELECT id FROM t WHERE abs(id) > 0 AND (t.id IN (1, -2) AND note <> 'a')",
         " AND ( `id` IN (1, -2)) AND ( `note` <> 'a')"},
        {"SELECT id FROM t WHERE id BETWEEN 1 AND 2 AND abs(id) > 0", " AND ( `id` BETWEEN 1 AND 2)"},
        {"SELECT abs(id) FROM t WHERE id = 1 OR id = 2", " AND ( `id` = 1 OR `id` = 2)"},
        {"SELECT 1 FROM shared s WHERE EXISTS (SELECT 1 FROM t WHERE t.id = s.id)", " AND ( `id` = `s`.`id`)"},
        {"SELECT id FROM t WHERE note = 5", bare},
        {"SELECT id FROM t WHERE note = id", bare},
        {"SELECT id FROM t WHERE note LIKE 'a\\'", bare},
        {"SELECT id FROM t WHERE note LIKE 'a' ESCAPE 'bc'", bare},
        {"SELECT id FROM t WHERE card = 'a'", bare},
        {"SELECT id FROM t WHERE day > now() + INTERVAL 9999 YEAR", bare},
        {"SELECT id FROM t WHERE id = 5 + 1", bare},
        {"SELECT abs(id) AS a FROM t WHERE a = 1", bare},
        {"SELECT note FROM t GROUP BY note HAVING abs(note) > 0", bare},
        {"SELECT note FROM t GROUP BY note HAVING max(note, abs(note)) > 0", bare},
        {"SELECT id FROM t ORDER BY abs(id)", bare},
        {"SELECT id FROM t WHERE id = 5 AND abs(id) > 0 OR note = 'a'", bare},
        {"SELECT id FROM t WHERE abs(id) BETWEEN 1 AND id = 5", bare},
        {"SELECT id FROM t WHERE CASE WHEN end AND id = 5 AND 1 THEN 0 ELSE 1 END", bare},
        {"SELECT id FROM t WHERE abs(id) > 0 AND id = 5 AND offset = 1 OR 1", bare},
        {"SELECT 1 FROM shared s LEFT JOIN t ON abs(t.id) = s.id WHERE t.id IS NULL", bare},
        {"SELECT 1 FROM t JOIN shared USING (id) WHERE id = 5 AND abs(1)", bare},
        {"SELECT 1 FROM t, shared s WHERE t.id = s.id AND abs(1)", bare},
        {"SELECT 1 FROM shared t WHERE EXISTS (SELECT 1 FROM t u WHERE u.id = t.id)", bare},
        {"SELECT 1 FROM shared s WHERE EXISTS (SELECT 1 FROM t, (SELECT 1 AS id) s WHERE t.id = s.id)", bare},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *inside = after_filter(cases[i].sql);
        CHECK(strcmp(inside, cases[i].inside) == 0, "%s: %s", cases[i].sql, inside);
    }
}

TEST(a_subquery_has_the_columns_that_can_be_read)
{
    static const struct {
        const char *sql, *part;
    } cases[] = {
        {"SELECT note FROM people", "(SELECT `note` FROM"},
        {"SELECT card FROM people", "(SELECT 1 AS toolbox_row FROM"},
        {"SELECT count(*), id * id FROM people", "(SELECT `id` FROM"},
        {"SELECT p.* FROM people p", "(SELECT `id`, `note`, `day` FROM"},
        {"SELECT 1 FROM people NATURAL JOIN shared", "(SELECT `id`, `note`, `day` FROM"},
        {"SELECT id FROM people INDEXED BY cards", "`people` WHERE"},
        {"SELECT id FROM t INDEXED BY notes", "`t` INDEXED BY notes WHERE"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        CHECK(tb_str_contains(rewritten(cases[i].sql), cases[i].part), "%s: %s", cases[i].sql,
              rewritten(cases[i].sql).data);
}

TEST(no_context_lets_a_table_out)
{
    static const char *const pieces[] = {"FROM ",
                                         "JOIN ",
                                         "ON ",
                                         "WHERE ",
                                         "AS ",
                                         "t ",
                                         "people ",
                                         "main.",
                                         ", ",
                                         "(1) ",
                                         "IN ",
                                         "UNION ",
                                         "TABLE ",
                                         "ONLY ",
                                         "* ",
                                         "id = 1 ",
                                         "AND ",
                                         "GROUP BY id ",
                                         "NOT ",
                                         "'a' ",
                                         "USING ",
                                         "SELECT ",
                                         "(SELECT id FROM u) ",
                                         "-- \n",
                                         "INDEXED BY i ",
                                         "LEFT ",
                                         "card ",
                                         NULL};
    tb_sql_grammar grammar = sqlite_grammar();
    size_t filtered = 0;
    for (int round = 0; round < 5000; round++) {
        tb_str sql = tb_format(&test_arena, "SELECT %sFROM %st %s", random_text(pieces, 3).data,
                               random_text(pieces, 2).data, random_text(pieces, 6).data);
        tb_str text = fixture_rewrite(&test_arena, &grammar, sql);
        CHECK(!text.data || fixture_is_confined(&test_arena, &grammar, text), "%s\n%s", sql.data, text.data);
        filtered += text.data && tb_str_contains(text, "tenant");
        tb_arena_release(&test_arena);
    }
    assert_true(filtered > 1000);
    assert_null(rewritten("TABLE t, people").data);
    assert_false(fixture_is_confined(&test_arena, &grammar, TB_STR("SELECT (SELECT 1 FROM t) WHERE (tenant = ? )")));
}

TEST(no_context_lets_a_table_out_of_googlesql)
{
    const char *const *pieces = TB_WORDS(
        "FROM ", "JOIN ", "ON ", "WHERE ", "AS ", "main ", "t ", "main.t ", "`main.main` ", "p.main.u ", "t.lines ",
        ", ", "(1) ", "UNION ALL ", "TABLE ", "* ", "id = 1 ", "AND ", "SELECT ", "(FROM main.u) ", "-- \n", "|> ",
        "|> WHERE ", "PIVOT ", "UNNEST ", "_PARTITIONTIME ", "`main.t`.id ", "QUALIFY ", "EXCEPT (id) ", ". ");
    size_t filtered = 0;
    for (int round = 0; round < 5000; round++) {
        tb_str sql = tb_format(&test_arena, "SELECT %sFROM %smain.t %s", random_text(pieces, 2).data,
                               random_text(pieces, 2).data, random_text(pieces, 6).data);
        tb_str text = fixture_rewrite_googlesql(&test_arena, sql);
        CHECK(!text.data || fixture_is_confined_googlesql(&test_arena, text), "%s\n%s", sql.data, text.data);
        filtered += text.data && tb_str_contains(text, "tenant");
        tb_arena_release(&test_arena);
    }
    assert_true(filtered > 500);
    assert_false(fixture_is_confined_googlesql(&test_arena, TB_STR("FROM main.t")));
}

TEST(memory_does_not_grow_with_the_product_of_two_lists)
{
    enum { ITEMS = 3000, MAX_BYTES = 16 << 20 };
    tb_buf sql = tb_buf_new(&test_arena, TB_NO_LIMIT);
    tb_buf_add_text(&sql, "SELECT 1");
    for (int i = 0; i < ITEMS; i++)
        tb_buf_add_text(&sql, ", 1 first_alias");
    tb_buf_add_text(&sql, " FROM t GROUP BY id");
    for (int i = 0; i < ITEMS; i++)
        tb_buf_add_text(&sql, ", other_alias");
    tb_arena arena = {0};
    tb_sql_grammar grammar = sqlite_grammar();
    assert_non_null(fixture_rewrite(&arena, &grammar, tb_buf_str(&sql)).data);
    size_t size = arena.size;
    tb_arena_release(&arena);
    assert_in_range(size, 1, MAX_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_barrier_stands_wherever_something_can_fail),
        RUN(a_subquery_has_the_columns_that_can_be_read),
        RUN(no_context_lets_a_table_out),
        RUN(memory_does_not_grow_with_the_product_of_two_lists),
        RUN(no_context_lets_a_table_out_of_googlesql),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
