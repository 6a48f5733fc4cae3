# Cloud SQL's administration. The advice on connecting from a VM is in cloud-sql-connect.yaml.

shared:
  - &project
    description: The project's id.
    default: =source.defaultProject or null
  - &instance The instance's name, without its project.
  - &database The database to run it in.

  - &new_instance
    project: *project
    name: The new instance's name.
    rootPassword: {description: The password of its administrator., sensitive: true}
  - &large_presets
    edition: ENTERPRISE_PLUS
    tiers: {development: db-perf-optimized-N-2, production: db-perf-optimized-N-8}
  - &large_preset_argument
    default: Development
    description: Development is 2 vCPUs and 100 GB in one zone. Production is 8 vCPUs and 250 GB, with a standby.

  # Needs `edition` and `tiers`.
  - &create_instance
    steps:
      - set:
          preset: =lower(args.editionPreset)
      - if: preset not in tiers
        fail: "'editionPreset' must be Production or Development"
      - post: /v1/projects/{args.project}/instances
        body:
          project: =args.project
          name: =args.name
          databaseVersion: =args.databaseVersion
          rootPassword: =args.rootPassword
          settings:
            edition: =edition
            tier: =tiers[preset]
            availabilityType: ='REGIONAL' if preset == 'production' else 'ZONAL'
            dataDiskSizeGb: ='250' if preset == 'production' else '100'
            dataDiskType: PD_SSD

  - &operation_failure
    if: reply.error
    fail: "the operation failed: {join([item.message or item.code for item in reply.error.errors], '; ')}"
---
name: cloud-sql-get-instance
sources: [cloud-sql-admin]
description: Gives a Cloud SQL instance's state, version, addresses and settings.
arguments:
  projectId: *project
  instanceId: *instance
steps:
  - get: /v1/projects/{args.projectId}/instances/{args.instanceId}
---
name: cloud-sql-list-instances
sources: [cloud-sql-admin]
description: Lists a project's Cloud SQL instances, and says which are replicas.
arguments:
  project: *project
steps:
  - get: /v1/projects/{args.project}/instances
    pages: {items: "[reply]"}
    as: pages
  - set:
      instances:
        $for: item in flatten([page.items for page in pages])
        name: =item.name
        instanceType: =item.instanceType or ''
      warnings: =flatten([page.warnings for page in pages])
  - items:
      - =instances or null
      - {$if: warnings, warnings: =warnings}
---
name: cloud-sql-list-databases
sources: [cloud-sql-admin]
description: Lists the databases of a Cloud SQL instance, with their character sets and collations.
arguments:
  project: *project
  instance: *instance
steps:
  - get: /v1/projects/{args.project}/instances/{args.instance}/databases
  - set:
      databases:
        $for: item in reply.items
        name: =item.name
        charset: =item.charset or ''
        collation: =item.collation or ''
  - items: [=databases or null]
---
name: cloud-sql-postgres-create-instance
sources: [cloud-sql-admin]
description: Starts creating a Cloud SQL instance for PostgreSQL, which costs money. Gives an operation to wait for.
arguments:
  <<: *new_instance
  databaseVersion: {default: POSTGRES_17, description: The version of PostgreSQL.}
  editionPreset: *large_preset_argument
steps:
  - set: *large_presets
  - *create_instance
---
name: cloud-sql-mysql-create-instance
sources: [cloud-sql-admin]
description: Starts creating a Cloud SQL instance for MySQL, which costs money. Gives an operation to wait for.
arguments:
  <<: *new_instance
  databaseVersion: {default: MYSQL_8_4, description: The version of MySQL.}
  editionPreset: *large_preset_argument
steps:
  - set: *large_presets
  - *create_instance
---
name: cloud-sql-mssql-create-instance
sources: [cloud-sql-admin]
description: Starts creating a Cloud SQL instance for SQL Server, which costs money. Gives an operation to wait for.
arguments:
  <<: *new_instance
  databaseVersion: {default: SQLSERVER_2022_STANDARD, description: The version and edition of SQL Server.}
  editionPreset:
    default: Development
    description: Development is 2 vCPUs and 100 GB in one zone. Production is 4 vCPUs and 250 GB, with a standby.
steps:
  - set:
      edition: ENTERPRISE
      tiers: {development: db-custom-2-8192, production: db-custom-4-26624}
  - *create_instance
---
name: cloud-sql-clone-instance
sources: [cloud-sql-admin]
description: >-
  Starts copying a Cloud SQL instance into a new one, as it is now or as it was earlier. Gives an operation to wait for.
arguments:
  project: *project
  sourceInstanceName: The instance to copy.
  destinationInstanceName: The new instance's name.
  pointInTime: {required: false, description: "The moment to copy, such as 2025-01-07T10:00:00Z. Now, without it."}
  preferredZone: {required: false, description: The new instance's zone.}
  preferredSecondaryZone: {required: false, description: The zone of its standby.}
steps:
  - post: /v1/projects/{args.project}/instances/{args.sourceInstanceName}/clone
    body:
      cloneContext: >-
        =compact(pick(args, 'destinationInstanceName', 'pointInTime', 'preferredZone', 'preferredSecondaryZone'))
---
name: cloud-sql-create-database
sources: [cloud-sql-admin]
description: Starts creating a database on a Cloud SQL instance. Gives an operation to wait for.
arguments:
  project: *project
  instance: *instance
  name: The new database's name.
steps:
  - post: /v1/projects/{args.project}/instances/{args.instance}/databases
    body: =pick(args, 'project', 'instance', 'name')
---
name: cloud-sql-create-users
sources: [cloud-sql-admin]
description: >-
  Starts creating a user on a Cloud SQL instance. Prefer an IAM user, which needs no password. Gives an operation to
  wait for.
arguments:
  project: *project
  instance: *instance
  name: The user's name, which for an IAM user is an email address.
  password: {required: false, sensitive: true, description: The password of a user that does not sign in with IAM.}
  iamUser: {type: boolean, description: Whether the user signs in with IAM.}
steps:
  - if: not (args.iamUser or args.password)
    fail: a user that does not sign in with IAM needs a 'password'
  - post: /v1/projects/{args.project}/instances/{args.instance}/users
    body:
      name: =args.name
      type: ='CLOUD_IAM_USER' if args.iamUser else 'BUILT_IN'
      password: =args.password if not args.iamUser
---
name: cloud-sql-create-backup
sources: [cloud-sql-admin]
description: Starts a backup of a Cloud SQL instance. Gives an operation to wait for.
arguments:
  project: *project
  instance: *instance
  location: {required: false, description: The region or multi-region that keeps the backup.}
  backup_description: {required: false, description: A note to keep with the backup.}
steps:
  - post: /v1/projects/{args.project}/instances/{args.instance}/backupRuns
    body:
      location: =args.location or null
      description: =args.backup_description or null
---
name: cloud-sql-restore-backup
sources: [cloud-sql-admin]
description: >-
  Starts restoring a backup onto a Cloud SQL instance, which replaces all its data. Gives an operation to wait for.
arguments:
  target_project: {<<: *project, description: The project of the instance to overwrite.}
  target_instance: The instance to overwrite.
  backup_id: A backup run's number, or a backup's full name, which starts with projects/.
  source_project: {required: false, description: "With a number, the project that the backup was made in."}
  source_instance: {required: false, description: "With a number, the instance that the backup was made of."}
steps:
  - set:
      run: =int(args.backup_id)
      is_in_vault: =matches(args.backup_id, 'projects/[^/]+/locations/[^/]+/backupVaults/.+')
  - if: run != null and not (args.source_project and args.source_instance)
    fail: a backup run's number needs 'source_project' and 'source_instance'
  - post: /v1/projects/{args.target_project}/instances/{args.target_instance}/restoreBackup
    body:
      restoreBackupContext:
        $if: run != null
        project: =args.source_project
        instanceId: =args.source_instance
        backupRunId: =text(run)
      backupdrBackup: =args.backup_id if is_in_vault
      backup: =args.backup_id if run == null and not is_in_vault
---
name: cloud-sql-wait-for-operation
sources: [cloud-sql-admin]
description: Waits for a Cloud SQL operation to end, and gives its outcome. For a new database it says how to connect.
fields:
  delay: {type: duration, default: 3s, description: The first pause between two polls.}
  maxDelay: {type: duration, default: 4m, description: The longest pause.}
  multiplier: {type: float, default: 2, description: How much longer each pause is than the one before.}
  maxRetries: {type: integer, default: 10, description: The most polls.}
  baseURL: {description: Has no effect.}
arguments:
  project: *project
  operation: The operation's name.
steps:
  - get: /v1/projects/{args.project}/operations/{args.operation}
    as: operation
    poll:
      until: reply.status == 'DONE'
      delay: =config.delay
      maxDelay: =config.maxDelay
      multiplier: =config.multiplier
      tries: =config.maxRetries or 10
  - *operation_failure
  - if: >-
      operation.operationType == 'CREATE_DATABASE'
      and matches(operation.targetLink, '.*/projects/[^/]+/instances/[^/]+/databases/[^/]+')
    steps:
      - set:
          target: =split(operation.targetLink, '/')
      - get: /v1/projects/{target[-5]}/instances/{target[-3]}
        tolerate: [any]
      - set:
          engines: {POSTGRES: postgres, MYSQL: mysql, SQLSERVER: mssql}
          engine: =engines[split(reply.databaseVersion, '_')[0]]
          prefix: CLOUD_SQL_{upper(engine)}
      - if: engine and reply.region
        result: |
          The database is ready. To query it, run `toolbox --prebuilt cloud-sql-{engine}` with these variables, and add
          `--stdio` if an MCP client starts it:

          {prefix}_PROJECT={target[-5]}
          {prefix}_REGION={reply.region}
          {prefix}_INSTANCE={target[-3]}
          {prefix}_DATABASE={target[-1]}
          {prefix}_USER=<user>
          {prefix}_PASSWORD=<password>
  - result: =json(operation)
---
name: postgres-upgrade-precheck
sources: [cloud-sql-admin]
description: >-
  Checks whether a Cloud SQL instance can move to a newer major version of PostgreSQL. A finding of type ERROR blocks
  the upgrade until its actions are taken; WARNING and INFO do not. A slow check gives an operation to wait for instead.
arguments:
  project: The project's id.
  instance: *instance
  targetDatabaseVersion: {default: POSTGRES_18, description: The version to move to.}
steps:
  - post: /v1/projects/{args.project}/instances/{args.instance}/preCheckMajorVersionUpgrade
    writes: false
    body:
      preCheckMajorVersionUpgradeContext: =pick(args, 'targetDatabaseVersion')
  - set:
      deadline: =add_seconds(now(), 20)
  - get: /v1/projects/{args.project}/operations/{reply.name}
    poll: {until: reply.status == 'DONE' or now() >= deadline, delay: 1s, maxDelay: 4s}
  - if: reply.status != 'DONE'
    result: =reply
  - *operation_failure
  - result:
      preCheckResponse:
        $for: finding in reply.preCheckMajorVersionUpgradeContext.preCheckResponse
        $keepNulls: true
        message: =finding.message or ''
        messageType: =finding.messageType or ''
        actionsRequired: =finding.actionsRequired
---
name: cloud-sql-admin-execute-many
sources: [cloud-sql-admin]
description: Runs SQL on any Cloud SQL instance that has the Data API on, and gives each statement's rows.
arguments:
  project: The project's id.
  instanceId: *instance
  database: *database
  sql: One or more statements, separated by semicolons.
steps:
  - post: /v1/projects/{args.project}/instances/{args.instanceId}/executeSql
    body: {database: =args.database, sqlStatement: =args.sql}
---
name: cloud-sql-admin-sql-many
sources: [cloud-sql-admin]
statementField: statement
fields:
  statement: {required: true, description: "The SQL, as a template."}
  parameters: {type: parameters, description: "Values that the template pastes in, since the API binds none."}
  templateParameters: {type: parameters, description: More of them.}
arguments:
  project: The project's id.
  instanceId: *instance
  database: *database
steps:
  # `escape` doubles quotes, which a backslash would undo on MySQL alone.
  - set:
      values: "=flatten([arg.value if type(arg.value) == 'list' else [arg.value] for arg in args])"
      quoted: =[value for value in values if type(value) == 'text' and slice(value, 0, 1) in ['"', "'"]]
  - if: >-
      '\\' in join(quoted, '')
    steps:
      - get: /v1/projects/{args.project}/instances/{args.instanceId}
      - if: not matches(reply.databaseVersion, '(POSTGRES|SQLSERVER)_.*')
        refuse: on MySQL, a value in quotes cannot have a backslash
  - post: /v1/projects/{args.project}/instances/{args.instanceId}/executeSql
    body:
      database: =args.database
      sqlStatement: =render(config.statement, args)
  # The database's message may quote a secure value, and only an error has those taken out.
  - set:
      failure: "=[part.status for part in [reply] + (reply.results or []) if part.status.code][0]"
  - if: failure
    fail: "a statement failed, and those before it may have been committed: {failure.message}"
