# Database Insights, which has what AlloyDB's advanced query insights collect.

shared:
  - &instance
    parent: The instance's place, as projects/PROJECT/locations/REGION.
    full_resource_name: >-
      The instance, as //alloydb.googleapis.com/projects/PROJECT/locations/REGION/clusters/CLUSTER/instances/INSTANCE.
  - &filters
    start_time: {required: false, description: "The start, such as 2025-01-07T10:00:00Z. An hour ago without it."}
    end_time: {required: false, description: The end. Now without it.}
    database: {required: false, description: Only this database.}
    username: {required: false, description: Only this user.}
    query_id: {required: false, description: Only the query with this id.}
  - &paging
    page_size: {type: integer, required: false, description: The most rows to give. 20 without it.}
    page_token: {required: false, description: The nextPageToken of an earlier call.}
  - &view
    view:
      required: false
      description: WAIT_CLASS, the default, groups by kinds such as Lock and IO. WAIT_EVENT gives each event.

  # The region becomes part of the host's name, so it has to be a plain word.
  - &place
    steps:
      - if: not matches(args.parent, 'projects/[a-z0-9.:-]+/locations/[a-z0-9-]+')
        fail: "'parent' must be projects/PROJECT/locations/REGION"
      - set:
          place: =split(args.parent, '/')
          members: {$for: arg in args, $key: =camel_case(arg.key), $give: =arg.value or null}
  - &request
    writes: false
    region: =place[3] if place[3] != 'global'
    headers: {X-Goog-User-Project: "=source.project or place[1]"}
    body: >-
      =pick(members, 'parent', 'fullResourceName', 'startTime', 'endTime', 'database', 'username', 'queryId', 'view',
      'pageSize', 'pageToken')

  - &with_columns
    result:
      $merge: =compact(reply)
      metadata: {$keepNulls: true, fields: =reply.metadata.fields}
---
name: databaseinsights-get-advanced-aggregated-query-stats
sources: [databaseinsights]
description: >-
  Finds the costly queries of an AlloyDB instance: for each, its id and its totals over a period, such as time, waits,
  calls and rows. `metadata.fields` names the columns of `results`. It needs advanced query insights.
arguments: {<<: [*instance, *filters, *paging]}
steps:
  - *place
  - {<<: *request, post: "/v1beta/{+args.parent}/queryStats:fetch"}
  - *with_columns
---
name: databaseinsights-get-advanced-aggregated-wait-event-stats
sources: [databaseinsights]
description: >-
  Shows what an AlloyDB instance, or one of its queries, spent its time waiting for over a period. `metadata.fields`
  names the columns of `results`. It needs advanced query insights.
arguments: {<<: [*instance, *filters, *paging, *view]}
steps:
  - *place
  - {<<: *request, post: "/v1beta/{+args.parent}/waitEventStats:fetch"}
  - *with_columns
---
name: databaseinsights-get-advanced-time-series-query-stats
sources: [databaseinsights]
description: >-
  Shows how the load of an AlloyDB instance's queries, or of one query, changed over time. Use it to find when a
  slowdown began. It needs advanced query insights.
arguments: {<<: [*instance, *filters]}
steps:
  - *place
  - {<<: *request, post: "/v1beta/{+args.parent}/queryTimeSeries:fetch"}
  - *with_columns
---
name: databaseinsights-get-advanced-time-series-wait-event-stats
sources: [databaseinsights]
description: >-
  Shows how the waits of an AlloyDB instance, or of one query, changed over time. Use it to match a slowdown with locks
  or I/O. It needs advanced query insights.
arguments: {<<: [*instance, *filters, *view]}
steps:
  - *place
  - {<<: *request, post: "/v1beta/{+args.parent}/waitEventTimeSeries:fetch"}
  - *with_columns
---
name: databaseinsights-get-index-recommendations
sources: [databaseinsights]
description: >-
  Gives the indexes that AlloyDB's advisor suggests, each with its CREATE INDEX and its size in bytes, and how much
  time each query would save. Some queries get no suggestion. It creates nothing, and needs advanced query insights.
arguments:
  <<: *instance
  database_query_ids:
    type: array
    required: false
    description: The queries to advise on. The whole instance without it.
    items: {type: map, description: 'A database and its queries, as {"database": "shop", "query_ids": ["123"]}.'}
steps:
  - *place
  - <<: *request
    post: /v1beta/{+args.parent}/indexRecommendations:batchQuery
    body:
      $keepNulls: true
      parent: =args.parent
      fullResourceName: =args.full_resource_name
      databaseQueryIds:
        $if: args.database_query_ids
        $give:
          $for: wanted in args.database_query_ids
          $keepNulls: true
          database: =wanted.database or fail("each item of 'database_query_ids' needs a database")
          queryIds: =[text(id) for id in wanted.query_ids] or null
  # The service leaves out what is empty, where upstream's result has every member.
  - set:
      advice:
        $for: database in reply.databaseIndexRecommendations
        $let:
          indexes:
            $for: index in database.indexRecommendations
            $merge:
              - {sqlCommand: "", schema: "", relation: "", estimatedStorageSizeBytes: "0"}
              - {columns: null, impactedQueryIds: null}
              - =index
          improvements:
            $for: query in database.queryImprovements
            $key: =query.key
            $merge:
              - {queryId: "", indexRecommendationIds: null}
              - {currentTotalExecutionDuration: "", estimatedNewTotalExecutionDuration: ""}
              - =query.value
        $keepNulls: true
        database: =database.database or ''
        indexRecommendations: =indexes or null
        queryImprovements: =improvements or null
  - result: {$keepNulls: true, databaseIndexRecommendations: =advice or null}
