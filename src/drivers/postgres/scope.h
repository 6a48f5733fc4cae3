/* What names mean at one place in libpg_query's tree: which CTEs are visible, and which FROM items.
 * The tree is its JSON, in which a node is {"Type": {...}}, or the inner object alone where one type is possible. */
#pragma once

#include "base/value.h"

typedef struct {
    const char *schema; /* NULL if unqualified */
    const char *name;
} tb_pg_name;

/* NULL is the outermost scope, in which nothing is visible. */
typedef struct tb_pg_scope tb_pg_scope;

/* Readers of the tree. They accept NULL, and give NULL or no items for what is absent. */
const char *tb_pg_text(const tb_value *node, const char *path);
size_t tb_pg_number(const tb_value *node, const char *key); /* 0 if it is absent or negative */
const char *tb_pg_part(const tb_value *dotted_name, size_t from_end);
tb_pg_name tb_pg_relation(const tb_value *range_var);
const tb_value *tb_pg_first_function(const tb_value *item); /* of a FROM item that calls any */
bool tb_pg_same(const char *a, const char *b);              /* false if either is NULL */

static inline size_t tb_pg_count(const tb_value *list)
{
    return list && list->type == TB_ARRAY ? list->array.count : 0;
}

/* Inside a SELECT, INSERT, UPDATE, DELETE or MERGE; and inside that query's nth CTE. */
const tb_pg_scope *tb_pg_scope_of_query(tb_arena *arena, const tb_pg_scope *outer, const tb_value *query);
const tb_pg_scope *tb_pg_scope_of_cte(tb_arena *arena, const tb_pg_scope *query_scope, size_t index);

bool tb_pg_names_cte(const tb_pg_scope *scope, tb_pg_name relation);

typedef struct {
    tb_arena *arena;
    bool (*table_has_column)(void *context, tb_pg_name table, const char *column);
    void *context;
    size_t steps_left; /* CTEs over CTEs could take exponential time */
} tb_pg_column_search;

/* True only if `item`.`column` is certain to be a column. Otherwise the server may read it as column(item). */
bool tb_pg_is_column(tb_pg_column_search *search, const tb_pg_scope *scope, const char *item, const char *column);
