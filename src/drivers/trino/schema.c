#include "drivers/trino/schema.h"

/* The source's own catalog. Trino knows no keys. */
const tb_schema_reader tb_trino_schema_reader = {
    .dialect = "Trino",
    .version = "SELECT 'Trino ' || version()",
    .name_quote = '"',
    .plain_case = TB_NAMES_LOWERED,
    .tables =
        "SELECT table_schema, table_name, CASE WHEN table_type = 'BASE TABLE' THEN 'table' ELSE lower(table_type) END"
        " AS kind, table_schema = lower(current_schema) AS is_bare, table_catalog IN ('system', 'jmx') AS is_indirect"
        " FROM information_schema.tables WHERE table_schema <> 'information_schema'",
    .columns =
        "SELECT table_schema, table_name, column_name, data_type, is_nullable = 'NO' AS is_required, column_default,"
        " comment AS remark FROM information_schema.columns WHERE table_schema IN (?) AND table_name IN (?)"
        " ORDER BY table_schema, table_name, ordinal_position",
};
