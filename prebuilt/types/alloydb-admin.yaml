# AlloyDB's administration.

shared:
  - &project
    description: The project's id.
    default: =source.defaultProject or null
  - &in_cluster
    project: *project
    location: The cluster's region, such as us-central1.
    cluster: The cluster's id.
  - &any_location {default: "-", description: "A region, or - for all."}
  - &unused_fields
    baseURL: {description: Has no effect.}

  # Joins the lists of `pages`: the items, and the regions that did not answer.
  - &whole_list
    result:
      $for: key in ['clusters', 'instances', 'users', 'unreachable']
      $key: =key
      $give: =unique(flatten([page[key] for page in pages])) or null
---
name: alloydb-list-clusters
sources: [alloydb-admin]
description: Lists a project's AlloyDB clusters, with their states and settings.
fields: *unused_fields
arguments:
  project: *project
  location: *any_location
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters
    pages: {items: "[reply]"}
    as: pages
  - *whole_list
---
name: alloydb-list-instances
sources: [alloydb-admin]
description: Lists AlloyDB instances, with their states, sizes and addresses.
fields: *unused_fields
arguments:
  project: *project
  location: *any_location
  cluster: {default: "-", description: "A cluster's id, or - for all."}
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/instances
    pages: {items: "[reply]"}
    as: pages
  - *whole_list
---
name: alloydb-list-users
sources: [alloydb-admin]
description: Lists the users of an AlloyDB cluster, with their roles.
fields: *unused_fields
arguments: *in_cluster
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/users
    pages: {items: "[reply]"}
    as: pages
  - *whole_list
---
name: alloydb-get-cluster
sources: [alloydb-admin]
description: Gives an AlloyDB cluster's state, version, network and backup settings.
fields: *unused_fields
arguments: *in_cluster
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}
---
name: alloydb-get-instance
sources: [alloydb-admin]
description: Gives an AlloyDB instance's state, size, addresses and flags.
fields: *unused_fields
arguments:
  <<: *in_cluster
  instance: The instance's id.
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/instances/{args.instance}
---
name: alloydb-get-user
sources: [alloydb-admin]
description: Gives the type and the roles of one user of an AlloyDB cluster.
fields: *unused_fields
arguments:
  <<: *in_cluster
  user: The user's name.
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/users/{args.user}
---
name: alloydb-create-cluster
sources: [alloydb-admin]
description: >-
  Starts creating an AlloyDB cluster, which costs money and needs a primary instance next. Gives an operation to wait
  for.
arguments:
  project: *project
  location: {default: us-central1, description: The cluster's region.}
  cluster: The new cluster's id.
  password: {description: The password of its first user., sensitive: true}
  network: {default: default, description: The name of a VPC network in the project.}
  user: {default: postgres, description: The name of its first user.}
steps:
  - post: /v1/projects/{args.project}/locations/{args.location}/clusters
    query: {clusterId: =args.cluster}
    body:
      networkConfig:
        network: projects/{args.project}/global/networks/{args.network}
      initialUser: =pick(args, 'user', 'password')
---
name: alloydb-create-instance
sources: [alloydb-admin]
description: >-
  Starts creating an instance in an AlloyDB cluster. It costs money and gets a public address. Gives an operation to
  wait for.
arguments:
  <<: *in_cluster
  instance: The new instance's id.
  instanceType: {default: PRIMARY, description: PRIMARY or READ_POOL.}
  displayName: {required: false, description: A name for people.}
  nodeCount: {type: integer, default: 1, description: The number of nodes in a read pool.}
steps:
  - if: args.instanceType not in ['PRIMARY', 'READ_POOL']
    fail: "'instanceType' must be PRIMARY or READ_POOL"
  - post: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/instances
    query: {instanceId: =args.instance}
    body:
      instanceType: =args.instanceType
      displayName: =args.displayName or null
      networkConfig: {enablePublicIp: true}
      databaseFlags: {password.enforce_complexity: "on"}
      readPoolConfig: {$if: args.instanceType == 'READ_POOL', nodeCount: =args.nodeCount}
---
name: alloydb-create-user
sources: [alloydb-admin]
description: Creates a user in an AlloyDB cluster. Prefer an IAM user, which needs no password.
arguments:
  <<: *in_cluster
  user: The user's name, which for an IAM user is an email address.
  password: {required: false, sensitive: true, description: The password of a built-in user.}
  databaseRoles: {type: array, default: [], description: The roles to grant., items: A role.}
  userType: ALLOYDB_BUILT_IN or ALLOYDB_IAM_USER.
steps:
  - if: args.userType not in ['ALLOYDB_BUILT_IN', 'ALLOYDB_IAM_USER']
    fail: "'userType' must be ALLOYDB_BUILT_IN or ALLOYDB_IAM_USER"
  - if: args.userType == 'ALLOYDB_BUILT_IN' and not args.password
    fail: a built-in user needs a 'password'
  - post: /v1/projects/{args.project}/locations/{args.location}/clusters/{args.cluster}/users
    query: {userId: =args.user}
    body:
      userType: =args.userType
      password: =args.password if args.userType == 'ALLOYDB_BUILT_IN'
      databaseRoles: =args.databaseRoles or null
  - result: =omit(reply, 'password')
---
name: alloydb-wait-for-operation
sources: [alloydb-admin]
description: Waits for an AlloyDB operation to end, and gives its outcome. For an instance it says how to connect.
fields:
  delay: {type: duration, default: 3s, description: The first pause between two polls.}
  maxDelay: {type: duration, default: 4m, description: The longest pause.}
  multiplier: {type: float, default: 2, description: How much longer each pause is than the one before.}
  maxRetries: {type: integer, default: 10, description: The most polls.}
arguments:
  project: *project
  location: The operation's region.
  operation: The operation's id, which is the last part of its name.
steps:
  - get: /v1/projects/{args.project}/locations/{args.location}/operations/{args.operation}
    poll:
      until: reply.done
      delay: =config.delay
      maxDelay: =config.maxDelay
      multiplier: =config.multiplier
      tries: =config.maxRetries or 10
  - if: reply.error
    fail: "the operation failed: {reply.error.message or reply.error}"
  - set:
      target: =split(reply.response.name, '/')
  - if: target[6] == 'instances'
    result: |
      The instance is ready. To query it, run `toolbox --prebuilt alloydb-postgres` with these variables, and add
      `--stdio` if an MCP client starts it:

      ALLOYDB_POSTGRES_PROJECT={target[1]}
      ALLOYDB_POSTGRES_REGION={target[3]}
      ALLOYDB_POSTGRES_CLUSTER={target[5]}
      ALLOYDB_POSTGRES_INSTANCE={target[7]}
      ALLOYDB_POSTGRES_DATABASE=<database>
      ALLOYDB_POSTGRES_USER=<user>
      ALLOYDB_POSTGRES_PASSWORD=<password>
