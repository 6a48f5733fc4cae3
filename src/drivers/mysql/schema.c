#include "drivers/mysql/schema.h"

#include "drivers/mysql/catalog.h"

#define NAMES "TABLE_SCHEMA AS table_schema, TABLE_NAME AS table_name"
#define ARE_ASKED_FOR "TABLE_SCHEMA IN (?) AND TABLE_NAME IN (?)"
#define ARE_THE_USERS \
    "LOWER(TABLE_SCHEMA) NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys', 'metrics_schema', " \
    "'oceanbase', 'memsql')"
#define IS_READABLE "FIND_IN_SET('select', PRIVILEGES)"

/* The catalogue compares and sorts names without case, even where two tables differ only in that. */
#define EXACT_NAME "CAST(CONCAT(HEX(TABLE_SCHEMA), '.', HEX(TABLE_NAME)) AS CHAR(800) CHARACTER SET ascii)"
#define BY_TABLE "CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY)"

/* TABLES also lists those that the user may only write to. Its TABLE_ROWS would have MariaDB open each one. */
static const char tables[] =
    "SELECT " NAMES ", IF(TABLE_TYPE LIKE '%VIEW', 'view', 'table') AS kind,"
    " IF(@@lower_case_table_names = 0, CAST(TABLE_SCHEMA AS BINARY) = CAST(DATABASE() AS BINARY),"
    "  LOWER(TABLE_SCHEMA) = LOWER(DATABASE())) AS is_bare,"
    " @@lower_case_table_names <> 0 AS folds_case, NOT " TB_MYSQL_IS_PLAIN " AS is_indirect,"
    " IF(TABLE_TYPE LIKE '%VIEW', '', TABLE_COMMENT) AS remark"
    " FROM information_schema.TABLES WHERE " ARE_THE_USERS " AND " EXACT_NAME " IN (SELECT " EXACT_NAME
    "  FROM information_schema.COLUMNS WHERE " ARE_THE_USERS " AND " IS_READABLE ")" TB_MYSQL_ALL_ROWS;

/* A whole number's display width means nothing, except that tinyint(1) is a boolean. */
static const char columns[] =
    "SELECT " NAMES ", COLUMN_NAME AS column_name, COLUMN_TYPE AS data_type,"
    " IF(DATA_TYPE LIKE '%int' AND COLUMN_TYPE <> 'tinyint(1)',"
    "  CONCAT(DATA_TYPE, IF(COLUMN_TYPE LIKE '%unsigned%', ' unsigned', '')), NULL) AS short_type,"
    " IS_NULLABLE = 'NO' AS is_required, NULLIF(COLUMN_DEFAULT, 'NULL') AS column_default, COLUMN_COMMENT AS remark"
    " FROM information_schema.COLUMNS WHERE " ARE_ASKED_FOR " AND " IS_READABLE
    " ORDER BY ORDINAL_POSITION" TB_MYSQL_ALL_ROWS;

static const char keys[] =
    "SELECT " NAMES ", IF(REFERENCED_TABLE_NAME IS NULL, '" TB_PRIMARY_KEY "', '" TB_FOREIGN_KEY "') AS kind,"
    " CONSTRAINT_NAME AS key_name, COLUMN_NAME AS column_name, REFERENCED_TABLE_SCHEMA AS target_schema,"
    " REFERENCED_TABLE_NAME AS target_name, REFERENCED_COLUMN_NAME AS target_column"
    " FROM information_schema.KEY_COLUMN_USAGE WHERE " ARE_ASKED_FOR
    " AND (CONSTRAINT_NAME = 'PRIMARY' OR REFERENCED_TABLE_NAME IS NOT NULL)"
    " ORDER BY " BY_TABLE ", CONSTRAINT_NAME, ORDINAL_POSITION" TB_MYSQL_ALL_ROWS;

static const char indexes[] = "SELECT " NAMES ", CONCAT(IF(NON_UNIQUE = 0, 'unique ', ''),"
                              "  IF(INDEX_TYPE = 'BTREE', '', CONCAT(LOWER(INDEX_TYPE), ' ')), 'index') AS kind,"
                              " INDEX_NAME AS key_name, COLUMN_NAME AS column_name, 'an expression' AS expression"
                              " FROM information_schema.STATISTICS WHERE " ARE_ASKED_FOR " AND INDEX_NAME <> 'PRIMARY'"
                              " ORDER BY " BY_TABLE ", INDEX_NAME, SEQ_IN_INDEX" TB_MYSQL_ALL_ROWS;

const tb_schema_reader tb_mysql_schema_reader = {
    .dialect = "MySQL",
    .version = "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '), SUBSTRING_INDEX(VERSION(), '-', 1))"
               " LIMIT 1",
    .name_quote = '`',
    .tables = tables,
    .columns = columns,
    .keys = keys,
    .indexes = indexes,
    .sizes = "SELECT " NAMES ", NULLIF(TABLE_ROWS, 0) AS row_count FROM information_schema.TABLES"
             " WHERE " ARE_ASKED_FOR TB_MYSQL_ALL_ROWS,
};

/* Its catalogue only imitates MySQL's, and has no rights or keys. */
const tb_schema_reader tb_mindsdb_schema_reader = {
    .dialect = "MindsDB",
    .name_quote = '`',
    .tables = "SELECT " NAMES ", 'table' AS kind FROM information_schema.TABLES WHERE " ARE_THE_USERS,
    .columns = "SELECT " NAMES ", COLUMN_NAME AS column_name, DATA_TYPE AS data_type FROM information_schema.COLUMNS"
               " WHERE " ARE_ASKED_FOR " ORDER BY ORDINAL_POSITION",
};
