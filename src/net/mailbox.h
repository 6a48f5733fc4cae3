/* How other threads hand work to the event loop. A message belongs to its sender, who embeds it in a struct. */
#pragma once

#include "base/error.h"
#include "os/wakeup.h"

#include <stdatomic.h>

struct event_base;

typedef struct tb_loop_message {
    void (*deliver)(struct tb_loop_message *); /* runs on the loop */
    struct tb_loop_message *next;
} tb_loop_message;

typedef struct {
    _Atomic(tb_loop_message *) newest;
    tb_wakeup wakeup;
    struct event *on_wakeup;
} tb_mailbox;

bool tb_mailbox_open(tb_mailbox *mailbox, struct event_base *loop, tb_error *err);
void tb_mailbox_close(tb_mailbox *mailbox);

/* From any thread; never blocks. One thread's messages arrive in order. */
void tb_mailbox_post(tb_mailbox *mailbox, tb_loop_message *message);
