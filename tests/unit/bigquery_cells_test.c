#include "base/json.h"
#include "drivers/bigquery/cells.h"
#include "support.h"

static const char *json_of(const char *type, tb_str text)
{
    tb_value value;
    return tb_bq_scalar(&test_arena, type, text, &value) ? tb_json_text(&test_arena, &value).data : "invalid";
}

TEST(scalars_keep_their_value)
{
    static const struct {
        const char *type, *text, *json;
    } cases[] = {
        {"INT64", "-9223372036854775808", "-9223372036854775808"},
        {"INTEGER", "9223372036854775808", "invalid"},
        {"BOOLEAN", "yes", "invalid"},
        {"FLOAT", "1.0E-7", "1e-7"},
        {"FLOAT", "-Infinity", "\"-Infinity\""},
        {"FLOAT", "", "invalid"},
        {"NUMERIC", "1E+3", "\"1000\""},
        {"NUMERIC", "1.50E-8", "\"0.000000015\""},
        {"NUMERIC", "-0.000", "\"0\""},
        {"NUMERIC", "+5", "\"5\""},
        {"NUMERIC", "+-5", "invalid"},
        {"NUMERIC", "0.5", "\"0.5\""},
        {"NUMERIC", "0120.0500", "\"120.05\""},
        {"NUMERIC", "1E999999", "invalid"},
        {"NUMERIC", ".", "invalid"},
        {"TIMESTAMP", "1.70921009612E9", "\"2024-02-29T12:34:56.12Z\""},
        {"TIMESTAMP", "253402300799999999", "\"9999-12-31T23:59:59.999999Z\""},
        {"TIMESTAMP", "-62135596800000000", "\"0001-01-01T00:00:00Z\""},
        {"TIMESTAMP", "-9223372036854775808", "invalid"},
        {"TIME", "08:00:00.000000", "\"08:00:00\""},
        {"TIME", "08:00:00.x", "invalid"},
        {"INTERVAL", "-1-2 3 -0:5:6.5",
         "{\"Years\":-1,\"Months\":-2,\"Days\":3,\"Hours\":0,\"Minutes\":-5,\"Seconds\":-6,\"SubSecondNanos\":-"
         "500000000}"},
        {"INTERVAL", "-0-2 +3 +4:5:6",
         "{\"Years\":0,\"Months\":-2,\"Days\":3,\"Hours\":4,\"Minutes\":5,\"Seconds\":6,\"SubSecondNanos\":0}"},
        {"INTERVAL", "1-2 3", "invalid"},
        {"VECTOR", "1", "invalid"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *json = json_of(cases[i].type, tb_str_of(cases[i].text));
        CHECK(strcmp(json, cases[i].json) == 0, "%s %s gives %s", cases[i].type, cases[i].text, json);
    }
}

TEST(any_text_gives_valid_json_or_an_error)
{
    static const char *const types[] = {"INTEGER", "FLOAT", "NUMERIC", "TIMESTAMP", "DATETIME", "INTERVAL"};
    const char *const *pieces = TB_WORDS("0", "1", "99999999999", "-", "+", ".", "E", ":", " ", "1-2 3 4:5:");
    size_t valid = 0;
    for (size_t round = 0; round < 20000; round++) {
        tb_str text = random_text(pieces, 6);
        tb_str json = tb_str_of(json_of(types[round % TB_COUNT(types)], text));
        CHECK(tb_str_is(json, "invalid") || tb_json_is_valid(json), "%s gives %s", text.data, json.data);
        valid += !tb_str_is(json, "invalid");
    }
    assert_in_range(valid, 2000, 20000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(scalars_keep_their_value), RUN(any_text_gives_valid_json_or_an_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
