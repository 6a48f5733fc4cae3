#include "base/spool.h"

#include "base/system.h"
#include "os/file.h"

#include <errno.h>
#include <stdatomic.h>

enum { SPILL_SIZE = 1 << 20, USUAL_CAPACITY = 3 << 20, PIECE_SIZE = 1 << 16 };
enum { WORTH_COUNTING = 16 << 10, MAX_SET_ASIDE = 16 << 20 };

static atomic_size_t bytes_set_aside; /* by all spools of the process, and still in memory */

void tb_spool_init(tb_spool *spool, tb_arena *arena)
{
    *spool = (tb_spool){.buf = tb_buf_new(arena, TB_NO_LIMIT), .fd = -1};
}

static void close_file(void *cell)
{
    int *fd = cell;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static int *close_with_arena(tb_arena *arena, int fd)
{
    int *cell = TB_NEW(arena, int);
    *cell = fd;
    tb_arena_defer(arena, close_file, cell);
    return cell;
}

void tb_spool_adopt(tb_spool *spool, tb_arena *arena, int fd, size_t size)
{
    tb_spool_init(spool, arena);
    spool->fd = fd;
    spool->fd_to_close = close_with_arena(arena, fd);
    spool->spilled = size;
}

void tb_spool_clear(tb_spool *spool)
{
    if (spool->fd >= 0)
        close_file(spool->fd_to_close);
    spool->fd = -1;
    spool->spilled = 0;
    tb_buf_clear(&spool->buf, USUAL_CAPACITY);
}

static bool open_file(tb_spool *spool)
{
    spool->fd = tb_file_open_temporary();
    if (spool->fd < 0)
        return false;
    spool->fd_to_close = close_with_arena(spool->buf.arena, spool->fd);
    return true;
}

static bool spill(tb_spool *spool, size_t kept_capacity)
{
    if (spool->fd < 0 && !open_file(spool))
        return false;
    if (!tb_write_all(spool->fd, tb_buf_str(&spool->buf)))
        return false;
    spool->spilled += spool->buf.len;
    tb_buf_clear(&spool->buf, kept_capacity);
    return true;
}

bool tb_spool_settle(tb_spool *spool, tb_error *err)
{
    if (spool->buf.len >= SPILL_SIZE && !spill(spool, USUAL_CAPACITY))
        return tb_fail(err, TB_ERR_TOOL, "unable to hold a large result in a temporary file: %s", tb_errno_text(errno));
    return true;
}

static void count_no_longer(void *bytes)
{
    bytes_set_aside -= *(size_t *)bytes;
}

void tb_spool_set_aside(tb_spool *spool)
{
    if (spool->buf.capacity < WORTH_COUNTING)
        return;
    if (bytes_set_aside > MAX_SET_ASIDE && spill(spool, 0))
        return;
    /* It stays in memory, and counts until its arena is released. */
    size_t *bytes = TB_NEW(spool->buf.arena, size_t);
    *bytes = spool->buf.capacity;
    bytes_set_aside += *bytes;
    tb_arena_defer(spool->buf.arena, count_no_longer, bytes);
}

bool tb_spool_read(const tb_spool *spool, bool (*take)(void *context, tb_str piece), void *context)
{
    char piece[PIECE_SIZE];
    for (size_t at = 0; at < spool->spilled;) {
        ssize_t got = tb_file_read_at(spool->fd, piece, TB_MIN(sizeof piece, spool->spilled - at), at);
        if (got <= 0 || !take(context, (tb_str){piece, (size_t)got}))
            return false;
        at += (size_t)got;
    }
    return take(context, (tb_str){spool->buf.data, spool->buf.len});
}

size_t tb_payload_size(const tb_payload *payload)
{
    size_t spooled = payload->spool ? tb_spool_size(payload->spool) : 0;
    return payload->head.len + payload->middle.len + spooled + payload->tail.len;
}

const int *tb_mirror_new(tb_arena *arena, tb_str bytes)
{
    const int *fd = close_with_arena(arena, tb_file_open_in_memory());
    if (*fd < 0 || !tb_write_all(*fd, bytes))
        return NULL;
    return fd;
}
