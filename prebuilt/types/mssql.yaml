# The catalogue tool of SQL Server 2017 and later. JSON_QUERY marks a text as JSON, so that it is not quoted again.

name: mssql-list-tables
type: mssql-sql
description: >-
  Describes tables: their columns, constraints, indexes and triggers, or only their names.
annotations: {readOnlyHint: true}
parameters:
  - {name: table_names, type: string, description: "The tables to describe, separated by commas. Empty means all.", default: ""}
  - name: output_format
    type: string
    description: '"simple" for names only, or "detailed".'
    default: detailed
    allowedValues: [simple, detailed]
bindAllowedTables: true
statement: |
  WITH note AS (
    SELECT major_id AS object_id, minor_id AS column_id, CAST(value AS nvarchar(max)) AS words
    FROM sys.extended_properties WHERE class = 1 AND name = N'MS_Description'
  ),
  named_column AS (
    SELECT object_id, column_id, CAST(name AS nvarchar(max)) COLLATE DATABASE_DEFAULT AS plain,
      CAST(CONCAT(N'"', STRING_ESCAPE(name, 'json'), N'"') AS nvarchar(max)) COLLATE DATABASE_DEFAULT AS quoted
    FROM sys.columns
  ),
  index_key AS (
    SELECT part.object_id, part.index_id,
      CONCAT(N'[', STRING_AGG(IIF(part.is_included_column = 0, c.quoted, NULL), N',')
        WITHIN GROUP (ORDER BY part.key_ordinal), N']') AS json_list,
      STRING_AGG(IIF(part.is_included_column = 0, c.plain + IIF(part.is_descending_key = 1, N' DESC', N''), NULL), N', ')
        WITHIN GROUP (ORDER BY part.key_ordinal) AS keyed,
      STRING_AGG(IIF(part.is_included_column = 1, c.plain, NULL), N', ') WITHIN GROUP (ORDER BY part.key_ordinal) AS included
    FROM sys.index_columns part JOIN named_column c ON c.object_id = part.object_id AND c.column_id = part.column_id
    GROUP BY part.object_id, part.index_id
  ),
  link AS (
    SELECT part.constraint_object_id AS object_id,
      CONCAT(N'[', STRING_AGG(own.quoted, N',') WITHIN GROUP (ORDER BY part.constraint_column_id), N']') AS own_list,
      CONCAT(N'[', STRING_AGG(far.quoted, N',') WITHIN GROUP (ORDER BY part.constraint_column_id), N']') AS far_list
    FROM sys.foreign_key_columns part
    JOIN named_column own ON own.object_id = part.parent_object_id AND own.column_id = part.parent_column_id
    JOIN named_column far ON far.object_id = part.referenced_object_id AND far.column_id = part.referenced_column_id
    GROUP BY part.constraint_object_id
  ),
  table_rule AS (
    SELECT o.parent_object_id AS object_id, o.name,
      CASE o.type WHEN 'PK' THEN N'PRIMARY_KEY' WHEN 'UQ' THEN N'UNIQUE' WHEN 'F' THEN N'FOREIGN KEY' ELSE N'CHECK' END AS kind,
      COALESCE(checked.definition COLLATE DATABASE_DEFAULT,
        IIF(o.type = 'PK', N'PRIMARY KEY (', N'UNIQUE (') + index_key.keyed + N')') AS definition,
      COALESCE(index_key.json_list, link.own_list, N'[]') AS own_list, COALESCE(link.far_list, N'[]') AS far_list,
      OBJECT_SCHEMA_NAME(fk.referenced_object_id) + N'.' + OBJECT_NAME(fk.referenced_object_id) AS far_table
    FROM sys.objects o
    LEFT JOIN sys.check_constraints checked ON checked.object_id = o.object_id
    LEFT JOIN sys.key_constraints k ON k.object_id = o.object_id
    LEFT JOIN index_key ON index_key.object_id = k.parent_object_id AND index_key.index_id = k.unique_index_id
    LEFT JOIN sys.foreign_keys fk ON fk.object_id = o.object_id
    LEFT JOIN link ON link.object_id = o.object_id
    WHERE o.type IN ('PK', 'UQ', 'F', 'C')
  )
  SELECT s.name AS schema_name, t.name AS object_name,
    IIF(@output_format = N'simple', (SELECT t.name AS name FOR JSON PATH, WITHOUT_ARRAY_WRAPPER), (
      SELECT s.name AS schema_name, t.name AS object_name,
        IIF((SELECT MAX(partition_number) FROM sys.partitions p WHERE p.object_id = t.object_id) > 1,
          N'PARTITIONED TABLE', N'TABLE') AS object_type,
        USER_NAME(COALESCE(t.principal_id, s.principal_id)) AS owner,
        (SELECT words FROM note WHERE note.object_id = t.object_id AND note.column_id = 0) AS comment,
        JSON_QUERY(COALESCE((
          SELECT c.name AS column_name,
            CONCAT(UPPER(kind.name), CASE
              WHEN kind.name LIKE N'%char' OR kind.name LIKE N'%binary' THEN
                CONCAT(N'(', IIF(c.max_length < 0, N'MAX', CONCAT(N'', c.max_length / IIF(kind.name LIKE N'n%', 2, 1))), N')')
              WHEN kind.name IN (N'decimal', N'numeric') THEN CONCAT(N'(', c.precision, N',', c.scale, N')')
              WHEN kind.name IN (N'time', N'datetime2', N'datetimeoffset') THEN CONCAT(N'(', c.scale, N')')
            END) AS data_type,
            c.column_id AS column_ordinal_position, CAST(IIF(c.is_nullable = 1, 0, 1) AS bit) AS is_not_nullable,
            fallback.definition AS column_default, note.words AS column_comment
          FROM sys.columns c
          CROSS APPLY (SELECT COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id)) AS name) kind
          LEFT JOIN sys.default_constraints fallback ON fallback.object_id = c.default_object_id
          LEFT JOIN note ON note.object_id = c.object_id AND note.column_id = c.column_id
          WHERE c.object_id = t.object_id ORDER BY c.column_id FOR JSON PATH), N'[]')) AS [columns],
        JSON_QUERY(COALESCE((
          SELECT r.name AS constraint_name, r.kind AS constraint_type, r.definition AS constraint_definition,
            JSON_QUERY(r.own_list) AS constraint_columns, r.far_table AS foreign_key_referenced_table,
            JSON_QUERY(r.far_list) AS foreign_key_referenced_columns
          FROM table_rule r WHERE r.object_id = t.object_id ORDER BY r.name FOR JSON PATH), N'[]')) AS [constraints],
        JSON_QUERY(COALESCE((
          SELECT i.name AS index_name,
            CONCAT(N'COLUMNS: (', COALESCE(index_key.keyed, N'N/A'), N')', N' INCLUDE: (' + index_key.included + N')',
              N' FILTER: (' + i.filter_definition COLLATE DATABASE_DEFAULT + N')') AS index_definition,
            i.is_unique, i.is_primary_key AS is_primary, i.type_desc AS index_method,
            JSON_QUERY(COALESCE(index_key.json_list, N'[]')) AS index_columns
          FROM sys.indexes i LEFT JOIN index_key ON index_key.object_id = i.object_id AND index_key.index_id = i.index_id
          WHERE i.object_id = t.object_id AND i.index_id > 0 ORDER BY i.index_id FOR JSON PATH), N'[]')) AS [indexes],
        JSON_QUERY(COALESCE((
          SELECT g.name AS trigger_name, body.definition AS trigger_definition,
            IIF(g.is_disabled = 1, N'DISABLED', N'ENABLED') AS trigger_enabled_state
          FROM sys.triggers g LEFT JOIN sys.sql_modules body ON body.object_id = g.object_id
          WHERE g.parent_class = 1 AND g.parent_id = t.object_id ORDER BY g.name FOR JSON PATH), N'[]')) AS [triggers]
      FOR JSON PATH, WITHOUT_ARRAY_WRAPPER)) AS object_details
  FROM sys.tables t JOIN sys.schemas s ON s.schema_id = t.schema_id
  WHERE t.is_ms_shipped = 0
    AND (TRIM(@table_names) = N'' OR t.name IN (SELECT TRIM(value) FROM STRING_SPLIT(@table_names, N',')))
    AND (@allowedTables IS NULL OR EXISTS (
      SELECT 1 FROM OPENJSON(@allowedTables) WITH (entry nvarchar(400) '$') listed
      WHERE listed.entry COLLATE DATABASE_DEFAULT IN (
        s.name + N'.*', s.name + N'.' + t.name, IIF(s.name = SCHEMA_NAME(), t.name, NULL))))
  ORDER BY s.name, t.name
