/* Turns the lexer's tokens into the scanner's: pairs brackets, and settles which words are keywords. */
#include "base/encoding.h"
#include "base/value.h"
#include "sql/googlesql_scanner.h"
#include "sql/lexer.h"

#include <stdlib.h>

enum { PADDING = 4 };

/* Sorted. */
static const char *const reserved_words[] = {
    "ALL",      "AND",     "ANY",      "ARRAY",     "AS",        "ASC",         "ASSERT_ROWS_MODIFIED",
    "AT",       "BETWEEN", "BY",       "CASE",      "CAST",      "COLLATE",     "CONTAINS",
    "CREATE",   "CROSS",   "CUBE",     "CURRENT",   "DEFAULT",   "DEFINE",      "DESC",
    "DISTINCT", "ELSE",    "END",      "ENUM",      "ESCAPE",    "EXCEPT",      "EXCLUDE",
    "EXISTS",   "EXTRACT", "FALSE",    "FETCH",     "FOLLOWING", "FOR",         "FROM",
    "FULL",     "GROUP",   "GROUPING", "GROUPS",    "HASH",      "HAVING",      "IF",
    "IGNORE",   "IN",      "INNER",    "INTERSECT", "INTERVAL",  "INTO",        "IS",
    "JOIN",     "LATERAL", "LEFT",     "LIKE",      "LIMIT",     "LOOKUP",      "MERGE",
    "NATURAL",  "NEW",     "NO",       "NOT",       "NULL",      "NULLS",       "OF",
    "ON",       "OR",      "ORDER",    "OUTER",     "OVER",      "PARTITION",   "PRECEDING",
    "PROTO",    "QUALIFY", "RANGE",    "RECURSIVE", "RESPECT",   "RIGHT",       "ROLLUP",
    "ROWS",     "SELECT",  "SET",      "SOME",      "STRUCT",    "TABLESAMPLE", "THEN",
    "TO",       "TREAT",   "TRUE",     "UNBOUNDED", "UNION",     "UNNEST",      "USING",
    "WHEN",     "WHERE",   "WINDOW",   "WITH",      "WITHIN"};

typedef struct {
    tb_arena *arena;
    tb_error *err;
    tb_lexer lexer;
    TB_VEC(gs_token) tokens;
    size_t open[TB_MAX_DEPTH], depth;
    bool follows_hint; /* which parts two tokens as a space does: t@{a=b}u is the table t with the alias u */
} tokenizer;

static int compare_word(tb_str text, const char *upper)
{
    for (size_t i = 0; i < text.len; i++) {
        int difference = (tb_is_letter(text.data[i]) ? text.data[i] & ~0x20 : text.data[i]) - upper[i];
        if (difference)
            return difference;
    }
    return -upper[text.len];
}

static int compare_with_entry(const void *text, const void *entry)
{
    return compare_word(*(const tb_str *)text, *(const char *const *)entry);
}

static bool is_reserved(tb_str text)
{
    return bsearch(&text, (const void *)reserved_words, TB_COUNT(reserved_words), sizeof *reserved_words,
                   compare_with_entry) != NULL;
}

bool tb_gs_is(const gs_token *token, const char *word)
{
    return (token->kind == GS_KEYWORD || token->kind == GS_WORD) && compare_word(token->text, word) == 0;
}

bool tb_gs_is_any(const gs_token *token, const char *const *words)
{
    for (; *words; words++)
        if (tb_gs_is(token, *words))
            return true;
    return false;
}

bool tb_gs_ends_operand(const gs_token *token)
{
    if (token->kind == GS_KEYWORD)
        return tb_gs_is_any(token, TB_WORDS("END", "NULL", "TRUE", "FALSE"));
    return token->kind != GS_EDGE && token->kind != GS_OPEN && token->kind != GS_PIPE && token->kind != GS_SYMBOL;
}

static gs_token *last(const tokenizer *state)
{
    return &state->tokens.items[state->tokens.count - 1];
}

static bool add(tokenizer *state, gs_kind kind, tb_token token)
{
    TB_PUSH(state->arena, &state->tokens,
            (gs_token){.text = token.text,
                       .start = (uint32_t)(state->lexer.position - state->lexer.previous.text.len),
                       .end = (uint32_t)state->lexer.position,
                       .kind = (uint8_t)kind,
                       .spaced = token.spaced,
                       .quoted = token.kind == TB_TOKEN_QUOTED_NAME});
    return true;
}

static bool refuse(const tokenizer *state, const char *what)
{
    return tb_fail(state->err, TB_ERR_REFUSED, "%s is not allowed (at byte %zu)", what,
                   state->lexer.position - state->lexer.previous.text.len + 1);
}

static bool take_digits(tb_str *rest, size_t count, int base, uint32_t *value)
{
    if (rest->len < count)
        return false;
    *value = 0;
    for (size_t i = 0; i < count; i++) {
        int digit = tb_hex_digit(rest->data[i]);
        if (digit < 0 || digit >= base)
            return false;
        *value = (*value * (uint32_t)base) + (uint32_t)digit;
    }
    *rest = tb_str_from(*rest, count);
    return *value <= 0x10ffff;
}

/* `rest` follows a backslash. */
static bool take_escape(tb_str *rest, uint32_t *code_point)
{
    static const char letters[] = "abfnrtv\\?\"'`";
    static const char meanings[] = "\a\b\f\n\r\t\v\\?\"'`";
    char letter = rest->data[0];
    if (tb_is_digit(letter))
        return take_digits(rest, 3, 8, code_point);
    *rest = tb_str_from(*rest, 1);
    if (tb_lower(letter) == 'x')
        return take_digits(rest, 2, 16, code_point);
    if (tb_lower(letter) == 'u')
        return take_digits(rest, letter == 'u' ? 4 : 8, 16, code_point);
    const char *found = strchr(letters, letter);
    *code_point = found ? (uint32_t)meanings[found - letters] : 0;
    return found != NULL;
}

static bool decode_name(tokenizer *state, tb_str *text)
{
    tb_str rest = *text = tb_str_slice(*text, 1, text->len - 1);
    if (!tb_str_contains(rest, "\\"))
        return true;
    tb_buf name = tb_buf_new(state->arena, rest.len);
    while (rest.len) {
        uint32_t code_point;
        if (!tb_str_skip(&rest, "\\")) {
            tb_buf_add_char(&name, rest.data[0]);
            rest = tb_str_from(rest, 1);
        } else if (take_escape(&rest, &code_point)) {
            tb_buf_add_utf8(&name, code_point);
        } else {
            return refuse(state, "an unknown escape in a quoted name");
        }
    }
    *text = tb_buf_str(&name);
    return true;
}

static bool is_operator_from(const tokenizer *state)
{
    const gs_token *previous = last(state);
    if (tb_gs_is(previous, "DISTINCT"))
        return tb_gs_is_any(previous - 1, TB_WORDS("IS", "NOT"));
    if (!state->depth)
        return false;
    const gs_token *bracket = &state->tokens.items[state->open[state->depth - 1]];
    return tb_gs_is(bracket - 1, "EXTRACT") && gs_is_name(bracket + 1);
}

static bool add_word(tokenizer *state, tb_token token)
{
    if (gs_is_symbol(last(state), '.'))
        return add(state, GS_NAME, token);
    if (tb_token_is_word(&token, "FROM") && is_operator_from(state))
        return add(state, GS_SYMBOL, token);
    return add(state, is_reserved(token.text) ? GS_KEYWORD : GS_WORD, token);
}

/* After the dot of a path, digits start a name: d.2024_pay. The lexer took them for a number. */
static bool add_number(tokenizer *state, tb_token token)
{
    const gs_token *previous = last(state);
    bool has_dot = token.text.data[0] == '.';
    if (has_dot ? !tb_gs_ends_operand(previous) : !gs_is_symbol(previous, '.'))
        return add(state, GS_NUMBER, token);
    if (has_dot)
        add(state, GS_SYMBOL, (tb_token){.text = tb_str_slice(token.text, 0, 1), .spaced = token.spaced});
    tb_str sql = state->lexer.sql;
    size_t start = state->lexer.position - token.text.len + has_dot;
    size_t end = start;
    while (end < sql.len && tb_is_word(sql.data[end]))
        end++;
    state->lexer.position = end;
    return add(state, GS_NAME, (tb_token){.text = tb_str_slice(sql, start, end)});
}

/* A hint may stand between almost any two tokens, and names nothing unless it holds brackets. */
static bool skip_hint(tokenizer *state)
{
    for (;;) {
        tb_token token = tb_lexer_next(&state->lexer);
        state->follows_hint = tb_token_is_symbol(&token, '}');
        if (state->follows_hint)
            return true;
        if (token.kind == TB_TOKEN_END || (token.kind == TB_TOKEN_SYMBOL && !strchr("=,.-", token.text.data[0])))
            return refuse(state, "a hint with more than plain values");
    }
}

static bool add_variable(tokenizer *state, tb_token token)
{
    tb_str name = token.text;
    bool is_system = tb_str_skip(&name, "@@");
    if (!is_system && !tb_str_skip(&name, "@"))
        return add(state, GS_VALUE, token);
    if (!name.len) {
        tb_token next = tb_lexer_next(&state->lexer);
        if (!is_system && tb_token_is_symbol(&next, '{'))
            return skip_hint(state);
        name = next.text;
        if (!tb_token_is_name(&next))
            return refuse(state, "\"@\" without a name");
        if (next.kind == TB_TOKEN_QUOTED_NAME && !decode_name(state, &name))
            return false;
    } else if (tb_is_digit(name.data[0])) {
        return refuse(state, "\"@\" before a number");
    }
    token.text = name;
    return add(state, is_system ? GS_SYSTEM_VARIABLE : GS_VALUE, token);
}

static bool open_bracket(tokenizer *state, tb_token token)
{
    if (state->depth == TB_MAX_DEPTH)
        return refuse(state, tb_format(state->arena, "nesting beyond %d levels", TB_MAX_DEPTH).data);
    state->open[state->depth++] = state->tokens.count;
    return add(state, GS_OPEN, token);
}

static bool is_inside(const tokenizer *state, char opener)
{
    return state->depth && gs_is_symbol(&state->tokens.items[state->open[state->depth - 1]], opener);
}

static bool close_bracket(tokenizer *state, tb_token token, char opener)
{
    if (!is_inside(state, opener))
        return refuse(state, "an unbalanced bracket");
    size_t index = state->open[--state->depth];
    state->tokens.items[index].span = (uint32_t)(state->tokens.count - index);
    return add(state, GS_CLOSE, token);
}

static bool add_angle(tokenizer *state, tb_token token)
{
    gs_token *previous = last(state);
    if (tb_token_is_symbol(&token, '<'))
        return tb_gs_is_any(previous, TB_WORDS("ARRAY", "STRUCT", "RANGE")) ? open_bracket(state, token)
                                                                            : add(state, GS_SYMBOL, token);
    if (previous->kind == GS_SYMBOL && gs_is_symbol(previous, '|')) {
        previous->kind = GS_PIPE;
        return true;
    }
    return is_inside(state, '<') ? close_bracket(state, token, '<') : add(state, GS_SYMBOL, token);
}

/* A word is part of a path before a dot, and between the dashes of a project's name: a-in-b. */
static void settle_path_word(gs_token *word, tb_token next)
{
    if (word->kind != GS_KEYWORD && word->kind != GS_WORD)
        return;
    bool is_dashed = tb_token_is_symbol(&next, '-') && !next.spaced && gs_is_symbol(word - 1, '-') && !word->spaced;
    if (tb_token_is_symbol(&next, '.') || (is_dashed && !tb_gs_is(word, "CASE")))
        word->kind = GS_NAME;
}

static bool add_symbol(tokenizer *state, tb_token token)
{
    char symbol = token.text.data[0];
    settle_path_word(last(state), token);
    switch (symbol) {
    case '(':
    case '[':
    case '{':
        return open_bracket(state, token);
    case ')':
        return close_bracket(state, token, '(');
    case ']':
        return close_bracket(state, token, '[');
    case '}':
        return close_bracket(state, token, '{');
    case '<':
    case '>':
        return add_angle(state, token);
    case ';':
        return state->depth ? refuse(state, "an unbalanced bracket") : add(state, GS_SYMBOL, token);
    default:
        return symbol > ' ' && symbol < 0x7f && symbol != '\\'
                   ? add(state, GS_SYMBOL, token)
                   : refuse(state, "a character that GoogleSQL takes only inside quotes");
    }
}

static bool add_token(tokenizer *state, tb_token token)
{
    switch (token.kind) {
    case TB_TOKEN_WORD:
        return add_word(state, token);
    case TB_TOKEN_QUOTED_NAME:
        return decode_name(state, &token.text) && add(state, GS_NAME, token);
    case TB_TOKEN_STRING:
        return add(state, GS_VALUE, token);
    case TB_TOKEN_NUMBER:
        return add_number(state, token);
    case TB_TOKEN_VARIABLE:
        return add_variable(state, token);
    case TB_TOKEN_SYMBOL:
        return add_symbol(state, token);
    default:
        return refuse(state, "an unclosed string, quoted name or comment, or a NUL byte,");
    }
}

static void pad(tokenizer *state)
{
    for (size_t i = 0; i < PADDING; i++)
        add(state, GS_EDGE, (tb_token){.spaced = true});
}

bool tb_gs_tokenize(gs_scanner *scanner, tb_str sql, tb_error *err)
{
    tokenizer state = {.arena = scanner->arena, .err = err, .lexer = {.dialect = &tb_googlesql_dialect, .sql = sql}};
    bool has_ended = false;
    pad(&state);
    for (tb_token token; (token = tb_lexer_next(&state.lexer)).kind != TB_TOKEN_END;) {
        token.spaced |= state.follows_hint;
        state.follows_hint = false;
        if (!add_token(&state, token))
            return false;
        if (tb_token_is_symbol(&token, ';')) {
            has_ended = true;
        } else {
            scanner->is_script = has_ended;
            scanner->findings->length = state.lexer.position;
        }
    }
    if (state.depth)
        return refuse(&state, "an unbalanced bracket");
    pad(&state);
    scanner->first = state.tokens.items + PADDING;
    scanner->end = state.tokens.items + state.tokens.count - PADDING;
    scanner->is_referenced = TB_NEW_ARRAY(scanner->arena, bool, state.tokens.count);
    return true;
}
