/* A client's side of a Kerberos sign-in, through the system's GSSAPI library, which is loaded when a server first asks.
 * The tickets are the process's own, from KRB5CCNAME or KRB5_CLIENT_KTNAME. Asking the KDC cannot be stopped. */
#pragma once

#include "base/error.h"

typedef struct tb_pg_kerberos tb_pg_kerberos;

/* For the principal service/host. The arena frees it. NULL on failure. */
tb_pg_kerberos *tb_pg_kerberos_new(tb_arena *arena, const char *service, const char *host, bool delegates,
                                   tb_error *err);

/* Takes the server's token, at first an empty one, and gives ours, which is empty if there is nothing to send. */
bool tb_pg_kerberos_step(tb_pg_kerberos *self, tb_str token, tb_str *reply, tb_error *err);

/* Whether the server has proved itself too. */
bool tb_pg_kerberos_is_complete(const tb_pg_kerberos *self);
