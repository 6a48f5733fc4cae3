#include "drivers/mysql/session.h"

#include "drivers/mysql/grammar.h"

bool tb_mysql_may_leave_state(const tb_mysql_link *link, const tb_statement *statement)
{
    return statement->kind > TB_STATEMENT_WRITE || statement->obstacle || statement->uses_variables ||
           statement->functions.count || link->unreadable;
}

static bool asks_about_history(const tb_token *first, const tb_token *second, const tb_token *third)
{
    if (tb_token_is_symbol(second, '('))
        return tb_token_is_word(first, "lastval") ||
               (tb_token_is_symbol(third, ')') &&
                tb_token_is_any(first, TB_WORDS("last_insert_id", "found_rows", "row_count")));
    if (tb_token_is_word(first, "show"))
        return tb_token_is_any(second, TB_WORDS("warnings", "errors", "count"));
    return tb_token_is_word(first, "previous") && tb_token_is_word(second, "value");
}

bool tb_mysql_reads_history(const tb_mysql_link *link, tb_str sql)
{
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    tb_lexer lexer = {.dialect = &grammar.dialect, .sql = sql};
    tb_token first = tb_lexer_next(&lexer), second = tb_lexer_next(&lexer);
    while (first.kind != TB_TOKEN_END) {
        tb_token third = tb_lexer_next(&lexer);
        if (asks_about_history(&first, &second, &third))
            return true;
        first = second;
        second = third;
    }
    return false;
}

static bool repeat_settings_of_login(tb_mysql_link *link, tb_error *err)
{
    const tb_mysql_config *config = link->config;
    /* The login asks for utf8mb4_general_ci, which to MariaDB means its own default for the character set. */
    bool is_mariadb = tb_mysql_grammar(link).family == TB_FAMILY_MARIADB;
    const char *set_names = is_mariadb ? "SET NAMES utf8mb4" : "SET NAMES utf8mb4 COLLATE utf8mb4_general_ci";
    if (!config->charset && !config->collation && !tb_mysql_exec(link, set_names, err))
        return false;
    TB_EACH (statement, config->preparations)
        if (!tb_mysql_exec(link, *statement, err))
            return false;
    if (config->variant->preference)
        mysql_query(link->mysql, config->variant->preference);
    return true;
}

bool tb_mysql_reset_session(tb_mysql_link *link, tb_error *err)
{
    tb_statement_cache_clear(&link->statements);
    link->knows_grammar = false; /* the session gets the server's present sql_mode, which may be a new one */
    if (mysql_reset_connection(link->mysql) != 0)
        tb_mysql_fail(link, NULL, err);
    else if (repeat_settings_of_login(link, err))
        return true;
    link->broken = true;
    return false;
}
