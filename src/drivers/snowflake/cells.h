/* Gives Snowflake's values the form of our results. They come as "arrow.h" reads them, or else all as text. No I/O. */
#pragma once

#include "base/value.h"

typedef struct {
    enum {
        TB_SNOWFLAKE_TEXT, /* and whatever is not known */
        TB_SNOWFLAKE_FIXED,
        TB_SNOWFLAKE_REAL,
        TB_SNOWFLAKE_DECFLOAT,
        TB_SNOWFLAKE_BOOLEAN,
        TB_SNOWFLAKE_BINARY,
        TB_SNOWFLAKE_DATE,
        TB_SNOWFLAKE_TIME,
        TB_SNOWFLAKE_TIMESTAMP_NTZ,
        TB_SNOWFLAKE_TIMESTAMP_LTZ,
        TB_SNOWFLAKE_TIMESTAMP_TZ,
    } kind;
    unsigned scale;
} tb_snowflake_type;

/* From an item of an answer's "rowtype". */
tb_snowflake_type tb_snowflake_type_of(const tb_value *column);

/* False if the value cannot be of that type. */
bool tb_snowflake_convert(tb_arena *arena, tb_snowflake_type type, tb_value *cell);
