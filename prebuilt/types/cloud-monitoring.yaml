name: cloud-monitoring-query-prometheus
sources: [cloud-monitoring]
description: Runs a PromQL query on a project's metrics.
arguments:
  projectId: The project whose metrics are read.
  query: The query, in PromQL.
steps:
  - get: /v1/projects/{args.projectId}/location/global/prometheus/api/v1/query
    query: {query: =args.query}
