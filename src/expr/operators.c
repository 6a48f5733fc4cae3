/* The operators, and the escapes of a value that goes into a URL's path. */
#include "base/encoding.h"
#include "base/number.h"
#include "expr/syntax.h"

#include <math.h>

/* Whatever is not there is null, as an optional member of a reply is. */
static bool index_of(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    const tb_value *found = NULL;
    int64_t index;
    if (args[1].type == TB_STRING) {
        found = tb_get_key(&args[0], args[1].text);
    } else if (args[0].type == TB_ARRAY && tb_as_int(&args[1], &index)) {
        int64_t count = (int64_t)args[0].array.count;
        if (index >= -count && index < count)
            found = &args[0].array.items[index < 0 ? index + count : index];
    }
    if (found)
        *out = *found;
    return true;
}

static bool equal(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    *out = tb_bool(tb_value_equal(&args[0], &args[1]));
    return true;
}

bool tb_expr_compare(const tb_value *a, const tb_value *b, int *order)
{
    int64_t m, n;
    double x, y;
    if (a->type == TB_STRING && b->type == TB_STRING)
        *order = tb_str_compare(a->text, b->text);
    else if (tb_as_int(a, &m) && tb_as_int(b, &n))
        *order = (m > n) - (m < n);
    else if (tb_as_float(a, &x) && tb_as_float(b, &y))
        *order = (x > y) - (x < y);
    else
        return false;
    return true;
}

/* Values that have no order, as null has none, are neither less nor greater. */
static bool is_ordered(const tb_value *first, const tb_value *second, bool admits_equal, tb_value *out)
{
    int order;
    *out = tb_bool(tb_expr_compare(first, second, &order) && (order < 0 || (admits_equal && order == 0)));
    return true;
}

static bool less(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    return is_ordered(&args[0], &args[1], false, out);
}

static bool at_most(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    return is_ordered(&args[0], &args[1], true, out);
}

static bool greater(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    return is_ordered(&args[1], &args[0], false, out);
}

static bool at_least(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    (void)evaluation;
    return is_ordered(&args[1], &args[0], true, out);
}

static bool is_in(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    const tb_value *part = &args[0], *whole = &args[1];
    *out = tb_bool(false);
    if (whole->type == TB_ARRAY) {
        evaluation->work += whole->array.count;
        TB_EACH (item, whole->array)
            out->boolean |= tb_value_equal(part, item);
    } else if (part->type == TB_STRING && whole->type == TB_STRING) {
        out->boolean = !part->text.len ||
                       (whole->text.len && memmem(whole->text.data, whole->text.len, part->text.data, part->text.len));
    } else if (part->type == TB_STRING) {
        out->boolean = tb_get_key(whole, part->text) != NULL;
    }
    return true;
}

/* False if the result is no whole number that fits. Division rounds toward zero. */
static bool calculate_whole(char sign, int64_t a, int64_t b, int64_t *result)
{
    if (sign == '+')
        return !__builtin_add_overflow(a, b, result);
    if (sign == '-')
        return !__builtin_sub_overflow(a, b, result);
    if (sign == '*')
        return !__builtin_mul_overflow(a, b, result);
    if (b == 0 || (b == -1 && a == INT64_MIN))
        return false;
    *result = sign == '/' ? a / b : a % b;
    return true;
}

static double calculate_real(char sign, double a, double b)
{
    if (sign == '+' || sign == '-')
        return sign == '+' ? a + b : a - b;
    if (sign == '*')
        return a * b;
    if (b == 0)
        return NAN;
    return sign == '/' ? a / b : a - b * trunc(a / b);
}

/* By how it is written, so that a reply's 10.0 divides as its 10.5 does. */
static bool read_whole(const tb_value *value, int64_t *whole)
{
    if (value->type == TB_NUMBER)
        return tb_parse_int(value->text, whole);
    return value->type == TB_INT && tb_as_int(value, whole);
}

static bool calculate(tb_evaluation *evaluation, char sign, const tb_value *args, tb_value *out)
{
    int64_t m, n;
    double x, y;
    bool fits;
    if (read_whole(&args[0], &m) && read_whole(&args[1], &n)) {
        *out = tb_int(0);
        fits = calculate_whole(sign, m, n, &out->integer);
    } else if (tb_as_float(&args[0], &x) && tb_as_float(&args[1], &y)) {
        *out = tb_float(calculate_real(sign, x, y));
        fits = isfinite(out->real);
    } else {
        return tb_expr_fail_type(evaluation, "arithmetic", tb_is_number(&args[0]) ? &args[1] : &args[0]);
    }
    if (!fits)
        return tb_fail(evaluation->err, TB_ERR_TOOL, "a number is out of range");
    return true;
}

/* Joins texts and lists too, where null counts as an empty one. */
static bool add(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    if (args[0].type == TB_NULL || args[1].type == TB_NULL) {
        *out = args[0].type == TB_NULL ? args[1] : args[0];
    } else if (args[0].type == TB_STRING && args[1].type == TB_STRING) {
        tb_buf text = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
        tb_buf_add(&text, args[0].text);
        tb_buf_add(&text, args[1].text);
        *out = tb_string(tb_buf_str(&text));
    } else if (args[0].type == TB_ARRAY && args[1].type == TB_ARRAY) {
        *out = tb_array();
        for (size_t i = 0; i < 2; i++)
            TB_EACH (item, args[i].array)
                tb_array_add(evaluation->arena, out, *item);
    } else {
        return calculate(evaluation, '+', args, out);
    }
    return true;
}

static bool subtract(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return calculate(evaluation, '-', args, out);
}

static bool multiply(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return calculate(evaluation, '*', args, out);
}

static bool divide(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return calculate(evaluation, '/', args, out);
}

static bool remainder_of(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return calculate(evaluation, '%', args, out);
}

/* Paths. Each function gets the value, and the expression's text for its message. */

/* Escaping leaves dots as they are, and a server on the way would resolve them. */
static bool is_segment(tb_str text)
{
    return text.len && !tb_str_is(text, ".") && !tb_str_is(text, "..");
}

/* A server on the way might decode a slash, and some take a backslash for one. */
static bool has_separator(tb_str text)
{
    return tb_str_contains(text, "/") || tb_str_contains(text, "\\");
}

static bool escape_whole(tb_evaluation *evaluation, const tb_value *args, bool admits_slash, tb_value *out)
{
    tb_str text = tb_expr_text(evaluation->arena, &args[0]);
    if (!is_segment(text) || (!admits_slash && has_separator(text)))
        return tb_fail(evaluation->err, TB_ERR_TOOL, "'%s' must be an id, not empty and not a path", args[1].text.data);
    tb_buf escaped = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_buf_add_url(&escaped, text, TB_URL_PATH);
    *out = tb_string(tb_buf_str(&escaped));
    return true;
}

static bool one_segment(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return escape_whole(evaluation, args, false, out);
}

static bool name_with_slashes(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    return escape_whole(evaluation, args, true, out);
}

static bool several_segments(tb_evaluation *evaluation, const tb_value *args, tb_value *out)
{
    tb_buf escaped = tb_buf_new(evaluation->arena, TB_NO_LIMIT);
    tb_str rest = tb_expr_text(evaluation->arena, &args[0]), segment;
    while (tb_str_next(&rest, '/', &segment)) {
        if (!is_segment(segment) || tb_str_contains(segment, "..\\") || tb_str_contains(segment, "\\.."))
            return tb_fail(evaluation->err, TB_ERR_TOOL, "'%s' must be a name with no empty, \".\" or \"..\" part",
                           args[1].text.data);
        tb_buf_add_url(&escaped, segment, TB_URL_PATH);
        tb_buf_add_text(&escaped, rest.data ? "/" : "");
    }
    *out = tb_string(tb_buf_str(&escaped));
    return true;
}

const tb_expr_function tb_operator_functions[] = {
    {"[]", 2, 2, index_of},
    {"==", 2, 2, equal},
    {"<", 2, 2, less},
    {"<=", 2, 2, at_most},
    {">", 2, 2, greater},
    {">=", 2, 2, at_least},
    {" in ", 2, 2, is_in},
    {"+", 2, 2, add},
    {"-", 2, 2, subtract},
    {"*", 2, 2, multiply},
    {"/", 2, 2, divide},
    {"%", 2, 2, remainder_of},
    {"{}", 2, 2, one_segment},
    {"{%}", 2, 2, name_with_slashes},
    {"{+}", 2, 2, several_segments},
    {0},
};
