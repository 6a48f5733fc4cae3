/* ClickHouse reserves no word, so a scanner can be led to overlook a table or a call. These two verbs of
 * "engine/sql_verbs.h" put the server's own parser behind it. */
#pragma once

#include "engine/sql_verbs.h"

bool tb_clickhouse_cross_check(tb_sql_call *sql, const tb_query *query, tb_error *err);
bool tb_clickhouse_can_cross_check(tb_sql_call *sql, tb_error *err);
