#include "sql/lexer.h"

#include "base/buf.h"
#include "base/encoding.h"

static const char *const googlesql_prefixes[] = {"r", "b", "rb", "br", NULL};
static const char *const binary_prefixes[] = {"x", "b", "n", NULL};
static const char *const blob_prefixes[] = {"x", NULL};
static const char *const postgres_prefixes[] = {"e", "x", "b", "n", NULL};
static const char *const byte_order_mark[] = {"\ufeff", NULL};
static const char *const googlesql_spaces[] = {"\b",     "\u00a0", "\u2000", "\u2001", "\u2002", "\u2003",
                                               "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009",
                                               "\u200a", "\u202f", "\u205f", "\u3000", NULL};

const tb_sql_dialect tb_googlesql_dialect = {
    .string_quotes = "'\"",
    .name_quotes = "`",
    .escaping_quotes = "'\"`",
    .line_ends = "\n\r",
    .variable_marks = "?@",
    .string_prefixes = googlesql_prefixes,
    .other_spaces = googlesql_spaces,
    .triple_quotes = true,
    .hash_comments = true,
};

const tb_sql_dialect tb_sqlite_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"`[",
    .escaping_quotes = "",
    .line_ends = "\n",
    .variable_marks = "?@:$#",
    .string_prefixes = blob_prefixes,
    .other_spaces = byte_order_mark,
    .doubled_quotes = true,
    .wide_names = true,
    .tcl_variables = true,
};

const tb_sql_dialect tb_postgres_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"",
    .escaping_quotes = "",
    .line_ends = "\n\r",
    .variable_marks = "$",
    .string_prefixes = postgres_prefixes,
    .doubled_quotes = true,
    .dollar_quotes = true,
    .e_strings = true,
    .nested_comments = true,
    .wide_names = true,
};

const tb_sql_dialect tb_clickhouse_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"`",
    .escaping_quotes = "'\"`",
    .line_ends = "\n",
    .variable_marks = "?$@",
    .string_prefixes = binary_prefixes,
    .doubled_quotes = true,
    .dollar_quotes = true,
    .nested_comments = true,
    .hash_comments = true,
    .spaced_hash = true,
    .slash_comments = true,
    .wide_names = true,
};

const tb_sql_dialect tb_mysql_default_dialect = {
    .string_quotes = "'\"",
    .name_quotes = "`",
    .escaping_quotes = "'\"",
    .line_ends = "\n",
    .variable_marks = "?@",
    .string_prefixes = binary_prefixes,
    .doubled_quotes = true,
    .hash_comments = true,
    .spaced_dashes = true,
    .executable_comments = true,
    .wide_names = true,
    .digit_names = true,
    .digit_fields = true,
    .dotted_variables = true,
    .backslash_null = true,
};

tb_sql_dialect tb_mysql_dialect(bool ansi_quotes, bool backslash_escapes)
{
    tb_sql_dialect dialect = tb_mysql_default_dialect;
    if (ansi_quotes) {
        dialect.string_quotes = "'";
        dialect.name_quotes = "`\"";
    }
    dialect.escaping_quotes = backslash_escapes ? dialect.string_quotes : "";
    return dialect;
}

/* The functions named *_end take the offset at which a thing starts, and give the one after it. */
#define UNCLOSED SIZE_MAX

static char at(const tb_lexer *lexer, size_t offset)
{
    return (char)(offset < lexer->sql.len ? lexer->sql.data[offset] : '\0');
}

static bool is_one_of(char c, const char *set)
{
    for (; *set; set++)
        if (*set == c)
            return true;
    return false;
}

static bool is_name_byte(const tb_lexer *lexer, char c)
{
    return tb_is_word(c) || (lexer->dialect->wide_names && (c == '$' || (unsigned char)c >= 0x80));
}

static size_t name_end(const tb_lexer *lexer, size_t i)
{
    while (is_name_byte(lexer, at(lexer, i)))
        i++;
    return i;
}

static size_t digits_end(const tb_lexer *lexer, size_t i)
{
    while (tb_is_digit(at(lexer, i)))
        i++;
    return i;
}

static size_t line_end(const tb_lexer *lexer, size_t i)
{
    while (at(lexer, i) && !is_one_of(at(lexer, i), lexer->dialect->line_ends))
        i++;
    return i;
}

static size_t block_comment_end(const tb_lexer *lexer, size_t i)
{
    size_t depth = 1;
    for (i += 2; at(lexer, i); i++) {
        if (at(lexer, i) == '*' && at(lexer, i + 1) == '/') {
            i++;
            if (--depth == 0)
                return i + 1;
        } else if (lexer->dialect->nested_comments && at(lexer, i) == '/' && at(lexer, i + 1) == '*') {
            i++;
            depth++;
        }
    }
    return UNCLOSED;
}

static bool starts_line_comment(const tb_lexer *lexer, size_t i)
{
    const tb_sql_dialect *dialect = lexer->dialect;
    char next = at(lexer, i + 1);
    switch (at(lexer, i)) {
    case '-':
        return next == '-' &&
               (!dialect->spaced_dashes || (unsigned char)at(lexer, i + 2) <= ' ' || at(lexer, i + 2) == 0x7f);
    case '#':
        return dialect->hash_comments && (!dialect->spaced_hash || next == ' ' || next == '!');
    case '/':
        return dialect->slash_comments && next == '/';
    default:
        return false;
    }
}

static bool starts_block_comment(const tb_lexer *lexer, size_t i)
{
    return at(lexer, i) == '/' && at(lexer, i + 1) == '*';
}

static bool is_executable(const tb_lexer *lexer, size_t comment)
{
    char first = at(lexer, comment + 2);
    return lexer->dialect->executable_comments &&
           (first == '!' || first == '+' || (is_one_of(first, "MT") && at(lexer, comment + 3) == '!'));
}

static size_t other_space_end(const tb_lexer *lexer, size_t i)
{
    for (const char *const *space = lexer->dialect->other_spaces; space && *space; space++)
        if (tb_str_starts(tb_str_from(lexer->sql, i), *space))
            return i + strlen(*space);
    return UNCLOSED;
}

/* Stops before a comment that is executable or unclosed. */
static size_t blank_end(const tb_lexer *lexer, size_t i)
{
    for (;;) {
        size_t end = UNCLOSED;
        if (tb_is_space(at(lexer, i)))
            end = i + 1;
        else if (starts_line_comment(lexer, i))
            end = line_end(lexer, i);
        else if (starts_block_comment(lexer, i) && !is_executable(lexer, i))
            end = block_comment_end(lexer, i);
        else if (at(lexer, i) < ' ' || at(lexer, i) > '~')
            end = other_space_end(lexer, i);
        if (end == UNCLOSED)
            return i;
        i = end;
    }
}

static bool is_tripled(const tb_lexer *lexer, size_t i, char quote)
{
    return at(lexer, i) == quote && at(lexer, i + 1) == quote && at(lexer, i + 2) == quote;
}

static size_t triple_quoted_end(const tb_lexer *lexer, size_t i)
{
    char quote = at(lexer, i);
    for (i += 3; at(lexer, i); i++) {
        if (is_tripled(lexer, i, quote))
            return i + 3;
        if (at(lexer, i) == '\\' && at(lexer, i + 1))
            i++;
    }
    return UNCLOSED;
}

static size_t quoted_end(const tb_lexer *lexer, size_t i, bool escapes)
{
    const tb_sql_dialect *dialect = lexer->dialect;
    bool bracket = at(lexer, i) == '[';
    char closer = (char)(bracket ? ']' : at(lexer, i));
    for (i++; at(lexer, i); i++) {
        char c = at(lexer, i);
        if (c == closer) {
            if (!(bracket ? dialect->doubled_brackets : dialect->doubled_quotes) || at(lexer, i + 1) != closer)
                return i + 1;
            i++;
        } else if (c == '\\' && escapes && at(lexer, i + 1)) {
            i++;
        } else if (dialect->triple_quotes && (c == '\n' || c == '\r')) {
            break;
        }
    }
    return UNCLOSED;
}

/* Where a string goes on, if only line breaks and line comments part it from another quote; else 0. */
static size_t continuation(const tb_lexer *lexer, size_t i)
{
    bool broken = false;
    while (tb_is_space(at(lexer, i)) || starts_line_comment(lexer, i)) {
        broken |= is_one_of(at(lexer, i), lexer->dialect->line_ends);
        i = tb_is_space(at(lexer, i)) ? i + 1 : line_end(lexer, i);
    }
    return broken && at(lexer, i) == '\'' ? i : 0;
}

static size_t e_string_end(const tb_lexer *lexer, size_t i)
{
    size_t end;
    do {
        end = quoted_end(lexer, i, true);
        i = end == UNCLOSED ? 0 : continuation(lexer, end);
    } while (i);
    return end;
}

static size_t string_end(const tb_lexer *lexer, size_t i)
{
    char quote = at(lexer, i);
    if (lexer->dialect->triple_quotes && is_tripled(lexer, i, quote))
        return triple_quoted_end(lexer, i);
    return quoted_end(lexer, i, is_one_of(quote, lexer->dialect->escaping_quotes));
}

/* The length of the $tag$ that starts at `start`, or 0. */
static size_t dollar_tag_length(const tb_lexer *lexer, size_t start)
{
    if (!lexer->dialect->dollar_quotes || at(lexer, start) != '$' || tb_is_digit(at(lexer, start + 1)))
        return 0;
    size_t i = start + 1;
    while (at(lexer, i) != '$' && is_name_byte(lexer, at(lexer, i)))
        i++;
    return at(lexer, i) == '$' ? i + 1 - start : 0;
}

/* Linear, because a tag has no "$" inside it: a comparison ends at the next one. */
static size_t dollar_quoted_end(const tb_lexer *lexer, size_t start, size_t tag_length)
{
    for (size_t i = start + tag_length; at(lexer, i); i++) {
        size_t matched = 0;
        while (matched < tag_length && at(lexer, i + matched) == at(lexer, start + matched))
            matched++;
        if (matched == tag_length)
            return i + tag_length;
    }
    return UNCLOSED;
}

static size_t number_end(const tb_lexer *lexer, size_t i)
{
    if (at(lexer, i) == '0' && tb_lower(at(lexer, i + 1)) == 'x' && tb_hex_digit(at(lexer, i + 2)) >= 0) {
        for (i += 2; tb_hex_digit(at(lexer, i)) >= 0;)
            i++;
        return i;
    }
    i = digits_end(lexer, i);
    if (at(lexer, i) == '.')
        i = digits_end(lexer, i + 1);
    if (tb_lower(at(lexer, i)) != 'e')
        return i;
    size_t exponent = i + (is_one_of(at(lexer, i + 1), "+-") ? 2 : 1);
    return tb_is_digit(at(lexer, exponent)) ? digits_end(lexer, exponent) : i;
}

/* A fraction or an exponent ends a number whatever follows: 1e1from is two tokens, 1from and 0x1g are one. */
static bool is_digit_name(const tb_lexer *lexer, size_t start, size_t end)
{
    bool whole = digits_end(lexer, start) == end || tb_lower(at(lexer, start + 1)) == 'x';
    return lexer->dialect->digit_names && whole && is_name_byte(lexer, at(lexer, end));
}

static size_t tcl_suffix_end(const tb_lexer *lexer, size_t i)
{
    while (at(lexer, i) == ':' && at(lexer, i + 1) == ':')
        i = name_end(lexer, i + 2);
    if (at(lexer, i) != '(')
        return i;
    while (at(lexer, i) && at(lexer, i) != ')' && !tb_is_space(at(lexer, i)))
        i++;
    return at(lexer, i) == ')' ? i + 1 : UNCLOSED;
}

static size_t variable_end(const tb_lexer *lexer, size_t i)
{
    const tb_sql_dialect *dialect = lexer->dialect;
    char mark = at(lexer, i++);
    if (mark == '?')
        return dialect->tcl_variables ? digits_end(lexer, i) : i;
    if (mark == '$' && dialect->dollar_quotes)
        return digits_end(lexer, i);
    if (mark == '@' && at(lexer, i) == '@')
        i++;
    i = name_end(lexer, i);
    while (dialect->dotted_variables && at(lexer, i) == '.')
        i = name_end(lexer, i + 1);
    return dialect->tcl_variables ? tcl_suffix_end(lexer, i) : i;
}

static bool starts_number(const tb_lexer *lexer, const tb_token *token, size_t i)
{
    bool touches = lexer->dialect->digit_fields && !token->spaced;
    if (at(lexer, i) == '.')
        return tb_is_digit(at(lexer, i + 1)) && !(touches && tb_token_is_name(&lexer->previous));
    return tb_is_digit(at(lexer, i)) && !(touches && tb_token_is_symbol(&lexer->previous, '.'));
}

static bool starts_colon_number(const tb_lexer *lexer, const tb_token *token, size_t i)
{
    if (!lexer->dialect->colon_numbers || at(lexer, i) != ':' || !tb_is_digit(at(lexer, i + 1)))
        return false;
    bool touches_key = !token->spaced && lexer->previous.kind == TB_TOKEN_STRING; /* as in {'a':1} */
    return !touches_key && number_end(lexer, i + 1) == digits_end(lexer, i + 1);
}

static size_t scan_word(const tb_lexer *lexer, tb_token *token, size_t start)
{
    const tb_sql_dialect *dialect = lexer->dialect;
    size_t end = name_end(lexer, start);
    token->kind = TB_TOKEN_WORD;
    token->text = tb_str_slice(lexer->sql, start, end);
    if (!is_one_of(at(lexer, end), dialect->string_quotes) || !tb_token_is_any(token, dialect->string_prefixes))
        return end;
    bool is_e_string = dialect->e_strings && tb_token_is_word(token, "e");
    token->kind = TB_TOKEN_STRING;
    return is_e_string ? e_string_end(lexer, end) : string_end(lexer, end);
}

/* Sets the kind of the token that starts at `i`, and gives its end. */
static size_t scan(const tb_lexer *lexer, tb_token *token, size_t i)
{
    const tb_sql_dialect *dialect = lexer->dialect;
    char c = at(lexer, i);
    if (starts_number(lexer, token, i)) {
        size_t end = number_end(lexer, i);
        token->kind = TB_TOKEN_NUMBER;
        return is_digit_name(lexer, i, end) ? scan_word(lexer, token, i) : end;
    }
    size_t tag_length = dollar_tag_length(lexer, i);
    if (tag_length || is_one_of(c, dialect->string_quotes)) {
        token->kind = TB_TOKEN_STRING;
        return tag_length ? dollar_quoted_end(lexer, i, tag_length) : string_end(lexer, i);
    }
    if (is_one_of(c, dialect->variable_marks)) {
        token->kind = TB_TOKEN_VARIABLE;
        return variable_end(lexer, i);
    }
    if (is_name_byte(lexer, c))
        return scan_word(lexer, token, i);
    if (starts_colon_number(lexer, token, i)) {
        token->kind = TB_TOKEN_VARIABLE;
        return digits_end(lexer, i + 1);
    }
    if (is_one_of(c, dialect->name_quotes)) {
        token->kind = TB_TOKEN_QUOTED_NAME;
        return quoted_end(lexer, i, is_one_of(c, dialect->escaping_quotes));
    }
    if (starts_block_comment(lexer, i)) {
        token->kind = TB_TOKEN_EXECUTABLE_COMMENT;
        return block_comment_end(lexer, i);
    }
    if (dialect->backslash_null && c == '\\' && at(lexer, i + 1) == 'N') {
        token->kind = TB_TOKEN_WORD;
        return i + 2;
    }
    token->kind = TB_TOKEN_SYMBOL;
    return c ? i + 1 : UNCLOSED;
}

tb_token tb_lexer_next(tb_lexer *lexer)
{
    size_t start = blank_end(lexer, lexer->position);
    tb_token token = {.kind = TB_TOKEN_END, .spaced = start > lexer->position};
    size_t end = start < lexer->sql.len ? scan(lexer, &token, start) : start;
    if (end == UNCLOSED) {
        token.kind = TB_TOKEN_INVALID;
        end = lexer->sql.len;
    }
    token.text = tb_str_slice(lexer->sql, start, end);
    lexer->position = end;
    lexer->previous = token;
    return token;
}

bool tb_sql_tokenize(tb_arena *arena, const tb_sql_dialect *dialect, tb_str sql, tb_tokens *tokens, tb_error *err)
{
    tb_lexer lexer = {.dialect = dialect, .sql = sql};
    *tokens = (tb_tokens){0};
    do {
        if (tb_lexer_next(&lexer).kind == TB_TOKEN_INVALID)
            return tb_fail(err, TB_ERR_REFUSED,
                           "an unclosed string, quoted name or comment, or a NUL byte, is not allowed (at byte %zu)",
                           sql.len - lexer.previous.text.len + 1);
        TB_PUSH(arena, tokens, lexer.previous);
    } while (lexer.previous.kind != TB_TOKEN_END);
    return true;
}

tb_str tb_token_unquote(tb_arena *arena, const tb_token *token)
{
    tb_str text = token->text;
    if (token->kind != TB_TOKEN_QUOTED_NAME && token->kind != TB_TOKEN_STRING)
        return text;
    tb_buf name = tb_buf_new(arena, TB_NO_LIMIT);
    char closer = text.data[text.len - 1];
    for (size_t i = 1; i + 1 < text.len; i++) {
        tb_buf_add_char(&name, text.data[i]);
        if (text.data[i] == closer && text.data[i + 1] == closer)
            i++;
    }
    return tb_buf_str(&name);
}

bool tb_token_is_word(const tb_token *token, const char *word)
{
    if (token->kind != TB_TOKEN_WORD)
        return false;
    for (size_t i = 0; i < token->text.len; i++)
        if (tb_lower(token->text.data[i]) != tb_lower(word[i]))
            return false;
    return word[token->text.len] == '\0';
}

bool tb_token_is_any(const tb_token *token, const char *const *words)
{
    for (; token->kind == TB_TOKEN_WORD && *words; words++)
        if (tb_token_is_word(token, *words))
            return true;
    return false;
}
