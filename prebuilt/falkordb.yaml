kind: source
name: falkordb-source
type: falkordb
host: ${FALKORDB_HOST}
port: ${FALKORDB_PORT:6379}
username: ${FALKORDB_USERNAME:}
password: ${FALKORDB_PASSWORD:}
graph: ${FALKORDB_GRAPH}
readOnly: ${FALKORDB_READONLY:}
queryTimeout: ${FALKORDB_QUERY_TIMEOUT:}
maxQueryResultRows: ${FALKORDB_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${FALKORDB_MAX_RESULT_BYTES:}
resultFormat: ${FALKORDB_RESULT_FORMAT:}
---
kind: tool
name: execute_cypher
type: falkordb-execute-cypher
source: falkordb-source
description: Runs one Cypher statement on the FalkorDB graph and returns its rows.
---
kind: tool
name: get_schema
type: falkordb-schema
source: falkordb-source
description: Describes the graph's labels, relationships, properties, indexes and constraints. Call it before writing Cypher.
---
kind: tool
name: list_graphs
type: falkordb-list-graphs
source: falkordb-source
description: Lists the names of the server's graphs.
---
kind: toolset
name: falkordb_database_tools
tools: [execute_cypher, get_schema, list_graphs]
