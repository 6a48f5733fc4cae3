/* A query job, and what its dry run ("dry_run.h") and its real run ("run.h") both need. */
#pragma once

#include "drivers/bigquery/source.h"

typedef struct {
    tb_str sql;
    tb_str parameters; /* the JSON array of queryParameters, or absent */
    bq_session session;
    tb_str location;         /* absent: the source's */
    const tb_value *dry_run; /* the job that the dry run described, if there was one */
    bool is_rejected;        /* the dry run failed for the statement's syntax, a name, a type or a right */
    bool estimate_is_spent;  /* the dry run was of another statement, which has run and has been charged */
} bq_job;

/* Sends jobs.insert. */
bool tb_bq_insert_job(const bq_client *client, tb_str body, tb_rest_reply *reply, tb_error *err);

/* `resource` is a job as BigQuery describes it, or NULL. A job that has failed is done too. */
bool tb_bq_job_is_done(const tb_value *resource);

/* False, with the job's own error, if it has failed. */
bool tb_bq_check_job(const bq_client *client, const tb_value *resource, tb_error *err);
