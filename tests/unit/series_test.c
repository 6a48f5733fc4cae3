#include "observability/series.h"
#include "support.h"

TEST(a_value_falls_into_the_first_bucket_that_holds_it)
{
    static const double bounds[] = {1, 2};
    static tb_metric metric = {.bounds = bounds, .bound_count = 2, .lock = PTHREAD_MUTEX_INITIALIZER};
    static const double values[] = {1, 0.5, 2, 9};
    for (size_t i = 0; i < TB_COUNT(values); i++)
        tb_metric_record(&metric, NULL, 0, values[i]);
    tb_series series = tb_metric_snapshot(&metric, &test_arena).items[0];
    assert_true(series.count == 4 && series.sum == 12.5 && series.least == 0.5 && series.greatest == 9);
    assert_true(series.buckets[0] == 2 && series.buckets[1] == 1 && series.buckets[2] == 1);
}

TEST(labels_do_not_run_into_each_other)
{
    static tb_metric metric = {.lock = PTHREAD_MUTEX_INITIALIZER};
    static const char *const values[][2] = {{"a", "b"}, {"ab", ""}, {"ab", NULL}, {NULL, "ab"}, {"a", "b"}};
    for (size_t i = 0; i < TB_COUNT(values); i++)
        tb_metric_record(&metric, (tb_pair[]){{"x", tb_str_of(values[i][0])}, {"y", tb_str_of(values[i][1])}}, 2, 1);
    assert_int_equal(tb_metric_snapshot(&metric, &test_arena).count, 4);
}

TEST(series_past_the_limit_share_one)
{
    static tb_metric metric = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < 6000; i++)
        tb_metric_record(&metric, &(tb_pair){"n", tb_format(&test_arena, "%-300d", i)}, 1, 1);
    tb_snapshot snapshot = tb_metric_snapshot(&metric, &test_arena);
    assert_int_equal(snapshot.count, 5001);
    assert_int_equal(snapshot.items[5000].count, 1000);
    assert_string_equal(snapshot.items[5000].labels.items[0].name, "overflow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_value_falls_into_the_first_bucket_that_holds_it),
        RUN(labels_do_not_run_into_each_other),
        RUN(series_past_the_limit_share_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
