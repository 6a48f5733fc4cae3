sources:
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_MSSQL_PROJECT:}
    readOnly: ${CLOUD_SQL_MSSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MSSQL_WRITE_MODE:}

tools:
#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-mssql-create-instance, source: *admin}

toolsets:
  cloud_sql_mssql_admin_tools: [create_instance, get_instance, list_instances, create_database, list_databases,
    create_user, wait_for_operation, clone_instance, create_backup, restore_backup]
