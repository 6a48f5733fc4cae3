/* Runs one statement in a transaction that has begun, and reads its rows. */
#pragma once

#include "drivers/firebird/client.h"
#include "engine/engine.h"
#include "sql/lexer.h"

extern const tb_sql_dialect tb_firebird_dialect;

/* With `may_write` it runs to its end, even if a cap has cut its rows. It sets that for a query of a procedure. */
bool tb_fb_run_statement(tb_fb_work *work, tb_call *call, const tb_query *query, bool *may_write);
