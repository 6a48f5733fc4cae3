/* One connection to a SQLite database. */
#pragma once

#include "base/map.h"
#include "drivers/sqlite/heap.h"
#include "drivers/sqlite/like.h"
#include "drivers/sqlite/originals.h"
#include "engine/source.h"
#include "engine/sql_verbs.h"
#include "engine/statement_cache.h"

#include <sqlite3.h>

/* The tables that a connection has described, for catalog.c. They hold while the schema's version does. */
typedef struct {
    tb_arena arena;
    tb_map tables;
    int64_t version;
    sqlite3_stmt *read_version; /* left unfinished during a call, which keeps the schema as it was read */
} tb_sqlite_catalog;

/* One worker uses it at a time, SQLite's callbacks included. Only tb_sqlite_interrupt comes from another thread, and
 * touches nothing but `db`. */
typedef struct {
    sqlite3 *db;
    tb_statement_cache statements;
    tb_sqlite_catalog catalog;
    bool outlives_workers; /* it is a private database's only one, and closes with the source */
    tb_sqlite_heap heap;
    int busy_timeout;      /* in milliseconds, as last set */
    bool may_lack_journal; /* a rollback may then leave any part of a write */

    /* Of the current call. */
    tb_sql_call *sql; /* NULL outside a query */
    tb_transaction transaction;
    bool is_judged; /* set while a model's guarded statement is prepared and run; the authorizer reads it */
    bool is_for_model;
    bool began_commit; /* of a transaction that wrote */

    /* Of the functions that stand in for SQLite's: see functions.h. */
    tb_sqlite_originals originals;
    bool replaced_like;
    tb_like_rules like, glob;
} tb_sqlite;

typedef struct {
    const char *database;

    const char *location; /* what SQLite opens */
    tb_names pragmas;
    bool is_private;            /* in memory or temporary: another connection would see another database */
    tb_sqlite *only_connection; /* of a private database, once it is open */
    tb_sqlite_reserve hard_heap_limit;
} tb_sqlite_config;

tb_sqlite *tb_sqlite_open(tb_sqlite_config *config, bool read_only, const tb_stop *stop, tb_error *err);
void tb_sqlite_close(tb_sqlite *connection);

/* All work for a call stands between these. They bound its memory, and make it end when it is stopped. */
void tb_sqlite_enter(tb_sqlite *connection, const tb_call *call);
void tb_sqlite_leave(tb_sqlite *connection);

/* From another thread, once the call is stopped. */
void tb_sqlite_interrupt(tb_sqlite *connection);

/* Whether it has a temporary or an attached database. */
bool tb_sqlite_has_other_databases(const tb_sqlite *connection);

/* Reports the connection's last error, and is false. */
bool tb_sqlite_fail(const tb_sqlite *connection, tb_error *err);
bool tb_sqlite_exec(tb_sqlite *connection, const char *sql, tb_error *err);

/* For a small statement of the driver's own. Adds all cells, row after row, with "" for NULL. */
bool tb_sqlite_ask(tb_sqlite *connection, tb_arena *arena, const char *sql, const tb_value *values, size_t count,
                   tb_names *cells, tb_error *err);

void tb_sqlite_roll_back(tb_sqlite *connection); /* if a transaction is open */
