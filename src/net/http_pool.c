#include "net/http_pool.h"

#include <pthread.h>

enum { MAX_IDLE_CLIENTS = 16 };

/* A client is either in `idle`, which `lock` guards, or leased to one thread. No request is made under the lock. */
struct tb_http_pool {
    pthread_mutex_t lock;
    tb_http_client *idle[MAX_IDLE_CLIENTS];
    size_t idle_count;
};

static void free_pool(void *resource)
{
    tb_http_pool *pool = resource;
    while (pool->idle_count)
        tb_http_client_free(pool->idle[--pool->idle_count]);
    pthread_mutex_destroy(&pool->lock);
}

tb_http_pool *tb_http_pool_new(tb_arena *arena)
{
    tb_http_pool *pool = TB_NEW(arena, tb_http_pool);
    pthread_mutex_init(&pool->lock, NULL);
    tb_arena_defer(arena, free_pool, pool);
    return pool;
}

static tb_http_client *lease(tb_http_pool *pool, tb_error *err)
{
    pthread_mutex_lock(&pool->lock);
    tb_http_client *client = pool->idle_count ? pool->idle[--pool->idle_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return client ? client : tb_http_client_new(NULL, err);
}

static void give_back(tb_http_pool *pool, tb_http_client *client)
{
    pthread_mutex_lock(&pool->lock);
    bool kept = pool->idle_count < MAX_IDLE_CLIENTS;
    if (kept)
        pool->idle[pool->idle_count++] = client;
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        tb_http_client_free(client);
}

bool tb_http_pool_fetch(tb_http_pool *pool, tb_arena *arena, const tb_fetch *request, tb_fetched *out, tb_error *err)
{
    *out = (tb_fetched){.outcome = TB_FETCH_REFUSED};
    tb_http_client *client = lease(pool, err);
    if (!client)
        return false;
    bool answered = tb_http_fetch(client, arena, request, out, err);
    give_back(pool, client);
    return answered;
}
