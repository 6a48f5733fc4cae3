/* The field `callerLimits`, which a source and each of its tools may have. A call has to keep within both. */
#pragma once

#include "config/decode.h"
#include "engine/source.h"

typedef struct tb_caller_limits {
    const char *by;                                                           /* NULL: the token's subject */
    tb_optional_int concurrent_calls, calls_per_minute, bytes_billed_per_day; /* at least 1 if given */
} tb_caller_limits;

/* Decodes into a `const tb_caller_limits *`, which stays NULL if the field is absent. */
extern const tb_field tb_caller_limits_fields[];

/* Whether the engine can keep to them. `engine` is NULL for a tool without a source. */
bool tb_caller_limits_check(const tb_caller_limits *limits, const tb_engine *engine, tb_error *err);
