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
    description: Lists the LookML models, each with its project and connections. Start here to find what can be queried.
  get_explores:
    type: looker-get-explores
    source: *source
    description: Lists a model's explores. An explore is a set of joined views, and each query runs on one.
  get_explore:
    type: looker-get-explore
    source: *source
    description: Describes one explore, with the filters that its queries must or should have.
  get_dimensions:
    type: looker-get-dimensions
    source: *source
    description: >-
      Lists an explore's dimensions, which a query groups and filters by. For one that is suggestable,
      get_field_value_suggestions finds its values.
  get_measures:
    type: looker-get-measures
    source: *source
    description: Lists an explore's measures, which are its sums, counts and other aggregates.
  get_filters:
    type: looker-get-filters
    source: *source
    description: Lists an explore's filter-only fields. Dimensions and measures can be filtered on as well.
  get_parameters:
    type: looker-get-parameters
    source: *source
    description: Lists an explore's parameters. A query sets one as it would a filter.
  get_field_value_suggestions:
    type: looker-get-field-value-suggestions
    source: *source
    description: Gives values that a field has. Use it before filtering on a text whose exact spelling you do not know.
  query:
    type: looker-query
    source: *source
    description: >-
      Runs a query on an explore and gives its rows, or runs a saved query by its id. Take the names of fields from
      get_dimensions and get_measures. In filters, a comma means or, a leading - means not, % is a wildcard and ^
      escapes any of these; numbers take >10 or [1, 5], and dates take 2025-03, last 30 days or 2025-01-01 to
      2025-02-01.
  query_sql:
    type: looker-query-sql
    source: *source
    description: Gives the SQL that Looker would run for a query, without running it. The arguments are those of query.
  query_url:
    type: looker-query-url
    source: *source
    description: >-
      Gives a link that opens a query in Looker, where a person can go on exploring. vis_config chooses its chart, with
      a type such as looker_column, looker_bar, looker_line, looker_area, looker_scatter, looker_pie, looker_grid or
      single_value.
  get_looks:
    type: looker-get-looks
    source: *source
    description: Searches the saved Looks by title and description.
  run_look:
    type: looker-run-look
    source: *source
    description: Runs a saved Look and gives its rows.
  make_look:
    type: looker-make-look
    source: *source
    description: Saves a query with its chart as a new Look, and gives the Look's id and link. Try the query first.
  get_dashboards:
    type: looker-get-dashboards
    source: *source
    description: Searches the dashboards by title and description, those written in LookML too.
  run_dashboard:
    type: looker-run-dashboard
    source: *source
    description: Runs each tile of a dashboard and gives their rows. The dashboard's own filters are not applied.
  make_dashboard:
    type: looker-make-dashboard
    source: *source
    description: >-
      Creates an empty dashboard, and gives its id and link. Then add its filters with add_dashboard_filter, and after
      them its tiles with add_dashboard_element.
  add_dashboard_element:
    type: looker-add-dashboard-element
    source: *source
    description: >-
      Adds a tile that shows a query to a dashboard. It follows only the dashboard filters that dashboard_filters names.
  add_dashboard_filter:
    type: looker-add-dashboard-filter
    source: *source
    description: Adds a filter to a dashboard. Do so before adding the tiles that are to follow it.
  generate_embed_url:
    type: looker-generate-embed-url
    source: *source
    description: Gives a signed URL, for one use, that shows a dashboard, a Look or an explore as the current user.
  get_dashboard:
    type: looker-get-dashboard
    source: *source
    description: Gives a dashboard's filters, tiles and layouts with their ids, without running it.
  update_dashboard_element:
    type: looker-update-dashboard-element
    source: *source
    description: >-
      Replaces the query, title, chart and filters of a tile. What you leave out is reset, so read the tile with
      get_dashboard first.
  create_dashboard_layout:
    type: looker-create-dashboard-layout
    source: *source
    description: Adds a layout to a dashboard, which people see as a tab.
  update_dashboard_layout_component:
    type: looker-update-dashboard-layout-component
    source: *source
    description: Moves or resizes a tile, or puts it on another tab. get_dashboard has the ids of the components.

toolsets:
  looker_tools:
    [get_models, get_explores, get_explore, get_dimensions, get_measures, get_filters, get_parameters,
     get_field_value_suggestions, query, query_sql, query_url, get_looks, run_look, make_look, get_dashboards,
     run_dashboard, make_dashboard, add_dashboard_element, add_dashboard_filter, generate_embed_url, get_dashboard,
     update_dashboard_element, create_dashboard_layout, update_dashboard_layout_component]
