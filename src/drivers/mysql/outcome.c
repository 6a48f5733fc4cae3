#include "drivers/mysql/outcome.h"

#include "drivers/mysql/grammar.h"

#include <mysqld_error.h>

static bool has_comma(tb_lexer *lexer)
{
    for (tb_token token; (token = tb_lexer_next(lexer)).kind != TB_TOKEN_END;)
        if (tb_token_is_symbol(&token, ','))
            return true;
    return false;
}

/* Whether the statement commits in steps, so that an error may come after some of them. */
static bool works_in_steps(const tb_mysql_link *link, tb_str sql)
{
    static const char *const programs[] = {"call",  "execute", "begin", "declare", "if", "case",
                                           "while", "repeat",  "loop",  "for",     "xa", NULL};
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    tb_lexer lexer = {.dialect = &grammar.dialect, .sql = sql};
    tb_token verb = tb_lexer_next(&lexer);
    while (tb_str_starts(verb.text, "/*+"))
        verb = tb_lexer_next(&lexer);
    tb_token second = tb_lexer_next(&lexer);
    if (verb.kind == TB_TOKEN_EXECUTABLE_COMMENT || tb_token_is_any(&verb, programs) ||
        tb_token_is_symbol(&second, ':'))
        return true;
    if (link->last_error == ER_PARSE_ERROR)
        return false;
    if (tb_token_is_word(&verb, "set"))
        return tb_token_is_word(&second, "statement"); /* ... FOR any other */
    if (tb_token_is_word(&verb, "create") && tb_token_is_word(&second, "or"))
        return true; /* the old table is dropped first */
    if (tb_token_is_word(&verb, "drop") && tb_token_is_any(&second, TB_WORDS("database", "schema")))
        return true;
    bool takes_list = tb_token_is_any(&verb, TB_WORDS("drop", "grant", "revoke")) ||
                      (tb_token_is_any(&verb, TB_WORDS("create", "alter", "rename")) &&
                       tb_token_is_any(&second, TB_WORDS("user", "role")));
    return takes_list && has_comma(&lexer);
}

tb_commit tb_mysql_outcome_of_error(const tb_mysql_link *link, tb_str sql, bool was_stopped)
{
    const tb_mysql_variant *variant = link->config->variant;
    unsigned code = link->last_error;
    if (tb_mysql_is_client_error(code) || code == ER_ERROR_DURING_COMMIT || code == ER_SERVER_SHUTDOWN ||
        code == ER_CONNECTION_KILLED)
        return TB_COMMIT_UNKNOWN;
    if (works_in_steps(link, sql))
        return TB_COMMIT_UNKNOWN;
    if (code == ER_PARSE_ERROR)
        return TB_UNCOMMITTED;
    /* A distributed database may give up on a commit that still completes. */
    if (variant->lacks_sessions || (was_stopped && !variant->is_mysql))
        return TB_COMMIT_UNKNOWN;
    return TB_UNCOMMITTED;
}

bool tb_mysql_only_begins(const tb_mysql_link *link, tb_str sql)
{
    tb_sql_grammar grammar = tb_mysql_grammar(link);
    tb_lexer lexer = {.dialect = &grammar.dialect, .sql = sql};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;)
        if (!tb_token_is_symbol(&token, ';') &&
            !tb_token_is_any(&token, TB_WORDS("begin", "work", "start", "transaction")))
            return false;
    return true;
}

tb_commit tb_mysql_roll_back(tb_mysql_link *link)
{
    if (mysql_query(link->mysql, "ROLLBACK") != 0) {
        link->broken = true;
        return TB_COMMIT_UNKNOWN;
    }
    return mysql_warning_count(link->mysql) ? TB_COMMIT_UNKNOWN : TB_UNCOMMITTED; /* ER_WARNING_NOT_COMPLETE_ROLLBACK */
}

bool tb_mysql_commit(tb_mysql_link *link, tb_result *result, tb_error *err)
{
    bool ok = tb_mysql_exec(link, "COMMIT", err);
    result->commit = ok ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    return ok;
}
