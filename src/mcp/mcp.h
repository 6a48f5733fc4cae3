/* JSON-RPC and the methods of MCP, for every version and transport. There are no sockets here.
 * One thread, the event loop, makes all these calls and receives all callbacks but `wake`. */
#pragma once

#include "catalog/invoke.h"

typedef struct tb_mcp tb_mcp;
typedef struct tb_mcp_session tb_mcp_session;
typedef struct tb_mcp_request tb_mcp_request;

typedef enum { TB_MCP_HTTP, TB_MCP_SSE, TB_MCP_STDIO } tb_mcp_transport;

enum {
    TB_RPC_PARSE_ERROR = -32700,
    TB_RPC_INVALID_REQUEST = -32600,
    TB_RPC_METHOD_NOT_FOUND = -32601,
    TB_RPC_INVALID_PARAMS = -32602,
    TB_RPC_INTERNAL_ERROR = -32603,
    TB_RPC_RESOURCE_NOT_FOUND = -32002,
    TB_RPC_HEADER_MISMATCH = -32020,
    TB_RPC_MISSING_CAPABILITY = -32021,
    TB_RPC_UNSUPPORTED_VERSION = -32022,
};

typedef struct {
    int status;              /* HTTP's. 202 has no body, and means that stdio and SSE send nothing */
    tb_payload body;         /* one line of JSON without its newline; valid until the request's arena is released */
    const char *session_id;  /* for Mcp-Session-Id, or NULL */
    tb_names missing_scopes; /* with 403: the tool's scopes, for WWW-Authenticate */
} tb_mcp_reply;

struct tb_mcp_request {
    /* The transport zeroes the struct, fills these, and keeps them alive until `answer`. Meanwhile it allocates
     * nothing in the arena, which a worker may be using. */
    tb_arena *arena;
    tb_mcp_transport transport;
    tb_str body;       /* borrowed during tb_mcp_handle only */
    bool body_too_big; /* past `max_request_bytes`, and not read */
    tb_str group;      /* decoded; empty for the default group */
    tb_pairs headers, bindings;
    const char *client_address; /* NULL on stdio */
    const tb_identity *identity;
    tb_mcp_session *session; /* on stdio and SSE */

    /* Exactly once, perhaps before tb_mcp_handle returns. It may release the arena. */
    void (*answer)(tb_mcp_request *request, const tb_mcp_reply *reply);

    /* From any thread: have the loop call tb_mcp_resume, later. */
    void (*wake)(tb_mcp_request *request);

    /* A message ahead of the answer, for subscriptions/listen or of a call's progress. On HTTP the first one opens
     * an event stream, which the answer's body, if it has one, then ends. It must not call back in here. */
    void (*emit)(tb_mcp_request *request, tb_str message);

    /* Optional. The request is about to wait for its client, or has stopped doing so. A transport that stops reading
     * while many requests are open must not count these, or it would never read what ends their wait. False refuses. */
    bool (*set_awaits_client)(tb_mcp_request *request, bool awaits);

    struct tb_rpc *rpc; /* private */
};

/* What an observer learns of an answered request. Texts are absent where they do not apply. */
typedef struct {
    const tb_mcp_request *request;
    tb_str method, id, version;
    bool method_is_known; /* to any version; otherwise the client made the name up */
    tb_str group;         /* if it exists; empty for the default group */
    tb_str target;        /* the tool, prompt or resource, if it exists */
    const tb_invocation *invocation;
    int error_code; /* JSON-RPC's, or 0 */
    tb_str error_message;
    int64_t started, finished;
    tb_str caller_traceparent; /* from `_meta` or the header, and well-formed */
    tb_str traceparent;        /* our own span's, under `traces` */
    tb_pairs attributes;       /* what the client says of itself */
} tb_mcp_record;

typedef struct {
    tb_names disabled_extensions;
    bool apps_for_older_clients;
    size_t max_request_bytes; /* for the message */
    bool traces;
    void (*observer)(const tb_mcp_record *record); /* optional */

    /* Optional. Have the loop call tb_mcp_tick about once a second, until that returns false. */
    void (*start_ticking)(void *context);
    void *context;
} tb_mcp_options;

/* Both retain the catalog. A swap tells sessions and subscriptions of the lists that changed; calls in flight finish
 * on the old catalog. */
tb_mcp *tb_mcp_new(const tb_mcp_options *options, tb_catalog *catalog);
void tb_mcp_swap(tb_mcp *mcp, tb_catalog *catalog);
void tb_mcp_free(tb_mcp *mcp); /* after the last answer */

void tb_mcp_handle(tb_mcp *mcp, tb_mcp_request *request);
void tb_mcp_resume(tb_mcp_request *request);

/* Tells the clients that asked for it of their calls' progress. False if no such call is left. */
bool tb_mcp_tick(tb_mcp *mcp);

/* For `emit`: a worker has the request, and with it the arena and the identity. */
bool tb_mcp_is_working(const tb_mcp_request *request);

/* Ends an unanswered request, as after a hang-up. Its `answer` still comes, with 202, perhaps at once. */
void tb_mcp_cancel(tb_mcp_request *request);

/* For shutdown: answers every subscriptions/listen, and refuses the writes that wait for a person. Do the same for
 * a session at the end of its input. */
void tb_mcp_end_waiting(tb_mcp *mcp);
void tb_mcp_session_end_waiting(tb_mcp_session *session);

/* A stdio connection or an SSE stream. `send` carries notifications and questions, and must not call back in here.
 * Closing cancels the session's requests, whose answers still come. */
tb_mcp_session *tb_mcp_session_open(tb_mcp *mcp, tb_str group, void (*send)(void *context, tb_str message),
                                    void *context);
void tb_mcp_session_close(tb_mcp_session *session);
