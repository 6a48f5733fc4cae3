/* What the text of a statement tells, in either of Spanner's dialects. No I/O.
 * A table of the default schema has no schema in GoogleSQL, and "public" in PostgreSQL's dialect. */
#pragma once

#include "drivers/spanner/source.h"
#include "sql/syntax.h"

extern const tb_sql_syntax tb_spanner_googlesql_syntax, tb_spanner_postgres_syntax;

/* A table's `hint` is set if the path may instead be an array of another table's. */
bool tb_spanner_analyze(tb_arena *arena, const spanner_source *source, tb_str text, tb_statement *statement,
                        tb_error *err);

tb_table_identity tb_spanner_identify(const spanner_source *source, tb_sql_name name);

/* Whether the text needs a transaction that can write. This is no guard: it takes any text, and errs towards yes. */
bool tb_spanner_may_write(const spanner_source *source, tb_str text);

static inline const tb_sql_dialect *tb_spanner_dialect(const spanner_source *source)
{
    return source->is_postgres ? &tb_postgres_dialect : &tb_googlesql_dialect;
}
