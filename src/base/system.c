#include "base/system.h"

#include "base/buf.h"
#include "base/encoding.h"
#include "os/file.h"

#include <errno.h>

enum { READ_SIZE = 16384 };

bool tb_read_file(tb_arena *arena, const char *path, size_t limit, tb_str *contents, tb_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    tb_buf buf = tb_buf_new(arena, limit + READ_SIZE);
    ssize_t got = fd < 0 ? -1 : 1;
    while (got > 0 && buf.len <= limit && tb_buf_reserve(&buf, READ_SIZE)) {
        got = tb_file_read(fd, buf.data + buf.len, READ_SIZE);
        buf.len += (size_t)TB_MAX(got, 0);
    }
    int cause = errno;
    if (fd >= 0)
        close(fd);
    if (got < 0)
        return tb_fail(err, TB_ERR_CONFIG, "unable to read \"%s\": %s", path, tb_errno_text(cause));
    if (buf.len > limit)
        return tb_fail(err, TB_ERR_CONFIG, "\"%s\" is larger than the limit of %zu bytes", path, limit);
    *contents = tb_buf_str(&buf);
    return true;
}

bool tb_write_all(int fd, tb_str bytes)
{
    while (bytes.len) {
        ssize_t written = tb_file_write(fd, bytes.data, bytes.len);
        if (written < 0)
            return false;
        bytes = tb_str_from(bytes, (size_t)written);
    }
    return true;
}

const char *tb_random_uuid(tb_arena *arena)
{
    char bytes[16];
    tb_random_bytes(bytes, sizeof bytes);
    bytes[6] = (char)((bytes[6] & 0x0f) | 0x40);
    bytes[8] = (char)((bytes[8] & 0x3f) | 0x80);
    tb_buf text = tb_buf_new(arena, TB_NO_LIMIT);
    for (size_t i = 0; i < sizeof bytes; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            tb_buf_add_char(&text, '-');
        tb_buf_add_hex(&text, (tb_str){bytes + i, 1});
    }
    return tb_buf_str(&text).data;
}
