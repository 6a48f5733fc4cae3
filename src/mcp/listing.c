#include "mcp/listing.h"

#include "base/json.h"

static void write_key(tb_buf *buf, const char *key)
{
    tb_json_separate(buf);
    tb_json_writef(buf, "%s:", key);
}

static void write_text_if_any(tb_buf *buf, const char *key, tb_str text)
{
    if (text.len) {
        write_key(buf, key);
        tb_json_write_string(buf, text);
    }
}

static void write_hint(tb_buf *buf, const char *key, tb_hint hint)
{
    if (hint != TB_HINT_UNSET) {
        write_key(buf, key);
        tb_buf_add_text(buf, hint == TB_HINT_TRUE ? "true" : "false");
    }
}

static void write_tool_meta(tb_buf *buf, const tb_tool *tool, const tb_client_kind *client)
{
    bool is_modern = client->version->is_modern, has_ui = tool->ui_uri && client->sees_ui;
    bool has_claims = tb_params_have_claims(tool->params);
    if (!tool->auth_required.count && !has_claims && !has_ui)
        return;
    tb_buf_add_text(buf, ",\"_meta\":{");
    if (tool->auth_required.count) {
        write_key(buf, is_modern ? "com.google.cloud/authInvoke" : "toolbox/authInvoke");
        tb_json_write_names(buf, tool->auth_required);
    }
    if (has_claims) {
        write_key(buf, is_modern ? "com.google.cloud/authParam" : "toolbox/authParam");
        tb_params_write_claims(buf, tool->params);
    }
    if (has_ui) {
        write_key(buf, "ui");
        tb_json_writef(buf, "{\"resourceUri\":%s,\"visibility\":", tool->ui_uri);
        tb_json_write_names(buf, tool->ui_visibility);
        tb_buf_add_char(buf, '}');
    }
    tb_buf_add_char(buf, '}');
}

static void write_tool(tb_buf *buf, const tb_tool *tool, const tb_client_kind *client)
{
    if (tool->has_secure_params && !client->sees_secure_tools)
        return;
    tb_json_separate(buf);
    tb_json_writef(buf, "{\"name\":%s,\"description\":%.*s,\"inputSchema\":", tool->name,
                   TB_STR_ARG(tool->description));
    tb_params_write_schema(buf, tool->params, false, client->bindings);
    if (tool->has_secure_params) {
        write_key(buf, "secureInputSchema");
        tb_params_write_schema(buf, tool->params, true, client->bindings);
    }
    tb_buf_add_text(buf, ",\"annotations\":{");
    write_hint(buf, "readOnlyHint", tool->annotations.read_only);
    write_hint(buf, "destructiveHint", tool->annotations.destructive);
    write_hint(buf, "idempotentHint", tool->annotations.idempotent);
    write_hint(buf, "openWorldHint", tool->annotations.open_world);
    tb_buf_add_char(buf, '}');
    write_tool_meta(buf, tool, client);
    tb_buf_add_char(buf, '}');
}

static void write_prompt(tb_buf *buf, const tb_prompt *prompt)
{
    tb_json_separate(buf);
    tb_json_writef(buf, "{\"name\":%s", prompt->name);
    write_text_if_any(buf, "description", prompt->description);
    if (prompt->arguments.count)
        tb_buf_add_text(buf, ",\"arguments\":[");
    TB_EACH (argument, prompt->arguments) {
        tb_json_separate(buf);
        tb_json_writef(buf, "{\"name\":%s,\"description\":%s", argument->name, argument->description);
        tb_buf_add_text(buf, tb_param_is_required(argument) ? ",\"required\":true}" : "}");
    }
    tb_buf_add_text(buf, prompt->arguments.count ? "]}" : "}");
}

static void write_resource_annotations(tb_buf *buf, const tb_resource *resource, const tb_mcp_version *version)
{
    tb_value priority = tb_float(resource->priority);
    tb_json_writef(buf, ",\"annotations\":{\"priority\":%p", (void *)&priority);
    if (resource->audience.count) {
        write_key(buf, "audience");
        tb_json_write_names(buf, resource->audience);
    }
    if (version->has_titles)
        write_text_if_any(buf, "lastModified", tb_str_of(resource->last_modified));
    tb_buf_add_char(buf, '}');
}

static void write_resource(tb_buf *buf, const tb_resource *resource, const tb_mcp_version *version)
{
    tb_json_separate(buf);
    tb_json_writef(buf, "{\"name\":%s,%s:%s", resource->name, resource->is_template ? "uriTemplate" : "uri",
                   resource->uri);
    write_text_if_any(buf, "description", tb_str_of(resource->description));
    write_text_if_any(buf, "mimeType", tb_str_of(resource->mime_type));
    if (version->has_titles)
        write_text_if_any(buf, "title", tb_str_of(resource->title));
    if (version->has_resource_details && !resource->is_template)
        tb_json_writef(buf, ",\"size\":%lld", (long long)resource->size);
    if (version->has_resource_details)
        write_resource_annotations(buf, resource, version);
    tb_buf_add_char(buf, '}');
}

void tb_write_listing(tb_buf *buf, tb_list_kind kind, const tb_group *group, const tb_client_kind *client)
{
    static const char *const keys[] = {"tools", "prompts", "resources", "resourceTemplates"};
    write_key(buf, keys[kind]);
    tb_buf_add_char(buf, '[');
    if (kind == TB_LIST_TOOLS) {
        TB_EACH (tool, group->tools)
            write_tool(buf, *tool, client);
    } else if (kind == TB_LIST_PROMPTS) {
        TB_EACH (prompt, group->prompts)
            write_prompt(buf, *prompt);
    } else {
        TB_EACH (resource, kind == TB_LIST_RESOURCES ? group->resources : group->resource_templates)
            write_resource(buf, *resource, client->version);
    }
    tb_buf_add_char(buf, ']');
}
