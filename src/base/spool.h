/* Output of any size in flat memory: past 1 MiB it moves to an unlinked file in $TMPDIR.
 * Its bytes are the file's, then the buffer's. The arena closes the file. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct {
    tb_buf buf; /* write here, then call tb_spool_settle */
    int fd;     /* -1 until there is a file */
    size_t spilled;
    int *fd_to_close; /* private; in the arena, which may outlive this struct */
} tb_spool;

void tb_spool_init(tb_spool *spool, tb_arena *arena);
/* Starts with the first `size` bytes of a file, which the arena then closes. */
void tb_spool_adopt(tb_spool *spool, tb_arena *arena, int fd, size_t size);
bool tb_spool_settle(tb_spool *spool, tb_error *err);
void tb_spool_clear(tb_spool *spool);

/* For a finished spool that waits for another thread, which may fall behind. Once all such hold 16 MiB, it moves to its
 * file if it can. */
void tb_spool_set_aside(tb_spool *spool);

static inline size_t tb_spool_size(const tb_spool *spool)
{
    return spool->spilled + spool->buf.len;
}

/* Hands the bytes to `take` in order, piece by piece. False if it was, or if the file cannot be read. */
bool tb_spool_read(const tb_spool *spool, bool (*take)(void *context, tb_str piece), void *context);

/* A message on its way out: three runs of text around an optional spool. All of it is borrowed. */
typedef struct {
    tb_str head, middle;
    const tb_spool *spool;
    tb_str tail;
    const int *mirror; /* optional: a file with the bytes of `middle` */
} tb_payload;

size_t tb_payload_size(const tb_payload *payload);

/* A file in memory with these bytes, which a socket can send without copying. The arena closes it. NULL on failure. */
const int *tb_mirror_new(tb_arena *arena, tb_str bytes);
