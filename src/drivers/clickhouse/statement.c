#include "drivers/clickhouse/statement.h"

#include "base/json.h"
#include "base/number.h"
#include "sql/lexer.h"

void tb_clickhouse_add_quoted(tb_buf *out, tb_str text, char quote)
{
    tb_buf_add_char(out, quote);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c == quote || c == '\\' || !c)
            tb_buf_add_char(out, '\\');
        tb_buf_add_char(out, (char)(c ? c : '0'));
    }
    tb_buf_add_char(out, quote);
}

static void add_literal(tb_buf *out, const tb_value *value)
{
    switch (value->type) {
    case TB_STRING:
        tb_clickhouse_add_quoted(out, value->text, '\'');
        break;
    case TB_BOOL:
        tb_buf_add_int(out, value->boolean);
        break;
    case TB_ARRAY:
        tb_buf_add_char(out, '[');
        TB_EACH (item, value->array) {
            tb_json_separate(out);
            add_literal(out, item);
        }
        tb_buf_add_char(out, ']');
        break;
    case TB_OBJECT:
        tb_buf_add_text(out, "map(");
        TB_EACH (member, value->object) {
            tb_buf_add_text(out, member == value->object.items ? "" : ",");
            tb_clickhouse_add_quoted(out, member->key, '\'');
            tb_buf_add_char(out, ',');
            add_literal(out, &member->value);
        }
        tb_buf_add_char(out, ')');
        break;
    default:
        tb_json_write(out, value);
    }
}

/* Older servers take no array after IN, only its items. They have no way to write an empty list. */
static void add_list(tb_buf *out, const tb_value *value)
{
    if (value->type != TB_ARRAY || !value->array.count) {
        add_literal(out, value);
        return;
    }
    TB_EACH (item, value->array) {
        tb_buf_add_text(out, item == value->array.items ? "" : ",");
        add_literal(out, item);
    }
}

/* The position, from 1, of the value that the lexer's last token stands for; 0 if it is no placeholder. It moves past
 * the number of a rewrite's ?N. */
static size_t take_position(tb_lexer *lexer, size_t *question_marks)
{
    const tb_token *token = &lexer->previous;
    tb_str text = token->text;
    int64_t number;
    if (token->kind == TB_TOKEN_STRING || token->kind == TB_TOKEN_QUOTED_NAME)
        return 0;
    if (tb_str_is(text, "?")) {
        tb_lexer ahead = *lexer;
        tb_token next = tb_lexer_next(&ahead);
        if (next.spaced || !tb_parse_int(next.text, &number) || number < 1)
            return ++*question_marks;
        *lexer = ahead;
        return (size_t)number;
    }
    return tb_str_skip(&text, "$") && tb_parse_int(text, &number) && number > 0 ? (size_t)number : 0;
}

size_t tb_clickhouse_placeholders(tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_clickhouse_dialect, .sql = sql};
    size_t question_marks = 0;
    size_t most = 0;
    while (tb_lexer_next(&lexer).kind != TB_TOKEN_END) {
        size_t position = take_position(&lexer, &question_marks);
        most = TB_MAX(most, position);
    }
    return most;
}

/* Just after the word FORMAT, which may be a column's name too. Moves past the format's name if it is a clause. */
static bool skip_format(tb_lexer *lexer)
{
    static const char *const families[] = {"JSON",     "CSV", "TSV",  "TabSeparated", "Pretty", "Vertical", "Values",
                                           "Markdown", "XML", "TSKV", "RowBinary",    "Native", "Parquet",  "Arrow"};
    tb_lexer after_name = *lexer;
    tb_token name = tb_lexer_next(&after_name);
    tb_lexer beyond = after_name;
    tb_token next = tb_lexer_next(&beyond);
    if (next.kind != TB_TOKEN_END && !tb_token_is_symbol(&next, ';') && !tb_token_is_word(&next, "SETTINGS"))
        return false;
    for (size_t i = 0; i < TB_COUNT(families); i++)
        if (tb_str_is_nocase(tb_str_slice(name.text, 0, TB_MIN(name.text.len, strlen(families[i]))), families[i])) {
            *lexer = after_name;
            return true;
        }
    return false;
}

bool tb_clickhouse_bind(tb_buf *out, tb_str sql, const tb_value *values, size_t count, tb_error *err)
{
    tb_lexer lexer = {.dialect = &tb_clickhouse_dialect, .sql = sql};
    size_t copied = 0;
    size_t question_marks = 0;
    tb_token token = tb_lexer_next(&lexer);
    bool inserts = tb_token_is_word(&token, "INSERT");
    bool follows_in = false, opens_list = false;
    for (; token.kind != TB_TOKEN_END; token = tb_lexer_next(&lexer)) {
        size_t position = count ? take_position(&lexer, &question_marks) : 0;
        tb_lexer ahead = lexer;
        bool is_whole_list = opens_list && tb_str_is(tb_lexer_next(&ahead).text, ")");
        opens_list = follows_in && tb_token_is_symbol(&token, '(');
        follows_in = tb_token_is_word(&token, "IN");
        if (position > count)
            return tb_fail(err, TB_ERR_TOOL, "the statement has more placeholders than its %zu parameters", count);
        bool is_format_clause = false;
        if (!inserts && tb_token_is_word(&token, "FORMAT")) /* an INSERT's is that of its data */
            is_format_clause = skip_format(&lexer);
        if (!position && !is_format_clause)
            continue;
        tb_buf_add(out, tb_str_slice(sql, copied, (size_t)(token.text.data - sql.data)));
        tb_buf_add_char(out, ' '); /* or else a minus before a negative number would open a comment */
        if (position)
            (is_whole_list ? add_list : add_literal)(out, &values[position - 1]);
        tb_buf_add_char(out, ' ');
        copied = lexer.position;
    }
    tb_buf_add(out, tb_str_from(sql, copied));
    if (out->overflowed)
        return tb_fail(err, TB_ERR_TOOL, "the statement is longer than %zu bytes", out->limit);
    return true;
}
