#include "expr_fixture.h"
#include "support.h"

typedef struct {
    const char *written, *expected; /* an error need only start so */
} example;

static void check_examples(const example *examples, size_t count, tb_str (*evaluate)(tb_arena *, tb_str))
{
    for (size_t i = 0; i < count; i++) {
        tb_str got = evaluate(&test_arena, tb_str_of(examples[i].written));
        const char *expected = examples[i].expected;
        CHECK(expected[0] == '!' ? tb_str_starts(got, expected) : tb_str_is(got, expected), "%s gave %s",
              examples[i].written, got.data);
    }
}

TEST(expressions_give_their_values)
{
    static const example examples[] = {
        {"=1 + 2 * 3 - -4", "11"},
        {"=7 / 2 + 7 % 4", "6"},
        {"=7 / 2.0", "3.5"},
        {"=[n / 4 for n in parse_json('[10, 10.0, 1e1, 10.5]')]", "[2,2.5,2.5,2.625]"},
        {"=x.big", "9007199254740993"},
        {"=x.big + 1", "9007199254740994"},
        {"=x.big * x.big", "!a number is out of range"},
        {"=1 / 0", "!a number is out of range"},
        {"=x.s * 2", "!arithmetic cannot take a string"},
        {"=x.none.deeper[3]", "null"},
        {"=[x.list[0], x.list[-1], x.list[3], x['n']]", "[3,2,3]"},
        {"=x.none or x.map.b or 'last'", "\"last\""},
        {"=x.n and x.s", "\"a/b\""},
        {"=false and fail('never')", "false"},
        {"=not x.list", "false"},
        {"='a' if x.n > 3 else 'b' if x.n >= 3 else 'c'", "\"b\""},
        {"='a' if x.n != 3", "null"},
        {"=[null < 1, null >= 1, 'a' < 'b', 2 <= 2.0]", "[false,false,true,true]"},
        {"=['/' in x.s, 2 in x.list, 'a' in x.map, 4 not in x.list, 1 in null]", "[true,true,true,true,false]"},
        {"=[n * n for n in x.list if n > 1]", "[9,4]"},
        {"=[[a + b for b in [1, 2]] for a in [10]]", "[[11,12]]"},
        {"=[e.key for e in x.map]", "[\"b\",\"a\"]"},
        {"=[n for n in n]", "!the name \"n\" is unknown here"},
        {"='a\\'b\\n\\d' + \"c\"", "\"a'b\\n\\\\dc\""},
        {"{x.s}{{x}{x.none}{x.list}", "\"a/b{x}[3,1,2]\""},
        {"=join(sort(unique(flatten([x.list, x.list]))), '-')", "\"1-2-3\""},
        {"=sort(x.map, 'key')[0].value", "\"z\""},
        {"=[slice(x.s, -1), slice(x.list, 1, 9), slice(x.list, 2, 1)]", "[\"b\",[1,2],[]]"},
        {"=[pick(x, 'n', 'none'), omit(x.map, 'a'), compact(x.map)]", "[{\"n\":3},{\"b\":0},{\"a\":\"z\"}]"},
        {"=replace('a--b--', '--', '+') + upper('é1a')", "\"a+b+é1A\""},
        {"=[int('12'), int('x'), int(1.5), float('0.5'), parse_json('{'), parse_json('[1]')]", "[12,0.5,[1]]"},
        {"=[matches('ab', 'a'), matches('ab', 'a.')]", "[false,true]"},
        {"=quote('a\"b\\\\')", "\"\\\"a\\\\\\\"b\\\\\\\\\\\"\""},
        {"=short_time('2024-01-02T03:04:10.000Z') + short_time('T10.500+01:00')",
         "\"2024-01-02T03:04:10ZT10.5+01:00\""},
        {"=size(repeat('ab', 1000000000000))", "!a text would be longer"},
        {"=1 2", "!the expression needs an operator at its character 4"},
        {"=size()", "!size() takes 1 to 1 arguments"},
    };
    check_examples(examples, TB_COUNT(examples), evaluate_scalar);
}

TEST(trees_give_their_values)
{
    static const example examples[] = {
        {"{a: =x.none, b: null, c: [=x.none, 1]}", "{\"b\":null,\"c\":[1]}"},
        {"{a: =x.none, $keepNulls: true}", "{\"a\":null}"},
        {"{$for: n in x.list, $if: n > 1, $let: {m: =n + 1, k: =m * 2}, v: =k}", "[{\"v\":8},{\"v\":6}]"},
        {"{$for: n in x.list, $key: =n % 2, $give: =n}", "{\"1\":1,\"0\":2}"},
        {"{$if: x.none, a: 1, $else: b}", "\"b\""},
        {"{a: 1, $merge: [=x.map, =x.none], $ref: r}", "{\"a\":\"z\",\"b\":0,\"$ref\":\"r\"}"},
        {"{$give: 1, a: 2}", "!a map with \"$give\" has no other members"},
        {"{$for: n in x.n, $give: =n}", "!a loop cannot take"},
    };
    check_examples(examples, TB_COUNT(examples), evaluate_yaml);
}

TEST(messages_are_printed_as_go_prints_them)
{
    static const example examples[] = {
        {"{$let: {m: {'@type': t, topNValues: [{rowCount: '9007199254740993', aB: '1'}]},"
         " s: {topNValues: {rowCount: integer}}}, $give: '=go_message(m, s)'}",
         "{\"top_n_values\":[{\"row_count\":9007199254740993,\"a_b\":\"1\"}]}"},
        {"{$let: {m: {endTime: '1969-12-31T23:59:59.250Z', at: '1970-01-01T00:00:00Z', upTime: long, ttl: -0.5s},"
         " s: {at: time, ttl: duration}}, $give: '=go_message(m, s)'}",
         "{\"end_time\":{\"seconds\":-1,\"nanos\":250000000},\"at\":{},\"up_time\":\"long\","
         "\"ttl\":{\"nanos\":-500000000}}"},
        {"{$let: {m: {labels: {aB: {cD: 1}}, parts: {aB: {cD: 1}}}, s: {labels: json, parts: {each: {}}}},"
         " $give: '=go_message(m, s)'}",
         "{\"labels\":{\"aB\":{\"cD\":1}},\"parts\":{\"aB\":{\"c_d\":1}}}"},
        {"{$let: {m: {maxAge: 90s}, s: {Rule: {maxAge: duration, union: {}}, Other: {a: {}}}},"
         " $give: '=go_message(m, s)'}",
         "{\"Rule\":{\"MaxAge\":{\"seconds\":90}},\"Other\":null}"},
        {"=camel_case('a_bc.dE') + add_seconds('2024-03-01T01:00:00.000000010+01:00', -1)",
         "\"aBc.dE2024-02-29T23:59:59.00000001Z\""},
        {"=add_seconds('soon', 1)", "null"},
        {"=[size(now()), now() > '2025', add_seconds(now(), 9) > now()]", "[20,true,true]"},
        {"=[url_unescape('a+b%2F%c3%a9'), url_unescape('%z')]", "[\"a b/é\"]"},
    };
    check_examples(examples, TB_COUNT(examples), evaluate_yaml);
}

/* Writes a sum of products with the least parentheses, and works it out on the side. */
static int64_t write_sum(tb_buf *text, size_t depth)
{
    int64_t sum = 0;
    for (size_t term = 0, terms = 1 + random_below(3); term < terms; term++) {
        bool subtracts = term && random_below(2);
        tb_buf_add_text(text, !term ? "" : subtracts ? " - " : "+");
        int64_t product = 1;
        for (size_t factor = 0, factors = 1 + random_below(2); factor < factors; factor++) {
            tb_buf_add_text(text, factor ? " * " : "");
            int64_t value = (int64_t)random_below(10);
            if (depth && random_below(2)) {
                tb_buf_add_char(text, '(');
                value = write_sum(text, depth - 1);
                tb_buf_add_char(text, ')');
            } else {
                tb_buf_printf(text, "%d", (int)value);
            }
            product *= value;
        }
        sum += subtracts ? -product : product;
    }
    return sum;
}

TEST(arithmetic_keeps_its_precedence)
{
    for (int i = 0; i < 2000; i++) {
        tb_buf text = test_buf();
        tb_buf_add_char(&text, '=');
        tb_str expected = tb_format(&test_arena, "%lld", (long long)write_sum(&text, 2));
        tb_str got = evaluate_scalar(&test_arena, tb_buf_str(&text));
        CHECK(tb_str_equal(got, expected), "%s gave %s", text.data, got.data);
    }
}

TEST(any_text_gives_json_or_a_message)
{
    const char *const *pieces =
        TB_WORDS("x", ".list", ".s", "[", "]", "(", ")", " for n in ", "n", " if ", " else ", " or ", "not ", "+", "-",
                 "1", "'a'", "'", ",", "size(", "{", "}", "<", " in ");
    size_t evaluated = 0;
    for (int i = 0; i < 20000; i++) {
        tb_str text = tb_format(&test_arena, "%s%s", i % 2 ? "=" : "{", random_text(pieces, 8).data);
        tb_str got = evaluate_scalar(&test_arena, text);
        CHECK(got.data[0] == '!' || tb_json_is_valid(got), "%s gave %s", text.data, got.data);
        evaluated += got.data[0] != '!';
    }
    assert_in_range(evaluated, 100, 20000);
}

TEST(depth_has_a_limit)
{
    for (const char *const *piece = TB_WORDS("(", "[", "1+", "x.s if 1 else ", "size(", "x["); *piece; piece++) {
        tb_buf text = test_buf();
        tb_buf_add_char(&text, '=');
        for (int i = 0; i < 100000; i++)
            tb_buf_add_text(&text, *piece);
        tb_str got = evaluate_scalar(&test_arena, tb_buf_str(&text));
        CHECK(tb_str_contains(got, "fewer levels"), "%s gave %s", *piece, got.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(expressions_give_their_values),          RUN(trees_give_their_values),
        RUN(messages_are_printed_as_go_prints_them), RUN(arithmetic_keeps_its_precedence),
        RUN(any_text_gives_json_or_a_message),       RUN(depth_has_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
