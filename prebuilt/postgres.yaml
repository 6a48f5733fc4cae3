sources:
  &source postgresql-source:
    type: postgres
    host: ${POSTGRES_HOST:localhost}
    port: ${POSTGRES_PORT:5432}
    database: ${POSTGRES_DATABASE}
    user: ${POSTGRES_USER}
    password: ${POSTGRES_PASSWORD}
    queryParams: ${POSTGRES_QUERY_PARAMS:}
    readOnly: ${POSTGRES_READONLY:}
    writeMode: ${POSTGRES_WRITE_MODE:}
    allowedTables: ${POSTGRES_ALLOWED_TABLES:}
    allowedFunctions: ${POSTGRES_ALLOWED_FUNCTIONS:}
    queryTimeout: ${POSTGRES_QUERY_TIMEOUT:}
    maxQueryResultRows: ${POSTGRES_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${POSTGRES_MAX_RESULT_BYTES:}
    maxRowsAffected: ${POSTGRES_MAX_ROWS_AFFECTED:}
    resultFormat: ${POSTGRES_RESULT_FORMAT:}

tools:
  execute_sql:
    type: postgres-execute-sql
    source: *source
    description: Runs one SQL statement on PostgreSQL and returns its rows.

#include postgres-tools.yaml

toolsets:
  data: [execute_sql, list_tables, list_views, list_schemas, list_triggers, list_indexes, list_sequences,
    list_stored_procedure]
  monitor: [list_query_stats, get_query_plan, list_database_stats, list_active_queries, long_running_transactions,
    list_locks]
  health: [list_top_bloated_tables, list_invalid_indexes, list_table_stats, get_column_cardinality,
    list_autovacuum_configurations, list_tablespaces, database_overview, list_pg_settings]
  view-config: [list_available_extensions, list_installed_extensions, list_memory_configurations, list_pg_settings,
    database_overview]
  replication: [replication_stats, list_replication_slots, list_publication_tables, list_roles, list_pg_settings,
    database_overview]
