/* From a message to its method's handler. Each check answers the request when it fails. */
#include "base/encoding.h"
#include "mcp/rpc.h"

/* Answers with an error. It is false, so that `return REFUSE(...)` ends a check. */
#define REFUSE(rpc, status, code, ...) \
    (tb_answer_error(rpc, status, code, tb_format((rpc)->arena, __VA_ARGS__), NULL), tb_false())

enum { OLDER = 1 << 0, MODERN = 1 << 1, ALL = OLDER | MODERN };

/* A member of `params` or `_meta`, and the type that it has unless it is missing. A list ends with a NULL key. */
typedef struct {
    const char *key;
    tb_type type;
    unsigned versions;
} member_rule;

static const member_rule call_rules[] = {
    {"arguments", TB_OBJECT, ALL},
    {"secureArguments", TB_OBJECT, MODERN},
    {0},
};
static const member_rule prompt_rules[] = {{"arguments", TB_OBJECT, ALL}, {0}};
static const member_rule handshake_rules[] = {
    {"protocolVersion", TB_STRING, ALL},
    {"capabilities", TB_OBJECT, ALL},
    {"clientInfo", TB_OBJECT, ALL},
    {0},
};
static const member_rule meta_rules[] = {
    {TB_MCP_META "protocolVersion", TB_STRING, MODERN},
    {TB_MCP_META "clientCapabilities", TB_OBJECT, MODERN},
    {TB_MCP_META "clientInfo", TB_OBJECT, MODERN},
    {0},
};

typedef struct {
    const char *name;
    unsigned versions;
    tb_method_handler *handle;
    const char *target_key; /* the member of `params` that Mcp-Name repeats */
    const member_rule *rules;
    bool needs_extension;
} method_row;

/* `initialize` is not among them, since it needs neither a group nor a version. */
static const method_row methods[] = {
    {"tools/call", ALL, tb_on_tools_call, .target_key = "name", .rules = call_rules},
    {"tools/list", ALL, tb_on_tools_list, .target_key = NULL},
    {"ping", OLDER, tb_on_ping, .target_key = NULL},
    {"server/discover", MODERN, tb_on_discover, .target_key = NULL},
    {"prompts/list", ALL, tb_on_prompts_list, .target_key = NULL},
    {"prompts/get", ALL, tb_on_prompts_get, .target_key = "name", .rules = prompt_rules},
    {"resources/list", ALL, tb_on_resources_list, .target_key = NULL},
    {"resources/templates/list", ALL, tb_on_templates_list, .target_key = NULL},
    {"resources/read", ALL, tb_on_resources_read, .target_key = "uri"},
    {"groups/list", MODERN, tb_on_groups_list, .needs_extension = true},
    {"groups/get", MODERN, tb_on_groups_get, .target_key = "name", .needs_extension = true},
    {"subscriptions/listen", MODERN, tb_on_listen, .target_key = NULL},
};

/* Those that the table above lacks. Of the notifications, only a cancellation has an effect. */
static const char *const other_methods[] = {
    "initialize",
    "notifications/initialized",
    "notifications/cancelled",
    "notifications/progress",
    "notifications/roots/list_changed",
    NULL,
};

static bool is_over_http(const tb_rpc *rpc)
{
    return rpc->request->transport != TB_MCP_STDIO;
}

static tb_str header(const tb_rpc *rpc, const char *name)
{
    return tb_pairs_get_nocase(rpc->request->headers, name);
}

static bool parse(tb_rpc *rpc, const tb_value **message)
{
    if (rpc->request->body_too_big)
        return REFUSE(rpc, 200, TB_RPC_PARSE_ERROR, "the message is larger than %zu bytes (--http-max-request-bytes)",
                      rpc->mcp->options.max_request_bytes);
    tb_error err = {.arena = rpc->arena};
    *message = tb_json_parse(rpc->arena, rpc->request->body, &err);
    if (!*message)
        return REFUSE(rpc, 200, TB_RPC_PARSE_ERROR, "%s", err.message.data);
    if (tb_is(*message, TB_ARRAY))
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "batches are not supported; send one message at a time");
    if (!tb_is(*message, TB_OBJECT))
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "a message must be a JSON object");
    const tb_value *id = tb_get(*message, "id");
    if (id && !tb_is(id, TB_STRING) && !tb_is(id, TB_NUMBER))
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "\"id\" must be a string or a number");
    rpc->id = id;
    return true;
}

static bool check_member(tb_rpc *rpc, const tb_value *object, const char *key, tb_type type)
{
    const tb_value *member = tb_get(object, key);
    if (!tb_is_missing(member) && member->type != type)
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "\"%s\" must be %s, not %s", key,
                      type == TB_STRING ? "a string" : "an object", tb_value_noun(member));
    return true;
}

static bool read_envelope(tb_rpc *rpc, const tb_value *message)
{
    rpc->record.method = tb_as_str(tb_get(message, "method"));
    rpc->params = tb_get(message, "params");
    rpc->meta = tb_get(rpc->params, "_meta");
    if (!rpc->record.method.len)
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "the message has no \"method\"");
    if (!tb_str_is(tb_as_str(tb_get(message, "jsonrpc")), "2.0"))
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "\"jsonrpc\" must be \"2.0\"");
    return check_member(rpc, message, "params", TB_OBJECT) && check_member(rpc, rpc->params, "_meta", TB_OBJECT);
}

static tb_str version_in_meta(const tb_rpc *rpc)
{
    return tb_as_str(tb_get(rpc->meta, TB_MCP_META "protocolVersion"));
}

static tb_str requested_version(const tb_rpc *rpc)
{
    if (!is_over_http(rpc) && rpc->session && rpc->session->version)
        return tb_str_of(rpc->session->version->name);
    tb_str named = is_over_http(rpc) ? header(rpc, "MCP-Protocol-Version") : version_in_meta(rpc);
    if (named.len)
        return named;
    bool has_session_id = header(rpc, "Mcp-Session-Id").len > 0;
    return tb_str_of(tb_mcp_versions[has_session_id ? TB_MCP_WITH_SESSION_ID : TB_MCP_OLDEST].name);
}

static bool refuse_version(tb_rpc *rpc, tb_str requested)
{
    tb_buf data = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&data, "{\"requested\":%s,\"supported\":", tb_shown(rpc, requested));
    tb_mcp_write_versions(&data);
    tb_buf_add_char(&data, '}');
    tb_answer_error(rpc, 400, TB_RPC_UNSUPPORTED_VERSION, TB_STR("unsupported protocol version"),
                    tb_buf_str(&data).data);
    return false;
}

static bool has_modern_body(const tb_rpc *rpc)
{
    const tb_mcp_version *claimed = tb_mcp_version_named(version_in_meta(rpc));
    return claimed && claimed->is_modern;
}

static unsigned generation(const tb_rpc *rpc)
{
    return rpc->version && rpc->version->is_modern ? MODERN : OLDER;
}

static bool find_group_and_version(tb_rpc *rpc)
{
    tb_str group = rpc->request->group, requested = requested_version(rpc);
    rpc->group = tb_catalog_group(rpc->view->catalog, group);
    if (!rpc->group)
        return REFUSE(rpc, 200, TB_RPC_INVALID_REQUEST, "toolset or group \"%s\" does not exist", tb_shown(rpc, group));
    rpc->version = tb_mcp_version_named(requested);
    if (!rpc->version)
        return refuse_version(rpc, requested);
    return true;
}

static bool check_version_agrees(tb_rpc *rpc)
{
    tb_str claimed = version_in_meta(rpc);
    if (is_over_http(rpc) && claimed.len && !tb_str_is(claimed, rpc->version->name))
        return REFUSE(rpc, 400, TB_RPC_HEADER_MISMATCH,
                      "the MCP-Protocol-Version header does not match the version in _meta, \"%s\"",
                      tb_shown(rpc, claimed));
    return true;
}

static bool find_method(tb_rpc *rpc, const method_row **found)
{
    for (*found = methods; *found < methods + TB_COUNT(methods); ++*found)
        if (((*found)->versions & generation(rpc)) && tb_str_is(rpc->record.method, (*found)->name))
            return true;
    return REFUSE(rpc, 404, TB_RPC_METHOD_NOT_FOUND, "method \"%s\" is unknown to protocol version %s",
                  tb_shown(rpc, rpc->record.method), rpc->version->name);
}

static bool check_members(tb_rpc *rpc, const tb_value *object, const member_rule *rules)
{
    for (const member_rule *rule = rules; rule && rule->key; rule++)
        if ((rule->versions & generation(rpc)) && !check_member(rpc, object, rule->key, rule->type))
            return false;
    return true;
}

static bool read_params(tb_rpc *rpc, const method_row *method)
{
    if (method->target_key && !check_member(rpc, rpc->params, method->target_key, TB_STRING))
        return false;
    if (method->target_key)
        rpc->target = tb_as_str(tb_get(rpc->params, method->target_key));
    return check_members(rpc, rpc->params, method->rules) && check_members(rpc, rpc->meta, meta_rules);
}

static bool name_header_matches(const tb_rpc *rpc)
{
    tb_str name = header(rpc, "Mcp-Name"), encoded = name;
    if (tb_str_skip(&encoded, "=?base64?") && tb_str_ends(encoded, "?=") &&
        !tb_base64_decode(rpc->arena, tb_str_slice(encoded, 0, encoded.len - 2), TB_BASE64, &name))
        return false;
    return tb_str_equal(name, rpc->target);
}

static bool check_headers(tb_rpc *rpc)
{
    if (!tb_str_equal(header(rpc, "Mcp-Method"), rpc->record.method))
        return REFUSE(rpc, 400, TB_RPC_HEADER_MISMATCH, "the Mcp-Method header is missing or unlike the body");
    if (!name_header_matches(rpc))
        return REFUSE(rpc, 400, TB_RPC_HEADER_MISMATCH, "the Mcp-Name header is missing or unlike the body");
    return true;
}

static bool read_modern_meta(tb_rpc *rpc)
{
    const tb_value *client = tb_get(rpc->meta, TB_MCP_META "clientInfo");
    rpc->capabilities = tb_get(rpc->meta, TB_MCP_META "clientCapabilities");
    if (!version_in_meta(rpc).len)
        return REFUSE(rpc, 400, TB_RPC_INVALID_PARAMS, "_meta lacks \"" TB_MCP_META "protocolVersion\"");
    if (!check_version_agrees(rpc))
        return false;
    if (tb_is_missing(rpc->capabilities))
        return REFUSE(rpc, 400, TB_RPC_INVALID_PARAMS, "_meta lacks \"" TB_MCP_META "clientCapabilities\"");
    if (!tb_is_missing(client) &&
        !(tb_is(tb_get(client, "name"), TB_STRING) && tb_is(tb_get(client, "version"), TB_STRING)))
        return REFUSE(rpc, 400, TB_RPC_INVALID_PARAMS, "\"" TB_MCP_META "clientInfo\" needs a name and a version");
    return true;
}

static bool admit(tb_rpc *rpc, const method_row **method)
{
    if (!find_group_and_version(rpc))
        return false;
    if (!rpc->version->is_modern && has_modern_body(rpc) && !check_version_agrees(rpc))
        return false;
    if (!find_method(rpc, method) || !read_params(rpc, *method))
        return false;
    if (!rpc->version->is_modern)
        return true;
    if (is_over_http(rpc) && !check_headers(rpc))
        return false;
    return read_modern_meta(rpc);
}

/* Only a request that is modern itself has no handshake. */
static bool is_handshake(const tb_rpc *rpc)
{
    return tb_str_is(rpc->record.method, "initialize") && !has_modern_body(rpc);
}

static void dispatch(tb_rpc *rpc)
{
    const method_row *method;
    if (is_handshake(rpc)) {
        if (check_members(rpc, rpc->params, handshake_rules))
            tb_on_initialize(rpc);
    } else if (admit(rpc, &method)) {
        if (method->needs_extension && !tb_declared_extension(rpc, TB_TOOLBOX_EXTENSION))
            tb_answer_missing_extension(rpc, tb_format(rpc->arena, "method \"%s\"", method->name).data);
        else
            method->handle(rpc);
    }
}

static bool is_response(const tb_value *message)
{
    return !tb_get(message, "method") && (tb_get(message, "result") || tb_get(message, "error"));
}

static bool is_known_method(tb_str name)
{
    for (size_t i = 0; i < TB_COUNT(methods); i++)
        if (tb_str_is(name, methods[i].name))
            return true;
    return tb_words_index(other_methods, name) >= 0;
}

static tb_str group_if_it_exists(const tb_rpc *rpc)
{
    tb_str name = rpc->request->group;
    if (!name.len)
        return TB_STR("");
    return tb_catalog_group(rpc->view->catalog, name) ? name : (tb_str){0};
}

void tb_mcp_handle(tb_mcp *mcp, tb_mcp_request *request)
{
    tb_rpc *rpc = request->rpc = tb_alloc_raw(request->arena, sizeof *rpc);
    *rpc = (tb_rpc){
        .mcp = mcp,
        .request = request,
        .session = request->session,
        .arena = request->arena,
        .record = {.request = request, .started = mcp->options.observer ? tb_now() : 0},
    };
    tb_hold_view(rpc);
    if (mcp->options.observer)
        rpc->record.group = group_if_it_exists(rpc);
    const tb_value *message;
    if (!parse(rpc, &message))
        return;
    if (rpc->session && is_response(message)) {
        tb_take_response(rpc, message);
        return;
    }
    if (!read_envelope(rpc, message))
        return;
    if (mcp->options.observer)
        rpc->record.method_is_known = is_known_method(rpc->record.method);
    if (mcp->options.traces)
        tb_read_trace(rpc);
    if (!rpc->id && tb_str_is(rpc->record.method, "notifications/cancelled"))
        tb_take_cancellation(rpc);
    else if (!rpc->id)
        tb_answer_nothing(rpc);
    else
        dispatch(rpc);
}
