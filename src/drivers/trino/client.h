/* Trino's client protocol: a statement is posted, and its answer fetched page by page. The server keeps no session for
 * a client, and we pass on none of the changes that it suggests, so no call leaves anything to the next. */
#pragma once

#include "config/secret.h"
#include "engine/warehouse.h"

typedef struct {
    const char *host, *user, *catalog, *schema, *certificate_path, *certificate;
    int64_t port;
    tb_secret password, access_token;
    bool uses_kerberos, uses_tls, skips_verification;

    const char *statement_url;
} tb_trino_config;

/* These are tb_engine's and tb_warehouse's. */
void *tb_trino_connect(tb_source *source, const tb_stop *stop, tb_error *err);
bool tb_trino_ping(void *connection, tb_call *call, tb_error *err);
bool tb_trino_run(void *connection, tb_call *call, tb_run *run, tb_error *err);
void tb_trino_close(void *connection);
