/* How a source reaches its server and who it signs in as, where `host`, `user` and `password` do not say it all: a
 * cloud's connector, a short-lived token, a password in a file. The PostgreSQL, MySQL and SQL Server drivers run the
 * hooks for each new connection, those that cancel a statement included. Several threads may run them at once. */
#pragma once

#include "net/link.h"

typedef struct {
    const char *user, *password; /* either may be NULL */
    bool is_token;               /* the server has to get the password itself, not a proof of it */
} tb_credentials;

/* A hook whose `run` is NULL is not used. Its `context` lives as long as the source. */
typedef struct tb_hooks {
    /* Gives a link to the server, in place of one to `host` and `port`; NULL on failure. If the link has TLS already,
     * the driver starts none of its own. */
    struct {
        tb_link *(*run)(void *context, tb_deadline deadline, tb_error *err);
        void *context;
    } dial;

    /* Gets the configured credentials, and changes what it knows better. New texts go into `arena`. */
    struct {
        bool (*run)(void *context, tb_arena *arena, tb_credentials *credentials, tb_deadline deadline, tb_error *err);
        void *context;
    } credentials;
} tb_hooks;

static inline bool tb_hooks_get_credentials(const tb_hooks *hooks, tb_arena *arena, tb_credentials *credentials,
                                            tb_deadline deadline, tb_error *err)
{
    if (!hooks->credentials.run ||
        hooks->credentials.run(hooks->credentials.context, arena, credentials, deadline, err))
        return true;
    return tb_wrap(err, "unable to get the credentials");
}
