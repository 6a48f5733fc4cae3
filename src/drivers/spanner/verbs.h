#pragma once

#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_spanner_googlesql_verbs, tb_spanner_postgres_verbs;
