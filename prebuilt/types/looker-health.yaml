# Looker: reports on an instance, most of them from its System Activity model. See looker-models.yaml.

shared:
  - &reads {readOnlyHint: true, destructiveHint: false, openWorldHint: false}
  - &unused_field
    parameters: {type: map, description: Has no effect.}
  - &timeframe {type: integer, default: 90, description: How many days of history to look at.}

  # Needs `question`, and leaves the rows in `reply`. The two endpoints are as in looker-queries.yaml.
  - &ask
    steps:
      - set:
          query: {model: system__activity, view: history, $merge: =question}
      - post: /queries/run_inline
        writes: false
        body: {query: =query, render_options: {format: json}, query_api_client_context: {name: MCP Toolbox}}
        tolerate: [400, 403, 404, 405, 422, 500, 501]
      - if: response.error
        post: /queries/run/json
        writes: false
        body: =query
      - if: type(reply) != 'list' or reply[0].looker_error
        fail: =reply[0].looker_error or 'the reply is not a list of rows'

  - &period
    set:
      days: "{args.timeframe or 90} days"
      in_use:
        history.created_date: =days
        history.query_run_count: ">{(args.min_queries or 1) - 1}"
        user.dev_branch_name: "NULL"

  # Gives `models`, and `runs`, the number of queries by model.
  - &models_and_runs
    steps:
      - set:
          question:
            fields: [history.query_run_count, query.model]
            filters: {$merge: =in_use, query.model: "-system__activity, -i__looker"}
            limit: "5000"
      - *ask
      - set:
          runs: {$for: row in reply, $key: "=text(row['query.model'])", $give: "=row['history.query_run_count']"}
      - get: /lookml_models
      - set:
          models:
            $for: model in reply
            $if: args.project in [null, '', model.project_name] and args.model in [null, '', model.name]
            $give: =model

  # Gives `places`: each explore that the arguments choose, with its model.
  - &find_explores
    steps:
      - get: /lookml_models
      - set:
          by_model:
            $for: model in reply
            $if: not args.model or model.name == args.model
            $give:
              $for: explore in model.explores
              $if: not args.explore or explore.name == args.explore
              model: =model
              explore: =explore
          places: =flatten(by_model)

  # Needs `model` and `explore`.
  - &count_runs
    steps:
      - set:
          question:
            fields: [history.query_run_count]
            filters: {$merge: =in_use, query.model: =model.name, query.view: =explore.name}
            limit: "1"
      - *ask

  # Needs `place`. It gives `model` and `explore`, and either `fault` or else `fields`, `joins` and the unused of each.
  # An explore whose LookML is broken does not end the report.
  - &study_explore
    steps:
      - set: {model: =place.model, explore: =place.explore}
      - get: /lookml_models/{model.name}/explores/{explore.name}
        query: {fields: "fields(dimensions(name,hidden),measures(name,hidden)),joins(name)"}
        tolerate: [any]
      - set:
          fault: {$if: response.error, Model: =model.name, Explore: =explore.name, Error: =response.error}
          fields: =reply.fields.dimensions + reply.fields.measures
          joins: =reply.joins
      - if: not fault
        steps:
          - set:
              question:
                fields: [query.formatted_fields, query.filters, history.query_run_count]
                filters:
                  history.created_date: =days
                  query.model: =escape_filter(model.name)
                  query.view: =escape_filter(explore.name)
                  query.formatted_fields: -NULL
                  history.workspace_id: production
                limit: "5000"
          - *ask
          - set:
              by_row: =[field_names(row['query.formatted_fields']) + field_names(row['query.filters']) for row in reply]
              used: =unique(flatten(by_row))
              used_views: =unique([split(name, '.')[0] for name in used])
              unused_fields: =[field.name for field in fields if not field.hidden and not (field.name in used)]
              unused_joins: =[view.name for view in joins if not (view.name in used_views)]
---
name: looker-health-pulse
sources: [looker]
description: >-
  Runs one check of the instance's health: connections, slow or failing dashboards, slow explores, failed schedules or
  legacy features. It needs access to System Activity.
annotations: *reads
fields: *unused_field
arguments:
  action: >-
    The check to run: check_db_connections, check_dashboard_performance, check_dashboard_errors,
    check_explore_performance, check_schedule_failures or check_legacy_features.
steps:
  - if: args.action == 'check_db_connections'
    steps:
      - get: /connections
      - set:
          own: [looker, looker__ilooker, looker__internal__analytics, looker__internal__analytics__replica]
          names: =[item.name for item in reply if not (item.name in own)] or fail('no connections found')
      - for: name in names
        steps:
          - put: /connections/{name}/test
            writes: false
            tolerate: [any]
          - set:
              errors: =compact([response.error]) + [test.message for test in reply if test.status == 'error']
              question:
                fields: [history.query_run_count]
                filters: {history.connection_name: =name, history.created_date: 90 days, user.dev_branch_name: "NULL"}
                limit: "1"
          - *ask
        collect:
          $keepNulls: true
          Connection: =name
          Status: ='Failed' if errors else 'OK'
          Errors: =errors or null
          Query Count: =reply[0]['history.query_run_count']
        as: rows
      - result: =rows
  - if: args.action == 'check_legacy_features'
    steps:
      - get: /legacy_features
        tolerate: [any]
      - set: {unsupported: Unsupported in Looker (Google Cloud core)}
      - if: response.error
        result: [Feature: =unsupported if unsupported in response.error else fail(response.error)]
      - result: {$for: feature in reply, $if: feature.enabled, Feature: =feature.name}
  - set:
      questions:
        check_dashboard_performance:
          fields: [dashboard.title, query.count]
          filters:
            history.created_date: 7 days
            history.real_dash_id: -NULL
            history.runtime: ">30"
            history.status: complete
          sorts: [query.count desc]
          limit: "20"
        check_dashboard_errors:
          fields: [dashboard.title, history.query_run_count]
          filters:
            history.created_date: 7 days
            dashboard.title: -NULL
            history.dashboard_session: -NULL
            history.status: error
          sorts: [history.query_run_count desc]
          limit: "20"
        check_explore_performance:
          fields: [query.model, query.view, history.average_runtime]
          filters: {history.created_date: 7 days, query.model: "-NULL, -system^_^_activity"}
          sorts: [history.average_runtime desc]
          limit: "20"
        check_schedule_failures:
          view: scheduled_plan
          fields: [scheduled_job.name, scheduled_job.count]
          filters: {scheduled_job.created_date: 7 days, scheduled_job.status: failure}
          sorts: [scheduled_job.count desc]
          limit: "500"
      question: =questions[args.action] or fail('unknown action; its description lists the checks')
  - *ask
---
name: looker-health-analyze
sources: [looker]
description: Reports the size and the use of projects, models or explores. On a large instance, name a model.
annotations: *reads
fields: *unused_field
arguments:
  action: "What to report on: projects, models or explores."
  project: {required: false, description: "Only this project, for projects and models."}
  model: {required: false, description: "Only this model, for models and explores."}
  explore: {required: false, description: Only this explore.}
  timeframe: *timeframe
  min_queries: {type: integer, default: 0, description: The fewest queries that count as use.}
steps:
  - if: not (args.action in ['projects', 'models', 'explores'])
    fail: unknown action; it must be projects, models or explores
  - *period
  - if: args.action == 'projects'
    steps:
      - if: args.project
        get: /projects/{args.project}
      - if: not args.project
        get: /projects
      - for: project in ([reply] if args.project else reply)
        steps:
          - get: /projects/{project.id}/files
            query: {fields: type}
        collect:
          Project: =project.name
          "# Models": =size([file for file in reply if file.type == 'model'])
          "# View Files": =size([file for file in reply if file.type == 'view'])
          Git Connection Status: >-
            ='No repo found' if not project.git_remote_url
            else 'Bare repo, no tests required' if '/bare_models/' in project.git_remote_url else 'OK'
          PR Mode: =project.pull_request_mode
          Is Validation Required: =project.validation_required
        as: rows
  - if: args.action == 'models'
    steps:
      - *models_and_runs
      - set:
          rows:
            $for: model in models
            Project: =model.project_name
            Model: =model.name
            "# Explores": =size(model.explores)
            Query Count: =runs[model.name] or 0
  - if: args.action == 'explores'
    steps:
      - *find_explores
      - for: place in places
        steps:
          - *study_explore
          - {if: not fault, steps: [*count_runs]}
        collect:
          $if: not fault
          Model: =model.name
          Explore: =explore.name
          Is Hidden: =explore.hidden
          Has Description: =size(explore.description) > 0
          "# Joins": =size(joins)
          "# Unused Joins": =size(unused_joins)
          "# Fields": =size(fields)
          "# Unused Fields": =size(unused_fields)
          Query Count: =reply[0]['history.query_run_count'] or 0
          $else: =fault
        as: rows
  - result: =rows or null
---
name: looker-health-vacuum
sources: [looker]
description: Finds explores, joins and fields that no recent query has used. It removes nothing.
annotations: *reads
fields: *unused_field
arguments:
  action: models finds the explores that nobody queries, and explores finds the joins and fields that nobody uses.
  project: {default: "", description: "Only this project, for models."}
  model: {default: "", description: Only this model.}
  explore: {default: "", description: "Only this explore, for explores."}
  timeframe: *timeframe
  min_queries: {type: integer, default: 1, description: The fewest queries that count as use.}
steps:
  - if: not (args.action in ['models', 'explores'])
    fail: unknown action; it must be models or explores
  - *period
  - if: args.action == 'models'
    steps:
      - *models_and_runs
      - for: model in models
        steps:
          - get: /lookml_models/{model.name}
          - for: explore in reply.explores
            steps: [*count_runs]
            collect: =explore.name if not reply
            as: unused
        collect:
          $keepNulls: true
          Model: =model.name
          Unused Explores: =unused or null
          Model Query Count: =runs[model.name] or 0
        as: rows
  - if: args.action == 'explores'
    steps:
      - *find_explores
      - for: place in places
        steps: [*study_explore]
        collect:
          $if: not fault
          $keepNulls: true
          Model: =model.name
          Explore: =explore.name
          Unused Joins: =unused_joins or null
          Unused Fields: =unused_fields or null
          $else: =fault
        as: rows
  - result: =rows or null
