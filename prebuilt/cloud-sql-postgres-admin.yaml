sources:
  &admin cloud-sql-admin-source:
    type: cloud-sql-admin
    defaultProject: ${CLOUD_SQL_POSTGRES_PROJECT:}
    readOnly: ${CLOUD_SQL_POSTGRES_READONLY:}
    writeMode: ${CLOUD_SQL_POSTGRES_WRITE_MODE:}

tools:
#include cloud-sql-admin-tools.yaml
  create_instance: {type: cloud-sql-postgres-create-instance, source: *admin}
  postgres_upgrade_precheck: {type: postgres-upgrade-precheck, source: *admin}

toolsets:
  cloud_sql_postgres_admin_tools: [create_instance, get_instance, list_instances, create_database, list_databases,
    create_user, wait_for_operation, postgres_upgrade_precheck, clone_instance, create_backup, restore_backup]
