kind: source
name: oceanbase-source
type: oceanbase
host: ${OCEANBASE_HOST}
port: ${OCEANBASE_PORT}
database: ${OCEANBASE_DATABASE}
user: ${OCEANBASE_USER}
password: ${OCEANBASE_PASSWORD}
---
kind: tool
name: execute_sql
type: oceanbase-execute-sql
source: oceanbase-source
description: Runs one SQL statement on the OceanBase database and returns its rows.
---
kind: tool
name: list_tables
type: mysql-list-tables
source: oceanbase-source
---
kind: tool
name: describe_schema
type: oceanbase-describe-schema
source: oceanbase-source
---
kind: tool
name: search_schema
type: oceanbase-search-schema
source: oceanbase-source
---
kind: toolset
name: oceanbase_database_tools
tools: [execute_sql, list_tables]
