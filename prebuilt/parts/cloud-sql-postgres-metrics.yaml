  get_system_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads the metrics of a Cloud SQL instance for PostgreSQL with PromQL. Its CPU over five minutes is:
      avg_over_time({"__name__"="cloudsql.googleapis.com/database/cpu/utilization",
        "monitored_resource"="cloudsql_database", "database_id"="PROJECT:INSTANCE"}[5m])
      More names under cloudsql.googleapis.com/database/, with labels to group by in brackets:
      - memory/: usage, components [component]
      - disk/: quota, bytes_used_by_data_type [data_type], read_ops_count, write_ops_count
      - network/: received_bytes_count, sent_bytes_count [destination]
      - replication/: log_archive_success_count, log_archive_failure_count
      - postgresql/, on sessions: num_backends, num_backends_by_state [state], new_connection_count,
        num_backends_by_application [application], backends_in_wait [wait_event_type, wait_event]
      - postgresql/, on work: transaction_count [transaction_type], deadlock_count, blocks_read_count [source],
        tuples_processed_count [operation_type], tuples_fetched_count, tuples_returned_count, temp_bytes_written_count,
        temp_files_written_count
      - postgresql/, on upkeep: tuple_size [tuple_state], transaction_id_utilization, vacuum/oldest_transaction_age,
        external_sync/max_replica_byte_lag
  get_query_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads Query Insights of a Cloud SQL instance for PostgreSQL with PromQL. Its costliest queries are:
      topk(10, sum by (query_hash) (rate({
        "__name__"="cloudsql.googleapis.com/database/postgresql/insights/perquery/execution_time",
        "monitored_resource"="cloudsql_instance_database", "resource_id"="PROJECT:INSTANCE"}[5m])))
      The last part of the name is execution_time, latencies, row_count, io_time [io_type], lock_time [lock_type] or
      shared_blk_access_count [access_type]. The part before it decides the labels, beside user and client_addr:
      - aggregate: no more
      - perquery: query_hash, and querystring, which is long; ask for it once you know the hash
      - pertag: tag_hash, application, controller, action, route, framework, db_driver
