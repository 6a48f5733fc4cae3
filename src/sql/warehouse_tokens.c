/* The dialects, and the spellings whose meaning we cannot be sure to share with their engines. */
#include "sql/warehouse_reader.h"

#include "base/encoding.h"

static const char *const hex_prefixes[] = {"x", NULL};
static const char *const national_prefixes[] = {"n", NULL};

const tb_sql_dialect tb_snowflake_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"",
    .escaping_quotes = "'",
    .line_ends = "\n",
    .variable_marks = "?$",
    .string_prefixes = hex_prefixes,
    .doubled_quotes = true,
    .dollar_quotes = true,
    .slash_comments = true,
    .wide_names = true,
    .colon_numbers = true,
};

const tb_sql_dialect tb_trino_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"",
    .escaping_quotes = "",
    .line_ends = "\n\r",
    .variable_marks = "?",
    .string_prefixes = hex_prefixes,
    .doubled_quotes = true,
};

const tb_sql_dialect tb_tsql_dialect = {
    .string_quotes = "'",
    .name_quotes = "\"[",
    .escaping_quotes = "",
    .line_ends = "\n",
    .variable_marks = "?@",
    .string_prefixes = national_prefixes,
    .doubled_quotes = true,
    .doubled_brackets = true,
    .nested_comments = true,
    .wide_names = true,
};

tb_sql_grammar tb_warehouse_grammar(tb_sql_family family, tb_str catalog)
{
    const tb_sql_dialect *dialect = family == TB_FAMILY_CLICKHOUSE  ? &tb_clickhouse_dialect
                                    : family == TB_FAMILY_SNOWFLAKE ? &tb_snowflake_dialect
                                    : family == TB_FAMILY_TRINO     ? &tb_trino_dialect
                                                                    : &tb_tsql_dialect;
    return (tb_sql_grammar){.family = family, .dialect = *dialect, .catalog = catalog};
}

/* The letters of common scripts. An engine may take any other character for a space or a quote. */
static bool is_known_letter(uint32_t code)
{
    static const struct {
        uint32_t first, last;
    } letters[] = {
        {0xc0, 0xd6},     {0xd8, 0xf6},     {0xf8, 0x17f},    {0x391, 0x3a1},   {0x3a3, 0x3ce},
        {0x401, 0x45f},   {0x5d0, 0x5ea},   {0x621, 0x63a},   {0x641, 0x64a},   {0xe01, 0xe2e},
        {0x3041, 0x3093}, {0x30a1, 0x30f6}, {0x30fc, 0x30fc}, {0x4e00, 0x9fa5}, {0xac00, 0xd7a3},
    };
    for (size_t i = 0; i < TB_COUNT(letters); i++)
        if (letters[i].first <= code && code <= letters[i].last)
            return true;
    return false;
}

static bool has_unusual_character(tb_str word)
{
    uint32_t code;
    while (tb_utf8_next(&word, &code))
        if (code >= 0x80 && !is_known_letter(code))
            return true;
    return word.len > 0;
}

static bool has_unusual_line_end(tb_str blank)
{
    for (size_t i = 0; i < blank.len; i++)
        if (blank.data[i] == '\r' && i + 1 < blank.len && blank.data[i + 1] != '\n')
            return true;
    return tb_str_contains(blank, "\xc2\x85") || tb_str_contains(blank, "\u2028") || tb_str_contains(blank, "\u2029");
}

/* Takes the white space, or the one comment, that `blank` starts with. */
static tb_str take_blank(tb_str *blank)
{
    size_t end = 1;
    if (tb_str_starts(*blank, "/*")) {
        const char *closer = memmem(blank->data + 2, blank->len - 2, "*/", 2);
        end = closer ? (size_t)(closer - blank->data) + 2 : blank->len;
    } else if (!tb_is_space(blank->data[0])) {
        const char *line_end = memchr(blank->data, '\n', blank->len);
        end = line_end ? (size_t)(line_end - blank->data) : blank->len;
    }
    tb_str taken = tb_str_slice(*blank, 0, end);
    *blank = tb_str_from(*blank, end);
    return taken;
}

static const char *ambiguous_blank(tb_sql_family family, tb_str blank)
{
    if (has_unusual_line_end(blank))
        return "a line that ends in other than a line feed";
    while (blank.len) {
        tb_str piece = take_blank(&blank);
        if (family != TB_FAMILY_TRINO && tb_str_starts(piece, "/*") && tb_str_contains(tb_str_from(piece, 2), "/*"))
            return "a comment inside a comment";
        if (family == TB_FAMILY_CLICKHOUSE && (tb_str_starts(piece, "#") || tb_str_starts(piece, "//")))
            return "a comment that starts with # or //";
    }
    return NULL;
}

static const char *ambiguous_symbol(tb_sql_family family, const tb_token *token)
{
    unsigned char symbol = (unsigned char)token->text.data[0];
    if (symbol < ' ' || symbol > '~' || strchr("\\`#@", symbol))
        return "this use of \\, `, #, @ or a control character";
    return symbol == '{' && (family == TB_FAMILY_TSQL || family == TB_FAMILY_CLICKHOUSE) ? "text in braces" : NULL;
}

static const char *ambiguous_variable(tb_sql_family family, const tb_token *previous, const tb_token *token)
{
    if (!token->spaced && previous->kind == TB_TOKEN_WORD && token->text.data[0] == '@')
        return "a name with @ in it, without quotes";
    /* To ClickHouse $1a$ opens a string, and in some versions so does $1 with any text up to a $. */
    if (family == TB_FAMILY_CLICKHOUSE)
        return token->text.data[0] == '?' ? NULL : "a variable";
    return tb_str_is(token->text, "$") ? "a variable" : NULL;
}

static const char *ambiguous_token(tb_sql_family family, const tb_token *previous, const tb_token *token)
{
    const char *blank_start = previous->text.data + previous->text.len;
    const char *doubt = ambiguous_blank(family, (tb_str){blank_start, (size_t)(token->text.data - blank_start)});
    if (doubt)
        return doubt;
    switch (token->kind) {
    case TB_TOKEN_WORD:
        if (!token->spaced && previous->kind == TB_TOKEN_NUMBER) /* to SQL Server 1eEXEC is 1e and EXEC */
            return "a word that touches a number";
        if (token->text.data[0] == '$')
            return "a word that starts with $";
        return has_unusual_character(token->text) ? "a name with unusual characters, without quotes" : NULL;
    case TB_TOKEN_QUOTED_NAME:
        return tb_str_contains(token->text, "\\") ? "a quoted name with a backslash" : NULL;
    case TB_TOKEN_STRING:
        if (token->text.data[0] != '$' || (family == TB_FAMILY_SNOWFLAKE && token->text.data[1] == '$'))
            return NULL;
        return "a string between dollar signs";
    case TB_TOKEN_SYMBOL:
        return ambiguous_symbol(family, token);
    case TB_TOKEN_VARIABLE:
        return ambiguous_variable(family, previous, token);
    default:
        return NULL;
    }
}

const char *tb_warehouse_ambiguity(const tb_sql_grammar *grammar, tb_str sql)
{
    tb_lexer lexer = {.dialect = &grammar->dialect, .sql = sql};
    tb_token previous = {.text = {sql.data, 0}};
    const char *doubt;
    do {
        tb_token token = tb_lexer_next(&lexer);
        doubt = ambiguous_token(grammar->family, &previous, &token);
        previous = token;
    } while (!doubt && previous.kind != TB_TOKEN_END);
    return doubt;
}
