#include "like_fixture.h"
#include "support.h"

TEST(a_pattern_matches_what_it_does_in_sqlite)
{
    const char *const *elements =
        TB_WORDS("a", "B", "é", "%", "%", "_", "*", "*", "?", "!", "[", "]", "^", "-", "[a-c]");
    const char *const *characters = TB_WORDS("a", "a", "b", "B", "é", "É", "%", "]", "-");
    size_t matched[LIKE_KINDS] = {0};
    for (int round = 0; round < 30000; round++) {
        like_kind kind = random_below(LIKE_KINDS);
        const char *pattern = tb_str_copy(&test_arena, random_text(elements, 4)).data;
        const char *text = tb_str_copy(&test_arena, random_text(characters, 3)).data;
        bool expected = sqlite_matches(kind, pattern, text);
        CHECK(we_match(kind, pattern, text) == expected, "kind %d: \"%s\" on \"%s\"", kind, pattern, text);
        matched[kind] += expected && *text;
    }
    for (like_kind kind = 0; kind < LIKE_KINDS; kind++)
        assert_true(matched[kind] > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(a_pattern_matches_what_it_does_in_sqlite)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
