/* search_schema: a row for each table and then each column whose name or comment contains a text. */
#pragma once

#include "engine/call.h"

typedef struct {
    tb_str pattern; /* as for LIKE, but its case does not count */
    tb_str schema;  /* empty: all */
    int64_t limit;
} tb_schema_search;

/* Writes call->result. */
bool tb_search_schema(void *connection, tb_call *call, tb_schema_search wanted, tb_error *err);
