source: {type: spanner, project: acme, instance: main, database: shop}
ignore: [CreateSession, BatchCreateSessions, DeleteSession]
uncompared: [queryOptions, requestOptions, returnReadTimestamp, seqno]
shared:
  - &harmless {readOnlyHint: true, destructiveHint: false}
  - &text {code: STRING}
  - &one_request [ExecuteStreamingSql]
  - &own_sql Ours asks INFORMATION_SCHEMA in its own words.
replies:
  CreateSession: {name: projects/acme/instances/main/databases/shop/sessions/s1}
  DeleteSession: {}
  Commit: {commitTimestamp: "2026-01-01T00:00:00Z"}
  ExecuteStreamingSql:
    - metadata:
        transaction: {id: dHg=}
        rowType:
          fields:
            - {name: id, type: {code: INT64}}
            - {name: real, type: {code: FLOAT64}}
            - {name: price, type: {code: NUMERIC}}
            - {name: facts, type: {code: JSON}}
            - {name: blob, type: {code: BYTES}}
            - {name: tags, type: {code: ARRAY, arrayElementType: *text}}
            - {name: at, type: {code: TIMESTAMP}}
      values: ["9007199254740993", 1.0e-7, "1.10", '{"a":1}', /+8=, [a, null], "2026-01-01T00:00:00.123456789Z"]
    - values: [null, -Infinity, null, null, null, [], null]
cases:
  - type: spanner-execute-sql
    fields: {readOnly: true}
    required: {sql: SELECT * FROM t}
    ours: {why: Ours has a dry run., more: [dry_run], annotations: *harmless}
  - type: spanner-sql
    fields:
      statement: UPDATE t SET a = @a, b = @b WHERE id IN UNNEST(@ids) THEN RETURN *
      parameters:
        - {name: a, type: string, description: "-"}
        - {name: b, type: float, description: "-"}
        - {name: ids, type: array, description: "-", items: {name: id, type: integer, description: "-"}}
    required: {a: é, b: 0.5, ids: [1, -5]}
    writes: [Commit]
  - type: spanner-sql
    source: {dialect: postgresql}
    fields:
      statement: SELECT * FROM t WHERE a = $1 AND b = $2
      readOnly: true
      parameters: [{name: a, type: boolean, description: "-"}, {name: b, type: integer, description: "-"}]
    required: {a: true, b: 5}
    ours: {why: As on every engine., annotations: *harmless}
  - type: spanner-list-tables
    required: {output_format: simple}
    optional: {table_names: "orders, other"}
    replies:
      ExecuteStreamingSql:
        - {metadata: {rowType: {fields: [{name: TABLE_NAME, type: *text}]}}, values: [orders]}
    ours:
      why: *own_sql
      requests: *one_request
      result: [{schema_name: "", object_name: orders, object_details: {name: orders}}]
  - type: spanner-list-graphs
    required: {output_format: detailed}
    optional: {graph_names: people}
    replies:
      ExecuteStreamingSql:
        - metadata:
            rowType:
              fields:
                - {name: property_graph_schema, type: *text}
                - {name: property_graph_name, type: *text}
                - {name: property_graph_metadata_json, type: {code: JSON}}
          values: ["", people, '{"catalog":"","nodeTables":[{"baseTableName":"Person"}],"edgeTables":[],"labels":[]}']
    ours:
      why: *own_sql
      requests: *one_request
      result:
        - schema_name: ""
          object_name: people
          object_details:
            schema_name: ""
            object_name: people
            catalog: ""
            node_tables: [{baseTableName: Person}]
            edge_tables: []
            labels: []
            property_declarations: null
  - type: spanner-search-catalog
    required: {prompt: sales}
    optional: {databaseIds: [shop], projectIds: [p], types: [TABLE], pageSize: 1}
    replies:
      SearchEntries:
        results:
          - dataplexEntry:
              name: projects/1/locations/us/entryGroups/@spanner/entries/orders
              entryType: projects/655216118709/locations/global/entryTypes/cloud-spanner-table
              entrySource: {displayName: orders, description: All., resource: projects/acme/instances/main}
