/* BigQuery's verbs for the SQL pipeline. The dry run is the plan of every call. */
#pragma once

#include "drivers/bigquery/job.h"
#include "engine/sql_verbs.h"

extern const tb_sql_verbs tb_bq_verbs;

/* As a query's `hint`: what runs in place of its job, once that has been admitted, rewritten and dry-run. */
typedef struct bq_follow_up {
    bool (*run)(const struct bq_follow_up *self, const bq_client *client, bq_job job, tb_error *err);
} bq_follow_up;
