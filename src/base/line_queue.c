#include "base/line_queue.h"

#include "base/clock.h"
#include "base/system.h"
#include "os/file.h"
#include "os/thread.h"

#include <stdlib.h>

enum { MAX_QUEUED_BYTES = 4 << 20 };

typedef struct line {
    struct line *next;
    size_t len;
    char text[];
} line;

struct tb_line_queue {
    int fd;
    _Atomic uint64_t *lost;

    pthread_mutex_t lock; /* guards the rest */
    tb_cond has_lines, is_empty;
    line *first, *last; /* the first stays here while it is being written */
    size_t bytes;
    bool is_behind; /* a flush ran out of time, and the queue has not been empty since */
};

static void drop_first(tb_line_queue *queue)
{
    line *written = queue->first;
    queue->first = written->next;
    queue->bytes -= written->len;
    free(written);
    if (queue->first)
        return;
    queue->is_behind = false;
    tb_cond_broadcast(&queue->is_empty);
}

/* One write for each line, so that a short one never mixes with another writer's. */
static void *write_lines(void *context)
{
    tb_line_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    for (;;) {
        while (!queue->first)
            tb_cond_wait(&queue->has_lines, &queue->lock);
        tb_str text = {queue->first->text, queue->first->len};
        pthread_mutex_unlock(&queue->lock);
        if (!tb_write_all(queue->fd, text))
            ++*queue->lost;
        pthread_mutex_lock(&queue->lock);
        drop_first(queue);
    }
    return NULL;
}

tb_line_queue *tb_line_queue_for(int fd, _Atomic uint64_t *lost)
{
    if (!tb_file_can_block(fd))
        return NULL;
    tb_line_queue *queue = tb_must(calloc(1, sizeof *queue));
    queue->fd = fd;
    queue->lost = lost;
    pthread_mutex_init(&queue->lock, NULL);
    tb_cond_init(&queue->has_lines);
    tb_cond_init(&queue->is_empty);
    if (tb_thread_start(write_lines, queue))
        return queue;
    free(queue);
    return NULL;
}

bool tb_line_queue_add(tb_line_queue *queue, tb_str text)
{
    pthread_mutex_lock(&queue->lock);
    bool fits = queue->bytes < MAX_QUEUED_BYTES; /* the last one may be of any length */
    if (fits) {
        line *added = tb_must(malloc(sizeof *added + text.len));
        *added = (line){.len = text.len};
        memcpy(added->text, text.data, text.len);
        *(queue->first ? &queue->last->next : &queue->first) = added;
        queue->last = added;
        queue->bytes += text.len;
        tb_cond_signal(&queue->has_lines);
    } else {
        ++*queue->lost;
    }
    pthread_mutex_unlock(&queue->lock);
    return fits;
}

void tb_line_queue_flush(tb_line_queue *queue, int64_t time)
{
    int64_t deadline = tb_now() + time;
    pthread_mutex_lock(&queue->lock);
    while (queue->first && !queue->is_behind)
        if (!tb_cond_wait_until(&queue->is_empty, &queue->lock, deadline))
            queue->is_behind = queue->first != NULL;
    pthread_mutex_unlock(&queue->lock);
}

size_t tb_line_queue_finish(tb_line_queue *queue, int64_t time)
{
    int64_t deadline = tb_now() + time;
    pthread_mutex_lock(&queue->lock);
    while (queue->first && tb_cond_wait_until(&queue->is_empty, &queue->lock, deadline)) {
    }
    size_t count = 0;
    for (const line *unwritten = queue->first; unwritten; unwritten = unwritten->next)
        count++;
    pthread_mutex_unlock(&queue->lock);
    return count;
}
