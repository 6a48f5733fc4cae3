source: {type: databaseinsights}
shared:
  - &instance
    parent: projects/acme/locations/europe-west1
    full_resource_name: //alloydb.googleapis.com/projects/acme/locations/europe-west1/clusters/shop/instances/main
  - &filters
    {start_time: 2025-01-07T10:00:00Z, end_time: 2025-01-07T11:00:00Z, database: sales, username: ana, query_id: "-12"}
  - &paging {page_size: 5, page_token: t}
  - &columns {fields: [{name: query_id, type: STRING}, {name: total_time, type: DOUBLE}]}
  - &table {results: [["-12", 1.5], ["7", null]], metadata: *columns, nextPageToken: n}
  - &series
    metadata: *columns
    timeseries:
      - groupbyFieldValues: [Lock]
        values: [{interval: {startTime: 2025-01-07T10:00:00Z, endTime: 2025-01-07T10:01:00Z}, value: [1.5]}]
  - &index
    sqlCommand: CREATE INDEX ON public.orders (day)
    schema: public
    relation: orders
    columns: [day]
    estimatedStorageSizeBytes: "8192"
    impactedQueryIds: ["-12"]
  - &improvement
    {queryId: "-12", indexRecommendationIds: [i1], currentTotalExecutionDuration: 2s, estimatedNewTotalExecutionDuration: 0.5s}
cases:
  - type: databaseinsights-get-advanced-aggregated-query-stats
    required: *instance
    optional: {<<: [*filters, *paging]}
    replies: {POST *: *table}
  - type: databaseinsights-get-advanced-aggregated-query-stats
    source: {project: payer, endpoint: $URL}
    required: *instance
    replies: {POST *: {}}
  - type: databaseinsights-get-advanced-aggregated-query-stats
    required: {<<: *instance, parent: projects/acme/locations/global}
    replies: {POST *: {$status: 400}}
    fails: Scripted failure
  - type: databaseinsights-get-advanced-aggregated-wait-event-stats
    required: *instance
    optional: {<<: [*filters, *paging], view: WAIT_EVENT}
    replies: {POST *: *table}
  - type: databaseinsights-get-advanced-time-series-query-stats
    required: *instance
    optional: *filters
    replies: {POST *: *series}
  - type: databaseinsights-get-advanced-time-series-wait-event-stats
    required: *instance
    optional: {<<: *filters, view: WAIT_EVENT}
    replies: {POST *: *series}
  - type: databaseinsights-get-index-recommendations
    required: *instance
    optional: {database_query_ids: [{database: sales, query_ids: ["-12", 7]}, {database: other}]}
    replies:
      POST *:
        databaseIndexRecommendations:
          - {database: sales, indexRecommendations: [*index, {}], queryImprovements: {"-12": *improvement, "7": {}}}
          - {database: other}
  - type: databaseinsights-get-index-recommendations
    required: *instance
    replies: {POST *: {}}
  - type: databaseinsights-get-index-recommendations
    required: {<<: *instance, database_query_ids: [{query_ids: [1]}]}
    fails: needs a database
