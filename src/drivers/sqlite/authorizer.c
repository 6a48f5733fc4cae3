#include "drivers/sqlite/authorizer.h"

#include "sql/builtins.h"

#include <sqlite3.h>

static bool lists_function(tb_sql_names allowed_functions, const char *name)
{
    TB_EACH (entry, allowed_functions)
        if (tb_str_is_nocase(entry->name, name))
            return true;
    return false;
}

/* Writes are left to sqlite3_stmt_readonly: virtual tables prepare some of their own even for a read. */
bool tb_sqlite_is_permitted(tb_sql_names allowed_functions, bool stops_writes, int action, const char *first,
                            const char *second)
{
    switch (action) {
    case SQLITE_FUNCTION:
        return !tb_sqlite_function_reaches_out(tb_str_of(second)) || lists_function(allowed_functions, second);
    case SQLITE_PRAGMA:
        return tb_sqlite_pragma_effect(tb_str_of(first), second != NULL) != TB_PRAGMA_ACTS;
    case SQLITE_ATTACH: /* VACUUM works in a nameless database */
        return first && !*first && !stops_writes;
    case SQLITE_DETACH:
    case SQLITE_CREATE_VTABLE:
    case SQLITE_CREATE_TEMP_TABLE:
    case SQLITE_CREATE_TEMP_VIEW:
    case SQLITE_CREATE_TEMP_TRIGGER:
        return false;
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
        return !stops_writes;
    default:
        return true;
    }
}
