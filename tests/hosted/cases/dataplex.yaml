source: {type: dataplex, project: acme}
ignore: [GetProject] # upstream asks at its start, and ours in the one tool that needs the number
masks: ['[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}']
shared:
  - &entry
    name: &entry_name projects/acme/locations/us/entryGroups/@bigquery/entries/bigquery.googleapis.com/projects/acme/datasets/d
    entryType: projects/655216118709/locations/global/entryTypes/bigquery-dataset
    createTime: 2025-01-01T00:00:00.123456Z
    updateTime: 2025-01-02T00:00:00Z
    fullyQualifiedName: bigquery:acme.d
    aspects:
      655216118709.global.rowCounts:
        aspectType: projects/655216118709/locations/global/aspectTypes/rowCounts
        createTime: 2025-01-01T00:00:00Z
        data: {camelKey: [1.5, null, {createTime: "2025-01-01T00:00:00Z"}], text: é <a>}
        aspectSource: {dataVersion: v1, updateTime: "2025-01-03T00:00:00.500Z"}
    entrySource:
      resource: projects/acme/locations/us/aspectTypes/owner
      system: BIGQUERY
      displayName: d
      labels: {costCentre: a}
      ancestors: [{name: projects/acme, type: project}]
  - &product
    name: projects/acme/locations/us/dataProducts/sales
    displayName: Sales
    description: Orders.
    ownerEmails: [ana@example.com]
    assetCount: 2
    labels: {costCentre: a}
    accessGroups: {a: {id: a, displayName: Analysts, principal: {googleGroup: analysts@example.com}}}
  - &asset
    name: projects/acme/locations/us/dataProducts/sales/dataAssets/orders
    resource: //bigquery.googleapis.com/projects/acme/datasets/d/tables/orders
    labels: {costCentre: a}
    accessGroupConfigs: {someGroup: {iamRoles: [roles/bigquery.dataViewer]}}
  - &groups
    - {id: a, displayName: Analysts, description: Read., googleGroup: analysts@example.com}
    - {id: b, displayName: Robots, serviceAccount: etl@acme.iam.gserviceaccount.com}
  - &operation {name: projects/acme/locations/us/operations/operation-17}
  - &rule {column: id, dimension: VALIDITY, threshold: 0.95, rangeExpectation: {minValue: "1", strictMinEnabled: true}}
  - &quality_scan
    name: projects/acme/locations/us/dataScans/s
    labels: {costCentre: a}
    state: ACTIVE
    type: DATA_QUALITY
    createTime: 2025-01-01T00:00:00.000000001Z
    data: {resource: //bigquery.googleapis.com/projects/acme/datasets/d/tables/t}
    executionSpec: {trigger: {oneTime: {ttlAfterScanCompletion: 86400.500s}}}
    executionStatus: {latestJobStartTime: "2025-01-01T01:00:00Z"}
    dataQualitySpec: {samplingPercent: 12.3, rules: [*rule, {nonNullExpectation: {}, attributes: {aB: c}}, {name: bare}]}
    dataQualityResult:
      score: 0
      rowCount: "9007199254740993"
      rules: [{rule: *rule, passed: true, evaluatedCount: "10", passedCount: "9", nullCount: "1", passRatio: 0.9}]
      scannedData: {incrementalField: {field: day, start: "1", end: "2"}}
  - &profile_scan
    name: projects/acme/locations/us/dataScans/p
    type: DATA_PROFILE
    data: {entity: projects/acme/locations/us/lakes/l/zones/z/entities/e}
    executionSpec: {field: day, trigger: {schedule: {cron: "0 * * * *"}}}
    executionIdentity: {serviceAccount: {email: etl@acme.iam.gserviceaccount.com}}
    dataProfileSpec: {includeFields: {fieldNames: [a]}}
    dataProfileResult:
      rowCount: "3"
      profile:
        fields:
          - {name: a, profile: {topNValues: [{value: "1", count: "2"}], integerProfile: {min: "-1", quartiles: ["0", "4"]}}}
          - {name: b, profile: {nullRatio: 0.5, stringProfile: {minLength: "1", maxLength: "9"}}}
  - &job {name: projects/acme/locations/us/dataScans/s/jobs/j, state: SUCCEEDED, startTime: "2025-01-01T01:00:00Z"}
  - &scan {scanId: s, location: us}
  - &of_product {locationId: us, dataProductId: sales}
replies:
  GetProject: {name: projects/4711, projectId: acme}
  SearchEntries:
    $sequence:
      - {results: [{linkedResource: //bigquery.googleapis.com/projects/acme, dataplexEntry: *entry}], nextPageToken: a}
      - {nextPageToken: b}
      - {results: [{dataplexEntry: *entry, snippets: {dataplexEntry: *entry}}, {dataplexEntry: *entry}]}
  GetAspectType:
    name: {$echo: name}
    createTime: 2025-01-01T00:00:00Z
    labels: {costCentre: a}
    transferStatus: TRANSFER_STATUS_MIGRATED
    metadataTemplate:
      name: owner
      type: record
      recordFields: [{index: 1, name: team, type: enum, enumValues: [{index: 1, name: A}], constraints: {required: true}}]
  CreateDataScan: *operation
  CreateDataProduct: *operation
  UpdateDataProduct: *operation
  CreateDataAsset: *operation
  UpdateDataAsset: *operation
  GetDataScan: *quality_scan
cases:
  - type: dataplex-search-entries
    required: {query: "name:orders & more"}
    optional: {pageSize: 2, orderBy: last_modified_timestamp, scope: projects/acme}
  - {type: dataplex-search-entries, required: {query: x}, replies: {SearchEntries: {}}}
  - {type: dataplex-search-entries, required: {query: x, pageSize: 0}, fails: must be positive}
  - {type: dataplex-search-entries, required: {query: x}, replies: {SearchEntries: {$status: 403}}, fails: Scripted}
  - type: dataplex-search-aspect-types
    required: {query: owner}
    optional: {pageSize: 1, orderBy: ""}
    replies: {SearchEntries: {$sequence: [{nextPageToken: a}, {results: [{dataplexEntry: *entry}, {dataplexEntry: *entry}]}]}}
  - {type: dataplex-search-aspect-types, required: {query: x}, replies: {SearchEntries: {}}}
  - type: dataplex-lookup-entry
    fields: {parameters: [{name: unused, type: string, description: Unused.}]}
    required: {entry: *entry_name}
    optional: {view: 3, aspectTypes: [projects/a/locations/global/aspectTypes/b, c]}
    replies: {LookupEntry: *entry}
  - {type: dataplex-lookup-entry, required: {entry: *entry_name, view: 0}, replies: {LookupEntry: {name: n}}}
  - {type: dataplex-lookup-entry, required: {entry: orders}, fails: has the form}
  - type: dataplex-lookup-context
    required: {resources: [*entry_name, projects/other/locations/us/entryGroups/g/entries/e]}
    replies: {LookupContext: {context: "resources:\n- name: d\n"}}
  - {type: dataplex-lookup-context, required: {resources: []}, fails: cannot be empty}
  - {type: dataplex-lookup-context, required: {resources: [*entry_name, orders]}, fails: has the form}
  - {type: dataplex-lookup-context, required: {resources: [*entry_name, projects/a/locations/eu/x]}, fails: same location}

  - type: dataplex-list-data-products
    optional: {filter: display_name = "Sales", pageSize: 1, orderBy: name}
    replies:
      ListDataProducts:
        $sequence:
          - {dataProducts: [*product], nextPageToken: a}
          - {dataProducts: [{name: projects/acme/locations/eu/dataProducts/bare}]}
  - {type: dataplex-list-data-products, replies: {ListDataProducts: {}}}
  - {type: dataplex-get-data-product, required: *of_product, replies: {GetDataProduct: *product}}
  - {type: dataplex-get-data-product, required: *of_product, replies: {GetDataProduct: {name: {$echo: name}}}}
  - type: dataplex-create-data-product
    required: {locationId: us, displayName: Sales, ownerEmails: [ana@example.com]}
    optional: {dataProductId: sales, description: Orders., accessGroups: *groups}
    writes: [CreateDataProduct]
  - {type: dataplex-create-data-product, required: {locationId: us, displayName: S, ownerEmails: []}, fails: ownerEmails}
  - type: dataplex-update-data-product
    required: *of_product
    optional:
      description: New.
      displayName: Sales
      ownerEmails: [bo@example.com]
      accessGroups: *groups
      updateMask: [displayName, owner_emails, accessGroups]
    writes: [UpdateDataProduct]
  - type: dataplex-update-data-product
    required: {<<: *of_product, accessGroups: [{id: a, displayName: A}]}
    fails: an access group needs
  - type: dataplex-update-data-product-aspects
    required:
      <<: *of_product
      aspects:
        - {aspectTypeId: overview, data: {content: "# Sales", links: [{url: "https://example.com", title: More}]}}
        - {aspectTypeId: owner, data: {}}
        - {aspectTypeId: tier, projectId: other, locationId: eu, data: {level: 2}}
    replies: {UpdateEntry: *entry}
    writes: [UpdateEntry]
  - type: dataplex-update-data-product-aspects
    required: {<<: *of_product, aspects: [{aspectTypeId: overview, data: {}}]}
    replies: {UpdateEntry: {name: n}}
    writes: [UpdateEntry]
  - type: dataplex-update-data-product-aspects
    required: {<<: *of_product, aspects: [{aspectTypeId: overview}]}
    fails: a map as its data
  - type: dataplex-list-data-assets
    required: *of_product
    optional: {filter: a = b, pageSize: 1, orderBy: name}
    replies: {ListDataAssets: {$sequence: [{dataAssets: [*asset], nextPageToken: a}, {dataAssets: [{name: odd}]}]}}
  - {type: dataplex-list-data-assets, required: *of_product, replies: {ListDataAssets: {}}}
  - {type: dataplex-get-data-asset, required: {<<: *of_product, dataAssetId: orders}, replies: {GetDataAsset: *asset}}
  - type: dataplex-get-data-asset
    required: {<<: *of_product, dataAssetId: orders}
    replies: {GetDataAsset: {name: {$echo: name}}}
  - type: dataplex-create-data-asset
    required: {<<: *of_product, dataAssetId: orders, resourceUri: //bigquery.googleapis.com/projects/acme/datasets/d}
    optional: {labels: {a: b}, accessGroupConfigs: {a: [roles/bigquery.dataViewer], b: []}}
    writes: [CreateDataAsset]
  - type: dataplex-update-data-asset
    required: {<<: *of_product, dataAssetId: orders}
    optional: {labels: {a: b}, accessGroupConfigs: {a: [roles/viewer]}, updateMask: [labels, accessGroupConfigs]}
    writes: [UpdateDataAsset]
  - type: dataplex-update-data-asset
    required: {<<: *of_product, dataAssetId: orders, accessGroupConfigs: {a: roles/viewer}}
    ours: {why: upstream drops the group in silence, requests: [], result: null, fails: a list of roles}

  - type: dataplex-search-dq-scans
    optional: {filter: state = ACTIVE, dataScanId: 'a"b', resourcePath: //bigquery.googleapis.com/x, pageSize: 2, orderBy: name}
    replies:
      ListDataScans:
        $sequence:
          - {dataScans: [*quality_scan], nextPageToken: a}
          - dataScans:
              - *profile_scan
              - {name: bare}
              - dataDiscoverySpec: {storageConfig: {includePatterns: ["*"]}}
                dataDiscoveryResult: {scanStatistics: {dataProcessedBytes: "12", tablesCreated: 1}}
              - {dataDocumentationSpec: {}, dataDocumentationResult: {tableResult: {overview: Orders.}}}
  - {type: dataplex-search-dq-scans, replies: {ListDataScans: {}}}
  - type: dataplex-generate-data-insights
    required: {resourcePath: d.t, location: us}
    optional: {publish: true, resourcePath: " other.d.t "}
    writes: [CreateDataScan]
  - type: dataplex-generate-data-profile
    required: {resourcePath: projects/p/datasets/d/tables/t, location: us, publish: false}
    optional: {resourcePath: //bigquery.googleapis.com/projects/p/datasets/d/tables/t, publish: true}
    writes: [CreateDataScan]
  - {type: dataplex-generate-data-profile, required: {resourcePath: "", location: us, publish: false}, fails: empty}
  - type: dataplex-discover-metadata
    required: {resourcePath: gs://my.bucket/folder, location: us}
    optional: {resourcePath: //storage.googleapis.com/buckets/b/folder}
    writes: [CreateDataScan]
  - type: dataplex-discover-metadata
    required: {resourcePath: //storage.googleapis.com/projects/p/buckets/b, location: us}
    optional: {resourcePath: bare}
    writes: [CreateDataScan]
  - type: dataplex-check-data-quality
    required:
      resourcePath: d.t
      location: us
      publish: true
      specJSON: '{"rules": [{"column": "id", "non_null_expectation": {}}], "catalog_publishing_enabled": false}'
    optional: {publish: false, specJSON: '{"catalogPublishingEnabled": true, "samplingPercent": 10}'}
    writes: [CreateDataScan]
  - type: dataplex-check-data-quality
    required: {resourcePath: d.t, location: us, publish: true, specJSON: "{"}
    fails: JSON object
  - {type: dataplex-get-data-insights, required: *scan}
  - {type: dataplex-get-data-profile, required: *scan, replies: {GetDataScan: *profile_scan}}
  - {type: dataplex-get-discovery-results, required: *scan}
  - {type: dataplex-get-data-quality-results, required: *scan}
  - {type: dataplex-get-data-quality-results, required: *scan, replies: {GetDataScan: {$status: 404}}, fails: Scripted}
  - type: dataplex-get-run-status
    required: *scan
    optional: {jobId: j}
    replies: {GetDataScanJob: *job, ListDataScanJobs: {dataScanJobs: [*job], nextPageToken: a}}
  - {type: dataplex-get-run-status, required: *scan, replies: {ListDataScanJobs: {}}}
  - type: dataplex-get-operation
    required: {operationName: projects/acme/locations/us/operations/operation-17}
    replies:
      GetOperation:
        <<: *operation
        done: true
        metadata: {"@type": type.googleapis.com/google.cloud.dataplex.v1.OperationMetadata, verb: create, target: s}
        error: {code: 3, message: No such column.}
  - {type: dataplex-get-operation, required: {operationName: projects/acme/locations/us/lakes/l}, fails: has the form}
