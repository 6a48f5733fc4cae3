#include "net/mailbox.h"

#include <errno.h>
#include <event2/event.h>

static void deliver_all(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    tb_mailbox *mailbox = context;
    if (!TB_BELL_HAS_EDGES)
        tb_bell_clear(mailbox->bell); /* first, so that a ring from now on is heard */
    tb_letter *oldest = NULL;
    for (tb_letter *letter = atomic_exchange(&mailbox->newest, NULL), *next; letter; letter = next) {
        next = letter->next;
        letter->next = oldest;
        oldest = letter;
    }
    for (tb_letter *next; oldest; oldest = next) {
        next = oldest->next;
        oldest->deliver(oldest);
    }
}

bool tb_mailbox_open(tb_mailbox *mailbox, struct event_base *loop, tb_error *err)
{
    *mailbox = (tb_mailbox){.rung = NULL}; /* Clang 14 takes no 0 for an atomic pointer */
    if (!tb_bell_open(&mailbox->bell))
        return tb_fail(err, TB_ERR_INTERNAL, "unable to create an event descriptor: %s", tb_errno_text(errno));
    short events = EV_READ | EV_PERSIST | (TB_BELL_HAS_EDGES ? EV_ET : 0);
    mailbox->rung = tb_must(event_new(loop, mailbox->bell.heard, events, deliver_all, mailbox));
    event_add(mailbox->rung, NULL);
    return true;
}

void tb_mailbox_close(tb_mailbox *mailbox)
{
    /* The bell stays open: the sender of a letter that was delivered already may be about to ring it. */
    if (mailbox->rung)
        event_free(mailbox->rung);
}

void tb_mailbox_post(tb_mailbox *mailbox, tb_letter *letter)
{
    tb_bell bell = mailbox->bell;
    tb_letter *newest = atomic_load(&mailbox->newest);
    do
        letter->next = newest;
    while (!atomic_compare_exchange_weak(&mailbox->newest, &newest, letter));
    if (!newest)
        tb_bell_ring(bell);
}
