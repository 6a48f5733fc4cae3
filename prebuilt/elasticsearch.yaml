sources:
  elasticsearch-source:
    type: elasticsearch
    addresses:
      - ${ELASTICSEARCH_HOST}
    apikey: ${ELASTICSEARCH_APIKEY}

tools:
  execute_esql_query:
    type: elasticsearch-execute-esql
    source: elasticsearch-source
    description: >-
      Runs an ES|QL query, such as FROM logs-* | WHERE status >= 500 | STATS n = COUNT(*) BY host | SORT n DESC |
      LIMIT 10. To see the fields of an index, ask for one of its rows.

toolsets:
  elasticsearch-tools: [execute_esql_query]
