/* A worker's thread: it opens a connection, runs jobs on it, closes it, and ends. */
#include "base/system.h"
#include "engine/pool_state.h"
#include "os/memory.h"

#include <stdlib.h>

#define CANCEL_WAIT TB_SECOND
#define FIRST_PING_TIMEOUT (10 * TB_SECOND)

static void set_state(tb_worker *worker, tb_worker_state state)
{
    worker->pool->counts[worker->state]--;
    worker->pool->counts[state]++;
    worker->state = state;
}

/* For a worker that was serving. */
static void retire(tb_worker *worker)
{
    set_state(worker, worker->cancelling ? TB_WORKER_ABANDONED : TB_WORKER_CLOSING);
    tb_growth_note_closing(worker->pool);
}

void tb_worker_retire_idle(tb_worker **place)
{
    tb_worker *worker = *place;
    *place = worker->next_idle;
    retire(worker);
    tb_semaphore_post(&worker->wake);
}

/* Has the watchdog act on `stop`, and set it after `timeout`. */
static void watch(tb_worker *worker, tb_stop *stop, tb_duration timeout)
{
    worker->stop = stop;
    worker->cancel_at = 0;
    worker->deadline = worker->sever_at = TB_NEVER;
    if (timeout.nanoseconds) {
        worker->deadline = tb_time_after(tb_now(), timeout);
        tb_watchdog_wake_by(worker->pool, worker->deadline);
    }
}

void tb_worker_assign(tb_worker *worker, tb_job *job)
{
    set_state(worker, TB_WORKER_RUNNING);
    worker->job = job;
    job->worker = worker;
    watch(worker, &job->stop, job->timeout);
}

static void take_job_or_rest(tb_worker *worker, int64_t now)
{
    tb_pool *pool = worker->pool;
    tb_job *next = tb_job_queue_take(&pool->queue);
    if (next) {
        tb_worker_assign(worker, next);
        return;
    }
    set_state(worker, TB_WORKER_IDLE);
    worker->since = now;
    worker->next_idle = pool->idle;
    pool->idle = worker;
    tb_watchdog_wake_by(pool, tb_worker_idle_deadline(worker, now));
}

/* Up to a tenth early, so that connections which opened together do not all close together. */
static int64_t end_of_life(tb_duration lifetime, int64_t now)
{
    uint8_t chance = 0;
    if (lifetime.nanoseconds)
        tb_random_bytes(&chance, sizeof chance);
    lifetime.nanoseconds -= lifetime.nanoseconds / 10 / UINT8_MAX * chance;
    return tb_time_after(now, lifetime);
}

/* A pooler in session mode lets more clients log in than it can serve, and leaves their first statement waiting until
 * another client goes. That must not be a call's statement. The lock is held before and after. */
static bool await_first_answer(tb_worker *worker, tb_error *err)
{
    tb_pool *pool = worker->pool;
    if (!pool->source->engine->sever || !tb_pool_open_count(pool))
        return true;
    watch(worker, &worker->opening_stop, (tb_duration){FIRST_PING_TIMEOUT});
    worker->in_use = true;
    if (tb_stopped(worker->stop))
        return false;
    pthread_mutex_unlock(&pool->lock);
    bool answered = tb_source_ping_connection(pool->source, worker->connection, worker->stop, err);
    pthread_mutex_lock(&pool->lock);
    if (worker->stop->reason == TB_TIMED_OUT)
        return tb_fail(err, TB_ERR_FULL, "the server accepted one more connection, but does not answer on it");
    return answered;
}

/* Returns with the lock held, and the worker in its next state. */
static void open_connection(tb_worker *worker)
{
    tb_pool *pool = worker->pool;
    tb_arena scratch = {0};
    tb_error err = {.arena = &scratch};
    void *connection = pool->source ? tb_source_open(pool->source, &worker->opening_stop, &err) : NULL;

    pthread_mutex_lock(&pool->lock);
    worker->connection = connection;
    bool is_open = !pool->source; /* such a pool's workers need no connection */
    if (pool->source && connection)
        is_open = await_first_answer(worker, &err);
    worker->stop = NULL;
    worker->in_use = false;
    if (worker->opening_stop.reason == TB_CANCELLED || pool->closed) {
        set_state(worker, TB_WORKER_CLOSING);
    } else if (!is_open) {
        set_state(worker, TB_WORKER_CLOSING);
        tb_growth_note_refused(pool, worker->since, &err);
    } else {
        int64_t now = tb_now();
        worker->retire_at = end_of_life(pool->options.lifetime, now);
        take_job_or_rest(worker, now);
        tb_growth_note_opened(pool);
        tb_pool_grow(pool);
    }
    tb_arena_release(&scratch);
}

static bool is_usable(const tb_worker *worker)
{
    const tb_source *source = worker->pool->source;
    return !source || !source->engine->usable || source->engine->usable(worker->connection);
}

static void close_connection(tb_worker *worker)
{
    if (worker->connection)
        worker->pool->source->engine->close(worker->connection);
    worker->connection = NULL;
}

static void let_go_of_job(tb_worker *worker)
{
    worker->job->worker = NULL;
    worker->job = NULL;
    worker->stop = NULL;
    worker->in_use = false;
}

/* A cancel in flight could end the next statement, so the connection waits for it or is given up. */
static void await_cancel(tb_worker *worker)
{
    int64_t deadline = tb_now() + CANCEL_WAIT;
    while (worker->cancelling && !worker->is_spent)
        if (!tb_cond_wait_until(&worker->pool->cancel_ended, &worker->pool->lock, deadline))
            worker->is_spent = true;
}

/* Takes the next job, or rests, or retires. That comes before `done`, so that a caller who sends one call after another
 * always finds the same worker. Returns the state that it chose. */
static tb_worker_state move_on(tb_worker *worker, bool is_broken)
{
    tb_pool *pool = worker->pool;
    int64_t now = tb_now();
    pthread_mutex_lock(&pool->lock);
    let_go_of_job(worker);
    pool->last_job_ended = now;
    worker->is_spent |= is_broken;
    if (worker->cancelling)
        await_cancel(worker);
    if (worker->is_spent || now >= worker->retire_at || pool->growth.owed || pool->closed) {
        retire(worker);
        tb_pool_grow(pool);
    } else {
        take_job_or_rest(worker, now);
    }
    tb_worker_state state = worker->state;
    pthread_mutex_unlock(&pool->lock);
    return state;
}

/* Returns the worker's next state. */
static tb_worker_state serve_job(tb_worker *worker, bool is_new)
{
    tb_pool *pool = worker->pool;
    tb_job *job = worker->job;
    /* A new connection is trusted, or a server that spoils each one would keep the job going round. */
    bool is_broken = !is_new && !is_usable(worker);

    pthread_mutex_lock(&pool->lock);
    bool is_stopped = tb_stopped(&job->stop);
    if (is_broken && !is_stopped) {
        let_go_of_job(worker);
        retire(worker);
        tb_pool_put_back(pool, job);
        tb_pool_grow(pool);
        pthread_mutex_unlock(&pool->lock);
        return TB_WORKER_CLOSING;
    }
    worker->in_use = pool->source && !is_stopped;
    pthread_mutex_unlock(&pool->lock);

    if (!is_stopped)
        job->ok = job->run(job, worker->connection, &job->error);
    if (!job->ok && !is_broken)
        is_broken = !is_usable(worker);
    if (!job->ok && tb_stopped(&job->stop))
        tb_job_explain_stop(job); /* the driver saw only a broken statement; the caller needs "timed out" */

    tb_worker_state next = move_on(worker, is_broken);
    if (next == TB_WORKER_CLOSING && !job->ok)
        close_connection(worker); /* before the answer, since the database may hold locks for it */
    job->done(job);
    return next;
}

static void leave(tb_worker *worker, bool has_been_idle)
{
    tb_pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    while (worker->cancelling)
        tb_cond_wait(&pool->cancel_ended, &pool->lock);
    bool gives_back = has_been_idle && !pool->closed;
    pthread_mutex_unlock(&pool->lock);
    close_connection(worker);
    if (gives_back) /* not after each of a busy pool's connections, since it takes milliseconds */
        tb_memory_give_back();

    pthread_mutex_lock(&pool->lock);
    pool->counts[worker->state]--;
    LIST_REMOVE(worker, link);
    tb_semaphore_destroy(&worker->wake);
    free(worker);
    tb_pool_grow(pool);
    if (LIST_EMPTY(&pool->workers))
        tb_cond_signal(&pool->watchdog_wake);
    tb_pool_unlock_and_release(pool);
}

static void *work(void *argument)
{
    tb_worker *worker = argument;
    /* The event loop then hands out all the calls that are ready before any runs, which saves a fifth of a short
     * call's CPU time. */
    tb_thread_defer_to_waker();
    open_connection(worker);
    tb_worker_state state = worker->state;
    pthread_mutex_unlock(&worker->pool->lock);

    for (bool is_new = state == TB_WORKER_RUNNING;; is_new = false) {
        if (state == TB_WORKER_IDLE)
            tb_semaphore_wait(&worker->wake);
        if (!worker->job)
            break;
        state = serve_job(worker, is_new);
    }
    leave(worker, state == TB_WORKER_IDLE);
    return NULL;
}

bool tb_worker_start(tb_pool *pool)
{
    tb_worker *worker = tb_must(malloc(sizeof *worker));
    *worker = (tb_worker){.pool = pool, .state = TB_WORKER_OPENING, .since = tb_now()};
    tb_semaphore_init(&worker->wake);
    if (!tb_pool_start_thread(pool, work, worker)) {
        tb_semaphore_destroy(&worker->wake);
        free(worker);
        return false;
    }
    LIST_INSERT_HEAD(&pool->workers, worker, link);
    pool->counts[TB_WORKER_OPENING]++;
    if (!tb_pool_open_count(pool))
        tb_watchdog_wake_by(pool, worker->since + TB_SLOW_OPENING);
    return true;
}
