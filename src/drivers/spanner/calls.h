/* Finds what may be calls by the tokens alone, so also in a graph query, whose grammar nothing here reads. No I/O. */
#pragma once

#include "drivers/spanner/source.h"
#include "sql/facts.h"

typedef struct {
    tb_sql_name name;   /* without SAFE. */
    bool may_be_column; /* in PostgreSQL's dialect, row.f can mean f(row) */
} tb_spanner_call;

typedef TB_VEC(tb_spanner_call) tb_spanner_calls;

/* Of those with a schema, it gives only GoogleSQL's that are not built in. */
bool tb_spanner_find_calls(tb_arena *arena, const spanner_source *source, tb_str text, tb_spanner_calls *calls,
                           tb_error *err);
