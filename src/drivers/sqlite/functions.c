#include "drivers/sqlite/functions.h"

#include "drivers/sqlite/heap.h"

bool tb_sqlite_define(sqlite3 *db, const char *name, int count, int flags, const void *data, tb_sqlite_function *run)
{
    flags |= SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    return sqlite3_create_function(db, name, count, flags, (void *)data, run, NULL, NULL) == SQLITE_OK;
}

bool tb_sqlite_fail_if_stopped(sqlite3_context *context)
{
    bool is_stopped = tb_stopped(tb_sqlite_current_heap()->stop);
    if (is_stopped)
        sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    return is_stopped;
}
