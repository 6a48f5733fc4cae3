#include "drivers/mssql/schema.h"

#define NAMES "SELECT s.name AS table_schema, o.name AS table_name, "
#define OBJECTS " FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id"
#define CHOSEN " s.name IN (?) AND o.name IN (?)"
#define REMARK(column) \
    "(SELECT CAST(p.value AS nvarchar(4000)) FROM sys.extended_properties p WHERE p.class = 1" \
    " AND p.name = N'MS_Description' AND p.major_id = o.object_id AND p.minor_id = " column ") AS remark"
#define INDEX_PARTS \
    " JOIN sys.indexes i ON i.object_id = o.object_id" \
    " JOIN sys.index_columns part ON part.object_id = i.object_id AND part.index_id = i.index_id AND " \
    "part.key_ordinal > 0" \
    " JOIN sys.columns c ON c.object_id = o.object_id AND c.column_id = part.column_id"

const tb_schema_reader tb_mssql_schema_reader = {
    .dialect = "SQL Server (T-SQL)",
    .name_quote = '[',
    .tables = NAMES "CASE o.type WHEN 'V' THEN N'view' ELSE N'table' END AS kind,"
                    " CASE WHEN s.name = SCHEMA_NAME() THEN 1 ELSE 0 END AS is_bare,"
                    " CASE WHEN SCHEMA_ID(N'INFORMATION_SCHEMA') = SCHEMA_ID(N'information_schema') THEN 1 ELSE 0 END"
                    " AS folds_case,"
                    " (SELECT SUM(p.rows) FROM sys.partitions p WHERE p.object_id = o.object_id AND p.index_id < 2)"
                    " AS row_count, " REMARK("0") OBJECTS " WHERE o.type IN ('U', 'V') AND o.is_ms_shipped = 0",
    .columns =
        NAMES "c.name AS column_name, CONCAT(t.name, CASE"
              " WHEN c.max_length < 0 AND t.name LIKE N'%var%' THEN N'(max)'"
              " WHEN t.name IN (N'nchar', N'nvarchar') THEN CONCAT(N'(', c.max_length / 2, N')')"
              " WHEN t.name IN (N'char', N'varchar', N'binary', N'varbinary') THEN CONCAT(N'(', c.max_length, N')')"
              " WHEN t.name IN (N'decimal', N'numeric') THEN CONCAT(N'(', c.precision, N',', c.scale, N')')"
              " END) AS data_type, CASE WHEN c.is_nullable = 1 THEN 0 ELSE 1 END AS is_required,"
              " d.definition AS column_default, " REMARK("c.column_id") OBJECTS
    " JOIN sys.columns c ON c.object_id = o.object_id"
    " LEFT JOIN sys.types t ON t.user_type_id = c.user_type_id"
    " LEFT JOIN sys.default_constraints d ON d.object_id = c.default_object_id"
    " WHERE" CHOSEN " ORDER BY o.object_id, c.column_id",
    .keys =
        NAMES "k.kind, k.key_name, c.name AS column_name, far_schema.name AS target_schema, far.name AS target_name,"
              " far_column.name AS target_column" OBJECTS " JOIN ("
              "SELECT i.object_id, N'" TB_PRIMARY_KEY "' AS kind, i.name AS key_name, part.key_ordinal AS place,"
              " part.column_id, NULL AS far_id, NULL AS far_column_id FROM sys.indexes i JOIN sys.index_columns part"
              " ON part.object_id = i.object_id AND part.index_id = i.index_id"
              " WHERE i.is_primary_key = 1 AND part.key_ordinal > 0 UNION ALL"
              " SELECT f.parent_object_id, N'" TB_FOREIGN_KEY "', f.name, part.constraint_column_id,"
              " part.parent_column_id, part.referenced_object_id, part.referenced_column_id FROM sys.foreign_keys f"
              " JOIN sys.foreign_key_columns part ON part.constraint_object_id = f.object_id"
              ") k ON k.object_id = o.object_id"
              " JOIN sys.columns c ON c.object_id = o.object_id AND c.column_id = k.column_id"
              " LEFT JOIN sys.objects far ON far.object_id = k.far_id"
              " LEFT JOIN sys.schemas far_schema ON far_schema.schema_id = far.schema_id"
              " LEFT JOIN sys.columns far_column ON far_column.object_id = k.far_id"
              " AND far_column.column_id = k.far_column_id"
              " WHERE (k.far_id IS NULL OR far_column.name IS NOT NULL) AND" CHOSEN
              " ORDER BY o.object_id, k.kind DESC, k.key_name, k.place",
    .indexes = NAMES "CASE WHEN i.is_unique = 1 THEN N'unique index' ELSE N'index' END AS kind, i.name AS key_name,"
                     " c.name AS column_name" OBJECTS INDEX_PARTS " WHERE i.is_primary_key = 0 AND" CHOSEN
                     " ORDER BY o.object_id, i.index_id, part.key_ordinal",
};
