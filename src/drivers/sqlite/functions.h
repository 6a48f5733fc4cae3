/* SQLite cannot be interrupted inside a function, and some of its own take hours on arguments of a few megabytes.
 * like.h, text_functions.h and originals.h stand in for them, under the same names and with the same results.
 * This is what those share. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

typedef void tb_sqlite_function(sqlite3_context *context, int count, sqlite3_value **arguments);

/* A pure function, which indexes and views may use too. */
bool tb_sqlite_define(sqlite3 *db, const char *name, int count, int flags, const void *data, tb_sqlite_function *run);

/* If the call was stopped, replaces the function's result with that error and is true. */
bool tb_sqlite_fail_if_stopped(sqlite3_context *context);

static inline bool tb_is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}
