sources:
  &monitoring cloud-monitoring-source:
    type: cloud-monitoring
  &insights database-insights-source:
    type: databaseinsights

tools:
#include alloydb-metrics.yaml
  get_advanced_aggregated_query_stats:
    type: databaseinsights-get-advanced-aggregated-query-stats
    source: *insights
  get_advanced_aggregated_wait_event_stats:
    type: databaseinsights-get-advanced-aggregated-wait-event-stats
    source: *insights
  get_advanced_time_series_query_stats:
    type: databaseinsights-get-advanced-time-series-query-stats
    source: *insights
  get_advanced_time_series_wait_event_stats:
    type: databaseinsights-get-advanced-time-series-wait-event-stats
    source: *insights
  get_index_recommendations:
    type: databaseinsights-get-index-recommendations
    source: *insights

toolsets:
  alloydb_postgres_cloud_monitoring_tools: [get_system_metrics, get_query_metrics]
  alloydb_postgres_database_insights_tools: [get_advanced_aggregated_query_stats,
    get_advanced_aggregated_wait_event_stats, get_advanced_time_series_query_stats,
    get_advanced_time_series_wait_event_stats, get_index_recommendations]
  alloydb_postgres_observability_tools: [get_system_metrics, get_query_metrics, get_advanced_aggregated_query_stats,
    get_advanced_aggregated_wait_event_stats, get_advanced_time_series_query_stats,
    get_advanced_time_series_wait_event_stats, get_index_recommendations]
