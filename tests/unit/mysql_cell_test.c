#include "mysql_cell_fixture.h"
#include "support.h"

#include <inttypes.h>

TEST(an_integer_keeps_its_digits)
{
    for (int round = 0; round < 2000; round++) {
        uint64_t bits = random_bits() >> random_below(64);
        tb_str digits =
            round % 2 ? tb_format(&test_arena, "%" PRIu64, bits) : tb_format(&test_arena, "%" PRId64, (int64_t)~bits);
        tb_str json = mysql_cell_json(&test_arena, MYSQL_TYPE_LONGLONG, NULL, digits);
        CHECK(tb_str_equal(json, digits), "%s became %s", digits.data, json.data);
    }
}

TEST(any_text_gives_json)
{
    const char *const *pieces = TB_WORDS("2024-01-02", "2024-01-02", " 03:04:05", ".120", "0", "-", "1e999", "nan",
                                         "18446744073709551616", "\"", "\\", "\n", "\xff", "[1]");
    for (int round = 0; round < 5000; round++) {
        tb_str text = tb_str_copy(&test_arena, random_text(pieces, 4));
        CHECK(is_json_as_each_mysql_type(&test_arena, text), "%s", text.data);
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(an_integer_keeps_its_digits), RUN(any_text_gives_json)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
