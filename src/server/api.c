#include "server/api.h"

#include "base/json.h"
#include "build_info.h"
#include "observability/telemetry.h"

/* NULL if it has ended the visit. */
static const tb_tool *named_tool(tb_visit *visit)
{
    const tb_tool *tool = tb_group_tool(tb_catalog_group(visit->catalog, TB_STR("")), visit->name);
    if (tool && !tool->has_secure_params)
        return tool;
    tb_visit_fail(visit, 404, "invalid tool name: tool with name \"%.*s\" does not exist", TB_STR_ARG(visit->name));
    return NULL;
}

static void reply_with_manifest(tb_visit *visit, const tb_tool *const *tools, size_t count, const char *span_name,
                                const char *attribute)
{
    int64_t started = tb_now();
    tb_buf body = tb_buf_new(visit->arena, TB_NO_LIMIT);
    tb_buf_add_text(&body, "{\"serverVersion\":\"" TB_VERSION "\",\"tools\":{");
    for (size_t i = 0; i < count; i++) {
        const tb_tool *tool = tools[i];
        if (tool->has_secure_params)
            continue;
        tb_json_separate(&body);
        tb_json_writef(&body, "%s:{\"description\":%.*s,\"parameters\":", tool->name, TB_STR_ARG(tool->description));
        tb_params_write_manifest(&body, tool->params);
        tb_buf_add_text(&body, ",\"authRequired\":");
        tb_json_write_names(&body, tool->auth_required);
        tb_buf_add_char(&body, '}');
    }
    tb_buf_add_text(&body, "}}\n");
    tb_telemetry_note_lookup(span_name, (tb_pair){attribute, visit->name}, started);
    tb_visit_reply_text(visit, 200, TB_JSON_TYPE, tb_buf_str(&body));
}

void tb_serve_api_toolset(tb_visit *visit)
{
    const tb_group *group = tb_catalog_group(visit->catalog, visit->name);
    if (group)
        reply_with_manifest(visit, group->tools.items, group->tools.count, "toolbox/server/toolset/get",
                            "toolset.name");
    else
        tb_visit_fail(visit, 404, "toolset \"%.*s\" does not exist", TB_STR_ARG(visit->name));
}

void tb_serve_api_tool(tb_visit *visit)
{
    const tb_tool *tool = named_tool(visit);
    if (tool)
        reply_with_manifest(visit, &tool, 1, "toolbox/server/tool/get", "tool_name");
}

typedef struct {
    tb_invocation invocation;
    tb_visit *visit;
    tb_loop_message loop_message;
    tb_spool quoted; /* the result, escaped to stand inside a JSON string */
} api_call;

/* Compact JSON holds no control characters. Pieces may end inside a character, so this goes by bytes. */
static bool quote_piece(void *context, tb_str piece)
{
    api_call *call = context;
    for (size_t i = 0; i < piece.len; i++) {
        if (piece.data[i] == '"' || piece.data[i] == '\\')
            tb_buf_add_char(&call->quoted.buf, '\\');
        tb_buf_add_char(&call->quoted.buf, piece.data[i]);
    }
    return tb_spool_settle(&call->quoted, &call->invocation.job.error);
}

static void on_invoked(tb_invocation *invocation)
{
    api_call *call = TB_OWNER_OF(invocation, api_call, invocation);
    tb_job *job = &invocation->job;
    if (job->ok) {
        tb_error_set(&job->error, TB_ERR_INTERNAL, "unable to read the result's temporary file");
        job->ok = tb_spool_read(&invocation->call.result.spool, quote_piece, call);
    }
    tb_mailbox_post(&call->visit->server->mailbox, &call->loop_message);
}

static int status_of(tb_error_kind kind)
{
    switch (kind) {
    case TB_ERR_TOOL:
    case TB_ERR_REFUSED:
    case TB_ERR_CONFIRM:
        return 200;
    case TB_ERR_REQUEST:
    case TB_ERR_CAPABILITY:
        return 400;
    case TB_ERR_AUTH:
    case TB_ERR_CLAIM:
        return 401;
    case TB_ERR_FORBIDDEN:
        return 403;
    default:
        return 500;
    }
}

static void reply_with_error(tb_visit *visit, const tb_error *error)
{
    tb_str message = error->kind == TB_ERR_CONFIRM
                         ? TB_STR("this call needs a person's confirmation, which /api cannot ask for; nothing ran")
                         : error->message;
    if (status_of(error->kind) != 200) {
        tb_visit_fail(visit, status_of(error->kind), "%.*s", TB_STR_ARG(message));
        return;
    }
    tb_buf result = tb_buf_new(visit->arena, TB_NO_LIMIT), body = result;
    tb_json_writef(&result, "{\"error\":%.*s}", TB_STR_ARG(message));
    tb_json_writef(&body, "{\"result\":%s}\n", tb_buf_str(&result).data);
    tb_visit_reply_text(visit, 200, TB_JSON_TYPE, tb_buf_str(&body));
}

static void reply_with_outcome(tb_loop_message *loop_message)
{
    api_call *call = TB_OWNER_OF(loop_message, api_call, loop_message);
    if (call->invocation.job.ok)
        tb_visit_reply(
            call->visit, 200, TB_JSON_TYPE,
            &(tb_payload){.head = TB_STR("{\"result\":\""), .spool = &call->quoted, .tail = TB_STR("\"}\n")});
    else
        reply_with_error(call->visit, &call->invocation.job.error);
}

/* NULL if it has ended the visit. */
static const tb_value *read_arguments(tb_visit *visit)
{
    if (visit->request->body_too_large) {
        tb_visit_fail(visit, 413, "the request body is larger than the limit of %zu bytes",
                      visit->server->max_request_bytes);
        return NULL;
    }
    tb_error err = {.arena = visit->arena};
    const tb_value *body = tb_json_parse(visit->arena, visit->request->body, &err);
    if (tb_is(body, TB_OBJECT) || tb_is(body, TB_NULL))
        return body;
    tb_visit_fail(visit, 400, "the request body must be a JSON object%s%.*s", body ? "" : ": ",
                  TB_STR_ARG(err.message));
    return NULL;
}

static void cancel(void *invocation)
{
    tb_invoke_cancel(invocation);
}

void tb_serve_api_invocation(tb_visit *visit)
{
    const tb_tool *tool = named_tool(visit);
    const tb_value *arguments = tool ? read_arguments(visit) : NULL;
    if (!arguments)
        return;
    api_call *call = tb_alloc_raw(visit->arena, sizeof *call);
    *call = (api_call){.invocation = {.arena = visit->arena,
                                      .catalog = visit->catalog,
                                      .tool = tool,
                                      .route = "api",
                                      .arguments = tb_is_missing(arguments) ? NULL : arguments,
                                      .headers = visit->request->headers,
                                      .identity = &visit->identity,
                                      .client_address = tb_visit_client_address(visit),
                                      .wrap = TB_WRAP_JSON,
                                      .done = on_invoked},
                       .visit = visit,
                       .loop_message.deliver = reply_with_outcome};
    tb_spool_init(&call->quoted, visit->arena);
    visit->cancel = cancel;
    visit->context = &call->invocation;
    if (!tb_invoke(&call->invocation))
        reply_with_error(visit, &call->invocation.job.error);
}
