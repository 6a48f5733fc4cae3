sources:
  &source cloudsql-mssql-source:
    type: cloud-sql-mssql
    project: ${CLOUD_SQL_MSSQL_PROJECT}
    region: ${CLOUD_SQL_MSSQL_REGION}
    instance: ${CLOUD_SQL_MSSQL_INSTANCE}
    database: ${CLOUD_SQL_MSSQL_DATABASE}
    user: ${CLOUD_SQL_MSSQL_USER}
    password: ${CLOUD_SQL_MSSQL_PASSWORD}
    ipType: ${CLOUD_SQL_MSSQL_IP_TYPE:public}
    readOnly: ${CLOUD_SQL_MSSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MSSQL_WRITE_MODE:}
    allowedTables: ${CLOUD_SQL_MSSQL_ALLOWED_TABLES:}
    allowedFunctions: ${CLOUD_SQL_MSSQL_ALLOWED_FUNCTIONS:}
    queryTimeout: ${CLOUD_SQL_MSSQL_QUERY_TIMEOUT:30s}
    maxQueryResultRows: ${CLOUD_SQL_MSSQL_MAX_QUERY_RESULT_ROWS:}
    maxResultBytes: ${CLOUD_SQL_MSSQL_MAX_RESULT_BYTES:}
    resultFormat: ${CLOUD_SQL_MSSQL_RESULT_FORMAT:}
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_MSSQL_PROJECT:}
    readOnly: ${CLOUD_SQL_MSSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MSSQL_WRITE_MODE:}
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
  execute_sql:
    type: mssql-execute-sql
    source: *source
    description: Runs T-SQL on SQL Server and returns its first set of rows.
  list_tables: {type: mssql-list-tables, source: *source}
  describe_schema: {type: mssql-describe-schema, source: *source}
  search_schema: {type: mssql-search-schema, source: *source}

#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-mssql-create-instance, source: *admin}
#include cloud-sql-mssql-metrics.yaml

toolsets:
  admin: [create_instance, get_instance, list_instances, create_database, list_databases, create_user,
    wait_for_operation]
  data: [execute_sql, list_tables]
  monitor: [get_system_metrics]
  lifecycle: [create_backup, restore_backup, clone_instance, list_instances, get_instance, wait_for_operation]
