# tests/hosted/test_bigtable.py has the rows of bigtable-sql, which are binary.
source: {type: bigtable, project: acme, instance: main}
ignore: [PingAndWarm, GetClientConfiguration] # of upstream's connections
shared:
  - &instance
    name: projects/acme/instances/other
    displayName: Other
    state: READY
    type: PRODUCTION
    edition: ENTERPRISE_PLUS
    labels: {costCentre: a}
  - &cluster
    name: projects/acme/instances/other/clusters/c1
    location: projects/acme/locations/us-east1-b
    state: READY
    serveNodes: 3
    defaultStorageType: HDD
    nodeScalingFactor: NODE_SCALING_FACTOR_2X
    encryptionConfig: {kmsKeyName: projects/acme/locations/us/keyRings/r/cryptoKeys/k}
    clusterConfig:
      clusterAutoscalingConfig:
        autoscalingLimits: {minServeNodes: 2, maxServeNodes: 6}
        autoscalingTargets: {cpuUtilizationPercent: 60}
  # Upstream gives a table's families in any order, so each table here has one.
  - &table
    name: {$echo: name}
    deletionProtection: true
    changeStreamConfig: {retentionPeriod: 86400s}
    automatedBackupPolicy: {retentionPeriod: 259200s, frequency: 86400s}
    tieredStorageConfig: {infrequentAccess: {includeIfOlderThan: 2592000s}}
    rowKeySchema:
      fields:
        - {fieldName: user, type: {stringType: {encoding: {utf8Bytes: {}}}}}
        - {fieldName: at, type: {timestampType: {encoding: {unixMicrosInt64: {bigEndianBytes: {}}}}}}
      encoding: {delimitedBytes: {delimiter: Iw==}}
    columnFamilies:
      counts:
        valueType: {aggregateType: {inputType: {int64Type: {encoding: {bigEndianBytes: {}}}}, sum: {}}}
        gcRule:
          union:
            rules:
              - maxAge: 172800s
              - intersection: {rules: [{maxNumVersions: 2}, {maxAge: 7200s}, {maxAge: 120s}, {maxAge: 61.500s}]}
  - &names_sql SELECT _key, CAST(profile['name'] AS STRING) AS name FROM people
  - &logical {name: projects/acme/instances/main/logicalViews/names, query: *names_sql, deletionProtection: true}
  - &materialized {name: projects/acme/instances/main/materializedViews/copy, query: *names_sql}
  - &tables {tables: [{name: projects/acme/instances/main/tables/people}, {name: projects/acme/instances/main/tables/pets}]}
  - &name operations/projects/acme/instances/other/locations/us-east1-b/operations/17
  - &instance_done {name: *name, done: true, response: {"@type": type.googleapis.com/google.bigtable.admin.v2.Instance}}
  - &cluster_done {name: *name, done: true, response: {"@type": type.googleapis.com/google.bigtable.admin.v2.Cluster}}
  - &table_done {name: *name, done: true, response: {"@type": type.googleapis.com/google.bigtable.admin.v2.Table}}
  - &logical_done {name: *name, done: true, response: {"@type": type.googleapis.com/google.bigtable.admin.v2.LogicalView}}
  - &materialized_done
    {name: *name, done: true, response: {"@type": type.googleapis.com/google.bigtable.admin.v2.MaterializedView}}
  - &of_cluster {instance_id: other, cluster_id: c1}
  - &of_logical {instance_id: main, logical_view_id: names}
  - &of_materialized {instance_id: main, materialized_view_id: copy}
replies:
  PingAndWarm: {}
  ListTables: *tables
  GetTable: *table
  ListLogicalViews: {logicalViews: [*logical]}
  ListMaterializedViews: {materializedViews: [*materialized]}
  PrepareQuery:
    preparedQuery: cGxhbg==
    validUntil: 2999-01-01T00:00:00Z
    metadata: {protoSchema: {columns: [{name: _key, type: {bytesType: {}}}, {name: name, type: {stringType: {}}}]}}
  ExecuteQuery: [{results: {resumeToken: ZW5k}}]
cases:
  - type: bigtable-sql
    fields:
      description: Finds people.
      statement: SELECT _key, name FROM {{.view}} WHERE name = @name AND age IN UNNEST(@ages) AND @tall AND @score > 0
      templateParameters: [{name: view, type: string, description: A view.}]
      parameters:
        - {name: name, type: string, description: A name.}
        - {name: ages, type: array, description: Ages., items: {name: age, type: integer, description: An age.}}
        - {name: least, type: integer, description: An age., required: false}
        - {name: tall, type: boolean, description: Whether tall., required: false}
        - {name: score, type: float, description: A score., required: false}
    required: {view: names, name: "é'\"", ages: []}
    optional: {ages: [0, 9007199254740991], least: -5, tall: false, score: 1.0e-7}
  - type: bigtable-sql
    fields: {description: Fails., statement: SELECT nothing}
    replies: {PrepareQuery: {$status: 400}}
    fails: Scripted

  - type: bigtable-list-schemas
    optional: {limit: 0}
    ours:
      why: ours asks the service for a view's columns, where upstream guesses them from its text
      requests: [ListTables, GetTable, GetTable, ListLogicalViews, ListMaterializedViews, PrepareQuery, PrepareQuery]
  - {type: bigtable-list-schemas, replies: {ListTables: {}, ListLogicalViews: {}, ListMaterializedViews: {}}}
  - type: bigtable-list-schemas
    required: {limit: 1}
    replies: {GetTable: {$status: 403}, PrepareQuery: {$status: 403}, ListMaterializedViews: {}}
    ours:
      why: ours says what it leaves out
      requests: [ListTables, GetTable, ListLogicalViews, ListMaterializedViews, PrepareQuery]
      result:
        - tables: [{table_name: people, error: Scripted failure.}]
          omitted_tables: 1
          logical_views:
            - {LogicalViewID: names, Query: *names_sql, DeletionProtection: 1, columns: null, error: Scripted failure.}
          materialized_views: []
  - {type: bigtable-list-tables}
  - {type: bigtable-list-tables, replies: {ListTables: {}}}
  - type: bigtable-list-tables
    replies: {ListTables: {$sequence: [{<<: *tables, nextPageToken: a}, {tables: [{name: projects/acme/instances/main/tables/z}]}]}}
    ours: {why: upstream reads one page, requests: [ListTables, ListTables], result: [[people, pets, z]]}
  - {type: bigtable-get-table, required: {table_id: people}}
  - {type: bigtable-get-table, required: {table_id: people}, replies: {GetTable: {name: {$echo: name}}}}
  - {type: bigtable-get-table, required: {table_id: people}, replies: {GetTable: {columnFamilies: {plain: {}}}}}
  - type: bigtable-get-table
    required: {table_id: people}
    replies: {GetTable: {columnFamilies: {a: {gcRule: {}, valueType: {bytesType: {}}}}, tieredStorageConfig: {}}}
  - {type: bigtable-get-table, required: {table_id: none}, replies: {GetTable: {$status: 404}}, fails: Scripted}
  - {type: bigtable-create-table, required: {table_id: people}, replies: {CreateTable: {}}, writes: [CreateTable]}
  - type: bigtable-create-table
    required: {table_id: people, column_family: profile}
    replies: {CreateTable: {}, ModifyColumnFamilies: {}}
    writes: [CreateTable]
    ours: {why: one request cannot leave a table without its family, requests: [CreateTable]}
  - type: bigtable-update-table
    required: {table_id: people}
    optional: {disable_change_stream: false}
    replies: {UpdateTable: *table_done}
    writes: [UpdateTable]
  - {type: bigtable-delete-table, required: {table_id: people}, replies: {DeleteTable: {}}, writes: [DeleteTable]}

  - {type: bigtable-list-instances, replies: {ListInstances: {instances: [*instance, {name: projects/acme/instances/bare}]}}}
  - {type: bigtable-list-instances, replies: {ListInstances: {}}}
  - type: bigtable-list-instances
    replies: {ListInstances: {failedLocations: [projects/acme/locations/us-east1-b]}}
    ours:
      why: upstream passes a part off as the whole
      result:
        - null
        - _truncated:
            rows: 1
            limit: unreachable
            notice: The list may be incomplete, since the service could not read projects/acme/locations/us-east1-b.
  - {type: bigtable-get-instance, required: {instance_id: other}, replies: {GetInstance: *instance}}
  - type: bigtable-create-instance
    required: {<<: *of_cluster, display_name: Other, zone: us-east1-b, num_nodes: 1}
    replies: {CreateInstance: {name: *name}, GetOperation: *instance_done}
    writes: [CreateInstance]
  - type: bigtable-create-instance
    required: {<<: *of_cluster, display_name: Other, zone: us-east1-b, num_nodes: 1}
    replies: {CreateInstance: {name: *name}, GetOperation: {name: *name, done: true, error: {code: 8, message: No quota.}}}
    fails: No quota.
  - type: bigtable-update-instance
    required: {instance_id: other, display_name: New}
    replies: {PartialUpdateInstance: *instance_done}
    writes: [PartialUpdateInstance]
  - {type: bigtable-delete-instance, required: {instance_id: other}, replies: {DeleteInstance: {}}, writes: [DeleteInstance]}

  - type: bigtable-list-clusters
    required: {instance_id: other}
    replies: {ListClusters: {clusters: [*cluster, {name: projects/acme/instances/other/clusters/bare}]}}
  - {type: bigtable-list-clusters, required: {instance_id: other}, replies: {ListClusters: {}}}
  - {type: bigtable-get-cluster, required: *of_cluster, replies: {GetCluster: *cluster}}
  - type: bigtable-create-cluster
    required: {<<: *of_cluster, zone: us-east1-b, num_nodes: 2}
    replies: {CreateCluster: *cluster_done}
    writes: [CreateCluster]
  - type: bigtable-update-cluster
    required: {<<: *of_cluster, serve_nodes: 5}
    replies: {PartialUpdateCluster: *cluster_done}
    writes: [PartialUpdateCluster]
  - {type: bigtable-delete-cluster, required: *of_cluster, replies: {DeleteCluster: {}}, writes: [DeleteCluster]}

  - {type: bigtable-list-logical-views, required: {instance_id: main}}
  - {type: bigtable-list-logical-views, required: {instance_id: main}, replies: {ListLogicalViews: {}}}
  - {type: bigtable-get-logical-view, required: *of_logical, replies: {GetLogicalView: *logical}}
  - type: bigtable-create-logical-view
    required: {<<: *of_logical, query: *names_sql}
    replies: {CreateLogicalView: *logical_done}
    writes: [CreateLogicalView]
  - type: bigtable-update-logical-view
    required: {<<: *of_logical, query: *names_sql}
    replies: {UpdateLogicalView: *logical_done}
    writes: [UpdateLogicalView]
  - {type: bigtable-delete-logical-view, required: *of_logical, replies: {DeleteLogicalView: {}}, writes: [DeleteLogicalView]}

  - {type: bigtable-list-materialized-views, required: {instance_id: main}}
  - {type: bigtable-get-materialized-view, required: *of_materialized, replies: {GetMaterializedView: *materialized}}
  - type: bigtable-create-materialized-view
    required: {<<: *of_materialized, query: *names_sql}
    replies: {CreateMaterializedView: *materialized_done}
    writes: [CreateMaterializedView]
  - type: bigtable-update-materialized-view
    required: {<<: *of_materialized, query: *names_sql}
    replies: {UpdateMaterializedView: *materialized_done}
    writes: [UpdateMaterializedView]
  - type: bigtable-delete-materialized-view
    required: *of_materialized
    replies: {DeleteMaterializedView: {}}
    writes: [DeleteMaterializedView]
