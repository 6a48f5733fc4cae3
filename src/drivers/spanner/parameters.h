#pragma once

#include "base/buf.h"
#include "engine/engine.h"

/* Writes a request's members "sql", "params" and "paramTypes". */
bool tb_spanner_write_statement(tb_buf *body, const tb_query *query, bool is_postgres, tb_error *err);
