#include "base/log.h"
#include "cli/flags.h"
#include "support.h"

static tb_error err = {.arena = &test_arena};
static tb_options options;
static tb_names notices;

/* The words are separated by single spaces. */
static bool parse(const char *line)
{
    tb_names words = {0};
    for (tb_str rest = tb_str_of(line), word; tb_str_next(&rest, ' ', &word);)
        TB_PUSH(&test_arena, &words, tb_str_copy(&test_arena, word).data);
    notices = (tb_names){0};
    return tb_parse_command_line(&test_arena, words, &options, &notices, &err);
}

static const char *joined(tb_names names)
{
    return tb_names_join(&test_arena, names, ", ");
}

TEST(defaults_are_upstreams)
{
    assert_true(parse(NULL) && options.command == tb_commands && !options.config);
    assert_string_equal(options.server.address, "127.0.0.1");
    assert_int_equal(options.server.port, 5000);
    assert_int_equal(options.server.http_max_request_bytes, 10 << 20);
    assert_int_equal(options.log_level, TB_INFO);
}

TEST(a_value_has_many_spellings)
{
    const char *const *lines =
        TB_WORDS("--port 80", "--port=80", "-p 80", "-p80", "-p=80", "-vp80", "--port 0x50", "--port 0120",
                 "--port 8_0", "--port 1 --port 80", "-p 80 serve", "serve -p 80");
    for (; *lines; lines++)
        CHECK(parse(*lines) && options.server.port == 80, "%s", *lines);
    assert_true(parse("--stdio --ui=T --enable-api=false --log-level WaRn"));
    assert_true(options.server.stdio && options.server.ui && !options.server.enable_api &&
                options.log_level == TB_WARN);
}

TEST(lists_are_csv_and_add_up)
{
    assert_true(parse("--configs a,\"b,\"\"c\",,d --configs= --configs e"));
    assert_int_equal(options.configs.count, 5);
    assert_string_equal(joined(options.configs), "a, b,\"c, , d, e");
}

TEST(flags_stand_on_either_side_of_the_command)
{
    assert_true(parse("--sql-commenter --config serve --yes invoke t --log-level=error -- --x"));
    assert_string_equal(options.command->name, "invoke");
    assert_string_equal(options.config, "serve");
    assert_string_equal(joined(options.arguments), "t, --x");
    assert_true(options.sql_commenter && options.yes);
}

TEST(an_old_name_works_with_a_notice)
{
    assert_true(parse("--tools-file a.yaml"));
    assert_string_equal(options.config, "a.yaml");
    assert_string_equal(joined(notices), "Flag --tools-file has been deprecated, please use --config instead");
}

TEST(mistakes_are_named)
{
    static const struct {
        const char *line, *message;
    } cases[] = {
        {"--prot=1", "unknown flag: --prot; did you mean --port?"},
        {"-x", "unknown shorthand flag: 'x' in -x"},
        {"-database=postgres://u:secret@h", "unknown shorthand flag: 'd' in -database"},
        {"invoke {\"tenant\":\"secret\"}", "JSON goes after the tool's name"},
        {"{\"tenant\":\"secret\"}", "JSON goes after the tool's name"},
        {"invok", "unknown command \"invok\" for \"toolbox\"; did you mean invoke?"},
        {"--stdio true", "unknown command \"true\""},
        {"serve --config x", "unknown flag: --config"},
        {"--stdio invoke t", "unknown flag: --stdio"},
        {"--port", "flag needs an argument: --port"},
        {"--port=", "a whole number"},
        {"--port 1x", "invalid argument \"1x\" for \"--port\" flag"},
        {"--port 65536", "at most 65535"},
        {"--max-result-bytes 0", "at least 1"},
        {"--max-result-bytes 9223372036854775808", "a whole number"},
        {"--stdio=yes", "true or false"},
        {"--log-level warning", "debug, info, warn or error"},
        {"--configs a\"b", "quotes"},
        {"--configs \"a", "quotes"},
        {"--configs \"a\"b", "quotes"},
        {"--config a --configs b", "--config and --configs cannot be used together"},
        {"--tools-folder a --config-folder b", "cannot be used together"},
        {"invoke", "too few arguments"},
        {"shop.yaml", "goes after --config"},
        {"validate shop.yml", "goes after --config"},
        {"invoke t {} more", "too many arguments"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        CHECK(!parse(cases[i].line) && tb_str_contains(err.message, cases[i].message), "%s", cases[i].line);
        CHECK(!tb_str_contains(err.message, "secret"), "%s", cases[i].line);
    }
}

TEST(any_line_gives_options_in_range_or_a_message)
{
    const char *const *pieces =
        TB_WORDS(" ", " ", "-", "--", "=", "p", "h", "port", "configs", "invoke", "\"", ",", "7000");
    for (int round = 0; round < 10000; round++) {
        err.kind = 0;
        bool ok = parse(random_text(pieces, 10).data);
        assert_true(options.command && ok == !err.kind);
        assert_true(!ok || (options.server.port >= 0 && options.server.port <= UINT16_MAX));
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(defaults_are_upstreams),
        RUN(a_value_has_many_spellings),
        RUN(lists_are_csv_and_add_up),
        RUN(flags_stand_on_either_side_of_the_command),
        RUN(an_old_name_works_with_a_notice),
        RUN(mistakes_are_named),
        RUN(any_line_gives_options_in_range_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
