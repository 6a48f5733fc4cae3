/* When a pool may open another connection.
 *
 * A server may allow fewer connections than `maxConnections`. If it refuses one while others are open, the jobs wait
 * for those, and the pool tries for one more after a pause that doubles. While none is open, one worker tries for all
 * the jobs. Its failure is theirs, unless the server says that it is full. Then the connections may be with this very
 * process, as with the source that a reload replaces, so other pools on that server are asked for half of theirs. */
#include "base/log.h"
#include "engine/pool_state.h"

#define FIRST_PAUSE (50 * TB_MILLISECOND)
#define LONGEST_PAUSE (5 * TB_SECOND)
#define LONGEST_PAUSE_WITHOUT_CONNECTION (400 * TB_MILLISECOND)
#define PAUSE_AFTER_GIVING TB_SECOND /* longer than the above, so that the pool which asked gets its try */
#define FULL_SERVER_WAIT (3 * TB_SECOND)
#define CROWDED_TIME (60 * TB_SECOND)

/* Lets a pool that the server refuses ask the others for a connection. The lock is taken before any pool's. */
static pthread_mutex_t all_pools_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, tb_pool) all_pools;

void tb_growth_begin(tb_pool *pool)
{
    pool->growth.ceiling = pool->max_workers;
    pthread_mutex_lock(&all_pools_lock);
    LIST_INSERT_HEAD(&all_pools, pool, link);
    pthread_mutex_unlock(&all_pools_lock);
}

void tb_growth_end(tb_pool *pool)
{
    pthread_mutex_lock(&all_pools_lock);
    LIST_REMOVE(pool, link);
    pthread_mutex_unlock(&all_pools_lock);
    tb_arena_release(&pool->growth.arena);
}

bool tb_growth_allows_worker(tb_pool *pool)
{
    const tb_pool_growth *growth = &pool->growth;
    size_t open = tb_pool_open_count(pool), opening = pool->counts[TB_WORKER_OPENING];
    size_t workers = open + opening + pool->counts[TB_WORKER_CLOSING];
    if (workers >= pool->max_workers || growth->owed || (opening && !open))
        return false;
    if (open && !tb_thread_is_affordable())
        return false;
    if (workers < growth->ceiling)
        return true;
    if (workers > open) /* the outcome of what is under way decides */
        return false;
    if (tb_now() >= growth->paused_until)
        return true;
    tb_watchdog_wake_by(pool, growth->paused_until);
    return false;
}

void tb_growth_note_no_demand(tb_pool *pool)
{
    pool->growth.has_asked = false;
    pool->growth.gives_up_at = 0;
}

static void set_refusal(tb_pool_growth *growth, tb_str message)
{
    tb_arena_release(&growth->arena);
    growth->refusal = message.data ? tb_str_copy(&growth->arena, message) : message;
}

static void end_pause(tb_pool *pool)
{
    pool->growth.ceiling = pool->max_workers;
    pool->growth.pause = pool->growth.paused_until = 0;
}

void tb_growth_note_opened(tb_pool *pool)
{
    tb_pool_growth *growth = &pool->growth;
    tb_growth_note_no_demand(pool);
    set_refusal(growth, (tb_str){0});
    if (tb_now() >= growth->crowded_until) { /* any refusal was an outage, and that is over */
        end_pause(pool);
    } else if (tb_pool_open_count(pool) > growth->ceiling) {
        growth->ceiling = tb_pool_open_count(pool);
        growth->pause = 0;
    }
}

void tb_growth_note_closing(tb_pool *pool)
{
    if (!pool->growth.owed)
        return;
    pool->growth.owed--;
    pool->growth.paused_until = tb_now() + PAUSE_AFTER_GIVING;
}

/* A changed source keeps its name, whatever else it calls its server by now. */
static bool may_share_limit(const tb_source *source, const tb_source *other)
{
    if (!other || other == source || !other->account.len)
        return false;
    return strcmp(source->name, other->name) == 0 || tb_str_equal(source->account, other->account);
}

static void give_up_half(tb_pool *pool)
{
    size_t open = tb_pool_open_count(pool);
    if (!open || pool->growth.owed)
        return;
    pool->growth.ceiling = open / 2;
    pool->growth.owed = open - open / 2;
    pool->growth.crowded_until = tb_now() + CROWDED_TIME;
    tb_pool_stop_opening(pool); /* or they would take what comes free */
    while (pool->growth.owed && pool->idle)
        tb_worker_retire_idle(&pool->idle);
    tb_watchdog_wake_by(pool, 0); /* the idle ones that are left have an earlier deadline now */
}

bool tb_growth_ask_other_pools(tb_pool *pool)
{
    bool asks = !pool->growth.has_asked, is_owed = false;
    pool->growth.has_asked = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_lock(&all_pools_lock);
    for (tb_pool *other = LIST_FIRST(&all_pools); other; other = LIST_NEXT(other, link)) {
        if (!may_share_limit(pool->source, other->source))
            continue;
        pthread_mutex_lock(&other->lock);
        if (asks)
            give_up_half(other);
        is_owed |= other->growth.owed > 0;
        pthread_mutex_unlock(&other->lock);
    }
    pthread_mutex_unlock(&all_pools_lock);
    pthread_mutex_lock(&pool->lock);
    return is_owed;
}

static void pause_growth(tb_pool *pool, int64_t now)
{
    tb_pool_growth *growth = &pool->growth;
    growth->ceiling = tb_pool_open_count(pool);
    if (now >= growth->paused_until) /* tries that were refused together count once */
        growth->pause = TB_MAX(2 * growth->pause, FIRST_PAUSE);
    growth->pause = TB_MIN(growth->pause, growth->ceiling ? LONGEST_PAUSE : LONGEST_PAUSE_WITHOUT_CONNECTION);
    growth->paused_until = now + growth->pause;
}

/* A job that came after the try began gets a try of its own, since the server may be back by now. */
static void fail_waiting_jobs(tb_pool *pool, int64_t began, tb_str message)
{
    tb_job *ended = NULL, *next = tb_job_queue_after(&pool->queue, NULL);
    while (next) {
        tb_job *job = next;
        next = tb_job_queue_after(&pool->queue, job);
        if (job->waiting_since > began)
            continue;
        job->was_stopped = true;
        tb_error_set(&job->error, TB_ERR_TOOL, "%.*s", TB_STR_ARG(message));
        tb_pool_drop_job(pool, job, &ended);
    }
    pthread_mutex_unlock(&pool->lock);
    tb_pool_report_ended(ended);
    pthread_mutex_lock(&pool->lock);
}

/* A server also needs a moment to count a closed connection as gone. */
static bool waits_for_full_server(tb_pool *pool, int64_t now)
{
    bool is_owed = tb_growth_ask_other_pools(pool);
    if (!pool->queue.count)
        tb_growth_note_no_demand(pool);
    else if (is_owed || !pool->growth.gives_up_at)
        pool->growth.gives_up_at = now + FULL_SERVER_WAIT;
    return now < pool->growth.gives_up_at || tb_pool_open_count(pool);
}

void tb_growth_note_refused(tb_pool *pool, int64_t began, const tb_error *err)
{
    tb_pool_growth *growth = &pool->growth;
    int64_t now = tb_now();
    size_t open = tb_pool_open_count(pool);
    bool is_full = err->kind == TB_ERR_FULL;
    bool is_news = is_full ? now >= growth->crowded_until : !growth->refusal.data;
    set_refusal(growth, err->message);
    if (open || is_full)
        pause_growth(pool, now);
    else
        end_pause(pool); /* the next call tries at once */
    if (is_full) {
        growth->crowded_until = now + CROWDED_TIME;
        tb_watchdog_wake_by(pool, 0);
    }

    if (open && is_news) {
        pthread_mutex_unlock(&pool->lock);
        tb_log(TB_WARN, "source \"%s\" stays at %zu connections for now: %.*s", pool->source->name, open,
               TB_STR_ARG(err->message));
        pthread_mutex_lock(&pool->lock);
    }
    if (open || pool->counts[TB_WORKER_OPENING])
        return;
    if (is_full && waits_for_full_server(pool, now))
        return;
    fail_waiting_jobs(pool, began, err->message);
}
