#include "tool.h"

#include "base/json.h"

tb_str tbc_entry_name(const tb_value *entry)
{
    tb_str name = tb_as_str(tb_get(entry, "name"));
    return name.len && !tb_str_has_nul(name) ? name : (tb_str){0};
}

static const tb_value *meta_member(const tbx_tool *tool, const char *key, const char *older_key)
{
    const tb_value *meta = tb_get(&tool->entry, "_meta"), *found = tb_get(meta, key);
    return found ? found : tb_get(meta, older_key);
}

static const tb_value *service_list(const tb_value *value)
{
    return tb_is(value, TB_ARRAY) && value->array.count ? value : NULL;
}

/* A name that comes again replaces the earlier one, so a name in both schemas is secure. */
static void read_schema(tbx_tool *tool, const char *key, bool secure)
{
    const tb_value *schema = tb_get(&tool->entry, key);
    const tb_value *properties = tb_get(schema, "properties"), *required = tb_get(schema, "required");
    if (!tb_is(properties, TB_OBJECT))
        return;
    TB_EACH (property, properties->object) {
        tbc_param *param = tb_map_get(&tool->params_by_name, property->key);
        if (!param) {
            param = TB_NEW(&tool->arena, tbc_param);
            tb_map_put(&tool->arena, &tool->params_by_name, property->key, param);
            TB_PUSH(&tool->arena, &tool->params, param);
        }
        *param = (tbc_param){property->key, &property->value, .secure = secure};
    }
    if (!tb_is(required, TB_ARRAY))
        return;
    TB_EACH (name, required->array) {
        tbc_param *param = tb_map_get(&tool->params_by_name, tb_as_str(name));
        if (param)
            param->required = true;
    }
}

static void read_auth(tbx_tool *tool)
{
    tool->services = service_list(meta_member(tool, "com.google.cloud/authInvoke", "toolbox/authInvoke"));
    const tb_value *filled = meta_member(tool, "com.google.cloud/authParam", "toolbox/authParam");
    if (!tb_is(filled, TB_OBJECT))
        return;
    TB_EACH (member, filled->object) {
        tbc_param *param = tb_map_get(&tool->params_by_name, member->key);
        if (param && !param->secure)
            param->services = service_list(&member->value);
    }
}

const tbx_value *tbc_bound_value(const tbx_tool *tool, const tbc_param *param)
{
    return tbc_givens_find(&tool->bound[param->secure ? TBC_SECURE : TBC_PARAM], param->name);
}

bool tbc_is_for_model(const tbx_tool *tool, const tbc_param *param)
{
    return !param->secure && !param->services && !tbc_bound_value(tool, param);
}

static const char *schema_for_model(tbx_tool *tool)
{
    tb_value properties = tb_object(), required = tb_array();
    TB_EACH (param, tool->params) {
        if (!tbc_is_for_model(tool, *param))
            continue;
        TB_PUSH(&tool->arena, &properties.object, (tb_member){(*param)->name, *(*param)->schema});
        if ((*param)->required)
            tb_array_add(&tool->arena, &required, tb_string((*param)->name));
    }
    tb_buf schema = tb_buf_new(&tool->arena, TB_NO_LIMIT);
    tb_json_writef(&schema, "{\"type\":\"object\",\"properties\":%p,\"required\":%p}", (void *)&properties,
                   (void *)&required);
    return tb_buf_str(&schema).data;
}

typedef struct {
    tb_arena *arena;
    tb_names names;
    tb_map seen;
} service_set;

static void add_if_unmet(service_set *wanted, const tbx_tool *tool, const tb_value *services)
{
    if (!services)
        return;
    TB_EACH (service, services->array)
        if (tbc_givens_find(&tool->bound[TBC_TOKEN], tb_as_str(service)))
            return;
    TB_EACH (service, services->array)
        if (service->type == TB_STRING && !tb_map_put(wanted->arena, &wanted->seen, service->text, service))
            TB_PUSH(wanted->arena, &wanted->names, service->text.data);
}

tb_names tbc_wanted_services(tb_arena *arena, const tbx_tool *tool)
{
    service_set wanted = {.arena = arena};
    TB_EACH (param, tool->params)
        add_if_unmet(&wanted, tool, (*param)->services);
    add_if_unmet(&wanted, tool, tool->services);
    return wanted.names;
}

const tbx_value *tbc_bindings_list(const tbx_bindings *bindings, tbc_role role)
{
    if (!bindings)
        return NULL;
    return role == TBC_PARAM ? bindings->params : role == TBC_SECURE ? bindings->secure : bindings->tokens;
}

static bool can_bind(const tbc_param *param, tbc_role role)
{
    return param && !param->services && param->secure == (role == TBC_SECURE);
}

static tbx_tool *new_unbound(tbx_client *client, const tb_value *entry)
{
    tbx_tool *tool = tb_alloc_owner(sizeof *tool);
    tool->client = tbc_client_hold(client);
    tool->entry = tb_value_copy(&tool->arena, entry);
    tool->name = tbc_entry_name(&tool->entry).data;
    const char *description = tb_as_str(tb_get(&tool->entry, "description")).data;
    tool->description = description ? description : "";
    read_schema(tool, "inputSchema", false);
    read_schema(tool, "secureInputSchema", true);
    read_auth(tool);
    return tool;
}

static tbx_tool *finish(tbx_tool *tool, const tbx_bindings *bindings)
{
    tb_names wanted = tbc_wanted_services(&tool->arena, tool);
    for (tbc_role role = 0; role < (tbc_role)TBC_BINDING_ROLES; role++)
        TBC_EACH_GIVEN (given, tbc_bindings_list(bindings, role)) {
            tb_str name = tb_str_of(given->name);
            if (role == TBC_TOKEN ? tb_names_has(wanted, name)
                                  : can_bind(tb_map_get(&tool->params_by_name, name), role))
                tbc_givens_add(&tool->arena, &tool->bound[role], given);
        }
    tool->schema = schema_for_model(tool);
    return tool;
}

tbx_tool *tbc_tool_new(tbx_client *client, const tb_value *entry, const tbx_bindings *bindings)
{
    return finish(new_unbound(client, entry), bindings);
}

static tbx_tool *derive(const tbx_tool *old, const tbx_bindings *more)
{
    tbx_tool *tool = new_unbound(old->client, &old->entry);
    for (size_t role = 0; role < TBC_BINDING_ROLES; role++)
        TB_EACH (given, old->bound[role])
            tbc_givens_add(&tool->arena, &tool->bound[role], given);
    return finish(tool, more);
}

static bool check_token_header(const tbx_client *client, const char *service, tbx_error *err)
{
    tb_arena scratch = {0};
    tb_str name = tb_str_of(tbc_token_header(&scratch, service));
    bool ok = true;
    TB_EACH (header, client->headers)
        if (tb_str_is_nocase(name, header->name))
            ok = tbc_fail(err, TBX_USAGE, "Client header(s) `%s` already registered in client.", name.data);
    tb_arena_release(&scratch);
    return ok;
}

bool tbc_bindings_check(tbx_client *client, const tbx_bindings *bindings, tbx_error *err)
{
    for (tbc_role role = 0; role < (tbc_role)TBC_BINDING_ROLES; role++)
        if (!tbc_givens_check(tbc_bindings_list(bindings, role), role, err))
            return false;
    TBC_EACH_GIVEN (token, tbc_bindings_list(bindings, TBC_TOKEN)) {
        if (!check_token_header(client, token->name, err))
            return false;
        tbc_client_warn_if_plain(client);
    }
    return true;
}

static bool check_param(const tbx_tool *tool, const char *name, tbc_role role, tbx_error *err)
{
    const char *secure = role == TBC_SECURE ? "secure " : "";
    const tbc_param *param = tb_map_get(&tool->params_by_name, tb_str_of(name));
    if (tbc_givens_find(&tool->bound[role], tb_str_of(name)))
        return tbc_fail(err, TBX_USAGE, "cannot re-bind %sparameter: %sparameter '%s' is already bound", secure, secure,
                        name);
    if (can_bind(param, role))
        return true;
    if (!param || param->services)
        return tbc_fail(err, TBX_USAGE, "unable to bind %sparameters: no %sparameter named %s", secure, secure, name);
    return tbc_fail(err, TBX_USAGE, "parameter '%s' is a %s parameter; use %s instead", name,
                    param->secure ? "secure" : "regular", param->secure ? "tbx_bind_secure_params" : "tbx_bind_params");
}

static bool check_token(const tbx_tool *tool, const char *service, tbx_error *err)
{
    if (tbc_givens_find(&tool->bound[TBC_TOKEN], tb_str_of(service)))
        return tbc_fail(err, TBX_USAGE, "Authentication source(s) `%s` already registered in tool `%s`.", service,
                        tool->name);
    tb_arena scratch = {0};
    bool wanted = tb_names_has(tbc_wanted_services(&scratch, tool), tb_str_of(service));
    tb_arena_release(&scratch);
    if (!wanted)
        return tbc_fail(err, TBX_USAGE, "Authentication source(s) `%s` unused by tool `%s`.", service, tool->name);
    return true;
}

static tbx_tool *bind_more(const tbx_tool *tool, const tbx_bindings *more, tbc_role role, tbx_error *err)
{
    if (!tool) {
        tbc_fail(err, TBX_USAGE, "the tool is NULL");
        return NULL;
    }
    if (!tbc_bindings_check(tool->client, more, err))
        return NULL;
    TBC_EACH_GIVEN (given, tbc_bindings_list(more, role))
        if (!(role == TBC_TOKEN ? check_token(tool, given->name, err) : check_param(tool, given->name, role, err)))
            return NULL;
    return derive(tool, more);
}

tbx_tool *tbx_bind_params(const tbx_tool *tool, const tbx_value *values, tbx_error *err)
{
    return bind_more(tool, &(tbx_bindings){.params = values}, TBC_PARAM, err);
}

tbx_tool *tbx_bind_secure_params(const tbx_tool *tool, const tbx_value *values, tbx_error *err)
{
    return bind_more(tool, &(tbx_bindings){.secure = values}, TBC_SECURE, err);
}

tbx_tool *tbx_add_auth_tokens(const tbx_tool *tool, const tbx_value *tokens, tbx_error *err)
{
    return bind_more(tool, &(tbx_bindings){.tokens = tokens}, TBC_TOKEN, err);
}

const char *tbx_tool_name(const tbx_tool *tool)
{
    return tool ? tool->name : NULL;
}

const char *tbx_tool_description(const tbx_tool *tool)
{
    return tool ? tool->description : NULL;
}

const char *tbx_tool_schema(const tbx_tool *tool)
{
    return tool ? tool->schema : NULL;
}

void tbx_tool_free(tbx_tool *tool)
{
    if (!tool)
        return;
    tbx_client_free(tool->client);
    tb_arena_release(&tool->arena);
}
