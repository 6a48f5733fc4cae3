/* Runs a call's SQL, and feeds its rows to the call's result. No guard applies here. */
#pragma once

#include "drivers/sqlite/connection.h"

/* Runs all the statements of the text; the last one's rows are the result. Outside a transaction it makes one around
 * the writes, which the caller rolls back after a failure. What it commits is TB_COMMIT_UNKNOWN until the caller has
 * seen the whole call succeed. */
bool tb_sqlite_run(tb_sqlite *connection, tb_call *call, const tb_query *query, tb_error *err);
bool tb_sqlite_commit(tb_sqlite *connection, tb_call *call, tb_error *err);
