/* maxCellBytes: a long cell keeps its start, and says in its own text that it was cut. */
#pragma once

#include "base/value.h"

#define TB_CELL_CUT_MARK "...[cut from "

/* A number or a date is never cut. Bytes, JSON, an array or an object that is cut becomes the start of its text. */
tb_value tb_cut_cell(tb_arena *arena, const tb_value *cell, size_t limit);
