/* The second wall behind the guards: what a model's judged statement may do, as SQLite's authorizer reports it. */
#pragma once

#include "sql/facts.h"

/* `action`, `first` and `second` are the arguments of sqlite3_set_authorizer's callback. */
bool tb_sqlite_is_permitted(tb_sql_names allowed_functions, bool stops_writes, int action, const char *first,
                            const char *second);
