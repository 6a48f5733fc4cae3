sources:
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
#include cloud-sql-mssql-metrics.yaml

toolsets:
  cloud_sql_mssql_cloud_monitoring_tools: [get_system_metrics]
