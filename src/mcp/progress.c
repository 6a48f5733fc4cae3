/* A client gives up on a call that stays silent, often after a minute. One that sent a progress token hears every few
 * seconds that its call goes on. A worker has the call's arena meanwhile, so nothing here allocates in it. */
#include "mcp/rpc.h"

#define INTERVAL (5 * TB_SECOND)

/* On Streamable HTTP the notifications turn the answer into an event stream. */
static bool can_hear(const tb_mcp_request *request)
{
    tb_str accepted = tb_pairs_get_nocase(request->headers, "Accept");
    return request->transport != TB_MCP_HTTP || tb_str_contains(accepted, "text/event-stream");
}

void tb_start_progress(tb_rpc *rpc)
{
    const tb_mcp_options *options = &rpc->mcp->options;
    const tb_value *token = tb_get(rpc->meta, "progressToken");
    bool is_token = tb_is(token, TB_STRING) || tb_is_number(token);
    if (!is_token || rpc->progress.token || !options->start_ticking || !can_hear(rpc->request))
        return;
    rpc->progress.token = token;
    rpc->progress.began = tb_now();
    rpc->progress.due = rpc->progress.began + INTERVAL;
    options->start_ticking(options->context);
}

/* Nothing tells how much is left, so the progress is the time that has passed. */
static void report(tb_rpc *rpc, int64_t now)
{
    long long seconds = (now - rpc->progress.began) / TB_SECOND;
    tb_arena scratch = {0};
    tb_buf message = tb_buf_new(&scratch, TB_NO_LIMIT);
    tb_json_writef(&message,
                   "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":{\"progressToken\":%p,"
                   "\"progress\":%lld,\"message\":%s}}",
                   (const void *)rpc->progress.token, seconds,
                   tb_format(&scratch, "Still running after %lld s", seconds).data);
    rpc->progress.due = now + INTERVAL;
    rpc->request->emit(rpc->request, tb_buf_str(&message));
    tb_arena_release(&scratch);
}

bool tb_mcp_tick(tb_mcp *mcp)
{
    bool has_any = false;
    int64_t now = tb_now();
    for (tb_rpc *rpc = LIST_FIRST(&mcp->pending); rpc; rpc = LIST_NEXT(rpc, link)) {
        if (!rpc->progress.token || rpc->cancelled)
            continue;
        has_any = true;
        if (rpc->state == TB_RPC_STATE_WORKING && now >= rpc->progress.due)
            report(rpc, now);
    }
    return has_any;
}

bool tb_mcp_is_working(const tb_mcp_request *request)
{
    return request->rpc->state == TB_RPC_STATE_WORKING;
}
