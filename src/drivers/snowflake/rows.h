/* Reads the rows of one answer into a result: those that come with it, and then its chunks, in Arrow or in JSON.
 * It knows no socket. */
#pragma once

#include "drivers/snowflake/arrow.h"
#include "drivers/snowflake/cells.h"

#include "base/json_scan.h"

/* Set the first three members; the rest starts zeroed. */
typedef struct {
    tb_arena *arena;
    tb_result *result;
    size_t limit; /* of one row in JSON, or one batch in Arrow */

    int64_t count; /* of the rows so far */

    /* private */
    bool is_arrow;
    TB_VEC(tb_snowflake_type) types;
    tb_arrow_stream *stream;
    tb_buf row;
    tb_json_scanner scanner;
    int depth;
} tb_snowflake_rows;

/* Takes the columns and the first rows from an answer's "data". */
tb_flow tb_snowflake_rows_begin(tb_snowflake_rows *rows, const tb_value *data, tb_error *err);

/* A chunk comes in pieces. `scratch` has to last until its end. */
void tb_snowflake_chunk_begin(tb_snowflake_rows *rows, tb_arena *scratch);
tb_flow tb_snowflake_chunk_feed(tb_snowflake_rows *rows, tb_str piece, tb_error *err);
