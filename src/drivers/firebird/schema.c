/* Firebird has no schemas. It pads names with spaces, and each text of a CASE to the longest, hence the TRIMs. */
#include "drivers/firebird/schema.h"

/* In each statement, `r` is what has the table's name. */
#define NAMES "'' AS table_schema, TRIM(TRAILING FROM r.rdb$relation_name) AS table_name"
#define ARE_ASKED_FOR "CAST('' AS varchar(1)) IN (?) AND r.rdb$relation_name IN (?)"

/* Everyone can read the whole catalogue, so the grants tell what to show. User type 8 is a user, and 13 a role. */
static const char tables[] =
    "SELECT " NAMES ", TRIM(IIF(r.rdb$view_blr IS NULL, 'table', 'view')) AS kind, 1 AS is_bare,"
    " r.rdb$description AS remark FROM rdb$relations r WHERE COALESCE(r.rdb$system_flag, 0) = 0"
    " AND (current_user = 'SYSDBA' OR current_role = 'RDB$ADMIN' OR EXISTS (SELECT 1 FROM rdb$user_privileges p"
    "  WHERE p.rdb$relation_name = r.rdb$relation_name AND p.rdb$privilege = 'S'"
    "  AND (p.rdb$user_type = 8 AND p.rdb$user IN (current_user, 'PUBLIC')"
    "   OR p.rdb$user_type = 13 AND p.rdb$user = current_role))"
    "  OR current_user = (SELECT d.rdb$owner_name FROM rdb$relations d WHERE d.rdb$relation_name = 'RDB$DATABASE'))";

/* A default's source starts with the word DEFAULT. */
static const char columns[] =
    "SELECT " NAMES ", TRIM(TRAILING FROM r.rdb$field_name) AS column_name,"
    " TRIM(CASE WHEN t.rdb$field_scale < 0 THEN 'numeric(' || COALESCE(t.rdb$field_precision, 15) || ',' ||"
    "   (-t.rdb$field_scale) || ')'"
    "  WHEN t.rdb$field_type IN (14, 37) THEN TRIM(IIF(t.rdb$field_type = 14, 'char', 'varchar')) || '(' ||"
    "   COALESCE(t.rdb$character_length, t.rdb$field_length) || ')'"
    "  WHEN t.rdb$field_type = 261 THEN IIF(t.rdb$field_sub_type = 1, 'blob sub_type text', 'blob')"
    "  ELSE DECODE(t.rdb$field_type, 7, 'smallint', 8, 'int', 10, 'float', 12, 'date', 13, 'time', 16, 'bigint',"
    "   23, 'boolean', 24, 'decfloat(16)', 25, 'decfloat(34)', 26, 'int128', 27, 'double precision',"
    "   28, 'time with time zone', 29, 'timestamp with time zone', 35, 'timestamp', 'unknown') END) ||"
    " TRIM(IIF(t.rdb$dimensions > 0, '[]', '')) AS data_type,"
    " COALESCE(r.rdb$null_flag, t.rdb$null_flag) AS is_required,"
    " TRIM(SUBSTRING(COALESCE(r.rdb$default_source, t.rdb$default_source) FROM 8)) AS column_default,"
    " r.rdb$description AS remark"
    " FROM rdb$relation_fields r JOIN rdb$fields t ON t.rdb$field_name = r.rdb$field_source"
    " WHERE " ARE_ASKED_FOR " ORDER BY r.rdb$field_position";

/* Each key has an index, and that of a foreign key names the index of its target. */
static const char keys[] =
    "SELECT " NAMES ", LOWER(TRIM(r.rdb$constraint_type)) AS kind, r.rdb$constraint_name AS key_name,"
    " TRIM(TRAILING FROM s.rdb$field_name) AS column_name,"
    " TRIM(TRAILING FROM ti.rdb$relation_name) AS target_name,"
    " TRIM(TRAILING FROM ts.rdb$field_name) AS target_column"
    " FROM rdb$relation_constraints r JOIN rdb$indices i ON i.rdb$index_name = r.rdb$index_name"
    " JOIN rdb$index_segments s ON s.rdb$index_name = i.rdb$index_name"
    " LEFT JOIN rdb$indices ti ON ti.rdb$index_name = i.rdb$foreign_key"
    " LEFT JOIN rdb$index_segments ts"
    "  ON ts.rdb$index_name = ti.rdb$index_name AND ts.rdb$field_position = s.rdb$field_position"
    " WHERE " ARE_ASKED_FOR " AND r.rdb$constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"
    " ORDER BY r.rdb$relation_name, r.rdb$constraint_name, s.rdb$field_position";

static const char indexes[] =
    "SELECT " NAMES ", TRIM(IIF(r.rdb$unique_flag = 1, 'unique index', 'index')) AS kind,"
    " TRIM(TRAILING FROM r.rdb$index_name) AS key_name, IIF(r.rdb$index_name STARTING 'RDB$', 1, 0) AS is_nameless,"
    " TRIM(TRAILING FROM s.rdb$field_name) AS column_name, 'an expression' AS expression"
    " FROM rdb$indices r LEFT JOIN rdb$index_segments s ON s.rdb$index_name = r.rdb$index_name"
    " WHERE " ARE_ASKED_FOR " AND COALESCE(r.rdb$index_inactive, 0) = 0"
    " AND NOT EXISTS (SELECT 1 FROM rdb$relation_constraints k"
    "  WHERE k.rdb$index_name = r.rdb$index_name AND k.rdb$constraint_type <> 'UNIQUE')"
    " ORDER BY r.rdb$relation_name, r.rdb$index_name, s.rdb$field_position";

const tb_schema_reader tb_firebird_schema_reader = {
    .dialect = "Firebird",
    .version = "SELECT 'Firebird ' || rdb$get_context('SYSTEM', 'ENGINE_VERSION') FROM rdb$database",
    .name_quote = '"',
    .plain_case = TB_NAMES_RAISED,
    .tables = tables,
    .columns = columns,
    .keys = keys,
    .indexes = indexes,
};
