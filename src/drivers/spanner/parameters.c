#include "drivers/spanner/parameters.h"

#include "base/json.h"
#include "sql/lexer.h"

static void write_type(tb_buf *out, const tb_param *param, bool is_postgres)
{
    static const char *const codes[] = {
        [TB_PARAM_STRING] = "STRING", [TB_PARAM_INTEGER] = "INT64", [TB_PARAM_FLOAT] = "FLOAT64",
        [TB_PARAM_BOOLEAN] = "BOOL",  [TB_PARAM_ARRAY] = "ARRAY",   [TB_PARAM_MAP] = "JSON"};
    static const tb_param real = {.type = TB_PARAM_FLOAT}, vector = {.type = TB_PARAM_ARRAY, .items = &real};
    if (param->embedded_by)
        param = &vector;
    tb_json_writef(out, "{\"code\":%s", codes[param->type]);
    if (param->type == TB_PARAM_MAP && is_postgres)
        tb_buf_add_text(out, ",\"typeAnnotation\":\"PG_JSONB\"");
    if (param->type == TB_PARAM_ARRAY) {
        tb_buf_add_text(out, ",\"arrayElementType\":");
        write_type(out, param->items, is_postgres);
    }
    tb_buf_add_char(out, '}');
}

/* An integer goes as text, to keep its digits, and so does JSON. */
static void write_value(tb_buf *out, const tb_value *value)
{
    if (value->type == TB_INT || value->type == TB_OBJECT) {
        tb_json_write_string(out, tb_json_text(out->arena, value));
    } else if (value->type == TB_ARRAY) {
        tb_buf_add_char(out, '[');
        TB_EACH (item, value->array) {
            tb_json_separate(out);
            write_value(out, item);
        }
        tb_buf_add_char(out, ']');
    } else {
        tb_json_write(out, value);
    }
}

static const char *name_of(tb_arena *arena, const tb_query *query, size_t index, bool is_postgres)
{
    return is_postgres ? tb_format(arena, "p%zu", index + 1).data : query->params.items[index].name;
}

/* Spanner's GoogleSQL has only @name. A "?" of ours means the next parameter, as it does on BigQuery. */
static bool write_with_names(tb_buf *body, const tb_query *query, tb_error *err)
{
    tb_lexer lexer = {.dialect = &tb_googlesql_dialect, .sql = query->sql};
    size_t copied = 0, count = 0;
    for (tb_token token = tb_lexer_next(&lexer); token.kind != TB_TOKEN_END; token = tb_lexer_next(&lexer)) {
        if (token.kind != TB_TOKEN_VARIABLE || !tb_str_is(token.text, "?"))
            continue;
        if (count == query->params.count)
            return tb_fail(err, TB_ERR_TOOL, "the statement has more placeholders than parameters");
        tb_json_write_escaped(body, tb_str_slice(query->sql, copied, lexer.position - 1));
        tb_json_write_escaped(body, tb_format(body->arena, "@%s ", query->params.items[count++].name));
        copied = lexer.position;
    }
    tb_json_write_escaped(body, tb_str_from(query->sql, copied));
    return true;
}

bool tb_spanner_write_statement(tb_buf *body, const tb_query *query, bool is_postgres, tb_error *err)
{
    tb_buf_add_text(body, "\"sql\":\"");
    tb_json_write_escaped(body, query->comment);
    if (is_postgres || !query->params.count)
        tb_json_write_escaped(body, query->sql);
    else if (!write_with_names(body, query, err))
        return false;
    tb_buf types = tb_buf_new(body->arena, TB_NO_LIMIT);
    tb_buf_add_text(&types, "},\"paramTypes\":{");
    tb_buf_add_text(body, "\",\"params\":{");
    for (size_t i = 0; i < query->params.count; i++) {
        const tb_param *param = &query->params.items[i];
        const char *name = name_of(body->arena, query, i, is_postgres);
        if (!is_postgres && tb_params_find(query->params, tb_str_of(name)) != param) /* bound once already */
            continue;
        tb_json_separate(body);
        tb_json_writef(body, "%s:", name);
        write_value(body, query->values ? &query->values[i] : &(tb_value){.type = TB_NULL});
        tb_json_separate(&types);
        tb_json_writef(&types, "%s:", name);
        write_type(&types, param, is_postgres);
    }
    tb_buf_add(body, tb_buf_str(&types));
    tb_buf_add_char(body, '}');
    return true;
}
