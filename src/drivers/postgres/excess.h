/* libpg_query has no limits of its own, so a text is measured before it gets there. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *excess; /* what is too large about it, as a noun phrase; NULL if nothing is */
    bool unclosed;      /* a string, name or comment is, so it was not measured to its end, and must not be parsed */
    size_t memory;      /* roughly what analysing it takes, in bytes */
} tb_pg_measures;

tb_pg_measures tb_pg_measure(tb_arena *arena, tb_str sql);
