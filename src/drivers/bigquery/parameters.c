#include "drivers/bigquery/parameters.h"

#include "base/json.h"

/* Whether @name is in the text as a whole word. As in upstream, strings and comments count too. */
static bool is_named_in(tb_str sql, const char *name)
{
    for (size_t i = 0; i < sql.len; i++) {
        if (sql.data[i] != '@' || !tb_str_starts(tb_str_from(sql, i + 1), name))
            continue;
        size_t end = i + 1 + strlen(name);
        if (end == sql.len || !tb_is_word(sql.data[end]))
            return true;
    }
    return false;
}

static const char *scalar_type(tb_param_type type)
{
    switch (type) {
    case TB_PARAM_STRING:
        return "STRING";
    case TB_PARAM_INTEGER:
        return "INT64";
    case TB_PARAM_FLOAT:
        return "FLOAT64";
    case TB_PARAM_BOOLEAN:
        return "BOOL";
    default:
        return NULL;
    }
}

static void write_scalar(tb_buf *json, const tb_value *value)
{
    if (tb_is_missing(value)) {
        tb_buf_add_text(json, "{\"value\":null}");
        return;
    }
    tb_str text = value->type == TB_STRING ? value->text : tb_json_text(json->arena, value);
    tb_json_writef(json, "{\"value\":%.*s}", TB_STR_ARG(text));
}

static void write_array(tb_buf *json, const tb_value *value)
{
    if (!tb_is(value, TB_ARRAY)) {
        tb_buf_add_text(json, "{}");
        return;
    }
    tb_buf_add_text(json, "{\"arrayValues\":[");
    TB_EACH (item, value->array) {
        tb_json_separate(json);
        write_scalar(json, item);
    }
    tb_buf_add_text(json, "]}");
}

static bool write_parameter(tb_buf *json, tb_str sql, const tb_param *param, const tb_value *value, tb_error *err)
{
    bool is_array = param->type == TB_PARAM_ARRAY;
    const char *type = param->embedded_by ? "FLOAT64" : scalar_type(is_array ? param->items->type : param->type);
    if (!type)
        return tb_fail(err, TB_ERR_TOOL, "parameter \"%s\" has a type that BigQuery cannot bind", param->name);
    tb_json_separate(json);
    tb_buf_add_char(json, '{');
    if (is_named_in(sql, param->name))
        tb_json_writef(json, "\"name\":%s,", param->name);
    if (is_array || param->embedded_by) {
        tb_json_writef(json,
                       "\"parameterType\":{\"type\":\"ARRAY\",\"arrayType\":{\"type\":%s}},\"parameterValue\":", type);
        write_array(json, value);
    } else {
        tb_json_writef(json, "\"parameterType\":{\"type\":%s},\"parameterValue\":", type);
        write_scalar(json, value);
    }
    tb_buf_add_char(json, '}');
    return true;
}

bool tb_bq_write_parameters(tb_arena *arena, const tb_query *query, tb_str *json, tb_error *err)
{
    if (!query->params.count)
        return true;
    tb_buf list = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_char(&list, '[');
    for (size_t i = 0; i < query->params.count; i++)
        if (!write_parameter(&list, query->sql, &query->params.items[i], query->check_only ? NULL : &query->values[i],
                             err))
            return false;
    tb_buf_add_char(&list, ']');
    *json = tb_buf_str(&list);
    return true;
}
