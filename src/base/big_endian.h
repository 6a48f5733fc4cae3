/* Numbers of up to eight bytes as most protocols send them, the highest byte first. */
#pragma once

#include "base/buf.h"

static inline uint64_t tb_big_endian(tb_str bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.data[i];
    return number;
}

/* In two's complement. */
static inline int64_t tb_big_endian_signed(tb_str bytes)
{
    bool lacks_sign_bits = bytes.len && bytes.len < sizeof(int64_t) && bytes.data[0] & 0x80;
    return (int64_t)(tb_big_endian(bytes) | (lacks_sign_bits ? UINT64_MAX << bytes.len * 8 : 0));
}

/* Of eight bytes. */
static inline double tb_big_endian_double(tb_str bytes)
{
    uint64_t bits = tb_big_endian(bytes);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* The lowest `size` bytes of `number`. */
static inline void tb_buf_add_big_endian(tb_buf *buf, uint64_t number, size_t size)
{
    while (size--)
        tb_buf_add_char(buf, (char)(number >> size * 8));
}

static inline void tb_buf_add_big_endian_double(tb_buf *buf, double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    tb_buf_add_big_endian(buf, bits, sizeof bits);
}
