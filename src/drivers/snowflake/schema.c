#include "drivers/snowflake/schema.h"

/* The source's own database. Its catalogue does not tell the columns of keys. */
const tb_schema_reader tb_snowflake_schema_reader = {
    .dialect = "Snowflake",
    .name_quote = '"',
    .plain_case = TB_NAMES_RAISED,
    .tables =
        "SELECT table_schema, table_name, CASE WHEN table_type = 'BASE TABLE' THEN 'table' ELSE LOWER(table_type) END"
        " AS kind, table_schema = CURRENT_SCHEMA() AS is_bare, table_type <> 'BASE TABLE' AS is_indirect, row_count,"
        " comment AS remark FROM information_schema.tables WHERE table_schema <> 'INFORMATION_SCHEMA'",
    .columns = "SELECT table_schema, table_name, column_name, CASE WHEN data_type = 'NUMBER'"
               " THEN 'NUMBER(' || numeric_precision || ',' || numeric_scale || ')' ELSE data_type END AS data_type,"
               " is_nullable = 'NO' AS is_required, column_default, comment AS remark FROM information_schema.columns"
               " WHERE table_schema IN (?) AND table_name IN (?) ORDER BY table_schema, table_name, ordinal_position",
};
