#include "base/clock.h"
#include "base/number.h"
#include "support.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

TEST(integers_parse_exactly_or_not_at_all)
{
    static const struct {
        const char *text;
        bool plain, whole;
        int64_t value;
    } cases[] = {
        {"0", true, true, 0},
        {"-0", true, true, 0},
        {"+7", true, true, 7},
        {"9007199254740993", true, true, 9007199254740993},
        {"9223372036854775807", true, true, INT64_MAX},
        {"-9223372036854775808", true, true, INT64_MIN},
        {"1.0", false, true, 1},
        {"1e2", false, true, 100},
        {"-12.50E+1", false, true, -125},
        {"1500e-2", false, true, 15},
        {"0.000e999999999999", false, true, 0},
        {"9.223372036854775807e18", false, true, INT64_MAX},
        {"9223372036854775808", false, false, 0},
        {"-9223372036854775809", false, false, 0},
        {"18446744073709551616", false, false, 0},
        {"1e19", false, false, 0},
        {"1e999999999999", false, false, 0},
        {"1.5", false, false, 0},
        {"1e-1", false, false, 0},
        {"1.00000000000000000001", false, false, 0},
        {"", false, false, 0},
        {"-", false, false, 0},
        {"1e", false, false, 0},
        {" 1", false, false, 0},
        {"0x10", false, false, 0},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        int64_t plain = 0, whole = 0;
        CHECK(tb_parse_int(tb_str_of(cases[i].text), &plain) == cases[i].plain, "%s", cases[i].text);
        CHECK(tb_parse_whole_number(tb_str_of(cases[i].text), &whole) == cases[i].whole, "%s", cases[i].text);
        CHECK(whole == cases[i].value && (!cases[i].plain || plain == whole), "%s", cases[i].text);
    }
}

TEST(floats_are_finite_and_take_the_whole_text)
{
    double real;
    for (const char *const *text = TB_WORDS("", " 1", "1 ", "1x", "inf", "nan", "1e999", "."); *text; text++)
        CHECK(!tb_parse_float(tb_str_of(*text), &real), "%s", *text);
    assert_true(tb_parse_float(tb_format(&test_arena, "0.%0200d1e201", 0), &real) && real == 1);
    assert_true(tb_parse_float((tb_str){"2.55", 3}, &real) && real == 2.5);
}

static const char *float_text(double real)
{
    tb_buf text = test_buf();
    tb_buf_add_float(&text, real);
    return tb_buf_str(&text).data;
}

TEST(floats_print_as_javascript_does)
{
    static const struct {
        double real;
        const char *text;
    } cases[] = {
        {0, "0"},
        {-0.0, "-0"},
        {100, "100"},
        {-12.5, "-12.5"},
        {0.1 + 0.2, "0.30000000000000004"},
        {100000 / 7.0, "14285.714285714286"},
        {0x1p53 - 1, "9007199254740991"},
        {0x1p-16, "0.0000152587890625"},
        {1e20, "100000000000000000000"},
        {1e21, "1e+21"},
        {1e-6, "0.000001"},
        {1.5e-7, "1.5e-7"},
        {5e-324, "5e-324"},
        {DBL_MAX, "1.7976931348623157e+308"},
        {NAN, "NaN"},
        {-INFINITY, "-Infinity"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        assert_string_equal(float_text(cases[i].real), cases[i].text);
}

static void check_shortest(double real)
{
    CHECK(strtod(float_text(real), NULL) == real, "%a does not read back", real);
    int count = tb_shortest_decimal(real).count;
    double shorter = strtod(tb_format(&test_arena, "%.*e", count - 2, real).data, NULL);
    CHECK(count == 1 || shorter != real, "%a has a shorter form", real);

    const char *rounded = tb_format(&test_arena, "%.*e", count - 1, real).data;
    CHECK(strtod(rounded, NULL) != real || strtold(rounded, NULL) == strtold(float_text(real), NULL),
          "%a has a nearer form", real);
    tb_arena_release(&test_arena);
}

TEST(any_float_prints_in_the_fewest_digits_that_read_back)
{
    for (int power = -30; power < 70; power++) {
        check_shortest(ldexp(1, power));
        check_shortest(nextafter(ldexp(1, power), 0));
        check_shortest(nextafter(pow(10, power), 0));
        check_shortest(pow(10, power));
    }
    for (int round = 0; round < 10000; round++) {
        check_shortest(ldexp((double)(random_bits() >> 11), (int)random_below(2000) - 1070));
        check_shortest(ldexp((double)(random_bits() >> 11), (int)random_below(80) - 75));
        check_shortest((double)random_below(100000000) / pow(10, (double)random_below(10)));
    }
}

TEST(any_integer_reads_back)
{
    for (int round = 0; round < 5000; round++) {
        int64_t integer = round ? (int64_t)random_bits() >> random_below(64) : INT64_MIN, back = 0;
        tb_buf text = test_buf();
        tb_buf_add_int(&text, integer);
        assert_true(tb_parse_int(tb_buf_str(&text), &back) && back == integer);
        tb_buf_add_text(&text, "00.0e-2");
        assert_true(tb_parse_whole_number(tb_buf_str(&text), &back) && back == integer);
    }
}

TEST(durations_are_those_of_go)
{
    static const struct {
        const char *text;
        int64_t nanoseconds; /* -1: refused */
    } cases[] = {
        {"0", 0},
        {"200ms", 200 * TB_MILLISECOND},
        {"1.5s", 1500 * TB_MILLISECOND},
        {".5m", 30 * TB_SECOND},
        {"1h30m", 5400 * TB_SECOND},
        {"2\xc2\xb5s", 2000},
        {"2500h1ns", TB_SECOND * 2500 * 3600 + 1},
        {"", -1},
        {"5", -1},
        {"s", -1},
        {"-1s", -1},
        {"1d", -1},
        {"1 s", -1},
        {"1.2.3s", -1},
        {"1e3s", -1},
        {"9999999h", -1},
        {"1000000h1000000h", -1},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_duration duration = {-1};
        bool parsed = tb_parse_duration(tb_str_of(cases[i].text), &duration);
        CHECK(parsed == (cases[i].nanoseconds >= 0) && duration.nanoseconds == cases[i].nanoseconds, "%s",
              cases[i].text);
    }
}

TEST(any_duration_reads_back)
{
    assert_string_equal(tb_duration_text(&test_arena, (tb_duration){90 * TB_SECOND}), "1m30s");
    assert_string_equal(tb_duration_text(&test_arena, (tb_duration){60 * TB_SECOND + 1500}), "1m0.0000015s");
    for (int round = 0; round < 5000; round++) {
        tb_duration duration = {(int64_t)(random_bits() >> (2 + random_below(62)))}, back = {-1};
        const char *text = tb_duration_text(&test_arena, duration);
        CHECK(tb_parse_duration(tb_str_of(text), &back) && back.nanoseconds == duration.nanoseconds, "%s", text);
    }
}

TEST(times_are_rfc_3339)
{
    tb_buf text = test_buf();
    tb_buf_add_utc_time(&text, 1704164645, 120000000);
    tb_buf_add_utc_time(&text, -1, 0);
    tb_buf_add_utc_time(&text, -62167219201, 1000);
    setenv("TZ", "NST3:30", 1);
    tzset();
    tb_buf_add_local_time(&text, 0, 1);
    assert_string_equal(tb_buf_str(&text).data, "2024-01-02T03:04:05.12Z"
                                                "1969-12-31T23:59:59Z"
                                                "-0001-12-31T23:59:59.000001Z"
                                                "1969-12-31T20:30:00.000000001-03:30");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(integers_parse_exactly_or_not_at_all),
        RUN(floats_are_finite_and_take_the_whole_text),
        RUN(floats_print_as_javascript_does),
        RUN(any_float_prints_in_the_fewest_digits_that_read_back),
        RUN(any_integer_reads_back),
        RUN(durations_are_those_of_go),
        RUN(any_duration_reads_back),
        RUN(times_are_rfc_3339),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
