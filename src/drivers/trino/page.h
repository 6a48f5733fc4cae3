/* Reads the pages of one query's answer into a result. It knows no socket. */
#pragma once

#include "drivers/trino/cells.h"
#include "engine/sql_verbs.h"

/* Set the first two members; the rest starts zeroed. */
typedef struct {
    tb_arena *arena;
    tb_result *result;

    tb_buf next_url; /* empty after the last page */
    tb_flow flow;    /* once it is not TB_MORE, rows are passed over */
    tb_sql_failure failure;

    /* private */
    bool has_columns;
    TB_VEC(tb_trino_conversion) conversions;
    tb_zone_cache zones;
} tb_trino_answer;

/* False if the page is malformed, or tells of a failure. With TB_FAILED in `flow` the error is set too. */
bool tb_trino_read_page(tb_trino_answer *answer, tb_str body, tb_error *err);
