/* Reads ArcadeDB's answer to SQL as it arrives: an object whose member "result" holds the rows. It knows no socket. */
#pragma once

#include "base/json_scan.h"
#include "engine/result.h"

typedef struct {
    tb_result *result;
    tb_flow flow;

    /* private */
    tb_buf row, rest; /* the row so far, and all of the answer that is no row */
    tb_json_scanner scanner;
    size_t depth;
    bool in_rows;
} tb_arcade_answer;

/* `limit` bounds one row, and all that is no row. */
tb_arcade_answer tb_arcade_answer_new(tb_arena *arena, tb_result *result, size_t limit);

/* Gives each finished row to the result, and sets `flow`. Once that is not TB_MORE, the rest is ignored. */
void tb_arcade_answer_feed(tb_arcade_answer *answer, tb_str piece, tb_error *err);

/* After the last piece: the object without its rows, or NULL if that is malformed. */
const tb_value *tb_arcade_answer_rest(tb_arcade_answer *answer, tb_error *err);
