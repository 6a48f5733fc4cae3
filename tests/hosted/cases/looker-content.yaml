source: {type: looker, base_url: $URL, client_id: id, client_secret: secret}
ignore: [POST /api/4.0/login, GET /api/4.0/versions]
uncompared: [clientIdEnum]
masks: ['(?<="systemInstruction": ")(?:[^"\\]|\\.)*']
shared:
  - &certified {certification_status: certified, notes: null, updated_at: "2025-01-02T03:04:05.120+00:00"}
  - &agent {id: a1, name: Sales, description: null, sources: [{model: shop, explore: orders}], code_interpreter: false}
  - &agent_settings {description: For sales., instructions: Be brief., code_interpreter: true}
  - &explores [{model: shop, explore: orders}]
  - &question {user_query_with_context: "How many?", explore_references: *explores}
  - &table {systemMessage: {data: {result: {data: [{orders.count: 3}]}}}}
  - &lookml GET /api/4.0/dashboards/lookml/search
replies:
  POST /api/4.0/login: {access_token: session, token_type: Bearer, expires_in: 3600}
  GET /api/4.0/user: {id: "7", first_name: Ana, last_name: Lima, personal_folder_id: "70"}
  GET /api/4.0/versions: {web_server_url: "https://acme.looker.example/"}
  GET /api/4.0/dashboards/search:
    - {id: "3", title: Sales (EU), description: null, certification_metadata: *certified}
    - {id: "shop::both", title: Sales twice}
  *lookml :
    - {id: "shop::both", title: Sales twice}
    - {id: "shop::eu", title: Été SALES (EU), description: By day}
    - {id: "shop::sales_us", title: America, description: ""}
    - {id: "shop::stock", title: null, description: by week}
  POST /api/4.0/dashboard_filters: {name: state}
  POST /api/4.0/embed/token_url/me: {url: "https://acme.looker.example/login/embed?t=1"}
  GET /api/4.0/agents/search: [*agent]
  GET /api/4.0/agents/a1: *agent
  POST /api/4.0/agents: *agent
  PATCH /api/4.0/agents/a1: *agent
cases:
  - type: looker-get-looks
    optional: {title: "%sales%", desc: day, limit: 2, offset: 1}
    replies:
      GET /api/4.0/looks/search:
        - {id: "5", title: Sales, description: null, model: {id: shop}, certification_metadata: *certified}
  - {type: looker-get-dashboards, optional: {title: sales, desc: "", limit: 2, offset: 1}, tolerates: [*lookml]}
  - {type: looker-get-dashboards, required: {title: "été%(eu)"}, optional: {limit: 2}, tolerates: [*lookml]}
  - {type: looker-get-dashboards, required: {title: s_les, limit: 0}, optional: {desc: is null}, tolerates: [*lookml]}
  - {type: looker-get-dashboards, required: {title: NOT NULL, desc: "by%"}, optional: {offset: 9}, tolerates: [*lookml]}
  - {type: looker-get-dashboards, replies: {*lookml : {$status: 404}}, tolerates: [*lookml]}
  - type: looker-get-dashboard
    required: {dashboard_id: "3"}
    replies:
      GET /api/4.0/dashboards/3:
        id: "3"
        title: Sales
        description: null
        view_count: 0
        dashboard_filters: [{id: "1", name: state, listens_to_filters: [], required: false}]
        dashboard_layouts: [{id: "2", active: true, dashboard_layout_components: [{id: "4", row: 0, width: null}]}]
        dashboard_elements:
          - {id: "30", type: vis, look_id: null, query: {model: shop, view: orders, vis_config: {type: x, y: null}}}
  - type: looker-add-dashboard-filter
    required: {dashboard_id: "3", name: state, title: State, model: shop, explore: orders, dimension: orders.state}
    optional: {filter_type: string_filter, default_value: open, allow_multiple_values: false, required: true}
    writes: [POST /api/4.0/dashboard_filters]
  - {type: looker-add-dashboard-filter, required: {dashboard_id: "3", name: a, title: A}, fails: needs 'model'}
  - type: looker-add-dashboard-filter
    required: {dashboard_id: "3", name: a, title: A, filter_type: other}
    fails: must be field_filter
  - type: looker-create-dashboard-layout
    required: {dashboard_id: "3", label: Details}
    optional: {type: grid, active: true}
    replies: {POST /api/4.0/dashboard_layouts: {id: "9", label: Details}}
    writes: [POST /api/4.0/dashboard_layouts]
  - type: looker-update-dashboard-layout-component
    required: {dashboard_layout_component_id: "4"}
    optional: {dashboard_layout_id: "9", row: 0, column: 12, width: 12, height: 6}
    replies: {PATCH /api/4.0/dashboard_layout_components/4: {id: "4"}}
    writes: [PATCH /api/4.0/dashboard_layout_components/4]
  - {type: looker-generate-embed-url, required: {type: dashboards, id: "shop::eu"}}
  - type: looker-generate-embed-url
    source: {sessionLength: 60}
    required: {type: explore, id: "shop/orders?fields=orders.state&f[orders.note]=../a b"}
  - type: looker-generate-embed-url
    required: {type: looks, id: "%2E./../admin"}
    ours: {why: The URL stays below /embed., requests: [], fails: must name some content}
  - type: looker-list-agents
  - {type: looker-get-agent, required: {agent_id: a1}}
  - {type: looker-get-agent, fails: must be an id}
  - type: looker-create-agent
    required: {name: Sales, sources: *explores}
    optional: *agent_settings
    writes: [POST /api/4.0/agents]
  - {type: looker-create-agent, required: {name: Sales, sources: [{model: shop}]}, fails: needs its explore}
  - type: looker-update-agent
    required: {agent_id: a1, sources: []}
    optional: {<<: *agent_settings, name: Sales, sources: *explores}
    writes: [PATCH /api/4.0/agents/a1]
  - type: looker-update-agent
    required: {agent_id: a1, name: Sales}
    writes: [PATCH /api/4.0/agents/a1]
    ours:
      why: Upstream fails without sources, although they are optional.
      requests: [PATCH /api/4.0/agents/a1]
      result: [{id: a1, name: Sales, sources: *explores, code_interpreter: false}]
  - type: looker-delete-agent
    required: {agent_id: a1}
    replies: {DELETE /api/4.0/agents: {$status: 204}}
    writes: [DELETE /api/4.0/agents]
  - {type: looker-delete-agent, fails: "'agent_id' is required"}
  - type: looker-conversational-analytics
    source: {project: acme}
    required: *question
    replies:
      POST /v1/projects/acme/locations/us:chat:
        - systemMessage: {schema: {query: {question: "How many?"}}}
        - systemMessage:
            schema:
              result:
                datasources:
                  - lookerExploreReference: {lookerInstanceUri: "https://l", lookmlModel: shop, explore: orders}
        - systemMessage: {data: {generatedLookerQuery: {model: shop, explore: orders, fields: [orders.count]}}}
        - *table
        - systemMessage: {chart: {query: {instructions: Draw.}}}
        - systemMessage: {analysis: {progressEvent: {code: print(3)}}}
        - systemMessage: {error: {text: The chart failed.}}
        - systemMessage: {text: {parts: ["There are ", three.]}}
        - *table
    ours: {why: A location has a host of its own., host: geminidataanalytics.us.rep.googleapis.com}
  - {type: looker-conversational-analytics, required: *question, fails: needs a "project"}
