/* What a statement does and what it names, as libpg_query's tree shows it. parser.h starts from the text. */
#pragma once

#include "drivers/postgres/scope.h"
#include "sql/facts.h"

typedef struct {
    tb_pg_name name;
    const char *database;  /* NULL unless the name has three parts */
    const char *placed_by; /* if unqualified, it is in the schema of this table; "" for that of new tables */
    bool written;
    size_t position; /* of its name in the text, where its rows are read; otherwise 0 */
} tb_pg_table_use;

typedef struct {
    tb_pg_name name;
    size_t position; /* in the text */
} tb_pg_function_use;

/* item.name or (expression).name, either of which may call a function. */
typedef struct {
    const char *item; /* NULL for an expression */
    const char *name;
    const tb_pg_scope *scope;
} tb_pg_field_use;

typedef struct {
    bool parsed;
    const char *syntax_error; /* a whole message, if that is why it was not parsed */
    tb_statement_kind effect;
    bool explains, only_explains;
    const char *what;           /* the part with that effect, as a noun phrase */
    const char *uncounted;      /* a write whose rows the server does not report, or NULL */
    const char *reaches_others; /* a part that can change tables which it does not name, or NULL */
    const char *shown_setting;  /* by SHOW */
    tb_str plannable;           /* the text that EXPLAIN can take; absent if there is none */
    TB_VEC(tb_pg_table_use) tables;
    TB_VEC(tb_pg_function_use) functions;
    TB_VEC(tb_pg_function_use) keyword_calls; /* JSON_VALUE(...) and its kin: syntax, or on an older server a call */
    TB_VEC(tb_pg_field_use) fields;
    TB_VEC(tb_pg_name) operators; /* implied ones too */
    TB_VEC(tb_pg_name) types;
} tb_pg_statement;

/* Adds what the tree shows. `root` is its outermost node, such as "SelectStmt": {...}. */
void tb_pg_walk_statement(tb_arena *arena, const tb_member *root, tb_pg_statement *statement);
