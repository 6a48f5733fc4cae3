sources:
  &source cloud-storage-source:
    type: cloud-storage
    project: ${CLOUD_STORAGE_PROJECT}
    allowedBuckets: ${CLOUD_STORAGE_ALLOWED_BUCKETS:}
    allowedLocalRoots: ${CLOUD_STORAGE_ALLOWED_LOCAL_ROOTS:}
    readOnly: ${CLOUD_STORAGE_READONLY:}
    writeMode: ${CLOUD_STORAGE_WRITE_MODE:}

tools:
  list_buckets:
    type: cloud-storage-list-buckets
    source: *source
    description: Lists a project's buckets, a page at a time.
  list_objects:
    type: cloud-storage-list-objects
    source: *source
    description: Lists a bucket's objects, a page at a time. With the delimiter / it lists one folder.
  get_bucket_metadata:
    type: cloud-storage-get-bucket-metadata
    source: *source
    description: Gives a bucket's location, storage class and settings.
  get_bucket_iam_policy:
    type: cloud-storage-get-bucket-iam-policy
    source: *source
    description: Shows who has which role on a bucket.
  get_object_metadata:
    type: cloud-storage-get-object-metadata
    source: *source
    description: Gives an object's size, type, checksums and times, without its content.
  read_object:
    type: cloud-storage-read-object
    source: *source
    description: Reads an object that is UTF-8 text, or a range of it, up to 8 MiB.
  download_object:
    type: cloud-storage-download-object
    source: *source
    description: Saves an object of any size and type as a file on the server's machine.
  create_bucket:
    type: cloud-storage-create-bucket
    source: *source
    description: Creates a bucket.
  delete_bucket:
    type: cloud-storage-delete-bucket
    source: *source
    description: Deletes a bucket, which has to be empty.
  upload_object:
    type: cloud-storage-upload-object
    source: *source
    description: Stores a file of the server's machine as an object, replacing any of that name.
  write_object:
    type: cloud-storage-write-object
    source: *source
    description: Stores a text as an object, replacing any of that name.
  copy_object:
    type: cloud-storage-copy-object
    source: *source
    description: Copies an object within a bucket or to another, replacing any at the destination.
  move_object:
    type: cloud-storage-move-object
    source: *source
    description: Renames an object within its bucket, replacing any at the destination.
  delete_object:
    type: cloud-storage-delete-object
    source: *source
    description: Deletes an object.

toolsets:
  cloud-storage-buckets: [list_buckets, create_bucket, get_bucket_metadata, get_bucket_iam_policy, delete_bucket]
  cloud-storage-objects: [list_objects, get_object_metadata, read_object, download_object, write_object, upload_object,
    copy_object, move_object, delete_object]
