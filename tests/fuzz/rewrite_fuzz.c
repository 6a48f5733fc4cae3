/* The first byte picks the grammar, and the rest is the SQL. No table may come out without its filter. */
#include "../unit/googlesql_rewrite_fixture.h"

#include <stdlib.h>

static void check_googlesql(tb_str sql)
{
    tb_arena arena = {0};
    tb_str rewritten = fixture_rewrite_googlesql(&arena, sql);
    if (rewritten.data && !fixture_is_confined_googlesql(&arena, rewritten))
        abort();
    tb_arena_release(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!size)
        return 0;
    if ((bytes[0] & 3) == 2) {
        check_googlesql((tb_str){(const char *)bytes + 1, size - 1});
        return 0;
    }
    tb_sql_grammar grammar = {.family = TB_FAMILY_SQLITE, .dialect = tb_sqlite_dialect, .folds_case = true};
    if (bytes[0] & 1)
        grammar = (tb_sql_grammar){.family = bytes[0] & 2 ? TB_FAMILY_MYSQL : TB_FAMILY_MARIADB,
                                   .dialect = tb_mysql_dialect(bytes[0] & 4, bytes[0] & 8)};
    tb_arena arena = {0};
    tb_str rewritten = fixture_rewrite(&arena, &grammar, (tb_str){(const char *)bytes + 1, size - 1});
    if (rewritten.data && !fixture_is_confined(&arena, &grammar, rewritten))
        abort();
    tb_arena_release(&arena);
    return 0;
}
