/* A client: its settings, which never change, and what its threads share. */
#pragma once

#include "given.h"
#include "net/http_pool.h"
#include "version.h"

#include <pthread.h>

struct tbx_client {
    tb_arena arena;
    const char *base_url; /* without the query */
    const char *query;    /* with its "?", or empty */
    const char *name, *software_version;
    tbc_givens headers;
    unsigned allowed_versions;
    int64_t timeout;
    size_t max_response_bytes;
    void (*warn)(void *ctx, const char *message);
    void *warn_ctx;
    tb_http_pool *connections;

    atomic_size_t holders;
    _Atomic int64_t last_id;
    atomic_bool warned;
    const tbc_version *_Atomic version; /* where a request starts */

    /* The handshake of the older versions. `mutex` guards the rest, and is never held across a request or a callback.
     * A request whose version is `greeted` copies `session_id`. Any other waits until `greeting` is false, sets it, and
     * does the handshake unlocked. A 404 clears `greeted`, so that the next request starts a new session. */
    pthread_mutex_t mutex;
    pthread_cond_t greeting_ended;
    bool greeting;              /* one thread at a time does the handshake */
    const tbc_version *greeted; /* the version that it was last done for, or NULL */
    char *session_id;
};

tbx_client *tbc_client_hold(tbx_client *client); /* tbx_client_free lets go */

/* For when there is a header or a token to send. */
void tbc_client_warn_if_plain(tbx_client *client);
