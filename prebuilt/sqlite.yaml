kind: source
name: sqlite-source
type: sqlite
database: ${SQLITE_DATABASE}
readOnly: ${SQLITE_READONLY:}
writeMode: ${SQLITE_WRITE_MODE:}
allowedTables: ${SQLITE_ALLOWED_TABLES:}
allowedFunctions: ${SQLITE_ALLOWED_FUNCTIONS:}
queryTimeout: ${SQLITE_QUERY_TIMEOUT:}
maxQueryResultRows: ${SQLITE_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${SQLITE_MAX_RESULT_BYTES:}
maxRowsAffected: ${SQLITE_MAX_ROWS_AFFECTED:}
resultFormat: ${SQLITE_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: sqlite-execute-sql
source: sqlite-source
description: Runs SQL on the SQLite database and returns its rows.
---
kind: tool
name: list_tables
type: sqlite-sql
source: sqlite-source
description: >-
  Describes tables: their columns, constraints, indexes and triggers, or only their names.
  In a large database, find the names with search_schema first.
parameters:
  - name: table_names
    type: string
    description: The tables to describe, separated by commas. Empty means all.
    default: ""
  - name: output_format
    type: string
    description: '"simple" for names only, or "detailed".'
    default: detailed
bindAllowedTables: true
bindTableRules: true
statement: |
  WITH shown AS (
    SELECT t.name, t.type FROM sqlite_master t
    WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND (?3 IS NULL OR EXISTS (
      SELECT 1 FROM json_each(?3) WHERE value COLLATE NOCASE IN (t.name, 'main.' || t.name, 'main.*')))
      AND (?4 IS NULL OR EXISTS (
        SELECT 1 FROM pragma_table_list(t.name) l,
          json_each(coalesce(json_extract(?4, iif(l.type = 'table', '$.filtered', '$.named')), '["main.*"]'))
        WHERE value COLLATE NOCASE IN (t.name, 'main.' || t.name, 'main.*')))
  ),
  hidden AS (SELECT value AS name FROM json_each(?4, '$.columns'))
  SELECT CASE ?2 WHEN 'simple' THEN json_object('name', t.name) ELSE json_object(
    'schema_name', 'main',
    'object_name', t.name,
    'object_type', t.type,
    'columns', json((
      SELECT json_group_array(json_object(
        'column_name', c.name, 'data_type', c.type, 'ordinal_position', c.cid, 'is_not_nullable', c."notnull",
        'column_default', c.dflt_value, 'is_primary_key', c.pk > 0))
      FROM pragma_table_xinfo(t.name) c WHERE c.hidden <> 1 AND NOT EXISTS (
        SELECT 1 FROM json_each(?4, '$.hidden') WHERE substr(value, instr(value, '.') + 1) COLLATE NOCASE
          IN ('*.' || c.name, t.name || '.' || c.name)))),
    'constraints', json((
      SELECT json_group_array(json(entry)) FROM (
        SELECT json_object(
          'constraint_name', 'PRIMARY', 'constraint_type', 'PRIMARY KEY',
          'constraint_columns', json_group_array(name)) AS entry
        FROM (SELECT name FROM pragma_table_info(t.name) WHERE pk ORDER BY pk) GROUP BY NULL
        UNION ALL
        SELECT json_object(
          'constraint_name', 'fk_' || t.name || '_' || k.id, 'constraint_type', 'FOREIGN KEY',
          'constraint_columns', json_group_array(k."from"), 'foreign_key_referenced_table', k."table",
          'foreign_key_referenced_columns', json_group_array(
            coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1))))
        FROM pragma_foreign_key_list(t.name) k
        WHERE coalesce(?3, ?4) IS NULL OR k."table" COLLATE NOCASE IN (SELECT name FROM shown) GROUP BY k.id
        UNION ALL
        SELECT json_object(
          'constraint_name', i.name, 'constraint_type', 'UNIQUE',
          'constraint_columns', json((SELECT json_group_array(name) FROM pragma_index_info(i.name))))
        FROM pragma_index_list(t.name) i WHERE i."unique" AND i.origin <> 'pk')
      WHERE NOT EXISTS (SELECT 1 FROM hidden WHERE instr(lower(entry), json_quote(name))))),
    'indexes', json((
      SELECT json_group_array(json_object(
        'index_name', i.name, 'is_unique', i."unique", 'is_primary', i.origin = 'pk',
        'index_columns', json((SELECT json_group_array(name) FROM pragma_index_info(i.name)))))
      FROM pragma_index_list(t.name) i
      WHERE NOT EXISTS (SELECT 1 FROM pragma_index_info(i.name) WHERE lower(name) IN hidden))),
    'triggers', json((
      SELECT json_group_array(json_object(
        'trigger_name', g.name, 'trigger_definition', iif(coalesce(?3, ?4) IS NULL, g.sql, NULL)))
      FROM sqlite_master g WHERE g.type = 'trigger' AND g.tbl_name = t.name COLLATE NOCASE))
  ) END AS object_details
  FROM shown t
  WHERE trim(?1) = '' OR instr(lower(',' || replace(trim(?1), ', ', ',') || ','), lower(',' || t.name || ','))
---
kind: tool
name: describe_schema
type: sqlite-describe-schema
source: sqlite-source
---
kind: tool
name: search_schema
type: sqlite-search-schema
source: sqlite-source
---
kind: toolset
name: sqlite_database_tools
tools: [execute_sql, list_tables]
