#include "drivers/mysql/grammar.h"

#include "sql/builtins.h"

#include <mysqld_error.h>

static tb_sql_family family_of(const tb_mysql_link *link)
{
    if (mariadb_connection(link->mysql))
        return TB_FAMILY_MARIADB;
    return link->config->variant->is_mysql ? TB_FAMILY_MYSQL : TB_FAMILY_MYSQL_LIKE;
}

tb_sql_grammar tb_mysql_grammar(const tb_mysql_link *link)
{
    if (link->knows_grammar)
        return link->grammar;
    bool escapes = !(tb_mysql_status(link) & SERVER_STATUS_NO_BACKSLASH_ESCAPES);
    return (tb_sql_grammar){.family = family_of(link), .dialect = tb_mysql_dialect(false, escapes)};
}

/* Only the server knows which names its version has built in. A stored function objects to this many arguments with
 * an error of its own, and does not run. */
static bool plain_call_is_stored(tb_mysql_link *link, const char *name)
{
    enum { TOO_MANY_ARGUMENTS = 200 };
    tb_buf sql = tb_buf_new(&link->grammar_arena, TB_NO_LIMIT);
    tb_buf_printf(&sql, "SELECT %s(NULL", name);
    for (int i = 1; i < TOO_MANY_ARGUMENTS; i++)
        tb_buf_add_text(&sql, ", NULL");
    tb_buf_add_char(&sql, ')');
    if (tb_mysql_exec(link, tb_buf_str(&sql).data, &(tb_error){.arena = &link->grammar_arena}))
        return false;
    return link->last_error == ER_SP_WRONG_NO_OF_ARGS;
}

/* The stored functions that are named like a built-in one. A server that only speaks the protocol may lack this
 * catalogue. */
static bool find_namesakes(tb_mysql_link *link, tb_error *err)
{
    static const char sql[] = "SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = DATABASE() "
                              "AND ROUTINE_TYPE = 'FUNCTION' LIMIT 1000000";
    tb_sql_grammar *grammar = &link->grammar;
    tb_arena *arena = &link->grammar_arena;
    MYSQL_RES *rows = tb_mysql_select(link, sql, err);
    if (!rows)
        return grammar->family == TB_FAMILY_MYSQL_LIKE && !link->broken;
    for (MYSQL_ROW row; (row = mysql_fetch_row(rows));) {
        tb_str name = tb_str_of(row[0]);
        if (tb_mysql_function_is_safe(name, grammar->family == TB_FAMILY_MARIADB) || tb_mysql_word_is_syntax(name))
            TB_PUSH(arena, &grammar->namesakes, tb_str_lower(arena, name).data);
    }
    mysql_free_result(rows);
    TB_EACH (name, grammar->namesakes)
        if (plain_call_is_stored(link, *name))
            TB_PUSH(arena, &grammar->plain_namesakes, *name);
    if (link->broken)
        return tb_mysql_fail(link, NULL, err);
    return true;
}

bool tb_mysql_learn_grammar(tb_mysql_link *link, tb_error *err)
{
    enum { MODE, LOWER_CASE, CHARSET, SCHEMA, FACT_COUNT };
    static const char sql[] = "SELECT @@sql_mode, @@lower_case_table_names, @@character_set_client, DATABASE() LIMIT 1";
    tb_str facts[FACT_COUNT] = {0};
    if (link->knows_grammar)
        return true;
    tb_arena_release(&link->grammar_arena);
    if (!link->config->variant->lacks_sessions &&
        !tb_mysql_ask(link, &link->grammar_arena, sql, facts, FACT_COUNT, err))
        return false;
    tb_sql_dialect dialect = tb_mysql_dialect(tb_str_contains(facts[MODE], "ANSI_QUOTES"),
                                              !tb_str_contains(facts[MODE], "NO_BACKSLASH_ESCAPES"));
    link->grammar = (tb_sql_grammar){
        .family = family_of(link), .dialect = dialect, .folds_case = !tb_str_is(facts[LOWER_CASE], "0")};
    link->schemas = (tb_sql_schemas){.home = tb_str_of(link->config->database), .current = facts[SCHEMA]};
    if (facts[SCHEMA].data && !find_namesakes(link, err))
        return false;
    link->unreadable = NULL;
    if (tb_str_contains(facts[MODE], "ORACLE") || tb_str_contains(facts[MODE], "MSSQL"))
        link->unreadable = "guarded SQL under the sql_mode ORACLE or MSSQL";
    else if (facts[CHARSET].data && !tb_str_starts(facts[CHARSET], "utf8"))
        link->unreadable = "guarded SQL in a character set other than UTF-8";
    link->knows_grammar = true;
    return true;
}
