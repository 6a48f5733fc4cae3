  get_system_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads the metrics of a Cloud SQL instance for MySQL with PromQL. Its CPU over five minutes is:
      avg_over_time({"__name__"="cloudsql.googleapis.com/database/cpu/utilization",
        "monitored_resource"="cloudsql_database", "database_id"="PROJECT:INSTANCE"}[5m])
      More names under cloudsql.googleapis.com/database/, with labels to group by in brackets:
      - memory/: usage, total_usage, components [component]
      - disk/: quota, bytes_used_by_data_type [data_type], read_ops_count, write_ops_count
      - network/: connections, received_bytes_count, sent_bytes_count [destination]
      - mysql/, on work: queries, questions, received_bytes_count, sent_bytes_count, open_tables, opened_table_count,
        open_table_definitions, opened_table_definitions_count
      - mysql/, on InnoDB: innodb_buffer_pool_pages_total, innodb_buffer_pool_pages_free,
        innodb_buffer_pool_pages_dirty, innodb_pages_read, innodb_pages_written, innodb_data_fsyncs,
        innodb_os_log_fsyncs, innodb/dictionary_memory
  get_query_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads Query Insights of a Cloud SQL instance for MySQL with PromQL. Its costliest queries are:
      topk(10, sum by (query_hash) (rate({"__name__"="dbinsights.googleapis.com/perquery/execution_time",
        "monitored_resource"="cloudsql_instance_database", "resource_id"="PROJECT:INSTANCE"}[5m])))
      The last part of the name is execution_time, execution_count, latencies, io_time, lock_time [lock_type] or
      row_count [row_status]. The part before it decides the labels, beside database, user and client_addr:
      - aggregate: no more
      - perquery: query_hash, and querystring, which is long; ask for it once you know the hash
      - pertag: tag_hash, application, controller, action, route, framework, db_driver
