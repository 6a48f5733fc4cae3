kind: source
name: mindsdb
type: mindsdb
host: ${MINDSDB_HOST}
port: ${MINDSDB_PORT}
database: ${MINDSDB_DATABASE}
user: ${MINDSDB_USER}
password: ${MINDSDB_PASS}
---
kind: tool
name: execute_sql
type: mindsdb-execute-sql
source: mindsdb
description: Runs one SQL statement on MindsDB and returns its rows.
---
kind: tool
name: parameterized_sql
type: mindsdb-sql
source: mindsdb
description: Returns the rows of a table in which one column has a given value.
statement: SELECT * FROM {{.table_name}} WHERE {{.condition_column}} = ? LIMIT {{.limit}}
templateParameters:
  - {name: table_name, type: string, description: "The table, such as files.sales.", allowedValues: &name ['(\w+|`[^`]+`)(\.(\w+|`[^`]+`))*']}
  - {name: condition_column, type: string, description: The column to compare., allowedValues: *name}
  - {name: limit, type: integer, description: The most rows to return., minValue: 0}
parameters:
  - {name: value, type: string, description: The value that the column must have.}
---
kind: tool
name: describe_schema
type: mindsdb-describe-schema
source: mindsdb
---
kind: tool
name: search_schema
type: mindsdb-search-schema
source: mindsdb
---
kind: toolset
name: mindsdb-tools
tools: [execute_sql, parameterized_sql]
