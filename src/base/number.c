#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool push_digit(uint64_t *magnitude, unsigned digit)
{
    return !__builtin_mul_overflow(*magnitude, 10U, magnitude) && !__builtin_add_overflow(*magnitude, digit, magnitude);
}

static bool apply_sign(uint64_t magnitude, bool negative, int64_t *out)
{
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

static bool skip_sign(tb_str *text)
{
    bool negative = text->len && text->data[0] == '-';
    if (negative || (text->len && text->data[0] == '+'))
        *text = tb_str_from(*text, 1);
    return negative;
}

bool tb_parse_int(tb_str text, int64_t *out)
{
    bool negative = skip_sign(&text);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!tb_is_digit(text.data[i]) || !push_digit(&magnitude, (unsigned)(text.data[i] - '0')))
            return false;
    return text.len && apply_sign(magnitude, negative, out);
}

bool tb_parse_whole_number(tb_str text, int64_t *out)
{
    if (tb_parse_int(text, out))
        return true;
    bool negative = skip_sign(&text);
    size_t end = 0;
    while (end < text.len && tb_lower(text.data[end]) != 'e')
        end++;
    int64_t exponent = 0;
    if (end == 0 || !tb_is_digit(text.data[0]) ||
        (end < text.len && !tb_parse_int(tb_str_from(text, end + 1), &exponent)))
        return false;
    /* The digits before the point, once the exponent has moved that. */
    const char *point = memchr(text.data, '.', end);
    int64_t whole_digits = point ? point - text.data : (int64_t)end;
    whole_digits += TB_MAX(TB_MIN(exponent, INT32_MAX), INT32_MIN);

    uint64_t magnitude = 0;
    for (size_t i = 0; i < end; i++) {
        char c = text.data[i];
        if (text.data + i == point)
            continue;
        bool is_in_fraction = whole_digits <= 0;
        whole_digits--;
        if (!tb_is_digit(c) || (is_in_fraction && c != '0'))
            return false;
        if (!is_in_fraction && !push_digit(&magnitude, (unsigned)(c - '0')))
            return false;
    }
    /* The zeros that the exponent adds. */
    for (; magnitude && whole_digits > 0; whole_digits--)
        if (!push_digit(&magnitude, 0))
            return false;
    return apply_sign(magnitude, negative, out);
}

bool tb_parse_float(tb_str text, double *out)
{
    if (!text.len || tb_is_space(text.data[0]))
        return false;
    char small[64];
    char *copy = text.len < sizeof small ? small : tb_must(malloc(text.len + 1));
    memcpy(copy, text.data, text.len);
    copy[text.len] = '\0';
    char *end;
    *out = strtod(copy, &end);
    bool whole_text = end == copy + text.len;
    if (copy != small)
        free(copy);
    return whole_text && isfinite(*out);
}

/* Writes backwards from `end`, and returns the first digit. */
static char *write_digits(char *end, uint64_t magnitude)
{
    do {
        *--end = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    return end;
}

void tb_buf_add_int(tb_buf *buf, int64_t integer)
{
    char text[20];
    char *end = text + sizeof text;
    char *start = write_digits(end, integer < 0 ? 0 - (uint64_t)integer : (uint64_t)integer);
    if (integer < 0)
        *--start = '-';
    tb_buf_add(buf, (tb_str){start, (size_t)(end - start)});
}

/* Exact in 128 bits, and so many times faster than printf, for the magnitudes of everyday data. The number and
 * the edges of the interval that reads back as it are scaled to 17 digits; digits go while the interval allows. */
static bool find_in_interval(double magnitude, tb_decimal *out)
{
    typedef unsigned __int128 wide;
    if (magnitude < 0x1p-16 || magnitude >= 0x1p53)
        return false;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    const uint64_t hidden_bit = UINT64_C(1) << 52;
    uint64_t mantissa = (bits & (hidden_bit - 1)) | hidden_bit;
    int power_of_two = (int)(bits >> 52) - 1023;
    int decimals = 16 - (int)floor(power_of_two * 0.30102999566398120);
    int shift = 54 - power_of_two; /* two bits more than the mantissa's, for the edges */
    wide scale = 1;
    for (int i = 0; i < decimals; i++)
        scale *= 10;

    wide exact = scale * (mantissa * 4);
    bool edges_excluded = mantissa & 1; /* a tie reads as the even neighbour */
    uint64_t low = (uint64_t)((exact - scale * (mantissa == hidden_bit ? 1 : 2) - !edges_excluded) >> shift) + 1;
    uint64_t high = (uint64_t)((exact + scale * 2 - edges_excluded) >> shift);
    uint64_t digits = (uint64_t)(exact >> shift), unit = 1;
    for (; (low + 9) / 10 <= high / 10; decimals--) {
        low = (low + 9) / 10;
        high /= 10;
        digits /= 10;
        unit *= 10;
    }
    wide rest = exact - ((wide)(digits * unit) << shift), half = (wide)unit << (shift - 1);
    digits += rest > half || (rest == half && (digits & 1));

    char text[20];
    char *start = write_digits(text + sizeof text, TB_MIN(TB_MAX(digits, low), high));
    out->count = (int)(text + sizeof text - start);
    out->exponent = out->count - 1 - decimals;
    memcpy(out->digits, start, (size_t)out->count);
    return true;
}

static void search_precisions(double magnitude, tb_decimal *out)
{
    char text[32];
    int precision = magnitude < DBL_MIN ? 1 : DBL_DIG;
    for (;; precision++) {
        snprintf(text, sizeof text, "%#.*e", precision - 1, magnitude);
        if (precision == DBL_DECIMAL_DIG || strtod(text, NULL) == magnitude)
            break;
    }
    out->digits[0] = text[0];
    memcpy(out->digits + 1, text + 2, (size_t)precision - 1);
    out->count = precision;
    out->exponent = (int)strtol(text + precision + 2, NULL, 10);
}

tb_decimal tb_shortest_decimal(double real)
{
    tb_decimal decimal = {.digits = "0", .count = 1};
    if (real != 0 && !find_in_interval(fabs(real), &decimal))
        search_precisions(fabs(real), &decimal);
    while (decimal.count > 1 && decimal.digits[decimal.count - 1] == '0')
        decimal.digits[--decimal.count] = '\0';
    return decimal;
}

double tb_widen_float(float real)
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG && isfinite(real); digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, (double)real);
        if (strtof(text, NULL) == real)
            return strtod(text, NULL);
    }
    return real;
}

void tb_buf_add_float(tb_buf *buf, double real)
{
    if (!isfinite(real)) {
        tb_buf_add_text(buf, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        return;
    }
    if (signbit(real))
        tb_buf_add_char(buf, '-');
    tb_decimal decimal = tb_shortest_decimal(real);
    if (decimal.exponent >= 21 || decimal.exponent < -6) {
        tb_buf_printf(buf, "%c%s%se%+d", decimal.digits[0], decimal.count > 1 ? "." : "", decimal.digits + 1,
                      decimal.exponent);
        return;
    }
    int last_power = TB_MIN(decimal.exponent - decimal.count + 1, 0);
    for (int power = TB_MAX(decimal.exponent, 0); power >= last_power; power--) {
        int index = decimal.exponent - power;
        if (power == -1)
            tb_buf_add_char(buf, '.');
        tb_buf_add_char(buf, (char)(index >= 0 && index < decimal.count ? decimal.digits[index] : '0'));
    }
}
