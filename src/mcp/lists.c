/* The methods that list. A list is written once for each kind of client, and then served as those bytes. */
#include "mcp/listing.h"
#include "mcp/rpc.h"

enum { WORTH_A_MIRROR = 16 << 10, MAX_MIRRORS = 16 }; /* each takes a file descriptor */

typedef struct {
    tb_str text; /* the result's members, and all that follows them */
    size_t members_len;
    const int *mirror;
} listing;

static tb_client_kind client_kind_of(const tb_rpc *rpc)
{
    return (tb_client_kind){
        .version = rpc->version,
        .sees_secure_tools = tb_declared_extension(rpc, TB_TOOLBOX_EXTENSION) != NULL,
        .sees_ui = tb_client_shows_apps(rpc),
        .bindings = rpc->request->bindings.count ? &rpc->request->bindings : NULL,
    };
}

static listing write_listing(tb_rpc *rpc, tb_list_kind kind, const tb_group *group, const tb_client_kind *client)
{
    tb_buf text = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_write_listing(&text, kind, group, client);
    tb_str members = tb_buf_str(&text);
    tb_buf_add(&text, tb_result_ending(rpc, (tb_mcp_result){.members = members, .cache_hints = group}));
    return (listing){.text = tb_buf_str(&text), .members_len = members.len};
}

static listing listing_of(tb_rpc *rpc, tb_list_kind kind, const tb_group *group)
{
    tb_view *view = rpc->view;
    tb_client_kind client = client_kind_of(rpc);
    if (client.bindings && kind == TB_LIST_TOOLS) /* clients choose their URLs, so these lists are not kept */
        return write_listing(rpc, kind, group, &client);
    const uintptr_t traits[] = {(uintptr_t)group, (uintptr_t)client.version,
                                (uintptr_t)kind << 2 | (uintptr_t)client.sees_secure_tools << 1 | client.sees_ui};
    tb_str key = {(const char *)traits, sizeof traits};
    listing *kept = tb_map_get(&view->listings, key);
    if (kept)
        return *kept;

    kept = TB_NEW(&view->arena, listing);
    *kept = write_listing(rpc, kind, group, &client);
    kept->text = tb_str_copy(&view->arena, kept->text);
    if (rpc->request->transport != TB_MCP_STDIO && kept->text.len >= WORTH_A_MIRROR && view->mirrors < MAX_MIRRORS) {
        kept->mirror = tb_mirror_new(&view->arena, kept->text);
        view->mirrors++;
    }
    tb_map_put(&view->arena, &view->listings, tb_str_copy(&view->arena, key), kept);
    return *kept;
}

static void answer_list(tb_rpc *rpc, tb_list_kind kind)
{
    listing list = listing_of(rpc, kind, rpc->group);
    tb_answer_kept(rpc, list.text, list.mirror);
}

void tb_on_tools_list(tb_rpc *rpc)
{
    answer_list(rpc, TB_LIST_TOOLS);
}

void tb_on_prompts_list(tb_rpc *rpc)
{
    answer_list(rpc, TB_LIST_PROMPTS);
}

void tb_on_resources_list(tb_rpc *rpc)
{
    answer_list(rpc, TB_LIST_RESOURCES);
}

void tb_on_templates_list(tb_rpc *rpc)
{
    answer_list(rpc, TB_LIST_TEMPLATES);
}

void tb_on_groups_list(tb_rpc *rpc)
{
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_buf_add_text(&members, "\"groups\":[");
    TB_EACH (group, rpc->view->catalog->groups) {
        if (!*(*group)->name)
            continue;
        tb_json_separate(&members);
        tb_json_writef(&members, "{\"name\":%s", (*group)->name);
        if ((*group)->description.len)
            tb_json_writef(&members, ",\"description\":%.*s", TB_STR_ARG((*group)->description));
        tb_buf_add_char(&members, '}');
    }
    tb_buf_add_char(&members, ']');
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members)});
}

void tb_on_groups_get(tb_rpc *rpc)
{
    const tb_group *group = tb_catalog_group(rpc->view->catalog, rpc->target);
    if (!group) {
        tb_answer_unknown(rpc, "group");
        return;
    }
    tb_buf members = tb_buf_new(rpc->arena, TB_NO_LIMIT);
    tb_json_writef(&members, "\"name\":%s", group->name);
    for (tb_list_kind kind = TB_LIST_TOOLS; kind <= TB_LIST_TEMPLATES; kind++) {
        tb_buf_add_char(&members, ',');
        listing list = listing_of(rpc, kind, group);
        tb_buf_add(&members, tb_str_slice(list.text, 0, list.members_len));
    }
    tb_answer(rpc, (tb_mcp_result){.members = tb_buf_str(&members), .cache_hints = group});
}
