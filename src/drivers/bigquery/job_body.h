/* The JSON of the requests that start a job. */
#pragma once

#include "drivers/bigquery/job.h"

typedef enum { BQ_DRY_RUN, BQ_OPEN_SESSION, BQ_RUN } bq_purpose;

/* For jobs.insert. Only a run has an `id`. */
tb_str tb_bq_job_body(const bq_client *client, const bq_job *job, bq_purpose why, tb_str id);

/* For jobs.query, which waits up to `wait` nanoseconds for the first page. */
tb_str tb_bq_query_body(const bq_client *client, const bq_job *job, tb_str request_id, int64_t wait);

/* As configured; it may be empty. */
tb_str tb_bq_location_of(const bq_client *client, const bq_job *job);

/* One more than fits, which shows whether the result is cut. 0 without a cap. */
int64_t tb_bq_rows_to_ask_for(const tb_result *result);
