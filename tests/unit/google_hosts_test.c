#include "auth/google_credentials.h"
#include "support.h"

TEST(a_location_picks_its_host)
{
    static const struct {
        const char *location, *root;
    } cases[] = {
        {"global", "https://service.googleapis.com"},
        {"eu", "https://service.eu.rep.googleapis.com"},
        {"us-east4", "https://service-us-east4.googleapis.com"},
        {"evil.example/", "https://service.googleapis.com"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        assert_string_equal(tb_google_regional_root(&test_arena, "service", tb_str_of(cases[i].location)),
                            cases[i].root);
}

TEST(another_universe_replaces_only_googles_own_domain)
{
    static const struct {
        const char *url, *moved;
    } cases[] = {
        {"https://bigquery.googleapis.com/v2?a=googleapis.com", "https://bigquery.other.test/v2?a=googleapis.com"},
        {"https://sts.googleapis.com", "https://sts.other.test"},
        {"https://private.test/a.googleapis.com/", "https://private.test/a.googleapis.com/"},
        {"https://a.googleapis.com.private.test/", "https://a.googleapis.com.private.test/"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        assert_string_equal(tb_google_url_in(&test_arena, "other.test", cases[i].url), cases[i].moved);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_location_picks_its_host),
        RUN(another_universe_replaces_only_googles_own_domain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
