/* From the server's text for a value to a tb_value. Text that is not what its type promises stays a string. */
#pragma once

#include "base/value.h"

typedef enum {
    TB_PG_TEXT,
    TB_PG_BOOL,
    TB_PG_INTEGER,
    TB_PG_NUMERIC,
    TB_PG_FLOAT,
    TB_PG_BYTES,
    TB_PG_JSON,
    TB_PG_DATE,
    TB_PG_TIMESTAMP,
    TB_PG_MOMENT, /* timestamptz */
    TB_PG_INET,
} tb_pg_kind;

typedef struct {
    tb_pg_kind kind;
    char delimiter;  /* between the items of an array of that kind; 0 for no array */
    bool with_zones; /* an array's dates are written as by tb_json_write_with_zones */
} tb_pg_type;

tb_pg_type tb_pg_type_of(uint32_t oid);

/* The value borrows from `text`, which is rewritten in place, and now and then from `scratch`.
 * An array becomes JSON text at once: as a tree of values, it could take twenty times its size. */
void tb_pg_cell(tb_arena *scratch, tb_pg_type type, char *text, size_t len, tb_value *value);
