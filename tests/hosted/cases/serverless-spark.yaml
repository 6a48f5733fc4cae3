source: {type: serverless-spark, project: acme, location: us-east1}
shared:
  - &times {createTime: "2025-01-01T00:00:30.250Z", stateTime: "2025-01-01T23:55:00.123456Z"}
  - &batch
    <<: *times
    name: projects/acme/locations/us-east1/batches/b-1
    uuid: 0a1b
    state: SUCCEEDED
    creator: ana@example.com
    operation: projects/acme/regions/us-east1/operations/o-1
    pysparkBatch: {mainPythonFileUri: gs://b/main.py}
    runtimeInfo: {approximateUsage: {milliDcuSeconds: "9007199254740993"}}
  - &session
    <<: *times
    name: projects/acme/locations/us-east1/sessions/s-1
    uuid: 2c3d
    state: ACTIVE
    creator: ana@example.com
    jupyterSession: {kernel: PYTHON}
  - &paging {filter: state = RUNNING, pageSize: 2, pageToken: earlier}
replies:
  CreateBatch:
    name: projects/acme/regions/us-east1/operations/o-1
    metadata:
      "@type": type.googleapis.com/google.cloud.dataproc.v1.BatchOperationMetadata
      batch: projects/acme/locations/us-east1/batches/b-1
      batchUuid: 0a1b
      createTime: 2025-01-01T00:00:30.250Z
      operationType: BATCH
      labels: {costCentre: a}
      warnings: [Old runtime.]
cases:
  - type: serverless-spark-list-batches
    optional: *paging
    replies: {ListBatches: {$sequence: [{batches: [*batch], nextPageToken: a}, {batches: [*batch], nextPageToken: b}, {}]}}
  - {type: serverless-spark-list-batches, replies: {ListBatches: {}}}
  - {type: serverless-spark-list-batches, required: {pageSize: -1}, fails: must be positive}
  - {type: serverless-spark-get-batch, required: {name: b-1}, replies: {GetBatch: *batch}}
  - {type: serverless-spark-get-batch, required: {name: projects/acme/batches/b-1}, fails: must be an id}
  - {type: serverless-spark-cancel-batch, required: {operation: o-1}, replies: {CancelOperation: {}}, writes: [CancelOperation]}
  - {type: serverless-spark-cancel-batch, required: {operation: o-1}, replies: {CancelOperation: {$status: 400}}, fails: Scripted}
  - type: serverless-spark-create-pyspark-batch
    required: {mainFile: gs://b/main.py}
    optional: {args: [--day, "1"], version: "2.2"}
    writes: [CreateBatch]
  - type: serverless-spark-create-pyspark-batch
    fields:
      runtimeConfig: {version: "2.1", properties: {spark.driver.memory: 4g}}
      environmentConfig: {execution_config: {serviceAccount: etl@acme.iam.gserviceaccount.com, ttl: 3600s}}
    required: {mainFile: gs://b/main.py}
    optional: {version: "2.2"}
    writes: [CreateBatch]
  - type: serverless-spark-create-spark-batch
    required: {mainJarFile: gs://b/app.jar}
    optional: {jarFiles: [gs://b/lib.jar], args: [a], version: "2.2"}
    writes: [CreateBatch]
  - {type: serverless-spark-create-spark-batch, required: {mainClass: a.B, jarFiles: [gs://b/a.jar]}, writes: [CreateBatch]}
  - {type: serverless-spark-create-spark-batch, fails: either mainJarFile or mainClass}
  - {type: serverless-spark-create-spark-batch, required: {mainClass: a.B, mainJarFile: a.jar}, fails: either}
  - {type: serverless-spark-create-spark-batch, required: {mainClass: a.B}, fails: needs jarFiles}
  - type: serverless-spark-list-sessions
    optional: *paging
    replies: {ListSessions: {$sequence: [{sessions: [*session, *session], nextPageToken: a}, {}]}}
  - {type: serverless-spark-list-sessions, replies: {ListSessions: {}}}
  - {type: serverless-spark-get-session, required: {name: s-1}, replies: {GetSession: *session}}
  - type: serverless-spark-get-session-template
    required: {name: t-1}
    replies: {GetSessionTemplate: {name: {$echo: name}, description: Small., runtimeConfig: {version: "2.2"}}}
