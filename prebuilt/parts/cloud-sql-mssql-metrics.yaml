  get_system_metrics:
    type: cloud-monitoring-query-prometheus
    source: *monitoring
    description: |
      Reads the metrics of a Cloud SQL instance for SQL Server with PromQL. Its CPU over five minutes is:
      avg_over_time({"__name__"="cloudsql.googleapis.com/database/cpu/utilization",
        "monitored_resource"="cloudsql_database", "database_id"="PROJECT:INSTANCE"}[5m])
      More names under cloudsql.googleapis.com/database/, with labels to group by in brackets:
      - memory/: usage, total_usage
      - swap/: pages_swapped_in_count, pages_swapped_out_count
      - disk/: quota, bytes_used, read_ops_count, write_ops_count
      - network/: connections, received_bytes_count, sent_bytes_count [destination]
      - sqlserver/connections/: processes_blocked, login_attempt_count, logout_count, connection_reset_count
      - sqlserver/memory/: buffer_cache_hit_ratio, page_life_expectancy, memory_grants_pending, free_list_stall_count,
        checkpoint_page_count, lazy_write_count, page_operation_count [operation]
      - sqlserver/transactions/: transaction_count, batch_request_count, full_scan_count, page_split_count,
        sql_compilation_count, sql_recompilation_count; and deadlock_count, lock_wait_count and lock_wait_time, each
        with [locked_resource]
