/* What SQLite's catalogue says of names: the verbs `resolve` and `find`. */
#pragma once

#include "base/map.h"
#include "engine/sql_verbs.h"
#include "sql/statement.h"

#include <sqlite3.h>

/* The tables that a connection has described, which hold while the schema's version does. Zeroed is empty. */
typedef struct {
    tb_arena arena;
    tb_map tables;
    int64_t version;
    sqlite3_stmt *read_version; /* left unfinished during a call, which keeps the schema as it was read */
} tb_sqlite_catalog;

tb_sql_grammar tb_sqlite_grammar(void);

bool tb_sqlite_read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name);
bool tb_sqlite_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err);
bool tb_sqlite_find(tb_sql_call *sql, tb_table_search *search, tb_error *err);

void tb_sqlite_catalog_end_call(tb_sqlite_catalog *catalog);
void tb_sqlite_catalog_free(tb_sqlite_catalog *catalog);
