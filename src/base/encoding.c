#include "base/encoding.h"

size_t tb_utf8_length(tb_str text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (!text.len || bytes[0] < 0x80)
        return text.len > 0;
    size_t len = bytes[0] < 0xc2 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : bytes[0] < 0xf5 ? 4 : 0;
    if (!len || len > text.len)
        return 0;
    /* The second byte's range rules out overlong forms, surrogates and what lies past U+10FFFF. */
    unsigned low = bytes[0] == 0xe0 ? 0xa0 : bytes[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = bytes[0] == 0xed ? 0x9f : bytes[0] == 0xf4 ? 0x8f : 0xbf;
    if (bytes[1] < low || bytes[1] > high)
        return 0;
    for (size_t i = 2; i < len; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return len;
}

size_t tb_utf8_valid_prefix(tb_str text)
{
    size_t at = 0;
    while (at < text.len) {
        uint64_t word = UINT64_MAX;
        if (text.len - at >= sizeof word)
            memcpy(&word, text.data + at, sizeof word);
        size_t step = word & 0x8080808080808080U ? tb_utf8_length(tb_str_from(text, at)) : sizeof word;
        if (!step)
            break;
        at += step;
    }
    return at;
}

bool tb_utf8_is_valid(tb_str text)
{
    return tb_utf8_valid_prefix(text) == text.len;
}

bool tb_is_ascii(tb_str text)
{
    for (size_t i = 0; i < text.len; i++)
        if ((unsigned char)text.data[i] >= 0x80)
            return false;
    return true;
}

void tb_buf_add_utf8(tb_buf *buf, uint32_t code_point)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int trailing = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    tb_buf_add_char(buf, (char)(leads[trailing] | code_point >> (6 * trailing)));
    while (trailing-- > 0)
        tb_buf_add_char(buf, (char)(0x80 | (code_point >> (6 * trailing) & 0x3f)));
}

bool tb_utf8_next(tb_str *text, uint32_t *code_point)
{
    size_t len = tb_utf8_length(*text);
    if (!len)
        return false;
    *code_point = (unsigned char)text->data[0] & (len == 1 ? 0x7fU : 0x7fU >> len);
    for (size_t i = 1; i < len; i++)
        *code_point = *code_point << 6 | (text->data[i] & 0x3f);
    *text = tb_str_from(*text, len);
    return true;
}

tb_str tb_utf8_clip(tb_str text, size_t limit)
{
    if (text.len <= limit)
        return text;
    for (int step = 0; step < 3 && limit > 0 && (text.data[limit] & 0xc0) == 0x80; step++)
        limit--;
    return tb_str_slice(text, 0, limit);
}

static const char *const base64_alphabets[] = {
    [TB_BASE64] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    [TB_BASE64_URL] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
};

void tb_buf_add_base64(tb_buf *buf, tb_str bytes, tb_base64_style style)
{
    for (size_t at = 0; at < bytes.len; at += 3) {
        size_t taken = TB_MIN(bytes.len - at, 3);
        uint32_t group = 0;
        for (size_t i = 0; i < taken; i++)
            group |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        char quad[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i <= taken; i++)
            quad[i] = base64_alphabets[style][group >> (18 - 6 * i) & 63];
        tb_buf_add(buf, (tb_str){quad, style == TB_BASE64 ? 4 : taken + 1});
    }
}

bool tb_base64_decode(tb_arena *arena, tb_str text, tb_base64_style style, tb_str *bytes)
{
    if (text.len % 4 == 0) /* padding is optional, but only right where it fills the last group */
        text.len -= tb_str_ends(text, "==") ? 2 : tb_str_ends(text, "=");
    char *out = tb_alloc(arena, text.len / 4 * 3 + 3);
    size_t len = 0;
    uint32_t bits = 0;
    unsigned bit_count = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char *found = memchr(base64_alphabets[style], text.data[i], 64);
        if (!found)
            return false;
        bits = bits << 6 | (uint32_t)(found - base64_alphabets[style]);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out[len++] = (char)(bits >> bit_count);
            bits &= (1U << bit_count) - 1;
        }
    }
    *bytes = (tb_str){out, len};
    return text.len % 4 != 1 && bits == 0;
}

int tb_hex_digit(char c)
{
    c = tb_lower(c);
    return tb_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

void tb_buf_add_hex(tb_buf *buf, tb_str bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        tb_buf_add_char(buf, "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4]);
        tb_buf_add_char(buf, "0123456789abcdef"[bytes.data[i] & 15]);
    }
}

void tb_buf_add_url(tb_buf *buf, tb_str text, tb_url_part part)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (tb_is_word(c) || c == '-' || c == '.' || c == '~')
            tb_buf_add_char(buf, c);
        else if (c == ' ' && part == TB_URL_QUERY)
            tb_buf_add_char(buf, '+');
        else
            tb_buf_printf(buf, "%%%02X", (unsigned char)c);
    }
}

bool tb_url_decode(tb_arena *arena, tb_str text, tb_url_part part, tb_str *decoded)
{
    char *out = tb_alloc(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.data[i];
        if (c == '%') {
            if (text.len - i < 3 || tb_hex_digit(text.data[i + 1]) < 0 || tb_hex_digit(text.data[i + 2]) < 0)
                return false;
            c = (char)(tb_hex_digit(text.data[i + 1]) * 16 + tb_hex_digit(text.data[i + 2]));
            i += 2;
        } else if (c == '+' && part == TB_URL_QUERY) {
            c = ' ';
        }
        out[len++] = c;
    }
    *decoded = (tb_str){out, len};
    return true;
}
