/* From an argument to the bytes of the type that the server expects in its place. */
#pragma once

#include "base/value.h"
#include "drivers/cassandra/types.h"

/* Adds the value with its size before it. One that the type cannot hold is a TB_ERR_TOOL that does not quote it. */
bool tb_cql_bind(tb_buf *out, const tb_cql_type *type, const tb_value *value, tb_error *err);
