sources:
  &source bigtable-source:
    type: bigtable
    project: ${BIGTABLE_PROJECT}
    instance: ${BIGTABLE_INSTANCE}
    readOnly: ${BIGTABLE_READONLY:}
    writeMode: ${BIGTABLE_WRITE_MODE:}

tools:
  execute_sql:
    type: bigtable-sql
    source: *source
    description: >-
      Runs a GoogleSQL query on the instance's tables and views. A table's row has _key, and one map of bytes for each
      column family: SELECT _key, CAST(profile['name'] AS STRING) AS name FROM people LIMIT 10.
    statement: "{{.sql}}"
    templateParameters:
      - {name: sql, type: string, description: The query.}
  list_schemas: {type: bigtable-list-schemas, source: *source}
  list_tables: {type: bigtable-list-tables, source: *source}
  get_table: {type: bigtable-get-table, source: *source}
  create_table: {type: bigtable-create-table, source: *source}
  update_table: {type: bigtable-update-table, source: *source}
  delete_table: {type: bigtable-delete-table, source: *source}
  list_instances: {type: bigtable-list-instances, source: *source}
  get_instance: {type: bigtable-get-instance, source: *source}
  create_instance: {type: bigtable-create-instance, source: *source}
  update_instance: {type: bigtable-update-instance, source: *source}
  delete_instance: {type: bigtable-delete-instance, source: *source}
  list_clusters: {type: bigtable-list-clusters, source: *source}
  get_cluster: {type: bigtable-get-cluster, source: *source}
  create_cluster: {type: bigtable-create-cluster, source: *source}
  update_cluster: {type: bigtable-update-cluster, source: *source}
  delete_cluster: {type: bigtable-delete-cluster, source: *source}
  list_logical_views: {type: bigtable-list-logical-views, source: *source}
  get_logical_view: {type: bigtable-get-logical-view, source: *source}
  create_logical_view: {type: bigtable-create-logical-view, source: *source}
  update_logical_view: {type: bigtable-update-logical-view, source: *source}
  delete_logical_view: {type: bigtable-delete-logical-view, source: *source}
  list_materialized_views: {type: bigtable-list-materialized-views, source: *source}
  get_materialized_view: {type: bigtable-get-materialized-view, source: *source}
  create_materialized_view: {type: bigtable-create-materialized-view, source: *source}
  update_materialized_view: {type: bigtable-update-materialized-view, source: *source}
  delete_materialized_view: {type: bigtable-delete-materialized-view, source: *source}

toolsets:
  admin:
    - create_instance
    - get_instance
    - list_instances
    - update_instance
    - delete_instance
    - create_cluster
    - get_cluster
    - list_clusters
    - update_cluster
    - delete_cluster
  data: [execute_sql, list_schemas, list_tables, get_table, create_table, update_table, delete_table]
  views:
    - create_logical_view
    - get_logical_view
    - list_logical_views
    - update_logical_view
    - delete_logical_view
    - create_materialized_view
    - get_materialized_view
    - list_materialized_views
    - update_materialized_view
    - delete_materialized_view
