/* Requests to Google's REST APIs, with the right token, one policy of retries, and Google's errors as ours. */
#pragma once

#include "base/value.h"
#include "net/deadline.h"
#include "rest/identity.h"

typedef struct {
    tb_http_client *http; /* NULL: a connection for each request */
    tb_rest_identity *identity;
    tb_str caller_token;         /* if present, it goes in place of the identity's own */
    tb_deadline deadline;        /* of all tries together */
    tb_reservation *reservation; /* optional: raised as a reply grows */
} tb_rest_client;

typedef enum {
    TB_REST_REPEATABLE, /* it may safely arrive twice */
    TB_REST_TRIED_ONCE, /* its sender decides when to try again */
    TB_REST_PARTING,    /* tried once, and sent even if the call has been stopped */
} tb_rest_retries;

typedef struct {
    const char *url;
    tb_str body; /* JSON to POST; absent for a GET */
    tb_rest_retries retries;
    int64_t timeout; /* 0: the usual, after which it is tried again */
    int64_t grace;   /* see tb_fetch */
    bool is_list;    /* the reply is an array, not an object */

    /* Optional. Sees each reply's text before it is parsed, and may shorten or refuse it. */
    bool (*admit)(void *context, tb_arena *arena, tb_str *text, tb_error *err);
    void *context;
} tb_rest_request;

typedef struct {
    const tb_value *json; /* after a success */
    int status;           /* of the last try; 0 without an answer */
    tb_str reason;        /* Google's word for a failure, such as accessDenied; may be absent */
    tb_str message;       /* and its sentence */
    bool may_have_acted;  /* a try that failed may still have reached the service */
    bool may_pass;        /* the last try's fault */
} tb_rest_reply;

/* The reply lives in `arena`. */
bool tb_rest_send(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_rest_reply *reply,
                  tb_error *err);

/* Reports an error of the service under the kind that its HTTP status calls for. Always false. */
bool tb_rest_fail(const tb_rest_client *client, int status, tb_str message, tb_error *err);

static inline bool tb_rest_fail_malformed(const char *what, tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "Google's reply is malformed: %s", what);
}
