source: {type: bigquery, project: acme}
uncompared: [clientIdEnum]
masks: ['(?<="text": ")(?:[^"\\]|\\.)*(?=How many)']  # the instructions before the question
shared:
  - &question
    user_query_with_context: How many?
    table_references: '[{"projectId": "acme", "datasetId": "sales", "tableId": "orders"}]'
  - &table
    systemMessage:
      data: {result: {schema: {fields: [{name: state}, {name: n}]}, data: [{state: é, n: 3}, {state: paid}]}}
replies:
  GET /bigquery/v2/projects/acme/datasets/*: {type: TABLE}
  POST /v1/projects/acme/locations/*: [{systemMessage: {text: {parts: [Looking.]}}}, *table, *table]
cases:
  - type: bigquery-conversational-analytics
    required: *question
    ours: {why: A location has a host of its own., host: geminidataanalytics.us.rep.googleapis.com}
  - {type: bigquery-conversational-analytics, required: *question, source: {location: global, maxQueryResultRows: 1}}
  - {type: bigquery-conversational-analytics, required: *question, source: {allowedDatasets: [web]}, fails: sales}
  - type: bigquery-conversational-analytics
    required: {<<: *question, table_references: orders}
    fails: JSON text of a list
