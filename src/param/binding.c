/* Both fields are looked for by their keys. One whose variable is empty decodes as absent, and would otherwise leave
 * an ordinary parameter that a model can set. */
#include "param/binding.h"

#include "config/yaml.h"
#include "net/http_client.h"

static const char *conflicting_field(const tb_param *param)
{
    if (param->claims.count)
        return "authServices";
    if (param->value_from)
        return "valueFromParam";
    if (param->fallback.type != TB_NULL)
        return "default";
    return param->optional ? "required: false" : NULL;
}

static bool has_literal_part(const tb_node *node)
{
    if (node->kind == TB_NODE_SCALAR)
        return !node->substituted;
    if (node->kind == TB_NODE_MAP) {
        TB_EACH (entry, node->entries)
            if (has_literal_part(entry->value))
                return true;
        return false;
    }
    TB_EACH (item, node->items)
        if (has_literal_part(*item))
            return true;
    return false;
}

static bool has_unset_variable(const tb_node *node)
{
    if (node->kind == TB_NODE_LIST)
        TB_EACH (item, node->items)
            if (has_unset_variable(*item))
                return true;
    if (node->kind == TB_NODE_MAP)
        TB_EACH (entry, node->entries)
            if (has_unset_variable(entry->value))
                return true;
    return node->unresolved;
}

/* A scalar is read as a header's text is, so that 007 stays "007" for a string, and is 7 for an integer. */
static bool read_value(tb_decoder *decoder, const tb_node *node, tb_param *param)
{
    tb_arena *arena = decoder->arena;
    param->bound_value_is_literal = has_literal_part(node);
    if (has_unset_variable(node)) {
        param->bound_value = tb_string(TB_STR("(unset)")); /* such a catalog is only described, and never called */
        return true;
    }
    tb_error err = {.arena = arena};
    tb_value checked;
    bool ok;
    if (node->kind == TB_NODE_SCALAR) {
        ok = tb_param_check_text(arena, param, tb_str_copy(arena, node->text), &checked, &err);
    } else {
        tb_value given = tb_node_value(arena, node);
        ok = tb_param_check_private(arena, param, &given, &checked, &err);
    }
    if (!ok)
        return tb_reject(decoder, node, "\"boundValue\" breaks the parameter's own rules: %s", err.message.data);
    param->bound_value = checked;
    return true;
}

static bool check_header(tb_decoder *decoder, const tb_node *node, const tb_param *param)
{
    if (!node->unresolved && !tb_http_is_token(param->bound_header))
        return tb_reject(decoder, node, "\"boundHeader\" must be the name of a header, such as X-Tenant-Id");
    if (tb_str_starts(tb_str_lower(decoder->arena, tb_str_of(param->bound_header)), "mcp-"))
        return tb_reject(decoder, node,
                         "\"boundHeader\" cannot be one of MCP's own, which a client fills from the call");
    return true;
}

bool tb_param_read_binding(tb_decoder *decoder, const tb_node *map, tb_param *param)
{
    const tb_entry *value = tb_node_entry(map, "boundValue"), *header = tb_node_entry(map, "boundHeader");
    if (!value && !header)
        return true;
    const tb_entry *entry = value ? value : header;
    const char *key = entry->key->text.data, *conflict = value && header ? "boundHeader" : conflicting_field(param);
    if (conflict)
        return tb_reject(decoder, entry->key, "\"%s\" cannot go with \"%s\"", key, conflict);
    const tb_node *node = entry->value;
    if (node->kind == TB_NODE_SCALAR && !tb_str_trim(tb_node_text(node)).len)
        return tb_reject(decoder, entry->key, "\"%s\" is empty", key);

    param->secure = true; /* while the value is checked, so that no message quotes it */
    bool ok = value ? read_value(decoder, node, param) : check_header(decoder, node, param);
    param->secure = false; /* the client supplies nothing, so the tool is listed for every client */
    return ok;
}
