/* A growing buffer in an arena, born with a ceiling. A write past the ceiling is dropped and sets
 * `overflowed`, so a writer checks once, at the end. */
#pragma once

#include "base/str.h"

typedef struct {
    tb_arena *arena;
    char *data;
    size_t len, capacity, limit;
    bool overflowed;
} tb_buf;

/* For text whose size follows from input that is already bounded. */
#define TB_NO_LIMIT (SIZE_MAX / 4)

static inline tb_buf tb_buf_new(tb_arena *arena, size_t limit)
{
    return (tb_buf){.arena = arena, .limit = limit};
}

bool tb_buf_grow(tb_buf *buf, size_t extra);

/* Makes room for `extra` bytes at data + len, and a NUL. The caller adds to `len` what it wrote. */
static inline bool tb_buf_reserve(tb_buf *buf, size_t extra)
{
    return extra < buf->capacity - buf->len || tb_buf_grow(buf, extra);
}

static inline void tb_buf_add(tb_buf *buf, tb_str text)
{
    if (text.len && tb_buf_reserve(buf, text.len)) {
        memcpy(buf->data + buf->len, text.data, text.len);
        buf->len += text.len;
    }
}

static inline void tb_buf_add_text(tb_buf *buf, const char *text)
{
    tb_buf_add(buf, tb_str_of(text));
}

static inline void tb_buf_add_char(tb_buf *buf, char c)
{
    if (tb_buf_reserve(buf, 1))
        buf->data[buf->len++] = c;
}

/* Empties it, and frees its memory if that is more than `kept` bytes. */
void tb_buf_clear(tb_buf *buf, size_t kept);

void tb_buf_printf(tb_buf *buf, const char *format, ...) TB_PRINTF(2, 3);
void tb_buf_vprintf(tb_buf *buf, const char *format, va_list args) TB_PRINTF(2, 0);

/* The contents, ended by a NUL; valid until the next write. */
tb_str tb_buf_str(tb_buf *buf);
