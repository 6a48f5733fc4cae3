/* Values on their way into and out of a SQLite statement. */
#pragma once

#include "base/error.h"
#include "drivers/sqlite/date.h"

#include <sqlite3.h>

/* Binds by position. Text is borrowed from `values` until the statement's bindings are cleared. */
bool tb_sqlite_bind(sqlite3_stmt *statement, tb_arena *scratch, const tb_value *values, size_t count, tb_error *err);

typedef struct {
    bool holds_dates;
    bool keeps_text;                /* JSON too stays a string */
    char date[TB_SQLITE_DATE_SIZE]; /* the current cell's text, rewritten */
} tb_sqlite_column;

/* With `as_stored`, a table's text comes out as a filter would have to spell it. */
tb_sqlite_column tb_sqlite_describe(sqlite3_stmt *statement, int index, bool as_stored);

/* The bytes of text and blobs in the current row, without reading them. */
size_t tb_sqlite_row_size(sqlite3_stmt *statement);

/* The cell of the current row, which borrows from the statement and from `column`. It is empty if memory ran
 * out, which the connection's heap then shows. */
tb_value tb_sqlite_cell(sqlite3_stmt *statement, int index, tb_sqlite_column *column);
