#include "base/json.h"
#include "config/yaml.h"
#include "param/decode.h"
#include "param/pattern.h"
#include "support.h"

static tb_error err = {.arena = &test_arena};

/* On failure `err` lists the faults. */
static bool decode_as(const tb_field_type *type, const char *yaml, tb_params *params)
{
    tb_faults faults = {.arena = &test_arena};
    tb_documents documents = {0};
    CHECK(tb_yaml_parse(&test_arena, "t", tb_str_of(yaml), TB_VARIABLES_REQUIRED, &faults, &documents), "%s", yaml);
    tb_decoder decoder = {.arena = &test_arena, .faults = &faults};
    tb_field field = {.key = "parameters", .type = type};
    if (type->read(&decoder, &field, documents.items[0], params))
        return tb_params_check_together(*params, &err);
    CHECK(!tb_faults_conclude(&faults, &err), "no fault for %s", yaml);
    return false;
}

static const char *list_of(const char *fields)
{
    return tb_format(&test_arena, "[{name: p, description: d, %s}]", fields).data;
}

static tb_params declare(const char *fields)
{
    tb_params params;
    CHECK(decode_as(&tb_params_field, list_of(fields), &params), "%s: %s", fields, err.message.data);
    return params;
}

static const tb_value *json(const char *text)
{
    return text ? tb_json_parse(&test_arena, tb_str_of(text), &err) : NULL;
}

/* `expected` is the value as JSON, or else "!" and a part of the message. */
static void expect(bool ok, const tb_value *value, const char *expected, const char *fields)
{
    tb_str got = ok ? tb_json_text(&test_arena, value) : err.message;
    CHECK(*expected == '!' ? !ok && tb_str_contains(got, expected + 1) && tb_str_contains(got, "\"p\"")
                           : ok && tb_str_is(got, expected),
          "%s: %s, not %s", fields, got.data, expected);
}

#define INTEGERS "type: array, items: {name: i, description: d, type: integer, minValue: 1}"

TEST(arguments_are_checked)
{
    static const struct {
        const char *fields, *given, *expected;
    } cases[] = {
        {"type: string", NULL, "!is required"},
        {"type: string", "null", "!is required"},
        {"type: string", "\"\"", "\"\""},
        {"type: string", "3", "!not type \"string\""},
        {"type: string, required: false, allowedValues: [a]", "null", "null"},
        {"type: string, default: 007", NULL, "\"007\""},
        {"type: string, default: b, allowedValues: [a]", NULL, "!not an allowed value"},
        {"type: boolean", "1", "!not type \"boolean\""},
        {"type: boolean, default: false", "null", "false"},
        {"type: integer", "1e2", "100"},
        {"type: integer", "-9223372036854775808", "-9223372036854775808"},
        {"type: integer", "9223372036854775808", "!within 64 bits"},
        {"type: integer", "1.5", "!whole number"},
        {"type: integer", "\"3\"", "!it is a string"},
        {"type: integer, default: '5'", NULL, "5"},
        {"type: integer, default: 1.5", NULL, "1"},
        {"type: integer, maxValue: 10", "11", "!11 is above the maximum value of 10"},
        {"type: integer, maxValue: 9007199254740992", "9007199254740993", "!maximum"},
        {"type: integer, excludedValues: [9007199254740992]", "9007199254740993", "9007199254740993"},
        {"type: integer, allowedValues: ['1\\d']", "1.2e1", "12"},
        {"type: float, minValue: 0", "-0.1", "!under the minimum value of 0"},
        {"type: float, allowedValues: [2]", "2.0", "2"},
        {"type: float, minValue: -.inf, maxValue: .inf", "-1e300", "-1e+300"},
        {"type: string, excludedValues: [c++]", "\"c\"", "\"c\""},
        {"type: float", "1e999", "!not type \"float\""},
        {"type: string, allowedValues: [open, shut]", "\"opened\"", "!allowed: \"open\", \"shut\""},
        {"type: string, allowedValues: ['a|ab']", "\"ab\"", "\"ab\""},
        {"type: string, allowedValues: ['a|b']", "\"ab\"", "!not an allowed"},
        {"type: string, allowedValues: ['^tmp_']", "\"tmp_1\"", "\"tmp_1\""},
        {"type: string, allowedValues: ['_log$']", "\"a_log\"", "\"a_log\""},
        {"type: string, allowedValues: ['^a$']", "\"a\\n\"", "!not an allowed"},
        {"type: string, allowedValues: ['.']", "\"é\"", "\"é\""},
        {"type: string, allowedValues: ['Price (USD)']", "\"Price (USD)\"", "\"Price (USD)\""},
        {"type: string, allowedValues: ['c++ (']", "\"c++ (\"", "\"c++ (\""},
        {"type: string, allowedValues: ['(?!a).']", "\"b\"", "!not an allowed"},
        {"type: string, allowedValues: ['(a)\\1']", "\"aa\"", "!not an allowed"},
        {"type: string, allowedValues: ['(?P<x>[(?=])']", "\"=\"", "\"=\""},
        {"type: string, excludedValues: ['(?i)drop']", "\"a\\nDROP b\"", "!is an excluded value"},
        {"type: string, excludedValues: ['^a']", "\"ba\"", "\"ba\""},
        {"type: string, excludedValues: ['\\Q.*']", "\"a.*\"", "!is an excluded value"},
        {"type: string, excludedValues: ['(a+)+b']", "\"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaacb\"", "!match limit"},
        {INTEGERS, "[1.0,2]", "[1,2]"},
        {INTEGERS, "[1,0]", "!element #1"},
        {INTEGERS, "[null]", "!element #0"},
        {INTEGERS ", allowedValues: [[1, 2]]", "[2,1]", "!not an allowed"},
        {INTEGERS ", default: [3]", NULL, "[3]"},
        {"type: map", "{\"a\":[1.10]}", "{\"a\":[1.10]}"},
        {"type: map", "[]", "!not type \"map\""},
        {"type: map, valueType: float", "{\"a\":1.10}", "{\"a\":1.1}"},
        {"type: map, valueType: string", "{\"a\":null}", "!key \"a\""},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_value value;
        bool ok = tb_param_check(&test_arena, declare(cases[i].fields).items, json(cases[i].given), &value, &err);
        expect(ok, &value, cases[i].expected, cases[i].fields);
    }
}

TEST(text_is_converted)
{
    static const struct {
        const char *fields, *text, *expected;
    } cases[] = {
        {"type: string, default: x", "", "\"\""},
        {"type: integer", "+010", "10"},
        {"type: integer", "5.0", "!not type"},
        {"type: integer, default: 1", "", "!not type"},
        {"type: float", "0x1p2", "4"},
        {"type: float", "NaN", "!not type"},
        {"type: boolean", "T", "true"},
        {"type: boolean", "False", "false"},
        {"type: boolean", "yes", "!not type"},
        {INTEGERS, "[1, 2]", "[1,2]"},
        {INTEGERS ", default: [1]", "null", "!not type"},
        {"type: map", "{", "!not type"},
        {"type: string, excludedValues: [a]", "\xff", "!not UTF-8"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_value value;
        const tb_param *param = declare(cases[i].fields).items;
        bool ok = tb_param_check_text(&test_arena, param, tb_str_of(cases[i].text), &value, &err);
        expect(ok, &value, cases[i].expected, cases[i].fields);
    }
}

TEST(a_private_parameter_reveals_neither_value_nor_limits)
{
    static const char *const rules[] = {
        "type: string, allowedValues: ['77']", "type: string, excludedValues: ['7']", "type: integer, maxValue: 7",
        "type: float, minValue: 777",          "type: map, valueType: boolean",       INTEGERS ", allowedValues: [[7]]",
    };
    static const char *const values[] = {"\"717\"", "717", "71.7", "{\"717\":717}", "[717]", "[1,1,1,1,1,1,1,-717]"};
    for (size_t i = 0; i < 2 * TB_COUNT(rules); i++) {
        const char *origin = i % 2 ? "secure: true" : "authServices: [{name: s, field: f}]";
        tb_params params = declare(tb_format(&test_arena, "%s, %s", rules[i / 2], origin).data);
        tb_buf said = test_buf();
        tb_params_write_schema(&said, params, i % 2, NULL);
        for (size_t j = 0; j < TB_COUNT(values); j++) {
            tb_value value;
            assert_false(tb_param_check(&test_arena, params.items, json(values[j]), &value, &err));
            tb_buf_add(&said, err.message);
            assert_false(tb_param_check_text(&test_arena, params.items, tb_str_of(values[j]), &value, &err));
            tb_buf_add(&said, err.message);
        }
        CHECK(!tb_str_contains(tb_buf_str(&said), "7"), "%s", said.data);
    }
}

TEST(faulty_declarations_are_named)
{
    static const struct {
        const tb_field_type *type;
        const char *fields, *fault;
    } cases[] = {
        {&tb_params_field, "default: 1", "\"type\" is required"},
        {&tb_params_field, "type: number", "number"},
        {&tb_params_field, "type: array", "items"},
        {&tb_params_field, "type: array, items: {type: string}", "\"name\" is required"},
        {&tb_params_field, INTEGERS ", default: 1", "must be a list"},
        {&tb_params_field, "type: array, items: {name: i, description: d, type: string, sensitive: true}",
         "\"sensitive\" belongs on the array"},
        {&tb_params_field, "type: string, minValue: 1", "minValue"},
        {&tb_params_field, "type: integer, escape: backticks", "escape"},
        {&tb_params_field, "type: integer, embeddedBy: m", "embeddedBy"},
        {&tb_params_field, "type: integer, default: many", "default"},
        {&tb_params_field, "type: boolean, default: 'true'", "default"},
        {&tb_params_field, "type: map, valueType: array", "valueType"},
        {&tb_params_field, "type: string, allowedValues: a", "must be a list"},
        {&tb_params_field, "type: string, secure: true, default: ''", "'default'"},
        {&tb_params_field, "type: string, secure: true, required: false", "'required'"},
        {&tb_params_field, "type: string, secure: true, authServices: [{name: a, field: b}]", "'authServices'"},
        {&tb_params_field, "type: string, valueFromParam: p", "itself"},
        {&tb_params_field, "type: string, valueFromParam: ghost", "ghost"},
        {&tb_params_field, "type: string}, {name: p, description: d, type: float", "twice"},
        {&tb_params_field, "type: string, setting: a.b", "setting"},
        {&tb_session_params_field, "type: string, setting: a.b", "secure"},
    };
    tb_params params;
    for (size_t i = 0; i < TB_COUNT(cases); i++)
        CHECK(!decode_as(cases[i].type, list_of(cases[i].fields), &params) &&
                  tb_str_contains(err.message, cases[i].fault),
              "%s: %s", cases[i].fields, err.message.data);
    assert_true(decode_as(&tb_prompt_arguments_field, list_of("required: false"), &params));
    assert_int_equal(params.items[0].type, TB_PARAM_STRING);
}

TEST(the_schema_shows_plain_limits)
{
    static const struct {
        const char *fields, *property;
    } cases[] = {
        {"type: float, minValue: 0, maxValue: 0.5", "\"type\":\"number\",\"minimum\":0,\"maximum\":0.5"},
        {"type: string, allowedValues: [a, in stock, b], excludedValues: [b]",
         "\"type\":\"string\",\"enum\":[\"a\",\"in stock\"]"},
        {"type: string, allowedValues: [a, 'b.*']", "\"type\":\"string\""},
        {"type: string, allowedValues: [v1.0, v2.0]", "\"type\":\"string\""},
        {"type: map", "\"type\":\"object\",\"additionalProperties\":true"},
        {"type: map, valueType: float", "\"type\":\"object\",\"additionalProperties\":{\"type\":\"number\"}"},
        {INTEGERS, "\"type\":\"array\",\"items\":{\"type\":\"integer\",\"description\":\"d\",\"minimum\":1}"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_buf schema = test_buf();
        tb_params_write_schema(&schema, declare(cases[i].fields), false, NULL);
        const tb_value *expected = json(tb_format(&test_arena, "{\"description\":\"d\",%s}", cases[i].property).data);
        CHECK(tb_value_equal(tb_get_path(json(tb_buf_str(&schema).data), "properties.p"), expected), "%s", schema.data);
    }
}

TEST(each_escape_follows_the_engine)
{
    static const struct {
        const char *escape;
        tb_quoting quoting;
        const char *expected;
    } cases[] = {
        {"single-quotes", TB_QUOTING_STANDARD, "'\\''\"`]\n'"},
        {"single-quotes", TB_QUOTING_MYSQL, "'\\\\''\"`]\n'"},
        {"double-quotes", TB_QUOTING_MYSQL, "\"\\\\'\"\"`]\n\""},
        {"backticks", TB_QUOTING_MYSQL, "`\\'\"``]\n`"},
        {"backticks", TB_QUOTING_BACKSLASH, "`\\\\'\"\\`]\\n`"},
        {"square-brackets", TB_QUOTING_BACKSLASH, "[\\'\"`]]\n]"},
        {"quotes", TB_QUOTING_STANDARD, NULL},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        tb_params params = declare(tb_format(&test_arena, "type: string, escape: %s", cases[i].escape).data);
        tb_value value = tb_string(TB_STR("\\'\"`]\n"));
        bool ok = tb_param_escape(&test_arena, params.items, cases[i].quoting, &value, &err);
        CHECK(cases[i].expected ? ok && tb_str_is(value.text, cases[i].expected) : !ok, "%zu: %s", i, value.text.data);
    }
}

static tb_match match(const tb_pattern *pattern, tb_str text)
{
    return tb_pattern_match(pattern, text, &(size_t){TB_MATCH_RESERVE});
}

static bool matches_some_part(const tb_pattern *whole, tb_str text)
{
    for (size_t start = 0; start <= text.len; start++)
        for (size_t end = start; end <= text.len; end++)
            if (match(whole, tb_str_slice(text, start, end)) == TB_MATCH)
                return true;
    return false;
}

TEST(patterns_mean_what_they_do_in_re2)
{
    static const struct {
        const char *source, *matches, *misses; /* neither: it is no pattern */
    } cases[] = {
        {"[\\w-.]+", "a-b.c", "a,b"},
        {"[\\d-z]", "-", "a"},
        {"[[:digit:]-z]", "-", "a"},
        {"[\\pL-.]", "-", ","},
        {"[\\s-z]", "-", "a"},
        {"[.a.]", ".", "b"},
        {"[:alpha:]", ":", "b"},
        {"[]a-c]", "]", "-"},
        {"[^]]", "a", "]"},
        {"\\v", "\v", "\n"},
        {"\\s", "\f", "\v"},
        {"\\S[\\S]", "\vé", "a "},
        {"a{,2}", "a{,2}", "aa"},
        {"a{2}?b{1,}", "aab", "ab"},
        {"\\x{41}{2}\\101\\x41", "AAAA", "AAA"},
        {"\\p{Greek}+", "αβ", "a"},
        {"(?P<1>a)(?P<1>b)(?i:c)", "abC", "Abc"},
        {"\\Q[a++\\E.\\Q(", "[a++x(", "a"},
        {"^*a$?\\b+\\z{2}", "a", "b"},
        {"\\A?\\B*?a", "a", "b"},
        {"[\\W[:upper:]]+", "A€", "a"},
        {"[[:^alpha:][:xdigit:]]+", "€f", "g"},
        {"(?i)[[:upper:]]", "a", "1"},
        {"[.-[:alnum:]]+", "/]]", "../../etc"},
        {"[a-c-[:digit:]é-ü-]+", "b-7ö", "d"},
        {.source = "[\\x00-\\s]"},
        {.source = "[[:vowel:]]"},
        {.source = "^**"},
        {.source = "c++"},
        {.source = "a{2}{3}"},
        {.source = "a{1001}"},
        {.source = "\\h"},
        {.source = "a\\Z"},
        {.source = "[\\b]"},
        {.source = "(a)\\1"},
        {.source = "(a)\\g1"},
        {.source = "(?<=a)b"},
        {.source = "(?x)a"},
        {.source = "(*UTF)a"},
        {.source = "[a"},
        {.source = "a\\"},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const tb_pattern *pattern = tb_pattern_compile(&test_arena, tb_str_of(cases[i].source), TB_MATCH_WHOLE);
        CHECK(cases[i].matches ? pattern && match(pattern, tb_str_of(cases[i].matches)) == TB_MATCH &&
                                     match(pattern, tb_str_of(cases[i].misses)) == TB_NO_MATCH
                               : !pattern,
              "%s", cases[i].source);
    }
}

TEST(a_search_finds_what_matches_some_part_whole)
{
    const char *const *pieces =
        TB_WORDS("a", "b", ".", ".*", "(?i)", "|", "(", ")", "a*", "b?", "[ab]", "\\Q", "\\E", "(?i)A", "\\");
    for (int round = 0; round < 3000; round++) {
        tb_str source = random_text(pieces, 5), text = random_text(TB_WORDS("a", "b", "c", "|", "\n"), 5);
        const tb_pattern *whole = tb_pattern_compile(&test_arena, source, TB_MATCH_WHOLE);
        const tb_pattern *anywhere = tb_pattern_compile(&test_arena, source, TB_MATCH_ANYWHERE);
        CHECK(!whole == !anywhere, "%s", source.data);
        if (whole && !tb_str_contains(source, "\\A") && !tb_str_contains(source, "\\b"))
            CHECK((match(anywhere, text) == TB_MATCH) == matches_some_part(whole, text), "%s in %s", source.data,
                  text.data);
    }
}

TEST(ordinary_patterns_take_long_values_and_quadratic_work_is_bounded)
{
    static const struct {
        const char *source;
        int spaces;
        tb_match expected;
    } cases[] = {
        {"drop", 1000000, TB_NO_MATCH}, {"(?i).*[yz].*", 1000000, TB_NO_MATCH}, {"^ *x$", 1000000, TB_MATCH},
        {" .*[yz]", 2000, TB_NO_MATCH}, {" .*[yz]", 50000, TB_UNDECIDED},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const tb_pattern *pattern = tb_pattern_compile(&test_arena, tb_str_of(cases[i].source), TB_MATCH_ANYWHERE);
        CHECK(match(pattern, tb_format(&test_arena, "%*s", cases[i].spaces, "x")) == cases[i].expected, "case %zu", i);
    }
}

TEST(the_items_of_an_array_share_one_match_reserve)
{
    tb_params params =
        declare("type: array, items: {name: i, description: d, type: string, excludedValues: [' .*[yz]']}");
    tb_value items = tb_array(), checked;
    for (int i = 0; i < 100; i++)
        tb_array_add(&test_arena, &items, tb_string(tb_format(&test_arena, "%2000s", "")));
    expect(tb_param_check(&test_arena, params.items, &items, &checked, &err), &checked, "!match limit", "items");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(arguments_are_checked),
        RUN(text_is_converted),
        RUN(a_private_parameter_reveals_neither_value_nor_limits),
        RUN(faulty_declarations_are_named),
        RUN(the_schema_shows_plain_limits),
        RUN(each_escape_follows_the_engine),
        RUN(patterns_mean_what_they_do_in_re2),
        RUN(a_search_finds_what_matches_some_part_whole),
        RUN(ordinary_patterns_take_long_values_and_quadratic_work_is_bounded),
        RUN(the_items_of_an_array_share_one_match_reserve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
