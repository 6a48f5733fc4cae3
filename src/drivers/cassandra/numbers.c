#include "drivers/cassandra/numbers.h"

#include "base/big_endian.h"
#include "base/number.h"

enum {
    MAX_BYTES = TB_CQL_MAX_DIGITS * 5 / 12 + 2, /* a byte holds a little more than 2.4 digits */
    SCALE_SIZE = 4,
    LONGEST_PADDING = 100, /* of zeros, beyond which a decimal gets an exponent */
    SIGN_BIT = 0x80,
};

static void negate(unsigned char *bytes, size_t len)
{
    unsigned carry = 1;
    for (size_t i = len; i--; carry >>= 8) {
        carry += (unsigned char)~bytes[i];
        bytes[i] = (unsigned char)carry;
    }
}

/* Divides in place, and gives the remainder. */
static unsigned divide_by_ten(unsigned char *bytes, size_t len)
{
    unsigned rest = 0;
    for (size_t i = 0; i < len; i++) {
        rest = rest << 8 | bytes[i];
        bytes[i] = (unsigned char)(rest / 10);
        rest %= 10;
    }
    return rest;
}

bool tb_cql_varint_text(tb_arena *arena, tb_str bytes, tb_str *text)
{
    if (!bytes.len || bytes.len > MAX_BYTES)
        return false;
    unsigned char magnitude[MAX_BYTES];
    memcpy(magnitude, bytes.data, bytes.len);
    bool is_negative = magnitude[0] & SIGN_BIT;
    if (is_negative)
        negate(magnitude, bytes.len);

    size_t room = bytes.len * 3 + 1, start = room, first = 0;
    char *digits = tb_alloc(arena, room + 1);
    while (first < bytes.len) {
        digits[--start] = (char)('0' + divide_by_ten(magnitude + first, bytes.len - first));
        while (first < bytes.len && !magnitude[first])
            first++;
    }
    if (is_negative)
        digits[--start] = '-';
    *text = (tb_str){digits + start, room - start};
    return true;
}

static void add_zeros(tb_buf *text, int64_t count)
{
    for (; count > 0; count--)
        tb_buf_add_char(text, '0');
}

bool tb_cql_decimal_text(tb_arena *arena, tb_str bytes, tb_str *text)
{
    tb_str digits;
    if (bytes.len <= SCALE_SIZE || !tb_cql_varint_text(arena, tb_str_from(bytes, SCALE_SIZE), &digits))
        return false;
    int64_t scale = tb_big_endian_signed(tb_str_slice(bytes, 0, SCALE_SIZE));
    tb_buf out = tb_buf_new(arena, TB_NO_LIMIT);
    if (tb_str_skip(&digits, "-"))
        tb_buf_add_char(&out, '-');
    int64_t before_point = (int64_t)digits.len - scale;
    if (scale < -LONGEST_PADDING || before_point < -LONGEST_PADDING) {
        tb_buf_printf(&out, "%.*se%lld", TB_STR_ARG(digits), (long long)-scale);
    } else if (scale <= 0) {
        tb_buf_add(&out, digits);
        add_zeros(&out, tb_str_is(digits, "0") ? 0 : -scale);
    } else {
        size_t whole = (size_t)TB_MAX(before_point, 0);
        tb_buf_add(&out, whole ? tb_str_slice(digits, 0, whole) : TB_STR("0"));
        tb_buf_add_char(&out, '.');
        add_zeros(&out, -before_point);
        tb_buf_add(&out, tb_str_from(digits, whole));
    }
    *text = tb_buf_str(&out);
    return true;
}

/* The digits of both parts make one number. */
static bool add_digits(tb_buf *out, bool is_negative, tb_str whole, tb_str fraction)
{
    size_t count = whole.len + fraction.len;
    if (!count || count > TB_CQL_MAX_DIGITS)
        return false;
    unsigned char bytes[MAX_BYTES] = {0};
    size_t len = count * 5 / 12 + 2;
    for (size_t at = 0; at < count; at++) {
        char digit = (char)(at < whole.len ? whole.data[at] : fraction.data[at - whole.len]);
        if (!tb_is_digit(digit))
            return false;
        unsigned carry = (unsigned)(digit - '0');
        for (size_t i = len; i--; carry >>= 8) {
            carry += bytes[i] * 10U;
            bytes[i] = (unsigned char)carry;
        }
    }
    if (is_negative)
        negate(bytes, len);
    /* Equal numbers have to be equal bytes, or a key would land in another partition. */
    size_t first = 0;
    while (first + 1 < len && bytes[first] == (bytes[first + 1] & SIGN_BIT ? UINT8_MAX : 0))
        first++;
    tb_buf_add(out, (tb_str){(const char *)bytes + first, len - first});
    return true;
}

bool tb_cql_add_varint(tb_buf *out, tb_str text)
{
    bool is_negative = tb_str_skip(&text, "-");
    return add_digits(out, is_negative, text, (tb_str){0});
}

bool tb_cql_add_decimal(tb_buf *out, tb_str text)
{
    tb_str exponent_text = tb_str_lower(out->arena, text), fraction = {0}, whole = {0};
    bool is_negative = tb_str_skip(&exponent_text, "-");
    tb_str_next(&exponent_text, 'e', &fraction);
    tb_str_next(&fraction, '.', &whole);
    int64_t exponent = 0;
    if (exponent_text.data && !tb_parse_int(exponent_text, &exponent))
        return false;
    if (exponent > INT32_MAX || exponent < -(int64_t)INT32_MAX + (int64_t)fraction.len)
        return false;
    tb_buf_add_big_endian(out, (uint64_t)((int64_t)fraction.len - exponent), SCALE_SIZE);
    return add_digits(out, is_negative, whole, fraction);
}

bool tb_cql_take_vint(tb_str *bytes, uint64_t *number)
{
    if (!bytes->len)
        return false;
    unsigned first = (unsigned char)bytes->data[0];
    size_t following = 0;
    while (following < 8 && first & SIGN_BIT >> following)
        following++;
    if (bytes->len <= following)
        return false;
    *number = tb_big_endian(tb_str_slice(*bytes, 1, 1 + following));
    if (following < 8)
        *number |= (uint64_t)(first & UINT8_MAX >> following) << following * 8;
    *bytes = tb_str_from(*bytes, 1 + following);
    return true;
}

void tb_cql_add_vint(tb_buf *out, uint64_t number)
{
    size_t following = 0;
    while (following < 8 && number >> 7 * (following + 1))
        following++;
    uint64_t high_bits = following < 8 ? number >> following * 8 : 0;
    tb_buf_add_char(out, (char)(~(UINT8_MAX >> following) | (int)high_bits));
    tb_buf_add_big_endian(out, number, following);
}
