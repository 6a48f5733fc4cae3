sources:
  &admin alloydb-admin-source:
    type: alloydb-admin
    defaultProject: ${ALLOYDB_POSTGRES_PROJECT:}
    readOnly: ${ALLOYDB_POSTGRES_READONLY:}
    writeMode: ${ALLOYDB_POSTGRES_WRITE_MODE:}

tools:
#include alloydb-admin-tools.yaml

toolsets:
  alloydb_postgres_admin_tools: [create_cluster, wait_for_operation, create_instance, list_clusters, list_instances,
    list_users, create_user, get_cluster, get_instance, get_user]
