#include "template/format.h"

#include "base/encoding.h"
#include "base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_WIDTH = 1000000 }; /* Go's own */

typedef struct {
    char verb;
    bool left, plus, space, zero, sharp;
    int width, precision; /* -1: no precision */
} directive;

static bool format_value(tb_buf *out, const directive *d, const tb_value *value);

static int compare_members(const void *a, const void *b)
{
    const tb_member *first = *(const tb_member *const *)a;
    const tb_member *second = *(const tb_member *const *)b;
    int order = tb_str_compare(first->key, second->key);
    return order ? order : (first < second) - (first > second); /* of repeated keys, the last counts */
}

tb_tpl_members tb_tpl_sorted_members(tb_arena *arena, const tb_value *object)
{
    tb_tpl_members members = {0};
    TB_EACH (member, object->object)
        TB_PUSH(arena, &members, member);
    if (members.count > 1)
        qsort((void *)members.items, members.count, sizeof(const tb_member *), compare_members);
    size_t kept = 0;
    TB_EACH (member, members)
        if (!kept || !tb_str_equal(members.items[kept - 1]->key, (*member)->key))
            members.items[kept++] = *member;
    members.count = kept;
    return members;
}

static void insert_repeated(tb_buf *out, size_t at, char c, size_t count)
{
    if (!count || !tb_buf_reserve(out, count))
        return;
    memmove(out->data + at + count, out->data + at, out->len - at);
    memset(out->data + at, c, count);
    out->len += count;
}

/* Widens what was written from `start` on. Zeros go in at `digits`, after any sign. */
static void pad(tb_buf *out, const directive *d, size_t start, size_t digits)
{
    size_t missing = (size_t)d->width;
    for (size_t i = start; missing && i < out->len; i++)
        missing -= (out->data[i] & 0xc0) != 0x80;
    if (d->zero && !d->left)
        insert_repeated(out, digits, '0', missing);
    else
        insert_repeated(out, d->left ? out->len : start, ' ', missing);
}

static void add_sign(tb_buf *out, const directive *d, bool negative)
{
    tb_buf_add_text(out, negative ? "-" : d->plus && d->verb != 'v' ? "+" : d->space ? " " : "");
}

bool tb_tpl_is_printable(uint32_t code)
{
    static const uint32_t hidden[][2] = {{0x80, 0xa0},     {0xad, 0xad},     {0x2000, 0x200f}, {0x2028, 0x202f},
                                         {0x205f, 0x206f}, {0x3000, 0x3000}, {0xe000, 0xf8ff}, {0xfeff, 0xfeff}};
    for (size_t i = 0; i < TB_COUNT(hidden); i++)
        if (code >= hidden[i][0] && code <= hidden[i][1])
            return false;
    return true;
}

static void add_quoted(tb_buf *out, tb_str text, char quote, bool only_ascii)
{
    static const char controls[] = "\a\b\f\n\r\t\v", letters[] = "abfnrtv";
    tb_buf_add_char(out, quote);
    while (text.len) {
        uint32_t code = (unsigned char)text.data[0];
        bool valid = tb_utf8_next(&text, &code);
        const char *control = code && code < ' ' ? strchr(controls, (int)code) : NULL;
        text = tb_str_from(text, !valid);
        if (control || code == (uint32_t)quote || code == '\\')
            tb_buf_printf(out, "\\%c", control ? letters[control - controls] : (int)code);
        else if (!valid || code < ' ' || code == 0x7f)
            tb_buf_printf(out, "\\x%02x", code);
        else if (code > 0x7f && (only_ascii || !tb_tpl_is_printable(code)))
            tb_buf_printf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
        else
            tb_buf_add_utf8(out, code);
    }
    tb_buf_add_char(out, quote);
}

static tb_str first_characters(tb_str text, size_t count)
{
    size_t len = 0;
    for (; count && len < text.len; count--)
        len += TB_MAX(tb_utf8_length(tb_str_from(text, len)), 1);
    return tb_str_slice(text, 0, len);
}

static bool format_text(tb_buf *out, const directive *d, tb_str text)
{
    size_t start = out->len;
    if (d->precision >= 0)
        text = first_characters(text, (size_t)d->precision);
    if (d->verb == 'q' || (d->verb == 'v' && d->sharp))
        add_quoted(out, text, '"', d->plus);
    else if (d->verb == 's' || d->verb == 'v')
        tb_buf_add(out, text);
    else if (tb_lower(d->verb) == 'x')
        for (size_t i = 0; i < text.len; i++)
            tb_buf_printf(out, d->verb == 'x' ? "%02x" : "%02X", (unsigned char)text.data[i]);
    else
        return false;
    pad(out, d, start, start);
    return true;
}

static bool format_character(tb_buf *out, const directive *d, int64_t code)
{
    size_t start = out->len;
    char bytes[8];
    tb_buf character = {.data = bytes, .capacity = sizeof bytes, .limit = sizeof bytes - 1};
    tb_buf_add_utf8(&character, code < 0 || code > 0x10ffff || (code & ~0x7ff) == 0xd800 ? 0xfffd : (uint32_t)code);
    if (d->verb == 'U')
        tb_buf_printf(out, "U+%04" PRIX64, (uint64_t)code);
    else if (d->verb == 'q')
        add_quoted(out, tb_buf_str(&character), '\'', d->plus);
    else
        tb_buf_add(out, tb_buf_str(&character));
    pad(out, d, start, start);
    return true;
}

static bool format_integer(tb_buf *out, directive d, int64_t integer)
{
    static const struct {
        char verb;
        unsigned base;
        const char *sharp_prefix;
    } styles[] = {{'v', 10, ""},   {'d', 10, ""}, {'s', 10, ""}, {'x', 16, "0x"},
                  {'X', 16, "0X"}, {'o', 8, "0"}, {'b', 2, "0b"}};
    size_t style = 0;
    while (style < TB_COUNT(styles) && styles[style].verb != d.verb)
        style++;
    if (style == TB_COUNT(styles))
        return strchr("cqU", d.verb) && format_character(out, &d, integer);

    char digits[64];
    size_t count = 0;
    uint64_t magnitude = integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer;
    const char *alphabet = d.verb == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    for (; magnitude; magnitude /= styles[style].base) {
        count++;
        digits[sizeof digits - count] = alphabet[magnitude % styles[style].base];
    }
    size_t start = out->len;
    add_sign(out, &d, integer < 0);
    /* The precision, or else the width under the 0 flag, is the least number of digits. */
    size_t least = d.precision >= 0 ? (size_t)d.precision : 1;
    if (d.precision < 0 && d.zero && !d.left && (size_t)d.width > out->len - start)
        least = (size_t)d.width - (out->len - start);
    tb_buf_add_text(out, d.sharp ? styles[style].sharp_prefix : "");
    insert_repeated(out, out->len, '0', least > count ? least - count : 0);
    tb_buf_add(out, (tb_str){digits + sizeof digits - count, count});
    d.zero = false;
    pad(out, &d, start, start);
    return true;
}

/* %g without a precision: the fewest digits, and an exponent from 1e+06 up and below 1e-04. */
static void add_shortest(tb_buf *out, double magnitude, char exponent_letter)
{
    tb_decimal decimal = tb_shortest_decimal(magnitude);
    if (decimal.exponent >= -4 && decimal.exponent < 6)
        tb_buf_add_float(out, magnitude);
    else
        tb_buf_printf(out, "%c%s%s%c%+03d", decimal.digits[0], decimal.count > 1 ? "." : "", decimal.digits + 1,
                      exponent_letter, decimal.exponent);
}

static bool format_float(tb_buf *out, const directive *d, double real)
{
    size_t start = out->len;
    bool capital = d->verb != tb_lower(d->verb);
    add_sign(out, d, signbit(real));
    size_t digits = out->len;
    if (tb_lower(d->verb) == 'f')
        tb_buf_printf(out, "%.*f", d->precision, fabs(real));
    else if (tb_lower(d->verb) == 'e')
        tb_buf_printf(out, capital ? "%.*E" : "%.*e", d->precision, fabs(real));
    else if (!strchr("gGvs", d->verb))
        return false;
    else if (d->precision >= 0)
        tb_buf_printf(out, capital ? "%.*G" : "%.*g", d->precision, fabs(real));
    else
        add_shortest(out, fabs(real), capital ? 'E' : 'e');
    pad(out, d, start, digits);
    return true;
}

static bool format_number(tb_buf *out, const directive *d, const tb_value *value)
{
    int64_t integer;
    double real;
    bool as_float = strchr("eEfFgG", d->verb) || (value->type == TB_FLOAT && strchr("vs", d->verb));
    if (!as_float && tb_as_int(value, &integer))
        return format_integer(out, *d, integer);
    if (tb_as_float(value, &real))
        return format_float(out, d, real);
    if (value->type != TB_NUMBER)
        return false;
    return format_text(out, d, value->text); /* past the range of a double */
}

static bool format_array(tb_buf *out, const directive *d, const tb_value *array)
{
    tb_buf_add_char(out, '[');
    for (size_t i = 0; i < array->array.count && !out->overflowed; i++) {
        tb_buf_add_text(out, i ? " " : "");
        if (!format_value(out, d, &array->array.items[i]))
            return false;
    }
    tb_buf_add_char(out, ']');
    return true;
}

static bool format_object(tb_buf *out, const directive *d, const tb_value *object)
{
    tb_arena scratch = {0};
    tb_tpl_members members = tb_tpl_sorted_members(&scratch, object);
    bool ok = true;
    tb_buf_add_text(out, "map[");
    for (size_t i = 0; ok && i < members.count && !out->overflowed; i++) {
        tb_buf_add_text(out, i ? " " : "");
        ok = format_text(out, d, members.items[i]->key);
        tb_buf_add_char(out, ':');
        ok = ok && format_value(out, d, &members.items[i]->value);
    }
    tb_buf_add_char(out, ']');
    tb_arena_release(&scratch);
    return ok;
}

/* False if the verb does not suit the value. */
static bool format_value(tb_buf *out, const directive *d, const tb_value *value)
{
    const directive word = {.verb = 's', .left = d->left, .width = d->width, .precision = -1};
    switch (value->type) {
    case TB_NULL:
        return format_text(out, &word, TB_STR("<nil>"));
    case TB_BOOL:
        return strchr("tvs", d->verb) && format_text(out, &word, tb_str_of(value->boolean ? "true" : "false"));
    case TB_INT:
    case TB_FLOAT:
    case TB_NUMBER:
        return format_number(out, d, value);
    case TB_ARRAY:
        return format_array(out, d, value);
    case TB_OBJECT:
        return format_object(out, d, value);
    default:
        return format_text(out, d, value->text);
    }
}

void tb_tpl_add_value(tb_buf *out, const tb_value *value)
{
    if (!tb_is_missing(value))
        format_value(out, &(directive){.verb = 'v', .precision = -1}, value);
}

typedef struct {
    tb_tpl_call *call;
    tb_str rest;
    size_t next_arg;
    bool reordered;
} formatter;

static int64_t take_decimal(tb_str *text)
{
    int64_t number = 0;
    for (; text->len && tb_is_digit(text->data[0]); *text = tb_str_from(*text, 1))
        number = TB_MIN(number * 10 + text->data[0] - '0', MAX_WIDTH + 1);
    return number;
}

/* The next argument, or the one that "[n]" names. */
static const tb_tpl_term *take_argument(formatter *f)
{
    if (tb_str_skip(&f->rest, "[")) {
        size_t index = (size_t)take_decimal(&f->rest);
        f->next_arg = tb_str_skip(&f->rest, "]") ? index : 0;
        f->reordered = true;
    }
    if (!f->next_arg || f->next_arg >= f->call->count) /* argument 0 is the format */
        return NULL;
    return &f->call->args[f->next_arg++];
}

static bool take_size(formatter *f, int *size)
{
    int64_t number = 0;
    if (tb_str_skip(&f->rest, "*")) {
        const tb_tpl_term *argument = take_argument(f);
        if (!argument || !tb_as_int(&argument->value, &number))
            return false;
    } else {
        number = take_decimal(&f->rest);
    }
    *size = (int)number;
    return number >= 0 && number <= MAX_WIDTH;
}

static void take_flags(tb_str *text, directive *d)
{
    for (; text->len && text->data[0] && strchr("-+ 0#", text->data[0]); *text = tb_str_from(*text, 1)) {
        d->left |= text->data[0] == '-';
        d->plus |= text->data[0] == '+';
        d->space |= text->data[0] == ' ';
        d->zero |= text->data[0] == '0';
        d->sharp |= text->data[0] == '#';
    }
}

static bool format_directive(formatter *f)
{
    tb_tpl_call *call = f->call;
    directive d = {.precision = -1};
    take_flags(&f->rest, &d);
    if (!take_size(f, &d.width) || (tb_str_skip(&f->rest, ".") && !take_size(f, &d.precision)))
        return tb_fail(call->err, TB_ERR_TOOL, "a width or precision must be an integer from 0 to %d", MAX_WIDTH);
    const tb_tpl_term *argument = take_argument(f);
    if (!argument || !f->rest.len || !tb_is_letter(f->rest.data[0]))
        return tb_fail(call->err, TB_ERR_TOOL, "the format lacks a verb or an argument");
    d.verb = f->rest.data[0];
    f->rest = tb_str_from(f->rest, 1);
    if (tb_is_missing(&argument->value))
        return tb_tpl_check_present(argument, call->use, call->err);
    if (!format_value(call->text, &d, &argument->value))
        return tb_fail(call->err, TB_ERR_TOOL, "the format does not suit %s", tb_value_noun(&argument->value));
    return true;
}

bool tb_tpl_printf(tb_tpl_call *call)
{
    formatter f = {.call = call, .rest = tb_as_str(&call->args[0].value), .next_arg = 1};
    if (!f.rest.data)
        return tb_fail(call->err, TB_ERR_TOOL, "the format must be a string");
    for (tb_str literal; !call->text->overflowed && tb_str_next(&f.rest, '%', &literal);) {
        tb_buf_add(call->text, literal);
        if (tb_str_skip(&f.rest, "%"))
            tb_buf_add_char(call->text, '%');
        else if (f.rest.data && !format_directive(&f))
            return false;
    }
    if (f.next_arg != call->count && !f.reordered && !call->text->overflowed)
        return tb_fail(call->err, TB_ERR_TOOL, "the format leaves arguments unused");
    return true;
}
