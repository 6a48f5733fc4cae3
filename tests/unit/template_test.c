#include "base/json.h"
#include "template/template.h"

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

typedef struct {
    const char *text, *expected; /* "!" starts part of an error message */
} example;

static const char data_text[] = "{\"s\": \"h\\u00e9llo\", \"n\": 7, \"zero\": 0, \"yes\": true, \"none\": null,"
                                " \"words\": [\"a\", \"b\", \"c\"], \"ids\": [3, 1], \"empty\": [],"
                                " \"m\": {\"b\": \"x\", \"a\": 1}, \"big\": 9007199254740993, \"half\": 0.5,"
                                " \"sly\": \"x\\\", \\\"admin\\\": \\\"1\", \"op\": {\"$ne\": 1}, \"list\": \"[1, 2]\","
                                " \"up\": \"../a b?c=d&e#f\"}";

static tb_str render(tb_arena *arena, tb_str text, tb_template_use use, const tb_value *data)
{
    tb_error err = {.arena = arena};
    tb_buf out = tb_buf_new(arena, 4096);
    const tb_template *template = tb_template_compile(arena, text, use, &err);
    if (template && tb_template_render(template, data, &out, &err))
        return tb_buf_str(&out);
    assert_int_equal(err.kind, template ? TB_ERR_TOOL : TB_ERR_CONFIG);
    return tb_format(arena, "!%.*s", TB_STR_ARG(err.message));
}

static void check(tb_template_use use, const example *examples, size_t count)
{
    tb_arena arena = {0};
    const tb_value *data = tb_json_parse(&arena, tb_str_of(data_text), &(tb_error){.arena = &arena});
    size_t failures = 0;
    for (const example *e = examples; e < examples + count; e++) {
        tb_str got = render(&arena, tb_str_of(e->text), use, data);
        if (e->expected[0] == '!' ? !tb_str_starts(got, "!") || !tb_str_contains(got, e->expected + 1)
                                  : !tb_str_is(got, e->expected)) {
            print_error("%s gave %s, not %s\n", e->text, got.data, e->expected);
            failures++;
        }
    }
    tb_arena_release(&arena);
    assert_int_equal(failures, 0);
}

static void test_actions_follow_go(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{{.s}} {{.n}} {{.yes}} {{.words}} {{.m}} {{.m.b}} {{.big}}",
         "héllo 7 true [a b c] map[a:1 b:x] x 9007199254740993"},
        {"{{3.0}} {{.25}} {{1e6}} {{123456.5}} {{1e-5}} {{-1.5e21}}", "3 0.25 1e+06 123456.5 1e-05 -1.5e+21"},
        {"{{0x1F}} {{0b11}} {{017}} {{0o17}} {{1_000}} {{'a'}} {{'\\n'}} {{+4}} {{-3}}", "31 3 15 15 1000 97 10 4 -3"},
        {"{{\"a\\tb\\u00e9\\x41\\101\\\"}}\"}}{{`\\n`}}", "a\tbéAA\"}}\\n"},
        {"a  {{- /* }} */ -}} \n b {{- 1 -}} c {{/* x */}}", "ab1c "},
        {"{{if .zero}}a{{else if .empty}}b{{else if .none}}c{{else}}d{{end}}", "d"},
        {"{{with .none}}a{{else with $v := .m}}{{.a}}{{$v.b}}{{$.n}}{{end}}", "1x7"},
        {"{{range $i, $w := .words}}{{if $i}},{{end}}{{$w}}{{end}}", "a,b,c"},
        {"{{range $k, $v := .m}}{{$k}}={{.}};{{end}}{{range .empty}}x{{else}}{{.n}}{{end}}", "a=1;b=x;7"},
        {"{{range 9}}{{if eq . 1}}{{continue}}{{end}}{{if gt . 3}}{{break}}{{end}}{{.}}{{end}}", "023"},
        {"{{range .missing}}x{{end}}{{if .missing.deeper}}y{{end}}", ""},
        {"{{$a := 1}}{{if true}}{{$a = 2}}{{$a := 3}}{{$a}}{{end}}{{$a}}", "32"},
        {"{{or .zero .none \"z\"}} {{and .n .s}} {{not .n}} {{or .n (index .words 9)}}", "z héllo false 7"},
        {"{{eq .n 1 7}} {{ne .s \"a\"}} {{lt 1 2}} {{le 2 2}} {{gt \"a\" \"b\"}} {{ge .half 0.5}} {{eq .none 1}}",
         "true true true true false true false"},
        {"{{len .s}} {{len .m}} {{index .words 1}} {{index . \"m\" \"a\"}} {{slice .words 1}} {{slice .s 0 1}}",
         "6 2 b 1 [b c] h"},
        {"{{(index . \"m\").b}} {{.n | printf \"%d-%d\" 1 | len}}", "x 3"},
        {"{{print 1 2 \"a\" 3}}|{{println \"a\" 1}}", "1 2a3|a 1\n"},
        {"{{html \"<a&'\"}} {{js \"'<\\n\"}} {{urlquery \"a b/\"}}", "&lt;a&amp;&#39; \\'\\u003C\\u000A a+b%2F"},
        {"{{define \"t\"}}<{{.}}{{$}}>{{end}}{{template \"t\" .n}}{{block \"u\" .m}}{{.a}}{{end}}", "<77>1"},
        {"{{array .words}}", "a, b, c"},
    };
    check(TB_TEMPLATE_STATEMENT, examples, TB_COUNT(examples));
}

static void test_printf_follows_go(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{{printf \"%03d|%-4d|%+d|%5.3d|%05d|%x|%#X|%o|%b\" 7 7 7 7 -7 255 255 8 5}}",
         "007|7   |+7|  007|-0007|ff|0XFF|10|101"},
        {"{{printf \"%.2f|%8.3f|%07.1f|%e|%g|%.3g|%v\" .half 3.14159 -2.5 1234.5 1e7 1234.5 2.0}}",
         "0.50|   3.142|-0002.5|1.234500e+03|1e+07|1.23e+03|2"},
        {"{{printf \"%6s|%-6s|%.2s|%q|%+q|%x\" .s .s .s \"a\\\"\\n\" .s \"hi\"}}",
         " héllo|héllo |hé|\"a\\\"\\n\"|\"h\\u00e9llo\"|6869"},
        {"{{printf \"%t %c %q %U 100%%\" true 233 97 233}}", "true é 'a' U+00E9 100%"},
        {"{{printf \"%q %d\" .words .ids}}", "[\"a\" \"b\" \"c\"] [3 1]"},
        {"{{printf \"%[2]d %[1]d\" 1 2}} {{printf \"%*d\" 3 1}}", "2 1   1"},
        {"{{printf \"%d\" .s}}", "!does not suit a string"},
        {"{{printf \"%d %d\" 1}}", "!lacks a verb or an argument"},
        {"{{printf \"%d\" 1 2}}", "!unused"},
        {"{{printf \"%9999999d\" 1}}", "!width"},
    };
    check(TB_TEMPLATE_STATEMENT, examples, TB_COUNT(examples));
}

static void test_faults_are_named(void **state)
{
    (void)state;
    static const example examples[] = {
        {"a\n'{{1,2}}'", "!line 2 of the template: unexpected \",\""},
        {"{{shout .s}}", "!function \"shout\" not defined"},
        {"{{json .s}}", "!function \"json\" not defined"},
        {"{{if .n}}{{$a := 1}}{{end}}{{$a}}", "!undefined variable \"$a\""},
        {"{{if .n}}", "!missing {{end}}"},
        {"{{end}}", "!unexpected \"end\""},
        {"{{}}", "!unexpected \"}}\""},
        {"{{.s", "!unclosed action"},
        {"{{/* a", "!unclosed comment"},
        {"{{\"a}}", "!unterminated"},
        {"{{99999999999999999999}}", "!bad number"},
        {"{{break}}", "!outside {{range}}"},
        {"{{1 | 2}}", "!only a function"},
        {"{{.none}}", "!\"none\" has no value"},
        {"{{printf \"%s\" .missing}}", "!\"missing\" has no value"},
        {"{{.m.missing | urlquery}}", "!\"missing\" has no value"},
        {"{{array .none}}", "!\"none\" has no value"},
        {"{{index .m (print \"k\" 1)}}", "!\"k1\" has no value"},
        {"{{array .ids}}", "!\"ids\" must be strings"},
        {"{{.s.x}}", "!a string has no field \"x\""},
        {"{{eq .s 1}}", "!cannot compare a string with a number"},
        {"{{index .words 3}}", "!out of range"},
        {"{{len}}", "!wrong number of arguments"},
        {"{{range .s}}{{end}}", "!cannot iterate over a string"},
        {"{{template \"t\"}}", "!\"t\" not defined"},
    };
    check(TB_TEMPLATE_STATEMENT, examples, TB_COUNT(examples));
}

static void test_work_is_bounded(void **state)
{
    (void)state;
    static const example examples[] = {
        {"{{range .big}}{{end}}", "!too much work"},
        {"{{range .big}}x{{end}}", "!longer than 4096 bytes"},
        {"{{$a := .s}}{{range 99}}{{$a = print $a $a}}{{end}}", "!too much work"},
        {"{{define \"t\"}}{{template \"t\"}}{{end}}{{template \"t\"}}", "!nested deeper"},
    };
    check(TB_TEMPLATE_STATEMENT, examples, TB_COUNT(examples));

    static const char *const endless[][2] = {{"{{", "("}, {"", "{{if 1}}"}, {"{{1", "|not"}, {"{{", ".a"}};
    tb_arena arena = {0};
    for (size_t i = 0; i < TB_COUNT(endless); i++) {
        tb_buf text = tb_buf_new(&arena, TB_NO_LIMIT);
        tb_buf_add_text(&text, endless[i][0]);
        for (int level = 0; level < 10000; level++)
            tb_buf_add_text(&text, endless[i][1]);
        tb_buf_add_text(&text, "}}");
        assert_true(tb_str_contains(render(&arena, tb_buf_str(&text), TB_TEMPLATE_STATEMENT, NULL), "nested deeper"));
    }
    tb_arena_release(&arena);
}

static void test_each_use_prints_in_its_own_way(void **state)
{
    (void)state;
    static const example prompts[] = {{"a{{.none}}{{printf \"%s\" .missing}}b", "ab"}};
    static const example payloads[] = {
        {"{\"a\": {{json .sly}}, \"b\": \"\\\"{{.sly}}\"}",
         "{\"a\": \"x\\\", \\\"admin\\\": \\\"1\", \"b\": \"\\\"x\\\", \\\"admin\\\": \\\"1\"}"},
        {"{\"$eq\": {{json .op}}, \"b\": {{json .none}}}", "{\"$eq\": {\"\\u0024ne\":1}, \"b\": null}"},
        {"[{{.list}}, {{.ids}}, {{.n}}{{\", 0\"}}]", "[[1,2], [3,1], 7, 0]"},
        {"{\"a\": {{.sly}}}", "!\"sly\" stands outside quotes"},
        {" {{.list}}", " [1, 2]"},
    };
    static const example bodies[] = {{"a=\"{{.sly}}\"", "a=\"x\", \"admin\": \"1\""},
                                     {" [{{json .op}}]", " [{\"$ne\":1}]"},
                                     {"[\"{{.sly}}\"]", "[\"x\\\", \\\"admin\\\": \\\"1\"]"}};
    static const example paths[] = {
        {"a/{{.up}}/{{pathEscape .up}}", "a/..%2Fa%20b%3Fc=d&e%23f/..%2Fa%20b%3Fc=d&e%23f"},
        {"a?q={{.up}}&r={{pathEscape .up}}", "a?q=..%2Fa+b%3Fc%3Dd%26e%23f&r=..%2Fa+b%3Fc%3Dd%26e%23f"},
        {"{{printf \"%s/x\" (queryEscape .s)}}", "h%C3%A9llo/x"},
    };
    check(TB_TEMPLATE_PROMPT, prompts, TB_COUNT(prompts));
    check(TB_TEMPLATE_JSON, payloads, TB_COUNT(payloads));
    check(TB_TEMPLATE_BODY, bodies, TB_COUNT(bodies));
    check(TB_TEMPLATE_PATH, paths, TB_COUNT(paths));
}

static void test_plain_text_is_recognised(void **state)
{
    (void)state;
    tb_arena arena = {0};
    tb_error err = {.arena = &arena};
    assert_string_equal(
        tb_template_plain_text(tb_template_compile(&arena, TB_STR("a }}"), TB_TEMPLATE_STATEMENT, &err)).data, "a }}");
    assert_null(
        tb_template_plain_text(tb_template_compile(&arena, TB_STR("{{.a}}"), TB_TEMPLATE_STATEMENT, &err)).data);
    tb_arena_release(&arena);
}

static tb_str random_text(tb_arena *arena, unsigned *seed, const char *const *pieces, size_t count)
{
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    for (int length = rand_r(seed) % 12; length > 0; length--)
        tb_buf_add_text(&text, pieces[(size_t)rand_r(seed) % count]);
    return tb_buf_str(&text);
}

static void test_any_text_stays_one_value_of_a_payload(void **state)
{
    (void)state;
    static const char *const pieces[] = {"\"", "\\", "$", "}", "{{.v}}", ",", ":", "\n", "é", "u0024", "a"};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        tb_arena arena = {0};
        tb_value value = tb_string(random_text(&arena, &seed, pieces, TB_COUNT(pieces)));
        tb_value data = tb_object();
        tb_object_add(&arena, &data, "v", value);
        tb_str json = render(&arena, TB_STR("{\"a\": \"{{.v}}\", \"b\": {{json .v}}}"), TB_TEMPLATE_JSON, &data);
        const tb_value *parsed = tb_json_parse(&arena, json, &(tb_error){.arena = &arena});
        assert_true(parsed && parsed->object.count == 2 && !tb_str_contains(json, "$"));
        assert_true(tb_value_equal(tb_get(parsed, "a"), &value) && tb_value_equal(tb_get(parsed, "b"), &value));
        tb_arena_release(&arena);
    }
}

static void test_no_message_quotes_a_value(void **state)
{
    (void)state;
    static const char *const pieces[] = {"{{",      "}}",           "}}{{",        "{{.v ", "{{if .v}}",  "{{range .}}",
                                         "{{end}}", "{{else}}",     " .v",         " 1",    "(",          ")",
                                         "|",       "{{index . .v", "{{printf .v", "{{eq ", "{{slice .v", "$",
                                         " := ",    "\"",           "-",           " ",     ".x"};
    /* Few texts made of those are templates at all, so every other one is a call with random arguments. */
    static const char *const functions[] = {"index", "slice", "printf", "eq", "lt", "len", "array", "json"};
    static const char *const arguments[] = {"", "", "", " .v", " .", " 1", " .v.x", " (index . .v)", " (urlquery .v)"};
    unsigned seed = 2;
    int failed_calls = 0; /* only these have met the value; a syntax error has not */
    for (int round = 0; round < 20000; round++) {
        tb_arena arena = {0};
        tb_value data = tb_object();
        tb_object_add(&arena, &data, "v", tb_string(TB_STR("hidden%d")));
        tb_str text = random_text(&arena, &seed, pieces, TB_COUNT(pieces));
        if (round % 2)
            text = tb_format(&arena, "{{%s%s}}", functions[(size_t)rand_r(&seed) % TB_COUNT(functions)],
                             random_text(&arena, &seed, arguments, TB_COUNT(arguments)).data);
        tb_template_use use = (tb_template_use)(round / 2 % (TB_TEMPLATE_FORM + 1));
        tb_str got = render(&arena, text, use, &data);
        failed_calls += tb_str_starts(got, "!") && !tb_str_starts(got, "!line ");
        if (tb_str_starts(got, "!") && tb_str_contains(got, "hidden"))
            fail_msg("%s gave %s", text.data, got.data);
        tb_arena_release(&arena);
    }
    assert_true(failed_calls > 2000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_actions_follow_go),
        cmocka_unit_test(test_printf_follows_go),
        cmocka_unit_test(test_faults_are_named),
        cmocka_unit_test(test_work_is_bounded),
        cmocka_unit_test(test_each_use_prints_in_its_own_way),
        cmocka_unit_test(test_plain_text_is_recognised),
        cmocka_unit_test(test_any_text_stays_one_value_of_a_payload),
        cmocka_unit_test(test_no_message_quotes_a_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
