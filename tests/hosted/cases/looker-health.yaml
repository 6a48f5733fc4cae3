source: {type: looker, base_url: $URL, client_id: id, client_secret: secret}
ignore: [POST /api/4.0/login, GET /api/4.0/versions]
uncompared: [fields, tests]  # ours asks only for the members that it counts; upstream sends tests=null for "all"
shared:
  - &ask POST /api/4.0/queries/run_inline
  - &orders {name: orders, hidden: false, description: All orders.}
  - &shop {name: shop, project_name: store, explores: [*orders, {name: old_orders, hidden: true, description: null}]}
  - &store {id: store, name: Store, git_remote_url: "git@x:y", pull_request_mode: "off", validation_required: true}
  - &count [{history.query_run_count: 12}]
  - &by_model [{query.model: shop, history.query_run_count: 12}]
  - &by_field
    - {query.formatted_fields: '["orders.state", "users.city"]', query.filters: null, history.query_run_count: 2}
    - {query.formatted_fields: '["a.b.c"]', query.filters: '{"orders.total":">1.5"}', history.query_run_count: 1}
  - &narrow {project: store, model: shop, explore: orders, timeframe: 30, min_queries: 5}
replies:
  POST /api/4.0/login: {access_token: session, token_type: Bearer, expires_in: 3600}
  GET /api/4.0/user: {id: "7", first_name: Ana, last_name: Lima, personal_folder_id: "70"}
  *ask : *count
  GET /api/4.0/connections: [{name: looker}, {name: dw}]
  PUT /api/4.0/connections/dw/test: [{name: connect, status: success, message: Can connect}]
  GET /api/4.0/legacy_features: [{name: Old dashboards, enabled: true}, {name: Old SQL, enabled: false}]
  GET /api/4.0/projects:
    - *store
    - {<<: *store, id: bare, name: Bare, git_remote_url: ../bare_models/bare.git}
    - {<<: *store, id: new, name: New, git_remote_url: null, validation_required: false}
  GET /api/4.0/projects/store: *store
  GET /api/4.0/projects/*: [{type: model}, {type: view}, {type: view}, {type: null}]
  GET /api/4.0/lookml_models: [*shop, {name: idle, project_name: other, explores: []}]
  GET /api/4.0/lookml_models/shop: *shop
  GET /api/4.0/lookml_models/idle: {name: idle, explores: []}
  GET /api/4.0/lookml_models/shop/explores/*:
    fields:
      dimensions:
        [{name: orders.state, hidden: false}, {name: orders.id, hidden: true}, {name: items.a, hidden: false}]
      measures: [{name: orders.total, hidden: false}, {name: orders.count, hidden: false}]
    joins: [{name: users}, {name: items}]
cases:
  - {type: looker-health-pulse, required: {action: check_db_connections}}
  - type: looker-health-pulse
    required: {action: check_db_connections}
    replies: {PUT /api/4.0/connections/dw/test: [{status: error, message: Cannot connect}], *ask : []}
    ours:
      why: Upstream's status is OK whatever the tests say.
      result: [[{Connection: dw, Status: Failed, Errors: [Cannot connect], Query Count: null}]]
  - {type: looker-health-pulse, required: {action: check_dashboard_performance}}
  - {type: looker-health-pulse, required: {action: check_dashboard_errors}, replies: {*ask : []}}
  - type: looker-health-pulse
    required: {action: check_explore_performance}
    ours: {why: Upstream's second query is only for its log., requests: [*ask]}
  - type: looker-health-pulse
    required: {action: check_schedule_failures}
    replies: {*ask : {$status: 404}, POST /api/4.0/queries/run/json: [{scheduled_job.name: Daily}]}
  - {type: looker-health-pulse, required: {action: check_legacy_features}}
  - type: looker-health-pulse
    required: {action: check_legacy_features}
    replies:
      GET /api/4.0/legacy_features: {$status: 403, $body: {message: Unsupported in Looker (Google Cloud core)}}
  - {type: looker-health-pulse, required: {action: other}, fails: unknown action}
  - {type: looker-health-analyze, required: {action: projects}, optional: {project: store}}
  - {type: looker-health-analyze, required: {action: models}, optional: *narrow, replies: {*ask : *by_model}}
  - {type: looker-health-analyze, required: {action: models, model: none}, replies: {*ask : []}}
  - type: looker-health-analyze
    required: {action: explores}
    optional: *narrow
    replies: {*ask : *by_field}
  - {type: looker-health-analyze, required: {action: other}, fails: unknown action}
  - {type: looker-health-vacuum, required: {action: models}, optional: *narrow, replies: {*ask : []}}
  - {type: looker-health-vacuum, required: {action: models}, replies: {*ask : *by_model}}
  - {type: looker-health-vacuum, required: {action: explores}, optional: *narrow, replies: {*ask : *by_field}}
  - type: looker-health-vacuum
    required: {action: explores, explore: orders}
    replies: {GET /api/4.0/lookml_models/shop/explores/orders: {$status: 404}}
    ours:
      why: Upstream leaves out an explore that it cannot read.
      result: [[{Model: shop, Explore: orders, Error: Scripted failure.}]]
  - {type: looker-health-vacuum, required: {action: other}, fails: unknown action}
