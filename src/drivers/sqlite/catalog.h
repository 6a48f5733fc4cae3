/* What SQLite's catalogue says of names: the verbs `resolve` and `find`. */
#pragma once

#include "drivers/sqlite/connection.h"
#include "sql/statement.h"

tb_sql_grammar tb_sqlite_grammar(void);

bool tb_sqlite_read_name(tb_arena *arena, const void *config, tb_str text, tb_sql_name *name);
bool tb_sqlite_resolve(tb_sql_call *sql, tb_statement *statement, tb_error *err);
bool tb_sqlite_find(tb_sql_call *sql, tb_table_search *search, tb_error *err);

/* Once `resolve` has described a table, the schema stays as it was read, until it is released. */
bool tb_sqlite_holds_schema(const tb_sqlite *connection);
void tb_sqlite_release_schema(tb_sqlite *connection);
