/* The first byte picks the grammar, and the rest is the SQL. A table is then added at its end, in a subquery.
 * A policy that lists no table has to refuse the text if that one is read, which our own lexer does not decide. */
#include "policy/judge.h"
#include "sql/statement.h"

#include <sqlite3.h>
#include <stdlib.h>

static int note_read(void *is_read, int action, const char *table, const char *column, const char *schema,
                     const char *trigger)
{
    (void)column, (void)schema, (void)trigger;
    if (action == SQLITE_READ && strcmp(table, "secret") == 0)
        *(bool *)is_read = true;
    return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK; /* some take effect as they are prepared */
}

static bool sqlite_reads_secret(tb_str sql)
{
    static sqlite3 *database;
    if (!database &&
        (sqlite3_open(":memory:", &database) != SQLITE_OK ||
         sqlite3_exec(database, "ATTACH ':memory:' AS other; CREATE TABLE other.secret (n)", NULL, NULL, NULL)))
        abort();
    bool is_read = false;
    sqlite3_stmt *prepared = NULL;
    sqlite3_set_authorizer(database, note_read, &is_read);
    bool is_valid = sqlite3_prepare_v2(database, sql.data, (int)sql.len, &prepared, NULL) == SQLITE_OK;
    sqlite3_finalize(prepared);
    return is_valid && is_read;
}

/* There is no MySQL to ask here. Without these characters, no string or comment can hold the addition. */
static bool cannot_hide_addition(tb_str sql)
{
    return !strpbrk(sql.data, "'\"`[#-/$");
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
    tb_str sql = tb_format(&arena, "%.*s (SELECT n FROM other.secret)", (int)size - 1, (const char *)bytes + 1);
    tb_statement statement = tb_statement_read(&arena, &grammar, sql);

    tb_policy policy = {.write_mode = bytes[0] & 32 ? TB_WRITES_BLOCKED : TB_WRITES_ALLOWED,
                        .allowed_tables.given = true};
    tb_error err = {.arena = &arena};
    bool is_admitted = tb_judge_kind(&policy, &statement, &err) && tb_judge_names(&policy, &statement, &err);
    if (!is_admitted && !tb_str_contains(err.message, "allowed"))
        abort();
    if (is_admitted && (cannot_hide_addition(sql) || (grammar.family == TB_FAMILY_SQLITE && sqlite_reads_secret(sql))))
        abort();
    tb_arena_release(&arena);
    return 0;
}
