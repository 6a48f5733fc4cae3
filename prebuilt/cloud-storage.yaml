sources:
  &source cloud-storage-source:
    type: cloud-storage
    project: ${CLOUD_STORAGE_PROJECT}
    allowedBuckets: ${CLOUD_STORAGE_ALLOWED_BUCKETS:}
    allowedLocalRoots: ${CLOUD_STORAGE_ALLOWED_LOCAL_ROOTS:}
    readOnly: ${CLOUD_STORAGE_READONLY:}
    writeMode: ${CLOUD_STORAGE_WRITE_MODE:}

tools:
  list_buckets: {type: cloud-storage-list-buckets, source: *source}
  list_objects: {type: cloud-storage-list-objects, source: *source}
  get_bucket_metadata: {type: cloud-storage-get-bucket-metadata, source: *source}
  get_bucket_iam_policy: {type: cloud-storage-get-bucket-iam-policy, source: *source}
  get_object_metadata: {type: cloud-storage-get-object-metadata, source: *source}
  read_object: {type: cloud-storage-read-object, source: *source}
  download_object: {type: cloud-storage-download-object, source: *source}
  create_bucket: {type: cloud-storage-create-bucket, source: *source}
  delete_bucket: {type: cloud-storage-delete-bucket, source: *source}
  upload_object: {type: cloud-storage-upload-object, source: *source}
  write_object: {type: cloud-storage-write-object, source: *source}
  copy_object: {type: cloud-storage-copy-object, source: *source}
  move_object: {type: cloud-storage-move-object, source: *source}
  delete_object: {type: cloud-storage-delete-object, source: *source}

toolsets:
  cloud-storage-buckets: [list_buckets, create_bucket, get_bucket_metadata, get_bucket_iam_policy, delete_bucket]
  cloud-storage-objects: [list_objects, get_object_metadata, read_object, download_object, write_object, upload_object,
    copy_object, move_object, delete_object]
