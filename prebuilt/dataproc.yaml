sources:
  &source dataproc-source:
    type: dataproc
    project: ${DATAPROC_PROJECT}
    region: ${DATAPROC_REGION}

tools:
  list_clusters: {type: dataproc-list-clusters, source: *source}
  get_cluster: {type: dataproc-get-cluster, source: *source}
  list_jobs: {type: dataproc-list-jobs, source: *source}
  get_job: {type: dataproc-get-job, source: *source}

toolsets:
  dataproc_tools: [list_clusters, get_cluster, list_jobs, get_job]
