kind: source
name: singlestore-source
type: singlestore
host: ${SINGLESTORE_HOST}
port: ${SINGLESTORE_PORT}
database: ${SINGLESTORE_DATABASE}
user: ${SINGLESTORE_USER}
password: ${SINGLESTORE_PASSWORD}
queryTimeout: 30s
---
kind: tool
name: execute_sql
type: singlestore-execute-sql
source: singlestore-source
description: Runs one SQL statement on the SingleStore database and returns its rows.
---
# SingleStore's JSON functions are not MySQL's, so this gives plain rows.
kind: tool
name: list_tables
type: singlestore-sql
source: singlestore-source
description: Describes tables and views, with one row for each column.
annotations: {readOnlyHint: true}
parameters:
  - {name: table_names, type: string, description: "The tables to describe, separated by commas. Empty means all.", default: ""}
statement: |
  SELECT TABLE_SCHEMA AS schema_name, TABLE_NAME AS object_name, COLUMN_NAME AS column_name, COLUMN_TYPE AS data_type,
    IS_NULLABLE AS is_nullable, COLUMN_KEY AS column_key, COLUMN_DEFAULT AS column_default, COLUMN_COMMENT AS column_comment
  FROM information_schema.COLUMNS, (SELECT CONCAT(',', REPLACE(TRIM(?), ', ', ','), ',') AS wanted) arg
  WHERE TABLE_SCHEMA NOT IN ('information_schema', 'memsql', 'cluster')
    AND (wanted = ',,' OR INSTR(wanted, CONCAT(',', TABLE_NAME, ',')) > 0)
  ORDER BY TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION
---
kind: tool
name: describe_schema
type: singlestore-describe-schema
source: singlestore-source
---
kind: tool
name: search_schema
type: singlestore-search-schema
source: singlestore-source
---
kind: toolset
name: singlestore-database-tools
tools: [execute_sql, list_tables]
