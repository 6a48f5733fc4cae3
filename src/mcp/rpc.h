/* An RPC is one JSON-RPC message on its way to its answer. This is what the files of this folder share. */
#pragma once

#include "base/json.h"
#include "base/list.h"
#include "build_info.h"
#include "mcp/mcp.h"
#include "mcp/version.h"

#define TB_MCP_META "io.modelcontextprotocol/"
#define TB_TOOLBOX_EXTENSION "com.google.cloud/toolbox.v1"
#define TB_UI_EXTENSION TB_MCP_META "ui"
#define TB_SERVER_INFO "{\"name\":\"Toolbox\",\"version\":\"" TB_VERSION "\"}"

/* A catalog with the lists that have been written from it. Each request holds one until its arena is released. */
typedef struct {
    tb_arena arena;
    atomic_int references;
    tb_catalog *catalog;
    tb_map listings; /* lists.c's, by group and kind of client */
    size_t mirrors;  /* how many of them are also a file, for the kernel to send */
} tb_view;

typedef struct tb_rpc tb_rpc;

struct tb_mcp {
    tb_mcp_options options;
    tb_view *view; /* the one that new requests get */
    LIST_HEAD(, tb_rpc) pending;
    LIST_HEAD(, tb_mcp_session) sessions;
    struct tb_consents *consents;
    int64_t questions_asked;
};

struct tb_mcp_session {
    tb_mcp *mcp;
    LIST_ENTRY(tb_mcp_session) link;
    LIST_HEAD(, tb_rpc) pending;
    tb_str group;
    void (*send)(void *context, tb_str message);
    void *context;
    const tb_mcp_version *version; /* once `initialize` has settled it */
    bool can_ask;                  /* the client can put a question to its person */
    bool shows_apps;               /* it said so in `initialize` */
};

/* An RPC begins in HANDLING, and is back there when it is answered. In any other state it is pending: on the server's
 * list of those, and on its session's. Only the event loop changes the state, so there is no lock.
 *
 *   WORKING    A pool has `work`, and with it the arena. The pool wakes the request, and then `resume` runs. So a
 *              cancel cannot answer yet: it sets `cancelled`, and the answer that follows is empty.
 *   ASKING     A person has the question of a write. A yes leads back to WORKING.
 *   LISTENING  A subscription, which lasts until it is cancelled or the server stops. It holds no view. */
typedef enum {
    TB_RPC_STATE_HANDLING,
    TB_RPC_STATE_WORKING,
    TB_RPC_STATE_ASKING,
    TB_RPC_STATE_LISTENING,
} tb_rpc_state;

struct tb_rpc {
    tb_mcp *mcp;
    tb_mcp_request *request;
    tb_mcp_session *session; /* NULL once it has closed */
    tb_arena *arena;
    tb_view *view;

    const tb_value *id, *params, *meta;
    const tb_value *capabilities; /* of a modern client */
    const tb_mcp_version *version;
    const tb_group *group;
    tb_str target; /* the name or URI that the method is about */

    tb_rpc_state state;
    LIST_ENTRY(tb_rpc) link;       /* among the pending */
    LIST_ENTRY(tb_rpc) in_session; /* among those of its session */
    bool cancelled;
    void (*resume)(tb_rpc *rpc);
    void *work; /* a tb_invocation for tools/call, and content.c's own struct for resources/read */
    int64_t question_id;
    struct {
        const tb_value *token; /* NULL if the client is not told of any */
        int64_t began, due;
    } progress;

    tb_mcp_reply reply;
    tb_mcp_record record;
};

/* mcp.c: gives the RPC the current view, until it lets go or its arena is released. */
void tb_hold_view(tb_rpc *rpc);
void tb_let_go_of_view(void *rpc);

/* reply.c. Each tb_answer function ends the RPC, whose memory may then be gone. */

/* The parts of a result. `members` is its JSON without the braces, and may go on in `spool` and `more_members`. */
typedef struct {
    tb_str members;
    const tb_spool *spool;
    const char *more_members;
    const char *meta_members;
    const char *type;            /* "complete" unless given */
    const tb_group *cache_hints; /* whose */
} tb_mcp_result;

void tb_answer(tb_rpc *rpc, tb_mcp_result result);
/* The same in two steps, for a result that is kept: what follows its members, and both sent as one text. */
tb_str tb_result_ending(tb_rpc *rpc, tb_mcp_result result);
void tb_answer_kept(tb_rpc *rpc, tb_str text, const int *mirror);

void tb_answer_nothing(tb_rpc *rpc);
void tb_answer_error(tb_rpc *rpc, int status, int code, tb_str message, const char *data_json);
void tb_answer_tool_error(tb_rpc *rpc, tb_str message);
void tb_answer_failure(tb_rpc *rpc, const tb_error *err); /* as its kind calls for */
void tb_answer_missing_extension(tb_rpc *rpc, const char *what);
void tb_answer_unknown(tb_rpc *rpc, const char *kind); /* the target does not exist */

/* The caller's own text, short enough to quote. */
const char *tb_shown(tb_rpc *rpc, tb_str text);

/* pending.c */
void tb_rpc_set_state(tb_rpc *rpc, tb_rpc_state state);
bool tb_rpc_await_client(tb_rpc *rpc, tb_rpc_state state); /* false if too many do */
void tb_take_cancellation(tb_rpc *notification);
void tb_take_response(tb_rpc *response, const tb_value *message);

/* handshake.c */
const tb_value *tb_declared_extension(const tb_rpc *rpc, const char *name);
bool tb_client_shows_apps(const tb_rpc *rpc);
bool tb_can_ask_person(const tb_value *capabilities);

/* trace.c: fills the record's traceparents and attributes. */
void tb_read_trace(tb_rpc *rpc);
tb_pairs tb_commenter_attributes(tb_rpc *rpc);

/* progress.c */
void tb_start_progress(tb_rpc *rpc);

/* changes.c */
void tb_announce_changes(tb_mcp *mcp, const tb_catalog *before, const tb_catalog *after);
void tb_end_subscription(tb_rpc *rpc);

/* call.c: the answer to a question that was put over a session. */
void tb_take_consent(tb_rpc *rpc, const tb_value *elicit_result);

typedef void tb_method_handler(tb_rpc *rpc);
tb_method_handler tb_on_initialize, tb_on_ping, tb_on_discover, tb_on_tools_list, tb_on_tools_call, tb_on_prompts_list,
    tb_on_prompts_get, tb_on_resources_list, tb_on_templates_list, tb_on_resources_read, tb_on_groups_list,
    tb_on_groups_get, tb_on_listen;
