/* Go's built-in functions, and those that each use adds. */
#include "base/encoding.h"
#include "base/json.h"
#include "template/format.h"

#define USE(name) (1U << TB_TEMPLATE_##name)

bool tb_tpl_is_true(const tb_value *value)
{
    double real;
    switch (value->type) {
    case TB_NULL:
        return false;
    case TB_BOOL:
        return value->boolean;
    case TB_INT:
    case TB_FLOAT:
    case TB_NUMBER:
        return !tb_as_float(value, &real) || real != 0;
    case TB_ARRAY:
        return value->array.count > 0;
    case TB_OBJECT:
        return value->object.count > 0;
    default:
        return value->text.len > 0;
    }
}

static bool unsuitable(const tb_tpl_term *term, tb_error *err)
{
    if (tb_is_missing(&term->value))
        return tb_fail(err, TB_ERR_TOOL, "parameter \"%.*s\" has no value", TB_STR_ARG(term->origin));
    return tb_fail(err, TB_ERR_TOOL, "it cannot take %s there", tb_value_noun(&term->value));
}

bool tb_tpl_check_present(const tb_tpl_term *term, tb_template_use use, tb_error *err)
{
    if (use == TB_TEMPLATE_PROMPT || !tb_is_missing(&term->value))
        return true;
    return unsuitable(term, err);
}

/* Always true, so that `return answer(...)` ends a function. */
static bool answer(tb_tpl_call *call, tb_value value)
{
    call->result.value = value;
    return true;
}

static bool last_argument(tb_tpl_call *call)
{
    call->result = call->args[call->count - 1];
    return true;
}

static bool negate(tb_tpl_call *call)
{
    return answer(call, tb_bool(!tb_tpl_is_true(&call->args[0].value)));
}

static bool incomparable(tb_tpl_call *call, const tb_tpl_term *a, const tb_tpl_term *b)
{
    if (tb_is_missing(&a->value) || tb_is_missing(&b->value))
        return unsuitable(tb_is_missing(&a->value) ? a : b, call->err);
    return tb_fail(call->err, TB_ERR_TOOL, "it cannot compare %s with %s", tb_value_noun(&a->value),
                   tb_value_noun(&b->value));
}

static bool is_collection(const tb_value *value)
{
    return value->type == TB_ARRAY || value->type == TB_OBJECT;
}

static bool equal(tb_tpl_call *call)
{
    const tb_value *a = &call->args[0].value;
    for (size_t i = 1; i < call->count; i++) {
        const tb_value *b = &call->args[i].value;
        bool same_kind = (a->type == b->type && !is_collection(a)) || (tb_is_number(a) && tb_is_number(b));
        if (!same_kind && !tb_is_missing(a) && !tb_is_missing(b))
            return incomparable(call, &call->args[0], &call->args[i]);
        if (tb_value_equal(a, b))
            return answer(call, tb_bool(true));
    }
    return answer(call, tb_bool(false));
}

static bool unequal(tb_tpl_call *call)
{
    if (!equal(call))
        return false;
    return answer(call, tb_bool(!call->result.value.boolean));
}

/* Answers whether the arguments' order, as -1, 0 or 1, lies from `low` to `high`. */
static bool ordered(tb_tpl_call *call, int low, int high)
{
    const tb_value *a = &call->args[0].value;
    const tb_value *b = &call->args[1].value;
    int64_t whole_a, whole_b;
    double real_a, real_b;
    int order;
    if (tb_as_int(a, &whole_a) && tb_as_int(b, &whole_b))
        order = (whole_a > whole_b) - (whole_a < whole_b);
    else if (tb_as_float(a, &real_a) && tb_as_float(b, &real_b))
        order = (real_a > real_b) - (real_a < real_b);
    else if (tb_is(a, TB_STRING) && tb_is(b, TB_STRING))
        order = tb_str_compare(a->text, b->text);
    else
        return incomparable(call, &call->args[0], &call->args[1]);
    order = (order > 0) - (order < 0);
    return answer(call, tb_bool(order >= low && order <= high));
}

static bool less(tb_tpl_call *call)
{
    return ordered(call, -1, -1);
}

static bool less_or_equal(tb_tpl_call *call)
{
    return ordered(call, -1, 0);
}

static bool greater(tb_tpl_call *call)
{
    return ordered(call, 1, 1);
}

static bool greater_or_equal(tb_tpl_call *call)
{
    return ordered(call, 0, 1);
}

static bool length_of(tb_tpl_call *call, const tb_tpl_term *term, size_t *len)
{
    const tb_value *value = &term->value;
    if (!is_collection(value) && value->type != TB_STRING)
        return unsuitable(term, call->err);
    *len = value->type == TB_ARRAY    ? value->array.count
           : value->type == TB_OBJECT ? value->object.count
                                      : value->text.len;
    return true;
}

static bool length(tb_tpl_call *call)
{
    size_t len = 0;
    if (!length_of(call, &call->args[0], &len))
        return false;
    return answer(call, tb_int((int64_t)len));
}

static bool index_below(tb_tpl_call *call, const tb_tpl_term *term, size_t end, size_t *index)
{
    int64_t number;
    if (!tb_as_int(&term->value, &number))
        return unsuitable(term, call->err);
    *index = (size_t)number;
    if (*index >= end)
        return tb_fail(call->err, TB_ERR_TOOL, "index out of range");
    return true;
}

static bool select_item(tb_tpl_call *call, const tb_tpl_term *key)
{
    const tb_value *from = &call->result.value;
    size_t len = 0;
    size_t index = 0;
    if (from->type == TB_OBJECT) {
        if (key->value.type != TB_STRING)
            return unsuitable(key, call->err);
        const tb_value *member = tb_get_key(from, key->value.text);
        if (key->is_own)
            call->result.origin = key->value.text;
        return answer(call, member ? *member : (tb_value){0});
    }
    if (!length_of(call, &call->result, &len) || !index_below(call, key, len, &index))
        return false;
    if (from->type == TB_ARRAY)
        return answer(call, from->array.items[index]);
    return answer(call, tb_int((unsigned char)from->text.data[index]));
}

static bool select_items(tb_tpl_call *call)
{
    call->result = call->args[0];
    for (size_t i = 1; i < call->count; i++)
        if (!select_item(call, &call->args[i]))
            return false;
    return true;
}

static bool slice(tb_tpl_call *call)
{
    tb_value part = call->args[0].value;
    size_t start = 0;
    size_t end = 0;
    if (part.type == TB_OBJECT)
        return unsuitable(&call->args[0], call->err);
    /* The length bounds the end, which bounds the start. */
    if (!length_of(call, &call->args[0], &end))
        return false;
    if (call->count > 2 && !index_below(call, &call->args[2], end + 1, &end))
        return false;
    if (call->count > 1 && !index_below(call, &call->args[1], end + 1, &start))
        return false;
    if (part.type == TB_STRING) {
        part.text = tb_str_slice(part.text, start, end);
    } else if (part.array.count) {
        part.array.items += start;
        part.array.count = end - start;
    }
    call->result.origin = call->args[0].origin;
    return answer(call, part);
}

/* Text put together from nothing but trusted pieces is trusted too. */
static void inherit_trust(tb_tpl_call *call)
{
    call->result.is_own = call->result.trusted = true;
    for (size_t i = 0; i < call->count; i++) {
        call->result.is_own &= call->args[i].is_own;
        call->result.trusted &= call->args[i].trusted;
    }
}

static bool join_arguments(tb_tpl_call *call, tb_buf *out, bool always_spaced)
{
    for (size_t i = 0; i < call->count; i++) {
        const tb_tpl_term *arg = &call->args[i];
        if (!tb_tpl_check_present(arg, call->use, call->err))
            return false;
        if (i && (always_spaced || (arg->value.type != TB_STRING && arg[-1].value.type != TB_STRING)))
            tb_buf_add_char(out, ' ');
        tb_tpl_add_value(out, &arg->value);
    }
    return true;
}

static bool print(tb_tpl_call *call)
{
    inherit_trust(call);
    return join_arguments(call, call->text, false);
}

static bool print_line(tb_tpl_call *call)
{
    inherit_trust(call);
    bool ok = join_arguments(call, call->text, true);
    tb_buf_add_char(call->text, '\n');
    return ok;
}

static bool print_formatted(tb_tpl_call *call)
{
    inherit_trust(call);
    return tb_tpl_printf(call);
}

static bool print_escaped(tb_tpl_call *call, void (*escape)(tb_buf *, tb_str), bool suits_a_url)
{
    tb_arena scratch = {0};
    tb_buf plain = tb_buf_new(&scratch, call->text->limit);
    bool ok = join_arguments(call, &plain, false);
    escape(call->text, tb_buf_str(&plain));
    call->text->overflowed |= plain.overflowed;
    call->result.trusted = suits_a_url && (call->use == TB_TEMPLATE_PATH || call->use == TB_TEMPLATE_FORM);
    tb_arena_release(&scratch);
    return ok;
}

static void add_html(tb_buf *out, tb_str text)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['\0'] = "\xef\xbf\xbd", ['"'] = "&#34;", ['\''] = "&#39;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"};
    for (size_t i = 0; i < text.len; i++) {
        const char *entity = entities[(unsigned char)text.data[i]];
        tb_buf_add(out, entity ? tb_str_of(entity) : tb_str_slice(text, i, i + 1));
    }
}

static void add_javascript(tb_buf *out, tb_str text)
{
    while (text.len) {
        uint32_t code = 0xfffd;
        if (!tb_utf8_next(&text, &code))
            text = tb_str_from(text, 1);
        if (code == '\\' || code == '\'' || code == '"')
            tb_buf_printf(out, "\\%c", (int)code);
        else if (code < ' ' || (code < 0x80 && strchr("<>&=", (int)code)) || !tb_tpl_is_printable(code))
            tb_buf_printf(out, "\\u%04X", code);
        else
            tb_buf_add_utf8(out, code);
    }
}

static void add_query(tb_buf *out, tb_str text)
{
    tb_buf_add_url(out, text, TB_URL_QUERY);
}

void tb_tpl_add_path_segment(tb_buf *out, tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] && strchr("$&+=:@", text.data[i]))
            tb_buf_add_char(out, text.data[i]);
        else
            tb_buf_add_url(out, tb_str_slice(text, i, i + 1), TB_URL_PATH);
}

static bool escape_html(tb_tpl_call *call)
{
    return print_escaped(call, add_html, false);
}

static bool escape_javascript(tb_tpl_call *call)
{
    return print_escaped(call, add_javascript, false);
}

static bool escape_query(tb_tpl_call *call)
{
    return print_escaped(call, add_query, true);
}

static bool escape_path(tb_tpl_call *call)
{
    return print_escaped(call, call->in_query ? add_query : tb_tpl_add_path_segment, true);
}

static bool join_array(tb_tpl_call *call)
{
    const tb_tpl_term *arg = &call->args[0];
    if (arg->value.type != TB_ARRAY)
        return unsuitable(arg, call->err);
    TB_EACH (item, arg->value.array) {
        if (item->type != TB_STRING)
            return tb_fail(call->err, TB_ERR_TOOL, "the items of \"%.*s\" must be strings", TB_STR_ARG(arg->origin));
        tb_buf_add_text(call->text, item == arg->value.array.items ? "" : ", ");
        tb_buf_add(call->text, item->text);
    }
    return true;
}

/* In JSON a dollar sign can stand only in a string, where its escape means the same. */
static void escape_dollar_signs(tb_buf *out, size_t start, tb_template_use use)
{
    if (use != TB_TEMPLATE_JSON || out->len == start || !memchr(out->data + start, '$', out->len - start))
        return;
    tb_arena scratch = {0};
    tb_str rest = tb_str_copy(&scratch, tb_str_from(tb_buf_str(out), start));
    out->len = start;
    for (tb_str piece; tb_str_next(&rest, '$', &piece);) {
        tb_buf_add(out, piece);
        tb_buf_add_text(out, rest.data ? TB_TEMPLATE_VALUE_DOLLAR : "");
    }
    tb_arena_release(&scratch);
}

void tb_tpl_add_json(tb_buf *out, const tb_value *value, tb_template_use use)
{
    size_t start = out->len;
    tb_json_write(out, value);
    escape_dollar_signs(out, start, use);
}

void tb_tpl_add_json_escaped(tb_buf *out, tb_str text, tb_template_use use)
{
    size_t start = out->len;
    tb_json_write_escaped(out, text);
    escape_dollar_signs(out, start, use);
}

static bool to_json(tb_tpl_call *call)
{
    tb_tpl_add_json(call->text, &call->args[0].value, call->use);
    call->result.origin = call->args[0].origin;
    call->result.is_json = true;
    return true;
}

static const tb_tpl_function functions[] = {
    {"and", last_argument, 1, SIZE_MAX, .evaluates = TB_TPL_UNTIL_FALSE},
    {"or", last_argument, 1, SIZE_MAX, .evaluates = TB_TPL_UNTIL_TRUE},
    {"not", negate, 1, 1, .gives_text = false},
    {"eq", equal, 2, SIZE_MAX, .gives_text = false},
    {"ne", unequal, 2, 2, .gives_text = false},
    {"lt", less, 2, 2, .gives_text = false},
    {"le", less_or_equal, 2, 2, .gives_text = false},
    {"gt", greater, 2, 2, .gives_text = false},
    {"ge", greater_or_equal, 2, 2, .gives_text = false},
    {"len", length, 1, 1, .gives_text = false},
    {"index", select_items, 1, SIZE_MAX, .gives_text = false},
    {"slice", slice, 1, 3, .gives_text = false},
    {"print", print, 0, SIZE_MAX, .gives_text = true},
    {"println", print_line, 0, SIZE_MAX, .gives_text = true},
    {"printf", print_formatted, 1, SIZE_MAX, .gives_text = true},
    {"html", escape_html, 0, SIZE_MAX, .gives_text = true},
    {"js", escape_javascript, 0, SIZE_MAX, .gives_text = true},
    {"urlquery", escape_query, 0, SIZE_MAX, .gives_text = true},
    {"array", join_array, 1, 1, .gives_text = true, .only_for = USE(STATEMENT) | USE(PROMPT)},
    {"json", to_json, 1, 1, .gives_text = true, .only_for = USE(JSON) | USE(BODY) | USE(FORM)},
    {"pathEscape", escape_path, 1, 1, .gives_text = true, .only_for = USE(PATH)},
    {"queryEscape", escape_query, 1, 1, .gives_text = true, .only_for = USE(PATH)},
};

const tb_tpl_function *tb_tpl_find_function(tb_str name, tb_template_use use)
{
    for (const tb_tpl_function *function = functions; function < functions + TB_COUNT(functions); function++)
        if (tb_str_is(name, function->name) && (!function->only_for || function->only_for & 1U << use))
            return function;
    return NULL;
}
