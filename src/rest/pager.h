/* Follows the page tokens of a list, and notices when they go in a circle. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/value.h"

/* Zeroed is at the first page. */
typedef struct {
    tb_str token; /* empty after the last page too */
    tb_map seen;
} tb_rest_pager;

/* Moves on to the page that `next` names. `arena` outlives the pages. */
bool tb_rest_turn_page(tb_arena *arena, tb_rest_pager *pager, const tb_value *next, tb_error *err);
