/* From a cell's bytes to its value. */
#pragma once

#include "base/value.h"
#include "drivers/cassandra/types.h"

/* The day that a date counts as 2^31. */
#define TB_CQL_DAY_OF_1970 (INT64_C(1) << 31)

/* Absent bytes are a null. The value borrows from them and from the type. */
bool tb_cql_decode(tb_arena *arena, const tb_cql_type *type, tb_str bytes, tb_value *value, tb_error *err);
