/* Requests that are not answered yet, and the sessions that they belong to. */
#include "mcp/rpc.h"

#include <stdlib.h>

static bool awaits_client(const tb_rpc *rpc)
{
    return rpc->state == TB_RPC_STATE_ASKING || rpc->state == TB_RPC_STATE_LISTENING;
}

void tb_rpc_set_state(tb_rpc *rpc, tb_rpc_state state)
{
    tb_mcp *mcp = rpc->mcp;
    if (rpc->state == TB_RPC_STATE_HANDLING && state != TB_RPC_STATE_HANDLING) {
        LIST_INSERT_HEAD(&mcp->pending, rpc, link);
        if (rpc->session)
            LIST_INSERT_HEAD(&rpc->session->pending, rpc, in_session);
    } else if (rpc->state != TB_RPC_STATE_HANDLING && state == TB_RPC_STATE_HANDLING) {
        LIST_REMOVE(rpc, link);
        if (rpc->session)
            LIST_REMOVE(rpc, in_session);
    }
    if (awaits_client(rpc) && rpc->request->set_awaits_client)
        rpc->request->set_awaits_client(rpc->request, false);
    rpc->state = state;
}

bool tb_rpc_await_client(tb_rpc *rpc, tb_rpc_state state)
{
    tb_mcp_request *request = rpc->request;
    if (request->set_awaits_client && !request->set_awaits_client(request, true))
        return false;
    tb_rpc_set_state(rpc, state);
    return true;
}

void tb_mcp_resume(tb_mcp_request *request)
{
    tb_rpc *rpc = request->rpc;
    if (rpc->cancelled)
        tb_answer_nothing(rpc);
    else
        rpc->resume(rpc);
}

void tb_mcp_cancel(tb_mcp_request *request)
{
    tb_rpc *rpc = request->rpc;
    if (rpc->cancelled)
        return;
    rpc->cancelled = true;
    if (rpc->state != TB_RPC_STATE_WORKING)
        tb_answer_nothing(rpc);
    else if (rpc->record.invocation)
        tb_invoke_cancel(rpc->work);
}

static tb_str session_id_of(const tb_rpc *rpc)
{
    return tb_pairs_get_nocase(rpc->request->headers, "Mcp-Session-Id");
}

/* Every client counts its request ids from the same start. On Streamable HTTP the id that `initialize` gave tells
 * clients apart; the server need not remember it for that. */
static bool have_same_client(const tb_rpc *notification, const tb_rpc *request)
{
    if (notification->request->transport != TB_MCP_HTTP)
        return request->session == notification->session;
    tb_str session_id = session_id_of(notification);
    return request->request->transport == TB_MCP_HTTP && session_id.len &&
           tb_str_equal(session_id, session_id_of(request));
}

void tb_take_cancellation(tb_rpc *notification)
{
    const tb_value *id = tb_get(notification->params, "requestId");
    tb_rpc *named = id ? LIST_FIRST(&notification->mcp->pending) : NULL;
    while (named && !(tb_value_equal(named->id, id) && have_same_client(notification, named)))
        named = LIST_NEXT(named, link);
    if (named)
        tb_mcp_cancel(named->request);
    tb_answer_nothing(notification);
}

void tb_take_response(tb_rpc *response, const tb_value *message)
{
    int64_t id = 0;
    tb_rpc *asker = tb_as_int(response->id, &id) ? LIST_FIRST(&response->session->pending) : NULL;
    while (asker && (asker->state != TB_RPC_STATE_ASKING || asker->question_id != id))
        asker = LIST_NEXT(asker, in_session);
    if (asker)
        tb_take_consent(asker, tb_get(message, "result"));
    tb_answer_nothing(response);
}

/* An answer may end other requests too, so the search starts over each time. */
static void end_waiting(tb_mcp *mcp, const tb_mcp_session *only)
{
    for (tb_rpc *rpc = LIST_FIRST(&mcp->pending); rpc;) {
        if (rpc->state == TB_RPC_STATE_WORKING || (only && rpc->session != only)) {
            rpc = LIST_NEXT(rpc, link);
            continue;
        }
        if (rpc->state == TB_RPC_STATE_ASKING)
            tb_take_consent(rpc, NULL);
        else
            tb_end_subscription(rpc);
        rpc = LIST_FIRST(&mcp->pending);
    }
}

void tb_mcp_end_waiting(tb_mcp *mcp)
{
    for (tb_mcp_session *session = LIST_FIRST(&mcp->sessions); session; session = LIST_NEXT(session, link))
        session->can_ask = false;
    end_waiting(mcp, NULL);
}

void tb_mcp_session_end_waiting(tb_mcp_session *session)
{
    session->can_ask = false;
    end_waiting(session->mcp, session);
}

tb_mcp_session *tb_mcp_session_open(tb_mcp *mcp, tb_str group, void (*send)(void *context, tb_str message),
                                    void *context)
{
    tb_mcp_session *session = tb_must(malloc(sizeof *session + group.len + 1));
    char *group_name = (char *)(session + 1); /* in the same block */
    if (group.len)
        memcpy(group_name, group.data, group.len);
    *session = (tb_mcp_session){.mcp = mcp, .group = {group_name, group.len}, .send = send, .context = context};
    LIST_INSERT_HEAD(&mcp->sessions, session, link);
    return session;
}

void tb_mcp_session_close(tb_mcp_session *session)
{
    LIST_REMOVE(session, link);
    while (!LIST_EMPTY(&session->pending)) {
        tb_rpc *rpc = LIST_FIRST(&session->pending);
        LIST_REMOVE(rpc, in_session);
        rpc->session = NULL;
        tb_mcp_cancel(rpc->request);
    }
    free(session);
}
