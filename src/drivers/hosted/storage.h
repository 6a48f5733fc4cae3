/* What the files of the cloud-storage source share. Its functions move an object's bytes, which steps cannot stream;
 * prebuilt/types/cloud-storage.yaml has all the rest, allowedBuckets included. */
#pragma once

#include "drivers/hosted/source.h"

typedef struct {
    tb_hosted_source hosted;
    tb_names buckets, local_roots;
} tb_storage_source;

/* One function's work on one object. */
typedef struct {
    tb_arena *arena;
    tb_error *err;
    tb_call *call;
    const tb_storage_source *source;
    tb_rest_access access;
    tb_str bucket, object;
} tb_storage_work;

/* Each function's first two arguments are the bucket and the object. */
bool tb_storage_begin(tb_evaluation *evaluation, const tb_value *args, tb_storage_work *work);
bool tb_storage_confirm(const tb_storage_work *work, const char *action);

/* ROOT/storage/v1/b/BUCKET/o/OBJECT */
tb_buf tb_storage_object_url(const tb_storage_work *work);

/* Sends the request that makes a write last, and keeps the call's `commit` true. */
bool tb_storage_commit(const tb_storage_work *work, const tb_rest_request *request, tb_rest_reply *reply);

/* A checksum as the service writes it. */
tb_str tb_storage_crc32c_text(tb_arena *arena, uint32_t crc);

/* (bucket, object, range) gives {content, contentType, isRange}. */
bool tb_storage_read(tb_evaluation *evaluation, const tb_value *args, tb_value *out);

/* (bucket, object, path, overwrite, folder that confines it) gives {bytes, contentType}. */
bool tb_storage_download(tb_evaluation *evaluation, const tb_value *args, tb_value *out);

/* (bucket, object, text or path, content type) give {bytes, contentType}. */
bool tb_storage_write(tb_evaluation *evaluation, const tb_value *args, tb_value *out);
bool tb_storage_upload(tb_evaluation *evaluation, const tb_value *args, tb_value *out);
