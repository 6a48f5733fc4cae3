/* One worker's connection to a node, which coordinates its statements. One request is under way at a time. After
 * anything but the server's own error the link is closed, and the pool replaces the session. */
#pragma once

#include "drivers/cassandra/frame.h"
#include "drivers/cassandra/source.h"
#include "engine/statement_cache.h"

enum { TB_CQL_NO_ERROR_CODE = -1 };

typedef struct {
    tb_arena arena;
    tb_source *source;
    const tb_cql_source *config;
    tb_statement_cache statements; /* of tb_cql_prepared */
    int64_t error_code;            /* if the server answered the last request with an error */
    tb_input input;
} tb_cql_session;

/* Sends a request, and opens the reply, which the caller then has to read to its end or else close the link.
 * The server's error is a failure. */
bool tb_cql_ask(tb_cql_session *session, tb_cql_opcode opcode, tb_str body, tb_cql_frame *reply, tb_error *err);

/* Starts the protocol on a new link, and logs in. */
bool tb_cql_log_in(tb_cql_session *session, tb_arena *scratch, tb_error *err);
