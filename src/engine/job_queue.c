#include "engine/job_queue.h"

#include <stdlib.h>

/* One caller's jobs, oldest first. It exists only while it has some. */
typedef struct tb_lane {
    struct tb_lane *previous, *next;
    uint64_t caller;
    tb_job *first, *last;
    size_t count;
} tb_lane;

/* NULL once the ring is back at its start. */
static tb_lane *lane_after(const tb_job_queue *queue, const tb_lane *lane)
{
    return lane->next == queue->turn ? NULL : lane->next;
}

static tb_lane *find_lane(const tb_job_queue *queue, uint64_t caller)
{
    tb_lane *lane = queue->turn;
    while (lane && lane->caller != caller)
        lane = lane_after(queue, lane);
    return lane;
}

/* A new caller's turn comes after those of all who wait already. */
static tb_lane *lane_for(tb_job_queue *queue, uint64_t caller)
{
    tb_lane *lane = find_lane(queue, caller);
    if (lane)
        return lane;
    lane = tb_must(malloc(sizeof *lane));
    *lane = (tb_lane){.previous = lane, .next = lane, .caller = caller};
    if (!queue->turn)
        queue->turn = lane;
    lane->next = queue->turn;
    lane->previous = queue->turn->previous;
    lane->previous->next = lane;
    lane->next->previous = lane;
    return lane;
}

static void drop_lane(tb_job_queue *queue, tb_lane *lane)
{
    if (queue->turn == lane)
        queue->turn = lane_after(queue, lane);
    lane->previous->next = lane->next;
    lane->next->previous = lane->previous;
    free(lane);
}

static void insert(tb_job_queue *queue, tb_lane *lane, tb_job *previous, tb_job *job, tb_job *next)
{
    job->lane = lane;
    job->previous = previous;
    job->next = next;
    *(previous ? &previous->next : &lane->first) = job;
    *(next ? &next->previous : &lane->last) = job;
    lane->count++;
    queue->count++;
}

void tb_job_queue_add(tb_job_queue *queue, tb_job *job)
{
    tb_lane *lane = lane_for(queue, job->caller);
    insert(queue, lane, lane->last, job, NULL);
}

void tb_job_queue_put_back(tb_job_queue *queue, tb_job *job)
{
    tb_lane *lane = lane_for(queue, job->caller);
    insert(queue, lane, NULL, job, lane->first);
    queue->turn = lane;
}

void tb_job_queue_remove(tb_job_queue *queue, tb_job *job)
{
    tb_lane *lane = job->lane;
    *(job->previous ? &job->previous->next : &lane->first) = job->next;
    *(job->next ? &job->next->previous : &lane->last) = job->previous;
    job->lane = NULL;
    lane->count--;
    queue->count--;
    if (!lane->count)
        drop_lane(queue, lane);
}

tb_job *tb_job_queue_take(tb_job_queue *queue)
{
    tb_lane *lane = queue->turn;
    if (!lane)
        return NULL;
    tb_job *job = lane->first;
    queue->turn = lane->next;
    tb_job_queue_remove(queue, job);
    return job;
}

tb_job *tb_job_queue_after(const tb_job_queue *queue, const tb_job *job)
{
    if (job && job->next)
        return job->next;
    const tb_lane *lane = job ? lane_after(queue, job->lane) : queue->turn;
    return lane ? lane->first : NULL;
}

tb_job *tb_job_queue_displaced_by(const tb_job_queue *queue, uint64_t caller)
{
    const tb_lane *own = find_lane(queue, caller);
    size_t most = own ? own->count + 1 : 1;
    tb_job *displaced = NULL;
    for (const tb_lane *lane = queue->turn; lane; lane = lane_after(queue, lane)) {
        if (lane->count > most) {
            most = lane->count;
            displaced = lane->last;
        }
    }
    return displaced;
}
