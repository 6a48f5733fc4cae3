/* What a source supplies so that tools written as steps can run on it; see "steps/steps.h". */
#pragma once

#include "engine/call.h"
#include "expr/expr.h"
#include "rest/request.h"

/* Both are empty unless the tool type names them. */
typedef struct {
    tb_str service; /* such as dataplex, on a source that reaches several of Google's APIs */
    tb_str region;  /* for a service with a host in each */
} tb_rest_target;

typedef struct {
    tb_rest_client client;
    const char *root; /* that paths follow; without a slash at its end */
} tb_rest_access;

/* The `host` of an evaluation while a tool runs. */
typedef struct {
    void *connection;
    tb_call *call;
} tb_rest_host;

static inline tb_call *tb_evaluation_call(const tb_evaluation *evaluation)
{
    return ((const tb_rest_host *)evaluation->host)->call;
}

/* An engine's `connect` and `close`, where a worker's connection is just an HTTP client. */
void *tb_rest_connect(tb_source *source, const tb_stop *stop, tb_error *err);
void tb_rest_close(void *connection);

typedef struct tb_rest_verbs {
    /* `access` comes in with the call's stop, reservation and caller's token. */
    bool (*reach)(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err);

    const tb_expr_function *functions; /* for what the format cannot say; may be NULL */
} tb_rest_verbs;

/* A client without credentials of its own, within the call's limits. */
tb_rest_client tb_call_rest_client(tb_http_client *http, tb_call *call);

bool tb_call_reach(void *connection, tb_call *call, tb_rest_target target, tb_rest_access *access, tb_error *err);

/* A tb_rest_request's `admit`, whose context is the call: it makes room for parsing the reply. */
bool tb_call_admit_reply(void *call, tb_arena *arena, tb_str *text, tb_error *err);
