kind: source
name: neo4j-source
type: neo4j
uri: ${NEO4J_URI}
database: ${NEO4J_DATABASE}
user: ${NEO4J_USERNAME}
password: ${NEO4J_PASSWORD}
readOnly: ${NEO4J_READONLY:}
queryTimeout: ${NEO4J_QUERY_TIMEOUT:}
maxQueryResultRows: ${NEO4J_MAX_QUERY_RESULT_ROWS:}
maxResultBytes: ${NEO4J_MAX_RESULT_BYTES:}
resultFormat: ${NEO4J_RESULT_FORMAT:}
---
kind: tool
name: execute_cypher
type: neo4j-execute-cypher
source: neo4j-source
description: Runs one Cypher statement on the Neo4j database and returns its rows.
---
kind: tool
name: get_schema
type: neo4j-schema
source: neo4j-source
description: Describes the graph's labels, relationships, properties, constraints and indexes. Call it before writing Cypher.
---
kind: toolset
name: neo4j_database_tools
tools: [execute_cypher, get_schema]
