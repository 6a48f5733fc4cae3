/* prompts/get and resources/read. */
#include "mcp/rpc.h"

void tb_on_prompts_get(tb_rpc *rpc)
{
    const tb_prompt *prompt = tb_map_get(&rpc->group->prompts_by_name, rpc->target);
    if (!prompt) {
        tb_answer_unknown(rpc, "prompt");
        return;
    }
    rpc->record.target = rpc->target;
    tb_error err = {.arena = rpc->arena};
    const tb_value *arguments = tb_get(rpc->params, "arguments");
    const tb_str *texts = tb_prompt_render(prompt, rpc->arena, tb_is_missing(arguments) ? NULL : arguments, &err);
    if (!texts) {
        tb_answer_failure(rpc, &err);
        return;
    }
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    if (prompt->description.len)
        tb_json_writef(&members, "\"description\":%.*s,", TB_STR_ARG(prompt->description));
    tb_buf_add_text(&members, "\"messages\":[");
    for (size_t i = 0; i < prompt->messages.count; i++) {
        tb_json_separate(&members);
        tb_json_writef(&members, "{\"role\":%s,\"content\":{\"type\":\"text\",\"text\":%.*s}}",
                       prompt->messages.items[i].role, TB_STR_ARG(texts[i]));
    }
    tb_buf_add_char(&members, ']');
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members)});
}

typedef struct {
    tb_job job;
    tb_rpc *rpc;
    const tb_resource *resource;
    tb_str members;
} reading;

static bool read_resource(tb_job *job, void *connection, tb_error *err)
{
    (void)connection;
    reading *self = TB_OWNER_OF(job, reading, job);
    tb_rpc *rpc = self->rpc;
    tb_resource_contents contents;
    if (!tb_resource_read(self->resource, rpc->arena, rpc->target, &contents, err))
        return false;
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&members, "\"contents\":[{\"uri\":%.*s,\"text\":", TB_STR_ARG(rpc->target));
    tb_json_write_string(&members, contents.text);
    if (contents.mime_type)
        tb_json_writef(&members, ",\"mimeType\":%s", contents.mime_type);
    if (!tb_is_missing(&self->resource->ui_meta))
        tb_json_writef(&members, ",\"_meta\":{\"ui\":%p}", (const void *)&self->resource->ui_meta);
    tb_buf_add_text(&members, "}]");
    self->members = tb_buf_str(&members);
    return true;
}

static void answer_not_found(tb_rpc *rpc)
{
    const char *uri = tb_shown(rpc, rpc->target);
    tb_buf data = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&data, "{\"uri\":%s}", uri);
    tb_answer_error(rpc, 200, rpc->version->is_modern ? TB_RPC_INVALID_PARAMS : TB_RPC_RESOURCE_NOT_FOUND,
                    tb_format(rpc->arena, "resource \"%s\" not found", uri), tb_buf_str(&data).data);
}

static void answer_reading(tb_rpc *rpc)
{
    const reading *self = rpc->work;
    const tb_error *err = &self->job.error;
    if (self->job.ok)
        tb_answer(rpc, (tb_mcp_result){.members = self->members, .cache_hints = rpc->group});
    else if (err->kind == TB_ERR_REQUEST)
        answer_not_found(rpc);
    else if (err->kind == TB_ERR_FORBIDDEN)
        tb_answer_error(rpc, 200, TB_RPC_INVALID_PARAMS, err->message, NULL);
    else
        tb_answer_error(rpc, 500, TB_RPC_INTERNAL_ERROR, err->message, NULL);
}

static void wake(tb_job *job)
{
    tb_mcp_request *request = TB_OWNER_OF(job, reading, job)->rpc->request;
    request->wake(request);
}

void tb_on_resources_read(tb_rpc *rpc)
{
    const tb_resource *resource = tb_catalog_resource(rpc->view->catalog, rpc->group, rpc->target);
    if (!resource || (resource->is_ui && !rpc->version->is_modern && !tb_client_shows_apps(rpc))) {
        answer_not_found(rpc);
        return;
    }
    rpc->record.target = rpc->target;
    reading *self = TB_NEW(rpc->arena, reading);
    *self = (reading){
        .job = {.run = read_resource, .done = wake, .error.arena = rpc->arena}, .rpc = rpc, .resource = resource};
    rpc->work = self;
    if (!resource->on_disk) {
        self->job.ok = read_resource(&self->job, NULL, &self->job.error);
        answer_reading(rpc);
        return;
    }
    rpc->resume = answer_reading;
    tb_rpc_set_state(rpc, TB_RPC_STATE_WORKING);
    if (!tb_pool_submit(tb_background_pool(), &self->job))
        answer_reading(rpc);
}
