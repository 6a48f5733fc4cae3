source: {type: cloud-monitoring}
shared:
  - &query
    projectId: acme
    query: avg_over_time({"__name__"="cloudsql.googleapis.com/database/cpu/utilization"}[5m]) + 1 & 2
cases:
  - type: cloud-monitoring-query-prometheus
    required: *query
    replies:
      GET *:
        status: success
        data: {resultType: vector, result: [{metric: {database_id: "acme:shop"}, value: [1736244000.5, "0.25"]}]}
  - type: cloud-monitoring-query-prometheus
    required: *query
    replies: {GET *: {status: success, data: {resultType: vector, result: []}}}
  - type: cloud-monitoring-query-prometheus
    required: *query
    replies: {GET *: {$status: 400, $body: {status: error, errorType: bad_data, error: "1:7: parse error"}}}
    fails: "1:7: parse error"
