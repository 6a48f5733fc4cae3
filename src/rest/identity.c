#include "rest/identity.h"

#include <pthread.h>

struct tb_rest_identity {
    tb_google_options options;
    tb_str quota_project;

    pthread_mutex_t lock; /* for the two below */
    tb_arena arena;
    tb_google_credentials *credentials;
};

static void destroy(void *resource)
{
    tb_rest_identity *identity = resource;
    tb_arena_release(&identity->arena);
    pthread_mutex_destroy(&identity->lock);
}

tb_rest_identity *tb_rest_identity_new(tb_arena *arena, tb_google_options options, const char *quota_project)
{
    tb_rest_identity *identity = TB_NEW(arena, tb_rest_identity);
    identity->options = options;
    identity->quota_project = tb_str_of(quota_project);
    pthread_mutex_init(&identity->lock, NULL);
    tb_arena_defer(arena, destroy, identity);
    return identity;
}

tb_rest_identity *tb_rest_identity_for_scope(tb_arena *arena, const char *scope)
{
    return tb_rest_identity_new(arena, (tb_google_options){.scopes = tb_names_of(arena, TB_WORDS(scope))}, NULL);
}

tb_google_credentials *tb_rest_credentials(tb_rest_identity *identity, tb_error *err)
{
    pthread_mutex_lock(&identity->lock);
    if (!identity->credentials) {
        tb_arena_release(&identity->arena); /* what an earlier failure left */
        identity->credentials = tb_google_credentials_new(&identity->arena, identity->options, err);
    }
    tb_google_credentials *credentials = identity->credentials;
    pthread_mutex_unlock(&identity->lock);
    return credentials;
}

tb_str tb_rest_quota_project(const tb_rest_identity *identity, const tb_google_credentials *credentials)
{
    if (identity->quota_project.len || !credentials)
        return identity->quota_project;
    return tb_str_of(tb_google_quota_project(credentials));
}
