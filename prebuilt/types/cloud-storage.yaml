# Cloud Storage. The functions that move an object's bytes are in src/drivers/hosted/storage*.c.
# A tool's field replaces the argument of its name, so that the model cannot choose it.

shared:
  - &bucket_field
    bucket: {description: "The bucket, which the model then cannot choose."}
  - &bucket_fault
    $if: config.bucket == ''
    $give: '"bucket" cannot be empty'
  - &bucket_argument
    bucket: {$if: config.bucket == null, $give: The bucket's name.}
  - &object The object's whole name, such as reports/2025/q1.csv.
  - &project_field
    project: {description: "The project, which the model then cannot choose."}
  - &project_fault
    $if: config.project == ''
    $give: '"project" cannot be empty'
  - &project_argument
    project: {$if: config.project == null, default: "", description: The project's id. The source's without it.}
  - &prefix_field
    prefix: {description: "The start of the names that are listed, which the model then cannot choose."}
  - &paging_arguments
    prefix: {$if: config.prefix == null, default: "", description: Only names that start with this.}
    max_results: {type: integer, default: 0, description: "The most to give, up to 1,000, which 0 also means."}
    page_token: {default: "", description: The nextPageToken of an earlier call.}

  - &check_bucket
    steps:
      - if: not matches(bucket, '\w[\w.-]*')
        fail: a bucket's name has only letters, digits, dots, hyphens and underscores
      - if: source.allowedBuckets and bucket not in source.allowedBuckets
        refuse: "the bucket {bucket} is not allowed; the allowed ones are {join(source.allowedBuckets, ', ')}"
  - &bucket
    steps:
      - set: {bucket: =config.bucket or args.bucket}
      - *check_bucket

  - &check_page_size
    if: args.max_results < 0 or args.max_results > 1000
    fail: "'max_results' must be from 0 to 1000"
  - &page_query
    prefix: =config.prefix or args.prefix or null
    maxResults: =args.max_results or 1000
    pageToken: =args.page_token or null
    projection: full

  # Upstream's results are the structs of Google's client for Go: every member is there, and this is a time that is not.
  - &zero_time
    set: {never: "0001-01-01T00:00:00Z"}

  # Needs `rules`.
  - &access_rules
    $if: rules
    $give:
      $for: rule in rules
      $keepNulls: true
      Entity: =rule.entity or ''
      EntityID: =rule.entityId or ''
      Role: =rule.role or ''
      Domain: =rule.domain or ''
      Email: =rule.email or ''
      ProjectTeam:
        $if: rule.projectTeam
        ProjectNumber: =rule.projectTeam.projectNumber or ''
        Team: =rule.projectTeam.team or ''

  # Of `item`.
  - &object_attributes
    $keepNulls: true
    Bucket: =item.bucket or ''
    Name: =item.name or ''
    ContentType: =item.contentType or ''
    ContentLanguage: =item.contentLanguage or ''
    CacheControl: =item.cacheControl or ''
    EventBasedHold: =item.eventBasedHold or false
    TemporaryHold: =item.temporaryHold or false
    RetentionExpirationTime: =short_time(item.retentionExpirationTime) or never
    ACL: {<<: *access_rules, $let: {rules: =item.acl}}
    PredefinedACL: ""
    Owner: =item.owner.entity or ''
    Size: =int(item.size) or 0
    ContentEncoding: =item.contentEncoding or ''
    ContentDisposition: =item.contentDisposition or ''
    MD5: =item.md5Hash or ''
    CRC32C: =checksum_number(item.crc32c)
    MediaLink: =item.mediaLink or ''
    Metadata: =item.metadata
    Generation: =int(item.generation) or 0
    Metageneration: =int(item.metageneration) or 0
    StorageClass: =item.storageClass or ''
    Created: =short_time(item.timeCreated) or never
    Finalized: =short_time(item.timeFinalized) or never
    Deleted: =short_time(item.timeDeleted) or never
    Updated: =short_time(item.updated) or never
    CustomerKeySHA256: =item.customerEncryption.keySha256 or ''
    KMSKeyName: =item.kmsKeyName or ''
    Prefix: ""
    Etag: =item.etag or ''
    CustomTime: =short_time(item.customTime) or never
    ComponentCount: =item.componentCount or 0
    Retention:
      $if: item.retention
      Mode: =item.retention.mode or ''
      RetainUntil: =short_time(item.retention.retainUntilTime) or never
    SoftDeleteTime: =short_time(item.softDeleteTime) or never
    HardDeleteTime: =short_time(item.hardDeleteTime) or never
    Contexts:
      $if: item.contexts
      Custom:
        $for: context in item.contexts.custom
        $key: =context.key
        Value: =context.value.value or ''
        Delete: false
        CreateTime: =short_time(context.value.createTime) or never
        UpdateTime: =short_time(context.value.updateTime) or never

  - &lifecycle_rules
    $for: rule in item.lifecycle.rule
    $let: {when: =rule.condition}
    Action:
      Type: =rule.action.type or ''
      StorageClass: =rule.action.storageClass or ''
    Condition:
      $keepNulls: true
      AllObjects: =when.age == 0
      AgeInDays: =when.age or 0
      CreatedBefore: "{when.createdBefore or '0001-01-01'}T00:00:00Z"
      CustomTimeBefore: "{when.customTimeBefore or '0001-01-01'}T00:00:00Z"
      DaysSinceCustomTime: =when.daysSinceCustomTime or 0
      DaysSinceNoncurrentTime: =when.daysSinceNoncurrentTime or 0
      Liveness: =0 if when.isLive == null else 1 if when.isLive else 2
      MatchesPrefix: =when.matchesPrefix
      MatchesStorageClasses: =when.matchesStorageClass
      MatchesSuffix: =when.matchesSuffix
      NoncurrentTimeBefore: "{when.noncurrentTimeBefore or '0001-01-01'}T00:00:00Z"
      NumNewerVersions: =when.numNewerVersions or 0
  - &uniform_access
    Enabled: =access.enabled or false
    LockedTime: =short_time(access.lockedTime) or never
  - &enforcement
    $if: rule
    RestrictionMode: =rule.restrictionMode or ''
    EffectiveTime: =short_time(rule.effectiveTime) or never

  # Of `item`. Durations are in nanoseconds, and enums are numbers.
  - &bucket_attributes
    $let:
      second: 1000000000
      preventions: {enforced: 2, inherited: 3}
      recovery_points: {DEFAULT: 1, ASYNC_TURBO: 2}
    $keepNulls: true
    Name: =item.name or ''
    ACL: {<<: *access_rules, $let: {rules: =item.acl}}
    BucketPolicyOnly: {<<: *uniform_access, $let: {access: =item.iamConfiguration.bucketPolicyOnly}}
    UniformBucketLevelAccess: {<<: *uniform_access, $let: {access: =item.iamConfiguration.uniformBucketLevelAccess}}
    PublicAccessPrevention: =preventions[item.iamConfiguration.publicAccessPrevention or ''] or 0
    DefaultObjectACL: {<<: *access_rules, $let: {rules: =item.defaultObjectAcl}}
    DefaultEventBasedHold: =item.defaultEventBasedHold or false
    PredefinedACL: ""
    PredefinedDefaultObjectACL: ""
    Location: =item.location or ''
    CustomPlacementConfig: {$if: item.customPlacementConfig, DataLocations: =item.customPlacementConfig.dataLocations}
    MetaGeneration: =int(item.metageneration) or 0
    StorageClass: =item.storageClass or ''
    Created: =short_time(item.timeCreated) or never
    Updated: =short_time(item.updated) or never
    VersioningEnabled: =item.versioning.enabled or false
    Labels: =item.labels
    RequesterPays: =item.billing.requesterPays or false
    Lifecycle: {$keepNulls: true, Rules: {$if: item.lifecycle.rule, $give: *lifecycle_rules}}
    RetentionPolicy:
      $if: item.retentionPolicy.effectiveTime
      RetentionPeriod: =(int(item.retentionPolicy.retentionPeriod) or 0) * second
      EffectiveTime: =short_time(item.retentionPolicy.effectiveTime)
      IsLocked: =item.retentionPolicy.isLocked or false
    CORS:
      $if: item.cors
      $give:
        $for: rule in item.cors
        $keepNulls: true
        MaxAge: =(rule.maxAgeSeconds or 0) * second
        Methods: =rule.method
        Origins: =rule.origin
        ResponseHeaders: =rule.responseHeader
    Encryption: {$if: item.encryption != null, DefaultKMSKeyName: =item.encryption.defaultKmsKeyName or ''}
    GoogleManagedEncryptionEnforcementConfig:
      {<<: *enforcement, $let: {rule: =item.encryption.googleManagedEncryptionEnforcementConfig}}
    CustomerManagedEncryptionEnforcementConfig:
      {<<: *enforcement, $let: {rule: =item.encryption.customerManagedEncryptionEnforcementConfig}}
    CustomerSuppliedEncryptionEnforcementConfig:
      {<<: *enforcement, $let: {rule: =item.encryption.customerSuppliedEncryptionEnforcementConfig}}
    Logging:
      $if: item.logging
      LogBucket: =item.logging.logBucket or ''
      LogObjectPrefix: =item.logging.logObjectPrefix or ''
    Website:
      $if: item.website
      MainPageSuffix: =item.website.mainPageSuffix or ''
      NotFoundPage: =item.website.notFoundPage or ''
    Etag: =item.etag or ''
    LocationType: =item.locationType or ''
    ProjectNumber: =int(item.projectNumber) or 0
    RPO: =recovery_points[item.rpo or ''] or 0
    Autoclass:
      $if: item.autoclass.toggleTime
      Enabled: =item.autoclass.enabled or false
      ToggleTime: =short_time(item.autoclass.toggleTime)
      TerminalStorageClass: =item.autoclass.terminalStorageClass or ''
      TerminalStorageClassUpdateTime: =short_time(item.autoclass.terminalStorageClassUpdateTime) or never
    ObjectRetentionMode: =item.objectRetention.mode or ''
    SoftDeletePolicy:
      $if: item.softDeletePolicy
      EffectiveTime: =short_time(item.softDeletePolicy.effectiveTime) or never
      RetentionDuration: =(int(item.softDeletePolicy.retentionDurationSeconds) or 0) * second
    HierarchicalNamespace: {$if: item.hierarchicalNamespace, Enabled: =item.hierarchicalNamespace.enabled or false}
    OwnerEntity: =item.owner.entity or ''

  - &read_bucket
    get: /storage/v1/b/{bucket}
    query: {projection: full}
    as: item
---
name: cloud-storage-list-buckets
sources: [cloud-storage]
description: Lists a project's buckets, a page at a time.
fields: {<<: [*project_field, *prefix_field]}
fault: *project_fault
arguments: {<<: [*project_argument, *paging_arguments]}
steps:
  - *check_page_size
  - *zero_time
  - get: /storage/v1/b
    query: {<<: *page_query, project: =config.project or args.project or source.project}
  - set:
      shown: =[item for item in reply.items if not source.allowedBuckets or item.name in source.allowedBuckets]
  - result:
      $keepNulls: true
      buckets: {$if: shown, $give: {<<: *bucket_attributes, $for: item in shown}}
      nextPageToken: =reply.nextPageToken or ''
---
name: cloud-storage-get-bucket-metadata
sources: [cloud-storage]
description: Gives a bucket's location, storage class and settings.
fields: *bucket_field
fault: *bucket_fault
arguments: *bucket_argument
steps:
  - *bucket
  - *zero_time
  - *read_bucket
  - result: *bucket_attributes
---
name: cloud-storage-get-bucket-iam-policy
sources: [cloud-storage]
description: Shows who has which role on a bucket.
fields: *bucket_field
fault: *bucket_fault
arguments: *bucket_argument
steps:
  - *bucket
  - get: /storage/v1/b/{bucket}/iam
    query: {optionsRequestedPolicyVersion: 3} # the first that has conditions
  - result:
      bucket: =bucket
      bindings:
        $for: binding in sort(reply.bindings, 'role')
        role: =binding.role
        members: =sort(binding.members)
        condition: {$if: binding.condition, $merge: [{title: "", description: "", expression: ""}, =binding.condition]}
---
name: cloud-storage-create-bucket
sources: [cloud-storage]
description: Creates a bucket.
fields:
  <<: *project_field
  location: {description: "The location, which the model then cannot choose."}
  uniform_bucket_level_access: {type: boolean, description: The same for the kind of access control.}
fault: *project_fault
arguments:
  bucket: The new bucket's name, which no other bucket anywhere may have.
  <<: *project_argument
  location: {$if: config.location == null, required: false, description: A region or multi-region. US without it.}
  uniform_bucket_level_access:
    $if: config.uniform_bucket_level_access == null
    type: boolean
    default: false
    description: Let IAM alone decide who has access, and no list on an object.
steps:
  - set: {bucket: =args.bucket}
  - *check_bucket
  - *zero_time
  - post: /storage/v1/b
    query: {project: =config.project or args.project or source.project}
    body:
      name: =bucket
      location: =config.location or args.location or 'US'
      lifecycle: {rule: []}
      iamConfiguration:
        $if: config.uniform_bucket_level_access or args.uniform_bucket_level_access
        uniformBucketLevelAccess: {enabled: true}
  - *read_bucket
  - result: {bucket: =bucket, created: true, metadata: *bucket_attributes}
---
name: cloud-storage-delete-bucket
sources: [cloud-storage]
description: Deletes a bucket, which has to be empty.
arguments:
  bucket: The bucket's name.
steps:
  - *bucket
  - delete: /storage/v1/b/{bucket}
  - result: {bucket: =bucket, deleted: true}
---
name: cloud-storage-list-objects
sources: [cloud-storage]
description: Lists a bucket's objects, a page at a time. With the delimiter / it lists one folder.
fields:
  <<: [*bucket_field, *prefix_field]
  delimiter: {description: "What separates folders, which the model then cannot choose."}
fault: *bucket_fault
arguments:
  <<: [*bucket_argument, *paging_arguments]
  delimiter:
    $if: config.delimiter == null
    default: ""
    description: With /, the names in deeper folders are left out, and `prefixes` has those folders.
steps:
  - *bucket
  - *check_page_size
  - *zero_time
  - get: /storage/v1/b/{bucket}/o
    query: {<<: *page_query, delimiter: =config.delimiter or args.delimiter or null}
  - result:
      objects: {<<: *object_attributes, $for: item in reply.items}
      prefixes: =reply.prefixes or []
      nextPageToken: =reply.nextPageToken or ''
---
name: cloud-storage-get-object-metadata
sources: [cloud-storage]
description: Gives an object's size, type, checksums and times, without its content.
fields: *bucket_field
fault: *bucket_fault
arguments: {<<: *bucket_argument, object: *object}
steps:
  - *bucket
  - *zero_time
  - get: /storage/v1/b/{bucket}/o/{%args.object}
    query: {projection: full}
    as: item
  - result: *object_attributes
---
name: cloud-storage-read-object
sources: [cloud-storage]
description: Reads an object that is UTF-8 text, or a range of it, up to 8 MiB.
fields: *bucket_field
fault: *bucket_fault
arguments:
  <<: *bucket_argument
  object: *object
  range:
    default: ""
    description: Some of its bytes, as bytes=0-999, bytes=1000- or, for the last 500, bytes=-500.
steps:
  - *bucket
  - set:
      range: =trim(args.range)
      first: =int(split(slice(range, 6), '-')[0])
      last: =int(split(range, '-')[1])
  - if: range and (not matches(range, 'bytes=(\d{1,18}-\d{0,18}|-0*[1-9]\d{0,17})') or last < first)
    fail: "'range' must be such as bytes=0-999, bytes=1000- or bytes=-500"
  # The service gives the whole of a compressed object, whatever range it is asked for.
  - set:
      read: =read_object(bucket, args.object, range)
      content: >-
        =read.content if read.isRange or not range
        else slice(read.content, -last) if first == null
        else slice(read.content, first, last + 1 if last != null)
  - if: not is_utf8(content)
    fail: that is not UTF-8 text, or the range cuts a character; download a binary object instead
  - result: {content: =content, contentType: =read.contentType, size: =size(content)}
---
name: cloud-storage-download-object
sources: [cloud-storage]
description: Saves an object of any size and type as a file on the server's machine.
writes: true
fields:
  <<: *bucket_field
  destination_dir: {description: A folder that the destination is relative to and stays within.}
  overwrite: {type: boolean, description: "Whether a file is replaced, which the model then cannot choose."}
fault:
  $if: config.destination_dir != null and not matches(config.destination_dir, '([A-Za-z]:)?[/\\\\].*')
  $give: '"destination_dir" must be an absolute path'
  $else: *bucket_fault
arguments:
  <<: *bucket_argument
  object: *object
  destination: >-
    ='The path of the file to write, in a folder that exists. It is '
    + ('relative.' if config.destination_dir else 'absolute.')
  overwrite: {$if: config.overwrite == null, type: boolean, default: false, description: Replace a file that exists.}
steps:
  - *bucket
  - if: config.destination_dir and starts(args.destination, '/')
    fail: "'destination' must be a relative path"
  - set:
      folder: =config.destination_dir
      path: =folder + ('' if ends(folder, '/') else '/') + args.destination if folder else args.destination
      saved: =download_object(bucket, args.object, path, config.overwrite or args.overwrite, folder)
  - result: {destination: =path, $merge: =saved}
---
name: cloud-storage-upload-object
sources: [cloud-storage]
description: Stores a file of the server's machine as an object, replacing any of that name.
writes: true
fields: *bucket_field
fault: *bucket_fault
arguments:
  <<: *bucket_argument
  object: *object
  source: The absolute path of the file to read.
  content_type: {default: "", description: The media type. It is guessed from the file without this.}
steps:
  - *bucket
  - set:
      types:
        {avif: image/avif, css: text/css; charset=utf-8, csv: text/csv; charset=utf-8, gif: image/gif,
        gz: application/gzip, htm: text/html; charset=utf-8, html: text/html; charset=utf-8, jpeg: image/jpeg,
        jpg: image/jpeg, js: text/javascript; charset=utf-8, json: application/json,
        mjs: text/javascript; charset=utf-8, mp3: audio/mpeg, mp4: video/mp4, pdf: application/pdf, png: image/png,
        svg: image/svg+xml, txt: text/plain; charset=utf-8, wasm: application/wasm, webp: image/webp,
        xml: text/xml; charset=utf-8, zip: application/zip}
      content_type: =args.content_type or types[lower(split(args.source, '.')[-1])]
      stored: =upload_object(bucket, args.object, args.source, content_type)
  - result: {bucket: =bucket, object: =args.object, $merge: =stored}
---
name: cloud-storage-write-object
sources: [cloud-storage]
description: Stores a text as an object, replacing any of that name.
writes: true
fields: *bucket_field
fault: *bucket_fault
arguments:
  <<: *bucket_argument
  object: *object
  content: The text to store.
  content_type: {default: "", description: "The media type. Without it, that of HTML, XML or plain text."}
steps:
  - *bucket
  - set:
      start: =lower(slice(trim(args.content), 0, 14))
      guess: >-
        ='text/html; charset=utf-8' if start == '<!doctype html' or starts(start, '<html')
        else 'text/xml; charset=utf-8' if starts(start, '<?xml')
      stored: =write_object(bucket, args.object, args.content, args.content_type or guess)
  - result: {bucket: =bucket, object: =args.object, $merge: =stored}
---
name: cloud-storage-copy-object
sources: [cloud-storage]
description: Copies an object within a bucket or to another, replacing any at the destination.
writes: true
fields:
  source_bucket: {description: "The bucket to copy from, which the model then cannot choose."}
  destination_bucket: {description: The same for the bucket to copy to.}
fault:
  $if: "'' in [config.source_bucket, config.destination_bucket]"
  $give: '"source_bucket" and "destination_bucket" cannot be empty'
arguments:
  source_bucket: {$if: config.source_bucket == null, $give: The bucket to copy from.}
  source_object: *object
  destination_bucket: {$if: config.destination_bucket == null, $give: The bucket to copy to.}
  destination_object: The whole name of the copy.
steps:
  - set:
      origin: =config.source_bucket or args.source_bucket
      target: =config.destination_bucket or args.destination_bucket
  - for: bucket in [origin, target]
    steps: [*check_bucket]
  - set:
      copy: =copy_object(origin, args.source_object, target, args.destination_object)
  - result:
      sourceBucket: =origin
      sourceObject: =args.source_object
      destinationBucket: =target
      destinationObject: =args.destination_object
      bytes: =int(copy.size) or 0
      contentType: =copy.contentType or ''
---
name: cloud-storage-move-object
sources: [cloud-storage]
description: Renames an object within its bucket, replacing any at the destination.
fields: *bucket_field
fault: *bucket_fault
arguments:
  <<: *bucket_argument
  source_object: *object
  destination_object: Its new name.
steps:
  - *bucket
  - post: /storage/v1/b/{bucket}/o/{%args.source_object}/moveTo/o/{%args.destination_object}
  - result:
      bucket: =bucket
      sourceObject: =args.source_object
      destinationObject: =args.destination_object
      bytes: =int(reply.size) or 0
      contentType: =reply.contentType or ''
---
name: cloud-storage-delete-object
sources: [cloud-storage]
description: Deletes an object.
fields: *bucket_field
fault: *bucket_fault
arguments: {<<: *bucket_argument, object: *object}
steps:
  - *bucket
  - delete: /storage/v1/b/{bucket}/o/{%args.object}
  - result: {bucket: =bucket, object: =args.object, deleted: true}
