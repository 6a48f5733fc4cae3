/* Takes jobs in, and hands them to workers. "engine/pool_state.h" has the states, the invariants and the locks. */
#include "engine/pool_state.h"

#include <stdlib.h>

enum { MAX_BACKGROUND_WORKERS = 256 };

#define BACKGROUND_IDLE_TIME (10 * TB_SECOND)
#define NEEDLESS_OPENING_TIME (500 * TB_MILLISECOND)
#define DEFAULT_QUEUE_TIMEOUT (60 * TB_SECOND)

static tb_pool *new_pool(tb_source *source, size_t max_workers, tb_pool_options options)
{
    tb_pool *pool = tb_must(calloc(1, sizeof *pool));
    pthread_mutex_init(&pool->lock, NULL);
    tb_cond_init(&pool->watchdog_wake);
    tb_cond_init(&pool->cancel_ended);
    pool->source = source;
    pool->options = options;
    pool->max_workers = max_workers;
    pool->holders = 1;
    tb_growth_begin(pool);
    return pool;
}

tb_pool *tb_pool_new(tb_source *source)
{
    return new_pool(source, (size_t)source->max_connections, source->pool_options);
}

tb_pool *tb_pool_without_source(size_t max_workers)
{
    return new_pool(NULL, max_workers, (tb_pool_options){.idle_time = {BACKGROUND_IDLE_TIME}});
}

static tb_pool *background_pool;

static void make_background_pool(void)
{
    background_pool = tb_pool_without_source(MAX_BACKGROUND_WORKERS);
}

tb_pool *tb_background_pool(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_background_pool);
    return background_pool;
}

bool tb_pool_start_thread(tb_pool *pool, void *(*run)(void *), void *argument)
{
    if (!tb_thread_start(run, argument))
        return false;
    pool->holders++;
    return true;
}

void tb_pool_unlock_and_release(tb_pool *pool)
{
    pool->holders--;
    bool is_last = pool->holders == 0;
    pthread_mutex_unlock(&pool->lock);
    if (!is_last)
        return;
    tb_growth_end(pool);
    tb_cond_destroy(&pool->watchdog_wake);
    tb_cond_destroy(&pool->cancel_ended);
    pthread_mutex_destroy(&pool->lock);
    tb_source *source = pool->source;
    void (*closed)(tb_source *) = pool->closed;
    free(pool);
    closed(source); /* last, since the process may exit as soon as it hears of this */
}

tb_duration tb_pool_queue_timeout(const tb_pool *pool, const tb_job *job)
{
    if (job->queue_timeout.nanoseconds)
        return job->queue_timeout;
    if (pool->options.queue_timeout.nanoseconds)
        return pool->options.queue_timeout;
    return job->timeout.nanoseconds ? job->timeout : (tb_duration){DEFAULT_QUEUE_TIMEOUT};
}

static void explain_busy(const tb_pool *pool, tb_job *job, tb_str reason)
{
    tb_arena *arena = job->error.arena;
    const char *subject = pool->source ? tb_format(arena, "source \"%s\"", pool->source->name).data : "the server";
    job->was_stopped = job->was_busy = true;
    tb_error_set(&job->error, TB_ERR_TOOL, "%s is busy: %s; try again later", subject, reason.data);
}

static void explain_full_queue(const tb_pool *pool, tb_job *job)
{
    explain_busy(pool, job, tb_format(job->error.arena, "%d calls are waiting", TB_MAX_WAITING_JOBS));
}

/* Calls that do not end, and a login that does not either, are a server that has hung rather than one that is busy. */
static bool seems_hung(const tb_pool *pool, const tb_job *job)
{
    if (pool->last_job_ended > job->waiting_since)
        return false;
    int64_t now = tb_now();
    for (const tb_worker *worker = LIST_FIRST(&pool->workers); worker; worker = LIST_NEXT(worker, link))
        if (worker->state == TB_WORKER_OPENING && !worker->connection && now - worker->since > TB_SLOW_OPENING)
            return true;
    return false;
}

void tb_pool_explain_long_wait(const tb_pool *pool, tb_job *job)
{
    tb_arena *arena = job->error.arena;
    const char *waited = tb_duration_text(arena, tb_pool_queue_timeout(pool, job));
    bool has_served_others = tb_pool_open_count(pool) || pool->last_job_ended > job->waiting_since;
    if (pool->source && !has_served_others && !pool->growth.gives_up_at) {
        job->stop.reason = TB_TIMED_OUT;
        job->was_stopped = true;
        tb_error_set(&job->error, TB_ERR_TOOL, "unable to connect to source \"%s\": timed out after %s",
                     pool->source->name, waited);
        return;
    }
    tb_str reason = tb_format(arena, "no connection came free within %s", waited);
    if (pool->growth.refusal.data)
        reason = tb_format(arena, "%s (%s)", reason.data, pool->growth.refusal.data);
    explain_busy(pool, job, reason);
    job->was_busy = has_served_others && !seems_hung(pool, job);
}

bool tb_pool_grow(tb_pool *pool)
{
    while (pool->counts[TB_WORKER_OPENING] < pool->queue.count && tb_growth_allows_worker(pool))
        if (!tb_worker_start(pool))
            return false;
    return true;
}

void tb_pool_stop_opening(tb_pool *pool)
{
    if (!pool->counts[TB_WORKER_OPENING])
        return;
    for (tb_worker *worker = LIST_FIRST(&pool->workers); worker; worker = LIST_NEXT(worker, link))
        if (worker->state == TB_WORKER_OPENING)
            worker->opening_stop.reason = TB_CANCELLED;
    tb_watchdog_wake_by(pool, 0);
}

/* A try to connect may hang, and so keep a later call from a server that has come back. It does get a moment, or calls
 * whose timeout is shorter than a login would never have a connection. */
static void limit_needless_opening(tb_pool *pool)
{
    size_t needed = pool->queue.count;
    if (pool->counts[TB_WORKER_OPENING] <= needed)
        return;
    for (tb_worker *worker = LIST_FIRST(&pool->workers); worker; worker = LIST_NEXT(worker, link)) {
        if (worker->state != TB_WORKER_OPENING || worker->stop_opening_at)
            continue;
        if (needed) {
            needed--;
            continue;
        }
        worker->stop_opening_at = worker->since + NEEDLESS_OPENING_TIME;
        tb_watchdog_wake_by(pool, worker->stop_opening_at);
    }
}

void tb_pool_drop_job(tb_pool *pool, tb_job *job, tb_job **ended)
{
    tb_job_queue_remove(&pool->queue, job);
    job->next = *ended;
    *ended = job;
    limit_needless_opening(pool);
    if (!pool->queue.count)
        tb_growth_note_no_demand(pool);
}

void tb_pool_report_ended(tb_job *ended)
{
    while (ended) {
        tb_job *job = ended;
        ended = job->next;
        job->done(job);
    }
}

/* The caller has to post the worker's semaphore. */
static tb_worker *give_to_idle_worker(tb_pool *pool, tb_job *job)
{
    tb_worker *worker = pool->idle;
    if (worker) {
        pool->idle = worker->next_idle;
        tb_worker_assign(worker, job);
    }
    return worker;
}

static void watch_wait(tb_pool *pool, tb_job *job)
{
    if (!job->waiting_since)
        job->waiting_since = tb_now();
    tb_watchdog_wake_by(pool, tb_time_after(job->waiting_since, tb_pool_queue_timeout(pool, job)));
}

void tb_pool_put_back(tb_pool *pool, tb_job *job)
{
    tb_worker *worker = give_to_idle_worker(pool, job);
    if (worker) {
        tb_semaphore_post(&worker->wake);
        return;
    }
    tb_job_queue_put_back(&pool->queue, job);
    watch_wait(pool, job);
}

static bool enqueue(tb_pool *pool, tb_job *job, tb_job **ended)
{
    if (pool->queue.count >= TB_MAX_WAITING_JOBS) {
        tb_job *displaced = tb_job_queue_displaced_by(&pool->queue, job->caller);
        explain_full_queue(pool, displaced ? displaced : job);
        if (!displaced)
            return false;
        tb_pool_drop_job(pool, displaced, ended);
    }
    tb_job_queue_add(&pool->queue, job);
    watch_wait(pool, job);
    if (tb_pool_grow(pool) || !LIST_EMPTY(&pool->workers))
        return true;
    tb_job_queue_remove(&pool->queue, job);
    return tb_fail(&job->error, TB_ERR_INTERNAL, "unable to start a thread");
}

bool tb_pool_submit(tb_pool *pool, tb_job *job)
{
    pthread_mutex_lock(&pool->lock);
    job->was_submitted = true;
    if (tb_stopped(&job->stop)) {
        pthread_mutex_unlock(&pool->lock);
        tb_job_explain_stop(job);
        return false;
    }
    tb_job *ended = NULL;
    bool accepted = true;
    tb_worker *worker = give_to_idle_worker(pool, job);
    if (!worker)
        accepted = enqueue(pool, job, &ended);
    pthread_mutex_unlock(&pool->lock);
    if (worker)
        tb_semaphore_post(&worker->wake); /* after the unlock, or the worker would wake only to wait for the lock */
    tb_pool_report_ended(ended);
    return accepted;
}

static void wake_waiter(tb_job *job)
{
    tb_semaphore_post(job->waiter);
}

bool tb_pool_run(tb_pool *pool, tb_job *job)
{
    tb_semaphore finished;
    tb_semaphore_init(&finished);
    job->waiter = &finished;
    job->done = wake_waiter;
    if (tb_pool_submit(pool, job))
        tb_semaphore_wait(&finished);
    job->waiter = NULL;
    tb_semaphore_destroy(&finished);
    return job->ok;
}

void tb_pool_cancel(tb_pool *pool, tb_job *job)
{
    tb_job *ended = NULL;
    pthread_mutex_lock(&pool->lock);
    if (job->lane) {
        job->stop.reason = TB_CANCELLED;
        tb_job_explain_stop(job);
        tb_pool_drop_job(pool, job, &ended);
    } else if (job->worker && !tb_stopped(&job->stop)) {
        job->stop.reason = TB_CANCELLED;
        tb_watchdog_wake_by(pool, 0);
    } else if (!job->was_submitted) {
        job->stop.reason = TB_CANCELLED;
    }
    pthread_mutex_unlock(&pool->lock);
    tb_pool_report_ended(ended);
}

tb_pool_stats tb_pool_measure(tb_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    size_t most = tb_now() < pool->growth.crowded_until ? pool->growth.ceiling : pool->max_workers;
    tb_pool_stats stats = {
        .connections = tb_pool_open_count(pool),
        .is_saturated = !pool->idle && pool->counts[TB_WORKER_RUNNING] >= TB_MAX(most, 1),
        .busy = pool->counts[TB_WORKER_RUNNING],
        .waiting = pool->queue.count,
        .failing = pool->growth.refusal.data != NULL,
    };
    pthread_mutex_unlock(&pool->lock);
    return stats;
}

void tb_pool_close(tb_pool *pool, void (*closed)(tb_source *source))
{
    pthread_mutex_lock(&pool->lock);
    pool->closed = closed;
    while (pool->idle)
        tb_worker_retire_idle(&pool->idle);
    tb_pool_stop_opening(pool);
    tb_cond_signal(&pool->watchdog_wake);
    tb_pool_unlock_and_release(pool);
}
