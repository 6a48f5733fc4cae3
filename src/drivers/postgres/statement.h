/* What a statement does and what it names, from PostgreSQL's own parser. No I/O; all lives in the given arena. */
#pragma once

#include "base/error.h"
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

/* `sql` ends in a NUL. What does not parse is TB_STATEMENT_OTHER; this fails only if the parser cannot be loaded.
 * It needs a worker's 8 MiB of stack. */
bool tb_pg_analyze(tb_arena *arena, tb_str sql, tb_pg_statement *statement, tb_error *err);
