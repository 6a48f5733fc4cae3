/* What a job's dry run tells. */
#pragma once

#include "drivers/bigquery/job.h"
#include "engine/sql_verbs.h"

tb_str tb_bq_statement_type(const bq_job *job); /* absent if it gave none */
bool tb_bq_is_select(const bq_job *job);
tb_str tb_bq_dry_run_location(const bq_job *job);
bool tb_bq_estimate_bytes(const bq_job *job, int64_t *bytes);

/* The bytes, and what the statement does and reaches. */
bool tb_bq_read_dry_run(tb_arena *arena, const bq_job *job, tb_estimate *estimate, tb_error *err);
