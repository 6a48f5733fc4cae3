/* What the catalogue says that a name means, which the text of a statement cannot tell.
 *
 * A connection remembers the answers, so that a guarded call needs no round trip for them. They are not trusted
 * for that: the call sends the ones that it relied on ahead of its statement, and the server stops there if one
 * of them no longer holds under that call's role and search path. */
#pragma once

#include "base/map.h"
#include "base/value.h"
#include "drivers/postgres/session.h"

typedef enum {
    TB_PG_SCHEMA_OF,  /* the schema of that table in the search path, or else the one that takes new tables */
    TB_PG_FUNCTIONS,  /* those of that name: [{schema, visible, builtin, extension, volatile, unary}] */
    TB_PG_OPERATORS,  /* the database's own of that name: [{oid, schema, visible, function_schema, function}] */
    TB_PG_COLUMNS_OF, /* of the table with that tb_pg_table_key: [name] */
    TB_PG_TABLE,      /* all about it: {signature, table: null or {schema, name, visible, plain, columns, ancestors}} */
    TB_PG_IS_ROW_TYPE, /* whether the type with such a key is a table's, or an array of one */
    TB_PG_IS_KEYWORD,  /* whether that word, unquoted, cannot name a function: true or false */
    TB_PG_FACT_KINDS,
} tb_pg_fact_kind;

/* A connection's; zeroed is empty. */
typedef struct {
    tb_arena arena;
    tb_map by_name[TB_PG_FACT_KINDS];
    size_t size;
    uint64_t epoch; /* the owner advances it to make all that is known stale */
} tb_pg_facts;

/* The facts that one call has asked for. Set the first two members. */
typedef struct {
    tb_arena *arena;
    tb_pg_facts *facts;
    tb_names asked[TB_PG_FACT_KINDS];
    tb_map seen[TB_PG_FACT_KINDS];
    size_t unknown, stale;
    bool has_looked_up;
    bool is_outdated; /* the server has said that a stale one no longer holds */
} tb_pg_inquiry;

/* NULL if it is not known yet. It lasts until the next tb_pg_look_up. */
const tb_value *tb_pg_fact(tb_pg_inquiry *inquiry, tb_pg_fact_kind kind, const char *name);

bool tb_pg_learn(tb_pg_facts *facts, tb_pg_fact_kind kind, const char *name, tb_str json, tb_error *err);

/* Learns anew all that was asked for, in one round trip after the `queued` statements that are waiting.
 * `changed` tells whether something that was known may be otherwise now. */
bool tb_pg_look_up(tb_pg_session *session, size_t queued, tb_pg_inquiry *inquiry, bool *changed, tb_error *err);

/* Queues statements that fail with TB_PG_FACTS_CHANGED unless all that was asked for holds. Gives their number. */
size_t tb_pg_queue_confirmation(tb_pg_session *session, const tb_pg_inquiry *inquiry);

#define TB_PG_FACTS_CHANGED TB_PG_DIVISION_BY_ZERO /* which plain SQL can raise at will */

void tb_pg_facts_clear(tb_pg_facts *facts);
