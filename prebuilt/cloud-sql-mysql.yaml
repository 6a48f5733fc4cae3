sources:
  &source cloud-sql-mysql-source:
    type: cloud-sql-mysql
    project: ${CLOUD_SQL_MYSQL_PROJECT}
    region: ${CLOUD_SQL_MYSQL_REGION}
    instance: ${CLOUD_SQL_MYSQL_INSTANCE}
    database: ${CLOUD_SQL_MYSQL_DATABASE}
    user: ${CLOUD_SQL_MYSQL_USER:}
    password: ${CLOUD_SQL_MYSQL_PASSWORD:}
    ipType: ${CLOUD_SQL_MYSQL_IP_TYPE:public}
    readOnly: ${CLOUD_SQL_MYSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MYSQL_WRITE_MODE:}
    allowedTables: ${CLOUD_SQL_MYSQL_ALLOWED_TABLES:}
    allowedFunctions: ${CLOUD_SQL_MYSQL_ALLOWED_FUNCTIONS:}
    queryTimeout: ${CLOUD_SQL_MYSQL_QUERY_TIMEOUT:}
    maxQueryResultRows: ${CLOUD_SQL_MYSQL_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${CLOUD_SQL_MYSQL_MAX_RESULT_BYTES:}
    maxRowsAffected: ${CLOUD_SQL_MYSQL_MAX_ROWS_AFFECTED:}
    resultFormat: ${CLOUD_SQL_MYSQL_RESULT_FORMAT:}
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_MYSQL_PROJECT:}
    readOnly: ${CLOUD_SQL_MYSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MYSQL_WRITE_MODE:}
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
  execute_sql:
    type: mysql-execute-sql
    source: *source
    description: Runs one SQL statement on the MySQL database and returns its rows.

  list_tables: {type: mysql-list-tables, source: *source}
  describe_schema: {type: mysql-describe-schema, source: *source}
  search_schema: {type: mysql-search-schema, source: *source}
  get_query_plan: {type: mysql-get-query-plan, source: *source}
  list_active_queries: {type: mysql-list-active-queries, source: *source}
  list_all_locks: {type: mysql-list-all-locks, source: *source}
  list_table_fragmentation: {type: mysql-list-table-fragmentation, source: *source}
  list_table_stats: {type: mysql-list-table-stats, source: *source}
  list_tables_missing_unique_indexes: {type: mysql-list-tables-missing-unique-indexes, source: *source}
  show_query_stats: {type: mysql-show-query-stats, source: *source}

#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-mysql-create-instance, source: *admin}
#include cloud-sql-mysql-metrics.yaml

toolsets:
  admin: [create_instance, get_instance, list_instances, create_database, list_databases, create_user,
    wait_for_operation]
  data: [execute_sql, list_tables, get_query_plan, list_active_queries]
  monitor: [get_query_plan, list_active_queries, list_all_locks, get_query_metrics, get_system_metrics,
    list_table_fragmentation, list_table_stats, list_tables_missing_unique_indexes, show_query_stats]
  lifecycle: [create_backup, restore_backup, clone_instance, list_instances, get_instance, wait_for_operation]
