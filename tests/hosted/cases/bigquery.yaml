source: {type: bigquery, project: acme}
discovery: {bigquery.googleapis.com: bigquery.v2}
uncompared: [maxResults, all]
shared:
  - &more {why: Ours can narrow the list., more: [prefix, limit]}
cases:
  - type: bigquery-list-dataset-ids
    optional: {project: other}
    replies:
      GET /bigquery/v2/projects/*:
        $sequence:
          - {datasets: [{datasetReference: {projectId: acme, datasetId: sales}}], nextPageToken: n}
          - {datasets: [{datasetReference: {projectId: acme, datasetId: web}}]}
    ours: *more
  - type: bigquery-list-dataset-ids
    source: {allowedDatasets: [web, sales]}
    ours: *more
  - type: bigquery-list-table-ids
    required: {dataset: sales}
    optional: {project: other}
    replies:
      GET /bigquery/v2/projects/*: {tables: [{tableReference: {projectId: acme, datasetId: sales, tableId: orders}}]}
    ours: *more
  - type: bigquery-search-catalog
    required: {prompt: sales & refunds}
    optional: {datasetIds: [a, b], projectIds: [p], types: [TABLE], pageSize: 1}
    replies:
      SearchEntries:
        results:
          - dataplexEntry:
              name: projects/1/locations/us/entryGroups/@bigquery/entries/orders
              entryType: projects/655216118709/locations/global/entryTypes/bigquery-table
              entrySource: {displayName: orders, resource: projects/acme/datasets/sales/tables/orders}
          - dataplexEntry: {name: other, entryType: a/b}
  - type: bigquery-search-catalog
    required: {prompt: p, datasetIds: ["a) OR (system=x"]}
    replies: {SearchEntries: {}}
    ours: {why: An id stays within its term., requests: [], fails: only letters}
replies:
  GET /bigquery/v2/projects/acme/datasets/*: {}
