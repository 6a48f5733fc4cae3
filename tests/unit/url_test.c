#include "base/encoding.h"
#include "config/url.h"
#include "support.h"

static bool parse(tb_str text, tb_url *url, tb_error *err)
{
    tb_str rest;
    *err = (tb_error){.arena = &test_arena};
    return tb_url_scheme(&test_arena, text, &rest).data && tb_url_parse(&test_arena, rest, url, err);
}

static const char *outline(const tb_url *url)
{
    tb_buf text = test_buf();
    tb_buf_printf(&text, "%s|%s|%s|%s|%s|", url->user ? url->user : "-", url->password ? url->password : "-",
                  tb_names_join(&test_arena, url->hosts, ", "), tb_names_join(&test_arena, url->ports, ", "),
                  tb_names_join(&test_arena, url->path, ", "));
    TB_EACH (option, url->query)
        tb_buf_printf(&text, "%s=%s;", option->name, option->value.data);
    return tb_buf_str(&text).data;
}

TEST(urls_come_apart)
{
    static const struct {
        const char *url, *parts; /* NULL: refused */
    } cases[] = {
        {"s://", "-|-||||"},
        {"s:///db", "-|-|||db|"},
        {"s://u:p@h:1/db/schema/?a=b&&c=", "u|p|h|1|db, schema|a=b;c=;"},
        {"s://u:@h", "u|-|h|||"},
        {"s://u:a@b:c#d+e@h", "u|a@b:c#d+e|h|||"},
        {"s://me%40corp:%2F%25@h", "me@corp|/%|h|||"},
        {"s://[::1]:2,b,c:3/db", "-|-|::1, b, c|2, , 3|db|"},
        {"s://%2Frun%2Fpg/db", "-|-|/run/pg||db|"},
        {"s://project?account=a@b", "-|-|project|||account=a@b;"},
        {"s://[::1", NULL},
        {"s://[::1]x", NULL},
        {"s://h:0", NULL},
        {"s://h:65536", NULL},
        {"s://h/a%00b", NULL},
        {"s://h?flag", NULL},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_url url;
        tb_error err;
        const char *parts = parse(tb_str_of(cases[i].url), &url, &err) ? outline(&url) : NULL;
        CHECK(tb_str_equal(tb_str_of(parts), tb_str_of(cases[i].parts)), "%s gave %s", cases[i].url,
              parts ? parts : "an error");
    }
}

TEST(an_escaped_password_arrives_whole)
{
    for (int i = 0; i < 2000; i++) {
        tb_str password = random_bytes(12);
        if (!password.len || tb_str_has_nul(password))
            continue;
        tb_buf text = test_buf();
        tb_buf_add_text(&text, "s://u:");
        tb_buf_add_url(&text, password, TB_URL_PATH);
        tb_buf_add_text(&text, "@h/db");
        tb_url url;
        tb_error err;
        CHECK(parse(tb_buf_str(&text), &url, &err) && tb_str_is(password, url.password), "%s", text.data);
    }
}

/* Any other part could show in a driver's error. */
TEST(an_unescaped_password_is_refused_or_stays_the_password)
{
    for (int i = 0; i < 5000; i++) {
        tb_str password = random_text(TB_WORDS("Z", "1", "@", "/", "?", ":", "#", "=", "&", ",", "%", "[", "]"), 6);
        tb_str text = tb_format(&test_arena, "s://u:%s@h/db?a=b", password.data);
        tb_url url;
        tb_error err;
        if (!parse(text, &url, &err)) {
            CHECK(!tb_str_contains(err.message, "Z"), "%s", err.message.data);
            continue;
        }
        url.password = NULL;
        CHECK(strcmp(outline(&url), "u|-|h||db|a=b;") == 0, "%s", text.data);
        CHECK(tb_str_is(tb_url_without_secrets(&test_arena, text, &(tb_names){0}), "s://u@h/db?a=b"), "%s", text.data);
    }
}

TEST(every_secret_option_is_dropped)
{
    tb_str text = TB_STR("s://u@h/db?privateKey=1&role=r&privateKeyPassphrase=2&accessToken=3&PWD=4&sslkey=k.pem");
    tb_names dropped = {0};
    tb_str rest = tb_url_without_secrets(&test_arena, text, &dropped);
    CHECK(tb_str_is(rest, "s://u@h/db?role=r&sslkey=k.pem") && dropped.count == 4, "%s", rest.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(urls_come_apart),
        RUN(an_escaped_password_arrives_whole),
        RUN(an_unescaped_password_is_refused_or_stays_the_password),
        RUN(every_secret_option_is_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
