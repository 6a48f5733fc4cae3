source: {type: looker, base_url: $URL, client_id: id, client_secret: secret}
ignore: [POST /api/4.0/login, GET /api/4.0/versions]
shared:
  - &explore {model: shop, explore: orders}
  - &hiding {show_hidden_models: false, show_hidden_explores: false, show_hidden_fields: false}
  - &fields
    - name: orders.state
      type: string
      label: Orders State
      label_short: State
      description: ""
      tags: [pii]
      synonyms: [status]
      suggestable: true
      suggestions: [open, paid]
      suggest_explore: orders
      suggest_dimension: orders.state
      value_format: null
    - {name: orders.created_raw, type: date_raw}
    - {name: orders.id, hidden: true, tags: [], suggestable: false, suggestions: [a], suggest_explore: orders}
    - {name: orders.total, description: null, value_format: "0.00", value_format_name: usd, suggestable: true}
replies:
  POST /api/4.0/login: {access_token: session, token_type: Bearer, expires_in: 3600}
  GET /api/4.0/user: {id: "7", first_name: Ana, last_name: Lima, personal_folder_id: "70"}
  GET /api/4.0/lookml_models:
    - {name: shop, label: Shop, project_name: store, allowed_db_connection_names: [dw], explores: []}
    - {name: bare, label: Bare, project_name: store, allowed_db_connection_names: []}
  GET /api/4.0/lookml_models/shop:
    explores:
      - {name: orders, label: Orders, description: null, group_label: Shop, hidden: false}
      - {name: drafts, label: Drafts, description: Unsent., hidden: true}
  GET /api/4.0/lookml_models/shop/explores/orders:
    name: orders
    label: Orders
    description: null
    hidden: false
    tags: [core]
    always_filter: [{name: orders.created_date, value: 7 days}]
    conditionally_filter: []
    fields: {dimensions: *fields, measures: *fields, filters: [], parameters: [{name: orders.mode, type: unquoted}]}
cases:
  - type: looker-get-models
  - {type: looker-get-models, source: *hiding}
  - {type: looker-get-models, replies: {GET /api/4.0/lookml_models: []}}
  - {type: looker-get-explores, required: {model: shop}}
  - {type: looker-get-explores, required: {model: shop}, source: *hiding}
  - {type: looker-get-explores, required: {model: nothing}, fails: no reply is scripted}
  - type: looker-get-explores
    required: {model: ../user}
    replies: {GET /api/4.0/lookml_models/*: {explores: []}}
    ours: {why: A name stays within its segment., requests: [], fails: not a path}
  - {type: looker-get-explore, required: *explore}
  - type: looker-get-explore
    required: *explore
    replies: {GET /api/4.0/lookml_models/shop/explores/orders: {name: orders, tags: [], always_filter: null}}
  - {type: looker-get-dimensions, required: *explore}
  - {type: looker-get-dimensions, required: *explore, source: *hiding}
  - {type: looker-get-measures, required: *explore}
  - {type: looker-get-filters, required: *explore}
  - {type: looker-get-parameters, required: *explore}
  - type: looker-get-field-value-suggestions
    required: {<<: *explore, field: orders.state}
    optional: {term: o p, filters: {orders.country: FR}}
    replies: {GET /api/4.0/models/*: {suggestions: [open], error: null, from_cache: true}}
  - type: looker-get-field-value-suggestions
    required: {<<: *explore, field: orders.id}
    replies: {GET /api/4.0/models/*: {suggestions: null}}
  - type: looker-get-field-value-suggestions
    required: {<<: *explore, field: orders.gone}
    replies: {GET /api/4.0/models/*: {error: Unknown field}}
    fails: Unknown field
  - type: looker-get-connections
    replies:
      GET /api/4.0/connections:
        - {name: dw, dialect: {name: postgres}, database: shop, schema: null}
        - {name: lake one, dialect: {name: bigquery_standard_sql}, database: acme, schema: web}
      GET /api/4.0/connections/dw/features: {multiple_databases: false}
      GET /api/4.0/connections/lake one/features: {multiple_databases: true}
  - type: looker-get-connection-databases
    required: {conn: dw}
    replies: {GET /api/4.0/connections/dw/databases: [shop, web]}
  - type: looker-get-connection-schemas
    required: {conn: dw}
    optional: {db: shop}
    replies: {GET /api/4.0/connections/dw/schemas: [{name: public, is_default: true}, {name: old, is_default: null}]}
  - type: looker-get-connection-tables
    required: {conn: dw, schema: public}
    optional: {db: shop}
    replies:
      GET /api/4.0/connections/dw/tables:
        - {name: public, is_default: true, tables: [{name: order, sql_escaped_name: '"order"', rows: 3}]}
  - type: looker-get-connection-table-columns
    required: {conn: dw, schema: public, tables: "order,item"}
    optional: {db: shop}
    replies:
      GET /api/4.0/connections/dw/columns:
        - name: order
          sql_escaped_name: '"order"'
          schema_name: public
          columns: [{name: id, sql_escaped_name: id, data_type_database: int8, data_type_looker: number}]
