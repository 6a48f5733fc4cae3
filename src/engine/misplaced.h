/* A placeholder stands for a value. Where a statement has one in place of a name, as in `SELECT * FROM $1`, databases
 * report only a syntax error, and in `ORDER BY $1` they silently sort by a constant. */
#pragma once

#include "engine/engine.h"

/* A sentence on the first such placeholder, which says what to use instead; NULL if there is none. */
const char *tb_find_misplaced_placeholder(tb_arena *arena, tb_placeholders style, tb_str sql);
