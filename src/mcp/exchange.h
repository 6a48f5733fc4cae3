/* One request on its way to its answer, and what the files of this folder share. */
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

/* A catalog with the lists that have been written from it. Each request holds one until its arena is released. */
typedef struct {
    tb_arena arena;
    atomic_int references;
    tb_catalog *catalog;
    tb_map listings;
    size_t mirrors;
} tb_view;

typedef struct tb_exchange tb_exchange;

struct tb_mcp {
    tb_mcp_options options;
    tb_view *view;
    tb_exchange *pending;
    tb_mcp_session *sessions;
    struct tb_consents *consents;
    int64_t questions_asked;
};

struct tb_mcp_session {
    tb_mcp *mcp;
    tb_mcp_session *previous, *next;
    LIST_HEAD(, tb_exchange) pending;
    tb_str group;
    void (*send)(void *context, tb_str message);
    void *context;
    const tb_mcp_version *version; /* once `initialize` has settled it */
    bool can_ask;                  /* the client can put a question to its person */
    bool shows_apps;               /* it said so in `initialize` */
};

typedef enum {
    TB_EXCHANGE_HANDLING,
    TB_EXCHANGE_WORKING, /* a pool has `job`, and then `resume` follows */
    TB_EXCHANGE_ASKING,  /* the person has the question */
    TB_EXCHANGE_LISTENING,
} tb_exchange_state;

struct tb_exchange {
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

    tb_exchange_state state;
    tb_exchange *previous, *next;       /* among the pending */
    LIST_ENTRY(tb_exchange) in_session; /* among those of its session */
    bool cancelled;
    void (*resume)(tb_exchange *exchange);
    void *work;
    int64_t question_id;
    struct {
        const tb_value *token; /* NULL if the client is not told of any */
        int64_t began, due;
    } progress;

    tb_mcp_reply reply;
    tb_mcp_record record;
};

/* mcp.c: gives the exchange the current view, until it lets go or its arena is released. */
void tb_hold_view(tb_exchange *exchange);
void tb_let_go_of_view(void *exchange);

/* reply.c. Each of these ends the exchange, whose memory may then be gone. */

/* The parts of a result. `members` is its JSON without the braces, and may go on in `spool` and `more_members`. */
typedef struct {
    tb_str members;
    const tb_spool *spool;
    const char *more_members;
    const char *meta_members;
    const char *type;            /* "complete" unless given */
    const tb_group *cache_hints; /* whose */
} tb_mcp_result;

void tb_answer(tb_exchange *exchange, tb_mcp_result result);
/* The same in two steps, for a result that is kept: what follows its members, and both sent as one text. */
tb_str tb_result_ending(tb_exchange *exchange, tb_mcp_result result);
void tb_answer_kept(tb_exchange *exchange, tb_str text, const int *mirror);

void tb_answer_nothing(tb_exchange *exchange);
void tb_answer_error(tb_exchange *exchange, int status, int code, tb_str message, const char *data_json);
void tb_answer_tool_error(tb_exchange *exchange, tb_str message);
void tb_answer_failure(tb_exchange *exchange, const tb_error *err); /* as its kind calls for */
void tb_answer_missing_extension(tb_exchange *exchange, const char *what);
void tb_answer_unknown(tb_exchange *exchange, const char *kind); /* the target does not exist */

/* The caller's own text, short enough to quote. */
const char *tb_shown(tb_exchange *exchange, tb_str text);

/* pending.c */
void tb_exchange_set_state(tb_exchange *exchange, tb_exchange_state state);
bool tb_exchange_await_client(tb_exchange *exchange, tb_exchange_state state); /* false if too many do */
void tb_take_cancellation(tb_exchange *notification);
void tb_take_response(tb_exchange *response, const tb_value *message);

/* handshake.c */
const tb_value *tb_declared_extension(const tb_exchange *exchange, const char *name);
bool tb_client_shows_apps(const tb_exchange *exchange);
bool tb_can_ask_person(const tb_value *capabilities);

/* trace.c: fills the record's traceparents and attributes. */
void tb_read_trace(tb_exchange *exchange);
tb_pairs tb_commenter_attributes(tb_exchange *exchange);

/* progress.c */
void tb_start_progress(tb_exchange *exchange);

/* changes.c */
void tb_announce_changes(tb_mcp *mcp, const tb_catalog *before, const tb_catalog *after);
void tb_end_subscription(tb_exchange *exchange);

/* call.c: the answer to a question that was put over a session. */
void tb_take_consent(tb_exchange *exchange, const tb_value *elicit_result);

typedef void tb_method_handler(tb_exchange *exchange);
tb_method_handler tb_on_initialize, tb_on_ping, tb_on_discover, tb_on_tools_list, tb_on_tools_call, tb_on_prompts_list,
    tb_on_prompts_get, tb_on_resources_list, tb_on_templates_list, tb_on_resources_read, tb_on_groups_list,
    tb_on_groups_get, tb_on_listen;
