/* What the server's catalogue says of tables. */
#pragma once

#include "drivers/mysql/link.h"
#include "engine/sql_verbs.h"

/* Engines whose tables draw on other tables, and databases that tell of the server. */
#define TB_MYSQL_IS_PLAIN \
    "(TABLE_TYPE IN ('BASE TABLE', 'SYSTEM VERSIONED') AND UPPER(ENGINE) NOT IN ('CONNECT', 'FEDERATED', " \
    "'MRG_MYISAM', 'OQGRAPH', 'SPHINX', 'SPIDER') AND LOWER(TABLE_SCHEMA) NOT IN ('information_schema', 'mysql', " \
    "'performance_schema', 'sys'))"

#define TB_MYSQL_ALL_ROWS " LIMIT 1000000" /* whatever sql_select_limit says */

/* Gives each table what it wants. The link has learnt its grammar, and `arena` is the call's. */
bool tb_mysql_resolve(tb_mysql_link *link, tb_arena *arena, tb_statement *statement, tb_error *err);
bool tb_mysql_find(tb_mysql_link *link, tb_arena *arena, tb_table_search *search, tb_error *err);
