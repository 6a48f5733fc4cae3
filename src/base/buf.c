#include "base/buf.h"

#include <stdio.h>

enum { FIRST_CAPACITY = 128, CLEARED_CAPACITY = 4096 };

bool tb_buf_grow(tb_buf *buf, size_t extra)
{
    if (extra > buf->limit - buf->len) {
        buf->overflowed = true;
        return false;
    }
    size_t capacity = TB_MAX(buf->len + extra + 1, TB_MAX(buf->capacity * 2, FIRST_CAPACITY));
    capacity = TB_MIN(capacity, buf->limit + 1);
    buf->data = tb_arena_grow(buf->arena, buf->data, buf->capacity, capacity);
    buf->capacity = capacity;
    return true;
}

void tb_buf_clear(tb_buf *buf, size_t kept)
{
    buf->len = 0;
    if (buf->capacity <= TB_MAX(kept, CLEARED_CAPACITY))
        return;
    buf->data = tb_arena_grow(buf->arena, buf->data, buf->capacity, CLEARED_CAPACITY);
    buf->capacity = CLEARED_CAPACITY;
}

void tb_buf_vprintf(tb_buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    tb_buf_reserve(buf, 0);
    size_t room = buf->capacity - buf->len;
    int len = vsnprintf(buf->data + buf->len, room, format, args);
    if (len >= 0 && tb_buf_reserve(buf, (size_t)len)) {
        if ((size_t)len >= room)
            vsnprintf(buf->data + buf->len, (size_t)len + 1, format, again);
        buf->len += (size_t)len;
    }
    va_end(again);
}

void tb_buf_printf(tb_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tb_buf_vprintf(buf, format, args);
    va_end(args);
}

tb_str tb_buf_str(tb_buf *buf)
{
    if (!buf->data)
        return TB_STR("");
    buf->data[buf->len] = '\0';
    return (tb_str){buf->data, buf->len};
}
