# Dataplex's data scans, which profile, check, document and discover data.

shared:
  - &table >-
    The table, as DATASET.TABLE, PROJECT.DATASET.TABLE or a full name such as
    //bigquery.googleapis.com/projects/P/datasets/D/tables/T.
  - &region The region to run in, which is that of the data, such as us-central1.
  - &publish {type: boolean, description: Also publish the results in the catalogue.}
  - &scan_arguments
    scanId: The scan's id, which ends the target of the operation that created it.
    location: The scan's region.

  # Needs `prefix`, `kind` and `spec`. The scan runs once, as soon as it has been created.
  - &create_scan
    steps:
      - set:
          path: =trim(args.resourcePath) or fail('resourcePath cannot be empty')
          parts: =split(path, '/')
          names: =split(path, '.')
          bucket: >-
            =parts[2] if starts(path, 'gs://') else parts[4] if starts(path, '//storage.googleapis.com/buckets/')
          table:
            $if: size(parts) == 1 and size(names) in [2, 3]
            $give: projects/{names[-3] or source.project}/datasets/{names[-2]}/tables/{names[-1]}
            $else: =path if starts(path, 'projects/') and 'datasets' in parts
          resource:
            $if: bucket
            $give: //storage.googleapis.com/projects/{source.project}/buckets/{bucket}
            $else: ='//bigquery.googleapis.com/' + table if table else path
      - post: /v1/projects/{source.project}/locations/{args.location}/dataScans
        query: {dataScanId: "{prefix}-{uuid()}"}
        body:
          type: =kind
          data: {resource: =resource}
          executionSpec: {trigger: {oneTime: {}}}
          labels: {onemcp-server: "true"}
          $merge: =spec
      - result: {operation_id: =reply.name or fail('the reply names no operation')}

  - &get_scan
    - get: /v1/projects/{source.project}/locations/{args.location}/dataScans/{args.scanId}
      query: {view: FULL}

  # The shape of a DataScan, for go_message.
  - &rule_shape
    RuleType:
      rangeExpectation: {}
      nonNullExpectation: {}
      setExpectation: {}
      regexExpectation: {}
      uniquenessExpectation: {}
      statisticRangeExpectation: {}
      rowConditionExpectation: {}
      tableConditionExpectation: {}
      sqlAssertion: {}
      templateReference: {values: {each: {}}, ruleTemplate: {inputParameters: {each: {}}}}
    attributes: json
    ruleSource: {rulePathElements: {SourceType: {entrySource: {}, entryLinkSource: {}}}}
  - &scanned_shape {DataRange: {incrementalField: {}}}
  - &scan_shape
    labels: json
    data: {Source: {entity: {}, resource: {}}}
    executionSpec:
      Incremental: {field: {}}
      trigger: {Mode: {onDemand: {}, schedule: {}, oneTime: {ttlAfterScanCompletion: duration}}}
    executionIdentity: {Identity: {dataplexServiceAgent: {}, userCredential: {}, serviceAccount: {}}}
    Spec:
      dataQualitySpec: {rules: *rule_shape}
      dataProfileSpec: {}
      dataDiscoverySpec: {ResourceConfig: {storageConfig: {}}}
      dataDocumentationSpec: {}
    Result:
      dataQualityResult:
        rowCount: integer
        scannedData: *scanned_shape
        rules:
          rule: *rule_shape
          evaluatedCount: integer
          passedCount: integer
          nullCount: integer
          assertionRowCount: integer
      dataProfileResult:
        rowCount: integer
        scannedData: *scanned_shape
        profile:
          fields:
            profile:
              topNValues: {count: integer}
              FieldInfo:
                stringProfile: {minLength: integer, maxLength: integer}
                integerProfile: {min: integer, quartiles: integer, max: integer}
                doubleProfile: {}
      dataDiscoveryResult: {scanStatistics: {dataProcessedBytes: integer}}
      dataDocumentationResult: {Result: {datasetResult: {}, tableResult: {}}}
---
name: dataplex-search-dq-scans
sources: [dataplex]
description: Finds the project's data scans in all locations.
arguments:
  filter: {default: "", description: 'A filter, such as type = "DATA_QUALITY".'}
  dataScanId: {default: "", description: "Only this scan, as projects/PROJECT/locations/LOCATION/dataScans/ID."}
  resourcePath:
    default: ""
    description: Only the scans of this resource, such as //bigquery.googleapis.com/projects/P/datasets/D/tables/T.
  pageSize: {type: integer, default: 10, description: The most scans to give.}
  orderBy: {default: "", description: "name or create_time, with desc to reverse it."}
steps:
  - if: args.pageSize <= 0
    fail: pageSize must be positive
  - set:
      shape: *scan_shape
      terms:
        - =args.filter or null
        - ='name = ' + quote(args.dataScanId) if args.dataScanId
        - ='data.resource = ' + quote(args.resourcePath) if args.resourcePath
  - get: /v1/projects/{source.project}/locations/-/dataScans
    query:
      filter: =join(terms, ' AND ') or null
      pageSize: =args.pageSize
      orderBy: =args.orderBy or null
      $alt: json;enum-encoding=int
    pages: {items: reply.dataScans, limit: =args.pageSize, unreachable: reply.unreachable}
    as: scans
  - result: =go_message(scans, shape) or null
---
name: dataplex-generate-data-insights
sources: [dataplex]
description: Starts a scan that writes descriptions and sample queries for a table, and gives its operation's name.
arguments:
  resourcePath: *table
  location: *region
  publish: {<<: *publish, default: false}
steps:
  - set:
      prefix: nq-doc
      kind: DATA_DOCUMENTATION
      spec: {dataDocumentationSpec: {catalogPublishingEnabled: =args.publish}}
  - *create_scan
---
name: dataplex-generate-data-profile
sources: [dataplex]
description: Starts a scan that works out statistics of a table's columns, and gives its operation's name.
arguments: {resourcePath: *table, location: *region, publish: *publish}
steps:
  - set:
      prefix: nq-prof
      kind: DATA_PROFILE
      spec: {dataProfileSpec: {catalogPublishingEnabled: =args.publish}}
  - *create_scan
---
name: dataplex-discover-metadata
sources: [dataplex]
description: Starts a scan that finds the tables among a bucket's files, and gives its operation's name.
arguments:
  resourcePath: The bucket, as gs://BUCKET or //storage.googleapis.com/projects/P/buckets/BUCKET.
  location: *region
steps:
  - set:
      prefix: nq-disc
      kind: DATA_DISCOVERY
      spec: {dataDiscoverySpec: {}}
  - *create_scan
---
name: dataplex-check-data-quality
sources: [dataplex]
description: Starts a scan that checks a table against some rules, and gives its operation's name.
arguments:
  resourcePath: *table
  location: *region
  specJSON: >-
    A DataQualitySpec as JSON text, such as
    {"rules": [{"column": "id", "dimension": "COMPLETENESS", "nonNullExpectation": {}}]}.
  publish: *publish
steps:
  - set:
      given: =parse_json(args.specJSON)
  - if: type(given) != 'map'
    fail: specJSON must be the text of a JSON object
  - set:
      prefix: nq-dq
      kind: DATA_QUALITY
      spec:
        dataQualitySpec:
          $merge: =omit(given, 'catalog_publishing_enabled')
          catalogPublishingEnabled: =args.publish
  - *create_scan
---
name: dataplex-get-data-insights
sources: [dataplex]
description: Gives the descriptions and sample queries of a scan whose run has succeeded.
arguments: *scan_arguments
steps: *get_scan
---
name: dataplex-get-data-profile
sources: [dataplex]
description: Gives the column statistics of a scan whose run has succeeded.
arguments: *scan_arguments
steps: *get_scan
---
name: dataplex-get-discovery-results
sources: [dataplex]
description: Gives what a scan of a bucket found, once its run has succeeded.
arguments: *scan_arguments
steps: *get_scan
---
name: dataplex-get-data-quality-results
sources: [dataplex]
description: Gives the scores and the outcome of each rule, of a scan whose run has succeeded.
arguments: *scan_arguments
steps: *get_scan
---
name: dataplex-get-run-status
sources: [dataplex]
description: Gives the state of a scan's run. Its results are there once that is SUCCEEDED.
arguments:
  <<: *scan_arguments
  jobId: {required: false, description: "The run's id. Without it, the latest run."}
steps:
  - if: args.jobId
    steps:
      - get: /v1/projects/{source.project}/locations/{args.location}/dataScans/{args.scanId}/jobs/{args.jobId}
      - result: =reply
  - get: /v1/projects/{source.project}/locations/{args.location}/dataScans/{args.scanId}/jobs
    query: {pageSize: 1}
    pages: {items: reply.dataScanJobs, limit: 1}
    as: jobs
  - result: {$if: jobs, $give: "=jobs[0]", $else: {status: NO_JOBS}}
---
name: dataplex-get-operation
sources: [dataplex]
description: Tells whether an operation is done, and gives its outcome if so.
arguments:
  operationName: Its name, as projects/PROJECT/locations/LOCATION/operations/ID.
steps:
  - if: not matches(args.operationName, 'projects/[^/]+/locations/[^/]+/operations/[^/]+')
    fail: an operation's name has the form projects/PROJECT/locations/LOCATION/operations/ID
  - get: /v1/{+args.operationName}
