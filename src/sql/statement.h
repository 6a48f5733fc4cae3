/* What a statement does, which tables it names and which functions it calls, read from its
 * tokens in linear time. Where the text leaves doubt, a name counts as a table. The result lives in the arena
 * and borrows from the text and the grammar. */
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

tb_statement tb_statement_read(tb_arena *arena, const tb_sql_grammar *grammar, tb_str sql);

/* Where a connection takes a name without a schema to be. */
typedef struct {
    tb_str home;    /* for an entry of a list */
    tb_str current; /* for a statement */
} tb_sql_schemas;

tb_table_identity tb_sql_identify(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_sql_name name);
void tb_sql_identify_functions(const tb_sql_grammar *grammar, tb_sql_schemas schemas, tb_statement *statement);

/* Whether the text holds nothing but white space, comments and semicolons. */
bool tb_sql_is_empty(const tb_sql_dialect *dialect, tb_str sql);
