#include "net/mailbox.h"

#include <errno.h>
#include <event2/event.h>

static void deliver_all(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    tb_mailbox *mailbox = context;
    if (!TB_WAKEUP_HAS_EDGES)
        tb_wakeup_clear(mailbox->wakeup); /* first, so that a signal from now on is seen */
    /* The senders push onto a stack, which is taken whole and reversed. */
    tb_loop_message *oldest = NULL;
    for (tb_loop_message *message = atomic_exchange(&mailbox->newest, NULL), *next; message; message = next) {
        next = message->next;
        message->next = oldest;
        oldest = message;
    }
    for (tb_loop_message *next; oldest; oldest = next) {
        next = oldest->next;
        oldest->deliver(oldest);
    }
}

bool tb_mailbox_open(tb_mailbox *mailbox, struct event_base *loop, tb_error *err)
{
    *mailbox = (tb_mailbox){.on_wakeup = NULL}; /* Clang 14 takes no 0 for an atomic pointer */
    if (!tb_wakeup_open(&mailbox->wakeup))
        return tb_fail(err, TB_ERR_INTERNAL, "unable to create an event descriptor: %s", tb_errno_text(errno));
    short events = EV_READ | EV_PERSIST | (TB_WAKEUP_HAS_EDGES ? EV_ET : 0);
    mailbox->on_wakeup = tb_must(event_new(loop, mailbox->wakeup.read_end, events, deliver_all, mailbox));
    event_add(mailbox->on_wakeup, NULL);
    return true;
}

void tb_mailbox_close(tb_mailbox *mailbox)
{
    /* The wakeup stays open: the sender of a message that was delivered already may be about to signal it. */
    if (mailbox->on_wakeup)
        event_free(mailbox->on_wakeup);
}

void tb_mailbox_post(tb_mailbox *mailbox, tb_loop_message *message)
{
    tb_wakeup wakeup = mailbox->wakeup; /* once the message is in, the loop may deliver it and free the mailbox */
    tb_loop_message *newest = atomic_load(&mailbox->newest);
    do
        message->next = newest;
    while (!atomic_compare_exchange_weak(&mailbox->newest, &newest, message));
    if (!newest) /* otherwise an earlier sender signals, and the loop has not taken the stack yet */
        tb_wakeup_signal(wakeup);
}
