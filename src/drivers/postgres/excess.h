/* libpg_query has no limits of its own, so a text is measured before it gets there. */
#pragma once

#include "base/str.h"

/* What is too large about it, as a noun phrase; NULL if nothing is.
 * A text with an `unclosed` string, name or comment has not been measured to its end, and must not be parsed either. */
const char *tb_pg_find_excess(tb_arena *arena, tb_str sql, bool *unclosed);

/* Roughly what analysing the text takes, in bytes. */
size_t tb_pg_memory_to_parse(tb_arena *arena, tb_str sql);
