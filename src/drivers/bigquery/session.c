#include "drivers/bigquery/session.h"

#define MINUTE (60 * TB_SECOND)
#define MAX_AGE ((MINUTE * 60 * 24 * 7) - (30 * MINUTE))

static void destroy(void *resource)
{
    bq_session_keeper *keeper = resource;
    tb_arena_release(&keeper->arena);
    pthread_mutex_destroy(&keeper->lock);
    pthread_mutex_destroy(&keeper->turn);
}

void tb_bq_session_keeper_init(bq_session_keeper *keeper, tb_arena *owner)
{
    *keeper = (bq_session_keeper){0};
    pthread_mutex_init(&keeper->lock, NULL);
    pthread_mutex_init(&keeper->turn, NULL);
    tb_arena_defer(owner, destroy, keeper);
}

static bq_session copy(tb_arena *arena, const bq_session *session)
{
    return (bq_session){tb_str_copy(arena, session->id), tb_str_copy(arena, session->project),
                        tb_str_copy(arena, session->dataset)};
}

static bool replace(bq_session_keeper *keeper, const bq_session_request *request, tb_error *err)
{
    bq_session opened;
    if (!request->open(request->context, &opened, err))
        return false;
    tb_arena_release(&keeper->arena);
    keeper->current = copy(&keeper->arena, &opened);
    keeper->opened_at = request->now;
    return true;
}

bool tb_bq_session_get(bq_session_keeper *keeper, const bq_session_request *request, bq_session *session, tb_error *err)
{
    if (!tb_lock_or_stop(&keeper->lock, request->stop, err))
        return false;
    bool ok = keeper->current.id.len && request->now - keeper->opened_at < MAX_AGE;
    if (!ok)
        ok = replace(keeper, request, err);
    if (ok)
        *session = copy(request->arena, &keeper->current);
    pthread_mutex_unlock(&keeper->lock);
    return ok;
}

void tb_bq_session_drop(bq_session_keeper *keeper, const bq_session *session)
{
    pthread_mutex_lock(&keeper->lock);
    if (tb_str_equal(keeper->current.id, session->id))
        keeper->current = (bq_session){0};
    pthread_mutex_unlock(&keeper->lock);
}
