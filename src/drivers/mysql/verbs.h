/* MySQL's part of the SQL pipeline. The statement's text decides, and a read-only transaction stands behind that. */
#pragma once

#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_mysql_verbs;
