#include "drivers/bigquery/job.h"

#include "drivers/bigquery/rest.h"

bool tb_bq_insert_job(const bq_client *client, tb_str body, tb_rest_reply *reply, tb_error *err)
{
    tb_buf url = tb_bq_url(client, client->arena, client->source->project);
    tb_buf_add_text(&url, "/jobs");
    return tb_bq_send(client, client->arena, &(bq_request){.url = tb_buf_str(&url).data, .body = body}, reply, err);
}

bool tb_bq_job_is_done(const tb_value *resource)
{
    return tb_str_is(tb_as_str(tb_get_path(resource, "status.state")), "DONE");
}

bool tb_bq_check_job(const bq_client *client, const tb_value *resource, tb_error *err)
{
    const tb_value *failure = tb_get_path(resource, "status.errorResult");
    if (tb_is_missing(failure))
        return true;
    tb_str reason = tb_as_str(tb_get(failure, "reason"));
    int status = tb_str_is(reason, "accessDenied") ? 403 : 400; /* as a request for its results would answer */
    return tb_bq_fail(client, status, reason, tb_as_str(tb_get(failure, "message")), err);
}
