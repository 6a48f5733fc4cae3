# Spanner's lists. Their SQL is the same in both dialects, and fetch_rows gives each row's keys in lower case.

shared:
  - &output_format {default: detailed, description: "Either detailed, or simple for the names alone."}
---
name: spanner-list-tables
sources: [spanner]
description: Describes the tables of the default schema, with their columns, constraints and indexes.
listsCatalogue: true
fault:
  $if: guards.hasTableRules
  $give: it cannot obey "rowFilters", "hiddenColumns" or "maskedColumns"; spanner-describe-schema can
arguments:
  table_names: {default: "", description: "Table names, separated by commas. Empty means all."}
  output_format: *output_format
steps:
  - set:
      home: ='public' if lower(source.dialect) == 'postgresql' else ''
      wanted: "=compact([trim(name) for name in split(args.table_names, ',')])"
      names:
        $let:
          sql: >-
            SELECT table_name FROM information_schema.tables
            WHERE table_schema = '{home}' AND table_type = 'BASE TABLE' ORDER BY table_name
        $give:
          $for: table in fetch_rows(sql)
          $if: (not wanted or table.table_name in wanted) and shows_table(home, table.table_name)
          $give: =table.table_name
  - if: args.output_format == 'simple' or not names
    items: {$for: name in names, schema_name: =home, object_name: =name, object_details: {name: =name}}
  - set:
      sql:
        columns: >-
          SELECT table_name, column_name, spanner_type, ordinal_position, is_nullable, column_default
          FROM information_schema.columns WHERE table_schema = '{home}' ORDER BY ordinal_position
        constraints: >-
          SELECT c.table_name, c.constraint_name, c.constraint_type, k.check_clause, r.unique_constraint_name
          FROM information_schema.table_constraints AS c
          LEFT JOIN information_schema.check_constraints AS k
          ON k.constraint_schema = c.constraint_schema AND k.constraint_name = c.constraint_name
          LEFT JOIN information_schema.referential_constraints AS r
          ON r.constraint_schema = c.constraint_schema AND r.constraint_name = c.constraint_name
          AND r.unique_constraint_schema = c.constraint_schema
          WHERE c.table_schema = '{home}' ORDER BY c.constraint_name
        keys: >-
          SELECT constraint_name, table_name, column_name FROM information_schema.key_column_usage
          WHERE constraint_schema = '{home}' ORDER BY ordinal_position
        indexes: >-
          SELECT table_name, index_name, index_type, is_unique, is_null_filtered, parent_table_name
          FROM information_schema.indexes WHERE table_schema = '{home}' ORDER BY index_name
        index_columns: >-
          SELECT table_name, index_name, column_name, ordinal_position, column_ordering
          FROM information_schema.index_columns WHERE table_schema = '{home}' ORDER BY ordinal_position, column_name
      columns: =group(fetch_rows(sql.columns), 'table_name')
      constraints: =group(fetch_rows(sql.constraints), 'table_name')
      keys: =group(fetch_rows(sql.keys), 'constraint_name')
      indexes: =group(fetch_rows(sql.indexes), 'table_name')
      index_columns: =group(fetch_rows(sql.index_columns), 'table_name')
  - items:
      $for: name in names
      schema_name: =home
      object_name: =name
      object_details:
        schema_name: =home
        object_name: =name
        object_type: BASE TABLE
        columns:
          $for: column in columns[name]
          $keepNulls: true
          column_name: =column.column_name
          data_type: =column.spanner_type
          ordinal_position: =int(column.ordinal_position)
          is_not_nullable: =column.is_nullable == 'NO'
          column_default: =column.column_default
        constraints:
          $for: constraint in constraints[name]
          $let:
            own: "=[key.column_name for key in keys[constraint.constraint_name]]"
            target: =keys[constraint.unique_constraint_name][0].table_name
            theirs: "=[key.column_name for key in keys[constraint.unique_constraint_name]]"
            key: "{constraint.constraint_type} ({join(own, ', ')})"
            references: " REFERENCES {target} ({join(theirs, ', ')})"
          $if: not target or shows_table(home, target)
          $keepNulls: true
          constraint_name: =constraint.constraint_name
          constraint_type: =constraint.constraint_type
          constraint_definition: =constraint.check_clause if not own else key + (references if target)
          constraint_columns: =own
          foreign_key_referenced_table: =target
          foreign_key_referenced_columns: =theirs
        indexes:
          $for: index in indexes[name]
          $let:
            parts: "=[part for part in index_columns[name] if part.index_name == index.index_name]"
          $keepNulls: true
          index_name: =index.index_name
          index_type: =index.index_type
          is_unique: =index.is_unique in [true, 'YES']
          is_null_filtered: =index.is_null_filtered in [true, 'YES']
          interleaved_in_table: >-
            =index.parent_table_name if index.parent_table_name and shows_table(home, index.parent_table_name)
          index_key_columns:
            $for: part in parts
            $if: part.ordinal_position
            column_name: =part.column_name
            ordering: =text(part.column_ordering)
          storing_columns: "=[part.column_name for part in parts if not part.ordinal_position]"
---
name: spanner-list-graphs
sources: [spanner]
description: Describes the property graphs, with their nodes, edges, labels and properties.
arguments:
  graph_names: {default: "", description: "Graph names, separated by commas. Empty means all."}
  output_format: *output_format
steps:
  - if: lower(source.dialect) != 'googlesql'
    fail: only a database of the GoogleSQL dialect has graphs
  - set:
      wanted: "=compact([trim(name) for name in split(args.graph_names, ',')])"
      sql: >-
        SELECT property_graph_schema, property_graph_name, property_graph_metadata_json
        FROM information_schema.property_graphs ORDER BY property_graph_name
  - items:
      $for: graph in fetch_rows(sql)
      $let:
        name: =graph.property_graph_name
        facts: =parse_json(graph.property_graph_metadata_json)
        tables: =facts.nodeTables + facts.edgeTables
        hidden: "=[table for table in tables if not shows_table(table.baseSchemaName, table.baseTableName)]"
      $if: (not wanted or name in wanted) and not hidden
      schema_name: =graph.property_graph_schema
      object_name: =name
      object_details:
        $if: args.output_format != 'simple'
        $keepNulls: true
        schema_name: =graph.property_graph_schema
        object_name: =name
        catalog: =text(facts.catalog)
        node_tables: =facts.nodeTables
        edge_tables: =facts.edgeTables
        labels: =facts.labels
        property_declarations: =facts.propertyDeclarations
        $else: {name: =name}
