/* The thread that acts when a time has come: it stops calls, ends long waits, retires idle workers, and lets a pool
 * grow again after a pause. */
#include "engine/pool_state.h"

#define CANCEL_INTERVAL (200 * TB_MILLISECOND) /* a cancel is lost if it arrives before its statement */
#define SEVER_DELAY TB_SECOND
#define CROWDED_IDLE_TIME (2 * TB_SECOND)
#define THREAD_RETRY_PAUSE (100 * TB_MILLISECOND)
#define SHORTEST_SLEEP (2 * TB_MILLISECOND) /* each round looks at everything, so near deadlines share one */

/* On a thread of its own, since a cancel opens a connection and may block. */
static void *cancel_statement(void *argument)
{
    tb_worker *worker = argument;
    tb_pool *pool = worker->pool;
    pool->source->engine->cancel(worker->connection);
    pthread_mutex_lock(&pool->lock);
    worker->cancelling = false;
    tb_cond_broadcast(&pool->cancel_ended);
    tb_pool_unlock_and_release(pool);
    return NULL;
}

/* Each of the watch_* functions returns when to call it again. */

static int64_t watch_needless_opening(tb_worker *worker, int64_t now)
{
    if (worker->state != TB_WORKER_OPENING || !worker->stop_opening_at)
        return TB_NEVER;
    if (now < worker->stop_opening_at)
        return worker->stop_opening_at;
    worker->opening_stop.reason = TB_CANCELLED;
    return TB_NEVER;
}

static int64_t watch_statement(tb_worker *worker, int64_t now)
{
    if (!worker->stop)
        return TB_NEVER;
    if (!tb_stopped(worker->stop)) {
        if (now < worker->deadline)
            return worker->deadline;
        worker->stop->reason = TB_TIMED_OUT;
    }
    if (!worker->in_use || worker->is_spent)
        return TB_NEVER;

    const tb_engine *engine = worker->pool->source->engine;
    worker->sever_at = TB_MIN(worker->sever_at, now + SEVER_DELAY);
    if (engine->sever && (now >= worker->sever_at || worker->state == TB_WORKER_OPENING)) {
        worker->is_spent = true;
        engine->sever(worker->connection);
        return TB_NEVER;
    }
    if (now >= worker->cancel_at) {
        worker->cancel_at = now + CANCEL_INTERVAL;
        if (engine->cancel && !worker->cancelling)
            worker->cancelling = tb_pool_start_thread(worker->pool, cancel_statement, worker);
    }
    return worker->cancel_at;
}

/* For a worker that is not among the few which the pool keeps. */
int64_t tb_worker_idle_deadline(const tb_worker *worker, int64_t now)
{
    const tb_pool *pool = worker->pool;
    int64_t deadline = TB_MIN(worker->retire_at, tb_time_after(worker->since, pool->options.idle_time));
    if (now < pool->growth.crowded_until && tb_pool_open_count(pool) > 1)
        deadline = TB_MIN(deadline, worker->since + CROWDED_IDLE_TIME);
    return deadline;
}

static int64_t watch_idle_workers(tb_pool *pool, int64_t now)
{
    int64_t due = TB_NEVER;
    size_t kept = 0; /* from the top of the stack, where the ones are that were used last */
    for (tb_worker **place = &pool->idle; *place;) {
        tb_worker *worker = *place;
        bool is_needed = kept < pool->options.min_connections;
        int64_t deadline = is_needed ? worker->retire_at : tb_worker_idle_deadline(worker, now);
        if (now >= deadline) {
            tb_worker_retire_idle(place);
            continue;
        }
        kept++;
        due = TB_MIN(due, deadline);
        place = &worker->next_idle;
    }
    return due;
}

static int64_t watch_queue(tb_pool *pool, int64_t now, tb_job **ended)
{
    int64_t due = TB_NEVER;
    tb_job *next = tb_job_queue_after(&pool->queue, NULL);
    while (next) {
        tb_job *job = next;
        next = tb_job_queue_after(&pool->queue, job);
        int64_t deadline = tb_time_after(job->waiting_since, tb_pool_queue_timeout(pool, job));
        if (now < deadline) {
            due = TB_MIN(due, deadline);
            continue;
        }
        tb_pool_explain_long_wait(pool, job);
        tb_pool_drop_job(pool, job, ended);
    }
    return due;
}

/* A pooler in session mode does not refuse a client, but leaves it waiting for what other pools hold. */
static int64_t watch_first_opening(tb_pool *pool, int64_t now)
{
    if (tb_pool_open_count(pool) || pool->growth.has_asked || !pool->source || !pool->source->engine->sever)
        return TB_NEVER;
    int64_t due = TB_NEVER;
    for (const tb_worker *worker = LIST_FIRST(&pool->workers); worker; worker = LIST_NEXT(worker, link))
        if (worker->state == TB_WORKER_OPENING)
            due = TB_MIN(due, worker->since + TB_SLOW_OPENING);
    if (now < due)
        return due;
    tb_growth_ask_other_pools(pool);
    return TB_NEVER;
}

static void watch_everything(tb_pool *pool, int64_t now, tb_job **ended)
{
    tb_watchdog_wake_by(pool, watch_first_opening(pool, now));
    tb_watchdog_wake_by(pool, watch_queue(pool, now, ended));
    for (tb_worker *worker = LIST_FIRST(&pool->workers); worker; worker = LIST_NEXT(worker, link)) {
        tb_watchdog_wake_by(pool, watch_needless_opening(worker, now));
        tb_watchdog_wake_by(pool, watch_statement(worker, now));
    }
    tb_watchdog_wake_by(pool, watch_idle_workers(pool, now));
    if (!tb_pool_grow(pool))
        tb_watchdog_wake_by(pool, now + THREAD_RETRY_PAUSE);
}

static void *run_watchdog(void *argument)
{
    tb_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!LIST_EMPTY(&pool->workers) || pool->queue.count) {
        int64_t now = tb_now();
        if (now < pool->watchdog_due) {
            tb_cond_wait_until(&pool->watchdog_wake, &pool->lock, TB_MAX(pool->watchdog_due, now + SHORTEST_SLEEP));
            continue;
        }
        tb_job *ended = NULL;
        pool->watchdog_due = TB_NEVER;
        watch_everything(pool, now, &ended);
        pthread_mutex_unlock(&pool->lock);
        tb_pool_report_ended(ended);
        pthread_mutex_lock(&pool->lock);
    }
    pool->has_watchdog = false;
    tb_pool_unlock_and_release(pool);
    return NULL;
}

void tb_watchdog_wake_by(tb_pool *pool, int64_t due)
{
    if (!pool->has_watchdog) {
        pool->watchdog_due = 0;
        pool->has_watchdog = tb_pool_start_thread(pool, run_watchdog, pool);
    } else if (due < pool->watchdog_due) {
        pool->watchdog_due = due;
        tb_cond_signal(&pool->watchdog_wake);
    }
}
