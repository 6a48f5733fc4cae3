sources:
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_MYSQL_PROJECT:}
    readOnly: ${CLOUD_SQL_MYSQL_READONLY:}
    writeMode: ${CLOUD_SQL_MYSQL_WRITE_MODE:}

tools:
#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-mysql-create-instance, source: *admin}

toolsets:
  cloud_sql_mysql_admin_tools: [create_instance, get_instance, list_instances, create_database, list_databases,
    create_user, wait_for_operation, clone_instance, create_backup, restore_backup]
