/* The requests of a BigQuery source: "rest/request.h", within a call's limits on size and on what errors may show. */
#pragma once

#include "drivers/bigquery/source.h"
#include "rest/pager.h"
#include "rest/url.h"

typedef struct {
    const char *url;
    tb_str body;
    bq_scope scope;
    tb_rest_retries retries;
    int64_t timeout, grace;
    bool is_list;
    bool *was_trimmed; /* for a page of rows: set if those that are sure to pass maxResultBytes were left out */
} bq_request;

/* The reply lives in `arena`. Only what may safely arrive twice can be sent. */
bool tb_bq_send(const bq_client *client, tb_arena *arena, const bq_request *request, tb_rest_reply *reply,
                tb_error *err);

/* A plain GET, into the arena of `url`. NULL on failure. */
const tb_value *tb_bq_get(const bq_client *client, tb_buf *url, tb_error *err);

/* As tb_rest_fail, but it withholds the message if the client does. */
bool tb_bq_fail(const bq_client *client, int status, tb_str reason, tb_str message, tb_error *err);

/* BASE/projects/PROJECT, and the same with /datasets/DATASET. */
tb_buf tb_bq_url(const bq_client *client, tb_arena *arena, tb_str project);
tb_buf tb_bq_dataset_url(const bq_client *client, bq_dataset dataset);
