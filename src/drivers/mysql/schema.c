#include "drivers/mysql/schema.h"

#include "drivers/mysql/catalog.h"

#define NAMES "TABLE_SCHEMA AS table_schema, TABLE_NAME AS table_name"
#define ARE_ASKED_FOR "TABLE_SCHEMA IN (?) AND TABLE_NAME IN (?)"
#define ARE_THE_USERS \
    "LOWER(TABLE_SCHEMA) NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys', 'metrics_schema', " \
    "'oceanbase', 'memsql')"
#define IS_READABLE "FIND_IN_SET('select', PRIVILEGES)"

/* The catalogue compares and sorts names without case, even where two tables differ only in that. */
#define BY_TABLE "CAST(TABLE_SCHEMA AS BINARY), CAST(TABLE_NAME AS BINARY)"

/* TABLES also lists those that the user may only write to, so COLUMNS has to agree. The two meet in a GROUP BY, since
 * MariaDB would join them row by row. TABLE_ROWS is left to `sizes`: for it, MariaDB opens each table. */
static const char tables[] =
    "SELECT MIN(in_schema) AS table_schema, MIN(name) AS table_name, IF(MAX(is_view), 'view', 'table') AS kind,"
    " IF(@@lower_case_table_names = 0, CAST(MIN(in_schema) AS BINARY) = CAST(DATABASE() AS BINARY),"
    "  LOWER(MIN(in_schema)) = LOWER(DATABASE())) AS is_bare,"
    " @@lower_case_table_names <> 0 AS folds_case, MAX(is_plain) IS NOT TRUE AS is_indirect, MAX(note) AS remark FROM ("
    " SELECT TABLE_SCHEMA AS in_schema, TABLE_NAME AS name, TABLE_TYPE LIKE '%VIEW' AS is_view, " TB_MYSQL_IS_PLAIN
    "  AS is_plain, IF(TABLE_TYPE LIKE '%VIEW', '', TABLE_COMMENT) AS note, 0 AS is_readable"
    "  FROM information_schema.TABLES WHERE " ARE_THE_USERS
    " UNION ALL SELECT MIN(TABLE_SCHEMA), MIN(TABLE_NAME), NULL, NULL, NULL, 1"
    "  FROM information_schema.COLUMNS WHERE " ARE_THE_USERS " AND " IS_READABLE " GROUP BY " BY_TABLE
    ") parts GROUP BY CAST(in_schema AS BINARY), CAST(name AS BINARY)"
    " HAVING MAX(is_readable) AND MAX(is_view) IS NOT NULL" TB_MYSQL_ALL_ROWS;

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
