/* Holds a model's query to the rows and columns that the table rules leave it: the part of that which asks the
 * database. "rewrite/rewrite.h" is the rest. */
#pragma once

#include "engine/sql_verbs.h"
#include "rewrite/table_access.h"

/* A table whose rows or columns are limited, under the name that the model gave it. */
typedef struct {
    tb_sql_name name;
    tb_table_access *access;
} tb_limited_table;

typedef TB_VEC(tb_limited_table) tb_limited_tables;

/* `statement` was judged, and resolved with its tables' columns. Changes the query. */
bool tb_confine_query(tb_sql_call *sql, const tb_statement *statement, tb_query *query, tb_limited_tables *limited,
                      tb_error *err);

/* What the rules leave of one such table. NULL, with a refusal, if they do not admit it. */
tb_table_access *tb_confine_table(const tb_sql_call *sql, const tb_table_reference *reference, tb_error *err);

/* After the engine has rejected that query: if the fault lies with a table's rules, the error becomes a refusal of
 * that table, which does not quote them. Otherwise it loses any name of a hidden column. */
void tb_blame_table_rules(tb_sql_call *sql, tb_limited_tables limited, tb_error *err);

/* Has the engine prepare all that may be seen of a table, with nothing around it. The error is the engine's. */
bool tb_try_table_rules(tb_sql_call *sql, const tb_sql_dialect *dialect, const tb_table_access *access, tb_error *err);
