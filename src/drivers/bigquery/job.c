#include "drivers/bigquery/job.h"

#include "base/number.h"
#include "base/system.h"
#include "drivers/bigquery/billing.h"
#include "drivers/bigquery/cells.h"
#include "drivers/bigquery/dry_run.h"
#include "drivers/bigquery/job_body.h"
#include "drivers/bigquery/rest.h"
#include "engine/reply_size.h"
#include "net/backoff.h"

#include <stdio.h>

enum { MAX_JOBS_OF_A_READ = 3 };

#define CANCEL_TIMEOUT (3 * TB_SECOND)
#define FIRST_PAGE_WAIT (2 * TB_SECOND)  /* short, since until jobs.query answers there is no id to cancel by */
#define LONGEST_OUTAGE (600 * TB_SECOND) /* that a job is polled through, if its call has no deadline before that */

/* BigQuery holds a poll until the job ends; these pauses keep a server that does not from being flooded. */

static const tb_backoff poll_backoff = {.first = 10 * TB_MILLISECOND, .longest = 500 * TB_MILLISECOND};

static const tb_backoff session_backoff = {.first = 50 * TB_MILLISECOND, .longest = 2 * TB_SECOND, .max_tries = 60};
static const tb_backoff outage_backoff = {.first = 250 * TB_MILLISECOND, .longest = 8 * TB_SECOND, .jitters = true};

/* A job that has been, or may have been, started. */
typedef struct {
    const bq_client *client;
    tb_str id, location; /* the id is absent until jobs.query has told it */
    bool is_query;
    bool has_started; /* for certain */
    bool has_ended;
    bool has_failed;           /* for certain, by BigQuery's word */
    bool was_unlucky;          /* it failed through BigQuery's fault, and another might not */
    const bq_columns *columns; /* once the first page has come */
    bool lacks_rows;           /* the last page had more */
    tb_rest_pager pager;
    tb_flow flow;
} running_job;

static bool insert(const bq_client *client, tb_str body, tb_rest_reply *reply, tb_error *err)
{
    tb_buf url = tb_bq_url(client, client->arena, client->source->project);
    tb_buf_add_text(&url, "/jobs");
    return tb_bq_send(client, client->arena, &(bq_request){.url = tb_buf_str(&url).data, .body = body}, reply, err);
}

static bool check_status(const bq_client *client, const tb_value *resource, tb_error *err)
{
    const tb_value *failure = tb_get_path(resource, "status.errorResult");
    if (tb_is_missing(failure))
        return true;
    tb_str reason = tb_as_str(tb_get(failure, "reason"));
    return tb_bq_fail(client, tb_str_is(reason, "accessDenied") ? 403 : 400, reason,
                      tb_as_str(tb_get(failure, "message")), err);
}

static bool send_dry_run(const bq_client *client, const bq_job *job, bq_purpose why, tb_rest_reply *reply,
                         tb_error *err)
{
    if (!insert(client, tb_bq_job_body(client, job, why, (tb_str){0}), reply, err) ||
        !check_status(client, reply->json, err))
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
    const tb_call *call = client->call;
    if (!call->source->is_protected || client->avoids_session)
        return true;
    bq_session_request request = {.arena = client->arena,
                                  .now = tb_wall_time(),
                                  .stop = call->stop,
                                  .open = open_shared_session,
                                  .context = client};
    return tb_bq_session_get(&client->source->session, &request, session, err);
}

static bool is_rejection(const tb_rest_reply *reply)
{
    return reply->status == 400 || reply->status == 404;
}

/* A dead session and a bad query fail alike, so a query that cannot be bad tells them apart. */
static bool has_session_ended(const bq_client *client, const bq_session *session)
{
    bq_job probe = {.sql = TB_STR("SELECT 1"), .session = *session};
    tb_rest_reply reply;
    return !send_dry_run(client, &probe, BQ_DRY_RUN, &reply, &(tb_error){.arena = client->arena}) &&
           is_rejection(&reply);
}

bool tb_bq_dry_run(const bq_client *client, bq_job *job, tb_error *err)
{
    if (!tb_bq_join_session(client, &job->session, err))
        return false;
    tb_rest_reply reply;
    bool ok = send_dry_run(client, job, BQ_DRY_RUN, &reply, err);
    if (!ok && job->session.id.len && is_rejection(&reply) && has_session_ended(client, &job->session)) {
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

static tb_buf job_url(const running_job *job, tb_arena *arena, const char *collection, const char *action)
{
    tb_buf url = tb_bq_url(job->client, arena, job->client->source->project);
    tb_rest_url_add(&url, collection, job->id);
    tb_buf_add_text(&url, action);
    tb_rest_url_query(&url, "location", job->location);
    return url;
}

static void cancel(const running_job *job)
{
    if (!job->id.len)
        return;
    tb_arena *arena = job->client->arena;
    tb_buf url = job_url(job, arena, "jobs", "/cancel");
    bq_request request = {
        .url = tb_buf_str(&url).data, .body = TB_STR(""), .timeout = CANCEL_TIMEOUT, .retries = TB_REST_PARTING};
    tb_bq_send(job->client, arena, &request, &(tb_rest_reply){0}, &(tb_error){.arena = arena});
}

static const tb_value *look_up(running_job *job)
{
    tb_arena *arena = job->client->arena;
    tb_buf url = job_url(job, arena, "jobs", "");
    tb_rest_reply reply;
    bool ok = tb_bq_send(job->client, arena, &(bq_request){.url = tb_buf_str(&url).data}, &reply,
                         &(tb_error){.arena = arena});
    job->has_failed = reply.status == 404;
    return ok ? reply.json : NULL;
}

static bool is_done(const tb_value *resource)
{
    return tb_str_is(tb_as_str(tb_get_path(resource, "status.state")), "DONE");
}

static bool is_bad_luck(tb_str reason)
{
    return tb_words_index(TB_WORDS("jobBackendError", "jobInternalError", "jobRateLimitExceeded"), reason) >= 0;
}

/* Takes what the job's resource says. The error is the job's own, if it has failed. */
static void take_status(running_job *job, const tb_value *resource, tb_error *err)
{
    job->has_ended = is_done(resource);
    job->has_failed = !check_status(job->client, resource, err);
    job->was_unlucky = is_bad_luck(tb_as_str(tb_get_path(resource, "status.errorResult.reason")));
}

static void take_location(running_job *job, const tb_value *reply)
{
    tb_str location = tb_as_str(tb_get_path(reply, "jobReference.location"));
    if (location.len)
        job->location = tb_str_copy(job->client->arena, location);
}

/* Every try carries the same id, so a conflict after a lost reply is with our own first try. In any other doubt
 * the job is looked up, since reporting a write that ran as failed would have the model repeat it. */
static bool start(running_job *job, const bq_job *wanted, tb_error *err)
{
    const bq_client *client = job->client;
    job->id = tb_str_of(tb_random_uuid(client->arena));
    tb_rest_reply reply;
    bool ok = insert(client, tb_bq_job_body(client, wanted, BQ_RUN, job->id), &reply, err);
    const tb_value *resource = reply.json;
    if (!ok && reply.status == 409 && reply.may_have_acted) {
        job->has_started = true;
        return true;
    }
    if (!ok) {
        job->has_ended = job->has_failed = !reply.may_have_acted && reply.status != 409;
        if (job->has_ended || !(resource = look_up(job)))
            return false;
    }
    job->has_started = true;
    take_location(job, resource);
    take_status(job, resource, err);
    return !job->has_failed;
}

/* A job's own error comes as the failure of a poll: always with 400, and with other statuses as its reason has it. */
static void learn_from_failed_poll(running_job *job, tb_arena *arena, const tb_rest_reply *reply, tb_error *err)
{
    if (job->has_ended || reply->status < 400 || reply->status == 401)
        return;
    tb_buf url = job_url(job, arena, "jobs", "");
    bq_request request = {.url = tb_buf_str(&url).data,
                          .retries = reply->may_pass ? TB_REST_TRIED_ONCE : TB_REST_REPEATABLE};
    tb_rest_reply found;
    if (reply->status == 400)
        job->has_ended = job->has_failed = true;
    else if (tb_bq_send(job->client, arena, &request, &found, &(tb_error){.arena = arena}))
        take_status(job, found.json, err);
    job->was_unlucky |= is_bad_luck(reply->reason);
}

static bool fetch_page(running_job *job, tb_arena *arena, tb_rest_reply *reply, tb_error *err)
{
    if (!job->id.len)
        return tb_rest_fail_malformed("it names no job", err);
    tb_buf url = job_url(job, arena, "queries", "");
    tb_rest_url_query(&url, "formatOptions.useInt64Timestamp", TB_STR("true"));
    tb_rest_url_query(&url, "pageToken", job->pager.token);
    long long rows = tb_bq_rows_to_ask_for(&job->client->call->result);
    if (rows)
        tb_buf_printf(&url, "&maxResults=%lld", rows);
    bq_request request = {.url = tb_buf_str(&url).data, .lacks_rows = &job->lacks_rows, .retries = TB_REST_TRIED_ONCE};
    int64_t given_up_at = tb_now() + LONGEST_OUTAGE;
    for (int64_t tries = 1; !tb_bq_send(job->client, arena, &request, reply, err); tries++) {
        learn_from_failed_poll(job, arena, reply, err);
        if (!reply->may_pass || job->has_failed || tb_now() > given_up_at ||
            !tb_backoff_wait(&outage_backoff, tries, job->client->call->stop))
            return false;
    }
    return true;
}

/* Starts a read and waits for its first page, in one request. A call that is stopped meanwhile still hears it out. */
static bool start_and_fetch(running_job *job, const bq_job *wanted, tb_arena *arena, tb_rest_reply *reply,
                            tb_error *err)
{
    const bq_client *client = job->client;
    int64_t timeout = tb_call_timeout(client->call).nanoseconds;
    int64_t wait = timeout ? TB_MIN(timeout, FIRST_PAGE_WAIT) : FIRST_PAGE_WAIT;
    tb_buf url = tb_bq_url(client, arena, client->source->project);
    tb_buf_add_text(&url, "/queries");
    bq_request request = {.url = tb_buf_str(&url).data,
                          .body = tb_bq_query_body(client, wanted, tb_str_of(tb_random_uuid(arena)), wait),
                          .grace = wait + TB_SECOND,
                          .lacks_rows = &job->lacks_rows};
    if (!tb_bq_send(client, arena, &request, reply, err)) {
        job->has_ended = job->has_failed = reply->status >= 400;
        job->was_unlucky = is_bad_luck(reply->reason);
        return false;
    }
    job->has_started = true;
    job->id = tb_str_copy(client->arena, tb_as_str(tb_get_path(reply->json, "jobReference.jobId")));
    take_location(job, reply->json);
    return true;
}

static bool check_row_count(const running_job *job, const tb_value *page, tb_error *err)
{
    int64_t total;
    bool is_short = job->is_query && job->flow == TB_MORE && !job->pager.token.len &&
                    tb_parse_int(tb_as_str(tb_get(page, "totalRows")), &total) &&
                    job->client->call->result.rows < total;
    if (is_short)
        return tb_rest_fail_malformed("it ends before the last row", err);
    return true;
}

static bool take_page(running_job *job, const tb_value *page, tb_error *err)
{
    tb_call *call = job->client->call;
    const tb_value *complete = tb_get(page, "jobComplete");
    if (!tb_is(complete, TB_BOOL) || (job->columns && !complete->boolean))
        return tb_rest_fail_malformed("it does not say that the job is complete", err);
    if (!complete->boolean)
        return true;
    job->has_ended = true;
    if (!job->columns)
        job->columns = tb_bq_start_rows(call, tb_get_path(page, "schema.fields"), err);
    if (!job->columns)
        return false;
    int64_t affected;
    if (tb_parse_int(tb_as_str(tb_get(page, "numDmlAffectedRows")), &affected))
        call->result.rows_affected = affected;
    job->flow = tb_bq_add_rows(call, job->columns, tb_get(page, "rows"), err);
    if (job->flow == TB_MORE && job->lacks_rows)
        job->flow = tb_result_cut_for_size(&call->result);
    return job->flow != TB_FAILED &&
           tb_rest_turn_page(job->client->arena, &job->pager, tb_get(page, "pageToken"), err) &&
           check_row_count(job, page, err);
}

/* Starts the job too, if it has not been. */
static bool read_results(running_job *job, const bq_job *wanted, tb_error *err)
{
    for (int64_t polls = 1;; polls++) {
        tb_arena scratch = {0};
        tb_rest_reply page;
        bool ok = job->has_started ? fetch_page(job, &scratch, &page, err)
                                   : start_and_fetch(job, wanted, &scratch, &page, err);
        ok = ok && take_page(job, page.json, err);
        tb_arena_release(&scratch);
        if (!ok || (job->columns && (job->flow == TB_ENOUGH || !job->pager.token.len)))
            return ok;
        if (!job->columns && !tb_backoff_wait(&poll_backoff, polls, job->client->call->stop))
            return tb_fail(err, TB_ERR_CANCELLED, "the call was cancelled");
    }
}

/* A script keeps what its statements did before the one that failed. */
static tb_commit outcome_of(const running_job *running, const bq_job *job)
{
    if (running->is_query)
        return TB_UNCOMMITTED;
    if (!running->has_failed)
        return running->has_ended ? TB_COMMITTED : TB_COMMIT_UNKNOWN;
    bool is_script = tb_str_is(tb_bq_statement_type(job), "SCRIPT");
    return is_script && running->has_started ? TB_COMMIT_UNKNOWN : TB_UNCOMMITTED;
}

static bool run_once(const bq_client *client, const bq_job *job, running_job *outcome, tb_error *err)
{
    running_job running = {.client = client, .location = tb_bq_location_of(client, job)};
    *outcome = (running_job){.has_ended = true};
    if (!running.location.len)
        running.location = tb_bq_dry_run_location(job);
    running.is_query = tb_bq_is_select(job);
    tb_result_reset(&client->call->result);
    bool has_budget = tb_budget_applies(client->call);
    tb_charge reservation;
    if (has_budget && !tb_bq_reserve(client, job, &reservation, err))
        return false;
    /* These must be found again even if no reply ever comes, so their id is of our choosing. */
    bool needs_own_id = !running.is_query || has_budget || job->session.id.len;
    bool ok = (!needs_own_id || start(&running, job, err)) && read_results(&running, job, err);
    client->call->result.commit = outcome_of(&running, job);
    *outcome = running;
    if (!ok && !running.has_ended)
        cancel(&running);
    if (has_budget) {
        running_job ended = running; /* a look-up changes what is known of its failure */
        tb_bq_settle(client, &reservation, look_up(&ended), running.has_failed);
    }
    if (ok)
        return true;
    if (running.is_query || running.has_failed || running.has_ended)
        return tb_wrap(err, "unable to execute query");
    return tb_wrap(err, "the statement may have run, as job %s", running.id.data);
}

/* A read that failed by bad luck gets a new job. A write never does. */
static bool run_job(const bq_client *client, const bq_job *job, running_job *last, tb_error *err)
{
    for (int jobs = 1; !run_once(client, job, last, err); jobs++) {
        bool may_repeat = last->is_query && last->has_failed && last->was_unlucky && jobs < MAX_JOBS_OF_A_READ;
        if (!may_repeat || !tb_backoff_wait(&outage_backoff, jobs, client->call->stop))
            return false;
    }
    return true;
}

/* A session runs one job at a time, and a cancel only asks for a job's end. If BigQuery does not tell of that job,
 * the next one has to find out. */
static bool await_unfinished_job(const bq_client *client, tb_error *err)
{
    bq_session_keeper *keeper = &client->source->session;
    running_job job = {
        .client = client, .id = tb_str_of(keeper->unfinished_job), .location = tb_str_of(keeper->unfinished_location)};
    for (int64_t polls = 1; job.id.len; polls++) {
        const tb_value *resource = look_up(&job);
        if (!tb_stopped(client->call->stop) && (!resource || is_done(resource)))
            break;
        if (!tb_backoff_wait(&session_backoff, polls, client->call->stop))
            return tb_fail(err, TB_ERR_TOOL, "the session is still busy with job %s, which has been cancelled",
                           job.id.data);
    }
    keeper->unfinished_job[0] = '\0';
    return true;
}

static bool run_in_turn(const bq_client *client, const bq_job *job, tb_error *err)
{
    bq_session_keeper *keeper = &client->source->session;
    if (!await_unfinished_job(client, err))
        return false;
    running_job last;
    bool ok = run_job(client, job, &last, err);
    if (!last.has_ended) {
        snprintf(keeper->unfinished_job, sizeof keeper->unfinished_job, "%s", last.id.data);
        snprintf(keeper->unfinished_location, sizeof keeper->unfinished_location, "%.*s", TB_STR_ARG(last.location));
    }
    return ok;
}

bool tb_bq_run(const bq_client *client, const bq_job *job, tb_error *err)
{
    if (!client->call->source->is_protected || client->avoids_session)
        return run_job(client, job, &(running_job){0}, err);
    pthread_mutex_t *turn = &client->source->session.turn;
    if (!tb_lock_or_stop(turn, client->call->stop, err))
        return false;
    bool ok = run_in_turn(client, job, err);
    pthread_mutex_unlock(turn);
    return ok;
}

bool tb_bq_answer(const bq_client *client, const bq_job *job, tb_error *err)
{
    tb_result *result = &client->call->result;
    if (!tb_bq_run(client, job, err))
        return false;
    if (result->rows || result->cut_by || result->options.format == TB_FORMAT_TABLE || result->options.first_cell_only)
        return true;
    tb_value text = tb_string(tb_str_of(tb_bq_is_select(job) ? "The query returned 0 rows."
                                                             : "Query executed successfully and returned no content."));
    tb_result_reset(result);
    return tb_result_single(result, &text, err);
}
