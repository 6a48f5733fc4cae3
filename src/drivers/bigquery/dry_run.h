/* Sends dry runs: that of a job, and those which open and test a session. "dry_run_report.h" reads the answer. */
#pragma once

#include "drivers/bigquery/job.h"

/* Sets job->dry_run, and job->session if the source's write mode is `protected`. */
bool tb_bq_dry_run(const bq_client *client, bq_job *job, tb_error *err);

/* Sets `session` to the source's if its write mode is `protected`. */
bool tb_bq_join_session(const bq_client *client, bq_session *session, tb_error *err);

/* A session that belongs to this call alone. */
bool tb_bq_open_session(const bq_client *client, tb_str location, bq_session *session, tb_error *err);
