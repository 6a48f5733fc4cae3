/* From the start-up message to the server's first "ready", on a wire that is open. */
#pragma once

#include "drivers/postgres/session.h"
#include "drivers/postgres/sign_in.h"

typedef struct {
    tb_str cancel_key;            /* the process id and its secret; absent if the server sent none */
    tb_str read_only, in_standby; /* "on" or "off"; absent before PostgreSQL 14 */
    bool was_refused;             /* by the server, whose SQLSTATE is then the session's `error_code` */
} tb_pg_greeting;

/* `sign_in` has the session's wire, and its arena takes the greeting. */
bool tb_pg_start_up(tb_pg_session *session, tb_pg_sign_in *sign_in, tb_pg_greeting *greeting, tb_error *err);

/* Whether the server is of that kind, which may take a query. */
bool tb_pg_check_target(tb_pg_session *session, const tb_pg_greeting *greeting, tb_pg_target target, tb_error *err);
