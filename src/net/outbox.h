/* What a connection still has to write. A message goes straight to the socket; only what does not fit is
 * copied, and a spilled spool is held by its descriptor, so the sender's memory is free at once. When all connections
 * together hold much, the copy goes to a temporary file instead. Zeroed, but for `all_copied`, it is empty. */
#pragma once

#include "base/spool.h"
#include "net/channel.h"

typedef struct {
    struct tb_outbox_piece *first, *last;
    size_t weight;      /* the memory held, with a flat charge for each file */
    size_t *all_copied; /* the bytes in memory of all outboxes */
} tb_outbox;

typedef enum {
    TB_SEND_OK,
    TB_SEND_NO_DESCRIPTOR, /* nothing was sent or queued */
    TB_SEND_PEER_GONE,     /* or so far behind that its message can be kept nowhere */
} tb_send_outcome;

tb_send_outcome tb_outbox_send(tb_outbox *outbox, tb_channel *channel, tb_str prefix, const tb_payload *payload,
                               tb_str suffix);

/* Writes what the socket takes. False once the peer is gone. */
bool tb_outbox_flush(tb_outbox *outbox, tb_channel *channel);
void tb_outbox_clear(tb_outbox *outbox);

static inline bool tb_outbox_is_empty(const tb_outbox *outbox)
{
    return !outbox->first;
}
