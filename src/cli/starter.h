/* The configuration that a database's URL stands for: what --database serves, and what `toolbox init` writes. */
#pragma once

#include "engine/engine.h"

#define TB_STARTER_SOURCE "database"

typedef struct {
    const tb_engine *engine;
    tb_str url;
    const char *write_mode; /* NULL: the first of those below */

    /* More lines, each of which may be absent: after the source's URL, at the source's end, and for execute_sql. */
    tb_str login, table_rules, tool_fields;
} tb_starter;

extern const char *const tb_starter_write_modes[];

/* Any text as a scalar on one line, which holds no ${VARIABLE} even if it looks so. */
void tb_starter_write_text(tb_buf *out, tb_str text);

/* YAML, with comments for a person who takes it from there. */
tb_str tb_starter_text(tb_arena *arena, const tb_starter *starter);
