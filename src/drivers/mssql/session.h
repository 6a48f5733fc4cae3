/* A connection of FreeTDS's db-lib, which reaches a link that is logged in already through "net/relay.h".
 * The library gets a made-up user, by which the relay knows its socket, and the server's own welcome in return. */
#pragma once

#include "engine/source.h"
#include "engine/warehouse.h"
#include "net/relay.h"
#include "os/thread.h"

#include <sybdb.h>

/* What the server and the library have said during one request. */
typedef struct {
    tb_buf text;
    int errors;           /* the server's */
    int number, severity; /* of the first */
    bool is_from_routine; /* a procedure or a trigger raised one */
    bool library_failed;
} tb_mssql_messages;

/* The worker owns it. `cancel` and `sever` come from other threads, and touch only `link`, `socket` and the last three
 * members. A session that was cancelled or broken stays so, and the pool replaces it. */
typedef struct {
    tb_warehouse_connection base;
    tb_source *source;
    tb_link *link; /* the relay's; only `sever` uses it */
    tb_relay *relay;
    DBPROCESS *process;
    int socket;                  /* a copy of the library's, which that closes whenever it fails */
    tb_mssql_messages *messages; /* NULL between requests */
    tb_deadline deadline;        /* while it connects */
    atomic_bool is_broken;

    /* A cancel writes to the library's socket, so it must not come in the middle of a request's packets. */
    pthread_mutex_t sending;
    bool is_cancelled; /* under that lock */
} tb_mssql_session;

/* NULL on failure. The session is not set up yet. */
tb_mssql_session *tb_mssql_session_open(tb_source *source, tb_deadline deadline, tb_error *err);

/* The rest are tb_engine's. */
bool tb_mssql_session_is_usable(void *session);
void tb_mssql_session_cancel(void *session);
void tb_mssql_session_sever(void *session);
void tb_mssql_session_close(void *session);
