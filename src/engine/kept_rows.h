/* The rows of a statement of our own, such as one that reads a catalogue, as text in memory. */
#pragma once

#include "base/value.h"

typedef struct {
    const tb_str *names;
    size_t column_count;
    TB_VEC(tb_str) cells; /* row after row. NULL is absent, and a boolean is 0 or 1 */
} tb_kept_rows;

/* Both copy into the arena. The second gives the bytes that the row takes there. */
void tb_kept_rows_set_names(tb_kept_rows *rows, tb_arena *arena, const tb_str *names, size_t count);
size_t tb_kept_rows_add(tb_kept_rows *rows, tb_arena *arena, const tb_value *cells);
