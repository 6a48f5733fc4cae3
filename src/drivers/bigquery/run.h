/* Runs a job that has had its dry run: a write at most once, and cancelled if its call is abandoned. */
#pragma once

#include "drivers/bigquery/job.h"

/* Runs the job and puts its rows into the call's result, in place of whatever that held. */
bool tb_bq_run(const bq_client *client, const bq_job *job, tb_error *err);

/* The same, with upstream's sentence in place of a result that has no rows. */
bool tb_bq_answer(const bq_client *client, const bq_job *job, tb_error *err);
