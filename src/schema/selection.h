/* Which tables a model means by the names that it asks about. */
#pragma once

#include "schema/reader.h"

typedef struct {
    tb_schema_tables tables; /* each once, in the order of the names */
    tb_str unknown;          /* a line for each name that means none, with the nearest ones */
} tb_selection;

/* `names` is an array of strings. Each is a table's name, with or without its schema and quotes, and in any case if no
 * table has it exactly. One that ends in * is a prefix, which passes over partitions. */
tb_selection tb_select_tables(tb_arena *arena, tb_schema_tables shown, const tb_value *names);

/* The schemas of those names, as lists would spell them; none unless each name has one. */
tb_sql_names tb_schemas_named(const tb_call *call, const tb_value *names);
