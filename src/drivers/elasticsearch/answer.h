/* Reads the answer to an ES|QL query, {"columns": [...], "values": [[...], ...]}, as it arrives. Each row goes into the
 * result once it is whole, so memory does not grow with their number. No I/O. */
#pragma once

#include "engine/result.h"

typedef struct tb_esql_answer tb_esql_answer;

/* `limit` bounds one row, and all that stands around the rows. */
tb_esql_answer *tb_esql_answer_new(tb_arena *arena, tb_result *result, size_t limit);

/* Feed it for as long as it gives TB_MORE. If the last piece still does, finish it. */
tb_flow tb_esql_answer_feed(tb_esql_answer *answer, tb_str piece, tb_error *err);
bool tb_esql_answer_finish(tb_esql_answer *answer, tb_error *err);
