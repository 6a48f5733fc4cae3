/* The bodies of the server's results and errors. It knows no socket. Failures leave the stream out of step. */
#pragma once

#include "drivers/cassandra/types.h"
#include "engine/result.h"

typedef enum {
    TB_CQL_VOID = 1,
    TB_CQL_ROWS,
    TB_CQL_KEYSPACE_SET,
    TB_CQL_PREPARED,
    TB_CQL_SCHEMA_CHANGED,
} tb_cql_result_kind;

/* A statement that the server has prepared. */
typedef struct {
    tb_arena arena; /* which it lives in; see tb_alloc_owner */
    tb_str id;
    tb_cql_types placeholders;
} tb_cql_prepared;

/* After the kind TB_CQL_PREPARED. */
bool tb_cql_read_prepared(tb_cql_frame *frame, int version, tb_cql_prepared *prepared, tb_error *err);

/* A query's rows, over all its pages. Set the first three members. */
typedef struct {
    tb_arena *arena;
    tb_result *result;
    size_t row_limit; /* in bytes */

    tb_flow flow;
    tb_str paging_state; /* to ask for the next page with; absent after the last */
    bool has_columns;
    size_t cell_count;
} tb_cql_rows;

/* After the kind TB_CQL_ROWS: gives a page to the result. Once a cap cuts, the rest of the page is passed over. */
bool tb_cql_read_page(tb_cql_frame *frame, tb_cql_rows *rows, tb_error *err);
