/* One connection, until it closes. dial.h opens it, and session.h talks to its server. */
#pragma once

#include "drivers/postgres/config.h"
#include "drivers/postgres/facts.h"

#define TB_PG_HAS_WRITTEN "SELECT pg_catalog.txid_current_if_assigned() IS NOT NULL"

/* The way to the session's server. It does not change once the connection is open, so a cancel may read it. */
typedef struct {
    tb_address address; /* only its `host` is set, if a hook dials */
    bool has_tls;       /* of our own asking */
    tb_str cancel_key;
} tb_pg_route;

typedef struct {
    tb_arena arena;
    tb_pg_config *config;
    const tb_hooks *hooks;
    tb_pg_options options;
    tb_pg_route route;
    tb_str reset_script, reset_script_in_transaction;
    bool is_pooled;     /* each transaction may reach another server connection, which other clients use too */
    bool tells_writes;  /* the server answers TB_PG_HAS_WRITTEN */
    bool rounds_floats; /* by its extra_float_digits, a float's text would lack the last digits */
    int64_t checked_at;
    tb_pg_facts facts;
    tb_pg_session session;
} tb_pg_connection;

/* Between these, `connectTimeout` and `stop` end a wait: a pooler may let us in and then have no server. */
void tb_pg_begin_setup(tb_pg_connection *connection, const tb_stop *stop);
void tb_pg_end_setup(tb_pg_connection *connection);

/* For tb_engine. */
bool tb_pg_usable(void *connection);
bool tb_pg_ping(void *connection, tb_call *call, tb_error *err);
void tb_pg_sever(void *connection);
void tb_pg_close(void *connection);
