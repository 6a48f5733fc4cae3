# Both servers run in the test's folder, which /proc/self/cwd names. test_cloud_storage.py has the rest on local files.
source: {type: cloud-storage, project: acme}
discovery: {storage.googleapis.com: storage.v1}
masks: ['[0-9a-f]{60}'] # an upload's boundary
uncompared: # Upstream also sends what is empty or false, and asks for a version of the policy that hides conditions.
  [endOffset, startOffset, matchGlob, versions, includeFoldersAsPrefixes, includeTrailingDelimiter, returnPartialSuccess,
  projection, optionsRequestedPolicyVersion]
shared:
  - &time 2025-01-02T03:04:05.120Z
  - &rules
    - {entity: project-owners-1, role: OWNER, projectTeam: {projectNumber: "1", team: owners}}
    - {entity: user-ana@example.com, entityId: e, role: READER, email: ana@example.com, domain: example.com}
  - &object
    kind: storage#object
    bucket: files
    name: a/é b.txt
    size: "5"
    contentType: text/plain
    md5Hash: XUFAKrxLKna5cZ2REBfFkg==
    crc32c: mnG7TA==
    generation: "1736244000000001"
    metageneration: "2"
    storageClass: STANDARD
    timeCreated: *time
    updated: 2025-01-03T00:00:00.000Z
    etag: CAE=
  - &full_object
    <<: *object
    contentLanguage: en
    contentEncoding: gzip
    contentDisposition: inline
    cacheControl: no-store
    eventBasedHold: true
    temporaryHold: true
    retentionExpirationTime: *time
    acl: *rules
    owner: {entity: user-ana@example.com}
    mediaLink: https://storage.googleapis.com/download/storage/v1/b/files/o/a?alt=media
    metadata: {team: a}
    customerEncryption: {keySha256: a2V5}
    kmsKeyName: projects/acme/locations/us/keyRings/r/cryptoKeys/k
    timeFinalized: *time
    timeDeleted: *time
    customTime: *time
    componentCount: 3
    retention: {mode: Locked, retainUntilTime: *time}
    softDeleteTime: *time
    hardDeleteTime: *time
    contexts: {custom: {stage: {value: raw, createTime: *time, updateTime: *time}}}
  - &bucket
    kind: storage#bucket
    name: files
    location: US
    locationType: multi-region
    projectNumber: "123"
    metageneration: "3"
    storageClass: STANDARD
    timeCreated: *time
    updated: *time
    etag: CAE=
    rpo: DEFAULT
    iamConfiguration: {uniformBucketLevelAccess: {enabled: false}, publicAccessPrevention: inherited}
    softDeletePolicy: {retentionDurationSeconds: "0"}
  - &enforced {restrictionMode: FullyRestricted, effectiveTime: *time}
  - &full_bucket
    <<: *bucket
    acl: *rules
    defaultObjectAcl: *rules
    owner: {entity: project-owners-1}
    defaultEventBasedHold: true
    versioning: {enabled: true}
    labels: {team: a}
    billing: {requesterPays: true}
    lifecycle:
      rule:
        - {action: {type: Delete}, condition: {age: 0, isLive: false}}
        - {action: {type: Delete}, condition: {numNewerVersions: 4}}
        - action: {type: SetStorageClass, storageClass: COLDLINE}
          condition:
            {age: 30, isLive: true, createdBefore: 2024-01-01, customTimeBefore: 2024-01-02,
            noncurrentTimeBefore: 2024-01-03, daysSinceCustomTime: 1, daysSinceNoncurrentTime: 2, matchesPrefix: [a/],
            matchesSuffix: [.txt], matchesStorageClass: [STANDARD]}
    retentionPolicy: {retentionPeriod: "3155760000", effectiveTime: *time, isLocked: true}
    objectRetention: {mode: Enabled}
    cors: [{maxAgeSeconds: 3, method: [GET], origin: ["*"], responseHeader: [ETag]}, {origin: [null.example]}]
    encryption:
      defaultKmsKeyName: k
      googleManagedEncryptionEnforcementConfig: *enforced
      customerManagedEncryptionEnforcementConfig: {<<: *enforced, restrictionMode: NotRestricted}
      customerSuppliedEncryptionEnforcementConfig: *enforced
    logging: {logBucket: logs, logObjectPrefix: files}
    website: {mainPageSuffix: index.html}
    iamConfiguration:
      bucketPolicyOnly: {enabled: true, lockedTime: *time}
      uniformBucketLevelAccess: {enabled: true, lockedTime: *time}
      publicAccessPrevention: enforced
    rpo: ASYNC_TURBO
    customPlacementConfig: {dataLocations: [US-EAST1, US-WEST1]}
    autoclass: {enabled: true, toggleTime: *time, terminalStorageClass: ARCHIVE, terminalStorageClassUpdateTime: *time}
    softDeletePolicy: {retentionDurationSeconds: "604800", effectiveTime: *time}
    hierarchicalNamespace: {enabled: true}
  - &named {bucket: files, object: a/é b.txt}
  - &hello {$text: hello, $headers: {Content-Type: text/plain, x-goog-hash: "crc32c=mnG7TA==,md5=XUFAKrxLKna5cZ2REBfFkg=="}}
  - &by_json
    why: Upstream reads through the XML API, which emulators lack.
    requests: [GET /storage/v1/b/files/o/a%2Fé b.txt]
  - &only_files {allowedBuckets: [files]}
  - &writes [POST *, DELETE *]
cases:
  - type: cloud-storage-list-buckets
    required: {prefix: f}
    optional: {project: other, max_results: 2, page_token: t}
    replies: {GET *: {items: [*full_bucket, {name: bare}]}}
  - type: cloud-storage-list-buckets
    fields: {project: fixed, prefix: fi}
    required: {max_results: 1}
    replies: {GET *: {items: [*bucket], nextPageToken: n}}
  - type: cloud-storage-list-buckets
    source: *only_files
    replies: {GET *: {items: [{name: secret}]}}
    ours:
      why: Upstream shows the settings of buckets that are not allowed.
      requests: [GET /storage/v1/b]
      result: [{buckets: null, nextPageToken: ""}]
  - type: cloud-storage-list-buckets
    required: {max_results: 1001}
    fails: from 0 to 1000
  - type: cloud-storage-get-bucket-metadata
    required: {bucket: files}
    replies: {GET *: *full_bucket}
  - type: cloud-storage-get-bucket-metadata
    fields: {bucket: files}
    source: *only_files
    replies: {GET *: *bucket}
  - type: cloud-storage-get-bucket-iam-policy
    required: {bucket: files}
    replies:
      GET *:
        bindings:
          - {role: roles/storage.objectViewer, members: ["user:bo@example.com", allUsers], condition: {title: t, expression: "true"}}
          - {role: roles/storage.admin, members: ["user:ana@example.com"]}
  - type: cloud-storage-get-bucket-iam-policy
    fields: {bucket: files}
    replies: {GET *: {}}
  - type: cloud-storage-create-bucket
    required: {bucket: files}
    optional: {project: other, location: EU, uniform_bucket_level_access: true}
    replies: &created {POST *: *bucket, GET *: *bucket}
    writes: *writes
  - type: cloud-storage-create-bucket
    fields: {project: fixed, location: ASIA, uniform_bucket_level_access: false}
    required: {bucket: files}
    replies: *created
    writes: *writes
  - type: cloud-storage-delete-bucket
    required: {bucket: files}
    replies: {DELETE *: {$status: 204}}
    writes: *writes
  - type: cloud-storage-delete-bucket
    source: *only_files
    required: {bucket: secret}
    fails: the allowed ones are files
  - type: cloud-storage-list-objects
    required: {bucket: files, prefix: a, delimiter: /}
    optional: {max_results: 3, page_token: t}
    replies: {GET *: {items: [*object, *full_object], prefixes: [a/b/]}}
  - type: cloud-storage-list-objects
    fields: {bucket: files, prefix: a/, delimiter: /}
    required: {max_results: 1}
    replies: {GET *: {items: [*object], nextPageToken: n}}
  - type: cloud-storage-list-objects
    required: {bucket: files, prefix: a, delimiter: /}
    replies: {GET *: {kind: storage#objects}}
  - type: cloud-storage-get-object-metadata
    required: *named
    replies: {GET *: *full_object}
  - type: cloud-storage-get-object-metadata
    fields: {bucket: files}
    required: {object: gone}
    replies: {GET *: {$status: 404}}
    fails: Scripted failure
  - type: cloud-storage-read-object
    required: *named
    replies: {GET *: *hello}
    ours: *by_json
  - type: cloud-storage-read-object
    fields: {bucket: files}
    required: {object: a/é b.txt, range: bytes=1-2}
    optional: {range: bytes=-2}
    replies: {GET *: {$status: 206, $text: el, $headers: {Content-Type: text/plain, Content-Range: bytes 1-2/5}}}
    ours: *by_json
  - type: cloud-storage-read-object
    required: *named
    replies: {GET *: {$body: !!binary /9j/4AAQSkZJRgAB}}
    fails: not UTF-8
    ours: *by_json
  - type: cloud-storage-read-object
    required: *named
    replies: {GET *: {<<: *hello, $text: hallo}}
    fails: its checksum differs
    ours: *by_json
  - type: cloud-storage-read-object
    required: {<<: *named, range: bytes=5-2}
    optional: {range: "bytes=0-1,4-5"}
    fails: "'range' must be"
  - type: cloud-storage-download-object
    required: {<<: *named, destination: /proc/self/cwd/saved.txt, overwrite: true}
    replies: {GET *: *hello}
    writes: []
    ours: *by_json
  - type: cloud-storage-download-object
    fields: {bucket: files, destination_dir: /proc/self/cwd, overwrite: true}
    required: {object: a/é b.txt, destination: saved.txt}
    replies: {GET *: *hello}
    writes: []
    ours: *by_json
  - type: cloud-storage-download-object
    required: {<<: *named, destination: saved.txt}
    fails: must be absolute
  - type: cloud-storage-upload-object
    required: {<<: *named, source: /proc/version}
    optional: {content_type: text/csv}
    replies: {POST *: *object}
    writes: *writes
  - type: cloud-storage-upload-object
    source: {allowedLocalRoots: [/proc/self/cwd]}
    required: {<<: *named, source: /proc/version}
    fails: must be within /proc/self/cwd
  - type: cloud-storage-write-object
    required: {<<: *named, content: hello}
    optional: {content_type: application/json, content: ""}
    replies: {POST *: *object}
    writes: *writes
  - type: cloud-storage-copy-object
    required: {source_bucket: files, source_object: a/b, destination_bucket: spare, destination_object: c/d}
    replies: {POST *: {$sequence: [{done: false, rewriteToken: t}, {done: true, resource: *object}]}}
    writes: *writes
  - type: cloud-storage-copy-object
    source: *only_files
    fields: {source_bucket: files, destination_bucket: spare}
    required: {source_object: a, destination_object: b}
    fails: the bucket spare is not allowed
  - type: cloud-storage-move-object
    required: {bucket: files, source_object: a/b, destination_object: c/d}
    replies: {POST *: *object}
    writes: *writes
  - type: cloud-storage-delete-object
    required: *named
    replies: {DELETE *: {$status: 204}}
    writes: *writes
