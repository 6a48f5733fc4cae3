/* PostgreSQL's part of the SQL pipeline. `begin` sends nothing, and `execute` as much of the ending as it can, so that
 * a call keeps to one round trip. */
#pragma once

#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_pg_verbs;
