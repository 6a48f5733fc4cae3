/* Requests to REST APIs, Google's above all: the right token, one policy of retries, and the service's errors as ours.
 */
#pragma once

#include "base/value.h"
#include "net/deadline.h"
#include "rest/identity.h"

typedef struct tb_rest_client tb_rest_client;

struct tb_rest_client {
    tb_http_client *http; /* NULL: a connection for each request */

    /* The token comes from the first of these that is set, if any is. `log_in` is for a service with a login of its
     * own: it gives the token that it has kept, unless that is the one `rejected`. */
    tb_str caller_token;
    tb_rest_identity *identity;
    bool (*log_in)(const tb_rest_client *client, tb_arena *arena, tb_str rejected, tb_str *token, tb_error *err);
    void *login_state;
    const char *token_header; /* takes the bare token; NULL: "Authorization: Bearer" */

    tb_pairs headers, query;     /* of every request; its own headers win */
    bool hides_messages;         /* an error gives only the status */
    int64_t timeout;             /* of one try, where the request has none */
    tb_deadline deadline;        /* of all tries together */
    tb_reservation *reservation; /* optional: raised as a reply grows */
};

typedef enum {
    TB_REST_REPEATABLE,   /* it may safely arrive twice */
    TB_REST_AT_MOST_ONCE, /* tried again only while the service cannot have acted on it */
    TB_REST_TRIED_ONCE,   /* its sender decides when to try again */
    TB_REST_CLEANUP,      /* tried once, and sent even if the call has been stopped */
} tb_rest_retries;

typedef enum {
    TB_REST_OBJECT,
    TB_REST_LIST,
    TB_REST_JSON, /* any, and an empty reply is null */
    TB_REST_TEXT,
} tb_rest_reply_form;

typedef struct {
    const char *method; /* NULL: POST with a body, otherwise GET */
    const char *url;
    tb_pairs headers;
    tb_str body;
    const char *content_type; /* NULL: JSON */
    tb_rest_retries retries;
    int64_t timeout; /* 0: the usual, after which it is tried again; TB_NEVER: none */
    int64_t grace;   /* see tb_fetch */
    tb_rest_reply_form expects;

    /* Optional. Sees each reply's text before it is parsed, and may shorten or refuse it. */
    bool (*admit)(void *context, tb_arena *arena, tb_str *text, tb_error *err);
    /* Optional. Streams the body of a success, as in tb_fetch. Once the service has begun one, there is no other try.
     */
    bool (*take)(void *context, const tb_fetched *head, tb_str piece, tb_error *err);
    void *context;
} tb_rest_request;

typedef struct {
    const tb_value *json; /* after a success; of a failure, its `error` if it has one */
    tb_str text;
    tb_pairs headers;
    int status;          /* of the last try; 0 without an answer */
    tb_str reason;       /* Google's word for a failure, such as accessDenied; may be absent */
    tb_str message;      /* and its sentence */
    bool may_have_acted; /* a try that failed may still have reached the service */
    bool is_transient;   /* the last try's fault might be gone at the next */
} tb_rest_reply;

/* The reply lives in `arena`. */
bool tb_rest_send(const tb_rest_client *client, tb_arena *arena, const tb_rest_request *request, tb_rest_reply *reply,
                  tb_error *err);

/* Reports an error of the service under the kind that its HTTP status calls for. Always false. */
bool tb_rest_fail(const tb_rest_client *client, int status, tb_str message, tb_error *err);

static inline bool tb_rest_fail_malformed(const char *what, tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL, "the service's reply is malformed: %s", what);
}
