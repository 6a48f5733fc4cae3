sources:
  &source alloydb-pg-source:
    type: alloydb-postgres
    project: ${ALLOYDB_POSTGRES_PROJECT}
    region: ${ALLOYDB_POSTGRES_REGION}
    cluster: ${ALLOYDB_POSTGRES_CLUSTER}
    instance: ${ALLOYDB_POSTGRES_INSTANCE}
    database: ${ALLOYDB_POSTGRES_DATABASE}
    user: ${ALLOYDB_POSTGRES_USER:}
    password: ${ALLOYDB_POSTGRES_PASSWORD:}
    ipType: ${ALLOYDB_POSTGRES_IP_TYPE:public}
    readOnly: ${ALLOYDB_POSTGRES_READONLY:}
    writeMode: ${ALLOYDB_POSTGRES_WRITE_MODE:}
    allowedTables: ${ALLOYDB_POSTGRES_ALLOWED_TABLES:}
    allowedFunctions: ${ALLOYDB_POSTGRES_ALLOWED_FUNCTIONS:}
    queryTimeout: ${ALLOYDB_POSTGRES_QUERY_TIMEOUT:}
    maxQueryResultRows: ${ALLOYDB_POSTGRES_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${ALLOYDB_POSTGRES_MAX_RESULT_BYTES:}
    maxRowsAffected: ${ALLOYDB_POSTGRES_MAX_ROWS_AFFECTED:}
    resultFormat: ${ALLOYDB_POSTGRES_RESULT_FORMAT:}
  &admin alloydb-admin-source:
    type: alloydb-admin
    defaultProject: ${ALLOYDB_POSTGRES_PROJECT:}
    readOnly: ${ALLOYDB_POSTGRES_READONLY:}
    writeMode: ${ALLOYDB_POSTGRES_WRITE_MODE:}
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
  execute_sql:
    type: postgres-execute-sql
    source: *source
    description: Runs one SQL statement on PostgreSQL and returns its rows.

#include postgres-tools.yaml

#include alloydb-admin-tools.yaml
#include alloydb-metrics.yaml

toolsets:
  admin: [create_cluster, get_cluster, list_clusters, create_instance, get_instance, list_instances, database_overview,
    wait_for_operation]
  access-management: [create_user, list_users, get_user, list_roles, list_pg_settings, database_overview]
  data: [execute_sql, list_tables, list_views, list_schemas, list_triggers, list_indexes, list_sequences,
    list_stored_procedure]
  monitor: [list_active_queries, list_query_stats, get_query_plan, get_query_metrics, get_system_metrics,
    long_running_transactions, list_locks, list_database_stats]
  health: [list_top_bloated_tables, list_invalid_indexes, list_table_stats, get_column_cardinality,
    list_autovacuum_configurations, list_tablespaces, database_overview, get_instance]
  optimize: [list_available_extensions, list_installed_extensions, list_memory_configurations, list_pg_settings,
    database_overview, get_cluster]
  replication: [replication_stats, list_replication_slots, list_publication_tables, list_instances, get_instance,
    database_overview]
