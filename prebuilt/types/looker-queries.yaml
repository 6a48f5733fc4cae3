# Looker: the tools that run or save a query. See looker-models.yaml.

shared:
  - &reads {readOnlyHint: true, destructiveHint: false, openWorldHint: false}
  - &adds {readOnlyHint: false, destructiveHint: false, openWorldHint: false}
  - &changes {readOnlyHint: false, destructiveHint: true, openWorldHint: false}

  - &query_arguments
    model: The model's name.
    explore: The explore's name.
    fields: &fields {type: array, description: The dimensions and measures to select., items: "A field, as view.field."}
    filters:
      type: map
      default: {}
      description: >-
        Filters in Looker's syntax, by field, such as {"orders.created_date": "last 7 days", "orders.state":
        "open,paid"}. A parameter is set in the same way. Put no further quotes around a name or a value.
    pivots: {type: array, default: [], description: Selected dimensions whose values become columns., items: A field.}
    sorts: {type: array, default: [], description: The order of the rows., items: "Such as orders.count desc."}
    limit: {type: integer, default: 500, description: The most rows to give.}
    tz: {required: false, description: "The query's time zone, such as Europe/Paris. Without it, this server's."}
    filter_expression:
      required: false
      description: A custom filter, as a Looker expression, for a condition that filters cannot express.
    dynamic_fields:
      type: array
      default: []
      description: Table calculations, custom dimensions and custom measures, which fields can then name.
      items: {type: map, description: "One definition, in the form that Looker's API takes."}
  - &vis_config {type: map, default: {}, description: 'How to draw it, such as {"type": "looker_column"}.'}
  - &dashboard_id The dashboard's id.
  - &tile_arguments
    <<: *query_arguments
    dashboard_id: *dashboard_id
    title: {default: "", description: The tile's title.}
    vis_config: *vis_config
    dashboard_filters:
      type: array
      required: false
      description: The dashboard's filters that the tile follows.
      items: {type: map, description: 'Such as {"dashboard_filter_name": "state", "field": "orders.state"}.'}
  - &new_content_arguments
    title: Its title, which nothing else of its kind in the folder may have.
    description: {default: "", description: What it shows.}
    folder: {default: "", description: "The folder's id. Without it, the user's personal folder."}

  - &given_filters
    $for: filter in args.filters
    $key: =without_quotes(filter.key)
    $give: =without_quotes(filter.value)
    $keepNulls: true

  # Changes `query`. Looker refuses first_touch as the value of an unquoted parameter, unless its _ is escaped. A user
  # who may not read the explore's definition can still query it, so a failure here is not the call's.
  - &escape_parameters
    if: query.filters
    steps:
      - get: /lookml_models/{query.model}/explores/{query.view}
        query:
          fields: "fields(parameters(name,type,label,label_short,description,synonyms,tags,hidden,suggestable,\
            suggestions,suggest_dimension,suggest_explore,value_format,value_format_name))"
        tolerate: [any]
      - set:
          unquoted: =[parameter.name for parameter in reply.fields.parameters if parameter.type == 'unquoted']
          query:
            $merge: =query
            filters:
              $for: filter in query.filters
              $key: =filter.key
              $give: =escape_filter(filter.value) if filter.key in unquoted else filter.value
              $keepNulls: true

  # Gives `query`.
  - &query_of_arguments
    steps:
      - if: not (trim(args.model) and trim(args.explore) and args.fields)
        fail: a query needs 'model', 'explore' and 'fields'
      - set:
          query:
            model: =args.model
            view: =args.explore
            fields: =args.fields
            pivots: =args.pivots
            filters: *given_filters
            filter_expression: =args.filter_expression
            sorts: =args.sorts
            limit: =text(args.limit)
            dynamic_fields: =json(args.dynamic_fields) if args.dynamic_fields
            query_timezone: =args.tz or local_zone()
      - *escape_parameters

  # What decides the rows of `saved`, a query that Looker has given.
  - &saved_query
    $merge:
      - =pick(saved, 'model', 'view', 'fields', 'pivots', 'filters', 'sorts', 'limit', 'query_timezone')
      - =compact(pick(saved, 'filter_expression', 'dynamic_fields'))

  # These need `query`, `format` and `drill_links`. The first endpoint marks the query as ours in Looker's history. An
  # instance that lacks it has the second.
  - &run_inline
    post: /queries/run_inline
    writes: false
    body:
      query: =query
      render_options: {format: =format, generate_drill_links: =drill_links}
      query_api_client_context: {name: MCP Toolbox}
    tolerate: [400, 403, 404, 405, 422, 500, 501]
  - &run_plainly
    if: response.error
    post: /queries/run/{format}
    writes: false
    query: {generate_drill_links: =drill_links}
    body: =query
  - &run {steps: [*run_inline, *run_plainly]}
  - &as_json {set: {format: json, drill_links: null}}

  # The database's error comes with the status 200, in place of the rows.
  - &check_rows
    if: type(reply) != 'list' or reply[0].looker_error
    fail: "=reply[0].looker_error or 'the reply is not a list of rows'"

  - &tile_outcome
    set:
      fault: =response.error or reply[0].looker_error or ('the reply is not a list of rows' if type(reply) != 'list')
      outcome:
        query_status: "='error running query: ' + fault if fault else 'success'"
        query_result: =reply if not fault

  # Needs `saved`, and gives `outcome`.
  - &run_tile
    steps:
      - set: {query: *saved_query}
      - {<<: *run_inline, tolerate: [any]}
      - {<<: *run_plainly, tolerate: [any]}
      - *tile_outcome

  # A query is an immutable record, which Looker keeps for anyone who explores, so making one counts as no write.
  - &save_query
    post: /queries
    writes: false
    query: {fields: id}
    body: &drawn_query {$merge: =query, vis_config: =args.vis_config}

  # Gives `tile`.
  - &tile_of_arguments
    steps:
      - set:
          listeners:
            $for: filter in args.dashboard_filters
            dashboard_filter_name: =filter.dashboard_filter_name or fail('a filter needs its dashboard_filter_name')
            field: =filter.field or fail('a filter needs its field')
      - *query_of_arguments
      - *save_query
      - set:
          tile:
            dashboard_id: =args.dashboard_id
            title: =args.title
            type: ='vis' if args.vis_config else 'data'
            query_id: =reply.id
            query: *drawn_query
            result_maker:
              $keepNulls: true
              query: *drawn_query
              vis_config: =args.vis_config
              filterables: {$if: listeners, $give: [listen: =listeners]}

  # Needs `kind`, and gives `user`, `folder` and `web_url`. The API's host need not be the one that people visit.
  - &find_place
    steps:
      - get: /user
        query: {fields: "id,personal_folder_id"}
        as: user
      - set:
          folder: =args.folder or user.personal_folder_id or fail('the user has no personal folder, so give a folder')
      - get: /folders/{folder}/{kind}
        query: {fields: title}
      - set:
          titles: =[item.title for item in reply]
      - if: args.title in titles
        fail: that title is already used in the folder; choose one that is not among {titles}
      - get: /versions
        tolerate: [any]
      - set:
          given: =reply.web_server_url if matches(reply.web_server_url, 'https?://[^/].*') else source.base_url
          web_url: =slice(given, 0, -1) if ends(given, '/') else given
---
name: looker-query
sources: [looker]
description: >-
  Runs a query on an explore and gives its rows, or runs a saved query by its id. Take the names of fields from
  get_dimensions and get_measures. In filters, a comma means or, a leading - means not, % is a wildcard and ^ escapes
  any of these; numbers take >10 or [1, 5], and dates take 2025-03, last 30 days or 2025-01-01 to 2025-02-01.
annotations: *reads
arguments:
  <<: *query_arguments
  model: {required: false, description: "The model's name, unless query_id is given."}
  explore: {required: false, description: "The explore's name, unless query_id is given."}
  fields: {<<: *fields, required: false}
  query_id:
    required: false
    description: The id or slug of a saved query to run. Then only filters and sorts change it.
  result_format: {default: json, description: "json for plain rows, or json_detail for fields, pivots and totals too."}
  vis_config: {default: "", description: "A chart's settings as JSON text, to be passed on with the result."}
  generate_drill_links: {type: boolean, required: false, description: Whether json_detail has links to drill down.}
steps:
  - set:
      id: =trim(args.query_id)
      format: =trim(args.result_format) or 'json'
      drill_links: =args.generate_drill_links
      chart: =parse_json(args.vis_config)
      is_done: false
  - if: chart == null and not (trim(args.vis_config) in ['', 'null'])
    fail: "'vis_config' is not JSON"
  - if: not id
    steps: [*query_of_arguments, *run]
  - if: id
    steps:
      - set: {saved: null}
      - if: args.filters or args.sorts
        steps:
          - get: /queries/{id}
            tolerate: [400, 404, 422]
          - if: response.error
            get: /queries/slug/{id}
          - set: {saved: =reply}
      - set:
          new_sorts: =args.sorts if [trim(sort) for sort in args.sorts] != [trim(sort) for sort in saved.sorts]
      - if: not (args.filters or new_sorts)
        steps:
          - get: /queries/{id}/run/{format}
            query: {generate_drill_links: =drill_links}
            tolerate: [404]
          - set: {is_done: =not response.error}
      - if: not is_done
        steps:
          - if: not saved
            get: /queries/slug/{id}
            as: saved
          - set:
              query:
                $merge:
                  - *saved_query
                  - =pick(saved, 'fill_fields', 'column_limit', 'total', 'row_total', 'subtotals', 'vis_config')
                filters: {$merge: [=saved.filters, *given_filters]}
                sorts: =args.sorts or saved.sorts
          - if: args.filters or new_sorts
            steps: [*escape_parameters]
          - *run
  - if: format != 'json_detail'
    steps:
      - *check_rows
      - if: not id or chart == null
        items: =reply
      - result: {status: success, query_id: =id, data: =reply, vis_config: =chart}
  - if: type(reply) != 'map'
    fail: the reply is not in the json_detail format
  - if: drill_links == false
    set:
      reply:
        errors: =reply.errors
        data: =[without_links(row) for row in reply.data] if reply.data != null
        totals_data: =without_links(reply.totals_data)
        pivots:
          $if: reply.pivots != null
          $give: {$for: pivot in reply.pivots, $merge: =pivot, metadata: =without_links(pivot.metadata)}
        fields:
          $if: reply.fields != null
          $give:
            $for: kind in reply.fields
            $key: =kind.key
            $give:
              $for: field in kind.value
              $give: >-
                =omit(omit(field, 'drill_fields', 'sql', 'sql_case', 'can', 'source_file', 'source_file_path',
                'lookml_link', 'user_attribute_filter_types', 'available_custom_timeframes', 'liquid_expression',
                'lookml_expression', 'synonyms', 'tags'), 'times_used', 'original_view', 'field_group_label',
                'field_group_variant', 'parameter', 'permanent', 'scope', 'suggest_dimension', 'suggest_explore',
                'suggestable', 'suggestions', 'enumerations')
  - result:
      status: success
      query_id: =id or null
      errors: =reply.errors
      vis_config: =chart
      $merge:
        $keepNulls: true
        data: =reply.data
        fields: =reply.fields
        pivots: =reply.pivots
        totals_data: =reply.totals_data
---
name: looker-query-sql
sources: [looker]
description: Gives the SQL that Looker would run for a query, without running it. The arguments are those of query.
annotations: *reads
arguments: *query_arguments
steps:
  - *query_of_arguments
  - set: {format: sql, drill_links: null}
  - {<<: *run_inline, read: text}
  - {<<: *run_plainly, read: text}
---
name: looker-query-url
sources: [looker]
description: >-
  Gives a link that opens a query in Looker, where a person can go on exploring. vis_config chooses its chart, with a
  type such as looker_column, looker_bar, looker_line, looker_area, looker_scatter, looker_pie, looker_grid or
  single_value.
annotations: *reads
arguments:
  <<: *query_arguments
  vis_config: *vis_config
steps:
  - *query_of_arguments
  - {<<: *save_query, query: {fields: "id,slug,share_url,expanded_share_url"}}
  - result: {id: =reply.id, slug: =reply.slug, url: =reply.share_url, long_url: =reply.expanded_share_url}
---
name: looker-run-look
sources: [looker]
description: Runs a saved Look and gives its rows.
annotations: *reads
arguments:
  look_id: The Look's id.
  limit: {type: integer, default: 500, description: The most rows to give.}
steps:
  - get: /looks/{args.look_id}
  - set:
      saved: =reply.query or fail('the Look has no query that this user can see')
      query: {$merge: *saved_query, limit: =text(args.limit)}
  - *as_json
  - *run
  - *check_rows
  - items: =reply
---
name: looker-make-look
sources: [looker]
description: Saves a query with its chart as a new Look, and gives the Look's id and link. Try the query first.
annotations: *adds
arguments:
  <<: [*query_arguments, *new_content_arguments]
  vis_config: *vis_config
steps:
  - *query_of_arguments
  - set: {kind: looks}
  - *find_place
  - *save_query
  - post: /looks
    body: {$merge: "=pick(args, 'title', 'description')", user_id: =user.id, query_id: =reply.id, folder_id: =folder}
  - result:
      id: =reply.id
      short_url: =web_url + reply.short_url if reply.short_url
---
name: looker-make-dashboard
sources: [looker]
description: >-
  Creates an empty dashboard, and gives its id and link. Then add its filters with add_dashboard_filter, and after them
  its tiles with add_dashboard_element.
annotations: *adds
arguments: *new_content_arguments
steps:
  - set: {kind: dashboards}
  - *find_place
  - post: /dashboards
    body: {title: =args.title, description: =args.description, folder_id: =folder}
  - result:
      id: =reply.id
      url: =web_url + reply.url if reply.url
---
name: looker-add-dashboard-element
sources: [looker]
description: >-
  Adds a tile that shows a query to a dashboard. It follows only the dashboard filters that dashboard_filters names.
annotations: *adds
arguments: *tile_arguments
steps:
  - *tile_of_arguments
  - post: /dashboard_elements
    query: {fields: ""}
    body: =tile
  - result:
      result: Dashboard element added to dashboard {args.dashboard_id}
---
name: looker-update-dashboard-element
sources: [looker]
description: >-
  Replaces the query, title, chart and filters of a tile. What you leave out is reset, so read the tile with
  get_dashboard first.
annotations: *changes
arguments:
  <<: *tile_arguments
  dashboard_element_id: The tile's id.
steps:
  - *tile_of_arguments
  - patch: /dashboard_elements/{args.dashboard_element_id}
    body: =tile
  - result:
      result: Dashboard element {args.dashboard_element_id} updated
      id: =reply.id
---
name: looker-run-dashboard
sources: [looker]
description: Runs each tile of a dashboard and gives their rows. The dashboard's own filters are not applied.
annotations: *reads
arguments:
  dashboard_id: *dashboard_id
steps:
  - get: /dashboards/{args.dashboard_id}
    as: dashboard
  - *as_json
  - for: index in range(size(dashboard.dashboard_elements))
    steps:
      - set:
          element: =dashboard.dashboard_elements[index]
          maker: =element.result_maker
          saved: =maker.query or element.query or element.look.query
          kind: >-
            ='sql_query' if maker.sql_query_id else 'merge_result' if maker.merge_result_id
            else 'query' if maker.query or element.query else 'look' if element.look else 'text'
          outcome: null
      - if: kind in ['query', 'look']
        steps: [*run_tile]
      - if: kind == 'sql_query'
        steps:
          - post: /sql_queries/{maker.sql_query_id}/run/json
            writes: false
            tolerate: [any]
          - *tile_outcome
      - if: kind == 'merge_result'
        steps:
          - get: /merge_queries/{maker.merge_result_id}
            tolerate: [any]
            as: merge
          - for: position in range(size(merge.source_queries))
            steps:
              - set: {part: "=merge.source_queries[position]"}
              - get: /queries/slug/{part.query_slug}
                tolerate: [any]
                as: saved
              - set:
                  outcome: {query_status: "error getting query: {response.error}"}
              - if: saved
                steps: [*run_tile]
            collect:
              index: =position
              $merge: ["=tidy(pick(part, 'name', 'merge_fields'))", =outcome]
            as: parts
          - set:
              outcome:
                $if: response.error
                query_status: "error getting merge query: {response.error}"
                $else: {parts: =parts}
    collect:
      index: =index
      element_type: =kind
      $merge: ["=pick(element, 'title', 'title_text', 'subtitle_text', 'body_text')", =outcome]
    as: tiles
  - result:
      $merge: =pick(dashboard, 'title', 'description')
      tiles: =tiles
