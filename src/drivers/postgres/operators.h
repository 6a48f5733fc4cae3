/* Whether a statement uses an operator that the database defines, where a built-in one has the same name. */
#pragma once

#include "engine/sql_verbs.h"

/* The verb `settle_doubts`. */
bool tb_pg_settle_operators(tb_sql_call *sql, tb_statement *statement, tb_error *err);
