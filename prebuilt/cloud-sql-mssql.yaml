kind: source
name: cloudsql-mssql-source
type: cloud-sql-mssql
project: ${CLOUD_SQL_MSSQL_PROJECT}
region: ${CLOUD_SQL_MSSQL_REGION}
instance: ${CLOUD_SQL_MSSQL_INSTANCE}
database: ${CLOUD_SQL_MSSQL_DATABASE}
user: ${CLOUD_SQL_MSSQL_USER}
password: ${CLOUD_SQL_MSSQL_PASSWORD}
ipType: ${CLOUD_SQL_MSSQL_IP_TYPE:public}
readOnly: ${CLOUD_SQL_MSSQL_READONLY:}
writeMode: ${CLOUD_SQL_MSSQL_WRITE_MODE:}
allowedTables: ${CLOUD_SQL_MSSQL_ALLOWED_TABLES:}
allowedFunctions: ${CLOUD_SQL_MSSQL_ALLOWED_FUNCTIONS:}
queryTimeout: ${CLOUD_SQL_MSSQL_QUERY_TIMEOUT:30s}
maxQueryResultRows: ${CLOUD_SQL_MSSQL_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${CLOUD_SQL_MSSQL_MAX_RESULT_BYTES:}
resultFormat: ${CLOUD_SQL_MSSQL_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: mssql-execute-sql
source: cloudsql-mssql-source
description: Runs T-SQL on SQL Server and returns its first set of rows.
---
kind: tool
name: list_tables
type: mssql-list-tables
source: cloudsql-mssql-source
---
kind: tool
name: describe_schema
type: mssql-describe-schema
source: cloudsql-mssql-source
---
kind: tool
name: search_schema
type: mssql-search-schema
source: cloudsql-mssql-source
---
kind: toolset
name: data
tools: [execute_sql, list_tables]
