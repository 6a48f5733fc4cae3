sources:
  &source looker-source:
    type: looker
    base_url: ${LOOKER_BASE_URL}
    client_id: ${LOOKER_CLIENT_ID:}
    client_secret: ${LOOKER_CLIENT_SECRET:}
    verify_ssl: ${LOOKER_VERIFY_SSL:true}
    use_client_oauth: ${LOOKER_USE_CLIENT_OAUTH:false}
    show_hidden_models: ${LOOKER_SHOW_HIDDEN_MODELS:true}
    show_hidden_explores: ${LOOKER_SHOW_HIDDEN_EXPLORES:true}
    show_hidden_fields: ${LOOKER_SHOW_HIDDEN_FIELDS:true}
    readOnly: ${LOOKER_READONLY:}
    writeMode: ${LOOKER_WRITE_MODE:}

tools:
  get_models:
    type: looker-get-models
    source: *source
  get_explores:
    type: looker-get-explores
    source: *source
  get_explore:
    type: looker-get-explore
    source: *source
  get_dimensions:
    type: looker-get-dimensions
    source: *source
  get_measures:
    type: looker-get-measures
    source: *source
  get_filters:
    type: looker-get-filters
    source: *source
  get_parameters:
    type: looker-get-parameters
    source: *source
  get_field_value_suggestions:
    type: looker-get-field-value-suggestions
    source: *source
  query:
    type: looker-query
    source: *source
  query_sql:
    type: looker-query-sql
    source: *source
  query_url:
    type: looker-query-url
    source: *source
  get_looks:
    type: looker-get-looks
    source: *source
  run_look:
    type: looker-run-look
    source: *source
  make_look:
    type: looker-make-look
    source: *source
  get_dashboards:
    type: looker-get-dashboards
    source: *source
  run_dashboard:
    type: looker-run-dashboard
    source: *source
  make_dashboard:
    type: looker-make-dashboard
    source: *source
  add_dashboard_element:
    type: looker-add-dashboard-element
    source: *source
  add_dashboard_filter:
    type: looker-add-dashboard-filter
    source: *source
  generate_embed_url:
    type: looker-generate-embed-url
    source: *source
  get_dashboard:
    type: looker-get-dashboard
    source: *source
  update_dashboard_element:
    type: looker-update-dashboard-element
    source: *source
  create_dashboard_layout:
    type: looker-create-dashboard-layout
    source: *source
  update_dashboard_layout_component:
    type: looker-update-dashboard-layout-component
    source: *source

toolsets:
  looker_tools:
    [get_models, get_explores, get_explore, get_dimensions, get_measures, get_filters, get_parameters,
     get_field_value_suggestions, query, query_sql, query_url, get_looks, run_look, make_look, get_dashboards,
     run_dashboard, make_dashboard, add_dashboard_element, add_dashboard_filter, generate_embed_url, get_dashboard,
     update_dashboard_element, create_dashboard_layout, update_dashboard_layout_component]
