/* Query jobs: the dry run, and a run that happens at most once and is cancelled if its call is abandoned. */
#pragma once

#include "drivers/bigquery/source.h"

typedef struct {
    tb_str sql;
    tb_str parameters; /* the JSON array of queryParameters, or absent */
    bq_session session;
    tb_str location;         /* absent: the source's */
    const tb_value *dry_run; /* the job that the dry run described, if there was one */
    bool is_rejected;        /* the dry run failed for the statement's syntax, a name, a type or a right */
    bool estimate_is_spent;  /* that was another statement, which has run */
} bq_job;

/* Sets `session` to the source's if its write mode is `protected`. */
bool tb_bq_join_session(const bq_client *client, bq_session *session, tb_error *err);

/* Sets job->dry_run, and job->session if the source's write mode is `protected`. */
bool tb_bq_dry_run(const bq_client *client, bq_job *job, tb_error *err);

/* A session that belongs to this call alone. */
bool tb_bq_open_session(const bq_client *client, tb_str location, bq_session *session, tb_error *err);

/* Runs the job and puts its rows into the call's result, in place of whatever that held. */
bool tb_bq_run(const bq_client *client, const bq_job *job, tb_error *err);

/* The same, with upstream's sentence in place of a result that has no rows. */
bool tb_bq_answer(const bq_client *client, const bq_job *job, tb_error *err);
