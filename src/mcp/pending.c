/* Requests that are not answered yet, and the sessions that they belong to. */
#include "mcp/exchange.h"

#include <stdlib.h>

static bool awaits_client(const tb_exchange *exchange)
{
    return exchange->state == TB_EXCHANGE_ASKING || exchange->state == TB_EXCHANGE_LISTENING;
}

void tb_exchange_set_state(tb_exchange *exchange, tb_exchange_state state)
{
    tb_mcp *mcp = exchange->mcp;
    if (exchange->state == TB_EXCHANGE_HANDLING && state != TB_EXCHANGE_HANDLING) {
        exchange->previous = NULL;
        exchange->next = mcp->pending;
        if (mcp->pending)
            mcp->pending->previous = exchange;
        mcp->pending = exchange;
        if (exchange->session)
            LIST_INSERT_HEAD(&exchange->session->pending, exchange, in_session);
    } else if (exchange->state != TB_EXCHANGE_HANDLING && state == TB_EXCHANGE_HANDLING) {
        *(exchange->previous ? &exchange->previous->next : &mcp->pending) = exchange->next;
        if (exchange->next)
            exchange->next->previous = exchange->previous;
        if (exchange->session)
            LIST_REMOVE(exchange, in_session);
    }
    if (awaits_client(exchange) && exchange->request->set_awaits_client)
        exchange->request->set_awaits_client(exchange->request, false);
    exchange->state = state;
}

bool tb_exchange_await_client(tb_exchange *exchange, tb_exchange_state state)
{
    tb_mcp_request *request = exchange->request;
    if (request->set_awaits_client && !request->set_awaits_client(request, true))
        return false;
    tb_exchange_set_state(exchange, state);
    return true;
}

void tb_mcp_resume(tb_mcp_request *request)
{
    tb_exchange *exchange = request->exchange;
    if (exchange->cancelled)
        tb_answer_nothing(exchange);
    else
        exchange->resume(exchange);
}

void tb_mcp_cancel(tb_mcp_request *request)
{
    tb_exchange *exchange = request->exchange;
    if (exchange->cancelled)
        return;
    exchange->cancelled = true;
    if (exchange->state != TB_EXCHANGE_WORKING)
        tb_answer_nothing(exchange);
    else if (exchange->record.invocation)
        tb_invoke_cancel(exchange->work);
}

static tb_str session_id_of(const tb_exchange *exchange)
{
    return tb_pairs_get_nocase(exchange->request->headers, "Mcp-Session-Id");
}

/* Every client counts its request ids from the same start. On Streamable HTTP the id that `initialize` gave tells
 * clients apart; the server need not remember it for that. */
static bool have_same_client(const tb_exchange *notification, const tb_exchange *request)
{
    if (notification->request->transport != TB_MCP_HTTP)
        return request->session == notification->session;
    tb_str session_id = session_id_of(notification);
    return request->request->transport == TB_MCP_HTTP && session_id.len &&
           tb_str_equal(session_id, session_id_of(request));
}

void tb_take_cancellation(tb_exchange *notification)
{
    const tb_value *id = tb_get(notification->params, "requestId");
    tb_exchange *named = id ? notification->mcp->pending : NULL;
    while (named && !(tb_value_equal(named->id, id) && have_same_client(notification, named)))
        named = named->next;
    if (named)
        tb_mcp_cancel(named->request);
    tb_answer_nothing(notification);
}

void tb_take_response(tb_exchange *response, const tb_value *message)
{
    int64_t id = 0;
    tb_exchange *asker = tb_as_int(response->id, &id) ? LIST_FIRST(&response->session->pending) : NULL;
    while (asker && (asker->state != TB_EXCHANGE_ASKING || asker->question_id != id))
        asker = LIST_NEXT(asker, in_session);
    if (asker)
        tb_take_consent(asker, tb_get(message, "result"));
    tb_answer_nothing(response);
}

/* An answer may end other requests too, so the search starts over each time. */
static void end_waiting(tb_mcp *mcp, const tb_mcp_session *only)
{
    for (tb_exchange *exchange = mcp->pending; exchange;) {
        if (exchange->state == TB_EXCHANGE_WORKING || (only && exchange->session != only)) {
            exchange = exchange->next;
            continue;
        }
        if (exchange->state == TB_EXCHANGE_ASKING)
            tb_take_consent(exchange, NULL);
        else
            tb_end_subscription(exchange);
        exchange = mcp->pending;
    }
}

void tb_mcp_end_waiting(tb_mcp *mcp)
{
    for (tb_mcp_session *session = mcp->sessions; session; session = session->next)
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
    *session = (tb_mcp_session){.mcp = mcp, .next = mcp->sessions, .send = send, .context = context};
    session->group = (tb_str){memcpy(session + 1, group.len ? group.data : "", group.len), group.len};
    if (mcp->sessions)
        mcp->sessions->previous = session;
    mcp->sessions = session;
    return session;
}

void tb_mcp_session_close(tb_mcp_session *session)
{
    tb_mcp *mcp = session->mcp;
    *(session->previous ? &session->previous->next : &mcp->sessions) = session->next;
    if (session->next)
        session->next->previous = session->previous;
    for (tb_exchange *exchange; (exchange = LIST_FIRST(&session->pending));) {
        LIST_REMOVE(exchange, in_session);
        exchange->session = NULL;
        tb_mcp_cancel(exchange->request);
    }
    free(session);
}
