#include "drivers/bigquery/billing.h"

#include "base/number.h"
#include "drivers/bigquery/dry_run_report.h"

bool tb_bq_reserve(const bq_client *client, const bq_job *job, tb_charge *reservation, tb_error *err)
{
    int64_t estimate;
    if (job->estimate_is_spent || !tb_bq_estimate_bytes(job, &estimate))
        estimate = 0;
    return tb_daily_budget_reserve(client->call, estimate, reservation, err);
}

/* A job that failed is free, unless it says otherwise, as a script does whose first statements ran. */
void tb_bq_settle(const bq_client *client, const tb_charge *reservation, const tb_value *resource, bool has_failed)
{
    int64_t billed;
    tb_str stated = tb_as_str(tb_get_path(resource, "statistics.query.totalBytesBilled"));
    if (tb_bq_job_is_done(resource) && tb_parse_int(stated, &billed))
        tb_daily_budget_correct(client->call, reservation, billed);
    else if (has_failed)
        tb_daily_budget_correct(client->call, reservation, 0);
}
