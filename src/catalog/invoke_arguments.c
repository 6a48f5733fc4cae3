#include "catalog/invoke_arguments.h"

#include "auth/identity.h"
#include "base/encoding.h"
#include "net/request.h"

#define INVALID "provided parameters were invalid"

enum { MAX_SHOWN_KEY = 128, MAX_SPELLCHECKED_KEYS = 32 };

static const tb_value no_arguments = {.type = TB_OBJECT};

static const tb_value *object_or_empty(const tb_value *value)
{
    return tb_is(value, TB_OBJECT) ? value : &no_arguments;
}

bool tb_check_secure_placement(const tb_invocation *invocation, tb_error *err)
{
    if (invocation->arguments_are_trusted)
        return true;
    tb_params params = invocation->tool->params;
    TB_EACH (param, params)
        if (param->secure && tb_get(invocation->arguments, param->name))
            return tb_fail(err, TB_ERR_REQUEST,
                           "parameter \"%s\" is secure and must not be passed in standard arguments", param->name);
    TB_EACH (member, object_or_empty(invocation->secure_arguments)->object) {
        const tb_param *param = tb_params_find(params, member->key);
        tb_str name = tb_utf8_clip(member->key, MAX_SHOWN_KEY);
        if (!param || !param->secure)
            return tb_fail(err, TB_ERR_REQUEST,
                           "parameter \"%.*s\" is not secure and must not be passed in secureArguments",
                           TB_STR_ARG(name));
    }
    TB_EACH (param, params)
        if (param->secure && !param->value_from && !tb_get(invocation->secure_arguments, param->name) &&
            !tb_pairs_get(invocation->bindings, param->name).data)
            return tb_fail(err, TB_ERR_TOOL, INVALID ": parameter \"%s\" is required", param->name);
    return true;
}

static bool check_bindings_stand(const tb_invocation *invocation, tb_error *err)
{
    TB_EACH (binding, invocation->bindings)
        if (tb_get(invocation->arguments, binding->name) || tb_get(invocation->secure_arguments, binding->name))
            return tb_fail(err, TB_ERR_TOOL,
                           "parameter \"%s\" is bound by URL and cannot be provided in client arguments",
                           binding->name);
    return true;
}

/* The command line has no headers, so there the argument stands in for one. */
static bool takes_argument_for_header(const tb_invocation *invocation, const tb_param *param)
{
    return param->bound_header && invocation->arguments_are_trusted &&
           !tb_pairs_get_nocase(invocation->headers, param->bound_header).data;
}

/* Ignoring the client's value would answer with one tenant's rows to a call that named another. */
static bool check_bound_params_stand(const tb_invocation *invocation, tb_error *err)
{
    TB_EACH (param, invocation->tool->params) {
        if (!tb_param_is_bound(param) || takes_argument_for_header(invocation, param))
            continue;
        if (tb_get(invocation->arguments, param->name) || tb_pairs_get(invocation->bindings, param->name).data)
            return tb_fail(err, TB_ERR_TOOL,
                           "parameter \"%s\" is set by the server and cannot be provided; leave it out", param->name);
    }
    return true;
}

static bool take_header(const tb_invocation *invocation, const tb_param *param, tb_value *out, tb_error *err)
{
    tb_str text = tb_str_trim(tb_only_header(invocation->headers, param->bound_header));
    if (text.len && tb_utf8_is_valid(text))
        return tb_param_check_text(invocation->arena, param, text, out, err);
    const char *fault = "is missing";
    if (text.data)
        fault = text.len ? "is not UTF-8" : "is empty";
    else if (tb_pairs_get_nocase(invocation->headers, param->bound_header).data)
        fault = "was sent more than once";
    return tb_fail(err, TB_ERR_CLAIM, "parameter \"%s\" comes from the header %s, which %s", param->name,
                   param->bound_header, fault);
}

static bool take_claim(const tb_invocation *invocation, const tb_param *param, tb_value *out, tb_error *err)
{
    TB_EACH (claim, param->claims) {
        const tb_value *claims = tb_identity_claims(invocation->identity, claim->service);
        if (!claims)
            continue;
        const tb_value *value = tb_claim_at(claims, tb_str_of(claim->field));
        if (tb_is_missing(value))
            return tb_fail(err, TB_ERR_CLAIM, "parameter \"%s\" needs the claim \"%s\", which the token lacks",
                           param->name, claim->field);
        return tb_param_check_claim(invocation->arena, param, value, out, err);
    }
    return tb_fail(err, TB_ERR_CLAIM, "parameter \"%s\" comes from a token: missing or invalid authentication header",
                   param->name);
}

static bool take(const tb_invocation *invocation, const tb_param *param, struct tb_argument *out, tb_error *err)
{
    out->is_private = tb_param_is_hidden(param);
    if (param->claims.count)
        return take_claim(invocation, param, &out->value, err);
    if (param->bound_value.type != TB_NULL) {
        out->value = param->bound_value;
        return true;
    }
    if (param->bound_header && !takes_argument_for_header(invocation, param))
        return take_header(invocation, param, &out->value, err);
    tb_str bound = tb_pairs_get(invocation->bindings, param->name);
    if (bound.data)
        return tb_param_check_text(invocation->arena, param, bound, &out->value, err);
    bool is_apart = param->secure && !invocation->arguments_are_trusted;
    const tb_value *given = tb_get(is_apart ? invocation->secure_arguments : invocation->arguments, param->name);
    return tb_param_check(invocation->arena, param, given, &out->value, err);
}

static bool take_copy(const tb_invocation *invocation, const tb_param *param, struct tb_argument *out, tb_error *err)
{
    tb_params params = invocation->tool->params;
    const tb_param *origin = param;
    for (size_t steps = 0; origin->value_from && steps < params.count; steps++) /* a circle copies nothing */
        origin = tb_params_find(params, tb_str_of(origin->value_from));
    struct tb_argument copied = invocation->gathered[origin - params.items];
    out->is_private = copied.is_private || tb_param_is_hidden(param);
    if (copied.value.type == TB_NULL && param->fallback.type == TB_NULL)
        return true; /* the origin is optional, and no caller could give the copy instead */
    if (out->is_private)
        return tb_param_check_private(invocation->arena, param, &copied.value, &out->value, err);
    return tb_param_check(invocation->arena, param, &copied.value, &out->value, err);
}

/* Unknown arguments are ignored, so a misspelt filter would otherwise vanish without a word. */
static tb_str find_misspelling(const tb_invocation *invocation)
{
    tb_params params = invocation->tool->params;
    const tb_value *arguments = object_or_empty(invocation->arguments);
    for (size_t i = 0; i < TB_MIN(arguments->object.count, MAX_SPELLCHECKED_KEYS); i++) {
        tb_str key = arguments->object.items[i].key;
        if (key.len > MAX_SHOWN_KEY || tb_params_find(params, key))
            continue;
        tb_names unused = {0};
        TB_EACH (param, params)
            if (!tb_param_is_private(param) && !param->value_from && !tb_get(arguments, param->name) &&
                !tb_pairs_get(invocation->bindings, param->name).data)
                TB_PUSH(invocation->arena, &unused, param->name);
        const char *meant = tb_names_nearest(unused, key);
        if (meant)
            return tb_format(invocation->arena, "argument \"%.*s\" is unknown and was ignored; did you mean \"%s\"?",
                             TB_STR_ARG(key), meant);
    }
    return (tb_str){0};
}

/* The first fault is the one reported. The rest are taken all the same, so that the audit log can name the tenant. */
static bool take_all(tb_invocation *invocation, tb_error *err)
{
    tb_params params = invocation->tool->params;
    tb_error later = {.arena = invocation->arena};
    bool ok = true;
    for (size_t i = 0; i < params.count; i++) {
        struct tb_argument *argument = &invocation->gathered[i];
        if (params.items[i].value_from)
            continue;
        argument->is_valid = take(invocation, &params.items[i], argument, ok ? err : &later);
        ok &= argument->is_valid;
    }
    for (size_t i = 0; ok && i < params.count; i++) {
        struct tb_argument *argument = &invocation->gathered[i];
        if (!params.items[i].value_from)
            continue;
        argument->is_valid = take_copy(invocation, &params.items[i], argument, err);
        ok = argument->is_valid;
    }
    return ok;
}

bool tb_gather_arguments(tb_invocation *invocation, tb_error *err)
{
    if (!check_bindings_stand(invocation, err) || !check_bound_params_stand(invocation, err))
        return false;
    invocation->gathered = TB_NEW_ARRAY(invocation->arena, struct tb_argument, invocation->tool->params.count);
    invocation->notice = find_misspelling(invocation);
    if (take_all(invocation, err))
        return true;
    if (invocation->notice.data)
        err->message = tb_format(err->arena, "%s (%s)", err->message.data, invocation->notice.data);
    return tb_wrap(err, INVALID);
}
