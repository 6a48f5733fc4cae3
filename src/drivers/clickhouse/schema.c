#include "drivers/clickhouse/schema.h"

/* Only these engines hold rows of their own. A materialized view keeps its rows in a table named .inner. */
#define TABLES(more_columns) \
    "SELECT database AS table_schema, name AS table_name," \
    " multiIf(engine = 'MaterializedView', 'materialized view', engine LIKE '%View', 'view'," \
    "  engine = 'Dictionary', 'dictionary', 'table') AS kind," \
    " NOT (engine LIKE '%MergeTree' OR engine LIKE '%Log' OR engine = 'Memory') AS is_indirect," \
    " database = currentDatabase() AS is_bare" more_columns " FROM system.tables" \
    " WHERE lower(database) NOT IN ('system', 'information_schema', '') AND name NOT LIKE '.inner%'"

const tb_schema_reader tb_clickhouse_schema_reader = {
    .dialect = "ClickHouse",
    .version = "SELECT concat('ClickHouse ', version())",
    .name_quote = '`',
    .tables = TABLES(", total_rows AS row_count, comment AS remark"),
    .tables_of_old_servers = TABLES(""),
    .columns = "SELECT database AS table_schema, table AS table_name, name AS column_name, type AS data_type,"
               " default_expression AS column_default, comment AS remark FROM system.columns"
               " WHERE database IN (?) AND table IN (?)",
    /* Its primary key is a sparse index, and not unique, so it does not count among the keys. */
    .indexes = "SELECT database AS table_schema, name AS table_name, kind, expression FROM system.tables"
               " ARRAY JOIN ['sorted by', 'partitioned by'] AS kind, [sorting_key, partition_key] AS expression"
               " WHERE database IN (?) AND name IN (?)",
};
