/* What a job costs its caller, under `bytesBilledPerDay`. */
#pragma once

#include "drivers/bigquery/job.h"
#include "limits/daily_budget.h"

/* Reserves the dry run's estimate. */
bool tb_bq_reserve(const bq_client *client, const bq_job *job, tb_charge *reservation, tb_error *err);

/* `resource` is the job as BigQuery describes it, or NULL. Where the bill cannot be learnt, the estimate stands. */
void tb_bq_settle(const bq_client *client, const tb_charge *reservation, const tb_value *resource, bool has_failed);
