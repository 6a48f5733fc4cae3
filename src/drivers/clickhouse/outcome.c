#include "drivers/clickhouse/outcome.h"

#include "sql/lexer.h"

bool tb_clickhouse_only_reads(tb_str sql)
{
    tb_lexer lexer = {.dialect = &tb_clickhouse_dialect, .sql = sql};
    tb_token token = tb_lexer_next(&lexer);
    while (tb_token_is_symbol(&token, '('))
        token = tb_lexer_next(&lexer);
    if (!tb_token_is_word(&token, "with"))
        return tb_token_is_any(&token, TB_WORDS("select", "from", "show", "describe", "desc", "exists", "explain"));
    while (token.kind != TB_TOKEN_END && !tb_token_is_word(&token, "insert"))
        token = tb_lexer_next(&lexer);
    return token.kind == TB_TOKEN_END;
}

tb_commit tb_clickhouse_outcome_of_exception(tb_str message)
{
    /* What the server finds before it runs a statement. Only the numbers are in the text of every version. */
    static const char *const early_codes[] = {
        "16",  /* NO_SUCH_COLUMN_IN_TABLE */
        "20",  /* NUMBER_OF_COLUMNS_DOESNT_MATCH */
        "46",  /* UNKNOWN_FUNCTION */
        "47",  /* UNKNOWN_IDENTIFIER */
        "57",  /* TABLE_ALREADY_EXISTS */
        "60",  /* UNKNOWN_TABLE */
        "62",  /* SYNTAX_ERROR */
        "81",  /* UNKNOWN_DATABASE */
        "82",  /* DATABASE_ALREADY_EXISTS */
        "164", /* READONLY */
        "497", /* ACCESS_DENIED */
        "516", /* AUTHENTICATION_FAILED */
        NULL,
    };
    const char *mark = message.len ? memmem(message.data, message.len, "Code: ", strlen("Code: ")) : NULL;
    /* A view is fed after its table, and rows of VALUES are parsed as they are written. */
    if (!mark || tb_str_contains(message, "while pushing to view") || tb_str_contains(message, "hile executing"))
        return TB_COMMIT_UNKNOWN;
    tb_str code = tb_str_from(message, (size_t)(mark - message.data) + strlen("Code: "));
    size_t digits = 0;
    while (digits < code.len && tb_is_digit(code.data[digits]))
        digits++;
    return tb_words_index(early_codes, tb_str_slice(code, 0, digits)) >= 0 ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}
