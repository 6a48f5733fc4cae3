sources:
  &source serverless-spark-source:
    type: serverless-spark
    project: ${SERVERLESS_SPARK_PROJECT}
    location: ${SERVERLESS_SPARK_LOCATION}
    readOnly: ${SERVERLESS_SPARK_READONLY:}
    writeMode: ${SERVERLESS_SPARK_WRITE_MODE:}

tools:
  list_batches: {type: serverless-spark-list-batches, source: *source}
  get_batch: {type: serverless-spark-get-batch, source: *source}
  cancel_batch: {type: serverless-spark-cancel-batch, source: *source}
  create_pyspark_batch: {type: serverless-spark-create-pyspark-batch, source: *source}
  create_spark_batch: {type: serverless-spark-create-spark-batch, source: *source}
  get_session_template: {type: serverless-spark-get-session-template, source: *source}
  list_sessions: {type: serverless-spark-list-sessions, source: *source}
  get_session: {type: serverless-spark-get-session, source: *source}

toolsets:
  serverless_spark_tools:
    - list_batches
    - get_batch
    - cancel_batch
    - create_pyspark_batch
    - create_spark_batch
    - get_session_template
    - list_sessions
    - get_session
