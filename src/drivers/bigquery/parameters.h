/* A query's parameters as a job takes them. */
#pragma once

#include "engine/engine.h"

/* `json` gets the array of queryParameters, and is left alone if there are none. */
bool tb_bq_write_parameters(tb_arena *arena, const tb_query *query, tb_str *json, tb_error *err);
