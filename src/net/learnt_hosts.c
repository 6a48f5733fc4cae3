#include "net/learnt_hosts.h"

#include <pthread.h>

enum { MAX_HOSTS = 64 };

struct tb_learnt_hosts {
    pthread_mutex_t lock; /* guards the rest, which all workers of a source share */
    tb_arena arena;       /* holds `hosts`, and is released with each new list */
    tb_hosts hosts;
};

static void release(void *resource)
{
    tb_learnt_hosts *learnt = resource;
    pthread_mutex_destroy(&learnt->lock);
    tb_arena_release(&learnt->arena);
}

tb_learnt_hosts *tb_learnt_hosts_new(tb_arena *owner)
{
    tb_learnt_hosts *learnt = TB_NEW(owner, tb_learnt_hosts);
    pthread_mutex_init(&learnt->lock, NULL);
    tb_arena_defer(owner, release, learnt);
    return learnt;
}

bool tb_hosts_have(tb_hosts hosts, const tb_host *host)
{
    TB_EACH (each, hosts)
        if (each->port == host->port && strcmp(each->name, host->name) == 0)
            return true;
    return false;
}

static tb_hosts copy_hosts(tb_arena *arena, tb_hosts hosts, tb_hosts left_out)
{
    tb_hosts copies = {0};
    TB_EACH (host, hosts)
        if (copies.count < MAX_HOSTS && !tb_hosts_have(left_out, host))
            TB_PUSH(arena, &copies, (tb_host){.name = tb_text_copy(arena, host->name), .port = host->port});
    return copies;
}

void tb_learnt_hosts_replace(tb_learnt_hosts *learnt, tb_hosts hosts)
{
    pthread_mutex_lock(&learnt->lock);
    tb_arena_release(&learnt->arena);
    learnt->hosts = copy_hosts(&learnt->arena, hosts, (tb_hosts){0});
    pthread_mutex_unlock(&learnt->lock);
}

tb_hosts tb_learnt_hosts_get(tb_learnt_hosts *learnt, tb_arena *arena, tb_hosts tried)
{
    pthread_mutex_lock(&learnt->lock);
    tb_hosts hosts = copy_hosts(arena, learnt->hosts, tried);
    pthread_mutex_unlock(&learnt->lock);
    return hosts;
}
