#include "param/param.h"

#include "base/map.h"

const char *const tb_param_type_names[] = {"string", "integer", "float", "boolean", "array", "map", NULL};

const char *tb_param_type_name(tb_param_type type)
{
    return tb_param_type_names[type - TB_PARAM_STRING];
}

const tb_param *tb_params_find(tb_params params, tb_str name)
{
    TB_EACH (param, params)
        if (tb_str_is(name, param->name))
            return param;
    return NULL;
}

bool tb_params_have_claims(tb_params params)
{
    TB_EACH (param, params)
        if (param->claims.count)
            return true;
    return false;
}

bool tb_params_have_bound_header(tb_params params)
{
    TB_EACH (param, params)
        if (param->bound_header)
            return true;
    return false;
}

static bool check_origin(const tb_param *param, const tb_map *by_name, tb_error *err)
{
    const tb_param *origin = tb_map_get(by_name, tb_str_of(param->value_from));
    if (origin == param)
        return tb_fail(err, TB_ERR_CONFIG, "parameter \"%s\" cannot copy its value from itself", param->name);
    if (!origin)
        return tb_fail(err, TB_ERR_CONFIG, "parameter \"%s\": \"valueFromParam\" names \"%s\", which is not declared",
                       param->name, param->value_from);
    return true;
}

bool tb_params_check_together(tb_params params, tb_error *err)
{
    tb_arena scratch = {0};
    tb_map by_name = {0};
    bool ok = true;
    TB_EACH (param, params)
        if (ok && tb_map_put(&scratch, &by_name, tb_str_of(param->name), param))
            ok = tb_fail(err, TB_ERR_CONFIG, "parameter \"%s\" is declared twice; names must be unique", param->name);
    TB_EACH (param, params)
        if (ok && param->value_from)
            ok = check_origin(param, &by_name, err);
    tb_arena_release(&scratch);
    return ok;
}
