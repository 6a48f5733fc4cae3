/* A page of rows takes ten times its size once it is parsed, so rows that cannot be used are taken out of its text. */
#pragma once

#include "base/buf.h"

/* Drops the items of the top-level "rows" from the one on in which `useful_bytes` are passed, white space aside.
 * True if it dropped any. Text that is no such page stays as it is. */
bool tb_bq_trim_page(tb_arena *arena, tb_str *page, size_t useful_bytes);
