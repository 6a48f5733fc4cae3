/* SQLite's part of the SQL pipeline. */
#pragma once

#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_sqlite_verbs;
