/* Answers a server's authentication requests, within what require_auth and channel_binding allow. */
#pragma once

#include "drivers/postgres/kerberos.h"
#include "drivers/postgres/options.h"
#include "drivers/postgres/scram.h"
#include "drivers/postgres/wire.h"

typedef enum {
    TB_PG_UNASKED,
    TB_PG_AWAITS_CHALLENGE, /* SCRAM's */
    TB_PG_AWAITS_SIGNATURE, /* SCRAM's */
    TB_PG_AWAITS_TOKEN,     /* Kerberos's */
    TB_PG_AWAITS_VERDICT,
    TB_PG_SIGNED_IN,
} tb_pg_sign_in_state;

typedef struct {
    tb_arena *arena; /* scratch */
    const tb_pg_options *options;
    const tb_host *host;
    tb_credentials credentials;
    tb_pg_wire *wire;
    bool has_tls; /* with the server itself, and not just with a proxy that a hook dialled */

    /* Start as zeros. */
    tb_pg_sign_in_state state;
    tb_pg_auth_method method;
    tb_pg_scram scram;
    tb_pg_kerberos *kerberos;
} tb_pg_sign_in;

/* Takes an Authentication message, and queues the answer if it has one. */
bool tb_pg_answer_request(tb_pg_sign_in *self, tb_pg_message *request, tb_error *err);
