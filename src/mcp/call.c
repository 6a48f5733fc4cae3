/* tools/call, and the detour to a person that a write may take. */
#include "auth/identity.h"
#include "limits/shared.h"
#include "mcp/consent.h"
#include "mcp/rpc.h"

#define QUESTION_KEY "confirm"

typedef struct {
    tb_invocation invocation;
    tb_mcp_request *request;
    struct shared_use *use;
} tool_call;

/* A person's answer, while the state source is asked whether another replica has had it. */
typedef struct shared_use {
    tb_mcp_request *request;
    const tb_value *answer;
    tb_charge charge;
    tb_shared_request check;
    bool was_checked;
    tb_error error;
} shared_use;

static void answer_failure(tb_rpc *rpc, const tb_error *err)
{
    const tb_invocation *invocation = rpc->work;
    if (err->kind == TB_ERR_FORBIDDEN &&
        !tb_identity_has_scopes(invocation->identity, invocation->tool->scopes_required))
        rpc->reply.missing_scopes = invocation->tool->scopes_required;
    tb_answer_failure(rpc, err);
}

static const char *notices(const tb_invocation *invocation)
{
    const tb_result *result = &invocation->call.result;
    tb_buf meta = tb_buf_new(invocation->arena, TB_NO_LIMIT);
    if (result->cut_by && result->options.cut_is_silent)
        tb_json_writef(&meta, "\"toolbox/truncated\":{\"rows\":%lld,\"limit\":%s}", (long long)result->rows,
                       result->cut_by);
    if (result->rows_affected >= 0 && result->options.format == TB_FORMAT_ROWS) {
        tb_json_separate(&meta);
        tb_json_writef(&meta, "\"toolbox/rowsAffected\":%lld", (long long)result->rows_affected);
    }
    if (result->omitted_sets) {
        tb_json_separate(&meta);
        tb_json_writef(&meta, "\"toolbox/omittedResultSets\":%lld", (long long)result->omitted_sets);
    }
    if (invocation->notice.data) {
        tb_json_separate(&meta);
        tb_json_writef(&meta, "\"toolbox/notice\":%.*s", TB_STR_ARG(invocation->notice));
    }
    return meta.len ? tb_buf_str(&meta).data : NULL;
}

static void write_question(tb_buf *buf, const tb_invocation *invocation)
{
    tb_json_writef(buf,
                   "\"method\":\"elicitation/create\",\"params\":{\"mode\":\"form\",\"message\":%.*s,"
                   "\"requestedSchema\":{\"type\":\"object\",\"properties\":{}}}",
                   TB_STR_ARG(invocation->job.error.message));
}

static void ask_by_result(tb_rpc *rpc)
{
    tb_error err = {.arena = rpc->arena};
    tb_str state;
    if (!tb_consent_issue(rpc->mcp->consents, rpc->work, tb_wall_time(), &state, &err)) {
        answer_failure(rpc, &err);
        return;
    }
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&members, "\"requestState\":%s,\"inputRequests\":{\"" QUESTION_KEY "\":{", state.data);
    write_question(&members, rpc->work);
    tb_buf_add_text(&members, "}}");
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members), .type = "input_required"});
}

static void ask_over_session(tb_rpc *rpc)
{
    if (!tb_rpc_await_client(rpc, TB_RPC_STATE_ASKING)) {
        tb_answer_tool_error(rpc, TB_STR("the server is busy: too many writes wait for a person's answer, so this "
                                         "one was not run; try again later"));
        return;
    }
    rpc->question_id = ++rpc->mcp->questions_asked;
    tb_arena scratch = {0};
    tb_buf message = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_json_writef(&message, "{\"jsonrpc\":\"2.0\",\"id\":%lld,", (long long)rpc->question_id);
    write_question(&message, rpc->work);
    tb_buf_add_char(&message, '}');
    rpc->session->send(rpc->session->context, tb_buf_str(&message));
    tb_arena_release(&scratch);
}

static void ask_person(tb_rpc *rpc)
{
    if (tb_can_ask_person(rpc->capabilities))
        ask_by_result(rpc);
    else if (!rpc->version->is_modern && rpc->session && rpc->session->can_ask)
        ask_over_session(rpc);
    else
        tb_answer_tool_error(
            rpc, TB_STR("write mode is 'confirm': a write is not allowed until a person has agreed, and this "
                        "client cannot ask one. It would need MCP elicitation, on stdio or on protocol version "
                        "2026-07-28, or the server a \"confirmWebhook\". Reads still run"));
}

static void answer_outcome(tb_rpc *rpc)
{
    const tb_invocation *invocation = rpc->work;
    if (invocation->job.ok)
        tb_answer(rpc, (tb_mcp_result){.members = TB_STR("\"content\":["),
                                       .spool = &invocation->call.result.spool,
                                       .more_members = "]",
                                       .meta_members = notices(invocation)});
    else if (invocation->job.error.kind == TB_ERR_CONFIRM)
        ask_person(rpc);
    else
        answer_failure(rpc, &invocation->job.error);
}

static void wake(tb_invocation *invocation)
{
    tb_mcp_request *request = TB_OWNER_OF(invocation, tool_call, invocation)->request;
    request->wake(request);
}

static void invoke(tb_rpc *rpc)
{
    rpc->record.invocation = rpc->work;
    rpc->resume = answer_outcome;
    tb_start_progress(rpc);
    tb_rpc_set_state(rpc, TB_RPC_STATE_WORKING);
    if (!tb_invoke(rpc->work))
        answer_outcome(rpc);
}

/* A question that is put over a session keeps its catalog, which a reload may replace before the answer comes. */
static bool is_still_served(const tb_rpc *rpc, const tb_tool *tool)
{
    const tb_group *group = tb_catalog_group(rpc->mcp->view->catalog, tb_str_of(rpc->group->name));
    const tb_tool *current = group ? tb_group_tool(group, tb_str_of(tool->name)) : NULL;
    return current && tb_str_equal(current->fingerprint, tool->fingerprint);
}

void tb_take_consent(tb_rpc *rpc, const tb_value *elicit_result)
{
    tb_invocation *invocation = rpc->work;
    invocation->confirmed = tb_str_is(tb_as_str(tb_get(elicit_result, "action")), "accept");
    if (!invocation->confirmed)
        tb_answer_tool_error(rpc, TB_STR("the write was not confirmed: the person declined, and nothing was changed"));
    else if (!is_still_served(rpc, invocation->tool))
        tb_answer_tool_error(rpc, TB_STR("the tool or its source has changed since the person was asked, so "
                                         "nothing was run; call the tool anew"));
    else
        invoke(rpc);
}

static void on_use_checked(tb_job *job)
{
    shared_use *use = TB_OWNER_OF(job, shared_use, check.job);
    use->was_checked = tb_shared_release(&use->check, &use->error);
    use->request->wake(use->request);
}

static void take_consent_if_unused(tb_rpc *rpc)
{
    shared_use *use = TB_OWNER_OF(rpc->work, tool_call, invocation)->use;
    if (use->was_checked && !use->charge.exceeded) {
        tb_take_consent(rpc, use->answer);
        return;
    }
    if (use->was_checked)
        tb_error_set(&use->error, TB_ERR_REQUEST, TB_CONSENT_USED);
    else
        tb_error_prefix(&use->error, "nothing was run, since the confirmation could not be recorded");
    answer_failure(rpc, &use->error);
}

/* A no is recorded too, or another replica would take a yes to the same question. */
static void take_consent_once(tb_rpc *rpc, tb_str state, const tb_value *answer)
{
    const tb_state *shared = &rpc->view->catalog->state;
    if (!shared->source) {
        tb_take_consent(rpc, answer);
        return;
    }
    tb_arena *arena = rpc->arena;
    shared_use *use = TB_NEW(arena, shared_use);
    *use = (shared_use){
        .request = rpc->request,
        .answer = answer,
        .charge = {.counters = tb_counters_for_confirmation(arena, shared, tb_consent_nonce(arena, state)),
                   .amount = 1},
        .error.arena = arena,
    };
    TB_OWNER_OF(rpc->work, tool_call, invocation)->use = use;
    rpc->resume = take_consent_if_unused;
    tb_rpc_set_state(rpc, TB_RPC_STATE_WORKING);
    tb_shared_charge(&use->check, shared, &use->charge);
    tb_shared_start(&use->check, on_use_checked);
}

/* A state without an answer is left unused, and the person is asked again. */
static void invoke_or_resume(tb_rpc *rpc)
{
    const tb_value *state = rpc->version->is_modern ? tb_get(rpc->params, "requestState") : NULL;
    const tb_value *answer = state ? tb_get(tb_get(rpc->params, "inputResponses"), QUESTION_KEY) : NULL;
    tb_error err = {.arena = rpc->arena};
    if (!answer)
        invoke(rpc);
    else if (tb_consent_redeem(rpc->mcp->consents, rpc->work, tb_wall_time(), tb_as_str(state), &err))
        take_consent_once(rpc, tb_as_str(state), answer);
    else
        answer_failure(rpc, &err);
}

void tb_on_tools_call(tb_rpc *rpc)
{
    static const char *const routes[] = {[TB_MCP_HTTP] = "http", [TB_MCP_SSE] = "sse", [TB_MCP_STDIO] = "stdio"};
    const tb_tool *tool = tb_group_tool(rpc->group, rpc->target);
    if (!tool || (tool->has_secure_params && !rpc->version->is_modern)) {
        tb_answer_unknown(rpc, "tool");
        return;
    }
    rpc->record.target = rpc->target;
    if (tool->has_secure_params && !tb_declared_extension(rpc, TB_TOOLBOX_EXTENSION)) {
        tb_answer_missing_extension(rpc, tb_format(rpc->arena, "tool \"%s\"", tool->name).data);
        return;
    }
    tb_mcp_request *request = rpc->request;
    tool_call *call = tb_alloc_raw(rpc->arena, sizeof *call);
    call->request = request;
    call->invocation = (tb_invocation){
        .arena = rpc->arena,
        .catalog = rpc->view->catalog,
        .tool = tool,
        .route = routes[request->transport],
        .arguments = tb_get(rpc->params, "arguments"),
        .secure_arguments = rpc->version->is_modern ? tb_get(rpc->params, "secureArguments") : NULL,
        .bindings = request->bindings,
        .headers = request->headers,
        .identity = request->identity,
        .client_address = request->client_address,
        .rpc_id = rpc->id,
        .wrap = TB_WRAP_BLOCKS,
        .done = wake,
    };
    if (tool->source && tool->source->sql_commenter)
        call->invocation.attributes = tb_commenter_attributes(rpc);
    tb_str own_span = rpc->record.traceparent;
    call->invocation.traceparent = own_span.data ? own_span : tb_as_str(tb_get(rpc->meta, "traceparent"));
    rpc->work = &call->invocation;
    invoke_or_resume(rpc);
}
