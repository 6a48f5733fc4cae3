kind: source
name: mysql-source
type: mysql
host: ${MYSQL_HOST:localhost}
port: ${MYSQL_PORT:3306}
database: ${MYSQL_DATABASE}
user: ${MYSQL_USER}
password: ${MYSQL_PASSWORD}
queryParams: ${MYSQL_QUERY_PARAMS:}
readOnly: ${MYSQL_READONLY:}
writeMode: ${MYSQL_WRITE_MODE:}
allowedTables: ${MYSQL_ALLOWED_TABLES:}
allowedFunctions: ${MYSQL_ALLOWED_FUNCTIONS:}
queryTimeout: ${MYSQL_QUERY_TIMEOUT:30s}
maxQueryResultRows: ${MYSQL_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${MYSQL_MAX_RESULT_BYTES:}
maxRowsAffected: ${MYSQL_MAX_ROWS_AFFECTED:}
resultFormat: ${MYSQL_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: mysql-execute-sql
source: mysql-source
description: Runs one SQL statement on the MySQL database and returns its rows.
---
kind: tool
name: list_tables
type: mysql-list-tables
source: mysql-source
---
kind: tool
name: describe_schema
type: mysql-describe-schema
source: mysql-source
---
kind: tool
name: search_schema
type: mysql-search-schema
source: mysql-source
---
kind: tool
name: get_query_plan
type: mysql-get-query-plan
source: mysql-source
---
kind: tool
name: list_active_queries
type: mysql-list-active-queries
source: mysql-source
---
kind: tool
name: list_all_locks
type: mysql-list-all-locks
source: mysql-source
---
kind: tool
name: list_table_fragmentation
type: mysql-list-table-fragmentation
source: mysql-source
---
kind: tool
name: list_table_stats
type: mysql-list-table-stats
source: mysql-source
---
kind: tool
name: list_tables_missing_unique_indexes
type: mysql-list-tables-missing-unique-indexes
source: mysql-source
---
kind: tool
name: show_query_stats
type: mysql-show-query-stats
source: mysql-source
---
kind: toolset
name: data
tools: [execute_sql, list_tables, get_query_plan, list_active_queries]
---
kind: toolset
name: monitor
tools:
  - get_query_plan
  - list_active_queries
  - list_all_locks
  - list_table_fragmentation
  - list_table_stats
  - list_tables_missing_unique_indexes
  - show_query_stats
