sources:
  &source spanner-source:
    type: spanner
    project: ${SPANNER_PROJECT}
    instance: ${SPANNER_INSTANCE}
    database: ${SPANNER_DATABASE}
    dialect: ${SPANNER_DIALECT:googlesql}
    readOnly: ${SPANNER_READONLY:}
    writeMode: ${SPANNER_WRITE_MODE:}
    allowedTables: ${SPANNER_ALLOWED_TABLES:}
    allowedFunctions: ${SPANNER_ALLOWED_FUNCTIONS:}
    queryTimeout: ${SPANNER_QUERY_TIMEOUT:}
    maxQueryResultRows: ${SPANNER_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${SPANNER_MAX_RESULT_BYTES:}
    maxRowsAffected: ${SPANNER_MAX_ROWS_AFFECTED:}
    resultFormat: ${SPANNER_RESULT_FORMAT:}

#include spanner-tools.yaml
  list_graphs:
    type: spanner-list-graphs
    source: *source

toolsets:
  data: [execute_sql, execute_sql_readonly, list_tables, list_graphs]
  data_with_discovery: [execute_sql, execute_sql_readonly, list_tables, list_graphs, search_catalog]
