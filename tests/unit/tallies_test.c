#include "limits/tallies.h"

#include "support.h"

#define MINUTE (60 * TB_SECOND)

static int64_t now = TB_SECOND;

/* A test starts after all earlier windows have ended. */
static void skip_a_day(void)
{
    now += MINUTE * 60 * 24;
}

static tb_charge charge_of(uint32_t caller, int64_t amount, int64_t limit)
{
    tb_charge charge = {.counters = {.measure = TB_CALLS_PER_MINUTE, .items = {{.limit = limit}}, .count = 1},
                        .amount = amount};
    memcpy(charge.counters.items[0].key.bytes, &caller, sizeof caller);
    return charge;
}

static bool fits(uint32_t caller, int64_t amount, int64_t limit)
{
    tb_charge charge = charge_of(caller, amount, limit);
    return tb_tallies_charge(&charge, now, &(tb_error){.arena = &test_arena}) && !charge.exceeded;
}

TEST(a_window_begins_with_its_first_charge)
{
    skip_a_day();
    assert_true(fits(1, 1, 2));
    now += 45 * TB_SECOND;
    assert_true(fits(1, 1, 2));
    tb_charge third = charge_of(1, 1, 2);
    assert_true(tb_tallies_charge(&third, now, NULL));
    assert_non_null(third.exceeded);
    assert_string_equal(tb_charge_time_left(&test_arena, &third), "15s");
    now += 15 * TB_SECOND;
    assert_true(fits(1, 2, 2));
    assert_false(fits(1, INT64_MAX, INT64_MAX));
}

TEST(a_correction_leaves_a_later_window_alone)
{
    skip_a_day();
    tb_charge old = charge_of(1, 10, 10);
    assert_true(tb_tallies_charge(&old, now, NULL));
    tb_tallies_correct(&old, -4, now);
    assert_true(fits(1, 4, 10));
    now += MINUTE;
    assert_true(fits(1, 10, 10));
    tb_tallies_correct(&old, -6, now);
    assert_false(fits(1, 1, 10));
}

TEST(a_flood_of_callers_resets_no_count)
{
    skip_a_day();
    for (uint32_t caller = 0; caller < TB_MAX_TALLIES; caller++)
        assert_true(fits(caller, 1, 2));
    assert_false(fits(TB_MAX_TALLIES, 1, 2));
    assert_true(fits(0, 1, 2));
    assert_false(fits(0, 1, 2));
    now += MINUTE;
    assert_true(fits(TB_MAX_TALLIES, 1, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_window_begins_with_its_first_charge),
        RUN(a_correction_leaves_a_later_window_alone),
        RUN(a_flood_of_callers_resets_no_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
