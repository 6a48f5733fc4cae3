#include "call.h"

#include "base/json.h"
#include "reply.h"

static bool check_auth(tb_arena *arena, const tbx_tool *tool, tbx_error *err)
{
    tb_names wanted = tbc_wanted_services(arena, tool);
    tb_buf list = tb_buf_new(arena, TB_NO_LIMIT);
    TB_EACH (service, wanted)
        tb_buf_printf(&list, "%s%s", list.len ? "," : "", *service);
    if (wanted.count)
        return tbc_fail(err, TBX_AUTH,
                        "One or more of the following authn services are required to invoke this tool: %s",
                        tb_buf_str(&list).data);
    return true;
}

static bool secure_is_missing(const tbx_tool *tool, const char *names, tbx_error *err)
{
    return tbc_fail(err, TBX_USAGE, "Missing required secure parameter(s) ['%s'] for tool '%s'", names, tool->name);
}

static bool check_secure(tb_arena *arena, const tbx_tool *tool, tbx_error *err)
{
    tb_buf missing = tb_buf_new(arena, TB_NO_LIMIT);
    size_t count = 0;
    TB_EACH (param, tool->params) {
        if ((*param)->secure && (*param)->required && !tbc_bound_value(tool, *param)) {
            tb_buf_printf(&missing, "%s%s", count ? "', '" : "", (*param)->name.data);
            count++;
        }
    }
    if (count)
        return secure_is_missing(tool, tb_buf_str(&missing).data, err);
    return true;
}

/* What `value` should be and is not, or NULL. A type that is not known here is left to the server. */
static const char *unmet_type(tb_str type, const tb_value *value)
{
    static const struct {
        const char *name, *noun;
        tb_type type;
    } types[] = {
        {"string", "a string", TB_STRING}, {"number", "a number", TB_NUMBER},  {"boolean", "a boolean", TB_BOOL},
        {"array", "an array", TB_ARRAY},   {"object", "an object", TB_OBJECT},
    };
    int64_t whole;
    if (tb_str_is(type, "integer"))
        return tb_as_int(value, &whole) ? NULL : "a whole number within 64 bits";
    for (size_t i = 0; i < TB_COUNT(types); i++)
        if (tb_str_is(type, types[i].name) && value->type != types[i].type)
            return types[i].noun;
    return NULL;
}

/* The server's schema for one place in an argument. It is looked up once, however many values stand there. */
typedef struct shape {
    tb_str type;
    const struct shape *inner; /* of an array's items or a map's values */
} shape;

static const shape *shape_of(tb_arena *arena, const tb_value *schema)
{
    if (!tb_is(schema, TB_OBJECT))
        return NULL;
    shape *made = TB_NEW(arena, shape);
    made->type = tb_as_str(tb_get(schema, "type"));
    if (tb_str_is(made->type, "array"))
        made->inner = shape_of(arena, tb_get(schema, "items"));
    else if (tb_str_is(made->type, "object") && !tb_get(schema, "properties"))
        made->inner = shape_of(arena, tb_get(schema, "additionalProperties"));
    return made;
}

/* The message has no part of the value, not even a key, since it may be secure. */
static bool check_type(const tbc_param *param, const shape *wanted, const tb_value *value, const char *place,
                       tbx_error *err)
{
    if (!wanted)
        return true;
    const char *noun = unmet_type(wanted->type, value);
    if (noun)
        return tbc_fail(err, TBX_USAGE, "%sparameter '%s' must be %s, not %s", place, param->name.data, noun,
                        tb_is_number(value) && tb_str_is(wanted->type, "integer") ? "another number"
                                                                                  : tb_value_noun(value));
    if (value->type == TB_ARRAY)
        TB_EACH (item, value->array)
            if (!check_type(param, wanted->inner, item, "each item of ", err))
                return false;
    if (value->type == TB_OBJECT)
        TB_EACH (member, value->object)
            if (!check_type(param, wanted->inner, &member->value, "each value of ", err))
                return false;
    return true;
}

/* Adds the value to `object`, unless it is absent or null. */
static bool take(const tbc_request *request, const tbx_tool *tool, const tbc_param *param, const tb_value *value,
                 tb_value *object)
{
    if (tb_is_missing(value) && !param->required)
        return true;
    if (tb_is_missing(value))
        return param->secure ? secure_is_missing(tool, param->name.data, request->err)
                             : tbc_fail(request->err, TBX_USAGE, "missing required parameter '%s'", param->name.data);
    TB_PUSH(request->arena, &object->object, (tb_member){param->name, *value});
    return check_type(param, shape_of(request->arena, param->schema), value, "", request->err);
}

/* A name that is not the model's to give is reported before an unknown one. */
static bool check_names(const tbx_tool *tool, const tb_value *given, tbx_error *err)
{
    const tb_member *unknown = NULL;
    TB_EACH (member, given->object) {
        const tbc_param *param = tb_map_get(&tool->params_by_name, member->key);
        if (param && !tbc_is_for_model(tool, param))
            return tbc_fail(err, TBX_USAGE, "unexpected parameter '%s' provided", member->key.data);
        if (!param && !unknown)
            unknown = member;
    }
    if (unknown)
        return tbc_fail(err, TBX_USAGE, "unexpected parameter '%s' provided", unknown->key.data);
    return true;
}

/* What is sent is written anew from the checked values, so the server cannot read the model's text another way. */
static bool take_arguments(tbc_request *request, const tbx_tool *tool, const char *json, tb_value *arguments)
{
    tb_error cause = {.arena = request->arena};
    tb_str text = tb_str_of(json);
    const tb_value *given = tb_json_parse(request->arena, tb_str_trim(text).len ? text : TB_STR("{}"), &cause);
    if (!tb_is(given, TB_OBJECT))
        return tbc_fail(request->err, TBX_USAGE, "the arguments are not a JSON object: %s",
                        given ? tb_format(request->arena, "they are %s", tb_value_noun(given)).data
                              : cause.message.data);
    if (!check_names(tool, given, request->err))
        return false;
    tb_map by_name = {0};
    TB_EACH (member, given->object)
        tb_map_put(request->arena, &by_name, member->key, &member->value);
    TB_EACH (param, tool->params)
        if (tbc_is_for_model(tool, *param) &&
            !take(request, tool, *param, tb_map_get(&by_name, (*param)->name), arguments))
            return false;
    return true;
}

static bool take_bound(tbc_request *request, const tbx_tool *tool, tbc_role role, tb_value *object)
{
    TB_EACH (given, tool->bound[role]) {
        const tb_value *value = tbc_resolve(request->arena, given, role, request->err);
        if (!value || !take(request, tool, tb_map_get(&tool->params_by_name, tb_str_of(given->name)), value, object))
            return false;
    }
    return true;
}

static void add_params(tbc_request *request, tb_value arguments, tb_value secure)
{
    tb_arena *arena = request->arena;
    tb_object_add(arena, &request->params, "name", tb_string(tb_str_of(request->tool_name)));
    tb_object_add(arena, &request->params, "arguments", arguments);
    if (!secure.object.count)
        return;
    tb_object_add(arena, &request->params, "secureArguments", secure);
    request->needs_modern = true;
    TB_EACH (member, secure.object)
        tb_redactor_add_secret(&request->secrets, arena, &member->value);
    TB_EACH (member, arguments.object)
        tb_redactor_add_decoy(&request->secrets, arena, &member->value);
}

bool tbc_prepare_call(tb_arena *arena, const tbx_tool *tool, const char *arguments_json, tbc_request *request,
                      tbx_error *err)
{
    *request = (tbc_request){tool->client, arena, err, "tools/call", .tool_name = tool->name, .params = tb_object()};
    tb_value arguments = tb_object(), secure = tb_object();
    if (!check_auth(arena, tool, err) || !check_secure(arena, tool, err))
        return false;
    if (!take_arguments(request, tool, arguments_json, &arguments))
        return false;
    /* The getters come last, so that none runs for a call that is refused anyway. */
    if (!take_bound(request, tool, TBC_PARAM, &arguments) || !take_bound(request, tool, TBC_SECURE, &secure))
        return false;
    TB_EACH (token, tool->bound[TBC_TOKEN])
        if (!tbc_request_add_header(request, token, TBC_TOKEN))
            return false;
    add_params(request, arguments, secure);
    return true;
}

tbx_result *tbx_call(const tbx_tool *tool, const char *arguments_json, tbx_error *err)
{
    if (!tool) {
        tbc_fail(err, TBX_USAGE, "the tool is NULL");
        return NULL;
    }
    tb_arena scratch = {0};
    tbc_request request;
    const tb_value *answer =
        tbc_prepare_call(&scratch, tool, arguments_json, &request, err) ? tbc_request_send(&request) : NULL;
    tbx_result *result = answer ? tbc_result_read(answer, err) : NULL;
    tb_arena_release(&scratch);
    return result;
}
