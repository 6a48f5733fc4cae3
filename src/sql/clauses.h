/* Private to "sql/statement.h": the walk that finds tables and calls in the clauses of SQLite and MySQL.
 * It is no parser. It knows where a table can stand, and trusts only words that the engine reserves. */
#pragma once

#include "base/map.h"
#include "sql/reader.h"

/* The statement itself, or one pair of parentheses. */
typedef struct tb_sql_scope {
    const struct tb_sql_scope *outer;
    tb_map ctes; /* those that are visible so far */
    bool is_cte_body;
    bool is_query;      /* FROM starts tables here, unlike in EXTRACT(x FROM y) */
    bool is_definition; /* name(...) may be a type, a key or a column's prefix */
    bool in_table_list; /* a comma starts another table */
    bool wants_table;
    bool tables_are_written;
    bool ctes_cover_upsert; /* WITH opened the statement, rather than the query inside an INSERT */
} tb_sql_scope;

/* Reads a WITH clause, if one starts here. */
bool tb_sql_take_ctes(tb_sql_reader *reader, tb_sql_scope *scope);

/* Reads up to the end of the scope. */
void tb_sql_walk(tb_sql_reader *reader, tb_sql_scope *scope);

/* sqlite_mysql_statement.c. Reads the statement whose tokens the reader has. */
void tb_sqlite_mysql_read_statement(tb_sql_reader *reader, tb_str sql);
