/* Waiting jobs, served in turn among their callers, and in order for each caller. Zeroed is empty. It has no lock. */
#pragma once

#include "engine/job.h"

typedef struct {
    struct tb_lane *turn; /* in a ring with a lane for each caller that has a job here */
    size_t count;
} tb_job_queue;

void tb_job_queue_add(tb_job_queue *queue, tb_job *job);
void tb_job_queue_put_back(tb_job_queue *queue, tb_job *job); /* it is the next to be taken */
tb_job *tb_job_queue_take(tb_job_queue *queue);               /* NULL if there is none */
void tb_job_queue_remove(tb_job_queue *queue, tb_job *job);

/* To visit every job: NULL gives the first, and the last gives NULL. Ask for the next before removing one. */
tb_job *tb_job_queue_after(const tb_job_queue *queue, const tb_job *job);

/* Who gives way to `caller` in a full queue: the newest job of the caller with the most, if that evens things out. */
tb_job *tb_job_queue_displaced_by(const tb_job_queue *queue, uint64_t caller);
