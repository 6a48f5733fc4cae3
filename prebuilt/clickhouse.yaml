kind: source
name: clickhouse-source
type: clickhouse
host: ${CLICKHOUSE_HOST}
port: ${CLICKHOUSE_PORT}
user: ${CLICKHOUSE_USER}
password: ${CLICKHOUSE_PASSWORD}
database: ${CLICKHOUSE_DATABASE}
protocol: ${CLICKHOUSE_PROTOCOL}
readOnly: ${CLICKHOUSE_READONLY:}
writeMode: ${CLICKHOUSE_WRITE_MODE:}
allowedTables: ${CLICKHOUSE_ALLOWED_TABLES:}
allowedFunctions: ${CLICKHOUSE_ALLOWED_FUNCTIONS:}
queryTimeout: ${CLICKHOUSE_QUERY_TIMEOUT:30s}
maxQueryResultRows: ${CLICKHOUSE_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${CLICKHOUSE_MAX_RESULT_BYTES:}
resultFormat: ${CLICKHOUSE_RESULT_FORMAT:}
---
kind: tool
name: execute_sql
type: clickhouse-execute-sql
source: clickhouse-source
description: Runs one ClickHouse SQL statement and returns its rows.
---
kind: tool
name: list_databases
type: clickhouse-list-databases
source: clickhouse-source
description: Lists the databases of the ClickHouse server.
---
kind: tool
name: list_tables
type: clickhouse-list-tables
source: clickhouse-source
description: Lists the tables of one ClickHouse database.
---
kind: tool
name: describe_schema
type: clickhouse-describe-schema
source: clickhouse-source
---
kind: tool
name: search_schema
type: clickhouse-search-schema
source: clickhouse-source
---
kind: toolset
name: clickhouse_database_tools
tools: [execute_sql, list_databases, list_tables]
