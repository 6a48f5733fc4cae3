sources:
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring

tools:
#include cloud-sql-mysql-metrics.yaml

toolsets:
  cloud_sql_mysql_cloud_monitoring_tools: [get_system_metrics, get_query_metrics]
