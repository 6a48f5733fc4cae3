# Bigtable's administration. Results have the keys and numbers of Google's Go client, as upstream's do. The functions
# gc_policy and query_columns, and the type bigtable-sql, are in src/drivers/hosted/bigtable.c.

shared:
  - &instance The instance's id.
  - &cluster The cluster's id.
  - &table The table's id.
  - &view The view's id.
  - &display_name The name that people see.
  - &zone {description: "The cluster's zone, such as us-central1-b.", allowedValues: ["[a-z0-9-]+"]}
  - &nodes {type: integer, description: The cluster's number of nodes.}
  - &query The GoogleSQL query that defines the view.
  - &changes {readOnlyHint: false}

  - &instance_path /v2/projects/{source.project}/instances/{args.instance_id}
  - &cluster_path /v2/projects/{source.project}/instances/{args.instance_id}/clusters/{args.cluster_id}
  - &table_path /v2/projects/{source.project}/instances/{source.instance}/tables/{args.table_id}
  - &logical_view_path /v2/projects/{source.project}/instances/{args.instance_id}/logicalViews/{args.logical_view_id}
  - &materialized_view_path
    /v2/projects/{source.project}/instances/{args.instance_id}/materializedViews/{args.materialized_view_id}
  - &operation /v2/{+reply.name}
  - &enums_as_numbers {$alt: json;enum-encoding=int}

  - &new_cluster
    location: projects/{source.project}/locations/{args.zone}
    serveNodes: =args.num_nodes
    defaultStorageType: SSD
    encryptionConfig: {}
  - &needs_query
    if: not args.query
    fail: query cannot be empty
  - &list_tables
    get: /v2/projects/{source.project}/instances/{source.instance}/tables
    pages: {items: reply.tables}
    as: tables

  # Each of the following needs `item`.
  - &instance_info
    $keepNulls: true
    Name: =split(item.name, '/')[-1]
    DisplayName: =text(item.displayName)
    InstanceState: =item.state or 0
    InstanceType: =item.type or 0
    Labels: =item.labels
    Edition: =item.edition or 0
  - &cluster_info
    $keepNulls: true
    Name: =split(item.name, '/')[-1]
    Zone: =split(item.location, '/')[-1]
    ServeNodes: =item.serveNodes or 0
    State: =item.state or 'STATE_NOT_KNOWN'
    StorageType: =1 if item.defaultStorageType == 'HDD' else 0
    KMSKeyName: =text(item.encryptionConfig.kmsKeyName)
    NodeScalingFactor: =int(slice(item.nodeScalingFactor or '', -2, -1)) or 0 # it ends in 1X or 2X
    AutoscalingConfig:
      $let: {scaling: =item.clusterConfig.clusterAutoscalingConfig}
      $if: scaling
      MinNodes: =scaling.autoscalingLimits.minServeNodes or 0
      MaxNodes: =scaling.autoscalingLimits.maxServeNodes or 0
      CPUTargetPercent: =scaling.autoscalingTargets.cpuUtilizationPercent or 0
      StorageUtilizationPerNode: =scaling.autoscalingTargets.storageUtilizationGibPerNode or 0
  - &logical_view_info
    LogicalViewID: =split(item.name, '/')[-1]
    Query: =text(item.query)
    DeletionProtection: &protection =1 if item.deletionProtection else 2
  - &materialized_view_info
    MaterializedViewID: =split(item.name, '/')[-1]
    Query: =text(item.query)
    DeletionProtection: *protection

  # These two need `period`, a duration such as 86400s, and `kind`, a type.
  - &nanoseconds =int(split(slice(period, 0, -1), '.')[0]) * 1000000000 if period
  - &scalar_type
    Encoding:
      $if: pick(kind, 'bytesType', 'stringType', 'int64Type', 'timestampType')
      UnixMicrosInt64Encoding: {$if: kind.timestampType.encoding}
  - &table_info
    $let: {families: "=sort(item.columnFamilies, 'key')"}
    $keepNulls: true
    Families: "=[family.key for family in families] or null"
    FamilyInfos:
      $if: families
      $give:
        $for: family in families
        $let:
          aggregate: =family.value.valueType.aggregateType
          kind: =aggregate.inputType or family.value.valueType
        Name: =family.key
        $merge: =gc_policy(family.value.gcRule)
        ValueType: {$if: aggregate, Input: *scalar_type, Aggregator: {}, $else: *scalar_type}
    DeletionProtection: *protection
    ChangeStreamRetention: {$let: {period: =item.changeStreamConfig.retentionPeriod}, $give: *nanoseconds}
    AutomatedBackupConfig:
      $let: {policy: =item.automatedBackupPolicy}
      $if: policy != null
      $keepNulls: true
      RetentionPeriod: {$let: {period: =policy.retentionPeriod or '0s'}, $give: *nanoseconds}
      Frequency: {$let: {period: =policy.frequency or '0s'}, $give: *nanoseconds}
      Locations: =policy.locations
    RowKeySchema:
      $let: {schema: =item.rowKeySchema}
      $if: schema != null
      Fields:
        $for: field in schema.fields
        $let: {kind: =field.type}
        FieldName: =text(field.fieldName)
        FieldType: *scalar_type
      Encoding: {Delimiter: =schema.encoding.delimitedBytes.delimiter}
    TieredStorageConfig:
      $let: {period: =item.tieredStorageConfig.infrequentAccess.includeIfOlderThan}
      $if: item.tieredStorageConfig != null
      $keepNulls: true
      InfrequentAccess: {$if: period, Duration: *nanoseconds}

  # Only the service knows a view's columns, and it tells them when it prepares a query.
  - &prepare_view
    post: /v2/projects/{source.project}/instances/{source.instance}:prepareQuery
    service: bigtable
    writes: false
    tolerate: [400, 403, 404]
    body:
      query: SELECT * FROM `{split(item.name, '/')[-1]}`
      protoFormat: {}
  - &view_columns
    $keepNulls: true
    columns: =query_columns(reply.metadata) if reply
    $merge: {error: =response.error}
---
name: bigtable-list-schemas
sources: [bigtable]
description: Describes the instance's tables with their column families, and its views with their columns.
arguments:
  limit: {type: integer, default: 20, description: The most tables to describe.}
steps:
  - *list_tables
  - set:
      names: "=[split(table.name, '/')[-1] for table in tables]"
      limit: =args.limit if args.limit > 0 else 20
  - for: name in slice(names, 0, limit)
    steps:
      - get: /v2/projects/{source.project}/instances/{source.instance}/tables/{name}
        query: {view: SCHEMA_VIEW}
        tolerate: [403, 404]
        as: item
    collect:
      table_name: =name
      info: {$if: item, $give: *table_info}
      error: =response.error
    as: described
  - get: /v2/projects/{source.project}/instances/{source.instance}/logicalViews
    pages: {items: reply.logicalViews}
    as: logical
  - get: /v2/projects/{source.project}/instances/{source.instance}/materializedViews
    pages: {items: reply.materializedViews}
    as: materialized
  - for: item in logical
    steps: [*prepare_view]
    collect: {$merge: [*logical_view_info, *view_columns]}
    as: logical_views
  - for: item in materialized
    steps: [*prepare_view]
    collect: {$merge: [*materialized_view_info, *view_columns]}
    as: materialized_views
  - result:
      tables: =described
      omitted_tables: =size(names) - limit if size(names) > limit
      logical_views: =logical_views
      materialized_views: =materialized_views
---
name: bigtable-list-tables
sources: [bigtable]
description: Lists the ids of the instance's tables.
steps:
  - *list_tables
  - result: "=[split(table.name, '/')[-1] for table in tables]"
---
name: bigtable-get-table
sources: [bigtable]
description: Gives a table's column families, their garbage collection, and its other settings.
arguments: {table_id: *table}
steps:
  - get: *table_path
    query: {view: SCHEMA_VIEW}
    as: item
  - result: *table_info
---
name: bigtable-create-table
sources: [bigtable]
description: Creates a table in the instance.
arguments:
  table_id: *table
  column_family: {required: false, description: A column family for it to have.}
steps:
  - post: /v2/projects/{source.project}/instances/{source.instance}/tables
    body:
      tableId: =args.table_id
      table:
        columnFamilies: {$for: "name in compact([args.column_family])", $key: =name, $give: {}}
  - result: {status: table created successfully}
---
name: bigtable-update-table
sources: [bigtable]
description: Turns a table's change stream off or on.
annotations: *changes
arguments:
  table_id: *table
  disable_change_stream:
    type: boolean
    default: true
    description: True turns it off. False turns it on, and keeps changes for 24 hours.
steps:
  - patch: *table_path
    query:
      updateMask: ='changeStreamConfig' if args.disable_change_stream else 'changeStreamConfig.retentionPeriod'
    body:
      changeStreamConfig: {$if: not args.disable_change_stream, retentionPeriod: 86400s}
    operation: *operation
  - result: {status: table updated successfully}
---
name: bigtable-delete-table
sources: [bigtable]
description: Deletes a table with all its data.
arguments: {table_id: *table}
steps:
  - delete: *table_path
  - result: {status: table deleted successfully}
---
name: bigtable-list-instances
sources: [bigtable]
description: Lists the project's Bigtable instances.
steps:
  - get: /v2/projects/{source.project}/instances
    query: *enums_as_numbers
    pages: {items: reply.instances, unreachable: reply.failedLocations}
    as: instances
  - result:
      $if: instances
      $give: {$for: item in instances, $give: *instance_info}
---
name: bigtable-get-instance
sources: [bigtable]
description: Gives an instance's name, state and labels.
arguments: {instance_id: *instance}
steps:
  - get: *instance_path
    query: *enums_as_numbers
    as: item
  - result: *instance_info
---
name: bigtable-create-instance
sources: [bigtable]
description: Creates an instance with one cluster on SSDs, and waits until it is ready.
arguments: {instance_id: *instance, display_name: *display_name, cluster_id: *cluster, zone: *zone, num_nodes: *nodes}
steps:
  - post: /v2/projects/{source.project}/instances
    body:
      instanceId: =args.instance_id
      instance: {displayName: =args.display_name}
      clusters: {$for: "id in [args.cluster_id]", $key: =id, $give: *new_cluster}
    operation: *operation
  - result: {status: instance created successfully}
---
name: bigtable-update-instance
sources: [bigtable]
description: Changes an instance's display name.
annotations: *changes
arguments: {instance_id: *instance, display_name: *display_name}
steps:
  - patch: *instance_path
    query: {updateMask: displayName}
    body: {displayName: =args.display_name}
    operation: *operation
  - result: {status: instance updated successfully}
---
name: bigtable-delete-instance
sources: [bigtable]
description: Deletes an instance with all its tables.
arguments: {instance_id: *instance}
steps:
  - delete: *instance_path
  - result: {status: instance deleted successfully}
---
name: bigtable-list-clusters
sources: [bigtable]
description: Lists an instance's clusters.
arguments: {instance_id: *instance}
steps:
  - get: /v2/projects/{source.project}/instances/{args.instance_id}/clusters
    pages: {items: reply.clusters, unreachable: reply.failedLocations}
    as: clusters
  - result:
      $if: clusters
      $give: {$for: item in clusters, $give: *cluster_info}
---
name: bigtable-get-cluster
sources: [bigtable]
description: Gives a cluster's zone, state and size.
arguments: {instance_id: *instance, cluster_id: *cluster}
steps:
  - get: *cluster_path
    as: item
  - result: *cluster_info
---
name: bigtable-create-cluster
sources: [bigtable]
description: Adds a cluster on SSDs to an instance, and waits until it is ready.
arguments: {instance_id: *instance, cluster_id: *cluster, zone: *zone, num_nodes: *nodes}
steps:
  - post: /v2/projects/{source.project}/instances/{args.instance_id}/clusters
    query: {clusterId: =args.cluster_id}
    body: *new_cluster
    operation: *operation
  - result: {status: cluster created successfully}
---
name: bigtable-update-cluster
sources: [bigtable]
description: Sets a cluster's number of nodes, which turns its autoscaling off.
annotations: *changes
arguments: {instance_id: *instance, cluster_id: *cluster, serve_nodes: *nodes}
steps:
  - patch: *cluster_path
    query: {updateMask: "serveNodes,clusterConfig.clusterAutoscalingConfig"}
    body: {serveNodes: =args.serve_nodes}
    operation: *operation
  - result: {status: cluster updated successfully}
---
name: bigtable-delete-cluster
sources: [bigtable]
description: Deletes one of an instance's clusters.
arguments: {instance_id: *instance, cluster_id: *cluster}
steps:
  - delete: *cluster_path
  - result: {status: cluster deleted successfully}
---
name: bigtable-list-logical-views
sources: [bigtable]
description: Lists an instance's logical views with their queries.
arguments: {instance_id: *instance}
steps:
  - get: /v2/projects/{source.project}/instances/{args.instance_id}/logicalViews
    pages: {items: reply.logicalViews}
    as: views
  - result: {$for: item in views, $give: *logical_view_info}
---
name: bigtable-get-logical-view
sources: [bigtable]
description: Gives a logical view's query.
arguments: {instance_id: *instance, logical_view_id: *view}
steps:
  - get: *logical_view_path
    as: item
  - result: *logical_view_info
---
name: bigtable-create-logical-view
sources: [bigtable]
description: Creates a logical view, which is a named query.
arguments: {instance_id: *instance, logical_view_id: *view, query: *query}
steps:
  - post: /v2/projects/{source.project}/instances/{args.instance_id}/logicalViews
    query: {logicalViewId: =args.logical_view_id}
    body: {query: =args.query}
    operation: *operation
  - result: {status: logical view created successfully}
---
name: bigtable-update-logical-view
sources: [bigtable]
description: Replaces a logical view's query.
annotations: *changes
arguments: {instance_id: *instance, logical_view_id: *view, query: *query}
steps:
  - *needs_query
  - patch: *logical_view_path
    query: {updateMask: query}
    body: {query: =args.query}
    operation: *operation
  - result: {status: logical view updated successfully}
---
name: bigtable-delete-logical-view
sources: [bigtable]
description: Deletes a logical view.
arguments: {instance_id: *instance, logical_view_id: *view}
steps:
  - delete: *logical_view_path
  - result: {status: logical view deleted successfully}
---
name: bigtable-list-materialized-views
sources: [bigtable]
description: Lists an instance's materialized views with their queries.
arguments: {instance_id: *instance}
steps:
  - get: /v2/projects/{source.project}/instances/{args.instance_id}/materializedViews
    pages: {items: reply.materializedViews}
    as: views
  - result: {$for: item in views, $give: *materialized_view_info}
---
name: bigtable-get-materialized-view
sources: [bigtable]
description: Gives a materialized view's query.
arguments: {instance_id: *instance, materialized_view_id: *view}
steps:
  - get: *materialized_view_path
    as: item
  - result: *materialized_view_info
---
name: bigtable-create-materialized-view
sources: [bigtable]
description: Creates a materialized view, whose rows Bigtable keeps up to date.
arguments: {instance_id: *instance, materialized_view_id: *view, query: *query}
steps:
  - post: /v2/projects/{source.project}/instances/{args.instance_id}/materializedViews
    query: {materializedViewId: =args.materialized_view_id}
    body: {query: =args.query}
    operation: *operation
  - result: {status: materialized view created successfully}
---
name: bigtable-update-materialized-view
sources: [bigtable]
description: Replaces a materialized view's query.
arguments: {instance_id: *instance, materialized_view_id: *view, query: *query}
steps:
  - *needs_query
  - patch: *materialized_view_path
    query: {updateMask: query}
    body: {query: =args.query}
    operation: *operation
  - result: {status: materialized view updated successfully}
---
name: bigtable-delete-materialized-view
sources: [bigtable]
description: Deletes a materialized view with its rows.
arguments: {instance_id: *instance, materialized_view_id: *view}
steps:
  - delete: *materialized_view_path
  - result: {status: materialized view deleted successfully}
