source: {type: dataproc, project: acme, region: us-east1}
shared:
  - &running
    projectId: acme
    clusterName: etl
    clusterUuid: 0a1b
    labels: {costCentre: a}
    config: {masterConfig: {numInstances: 1, diskConfig: {bootDiskSizeGb: 500}}}
    status: {state: RUNNING, stateStartTime: "2025-01-01T00:00:30.250Z"}
  - &stopped {projectId: acme, clusterName: old, status: {state: STOPPED, stateStartTime: "2025-01-01T00:00:30.250Z"}}
  - &done
    reference: {projectId: acme, jobId: job-1}
    placement: {clusterName: etl}
    pysparkJob: {mainPythonFileUri: gs://b/main.py}
    status: {state: DONE, stateStartTime: "2025-01-01T00:55:00.123456Z"}
    statusHistory:
      - {state: SETUP_DONE, stateStartTime: "2025-01-01T00:00:00.500Z"}
      - {state: PENDING, stateStartTime: "2025-01-01T00:00:00Z"}
  - &queued
    reference: {projectId: acme, jobId: job-2}
    placement: {clusterName: etl}
    status: {state: RUNNING, substate: QUEUED, stateStartTime: "2025-01-02T00:00:00Z"}
cases:
  - type: dataproc-list-clusters
    optional: {filter: status.state = ACTIVE, pageSize: 2, pageToken: earlier}
    replies:
      ListClusters:
        $sequence:
          - {clusters: [*running], nextPageToken: a}
          - {clusters: [*stopped], nextPageToken: b}
          - {clusters: [{projectId: acme, clusterName: bare}]}
  - {type: dataproc-list-clusters, replies: {ListClusters: {}}}
  - {type: dataproc-list-clusters, required: {pageSize: 0}, fails: must be positive}
  - {type: dataproc-get-cluster, required: {clusterName: etl}, replies: {GetCluster: *running}}
  - {type: dataproc-get-cluster, required: {clusterName: old}, replies: {GetCluster: *stopped}}
  - {type: dataproc-get-cluster, fails: clusterName is required}
  - {type: dataproc-get-cluster, required: {clusterName: a/b}, fails: must be an id}
  - type: dataproc-list-jobs
    optional: {filter: labels.a = b, jobStateMatcher: NON_ACTIVE, pageSize: 2, pageToken: earlier}
    replies: {ListJobs: {$sequence: [{jobs: [*done, *queued], nextPageToken: a}, {}]}}
  - {type: dataproc-list-jobs, required: {jobStateMatcher: ALL}, replies: {ListJobs: {}}}
  - {type: dataproc-list-jobs, required: {jobStateMatcher: SOME}, fails: NON_ACTIVE}
  - {type: dataproc-get-job, required: {jobId: job-1}, replies: {GetJob: *done}}
  - {type: dataproc-get-job, required: {jobId: job-1}, replies: {GetJob: {$status: 404}}, fails: Scripted}
  - {type: dataproc-get-job, fails: jobId is required}
