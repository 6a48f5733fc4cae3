/* Private to "sql/warehouse.h": the steps of reading a statement.
 *
 * It is no parser. Every FROM and JOIN is taken to open a table, and every comma after one too, until a clause begins
 * that no alias or column can imitate. ClickHouse reserves no word at all, and SQL Server needs no semicolon between
 * statements; whatever that leaves in doubt is an obstacle. */
#pragma once

#include "sql/reader.h"
#include "sql/warehouse.h"

/* The statement itself, or one pair of parentheses. */
typedef struct tb_warehouse_scope {
    const struct tb_warehouse_scope *outer;
    tb_map ctes;          /* those that are visible so far */
    tb_str own_cte;       /* whose body this is, if it may be recursive */
    bool has_union;       /* a set operator has come */
    bool doubts_ctes;     /* the engine may not see the CTEs of outer scopes from here */
    bool takes_from;      /* as an argument: EXTRACT(x FROM y) */
    bool has_select;      /* in the current operand of a set operator */
    bool in_with;         /* ClickHouse's WITH, which mixes CTEs with other expressions */
    bool in_array_join;   /* ClickHouse's */
    bool in_table_list;   /* a comma starts another table */
    bool wants_table;     /* now */
    bool follows_table;   /* an alias may come, with its columns in parentheses */
    bool wants_using;     /* MERGE's and DELETE's, before their other tables */
    bool ignores_from;    /* SHOW TABLES FROM schema */
    size_t open_brackets; /* [ and {, whose commas part no tables */
} tb_warehouse_scope;

static inline bool tb_sql_on(const tb_sql_reader *reader, tb_sql_family family)
{
    return reader->grammar->family == family;
}

/* warehouse_tokens.c. The first part that the engine, or some version of it, may read otherwise than we do; or NULL. */
const char *tb_warehouse_ambiguity(const tb_sql_grammar *grammar, tb_str sql);

/* warehouse_names.c. If no such name is at the cursor, that is the statement's obstacle. */
bool tb_warehouse_take_name(tb_sql_reader *reader, tb_sql_name *name);
tb_str tb_warehouse_name_at(const tb_sql_reader *reader, ptrdiff_t offset);

/* warehouse_tables.c */
bool tb_warehouse_take_ctes(tb_sql_reader *reader, tb_warehouse_scope *scope);
void tb_warehouse_read_table(tb_sql_reader *reader, tb_warehouse_scope *scope);
void tb_warehouse_read_call(tb_sql_reader *reader, ptrdiff_t offset);
void tb_clickhouse_read_in(tb_sql_reader *reader, const tb_warehouse_scope *scope);

/* warehouse_clauses.c. The first reads up to the end of the scope, and the second the parentheses at the cursor. */
void tb_warehouse_walk(tb_sql_reader *reader, tb_warehouse_scope *scope);
void tb_warehouse_walk_group(tb_sql_reader *reader, const tb_warehouse_scope *outer, tb_warehouse_scope inner);

/* warehouse_statement.c */
void tb_warehouse_read_statement(tb_sql_reader *reader, tb_str sql);
