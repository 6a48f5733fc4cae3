source: {type: cloud-gemini-data-analytics, projectId: acme}
uncompared: [clientIdEnum]
shared:
  - &read_only {why: Upstream has no annotations here., annotations: {readOnlyHint: true}}
  - &id {data_agent_id: sales}
  - &agent {name: projects/acme/locations/global/dataAgents/sales, displayName: Sales}
  - &config {displayName: Sales, dataAnalyticsAgent: {publishedContext: {systemInstruction: Be brief.}}}
  - &started {name: projects/acme/locations/global/operations/1}
  - &list GET /v1/projects/acme/locations/global/dataAgents:listAccessible
  - &context
    datasourceReferences:
      cloudSqlReference:
        databaseReference: {projectId: acme, region: us-east1, instanceId: main, databaseId: shop, engine: POSTGRESQL}
  - &table
    systemMessage:
      data:
        result:
          schema: {fields: [{name: state}, {name: n}]}
          data: [{state: é, n: 3}, {state: paid}, {state: open, n: 0.5}]
replies:
  POST /v1/projects/acme/locations/global/dataAgents: *started
  PATCH /v1/projects/acme/locations/global/dataAgents/sales: *started
  DELETE /v1/projects/acme/locations/global/dataAgents/sales: *started
  GetOperation:
    <<: *started
    done: true
    response: {"@type": type.googleapis.com/google.cloud.geminidataanalytics.v1beta.DataAgent, <<: *agent}
cases:
  - type: cloud-gemini-data-analytics-query
    fields: {location: us-east1, context: *context, generationOptions: {generateQueryResult: true}}
    required: {query: "How many orders?"}
    replies:
      QueryData:
        generatedQuery: SELECT count(*) FROM orders
        intentExplanation: Counts them.
        naturalLanguageAnswer: Three.
        queryResult:
          columns: [{name: count, type: int8}]
          rows: [{values: [{value: "3"}, {}]}]
          totalRowCount: "1"
          partialResult: true
  - type: cloud-gemini-data-analytics-query
    fields:
      location: us-east1
      context: {datasource_references: {alloydb: {database_reference: {project_id: acme, cluster_id: c}}}}
    required: {query: "How many?"}
    replies: {QueryData: {disambiguationQuestion: ["Of what?"]}}
  - type: cloud-gemini-data-analytics-query
    fields:
      location: us-east1
      context:
        datasourceReferences:
          spannerReference: {databaseReference: {projectId: acme, instanceId: i, engine: GOOGLE_SQL}}
    required: {query: "How many?"}
    replies: {QueryData: {}}
  - type: conversational-analytics-list-accessible-data-agents
    optional: {page_size: 1, page_token: t}
    replies:
      *list :
        $sequence:
          - {dataAgents: [*agent], nextPageToken: n, unreachable: [eu]}
          - {nextPageToken: m}
          - {dataAgents: [{name: other}], unreachable: [us]}
    ours: *read_only
  - {type: conversational-analytics-list-accessible-data-agents, replies: {*list : {}}, ours: *read_only}
  - type: conversational-analytics-get-data-agent-info
    fields: {location: eu}
    required: *id
    replies: {GET /v1/projects/acme/locations/eu/dataAgents/sales: *agent}
    ours: {<<: *read_only, host: geminidataanalytics.eu.rep.googleapis.com}
  - type: conversational-analytics-ask-data-agent
    fields: {maxResults: 2}
    required: {<<: *id, user_query_with_context: "How many?"}
    replies:
      POST /v1/projects/acme/locations/global:chat:
        [{systemMessage: {text: {parts: [Looking.]}}}, *table, *table, {error: {code: 13, message: It broke off.}}]
    ours: *read_only
  - {type: conversational-analytics-create-data-agent, required: {<<: *id, agent_config: *config}, writes: [POST *]}
  - type: conversational-analytics-create-data-agent
    required: {<<: *id, agent_config: *config}
    replies: {GetOperation: {<<: *started, done: true, error: {code: 3, message: No such table.}}}
    fails: No such table.
  - {type: conversational-analytics-create-data-agent, required: {<<: *id, agent_config: {}}, fails: cannot be empty}
  - type: conversational-analytics-update-data-agent
    required:
      <<: *id
      agent_config: *config
      update_mask: " displayName, dataAnalyticsAgent.publishedContext.systemInstruction,"
    writes: [PATCH *]
  - type: conversational-analytics-update-data-agent
    required: {<<: *id, agent_config: *config, update_mask: "displayName,description"}
    fails: lacks description
  - {type: conversational-analytics-delete-data-agent, required: *id, writes: [DELETE *]}
  - {type: conversational-analytics-delete-data-agent, required: {data_agent_id: "sales:x"}, fails: only letters}
