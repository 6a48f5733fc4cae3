/* An array argument that stands for the members of a list: `c IN (?)`. Bound as it is, the array would be one text
 * that equals nothing, and `NOT IN` would hold for every row. So the statement is rewritten where that is exact, and
 * is an error elsewhere. An array in any other place, as in json_each(?) or = ANY ($1), stays one value. */
#pragma once

#include "engine/engine.h"
#include "sql/lexer.h"

/* The lexer's dialect for a statement with such placeholders. */
tb_sql_dialect tb_dialect_of_placeholders(tb_placeholders style, tb_quoting quoting);

/* Changes the query's text, parameters and values, if it has such a list. Without values it only changes what does
 * not depend on them, and finds the errors. A null array stays NULL, for which neither IN nor NOT IN holds. */
bool tb_expand_in_lists(tb_arena *arena, tb_placeholders style, tb_quoting quoting, tb_query *query, tb_error *err);

/* The same for a model's text with our lists in it. It has to be read in the very dialect of its session, or else the
 * model could make a list look like part of a string. */
bool tb_expand_in_lists_as(tb_arena *arena, tb_placeholders style, const tb_sql_dialect *dialect, tb_query *query,
                           tb_error *err);
