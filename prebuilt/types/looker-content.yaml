# Looker: finding and arranging Looks and dashboards, and its agents. See looker-models.yaml.

shared:
  - &reads {readOnlyHint: true, destructiveHint: false, openWorldHint: false}
  - &adds {readOnlyHint: false, destructiveHint: false, openWorldHint: false}
  - &changes {readOnlyHint: false, destructiveHint: true, openWorldHint: false}
  - &dashboard_id The dashboard's id.
  - &search_arguments
    title: {default: "", description: "A title to match, in any case. % stands for any text, and _ for one character."}
    desc: {default: "", description: A description to match in the same way.}
    limit: {type: integer, default: 100, description: The most to give.}
    offset: {type: integer, default: 0, description: How many to skip first.}

  - &explore_reference {type: map, description: 'Such as {"model": "shop", "explore": "orders"}.'}
  - &agent_id {default: "", description: The agent's id.}
  - &agent_arguments
    name: {default: "", description: The agent's name.}
    description: {default: "", description: What the agent is for.}
    instructions: {default: "", description: How the agent is to answer.}
    sources:
      type: array
      required: false
      description: The explores that it answers from.
      items: {<<: *explore_reference, valueType: string}
    code_interpreter: {type: boolean, default: false, description: Whether it may run Python. This is set on each call.}
  - &agent
    $merge: =compact(pick(args, 'name', 'description'))
    context: {$if: args.instructions, instructions: =args.instructions}
    sources:
      $if: args.sources
      $give:
        $for: item in args.sources
        model: =item.model or fail('each source needs its model')
        explore: =item.explore or fail('each source needs its explore')
    code_interpreter: =args.code_interpreter

  # Gives `web_url`. The API's host need not be the one that people visit.
  - &find_web_url
    steps:
      - get: /versions
        tolerate: [any]
      - set:
          given: =reply.web_server_url if matches(reply.web_server_url, 'https?://[^/].*') else source.base_url
          web_url: =slice(given, 0, -1) if ends(given, '/') else given

  # Whether `value` meets the search term `term`, as Looker's own search would judge.
  - &meets_term
    $if: upper(trim(term)) in ['IS NULL', 'NOT NULL']
    $give: =(not value) == (upper(trim(term)) == 'IS NULL')
    $else: =not term or (value != null and matches(value, search_pattern(term)))
---
name: looker-get-looks
sources: [looker]
description: Searches the saved Looks by title and description.
annotations: *reads
arguments: *search_arguments
steps:
  - get: /looks/search
    query:
      fields: id,title,description,model,certification_metadata
      title: =args.title or null
      description: =args.desc or null
      limit: =args.limit
      offset: =args.offset
  - items:
      $for: look in reply
      $merge: =tidy(pick(look, 'id', 'title', 'description', 'certification_metadata'))
      model_id: =look.model.id
---
# LookML dashboards follow the others. They have an endpoint of their own, so the terms and the window are applied here.
name: looker-get-dashboards
sources: [looker]
description: Searches the dashboards by title and description, those written in LookML too.
annotations: *reads
arguments: *search_arguments
steps:
  - set:
      fields: id,title,description,certification_metadata
      start: =args.offset if args.offset > 0 else 0
      end: =start + args.limit if args.limit > 0
  - get: /dashboards/search
    query:
      fields: =fields
      title: =args.title or null
      description: =args.desc or null
      limit: =end or 0
      offset: 0
    as: found
  - if: not end or size(found) < end
    steps:
      - get: /dashboards/lookml/search
        query: {fields: =fields}
        tolerate: [403, 404] # for this user, or on this version, there are none
      - set:
          ids: =[dashboard.id for dashboard in found]
          more:
            $for: dashboard in reply
            $let:
              by_title: {$let: {term: =args.title, value: =dashboard.title}, <<: *meets_term}
              by_id: =dashboard.id and matches(dashboard.id, search_pattern(args.title))
              by_description: {$let: {term: =args.desc, value: =dashboard.description}, <<: *meets_term}
            $if: (by_title or by_id) and by_description and not (dashboard.id in ids)
            $give: =dashboard
          found: =found + more
  - items:
      $for: dashboard in slice(found, start, end)
      $give: =tidy(pick(dashboard, 'id', 'title', 'description', 'certification_metadata'))
---
name: looker-get-dashboard
sources: [looker]
description: Gives a dashboard's filters, tiles and layouts with their ids, without running it.
annotations: *reads
arguments:
  dashboard_id: *dashboard_id
steps:
  - get: /dashboards/{args.dashboard_id}
    query:
      fields: "id,title,description,view_count,certification_metadata,\
        dashboard_filters(id,name,title,type,default_value,model,explore,dimension,row,listens_to_filters,required),\
        dashboard_layouts(id,label,active,type,dashboard_layout_components(id,dashboard_element_id,row,column,width,\
        height,granular_row,granular_column,granular_width,granular_height)),\
        dashboard_elements(id,title,type,query,result_maker,look_id,body_text,subtitle_text,title_text)"
  - result: =tidy(reply)
---
name: looker-add-dashboard-filter
sources: [looker]
description: Adds a filter to a dashboard. Do so before adding the tiles that are to follow it.
annotations: *adds
arguments:
  dashboard_id: *dashboard_id
  name: The name by which tiles follow the filter.
  title: The label that people see.
  filter_type: {default: field_filter, description: "field_filter, date_filter, number_filter or string_filter."}
  default_value: {required: false, description: "The value that it starts with, in Looker's filter syntax."}
  model: {required: false, description: "For a field_filter, the model's name."}
  explore: {required: false, description: "For a field_filter, the explore's name."}
  dimension: {required: false, description: "For a field_filter, the dimension, as view.field."}
  allow_multiple_values: {type: boolean, default: true, description: Whether several values can be chosen.}
  required: {type: boolean, default: false, description: Whether the dashboard runs only with a value.}
steps:
  - if: not (args.filter_type in ['field_filter', 'date_filter', 'number_filter', 'string_filter'])
    fail: "'filter_type' must be field_filter, date_filter, number_filter or string_filter"
  - if: args.filter_type == 'field_filter' and not (args.model and args.explore and args.dimension)
    fail: a field_filter needs 'model', 'explore' and 'dimension'
  - post: /dashboard_filters
    query: {fields: name}
    body:
      type: =args.filter_type
      $merge:
        - =pick(args, 'dashboard_id', 'name', 'title', 'default_value', 'allow_multiple_values', 'required')
        - =pick(args, 'model', 'explore', 'dimension') if args.filter_type == 'field_filter'
  - result:
      result: Dashboard filter "{reply.name}" added to dashboard {args.dashboard_id}
---
name: looker-create-dashboard-layout
sources: [looker]
description: Adds a layout to a dashboard, which people see as a tab.
annotations: *adds
arguments:
  dashboard_id: *dashboard_id
  label: The tab's label.
  type: {default: newspaper, description: The kind of layout.}
  active: {type: boolean, default: false, description: Whether it becomes the active layout.}
steps:
  - post: /dashboard_layouts
    body: =pick(args, 'dashboard_id', 'label', 'type', 'active')
  - result:
      result: Dashboard layout (tab) "{args.label}" created
      id: =reply.id
---
name: looker-update-dashboard-layout-component
sources: [looker]
description: Moves or resizes a tile, or puts it on another tab. get_dashboard has the ids of the components.
annotations: *changes
arguments:
  dashboard_layout_component_id: The id of the component that places a tile.
  dashboard_layout_id: {required: false, description: "Another layout, to move the tile to that tab."}
  row: {type: integer, required: false, description: The row of its top edge.}
  column: {type: integer, required: false, description: The column of its left edge.}
  width: {type: integer, required: false, description: Its width in columns.}
  height: {type: integer, required: false, description: Its height in rows.}
steps:
  - patch: /dashboard_layout_components/{args.dashboard_layout_component_id}
    body:
      dashboard_layout_id: =args.dashboard_layout_id or null
      $merge: =pick(args, 'row', 'column', 'width', 'height')
  - result:
      result: Dashboard layout component {args.dashboard_layout_component_id} updated
      id: =reply.id
---
name: looker-generate-embed-url
sources: [looker]
description: Gives a signed URL, for one use, that shows a dashboard, a Look or an explore as the current user.
annotations: *reads
arguments:
  type: What to embed, such as dashboards, looks, explore or query-visualizations.
  id: Its id. That of an explore is MODEL/EXPLORE.
steps:
  # The URL signs its holder in as this user, so it must not lead out of /embed.
  - set:
      parts: =split(split(args.type + '/' + args.id, '?')[0], '/')
  - if: '[1 for part in parts if matches(part, "(?is)(\.|%2e){0,2}|.*[\\\\\s#].*")]'
    fail: "'type' and 'id' must name some content, with no empty, \".\" or \"..\" part"
  - *find_web_url
  - post: /embed/token_url/me
    writes: false
    body:
      target_url: "{web_url}/embed/{args.type}/{args.id}"
      session_length: =source.sessionLength
      force_logout_login: true
  - result: =tidy(reply)
---
name: looker-list-agents
sources: [looker]
description: Lists the instance's conversational agents.
annotations: *reads
steps:
  - get: /agents/search
  - result: =tidy(reply)
---
name: looker-get-agent
sources: [looker]
description: >-
  Describes a conversational agent: its instructions and the explores that it answers from.
annotations: *reads
arguments:
  agent_id: *agent_id
steps:
  - get: /agents/{args.agent_id}
  - result: =tidy(reply)
---
name: looker-create-agent
sources: [looker]
description: Creates a conversational agent that answers from some explores.
annotations: *adds
arguments: *agent_arguments
steps:
  - if: not args.name
    fail: an agent needs a 'name'
  - post: /agents
    body: *agent
  - result: =tidy(reply)
---
name: looker-update-agent
sources: [looker]
description: Changes a conversational agent. Read it first, since code_interpreter is set on each call.
annotations: *changes
arguments:
  <<: *agent_arguments
  agent_id: *agent_id
steps:
  - patch: /agents/{args.agent_id}
    body: *agent
  - result: =tidy(reply)
---
name: looker-delete-agent
sources: [looker]
description: Deletes a conversational agent.
annotations: *changes
arguments:
  agent_id: *agent_id
steps:
  - delete: /agents
    query:
      id: =args.agent_id or fail("'agent_id' is required")
    read: text
---
name: looker-conversational-analytics
sources: [looker]
description: Answers a question in plain words from up to five explores. Find them with get_models and get_explores.
annotations: *reads
arguments:
  user_query_with_context: The user's question, with whatever of the conversation it depends on.
  explore_references: {type: array, description: One to five explores to answer from., items: *explore_reference}
steps:
  - if: not source.project
    fail: this tool needs a "project" on its source
  - *find_web_url
  - set:
      login: =credentials()
      secret: =login.secret or login.token # which Google's errors could quote
      location: =lower(source.location) or 'us'
  - post: /v1/projects/{source.project}/locations/{location}:chat
    service: geminidataanalytics
    region: =location
    writes: false
    timeout: 330s
    tolerate: [400, 403, 404, 500]
    body:
      messages: [userMessage: {text: =args.user_query_with_context}]
      inlineContext:
        systemInstruction: >-
          Answer in plain text, with no charts or images. Give the supporting data first, then your conclusion.
        datasourceReferences:
          looker:
            exploreReferences:
              $for: item in args.explore_references
              lookerInstanceUri: =web_url
              lookmlModel: =item.model or fail('each reference needs its model')
              explore: =item.explore or fail('each reference needs its explore')
      credentials:
        oauth:
          token: {$if: login.token, access_token: =login.token}
          secret: {$if: login.secret, clientId: =login.id, clientSecret: =login.secret}
  - if: type(reply) != 'list' or reply[-1].error # a stream can end in an error after its status has said 200
    fail: >-
      =replace(response.error or reply[-1].error.message or 'the reply is not a list of messages', secret, '[hidden]')
  - set:
      # Two kinds are JSON in base64, as upstream gives them.
      messages:
        $for: item in reply
        $let:
          message: =item.systemMessage
          query: =message.data.generatedLookerQuery
          shown:
            Answer: =join(message.text.parts, '') if message.text != null
            Question: =message.schema.query.question
            Schema Resolved:
              $if: message.schema.result != null
              $give:
                $for: datasource in message.schema.result.datasources
                $let: {reference: =datasource.lookerExploreReference}
                Datasource:
                  model: =reference.lookmlModel
                  explore: =reference.explore
                  lookerInstanceUri: =reference.lookerInstanceUri
            Retrieval Query: >-
              =base64(json(pick(query, 'model', 'explore', 'fields', 'filters', 'sorts', 'limit'))) if query
            Data Retrieved: =message.data.result.data or [] if message.data.result != null
            Analysis:
              $let:
                analysis:
                  query: {$merge: =message.analysis.query}
                  progressEvent: {$merge: =message.analysis.progressEvent}
              $if: message.analysis != null
              $give: =base64(json(analysis))
            Error: {$if: message.error, Message: "=replace(message.error.text, secret, '[hidden]')"}
        $if: shown
        $give: =shown
  # A table that the agent goes on to comment on would only cost tokens.
  - result: =[item for item in slice(messages, 0, -1) if not ('Data Retrieved' in item)] + slice(messages, -1)
