/* SQLite's dates, time zones and ISO 8601, against the C library's calendar. */
#include "support.h"

#include "base/iso_time.h"
#include "base/zone.h"
#include "drivers/sqlite/date.h"

TEST(a_text_is_a_date_just_if_the_calendar_has_its_day)
{
    for (int round = 0; round < 20000; round++) {
        int year = (int)random_below(100) * (round % 2 ? 100 : 21);
        int month = (int)random_below(14), day = (int)random_below(33);
        struct tm clock = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};
        timegm(&clock);
        tb_str text = tb_format(&test_arena, "%04d-%02d-%02d 03:04", year, month, day);
        char buffer[TB_SQLITE_DATE_SIZE];
        tb_value date;
        bool exists = clock.tm_mon == month - 1 && clock.tm_mday == day;
        CHECK(tb_sqlite_read_date(text, buffer, &date) == exists, "%s", text.data);
    }
}

static void add_word(tb_buf *file, int32_t word)
{
    for (int shift = 24; shift >= 0; shift -= 8)
        tb_buf_add_char(file, (char)((uint32_t)word >> shift));
}

/* The clocks change once. */
static tb_str zone_file(int32_t moment, int32_t offset_before, int32_t offset_after)
{
    tb_buf file = test_buf();
    tb_buf_add_text(&file, "TZif");
    const int32_t words[] = {0, 0, 0, 0, 0, 0, 0, 1, 2, 0, moment};
    for (size_t i = 0; i < TB_COUNT(words); i++)
        add_word(&file, words[i]);
    tb_buf_add_char(&file, 1);
    for (int type = 0; type < 2; type++) {
        add_word(&file, type ? offset_after : offset_before);
        tb_buf_add(&file, (tb_str){"\0\0", 2});
    }
    return tb_buf_str(&file);
}

static long offset_on_clock(const tb_zone *zone, time_t shown)
{
    struct tm clock;
    return tb_zone_offset(zone, *gmtime_r(&shown, &clock));
}

TEST(a_zone_has_its_offsets_on_either_side_of_a_change)
{
    enum { DAY = 86400 };
    for (int round = 0; round < 2000; round++) {
        int32_t moment = (int32_t)random_bits();
        int32_t before = (int32_t)random_below(DAY) - DAY / 2, after = (int32_t)random_below(DAY) - DAY / 2;
        tb_str file = zone_file(moment, before, after);
        const tb_zone *zone = tb_zone_read(&test_arena, file);
        CHECK(zone, "round %d", round);
        assert_int_equal(offset_on_clock(zone, (time_t)moment - DAY), before);
        assert_int_equal(offset_on_clock(zone, (time_t)moment + DAY), after);
        assert_null(tb_zone_read(&test_arena, tb_str_slice(file, 0, random_below(file.len))));
    }
}

TEST(a_name_from_a_server_stays_within_the_folder_of_zones)
{
    tb_zone_cache cache = {.arena = &test_arena};
    const tb_zone *paris = tb_zone_cache_get(&cache, TB_STR("Europe/Paris"));
    assert_non_null(paris);
    assert_ptr_equal(tb_zone_cache_get(&cache, TB_STR("Europe/Paris")), paris);
    assert_null(tb_zone_cache_get(&cache, TB_STR("Europe/../Europe/Paris")));
    assert_null(tb_zone_cache_get(&cache, TB_STR("Europe/Atlantis")));
}

TEST(a_count_of_seconds_is_written_as_the_calendar_has_it)
{
    for (int round = 0; round < 5000; round++) {
        int64_t seconds = (int64_t)random_below(250000000000) - 30000000000; /* years with four digits */
        char expected[32];
        struct tm clock;
        strftime(expected, sizeof expected, "%Y-%m-%dT%H:%M:%S", gmtime_r(&(time_t){seconds}, &clock));
        tb_buf text = test_buf();
        tb_buf_add_iso_datetime(&text, seconds, 0);
        assert_string_equal(tb_buf_str(&text).data, expected);
    }
}

TEST(each_part_of_a_duration_has_its_own_sign)
{
    static const struct {
        int64_t months, days, seconds;
        int32_t nanoseconds;
        const char *text;
    } cases[] = {
        {0, 0, 0, 0, "PT0S"},
        {14, 3, 14706, 500000000, "P1Y2M3DT4H5M6.5S"},
        {-14, 3, 0, 0, "P-1Y-2M3D"},
        {0, 0, -1, 500000000, "PT-0.5S"},
        {0, 0, -61, 750000000, "PT-1M-0.25S"},
        {0, 1, 3600, 0, "P1DT1H"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_buf text = test_buf();
        tb_buf_add_iso_duration(&text, cases[i].months, cases[i].days, cases[i].seconds, cases[i].nanoseconds);
        assert_string_equal(tb_buf_str(&text).data, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_text_is_a_date_just_if_the_calendar_has_its_day),
        RUN(a_count_of_seconds_is_written_as_the_calendar_has_it),
        RUN(each_part_of_a_duration_has_its_own_sign),
        RUN(a_zone_has_its_offsets_on_either_side_of_a_change),
        RUN(a_name_from_a_server_stays_within_the_folder_of_zones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
