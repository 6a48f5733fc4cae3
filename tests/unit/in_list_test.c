#include "support.h"

#include "base/json.h"
#include "engine/in_list.h"
#include "sql/lexer.h"

/* A statement with placeholders, beside the same one with its values written out. */
typedef struct {
    tb_buf text, written_out;
    tb_params params;
    tb_value values;
    int last_number;
} statement;

static const tb_param integer = {.name = "n", .type = TB_PARAM_INTEGER};

static void add_to_both(statement *self, const char *text)
{
    tb_buf_add_text(&self->text, text);
    tb_buf_add_text(&self->written_out, text);
}

static tb_value write_out_number(statement *self)
{
    tb_buf_printf(&self->written_out, " %d", ++self->last_number);
    return tb_int(self->last_number);
}

static void add_placeholder(statement *self, tb_param param, tb_value value)
{
    tb_buf_add_char(&self->text, '?');
    TB_PUSH(&test_arena, &self->params, param);
    tb_array_add(&test_arena, &self->values, value);
}

static void add_array(statement *self)
{
    tb_value array = tb_array();
    for (size_t left = 1 + random_below(3); left; left--) {
        tb_array_add(&test_arena, &array, write_out_number(self));
        tb_buf_add_text(&self->written_out, left > 1 ? "," : "");
    }
    bool is_wrapped = random_below(4) == 0;
    tb_buf_add_text(&self->text, is_wrapped ? "(" : "");
    add_placeholder(self, (tb_param){.name = "a", .type = TB_PARAM_ARRAY, .items = &integer}, array);
    tb_buf_add_text(&self->text, is_wrapped ? ")" : "");
}

static void add_condition(statement *self, int depth)
{
    add_to_both(self, random_text(TB_WORDS("'? IN (?)' <> c AND ", "/* ? */", "-- IN (?)\n"), 2).data);
    add_to_both(self, random_below(2) ? " c IN (" : " c not in(");
    for (size_t left = 1 + random_below(3); left; left--) {
        size_t kind = random_below(depth < 3 ? 4 : 3);
        if (kind == 0) {
            add_to_both(self, "'a,?)'");
        } else if (kind == 1) {
            add_placeholder(self, integer, write_out_number(self));
        } else if (kind == 2) {
            add_array(self);
        } else {
            add_to_both(self, "(SELECT c FROM t WHERE ");
            add_condition(self, depth + 1);
            add_to_both(self, ")");
        }
        add_to_both(self, left > 1 ? ", " : ")");
    }
}

/* The tokens, with each placeholder's value in its place. */
static const char *spell(const tb_query *query)
{
    tb_buf out = test_buf();
    tb_lexer lexer = {.dialect = &tb_sqlite_dialect, .sql = query->sql};
    size_t used = 0;
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END; tb_buf_add_char(&out, ' ')) {
        if (token.kind != TB_TOKEN_VARIABLE) {
            tb_buf_add(&out, token.text);
            continue;
        }
        CHECK(used < query->params.count, "too few values for %s", query->sql.data);
        tb_json_write(&out, &query->values[used++]);
    }
    assert_int_equal(used, query->params.count);
    return tb_buf_str(&out).data;
}

TEST(test_an_expanded_statement_is_the_one_with_its_values_written_out)
{
    for (int round = 0; round < 3000; round++) {
        statement made = {.text = test_buf(), .written_out = test_buf(), .values = tb_array()};
        add_to_both(&made, "DELETE FROM t WHERE ");
        add_condition(&made, 0);
        tb_query query = {.sql = tb_buf_str(&made.text), .params = made.params, .values = made.values.array.items};
        tb_error err = {.arena = &test_arena};
        tb_placeholders style = round % 2 ? TB_PLACEHOLDERS_SQLITE : TB_PLACEHOLDERS_MYSQL;
        CHECK(tb_expand_in_lists(&test_arena, style, TB_QUOTING_MYSQL, &query, &err), "%s", err.message.data);
        assert_string_equal(spell(&query), spell(&(tb_query){.sql = tb_buf_str(&made.written_out)}));
        tb_arena_release(&test_arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {RUN(test_an_expanded_statement_is_the_one_with_its_values_written_out)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
