  get_system_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads AlloyDB's metrics with PromQL. An instance's CPU over five minutes is:
      avg_over_time({"__name__"="alloydb.googleapis.com/instance/cpu/average_utilization",
        "monitored_resource"="alloydb.googleapis.com/Instance", "cluster_id"="CLUSTER", "instance_id"="INSTANCE"}[5m])
      The monitored resource ends in Instance, Database or Cluster, as the name's first part does. More names under
      alloydb.googleapis.com/, with labels to group by in brackets:
      - cluster/storage/usage, instance/cpu/maximum_utilization, instance/memory/min_available_memory
      - instance/postgres/: instances [status], transaction_count, replication/replicas [state], replication/maximum_lag
      - instance/postgresql/, on sessions: backends_by_state [state], backends_for_top_applications [application_name],
        new_connections_count, deadlock_count; wait_count and wait_time [wait_event_type, wait_event_name]
      - instance/postgresql/, on work: blks_read, blks_hit, temp_bytes_written_count, temp_files_written_count, and
        X_tuples_count where X is returned, fetched, inserted, updated, deleted or written
      - database/postgresql/: tuples [state], statements_executed_count [operation_type], and X_for_top_databases where
        X is backends, new_connections, deadlock_count, temp_bytes_written, temp_files_written, inserted_tuples_count,
        updated_tuples_count or deleted_tuples_count
  get_query_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads Query Insights of an AlloyDB instance with PromQL. Its costliest queries are:
      topk(10, sum by (query_hash) (rate({
        "__name__"="alloydb.googleapis.com/database/postgresql/insights/perquery/execution_time",
        "monitored_resource"="alloydb.googleapis.com/Database", "instance_id"="INSTANCE"}[5m])))
      The last part of the name is execution_time, latencies, row_count, io_time [io_type], lock_time [lock_type] or
      shared_blk_access_count [access_type]. The part before it decides the labels, beside user and client_addr:
      - aggregate: no more
      - perquery: query_hash, and querystring, which is long; ask for it once you know the hash
      - pertag: tag_hash, application, controller, action, route, framework, db_driver
