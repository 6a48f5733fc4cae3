/* What the two sides tell each other of themselves. */
#include "base/system.h"
#include "mcp/rpc.h"

#define CAPABILITIES \
    "\"capabilities\":{\"tools\":{\"listChanged\":true},\"prompts\":{\"listChanged\":true}," \
    "\"resources\":{\"listChanged\":true}"

/* Ends the id of an HTTP session whose client shows apps. No replica then has to remember that. */
#define APPS_MARK "-apps"

static bool is_enabled(const tb_rpc *rpc, const char *extension)
{
    return !tb_names_has(rpc->mcp->options.disabled_extensions, tb_str_of(extension));
}

const tb_value *tb_declared_extension(const tb_rpc *rpc, const char *name)
{
    return is_enabled(rpc, name) ? tb_get(tb_get(rpc->capabilities, "extensions"), name) : NULL;
}

static bool declares_apps(const tb_value *capabilities)
{
    const tb_value *types = tb_get(tb_get(tb_get(capabilities, "extensions"), TB_UI_EXTENSION), "mimeTypes");
    if (tb_is(types, TB_ARRAY))
        TB_EACH (type, types->array)
            if (tb_str_is(tb_as_str(type), TB_APP_MIME_TYPE))
                return true;
    return false;
}

/* Their versions have no place for it outside `initialize`, so clients have come to use several. */
static bool older_request_declares_apps(const tb_rpc *rpc)
{
    const tb_value *meta = tb_get(rpc->params, "_meta");
    return declares_apps(tb_get(rpc->params, "capabilities")) || declares_apps(meta) ||
           declares_apps(tb_get(meta, "clientCapabilities")) ||
           declares_apps(tb_get(meta, TB_MCP_META "clientCapabilities"));
}

static bool older_session_declares_apps(const tb_rpc *rpc)
{
    if (rpc->session)
        return rpc->session->shows_apps;
    return tb_str_ends(tb_pairs_get_nocase(rpc->request->headers, "Mcp-Session-Id"), APPS_MARK);
}

bool tb_client_shows_apps(const tb_rpc *rpc)
{
    if (!is_enabled(rpc, TB_UI_EXTENSION))
        return false;
    if (rpc->version->is_modern)
        return declares_apps(rpc->capabilities);
    return rpc->mcp->options.apps_for_older_clients || older_session_declares_apps(rpc) ||
           older_request_declares_apps(rpc);
}

bool tb_can_ask_person(const tb_value *capabilities)
{
    const tb_value *modes = tb_get(capabilities, "elicitation");
    return tb_is(modes, TB_OBJECT) && (tb_get(modes, "form") || !tb_get(modes, "url"));
}

static const char *new_session_id(const tb_rpc *rpc)
{
    const char *mark = older_request_declares_apps(rpc) ? APPS_MARK : "";
    return tb_format(rpc->arena, "%s%s", tb_random_uuid(rpc->arena), mark).data;
}

/* The member that passes on the nameless group's description, with its comma; or nothing. */
static const char *instructions(const tb_rpc *rpc)
{
    tb_str text = tb_catalog_group(rpc->view->catalog, TB_STR(""))->description;
    tb_buf member = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    if (text.len)
        tb_json_writef(&member, ",\"instructions\":%.*s", TB_STR_ARG(text));
    return tb_buf_str(&member).data;
}

void tb_on_initialize(tb_rpc *rpc)
{
    const tb_mcp_version *version = tb_mcp_version_named(tb_as_str(tb_get(rpc->params, "protocolVersion")));
    if (!version || version->is_modern)
        version = &tb_mcp_versions[TB_MCP_LAST_WITH_HANDSHAKE];
    rpc->version = version;
    if (rpc->session) {
        rpc->session->version = version;
        rpc->session->shows_apps = older_request_declares_apps(rpc);
        /* Not on SSE: a call's POST stays open until it is answered, so a client that posts one message at a time,
         * as Python's does, could never send the person's reply. */
        rpc->session->can_ask =
            rpc->request->transport == TB_MCP_STDIO && tb_can_ask_person(tb_get(rpc->params, "capabilities"));
    }
    if (version->has_session_id && rpc->request->transport != TB_MCP_STDIO)
        rpc->reply.session_id = new_session_id(rpc);
    const char *extensions = tb_client_shows_apps(rpc) ? ",\"extensions\":{\"" TB_UI_EXTENSION "\":{}}" : "";
    tb_str members =
        tb_format(rpc->arena, "\"protocolVersion\":\"%s\"," CAPABILITIES "%s},\"serverInfo\":" TB_SERVER_INFO "%s",
                  version->name, extensions, instructions(rpc));
    tb_answer(rpc, (tb_mcp_result){.members = members});
}

void tb_on_ping(tb_rpc *rpc)
{
    tb_answer(rpc, (tb_mcp_result){0});
}

void tb_on_discover(tb_rpc *rpc)
{
    static const char *const extensions[] = {TB_TOOLBOX_EXTENSION, TB_UI_EXTENSION};
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_buf_add_text(&members, "\"supportedVersions\":");
    tb_mcp_write_versions(&members);
    tb_buf_add_text(&members, "," CAPABILITIES ",\"extensions\":{");
    for (size_t i = 0; i < TB_COUNT(extensions); i++)
        if (is_enabled(rpc, extensions[i])) {
            tb_json_separate(&members);
            tb_json_writef(&members, "%s:{}", extensions[i]);
        }
    tb_buf_printf(&members, "}}%s", instructions(rpc));
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members), .cache_hints = rpc->group});
}
