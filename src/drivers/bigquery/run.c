/* A job starts in one of two ways. A plain read goes through jobs.query, which also brings its first page. Any other
 * job goes through jobs.insert with an id of our choosing, so that it can be found again even if no reply ever comes.
 * Both are then polled and paged through jobs.getQueryResults. */
#include "drivers/bigquery/run.h"

#include "base/number.h"
#include "base/system.h"
#include "drivers/bigquery/billing.h"
#include "drivers/bigquery/cells.h"
#include "drivers/bigquery/dry_run_report.h"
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

/* What we know of a job. That decides whether it is cancelled, and what a failed call says of its write. */
typedef enum {
    JOB_UNCONFIRMED, /* no reply has shown that it exists, though it may */
    JOB_NOT_FOUND,   /* BigQuery does not know it. It is cancelled all the same, in case its request arrives late */
    JOB_REJECTED,    /* it was never accepted */
    JOB_RUNNING,
    JOB_FAILED, /* it was accepted, and ended with an error */
    JOB_SUCCEEDED,
} job_state;

/* One submission of a bq_job. */
typedef struct {
    const bq_client *client;
    tb_str id, location; /* the id is absent until jobs.query has told it */
    bool is_read;
    job_state state;
    bool failure_is_transient; /* it was BigQuery's fault, and another job might succeed */

    /* Reading its results */
    const bq_columns *columns; /* NULL until the first page has come */
    bool page_was_trimmed;     /* the latest one had more rows than maxResultBytes can take */
    tb_rest_pager pager;
    tb_flow flow;
} submission;

static bool has_failed(const submission *job)
{
    return job->state == JOB_NOT_FOUND || job->state == JOB_REJECTED || job->state == JOB_FAILED;
}

static bool has_ended(const submission *job)
{
    return job->state == JOB_REJECTED || job->state == JOB_FAILED || job->state == JOB_SUCCEEDED;
}

static bool is_transient(tb_str reason)
{
    return tb_words_index(TB_WORDS("jobBackendError", "jobInternalError", "jobRateLimitExceeded"), reason) >= 0;
}

/* Asking about a job */

static tb_buf job_url(const submission *job, tb_arena *arena, const char *collection, const char *action)
{
    tb_buf url = tb_bq_url(job->client, arena, job->client->source->project);
    tb_rest_url_add(&url, collection, job->id);
    tb_buf_add_text(&url, action);
    tb_rest_url_query(&url, "location", job->location);
    return url;
}

static void cancel(const submission *job)
{
    if (!job->id.len)
        return;
    tb_arena *arena = job->client->arena;
    tb_buf url = job_url(job, arena, "jobs", "/cancel");
    bq_request request = {
        .url = tb_buf_str(&url).data, .body = TB_STR(""), .timeout = CANCEL_TIMEOUT, .retries = TB_REST_CLEANUP};
    tb_bq_send(job->client, arena, &request, &(tb_rest_reply){0}, &(tb_error){.arena = arena});
}

/* jobs.get. Its own failure is of no interest to the caller, so `json` is then just NULL. */
static tb_rest_reply get_job(const submission *job, tb_arena *arena, tb_rest_retries retries)
{
    tb_buf url = job_url(job, arena, "jobs", "");
    bq_request request = {.url = tb_buf_str(&url).data, .retries = retries};
    tb_rest_reply reply;
    if (!tb_bq_send(job->client, arena, &request, &reply, &(tb_error){.arena = arena}))
        reply.json = NULL;
    return reply;
}

/* Takes what the job's resource says. If it has failed, `err` gets its error. */
static void take_status(submission *job, const tb_value *resource, tb_error *err)
{
    if (!tb_bq_check_job(job->client, resource, err))
        job->state = JOB_FAILED;
    else
        job->state = tb_bq_job_is_done(resource) ? JOB_SUCCEEDED : JOB_RUNNING;
    job->failure_is_transient = is_transient(tb_as_str(tb_get_path(resource, "status.errorResult.reason")));
}

static void take_location(submission *job, const tb_value *reply)
{
    tb_str location = tb_as_str(tb_get_path(reply, "jobReference.location"));
    if (location.len)
        job->location = tb_str_copy(job->client->arena, location);
}

/* Starting a job */

static bool insert_with_own_id(submission *job, const bq_job *wanted, tb_error *err)
{
    const bq_client *client = job->client;
    job->id = tb_str_of(tb_random_uuid(client->arena));
    tb_rest_reply reply;
    if (!tb_bq_insert_job(client, tb_bq_job_body(client, wanted, BQ_RUN, job->id), &reply, err)) {
        bool id_is_taken = reply.status == 409;
        if (id_is_taken && reply.may_have_acted) { /* by our own earlier try, whose reply was lost */
            job->state = JOB_RUNNING;
            return true;
        }
        if (!id_is_taken && !reply.may_have_acted) {
            job->state = JOB_REJECTED;
            return false;
        }
        /* Ask, since reporting a write that ran as failed would have the model repeat it. */
        reply = get_job(job, client->arena, TB_REST_REPEATABLE);
        if (reply.status == 404)
            job->state = JOB_NOT_FOUND;
        if (!reply.json)
            return false;
    }
    take_location(job, reply.json);
    take_status(job, reply.json, err);
    return job->state != JOB_FAILED;
}

/* Starts a read and waits for its first page, in one request. A call that is stopped meanwhile still awaits the reply,
 * which has the id to cancel by. */
static bool start_and_fetch(submission *job, const bq_job *wanted, tb_arena *arena, tb_rest_reply *reply, tb_error *err)
{
    const bq_client *client = job->client;
    int64_t timeout = tb_call_timeout(client->call).nanoseconds;
    int64_t wait = timeout ? TB_MIN(timeout, FIRST_PAGE_WAIT) : FIRST_PAGE_WAIT;
    tb_buf url = tb_bq_url(client, arena, client->source->project);
    tb_buf_add_text(&url, "/queries");
    bq_request request = {.url = tb_buf_str(&url).data,
                          .body = tb_bq_query_body(client, wanted, tb_str_of(tb_random_uuid(arena)), wait),
                          .grace = wait + TB_SECOND,
                          .was_trimmed = &job->page_was_trimmed};
    if (!tb_bq_send(client, arena, &request, reply, err)) {
        if (reply->status >= 400)
            job->state = JOB_REJECTED;
        job->failure_is_transient = is_transient(reply->reason);
        return false;
    }
    job->state = JOB_RUNNING;
    job->id = tb_str_copy(client->arena, tb_as_str(tb_get_path(reply->json, "jobReference.jobId")));
    take_location(job, reply->json);
    return true;
}

/* Reading its results */

/* A job's own error comes as the failure of a poll. A 400 is always that. Any other status may instead be about the
 * poll, so the job is asked. */
static void learn_from_failed_poll(submission *job, tb_arena *arena, const tb_rest_reply *reply, tb_error *err)
{
    if (has_ended(job) || reply->status < 400 || reply->status == 401)
        return;
    if (reply->status == 400) {
        job->state = JOB_FAILED;
    } else {
        /* In an outage the poll is about to be repeated, and this request with it. */
        const tb_value *resource =
            get_job(job, arena, reply->is_transient ? TB_REST_TRIED_ONCE : TB_REST_REPEATABLE).json;
        if (resource)
            take_status(job, resource, err);
    }
    job->failure_is_transient |= is_transient(reply->reason);
}

static bool fetch_page(submission *job, tb_arena *arena, tb_rest_reply *reply, tb_error *err)
{
    if (!job->id.len)
        return tb_rest_fail_malformed("it names no job", err);
    tb_buf url = job_url(job, arena, "queries", "");
    tb_rest_url_query(&url, "formatOptions.useInt64Timestamp", TB_STR("true"));
    tb_rest_url_query(&url, "pageToken", job->pager.token);
    long long rows = tb_bq_rows_to_ask_for(&job->client->call->result);
    if (rows)
        tb_buf_printf(&url, "&maxResults=%lld", rows);
    bq_request request = {
        .url = tb_buf_str(&url).data, .was_trimmed = &job->page_was_trimmed, .retries = TB_REST_TRIED_ONCE};
    int64_t given_up_at = tb_now() + LONGEST_OUTAGE;
    for (int64_t tries = 1;; tries++) {
        if (tb_bq_send(job->client, arena, &request, reply, err))
            return true;
        learn_from_failed_poll(job, arena, reply, err);
        if (!reply->is_transient || has_failed(job) || tb_now() > given_up_at)
            return false;
        if (!tb_backoff_wait(&outage_backoff, tries, job->client->call->stop))
            return false;
    }
}

static bool check_row_count(const submission *job, const tb_value *page, tb_error *err)
{
    bool has_read_all = job->is_read && job->flow == TB_MORE && !job->pager.token.len;
    int64_t total;
    if (!has_read_all || !tb_parse_int(tb_as_str(tb_get(page, "totalRows")), &total))
        return true;
    if (job->client->call->result.rows < total)
        return tb_rest_fail_malformed("it ends before the last row", err);
    return true;
}

static bool take_page(submission *job, const tb_value *page, tb_error *err)
{
    tb_call *call = job->client->call;
    const tb_value *complete = tb_get(page, "jobComplete");
    if (!tb_is(complete, TB_BOOL) || (job->columns && !complete->boolean))
        return tb_rest_fail_malformed("it does not say that the job is complete", err);
    if (!complete->boolean)
        return true;
    job->state = JOB_SUCCEEDED;
    if (!job->columns)
        job->columns = tb_bq_start_rows(call, tb_get_path(page, "schema.fields"), err);
    if (!job->columns)
        return false;
    int64_t affected;
    if (tb_parse_int(tb_as_str(tb_get(page, "numDmlAffectedRows")), &affected))
        call->result.rows_affected = affected;
    job->flow = tb_bq_add_rows(call, job->columns, tb_get(page, "rows"), err);
    if (job->flow == TB_FAILED)
        return false;
    if (job->flow == TB_MORE && job->page_was_trimmed)
        job->flow = tb_result_cut_for_size(&call->result);
    if (!tb_rest_turn_page(job->client->arena, &job->pager, tb_get(page, "pageToken"), err))
        return false;
    return check_row_count(job, page, err);
}

/* Starts the job too, if it has not been. */
static bool read_results(submission *job, const bq_job *wanted, tb_error *err)
{
    for (int64_t polls = 1;; polls++) {
        tb_arena scratch = {0};
        tb_rest_reply page;
        bool ok;
        if (job->state == JOB_UNCONFIRMED)
            ok = start_and_fetch(job, wanted, &scratch, &page, err);
        else
            ok = fetch_page(job, &scratch, &page, err);
        if (ok)
            ok = take_page(job, page.json, err);
        tb_arena_release(&scratch);
        if (!ok)
            return false;
        if (job->columns && (job->flow == TB_ENOUGH || !job->pager.token.len))
            return true;
        if (!job->columns && !tb_backoff_wait(&poll_backoff, polls, job->client->call->stop))
            return tb_fail(err, TB_ERR_CANCELLED, "the call was cancelled");
    }
}

/* A whole run */

static tb_commit outcome_of(const submission *job, const bq_job *wanted)
{
    if (job->is_read)
        return TB_UNCOMMITTED;
    if (job->state == JOB_SUCCEEDED)
        return TB_COMMITTED;
    if (job->state == JOB_FAILED && tb_str_is(tb_bq_statement_type(wanted), "SCRIPT"))
        return TB_COMMIT_UNKNOWN; /* a script keeps what its statements did before the one that failed */
    return has_failed(job) ? TB_UNCOMMITTED : TB_COMMIT_UNKNOWN;
}

static bool submit(const bq_client *client, const bq_job *wanted, submission *job, tb_error *err)
{
    *job = (submission){
        .client = client, .location = tb_bq_location_of(client, wanted), .is_read = tb_bq_is_select(wanted)};
    if (!job->location.len)
        job->location = tb_bq_dry_run_location(wanted);
    tb_result_reset(&client->call->result);
    bool has_budget = tb_daily_budget_applies(client->call);
    tb_charge reservation;
    if (has_budget && !tb_bq_reserve(client, wanted, &reservation, err)) {
        job->state = JOB_REJECTED;
        return false;
    }

    /* A read has to be found again too if its bill is owed, or if it could keep a session busy. */
    bool ok = true;
    if (!job->is_read || has_budget || wanted->session.id.len)
        ok = insert_with_own_id(job, wanted, err);
    if (ok)
        ok = read_results(job, wanted, err);
    client->call->result.commit = outcome_of(job, wanted);

    if (!ok && !has_ended(job))
        cancel(job);
    if (has_budget)
        tb_bq_settle(client, &reservation, get_job(job, client->arena, TB_REST_REPEATABLE).json, has_failed(job));
    if (ok)
        return true;
    if (job->is_read || has_failed(job) || has_ended(job))
        return tb_wrap(err, "unable to execute query");
    return tb_wrap(err, "the statement may have run, as job %s", job->id.data);
}

/* A read that failed through BigQuery's fault gets a new job. A write never does. */
static bool submit_with_retries(const bq_client *client, const bq_job *wanted, submission *last, tb_error *err)
{
    for (int jobs = 1;; jobs++) {
        if (submit(client, wanted, last, err))
            return true;
        bool may_repeat = last->is_read && has_failed(last) && last->failure_is_transient && jobs < MAX_JOBS_OF_A_READ;
        if (!may_repeat || !tb_backoff_wait(&outage_backoff, jobs, client->call->stop))
            return false;
    }
}

/* Taking turns in the shared session */

/* A session runs one job at a time, and a cancel only asks for a job's end. So the next job waits for that end, unless
 * BigQuery does not tell of the cancelled one. */
static bool await_unfinished_job(const bq_client *client, tb_error *err)
{
    bq_session_keeper *keeper = &client->source->session;
    submission job = {
        .client = client, .id = tb_str_of(keeper->unfinished_job), .location = tb_str_of(keeper->unfinished_location)};
    for (int64_t polls = 1; job.id.len; polls++) {
        const tb_value *resource = get_job(&job, client->arena, TB_REST_REPEATABLE).json;
        if (!tb_stopped(client->call->stop) && (!resource || tb_bq_job_is_done(resource)))
            break;
        if (!tb_backoff_wait(&session_backoff, polls, client->call->stop))
            return tb_fail(err, TB_ERR_TOOL, "the session is still busy with job %s, which has been cancelled",
                           job.id.data);
    }
    keeper->unfinished_job[0] = '\0';
    return true;
}

/* With the session's `turn` held. */
static bool run_in_turn(const bq_client *client, const bq_job *job, tb_error *err)
{
    bq_session_keeper *keeper = &client->source->session;
    if (!await_unfinished_job(client, err))
        return false;
    submission last;
    bool ok = submit_with_retries(client, job, &last, err);
    if (!has_ended(&last)) {
        snprintf(keeper->unfinished_job, sizeof keeper->unfinished_job, "%.*s", TB_STR_ARG(last.id));
        snprintf(keeper->unfinished_location, sizeof keeper->unfinished_location, "%.*s", TB_STR_ARG(last.location));
    }
    return ok;
}

bool tb_bq_run(const bq_client *client, const bq_job *job, tb_error *err)
{
    if (!bq_uses_shared_session(client))
        return submit_with_retries(client, job, &(submission){0}, err);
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
    const char *sentence =
        tb_bq_is_select(job) ? "The query returned 0 rows." : "Query executed successfully and returned no content.";
    tb_value text = tb_string(tb_str_of(sentence));
    return tb_result_single(result, &text, err);
}
