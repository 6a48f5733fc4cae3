sources:
  &source alloydb-omni-source:
    type: postgres
    host: ${ALLOYDB_OMNI_HOST:localhost}
    port: ${ALLOYDB_OMNI_PORT:5432}
    database: ${ALLOYDB_OMNI_DATABASE}
    user: ${ALLOYDB_OMNI_USER}
    password: ${ALLOYDB_OMNI_PASSWORD}
    queryParams: ${ALLOYDB_OMNI_QUERY_PARAMS:}
    readOnly: ${ALLOYDB_OMNI_READONLY:}
    writeMode: ${ALLOYDB_OMNI_WRITE_MODE:}
    allowedTables: ${ALLOYDB_OMNI_ALLOWED_TABLES:}
    allowedFunctions: ${ALLOYDB_OMNI_ALLOWED_FUNCTIONS:}
    queryTimeout: ${ALLOYDB_OMNI_QUERY_TIMEOUT:}
    maxQueryResultRows: ${ALLOYDB_OMNI_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${ALLOYDB_OMNI_MAX_RESULT_BYTES:}
    maxRowsAffected: ${ALLOYDB_OMNI_MAX_ROWS_AFFECTED:}
    resultFormat: ${ALLOYDB_OMNI_RESULT_FORMAT:}

tools:
  execute_sql:
    type: postgres-execute-sql
    source: *source
    description: Runs one SQL statement on PostgreSQL and returns its rows.

  list_columnar_configurations:
    type: postgres-sql
    source: *source
    description: Lists the settings of AlloyDB's columnar engine.
    statement: SELECT name, setting FROM pg_settings WHERE starts_with(name, 'google_columnar_engine.') ORDER BY name

  list_columnar_recommended_columns:
    type: postgres-sql
    source: *source
    description: Lists the columns that AlloyDB's columnar engine advises keeping in its store.
    statement: TABLE g_columnar_recommended_columns

#include postgres-tools.yaml

toolsets:
  data: [execute_sql, list_tables, list_views, list_schemas, list_triggers, list_indexes, list_sequences,
    list_stored_procedure]
  performance: [execute_sql, get_query_plan, list_query_stats, get_column_cardinality, list_table_stats,
    list_database_stats, list_active_queries]
  monitor: [database_overview, list_active_queries, long_running_transactions, list_locks, list_database_stats,
    list_pg_settings]
  optimize: [list_pg_settings, list_memory_configurations, list_available_extensions, list_installed_extensions,
    list_autovacuum_configurations, list_columnar_configurations, list_columnar_recommended_columns]
  health: [list_top_bloated_tables, list_invalid_indexes, list_table_stats, list_tablespaces, database_overview,
    list_autovacuum_configurations]
  replication: [replication_stats, list_replication_slots, list_publication_tables, database_overview]
  access-control: [list_roles, list_pg_settings, database_overview]
