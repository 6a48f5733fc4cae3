/* How other threads hand work to the event loop. A letter belongs to its sender, who embeds it in a struct. */
#pragma once

#include "base/error.h"
#include "os/bell.h"

#include <stdatomic.h>

struct event_base;

typedef struct tb_letter {
    void (*deliver)(struct tb_letter *); /* runs on the loop */
    struct tb_letter *next;
} tb_letter;

typedef struct {
    _Atomic(tb_letter *) newest;
    tb_bell bell;
    struct event *rung;
} tb_mailbox;

bool tb_mailbox_open(tb_mailbox *mailbox, struct event_base *loop, tb_error *err);
void tb_mailbox_close(tb_mailbox *mailbox);

/* From any thread; never blocks. One thread's letters arrive in order. */
void tb_mailbox_post(tb_mailbox *mailbox, tb_letter *letter);
