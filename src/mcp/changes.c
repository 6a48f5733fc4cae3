/* Telling clients which lists a reload has changed: over their session, or on a subscriptions/listen stream. */
#include "mcp/listing.h"
#include "mcp/rpc.h"

#define SUBSCRIPTION_ID "\"" TB_MCP_META "subscriptionId\":%p"

static const struct {
    const char *filter, *notification;
    tb_list_kind first, last;
} topics[] = {
    {"toolsListChanged", "notifications/tools/list_changed", TB_LIST_TOOLS, TB_LIST_TOOLS},
    {"promptsListChanged", "notifications/prompts/list_changed", TB_LIST_PROMPTS, TB_LIST_PROMPTS},
    {"resourcesListChanged", "notifications/resources/list_changed", TB_LIST_RESOURCES, TB_LIST_TEMPLATES},
};

static bool wants(const tb_rpc *subscription, size_t topic)
{
    return tb_is_true(tb_get(tb_get(subscription->params, "notifications"), topics[topic].filter));
}

void tb_on_listen(tb_rpc *rpc)
{
    if (!tb_is(tb_get(rpc->params, "notifications"), TB_OBJECT)) {
        tb_answer_error(rpc, 200, TB_RPC_INVALID_PARAMS, TB_STR("\"notifications\" must be an object"), NULL);
        return;
    }
    if (!tb_rpc_await_client(rpc, TB_RPC_STATE_LISTENING)) {
        tb_answer_error(rpc, 200, TB_RPC_INVALID_REQUEST, TB_STR("too many subscriptions are open"), NULL);
        return;
    }
    tb_buf message = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&message,
                   "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/subscriptions/acknowledged\","
                   "\"params\":{\"_meta\":{" SUBSCRIPTION_ID "},\"notifications\":{",
                   (const void *)rpc->id);
    for (size_t i = 0; i < TB_COUNT(topics); i++)
        if (wants(rpc, i)) {
            tb_json_separate(&message);
            tb_json_writef(&message, "%s:true", topics[i].filter);
        }
    tb_buf_add_text(&message, "}}}");
    tb_let_go_of_view(rpc); /* or the stream would keep an old catalog's connections open */
    rpc->request->emit(rpc->request, tb_buf_str(&message));
}

void tb_end_subscription(tb_rpc *rpc)
{
    tb_buf meta = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&meta, SUBSCRIPTION_ID, (const void *)rpc->id);
    tb_answer(rpc, (tb_mcp_result){.meta_members = tb_buf_str(&meta).data});
}

typedef struct {
    tb_arena arena;
    const tb_catalog *before, *after;
    tb_map by_group;
} comparison;

static tb_str fullest_listing(tb_arena *arena, const tb_group *group, size_t topic)
{
    tb_client_kind everything = {&tb_mcp_versions[TB_MCP_VERSION_COUNT - 1], .sees_secure_tools = true,
                                 .sees_ui = true};
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    for (tb_list_kind kind = topics[topic].first; group && kind <= topics[topic].last; kind++)
        tb_write_listing(&text, kind, group, &everything);
    return tb_buf_str(&text);
}

static bool has_changed(comparison *self, tb_str group, size_t topic)
{
    bool *changed = tb_map_get(&self->by_group, group);
    if (!changed) {
        changed = TB_NEW_ARRAY(&self->arena, bool, TB_COUNT(topics));
        for (size_t i = 0; i < TB_COUNT(topics); i++)
            changed[i] = !tb_str_equal(fullest_listing(&self->arena, tb_catalog_group(self->before, group), i),
                                       fullest_listing(&self->arena, tb_catalog_group(self->after, group), i));
        tb_map_put(&self->arena, &self->by_group, group, changed);
    }
    return changed[topic];
}

static tb_str notification(tb_arena *arena, size_t topic, const tb_value *subscription_id)
{
    tb_buf message = tb_buf_new(arena, TB_NO_LIMIT);
    tb_json_writef(&message, "{\"jsonrpc\":\"2.0\",\"method\":%s", topics[topic].notification);
    if (subscription_id)
        tb_json_writef(&message, ",\"params\":{\"_meta\":{" SUBSCRIPTION_ID "}}", (const void *)subscription_id);
    tb_buf_add_char(&message, '}');
    return tb_buf_str(&message);
}

void tb_announce_changes(tb_mcp *mcp, const tb_catalog *before, const tb_catalog *after)
{
    comparison self = {.before = before, .after = after};
    for (size_t i = 0; i < TB_COUNT(topics); i++) {
        for (tb_mcp_session *session = LIST_FIRST(&mcp->sessions); session; session = LIST_NEXT(session, link))
            if (session->version && has_changed(&self, session->group, i))
                session->send(session->context, notification(&self.arena, i, NULL));
        for (tb_rpc *rpc = LIST_FIRST(&mcp->pending); rpc; rpc = LIST_NEXT(rpc, link))
            if (rpc->state == TB_RPC_STATE_LISTENING && wants(rpc, i) && has_changed(&self, rpc->request->group, i))
                rpc->request->emit(rpc->request, notification(&self.arena, i, rpc->id));
    }
    tb_arena_release(&self.arena);
}
