/* Text for a person at a terminal. Nothing that a database returns can move the cursor. */
#pragma once

#include "base/buf.h"
#include "base/value.h"

/* Adds `text` with its control characters spelt out as in JSON, except those in `kept`. */
void tb_buf_add_printable(tb_buf *buf, tb_str text, const char *kept);

/* "a, b and c", or for a long list "a, b, ... and 12 more". */
const char *tb_names_abridged(tb_arena *arena, tb_names names);

/* Lays out a result of the `table` format in columns. False if `result` is something else. */
bool tb_buf_add_table(tb_buf *buf, const tb_value *result);
