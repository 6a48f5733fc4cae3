sources:
  &source cloudsql-pg-source:
    type: cloud-sql-postgres
    project: ${CLOUD_SQL_POSTGRES_PROJECT}
    region: ${CLOUD_SQL_POSTGRES_REGION}
    instance: ${CLOUD_SQL_POSTGRES_INSTANCE}
    database: ${CLOUD_SQL_POSTGRES_DATABASE}
    user: ${CLOUD_SQL_POSTGRES_USER:}
    password: ${CLOUD_SQL_POSTGRES_PASSWORD:}
    ipType: ${CLOUD_SQL_POSTGRES_IP_TYPE:public}
    readOnly: ${CLOUD_SQL_POSTGRES_READONLY:}
    writeMode: ${CLOUD_SQL_POSTGRES_WRITE_MODE:}
    allowedTables: ${CLOUD_SQL_POSTGRES_ALLOWED_TABLES:}
    allowedFunctions: ${CLOUD_SQL_POSTGRES_ALLOWED_FUNCTIONS:}
    queryTimeout: ${CLOUD_SQL_POSTGRES_QUERY_TIMEOUT:}
    maxQueryResultRows: ${CLOUD_SQL_POSTGRES_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${CLOUD_SQL_POSTGRES_MAX_RESULT_BYTES:}
    maxRowsAffected: ${CLOUD_SQL_POSTGRES_MAX_ROWS_AFFECTED:}
    resultFormat: ${CLOUD_SQL_POSTGRES_RESULT_FORMAT:}
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_POSTGRES_PROJECT:}
    readOnly: ${CLOUD_SQL_POSTGRES_READONLY:}
    writeMode: ${CLOUD_SQL_POSTGRES_WRITE_MODE:}
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
  execute_sql:
    type: postgres-execute-sql
    source: *source
    description: Runs one SQL statement on PostgreSQL and returns its rows.

#include postgres-tools.yaml

  define_spec: {type: vector-assist-define-spec, source: *source}
  modify_spec: {type: vector-assist-modify-spec, source: *source}
  apply_spec: {type: vector-assist-apply-spec, source: *source}
  generate_query: {type: vector-assist-generate-query, source: *source}
  improve_query_recall: {type: vector-assist-improve-query-recall, source: *source}
  list_specs: {type: vector-assist-list-specs, source: *source}
  get_spec: {type: vector-assist-get-spec, source: *source}
  delete_spec: {type: vector-assist-delete-spec, source: *source}

#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-postgres-create-instance, source: *admin}
  postgres_upgrade_precheck: {type: postgres-upgrade-precheck, source: *admin}
#include cloud-sql-postgres-metrics.yaml

toolsets:
  admin: [create_instance, get_instance, list_instances, create_database, list_databases, create_user,
    wait_for_operation, clone_instance]
  lifecycle: [create_backup, restore_backup, postgres_upgrade_precheck, wait_for_operation, database_overview,
    get_instance, list_instances]
  data: [execute_sql, list_tables, list_views, list_schemas, list_triggers, list_indexes, list_sequences,
    list_stored_procedure]
  monitor: [get_system_metrics, get_query_metrics, list_query_stats, get_query_plan, list_database_stats,
    list_active_queries, long_running_transactions, list_locks]
  health: [list_top_bloated_tables, list_invalid_indexes, list_table_stats, get_column_cardinality,
    list_autovacuum_configurations, list_tablespaces, database_overview, list_pg_settings]
  view-config: [list_available_extensions, list_installed_extensions, list_memory_configurations, list_pg_settings,
    database_overview, get_instance]
  vectorassist: [execute_sql, define_spec, modify_spec, apply_spec, generate_query, improve_query_recall, list_specs,
    get_spec, delete_spec]
  replication: [replication_stats, list_replication_slots, list_publication_tables, list_roles, list_pg_settings,
    database_overview]
