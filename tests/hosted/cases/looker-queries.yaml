source: {type: looker, base_url: $URL, client_id: id, client_secret: secret}
ignore: [POST /api/4.0/login, GET /api/4.0/versions]
shared:
  - &query {model: shop, explore: orders, fields: [orders.state, orders.count]}
  - &more
    filters: {"'orders.state'": '"open"', orders.mode: "first_touch,^_50%^", orders.id: 7, orders.note: a_b}
    pivots: [orders.state]
    sorts: [orders.count desc]
    limit: 10
    tz: Europe/Paris
    filter_expression: "${orders.total} > 5"
    dynamic_fields: [{expression: "1 + 1", table_calculation: two}]
  - &drawn {<<: *more, vis_config: {type: looker_pie}}
  - &tile {<<: *drawn, title: By state, dashboard_filters: [{dashboard_filter_name: state, field: orders.state}]}
  - &rows [{orders.state: é, orders.count: 3, orders.share: 0.5, orders.note: null}, {orders.state: paid}]
  - &saved
    id: "12"
    slug: AbC
    model: shop
    view: orders
    fields: [orders.state]
    pivots: null
    filters: {orders.country: FR, orders.state: paid}
    filter_config: {orders.state: []}
    sorts: [orders.state]
    limit: "50"
    total: true
    query_timezone: UTC
    filter_expression: null
    dynamic_fields: null
  - &cell {value: {links: 1}, links: [{label: Show}], filterable_value: "3"}
  - &detail
    sql: SELECT 1
    data: [{orders.state: {value: open, links: []}, orders.count: {open: *cell}}]
    fields: {dimensions: [{name: orders.state, sql: state, tags: [], enumerations: null, label: State}], measures: []}
    pivots: [{key: open, metadata: {orders.state: *cell}}]
    totals_data: {orders.count: *cell}
  - &explore GET /api/4.0/lookml_models/shop/explores/orders
  - &one_tile {dashboard_id: "3"}
replies:
  POST /api/4.0/login: {access_token: session, token_type: Bearer, expires_in: 3600}
  GET /api/4.0/user: {id: "7", first_name: Ana, last_name: Lima, personal_folder_id: "70"}
  GET /api/4.0/versions: {web_server_url: "https://acme.looker.example/"}
  *explore : {fields: {parameters: [{name: orders.mode, type: unquoted}, {name: orders.note, type: string}]}}
  POST /api/4.0/queries/run_inline: *rows
  POST /api/4.0/queries: {id: "12", slug: AbC, share_url: "https://l/x/AbC", expanded_share_url: "https://l/e?a=b"}
  GET /api/4.0/queries/12: *saved
  GET /api/4.0/queries/slug/AbC: *saved
  GET /api/4.0/queries/12/run/json: *rows
  GET /api/4.0/folders/*: [{title: Taken}]
  POST /api/4.0/looks: {id: "5", short_url: /looks/5}
  POST /api/4.0/dashboards: {id: "3", url: /dashboards/3}
  POST /api/4.0/dashboard_elements: {id: "30"}
  PATCH /api/4.0/dashboard_elements/30: {id: "30"}
cases:
  - type: looker-query
    required: *query
    optional: {<<: *more, vis_config: '{"type": "table"}', generate_drill_links: true}
  - {type: looker-query, required: *query, replies: {POST /api/4.0/queries/run_inline: []}}
  - type: looker-query
    required: {<<: *query, result_format: json_detail}
    optional: {generate_drill_links: false, vis_config: "{}"}
    replies: {POST /api/4.0/queries/run_inline: *detail}
  - type: looker-query
    required: {<<: *query, result_format: json_detail, generate_drill_links: false}
    replies: {POST /api/4.0/queries/run_inline: {data: [], errors: [{message: No such table.}]}}
  - type: looker-query
    required: {<<: *query, generate_drill_links: false, filters: {orders.mode: a_b}}
    replies:
      *explore : {$status: 404}
      POST /api/4.0/queries/run_inline: {$status: 404}
      POST /api/4.0/queries/run/json: *rows
  - {type: looker-query, required: {model: shop}, fails: "needs 'model', 'explore' and 'fields'"}
  - {type: looker-query, required: {<<: *query, vis_config: "{"}, fails: not JSON}
  - type: looker-query
    required: *query
    replies: {POST /api/4.0/queries/run_inline: [{looker_error: relation "orders" does not exist}]}
    ours: {why: Upstream gives the database's error as a row., fails: does not exist}
  - type: looker-query
    required: {query_id: "12"}
    optional: {vis_config: '{"type": "table"}', generate_drill_links: true}
  - type: looker-query
    required: {query_id: "12", result_format: json_detail}
    replies: {GET /api/4.0/queries/12/run/json_detail: *detail}
  - {type: looker-query, required: {query_id: "12", sorts: [" orders.state"]}}
  - type: looker-query
    required: {query_id: "12", sorts: [orders.state desc]}
    optional: {filters: {orders.state: "'open'", orders.mode: a_b}}
  - {type: looker-query, required: {query_id: AbC, filters: {orders.state: open}}}
  - type: looker-query
    required: {query_id: AbC}
    ours:
      why: Upstream also tries a POST, for which the API has no endpoint.
      requests: [GET /api/4.0/queries/AbC/run/json, GET /api/4.0/queries/slug/AbC, POST /api/4.0/queries/run_inline]
  - type: looker-query-sql
    required: *query
    optional: *more
    replies: {POST /api/4.0/queries/run_inline: {$text: "SELECT \"state\"\nFROM orders"}}
  - {type: looker-query-url, required: *query, optional: *drawn}
  - type: looker-run-look
    required: {look_id: "5"}
    optional: {limit: 2}
    replies: {GET /api/4.0/looks/5: {id: "5", query: *saved}}
  - type: looker-make-look
    required: {<<: *query, title: New}
    optional: {<<: *drawn, description: By state., folder: "8"}
    writes: [POST /api/4.0/looks]
  - {type: looker-make-look, required: {<<: *query, title: Taken}, fails: already used}
  - type: looker-make-dashboard
    required: {title: New}
    optional: {description: Sales., folder: "8"}
    writes: [POST /api/4.0/dashboards]
  - type: looker-make-dashboard
    required: {title: New}
    replies: {GET /api/4.0/user: {id: "7", personal_folder_id: null}}
    fails: no personal folder
  - type: looker-make-dashboard
    required: {title: New}
    replies:
      POST /api/4.0/dashboards:
        $status: 422
        $body: {message: Validation Failed, errors: [{field: folder_id, code: invalid, message: Folder is locked}]}
    fails: "Validation Failed; folder_id: Folder is locked"
  - type: looker-add-dashboard-element
    required: {<<: [*query, *one_tile]}
    optional: *tile
    writes: [POST /api/4.0/dashboard_elements]
  - type: looker-update-dashboard-element
    required: {<<: [*query, *one_tile], dashboard_element_id: "30"}
    optional: *tile
    writes: [PATCH /api/4.0/dashboard_elements/30]
  # Upstream runs tiles at once, and gives them in any order, so each of these dashboards has one.
  - type: looker-run-dashboard
    required: *one_tile
    replies: {GET /api/4.0/dashboards/3: {title: Empty, description: null, dashboard_elements: []}}
  - type: looker-run-dashboard
    required: *one_tile
    replies:
      GET /api/4.0/dashboards/3:
        {description: "", dashboard_elements: [{title: null, title_text: Hello, subtitle_text: "", body_text: Read.}]}
  - type: looker-run-dashboard
    required: *one_tile
    replies: {GET /api/4.0/dashboards/3: {dashboard_elements: [{title: Orders, result_maker: {query: *saved}}]}}
  - type: looker-run-dashboard
    required: *one_tile
    replies: {GET /api/4.0/dashboards/3: {dashboard_elements: [{look: {query: *saved}}]}}
  - type: looker-run-dashboard
    required: *one_tile
    replies:
      GET /api/4.0/dashboards/3: {dashboard_elements: [{result_maker: {sql_query_id: xyz}}]}
      POST /api/4.0/sql_queries/xyz/run/json: *rows
  - type: looker-run-dashboard
    required: *one_tile
    replies:
      GET /api/4.0/dashboards/3: {dashboard_elements: [{result_maker: {merge_result_id: m}}]}
      GET /api/4.0/merge_queries/m:
        source_queries:
          - {name: Orders, query_slug: AbC, merge_fields: []}
          - {name: Again, query_slug: AbC, merge_fields: [{field_name: orders.state, source_field_name: null}]}
