/* The first byte picks the grammar, and the rest is the SQL. A table is then added at its end, in a subquery. */
#include "policy/judge.h"
#include "sql/statement.h"

#include <stdlib.h>

/* The lexer alone says whether the addition came out as tokens, rather than inside a comment or a string. */
static bool ends_in_addition(const tb_sql_dialect *dialect, tb_str sql, size_t start)
{
    tb_lexer lexer = {.dialect = dialect, .sql = sql};
    for (tb_token token; (token = tb_lexer_next(&lexer)).kind != TB_TOKEN_END;)
        if (token.text.data == sql.data + start)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size || memchr(bytes + 1, '\0', size - 1))
        return 0;
    tb_sql_grammar grammar = {
        .family = bytes[0] & 3, .dialect = tb_mysql_dialect(bytes[0] & 4, bytes[0] & 8), .folds_case = bytes[0] & 16};
    if (grammar.family == TB_FAMILY_SQLITE)
        grammar.dialect = tb_sqlite_dialect;
    tb_arena arena = {0};
    tb_str sql = tb_format(&arena, "%.*s (SELECT 1 FROM other.secret)", (int)size - 1, (const char *)bytes + 1);
    tb_statement statement = tb_statement_read(&arena, &grammar, sql);

    /* Whatever came before, a policy that lists no table refuses that, and says why. */
    tb_policy policy = {.write_mode = bytes[0] & 32 ? TB_WRITES_BLOCKED : TB_WRITES_ALLOWED,
                        .allowed_tables.given = true};
    tb_error err = {.arena = &arena};
    bool is_admitted = tb_judge_kind(&policy, &statement, &err) && tb_judge_names(&policy, &statement, &err);
    if (is_admitted ? ends_in_addition(&grammar.dialect, sql, size) : !tb_str_contains(err.message, "allowed"))
        abort();
    tb_arena_release(&arena);
    return 0;
}
