kind: source
name: falkordb-source
type: falkordb
host: ${FALKORDB_HOST}
port: ${FALKORDB_PORT:6379}
username: ${FALKORDB_USERNAME:}
password: ${FALKORDB_PASSWORD:}
graph: ${FALKORDB_GRAPH}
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
