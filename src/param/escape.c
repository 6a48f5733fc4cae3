#include "param/param.h"

static const char marks[][3] = {
    [TB_ESCAPE_SINGLE_QUOTES] = "''",
    [TB_ESCAPE_DOUBLE_QUOTES] = "\"\"",
    [TB_ESCAPE_BACKTICKS] = "``",
    [TB_ESCAPE_SQUARE_BRACKETS] = "[]",
};

/* Where a backslash is ordinary, though the engine's strings take it for an escape. */
static tb_quoting quoting_within(tb_escape escape, tb_quoting quoting)
{
    if (escape == TB_ESCAPE_SQUARE_BRACKETS || (escape == TB_ESCAPE_BACKTICKS && quoting == TB_QUOTING_MYSQL))
        return TB_QUOTING_STANDARD;
    return quoting;
}

static tb_str quote(tb_arena *arena, tb_str text, const char *mark, tb_quoting quoting)
{
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    tb_buf_add_char(&out, mark[0]);
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (quoting == TB_QUOTING_BACKSLASH && (c == '\n' || c == '\r')) {
            tb_buf_add_text(&out, c == '\n' ? "\\n" : "\\r");
            continue;
        }
        if (c == mark[1] && quoting != TB_QUOTING_BACKSLASH)
            tb_buf_add_char(&out, c);
        else if (c == mark[1] || (c == '\\' && quoting != TB_QUOTING_STANDARD))
            tb_buf_add_char(&out, '\\');
        tb_buf_add_char(&out, c);
    }
    tb_buf_add_char(&out, mark[1]);
    return tb_buf_str(&out);
}

static tb_escape innermost_escape(const tb_param *param)
{
    while (param->items)
        param = param->items;
    return param->escape;
}

static tb_value escaped(tb_arena *arena, const tb_value *value, tb_escape escape, tb_quoting quoting)
{
    if (value->type == TB_STRING)
        return tb_string(quote(arena, value->text, marks[escape], quoting));
    if (value->type != TB_ARRAY)
        return *value;
    tb_value array = tb_array();
    TB_EACH (item, value->array)
        tb_array_add(arena, &array, escaped(arena, item, escape, quoting));
    return array;
}

bool tb_param_escape(tb_arena *arena, const tb_param *param, tb_quoting quoting, tb_value *value, tb_error *err)
{
    tb_escape escape = innermost_escape(param);
    if (escape == TB_ESCAPE_NONE || value->type == TB_NULL)
        return true;
    if (escape == TB_ESCAPE_UNKNOWN)
        return tb_fail(err, TB_ERR_TOOL,
                       "unable to parse value for \"%s\": its \"escape\" is not an allowed escaping delimiter",
                       param->name);
    *value = escaped(arena, value, escape, quoting_within(escape, quoting));
    return true;
}
