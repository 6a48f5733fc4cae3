kind: source
name: snowflake-source
type: snowflake
account: ${SNOWFLAKE_ACCOUNT}
user: ${SNOWFLAKE_USER}
password: ${SNOWFLAKE_PASSWORD}
database: ${SNOWFLAKE_DATABASE}
schema: ${SNOWFLAKE_SCHEMA}
warehouse: ${SNOWFLAKE_WAREHOUSE}
role: ${SNOWFLAKE_ROLE}
readOnly: ${SNOWFLAKE_READONLY:}
writeMode: ${SNOWFLAKE_WRITE_MODE:}
allowedTables: ${SNOWFLAKE_ALLOWED_TABLES:}
allowedFunctions: ${SNOWFLAKE_ALLOWED_FUNCTIONS:}
queryTimeout: ${SNOWFLAKE_QUERY_TIMEOUT:30s}
maxQueryResultRows: ${SNOWFLAKE_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${SNOWFLAKE_MAX_RESULT_BYTES:}
resultFormat: ${SNOWFLAKE_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: snowflake-execute-sql
source: snowflake-source
description: Runs one Snowflake SQL statement and returns its rows.
---
kind: tool
name: list_tables
type: snowflake-sql
source: snowflake-source
description: Describes the tables of the source's schema, with their columns and constraints.
annotations: {readOnlyHint: true}
parameters:
  - {name: table_names, type: string, description: "The tables to describe, separated by commas. Empty means all."}
bindAllowedTables: true
statement: |
  WITH column_list AS (
    SELECT table_name, ARRAY_AGG(OBJECT_CONSTRUCT(
        'column_name', column_name, 'data_type', data_type, 'ordinal_position', ordinal_position,
        'is_nullable', is_nullable, 'column_default', column_default, 'column_comment', comment
      )) WITHIN GROUP (ORDER BY ordinal_position) AS items
    FROM information_schema.columns WHERE table_schema = CURRENT_SCHEMA() GROUP BY table_name
  ),
  constraint_list AS (
    SELECT table_name,
      ARRAY_AGG(OBJECT_CONSTRUCT('constraint_name', constraint_name, 'constraint_type', constraint_type)) AS items
    FROM information_schema.table_constraints
    WHERE table_catalog = CURRENT_DATABASE() AND table_schema = CURRENT_SCHEMA() GROUP BY table_name
  )
  SELECT t.table_schema AS schema_name, t.table_name AS object_name,
    OBJECT_CONSTRUCT(
      'schema_name', t.table_schema, 'object_name', t.table_name, 'object_type', t.table_type,
      'owner', t.table_owner, 'comment', t.comment,
      'columns', COALESCE(c.items, ARRAY_CONSTRUCT()), 'constraints', COALESCE(k.items, ARRAY_CONSTRUCT())
    ) AS object_details
  FROM information_schema.tables t
  LEFT JOIN column_list c ON c.table_name = t.table_name
  LEFT JOIN constraint_list k ON k.table_name = t.table_name
  WHERE t.table_schema = CURRENT_SCHEMA() AND t.table_type = 'BASE TABLE'
    AND (TRIM(:1) = '' OR CONTAINS(',' || REPLACE(LOWER(TRIM(:1)), ', ', ',') || ',', ',' || LOWER(t.table_name) || ','))
    AND (:2 IS NULL OR CONTAINS(:2, '"' || t.table_name || '"') OR CONTAINS(:2, '"' || t.table_schema || '.*"')
      OR CONTAINS(:2, '"' || t.table_schema || '.' || t.table_name || '"'))
  ORDER BY t.table_name
---
kind: tool
name: describe_schema
type: snowflake-describe-schema
source: snowflake-source
---
kind: tool
name: search_schema
type: snowflake-search-schema
source: snowflake-source
---
kind: toolset
name: snowflake_tools
tools: [execute_sql, list_tables]
