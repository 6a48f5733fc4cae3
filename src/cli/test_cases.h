/* The file of `toolbox test`: calls, and what each has to answer. */
#pragma once

#include "config/decode.h"

typedef struct {
    const char *name, *tool;
    tb_value arguments, secure_arguments; /* objects, or TB_NULL */
    tb_value claims;                      /* for each auth service, those of a token that it has verified */
    tb_pairs headers;
    bool confirmed;

    /* It has at least one of these expectations. */
    tb_value rows;
    bool ordered;
    tb_optional_int row_count;
    tb_names contains, lacks;
    const char *refused, *error; /* a part of the message; "" for any */

    tb_position at;
} tb_test_case;

typedef TB_VEC(tb_test_case) tb_test_cases;

/* Adds those of the file. The error lists all of its faults. */
bool tb_read_test_cases(tb_arena *arena, const char *path, tb_test_cases *cases, tb_error *err);
