#include "drivers/bigquery/dry_run.h"

#include "drivers/bigquery/job_body.h"

static bool send_dry_run(const bq_client *client, const bq_job *job, bq_purpose why, tb_rest_reply *reply,
                         tb_error *err)
{
    if (!tb_bq_insert_job(client, tb_bq_job_body(client, job, why, (tb_str){0}), reply, err))
        return false;
    if (!tb_bq_check_job(client, reply->json, err))
        return false;
    if (!tb_is(tb_get(reply->json, "statistics"), TB_OBJECT))
        return tb_rest_fail_malformed("the dry run has no statistics", err);
    return true;
}

bool tb_bq_open_session(const bq_client *client, tb_str location, bq_session *session, tb_error *err)
{
    tb_rest_reply reply;
    if (!send_dry_run(client, &(bq_job){.sql = TB_STR("SELECT 1"), .location = location}, BQ_OPEN_SESSION, &reply, err))
        return tb_wrap(err, "unable to open a BigQuery session");
    /* The query's rows would go to the session's own dataset, which is how we learn its name. */
    const tb_value *destination = tb_get_path(reply.json, "configuration.query.destinationTable");
    *session = (bq_session){.id = tb_as_str(tb_get_path(reply.json, "statistics.sessionInfo.sessionId")),
                            .project = tb_as_str(tb_get(destination, "projectId")),
                            .dataset = tb_as_str(tb_get(destination, "datasetId"))};
    if (!session->id.len)
        return tb_rest_fail_malformed("it names no session", err);
    return true;
}

static bool open_shared_session(const void *context, bq_session *session, tb_error *err)
{
    return tb_bq_open_session(context, (tb_str){0}, session, err);
}

bool tb_bq_join_session(const bq_client *client, bq_session *session, tb_error *err)
{
    if (!bq_uses_shared_session(client))
        return true;
    bq_session_request request = {.arena = client->arena,
                                  .now = tb_wall_time(),
                                  .stop = client->call->stop,
                                  .open = open_shared_session,
                                  .context = client};
    return tb_bq_session_get(&client->source->session, &request, session, err);
}

static bool is_rejection(const tb_rest_reply *reply)
{
    return reply->status == 400 || reply->status == 404;
}

/* A dead session and a bad query fail alike, so a query that cannot be bad tells them apart. */
static bool probe_finds_session_dead(const bq_client *client, const bq_session *session)
{
    bq_job probe = {.sql = TB_STR("SELECT 1"), .session = *session};
    tb_rest_reply reply;
    if (send_dry_run(client, &probe, BQ_DRY_RUN, &reply, &(tb_error){.arena = client->arena}))
        return false;
    return is_rejection(&reply);
}

bool tb_bq_dry_run(const bq_client *client, bq_job *job, tb_error *err)
{
    if (!tb_bq_join_session(client, &job->session, err))
        return false;
    tb_rest_reply reply;
    bool ok = send_dry_run(client, job, BQ_DRY_RUN, &reply, err);
    bool suspects_session = !ok && job->session.id.len && is_rejection(&reply);
    if (suspects_session && probe_finds_session_dead(client, &job->session)) {
        tb_bq_session_drop(&client->source->session, &job->session);
        if (!tb_bq_join_session(client, &job->session, err))
            return false;
        ok = send_dry_run(client, job, BQ_DRY_RUN, &reply, err);
    }
    job->dry_run = reply.json;
    job->is_rejected = !ok && (is_rejection(&reply) || tb_str_is(reply.reason, "accessDenied") ||
                               !tb_is_missing(tb_get_path(reply.json, "status.errorResult")));
    if (!ok)
        return tb_wrap(err, "query validation failed");
    return true;
}
