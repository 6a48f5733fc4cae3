/* One call of a tool: what a front end asks for, and what came of it. "catalog/invoke.h" runs it. */
#pragma once

#include "catalog/catalog.h"
#include "engine/pool.h"

typedef struct tb_identity tb_identity;
typedef struct tb_invocation tb_invocation;

/* One for each of the tool's parameters, as it was before escaping. */
struct tb_argument {
    tb_value value;
    bool is_private;
    bool is_valid; /* it has passed its checks, even if another one has not */
};

struct tb_invocation {
    /* The caller zeroes the struct, fills these, and keeps all of it alive until the call is done.
     * Until then the arena belongs to the worker. */
    tb_arena *arena;
    const tb_catalog *catalog;
    const tb_tool *tool;
    const char *route;                            /* "http", "sse", "stdio", "api" or "cli" */
    const tb_value *arguments, *secure_arguments; /* objects, or NULL */
    bool arguments_are_trusted; /* the command line: they may hold secure and header values, and need no token */
    tb_pairs bindings;          /* from the URL */
    tb_pairs headers;
    const tb_identity *identity; /* NULL: nobody */
    tb_pairs attributes;         /* for SQL Commenter: traceparent and what the client says of itself */
    const char *client_address;  /* for the audit log, as are the next two; each may be absent */
    const tb_value *rpc_id;
    tb_str traceparent; /* unchecked; the header serves unless it is well-formed */
    bool confirmed;     /* it counts for nothing where a `confirmWebhook` decides */
    bool as_table;      /* whatever the tool's resultFormat */
    tb_result_wrap wrap;
    void (*done)(tb_invocation *invocation); /* on any thread, perhaps before tb_invoke returns */

    /* The outcome: call.result, or job.error, whose message holds no secure value and is fit for the caller.
     * After a TB_ERR_CONFIRM it is the question; on a yes, set `confirmed` and invoke again. */
    tb_call call;
    tb_job job;                   /* job.ok tells which */
    tb_str notice;                /* points out a misspelt argument; usually absent */
    int64_t started, finished;    /* by tb_now */
    struct tb_argument *gathered; /* for observers; NULL if the call failed before it got to its arguments */
    const char *webhook_id;       /* of the message that asked for approval, if one did */

    /* private */
    uint64_t number;
    struct tb_approval *approval; /* if it has `confirmWebhook` */
    tb_pool *pool;
    struct tb_admission *admission; /* if it has `callerLimits` */
    void *waiter;
};
