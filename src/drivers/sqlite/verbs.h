/* SQLite's part of the SQL pipeline. */
#pragma once

#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_sqlite_verbs;

/* The second wall, for a judged call: whether SQLite's authorizer lets that action pass. */
bool tb_sqlite_is_permitted(const tb_sql_call *sql, int action, const char *first, const char *second);
