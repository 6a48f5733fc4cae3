#include "engine/misplaced.h"

#include "engine/in_list.h"
#include "sql/lexer.h"

/* The last tokens, and for each depth of parentheses whether a statement has begun there. FROM also occurs in
 * EXTRACT(year FROM $1) and its kin, where a value is right. */
typedef struct {
    tb_token before, previous, token, next;
    bool in_statement[TB_MAX_DEPTH];
    size_t depth;
} window;

static bool is_placeholder(tb_placeholders style, const tb_token *token)
{
    if (token->kind != TB_TOKEN_VARIABLE || tb_str_starts(token->text, "@@"))
        return false;
    return style != TB_PLACEHOLDERS_MYSQL || tb_str_is(token->text, "?");
}

static bool stands_for_table(const window *w)
{
    if (tb_token_is_symbol(&w->previous, '.'))
        return true;
    if (tb_token_is_word(&w->previous, "FROM"))
        return w->in_statement[w->depth] && !tb_token_is_word(&w->before, "DISTINCT");
    return tb_token_is_any(&w->previous, TB_WORDS("JOIN", "INTO", "UPDATE", "TABLE", "TRUNCATE"));
}

/* Only where it is the whole of the first key: ORDER BY $1 <-> embedding is a value. */
static bool stands_for_sort_key(const window *w)
{
    if (!tb_token_is_word(&w->previous, "BY") || !tb_token_is_any(&w->before, TB_WORDS("ORDER", "GROUP")))
        return false;
    static const char *const after_key[] = {"ASC", "DESC", "LIMIT", "NULLS", "HAVING", NULL};
    const tb_token *next = &w->next;
    return next->kind == TB_TOKEN_END || tb_token_is_symbol(next, ',') || tb_token_is_symbol(next, ';') ||
           tb_token_is_symbol(next, ')') || tb_token_is_any(next, after_key);
}

/* False at the end, or past the depth that any statement may have. */
static bool advance(window *w, tb_lexer *lexer)
{
    w->before = w->previous;
    w->previous = w->token;
    w->token = w->next;
    w->next = tb_lexer_next(lexer);
    if (tb_token_is_symbol(&w->token, '(')) {
        if (w->depth + 1 == TB_MAX_DEPTH)
            return false;
        w->depth++;
        w->in_statement[w->depth] = false;
    } else if (tb_token_is_symbol(&w->token, ')') && w->depth) {
        w->depth--;
    } else if (tb_token_is_any(&w->token, TB_WORDS("SELECT", "DELETE", "UPDATE"))) {
        w->in_statement[w->depth] = true;
    }
    return w->token.kind != TB_TOKEN_END;
}

const char *tb_find_misplaced_placeholder(tb_arena *arena, tb_placeholders style, tb_str sql)
{
    if (style == TB_PLACEHOLDERS_LITERAL)
        return NULL;
    tb_sql_dialect dialect = tb_dialect_of_placeholders(style, TB_QUOTING_MYSQL);
    tb_lexer lexer = {.dialect = &dialect, .sql = sql};
    window w = {.next = tb_lexer_next(&lexer)};
    while (advance(&w, &lexer)) {
        if (!is_placeholder(style, &w.token) || !(stands_for_table(&w) || stands_for_sort_key(&w)))
            continue;
        return tb_format(arena,
                         "%.*s stands where the name of a table or column belongs, and \"parameters\" can only be "
                         "values; declare it under \"templateParameters\" with \"allowedValues\", and write {{.NAME}}",
                         TB_STR_ARG(w.token.text))
            .data;
    }
    return NULL;
}
