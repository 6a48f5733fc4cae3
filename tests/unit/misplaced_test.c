#include "support.h"

#include "engine/misplaced.h"

static const char *const honest_values[] = {
    "$1, ",
    "extract(year FROM $1), ",
    "a IS DISTINCT FROM $1, ",
    "'FROM $1', ",
    "/* JOIN $1 */ ",
    "\"from\" = $1, ",
    "(SELECT $1 FROM t), ",
    "rank() OVER (ORDER BY a + $1), ",
    NULL,
};

static const char *find(const char *sql)
{
    return tb_find_misplaced_placeholder(&test_arena, TB_PLACEHOLDERS_POSTGRES, tb_str_of(sql));
}

TEST(only_the_placeholder_in_the_place_of_a_name_is_found)
{
    static const char *const endings[] = {"FROM $2", "FROM t JOIN $2 ON true", "FROM s.$2", "FROM t ORDER BY $2"};
    for (int round = 0; round < 1000; round++) {
        const char *start = tb_format(&test_arena, "SELECT %s1 ", random_text(honest_values, 8).data).data;
        CHECK(!find(tb_format(&test_arena, "%sFROM t LIMIT $1", start).data), "%s", start);
        const char *advice = find(tb_format(&test_arena, "%s%s", start, endings[random_below(TB_COUNT(endings))]).data);
        CHECK(tb_str_starts(tb_str_of(advice), "$2 "), "%s", start);
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(only_the_placeholder_in_the_place_of_a_name_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
