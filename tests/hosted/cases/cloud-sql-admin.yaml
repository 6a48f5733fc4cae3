source: {type: cloud-sql-admin}
discovery: {sqladmin.googleapis.com: sqladmin.v1}
shared:
  - &operation
    kind: sql#operation
    name: op-1
    operationType: UPDATE
    status: PENDING
    insertTime: 2025-01-07T10:00:00.120Z
    targetId: shop
    targetProject: acme
    user: ana@example.com
  - &done {<<: *operation, status: DONE, endTime: 2025-01-07T10:01:00Z}
  - &failed {<<: *done, error: {errors: [{kind: sql#operationError, code: INTERNAL_ERROR, message: The disk is full.}]}}
  - &instance
    kind: sql#instance
    name: shop
    region: europe-west1
    state: RUNNABLE
    databaseVersion: POSTGRES_17
    instanceType: CLOUD_SQL_INSTANCE
    ipAddresses: [{type: PRIMARY, ipAddress: 192.0.2.7}]
    settings: {tier: db-custom-2-8192, dataDiskSizeGb: "100", storageAutoResize: true, userLabels: {team: é}}
  - &rows
    metadata: {sqlStatementExecutionTime: 0.002s}
    results: [{columns: [{name: n, type: INT8}], rows: [{values: [{value: "1"}]}, {values: [{nullValue: true}]}]}]
  - &new_instance {project: acme, name: shop, rootPassword: 'p"ss'}
  - &on_shop {project: acme, instance: shop}
  - &waiting {delay: 1ms, maxDelay: 2ms, multiplier: 1.5, maxRetries: 3}
  - &writes [POST *]
  - &template
    statement: SELECT {{.column}} FROM t WHERE name = {{.name}}
    parameters: [{name: name, type: string, escape: single-quotes}]
    templateParameters: [{name: column, type: string}]
  - &template_arguments {project: acme, instanceId: shop, database: sales, column: n, name: O'Neil}
replies:
  GET /v1/projects/acme/instances/shop: *instance
  POST /v1/projects/acme/instances/shop/executeSql: *rows
  POST *: *operation
cases:
  - type: cloud-sql-get-instance
    required: {projectId: acme, instanceId: shop}
  - type: cloud-sql-get-instance
    source: {defaultProject: acme}
    required: {instanceId: shop}
  - type: cloud-sql-get-instance
    required: {projectId: acme, instanceId: gone}
    replies: {GET *: {$status: 404}}
    fails: Scripted failure
  - type: cloud-sql-list-instances
    required: {project: acme}
    replies: {GET *: {items: [*instance, {name: copy, instanceType: READ_REPLICA_INSTANCE}]}}
  - type: cloud-sql-list-instances
    source: {defaultProject: acme}
    replies: {GET *: {}}
  - type: cloud-sql-list-instances
    required: {project: acme}
    replies:
      GET *:
        $sequence:
          - {items: [*instance], nextPageToken: n}
          - {items: [{name: last}], warnings: [&warning {code: REGION_UNREACHABLE, region: us-east1}]}
    ours:
      why: Upstream stops at the first page, and drops the warning that a region did not answer.
      requests: [GET /v1/projects/acme/instances, GET /v1/projects/acme/instances]
      result:
        - [{name: shop, instanceType: CLOUD_SQL_INSTANCE}, {name: last, instanceType: ""}]
        - {warnings: [*warning]}
  - type: cloud-sql-list-databases
    required: *on_shop
    replies: {GET *: {items: [{name: sales, charset: UTF8, collation: en_US.UTF8, etag: e}, {name: master}]}}
  - type: cloud-sql-list-databases
    source: {defaultProject: acme}
    required: {instance: shop}
    replies: {GET *: {kind: sql#databasesList}}
  - type: cloud-sql-postgres-create-instance
    required: *new_instance
    optional: {databaseVersion: POSTGRES_16, editionPreset: production}
    writes: *writes
  - type: cloud-sql-postgres-create-instance
    source: {defaultProject: acme}
    required: {<<: *new_instance, editionPreset: huge}
    fails: Production or Development
  - type: cloud-sql-mysql-create-instance
    required: *new_instance
    optional: {databaseVersion: MYSQL_8_0, editionPreset: Production}
    writes: *writes
  - type: cloud-sql-mssql-create-instance
    required: *new_instance
    optional: {databaseVersion: SQLSERVER_2019_WEB, editionPreset: Production}
    writes: *writes
  - type: cloud-sql-clone-instance
    source: {defaultProject: acme}
    required: {sourceInstanceName: shop, destinationInstanceName: copy}
    optional: {project: other, pointInTime: 2025-01-07T10:00:00Z, preferredZone: a, preferredSecondaryZone: b}
    writes: *writes
  - type: cloud-sql-create-database
    required: {<<: *on_shop, name: sales}
    writes: *writes
  - type: cloud-sql-create-users
    required: {<<: *on_shop, name: ana@example.com, iamUser: true}
    optional: {password: unused}
    writes: *writes
  - type: cloud-sql-create-users
    required: {<<: *on_shop, name: bo, iamUser: false, password: 'p"ss'}
    writes: *writes
  - type: cloud-sql-create-users
    required: {<<: *on_shop, name: bo, iamUser: false}
    fails: needs a 'password'
  - type: cloud-sql-create-backup
    required: *on_shop
    optional: {location: eu, backup_description: Before the upgrade}
    writes: *writes
  - type: cloud-sql-restore-backup
    source: {defaultProject: acme}
    required: {target_instance: shop, backup_id: projects/acme/backups/b-1}
    optional: {target_project: other, backup_id: "1736244000000", source_project: acme, source_instance: old}
    writes: *writes
  - type: cloud-sql-restore-backup
    required:
      target_project: acme
      target_instance: shop
      backup_id: projects/acme/locations/eu/backupVaults/v/dataSources/d/backups/b
    writes: *writes
  - type: cloud-sql-restore-backup
    required: {target_project: acme, target_instance: shop, backup_id: "17"}
    fails: needs 'source_project'
  - type: cloud-sql-wait-for-operation
    fields: {<<: *waiting, baseURL: unused}
    required: &wait {project: acme, operation: op-1}
    replies: {GET *: {$sequence: [*operation, *done]}}
  - type: cloud-sql-wait-for-operation
    fields: *waiting
    required: *wait
    replies: {GET *: *operation}
    fails: has not finished
  - type: cloud-sql-wait-for-operation
    required: *wait
    replies: {GET *: *failed}
    fails: The disk is full
  - type: cloud-sql-wait-for-operation
    required: *wait
    replies:
      GET /v1/projects/acme/operations/op-1:
        <<: *done
        operationType: CREATE_DATABASE
        targetLink: https://sqladmin.googleapis.com/v1/projects/acme/instances/shop/databases/sales
    tolerates: [GET /v1/projects/acme/instances/shop]
    ours:
      why: The advice is in our own words.
      result:
        - |
          The database is ready. To query it, run `toolbox --prebuilt cloud-sql-postgres` with these variables, and add
          `--stdio` if an MCP client starts it:

          CLOUD_SQL_POSTGRES_PROJECT=acme
          CLOUD_SQL_POSTGRES_REGION=europe-west1
          CLOUD_SQL_POSTGRES_INSTANCE=shop
          CLOUD_SQL_POSTGRES_DATABASE=sales
          CLOUD_SQL_POSTGRES_USER=<user>
          CLOUD_SQL_POSTGRES_PASSWORD=<password>
  - type: postgres-upgrade-precheck
    required: *on_shop
    optional: {targetDatabaseVersion: POSTGRES_17}
    replies:
      GET *:
        <<: *done
        preCheckMajorVersionUpgradeContext:
          preCheckResponse:
            - {message: An extension is too old., messageType: ERROR, actionsRequired: [Update it.]}
            - {message: Checked., messageType: INFO}
  - type: postgres-upgrade-precheck
    required: *on_shop
    replies: {GET *: *done}
  - type: postgres-upgrade-precheck
    required: *on_shop
    replies: {GET *: *failed}
    fails: The disk is full
  - type: cloud-sql-admin-execute-many
    required: {project: acme, instanceId: shop, database: sales, sql: SELECT 1; SELECT NULL}
    writes: *writes
  - type: cloud-sql-admin-sql-many
    fields: *template
    required: *template_arguments
    writes: *writes
  - type: cloud-sql-admin-sql-many
    fields: *template
    required: {<<: *template_arguments, name: 'a\'}
    writes: *writes
    ours:
      why: A backslash is safe in quotes only on some engines, so ours asks which this is.
      requests: [GET /v1/projects/acme/instances/shop, POST /v1/projects/acme/instances/shop/executeSql]
  - type: cloud-sql-admin-sql-many
    fields: *template
    required: {<<: *template_arguments, name: 'a\'}
    replies: {GET /v1/projects/acme/instances/shop: {<<: *instance, databaseVersion: MYSQL_8_4}}
    ours:
      why: On MySQL the backslash would take the closing quote with it.
      requests: [GET /v1/projects/acme/instances/shop]
      fails: cannot have a backslash
  - type: cloud-sql-admin-sql-many
    fields: *template
    required: *template_arguments
    replies: {POST /v1/projects/acme/instances/shop/executeSql: {status: {code: 3, message: No such table.}}}
    ours: {why: Only an error has secure values taken out., fails: No such table}
