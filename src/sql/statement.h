/* What a statement does, which tables it names and which functions it calls, read from its
 * tokens in linear time. Where the text leaves doubt, a name counts as a table. The result lives in the arena
 * and borrows from the text and the grammar. */
#pragma once

#include "sql/grammar.h"

tb_statement tb_statement_read(tb_arena *arena, const tb_sql_grammar *grammar, tb_str sql);

/* Where a connection takes a name without a schema to be. */
typedef struct {
    tb_str home;    /* for an entry of a list */
    tb_str current; /* for a statement */
} tb_sql_schemas;

tb_table_identity tb_sql_identify(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_sql_name name);
void tb_sql_identify_functions(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_statement *statement);
