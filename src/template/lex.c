#include "template/lex.h"

#include "base/encoding.h"
#include "base/number.h"

typedef struct {
    tb_arena *arena;
    tb_str rest;
    tb_tpl_tokens *tokens;
    tb_error *err;
} lexer;

static char char_at(tb_str text, size_t index)
{
    return (char)(index < text.len ? text.data[index] : '\0');
}

static size_t find(tb_str text, const char *part)
{
    const char *found = memmem(text.data, text.len, part, strlen(part));
    return found ? (size_t)(found - text.data) : text.len;
}

static bool skip_space(tb_str *text)
{
    size_t len = 0;
    while (tb_is_space(char_at(*text, len)))
        len++;
    *text = tb_str_from(*text, len);
    return len > 0;
}

static bool is_name_char(char c)
{
    return tb_is_word(c) || (unsigned char)c >= 0x80;
}

static size_t name_end(tb_str text, size_t at)
{
    while (is_name_char(char_at(text, at)))
        at++;
    return at;
}

static bool take_digits(tb_str *text, size_t count, uint32_t base, uint32_t *code)
{
    *code = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t digit = (uint32_t)tb_hex_digit(char_at(*text, i));
        if (digit >= base)
            return false;
        *code = *code * base + digit;
    }
    *text = tb_str_from(*text, count);
    return true;
}

/* What follows a backslash. \x and octal escapes stand for bytes, the others for characters. */
static bool take_escape(tb_str *text, char quote, uint32_t *code, bool *is_byte)
{
    static const char letters[] = "abfnrtv\\", meanings[] = "\a\b\f\n\r\t\v\\";
    char c = char_at(*text, 0);
    const char *letter = c ? strchr(letters, c) : NULL;
    *is_byte = c != 'u' && c != 'U';
    if (letter || c == quote) {
        *code = (unsigned char)(letter ? meanings[letter - letters] : c);
        *text = tb_str_from(*text, 1);
        return true;
    }
    if (tb_str_skip(text, "x"))
        return take_digits(text, 2, 16, code);
    if (tb_str_skip(text, "u") || tb_str_skip(text, "U"))
        return take_digits(text, c == 'u' ? 4 : 8, 16, code) && *code <= 0x10ffff && (*code & ~0x7ffU) != 0xd800;
    return take_digits(text, 3, 8, code) && *code <= 0xff;
}

static bool lex_string(lexer *lex, tb_value *constant)
{
    tb_buf text = tb_buf_new(lex->arena, TB_NO_LIMIT);
    while (!tb_str_skip(&lex->rest, "\"")) {
        uint32_t code = (unsigned char)char_at(lex->rest, 0);
        bool is_byte = true;
        if (!lex->rest.len || code == '\n')
            return tb_fail(lex->err, TB_ERR_CONFIG, "unterminated quoted string");
        lex->rest = tb_str_from(lex->rest, 1);
        if (code == '\\' && !take_escape(&lex->rest, '"', &code, &is_byte))
            return tb_fail(lex->err, TB_ERR_CONFIG, "invalid escape in a quoted string");
        if (is_byte)
            tb_buf_add_char(&text, (char)code);
        else
            tb_buf_add_utf8(&text, code);
    }
    *constant = tb_string(tb_buf_str(&text));
    return true;
}

static bool lex_raw_string(lexer *lex, tb_value *constant)
{
    tb_str text;
    if (!tb_str_contains(lex->rest, "`"))
        return tb_fail(lex->err, TB_ERR_CONFIG, "unterminated raw quoted string");
    tb_str_next(&lex->rest, '`', &text);
    *constant = tb_string(text);
    return true;
}

static bool lex_character(lexer *lex, tb_value *constant)
{
    uint32_t code = 0;
    bool is_byte;
    bool valid = tb_str_skip(&lex->rest, "\\") ? take_escape(&lex->rest, '\'', &code, &is_byte)
                                               : tb_utf8_next(&lex->rest, &code);
    *constant = tb_int(code);
    if (valid && tb_str_skip(&lex->rest, "'"))
        return true;
    return tb_fail(lex->err, TB_ERR_CONFIG, "malformed character constant");
}

/* Decimal, or with one of Go's prefixes: 0x, 0b, 0o or a bare 0. */
static bool parse_integer(tb_str text, int64_t *out)
{
    tb_str digits = text;
    bool negative = tb_str_skip(&digits, "-");
    if (!negative)
        tb_str_skip(&digits, "+");
    if (digits.len < 2 || !tb_str_skip(&digits, "0"))
        return tb_parse_int(text, out);
    int base = 8;
    if (tb_str_skip(&digits, "x"))
        base = 16;
    else if (tb_str_skip(&digits, "b"))
        base = 2;
    else
        tb_str_skip(&digits, "o");
    *out = 0;
    for (size_t i = 0; i < digits.len; i++) {
        int digit = tb_hex_digit(digits.data[i]);
        if (digit < 0 || digit >= base || __builtin_mul_overflow(*out, base, out) ||
            __builtin_add_overflow(*out, negative ? -digit : digit, out))
            return false;
    }
    return digits.len > 0;
}

static bool lex_number(lexer *lex, tb_value *constant)
{
    tb_buf plain = tb_buf_new(lex->arena, TB_NO_LIMIT);
    size_t len = 0;
    /* A sign may follow an exponent's letter. Starting as if one had come admits the leading sign too. */
    for (char previous = 'e';; len++) {
        char c = tb_lower(char_at(lex->rest, len));
        bool is_sign = (c == '+' || c == '-') && (previous == 'e' || previous == 'p');
        if (!is_name_char(c) && c != '.' && !is_sign)
            break;
        if (c != '_')
            tb_buf_add_char(&plain, c);
        previous = c;
    }
    tb_str text = tb_buf_str(&plain);
    *constant = tb_int(0);
    if (!parse_integer(text, &constant->integer)) {
        *constant = tb_float(0);
        if (!strpbrk(text.data, ".ep") || !tb_parse_float(text, &constant->real))
            return tb_fail(lex->err, TB_ERR_CONFIG, "bad number syntax");
    }
    lex->rest = tb_str_from(lex->rest, len);
    return true;
}

static bool lex_constant(lexer *lex, tb_value *constant)
{
    if (tb_str_skip(&lex->rest, "\""))
        return lex_string(lex, constant);
    if (tb_str_skip(&lex->rest, "`"))
        return lex_raw_string(lex, constant);
    if (tb_str_skip(&lex->rest, "'"))
        return lex_character(lex, constant);
    return lex_number(lex, constant);
}

static bool lex_token(lexer *lex, bool after_space)
{
    tb_str start = lex->rest;
    char c = start.data[0];
    char next = char_at(start, 1);
    tb_tpl_token token = {.kind = TB_TPL_MARK, .after_space = after_space};
    size_t len = 1;
    if (tb_is_digit(c) || (c == '.' && tb_is_digit(next)) || (c && strchr("\"`'+-", c))) {
        if (!lex_constant(lex, &token.constant))
            return false;
        token.kind = TB_TPL_CONSTANT;
        len = start.len - lex->rest.len;
    } else if (c == '$' || is_name_char(c) || (c == '.' && is_name_char(next))) {
        token.kind = c == '$' ? TB_TPL_VARIABLE : c == '.' ? TB_TPL_FIELD : TB_TPL_WORD;
        len = name_end(start, 1);
    } else if (c == ':' && next == '=') {
        len = 2;
    } else if (!c || !strchr(".|(),=", c)) {
        return tb_fail(lex->err, TB_ERR_CONFIG, "unexpected character in an action");
    }
    token.text = tb_str_slice(start, token.kind == TB_TPL_FIELD, len);
    lex->rest = tb_str_from(start, len);
    TB_PUSH(lex->arena, lex->tokens, token);
    return true;
}

static void add_token(lexer *lex, tb_tpl_token_kind kind, tb_str text)
{
    TB_PUSH(lex->arena, lex->tokens, (tb_tpl_token){.kind = kind, .text = text});
}

/* Takes "}}", or " -}}" and the white space after it. */
static bool take_close(lexer *lex, bool after_space)
{
    if (!after_space || !tb_str_skip(&lex->rest, "-}}"))
        return tb_str_skip(&lex->rest, "}}");
    skip_space(&lex->rest);
    return true;
}

static bool skip_comment(lexer *lex)
{
    size_t end = find(lex->rest, "*/");
    if (end == lex->rest.len)
        return tb_fail(lex->err, TB_ERR_CONFIG, "unclosed comment");
    lex->rest = tb_str_from(lex->rest, end + 2);
    if (!take_close(lex, skip_space(&lex->rest)))
        return tb_fail(lex->err, TB_ERR_CONFIG, "comment ends before its action does");
    return true;
}

static bool lex_action(lexer *lex)
{
    if (tb_str_skip(&lex->rest, "/*"))
        return skip_comment(lex);
    add_token(lex, TB_TPL_OPEN, tb_str_slice(lex->rest, 0, 0));
    for (;;) {
        bool after_space = skip_space(&lex->rest);
        tb_str here = lex->rest;
        if (take_close(lex, after_space)) {
            add_token(lex, TB_TPL_CLOSE, tb_str_slice(here, 0, 2));
            return true;
        }
        if (!here.len)
            return tb_fail(lex->err, TB_ERR_CONFIG, "unclosed action");
        if (!lex_token(lex, after_space))
            return false;
    }
}

/* Takes the text up to the next action, and that action's opening. False if there is none. */
static bool lex_text(lexer *lex)
{
    tb_str text = tb_str_slice(lex->rest, 0, find(lex->rest, "{{"));
    lex->rest = tb_str_from(lex->rest, text.len);
    bool opens = tb_str_skip(&lex->rest, "{{");
    if (char_at(lex->rest, 0) == '-' && tb_is_space(char_at(lex->rest, 1))) {
        lex->rest = tb_str_from(lex->rest, 2);
        while (text.len && tb_is_space(text.data[text.len - 1]))
            text.len--;
    }
    if (text.len)
        add_token(lex, TB_TPL_TEXT, text);
    return opens;
}

bool tb_tpl_lex(tb_arena *arena, tb_str text, tb_tpl_tokens *tokens, tb_error *err)
{
    lexer lex = {arena, text, tokens, err};
    bool ok = true;
    while (ok && lex_text(&lex))
        ok = lex_action(&lex);
    add_token(&lex, TB_TPL_END, tb_str_slice(lex.rest, 0, 0));
    return ok;
}
