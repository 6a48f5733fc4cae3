source: {type: alloydb-admin}
discovery: {alloydb.googleapis.com: alloydb.v1}
shared:
  - &in_cluster {project: acme, location: europe-west1, cluster: shop}
  - &cluster
    name: projects/acme/locations/europe-west1/clusters/shop
    state: READY
    databaseVersion: POSTGRES_16
    createTime: 2025-01-07T10:00:00.120Z
    continuousBackupConfig: {enabled: true, recoveryWindowDays: 14}
  - &instance
    name: projects/acme/locations/europe-west1/clusters/shop/instances/main
    instanceType: PRIMARY
    machineConfig: {cpuCount: 2}
    ipAddress: 10.0.0.3
  - &user
    name: projects/acme/locations/europe-west1/clusters/shop/users/ana@example.com
    userType: ALLOYDB_IAM_USER
    databaseRoles: [alloydbiamuser]
  - &operation
    name: projects/acme/locations/europe-west1/operations/op-1
    metadata: {"@type": type.googleapis.com/google.cloud.alloydb.v1.OperationMetadata, verb: create}
  - &wait {project: acme, location: europe-west1, operation: op-1}
  - &waiting {delay: 1ms, maxDelay: 2ms, multiplier: 1.5, maxRetries: 3}
  - &writes [POST *]
replies:
  POST *: *operation
cases:
  - type: alloydb-list-clusters
    source: {defaultProject: acme}
    optional: {project: other, location: europe-west1}
    replies: {GET *: {clusters: [*cluster], unreachable: [us-east1]}}
  - type: alloydb-list-clusters
    fields: {baseURL: unused}
    required: {project: acme}
    replies: {GET *: {}}
  - type: alloydb-list-instances
    required: {project: acme}
    optional: *in_cluster
    replies: {GET *: {instances: [*instance]}}
  - type: alloydb-list-users
    required: *in_cluster
    replies: {GET *: {users: [*user]}}
  - type: alloydb-list-users
    required: *in_cluster
    replies: {GET *: {$sequence: [{users: [*user], nextPageToken: n}, {users: [{name: last}]}]}}
    ours:
      why: Upstream stops at the first page, and takes no token for the next.
      requests: [&users GET /v1/projects/acme/locations/europe-west1/clusters/shop/users, *users]
      result: [{users: [*user, {name: last}]}]
  - type: alloydb-get-cluster
    required: *in_cluster
    replies: {GET *: *cluster}
  - type: alloydb-get-cluster
    required: {<<: *in_cluster, cluster: shop/users/ana}
    replies: {GET *: *user}
    ours: {why: An argument stays within its segment., requests: [], fails: not a path}
  - type: alloydb-get-instance
    required: {<<: *in_cluster, instance: main}
    replies: {GET *: *instance}
  - type: alloydb-get-user
    required: {<<: *in_cluster, user: ana@example.com}
    replies: {GET *: *user}
  - type: alloydb-create-cluster
    required: {project: acme, cluster: shop, password: 'p"ss'}
    optional: {location: europe-west1, network: main, user: owner}
    writes: *writes
  - type: alloydb-create-instance
    required: {<<: *in_cluster, instance: main}
    optional: {instanceType: READ_POOL, nodeCount: 3, displayName: Readers}
    writes: *writes
  - type: alloydb-create-instance
    required: {<<: *in_cluster, instance: main, instanceType: SECONDARY}
    fails: PRIMARY or READ_POOL
  - type: alloydb-create-user
    required: {<<: *in_cluster, user: ana@example.com, userType: ALLOYDB_IAM_USER}
    optional: {userType: ALLOYDB_BUILT_IN, password: 'p"ss', databaseRoles: [reader]}
    replies: {POST *: *user}
    writes: *writes
  - type: alloydb-create-user
    required: {<<: *in_cluster, user: bo, userType: ALLOYDB_BUILT_IN}
    fails: needs a 'password'
  - type: alloydb-create-user
    required: {<<: *in_cluster, user: bo, userType: other}
    fails: "'userType' must be"
  - type: alloydb-wait-for-operation
    fields: *waiting
    required: *wait
    replies: {GET *: {$sequence: [*operation, {<<: *operation, done: true, response: *cluster}]}}
  - type: alloydb-wait-for-operation
    fields: *waiting
    required: *wait
    replies: {GET *: *operation}
    fails: has not finished
  - type: alloydb-wait-for-operation
    required: *wait
    replies: {GET *: {<<: *operation, done: true, error: {code: 8, message: No capacity.}}}
    fails: No capacity
  - type: alloydb-wait-for-operation
    required: *wait
    replies: {GET *: {<<: *operation, done: true, response: *instance}}
    ours:
      why: The advice is in our own words.
      result:
        - |
          The instance is ready. To query it, run `toolbox --prebuilt alloydb-postgres` with these variables, and add
          `--stdio` if an MCP client starts it:

          ALLOYDB_POSTGRES_PROJECT=acme
          ALLOYDB_POSTGRES_REGION=europe-west1
          ALLOYDB_POSTGRES_CLUSTER=shop
          ALLOYDB_POSTGRES_INSTANCE=main
          ALLOYDB_POSTGRES_DATABASE=<database>
          ALLOYDB_POSTGRES_USER=<user>
          ALLOYDB_POSTGRES_PASSWORD=<password>
