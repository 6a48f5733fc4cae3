#include "load.h"

#include "base/buf.h"
#include "reply.h"
#include "request.h"

#include <stdlib.h>

/* A tool takes some KiB however short its entry is, so the ceiling on bytes is not enough. */
enum { TOOLSET_MAX = 10000 };

static const tb_value *entries_of(const tb_value *listing, tbx_error *err)
{
    const tb_value *entries = tb_get(listing, "tools");
    if (!tb_is(entries, TB_ARRAY)) {
        tbc_malformed(err, "the result has no list of tools");
        return NULL;
    }
    TB_EACH (entry, entries->array)
        if (!tbc_entry_name(entry).data) {
            tbc_malformed(err, "a tool has no name");
            return NULL;
        }
    return entries;
}

static tb_names unused_names(tb_arena *arena, tbx_tool *const *tools, const tbx_bindings *bindings, tbc_role role)
{
    tb_names unused = {0};
    TBC_EACH_GIVEN (given, tbc_bindings_list(bindings, role)) {
        tbx_tool *const *user = tools;
        while (*user && !tbc_givens_find(&(*user)->bound[role], tb_str_of(given->name)))
            user++;
        if (!*user)
            TB_PUSH(arena, &unused, given->name);
    }
    tb_names_sort(&unused);
    return unused;
}

/* Some tool of `tools`, which ends with NULL, must have taken each binding. */
static bool check_used(tbx_tool *const *tools, const tbx_bindings *bindings, bool is_toolset, const char *name,
                       tbx_error *err)
{
    static const struct {
        tbc_role role;
        const char *noun;
    } kinds[] = {{TBC_TOKEN, "auth tokens"}, {TBC_PARAM, "bound parameters"}, {TBC_SECURE, "secure parameters"}};
    tb_arena scratch = {0};
    tb_buf faults = tb_buf_new(&scratch, TB_NO_LIMIT);
    for (size_t i = 0; i < TB_COUNT(kinds); i++) {
        tb_names unused = unused_names(&scratch, tools, bindings, kinds[i].role);
        if (unused.count)
            tb_buf_printf(&faults, "%sunused %s%s: %s", faults.len ? "; " : "", kinds[i].noun,
                          is_toolset ? " could not be applied to any tool" : "", tb_names_join(&scratch, unused, ", "));
    }
    bool ok = !faults.len;
    if (!ok)
        tbc_fail(err, TBX_USAGE, "Validation failed for %s '%s': %s.", is_toolset ? "toolset" : "tool", name,
                 tb_buf_str(&faults).data);
    tb_arena_release(&scratch);
    return ok;
}

static bool check_used_by(tbx_tool *tool, const tbx_bindings *bindings, tbx_error *err)
{
    return check_used((tbx_tool *[]){tool, NULL}, bindings, false, tool->name, err);
}

tbx_tool *tbc_pick_tool(tbx_client *client, const tb_value *listing, const char *name, const tbx_bindings *bindings,
                        tbx_error *err)
{
    const tb_value *entries = entries_of(listing, err);
    if (!entries)
        return NULL;
    TB_EACH (entry, entries->array) {
        if (!tb_str_is(tbc_entry_name(entry), name))
            continue;
        tbx_tool *tool = tbc_tool_new(client, entry, bindings);
        if (check_used_by(tool, bindings, err))
            return tool;
        tbx_tool_free(tool);
        return NULL;
    }
    tbc_fail(err, TBX_USAGE, "Tool '%s' not found.", name);
    return NULL;
}

tbx_tool **tbc_make_toolset(tbx_client *client, const tb_value *listing, const char *name, const tbx_bindings *bindings,
                            bool strict, tbx_error *err)
{
    const tb_value *entries = entries_of(listing, err);
    if (!entries)
        return NULL;
    if (entries->array.count > TOOLSET_MAX) {
        tbc_fail(err, TBX_RPC, "the toolset exceeds the limit of %d tools", TOOLSET_MAX);
        return NULL;
    }
    tbx_tool **tools = tb_must(calloc(entries->array.count + 1, sizeof *tools));
    bool ok = true;
    for (size_t i = 0; ok && i < entries->array.count; i++) {
        tools[i] = tbc_tool_new(client, &entries->array.items[i], bindings);
        if (strict)
            ok = check_used_by(tools[i], bindings, err);
    }
    if (ok && check_used(tools, bindings, true, name ? name : "default", err))
        return tools;
    tbx_toolset_free(tools);
    return NULL;
}

void tbx_toolset_free(tbx_tool **tools)
{
    for (tbx_tool **tool = tools; tool && *tool; tool++)
        tbx_tool_free(*tool);
    free(tools);
}

static const tb_value *list_tools(tb_arena *arena, tbx_client *client, const char *toolset,
                                  const tbx_bindings *bindings, tbx_error *err)
{
    tbc_request request = {client, arena, err, "tools/list", .toolset = toolset, .params = tb_object()};
    if (!client)
        tbc_fail(err, TBX_USAGE, "the client is NULL");
    else if (toolset && tb_words_index(TB_WORDS(".", ".."), tb_str_of(toolset)) >= 0) /* they would name another path */
        tbc_fail(err, TBX_USAGE, "'%s' is no name for a toolset", toolset);
    else if (tbc_bindings_check(client, bindings, err))
        return tbc_request_send(&request);
    return NULL;
}

tbx_tool *tbx_load_tool(tbx_client *client, const char *name, const tbx_bindings *bindings, tbx_error *err)
{
    if (!name) {
        tbc_fail(err, TBX_USAGE, "the tool's name is NULL");
        return NULL;
    }
    tb_arena scratch = {0};
    const tb_value *listing = list_tools(&scratch, client, NULL, bindings, err);
    tbx_tool *tool = listing ? tbc_pick_tool(client, listing, name, bindings, err) : NULL;
    tb_arena_release(&scratch);
    return tool;
}

tbx_tool **tbx_load_toolset(tbx_client *client, const char *name, const tbx_bindings *bindings, bool strict,
                            tbx_error *err)
{
    const char *toolset = name && *name ? name : NULL;
    tb_arena scratch = {0};
    const tb_value *listing = list_tools(&scratch, client, toolset, bindings, err);
    tbx_tool **tools = listing ? tbc_make_toolset(client, listing, toolset, bindings, strict, err) : NULL;
    tb_arena_release(&scratch);
    return tools;
}
