#include "drivers/bigquery/billing.h"

#include "base/number.h"
#include "drivers/bigquery/dry_run.h"

bool tb_bq_reserve(const bq_client *client, const bq_job *job, tb_charge *reservation, tb_error *err)
{
    int64_t estimate;
    if (job->estimate_is_spent || !tb_bq_estimate_bytes(job, &estimate))
        estimate = 0;
    return tb_budget_reserve(client->call, estimate, reservation, err);
}

static bool read_bytes(const tb_value *resource, const char *path, int64_t *bytes)
{
    return tb_parse_int(tb_as_str(tb_get_path(resource, path)), bytes);
}

/* A job that failed is free, unless it says otherwise, as a script does whose first statements ran. */
void tb_bq_settle(const bq_client *client, const tb_charge *reservation, const tb_value *resource, bool has_failed)
{
    int64_t billed;
    bool is_done = tb_str_is(tb_as_str(tb_get_path(resource, "status.state")), "DONE");
    if (is_done && read_bytes(resource, "statistics.query.totalBytesBilled", &billed))
        tb_budget_correct(client->call, reservation, billed);
    else if (has_failed)
        tb_budget_correct(client->call, reservation, 0);
}
