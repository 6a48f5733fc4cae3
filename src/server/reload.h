/* Watches the configuration's files and the TLS certificate, and loads them anew on a thread of its own. The loop
 * only swaps in what has loaded. */
#pragma once

#include "os/watch.h"
#include "server/core.h"

/* There is no lock: each member has one owner, and the thread hands what it has loaded to the loop's mailbox. */
typedef struct {
    tb_server *server;

    /* The loop's. */
    bool enabled, running;
    struct tb_renewal *renewal;       /* holds the certificate in service, unless that is still the first */
    struct tb_failed_reload *failure; /* holds the server's `reload_error` */

    /* The thread's, while it is `running`. */
    uint64_t loaded;                /* the files' fingerprint when they were last read */
    uint64_t loaded_tls;            /* the same for the certificate and its key */
    int64_t retry_at, failed_tries; /* `retry_at` is 0 unless those files await a source or an issuer */
    tb_catalog *latest;             /* retained: the last one that loaded */
    tb_loop_message thread_ended;

    /* The thread waits on these, and the loop interrupts it. */
    tb_watch watch;
    tb_stop stop;
} tb_reloader;

/* Comes before the first load, so that an edit during that load is not missed. */
void tb_reloader_init(tb_reloader *reloader, tb_server *server);
void tb_reloader_start(tb_reloader *reloader);

/* Once the front end has ended. */
void tb_reloader_free(tb_reloader *reloader);

/* Does not block. The thread counts among the server's `unfinished` until it has ended. */
void tb_reloader_stop(tb_reloader *reloader);
