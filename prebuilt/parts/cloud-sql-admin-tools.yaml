  # The administration that every engine of Cloud SQL shares. Each set adds its own create_instance.
  get_instance: {type: cloud-sql-get-instance, source: *admin}
  list_instances: {type: cloud-sql-list-instances, source: *admin}
  list_databases: {type: cloud-sql-list-databases, source: *admin}
  create_database: {type: cloud-sql-create-database, source: *admin}
  create_user: {type: cloud-sql-create-users, source: *admin}
  clone_instance: {type: cloud-sql-clone-instance, source: *admin}
  create_backup: {type: cloud-sql-create-backup, source: *admin}
  restore_backup: {type: cloud-sql-restore-backup, source: *admin}
  wait_for_operation: {type: cloud-sql-wait-for-operation, source: *admin, multiplier: 4}
