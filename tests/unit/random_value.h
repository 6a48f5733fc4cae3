/* Random values for the tests of a format that carries all of JSON's. */
#pragma once

#include "base/value.h"
#include "support.h"

/* Of any size, as formats that have several widths need. */
static inline int64_t random_integer(void)
{
    int64_t magnitude = (int64_t)(random_bits() >> (1 + random_below(63)));
    return random_below(2) ? magnitude : ~magnitude;
}

static inline tb_str random_awkward_text(void)
{
    return random_text(TB_WORDS("a", "\"", "\\", "'", "]", ",", "}", "\n", "é😀", "sixteen letters."), 6);
}

static inline tb_value random_value(int depth)
{
    enum { NOTHING, BOOLEAN, INTEGER, REAL, STRING, ARRAY, OBJECT };
    size_t kind = random_below(depth ? OBJECT + 1 : ARRAY);
    tb_value value = kind == ARRAY ? tb_array() : tb_object();
    for (size_t left = kind < ARRAY ? 0 : random_below(depth > 1 ? 4 : 20); left; left--) {
        tb_value part = random_value(depth - 1);
        if (kind == ARRAY)
            tb_array_add(&test_arena, &value, part);
        else
            tb_object_add(&test_arena, &value, tb_format(&test_arena, "key \"%zu", left).data, part);
    }
    switch (kind) {
    case NOTHING:
        return (tb_value){.type = TB_NULL};
    case BOOLEAN:
        return tb_bool(random_below(2));
    case INTEGER:
        return tb_int(random_integer());
    case REAL:
        return tb_float((double)random_integer() / 1024);
    case STRING:
        return tb_string(random_awkward_text());
    default:
        return value;
    }
}
