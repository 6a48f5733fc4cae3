# Looker: its models, explores, fields and database connections. Paths are below /api/4.0, and the functions that are
# not built in are in src/drivers/looker/functions.c.

shared:
  - &reads {readOnlyHint: true, destructiveHint: false, openWorldHint: false}
  - &model The model's name.
  - &in_explore {model: *model, explore: The explore's name.}
  - &connection The connection's name.
  - &database {required: false, description: "The database, for a connection that has several."}
  - &schema The schema's name.

  # Needs `kind`, such as dimensions.
  - &list_fields
    steps:
      - get: /lookml_models/{args.model}/explores/{args.explore}
        query:
          fields: "fields({kind}(name,type,label,label_short,description,synonyms,tags,hidden,suggestable,\
            suggestions,suggest_dimension,suggest_explore,value_format,value_format_name))"
      - if: reply.fields == null
        fail: "the service's reply is malformed: it holds no fields"
      - items:
          $for: field in reply.fields[kind]
          $if: not ends(field.name, '_raw') and (source.show_hidden_fields or not field.hidden)
          $merge:
            - =pick(field, 'name', 'type', 'label', 'label_short', 'description', 'suggestable')
            - =compact(pick(field, 'tags', 'synonyms', 'value_format', 'value_format_name'))
            - =compact(pick(field, 'suggestions')) if field.suggestable
            - $if: field.suggestable and field.suggest_explore != null and field.suggest_dimension != null
              $give: =pick(field, 'suggest_explore', 'suggest_dimension')
---
name: looker-get-models
sources: [looker]
description: Lists the LookML models, each with its project and connections. Start here to find what can be queried.
annotations: *reads
steps:
  - get: /lookml_models
    query: {exclude_empty: false, exclude_hidden: =not source.show_hidden_models, include_internal: true}
  - items:
      $for: model in reply
      $merge: =pick(model, 'name', 'label', 'project_name')
      connections: =model.allowed_db_connection_names
---
name: looker-get-explores
sources: [looker]
description: Lists a model's explores. An explore is a set of joined views, and each query runs on one.
annotations: *reads
arguments:
  model: *model
steps:
  - get: /lookml_models/{args.model}
    query: {fields: "explores(name,description,label,group_label,hidden)"}
  - items:
      $for: explore in reply.explores
      $if: source.show_hidden_explores or not explore.hidden
      $give: =pick(explore, 'name', 'description', 'label', 'group_label', 'hidden')
---
name: looker-get-explore
sources: [looker]
description: Describes one explore, with the filters that its queries must or should have.
annotations: *reads
arguments: *in_explore
steps:
  - get: /lookml_models/{args.model}/explores/{args.explore}
    query: {fields: "name,description,label,group_label,hidden,tags,always_filter,conditionally_filter"}
  - result: >-
      =tidy(pick(reply, 'name', 'description', 'label', 'group_label', 'hidden', 'tags', 'always_filter',
      'conditionally_filter'))
---
name: looker-get-dimensions
sources: [looker]
description: >-
  Lists an explore's dimensions, which a query groups and filters by. For one that is suggestable,
  get_field_value_suggestions finds its values.
annotations: *reads
arguments: *in_explore
steps: [set: {kind: dimensions}, *list_fields]
---
name: looker-get-measures
sources: [looker]
description: Lists an explore's measures, which are its sums, counts and other aggregates.
annotations: *reads
arguments: *in_explore
steps: [set: {kind: measures}, *list_fields]
---
name: looker-get-filters
sources: [looker]
description: Lists an explore's filter-only fields. Dimensions and measures can be filtered on as well.
annotations: *reads
arguments: *in_explore
steps: [set: {kind: filters}, *list_fields]
---
name: looker-get-parameters
sources: [looker]
description: Lists an explore's parameters. A query sets one as it would a filter.
annotations: *reads
arguments: *in_explore
steps: [set: {kind: parameters}, *list_fields]
---
name: looker-get-field-value-suggestions
sources: [looker]
description: Gives values that a field has. Use it before filtering on a text whose exact spelling you do not know.
annotations: *reads
arguments:
  <<: *in_explore
  field: The field, as view.field.
  term: {required: false, description: Only values that match this text.}
  filters: {type: map, default: {}, description: "Filters on other fields, by their names, that narrow the values."}
steps:
  - get: /models/{args.model}/views/{args.explore}/fields/{args.field}/suggestions
    query:
      term: =args.term or null
      filters: =json(args.filters) if args.filters
  - if: reply.error
    fail: "Looker API error: {reply.error}"
  - result:
      suggestions: =reply.suggestions or []
---
name: looker-get-connections
sources: [looker]
description: Lists the database connections, each with its dialect and whether it has several databases.
annotations: *reads
steps:
  - get: /connections
    query: {fields: "name, dialect(name), database, schema"}
  - for: connection in reply
    steps:
      - get: /connections/{connection.name}/features
        query: {fields: multiple_databases}
    collect:
      $merge: =pick(connection, 'name', 'database', 'schema')
      dialect_name: =connection.dialect.name
      supports_multiple_databases: =reply.multiple_databases
    as: connections
  - items: =connections
---
name: looker-get-connection-databases
sources: [looker]
description: Lists the databases of a connection that has several.
annotations: *reads
arguments:
  conn: *connection
steps:
  - get: /connections/{args.conn}/databases
---
name: looker-get-connection-schemas
sources: [looker]
description: Lists the schemas of a connection.
annotations: *reads
arguments:
  conn: *connection
  db: *database
steps:
  - get: /connections/{args.conn}/schemas
    query: {database: =args.db or null}
  - result: =tidy(reply)
---
name: looker-get-connection-tables
sources: [looker]
description: Lists the tables of one schema of a connection.
annotations: *reads
arguments:
  conn: *connection
  db: *database
  schema: *schema
steps:
  - get: /connections/{args.conn}/tables
    query: {database: =args.db or null, schema_name: =args.schema}
  - items:
      $for: schema in reply
      schema_name: =schema.name
      is_default: =schema.is_default
      tables: {$for: table in schema.tables, table_name: =table.name, sql_escaped_name: =table.sql_escaped_name}
---
name: looker-get-connection-table-columns
sources: [looker]
description: Lists the columns of some tables, with their types in the database and in Looker.
annotations: *reads
arguments:
  conn: *connection
  db: *database
  schema: *schema
  tables: The tables' names, with commas between them.
steps:
  - get: /connections/{args.conn}/columns
    query: {database: =args.db or null, schema_name: =args.schema, table_names: =args.tables}
  - items:
      $for: table in reply
      table_name: =table.name
      sql_escaped_table_name: =table.sql_escaped_name
      schema_name: =table.schema_name
      columns:
        $for: column in table.columns
        column_name: =column.name
        sql_escaped_column_name: =column.sql_escaped_name
        $merge: =pick(column, 'data_type_database', 'data_type_looker')
