/* The built-in functions on texts and numbers. One that takes a text reads null as an empty one, and any other value
 * as its JSON. */
#include "base/encoding.h"
#include "base/json.h"
#include "base/number.h"
#include "base/system.h"
#include "expr/syntax.h"
#include "param/pattern.h"
#include "template/template.h"

enum { MAX_MADE_BYTES = 64 << 20 };

static tb_str text_of(tb_evaluation *evaluation, const tb_value *value)
{
    return value->type == TB_STRING && value->text.data ? value->text : tb_expr_text(evaluation->arena, value);
}

static tb_buf new_text(tb_evaluation *evaluation)
{
    return tb_buf_new(evaluation->arena, MAX_MADE_BYTES);
}

static bool give_text(tb_evaluation *evaluation, tb_buf *text, tb_value *out)
{
    if (text->overflowed)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "a text would be longer than %d bytes", MAX_MADE_BYTES);
    *out = tb_string(tb_buf_str(text));
    return true;
}

static bool to_text(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_string(text_of(evaluation, &args[0]));
    return true;
}

static bool to_json(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_string(tb_json_text(evaluation->arena, &args[0]));
    return true;
}

static bool parse_json(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_error ignored = {.arena = evaluation->arena};
    const tb_value *parsed = tb_json_parse(evaluation->arena, text_of(evaluation, &args[0]), &ignored);
    if (parsed)
        *out = *parsed;
    return true;
}

static bool to_int(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    int64_t whole;
    if (tb_as_int(&args[0], &whole) || (args[0].type == TB_STRING && tb_parse_int(args[0].text, &whole)))
        *out = tb_int(whole);
    return true;
}

static bool to_float(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    double real;
    if (tb_as_float(&args[0], &real) || (args[0].type == TB_STRING && tb_parse_float(args[0].text, &real)))
        *out = tb_float(real);
    return true;
}

static bool lower(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_string(tb_str_lower(evaluation->arena, text_of(evaluation, &args[0])));
    return true;
}

static bool upper(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str text = text_of(evaluation, &args[0]);
    tb_buf made = new_text(evaluation);
    for (size_t i = 0; i < text.len; i++)
        tb_buf_add_char(&made, (char)(tb_is_letter(text.data[i]) ? text.data[i] & ~0x20 : text.data[i]));
    return give_text(evaluation, &made, out);
}

static bool trim(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    *out = tb_string(tb_str_trim(text_of(evaluation, &args[0])));
    return true;
}

static bool starts(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str text = text_of(evaluation, &args[0]), part = text_of(evaluation, &args[1]);
    *out = tb_bool(part.len <= text.len && tb_str_equal(tb_str_slice(text, 0, part.len), part));
    return true;
}

static bool ends(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str text = text_of(evaluation, &args[0]), part = text_of(evaluation, &args[1]);
    *out = tb_bool(part.len <= text.len && tb_str_equal(tb_str_from(text, text.len - part.len), part));
    return true;
}

static bool split(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str rest = text_of(evaluation, &args[0]), separator = text_of(evaluation, &args[1]);
    *out = tb_array();
    while (separator.len) {
        const char *found = memmem(rest.data, rest.len, separator.data, separator.len);
        if (!found)
            break;
        size_t len = (size_t)(found - rest.data);
        tb_array_add(evaluation->arena, out, tb_string(tb_str_slice(rest, 0, len)));
        rest = tb_str_from(rest, len + separator.len);
    }
    tb_array_add(evaluation->arena, out, tb_string(rest));
    return true;
}

static bool join(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value list;
    if (!tb_expr_items(evaluation, &args[0], &list))
        return false;
    tb_str separator = text_of(evaluation, &args[1]);
    tb_buf made = new_text(evaluation);
    TB_EACH (item, list.array) {
        if (item != list.array.items)
            tb_buf_add(&made, separator);
        tb_buf_add(&made, text_of(evaluation, item));
    }
    return give_text(evaluation, &made, out);
}

static bool replace(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_value pieces;
    split(evaluation, args, &pieces);
    return join(evaluation, (const tb_value[]){pieces, args[2]}, out);
}

static bool repeat(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str text = text_of(evaluation, &args[0]);
    tb_buf made = new_text(evaluation);
    int64_t times = 0;
    tb_as_int(&args[1], &times);
    for (; times > 0 && text.len && !made.overflowed; times--)
        tb_buf_add(&made, text);
    return give_text(evaluation, &made, out);
}

static bool matches(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_arena scratch = {0};
    size_t reserve = TB_MATCH_RESERVE;
    const tb_pattern *pattern = tb_pattern_compile(&scratch, text_of(evaluation, &args[1]), TB_MATCH_WHOLE);
    tb_match match = pattern ? tb_pattern_match(pattern, text_of(evaluation, &args[0]), &reserve) : TB_UNDECIDED;
    tb_arena_release(&scratch);
    *out = tb_bool(match == TB_MATCH);
    if (match == TB_UNDECIDED)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "a pattern could not be matched");
    return true;
}

/* A string of Google's filter languages. */
static bool quote(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf made = new_text(evaluation);
    tb_json_write_string(&made, text_of(evaluation, &args[0]));
    return give_text(evaluation, &made, out);
}

static bool url_escape(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf made = new_text(evaluation);
    tb_buf_add_url(&made, text_of(evaluation, &args[0]), TB_URL_QUERY);
    return give_text(evaluation, &made, out);
}

static bool url_unescape(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str decoded;
    if (tb_url_decode(evaluation->arena, text_of(evaluation, &args[0]), TB_URL_QUERY, &decoded))
        *out = tb_string(decoded);
    return true;
}

static bool to_base64(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf made = new_text(evaluation);
    tb_buf_add_base64(&made, text_of(evaluation, &args[0]), TB_BASE64);
    return give_text(evaluation, &made, out);
}

static bool from_base64(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_str bytes;
    if (tb_base64_decode(evaluation->arena, text_of(evaluation, &args[0]), TB_BASE64, &bytes))
        *out = tb_string(bytes);
    return true;
}

static bool uuid(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)args;
    *out = tb_string(tb_str_of(tb_random_uuid(evaluation->arena)));
    return true;
}

static bool now(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)args;
    tb_buf made = new_text(evaluation);
    tb_buf_add_utc_time(&made, tb_wall_time() / TB_SECOND, 0);
    return give_text(evaluation, &made, out);
}

static bool short_time(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    if (args[0].type == TB_STRING)
        *out = tb_string(tb_shortest_time(evaluation->arena, args[0].text));
    return true;
}

static bool short_duration(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_duration duration;
    if (args[0].type == TB_STRING && tb_parse_duration(args[0].text, &duration))
        *out = tb_string(tb_str_of(tb_duration_text(evaluation->arena, duration)));
    return true;
}

/* Fills in one of upstream's templates, which a tool's configuration holds. */
static bool render_as(tb_evaluation *evaluation, const tb_value *args, tb_template_use use, tb_value *out)
{
    const tb_template *template =
        tb_template_compile(evaluation->arena, text_of(evaluation, &args[0]), use, evaluation->err);
    if (!template) {
        evaluation->err->kind = TB_ERR_TOOL;
        return tb_wrap(evaluation->err, "the tool's template is not valid");
    }
    tb_buf made = new_text(evaluation);
    if (!tb_template_render(template, args[1].type == TB_OBJECT ? &args[1] : NULL, &made, evaluation->err))
        return false;
    return give_text(evaluation, &made, out);
}

static bool render(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return render_as(evaluation, args, TB_TEMPLATE_STATEMENT, out);
}

static bool render_json(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return render_as(evaluation, args, TB_TEMPLATE_JSON, out);
}

static bool fail_with(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)out;
    return tb_fail(evaluation->err, TB_ERR_TOOL, "%.*s", TB_STR_ARG(text_of(evaluation, &args[0])));
}

const tb_expr_function tb_text_functions[] = {
    {"text", 1, 1, to_text},
    {"json", 1, 1, to_json},
    {"parse_json", 1, 1, parse_json},
    {"int", 1, 1, to_int},
    {"float", 1, 1, to_float},
    {"lower", 1, 1, lower},
    {"upper", 1, 1, upper},
    {"trim", 1, 1, trim},
    {"starts", 2, 2, starts},
    {"ends", 2, 2, ends},
    {"split", 2, 2, split},
    {"join", 2, 2, join},
    {"replace", 3, 3, replace},
    {"repeat", 2, 2, repeat},
    {"matches", 2, 2, matches},
    {"quote", 1, 1, quote},
    {"url_escape", 1, 1, url_escape},
    {"url_unescape", 1, 1, url_unescape},
    {"base64", 1, 1, to_base64},
    {"from_base64", 1, 1, from_base64},
    {"uuid", 0, 0, uuid},
    {"now", 0, 0, now},
    {"short_time", 1, 1, short_time},
    {"short_duration", 1, 1, short_duration},
    {"render", 2, 2, render},
    {"render_json", 2, 2, render_json},
    {"fail", 1, 1, fail_with},
    {0},
};
