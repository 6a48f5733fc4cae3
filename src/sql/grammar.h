/* What the reader of "sql/statement.h" has to know of an engine and of one session on it. */
#pragma once

#include "sql/facts.h"

enum { TB_MAX_STATEMENT_TOKENS = 500000, TB_MAX_STATEMENT_TABLES = 100000 };

typedef enum {
    TB_FAMILY_SQLITE,
    TB_FAMILY_MARIADB,
    TB_FAMILY_MYSQL,
    TB_FAMILY_MYSQL_LIKE, /* another server that speaks its protocol */

    /* Those of "sql/warehouse.h". */
    TB_FAMILY_CLICKHOUSE,
    TB_FAMILY_SNOWFLAKE,
    TB_FAMILY_TRINO,
    TB_FAMILY_TSQL,
} tb_sql_family;

typedef struct {
    tb_sql_family family;
    tb_sql_dialect dialect;
    bool folds_case; /* in the names of tables and schemas */
    tb_str catalog;  /* which a name of fewer than three parts is in, where there are such */

    /* MySQL's stored functions that have the name of a safe built-in one, in lower case. A call may reach any of them
     * through quotes or a space before its parenthesis, and the second list's even without.
     * On ClickHouse the first list has all functions that users have defined, as they are spelt. */
    tb_names namesakes, plain_namesakes;
} tb_sql_grammar;
