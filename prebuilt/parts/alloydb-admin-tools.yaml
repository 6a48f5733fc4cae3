  list_clusters: {type: alloydb-list-clusters, source: *admin}
  get_cluster: {type: alloydb-get-cluster, source: *admin}
  create_cluster: {type: alloydb-create-cluster, source: *admin}
  list_instances: {type: alloydb-list-instances, source: *admin}
  get_instance: {type: alloydb-get-instance, source: *admin}
  create_instance: {type: alloydb-create-instance, source: *admin}
  list_users: {type: alloydb-list-users, source: *admin}
  get_user: {type: alloydb-get-user, source: *admin}
  create_user: {type: alloydb-create-user, source: *admin}
  wait_for_operation: {type: alloydb-wait-for-operation, source: *admin, delay: 1s}
