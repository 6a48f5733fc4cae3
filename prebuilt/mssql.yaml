kind: source
name: mssql-source
type: mssql
host: ${MSSQL_HOST:localhost}
port: ${MSSQL_PORT:1433}
database: ${MSSQL_DATABASE}
user: ${MSSQL_USER}
password: ${MSSQL_PASSWORD}
readOnly: ${MSSQL_READONLY:}
writeMode: ${MSSQL_WRITE_MODE:}
allowedTables: ${MSSQL_ALLOWED_TABLES:}
allowedFunctions: ${MSSQL_ALLOWED_FUNCTIONS:}
queryTimeout: ${MSSQL_QUERY_TIMEOUT:30s}
maxQueryResultRows: ${MSSQL_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${MSSQL_MAX_RESULT_BYTES:}
resultFormat: ${MSSQL_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: mssql-execute-sql
source: mssql-source
description: Runs T-SQL on SQL Server and returns its first set of rows.
---
kind: tool
name: list_tables
type: mssql-list-tables
source: mssql-source
---
kind: tool
name: describe_schema
type: mssql-describe-schema
source: mssql-source
---
kind: tool
name: search_schema
type: mssql-search-schema
source: mssql-source
---
kind: toolset
name: data
tools: [execute_sql, list_tables]
