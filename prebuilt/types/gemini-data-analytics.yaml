# The Gemini Data Analytics API: data agents, and questions about a database.

shared:
  - &location
    location: {default: global, description: The location of the data agents.}
  - &agent_id The agent's id, which is the last part of its name.
  - &agent_config
    type: map
    description: >-
      A DataAgent resource, such as {"displayName": "Sales", "dataAnalyticsAgent": {"publishedContext":
      {"systemInstruction": "...", "datasourceReferences": {"bq": {"tableReferences": [{"projectId": "p", "datasetId":
      "d", "tableId": "t"}]}}}}}.

  - &parent
    set:
      location: =lower(config.location) or 'global'
      parent: projects/{source.projectId}/locations/{location}
  - &check_id
    if: not matches(args.data_agent_id, '[A-Za-z0-9][\w.-]*')
    fail: "'data_agent_id' may have only letters, digits and the marks _ . and -"
  - &check_config
    if: not args.agent_config
    fail: "'agent_config' cannot be empty"
  - &operation /v1/{+reply.name if '/operations/' in reply.name else fail('the reply names no operation')}
---
name: cloud-gemini-data-analytics-query
sources: [cloud-gemini-data-analytics]
description: Answers a question in plain words from a database, with the SQL that it wrote for it.
fields:
  location: {required: true, description: The location of the database.}
  context: {type: map, required: true, description: "A QueryDataContext, which names the database."}
  generationOptions: {type: map, description: Which parts of an answer to generate.}
arguments:
  query: >-
    A question about the database, in plain words. If the answer has a disambiguation_question, put that to the user and
    ask again. Otherwise check its generated_query and intent_explanation for assumptions that the user should hear of.
steps:
  - post: /v1beta/projects/{source.projectId}/locations/{config.location}:queryData
    writes: false
    timeout: 600s
    body: {prompt: =args.query, context: =config.context, generationOptions: =config.generationOptions}
  - set:
      shape: {queryResult: {totalRowCount: integer}}
  - result: =go_message(reply, shape)
---
name: conversational-analytics-list-accessible-data-agents
sources: [cloud-gemini-data-analytics]
description: Lists the data agents that the user may ask.
fields: *location
arguments:
  page_size: {type: integer, required: false, minValue: 1, description: "Give one page of this size, not all agents."}
  page_token: {required: false, description: The nextPageToken of the page before.}
steps:
  - *parent
  - if: args.page_size or args.page_token
    steps:
      - get: /v1/{+parent}/dataAgents:listAccessible
        region: =location
        query: {pageSize: =args.page_size, pageToken: =args.page_token or null}
      - result: =reply
  - get: /v1/{+parent}/dataAgents:listAccessible
    region: =location
    pages: {items: "[reply]"}
    as: pages
  - result:
      dataAgents: =flatten([page.dataAgents for page in pages])
      unreachable: =flatten([page.unreachable for page in pages]) or null
---
name: conversational-analytics-get-data-agent-info
sources: [cloud-gemini-data-analytics]
description: >-
  Describes a data agent: its instructions and the data that it answers from.
fields: *location
arguments:
  data_agent_id: *agent_id
steps:
  - *parent
  - *check_id
  - get: /v1/{+parent}/dataAgents/{args.data_agent_id}
    region: =location
---
name: conversational-analytics-ask-data-agent
sources: [cloud-gemini-data-analytics]
description: >-
  Puts a question to a data agent, and gives its reasoning, its table and its answer. It remembers nothing between
  calls.
fields:
  <<: *location
  maxResults: {type: integer, default: 50, description: The most rows of the agent's table to give.}
arguments:
  data_agent_id: *agent_id
  user_query_with_context: The user's question, with whatever of the conversation it depends on.
steps:
  - *parent
  - *check_id
  - post: /v1/{+parent}:chat
    region: =location
    writes: false
    timeout: 330s
    body:
      messages: [userMessage: {text: =args.user_query_with_context}]
      dataAgentContext: {dataAgent: "{parent}/dataAgents/{args.data_agent_id}"}
  - result: =transcript(reply, config.maxResults if config.maxResults > 0 else 50)
---
name: conversational-analytics-create-data-agent
sources: [cloud-gemini-data-analytics]
description: Creates a data agent, and waits until it is ready.
annotations: {readOnlyHint: false}
fields: *location
arguments:
  data_agent_id: An id for the new agent.
  agent_config: *agent_config
steps:
  - *parent
  - *check_id
  - *check_config
  - post: /v1/{+parent}/dataAgents
    region: =location
    query: {dataAgentId: =args.data_agent_id}
    body: =args.agent_config
    operation: *operation
---
name: conversational-analytics-update-data-agent
sources: [cloud-gemini-data-analytics]
description: Changes some fields of a data agent. Read it with get_data_agent_info first.
annotations: {readOnlyHint: false}
fields: *location
arguments:
  data_agent_id: *agent_id
  agent_config: *agent_config
  update_mask: >-
    The fields to change, with commas between them, such as
    displayName,dataAnalyticsAgent.publishedContext.systemInstruction. Each must be in agent_config.
steps:
  - *parent
  - *check_id
  - *check_config
  - set:
      paths: =compact([trim(path) for path in split(args.update_mask, ',')]) or fail("'update_mask' names no field")
      missing: =[path for path in paths if not has_path(args.agent_config, path)]
  - if: missing
    fail: "'agent_config' lacks {join(missing, ', ')}, which 'update_mask' would therefore clear"
  - patch: /v1/{+parent}/dataAgents/{args.data_agent_id}
    region: =location
    query: {updateMask: "=join(paths, ',')"}
    body: =args.agent_config
    operation: *operation
---
name: conversational-analytics-delete-data-agent
sources: [cloud-gemini-data-analytics]
description: Deletes a data agent.
fields: *location
arguments:
  data_agent_id: *agent_id
steps:
  - *parent
  - *check_id
  - delete: /v1/{+parent}/dataAgents/{args.data_agent_id}
    region: =location
    operation: *operation
