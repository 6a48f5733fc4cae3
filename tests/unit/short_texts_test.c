#include "base/zone_rule.h"
#include "short_texts_fixture.h"
#include "support.h"

#include <time.h>

/* With one or two bytes replaced, added or removed. */
static const char *damaged(const char *example)
{
    const char *const *pieces = TB_WORDS("0", "0", "9", "a", "F", ":", "-", "/", "]", "?", " ", "Z", "\n");
    tb_str text = tb_str_of(example);
    for (size_t edits = 1 + random_below(2); edits && text.len; edits--) {
        size_t at = random_below(text.len);
        tb_str piece = tb_str_copy(&test_arena, random_text(pieces, 1));
        text = tb_format(&test_arena, "%.*s%s%s", (int)at, text.data, piece.data, text.data + at + random_below(2));
    }
    return text.data;
}

TEST(a_damaged_text_is_refused_or_read_soundly)
{
    enum { ROUNDS = 3000 };
    for (size_t i = 0; i < TB_COUNT(short_text_parsers); i++) {
        size_t accepted = 0;
        for (int round = 0; round < ROUNDS; round++) {
            const char *text = damaged(short_text_parsers[i].example);
            CHECK(short_text_parsers[i].holds(&test_arena, text, &accepted), "%s", text);
        }
        CHECK(accepted > ROUNDS / 20 && accepted < ROUNDS, "%zu like %s", accepted, short_text_parsers[i].example);
    }
}

TEST(a_time_is_the_moment_that_the_c_library_wrote)
{
    for (int round = 0; round < 3000; round++) {
        int minutes_east = (int)random_below(2 * 840) - 840, fraction = (int)random_below(1000);
        time_t moment = (time_t)random_below(1ULL << 34) - (1LL << 33), shown = moment + minutes_east * 60;
        struct tm clock;
        char date[32];
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&shown, &clock));
        tb_str text = tb_format(&test_arena, "%s.%03d%c%02d:%02d", date, fraction, minutes_east < 0 ? '-' : '+',
                                abs(minutes_east) / 60, abs(minutes_east) % 60);
        int64_t milliseconds = 0;
        CHECK(tb_parse_time(text.data, &milliseconds), "%s is refused", text.data);
        CHECK(milliseconds == moment * 1000 + fraction, "%s", text.data);
    }
}

/* A day in one of the four months from `month`, in any of the three forms, and a time. */
static const char *random_change(size_t month)
{
    month += random_below(4);
    size_t form = random_below(3), day = month * 30 - random_below(28);
    int hour = (int)random_below(72) - 24;
    if (form == 0)
        return tb_format(&test_arena, "M%zu.%zu.%zu/%d", month, 1 + random_below(5), random_below(7), hour).data;
    return tb_format(&test_arena, "%s%zu/%d", form == 1 ? "J" : "", day, hour).data;
}

/* No change is near New Year, where the C library looks at one year alone. */
TEST(a_zones_rule_gives_the_offsets_of_the_c_library)
{
    enum { FEBRUARY = 2, AUGUST = 8, HOUR = 3600, YEAR = 366 * 24 * HOUR };
    for (int round = 0; round < 60; round++) {
        const char *spring = random_change(FEBRUARY), *autumn = random_change(AUGUST);
        bool is_southern = random_below(2);
        tb_str text = tb_format(&test_arena, "AAA%d:30<+11>,%s,%s", (int)random_below(24) - 12,
                                is_southern ? autumn : spring, is_southern ? spring : autumn);
        tb_zone_rule rule;
        CHECK(tb_zone_rule_read(text, &rule), "%s is refused", text.data);
        setenv("TZ", text.data, 1);
        tzset();
        time_t start = (time_t)(1 + random_below(120)) * YEAR;
        for (time_t moment = start; moment < start + YEAR; moment += 7 * HOUR) {
            struct tm clock;
            localtime_r(&moment, &clock);
            CHECK(tb_zone_rule_offset(&rule, moment) == clock.tm_gmtoff, "%s at %lld", text.data, (long long)moment);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_damaged_text_is_refused_or_read_soundly),
        RUN(a_time_is_the_moment_that_the_c_library_wrote),
        RUN(a_zones_rule_gives_the_offsets_of_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
