/* describe_schema: the fullest account of some tables that fits maxResultBytes. */
#pragma once

#include "engine/call.h"

/* `names` is an array, as "schema/selection.h" takes it; an empty one means all tables. Writes call->result. */
bool tb_describe_schema(void *connection, tb_call *call, const tb_value *names, tb_error *err);
