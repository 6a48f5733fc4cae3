/* A piece of blocking work for a pool. The submitter owns its memory, and keeps it valid until `done`.
 * It is zeroed for each use. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

typedef struct tb_job tb_job;

struct tb_job {
    bool (*run)(tb_job *job, void *connection, tb_error *err); /* on a worker */
    void (*done)(tb_job *job); /* once, on any thread, even a submitter's or a canceller's; the pool's last touch */
    tb_duration timeout;       /* of its run */
    tb_duration queue_timeout; /* of its wait for a connection; unset for tb_pool_queue_timeout */
    int64_t waiting_since;     /* by tb_now, if it has waited elsewhere already */
    uint64_t caller;           /* waiting jobs are served in turn among these */

    tb_error error; /* the submitter gives it an arena */
    bool ok;
    bool was_stopped; /* the error is not from `run`: it was cancelled, timed out, or never ran */
    bool was_busy;    /* the same, because other jobs had the connections */
    tb_stop stop;

    /* private */
    tb_job *previous, *next;
    struct tb_lane *lane;     /* while it waits */
    struct tb_worker *worker; /* while it runs */
    bool was_submitted;
    void *waiter;
};

/* Sets the error that says why `stop` is set. */
void tb_job_explain_stop(tb_job *job);
