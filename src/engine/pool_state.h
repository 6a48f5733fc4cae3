/* What the files of the pool share.
 *
 *   pool.c           takes jobs in, and hands them to workers
 *   pool_worker.c    a worker's thread
 *   pool_watchdog.c  everything that happens because a time has come, and the cancelling of statements
 *   pool_growth.c    when to open another connection, if the server refuses some
 *
 * Workers
 *
 * A worker is a thread with one connection, and ends with it.
 *
 *   OPENING --> RUNNING <--> IDLE
 *      |           |          |
 *      +------> CLOSING <-----+
 *
 *   OPENING    It connects, for no job in particular. So a job is served by whichever connection is free first, and
 *              does not fail because one more could not be opened.
 *   RUNNING    It has a job, or has just finished one and waits for a cancel that is still in flight.
 *   IDLE       It is on the stack `idle`, and sleeps on its semaphore. Whoever takes it off the stack gives it its next
 *              state, and then posts the semaphore once.
 *   CLOSING    Its connection is broken, too old, idle for too long, or wanted by another pool; or it never got one.
 *   ABANDONED  The same, but a cancel still uses the connection. That can take long, so another worker may replace it.
 *
 * Jobs
 *
 * A job is in the queue (`lane` is set), or with a worker (`worker` is set), or has ended. Whoever takes it out of
 * the one place without putting it in the other calls its `done`. A job that finds its connection dead goes back to the
 * head of the queue; one that has begun to run never does, so no statement is sent twice.
 *
 * Invariants, whenever the lock is free
 *
 *   - No worker is IDLE while a job waits.
 *   - At most `max_workers` workers are in a state other than ABANDONED.
 *   - The watchdog runs while there is a worker or a waiting job, and wakes by the earliest of their deadlines.
 *   - A connection is neither reused nor closed while `cancelling` is set, and never reused once `is_spent` is.
 *
 * Locks
 *
 * `lock` guards all that changes in the pool and its workers, and the private members of its jobs. A worker reads its
 * own `job` and `connection` without it, since others write them only while it sleeps. Nothing that may block is
 * called under the lock: no `done`, no log, and of the driver only `sever`. The list of all pools in pool_growth.c has
 * a lock of its own, which is taken first. No thread holds the locks of two pools.
 *
 * The pool is freed by the last of its `holders`, which are its threads and its source. */
#pragma once

#include "base/list.h"
#include "engine/job_queue.h"
#include "engine/pool.h"
#include "os/thread.h"

#define TB_SLOW_OPENING TB_SECOND /* a first connection that takes longer may be waiting for those of another pool */

typedef enum {
    TB_WORKER_OPENING,
    TB_WORKER_RUNNING,
    TB_WORKER_IDLE,
    TB_WORKER_CLOSING,
    TB_WORKER_ABANDONED,
    TB_WORKER_STATE_COUNT,
} tb_worker_state;

typedef struct tb_worker {
    tb_pool *pool;
    LIST_ENTRY(tb_worker) link;
    struct tb_worker *next_idle;
    tb_worker_state state;
    int64_t since; /* when it began to open, or became idle */
    int64_t retire_at;
    tb_semaphore wake;
    void *connection;

    tb_stop *stop; /* its job's, or `opening_stop`; NULL if there is nothing to stop */
    tb_stop opening_stop;
    int64_t stop_opening_at; /* set once the job that it was started for has given up */
    tb_job *job;
    int64_t deadline, cancel_at, sever_at;
    bool in_use;     /* the driver may be blocked on the connection, so the watchdog may cancel and sever it */
    bool cancelling; /* a thread is in the driver's `cancel` */
    bool is_spent;   /* severed, or found broken */
} tb_worker;

/* Up to `ceiling` workers start freely. Above it they start one at a time, and not before `paused_until`. */
typedef struct {
    size_t ceiling;
    int64_t pause, paused_until;
    int64_t crowded_until; /* the server was at its limit lately, so spare connections close early */
    size_t owed;           /* connections to close for another pool, as their jobs end */

    /* While no connection is open. */
    bool has_asked;      /* other pools were asked for connections */
    int64_t gives_up_at; /* on a server that is at its limit; 0 if it has not said so */

    tb_arena arena;
    tb_str refusal; /* why the last try to connect failed; absent if it did not */
} tb_pool_growth;

struct tb_pool {
    pthread_mutex_t lock;
    tb_source *source; /* NULL for the background pool */
    tb_pool_options options;
    size_t max_workers;

    tb_job_queue queue;
    LIST_HEAD(, tb_worker) workers;
    tb_worker *idle; /* a stack, so that light traffic stays on one warm connection and the others expire */
    size_t counts[TB_WORKER_STATE_COUNT];
    int64_t last_job_ended;
    tb_pool_growth growth;

    bool has_watchdog;
    int64_t watchdog_due;
    tb_cond watchdog_wake, cancel_ended;

    size_t holders;
    void (*closed)(tb_source *source); /* set once the source has let go */
    LIST_ENTRY(tb_pool) link;          /* among all pools, under that list's lock */
};

/* The connections that can serve a job, now or after their current one. */
static inline size_t tb_pool_open_count(const tb_pool *pool)
{
    return pool->counts[TB_WORKER_RUNNING] + pool->counts[TB_WORKER_IDLE];
}

/* All of these are called with the lock held, unless they say otherwise. */

/* pool.c */
bool tb_pool_start_thread(tb_pool *pool, void *(*run)(void *), void *argument);
void tb_pool_unlock_and_release(tb_pool *pool); /* ends such a thread's hold on the pool */
void tb_pool_stop_opening(tb_pool *pool);
void tb_pool_put_back(tb_pool *pool, tb_job *job);
void tb_pool_explain_long_wait(const tb_pool *pool, tb_job *job);

/* Starts the workers that the waiting jobs call for. False if a thread could not be started. */
bool tb_pool_grow(tb_pool *pool);

/* Takes a job, whose error is set, out of the queue and onto the list `ended`. */
void tb_pool_drop_job(tb_pool *pool, tb_job *job, tb_job **ended);
void tb_pool_report_ended(tb_job *ended); /* without the lock */

/* pool_worker.c */
bool tb_worker_start(tb_pool *pool);
void tb_worker_assign(tb_worker *worker, tb_job *job);
void tb_worker_retire_idle(tb_worker **place); /* `place` points at it, within the stack */

/* pool_watchdog.c */
void tb_watchdog_wake_by(tb_pool *pool, int64_t due);
int64_t tb_worker_idle_deadline(const tb_worker *worker, int64_t now);

/* pool_growth.c */
void tb_growth_begin(tb_pool *pool); /* both without the lock */
void tb_growth_end(tb_pool *pool);
bool tb_growth_allows_worker(tb_pool *pool);
void tb_growth_note_opened(tb_pool *pool);
void tb_growth_note_closing(tb_pool *pool);
void tb_growth_note_no_demand(tb_pool *pool);

/* These two release the lock meanwhile. The first is for a try to connect that began at `began`. The second is true
 * while another pool on the same server has yet to close a connection that it was asked for. */
void tb_growth_note_refused(tb_pool *pool, int64_t began, const tb_error *err);
bool tb_growth_ask_other_pools(tb_pool *pool);
