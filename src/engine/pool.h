/* A source's bounded queue and its workers, which start on demand and hold one connection each.
 * Any thread may submit and cancel. "engine/pool_state.h" says how it works. */
#pragma once

#include "engine/job.h"
#include "engine/source.h"

enum { TB_MAX_WAITING_JOBS = 1024 };

typedef struct tb_pool tb_pool;

typedef struct {
    size_t connections, busy, waiting;
    bool is_saturated; /* every connection that it may have runs a job */
    bool failing;      /* the last try to connect failed */
} tb_pool_stats;

/* False, with job->error set and no `done`, if the queue is full, no worker can start, or the job was cancelled
 * beforehand. */
bool tb_pool_submit(tb_pool *pool, tb_job *job);

/* Blocks instead of using `done`, and returns job->ok. */
bool tb_pool_run(tb_pool *pool, tb_job *job);

/* Does not block. The job's memory has to be valid; one that is done is left alone. */
void tb_pool_cancel(tb_pool *pool, tb_job *job);

/* How long the job may wait: its own `queue_timeout`, or else the source's, or else its `timeout`, or else a minute. */
tb_duration tb_pool_queue_timeout(const tb_pool *pool, const tb_job *job);

tb_pool_stats tb_pool_measure(tb_pool *pool);

/* For blocking work that needs no connection, such as reading a file. It lives as long as the process. */
tb_pool *tb_background_pool(void);

/* One more such pool, for work whose long waits should not hold up that one. */
tb_pool *tb_pool_without_source(size_t max_workers);

/* For "engine/source.c", which closes a pool after its last job. The pool closes its connections, and then calls
 * `closed`. */
tb_pool *tb_pool_new(tb_source *source);
void tb_pool_close(tb_pool *pool, void (*closed)(tb_source *source));
