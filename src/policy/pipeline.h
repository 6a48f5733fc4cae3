/* The one way of a statement on every SQL engine: judge, rewrite, check the cost, confirm, execute, count, commit.
 * A driver supplies the verbs of "engine/sql_verbs.h", and takes these two for its tb_engine's `query` and `verify`. */
#pragma once

#include "engine/sql_verbs.h"

#define TB_SQL_ENGINE(verbs) .sql = (verbs), .query = tb_pipeline_query, .verify = tb_pipeline_verify

bool tb_pipeline_query(void *connection, tb_call *call, const tb_query *query, tb_error *err);

/* Checks the policy's entries against the database, and warns of a role or a table that undermines it. */
bool tb_pipeline_verify(void *connection, tb_call *call, tb_error *err);
