#include "base/json.h"
#include "drivers/dgraph/mutation.h"
#include "support.h"

/* NULL if the mutation is refused. $a is `value`, and $ab is 7. */
static const char *bound(const char *mutation, tb_str value)
{
    tb_error err = {.arena = &test_arena};
    tb_params params = {0};
    TB_PUSH(&test_arena, &params, (tb_param){.name = "a"});
    TB_PUSH(&test_arena, &params, (tb_param){.name = "ab"});
    tb_value values[] = {tb_string(value), tb_int(7)};
    tb_buf out = test_buf();
    if (!tb_dgraph_check_mutation(tb_str_of(mutation), params, &err) ||
        !tb_dgraph_bind(&out, tb_str_of(mutation), params, values, &err))
        return NULL;
    return tb_buf_str(&out).data;
}

TEST(a_name_is_replaced_only_where_a_literal_can_stand)
{
    static const struct {
        const char *why, *mutation, *expected;
    } cases[] = {
        {"one name starts another, and a value is not read again", "$ab $a $abc", "\"7\" \"$ab\" $abc"},
        {"a comment", "# $a \"\n$ab", "# $a \"\n\"7\""},
        {"a # in an IRI", "<x#y> $ab", "<x#y> \"7\""},
        {"an escaped quote", "\"\\\"#\" $ab", "\"\\\"#\" \"7\""},
        {"a quote in a regular expression", "regexp(n, /\"/) $ab", "regexp(n, /\"/) \"7\""},
        {"a comparison and a division", "math(x < $ab / y)", "math(x < \"7\" / y)"},
        {"in a string", "\"hello $a\"", NULL},
        {"in an IRI", "<$a>", NULL},
        {"in a regular expression", "regexp(n, # why\n /^x $a/)", NULL},
    };
    for (size_t i = 0; i < TB_COUNT(cases); i++) {
        const char *got = bound(cases[i].mutation, TB_STR("$ab"));
        CHECK(!got == !cases[i].expected && tb_str_is(tb_str_of(got), cases[i].expected), "%s", cases[i].why);
    }
}

/* The escapes that we write are JSON's too, so its parser can judge them. */
TEST(any_text_is_one_literal_that_reads_back_the_same)
{
    static const char *const pieces[] = {"\"", "\\", "\n", "\r", "\t", " . ", "}", "#", "$a", "n", "é"};
    for (int round = 0; round < 2000; round++) {
        tb_buf value = test_buf();
        for (size_t left = random_below(8); left; left--)
            tb_buf_add_text(&value, pieces[random_below(TB_COUNT(pieces))]);
        tb_str literal = tb_str_of(bound("$a", tb_buf_str(&value)));
        const tb_value *read = tb_json_parse(&test_arena, literal, &(tb_error){.arena = &test_arena});
        CHECK(tb_is(read, TB_STRING) && tb_str_equal(read->text, tb_buf_str(&value)), "%s", literal.data);
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RUN(a_name_is_replaced_only_where_a_literal_can_stand),
        RUN(any_text_is_one_literal_that_reads_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
