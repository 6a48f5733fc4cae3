/* Puts the messages of executeStreamingSql together into rows. A message may end inside a row, and inside a value.
 * No I/O. */
#pragma once

#include "engine/result.h"

/* Zeroed but for the first four members. Release `scratch` afterwards. */
typedef struct tb_spanner_rows tb_spanner_rows;
struct tb_spanner_rows {
    tb_arena *arena; /* keeps what is below `scratch` */
    size_t max_row_bytes;
    tb_flow (*take)(tb_spanner_rows *rows, tb_value *cells, tb_error *err); /* TB_ENOUGH: it wants no more */
    void *context;

    tb_arena scratch; /* the row so far */

    bool has_columns, has_enough;
    TB_VEC(tb_str) columns;
    tb_str transaction; /* the id of one that the request began */
    tb_value stats, failure;

    /* private */
    TB_VEC(tb_value) cells;
    size_t row_bytes;
    bool is_chunked; /* the last cell goes on in the next message */
};

/* For a tb_rest_stream. False also for a message that is an error, which is then `failure`. */
bool tb_spanner_rows_add(void *rows, tb_str message, tb_error *err);

/* After the last message. */
bool tb_spanner_rows_finish(const tb_spanner_rows *rows, tb_error *err);
