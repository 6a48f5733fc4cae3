#include "support.h"

#include "engine/statement_cache.h"

static void count_release(void *releases)
{
    ++*(int *)releases;
}

TEST(an_expired_statement_is_released_and_the_others_stay)
{
    int releases[3] = {0};
    const tb_str texts[] = {TB_STR("a"), TB_STR("b"), TB_STR("c")};
    tb_statement_cache cache = {.release = count_release};
    for (size_t i = 0; i < TB_COUNT(texts); i++)
        tb_statement_cache_put(&cache, texts[i], &releases[i]);
    CHECK(cache.entries[1].expires_at <= tb_now() + 60 * TB_SECOND, "it would last for more than a minute");
    cache.entries[1].expires_at = tb_now();

    CHECK(!tb_statement_cache_get(&cache, texts[1]) && releases[1] == 1, "the expired one is still there");
    CHECK(tb_statement_cache_get(&cache, texts[0]) == &releases[0], "the first is gone");
    CHECK(tb_statement_cache_get(&cache, texts[2]) == &releases[2], "the last is gone");
    tb_statement_cache_clear(&cache);
    CHECK(releases[0] == 1 && releases[1] == 1 && releases[2] == 1, "each is released once");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(an_expired_statement_is_released_and_the_others_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
