/* Feeds the rows of one statement to a result, straight from the receive buffer. */
#pragma once

#include "drivers/postgres/cell.h"
#include "drivers/postgres/session.h"
#include "engine/result.h"

/* Set the first two members. */
typedef struct {
    tb_arena *arena;
    tb_result *result;
    tb_pg_type *types;
    tb_value *cells;
    size_t column_count;
    int64_t received;
    bool enough;                   /* a cap was reached or the result failed, and further rows are dropped */
    bool refused;                  /* the result failed */
    bool suspended, was_suspended; /* the server stopped at the number of rows that was asked for */
    bool complete;                 /* the statement has ended without an error */
} tb_pg_rows;

/* Reads until the statement is complete or suspended. If the result fails, the rest of the rows are still due. */
bool tb_pg_read_rows(tb_pg_session *session, tb_pg_rows *rows, tb_error *err);

/* The same for that rest, but it also stops once it has dropped `most_bytes`. */
bool tb_pg_drop_rows(tb_pg_session *session, tb_pg_rows *rows, size_t most_bytes, tb_error *err);

/* Reads the replies that follow those to a script's first statement. Their sets of rows are counted as omitted, and
 * the rows that they changed are added to the result's. */
bool tb_pg_read_rest_of_script(tb_pg_session *session, tb_result *result, tb_error *err);
