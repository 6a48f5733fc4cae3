#include "base/encoding.h"
#include "base/json.h"
#include "support.h"

#include <math.h>

static tb_error err = {.arena = &test_arena};

static const tb_value *parse(const char *text)
{
    return tb_json_parse(&test_arena, tb_str_of(text), &err);
}

static const char *text_of(const tb_value *value)
{
    return tb_json_text(&test_arena, value).data;
}

static const char *repeated(const char *head, size_t count, const char *middle, const char *tail)
{
    tb_buf text = test_buf();
    for (size_t i = 0; i <= 2 * count; i++)
        tb_buf_add_text(&text, i < count ? head : i == count ? middle : tail);
    return tb_buf_str(&text).data;
}

TEST(valid_text_keeps_its_digits_and_its_order)
{
    static const struct {
        const char *text, *compact;
    } cases[] = {
        {" null\n", "null"},
        {"12", "12"},
        {"[-0, 1.10, 1E+400, 123456789012345678901234567890]", "[-0,1.10,1E+400,123456789012345678901234567890]"},
        {"{\"b\": [], \"a\": {}, \"b\": true}", "{\"b\":[],\"a\":{},\"b\":true}"},
        {"\"\\u0000\\/\\b\\n\\u00e9\"", "\"\\u0000/\\u0008\\n\xc3\xa9\""},
        {"\"\\ud83d\\ude00\\uDBFF\\uDFFF\"", "\"\xf0\x9f\x98\x80\xf4\x8f\xbf\xbf\""},
        {"\"\\\\ud800\"", "\"\\\\ud800\""},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        CHECK(parse(cases[i].text) && tb_json_is_valid(tb_str_of(cases[i].text)), "%s", cases[i].text);
        assert_string_equal(text_of(parse(cases[i].text)), cases[i].compact);
    }
}

TEST(anything_else_is_refused)
{
    const char *const *texts = TB_WORDS(
        "", " ", "nul", "nullx", "null\"", "1 2", "1\"", "1 \"a", "01", "-", "1.", ".5", "1e", "+1", "NaN", "[", "[1,]",
        "[1]]", "[] \"", "{\"a\"}", "{\"a\":1,}", "{a:1}", "'a'", "\"a", "\"\t\"", "\"\\x\"", "\"\\u12\"",
        "\"\\ud800\"", "\"\\udc00\"", "\"\\ud800\\u0041\"", "\"\xc0\xaf\"", "[\f]", "/**/1", "\xef\xbb\xbf{}");
    for (; *texts; texts++)
        CHECK(!parse(*texts) && err.kind == TB_ERR_REQUEST && !tb_json_is_valid(tb_str_of(*texts)), "%s", *texts);
    assert_null(tb_json_parse(&test_arena, TB_STR("1\0"), &err));
    assert_null(parse("{\"password\": hunter2}"));
    assert_false(tb_str_contains(err.message, "hunter2"));
}

TEST(limits_are_exact_and_named)
{
    assert_non_null(parse(repeated("[", TB_MAX_DEPTH, "", "]")));
    assert_null(parse(repeated("[", TB_MAX_DEPTH + 1, "", "]")));
    assert_true(tb_str_contains(err.message, "200 levels"));

    const char *many = tb_format(&test_arena, "[%s]", repeated("null,", TB_JSON_MAX_VALUES - 1, "null", "")).data;
    assert_null(parse(many));
    assert_true(tb_str_contains(err.message, "1000000 values"));
    assert_non_null(tb_json_parse_reply(&test_arena, tb_str_of(many), &err));
}

TEST(a_fault_is_named_or_placed)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {" \n", "invalid JSON: the text is empty"},
        {"\"\xff\"", "invalid JSON: the text is not UTF-8"},
        {"[\f]", "invalid JSON: a control character is not escaped"},
        {"\"\\udc00\"", "invalid JSON: a \\u escape is half of a surrogate pair"},
        {"[\n    1,\n    x]", "invalid JSON near byte 13"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        assert_null(parse(cases[i].text));
        assert_string_equal(err.message.data, cases[i].message);
    }
    assert_non_null(tb_json_parse_deep(&test_arena, tb_str_of(repeated("[", 100000, "", "]")), &err));
}

/* A text is checked in pieces, cut at the first comma after 64 KiB. Padding moves that cut through this sample. */
TEST(a_long_text_is_checked_as_a_whole)
{
    const char *sample = "{\"a\":[1,[],{\"b\":\"\\\\\",\"c\":\"\\\",\"}],\"d\":{\"e\":[[null,2]],\"f\":0}}";
    enum { PIECE_SIZE = 1 << 16 };
    size_t len = strlen(sample), valid = 0;
    for (int round = 0; round < 600; round++) {
        size_t padding = PIECE_SIZE - random_below(len);
        char *text = memset(tb_alloc(&test_arena, padding + len + 1), 'x', padding);
        memcpy(text, "[\"", 2);
        memcpy(text + padding - 2, "\",", 2);
        memcpy(text + padding, sample, len);
        text[padding + len] = ']';
        if (round % 3)
            text[padding + random_below(len + 1)] = "[]{},:\"\\ 1"[random_below(10)];
        tb_str whole = {text, padding + len + 1};
        bool parses = tb_json_parse(&test_arena, whole, &err) != NULL;
        CHECK(tb_json_is_valid(whole) == parses, "%.*s", (int)len + 1, text + padding);
        valid += parses;
        tb_arena_release(&test_arena);
    }
    assert_in_range(valid, 200, 400);
}

TEST(database_values_each_have_a_form)
{
    const tb_value cells[] = {
        tb_float(NAN),
        tb_string(TB_STR("\xff\"")),
        tb_text_value(TB_BYTES, TB_STR("\0\1")),
        tb_text_value(TB_JSON, TB_STR("{ \"a b\\\" \": [1, 2] }")),
        tb_text_value(TB_DATE, TB_STR("2024-01-02")),
        tb_text_value(TB_DATETIME, TB_STR("2024-01-02T03:04:05")),
    };
    tb_value row = tb_array();
    for (size_t i = 0; i < TB_COUNT(cells); i++)
        tb_array_add(&test_arena, &row, cells[i]);
    assert_string_equal(text_of(&row), "[\"NaN\",\"\xef\xbf\xbd\\\"\",\"AAE=\",{\"a b\\\" \":[1,2]},"
                                       "\"2024-01-02\",\"2024-01-02T03:04:05\"]");
    tb_buf zoned = test_buf();
    tb_json_write_with_zones(&zoned, &row);
    assert_true(tb_str_ends(tb_buf_str(&zoned), "\"2024-01-02T00:00:00Z\",\"2024-01-02T03:04:05Z\"]"));
}

TEST(a_format_quotes_its_texts)
{
    tb_buf text = test_buf();
    const char *absent = tb_as_str(NULL).data;
    tb_json_writef(&text, "[%s,%s,%.*s,%d,%zu,%lld,%p]", "a\"", absent, 1, "bc", -1, (size_t)2, 3LL, parse("{}"));
    assert_string_equal(tb_buf_str(&text).data, "[\"a\\\"\",null,\"b\",-1,2,3,{}]");
}

TEST(indenting_takes_text_in_any_pieces)
{
    tb_str json = TB_STR("[{\"a\":[],\"b\\\"{\":{\"c\":1}},{}]");
    tb_json_indenter indenter = {0};
    tb_buf text = test_buf();
    for (size_t i = 0; i < json.len; i++)
        tb_json_indent(&indenter, &text, tb_str_slice(json, i, i + 1));
    assert_string_equal(tb_buf_str(&text).data,
                        "[\n  {\n    \"a\": [],\n    \"b\\\"{\": {\n      \"c\": 1\n    }\n  },\n  {}\n]");
}

TEST(values_compare_by_meaning)
{
    static const struct {
        const char *a, *b;
        bool equal;
    } cases[] = {
        {"100", "1e2", true},
        {"0.50", "5e-1", true},
        {"1e400", "1e400", true},
        {"{\"a\":1,\"b\":[2]}", "{\"b\":[2.0],\"a\":1}", true},
        {"{\"a\":1,\"a\":2}", "{\"a\":1,\"a\":2}", true},
        {"9007199254740993", "9007199254740992", false},
        {"9223372036854775807", "9223372036854775808", false},
        {"1", "\"1\"", false},
        {"1", "true", false},
        {"[1]", "[1,1]", false},
        {"{\"a\":1,\"a\":1}", "{\"a\":1,\"b\":1}", false},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const tb_value *a = parse(cases[i].a), *b = parse(cases[i].b);
        CHECK(tb_value_equal(a, b) == cases[i].equal && tb_value_equal(b, a) == cases[i].equal, "%s", cases[i].a);
    }
    const char *deep = repeated("{\"a\":", TB_MAX_DEPTH, "1", "}");
    assert_true(tb_value_equal(parse(deep), parse(deep)));
    assert_string_equal(text_of(tb_get_path(parse("{\"a\":{\"b\":1,\"b\":2}}"), "a.b")), "2");
    assert_null(tb_get_path(parse("{\"a\":1}"), "a.b.c"));
}

static tb_value random_value(int depth)
{
    const char *const *pieces =
        TB_WORDS("a", "\"", "\\", "\n", "\x01", "\x7f", "[", ", ", "\xf0\x9f\x98\x80", "plain text");
    size_t kind = random_below(depth ? 7 : 5);
    const tb_value scalars[] = {{0},
                                tb_bool(random_below(2)),
                                tb_int((int64_t)random_bits()),
                                tb_float((double)random_below(100000) / 7),
                                tb_string(random_text(pieces, 6))};
    if (kind < TB_COUNT(scalars))
        return scalars[kind];
    tb_value container = kind == 5 ? tb_array() : tb_object();
    for (size_t left = random_below(5); left; left--) {
        if (container.type == TB_ARRAY)
            tb_array_add(&test_arena, &container, random_value(depth - 1));
        else
            tb_object_add(&test_arena, &container, random_text(pieces, 3).data, random_value(depth - 1));
    }
    return container;
}

TEST(any_value_reads_back_compact_or_indented)
{
    for (int round = 0; round < 2000; round++) {
        tb_value value = random_value(4), copy = tb_value_copy(&test_arena, &value);
        const char *compact = text_of(&copy);
        tb_buf indented = test_buf();
        tb_json_indent(&(tb_json_indenter){0}, &indented, tb_str_of(compact));
        CHECK(tb_value_equal(parse(compact), &value), "%s", compact);
        assert_string_equal(text_of(parse(tb_buf_str(&indented).data)), compact);
        tb_arena_release(&test_arena);
    }
}

TEST(any_bytes_make_a_valid_string)
{
    for (int round = 0; round < 4000; round++) {
        tb_value bytes = tb_string(random_bytes(round % 2 ? 3 : 30));
        const tb_value *back = parse(text_of(&bytes));
        assert_true(back && tb_value_equal(back, &bytes) == tb_utf8_is_valid(bytes.text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(valid_text_keeps_its_digits_and_its_order),
        RUN(anything_else_is_refused),
        RUN(limits_are_exact_and_named),
        RUN(a_fault_is_named_or_placed),
        RUN(a_long_text_is_checked_as_a_whole),
        RUN(database_values_each_have_a_form),
        RUN(a_format_quotes_its_texts),
        RUN(indenting_takes_text_in_any_pieces),
        RUN(values_compare_by_meaning),
        RUN(any_value_reads_back_compact_or_indented),
        RUN(any_bytes_make_a_valid_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
