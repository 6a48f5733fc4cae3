/* Functions that are refused arguments on which they would take too long, and are otherwise SQLite's own.
 * A connection cannot reach a built-in function that it has replaced, so a second, empty one evaluates it. */
#pragma once

#include "engine/statement_cache.h"

#include <sqlite3.h>

/* One connection's. It starts zeroed, and lasts as long as that. */
typedef struct {
    bool has_timeout; /* of the current call; without one, no arguments are too slow */

    /* private */
    sqlite3 *db; /* opened on first use */
    tb_statement_cache calls;
} tb_sqlite_originals;

bool tb_sqlite_screen_functions(sqlite3 *db, tb_sqlite_originals *originals);
void tb_sqlite_originals_free(tb_sqlite_originals *originals);

/* Gives `context` the result or the error of the built-in function. */
void tb_sqlite_call_original(tb_sqlite_originals *originals, sqlite3_context *context, const char *name, int count,
                             sqlite3_value **arguments);
