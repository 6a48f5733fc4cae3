#include "net/outbox.h"

#include "base/system.h"
#include "os/file.h"

#include <stdlib.h>

/* The runs of text that a message is made of, in order. A spool's file comes before its unspilled bytes. */
enum { PREFIX, HEAD, MIDDLE, UNSPILLED, TAIL, SUFFIX, RUNS, RUNS_BEFORE_FILE = UNSPILLED };
enum { FILE_WEIGHT = 256 << 10 };
enum { USUAL_COPIED_BYTES = 16 << 20, MAX_COPIED_BYTES = 48 << 20, WORTH_A_FILE = 16 << 10 };

typedef struct tb_outbox_piece {
    struct tb_outbox_piece *next;
    size_t size, sent;
    int fd; /* -1: the bytes are in `text` */
    char text[];
} piece;

static size_t weight_of(const piece *p)
{
    return p->fd >= 0 ? FILE_WEIGHT : sizeof *p + p->size;
}

static piece *add_piece(tb_outbox *outbox, int fd, size_t size)
{
    piece *added = tb_must(malloc(sizeof *added + (fd < 0 ? size : 0)));
    *added = (piece){.size = size, .fd = fd};
    *(outbox->first ? &outbox->last->next : &outbox->first) = added;
    outbox->last = added;
    outbox->weight += weight_of(added);
    *outbox->all_copied += fd < 0 ? size : 0;
    return added;
}

static void drop_first(tb_outbox *outbox)
{
    piece *dropped = outbox->first;
    outbox->first = dropped->next;
    outbox->weight -= weight_of(dropped);
    if (dropped->fd >= 0)
        close(dropped->fd);
    else
        *outbox->all_copied -= dropped->size;
    free(dropped);
}

static size_t total_size(const tb_str *runs, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += runs[i].len;
    return total;
}

static bool add_runs_as_file(tb_outbox *outbox, const tb_str *runs, size_t count)
{
    int fd = tb_file_open_temporary();
    bool written = fd >= 0;
    for (size_t i = 0; written && i < count; i++)
        written = tb_write_all(fd, runs[i]);
    if (written)
        add_piece(outbox, fd, total_size(runs, count));
    else if (fd >= 0)
        close(fd);
    return written;
}

static bool add_runs(tb_outbox *outbox, const tb_str *runs, size_t count)
{
    size_t total = total_size(runs, count);
    if (!total)
        return true;
    bool prefers_file = total >= WORTH_A_FILE && *outbox->all_copied + total > USUAL_COPIED_BYTES;
    if (prefers_file && add_runs_as_file(outbox, runs, count))
        return true;
    /* Without a file, memory has to do, up to a higher limit. */
    if (*outbox->all_copied > MAX_COPIED_BYTES)
        return false;
    char *end = add_piece(outbox, -1, total)->text;
    for (size_t i = 0; i < count; i++)
        if (runs[i].len)
            end = mempcpy(end, runs[i].data, runs[i].len);
    return true;
}

/* Takes what the socket accepts off the front of the runs. A mirror is that of MIDDLE, and serves only while none is
 * sent. */
static bool write_runs(tb_channel *channel, tb_str *runs, size_t count, const int *mirror)
{
    for (; total_size(runs, count); mirror = NULL) {
        ssize_t written = mirror && !channel->tls ? tb_channel_write_mirrored(channel, runs, *mirror, runs[MIDDLE].len)
                                                  : tb_channel_write(channel, runs, count);
        if (written <= 0)
            return written == 0;
        for (size_t i = 0, left = (size_t)written; i < count; i++) {
            size_t taken = TB_MIN(left, runs[i].len);
            runs[i] = tb_str_from(runs[i], taken);
            left -= taken;
        }
    }
    return true;
}

tb_send_outcome tb_outbox_send(tb_outbox *outbox, tb_channel *channel, tb_str prefix, const tb_payload *payload,
                               tb_str suffix)
{
    const tb_spool *spool = payload->spool;
    tb_str unspilled = spool ? (tb_str){spool->buf.data, spool->buf.len} : (tb_str){0};
    tb_str runs[RUNS] = {prefix, payload->head, payload->middle, unspilled, payload->tail, suffix};
    if (!spool || !spool->spilled) {
        if (tb_outbox_is_empty(outbox) && !write_runs(channel, runs, RUNS, payload->mirror))
            return TB_SEND_PEER_GONE;
        return add_runs(outbox, runs, RUNS) ? TB_SEND_OK : TB_SEND_PEER_GONE;
    }
    int fd = tb_file_duplicate(spool->fd);
    if (fd < 0)
        return TB_SEND_NO_DESCRIPTOR;
    bool kept = add_runs(outbox, runs, RUNS_BEFORE_FILE);
    add_piece(outbox, fd, spool->spilled);
    kept &= add_runs(outbox, runs + RUNS_BEFORE_FILE, RUNS - RUNS_BEFORE_FILE);
    if (!kept)
        return TB_SEND_PEER_GONE;
    return tb_outbox_flush(outbox, channel) ? TB_SEND_OK : TB_SEND_PEER_GONE;
}

bool tb_outbox_flush(tb_outbox *outbox, tb_channel *channel)
{
    while (outbox->first) {
        piece *p = outbox->first;
        size_t left = p->size - p->sent;
        ssize_t written = p->fd >= 0 ? tb_channel_write_file(channel, p->fd, p->sent, left)
                                     : tb_channel_write(channel, &(tb_str){p->text + p->sent, left}, 1);
        if (written <= 0)
            return written == 0;
        p->sent += (size_t)written;
        if (p->sent == p->size)
            drop_first(outbox);
    }
    return true;
}

void tb_outbox_clear(tb_outbox *outbox)
{
    while (outbox->first)
        drop_first(outbox);
}
