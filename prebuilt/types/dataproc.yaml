# Dataproc's clusters and jobs, and Serverless Spark's batches and sessions. They are one API.

shared:
  - &paging
    pageSize: {type: integer, default: 20, description: The most results to give.}
    pageToken: {required: false, description: "The nextPageToken of an earlier call, to go on from there."}
  - &positive_page_size
    if: args.pageSize <= 0
    fail: pageSize must be positive
  - &list_query {filter: =args.filter or null, pageToken: =args.pageToken or null}
  - &one_page {limit: =args.pageSize, size: pageSize}

  # A link to the logs of `resource` that match `terms`, from a little before `since` until a while after `until`.
  - &logs_url
    $let:
      window:
        - ='timestamp>=' + quote(add_seconds(since, -60)) if since
        - ='timestamp<=' + quote(add_seconds(until, 600)) if until
      query:
        - advancedFilter={url_escape(join(terms + window, '\n'))}
        - project={url_escape(project)}
        - ='resource=' + url_escape(resource) if resource
    $give: https://console.cloud.google.com/logs/viewer?{join(query, '&')}

  # Each of these gives the links of `item`.
  - &cluster_links
    $let:
      project: =item.projectId
      resource: cloud_dataproc_cluster/cluster_name/{item.clusterName}
      until: =item.status.stateStartTime if item.status.state in ['ERROR', 'DELETING', 'STOPPED', 'STOPPING']
      since: =add_seconds(until, -3600)
      terms:
        - resource.type="cloud_dataproc_cluster"
        - resource.labels.project_id={quote(project)}
        - resource.labels.region={quote(source.region)}
        - resource.labels.cluster_name={quote(item.clusterName)}
        - ='resource.labels.cluster_uuid=' + quote(item.clusterUuid) if item.clusterUuid
    consoleUrl: "https://console.cloud.google.com/dataproc/clusters/{item.clusterName}/monitoring\
      ?region={source.region}&project={project}"
    logsUrl: *logs_url

  - &job_times
    # Without their Z, times sort as texts do, however long their fractions are.
    moments: >-
      =sort([slice(status.stateStartTime, 0, -1) for status in (item.statusHistory or []) + [item.status]
      if status.stateStartTime])
    since: =moments[0] + 'Z' if moments
    until: =item.status.stateStartTime if item.status.state in ['DONE', 'CANCELLED', 'ERROR']
  - &job_links
    $let:
      project: =item.reference.projectId
      resource: cloud_dataproc_cluster/cluster_name/{item.placement.clusterName}
      terms:
        - resource.type="cloud_dataproc_cluster"
        - resource.labels.project_id={quote(project)}
        - resource.labels.region={quote(source.region)}
        - resource.labels.cluster_name={quote(item.placement.clusterName)}
        - labels.job_id={quote(item.reference.jobId)}
    consoleUrl: "https://console.cloud.google.com/dataproc/jobs/{item.reference.jobId}\
      ?region={source.region}&project={project}"
    logsUrl: *logs_url

  - &name_and_times
    parts: =split(item.name, '/')
    project: =parts[1]
    since: =item.createTime
    until: =item.stateTime
  - &batch_links
    $let: *name_and_times
    consoleUrl: https://console.cloud.google.com/dataproc/batches/{parts[3]}/{parts[5]}/summary?project={project}
    logsUrl:
      $let:
        resource: cloud_dataproc_batch/batch_id/{parts[5]}
        terms:
          - resource.type="cloud_dataproc_batch"
          - resource.labels.project_id={quote(project)}
          - resource.labels.location={quote(parts[3])}
          - resource.labels.batch_id={quote(parts[5])}
      $give: *logs_url
  - &session_links
    $let: *name_and_times
    consoleUrl: https://console.cloud.google.com/dataproc/interactive/{parts[3]}/{parts[5]}/details?project={project}
    logsUrl:
      $let:
        resource: null
        terms:
          - resource.type="cloud_dataproc_session"
          - resource.labels.session_id={quote(parts[5])}
          - resource.labels.project_id={quote(project)}
          - resource.labels.location={quote(parts[3])}
      $give: *logs_url

  - &workload_summary
    name: =text(item.name)
    uuid: =text(item.uuid)
    state: =item.state or 'STATE_UNSPECIFIED'
    creator: =text(item.creator)
    createTime: =slice(item.createTime, 0, 19) + 'Z' if item.createTime else ''

  - &batch_fields
    runtimeConfig: {type: map, description: "The API's RuntimeConfig for each batch, such as Spark's properties."}
    environmentConfig: {type: map, description: "The API's EnvironmentConfig, such as the service account."}
  - &driver_arguments {type: array, required: false, description: The driver's arguments., items: An argument.}
  - &version {required: false, description: "The runtime's version, such as 2.2."}

  # Needs `workload`.
  - &create_batch
    steps:
      - post: /v1/projects/{source.project}/locations/{source.location}/batches
        query: {$alt: json;enum-encoding=int}
        body:
          $merge: =workload
          environmentConfig: =config.environmentConfig
          runtimeConfig:
            $if: config.runtimeConfig != null or args.version
            $merge: =config.runtimeConfig
            version: =args.version or null
      - set:
          shape: {labels: json}
          item:
            name: =reply.metadata.batch or fail('the reply names no batch')
            createTime: =reply.metadata.createTime
      - result:
          opMetadata: =go_message(reply.metadata, shape)
          $merge: *batch_links
---
name: dataproc-list-clusters
sources: [dataproc]
description: Lists the region's Dataproc clusters, with links to their pages and logs.
arguments:
  filter:
    required: false
    description: Terms on status.state, clusterName or labels.KEY, joined by AND, such as status.state = ACTIVE.
  <<: *paging
steps:
  - *positive_page_size
  - get: /v1/projects/{source.project}/regions/{source.region}/clusters
    query: *list_query
    pages: {<<: *one_page, items: reply.clusters}
    as: clusters
  - result:
      clusters:
        $for: item in clusters
        name: projects/{item.projectId}/regions/{source.region}/clusters/{item.clusterName}
        uuid: =text(item.clusterUuid)
        state: =item.status.state or ('UNKNOWN' if item.status != null else 'STATE_UNSPECIFIED')
        createTime: =slice(item.status.stateStartTime, 0, 19) + 'Z' if item.status.stateStartTime else ''
        $merge: *cluster_links
      nextPageToken: =text(reply.nextPageToken)
---
name: dataproc-get-cluster
sources: [dataproc]
description: Gives a Dataproc cluster's configuration and state.
arguments:
  clusterName: {required: false, description: "The cluster's short name, such as etl. The call needs it."}
steps:
  - if: not args.clusterName
    fail: clusterName is required
  - get: /v1/projects/{source.project}/regions/{source.region}/clusters/{args.clusterName}
    as: item
  - result: {cluster: =item, $merge: *cluster_links}
---
name: dataproc-list-jobs
sources: [dataproc]
description: Lists the region's Dataproc jobs, with links to their pages and logs.
arguments:
  filter:
    required: false
    description: Terms on status.state or labels.KEY, joined by AND, such as status.state = ACTIVE.
  jobStateMatcher: {required: false, description: "ALL, ACTIVE or NON_ACTIVE. A filter overrides it."}
  <<: *paging
steps:
  - *positive_page_size
  - if: args.jobStateMatcher and not (args.jobStateMatcher in ['ALL', 'ACTIVE', 'NON_ACTIVE'])
    fail: jobStateMatcher must be ALL, ACTIVE or NON_ACTIVE
  - get: /v1/projects/{source.project}/regions/{source.region}/jobs
    query: {<<: *list_query, jobStateMatcher: =args.jobStateMatcher or null}
    pages: {<<: *one_page, items: reply.jobs, unreachable: reply.unreachable}
    as: jobs
  - result:
      jobs:
        $for: item in jobs
        $let: *job_times
        id: =text(item.reference.jobId)
        status: =item.status.state or 'STATE_UNSPECIFIED'
        subStatus: =item.status.substate or ('UNSPECIFIED' if item.status != null)
        startTime: =slice(since, 0, 19) + 'Z' if since else ''
        endTime: =slice(until, 0, 19) + 'Z' if until
        clusterName: =text(item.placement.clusterName)
        $merge: *job_links
      nextPageToken: =text(reply.nextPageToken)
---
name: dataproc-get-job
sources: [dataproc]
description: Gives a Dataproc job's definition, state and history.
arguments:
  jobId: {required: false, description: The job's id. The call needs it.}
steps:
  - if: not args.jobId
    fail: jobId is required
  - get: /v1/projects/{source.project}/regions/{source.region}/jobs/{args.jobId}
    as: item
  - result: {$let: *job_times, job: =item, $merge: *job_links}
---
name: serverless-spark-list-batches
sources: [serverless-spark]
description: Lists Serverless Spark batches, the newest first, with links to their pages and logs.
arguments:
  filter:
    required: false
    description: >-
      Terms on batch_id, batch_uuid, state, create_time or labels, such as
      state = RUNNING AND create_time < "2025-01-01T00:00:00Z".
  <<: *paging
steps:
  - *positive_page_size
  - get: /v1/projects/{source.project}/locations/{source.location}/batches
    query: {<<: *list_query, orderBy: create_time desc}
    pages: {<<: *one_page, items: reply.batches, unreachable: reply.unreachable}
    as: batches
  - result:
      batches:
        $for: item in batches
        $merge: [*workload_summary, *batch_links]
        operation: =text(item.operation)
      nextPageToken: =text(reply.nextPageToken)
---
name: serverless-spark-get-batch
sources: [serverless-spark]
description: Gives a Serverless Spark batch's definition and state.
arguments:
  name: The batch's id, which is the last part of its full name.
steps:
  - get: /v1/projects/{source.project}/locations/{source.location}/batches/{args.name}
    as: item
  - result: {batch: =item, $merge: *batch_links}
---
name: serverless-spark-cancel-batch
sources: [serverless-spark]
description: Asks a running batch to stop. It may take a while to do so.
arguments:
  operation: The id of the batch's operation, which is the last part of that name.
steps:
  - post: /v1/projects/{source.project}/locations/{source.location}/operations/{args.operation}:cancel
  - result: Cancelled [{args.operation}].
---
name: serverless-spark-create-pyspark-batch
sources: [serverless-spark]
description: Starts a PySpark batch, and answers without waiting for it.
fields: *batch_fields
arguments:
  mainFile: The driver's Python file, such as gs://bucket/main.py.
  args: *driver_arguments
  version: *version
steps:
  - if: not args.mainFile
    fail: mainFile cannot be empty
  - set:
      workload:
        pysparkBatch: {mainPythonFileUri: =args.mainFile, args: =args.args}
  - *create_batch
---
name: serverless-spark-create-spark-batch
sources: [serverless-spark]
description: Starts a Spark batch in Java or Scala, and answers without waiting for it.
fields: *batch_fields
arguments:
  mainJarFile: {required: false, description: "The jar with the main class, as gs://bucket/app.jar. Or give mainClass."}
  mainClass: {required: false, description: "The driver's main class, which is in one of jarFiles."}
  jarFiles: {type: array, required: false, description: Jars for the class path., items: "A jar's gs:// URI."}
  args: *driver_arguments
  version: *version
steps:
  - if: (not args.mainJarFile) == (not args.mainClass)
    fail: give either mainJarFile or mainClass
  - if: args.mainClass and args.jarFiles == null
    fail: mainClass needs jarFiles
  - set:
      workload:
        sparkBatch:
          mainJarFileUri: =args.mainJarFile or null
          mainClass: =args.mainClass or null
          jarFileUris: =args.jarFiles
          args: =args.args
  - *create_batch
---
name: serverless-spark-list-sessions
sources: [serverless-spark]
description: Lists interactive Spark sessions, with links to their pages and logs.
arguments:
  filter:
    required: false
    description: Terms on session_id, session_uuid, state, create_time or labels, such as state = ACTIVE.
  <<: *paging
steps:
  - *positive_page_size
  - get: /v1/projects/{source.project}/locations/{source.location}/sessions
    query: *list_query
    pages: {<<: *one_page, items: reply.sessions}
    as: sessions
  - result:
      sessions:
        $for: item in sessions
        $merge: [*workload_summary, *session_links]
      nextPageToken: =text(reply.nextPageToken)
---
name: serverless-spark-get-session
sources: [serverless-spark]
description: Gives an interactive Spark session's configuration and state.
arguments:
  name: The session's id, which is the last part of its full name.
steps:
  - get: /v1/projects/{source.project}/locations/{source.location}/sessions/{args.name}
    as: item
  - result: {session: =item, $merge: *session_links}
---
name: serverless-spark-get-session-template
sources: [serverless-spark]
description: Gives a template that Spark sessions start from.
arguments:
  name: The template's id, which is the last part of its full name.
steps:
  - get: /v1/projects/{source.project}/locations/{source.location}/sessionTemplates/{args.name}
  - result: {sessionTemplate: =reply}
