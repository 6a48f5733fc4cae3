/* What the words of a text show of the way it can end. This is no guard: it decides how a statement is sent, and what
 * a failure may have left behind. It takes any text, and errs towards a write. */
#pragma once

#include "base/str.h"

typedef struct {
    bool is_several;     /* there is more than one statement */
    bool is_plannable;   /* a query, INSERT, UPDATE, DELETE or MERGE, which can run inside any transaction */
    bool writes;         /* not all of it is a query that only reads */
    bool calls;          /* it may call a function, which may write */
    bool returns_rows;   /* or may do so */
    bool commits_inside; /* it may commit a part of its work without a word, as a procedure can */
} tb_pg_outline;

tb_pg_outline tb_pg_outline_of(tb_arena *arena, tb_str sql);
