#include "engine/call.h"

const tb_value *tb_call_argument(const tb_call *call, const char *name)
{
    static const tb_value absent = {.type = TB_NULL};
    const tb_value *value = tb_get(&call->arguments, name);
    return value ? value : &absent;
}

tb_value tb_call_object(const tb_call *call, tb_params params)
{
    tb_value object = tb_object();
    TB_EACH (param, params)
        tb_object_add(call->arena, &object, param->name, *tb_call_argument(call, param->name));
    return object;
}

tb_value *tb_call_values(const tb_call *call, tb_params params)
{
    tb_value *values = TB_NEW_ARRAY(call->arena, tb_value, params.count);
    for (size_t i = 0; i < params.count; i++)
        values[i] = *tb_call_argument(call, params.items[i].name);
    return values;
}

bool tb_call_take_token(tb_call *call, const char *header, tb_error *err)
{
    tb_str rest = tb_str_trim(tb_pairs_get_nocase(call->headers, header)), scheme;
    if (!rest.len)
        return tb_fail(err, TB_ERR_AUTH, "missing access token in the '%s' header", header);
    tb_str_next(&rest, ' ', &scheme);
    if (!tb_str_is_nocase(scheme, "Bearer") || !rest.len || tb_str_contains(rest, " "))
        return tb_fail(err, TB_ERR_AUTH, "the '%s' header must be in the format 'Bearer <token>'", header);
    call->caller_token = tb_str_copy(call->arena, rest);
    return true;
}

tb_duration tb_call_timeout(const tb_call *call)
{
    return call->policy->timeout;
}

int64_t tb_call_max_bytes_billed(const tb_call *call)
{
    return call->policy->max_bytes_billed;
}

bool tb_fail_open_transaction(tb_error *err)
{
    return tb_fail(err, TB_ERR_TOOL,
                   "the call left a transaction open, so it was rolled back: a transaction cannot span calls");
}

bool tb_fail_stopped(tb_error *err)
{
    return tb_fail(err, TB_ERR_CANCELLED, "the call was stopped");
}
